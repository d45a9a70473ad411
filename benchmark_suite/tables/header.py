"""Which of the lines above a table's rows are its header, and which heading belongs to which column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .cells import is_number
from .lines import MAX_COLUMNS, SEPARATORS, SPACES, Line, split
from .quantities import MODIFIER, Heading, Vocabulary
from .units import SYMBOL, normalised

CANDIDATES = 40  # lines at either end of a long preamble

# A sentence about the columns need not name them in their order.
PROSE = re.compile(
    r"\b(?:are|is|were|was|vs|versus|against|from|for|and|with|by|at|function"
    r"|(?:energies|sections|errors|uncertainties|widths|values) in)\b",
    re.IGNORECASE,
)
_CITATION = re.compile(r"\b(?:19|20)\d\d\b|\bet al\b")
_LABEL = re.compile(r"^\s*(?:col(?:umn)?s?|fields|format|variables|units?)\s*[:=]", re.IGNORECASE)
_LEGEND = re.compile(r"(?<!\S)(?:col(?:umn)?\.? ?(\d+) ?[-:=)]?|[(\[]?(\d+) ?[:=)\]])", re.IGNORECASE)
_TOKEN = re.compile(r'"[^"]*"|(?:\([^()]*\)|\[[^][]*\]|\S)+')
_BETWEEN_GAPS = re.compile(r"\S+(?: \S+)*")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_ONLY_A_UNIT = re.compile(rf"{SYMBOL}(?:/\w+)?|%|[-–—1]*|(?i:none|no-dim|n/a|(?:dimension|unit)less|ħ|hbar)")
_JOINS_BACK = re.compile(r"sections?|widths?|bars?|probability|in|of|per|±|\+/?-|/", re.IGNORECASE)
_JOINS_ON = re.compile(r"cross|in|of|per|±|\+/?-|/", re.IGNORECASE)
_FRAMES = ("lab", "cm", "c m")

# How surely two words between single spaces belong to one heading.
_NEVER, _PERHAPS, _LIKELY, _ALWAYS = range(4)


class Shape(NamedTuple):
    """How the rows are split, the columns that hold anything, and those whose cells have errors."""

    separator: str
    filled: Sequence[int]
    with_errors: Sequence[int] = ()
    last_is_text: bool = False
    first_row: str = ""


@dataclass(frozen=True)
class Header:
    """A heading for each column, and the lines that they were on. Both are empty if there is no header."""

    headings: Sequence[str] = ()
    lines: Sequence[Line] = ()


def find_header(above: Sequence[Line], shape: Shape, vocabulary: Vocabulary) -> Header:
    """The line that names most columns, joined with the lines around it that hold units or further words."""
    wordy = [line for line in above if re.search(r"[^\W\d_eE]|\b[eE]\b|%", line.text)]
    plain = [line for line in wordy if not line.commented]
    nearest = sorted({*wordy[:CANDIDATES], *wordy[-CANDIDATES:], *plain[-CANDIDATES:]})
    candidates = [
        (line, cells)
        for line in reversed(nearest)
        for cells in _splits(line, shape, vocabulary)
        if _is_header(line, cells, _roles(cells, vocabulary), shape.separator)
    ]
    if not candidates:
        return _legend(nearest, shape, vocabulary)
    main, cells = max(candidates, key=lambda candidate: _merit(candidate[0], candidate[1], vocabulary))
    place = nearest.index(main)
    headings, lines = _bracketed(cells) if _are_units(cells) else cells, [main]
    for line in nearest[max(0, place - 1) :]:
        if line.text != main.text and (more := _continuation(line, main, cells, shape, vocabulary)):
            pairs = zip(*((more, headings) if line < main else (headings, more)), strict=True)
            headings = [f"{upper} {lower}".strip() for upper, lower in pairs]
            lines.append(line)
    return Header([heading.strip(" ,;") for heading in headings], sorted(lines))


def lone_header(lines: Sequence[Line], vocabulary: Vocabulary) -> Header:
    """The header of a table without rows, which must show its own separator and width."""
    found = Header()
    for line in [*lines[:CANDIDATES], *lines[CANDIDATES:][-1:]]:
        around = [other for other in lines[:CANDIDATES] if 0 < abs(other.number - line.number) < 3]
        counts = [(separator, len(split(line.text, separator)[0])) for separator in SEPARATORS[:-1]]
        counts += [(SPACES, len(_BETWEEN_GAPS.findall(line.text))), (SPACES, len(vocabulary.quantities))]
        counts += [(SPACES, len(_phrases(line.text, None, vocabulary)))]
        for separator, count in counts:
            if (
                1 < count <= MAX_COLUMNS
                and find_header([line], Shape(separator, range(count)), vocabulary).lines
            ):
                header = find_header(sorted([line, *around]), Shape(separator, range(count)), vocabulary)
                found = max(found, header, key=lambda one: _roles(one.headings, vocabulary))
    return found


def _roles(cells: Sequence[str], vocabulary: Vocabulary) -> int:
    return len({vocabulary.role(Heading.of(cell).words) for cell in cells} - {""})


def _merit(line: Line, cells: Sequence[str], vocabulary: Vocabulary) -> tuple[bool, int, int]:
    """A comment may describe the columns of another file, so a plain line that is understood comes first."""
    roles = {vocabulary.role(Heading.of(cell).words) for cell in cells} - {""}
    return len(roles) > 1 and not line.commented, len(roles - {"error", "other"}), len(roles)


def _is_header(line: Line, cells: Sequence[str], roles: int, separator: str) -> bool:
    """Titles, comments and citations may have as many words or commas as the table has columns."""
    names = [cell for cell in cells if cell]
    if len(names) < 2:
        return False
    if _are_units(cells):
        return True
    if sum(map(is_number, names)) > 1:
        return False
    if separator != SPACES and not line.commented and cells == split(_unlabelled(line.text), separator)[0]:
        sentences = sum(bool(PROSE.search(name) or _CITATION.search(name)) for name in names)
        return sentences < max(1, roles - 1)
    return roles > 1 and not PROSE.search(line.text)


def _splits(line: Line, shape: Shape, vocabulary: Vocabulary) -> Iterator[list[str]]:
    """The ways to cut a line into as many headings as the rows need. Its separator need not be theirs."""
    text = _unlabelled(line.text)
    if shape.separator != SPACES:
        cells = split(text, shape.separator)[0]
        if len(cells) > shape.filled[-1]:
            yield cells
    counts = [len(shape.filled), len(shape.filled) + len(shape.with_errors)]
    if shape.last_is_text:  # remarks often have no heading
        counts += [count - 1 for count in counts]
    cut = [[cell for cell in split(text, separator)[0] if cell] for separator in SEPARATORS[:-1]]
    cut.append(_BETWEEN_GAPS.findall(text))
    for count in dict.fromkeys(counts):
        for cells in (*cut, _phrases(text, count, vocabulary)):
            if len(cells) == count:
                yield _spread(cells, shape)
    if shape.separator == SPACES:  # a last column of remarks may be empty in all the rows that gave the shape
        for cells in (cut[-1], _phrases(text, len(shape.filled) + 1, vocabulary)):
            if len(cells) == len(shape.filled) + 1 and re.match(r"(?i)remark|comment|note", cells[-1]):
                yield cells


def _spread(cells: Sequence[str], shape: Shape) -> list[str]:
    """Over the filled columns. Two headings over "12.3 ± 0.4" become one."""
    own_error_headings = len(cells) >= len(shape.filled) + len(shape.with_errors) - shape.last_is_text
    headings, remaining = [""] * (shape.filled[-1] + 1), iter(cells)
    for column in shape.filled:
        headings[column] = next(remaining, "")
        if column in shape.with_errors and own_error_headings and len(cells) > len(shape.filled):
            headings[column] += f" ± {next(remaining, '')}"
    return headings


def _phrases(text: str, count: int | None, vocabulary: Vocabulary) -> list[str]:
    """Words between single spaces as `count` headings, joined where that is surest; none if it is a toss-up."""
    tokens = list(_TOKEN.finditer(text))
    if not tokens or len(tokens) > 8 * (count or len(vocabulary.quantities)):
        return []
    bonds = [_bond(left, right, vocabulary) for left, right in pairwise(tokens)]
    for weakest in (_ALWAYS, _LIKELY, _PERHAPS):
        starts = [0, *(gap + 1 for gap, bond in enumerate(bonds) if bond < weakest), len(tokens)]
        if count in (None, len(starts) - 1):
            spans = [(tokens[first].start(), tokens[after - 1].end()) for first, after in pairwise(starts)]
            return [text[start:end].strip('"') for start, end in spans]
    return []


def _bond(left: re.Match[str], right: re.Match[str], vocabulary: Vocabulary) -> int:
    before, after = Heading.of(left[0]), Heading.of(right[0])
    if _BRACKETED.fullmatch(right[0]) and not _BRACKETED.fullmatch(left[0]) and not _are_units([left[0]]):
        return _ALWAYS
    if right.start() - left.end() > 1 or left[0].endswith(('"', ",", ";")):
        return _NEVER
    if _JOINS_BACK.fullmatch(right[0]) or _JOINS_ON.fullmatch(left[0]):
        return _ALWAYS
    if before.units or _are_units([left[0]]):
        return _NEVER
    if _are_units([right[0]]) or after.words in _FRAMES:
        return _LIKELY
    if MODIFIER.fullmatch(before.words) and before.words not in _FRAMES:
        return _LIKELY
    if not vocabulary.role(before.words):
        return _PERHAPS
    if before.words in _FRAMES and vocabulary.role(after.words) == vocabulary.quantities[0].name:
        return _LIKELY
    return _PERHAPS if vocabulary.error_of(after.words) == "" and vocabulary.named(before.words) else _NEVER


def _continuation(
    line: Line, main: Line, headings: Sequence[str], shape: Shape, vocabulary: Vocabulary
) -> list[str]:
    """What a line adds to each of the main line's headings: nothing, unless all its words are understood."""
    text = _unlabelled(line.text)
    if shape.separator != SPACES and shape.separator in text:
        cells = split(text, shape.separator)[0]
        cells += [""] * (len(headings) - len(cells))
        whole = text.count(shape.separator) >= len(headings) - 1 and not any(cells[len(headings) :])
        cells = cells[: len(headings)]
    else:
        cells = _TOKEN.findall(text)
        if not _are_units(cells):
            cells = _BETWEEN_GAPS.findall(text)
        whole = len(cells) > 1
        cells = _beneath(cells, text, headings, main.text, shape.first_row)
    if not any(cells):
        return []
    if _are_units(cells):
        return _bracketed(cells)
    understood = all(_BRACKETED.fullmatch(cell) or vocabulary.knows(Heading.of(cell).words) for cell in cells)
    if whole and understood and line.commented == main.commented and not PROSE.search(text):
        return [_bracketed([cell])[0] if _are_units([cell]) else cell for cell in cells]
    return []


def _beneath(cells: Sequence[str], text: str, headings: Sequence[str], main: str, row: str) -> list[str]:
    """A cell for each heading. Fewer are placed by their alignment, if the `row` shows the table to be aligned."""
    columns = [column for column, heading in enumerate(headings) if heading]
    if len(cells) != len(columns):
        spans = _spans([headings[column].partition(" ± ")[0] for column in columns], main)
        values = _spans(split(row, SPACES)[0], row)
        padded = len({right[0] - left[1] for line in (spans, values) for left, right in pairwise(line)}) > 1
        if not padded or any(_overlap(*pair) < 0 for pair in zip(spans, values, strict=False)):
            return []
        under = [
            [column for column, span in zip(columns, spans, strict=True) if _overlap(span, cell) > 0]
            for cell in _spans(cells, text)
        ]
        columns = [found[0] for found in under if len(found) == 1]
        if len(set(columns)) < len(cells):
            return []
    placed = dict(zip(columns, cells, strict=True))
    return [placed.get(column, "") for column in range(len(headings))]


def _overlap(one: tuple[int, int], other: tuple[int, int]) -> int:
    return min(one[1], other[1]) - max(one[0], other[0])


def _spans(cells: Sequence[str], text: str) -> list[tuple[int, int]]:
    spans, end, text = [], 0, text.expandtabs()
    for cell in cells:
        start = max(text.find(cell, end), end)
        end = start + len(cell)
        spans.append((start, end))
    return spans


def _legend(lines: Sequence[Line], shape: Shape, vocabulary: Vocabulary) -> Header:
    """Headings given as a numbered list, such as "column 1: energy (keV)"."""
    entries: dict[int, str] = {}
    used = []
    for line in lines:
        text = _unlabelled(line.text).strip()
        marks = list(_LEGEND.finditer(text))
        if marks and marks[0].start() == 0:
            used.append(line)
            for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=True):
                entries[int((mark[1] or mark[2])[:9])] = text[mark.end() : end].strip(" ,;")
    cells = [entries[number] for number in sorted(entries)]
    if len(cells) != len(shape.filled) or _roles(cells, vocabulary) < 2:
        return Header()
    return Header(_spread(cells, shape), used)


def _unlabelled(text: str) -> str:
    return _LABEL.sub(lambda label: " " * len(label[0]), text)


def _are_units(cells: Sequence[str]) -> bool:
    return all(_ONLY_A_UNIT.fullmatch(normalised(cell).strip("()[] ")) for cell in cells)


def _bracketed(units: Sequence[str]) -> list[str]:
    """In brackets, even "b" is a unit. Dashes and the like say that there is none."""
    bare = [unit.strip("()[] ") for unit in units]
    return [f"({unit})" if Heading.of(f"({unit})").units else "" for unit in bare]
