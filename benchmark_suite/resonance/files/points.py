"""Measured points: SAMMY's "twenty" files, plain tables, and implicit data covariances (.idc)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.data import Measurement
from benchmark_suite.resonance.inference.covariance import Covariance
from benchmark_suite.resonance.physics.setup import MAX_POINTS
from benchmark_suite.tables.table import NumberTable, read_table

from .parsing import ENERGY_UNITS, find_column, fortran_number, naming, unit_factor

MAX_REDUCTION_PARAMETERS = 200
ENERGY_TOLERANCE = 1e-6  # relative, between a data file and its covariance
SIGMA_TOLERANCE = 0.02

_TWENTY = re.compile(r"[-+.\deE ]{60}")
_IDC_BLOCKS = ("numbe", "free-", "uncer", "corre")

Row = tuple[int, list[float]]  # a line's number, and the numbers on it


@dataclass(frozen=True)
class Points:
    """Values at ascending energies (eV)."""

    energy: Floats
    value: Floats
    covariance: Covariance


def read_points(path: Path, covariance: Path | None = None) -> Points:
    """Energy, value and absolute 1σ from a twenty file or a table, with the covariance of an .idc file."""
    table = _twenty(path) or read_table(path, MAX_POINTS)
    energy, value, sigma = _columns(table)
    for name, column in ("energy", energy), ("uncertainty", sigma):
        if (column <= 0).any():
            row = int(np.argmax(column <= 0))
            raise table.error(row, f"the {name} must be positive, not {column[row]:g}")
    order = np.argsort(energy, kind="stable")
    if (repeated := np.flatnonzero(np.diff(energy[order]) == 0)).size:
        first, second = order[repeated[0] :][:2]
        raise table.error(second, f"the energy {energy[first]:g} eV is also on line {table.lines[first]}")
    points = Points(energy[order], value[order], Covariance(sigma[order]))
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


def _twenty(path: Path) -> NumberTable | None:
    """The file's fields, which may touch, if every line consists of three of 20 columns."""
    lines = {n: text.rstrip() for n, text in enumerate(read_text(path).split("\n"), 1) if text.strip()}
    if not 0 < len(lines) <= MAX_POINTS or not all(map(_TWENTY.fullmatch, lines.values())):
        return None
    rows = [[text[start : start + 20].strip() for start in (0, 20, 40)] for text in lines.values()]
    return (
        None
        if any(" " in cell for row in rows for cell in row)
        else NumberTable(path, (), rows, list(lines), ())
    )


def _columns(table: NumberTable) -> tuple[Floats, Floats, Floats]:
    """Energy, value and uncertainty: by their names where the header gives them, or else in that order."""
    if table.width < 3:
        raise table.error(0, f"expected energy, value and uncertainty, but found {table.width} columns")
    sigma = find_column(table, r"err|unc|std|^sigma|^σ|^d_?(t|y|val|exp|data)|δ|±")
    energy = find_column(table, r"energ|^e_?n?(?![a-z])", exclude=[sigma])
    value = find_column(table, r"trans|yield|value|data|^exp|^[ty](?![a-z])", exclude=[sigma, energy])
    named = [energy, value, sigma]
    if table.width > 3 and None in named:
        raise table.error(0, f"{table.width} columns need a header that names energy, value and uncertainty")
    unnamed = (index for index in range(table.width) if index not in named)
    energy, value, sigma = (next(unnamed) if index is None else index for index in named)
    if table.header and re.search(r"tof|time", table.header[energy], re.IGNORECASE):
        raise InputError(f"{table.path}: the column {table.header[energy]!r} must be an energy in eV")
    values, sigmas = table.column(value), table.column(sigma)
    if table.header and re.search("%|percent|rel", table.header[sigma] + table.header[value], re.IGNORECASE):
        raise InputError(f"{table.path}: values and uncertainties must be absolute, not relative or percent")
    return table.column(energy) * unit_factor(table, energy, ENERGY_UNITS), values, sigmas


def _with_covariance(points: Points, source: Path, path: Path) -> Points:
    energy, full = _read_idc(path)
    rows = np.searchsorted(energy, points.energy * (1 - ENERGY_TOLERANCE)).clip(max=len(energy) - 1)
    mismatch = f"{path}: the covariance does not match {source}"
    if (absent := np.abs(energy[rows] / points.energy - 1) > ENERGY_TOLERANCE).any():
        raise InputError(
            f"{mismatch}: it has no row for {absent.sum()} of the {len(absent)} points, "
            f"the first at {points.energy[absent][0]:.8g} eV"
        )
    covariance = Covariance(full.statistical[rows], full.systematic[rows])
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
    return replace(points, covariance=covariance)


def _read_idc(path: Path) -> tuple[Floats, Covariance]:
    """Ascending energies, and the covariance of the points there."""
    rank, blocks = _idc_blocks(path)
    if not blocks.get("free-"):
        raise InputError(f"{path}: no rows under 'Free-format partial derivatives'")
    for n, row in blocks["free-"]:
        if len(row) != rank + 2:
            cause = f"expected an energy, an uncertainty and {rank} derivatives, but found {len(row)} numbers"
            raise InputError(f"{path}, line {n}: {cause}")
        if row[1] <= 0:
            cause = f"the statistical uncertainty is {row[1]:g}, so the covariance is not positive definite"
            raise InputError(f"{path}, line {n}: {cause}")
    table = np.array(sorted(row for _, row in blocks["free-"]))
    uncertainties = _flat(path, blocks.get("uncer", []), rank, "uncertainties of the reduction parameters")
    correlation = np.eye(rank)
    if blocks.get("corre"):
        pairs = rank * (rank - 1) // 2
        correlation[np.tril_indices(rank, -1)] = _flat(path, blocks["corre"], pairs, "correlations")
    correlation += np.tril(correlation, -1).T
    with naming(path):
        parameters = correlation * np.outer(uncertainties, uncertainties)
        return table[:, 0], Covariance.propagated(table[:, 1], table[:, 2:], parameters)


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
