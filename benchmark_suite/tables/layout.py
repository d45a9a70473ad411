"""A table's text as a grid: headings, rows of cells, and the remarks above, among and below them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from benchmark_suite.core.errors import InputError

from .cells import PLUS_MINUS, has_error, is_meant_as_number, is_missing, is_number
from .header import Header, Shape, find_header, lone_header
from .lines import (
    MAX_COLUMNS,
    SEPARATORS,
    SPACES,
    Line,
    fault,
    quoted,
    read_lines,
    split,
    starts_with_number,
    too_many_rows,
)
from .quantities import Vocabulary

SAMPLE = 20  # lines from each of two places, which show how the rows are laid out

SECOND_TABLE = "give each table a file of its own, or remove the lines between the rows if they are one table"

_UNSPLIT = re.compile(r"[-+.\deEdD]*\d(?:;|\s+[-+]?\d)")  # a number, and the next cell after it
_FOOTNOTE_MARK = re.compile(r"[*†‡§^~≈<>?]+\w?|[(\[]\w+[)\]]|\w{1,2}\)|[^\W\dA-Z]\.?")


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

    `breaks` are the rows that follow an empty line or a comment.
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


@dataclass(frozen=True)
class _Rows:
    """What most rows look like: their separator, how many cells they have, and which of those are numbers."""

    separator: str
    length: int
    numeric: tuple[int, ...]

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "_Rows | None":
        numbered = [line for line in lines if starts_with_number(line)]
        sample = sorted({*numbered[max(0, len(numbered) - SAMPLE) // 2 :][:SAMPLE], *lines[-SAMPLE:]})
        text = "".join(line.text for line in sample)
        seen = [separator for separator in SEPARATORS if separator in text.replace("\t", "\t ")] or [SPACES]
        separator = max(seen, key=lambda separator: _merit(sample, separator)) if seen[1:] else seen[0]
        rows = [split(line.text, separator)[0] for line in sample]
        patterns = Counter(
            (len(cells), _numeric(cells, separator))
            for cells in rows
            if sum(map(is_meant_as_number, cells)) > 1
        )
        if not patterns:
            return None
        numeric = Counter[tuple[int, ...]]()
        for (_, columns), count in patterns.items():
            numeric[columns] += count
        usual = max(numeric, key=lambda columns: (numeric[columns], -columns[0], len(columns)))
        return cls(
            separator, next(n for (n, columns), _ in patterns.most_common() if columns == usual), usual
        )

    def is_row(self, cells: Sequence[str], *, surely: bool = False) -> bool:
        """A faulty row must not pass for a remark, nor a remark with a year in it for a row."""
        found = [cells[column] if column < len(cells) else "" for column in self.numeric]
        values = sum(map(_is_value, found))
        leads = _is_value(found[0])
        if surely:
            return leads and values == sum(map(bool, found)) > 1 and any(map(is_number, found))
        if self.is_marked(cells):
            return True
        words = [cell for cell in found if cell and not _is_value(cell)]
        if leads or (values and not words):
            return values >= len(words)
        if len(cells) != self.length:  # unless it is a row with another separator
            pieces = re.split(r"[\s,;|]+", " ".join(cells).strip())
            return len(pieces) >= len(found) and all(map(_is_value, pieces))
        terse = self.separator != SPACES and all(found) and "".join(words).count(" ") <= values
        return 2 * values > len(found) or terse

    def is_marked(self, cells: Sequence[str]) -> bool:
        """Whether a footnote's mark has pushed a row's cells along, as in "a) 75 584 10"."""
        pushed = len(cells) > self.length and _FOOTNOTE_MARK.fullmatch(cells[0])
        return bool(pushed) and self.is_row(cells[1:], surely=True)


def read_grid(path: Path, text: str, vocabulary: Vocabulary, max_rows: int) -> Grid:
    """The header is sought above the first sound row. Faulty rows may then turn up between the two."""
    lines = read_lines(path, text, max_rows)
    plain = [line for line in lines if not line.commented]
    if not (rows := _Rows.of(plain)):
        return _without_rows(path, lines, vocabulary)
    cut = {line.number: split(line.text, rows.separator) for line in plain}
    sure = (line for line in plain if rows.is_row(cut[line.number][0], surely=True))
    sound = next(sure, plain[-1])
    shape = _shape([cut[line.number][0] for line in plain if line.number >= sound.number], rows, sound)
    if shape.filled[-1] >= MAX_COLUMNS:
        raise fault(path, sound.number, f"more than the limit of {MAX_COLUMNS} columns")
    header = find_header([line for line in lines if line.number < sound.number], shape, vocabulary)

    start = header.lines[-1].number if header.lines else 0
    body = [line for line in plain if line.number > start and not _counts_rows(line, sound.number)]
    first = next((line for line in body if _opens(cut[line.number][0], rows, header)), plain[-1]).number
    last = next((line for line in reversed(body) if rows.is_row(cut[line.number][0])), plain[-1]).number
    width = max(len(header.headings), shape.filled[-1] + 1)
    grid = Grid(path, [*header.headings, *[""] * (width - len(header.headings))])
    grid.header_line = header.lines[0].number if header.lines else 0
    _fill(grid, lines, cut, rows, header, range(first, last + 1))
    if len(grid.rows) > max_rows:
        raise too_many_rows(path, max_rows)
    if not grid.rows:
        raise InputError(f"{path}: no rows of numbers")
    return grid


def _fill(
    grid: Grid,
    lines: Sequence[Line],
    cut: dict[int, tuple[list[str], str]],
    rows: _Rows,
    header: Header,
    span: range,
) -> None:
    """Every line becomes a row or a remark, unless it repeats the top of the page."""
    top = {(line.text.strip(), line.commented) for line in lines if line.number < span.start}
    titled = 0  # the line of a comment since the last row
    for line in lines:
        if line.number not in span:
            if line not in header.lines:
                place = Place.ABOVE if line.number < span.start else Place.BELOW
                grid.remarks.append(Remark(line.number, line.text.strip(), place, line.commented))
        elif (line.text.strip(), line.commented) in top:
            if titled and header.lines and line.text.strip() == header.lines[0].text.strip():
                raise fault(grid.path, titled, f"a second table starts here; {SECOND_TABLE}")
        elif line.commented:
            titled = titled or line.number
            grid.remarks.append(Remark(line.number, line.text.strip(), Place.AMONG))
        else:
            titled = 0
            _add_row(grid, line, *cut[line.number], rows)


def _add_row(grid: Grid, line: Line, cells: list[str], comment: str, rows: _Rows) -> None:
    width, needed = len(grid.headings), rows.numeric[-1] + 1
    if not (len(cells) == rows.length and starts_with_number(line)) and not rows.is_row(cells):
        raise fault(grid.path, line.number, f"{quoted(line.text)} stands between rows; {SECOND_TABLE}")
    if rows.is_marked(cells):
        cause = "is a mark or a footnote, whose meaning is unknown; remove the mark, or the row"
        raise fault(grid.path, line.number, f"{quoted(cells[0])} {cause}")
    if rows.separator == SPACES and width > needed and cells[needed:] and not _is_value(cells[needed]):
        cells = [*cells[: width - 1], " ".join(cells[width - 1 :])]  # a remark of several words
    extra = [cell for cell in cells[width:] if cell]
    # Between spaces, nothing says which cell a short row lacks.
    if (extra and _is_value(extra[0])) or (rows.separator == SPACES and len(cells) < needed):
        count = min(len(cells), width) + len(extra)
        raise fault(grid.path, line.number, f"{count} values where the table has {width} columns")
    if aside := " ".join([*extra, comment]).strip():
        grid.remarks.append(Remark(line.number, aside, Place.BESIDE))
    if grid.lines and line.number > grid.lines[-1] + 1:
        grid.breaks.append(len(grid.rows))
    grid.rows.append(cells if len(cells) == width else [*cells[:width], *[""] * (width - len(cells))])
    grid.lines.append(line.number)


def _without_rows(path: Path, lines: Sequence[Line], vocabulary: Vocabulary) -> Grid:
    """A header alone is an empty table. Anything else in place of the rows is refused."""
    header = lone_header(lines, vocabulary)
    start = header.lines[0].number if header.lines else 0
    others = [line for line in lines if line not in header.lines]
    for line in others:
        if line.number > start and not line.commented:
            raise fault(path, line.number, f"no rows of numbers, but {quoted(line.text)}")
    if not header.lines:
        raise InputError(f"{path}: no rows of numbers")
    remarks = [Remark(line.number, line.text.strip(), Place.ABOVE, line.commented) for line in others]
    return Grid(path, list(header.headings), remarks=remarks, header_line=start)


def _shape(body: list[list[str]], rows: _Rows, first: Line) -> Shape:
    """From the rows of the usual length or less, since a longer one is at fault or ends in a remark."""
    body = [cells for cells in body[:SAMPLE] + body[SAMPLE:][-SAMPLE:] if rows.is_row(cells)]
    length = rows.length
    if rows.separator == SPACES:
        length = min(length, rows.numeric[-1] + 2)
    filled = sorted({*rows.numeric, *(i for cells in body for i, cell in enumerate(cells[:length]) if cell)})
    with_errors = [i for i in rows.numeric if any(has_error(cells[i]) for cells in body if i < len(cells))]
    last_is_text = not any(_is_value(cells[filled[-1]]) for cells in body if filled[-1] < len(cells))
    return Shape(rows.separator, filled, with_errors, last_is_text, first.text)


def _opens(cells: Sequence[str], rows: _Rows, header: Header) -> bool:
    """Whether the rows start here. Without a header, a line that holds no number is a title."""
    return rows.is_row(cells) and (bool(header.lines) or any(map(_is_value, cells)))


def _counts_rows(line: Line, first: int) -> bool:
    """Fortran programs often write a whole number, such as the count of rows, above them."""
    return line.number < first and line.text.strip().isdigit()


def _merit(sample: Sequence[Line], separator: str) -> tuple[int, int]:
    """The right separator gives many lines the same long run of numbers, and the same length."""
    runs, lengths = Counter[int](), set()
    for line in sample:
        cells = split(line.text, separator)[0]
        kinds = [is_meant_as_number(cell) for cell in cells if not is_missing(cell)]
        if sum(kinds) > 1 and not any(map(_UNSPLIT.match, cells)):
            runs[max(len(list(group)) for numeric, group in groupby(kinds) if numeric)] += 1
            lengths.add(len(cells))
    return max((run * count for run, count in runs.items()), default=0), -len(lengths)


def _numeric(cells: Sequence[str], separator: str) -> tuple[int, ...]:
    """The columns of a row's values. Between spaces, two words in a row start a remark, numbers and all."""
    columns: list[int] = []
    for column in (column for column, cell in enumerate(cells) if _is_value(cell)):
        if separator == SPACES and len(columns) > 1 and column > columns[-1] + 2:
            break
        columns.append(column)
    return tuple(columns)


def _is_value(cell: str) -> bool:
    """A number, or what stands for a missing one."""
    return bool(cell) and (is_meant_as_number(cell) or is_missing(cell))
