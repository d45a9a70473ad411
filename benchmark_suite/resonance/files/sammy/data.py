"""SAMMY's three formats of measured points. Each point is an energy (eV), a value and its uncertainty."""

import re
from collections.abc import Iterator
from enum import Enum
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.setup import MAX_POINTS
from benchmark_suite.tables import read_table_text

from .cards import Card

_LONGEST_LINE = 200
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eEdD]?[-+]\d+|[eEdD]\d+)?")


class DataFormat(Enum):
    """The columns of a point's three fields, and the points on a line."""

    ORIGINAL = (15, 15, 7), 3  # whose uncertainties are relative
    CSISRS = (11, 11, 11), 1
    TWENTY = (20, 20, 20), 1

    @property
    def label(self) -> str:
        return {"ORIGINAL": "original (three points a line)"}.get(self.name, self.name.lower())


def read_sammy_points(path: Path, data_format: DataFormat, text: str | None = None) -> Floats:
    """Rows of a line's number, an energy, a value and its absolute uncertainty, in the file's order."""
    text = read_table_text(path, MAX_POINTS) if text is None else text
    rows: list[tuple[float, ...]] = []
    try:
        for n, line in enumerate(text.split("\n"), 1):
            rows += _points(Card(path, n, line), data_format)
            if len(rows) > MAX_POINTS:
                break
    except InputError as error:
        raise InputError(f"{error}; the file is read in SAMMY's {data_format.label} format") from None
    if not 1 <= len(rows) <= MAX_POINTS:
        raise InputError(f"{path}: it must hold 1 to {MAX_POINTS:,} points")
    return np.array(rows)


def as_table(path: Path, text: str) -> tuple[str, list[str]]:
    """For a file that no input file describes: its text with a point a line and blanks between fields, and any note.

    Only the columns in which the fields stand tell that a file is in one of SAMMY's formats.
    """
    first = text.lstrip("\n")[:_LONGEST_LINE].partition("\n")[0]
    if _fields(first, DataFormat.ORIGINAL):
        rows = read_sammy_points(path, DataFormat.ORIGINAL, text)[:, 1:].tolist()
        note = f"in SAMMY's {DataFormat.ORIGINAL.label} format, whose uncertainties are relative"
        return "".join("{} {} {}\n".format(*row) for row in rows), [note]
    lines = text.split("\n", MAX_POINTS + 1)
    for n, line in enumerate(lines[: MAX_POINTS + 1]):
        if len(line) < _LONGEST_LINE and len(line.split()) < 3:
            lines[n] = " ".join(
                _fields(line, DataFormat.TWENTY) or _fields(line, DataFormat.CSISRS) or [line]
            )
    return "\n".join(lines), []


def _fields(line: str, data_format: DataFormat) -> list[str]:
    """Those of a line that is full, and has one number in each. Otherwise none."""
    widths, count = data_format.value
    ends = list(accumulate(widths * count, initial=0))
    if len(line.rstrip()) != ends[-1]:
        return []
    fields = [line[start:end].lstrip() for start, end in pairwise(ends)]
    return fields if all(map(_NUMBER.fullmatch, fields)) else []


def _points(card: Card, data_format: DataFormat) -> Iterator[tuple[float, ...]]:
    widths, count = data_format.value
    ends = list(accumulate(widths * count, initial=0))
    for start in range(0, 3 * count, 3):
        energy, value, sigma = (card.number(ends[i] + 1, ends[i + 1]) for i in range(start, start + 3))
        if energy:  # a last line is filled with blanks or zeros
            yield (
                card.line,
                energy,
                value,
                abs(sigma * value) if data_format is DataFormat.ORIGINAL else sigma,
            )
