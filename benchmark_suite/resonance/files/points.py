"""Measured points: SAMMY's "twenty" files, plain tables, and implicit data covariances (.idc)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.data import Measurement
from benchmark_suite.resonance.inference.covariance import Covariance
from benchmark_suite.resonance.physics.setup import MAX_POINTS
from benchmark_suite.tables import Presence, Quantity, Table, read_table, read_table_text

from .parsing import ENERGY_UNITS, fortran_number, naming

MAX_REDUCTION_PARAMETERS = 200
ENERGY_TOLERANCE = 1e-6  # relative, between a data file and its covariance
SIGMA_TOLERANCE = 0.02
MIN_BLOCK = 5  # rows, for a run of them to count as a measurement of its own

ENERGY = Quantity(
    "energy",
    (r"energ\w*|e|en|ek|ekin|elab|eneutron",),
    ENERGY_UNITS,
    unlike=r"tof|time of flight|flight times?|times?|wavelengths?|lambda|λ|lethargy",
)
_NOT_MEASURED = r"cross sections?|xs|attenuation|optical depth"
_ANY_VALUE = r"val|values?|data|exp\w*|meas\w*|obs\w*|t|y"


def _observable(name: str, own: str, unlike: str) -> Quantity:
    units = {"": 1.0, "%": 0.01}
    return Quantity(name, (own, _ANY_VALUE), units, f"{unlike}|{_NOT_MEASURED}", errors=Presence.REQUIRED)


OBSERVABLES = {
    "transmission": _observable("transmission", r"trans\w*|t|tr|texp", unlike="yields?"),
    "capture": _observable("capture yield", r"yields?|yld|y|yexp|capture", unlike=r"transmissions?"),
}

# A line of three fields of 20 columns, of which one fills its field.
_TWENTY = re.compile(
    r"^(?=.{20}\S|.{40}\S)([-+.\deE ]{20})([-+.\deE ]{20})([-+.\deE ]{19}[.\d]) *$", re.MULTILINE
)
_IDC_BLOCKS = ("numbe", "free-", "uncer", "corre")

Row = tuple[int, list[float]]  # a line's number, and the numbers on it


@dataclass(frozen=True)
class Points:
    """Values at ascending energies (eV), and `notes` on how the file was understood."""

    energy: Floats
    value: Floats
    covariance: Covariance
    notes: Sequence[str] = ()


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
) -> Points:
    """Energy, value and 1σ from a twenty file or a table, with the covariance of an .idc file.

    Masked channels, which lack a value or a positive error, are left out if they lie outside `window` (eV).
    """
    observable = OBSERVABLES[kind]
    text = _untouched(read_table_text(path, MAX_POINTS))
    table = read_table(path, (ENERGY, observable), MAX_POINTS, text=text, keep_masked=True)
    energy, value, sigma = table[ENERGY].values, table[observable].values, table[observable].errors
    inside = ~((energy < min(window)) | (energy > max(window)))
    masked = _masked(table, energy, sigma)
    for row in (row for row in sorted(masked) if inside[row]):
        raise table.error(row, masked[row])
    rows = np.delete(np.arange(len(energy)), list(masked))
    if not rows.size:
        raise InputError(f"{path}: no rows of numbers with a value and a positive error")
    rows = rows[np.argsort(energy[rows], kind="stable")]
    _refuse_second_measurement(table, energy, rows)
    if inside.any() and np.median(sigma[inside]) > 1:
        cause = (
            f"most errors exceed 1, which no {observable.name} does; if they are percent, say so in a header"
        )
        raise table.error(int(inside.argmax()), cause)
    notes = list(table.notes)
    if masked:
        notes.append(
            f"{len(masked)} masked rows outside the window left out, from line {table.lines[min(masked)]}"
        )
    points = Points(energy[rows], value[rows], Covariance(sigma[rows]), notes)
    return points if covariance is None else _with_covariance(points, path, covariance)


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


def _untouched(text: str) -> str:
    """With spaces between the fields of twenty files, which may touch."""

    def spaced(line: re.Match[str]) -> str:
        text = " ".join(line.groups())
        return text if [len(field.split()) for field in line.groups()] == [1, 1, 1] else line[0]

    return _TWENTY.sub(spaced, text, MAX_POINTS + 1)


def _masked(table: Table, energy: Floats, sigma: Floats) -> dict[int, str]:
    """The rows that cannot be used, and why."""
    masked = {}
    for name, column in ("uncertainty", sigma), ("energy", energy):
        for row in np.flatnonzero(column <= 0):
            masked[int(row)] = f"the {name} must be positive, not {column[row]:g}"
    return masked | dict(table.masked)


def _refuse_second_measurement(table: Table, energy: Floats, rows: np.ndarray) -> None:
    """It shows as a repeated energy, or as blocks whose energies overlap. `rows` ascend in energy."""
    for first, second in (rows[gap : gap + 2] for gap in np.flatnonzero(np.diff(energy[rows]) == 0)):
        raise table.error(second, f"the energy {energy[first]:g} eV is also on line {table.lines[first]}")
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
