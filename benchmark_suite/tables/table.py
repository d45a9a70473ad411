"""A table's numbers in the units that its format wants, with an account of how each column was understood."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text

from .columns import Assignment, assign_by_heading
from .layout.grid import Grid, Place, Remark, read_grid
from .lines import fault, quoted
from .measures import Column, Measures
from .positions import assign_by_position
from .quantities import ERROR_ROLE, OTHER_ROLE, Presence, Quantity, Vocabulary
from .remarks import LIMIT, refuse_other_tables, reports_failure
from .statements import Statement, statements
from .units import SCALING

# A file may be this large, so that one far past its limit of rows is refused unread.
BYTES_A_ROW, BYTES_OF_TEXT = 400, 20_000_000
LISTED_NOTES = 10

_LABELS = re.compile(r"system|reaction|target|projectile|isotope|nuclide|nucleus|sample|thickness|frame")
_MASKS = re.compile(
    r"(is )?(mask|masked|valid|use|used|good|bad|exclude|excluded|include|included|ignore|reject)"
)


@dataclass(frozen=True)
class UsersTable:
    """What `read_table` found. `table[quantity]` is that quantity's `Column`.

    lines: each row's line in the file.
    notes: how each column was understood, as lines for a summary.
    remarks: the text that is neither a heading nor a number.
    blocks: the rows, in runs that no empty line or comment interrupts.
    masked: the rows that have no usable value, each with the reason.
    unread: how many columns of numbers are no quantity's.

    >>> energy = Quantity("energy", ("e",), {"eV": 1, "keV": 1e3})
    >>> read_table(Path("a.csv"), [energy], 9, text="E (keV),T\\n1,0.5").notes
    ['column 1 (E (keV)): energy, in keV', 'column 2 (T): not used']
    """

    path: Path
    lines: Sequence[int]
    columns: Mapping[Quantity, Column]
    notes: Sequence[str]
    remarks: Sequence[Remark]
    blocks: Sequence[NDArray[np.intp]]
    masked: Mapping[int, str]
    unread: int

    def __getitem__(self, quantity: Quantity) -> Column:
        return self.columns[quantity]

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the file and the line of a row."""
        return fault(self.path, self.lines[row], cause)

    def refuse_failure(self) -> None:
        """For a program's answer, where an error message is no harmless title or note."""
        for remark in self.remarks:
            stands_alone = remark.place is not Place.BESIDE and not (remark.commented and self.lines)
            if stands_alone and reports_failure(remark.text):
                raise fault(self.path, remark.line, f"a failure is reported: {quoted(remark.text)}")


def read_table_text(path: Path, max_rows: int) -> str:
    """The text of a file that should hold at most `max_rows` rows, for a format that must look at it first.

    >>> read_table_text(Path(__file__), 1000)[:3]
    '\"\"\"'
    """
    return read_text(path, BYTES_OF_TEXT + BYTES_A_ROW * max_rows, f"for a table of up to {max_rows:,} rows")


def read_table(
    path: Path,
    quantities: Sequence[Quantity],
    max_rows: int,
    *,
    text: str | None = None,
    options: Sequence[Statement] = (),
    keep_masked: bool = False,
) -> UsersTable:
    """The `quantities` of a table, given in the order that they have where there is no header.

    text: the file's, if it has been read already.
    options: the units that the user has stated outside the file.
    keep_masked: rows without a value are listed in `UsersTable.masked`, and not refused.

    A header alone gives a table without rows.

    >>> energy = Quantity("energy", ("energy|e",), {"eV": 1, "keV": 1e3})
    >>> value = Quantity("yield", ("yield|y",), errors=Presence.REQUIRED)
    >>> table = read_table(Path("a.dat"), [energy, value], 9, text="# energy in keV\\n2 0.50(3)")
    >>> table[energy].values, table[value].errors
    (array([2000.]), array([0.03]))
    """
    vocabulary = Vocabulary(quantities)
    grid = read_grid(path, read_table_text(path, max_rows) if text is None else text, vocabulary, max_rows)
    found = assign_by_heading(grid, vocabulary)
    assign_by_position(found, grid, vocabulary)
    unused = [column for column in range(len(grid.headings)) if column not in found.used]
    remarks = sorted([*grid.remarks, *_cells_as_remarks(grid, unused)], key=lambda remark: remark.line)
    refuse_other_tables(path, remarks, vocabulary)
    _refuse_changing_labels(grid, found, unused)
    _refuse_factors(grid, found, unused, vocabulary)

    unnamed = [quantity for quantity, column in found.values.items() if column in found.by_position]
    measures = Measures(grid, found, vocabulary, [*options, *statements(path, remarks, vocabulary, unnamed)])
    columns = {quantity: measures.column(quantity) for quantity in quantities if quantity in found.values}
    masked = dict(sorted(_masked(grid, found, columns, remarks), reverse=True))
    if masked and not keep_masked:
        raise fault(path, grid.lines[min(masked)], masked[min(masked)])

    unused = [column for column in unused if grid.headings[column] or not grid.is_empty(column)]
    accounts = measures.accounts | dict.fromkeys(unused, "not used")
    notes = [f"{grid.name(column)}: {accounts[column]}" for column in sorted(accounts)]
    under = (one for one in remarks if not one.commented and one.line > (grid.header_line or grid.lines[0]))
    notes += [
        f"line {one.line} is taken for a note: {quoted(one.text)}" for one in islice(under, LISTED_NOTES)
    ]
    blocks = np.split(np.arange(len(grid.rows)), grid.breaks)
    unread = sum(not grid.is_text(column) and not grid.is_empty(column) for column in unused)
    return UsersTable(path, grid.lines, columns, notes, remarks, blocks, masked, unread)


def _cells_as_remarks(grid: Grid, unused: Sequence[int]) -> Iterator[Remark]:
    """A column of words may hold units, labels or warnings."""
    for column in filter(grid.is_text, unused):
        label = "unit: " if "unit" in grid.headings[column].lower() else ""
        for line, cell in zip(grid.lines, grid.cells(column), strict=True):
            if cell:
                yield Remark(line, label + cell, Place.BESIDE)


def _refuse_changing_labels(grid: Grid, found: Assignment, unused: Sequence[int]) -> None:
    for column in unused:
        if _LABELS.fullmatch(found.headings[column].words):
            labelled = [
                (line, cell) for line, cell in zip(grid.lines, grid.cells(column), strict=True) if cell
            ]
            for line, cell in labelled:
                if cell != labelled[0][1]:
                    change = f"{grid.name(column)} changes from {quoted(labelled[0][1])} to {quoted(cell)}"
                    raise fault(
                        grid.path, line, f"{change}; give each a file of its own, or remove the column"
                    )


def _refuse_factors(grid: Grid, found: Assignment, unused: Sequence[int], vocabulary: Vocabulary) -> None:
    """A column "exponent" or "scale factor", but not "S factor" or "normalisation error"."""
    for column in unused:
        words = found.headings[column].words
        factor = SCALING.search(words) and vocabulary.knows(SCALING.sub("", words))
        if factor and vocabulary.role(words) not in (ERROR_ROLE, OTHER_ROLE) and not grid.is_text(column):
            cause = "puts a factor on the numbers; give them without it, and remove the column"
            raise grid.header_fault(f"{grid.name(column)} {cause}")


def _masked(
    grid: Grid, found: Assignment, columns: Mapping[Quantity, Column], remarks: Sequence[Remark]
) -> Iterator[tuple[int, str]]:
    """The rows that lack a value, or whose value is called a limit or flagged, and why."""
    for quantity, column in columns.items():
        for row in np.flatnonzero(np.isnan(column.values)).tolist():
            yield row, f"no value in {grid.name(found.values[quantity])}"
        if quantity.errors is Presence.REQUIRED:
            for row in np.flatnonzero(np.isnan(column.errors)).tolist():
                yield row, f"the {quantity.name} has no error"
    row_at = {line: row for row, line in enumerate(grid.lines)}
    for remark in remarks:
        if remark.place is Place.BESIDE and LIMIT.search(remark.text):
            yield row_at[remark.line], f"{quoted(remark.text)} marks a limit, not a value; remove the row"
    for index, heading in enumerate(found.headings):
        if grid.rows and (_MASKS.fullmatch(heading.words) or LIMIT.fullmatch(heading.words)):
            # Conventions differ on whether 1 means masked or kept, so the rarer flag is the one in doubt.
            usual = Counter(grid.cells(index)).most_common(1)[0][0]
            for row, cell in enumerate(grid.cells(index)):
                if cell != usual:
                    yield row, f"{grid.name(index)} sets this row apart; remove the row, or the column"
