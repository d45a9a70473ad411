"""Ladders as tables (ladder.csv), and the choice among the formats that can hold one."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceEstimate
from benchmark_suite.resonance.physics.ladder import MAX_LEVELS, Ladder
from benchmark_suite.resonance.physics.nuclide import Formalism
from benchmark_suite.tables import Presence, Quantity, UsersTable, read_table
from benchmark_suite.tables.lines import fault, quoted

from .par import Groups, read_par
from .parsing import CENTRE_OF_MASS, ENERGY_UNITS, WIDTH_UNITS, fortran_number, naming, refuse_centre_of_mass

LADDER_COLUMNS = ("energy_eV", "l", "J", "neutron_width_eV", "capture_width_eV")
UNCERTAINTY_COLUMNS = (
    "energy_uncertainty_eV",
    "neutron_width_uncertainty_eV",
    "capture_width_uncertainty_eV",
    "existence_probability",
    "spin_probability",
)

LARGEST_L = 20  # far beyond any resolved resonance
MAX_FURTHER = 9  # channels beside the first

_GAMMA = r"(g|gam|gamma|width) ?"
ENERGY = Quantity(
    "energy",
    (r"energ\w*|e|er|eres|eλ",),
    ENERGY_UNITS,
    unlike=f"e?{CENTRE_OF_MASS}",
    errors=Presence.NAMED,
    qualifiers="r|0|λ|lambda",
)
WAVE = Quantity("l", (r"^l$|l values?|orbital( angular momentum)?",))
SPIN = Quantity("J", (r"j|spins?",), unlike=r"prob\w*|group|channel|target|2 j", qualifiers="pi|π")
NEUTRON_WIDTH = Quantity(
    "neutron width",
    (rf"neutron(width)?(?! energ)|{_GAMMA}n", "widths"),
    WIDTH_UNITS,
    # With the statistical factor g, or divided by √E.
    unlike=rf"reduced|(2 )?g (times )?({_GAMMA}n|neutron)|(2 )?ggn|{_GAMMA}n 0|further|fission",
    errors=Presence.NAMED,
)
CAPTURE_WIDTH = Quantity(
    "capture width",
    (rf"capture(width)?(?! energ)|radiat\w*|{_GAMMA}(g|gam|gamma|width)(?! n)", "widths"),
    WIDTH_UNITS,
    unlike=rf"kernels?|areas?|further|fission|{_GAMMA}f",
    errors=Presence.NAMED,
    ceiling=15,  # light nuclides' reach a few eV, and the heaviest's are 20 meV or more
)
EXISTENCE = Quantity(
    "probability of existence", (r"exist\w*",), presence=Presence.NAMED, qualifiers=r"p|prob\w*"
)
SPIN_PROBABILITY = Quantity("probability of the spin", (r"(spin|j) prob\w*",), presence=Presence.NAMED)

_ONLY_FISSION_WIDTH = r"|(fission|gf)(?! (width )?[2-9b-i]\b)"
FURTHER_WIDTHS = [
    Quantity(
        f"further width {number}",
        (
            rf"(further|fission) (width )?{number}|{_GAMMA}f ?({number}|{letter})"
            + (_ONLY_FISSION_WIDTH if number == 1 else ""),
            r"^(all )?(the )?widths",
        ),
        WIDTH_UNITS,
        unlike=r"err\w*|unc\w*",
        presence=Presence.NAMED,
    )
    for number, letter in zip(range(1, MAX_FURTHER + 1), "abcdefghi", strict=True)
]
FURTHER_UNCERTAINTY = Quantity(
    "uncertainty of the further widths", ("further spread",), WIDTH_UNITS, presence=Presence.NAMED
)
NUCLIDE = Quantity("number of the nuclide", ("nuclide index",), presence=Presence.NAMED)
SEQUENCE = Quantity("sequence", ("sequence",), presence=Presence.NAMED)

_LEVEL = (ENERGY, WAVE, SPIN, NEUTRON_WIDTH, CAPTURE_WIDTH)
_QUANTITIES = (*_LEVEL, EXISTENCE, SPIN_PROBABILITY, *FURTHER_WIDTHS, FURTHER_UNCERTAINTY, NUCLIDE, SEQUENCE)

# Lines above the table, such as "# Scattering radius [fm]: 7.86".
_STATEMENT = re.compile(r"(formalism|scattering radius|emax)\b([^:=]*)[:=](.*)", re.IGNORECASE)
_FORMALISMS = {
    r"reich.?moore|rm|r.matrix( limited)?|rml": Formalism.REICH_MOORE,
    r"multi.?level breit.?wigner|mlbw": Formalism.MULTI_LEVEL,
    r"single.?level breit.?wigner|slbw": Formalism.SINGLE_LEVEL,
}


@dataclass(frozen=True)
class LadderTable:
    """A file's levels, with what it says of its formalism, its radius (fm) and the `top` of its range (eV)."""

    ladder: Ladder
    uncertainty: LevelUncertainty | None = None
    names_nuclides: bool = False
    formalism: Formalism | None = None
    radius_fm: float | None = None
    top: float | None = None
    notes: Sequence[str] = ()


def read_estimate(path: Path, groups: Groups) -> ResonanceEstimate:
    """A .par file, or a table with the columns of ladder.csv."""
    if path.suffix.lower() == ".par":
        return ResonanceEstimate(read_par(path, groups))
    table = read_ladder_table(path)
    with naming(path):
        return ResonanceEstimate(table.ladder, uncertainty=table.uncertainty)


def read_ladder_table(path: Path) -> LadderTable:
    """A table with the columns of ladder.csv."""
    table = read_table(path, _QUANTITIES, MAX_LEVELS)
    table.refuse_failure()
    refuse_centre_of_mass(table)
    for row in np.flatnonzero(table[WAVE].values > LARGEST_L).tolist():
        raise table.error(row, f"l cannot be {table[WAVE].values[row]:g}; check the order of the columns")
    notes, stated = list(table.notes), dict(_statements(table))

    def column(quantity: Quantity) -> Floats:
        return (
            np.nan_to_num(table[quantity].values) if quantity in table.columns else np.zeros(len(table.lines))
        )

    channels = max(
        (number for number, each in enumerate(FURTHER_WIDTHS, 1) if each in table.columns), default=0
    )
    further = np.reshape([column(each) for each in FURTHER_WIDTHS[:channels]], (channels, len(table.lines))).T
    with naming(path):
        energy, l, j, neutron, capture = (table[quantity].values for quantity in _LEVEL)
        ladder = Ladder(energy, l, j, neutron, capture, further, column(NUCLIDE), column(SEQUENCE))
        return LadderTable(
            ladder, _uncertainty(table, notes), NUCLIDE in table.columns, notes=notes, **stated
        )


def write_ladder(estimate: ResonanceEstimate, path: Path, mixture: bool = False) -> None:
    """A row for each level, with its uncertainties if the estimate has them. Columns that say nothing are left out."""
    ladder, uncertainty = estimate.ladder, estimate.uncertainty
    columns = dict(zip(LADDER_COLUMNS, ladder.table(), strict=True))
    if uncertainty:
        columns |= zip(UNCERTAINTY_COLUMNS, uncertainty.table(), strict=False)
    columns |= {
        f"further_width_{number}_eV": widths for number, widths in enumerate(ladder.further_widths.T, 1)
    }
    if uncertainty and uncertainty.further_width is not None:
        columns["further_spread_eV"] = uncertainty.further_width
    if mixture or ladder.nuclide.any():
        columns["nuclide_index"] = ladder.nuclide
    if ladder.sequence.any():
        columns["sequence"] = ladder.sequence
    with path.open("w", newline="") as file:
        rows = ([f"{value + 0.0:.9g}" for value in level] for level in np.transpose(list(columns.values())))
        csv.writer(file, lineterminator="\n").writerows([list(columns), *rows])


def _statements(table: UsersTable) -> Iterator[tuple[str, Any]]:
    """Fields of `LadderTable`. A line that names one and cannot be understood is refused."""
    for remark in table.remarks:
        if not (match := _STATEMENT.match(remark.text.strip("# "))):
            continue
        key, unit, value = match[1].lower(), match[2], match[3].strip(" ,;")
        if key == "formalism":
            known = [each for pattern, each in _FORMALISMS.items() if re.fullmatch(pattern, value.lower())]
            if not known:
                raise fault(table.path, remark.line, f"the formalism {quoted(value)} is not implemented")
            yield "formalism", known[0]
            continue
        field, units = ("top", ENERGY_UNITS) if key == "emax" else ("radius_fm", {"fm": 1.0})
        number, *after = value.split() or [""]
        written = re.findall(r"[^\s\[\]()]+", f"{unit} {' '.join(after)}".replace("RRR", ""))
        size = fortran_number(number, table.path, remark.line)
        if size <= 0 or len(written) > 1 or not set(written) <= set(units):
            raise fault(
                table.path,
                remark.line,
                f"expected a positive number in {next(iter(units))}, in {quoted(remark.text)}",
            )
        yield field, size * (units[written[0]] if written else 1)


def _uncertainty(table: UsersTable, notes: list[str]) -> LevelUncertainty | None:
    """An estimate has all five columns for every level, or none."""
    columns = [table[quantity].errors for quantity in _LEVEL if quantity.errors]
    columns += [
        table[quantity].values for quantity in (EXISTENCE, SPIN_PROBABILITY) if quantity in table.columns
    ]
    if len(columns) == len(UNCERTAINTY_COLUMNS) and not np.isnan(columns).all(axis=1).any():
        if FURTHER_UNCERTAINTY in table.columns:
            columns.append(table[FURTHER_UNCERTAINTY].values)
        return LevelUncertainty(*columns)
    if not np.isnan(columns).all():
        notes.append(
            f"the uncertainties are not used, since they need all of {', '.join(UNCERTAINTY_COLUMNS)}"
        )
    return None
