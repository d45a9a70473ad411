"""Fusion excitation functions from EXFOR entries (the format of IAEA-NDS-207).

Records are 66 characters, in fields of 11. The last character of a keyword or a heading is a pointer, which
ties it to one of a subentry's several reactions. What subentry 001 says holds for the whole entry.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import MIN_ENERGIES, Array

from .reading import MEV, MILLIBARNS, Conventions, Measurement, Points, Reading, checked, to_centre_of_mass

FIELD, FIELDS = 11, 6
FUSION = re.compile(r"\(\d+-[A-Z]+-(?P<target>\d+)(-\w+)?\((?P<projectile>[\w-]+),FUS\)[\w-]*,,SIG[,)]")
LIGHT_IONS = {"N": 1, "P": 1, "D": 2, "T": 3, "HE3": 3, "A": 4}
ENERGIES = ("EN-CM", "EN", "EN-MEAN", "EN-APRX")
# In order of preference. A systematic error scales every point alike, and says nothing of their scatter.
ERRORS = ("ERR-S", "DATA-ERR", "ERR-T")
NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(?:E?([-+]\d{1,2})|E(\d{1,2}))?")

Records = list[tuple[int, str]]


class Column(NamedTuple):
    """One value for a COMMON field, and one a row for a DATA field. A blank is NaN."""

    heading: str
    pointer: str
    unit: str
    values: Array


@dataclass
class Subentry:
    number: str
    information: dict[tuple[str, str], str] = field(default_factory=dict)  # by keyword and pointer
    columns: list[Column] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # of the rows of DATA


def is_exfor(text: str) -> bool:
    return bool(re.search(r"^SUBENT {4,}\w{8}\b", text, re.MULTILINE | re.IGNORECASE))


def read_exfor(path: Path, text: str, conventions: Conventions) -> Reading:
    if conventions.lab or conventions.barns or conventions.percent:
        raise InputError(
            f"{path}: an EXFOR entry states its frame and units; leave out --lab, --barns and --percent"
        )
    reading, others = Reading([]), []
    tables = []
    for subentry in _subentries(path, text):
        for (keyword, pointer), reaction in subentry.information.items():
            if keyword != "REACTION" or not subentry.lines:
                continue
            label = subentry.number + (f"-{pointer}" if pointer.isalnum() else "")
            if not (system := FUSION.match(reaction)):
                others.append(label)
            elif "(SPSDD" in "".join(subentry.information.get(("STATUS", p), "") for p in ("", pointer)):
                reading.notes.append(f"{label} is superseded, and left out")
            elif len(subentry.lines) < MIN_ENERGIES:
                count = len(subentry.lines)
                reading.notes.append(f"{label} has too few points: {count}, where a fit needs {MIN_ENERGIES}")
            else:
                columns = {c.heading: c for c in subentry.columns if c.pointer in ("", pointer)}
                tables.append((label, _Table(path, columns, np.array(subentry.lines), system)))
    if others:
        reading.notes.append(f"not fusion cross sections, and left out: {', '.join(others)}")
    if not tables:
        raise InputError("; ".join([f"{path}: no fusion excitation function to fit", *reading.notes]))
    for label, table in tables:
        notes = [f"subentry {label}: {table.system['projectile']} on mass {table.system['target']}"]
        try:
            data = checked(path, table.points(notes), conventions.error, notes)
            reading.measurements.append(Measurement(data, notes, label if len(tables) > 1 else ""))
        except InputError as fault:
            reading.faults.append(f"{fault}, in subentry {label}")
    return reading


@dataclass(frozen=True)
class _Table:
    """The columns of one fusion reaction."""

    path: Path
    columns: dict[str, Column]
    lines: np.ndarray
    system: re.Match[str]

    def points(self, notes: list[str]) -> Points:
        energy, cross_section = self._energy(notes), self._values("DATA", MILLIBARNS)
        kept = ~np.isnan(energy + cross_section)
        if not kept.any():
            raise self._fault("no row has both an energy and a value under DATA")
        if not kept.all():
            kind = "upper limits" if "DATA-MAX" in self.columns else "rows without a value"
            notes.append(f"{kind} left out: line {', '.join(map(str, self.lines[~kept]))}")
        uncertainty = self._uncertainty(cross_section, notes)
        return Points(list(self.lines[kept]), energy[kept], cross_section[kept], uncertainty[kept])

    def _energy(self, notes: list[str]) -> Array:
        heading = next((heading for heading in ENERGIES if heading in self.columns), None)
        if heading is None:
            raise self._fault(f"no energy under {' or '.join(ENERGIES)}")
        if heading == "EN-CM":
            return self._values(heading, MEV)
        code = self.system["projectile"]
        mass = re.search(r"-[A-Z]+-(\d+)", code)
        projectile, target = int(mass[1]) if mass else LIGHT_IONS.get(code, 0), int(self.system["target"])
        if not projectile or not target:
            raise self._fault("laboratory energies, but no mass numbers to convert them with")
        return to_centre_of_mass(
            self._values(heading, MEV | {"mev/a": projectile}), (projectile, target), notes
        )

    def _uncertainty(self, cross_section: Array, notes: list[str]) -> Array:
        units: dict[str, float | Array] = {**MILLIBARNS, "per-cent": cross_section / 100}
        uncertainty = np.full(len(self.lines), np.nan)
        for heading in ERRORS:
            sided = (self._values(f"+{heading}", units) + np.abs(self._values(f"-{heading}", units))) / 2
            values = np.fmax(self._values(heading, units), sided)
            if (filled := np.isnan(uncertainty) & ~np.isnan(values)).any():
                uncertainty[filled] = values[filled]
                notes.append(f"errors from {heading}")
        if "ERR-DIG" in self.columns and not np.isnan(uncertainty).all():
            notes.append("the digitising error ERR-DIG is added in quadrature")
            uncertainty = np.hypot(uncertainty, np.nan_to_num(self._values("ERR-DIG", units)))
        return uncertainty

    def _values(self, heading: str, units: Mapping[str, float | Array]) -> Array:
        """A value for each row, in the units that the factors lead to."""
        if heading not in self.columns:
            return np.full(len(self.lines), np.nan)
        column = self.columns[heading]
        if column.unit.lower() not in units:
            raise self._fault(f"{heading} is in {column.unit}, which cannot be converted")
        return np.broadcast_to(column.values, self.lines.shape) * units[column.unit.lower()]

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[0]}: {cause}")


def _subentries(path: Path, text: str) -> Iterator[Subentry]:
    records = iter(
        [(n, line[: FIELD * FIELDS].upper()) for n, line in enumerate(text.split("\n"), 1) if line]
    )
    shared = subentry = Subentry("")
    for line, record in records:
        keyword, *numbers = record.split() or [""]
        if keyword == "SUBENT":
            if not numbers or not re.fullmatch(r"[A-Z0-9]{8}", numbers[0]):
                raise InputError(f"{path}, line {line}: SUBENT has no subentry number")
            subentry = Subentry(numbers[0])
            if subentry.number.endswith("001"):
                shared = subentry
            elif subentry.number[:5] == shared.number[:5]:
                subentry.information, subentry.columns = dict(shared.information), list(shared.columns)
        elif keyword in ("BIB", "COMMON", "DATA"):
            section = _section(path, records, keyword, line)
            if keyword == "BIB":
                _read_information(section, subentry)
            else:
                _read_columns(path, section, subentry, keyword, numbers, line)
        elif keyword == "ENDSUBENT":
            yield subentry
            subentry = Subentry("")
    if subentry.number:
        raise InputError(f"{path}: subentry {subentry.number} has no ENDSUBENT; the file is cut short")


def _section(path: Path, records: Iterator[tuple[int, str]], keyword: str, start: int) -> Records:
    section: Records = []
    for line, record in records:
        if record.startswith(f"END{keyword}"):
            return section
        section.append((line, record))
    raise InputError(f"{path}, line {start}: {keyword} has no END{keyword}; the file is cut short")


def _read_information(section: Records, subentry: Subentry) -> None:
    keyword = pointer = ""
    for _, record in section:
        if record[:FIELD].strip():
            keyword, pointer = record[: FIELD - 1].strip() or keyword, record[FIELD - 1 : FIELD].strip()
        subentry.information[keyword, pointer] = (
            subentry.information.get((keyword, pointer), "") + record[FIELD:].strip()
        )


def _read_columns(
    path: Path, section: Records, subentry: Subentry, keyword: str, numbers: list[str], start: int
) -> None:
    """Headings, units and then rows, each of as many records as its fields need."""
    width = int(numbers[0]) if numbers and re.fullmatch(r"[0-9]{1,2}", numbers[0]) else 0
    height = -(-width // FIELDS)
    if (
        not width
        or len(section) % height
        or len(section) < 3 * height
        or (keyword == "COMMON" and len(section) > 3 * height)
    ):
        raise InputError(f"{path}, line {start}: the records of {keyword} do not match its number of fields")
    rows = []
    for first in range(0, len(section), height):
        text = "".join(record.ljust(FIELD * FIELDS) for _, record in section[first : first + height])
        rows.append((section[first][0], [text[i * FIELD : (i + 1) * FIELD] for i in range(width)]))
    values = np.array([[_number(path, line, cell) for cell in cells] for line, cells in rows[2:]])
    for heading, unit, column in zip(rows[0][1], rows[1][1], values.T, strict=True):
        subentry.columns.append(Column(heading[:-1].strip(), heading[-1].strip(), unit.strip(), column))
    if keyword == "DATA":
        if subentry.lines:
            raise InputError(f"{path}, line {start}: a second DATA section in one subentry")
        subentry.lines = [line for line, _ in rows[2:]]


def _number(path: Path, line: int, cell: str) -> float:
    """As Fortran reads it: the E of an exponent may be left out, and blanks may precede the exponent."""
    if not cell.strip():
        return np.nan
    if not (match := NUMBER.fullmatch(re.sub(r"(?<=[-+E]) +| +(?=[-+E])", "", cell.strip()))):
        raise InputError(
            f"{path}, line {line}: {cell.strip()!r} is not a number in a field of {FIELD} characters"
        )
    return float(f"{match[1]}e{match[2] or match[3] or 0}")
