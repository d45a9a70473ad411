"""Which column holds each quantity, and which its errors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .layout import Grid, Place
from .lines import fault, quoted
from .quantities import BYSTANDER, ONE_SIDED, STATISTICAL, SYSTEMATIC, Heading, Presence, Quantity, Vocabulary
from .remarks import listed_roles
from .units import PERCENT, RELATIVE, factor_in, normalised

# In a table this narrow, a heading that means nothing here leaves its column its place in the usual order.
FEW_COLUMNS = 3
# A spreadsheet's. Beside real names they are symbols instead, as A is for absorption and D for a distribution.
_COLUMN_LETTERS = ("a", "b", "c", "d")


@dataclass
class Assignment:
    """The column of each quantity that the table has, and those of its errors: one, or an upper and a lower."""

    headings: Sequence[Heading]
    values: dict[Quantity, int] = field(default_factory=dict)
    errors: dict[Quantity, list[int]] = field(default_factory=dict)
    by_position: set[int] = field(default_factory=set)

    @property
    def used(self) -> set[int]:
        return {*self.values.values(), *(column for columns in self.errors.values() for column in columns)}


def assign_columns(grid: Grid, vocabulary: Vocabulary) -> Assignment:
    """By name, then by unit, then by position."""
    found = Assignment([Heading.of(text) for text in grid.headings])
    stems = {column: _error_stem(heading, vocabulary) for column, heading in enumerate(found.headings)}
    errors = {column: stem for column, stem in stems.items() if stem is not None}
    for choose in (_by_name, _by_unit):
        for quantity in vocabulary.quantities:
            free = [column for column in stems if column not in errors and column not in found.used]
            if quantity not in found.values:
                for column in choose(quantity, free, grid, found.headings, vocabulary):
                    found.values[quantity] = column
    owners = {column: _owner(column, stem, found, vocabulary) for column, stem in errors.items()}
    for quantity in vocabulary.measured:
        candidates = [column for column, owner in owners.items() if owner is quantity]
        if not all(quantity.rank(errors[column]) for column in candidates):  # a vague name gives way
            candidates = [column for column in candidates if not quantity.rank(errors[column])]
        if chosen := _choose_errors(candidates, quantity, grid, found.headings):
            found.errors[quantity] = chosen
    _by_position(found, set(errors), grid, vocabulary)
    return found


def _error_stem(heading: Heading, vocabulary: Vocabulary) -> str | None:
    """None unless the heading names an error. "%" or "relative" alone do."""
    if re.search(r"\bper d", heading.words):
        return None
    if heading.words in (RELATIVE, "rel") or (not heading.words and PERCENT in heading.units):
        return ""
    return vocabulary.error_of(heading.words)


def _by_name(
    quantity: Quantity, free: Sequence[int], grid: Grid, headings: Sequence[Heading], vocabulary: Vocabulary
) -> list[int]:
    """The column that is most plainly the quantity's, if any."""
    doubts = {}
    for column in free:
        words, units = headings[column].words, headings[column].units
        derived = vocabulary.is_derived(words) and not factor_in(normalised(headings[column].text))
        if (rank := quantity.rank(words)) is None or derived:
            continue
        others = [other for other in vocabulary.named(words) if other is not quantity]
        if rank and any(other.rank(words) == 0 and other.unit(unit) for other in others for unit in units):
            continue
        wrong_unit = not all(map(quantity.unit, units))
        doubts[column] = (grid.is_text(column), wrong_unit, bool(BYSTANDER.search(words)), rank, len(others))
    return _best(
        [column for column, doubt in doubts.items() if doubt == min(doubts.values())], quantity, grid
    )


def _by_unit(
    quantity: Quantity, free: Sequence[int], grid: Grid, headings: Sequence[Heading], vocabulary: Vocabulary
) -> list[int]:
    """The only column in a unit that no other quantity can have."""
    columns = [
        column
        for column in free
        if _takers(headings[column], vocabulary) == [quantity]
        and not vocabulary.is_other(headings[column].words)
    ]
    return columns if len(columns) == 1 else []


def _takers(heading: Heading, vocabulary: Vocabulary) -> list[Quantity]:
    units = [unit for unit in heading.units if unit != PERCENT]
    return [quantity for quantity in vocabulary.quantities if any(map(quantity.unit, units))]


def _best(columns: list[int], quantity: Quantity, grid: Grid, what: str = "") -> list[int]:
    if len(columns) > 1:
        first, second = map(grid.name, columns[:2])
        raise grid.header_fault(
            f"cannot tell whether {first} or {second} is the {what}{quantity.name}; keep one"
        )
    return columns


def _owner(column: int, stem: str, found: Assignment, vocabulary: Vocabulary) -> Quantity | None:
    """Whose error a column is. None is anything that is not read."""
    heading, quantity_at = found.headings[column], {at: quantity for quantity, at in found.values.items()}
    names = [other.words for other in found.headings]
    if stem and stem in names and names.index(stem) not in quantity_at:
        unnamed = [quantity for quantity in vocabulary.quantities if quantity not in found.values]
        in_place = vocabulary.quantities[names.index(stem) : names.index(stem) + 1]
        return next((quantity for quantity in in_place if quantity in unnamed), None)
    if named := vocabulary.best_named(stem):
        return named[0]
    if vocabulary.is_other(stem) and not BYSTANDER.fullmatch(stem) and not re.search(r"\btotal\b", stem):
        return None
    if len(takers := _takers(heading, vocabulary)) == 1:
        return takers[0]
    usual = [quantity for quantity in vocabulary.measured if quantity.errors is not Presence.NAMED]
    if len(usual) == 1 and names.count(heading.words) == 1:
        return usual[0]
    before = [at for at in range(column) if _error_stem(found.headings[at], vocabulary) is None]
    return quantity_at.get(before[-1]) if before else None


def _choose_errors(
    columns: list[int], quantity: Quantity, grid: Grid, headings: Sequence[Heading]
) -> list[int]:
    """A systematic error scales every point alike, and says nothing of their scatter."""
    statistical = [column for column in columns if STATISTICAL.search(headings[column].words)]
    columns = statistical or [column for column in columns if not SYSTEMATIC.search(headings[column].words)]
    columns = [column for column in columns if not grid.is_text(column)] or columns
    if len(columns) == 2 and all(ONE_SIDED.search(headings[column].words) for column in columns):
        return columns
    return _best(columns, quantity, grid, "error of the ")


def _by_position(found: Assignment, error_columns: set[int], grid: Grid, vocabulary: Vocabulary) -> None:
    """Gives what no heading names its place in the usual order, or refuses the table."""
    required = [quantity for quantity in vocabulary.quantities if quantity.presence is Presence.REQUIRED]
    missing = [quantity for quantity in required if quantity not in found.values]
    columns, slots = _numeric_columns(grid), _slots(vocabulary)
    has_header = any(heading.words for heading in found.headings)
    if not has_header:
        _refuse_another_order(grid, slots, vocabulary)
    fits = len(columns) in (len(required), len(slots)) and (len(columns) <= FEW_COLUMNS or not has_header)
    places = list(zip(columns, slots, strict=False)) if fits else []
    spare = [column for column in columns if column not in found.used | error_columns]
    vacant = [slot for slot in slots if slot[0] not in (found.errors if slot[1] else found.values)]
    if fits and len(spare) == len(vacant) == 1 and len(found.headings[spare[0]].words) == 1:
        places = [(spare[0], vacant[0])]  # a lone letter is what is left, wherever it stands
    has_names = bool(found.values)
    for column, (quantity, is_error) in places:
        words = found.headings[column].words
        is_symbol = has_names and words in _COLUMN_LETTERS
        if column in found.used | error_columns or vocabulary.is_other(words) or is_symbol:
            continue
        if not is_error and quantity not in found.values:
            found.values[quantity] = column
            found.by_position.add(column)
        # Beside headings that are understood, an unknown one is no optional error.
        expected = missing or not words or quantity.errors is Presence.REQUIRED
        if is_error and expected and quantity not in found.errors:
            found.errors[quantity] = [column]
            found.by_position.add(column)
    wanted = ", ".join("its error" if is_error else quantity.name for quantity, is_error in slots)
    for quantity in missing:
        if quantity in found.values:
            continue
        if not has_header:
            raise grid.header_fault(
                f"{len(columns)} columns without a header; add one, or give just {wanted}"
            )
        names = ", ".join(quoted(heading) for heading in grid.headings[:12] if heading)
        advice = f"expected {wanted}"
        for heading in (each for each in found.headings if quantity.lookalikes.search(each.words)):
            advice = f"{quoted(heading.text)} is another quantity, so convert it"
        raise grid.header_fault(f"no column for {quantity.name} among {names}; {advice}")


def _slots(vocabulary: Vocabulary) -> list[tuple[Quantity, bool]]:
    """The usual order, with True for a quantity's error."""
    return [
        (quantity, is_error)
        for quantity in vocabulary.quantities
        for is_error, presence in ((False, quantity.presence), (True, quantity.errors))
        if presence in (Presence.REQUIRED, Presence.OPTIONAL)
    ]


def _numeric_columns(grid: Grid) -> list[int]:
    """Without empty ones, or labels and remarks at either side."""
    columns = [column for column, heading in enumerate(grid.headings) if heading or not grid.is_empty(column)]
    numeric = [column for column in columns if not grid.is_text(column)]
    return [column for column in columns if numeric and numeric[0] <= column <= numeric[-1]]


def _refuse_another_order(grid: Grid, slots: Sequence[tuple[Quantity, bool]], vocabulary: Vocabulary) -> None:
    """A line that lists the columns, but could not be cut into their headings, must agree with the usual order."""
    usual = ["error" if is_error else quantity.name for quantity, is_error in slots]
    for remark in grid.remarks:
        if remark.place is Place.ABOVE:
            listed = [role for role in listed_roles(remark.text, vocabulary) if role != "other"]
            if listed != [role for role in usual if role in listed]:
                cause = "cannot be matched to the columns; put two spaces between its headings, one for each"
                raise fault(grid.path, remark.line, f"the header {quoted(remark.text)} {cause}")
