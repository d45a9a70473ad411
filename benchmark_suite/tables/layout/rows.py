"""What a table's rows look like, as a sample of its lines shows it, and so which lines are rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from benchmark_suite.tables.cells import has_error, is_meant_as_number, is_missing, is_number
from benchmark_suite.tables.lines import SEPARATORS, SPACES, Line, split, starts_with_number

SAMPLE = 20  # lines from each of two places: enough to outvote titles and notes

_UNSPLIT = re.compile(r"[-+.\deEdD]*\d(?:;|\s+[-+]?\d)")  # a number, and the next cell after it
_FOOTNOTE_MARK = re.compile(r"[*†‡§^~≈<>?]+\w?|[(\[]\w+[)\]]|\w{1,2}\)|[^\W\dA-Z]\.?")


class Shape(NamedTuple):
    """What a header must fit.

    filled: the columns that hold anything.
    with_errors: those whose cells have errors, as "12.3 ± 0.4" has, and so may have two headings.
    last_is_text: the last of the filled columns holds words.
    first_row: as it is written, which shows whether the table is aligned.
    """

    separator: str
    filled: Sequence[int]
    with_errors: Sequence[int] = ()
    last_is_text: bool = False
    first_row: str = ""


@dataclass(frozen=True)
class RowPattern:
    """What most rows look like: their separator, how many cells they have, and which of those are numbers."""

    separator: str
    length: int
    numeric: tuple[int, ...]

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "RowPattern | None":
        """From lines that are no comments. None if the sample has none with two numbers.

        >>> RowPattern.of([Line(1, "Run 7, 2019"), Line(2, "70,0;thin;0,24"), Line(3, "72,2;thick;8,27")])
        RowPattern(separator=';', length=3, numeric=(0, 2))
        """
        sample = _sample(lines)
        separator = _separator(sample)
        rows = [split(line.text, separator).cells for line in sample]
        rows = [cells for cells in rows if sum(map(is_meant_as_number, cells)) > 1]
        if not rows:
            return None
        places = [_value_columns(cells, separator) for cells in rows]
        # The commonest; or else that which starts furthest left, and then the longest.
        numeric = max(places, key=lambda columns: (places.count(columns), -columns[0], len(columns)))
        lengths = Counter(
            len(cells) for cells, columns in zip(rows, places, strict=True) if columns == numeric
        )
        return cls(separator, lengths.most_common(1)[0][0], numeric)

    def is_sound_row(self, cells: Sequence[str]) -> bool:
        """Whether it is a row beyond doubt: two values or more, and no word where the rows have numbers."""
        expected = self._in_numeric_columns(cells)
        written = [cell for cell in expected if cell]
        if not is_value(expected[0]) or len(written) < 2:
            return False
        return all(map(is_value, written)) and any(map(is_number, written))

    def is_row(self, cells: Sequence[str]) -> bool:
        """Sound or not. A faulty row must not pass for a remark, nor a remark with a year in it for a row."""
        if self.is_marked(cells):
            return True
        expected = self._in_numeric_columns(cells)
        values = sum(map(is_value, expected))
        words = [cell for cell in expected if cell and not is_value(cell)]
        if is_value(expected[0]) or (values and not words):
            return values >= len(words)
        if len(cells) != self.length:  # it is a row only if it has another separator
            pieces = re.split(r"[\s,;|]+", " ".join(cells).strip())
            return len(pieces) >= len(expected) and all(map(is_value, pieces))
        # It has a row's length, but starts with a word. Unlike a sentence, "Total,584,10" has few spaces.
        is_terse = self.separator != SPACES and all(expected) and "".join(words).count(" ") <= values
        return 2 * values > len(expected) or is_terse

    def is_marked(self, cells: Sequence[str]) -> bool:
        """Whether a footnote's mark has pushed a row's cells along, as in "a) 75 584 10"."""
        if len(cells) <= self.length or not _FOOTNOTE_MARK.fullmatch(cells[0]):
            return False
        return self.is_sound_row(cells[1:])

    def shape(self, body: list[list[str]], first_row: str) -> Shape:
        """From the first and last rows of the `body`, which is the cells of each line from `first_row` on."""
        rows = [cells for cells in body[:SAMPLE] + body[SAMPLE:][-SAMPLE:] if self.is_row(cells)]

        def cells_in(column: int) -> list[str]:
            return [cells[column] for cells in rows if column < len(cells)]

        # Cells beyond the usual length are faults or remarks. Between spaces, a remark's words are one column.
        length = self.length
        if self.separator == SPACES:
            length = min(length, self.numeric[-1] + 2)
        filled = sorted({*self.numeric, *(column for column in range(length) if any(cells_in(column)))})
        with_errors = [column for column in self.numeric if any(map(has_error, cells_in(column)))]
        last_is_text = not any(map(is_value, cells_in(filled[-1])))
        return Shape(self.separator, filled, with_errors, last_is_text, first_row)

    def _in_numeric_columns(self, cells: Sequence[str]) -> list[str]:
        return [cells[column] if column < len(cells) else "" for column in self.numeric]


def is_value(cell: str) -> bool:
    """A number, or what stands for a missing one."""
    return bool(cell) and (is_meant_as_number(cell) or is_missing(cell))


def _sample(lines: Sequence[Line]) -> list[Line]:
    """The middle of the lines that start with a number, and the last lines, since rows may start with a label."""
    numbered = [line for line in lines if starts_with_number(line)]
    start = max(0, len(numbered) - SAMPLE) // 2
    return sorted({*numbered[start : start + SAMPLE], *lines[-SAMPLE:]})


def _separator(sample: Sequence[Line]) -> str:
    """The best of those that occur. A tab is also one of the SPACES."""
    characters = {character for line in sample for character in line.text}
    if "\t" in characters:
        characters.add(SPACES)
    seen = [separator for separator in SEPARATORS if separator in characters] or [SPACES]
    if len(seen) == 1:
        return seen[0]
    return max(seen, key=lambda separator: _merit(sample, separator))


def _merit(sample: Sequence[Line], separator: str) -> tuple[int, int]:
    """The right separator gives many lines the same long run of numbers, and the same length."""
    lines_with_run, lengths = Counter[int](), set()
    for line in sample:
        cells = split(line.text, separator).cells
        are_numbers = [is_meant_as_number(cell) for cell in cells if not is_missing(cell)]
        if sum(are_numbers) > 1 and not any(map(_UNSPLIT.match, cells)):
            longest_run = max(len(list(run)) for numeric, run in groupby(are_numbers) if numeric)
            lines_with_run[longest_run] += 1
            lengths.add(len(cells))
    numbers = max((run * count for run, count in lines_with_run.items()), default=0)
    return numbers, -len(lengths)


def _value_columns(cells: Sequence[str], separator: str) -> tuple[int, ...]:
    """The columns of a row's values. Between spaces, two words in a row start a remark, numbers and all."""
    columns: list[int] = []
    for column, cell in enumerate(cells):
        if not is_value(cell):
            continue
        if separator == SPACES and len(columns) > 1 and column > columns[-1] + 2:
            break
        columns.append(column)
    return tuple(columns)
