"""The further lines of a header: a row of units, or the rest of headings that were too long for one line."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from benchmark_suite.tables.lines import SPACES, Line, split
from benchmark_suite.tables.quantities import Heading, Vocabulary

from .headings import BETWEEN_GAPS, BRACKETED, PROSE, TOKEN, are_units, bracketed, unlabelled
from .rows import Shape


class _Span(NamedTuple):
    """The characters of a line that a cell takes up."""

    start: int
    end: int

    def overlap(self, other: "_Span") -> int:
        """Negative where there is a gap between them."""
        return min(self.end, other.end) - max(self.start, other.start)


def continuation(
    line: Line, main: Line, headings: Sequence[str], shape: Shape, vocabulary: Vocabulary
) -> list[str]:
    """What a line adds to each of the `main` line's headings: nothing, unless all its words are understood."""
    text = unlabelled(line.text)
    if shape.separator != SPACES and shape.separator in text:
        cells = split(text, shape.separator).cells
        cells += [""] * (len(headings) - len(cells))
        spans_table = text.count(shape.separator) >= len(headings) - 1 and not any(cells[len(headings) :])
        cells = cells[: len(headings)]
    else:
        cells = TOKEN.findall(text)
        if not are_units(cells):
            cells = BETWEEN_GAPS.findall(text)
        spans_table = len(cells) > 1
        cells = _beneath(cells, text, headings, main.text, shape.first_row)
    if not any(cells):
        return []

    # Units are taken from any line. Words might be a title's or a note's, so their line must look like the main one.
    if not are_units(cells):
        is_alike = spans_table and line.commented == main.commented and not PROSE.search(text)
        if not is_alike or not all(_is_understood(cell, vocabulary) for cell in cells):
            return []
    return [bracketed(cell) if are_units([cell]) else cell for cell in cells]


def _is_understood(cell: str, vocabulary: Vocabulary) -> bool:
    return bool(BRACKETED.fullmatch(cell)) or vocabulary.knows(Heading.of(cell).words)


def _beneath(cells: Sequence[str], text: str, headings: Sequence[str], main: str, row: str) -> list[str]:
    """A cell of `text` for each heading of the `main` line, or none. Fewer cells are placed by their alignment."""
    columns = [column for column, heading in enumerate(headings) if heading]
    if len(cells) != len(columns):
        above = _spans([headings[column].partition(" ± ")[0] for column in columns], main)
        if not _is_aligned(above, _spans(split(row, SPACES).cells, row)):
            return []
        spans = dict(zip(columns, above, strict=True))
        columns = []
        for cell in _spans(cells, text):
            touched = [column for column, span in spans.items() if span.overlap(cell) > 0]
            if len(touched) != 1 or touched[0] in columns:
                return []
            columns += touched
    placed = dict(zip(columns, cells, strict=True))
    return [placed.get(column, "") for column in range(len(headings))]


def _is_aligned(headings: Sequence[_Span], values: Sequence[_Span]) -> bool:
    """Whether each value stands under its heading, and not by chance: gaps of several widths show padding."""
    gaps = {right.start - left.end for line in (headings, values) for left, right in pairwise(line)}
    pairs = zip(headings, values, strict=False)
    return len(gaps) > 1 and all(heading.overlap(value) >= 0 for heading, value in pairs)


def _spans(cells: Sequence[str], text: str) -> list[_Span]:
    """Of cells that follow each other in `text`, as an editor shows it."""
    spans, end, text = [], 0, text.expandtabs()
    for cell in cells:
        start = max(text.find(cell, end), end)
        end = start + len(cell)
        spans.append(_Span(start, end))
    return spans
