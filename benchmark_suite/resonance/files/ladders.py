"""Ladders as tables (ladder.csv), and the choice among the formats that can hold one."""

import csv
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np

from benchmark_suite.resonance.data import LevelUncertainty, ResonanceEstimate
from benchmark_suite.resonance.physics.nuclide import MAX_LEVELS, Ladder
from benchmark_suite.tables import Presence, Quantity, Table, read_table

from .par import Groups, read_par
from .parsing import ENERGY_UNITS, WIDTH_UNITS, naming

LADDER_COLUMNS = ("energy_eV", "l", "J", "neutron_width_eV", "capture_width_eV")
UNCERTAINTY_COLUMNS = (
    "energy_uncertainty_eV",
    "neutron_width_uncertainty_eV",
    "capture_width_uncertainty_eV",
    "existence_probability",
    "spin_probability",
)

LARGEST_L = 20  # far beyond any resolved resonance

_GAMMA = r"(g|gam|gamma|width) ?"
ENERGY = Quantity("energy", (r"energ\w*|e|er|eres|eλ",), ENERGY_UNITS, errors=Presence.NAMED)
WAVE = Quantity("l", (r"^l$|l values?|orbital( angular momentum)?",))
SPIN = Quantity("J", (r"j|spins?",), unlike=r"prob\w*|group|channel|target|2 j")
NEUTRON_WIDTH = Quantity(
    "neutron width",
    (rf"neutron(width)?(?! energ)|{_GAMMA}n", "widths"),
    WIDTH_UNITS,
    # With the statistical factor g, or divided by √E.
    unlike=rf"reduced|(2 )?g (times )?({_GAMMA}n|neutron)|(2 )?ggn|{_GAMMA}n 0",
    errors=Presence.NAMED,
)
CAPTURE_WIDTH = Quantity(
    "capture width",
    (rf"capture(width)?(?! energ)|radiat\w*|{_GAMMA}(g|gam|gamma|width)(?! n)", "widths"),
    WIDTH_UNITS,
    unlike=r"kernels?|areas?",
    errors=Presence.NAMED,
)
EXISTENCE = Quantity("probability of existence", (r"exist\w*",), presence=Presence.NAMED)
SPIN_PROBABILITY = Quantity("probability of the spin", (r"(spin|j) prob\w*",), presence=Presence.NAMED)

_LEVEL = (ENERGY, WAVE, SPIN, NEUTRON_WIDTH, CAPTURE_WIDTH)


def read_estimate(path: Path, groups: Groups) -> ResonanceEstimate:
    """A .par file, or a table with the columns of ladder.csv."""
    return read_ladder(path, groups)[0]


def read_ladder(path: Path, groups: Groups) -> tuple[ResonanceEstimate, Sequence[str]]:
    """As `read_estimate`, with notes on how the columns were understood."""
    if path.suffix.lower() == ".par":
        return ResonanceEstimate(read_par(path, groups)), ()
    table = read_table(path, (*_LEVEL, EXISTENCE, SPIN_PROBABILITY), MAX_LEVELS)
    table.refuse_failure()
    for row in np.flatnonzero(table[WAVE].values > LARGEST_L).tolist():
        raise table.error(row, f"l cannot be {table[WAVE].values[row]:g}; check the order of the columns")
    notes = list(table.notes)
    with naming(path):
        ladder = Ladder(*(table[quantity].values for quantity in _LEVEL))
        return ResonanceEstimate(ladder, uncertainty=_uncertainty(table, notes)), notes


def write_ladder(estimate: ResonanceEstimate, path: Path) -> None:
    """A row for each level, with its uncertainties if the estimate has them."""
    header, columns = list(LADDER_COLUMNS), list(estimate.ladder.table())
    if uncertainty := estimate.uncertainty:
        header += UNCERTAINTY_COLUMNS
        columns += [getattr(uncertainty, field.name) for field in fields(uncertainty)]
    with path.open("w", newline="") as file:
        rows = ([f"{value:.9g}" for value in level] for level in np.transpose(columns))
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _uncertainty(table: Table, notes: list[str]) -> LevelUncertainty | None:
    """An estimate has all five columns for every level, or none."""
    columns = [table[quantity].errors for quantity in _LEVEL if quantity.errors]
    columns += [
        table[quantity].values for quantity in (EXISTENCE, SPIN_PROBABILITY) if quantity in table.columns
    ]
    if len(columns) == len(UNCERTAINTY_COLUMNS) and not np.isnan(columns).all(axis=1).any():
        return LevelUncertainty(*columns)
    if not np.isnan(columns).all():
        notes.append(
            f"the uncertainties are not used, since they need all of {', '.join(UNCERTAINTY_COLUMNS)}"
        )
    return None
