"""Which column holds each quantity, and which its errors, as far as the headings say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .layout.grid import Grid
from .quantities import BYSTANDER, ONE_SIDED, STATISTICAL, SYSTEMATIC, Heading, Presence, Quantity, Vocabulary
from .units import PERCENT, RELATIVE, factor_in, normalised


@dataclass
class Assignment:
    """What the columns of a grid are.

    error_stems: for each column that is headed as an error, the words that say of what: "sigma" of "d sigma".
    values: the column of each quantity that the table has.
    errors: the columns of its errors: one, or an upper and a lower.
    by_position: those of these columns that only their place told.
    """

    headings: Sequence[Heading]
    error_stems: Mapping[int, str]
    values: dict[Quantity, int] = field(default_factory=dict)
    errors: dict[Quantity, list[int]] = field(default_factory=dict)
    by_position: set[int] = field(default_factory=set)

    @property
    def used(self) -> set[int]:
        return {*self.values.values(), *(column for columns in self.errors.values() for column in columns)}

    @property
    def free(self) -> list[int]:
        """The columns that are not used yet, nor headed as errors."""
        taken = {*self.used, *self.error_stems}
        return [column for column in range(len(self.headings)) if column not in taken]


class _Doubt(NamedTuple):
    """What speaks against a column that names a quantity, the gravest first. The least doubt wins."""

    holds_text: bool
    wrong_unit: bool
    is_bystander: bool  # such as a model's values beside the measured ones
    vagueness: int  # the rank of the name
    others_named: int


def assign_by_heading(grid: Grid, vocabulary: Vocabulary) -> Assignment:
    """Quantities by their names, then by their units; then their errors."""
    headings = [Heading.of(text) for text in grid.headings]
    stems = {column: _error_stem(heading, vocabulary) for column, heading in enumerate(headings)}
    found = Assignment(headings, {column: stem for column, stem in stems.items() if stem is not None})
    for quantity in vocabulary.quantities:
        if columns := _by_name(quantity, found, grid, vocabulary):
            _refuse_tie(columns, quantity.name, grid)
            found.values[quantity] = columns[0]
    for quantity in vocabulary.quantities:
        columns = _by_unit(quantity, found, vocabulary)
        if quantity not in found.values and len(columns) == 1:
            found.values[quantity] = columns[0]

    owners = {column: _owner(column, found, vocabulary) for column in found.error_stems}
    for quantity in vocabulary.measured:
        columns = [column for column, owner in owners.items() if owner is quantity]
        if chosen := _choose_errors(columns, quantity, found, grid):
            found.errors[quantity] = chosen
    return found


def _error_stem(heading: Heading, vocabulary: Vocabulary) -> str | None:
    """None unless the heading names an error. "%" or "relative" alone do, and have an empty stem."""
    if re.search(r"\bper d", heading.words):  # dσ/dE is a derivative
        return None
    if heading.words in (RELATIVE, "rel") or (not heading.words and PERCENT in heading.units):
        return ""
    return vocabulary.error_of(heading.words)


def _by_name(quantity: Quantity, found: Assignment, grid: Grid, vocabulary: Vocabulary) -> list[int]:
    """The free columns that name the quantity most plainly."""
    doubts = {}
    for column in found.free:
        heading = found.headings[column]
        words, units, rank = heading.words, heading.units, quantity.rank(heading.words)
        # "ln σ" is passed over. "σ × 1000" is taken, to be refused for its factor.
        if rank is None or (vocabulary.is_derived(words) and not factor_in(normalised(heading.text))):
            continue
        # A vague name gives way where the heading has another quantity's own name, and its unit too.
        others = [other for other in vocabulary.named(words) if other is not quantity]
        if rank > 0 and any(other.rank(words) == 0 and any(map(other.unit, units)) for other in others):
            continue
        doubts[column] = _Doubt(
            holds_text=grid.is_text(column),
            wrong_unit=not all(map(quantity.unit, units)),
            is_bystander=bool(BYSTANDER.search(words)),
            vagueness=rank,
            others_named=len(others),
        )
    least = min(doubts.values(), default=None)
    return [column for column, doubt in doubts.items() if doubt == least]


def _by_unit(quantity: Quantity, found: Assignment, vocabulary: Vocabulary) -> list[int]:
    """The free columns in a unit that only this quantity can have, unless their names say otherwise."""
    return [
        column
        for column in found.free
        if _in_unit_of(found.headings[column], vocabulary) == [quantity]
        and not vocabulary.is_other(found.headings[column].words)
    ]


def _in_unit_of(heading: Heading, vocabulary: Vocabulary) -> list[Quantity]:
    """The quantities that can have the heading's unit. Percent tells nothing, since any error can be in that."""
    units = [unit for unit in heading.units if unit != PERCENT]
    return [quantity for quantity in vocabulary.quantities if any(map(quantity.unit, units))]


def _owner(column: int, found: Assignment, vocabulary: Vocabulary) -> Quantity | None:
    """Whose error a column is, by the first rule that applies. None is anything that is not read."""
    heading, stem = found.headings[column], found.error_stems[column]
    names = [other.words for other in found.headings]
    quantity_in = {place: quantity for quantity, place in found.values.items()}

    # Its stem heads a column that is no quantity's so far, but may yet become one's by its position.
    if stem and stem in names and (place := names.index(stem)) not in quantity_in:
        in_place = dict(enumerate(vocabulary.quantities)).get(place)
        return None if in_place in found.values else in_place
    # Its stem names a quantity.
    if named := vocabulary.best_named(stem):
        return named[0]
    # Its stem names something else. "Fit error" and "total error" do not: they tell the kind of error.
    if vocabulary.is_other(stem) and not BYSTANDER.fullmatch(stem) and not re.search(r"\btotal\b", stem):
        return None
    # Only one quantity can have its unit.
    if len(in_unit := _in_unit_of(heading, vocabulary)) == 1:
        return in_unit[0]
    # Only one quantity usually has errors, and no other column is headed the same.
    usual = [quantity for quantity in vocabulary.measured if quantity.errors is not Presence.NAMED]
    if len(usual) == 1 and names.count(heading.words) == 1:
        return usual[0]
    # Otherwise it goes with the nearest value on its left.
    left = [place for place in range(column) if place not in found.error_stems]
    return quantity_in.get(left[-1]) if left else None


def _choose_errors(columns: list[int], quantity: Quantity, found: Assignment, grid: Grid) -> list[int]:
    """Of a quantity's errors, the one that tells the scatter of its points, or an upper and a lower."""

    def headed(pattern: re.Pattern[str], columns: list[int]) -> list[int]:
        return [column for column in columns if pattern.search(found.headings[column].words)]

    # One that has only a vague name for the quantity gives way to those with its own name, or with none.
    columns = [
        column for column in columns if quantity.rank(found.error_stems[column]) in (0, None)
    ] or columns
    # A systematic error scales every point alike, and says nothing of their scatter.
    systematic = headed(SYSTEMATIC, columns)
    columns = headed(STATISTICAL, columns) or [column for column in columns if column not in systematic]
    columns = [column for column in columns if not grid.is_text(column)] or columns
    is_pair = len(columns) == 2 and headed(ONE_SIDED, columns) == columns
    if not is_pair:
        _refuse_tie(columns, f"error of the {quantity.name}", grid)
    return columns


def _refuse_tie(columns: Sequence[int], what: str, grid: Grid) -> None:
    if len(columns) > 1:
        first, second = map(grid.name, columns[:2])
        raise grid.header_fault(f"cannot tell whether {first} or {second} is the {what}; keep one")
