"""`fitgate fit` for excitation functions: a folder of tables and a plot for each, and a summary to read."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core.document import plus_minus
from benchmark_suite.core.domain import FitAll
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import validate
from benchmark_suite.fusion.data import BarrierEstimate, FusionData
from benchmark_suite.fusion.files import Conventions, Reading, read
from benchmark_suite.fusion.files.description import read_description
from benchmark_suite.fusion.files.exchange import data_columns, write_columns, write_estimate
from benchmark_suite.fusion.inference.peaks import UncertainPeak, find_peaks
from benchmark_suite.fusion.metrics import chi2
from benchmark_suite.fusion.report.figures import plot_fits

POOR_FIT = 5.0  # standard deviations of χ²
PEAK_COLUMNS = (
    "energy_MeV",
    "energy_error_MeV",
    "height_mb_per_MeV",
    "height_error_mb_per_MeV",
    "probability",
)


def fit_file(
    path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
) -> Iterator[str]:
    """An entry's sound tables are fitted before its faulty ones are refused."""
    reading = _read(path, {name: value for name, value in options.items() if name != "workers"})
    yield from (f"{path}: {note}" for note in reading.notes)
    tables = [measurement.data for measurement in reading.measurements]
    fits = {name: fit_all(tables) for name, fit_all in fitters.items() if tables}
    for index, measurement in enumerate(reading.measurements):
        folder = out / "-".join(filter(None, [path.stem, measurement.label]))
        data, estimates = measurement.data, {name: fit[index] for name, fit in fits.items()}
        for name, estimate in estimates.items():
            try:
                estimate.check(data)
            except ValueError as fault:
                raise InputError(f"{path}: {name}: {fault}") from None
        lines = [f"{folder}: {len(data.energy)} points, {data.energy[0]:.2f}-{data.energy[-1]:.2f} MeV"]
        lines += [f"  {line}" for line in (*measurement.notes, *_write(folder, data, estimates))]
        (folder / "summary.txt").write_text("\n".join([*lines, *reading.notes, ""]), encoding="utf-8")
        yield from lines
    if reading.faults:
        raise InputError("\n".join(reading.faults))


def _read(path: Path, options: Mapping[str, Any]) -> Reading:
    described = path.suffix.lower() == ".toml"
    if stray := [
        name for name in options if name not in (["data_dir"] if described else Conventions.model_fields)
    ]:
        kind = "a fusion TOML file, which holds its own settings" if described else "an excitation function"
        raise InputError(f"{path}: --{stray[0].replace('_', '-')} does not apply to {kind}")
    if described:
        return read_description(path, options.get("data_dir"))[1]
    return read(path, validate(Conventions, options, "options"))


def _write(folder: Path, data: FusionData, estimates: Mapping[str, BarrierEstimate]) -> Iterator[str]:
    """The first fitter's tables have plain names, and the others' are named for their fitter."""
    folder.mkdir(parents=True, exist_ok=True)
    write_columns(folder / "data.csv", data_columns(data))
    plot_fits(data, estimates, title=folder.name).savefig(folder / "fit.png", dpi=110)
    for index, (name, estimate) in enumerate(estimates.items()):
        suffix = "-" + re.sub(r"[^\w.-]+", "_", name).strip("_") if index else ""
        peaks = find_peaks(data.grid, estimate)
        rows = [
            (p.centre.location, p.error.location, p.centre.height, p.error.height, p.probability)
            for p in peaks
        ]
        write_estimate(folder / f"barrier{suffix}.csv", data, estimate)
        write_columns(
            folder / f"peaks{suffix}.csv",
            dict(zip(PEAK_COLUMNS, np.reshape(rows, (-1, 5)).T, strict=True)),
            5,
        )
        yield from _describe(name, data, estimate, peaks)


def _describe(
    name: str, data: FusionData, estimate: BarrierEstimate, peaks: list[UncertainPeak]
) -> Iterator[str]:
    misfit, count = chi2(data, estimate), len(data.energy)
    figures = [
        "fits no cross section, so has no χ²" if misfit is None else f"χ² = {misfit:.1f} for {count} points"
    ]
    yield f"{name}: " + ", ".join(
        figures + [f"{key} = {value:.3g}" for key, value in estimate.diagnostics.items()]
    )
    if estimate.cross_section is not None and misfit and misfit > count + POOR_FIT * np.sqrt(2 * count):
        pulls = np.abs(data.cross_section - estimate.cross_section) / data.uncertainty
        worst = f"{pulls.max():.1f} errors at {data.energy[pulls.argmax()]:.2f} MeV"
        yield f"  the points scatter about this fit far more than their quoted errors, by up to {worst}"
    if estimate.diagnostics.get("r_hat_90", 1) > 1.1:
        yield "  the chains disagree (R-hat above 1.1), so this fit may change with the seed; run them longer"
    for centre, error, probability in peaks:
        place, height = plus_minus(centre.location, error.location), plus_minus(centre.height, error.height)
        yield f"  peak at {place} MeV, {height} mb/MeV high, distinct in {probability:.0%} of the draws"
    if not peaks:
        yield "  no peak stands clear of zero within the data's range"
