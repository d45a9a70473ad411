"""The records of EXFOR entries (the format of IAEA-NDS-207), whatever they are measurements of.

A record is 66 characters, in six fields of 11. A table with more fields goes on in further records, which may be
blank. The last character of a keyword or a heading is a pointer, which ties it to one of a subentry's several
reactions. What subentry 001 says holds for the whole entry.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats

from .cells import fortran_float
from .lines import fault

FIELD, FIELDS = 11, 6
RECORD = FIELD * FIELDS
CAPTIONS = 2  # a table's lines of headings and of units

_SUBENTRY = re.compile(r"^SUBENT {4,}\w{8}\b", re.MULTILINE | re.IGNORECASE)


class Field(NamedTuple):
    """A column of DATA, or a constant of COMMON repeated for each row. A blank is NaN."""

    heading: str
    pointer: str
    unit: str
    values: Floats


class _Record(NamedTuple):
    line: int
    text: str

    @property
    def keyword(self) -> str:
        return self.text[: FIELD - 1].strip().upper()

    def stated(self, which: int) -> int | None:
        """N1 or N2 of a record that opens a section."""
        numbers = self.text[FIELD - 1 : 3 * FIELD].split()[which - 1 : which]
        return int(numbers[0]) if numbers and numbers[0].isdecimal() else None


@dataclass
class Subentry:
    """With what subentry 001 says too, in upper case.

    information: the BIB section's lines, by keyword and pointer.
    fields: those of COMMON, and then those of DATA.
    lines: where each row of DATA starts in the file.
    as_written: each line of BIB in its own case, after its keyword.
    """

    number: str
    information: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    fields: list[Field] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    as_written: list[tuple[str, str]] = field(default_factory=list)

    @property
    def reactions(self) -> dict[str, str]:
        """The code of each, such as "(79-AU-197(N,TOT),,TRN)", by its pointer."""
        return {
            pointer: _code(lines)
            for (keyword, pointer), lines in self.information.items()
            if keyword == "REACTION"
        }

    def text(self, keyword: str, pointer: str = "") -> str:
        """What BIB says under a keyword, of all reactions and of that with this pointer."""
        return "\n".join(
            line for p in dict.fromkeys(["", pointer]) for line in self.information.get((keyword, p), ())
        )

    def written(self, keyword: str) -> list[str]:
        """BIB's lines under a keyword in their own case, for quoting."""
        return [line for under, line in self.as_written if under == keyword]

    def fields_of(self, pointer: str, heading: str) -> list[Field]:
        """A reaction's fields under a heading. There may be several, such as errors in percent and in mb."""
        return [one for one in self.fields if one.heading == heading and one.pointer in ("", pointer)]


def is_exfor(text: str) -> bool:
    return bool(_SUBENTRY.search(text))


def read_subentries(path: Path, text: str) -> Iterator[Subentry]:
    """Those of one or more entries, in `text`. `path` is for messages."""
    records = (_Record(line, record[:RECORD]) for line, record in enumerate(text.split("\n"), 1))
    shared, subentry, start = Subentry(""), None, 0
    for record in records:
        if record.keyword == "SUBENT":
            if subentry:
                break
            subentry, start = _opened(path, record, shared), record.line
        elif record.keyword == "ENDSUBENT" and subentry:
            if subentry.number.endswith("001"):
                shared = subentry
            yield _with_constants_repeated(subentry)
            subentry = None
        elif record.keyword in ("BIB", "COMMON", "DATA"):
            if not subentry:
                raise fault(path, record.line, f"{record.keyword} outside a subentry")
            _read_section(path, record, _section(path, record, records), subentry)
    if subentry:
        raise fault(path, start, f"subentry {subentry.number} has no ENDSUBENT; the file is cut short")


def _opened(path: Path, record: _Record, shared: Subentry) -> Subentry:
    number = next(iter(record.text[FIELD - 1 :].upper().split()), "")
    if not re.fullmatch(r"[A-Z0-9]{8}", number):
        raise fault(path, record.line, "SUBENT has no subentry number")
    if number.endswith("001") or number[:5] != shared.number[:5]:
        return Subentry(number)
    information = {key: list(lines) for key, lines in shared.information.items()}
    return Subentry(
        number, information, [] if shared.lines else list(shared.fields), [], list(shared.as_written)
    )


def _with_constants_repeated(subentry: Subentry) -> Subentry:
    if rows := len(subentry.lines):
        subentry.fields = [one._replace(values=np.broadcast_to(one.values, rows)) for one in subentry.fields]
    return subentry


def _section(path: Path, opening: _Record, records: Iterator[_Record]) -> list[_Record]:
    section: list[_Record] = []
    end = f"END{opening.keyword}"
    for record in records:
        if record.text[: len(end)].upper() == end:
            return section
        section.append(record)
    raise fault(path, opening.line, f"{opening.keyword} has no {end}; the file is cut short")


def _read_section(path: Path, opening: _Record, section: list[_Record], subentry: Subentry) -> None:
    if opening.keyword == "BIB":
        keyword = pointer = ""
        for record in section:
            if record.text[:FIELD].strip():
                keyword, pointer = record.keyword or keyword, record.text[FIELD - 1 : FIELD].strip().upper()
            line = record.text[FIELD:].strip()
            subentry.information.setdefault((keyword, pointer), []).append(line.upper())
            subentry.as_written.append((keyword, line))
        return
    if subentry.lines:
        raise fault(path, opening.line, f"a {opening.keyword} section after DATA, in one subentry")
    lines, (headings, units, *rows) = _table(path, opening, section)
    for start in range(0, FIELD * (opening.stated(1) or 0), FIELD):
        heading, unit = (caption[start : start + FIELD].upper() for caption in (headings, units))
        values = _numbers(path, lines[CAPTIONS:], [row[start : start + FIELD] for row in rows], start)
        subentry.fields.append(Field(heading[:-1].strip(), heading[-1].strip(), unit.strip(), values))
    if opening.keyword == "DATA":
        subentry.lines = lines[CAPTIONS:]


def _table(path: Path, opening: _Record, section: list[_Record]) -> tuple[list[int], list[str]]:
    """The headings, the units and the rows, each as its records joined, with the lines where they start."""
    width = opening.stated(1) or 0
    height = math.ceil(width / FIELDS)
    if height == 1:  # no record continues another, so a blank one is no part of the table
        section = [record for record in section if record.text.strip()]
    if not width or len(section) % height or len(section) <= CAPTIONS * height:
        cause = f"its {len(section)} records do not make headings, units and rows of {width} fields"
        raise fault(path, opening.line, f"{opening.keyword}: {cause}; blank records count too")
    found, stated = len(section) // height - CAPTIONS, opening.stated(2) if opening.keyword == "DATA" else 1
    if stated not in (None, found):
        cause = f"{opening.keyword} has {found} rows where it should have {stated}"
        raise fault(
            path, opening.line, f"{cause}; if rows were added or removed on purpose, correct this count"
        )
    texts = [record.text.ljust(RECORD) for record in section]
    joined = ["".join(texts[first : first + height]) for first in range(0, len(texts), height)]
    lines = [record.line for record in section[::height]]
    if joined[0][FIELD * width :].strip():
        raise fault(path, lines[0], f"more headings than the {width} that {opening.keyword} announces")
    return lines, joined


def _numbers(path: Path, lines: Sequence[int], cells: Sequence[str], start: int) -> Floats:
    values = []
    for line, cell in zip(lines, cells, strict=True):
        try:
            values.append(math.nan if cell.isspace() else fortran_float(cell))
        except ValueError as error:
            raise fault(path, line + start // RECORD, f"{error} in a field of {FIELD} characters") from None
    return np.array(values)


def _code(lines: Sequence[str]) -> str:
    """The leading text in brackets, which may run over several records. Free text follows it."""
    text, depth = "".join(lines), 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth <= 0:
            return text[: position + 1] if position else ""
    return text
