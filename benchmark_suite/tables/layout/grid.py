"""A table's text as a grid: headings, rows of cells, and the remarks above, among and below them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmark_suite.core.errors import InputError
from benchmark_suite.tables.cells import PLUS_MINUS, is_meant_as_number, is_missing
from benchmark_suite.tables.lines import (
    MAX_COLUMNS,
    SPACES,
    Line,
    SplitLine,
    fault,
    quoted,
    read_lines,
    split,
    starts_with_number,
    too_many_rows,
)
from benchmark_suite.tables.quantities import Vocabulary

from .header import Header, find_header, lone_header
from .rows import SAMPLE, RowPattern, is_value

SECOND_TABLE = "give each table a file of its own, or remove the lines between the rows if they are one table"


class Place(Enum):
    ABOVE = auto()
    AMONG = auto()  # between rows
    BESIDE = auto()  # on a row's line
    BELOW = auto()


class Remark(NamedTuple):
    """Text that is neither a heading nor a number."""

    line: int
    text: str
    place: Place
    commented: bool = True


@dataclass
class Grid:
    """Cells as text. Rows are as long as `headings`, which are all empty if there is no header.

    lines: each row's line in the file.
    breaks: the rows that follow an empty line or a comment.
    header_line: 0 if there is none.
    """

    path: Path
    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    breaks: list[int] = field(default_factory=list)
    header_line: int = 0

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def is_empty(self, column: int) -> bool:
        """Whether the column holds nothing, or only the ± between a value and its error."""
        return bool(self.rows) and all(re.fullmatch(f"{PLUS_MINUS}?", row[column]) for row in self.rows)

    def is_text(self, column: int) -> bool:
        """Whether most of what the column holds is words."""
        cells = list(islice((row[column] for row in self.rows if row[column]), SAMPLE))
        return 2 * sum(is_missing(cell) or is_meant_as_number(cell) for cell in cells) < len(cells)

    def name(self, column: int) -> str:
        heading = self.headings[column]
        return f"column {column + 1}" + (f" ({quoted(heading)[1:-1]})" if heading else "")

    def header_fault(self, cause: str) -> InputError:
        return fault(self.path, self.header_line or self.lines[0], cause)


def read_grid(path: Path, text: str, vocabulary: Vocabulary, max_rows: int) -> Grid:
    """The header is sought above the first sound row. Faulty rows may then turn up between the two."""
    lines = read_lines(path, text, max_rows)
    plain = [line for line in lines if not line.commented]
    pattern = RowPattern.of(plain)
    if pattern is None:
        return _without_rows(path, lines, vocabulary)
    cut = {line.number: split(line.text, pattern.separator) for line in plain}

    sound = next((line for line in plain if pattern.is_sound_row(cut[line.number].cells)), plain[-1])
    shape = pattern.shape(
        [cut[line.number].cells for line in plain if line.number >= sound.number], sound.text
    )
    width = shape.filled[-1] + 1
    if width > MAX_COLUMNS:
        raise fault(path, sound.number, f"more than the limit of {MAX_COLUMNS} columns")
    header = find_header([line for line in lines if line.number < sound.number], shape, vocabulary)

    grid = Grid(path, _padded(list(header.headings), width), header_line=header.first_line)
    _fill(grid, lines, cut, pattern, header, _span_of_rows(plain, cut, pattern, header, sound))
    if len(grid.rows) > max_rows:
        raise too_many_rows(path, max_rows)
    if not grid.rows:
        raise InputError(f"{path}: no rows of numbers")
    return grid


def _span_of_rows(
    plain: Sequence[Line], cut: Mapping[int, SplitLine], pattern: RowPattern, header: Header, sound: Line
) -> range:
    """The numbers of the lines from the first row to the last. `sound` is the first that is surely one."""

    def is_row(line: Line) -> bool:
        if line.number <= header.last_line:
            return False
        # Fortran programs often write a whole number, such as the count of rows, above them.
        if line.number < sound.number and line.text.strip().isdigit():
            return False
        return pattern.is_row(cut[line.number].cells)

    def may_be_first(line: Line) -> bool:
        """Without a header, a line that holds no number is a title."""
        return is_row(line) and (bool(header.lines) or any(map(is_value, cut[line.number].cells)))

    first = next(filter(may_be_first, plain), plain[-1])
    last = next(filter(is_row, reversed(plain)), plain[-1])
    return range(first.number, last.number + 1)


def _fill(
    grid: Grid,
    lines: Sequence[Line],
    cut: Mapping[int, SplitLine],
    pattern: RowPattern,
    header: Header,
    span: range,
) -> None:
    """Every line becomes a row or a remark, unless it repeats the top of the page, as printed listings do."""
    top = {(line.text.strip(), line.commented) for line in lines if line.number < span.start}
    # The first new comment since the last row. Over a repeated header, it is another table's title.
    title_line = 0
    for line in lines:
        text = line.text.strip()
        if line.number not in span:
            if line not in header.lines:
                place = Place.ABOVE if line.number < span.start else Place.BELOW
                grid.remarks.append(Remark(line.number, text, place, line.commented))
        elif (text, line.commented) in top:
            if title_line and header.lines and text == header.lines[0].text.strip():
                raise fault(grid.path, title_line, f"a second table starts here; {SECOND_TABLE}")
        elif line.commented:
            title_line = title_line or line.number
            grid.remarks.append(Remark(line.number, text, Place.AMONG))
        else:
            title_line = 0
            _refuse_unless_row(grid.path, line, cut[line.number].cells, pattern)
            _add_row(grid, line.number, cut[line.number], pattern)


def _refuse_unless_row(path: Path, line: Line, cells: Sequence[str], pattern: RowPattern) -> None:
    is_usual = len(cells) == pattern.length and starts_with_number(line)  # far quicker to tell than `is_row`
    if is_usual:
        return
    if not pattern.is_row(cells):
        raise fault(path, line.number, f"{quoted(line.text)} stands between rows; {SECOND_TABLE}")
    if pattern.is_marked(cells):
        cause = "is a mark or a footnote, whose meaning is unknown; remove the mark, or the row"
        raise fault(path, line.number, f"{quoted(cells[0])} {cause}")


def _add_row(grid: Grid, number: int, line: SplitLine, pattern: RowPattern) -> None:
    """Words beyond the table's width join the line's comment, as a remark beside the row."""
    cells, width, needed = line.cells, len(grid.headings), pattern.numeric[-1] + 1
    between_spaces = pattern.separator == SPACES
    if between_spaces and min(width, len(cells)) > needed and not is_value(cells[needed]):
        cells = [*cells[: width - 1], " ".join(cells[width - 1 :])]  # a last column of several words
    extra = [cell for cell in cells[width:] if cell]
    too_many = bool(extra) and is_value(extra[0])
    too_few = between_spaces and len(cells) < needed  # nothing says which cell it lacks
    if too_many or too_few:
        count = min(len(cells), width) + len(extra)
        raise fault(grid.path, number, f"{count} values where the table has {width} columns")
    if aside := " ".join([*extra, line.comment]).strip():
        grid.remarks.append(Remark(number, aside, Place.BESIDE))
    if grid.lines and number > grid.lines[-1] + 1:
        grid.breaks.append(len(grid.rows))
    grid.rows.append(cells if len(cells) == width else _padded(cells[:width], width))
    grid.lines.append(number)


def _without_rows(path: Path, lines: Sequence[Line], vocabulary: Vocabulary) -> Grid:
    """A header alone is an empty table. Anything else in place of the rows is refused."""
    header = lone_header(lines, vocabulary)
    others = [line for line in lines if line not in header.lines]
    for line in others:
        if line.number > header.first_line and not line.commented:
            raise fault(path, line.number, f"no rows of numbers, but {quoted(line.text)}")
    if not header.lines:
        raise InputError(f"{path}: no rows of numbers")
    remarks = [Remark(line.number, line.text.strip(), Place.ABOVE, line.commented) for line in others]
    return Grid(path, list(header.headings), remarks=remarks, header_line=header.first_line)


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
