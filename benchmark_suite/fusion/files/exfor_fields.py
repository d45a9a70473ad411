"""What the headings of an EXFOR excitation function mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import MIN_ENERGIES, Calibration
from benchmark_suite.fusion.physics.systematics import CollidingNuclei
from benchmark_suite.tables.exfor import Field, Subentry

from .conventions import LEAST_ANGLE, MEV, MILLIBARNS, PER_NUCLEON, Conventions, EnergyFrame
from .reading import MeasuredRows, Product, Provenance

# Each in order of preference. An integral cross section is the same in every frame.
ENERGIES = {
    "EN-CM": EnergyFrame.CENTRE_OF_MASS,
    "EN": EnergyFrame.LABORATORY,
    "EN-MEAN": EnergyFrame.LABORATORY,
    "EN-APRX": EnergyFrame.LABORATORY,
    "E-EXC-CMP": EnergyFrame.CENTRE_OF_MASS,  # the compound nucleus's excitation energy
}
BINS = {"EN-CM": ("EN-CM-MIN", "EN-CM-MAX"), "EN": ("EN-MIN", "EN-MAX")}
ENERGY_ERRORS = ("EN-ERR", "EN-CM-ERR", "E-EXC-C-ER")
CROSS_SECTIONS = ("DATA", "DATA-CM", "DATA-APRX")
ERRORS = ("ERR-S", "DATA-ERR", "ERR-T")
PARTIAL_ERROR = re.compile(r"ERR-\d+")

# EXFOR's names of units, and ours.
ENERGY_UNITS = {unit.upper().replace("/U", "/A"): unit for unit in MEV | PER_NUCLEON}
AREA_UNITS = {unit.upper(): unit for unit in MILLIBARNS} | {"MICRO-B": "ub"}
RATIO, PERCENT, DEGREES = "NO-DIM", "PER-CENT", "ADEG"
UnitFactors = Mapping[str, float | Floats]


@dataclass
class ReactionFields:
    """The fields of one of a subentry's reactions."""

    path: Path
    subentry: Subentry
    pointer: str
    _accounts: dict[str, str] = field(default_factory=dict)  # what each heading was taken for

    def holds_areas(self) -> bool:
        return all(one.unit in AREA_UNITS for heading in CROSS_SECTIONS for one in self._fields(heading))

    def count_values(self) -> int:
        """Rows, less those that hold only a limit."""
        values = [one.values for heading in CROSS_SECTIONS for one in self._fields(heading)]
        return int(np.any(np.isfinite(values), axis=0).sum())

    def scans_energy_backwards(self) -> bool:
        """Whether it is an excitation function at backward angles, and no set of angular distributions."""
        energies = [one.values for heading in ENERGIES for one in self._fields(heading)]
        angles = [one.values for heading in ("ANG", "ANG-CM") for one in self._fields(heading)]
        return (
            bool(energies and angles)
            and len(set(energies[0])) >= MIN_ENERGIES
            and angles[0].min() >= LEAST_ANGLE
        )

    def read(
        self, provenance: Provenance, conventions: Conventions, notes: list[str]
    ) -> tuple[MeasuredRows, Provenance]:
        """The rows, and the frame and units that the entry gives them."""
        scatters = provenance.product is Product.QUASI_ELASTIC
        heading = next(filter(self._fields, CROSS_SECTIONS))
        areas: UnitFactors = (
            {RATIO: 1.0} if scatters else {key: MILLIBARNS[unit] for key, unit in AREA_UNITS.items()}
        )
        value = self._take(heading, areas, "ratio to Rutherford scattering" if scatters else "cross section")
        unit = AREA_UNITS.get(self._fields(heading)[-1].unit, "mb")
        energy, frame, energy_unit = self._energy(provenance.system)
        own_error, offset = self._energy_errors(energy, energy_unit)
        units = {**areas, PERCENT: value / 100}
        uncertainty = self._uncertainty(units)
        calibration = Calibration(self._normalisation(value, uncertainty, units), offset)
        digitising = np.nan_to_num(self._take("ERR-DIG", units, "digitising error, added in quadrature"))
        angle = self._angle(conventions.system or provenance.system) if scatters else None

        lines, kept = np.array(self.subentry.lines), np.isfinite(energy) & (value > 0)
        if not kept.any():
            raise self._fault(f"no row has both an energy and a value under {heading}")
        notes += self._account()
        if not kept.all():
            kind = "upper limits" if self._fields("DATA-MAX") else "rows without a positive value"
            notes.append(f"{kind} left out: line {', '.join(map(str, lines[~kept]))}")
        rows = MeasuredRows(
            list(lines[kept]),
            energy[kept],
            value[kept],
            uncertainty[kept],
            own_error[kept],
            digitising[kept],
            calibration,
            None if angle is None else angle[kept],
        )
        return rows, replace(provenance, frame=frame, unit=unit, energy_unit=energy_unit)

    def _energy(self, system: CollidingNuclei | None) -> tuple[Floats, EnergyFrame, str]:
        """MeV or MeV/u, with the entry's frame and unit. Limits that all rows share are no bins."""
        for kind, headings in [*((heading, (heading,)) for heading in ENERGIES), *BINS.items()]:
            found = [self._fields(heading) for heading in headings]
            if all(found) and len(set(found[0][-1].values)) > 1:
                unit = ENERGY_UNITS.get(found[0][-1].unit, "MeV")
                factors = self._energy_factors(unit)
                energy = np.mean([self._take(heading, factors, "energy") for heading in headings], axis=0)
                return energy - (self._q_value(system) if kind == "E-EXC-CMP" else 0), ENERGIES[kind], unit
        raise self._fault(f"no energy for each row under {' or '.join(ENERGIES)}")

    def _q_value(self, system: CollidingNuclei | None) -> float:
        try:
            if system:
                self._accounts["E-EXC-CMP"] = f"excitation energy, less a Q value of {system.q_value:.2f} MeV"
                return system.q_value
        except KeyError:
            pass
        raise self._fault("excitation energies, but no masses to convert them with")

    @staticmethod
    def _energy_factors(like: str) -> dict[str, float]:
        """Of the units that are per nucleon if this one is."""
        family = PER_NUCLEON if like in PER_NUCLEON else MEV
        return {key: family[unit] for key, unit in ENERGY_UNITS.items() if unit in family}

    def _energy_errors(self, energy: Floats, unit: str) -> tuple[Floats, float]:
        """Each point's own, and the one that all share: a constant is taken for the accelerator's calibration."""
        factors: UnitFactors = {**self._energy_factors(unit), PERCENT: energy / 100}
        own, shared = np.zeros(len(energy)), 0.0
        for heading in (*ENERGY_ERRORS, "EN-ERR-DIG"):
            fields = self._fields(heading)
            if not fields or any(one.unit not in factors for one in fields):
                continue
            if heading in ENERGY_ERRORS and _is_constant(fields[-1]):
                shared = float(
                    np.nanmean(np.abs(self._take(heading, factors, "error that all energies share")))
                )
            else:
                own = np.hypot(own, np.nan_to_num(self._take(heading, factors, "error of each energy")))
        return own, shared

    def _uncertainty(self, units: UnitFactors) -> Floats:
        """The first of the ERRORS that each row has. A zero stands for one too small to print."""
        uncertainty = np.full(len(self.subentry.lines), np.nan)
        for heading in ERRORS:
            sides = (heading, f"+{heading}", f"-{heading}")
            both, upper, lower = (np.abs(self._values(side, units)) for side in sides)
            values = np.fmax(both, (upper + lower) / 2)
            if (filled := np.isnan(uncertainty) & (values > 0)).any():
                uncertainty[filled] = values[filled]
                self._accounts |= dict.fromkeys(sides, "error of the cross section")
        return uncertainty

    def _normalisation(self, value: Floats, uncertainty: Floats, units: UnitFactors) -> float:
        """Relative: the systematic error, the rest of a total error, or the constant partial errors together."""
        meaning, measured = "normalisation error", value > 0
        if self._fields("ERR-SYS"):
            shared = self._take("ERR-SYS", units, meaning)
        elif self._fields("ERR-T") and "ERR-T" not in self._accounts:
            total = self._take("ERR-T", units, f"total error, whose rest is the {meaning}")
            shared = np.sqrt(np.maximum(total**2 - uncertainty**2, 0))
        else:
            parts = [
                self._take(heading, units, f"part of the {meaning}") for heading in self._correlated_parts()
            ]
            shared = np.sqrt(np.sum(np.square([0 * value, *parts]), axis=0))
        relative = np.abs(shared[measured]) / value[measured]
        return float(np.nanmedian(relative)) if np.isfinite(relative).any() else 0.0

    def _correlated_parts(self) -> list[str]:
        """Partial errors that are one percentage for all rows, and that the entry does not flag as uncorrelated."""
        analysis = self.subentry.text("ERR-ANALYS", self.pointer)
        constant = (one.heading for one in self._own_fields() if one.unit == PERCENT and _is_constant(one))
        return [
            heading
            for heading in dict.fromkeys(constant)
            if PARTIAL_ERROR.fullmatch(heading) and not re.search(rf"\({heading},[^)]*,U\)", analysis)
        ]

    def _angle(self, system: CollidingNuclei | None) -> Floats:
        """Degrees in the centre of mass, for elastic scattering."""
        if self._fields("ANG-CM"):
            return self._take("ANG-CM", {DEGREES: 1.0}, "angle")
        if not system or system.projectile.mass >= system.target.mass:
            raise self._fault(
                "a laboratory angle, but no light projectile and heavy target to convert it with"
            )
        angle = np.radians(self._take("ANG", {DEGREES: 1.0}, "laboratory angle"))
        return np.degrees(angle + np.arcsin(system.projectile.mass / system.target.mass * np.sin(angle)))

    def _account(self) -> list[str]:
        """How each field was understood."""
        fields = self._own_fields()
        notes = [
            f"{one.heading} ({one.unit}): {self._accounts[one.heading]}"
            for one in fields
            if one.heading in self._accounts
        ]
        unused = dict.fromkeys(one.heading for one in fields if one.heading not in self._accounts)
        return [*notes, f"not used: {', '.join(unused)}"] if unused else notes

    def _take(self, heading: str, units: UnitFactors, meaning: str) -> Floats:
        self._accounts[heading] = meaning
        return self._values(heading, units)

    def _values(self, heading: str, units: UnitFactors) -> Floats:
        """A value for each row, in the unit that the factors lead to, from the last such field that has one."""
        values = np.full(len(self.subentry.lines), np.nan)
        for one in self._fields(heading):
            if one.unit not in units:
                raise self._fault(f"{heading} is in {one.unit}, which cannot be converted")
            values = np.where(np.isnan(one.values), values, one.values * units[one.unit])
        return values

    def _fields(self, heading: str) -> list[Field]:
        return self.subentry.fields_of(self.pointer, heading)

    def _own_fields(self) -> list[Field]:
        return [one for one in self.subentry.fields if one.pointer in ("", self.pointer)]

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.subentry.lines[0]}: {cause}")


def _is_constant(column: Field) -> bool:
    return bool(np.ptp(column.values) == 0)
