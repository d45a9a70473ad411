"""`fitgate fit` for excitation functions: a folder of tables and a plot for each, and a summary to read."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core.domain import FitAll
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.files.exchange import data_columns, write_bands, write_columns
from benchmark_suite.fusion.files.reading import ExcitationFunction

from .findings import Findings, question
from .loading import load
from .together import joined

DATA = "data.csv"
TABLES = BARRIER, PEAKS, PARAMETERS, CROSS_SECTION = (
    "barrier{}.csv",
    "peaks{}.csv",
    "parameters{}.csv",
    "cross_section{}.csv",
)


def fit_file(
    path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
) -> Iterator[str]:
    """Sound tables are fitted before faulty ones are refused. The option `together` lists further files."""
    own = {name: value for name, value in options.items() if name != "together"}
    files = [path, *options.get("together", ())]
    tables, notes, faults = [], [], []
    for file in files:
        try:
            reading = load(file, own)
        except InputError as fault:
            faults.append(str(fault))
            continue
        if not reading.measurements and not reading.faults:
            faults.append(f"{file}: {reading.why_empty(own.get('subentry'))}")
            continue
        tables += reading.measurements
        notes += [f"{file}: {note}" for note in (*(one.message for one in reading.too_short), *reading.notes)]
        faults += [fault.message for fault in reading.faults]
    yield from notes
    if tables:
        inputs = [*files, *(table.provenance.path for table in tables)]
        yield from _fit(joined(tables) if "together" in options else tables, out, fitters, inputs, notes)
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))


def _fit(
    tables: Sequence[ExcitationFunction],
    out: Path,
    fitters: Mapping[str, FitAll],
    inputs: list[Path],
    notes: list[str],
) -> Iterator[str]:
    # Only now, since matplotlib takes longer to import than a refusal takes.
    from benchmark_suite.fusion.report.figures import plot_measurement
    from benchmark_suite.measured.folder import FitFolder

    folders = [FitFolder(out / table.name, fitters, TABLES, [DATA], inputs) for table in tables]
    questions = [question(table.data) for table in tables]
    estimates = {name: fit_all(questions) for name, fit_all in fitters.items()}
    for index, (table, data, folder) in enumerate(zip(tables, questions, folders, strict=True)):
        lines = [f"{folder.path}: {len(data.energy)} points, {data.energy[0]:.2f}-{data.energy[-1]:.2f} MeV"]
        lines += [f"  {note}" for note in (*table.notes, *table.cautions)]
        with folder.draft() as draft:
            write_columns(draft / DATA, data_columns(data))
            for name, answers in estimates.items():
                try:
                    findings = Findings.of(data, answers[index], table.provenance.system)
                except ValueError as fault:
                    raise InputError(f"{table.provenance}: {name}: {fault}") from None
                _write(findings, draft, folder.suffixes[name])
                lines += [f"  {name}: {findings.figures()}"]
                lines += [f"    {line}" for line in (*findings.cautions(), *findings.results())]
            own = {name: answers[index] for name, answers in estimates.items()}
            folder.conclude(
                draft, [*lines, *notes], plot_measurement(data, own, table.provenance.system, table.name)
            )
        yield from lines


def _write(findings: Findings, draft: Path, suffix: str) -> None:
    data, estimate = findings.data, findings.estimate
    write_bands(draft / BARRIER.format(suffix), data.grid, estimate.samples)
    if estimate.predictions is not None:
        write_bands(draft / CROSS_SECTION.format(suffix), data.predict_at, estimate.predictions)
    unit = "per_MeV" if data.quasi_elastic else "mb_per_MeV"
    names = ["energy_MeV", "energy_error_MeV", f"height_{unit}", f"height_error_{unit}"]
    names += ["probability", "from_MeV", "to_MeV"]
    columns = np.reshape(findings.peaks, (-1, len(names))).T
    write_columns(draft / PEAKS.format(suffix), dict(zip(names, columns, strict=True)), digits=5)
    rows = [
        [name, *("" if np.isnan(x) else f"{x:.6g}" for x in one)] for name, one in findings.parameters.items()
    ]
    lines = ["quantity,value,uncertainty", *map(",".join, rows), ""]
    (draft / PARAMETERS.format(suffix)).write_text("\n".join(lines), encoding="utf-8")
