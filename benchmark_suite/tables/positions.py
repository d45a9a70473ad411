"""The columns that no heading names, by their places in the format's usual order."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmark_suite.core.errors import InputError

from .columns import Assignment
from .layout.grid import Grid, Place
from .lines import fault, quoted
from .quantities import ERROR_ROLE, OTHER_ROLE, Presence, Quantity, Vocabulary
from .remarks import listed_roles

# In a table this narrow, a heading that means nothing here leaves its column its place in the usual order.
FEW_COLUMNS = 3
MOST_LISTED = 12  # headings, in a message
# A spreadsheet's. Beside real names they are symbols instead, as A is for absorption and D for a distribution.
_COLUMN_LETTERS = ("a", "b", "c", "d")


class _Slot(NamedTuple):
    """A place in the usual order: that of a quantity, or of its error."""

    quantity: Quantity
    is_error: bool

    def is_filled(self, found: Assignment) -> bool:
        return self.quantity in (found.errors if self.is_error else found.values)


def assign_by_position(found: Assignment, grid: Grid, vocabulary: Vocabulary) -> None:
    """Complete what the headings have given. Refuses a table that then still lacks a required quantity."""
    columns, slots = _numeric_columns(grid), _usual_order(vocabulary)
    if not _has_header(found):
        _refuse_another_order(grid, slots, vocabulary)
    has_names, names_all = bool(found.values), not _lacking(found, vocabulary)
    for column, slot in _places(columns, slots, found, vocabulary).items():
        words = found.headings[column].words
        means_something_else = vocabulary.is_other(words) or (has_names and words in _COLUMN_LETTERS)
        if column not in found.free or slot.is_filled(found) or means_something_else:
            continue
        if not slot.is_error:
            found.values[slot.quantity] = column
        elif names_all and words and slot.quantity.errors is not Presence.REQUIRED:
            continue  # beside headings that are understood, an unknown one is no optional error
        else:
            found.errors[slot.quantity] = [column]
        found.by_position.add(column)
    if lacking := _lacking(found, vocabulary):
        raise _no_column(lacking[0], len(columns), slots, found, grid)


def _places(
    columns: Sequence[int], slots: Sequence[_Slot], found: Assignment, vocabulary: Vocabulary
) -> dict[int, _Slot]:
    """Each column's slot, if the table has as many as all the slots, or as the required quantities alone."""
    required = sum(quantity.presence is Presence.REQUIRED for quantity in vocabulary.quantities)
    if len(columns) not in (required, len(slots)) or (_has_header(found) and len(columns) > FEW_COLUMNS):
        return {}
    spare = sorted(set(columns) & set(found.free))
    vacant = [slot for slot in slots if not slot.is_filled(found)]
    if len(spare) == len(vacant) == 1 and len(found.headings[spare[0]].words) == 1:
        return {spare[0]: vacant[0]}  # a lone letter is what is left, wherever it stands
    return dict(zip(columns, slots, strict=False))


def _usual_order(vocabulary: Vocabulary) -> list[_Slot]:
    slots = []
    for quantity in vocabulary.quantities:
        if quantity.presence is not Presence.NAMED:
            slots.append(_Slot(quantity, is_error=False))
        if quantity.errors not in (None, Presence.NAMED):
            slots.append(_Slot(quantity, is_error=True))
    return slots


def _numeric_columns(grid: Grid) -> list[int]:
    """Without empty ones, or labels and remarks at either side."""
    columns = [column for column, heading in enumerate(grid.headings) if heading or not grid.is_empty(column)]
    numeric = [column for column in columns if not grid.is_text(column)]
    return [column for column in columns if numeric and numeric[0] <= column <= numeric[-1]]


def _has_header(found: Assignment) -> bool:
    """A row of units alone names nothing."""
    return any(heading.words for heading in found.headings)


def _lacking(found: Assignment, vocabulary: Vocabulary) -> list[Quantity]:
    required = [quantity for quantity in vocabulary.quantities if quantity.presence is Presence.REQUIRED]
    return [quantity for quantity in required if quantity not in found.values]


def _refuse_another_order(grid: Grid, slots: Sequence[_Slot], vocabulary: Vocabulary) -> None:
    """A line that lists the columns, but could not be cut into their headings, must agree with the usual order."""
    usual = [ERROR_ROLE if slot.is_error else slot.quantity.name for slot in slots]
    for remark in grid.remarks:
        if remark.place is Place.ABOVE:
            listed = [role for role in listed_roles(remark.text, vocabulary) if role != OTHER_ROLE]
            if listed != [role for role in usual if role in listed]:
                cause = "cannot be matched to the columns; put two spaces between its headings, one for each"
                raise fault(grid.path, remark.line, f"the header {quoted(remark.text)} {cause}")


def _no_column(
    quantity: Quantity, columns: int, slots: Sequence[_Slot], found: Assignment, grid: Grid
) -> InputError:
    wanted = ", ".join("its error" if slot.is_error else slot.quantity.name for slot in slots)
    if not _has_header(found):
        return grid.header_fault(f"{columns} columns without a header; add one, or give just {wanted}")
    names = ", ".join(quoted(heading) for heading in grid.headings[:MOST_LISTED] if heading)
    advice = f"expected {wanted}"
    if lookalikes := [heading for heading in found.headings if quantity.lookalikes.search(heading.words)]:
        advice = f"{quoted(lookalikes[-1].text)} is another quantity, so convert it"
    return grid.header_fault(f"no column for {quantity.name} among {names}; {advice}")
