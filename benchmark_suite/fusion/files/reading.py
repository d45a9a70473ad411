"""From the rows that any reader finds to an excitation function: the user's overrides, and the last checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import Calibration, FusionData
from benchmark_suite.fusion.physics.systematics import CollidingNuclei

from .conventions import MEV, MILLIBARNS, PER_NUCLEON, Conventions, EnergyFrame

SUB_BARRIER = 5.0  # mb
LARGEST_CROSS_SECTION = 2e4  # mb; several times the geometric one of the heaviest systems
LARGEST_RATIO = 2.0  # to Rutherford scattering, at a backward angle


class Product(Enum):
    """What was counted."""

    FUSION = "fusion"
    RESIDUES = "evaporation residues"
    INCOMPLETE = "incomplete fusion"
    PART = "a small part of the fusion"  # whatever the file calls it
    QUASI_ELASTIC = "quasi-elastic"


class Credit(NamedTuple):
    """Whose measurement it is, in the words of its EXFOR entry."""

    authors: str
    title: str
    reference: str

    @property
    def short(self) -> str:
        first, _, others = self.authors.partition(", ")
        return f"{first}{' et al.' if others else ''} ({self.reference})"


@dataclass(frozen=True)
class Provenance:
    """What a file says of a table beside its numbers.

    Args:
        label: tells it from others in its file.
        system_is_sure: the system was stated as such, and not found in a title or a file's name.
        frame, unit, energy_unit: those that the numbers were taken in.
    """

    path: Path
    label: str = ""
    system: CollidingNuclei | None = None
    system_is_sure: bool = False
    product: Product = Product.FUSION
    frame: EnergyFrame = EnergyFrame.CENTRE_OF_MASS
    unit: str = "mb"
    energy_unit: str = "MeV"
    credit: Credit | None = None

    def __str__(self) -> str:
        return f"{self.path}, subentry {self.label}" if self.label else str(self.path)


@dataclass(frozen=True)
class ExcitationFunction:
    """One table, with `notes` on how it was read and `cautions` on what it can say. `name` is its folder's."""

    name: str
    data: FusionData
    provenance: Provenance
    notes: Sequence[str]
    cautions: Sequence[str] = ()


class Refusal(NamedTuple):
    """A table that cannot be fitted. The `message` names its file."""

    provenance: Provenance
    message: str


@dataclass
class Reading:
    """A file's usable tables, those that it holds too little of, those that the user could put right, and notes."""

    measurements: list[ExcitationFunction]
    too_short: list[Refusal] = field(default_factory=list)
    faults: list[Refusal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    credit: Credit | None = None

    def why_empty(self, subentry: str | None) -> str:
        """The end of a sentence about a file without any table to fit."""
        lack = f"no usable subentry {subentry}" if subentry else "no fusion excitation function to fit"
        return "; ".join([lack, *(refusal.message for refusal in self.too_short), *self.notes])


@dataclass
class MeasuredRows:
    """Rows as the file orders them, in mb and in MeV (or MeV/u) in its own frame. A missing error is NaN.

    Args:
        digitising: a further error of each cross section, from reading it off a figure.
        angle: that of quasi-elastic scattering in the centre of mass, degrees.
    """

    lines: Sequence[int]
    energy: Floats
    cross_section: Floats
    uncertainty: Floats
    energy_uncertainty: Floats
    digitising: Floats | float = 0.0
    calibration: Calibration = field(default_factory=Calibration)
    angle: Floats | float | None = None


def excitation_function(
    name: str, rows: MeasuredRows, stated: Provenance, conventions: Conventions, notes: list[str]
) -> ExcitationFunction:
    """Sorted data, whatever the rows' order, or an error that names the first line at fault."""
    taken = _overridden(stated, conventions, notes)
    to_mev = _energy_factor(rows, stated, taken, conventions, notes)
    to_mb = 1.0 if rows.angle is not None else MILLIBARNS[taken.unit] / MILLIBARNS[stated.unit]
    energy, cross_section = to_mev * rows.energy, to_mb * rows.cross_section
    _refuse_rows(taken.path, rows, cross_section)
    uncertainty = to_mb * np.hypot(_completed(taken.path, rows, conventions.error, notes), rows.digitising)
    offset = rows.calibration.energy_offset * float(np.mean(to_mev))
    calibration = replace(rows.calibration, energy_offset=offset)
    if conventions.normalisation is not None:
        calibration = replace(calibration, normalisation=conventions.normalisation / 100)
    if calibration.normalisation:
        notes.append(f"all points share a normalisation error of {100 * calibration.normalisation:.3g}%")
    order = np.lexsort((uncertainty, cross_section, energy))
    try:
        data = FusionData(
            energy[order],
            cross_section[order],
            uncertainty[order],
            energy_uncertainty=np.nan_to_num(to_mev * np.abs(rows.energy_uncertainty))[order],
            calibrations=(calibration,),
            quasi_elastic=rows.angle is not None,
        )
    except ValueError as fault:
        raise InputError(f"{taken.path}, lines {rows.lines[0]}-{rows.lines[-1]}: {fault}") from None
    if np.median(data.relative_uncertainty) > 1:
        raise InputError(
            f"{taken.path}: most errors exceed their cross sections; check the columns, or give --percent"
        )
    if data.cross_section.max() < SUB_BARRIER and not data.quasi_elastic and not taken.system:
        notes.append(
            f"no cross section reaches {SUB_BARRIER:g} mb: the data end below the barrier, or are in barns"
        )
    return ExcitationFunction(name, data, taken, notes)


def interpolated_errors(energy: Floats, relative: Floats) -> Floats:
    """Relative errors at all energies, from those that are not NaN, and level beyond them."""
    known = np.lexsort((relative, energy, np.isnan(relative)))[: np.sum(~np.isnan(relative))]
    return np.exp(np.interp(energy, energy[known], np.log(relative[known])))


def _overridden(stated: Provenance, conventions: Conventions, notes: list[str]) -> Provenance:
    energy_unit = conventions.energy_unit or stated.energy_unit
    in_laboratory = conventions.lab or energy_unit in PER_NUCLEON
    taken = replace(
        stated,
        system=conventions.system or stated.system,
        system_is_sure=stated.system_is_sure or bool(conventions.system),
        frame=conventions.frame or (EnergyFrame.LABORATORY if in_laboratory else stated.frame),
        unit=conventions.unit or ("b" if conventions.barns else stated.unit),
        energy_unit=energy_unit,
    )
    for what, old, new in (
        ("frame", stated.frame, taken.frame),
        ("unit of the cross section", stated.unit, taken.unit),
        ("unit of the energy", stated.energy_unit, taken.energy_unit),
    ):
        if new != old:
            notes.append(f"the {what} is taken to be {new} and not {old}, as an option says")
    return taken


def _energy_factor(
    rows: MeasuredRows, stated: Provenance, taken: Provenance, conventions: Conventions, notes: list[str]
) -> Floats | float:
    """To MeV in the centre of mass, and for quasi-elastic scattering to the effective energy."""
    units = MEV | PER_NUCLEON
    factor: Floats | float = units[taken.energy_unit] / units[stated.energy_unit]
    if taken.frame is EnergyFrame.LABORATORY:
        masses = conventions.lab or (taken.system and [nucleus.mass for nucleus in taken.system])
        if not masses:
            raise InputError(
                f"{taken.path}: the energies are in the laboratory; give --lab PROJECTILE TARGET (masses)"
            )
        projectile, target = masses
        notes.append(
            f"laboratory energies converted for a projectile of mass {projectile:g} on a target of {target:g}"
        )
        factor *= (projectile if taken.energy_unit in PER_NUCLEON else 1) * target / (projectile + target)
    elif taken.energy_unit in PER_NUCLEON:
        raise InputError(f"{taken.path}: centre-of-mass energies cannot be per nucleon; give --energy-unit")
    if rows.angle is not None:
        # The energy less the centrifugal energy at the closest approach of the Coulomb orbit to this angle.
        sine = np.sin(np.radians(rows.angle) / 2)
        factor *= 2 * sine / (1 + sine)
        notes.append(
            f"quasi-elastic at {np.mean(rows.angle):.1f}° in the centre of mass: energies are effective ones"
        )
    return factor


def _refuse_rows(path: Path, rows: MeasuredRows, cross_section: Floats) -> None:
    largest, too_large = LARGEST_CROSS_SECTION, "the cross section is above 20 barns; check its unit"
    if rows.angle is not None:
        largest = LARGEST_RATIO
        too_large = "with --angle, values are ratios to Rutherford scattering, up to about 1"
    for faulty, cause in (
        (rows.energy <= 0, "the energy is not positive"),
        (cross_section <= 0, "the cross section is not positive; remove the row, since fits use ln σ"),
        (cross_section > largest, too_large),
        (rows.uncertainty <= 0, "the error is not positive"),
    ):
        if faulty.any():
            others = f" ({faulty.sum()} rows in all)" if faulty.sum() > 1 else ""
            raise InputError(f"{path}, line {rows.lines[int(faulty.argmax())]}: {cause}{others}")


def _completed(path: Path, rows: MeasuredRows, percent: float | None, notes: list[str]) -> Floats:
    """The errors, with a missing one from the option, or else from the relative errors on either side."""
    missing = np.isnan(rows.uncertainty)
    if not missing.any():
        return rows.uncertainty
    if percent is not None:
        relative, origin = np.full(len(missing), percent / 100), f"{percent:g}%"
    elif missing.all():
        cause = "the cross section has no error; give one with --error PERCENT"
        raise InputError(f"{path}, line {rows.lines[0]}: {cause} ({len(missing)} rows in all)")
    else:
        relative = interpolated_errors(rows.energy, rows.uncertainty / rows.cross_section)
        origin = "the relative errors of their neighbours"
    notes.append(f"{missing.sum()} points without an error were given {origin}")
    return np.where(missing, relative * rows.cross_section, rows.uncertainty)
