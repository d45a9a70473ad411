"""`fitgate fit` for excitation functions: a folder of tables and a plot for each, and a summary to read."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core.document import plus_minus
from benchmark_suite.core.domain import FitAll
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import validate
from benchmark_suite.fusion.data import BarrierEstimate, FusionData
from benchmark_suite.fusion.files import read
from benchmark_suite.fusion.files.description import read_description
from benchmark_suite.fusion.files.exchange import data_columns, write_columns, write_estimate
from benchmark_suite.fusion.files.reading import Conventions, Reading
from benchmark_suite.fusion.inference.peaks import UncertainPeak, find_peaks
from benchmark_suite.fusion.metrics import chi2
from benchmark_suite.fusion.report.figures import plot_fits
from benchmark_suite.measured.description import check_options, is_description
from benchmark_suite.measured.folder import FitFolder

DATA, BARRIER, PEAKS = "data.csv", "barrier{}.csv", "peaks{}.csv"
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
    reading, inputs = _read(path, options)
    yield from (f"{path}: {note}" for note in reading.notes)
    folders = [
        FitFolder(
            out / "-".join(filter(None, [path.stem, one.label])), fitters, (BARRIER, PEAKS), [DATA], inputs
        )
        for one in reading.measurements
    ]
    tables = [measurement.data for measurement in reading.measurements]
    fits = {name: fit_all(tables) for name, fit_all in fitters.items() if tables}
    for index, (measurement, folder) in enumerate(zip(reading.measurements, folders, strict=True)):
        data, estimates = measurement.data, {name: fit[index] for name, fit in fits.items()}
        for name, estimate in estimates.items():
            try:
                estimate.check(data)
            except ValueError as fault:
                raise InputError(f"{path}: {name}: {fault}") from None
        lines = [f"{folder.path}: {len(data.energy)} points, {data.energy[0]:.2f}-{data.energy[-1]:.2f} MeV"]
        lines += [f"  {note}" for note in measurement.notes]
        with folder.draft() as draft:
            write_columns(draft / DATA, data_columns(data))
            for name, estimate in estimates.items():
                peaks = find_peaks(data.grid, estimate)
                write_estimate(draft / BARRIER.format(folder.suffixes[name]), data, estimate)
                _write_peaks(draft / PEAKS.format(folder.suffixes[name]), peaks)
                lines += [f"  {line}" for line in _describe(name, data, estimate, peaks)]
            folder.conclude(
                draft, [*lines, *reading.notes], plot_fits(data, estimates, title=folder.path.name)
            )
        yield from lines
    if reading.faults:
        raise InputError("\n".join(reading.faults))


def _read(path: Path, options: Mapping[str, Any]) -> tuple[Reading, list[Path]]:
    """The measurements, and the files that they came from."""
    if is_description(path):
        check_options(path, options, ["data_dir"], "a fusion TOML file, which holds its own settings")
        description, reading = read_description(path, options.get("data_dir"))
        return reading, [path, options.get("data_dir", path.parent) / description.file]
    check_options(path, options, Conventions.model_fields, "an excitation function")
    conventions = {name: value for name, value in options.items() if name != "workers"}
    return read(path, validate(Conventions, conventions, "options")), [path]


def _write_peaks(path: Path, peaks: list[UncertainPeak]) -> None:
    rows = [
        (p.centre.location, p.error.location, p.centre.height, p.error.height, p.probability) for p in peaks
    ]
    columns = np.reshape(rows, (-1, len(PEAK_COLUMNS))).T
    write_columns(path, dict(zip(PEAK_COLUMNS, columns, strict=True)), digits=5)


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
