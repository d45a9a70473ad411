"""Reading and fitting all files of a folder, and the table of what came of each."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmark_suite.core.document import Table
from benchmark_suite.core.domain import FitAll
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import BarrierEstimate, FusionData
from benchmark_suite.fusion.files.reading import Credit, ExcitationFunction, Provenance, Refusal
from benchmark_suite.fusion.inference.parameters import UNITS
from benchmark_suite.fusion.metrics import chi2
from benchmark_suite.fusion.real.findings import Findings, question
from benchmark_suite.fusion.real.loading import load
from benchmark_suite.measured.description import is_description

MAX_FILES = 5000  # twenty times EXFOR's entries on fusion


class AtlasFit(NamedTuple):
    table: ExcitationFunction
    findings: Findings


class Survey(NamedTuple):
    """The fits in the order of their systems' charges, and the refusals in that of their files."""

    fits: list[AtlasFit]
    refusals: list[Refusal]


def files_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(f"{folder} has {len(files)} files; an atlas takes from 1 to {MAX_FILES}")
    return files


def survey(files: Sequence[Path], fit_all: FitAll, options: Mapping[str, Any]) -> Survey:
    """All tables go to the fitter at once, so that it can use every core."""
    outcomes = list(_read_all(files, options))
    tables = [one for one in outcomes if isinstance(one, ExcitationFunction)]
    refusals = [one for one in outcomes if isinstance(one, Refusal)]
    if not tables:
        raise InputError(f"{files[0].parent}: nothing can be fitted. The first reason: {refusals[0].message}")
    questions, fits, failures = [question(table.data) for table in tables], [], []
    for table, data, answer in zip(tables, questions, _answers(questions, fit_all), strict=True):
        try:
            if isinstance(answer, InputError):
                raise answer
            fits.append(AtlasFit(table, Findings.of(data, answer, table.provenance.system)))
        except ValueError as fault:
            failures.append(Refusal(table.provenance, str(fault)))
    if not fits:
        raise InputError(failures[0].message)
    fits.sort(key=lambda fit: (not fit.table.provenance.system, sorted(fit.table.provenance.system or ())))
    refusals = sorted([*refusals, *failures], key=lambda one: (one.provenance.path, one.provenance.label))
    return Survey(fits, [_without_folder(refusal) for refusal in refusals])


def _read_all(files: Sequence[Path], options: Mapping[str, Any]) -> Iterator[ExcitationFunction | Refusal]:
    """A table that a TOML file describes is not read again without that file's settings."""
    described = [one for path in files if is_description(path) for one in _read(path, {})]
    yield from described
    taken = {(one.provenance.path, label) for one in described for label in (one.provenance.label, "")}
    for path in filterfalse(is_description, files):
        yield from (one for one in _read(path, options) if (path, one.provenance.label) not in taken)


def _read(path: Path, options: Mapping[str, Any]) -> list[ExcitationFunction | Refusal]:
    try:
        reading = load(path, options)
    except InputError as fault:
        return [Refusal(Provenance(path), str(fault))]
    nothing = Refusal(Provenance(path, credit=reading.credit), reading.why_empty(None))
    return [*reading.measurements, *reading.faults, *reading.too_short] or [nothing]


def _answers(questions: Sequence[FusionData], fit_all: FitAll) -> Iterator[BarrierEstimate | InputError]:
    """One failure stops a whole call, so then each half is tried alone."""
    try:
        yield from fit_all(questions)
    except InputError as failure:
        if len(questions) == 1:
            yield failure
            return
        for half in (questions[: len(questions) // 2], questions[len(questions) // 2 :]):
            yield from _answers(half, fit_all)


def _without_folder(refusal: Refusal) -> Refusal:
    """An atlas may be published, and where its files lay is nobody's concern."""
    path = refusal.provenance.path
    message = refusal.message.replace(str(path), path.name).removeprefix(f"{path.parent}: ")
    return refusal._replace(message=message)


def table(found: Survey) -> Table:
    """A row for each fit and each refusal."""
    rows = [_described(fit.table.provenance, "fitted") | _numbers(fit) for fit in found.fits]
    rows += [_described(one.provenance, "refused") | {"notes": one.message} for one in found.refusals]
    last = list(Credit._fields)
    header = [*(name for name in rows[0] if name not in last), *last]
    return Table("atlas", "", header, [[row.get(name, "") for name in header] for row in rows])


def _described(provenance: Provenance, status: str) -> dict[str, str]:
    system = provenance.system
    return {
        "file": provenance.path.name,
        "subentry": provenance.label,
        "system": str(system or ""),
        "measured": provenance.product.value if system or status == "fitted" else "",
        "status": status,
        "systematic_height_MeV": f"{system.barrier_height:.2f}" if system else "",
        **(provenance.credit or Credit("", "", ""))._asdict(),
    }


def _numbers(fit: AtlasFit) -> dict[str, str]:
    findings, data = fit.findings, fit.findings.data
    numbers = {"points": len(data.energy), "from_MeV": data.energy[0], "to_MeV": data.energy[-1]}
    for name, unit in UNITS.items():
        numbers[f"{name}_{unit}"], numbers[f"{name}_error_{unit}"] = findings.parameters[f"{name}_{unit}"]
    misfit = chi2(data, findings.estimate)
    numbers["chi2_per_point"] = np.nan if misfit is None else misfit / len(data.energy)
    return {name: f"{value:.5g}" if np.isfinite(value) else "" for name, value in numbers.items()} | {
        "spans_barrier": "yes" if findings.spans_barrier else "no",
        "peaks_MeV": " ".join(f"{peak.location:.2f}" for peak in findings.peaks),
        "peak_probabilities": " ".join(f"{peak.probability:.2f}" for peak in findings.peaks),
        "notes": "; ".join([*fit.table.cautions, *findings.cautions()]),
    }
