"""What every reader of excitation functions shares: the user's conventions, units, and the last checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import PositiveFloat

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict
from benchmark_suite.fusion.data import FusionData

MEV = {"MeV": 1.0, "eV": 1e-6, "keV": 1e-3, "GeV": 1e3}
MILLIBARNS = {"mb": 1.0, "b": 1e3, "ub": 1e-3, "nb": 1e-6, "pb": 1e-9, "fm2": 10.0, "cm2": 1e27}
SUB_BARRIER = 5.0  # mb
LARGEST_CROSS_SECTION = 2e4  # mb; several times the geometric one of the heaviest systems


class Conventions(Strict):
    """What a file does not say itself. `lab` holds the masses of projectile and target, for laboratory
    energies; `error` is the percent error of points that have none."""

    lab: tuple[PositiveFloat, PositiveFloat] | None = None
    barns: bool = False
    percent: bool = False
    error: PositiveFloat | None = None


@dataclass(frozen=True)
class ExcitationFunction:
    """One excitation function, and `notes` on how it was read. `label` tells it from others in its file."""

    data: FusionData
    notes: Sequence[str]
    label: str = ""


@dataclass
class Reading:
    """A file's usable tables, notes on those left out, and faults that the user could put right."""

    measurements: list[ExcitationFunction]
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class MeasuredRows(NamedTuple):
    """Rows as the file orders them, in MeV and mb. A missing uncertainty is NaN."""

    lines: Sequence[int]
    energy: Floats
    cross_section: Floats
    uncertainty: Floats


def to_centre_of_mass(energy: Floats, masses: tuple[float, float], notes: list[str]) -> Floats:
    projectile, target = masses
    notes.append(
        f"laboratory energies converted for a projectile of mass {projectile:g} on a target of {target:g}"
    )
    return energy * target / (projectile + target)


def checked(path: Path, points: MeasuredRows, percent_error: float | None, notes: list[str]) -> FusionData:
    """Sorted data, whatever the rows' order, or an error that names the first line at fault."""
    lines, energy, cross_section, uncertainty = points
    if percent_error is not None and (missing := np.isnan(uncertainty)).any():
        uncertainty = np.where(missing, percent_error / 100 * cross_section, uncertainty)
        notes.append(f"{missing.sum()} points without an error were given {percent_error:g}%")
    for faulty, cause in (
        (energy <= 0, "the energy is not positive"),
        (cross_section <= 0, "the cross section is not positive; remove the row, since fits use ln σ"),
        (cross_section > LARGEST_CROSS_SECTION, "the cross section is above 20 barns; check its unit"),
        (np.isnan(uncertainty), "the cross section has no error; give one with --error PERCENT"),
        (uncertainty <= 0, "the error is not positive"),
    ):
        if faulty.any():
            others = f" ({faulty.sum()} rows in all)" if faulty.sum() > 1 else ""
            raise InputError(f"{path}, line {lines[int(faulty.argmax())]}: {cause}{others}")
    order = np.lexsort((uncertainty, cross_section, energy))
    try:
        data = FusionData(energy[order], cross_section[order], uncertainty[order])
    except ValueError as fault:
        raise InputError(f"{path}, lines {lines[0]}-{lines[-1]}: {fault}") from None
    if np.median(data.relative_uncertainty) > 1:
        raise InputError(
            f"{path}: most errors exceed their cross sections; check the columns, or give --percent"
        )
    if data.cross_section.max() < SUB_BARRIER:
        notes.append(
            f"no cross section reaches {SUB_BARRIER:g} mb: the data end below the barrier, or are in barns"
        )
    return data
