"""A table's text as numbered lines, and a line as cells."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmark_suite.core.errors import InputError

from .cells import PLUS_MINUS, UNIT

SPACES = " "  # as a separator: any run of spaces and tabs
MARKS = ("\t", ";", ",", "|")
SEPARATORS = (*MARKS, SPACES)
MAX_COLUMNS = 250
MAX_LINES = 1_000_000
MAX_LINE_LENGTH = 20_000
SPARE_LINES = 100  # that start with a digit and yet are no rows, such as "16O + 208Pb"

# A spreadsheet puts a cell of several lines in quotes. A line that starts like a row is never part of one.
_WRAPPED = r'(?<![^,;\t\n])"[^"\n]++(?:\n(?![-+.\d]+[,;\t])[^"\n]*+){1,3}"'
_LINE = re.compile(rf'(?:[^"\n]++|"[^"\n]*+"|{_WRAPPED}|")++')
# A spreadsheet's #N/A or #DIV/0! is a faulty cell, not a comment.
_HASH = r"#(?!N/A|[A-Z/0]+[!?])"
_COMMENT = re.compile(rf'\s*"?(?:{_HASH}#*|!+|%+|//)')
_UNITS_ALONE = re.compile(rf"(?:[-\s,;|()[\]]|{UNIT})*")
_CLOSING_COMMENT = re.compile(rf"(?<=[\s\d])(?:{_HASH}|(?<=\s)(?:!|//))")
_EMPTY = re.compile(r'[-=_+:\s;,|"\ufeff]*')  # rules drawn across a table too
_STARTS_WITH_NUMBER = re.compile(r'[-+.\s;,|"]*\d')
# Between spaces, these stay with the number before them: an error, a power of ten and a unit.
_CELL = re.compile(
    rf'"[^"]*"|\S+(?:(?<=[\d.])\s+(?:{PLUS_MINUS}\s*\S+|\([\d.,]+\)\S*|[x×]\s*10\S+)'
    rf"|(?:(?<=±)|(?<=\+-)|(?<=\+/-))\s+\S+|(?<=[\d.)])\s+{UNIT}(?!\S))*"
)
_PLAIN_NUMBERS = re.compile(r"[-+.\deE \t]*")


class Line(NamedTuple):
    """A comment's `text` has spaces in place of its marker."""

    number: int
    text: str
    commented: bool = False


@dataclass(slots=True)
class SplitLine:
    """The cells of a line, and the comment that closes it."""

    cells: list[str]
    comment: str


def fault(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 70 else text[:70] + "…")


def too_many_rows(path: Path, max_rows: int) -> InputError:
    return InputError(f"{path}: more than the limit of {max_rows:,} rows")


def read_lines(path: Path, text: str, max_rows: int) -> list[Line]:
    """The lines that hold anything. Stops as soon as a limit is passed."""
    lines: list[Line] = []
    number, position, rows = 1, 0, 0
    for match in _LINE.finditer(text):
        number += text.count("\n", position, match.start())
        position = match.start()
        if number > MAX_LINES:
            raise InputError(f"{path}: more than the limit of {MAX_LINES:,} lines")
        if match.end() - position > MAX_LINE_LENGTH:
            raise fault(path, number, f"longer than the limit of {MAX_LINE_LENGTH:,} characters")
        line = match[0].replace("\n", " ")
        if _STARTS_WITH_NUMBER.match(line):
            rows += 1
            if rows > max_rows + SPARE_LINES:
                raise too_many_rows(path, max_rows)
            lines.append(Line(number, line))
            continue
        line = line.lstrip("\ufeff")  # where files were joined
        marker = _COMMENT.match(line)
        if marker and _under_a_header(lines) and _UNITS_ALONE.fullmatch(line):
            marker = None  # this % is a unit
        if marker:
            line = " " * marker.end() + line[marker.end() :]
        if not _EMPTY.fullmatch(line):
            lines.append(Line(number, line, bool(marker)))
    return lines


def _under_a_header(lines: list[Line]) -> bool:
    return bool(lines) and not lines[-1].commented and not starts_with_number(lines[-1])


def starts_with_number(line: Line) -> bool:
    return bool(_STARTS_WITH_NUMBER.match(line.text))


def split(text: str, separator: str) -> SplitLine:
    comment = ""
    if ("#" in text or "!" in text or "//" in text) and (marker := _CLOSING_COMMENT.search(text)):
        in_quotes = text.count('"', 0, marker.start()) % 2
        if not in_quotes and not text[marker.end() : marker.end() + 1].isdigit():  # not "run #2"
            text, comment = text[: marker.start()], text[marker.end() :].strip()
    if separator == SPACES:
        if _PLAIN_NUMBERS.fullmatch(text) and "+-" not in text:
            return SplitLine(text.split(), comment)
        text = re.sub(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3}(?!\d))", "", text)
        return SplitLine([cell.strip('"') for cell in _CELL.findall(text)], comment)
    if '"' in text:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    else:
        cells = text.split(separator)
    return SplitLine([cell.strip() for cell in cells], comment)
