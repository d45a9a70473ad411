"""Cutting one line into headings. Between single spaces, only their words tell where one ends."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from itertools import pairwise

from benchmark_suite.tables.lines import MARKS, SPACES, Line, split
from benchmark_suite.tables.quantities import MODIFIER, Heading, Vocabulary
from benchmark_suite.tables.units import SYMBOL, normalised

from .rows import Shape

MOST_WORDS = 8  # a heading, on average; a line with more is a sentence

# Words that make a line a sentence, which need not name the columns in their order.
PROSE = re.compile(
    r"\b(?:are|is|were|was|vs|versus|against|from|for|and|with|by|at|function"
    r"|(?:energies|sections|errors|uncertainties|widths|values) in)\b",
    re.IGNORECASE,
)
TOKEN = re.compile(
    r'"[^"]*"|(?:\([^()]*\)|\[[^][]*\]|\S)+'
)  # a word, with any spaces in its quotes or brackets
BETWEEN_GAPS = re.compile(r"\S+(?: \S+)*")  # text up to two spaces or a tab
BRACKETED = re.compile(r"\(.*\)|\[.*\]")

_LABEL = re.compile(r"^\s*(?:col(?:umn)?s?|fields|format|variables|units?)\s*[:=]", re.IGNORECASE)
_ONLY_A_UNIT = re.compile(rf"{SYMBOL}(?:/\w+)?|%|[-–—1]*|(?i:none|no-dim|n/a|(?:dimension|unit)less|ħ|hbar)")
_OVER_REMARKS = re.compile(r"remark|comment|note", re.IGNORECASE)
# Words that cannot start a heading, and words that cannot end one.
_JOINS_BACK = re.compile(r"sections?|widths?|bars?|probability|in|of|per|±|\+/?-|/", re.IGNORECASE)
_JOINS_ON = re.compile(r"cross|in|of|per|±|\+/?-|/", re.IGNORECASE)
_FRAMES = ("lab", "cm", "c m")


class _Bond(IntEnum):
    """How surely two neighbouring words belong to one heading."""

    NEVER = auto()
    PERHAPS = auto()
    LIKELY = auto()
    ALWAYS = auto()


def ways_to_cut(line: Line, shape: Shape, vocabulary: Vocabulary) -> Iterator[list[str]]:
    """Those that give each of the rows' columns a heading, the plainest first. The separator need not be theirs."""
    text = unlabelled(line.text)
    if shape.separator != SPACES:
        cells = split(text, shape.separator).cells
        if len(cells) > shape.filled[-1]:
            yield cells

    at_marks = [[cell for cell in split(text, mark).cells if cell] for mark in MARKS]
    at_gaps = BETWEEN_GAPS.findall(text)
    for count in _counts_of_headings(shape):
        for cells in (*at_marks, at_gaps, phrases(text, count, vocabulary)):
            if len(cells) == count:
                yield spread(cells, shape)

    if shape.separator == SPACES:  # a last column of remarks may be empty in all the rows that gave the shape
        count = len(shape.filled) + 1
        for cells in (at_gaps, phrases(text, count, vocabulary)):
            if len(cells) == count and _OVER_REMARKS.match(cells[-1]):
                yield cells


def spread(cells: Sequence[str], shape: Shape) -> list[str]:
    """A heading for every column, from those of the filled ones. Two headings over "12.3 ± 0.4" become one.

    >>> spread(["E", "σ", "dσ"], Shape(",", filled=[0, 2], with_errors=[2]))
    ['E', '', 'σ ± dσ']
    """
    spare = len(cells) - len(shape.filled)
    errors_have_headings = spare > 0 and spare + shape.last_is_text >= len(shape.with_errors)
    headings, remaining = [""] * (shape.filled[-1] + 1), iter(cells)
    for column in shape.filled:
        headings[column] = next(remaining, "")
        if errors_have_headings and column in shape.with_errors:
            headings[column] += f" ± {next(remaining, '')}"
    return headings


def phrases(text: str, count: int | None, vocabulary: Vocabulary) -> list[str]:
    """Words between spaces as `count` headings, or none if no grade of bond gives that many.

    The surest bonds are joined first, and then ever weaker ones. Without a `count`, only the surest are.

    >>> from benchmark_suite.tables import Quantity
    >>> vocabulary = Vocabulary([Quantity("energy", ("e",)), Quantity("cross section", ("cross section",))])
    >>> phrases("E lab (MeV) cross section error", 3, vocabulary)
    ['E lab (MeV)', 'cross section', 'error']
    """
    tokens = list(TOKEN.finditer(text))
    if not tokens or len(tokens) > MOST_WORDS * (count or len(vocabulary.quantities)):
        return []
    bonds = [_bond(left, right, vocabulary) for left, right in pairwise(tokens)]
    for weakest in (_Bond.ALWAYS, _Bond.LIKELY, _Bond.PERHAPS):
        starts = [0, *(after for after, bond in enumerate(bonds, 1) if bond < weakest)]
        if count in (None, len(starts)):
            groups = [tokens[first:after] for first, after in pairwise([*starts, len(tokens)])]
            return [text[group[0].start() : group[-1].end()].strip('"') for group in groups]
    return []


def unlabelled(text: str) -> str:
    """With spaces in place of a leading "Columns:", so that the rest keeps its alignment."""
    return _LABEL.sub(lambda label: " " * len(label[0]), text)


def are_units(cells: Sequence[str]) -> bool:
    """Whether each is a unit, or says that there is none."""
    return all(_ONLY_A_UNIT.fullmatch(normalised(cell).strip("()[] ")) for cell in cells)


def bracketed(unit: str) -> str:
    """In brackets, even "b" is a unit. Dashes and the like say that there is none, and give nothing."""
    text = f"({unit.strip('()[] ')})"
    return text if Heading.of(text).units else ""


def _counts_of_headings(shape: Shape) -> list[int]:
    """Errors within cells may have headings of their own, and a last column of remarks often has none."""
    counts = [len(shape.filled), len(shape.filled) + len(shape.with_errors)]
    if shape.last_is_text:
        counts += [count - 1 for count in counts]
    return list(dict.fromkeys(counts))


def _bond(left: re.Match[str], right: re.Match[str], vocabulary: Vocabulary) -> _Bond:
    """The first rule that applies decides. Each has an example."""
    before, after = Heading.of(left[0]), Heading.of(right[0])
    if BRACKETED.fullmatch(right[0]) and not BRACKETED.fullmatch(left[0]) and not are_units([left[0]]):
        return _Bond.ALWAYS  # E (MeV)
    if right.start() - left.end() > 1 or left[0].endswith(('"', ",", ";")):
        return _Bond.NEVER  # E, sigma
    if _JOINS_BACK.fullmatch(right[0]) or _JOINS_ON.fullmatch(left[0]):
        return _Bond.ALWAYS  # cross section
    if before.units or are_units([left[0]]):
        return _Bond.NEVER  # E/MeV sigma
    if are_units([right[0]]) or after.words in _FRAMES:
        return _Bond.LIKELY  # E MeV; E lab
    if MODIFIER.fullmatch(before.words) and before.words not in _FRAMES:
        return _Bond.LIKELY  # relative error
    if not vocabulary.role(before.words):
        return _Bond.PERHAPS  # a word that means nothing here, and the next
    if before.words in _FRAMES and vocabulary.role(after.words) == vocabulary.quantities[0].name:
        return _Bond.LIKELY  # lab energy, where "lab" could be a heading by itself
    if vocabulary.named(before.words) and vocabulary.error_of(after.words) == "":
        return _Bond.PERHAPS  # sigma error
    return _Bond.NEVER
