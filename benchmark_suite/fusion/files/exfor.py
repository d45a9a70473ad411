"""Fusion excitation functions from EXFOR entries: which tables are fusion, and what their headings mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import MIN_ENERGIES
from benchmark_suite.tables.exfor import Subentry, read_subentries

from .reading import (
    MEV,
    MILLIBARNS,
    Conventions,
    ExcitationFunction,
    MeasuredRows,
    Reading,
    checked,
    to_centre_of_mass,
)

FUSION = re.compile(r"\(\d+-[A-Z]+-(?P<target>\d+)(-\w+)?\((?P<projectile>[\w-]+),FUS\)[\w-]*,,SIG[,)]")
LIGHT_IONS = {"N": 1, "P": 1, "D": 2, "T": 3, "HE3": 3, "A": 4}
# Each in order of preference. An integral cross section is the same in every frame.
ENERGIES = ("EN-CM", "EN", "EN-MEAN", "EN-APRX")
CROSS_SECTIONS = ("DATA", "DATA-CM")
# A systematic error scales every point alike, and says nothing of their scatter.
ERRORS = ("ERR-S", "DATA-ERR", "ERR-T")

ENERGY_UNITS = {unit.upper(): factor for unit, factor in MEV.items()}
AREA_UNITS = {unit.upper(): factor for unit, factor in MILLIBARNS.items()} | {"MICRO-B": MILLIBARNS["ub"]}


def read_exfor(path: Path, text: str, conventions: Conventions, only: str | None = None) -> Reading:
    """Every fusion table, or `only` that with this label."""
    if conventions.lab or conventions.barns or conventions.percent:
        raise InputError(
            f"{path}: an EXFOR entry states its frame and units; leave out --lab, --barns and --percent"
        )
    notes: list[str] = []
    if not (tables := _fusion_tables(path, text, notes)):
        raise InputError("; ".join([f"{path}: no fusion excitation function to fit", *notes]))
    reading = Reading([], [] if only else notes)
    for label, table in tables:
        if only in (None, label):
            try:
                reading.measurements.append(table.measurement(label, conventions.error, len(tables) > 1))
            except InputError as fault:
                reading.faults.append(f"{fault}, in subentry {label}")
    return reading


def _fusion_tables(path: Path, text: str, notes: list[str]) -> list[tuple[str, "_FusionTable"]]:
    """By label. Those that are left out get a note."""
    tables, others = [], []
    for subentry in read_subentries(path, text):
        if not (count := len(subentry.lines)):
            continue
        for pointer, reaction in subentry.reactions.items():
            label = subentry.number + (f"-{pointer}" if pointer.isalnum() else "")
            if not (system := FUSION.match(reaction)):
                others.append(label)
            elif "(SPSDD" in subentry.text("STATUS", pointer):
                notes.append(f"{label} is superseded, and left out")
            elif count < MIN_ENERGIES:
                notes.append(f"{label} has too few points: {count}, where a fit needs {MIN_ENERGIES}")
            else:
                tables.append((label, _FusionTable(path, subentry, pointer, system)))
    if others:
        notes.append(f"not fusion cross sections, and left out: {', '.join(others)}")
    return tables


@dataclass
class _FusionTable:
    """The fields of one fusion reaction. `notes` grows as they are read."""

    path: Path
    subentry: Subentry
    pointer: str
    system: re.Match[str]

    def __post_init__(self) -> None:
        self.notes: list[str] = []
        self._read: set[str] = set()

    def measurement(self, label: str, percent_error: float | None, labelled: bool) -> ExcitationFunction:
        self.notes.append(f"subentry {label}: {self.system['projectile']} on mass {self.system['target']}")
        data = checked(self.path, self._points(), percent_error, self.notes)
        headings = (one.heading for one in self.subentry.fields if one.pointer in ("", self.pointer))
        if unused := [heading for heading in dict.fromkeys(headings) if heading not in self._read]:
            self.notes.append(f"not used: {', '.join(unused)}")
        return ExcitationFunction(data, self.notes, label if labelled else "")

    def _points(self) -> MeasuredRows:
        lines = np.array(self.subentry.lines)
        energy, heading = self._energy(), self._first_of(CROSS_SECTIONS, "cross section")
        cross_section = self._values(heading, AREA_UNITS)
        self._note(heading, "cross section")
        kept = ~np.isnan(energy + cross_section)
        if not kept.any():
            raise self._fault(f"no row has both an energy and a value under {heading}")
        if not kept.all():
            kind = "upper limits" if self._has("DATA-MAX") else "rows without a value"
            self.notes.append(f"{kind} left out: line {', '.join(map(str, lines[~kept]))}")
        uncertainty = self._uncertainty(cross_section)
        return MeasuredRows(list(lines[kept]), energy[kept], cross_section[kept], uncertainty[kept])

    def _energy(self) -> Floats:
        heading = self._first_of(ENERGIES, "energy")
        self._note(heading, "energy")
        if heading == "EN-CM":
            return self._values(heading, ENERGY_UNITS)
        code = self.system["projectile"]
        mass = re.search(r"-[A-Z]+-(\d+)", code)
        projectile, target = int(mass[1]) if mass else LIGHT_IONS.get(code, 0), int(self.system["target"])
        if not projectile or not target:
            raise self._fault("laboratory energies, but no mass numbers to convert them with")
        energy = self._values(heading, ENERGY_UNITS | {"MEV/A": projectile})
        return to_centre_of_mass(energy, (projectile, target), self.notes)

    def _uncertainty(self, cross_section: Floats) -> Floats:
        units: dict[str, float | Floats] = {**AREA_UNITS, "PER-CENT": cross_section / 100}
        uncertainty = np.full(len(cross_section), np.nan)
        for heading in ERRORS:
            sided = (self._values(f"+{heading}", units) + np.abs(self._values(f"-{heading}", units))) / 2
            values = np.fmax(self._values(heading, units), sided)
            if (filled := np.isnan(uncertainty) & ~np.isnan(values)).any():
                uncertainty[filled] = values[filled]
                for side in (heading, f"+{heading}", f"-{heading}"):
                    self._note(side, "error of the cross section")
        if self._has("ERR-DIG") and not np.isnan(uncertainty).all():
            self._note("ERR-DIG", "digitising error, added in quadrature")
            uncertainty = np.hypot(uncertainty, np.nan_to_num(self._values("ERR-DIG", units)))
        return uncertainty

    def _values(self, heading: str, units: Mapping[str, float | Floats]) -> Floats:
        """A value for each row, in the unit that the factors lead to, from the last such field that has one."""
        values = np.full(len(self.subentry.lines), np.nan)
        for field in self.subentry.fields_of(self.pointer, heading):
            if field.unit not in units:
                raise self._fault(f"{heading} is in {field.unit}, which cannot be converted")
            values = np.where(np.isnan(field.values), values, field.values * units[field.unit])
        return values

    def _first_of(self, headings: tuple[str, ...], what: str) -> str:
        if heading := next(filter(self._has, headings), None):
            return heading
        raise self._fault(f"no {what} under {' or '.join(headings)}")

    def _has(self, heading: str) -> bool:
        return bool(self.subentry.fields_of(self.pointer, heading))

    def _note(self, heading: str, meaning: str) -> None:
        self._read.add(heading)
        self.notes += [
            f"{heading} ({one.unit}): {meaning}" for one in self.subentry.fields_of(self.pointer, heading)
        ]

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.subentry.lines[0]}: {cause}")
