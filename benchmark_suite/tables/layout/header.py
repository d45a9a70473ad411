"""Which of the lines above a table's rows are its header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchmark_suite.tables.cells import is_number
from benchmark_suite.tables.lines import MARKS, MAX_COLUMNS, SPACES, Line, split
from benchmark_suite.tables.quantities import ERROR_ROLE, OTHER_ROLE, Heading, Vocabulary

from .continuation import continuation
from .headings import BETWEEN_GAPS, PROSE, are_units, bracketed, phrases, spread, unlabelled, ways_to_cut
from .rows import Shape

CANDIDATES = 40  # lines at either end of a long preamble, whose middle is not searched
NEARBY = 2  # lines on either side of a header without rows, which may continue it

_HAS_A_WORD = re.compile(r"[^\W\d_eE]|\b[eE]\b|%")  # the e of 1e5 is none
_CITATION = re.compile(r"\b(?:19|20)\d\d\b|\bet al\b")
_LEGEND = re.compile(r"(?<!\S)(?:col(?:umn)?\.? ?(\d+) ?[-:=)]?|[(\[]?(\d+) ?[:=)\]])", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """A heading for each column, and the lines that they were on. Both are empty if there is no header."""

    headings: Sequence[str] = ()
    lines: Sequence[Line] = ()

    @property
    def first_line(self) -> int:
        return self.lines[0].number if self.lines else 0

    @property
    def last_line(self) -> int:
        return self.lines[-1].number if self.lines else 0


class _Candidate(NamedTuple):
    """One way to cut a line into headings, with the different `roles` that the vocabulary finds among them."""

    line: Line
    cells: list[str]
    roles: set[str]

    def could_be_header(self, separator: str) -> bool:
        """Titles, comments and citations may have as many words or commas as the table has columns."""
        line, names = self.line, [cell for cell in self.cells if cell]
        if len(names) < 2:
            return False
        if are_units(self.cells):
            return True
        if sum(map(is_number, names)) > 1:
            return False
        # A plain line that is cut as the rows are needs no word to be understood, unless it reads like sentences.
        if (
            separator != SPACES
            and not line.commented
            and self.cells == split(unlabelled(line.text), separator).cells
        ):
            sentences = sum(bool(PROSE.search(name) or _CITATION.search(name)) for name in names)
            return sentences < max(1, len(self.roles) - 1)
        return len(self.roles) > 1 and not PROSE.search(line.text)

    def merit(self) -> tuple[bool, int, int]:
        """A comment may describe the columns of another file, so a plain line that is understood comes first."""
        is_understood_and_plain = len(self.roles) > 1 and not self.line.commented
        quantities = self.roles - {ERROR_ROLE, OTHER_ROLE}
        return is_understood_and_plain, len(quantities), len(self.roles)


def find_header(above: Sequence[Line], shape: Shape, vocabulary: Vocabulary) -> Header:
    """The line that names most columns, joined with the lines around it that hold units or further words."""
    wordy = [line for line in above if _HAS_A_WORD.search(line.text)]
    plain = [line for line in wordy if not line.commented]
    lines = sorted({*wordy[:CANDIDATES], *wordy[-CANDIDATES:], *plain[-CANDIDATES:]})
    candidates = [
        _Candidate(line, cells, _roles(cells, vocabulary))
        for line in reversed(lines)  # so that, of equals, the nearest to the rows wins
        for cells in ways_to_cut(line, shape, vocabulary)
    ]
    candidates = [one for one in candidates if one.could_be_header(shape.separator)]
    if not candidates:
        return _legend(lines, shape, vocabulary)
    main = max(candidates, key=_Candidate.merit)
    line_before = max(0, lines.index(main.line) - 1)
    return _continued(main, lines[line_before:], shape, vocabulary)


def lone_header(lines: Sequence[Line], vocabulary: Vocabulary) -> Header:
    """The header of a table without rows. Each line is tried in each shape that it could have by itself."""
    best, first_lines = Header(), lines[:CANDIDATES]
    for line in dict.fromkeys([*first_lines, *lines[-1:]]):
        around = [other for other in first_lines if 0 < abs(other.number - line.number) <= NEARBY]
        for shape in _own_shapes(line, vocabulary):
            if find_header([line], shape, vocabulary).lines:
                header = find_header(sorted([line, *around]), shape, vocabulary)
                best = max(best, header, key=lambda one: len(_roles(one.headings, vocabulary)))
    return best


def _own_shapes(line: Line, vocabulary: Vocabulary) -> list[Shape]:
    widths = [(mark, len(split(line.text, mark).cells)) for mark in MARKS]
    widths += [
        (SPACES, len(BETWEEN_GAPS.findall(line.text))),
        (SPACES, len(vocabulary.quantities)),
        (SPACES, len(phrases(line.text, None, vocabulary))),
    ]
    return [Shape(separator, range(width)) for separator, width in widths if 1 < width <= MAX_COLUMNS]


def _continued(main: _Candidate, others: Sequence[Line], shape: Shape, vocabulary: Vocabulary) -> Header:
    """The main line's headings, each with what other lines have above and below it."""
    headings = list(map(bracketed, main.cells)) if are_units(main.cells) else main.cells
    lines = [main.line]
    for line in others:
        if line.text == main.line.text:
            continue
        if more := continuation(line, main.line, main.cells, shape, vocabulary):
            upper, lower = (more, headings) if line.number < main.line.number else (headings, more)
            headings = [" ".join(parts).strip() for parts in zip(upper, lower, strict=True)]
            lines.append(line)
    return Header([heading.strip(" ,;") for heading in headings], sorted(lines))


def _legend(lines: Sequence[Line], shape: Shape, vocabulary: Vocabulary) -> Header:
    """Headings given as a numbered list, such as "column 1: energy (keV)", on one line or several."""
    entries: dict[int, str] = {}
    used = []
    for line in lines:
        text = unlabelled(line.text).strip()
        labels = list(_LEGEND.finditer(text))
        if not labels or labels[0].start() > 0:
            continue
        used.append(line)
        ends = [*(label.start() for label in labels[1:]), len(text)]
        for label, end in zip(labels, ends, strict=True):
            digits = (label[1] or label[2])[:9]  # `int` refuses thousands of them
            entries[int(digits)] = text[label.end() : end].strip(" ,;")
    cells = [entries[number] for number in sorted(entries)]
    if len(cells) != len(shape.filled) or len(_roles(cells, vocabulary)) < 2:
        return Header()
    return Header(spread(cells, shape), used)


def _roles(cells: Sequence[str], vocabulary: Vocabulary) -> set[str]:
    return {vocabulary.role(Heading.of(cell).words) for cell in cells} - {""}
