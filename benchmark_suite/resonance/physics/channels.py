"""The ways into and out of a level, and the barriers that stand in them.

Equation numbers are those of docs/methods/cross-sections.md. Every function here takes complex energies near
the positive real axis as well as real ones, which the pole method needs.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats, Rule, assign, check_numbers, checked
from benchmark_suite.core.errors import InputError

from .coulomb import coulomb_penetrability

WAVE_NUMBER = 2.196807689e-4  # √(2 m_n) / ħ: of a free neutron of 1 eV, per fm
SOMMERFELD = 158.167108  # α √(m_n c² / 2), in √eV: η of two unit charges of a neutron's reduced mass at 1 eV
MAX_L = 20  # ten times what resolved resonances need

Numbers = NDArray[Any]  # real or complex


class ReactionKind(StrEnum):
    """Where a channel leads. Capture has no channels: a level's capture width stands for them all.

    >>> ReactionKind("fission") is ReactionKind.FISSION
    True
    """

    ELASTIC = "elastic"
    FISSION = "fission"
    OTHER = "other"  # inelastic scattering, or the emission of a charged particle


@dataclass(frozen=True)
class RadiusTable:
    """A radius that depends on energy. It is linear between the points, and constant beyond them.

    Args:
        energy: ascending, in eV.
        radius_fm: at each of them.

    >>> RadiusTable((0, 100), (9.0, 8.0)).at(np.array([50.0]))[0].tolist()
    [8.5]
    """

    energy: tuple[float, ...]
    radius_fm: tuple[float, ...]

    def __post_init__(self) -> None:
        energy = checked("a radius table's energy", self.energy, "non-negative").ravel()
        radius = checked("a radius table's radius_fm", self.radius_fm, "positive", energy.shape)
        if len(energy) < 2 or (np.diff(energy) <= 0).any():
            raise InputError("a radius table needs two energies or more, in ascending order")
        assign(self, "energy", tuple(energy.tolist()))
        assign(self, "radius_fm", tuple(radius.tolist()))

    def at(self, energy: Numbers) -> tuple[Numbers, Floats]:
        """The radius, and its derivative by energy."""
        knots, radii, slopes = self._arrays
        segment = np.searchsorted(knots, energy.real, "right")
        start = np.maximum(segment - 1, 0)
        return radii[start] + slopes[segment] * (energy - knots[start]), slopes[segment]

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        knots, radii = np.array(self.energy), np.array(self.radius_fm)
        return knots, radii, np.concatenate([[0], np.diff(radii) / np.diff(knots), [0]])


Radius = float | RadiusTable


@dataclass(frozen=True)
class ExternalR:
    """What the levels outside a range add to a channel's R-matrix, as SAMMY and ENDF-6 (LBK = 2) write it: Eq. 7.

    Args:
        low, high: the range (eV) whose levels are listed one by one.
        constant, linear, quadratic: the coefficients of a polynomial in E (eV).
        strength, strength_slope: the density of γ² outside the range, and its derivative by energy (per eV).

    >>> ExternalR(0, 1000, constant=0.1, strength=0.05).at(np.array([500.0]))[0].tolist()
    [0.1]
    """

    low: float
    high: float
    constant: float = 0.0
    linear: float = 0.0
    quadratic: float = 0.0
    strength: float = 0.0
    strength_slope: float = 0.0

    def __post_init__(self) -> None:
        rules: dict[str, Rule] = dict.fromkeys(vars(self), "finite")
        check_numbers(self, **rules)
        if self.low >= self.high and (self.strength or self.strength_slope):
            raise InputError(f"an external R-function's range must ascend, not end at {self.high:g} eV")

    def at(self, energy: Numbers) -> tuple[Numbers, Numbers]:
        """Its value, and its derivative by energy."""
        value = self.constant + (self.linear + self.quadratic * energy) * energy
        slope = self.linear + 2 * self.quadratic * energy
        if self.strength or self.strength_slope:
            above, below, density = self.high - energy, energy - self.low, self.strength_slope * energy
            density = density + self.strength
            logarithm = np.log((above / below) ** 2) / 2  # squared, to stay real outside the range
            value = value - self.strength_slope * (self.high - self.low) - density * logarithm
            slope = slope - self.strength_slope * logarithm + density * (1 / above + 1 / below)
        return value, slope


@dataclass(frozen=True)
class ExitPair:
    """The two bodies that leave by a channel other than the elastic one.

    Args:
        q_value: the energy released, in eV in the centre of mass. It is negative for a threshold.
        reduced_mass: in neutron masses.
        charges: the product of their charge numbers.

    >>> ExitPair(q_value=-846_800, reduced_mass=0.982).threshold(awr=55.454) // 1000
    862.0
    """

    q_value: float
    reduced_mass: float
    charges: float = 0.0

    def __post_init__(self) -> None:
        check_numbers(self, q_value="finite", reduced_mass="positive", charges="non-negative")

    def threshold(self, awr: float) -> float:
        """The laboratory energy (eV) at which the channel opens, on a target of `awr` neutron masses."""
        return -self.q_value * (awr + 1) / awr

    def masses(self, awr: float) -> tuple[float, float]:
        """Those of the lighter and the heavier body, in neutron masses, which add up to `awr` + 1."""
        whole = max(awr + 1, 4 * self.reduced_mass)
        light = whole / 2 * (1 - (1 - 4 * self.reduced_mass / whole) ** 0.5)
        return light, whole - light


class Barrier(NamedTuple):
    """A channel's penetrability P and shift factor S at some energies, with d(ln P)/dE and dS/dE."""

    penetrability: Numbers | float
    shift: Numbers | float
    log_slope: Numbers | float
    shift_slope: Numbers | float


_NO_BARRIER = Barrier(1.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Channel:
    """One way for the levels of a spin group to form or decay.

    Args:
        reaction: where it leads.
        l, spin: its orbital angular momentum and its channel spin.
        radius_fm: the channel radius, which sets the penetrability. A fission channel needs none.
        scattering_radius_fm: the radius of an elastic channel's hard-sphere phase, if that is another.
        boundary: the boundary condition B. Without one the levels are not shifted, as is usual.
        pair: what leaves by a channel that is neither elastic nor fission. Without one, its widths are constant.
        external: what distant levels add.

    >>> Channel("elastic", l=1, spin=0.5, radius_fm=5.4).reaction is ReactionKind.ELASTIC
    True
    """

    reaction: ReactionKind = ReactionKind.ELASTIC
    l: int = 0
    spin: float = 0.0
    radius_fm: Radius = 0.0
    scattering_radius_fm: Radius | None = None
    boundary: float | None = None
    pair: ExitPair | None = None
    external: ExternalR | None = None

    def __post_init__(self) -> None:
        assign(self, "reaction", one_of(ReactionKind, "reaction", self.reaction))
        if self.l not in range(MAX_L + 1):
            raise InputError(f"a channel's l must be a whole number up to {MAX_L}, not {self.l!r}")
        assign(self, "l", int(self.l))
        check_numbers(self, spin="non-negative")
        if self.has_barrier and not isinstance(self.radius_fm, RadiusTable):
            check_numbers(self, radius_fm="positive")
        if not isinstance(self.scattering_radius_fm, RadiusTable | None):
            check_numbers(self, scattering_radius_fm="non-negative")
        if self.reaction is ReactionKind.ELASTIC and self.pair:
            raise InputError("an elastic channel has no exit pair")
        if self.boundary is not None and self.reaction is not ReactionKind.ELASTIC:
            raise InputError("a level shift is implemented only for elastic channels")

    @property
    def has_barrier(self) -> bool:
        """Whether its widths depend on energy."""
        return self.reaction is ReactionKind.ELASTIC or self.pair is not None

    @property
    def phase_radius(self) -> Radius:
        """The radius (fm) of its hard-sphere phase."""
        return self.radius_fm if self.scattering_radius_fm is None else self.scattering_radius_fm

    def swollen(self, swell: float) -> Channel:
        """The same with a hard sphere 1 + `swell` times as large, if it has one."""
        if self.reaction is not ReactionKind.ELASTIC:
            return self
        if isinstance(radius := self.phase_radius, RadiusTable):
            sizes = tuple(size * (1 + swell) for size in radius.radius_fm)
            return replace(self, scattering_radius_fm=replace(radius, radius_fm=sizes))
        return replace(self, scattering_radius_fm=radius * (1 + swell))

    def barrier(self, awr: float, energy: Numbers) -> Barrier:
        """The barrier at laboratory energies (eV), on a target of `awr` neutron masses. A closed one has P = 0."""
        if not self.has_barrier:
            return _NO_BARRIER
        if self.pair is None:
            return self._open_barrier(wave_number(awr), energy, energy)
        surplus = energy - self.pair.threshold(awr)
        is_open = surplus.real > 0
        penetrability, *others = self._exit_barrier(awr, self.pair, energy, np.where(is_open, surplus, 1))
        return Barrier(penetrability * is_open, *others)

    def level_barrier(self, awr: float, energy: Floats) -> Barrier:
        """The barrier that defines the widths of levels at these energies: mirrored, below the threshold."""
        if not self.has_barrier:
            return _NO_BARRIER
        threshold = self.pair.threshold(awr) if self.pair else 0.0
        if (energy > threshold).all():
            return self.barrier(awr, energy)
        penetrability, shift, log_slope, shift_slope = self.barrier(
            awr, threshold + np.abs(energy - threshold)
        )
        side = np.sign(energy - threshold)
        return Barrier(penetrability, shift, side * log_slope, side * shift_slope)

    def phase(self, awr: float, energy: Numbers, swell: float = 0.0) -> Numbers:
        """The hard-sphere phase φ of an elastic channel, up to multiples of π: Eq. 4.

        `swell` is a relative change of the sphere's radius.
        """
        phase = rho = self._sphere(awr, energy, swell)
        for l in range(self.l):
            penetrability, shift = neutral_barrier(l, rho)
            phase = phase - np.arctan(penetrability / (l + 1 - shift))
        return phase

    def phase_slope(self, awr: float, energy: Numbers, swell: float) -> Numbers:
        """The derivative of φ by `swell`, since dφ/dρ = P/ρ."""
        return neutral_barrier(self.l, self._sphere(awr, energy, swell))[0] / (1 + swell)

    def _sphere(self, awr: float, energy: Numbers, swell: float) -> Numbers:
        """ρ at the scattering radius."""
        radius = self.phase_radius
        size = radius.at(energy)[0] if isinstance(radius, RadiusTable) else radius
        return wave_number(awr) * size * (1 + swell) * np.sqrt(energy)

    def kinks(self, awr: float) -> list[float]:
        """The energies (eV) at which it is not smooth."""
        tables = [r for r in (self.radius_fm, self.scattering_radius_fm) if isinstance(r, RadiusTable)]
        energies = [energy for table in tables for energy in table.energy]
        if self.pair:
            energies.append(self.pair.threshold(awr))
        if self.external:
            energies += [self.external.low, self.external.high]
        return [energy for energy in energies if energy > 0]

    def _exit_barrier(self, awr: float, pair: ExitPair, energy: Numbers, surplus: Numbers) -> Barrier:
        to_centre = awr / (awr + 1)
        unit = WAVE_NUMBER * np.sqrt(pair.reduced_mass * to_centre)
        if not pair.charges:
            return self._open_barrier(unit, energy, surplus)
        if isinstance(self.radius_fm, RadiusTable):
            raise InputError("a charged particle's channel radius cannot depend on energy")
        eta = SOMMERFELD * pair.charges * np.sqrt(pair.reduced_mass / to_centre)
        penetrability, log_slope = coulomb_penetrability(self.l, unit * self.radius_fm, eta, surplus)
        return Barrier(penetrability, 0.0, log_slope, 0.0)

    def _open_barrier(self, unit: float, energy: Numbers, surplus: Numbers) -> Barrier:
        """For a neutron whose wave number is `unit` √surplus: Eqs. 2 and 3."""
        growth = 0.5 / surplus  # d(ln ρ)/dE
        if isinstance(self.radius_fm, RadiusTable):
            radius, slope = self.radius_fm.at(energy)
            rho, growth = unit * radius * np.sqrt(surplus), growth + slope / radius
        else:
            rho = unit * self.radius_fm * np.sqrt(surplus)
        if not self.l:
            return Barrier(rho, 0.0, growth, 0.0)
        penetrability, shift = neutral_barrier(self.l, rho)
        shift_slope = shift * (1 - shift) + penetrability**2 - rho**2 + self.l * (self.l + 1)
        return Barrier(penetrability, shift, (1 - 2 * shift) * growth, shift_slope * growth)


@dataclass(frozen=True)
class ChannelGroup:
    """The channels that the levels of one spin group share.

    Args:
        j: the levels' spin.
        channels: the first is elastic, and has a `Ladder`'s neutron widths; the rest have its further widths.
        scatters: whether its elastic channels also scatter as hard spheres. Those of a group that only holds
            levels of unknown spin do not, because the real groups already do.

    >>> ChannelGroup(3, (Channel("elastic", 0, 3, 9.6), Channel("fission"), Channel("fission"))).l
    0
    """

    j: float
    channels: tuple[Channel, ...]
    scatters: bool = True

    def __post_init__(self) -> None:
        check_numbers(self, j="non-negative")
        assign(self, "channels", tuple(self.channels))
        if not self.channels or self.channels[0].reaction is not ReactionKind.ELASTIC:
            raise InputError(f"the first channel of the group with J = {self.j:g} must be elastic")

    @property
    def l(self) -> int:  # noqa: E743
        """That of its first channel."""
        return self.channels[0].l


def wave_number(awr: float) -> float:
    """k (per fm) of a neutron of 1 eV in the laboratory, on a target of `awr` neutron masses: Eq. 1."""
    return WAVE_NUMBER * awr / (awr + 1)


def neutral_barrier(l: int, rho: Numbers) -> tuple[Numbers, Numbers | float]:
    """P_l and S_l at ρ = ka, by the recurrence of Eq. 2."""
    penetrability = rho
    shift: Numbers | float = 0.0
    for step in range(1, l + 1):
        rest = step - shift
        factor = rho * rho / (rest * rest + penetrability * penetrability)
        penetrability, shift = factor * penetrability, factor * rest - step
    return penetrability, shift


def one_of(kinds: type[StrEnum], name: str, value: object) -> Any:
    """The member of an enum that `value` is or names."""
    if value not in list(kinds):
        raise InputError(f"{name} must be one of {', '.join(map(repr, map(str, kinds)))}, not {value!r}")
    return kinds(str(value))
