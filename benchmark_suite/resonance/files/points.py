"""Measured points: SAMMY's data files, plain tables and EXFOR entries, and implicit data covariances (.idc)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.covariance import Covariance
from benchmark_suite.resonance.data import Measurement
from benchmark_suite.resonance.physics.setup import MAX_POINTS
from benchmark_suite.tables import Presence, Quantity, UsersTable, read_table, read_table_text
from benchmark_suite.tables.exfor import is_exfor
from benchmark_suite.tables.lines import fault

from .exfor import read_exfor_points
from .parsing import CENTRE_OF_MASS, ENERGY_UNITS, fortran_number, naming, refuse_centre_of_mass
from .sammy.data import as_table

MAX_REDUCTION_PARAMETERS = 200
ENERGY_TOLERANCE = 1e-6  # relative, between a data file and its covariance
SIGMA_TOLERANCE = 0.02
MIN_BLOCK = 5  # rows, for a run of them to count as a measurement of its own

ENERGY = Quantity(
    "energy",
    (r"energ\w*|e|en|ek|ekin|elab|eneutron",),
    ENERGY_UNITS,
    unlike=rf"tof|time of flight|flight times?|times?|wavelengths?|lambda|λ|lethargy|e?{CENTRE_OF_MASS}",
)
_NOT_MEASURED = r"cross sections?|xs|attenuation|optical depth"
_ANY_VALUE = r"val|values?|data|exp\w*|meas\w*|obs\w*|t|y"


def _observable(name: str, own: str, unlike: str) -> Quantity:
    units = {"": 1.0, "%": 0.01}
    unlike = f"{unlike}|{_NOT_MEASURED}"
    # These are shares of the beam, which noise and a poor normalisation may lift above 1, but not to 2.
    return Quantity(
        name,
        (own, _ANY_VALUE),
        units,
        unlike,
        errors=Presence.REQUIRED,
        qualifiers=r"gamma|g|f|cap|normali[sz]ed",
        ceiling=2,
    )


OBSERVABLES = {
    "transmission": _observable("transmission", r"trans\w*|t|tr|texp", unlike="yields?"),
    "capture": _observable("capture yield", r"yields?|yld|y|yexp|capture", unlike=r"transmissions?"),
    "fission": _observable("fission yield", r"yields?|yld|y|yexp|fission", unlike=r"transmissions?"),
}
CROSS_SECTION = Quantity(
    "cross section",
    (r"cross sections?|xs|sig|sigma|σ", _ANY_VALUE),
    {"b": 1.0, "mb": 1e-3},
    unlike=r"transmissions?|yields?",
    errors=Presence.REQUIRED,
    qualifiers=r"gamma|g|cap|capture|f|fission|el|elastic|scattering|absorption|reaction",
)

_IDC_BLOCKS = ("numbe", "free-", "uncer", "corre")

Row = tuple[int, list[float]]  # a line's number, and the numbers on it


@dataclass(frozen=True)
class Points:
    """Values at ascending energies (eV), and `notes` on how the file was understood.

    An EXFOR entry also has a name for them, and may state the thickness (atoms/b) and the temperature (K).
    """

    energy: Floats
    value: Floats
    covariance: Covariance
    notes: Sequence[str] = ()
    name: str = ""
    thickness: float | None = None
    temperature: float | None = None


@dataclass(frozen=True)
class _Implicit:
    """An .idc file's rows in order of energy, and the covariance of its reduction parameters."""

    lines: Sequence[int]
    energy: Floats
    statistical: Floats
    derivatives: Floats
    parameters: Floats


def read_points(
    path: Path,
    covariance: Path | None = None,
    window: tuple[float, float] = (-np.inf, np.inf),
    kind: str = "transmission",
    subentry: str | None = None,
) -> Points:
    """Energy, value and 1σ from a SAMMY data file, a table or an EXFOR entry, with the covariance of an .idc file.

    Masked channels, which lack a value or a positive error, are left out if they lie outside `window` (eV).
    An EXFOR entry, which its user cannot mend, loses them wherever they lie.
    """
    text = read_table_text(path, MAX_POINTS)
    if is_exfor(text):
        points = _from_entry(path, text, kind, subentry)
    elif subentry is not None:
        raise InputError(f"{path}: it is no EXFOR entry, so it has no subentry {subentry}")
    else:
        points = _from_table(path, text, window, OBSERVABLES.get(kind, CROSS_SECTION))
    return points if covariance is None else _with_covariance(points, path, covariance)


def _from_table(path: Path, text: str, window: tuple[float, float], observable: Quantity) -> Points:
    text, notes = as_table(path, text)
    table = read_table(path, (ENERGY, observable), MAX_POINTS, text=text, keep_masked=True)
    refuse_centre_of_mass(table)
    energy, value, sigma = table[ENERGY].values, table[observable].values, table[observable].errors
    inside = ~((energy < min(window)) | (energy > max(window)))
    masked = _masked(energy, sigma) | dict(table.masked)
    for row in (row for row in sorted(masked) if inside[row]):
        raise table.error(row, masked[row])
    rows = _ascending(path, table.lines, energy, masked)
    _refuse_second_measurement(table, energy, rows)
    if observable is not CROSS_SECTION and inside.any() and np.median(sigma[inside]) > 1:
        cause = (
            f"most errors exceed 1, which no {observable.name} does; if they are percent, say so in a header"
        )
        raise table.error(int(inside.argmax()), cause)
    notes = notes or list(table.notes)
    if masked:
        notes.append(
            f"{len(masked)} masked rows outside the window left out, from line {table.lines[min(masked)]}"
        )
    return Points(energy[rows], value[rows], Covariance(sigma[rows]), notes)


def _from_entry(path: Path, text: str, kind: str, subentry: str | None) -> Points:
    found = read_exfor_points(path, text, kind, subentry)
    blank = ~np.isfinite([found.energy, found.value, found.statistical]).all(axis=0)
    masked = _masked(found.energy, found.statistical) | dict.fromkeys(np.flatnonzero(blank).tolist(), "blank")
    rows, notes = _ascending(path, found.lines, found.energy, masked, repeats=True), list(found.notes)
    if len(rows) > MAX_POINTS:
        raise InputError(
            f"{path}: subentry {found.name} has {len(rows):,} points; the limit is {MAX_POINTS:,}"
        )
    if masked:
        notes.append(
            f"{len(masked)} rows without a value or an error left out, from line {found.lines[min(masked)]}"
        )
    covariance = Covariance(found.statistical[rows], found.systematic[rows])
    return Points(
        found.energy[rows],
        found.value[rows],
        covariance,
        notes,
        found.name,
        found.thickness,
        found.temperature,
    )


def write_twenty(measurement: Measurement, path: Path) -> None:
    """The third column is the total uncertainty."""
    columns = measurement.setup.energy, measurement.value, measurement.covariance.uncertainty
    np.savetxt(path, np.column_stack(columns), fmt="%20.12e", delimiter="")


def write_idc(measurement: Measurement, path: Path) -> None:
    """Each systematic error becomes an independent reduction parameter of unit uncertainty."""
    statistical, systematic = measurement.covariance.statistical, measurement.covariance.systematic
    rank = systematic.shape[1]
    blocks: dict[str, Iterable[Floats]] = {
        f"Number of data-reduction parameters = {rank}": [],
        "Free-format partial derivatives": np.c_[measurement.setup.energy, statistical, systematic],
        "Uncertainties on data-reduction parameters": np.ones((1, rank)),
        "Correlation for data-reduction parameters": [np.zeros(row) for row in range(1, rank)],
    }
    path.write_text("\n".join(_block(title, rows) for title, rows in blocks.items()))


def _block(title: str, rows: Iterable[Floats]) -> str:
    return title + "\n" + "".join(" ".join(map("{:.12e}".format, row)) + "\n" for row in rows)


def _masked(energy: Floats, sigma: Floats) -> dict[int, str]:
    """The rows that cannot be used, and why."""
    masked = {}
    for name, column in ("uncertainty", sigma), ("energy", energy):
        for row in np.flatnonzero(column <= 0):
            masked[int(row)] = f"the {name} must be positive, not {column[row]:g}"
    return masked


def _ascending(
    path: Path, lines: Sequence[int], energy: Floats, masked: Mapping[int, str], repeats: bool = False
) -> np.ndarray:
    """The rows that are not masked, by energy. A published table, being rounded, may have `repeats`."""
    rows = np.delete(np.arange(len(energy)), list(masked))
    if not rows.size:
        raise InputError(f"{path}: no rows of numbers with a value and a positive error")
    rows = rows[np.argsort(energy[rows], kind="stable")]
    gaps = np.flatnonzero(np.diff(energy[rows]) == 0)
    if gaps.size and not repeats:
        first, second = rows[gaps[0] : gaps[0] + 2]
        raise fault(path, lines[second], f"the energy {energy[first]:g} eV is also on line {lines[first]}")
    return rows


def _refuse_second_measurement(table: UsersTable, energy: Floats, rows: np.ndarray) -> None:
    """It shows as blocks whose energies overlap. `rows` ascend in energy."""
    usable = np.isin(np.arange(len(energy)), rows)
    runs = [run for block in table.blocks if len(run := block[usable[block]]) >= MIN_BLOCK]
    runs = [run for run in runs if abs(np.sign(np.diff(energy[run])).sum()) == len(run) - 1]
    for lower, upper in pairwise(sorted(runs, key=lambda run: energy[run].min())):
        if energy[upper].min() < energy[lower].max():
            cause = "the energies start over, as for a second measurement; give each a file of its own"
            raise table.error(max(lower[0], upper[0]), cause)


def _with_covariance(points: Points, source: Path, path: Path) -> Points:
    full = _read_idc(path)
    energy, lines = full.energy, full.lines
    rows = np.searchsorted(energy, points.energy * (1 - ENERGY_TOLERANCE)).clip(max=len(energy) - 1)
    mismatch = f"{path}: the covariance does not match {source}"
    if (absent := np.abs(energy[rows] / points.energy - 1) > ENERGY_TOLERANCE).any():
        raise InputError(
            f"{mismatch}: it has no row for {absent.sum()} of the {len(absent)} points, "
            f"the first at {points.energy[absent][0]:.8g} eV"
        )
    for row in rows[full.statistical[rows] <= 0]:
        cause = f"the statistical uncertainty is {full.statistical[row]:g}"
        raise InputError(f"{path}, line {lines[row]}: {cause}, so the covariance is not positive definite")
    with naming(path):
        covariance = Covariance.propagated(full.statistical[rows], full.derivatives[rows], full.parameters)
    stated, total = points.covariance.statistical, covariance.uncertainty
    # The data file may state the total uncertainty or its statistical part.
    wrong = min(
        (np.abs(stated / s - 1) > SIGMA_TOLERANCE for s in (total, covariance.statistical)), key=np.sum
    )
    if wrong.any():
        row = np.argmax(wrong)
        raise InputError(
            f"{mismatch}: at {points.energy[row]:.8g} eV it gives an uncertainty of {total[row]:.4g}, "
            f"and the data file {stated[row]:.4g}"
        )
    return replace(points, covariance=covariance, notes=[*points.notes, f"covariance: from {path.name}"])


def _read_idc(path: Path) -> _Implicit:
    rank, blocks = _idc_blocks(path)
    if not blocks.get("free-"):
        raise InputError(f"{path}: no rows under 'Free-format partial derivatives'")
    for n, row in blocks["free-"]:
        if len(row) != rank + 2:
            cause = f"expected an energy, an uncertainty and {rank} derivatives, but found {len(row)} numbers"
            raise InputError(f"{path}, line {n}: {cause}")
    lines, rows = zip(*sorted(blocks["free-"], key=lambda row: row[1]), strict=True)
    table = np.array(rows)
    uncertainties = _flat(path, blocks.get("uncer", []), rank, "uncertainties of the reduction parameters")
    correlation = np.eye(rank)
    if blocks.get("corre"):
        pairs = rank * (rank - 1) // 2
        correlation[np.tril_indices(rank, -1)] = _flat(path, blocks["corre"], pairs, "correlations")
    correlation += np.tril(correlation, -1).T
    parameters = correlation * np.outer(uncertainties, uncertainties)
    return _Implicit(lines, table[:, 0], table[:, 1], table[:, 2:], parameters)


def _idc_blocks(path: Path) -> tuple[int, dict[str, list[Row]]]:
    """The number of reduction parameters, and the rows of each block by its title's opening letters."""
    rank, blocks = 0, dict[str, list[Row]]()
    for n, text in enumerate(read_text(path).split("\n"), 1):
        opening = text.strip()[:5].lower()
        if opening in blocks:
            raise InputError(f"{path}, line {n}: a second block with this title")
        if opening in _IDC_BLOCKS:
            blocks[opening] = rows = []
            if opening == "numbe" and (count := re.search(r"=\s*([0-9]{1,9})\s*$", text)):
                rank = int(count[1])
        elif opening and blocks:
            rows.append((n, [fortran_number(word, path, n) for word in text.replace(",", " ").split()]))
    if not 1 <= rank <= MAX_REDUCTION_PARAMETERS:
        raise InputError(
            f"{path}: expected the line 'Number of data-reduction parameters = K', "
            f"with K from 1 to {MAX_REDUCTION_PARAMETERS}"
        )
    return rank, blocks


def _flat(path: Path, rows: Sequence[Row], expected: int, what: str) -> Floats:
    values = np.array([value for _, row in rows for value in row])
    if len(values) != expected:
        raise InputError(f"{path}: expected {expected} {what}, but found {len(values)}")
    return values
