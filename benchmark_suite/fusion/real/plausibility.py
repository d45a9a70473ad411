"""Whether a table can be what it is said to be, by the systematics of barriers and the geometric limit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.files.conventions import MILLIBARNS, PER_NUCLEON, EnergyFrame
from benchmark_suite.fusion.files.reading import ExcitationFunction, Product, Provenance
from benchmark_suite.fusion.physics.systematics import CollidingNuclei

# Sound tables of EXFOR lie between the curves of two barriers, each a share of the systematic one plus MeV.
LOWEST_BARRIER = (0.87, -0.3)  # couplings and transfer lower it
HIGHEST_BARRIER = (1.03, 0.6)
USUAL_BARRIER = 0.98
PUSH_FROM = 1400  # the product of charges from which heavy systems need an extra push
EXTRA_PUSH = 1.5e-4  # the share by which the highest barrier then rises for each unit of that product
EXCESS, SHORTFALL, PULL = 2.5, 4.0, 3.0  # a point may lie these factors, and errors, beyond those curves
HIGH_ENERGY = 2.0  # times the barrier, beyond which angular momentum limits fusion and Eσ may stop growing
LEAST_SURVIVAL = {70: 0.005, 82: 0.0}  # the share that escapes fission, from this compound charge on
STRAYS = 0.15  # the share of the points that may be wrong by themselves
PARTIAL = 0.3  # of the geometric cross section; a table that stays below counts only part of the fusion
TOO_SMALL = 0.01  # of the usual cross section; a table of all fusion that stays below has a wrong unit
WELL_ABOVE = 1.1  # times the barrier, where the geometric limit holds whatever the couplings
QUASI_ELASTIC_RANGE = (0.85, 1.12)  # of the systematic barrier, for where the ratio passes one half
WAY_OUT = "or --as-given to fit the numbers as they stand"


class Correction(NamedTuple):
    """A mistake that tables have: its `cause`, and the `option` and factors that put it right."""

    cause: str
    option: str
    energy: float = 1.0
    cross_section: float = 1.0


def checked_against_physics(table: ExcitationFunction) -> ExcitationFunction:
    """The table, with notes on what was found. InputError where its frame or a unit must be wrong."""
    provenance, system, data = table.provenance, table.provenance.system, table.data
    if system is None:
        return table
    expected = f"{system}, whose barrier is near {system.barrier_height:.1f} MeV"
    points = _Confronted(
        system, provenance.product, data.energy, data.cross_section, data.relative_uncertainty
    )
    if correction := _likely_correction(points, provenance):
        cause = f"Most likely {correction.cause}: give {correction.option}, {WAY_OUT}"
        raise InputError(f"{provenance}: the data do not fit {expected}. {cause}")
    cautions, impossible = [], data.energy[points.impossible()]
    if len(impossible) > max(1, STRAYS * len(data.energy)):
        span = f"{impossible[0]:.1f}-{impossible[-1]:.1f} MeV"
        doubt = f"{len(impossible)} points at {span} are impossible for {expected}"
        if provenance.system_is_sure:
            raise InputError(f"{provenance}: {doubt}, in any frame or unit; check the table, {WAY_OUT}")
        cautions.append(f"{doubt}; if that is the system, the table is wrong")
    elif (share := points.geometric_share()) < PARTIAL:
        cautions.append(
            f"σ is at most {100 * share:.2g}% of the geometric limit, so only a part of the fusion was counted:"
            " the radius and the height of D are those of that part"
        )
        if provenance.product is not Product.INCOMPLETE:
            provenance = replace(provenance, product=Product.PART)
    if provenance.product is Product.INCOMPLETE:
        cautions.append("the entry says that this is incomplete fusion, in which only a fragment is captured")
    notes = [*table.notes, f"checked against the systematics of {expected}"]
    may_fission = system.compound.charge >= min(LEAST_SURVIVAL)
    misses_fission = may_fission and provenance.product in (Product.RESIDUES, Product.PART)
    data = replace(data, partial=misses_fission or provenance.product is Product.INCOMPLETE)
    return replace(table, data=data, provenance=provenance, notes=notes, cautions=cautions)


@dataclass(frozen=True)
class _Confronted:
    """A table's `energy` (MeV) and `value` (mb, or a ratio), beside what its system allows."""

    system: CollidingNuclei
    product: Product
    energy: Floats
    value: Floats
    relative_error: Floats

    def corrected(self, correction: Correction) -> "_Confronted":
        return replace(
            self, energy=correction.energy * self.energy, value=correction.cross_section * self.value
        )

    def impossible(self) -> NDArray[np.bool_]:
        if self.product is Product.QUASI_ELASTIC:
            low, high = np.multiply(QUASI_ELASTIC_RANGE, self.system.barrier_height)
            return np.where(self.value > 0.5, self.energy > high, self.energy < low)
        charges = self.system.projectile.charge * self.system.target.charge
        push = EXTRA_PUSH * max(charges - PUSH_FROM, 0)
        most = EXCESS * self._curve(*LOWEST_BARRIER)
        least = self._curve(HIGHEST_BARRIER[0] + push, HIGHEST_BARRIER[1]) / SHORTFALL * self._survival()
        least *= np.minimum(HIGH_ENERGY * self.system.barrier_height / self.energy, 1)
        margin = PULL * self.relative_error * self.value
        return (self.value - margin > most) | (self.value + margin < least)

    def distance(self) -> float:
        """The mean of |ln| of the points over the usual curve, or for scattering of their energies over the barrier."""
        if self.product is Product.QUASI_ELASTIC:
            return abs(np.log(self.energy[np.abs(self.value - 0.5).argmin()] / self.system.barrier_height))
        return float(np.mean(np.abs(np.log(self.value / self._curve(USUAL_BARRIER)))))

    def share_at_top(self) -> float:
        """The greatest σ over the usual curve."""
        top = self.value.argmax()
        return float(self.value[top] / self._curve(USUAL_BARRIER)[top])

    def geometric_share(self) -> float:
        """The greatest share of πR²(1 - B/E) that the points well above the barrier reach; 1 without any."""
        above = self.energy > WELL_ABOVE * self.system.barrier_height
        if self.product is Product.QUASI_ELASTIC or not above.any():
            return 1.0
        return float(np.max((self.value / self._curve(1))[above]))

    def _survival(self) -> Floats | float:
        """Where part of the fusion may be lost, more is at higher energies. The rise must still come at the barrier."""
        floors = [share for charge, share in LEAST_SURVIVAL.items() if self.system.compound.charge >= charge]
        if not floors and self.product is not Product.INCOMPLETE:
            return 1.0
        rising = np.arange(len(self.value)) <= self.value.argmax()
        return np.clip(self.share_at_top(), min(floors, default=0), 1) * rising

    def _curve(self, share: float, shift: float = 0.0) -> Floats:
        """σ (mb) for a barrier at this share of the systematic height, plus a shift (MeV)."""
        curve = self.system.rough_cross_section(self.energy, share * self.system.barrier_height + shift)
        return np.maximum(curve, 1e-100)


def _likely_correction(points: _Confronted, provenance: Provenance) -> Correction | None:
    """Of those that make nearly all impossible points possible, the one that brings the table nearest the usual."""
    count = points.impossible().sum()
    # Residues may be any small share, so only a table of all fusion is suspect for that alone.
    too_small = points.product is Product.FUSION and points.share_at_top() < TOO_SMALL
    if count < 2 and not too_small:
        return None
    distances = {}
    for correction in _corrections(provenance, points.system):
        corrected = points.corrected(correction)
        if correction.energy > 1 and corrected.energy[0] >= HIGH_ENERGY * points.system.barrier_height:
            continue  # so far above the barrier nearly anything is possible
        if count < 2 and not (correction.energy == 1 and PARTIAL < corrected.share_at_top() < EXCESS):
            continue  # what is merely too small is mended only by a unit that makes it usual
        if corrected.impossible().sum() <= count // 4:
            distances[correction] = corrected.distance()
    best = min(distances, key=distances.__getitem__, default=None)
    return best if best and distances[best] < points.distance() else None


def _corrections(provenance: Provenance, system: CollidingNuclei) -> Iterator[Correction]:
    projectile, target = system.projectile.mass, system.target.mass
    to_centre = target / (projectile + target)
    swapped = f"--lab {target} {projectile}"
    if provenance.frame is EnergyFrame.CENTRE_OF_MASS:
        yield Correction("the energies are in the laboratory", "--frame lab", to_centre)
        yield Correction(f"the energies are those of a {system.target} beam", swapped, 1 - to_centre)
    else:
        yield Correction("the energies are in the centre of mass already", "--frame cm", 1 / to_centre)
        yield Correction(f"the beam was {system.target}", swapped, projectile / target)
    if provenance.product is not Product.QUASI_ELASTIC:
        for unit in ("b", "mb", "ub", "nb"):
            if unit != provenance.unit:
                cause = f"the cross sections are in {unit}, not {provenance.unit}"
                factor = MILLIBARNS[unit] / MILLIBARNS[provenance.unit]
                yield Correction(cause, f"--unit {unit}", cross_section=factor)
    if provenance.energy_unit in PER_NUCLEON:
        yield Correction("the energies are not per nucleon", "--energy-unit MeV", 1 / projectile)
    else:
        already = to_centre if provenance.frame is EnergyFrame.LABORATORY else 1
        yield Correction(
            "the energies are per nucleon", "--energy-unit MeV/u", projectile * to_centre / already
        )
