"""Tables of numbers as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text

SEPARATORS = "\t;,| "
BLANKS = {"", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}

# A spreadsheet's #N/A or #DIV/0! is a faulty cell, not a comment.
_HASH = r"#(?!N/A|[A-Z/0]+[!?])"
_COMMENT = re.compile(rf"\s*(?:{_HASH}|[!%]|//)[#!%]*")
_NUMBER = re.compile(r"[-+−]?(?:\d[\d.,]*|[.,]\d+)(?:[eEdD][-+−]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:,\d{3})+")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3}(?!\d))")
_CLOSING_COMMENT = re.compile(f" {_HASH}")
_PLAIN = str.maketrans("−dD", "-ee")
# Between spaces, a unit in brackets belongs to the name before it.
_WORD = re.compile(r'"[^"]*"|\S+(?:\s+(?:\([^()]*\)|\[[^][]*\]))?')


@dataclass(frozen=True)
class NumberTable:
    """Rows of equal length with their line numbers. `header` names every column, or is empty.

    Cells become numbers only when their column is asked for, so a column of remarks does no harm.
    `preamble` holds the lines above the first row: titles, comments and the header.
    """

    path: Path
    header: tuple[str, ...]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    preamble: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def column(self, index: int, *, blanks: bool = False) -> NDArray[np.float64]:
        """The finite numbers of a column. An empty cell is NaN if `blanks`, and an error otherwise."""
        name = f"column {index + 1}" + (f" ({self.header[index]})" if self.header else "")
        values = np.full(len(self.rows), np.nan)
        for row, cells in enumerate(self.rows):
            if cells[index].lower() not in BLANKS:
                try:
                    values[row] = _number(cells[index], self._decimal_comma)
                except ValueError as error:
                    raise self.error(row, f"{cells[index][:40]!r} in {name} {error}") from None
            elif not blanks:
                raise self.error(row, f"no value in {name}")
        return values

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the file and the line of a row."""
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")

    @cached_property
    def _decimal_comma(self) -> bool:
        return any(
            cell.rfind(",") > cell.rfind(".")
            and _NUMBER.fullmatch(cell)
            and not _MAYBE_THOUSANDS.fullmatch(cell)
            for cells in self.rows
            for cell in cells
        )


def read_table(path: Path, max_rows: int = 1_000_000) -> NumberTable:
    """A table separated by commas, semicolons, tabs, bars or spaces, below any titles and a header."""
    lines = [
        (n, text) for n, text in enumerate(read_text(path).split("\n"), 1) if text.strip(SEPARATORS + '"')
    ]
    body = [(n, text) for n, text in lines if not _COMMENT.match(text)]
    separator = max(
        SEPARATORS, key=lambda s: sum(max(0, _numeric_lead(_split(text, s))) for _, text in body[-100:])
    )
    first = next((i for i, (_, text) in enumerate(body) if _is_row(_split(text, separator))), None)
    if first is None:
        raise InputError(f"{path}: no rows of numbers")
    if len(body) - first > max_rows:
        raise InputError(f"{path}: more than the limit of {max_rows:,} rows")

    preamble = tuple(text for n, text in lines if n < body[first][0])
    rows = {n: _split(text, separator) for n, text in body[first:] if text not in preamble}
    usual = len(next(iter(rows.values())))
    while len(last := rows[next(reversed(rows))]) != usual and not any(map(_NUMBER.fullmatch, last[:2])):
        rows.popitem()  # notes below the table
    names = _header(preamble, separator, usual)
    lengths = [len(cells) for cells in rows.values()]
    width = max(len(names), int(np.bincount(lengths).argmax()))
    for n, cells in rows.items():
        # Between spaces, nothing says which cell a short row lacks.
        if len(cells) > width or (separator == " " and len(cells) < width):
            raise InputError(f"{path}, line {n}: {len(cells)} values where the table has {width} columns")
        cells += [""] * (width - len(cells))
    names += [""] * (width - len(names))
    used = [i for i in range(width) if names[i] or any(cells[i] for cells in rows.values())]
    header = tuple(names[i] for i in used) if any(names) else ()
    return NumberTable(
        path, header, [[cells[i] for i in used] for cells in rows.values()], list(rows), preamble
    )


def _split(line: str, separator: str) -> list[str]:
    """The cells of a line, without a closing comment or empty cells at the end."""
    line = _SPACED_THOUSANDS.sub("", _CLOSING_COMMENT.split(line)[0][: csv.field_size_limit()])
    if separator == " ":
        return [word.strip('"') for word in _WORD.findall(line) if word not in ("±", "+-", "+/-")]
    cells = [
        cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numeric_lead(cells: Sequence[str]) -> int:
    """How many more of the cells are numbers than are text."""
    return sum(1 if _NUMBER.fullmatch(cell) else -1 for cell in cells if cell.lower() not in BLANKS)


def _is_row(cells: Sequence[str]) -> bool:
    """A faulty first row must not pass for a title, so a leading number or a majority of them suffices."""
    filled = [cell for cell in cells if cell]
    return len(filled) > 1 and (_numeric_lead(filled) > 0 or bool(_NUMBER.fullmatch(filled[0])))


def _header(preamble: Sequence[str], separator: str, width: int) -> list[str]:
    """The last line that names every column, joined with the units if it is a line of them."""
    candidates = [
        _split(text[m.end() :] if (m := _COMMENT.match(text)) else text, separator) for text in preamble
    ]
    fitting = [c for c in candidates if len(c) == width or (len(c) > width and separator != " ")]
    fitting = [cells for cells in fitting if any(map(str.isalpha, "".join(cells)))]
    if len(fitting) > 1 and all(re.fullmatch(r"[(\[].*|[^\s_]{0,4}", unit) for unit in fitting[-1]):
        return [f"{name} {unit}".strip() for name, unit in zip(*fitting[-2:], strict=False)]
    return fitting[-1] if fitting else []


def _number(cell: str, decimal_comma: bool) -> float:
    """ValueError completes a sentence about the cell."""
    if not _NUMBER.fullmatch(cell):
        raise ValueError("is not a number")
    point, group = ",." if decimal_comma else ".,"
    if group in cell and not re.match(rf"[-+−]?\d{{1,3}}(?:[{group}]\d{{3}})+[{point}]", cell):
        raise ValueError("is ambiguous: write numbers with a decimal point and no thousands separator")
    try:
        value = float(cell.replace(group, "").replace(point, ".").translate(_PLAIN))
    except ValueError:
        raise ValueError("is not a number") from None
    if not math.isfinite(value):
        raise ValueError("is too large")
    return value
