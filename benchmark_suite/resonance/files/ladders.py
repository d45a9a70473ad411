"""Ladders as tables (ladder.csv), and the choice among the formats that can hold one."""

import csv
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceEstimate
from benchmark_suite.resonance.physics.nuclide import MAX_LEVELS, Ladder
from benchmark_suite.tables.table import NumberTable, read_table

from .par import Groups, read_par
from .parsing import ENERGY_UNITS, WIDTH_UNITS, find_column, naming, unit_factor

LADDER_COLUMNS = ("energy_eV", "l", "J", "neutron_width_eV", "capture_width_eV")
UNCERTAINTY_COLUMNS = (
    "energy_uncertainty_eV",
    "neutron_width_uncertainty_eV",
    "capture_width_uncertainty_eV",
    "existence_probability",
    "spin_probability",
)

_UNCERTAIN = r"(?=.*(unc|err|std|sigma))"
_CERTAIN = r"^(?!.*(unc|err|std|sigma|prob))"
_ENERGY = r"(?=.*energ|e[_r0]?r?(?![a-z]))"
_NEUTRON = r"(?!.*reduced|2?g[_ *])(?=.*neutron|(g|γ|gamma)_?n1?(?![a-z]))"
_CAPTURE = r"(?=.*(capture|radiat)|(g|γ|gamma)_?(g|γ|gamma)(?![a-z]))"
_LADDER_NAMES = (_CERTAIN + _ENERGY, "^l$", "^(j|spin)$", _CERTAIN + _NEUTRON, _CERTAIN + _CAPTURE)
_UNCERTAINTY_NAMES = (
    *(f"^{_UNCERTAIN}{name}" for name in (_ENERGY, _NEUTRON, _CAPTURE)),
    "exist",
    "spin.prob",
)


def read_estimate(path: Path, groups: Groups) -> ResonanceEstimate:
    """A .par file, or a table with the columns of ladder.csv."""
    if path.suffix.lower() == ".par":
        return ResonanceEstimate(read_par(path, groups))
    if re.fullmatch(r"\D*energy\D*", read_text(path), re.IGNORECASE):
        return ResonanceEstimate(Ladder.empty())  # a header alone
    table = read_table(path, MAX_LEVELS)
    columns = [find_column(table, name) for name in _LADDER_NAMES]
    if not table.header and table.width == len(columns):
        columns = list(range(table.width))
    if None in columns:
        missing = LADDER_COLUMNS[columns.index(None)]
        raise InputError(f"{path}: no column for {missing}; a ladder has {', '.join(LADDER_COLUMNS)}")
    levels = _values(table, columns)
    spread = [find_column(table, name) for name in _UNCERTAINTY_NAMES]
    errors = None if None in spread else _values(table, spread)
    with naming(path):
        uncertainty = None if errors is None else LevelUncertainty(*errors)
        return ResonanceEstimate(Ladder(*levels), uncertainty=uncertainty)


def write_ladder(estimate: ResonanceEstimate, path: Path) -> None:
    """A row for each level, with its uncertainties if the estimate has them."""
    header, columns = list(LADDER_COLUMNS), list(estimate.ladder.table())
    if uncertainty := estimate.uncertainty:
        header += UNCERTAINTY_COLUMNS
        columns += [getattr(uncertainty, field.name) for field in fields(uncertainty)]
    with path.open("w", newline="") as file:
        rows = ([f"{value:.9g}" for value in level] for level in np.transpose(columns))
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _values(table: NumberTable, columns: list[int | None]) -> list[NDArray[Any]]:
    """The columns in eV. The first is an energy."""
    return [
        table.column(column) * unit_factor(table, column, WIDTH_UNITS if place else ENERGY_UNITS)
        for place, column in enumerate(columns)
        if column is not None
    ]
