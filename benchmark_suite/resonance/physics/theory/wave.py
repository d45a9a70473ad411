"""The levels of spin groups that have the same channels, and so can be evaluated together.

Equation numbers are those of docs/methods/cross-sections.md.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Barrier, Channel, Numbers, ReactionKind
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import FURTHER, Parameter, ParameterLayout

from .sums import Complexes

# In eV. A pole needs some width to stand apart from its level, and a level from the real axis.
_LEAST_WIDTH = 1e-14
_LEAST_DAMPING = _LEAST_WIDTH**2
_FEW_GROUPS = 2  # for so few, leaving out an empty one costs more than it saves
_AT_ONCE = 20_000  # levels times energies whose derivatives fit in a core's cache
_REACH = 6.0  # in half widths: how far from its level a pole can be trapped


class Partial(IntEnum):
    """The cross sections along the first axis of a result. The last two are left out where they would be zero."""

    TOTAL = 0
    CAPTURE = 1
    FISSION = 2
    OTHER = 3


PARTIAL_OF = {ReactionKind.FISSION: Partial.FISSION, ReactionKind.OTHER: Partial.OTHER}


@dataclass(frozen=True, eq=False)
class Wave:
    """Spin groups whose channels differ only in channel spin, as those of one l usually do.

    `scale` is 4π g / k² (b) at 1 eV for each group.
    """

    awr: float
    channels: tuple[Channel, ...]
    scale: Floats

    @cached_property
    def entrances(self) -> list[int]:
        """Which channels are elastic."""
        return [i for i, channel in enumerate(self.channels) if channel.reaction is ReactionKind.ELASTIC]

    @cached_property
    def kinks(self) -> list[float]:
        """The energies (eV) at which its channels are not smooth."""
        return sorted({energy for channel in self.channels for energy in channel.kinks(self.awr)})

    @cached_property
    def has_background(self) -> bool:
        """Whether it adds to hard-sphere scattering even without levels."""
        return any(channel.external for channel in self.channels)

    @cached_property
    def identity(self) -> Floats:
        """A row and a column for each group."""
        return np.eye(len(self.scale))

    def occupied(self, group: Indices) -> tuple[Wave, Indices]:
        """The wave of only those groups that have levels, given each level's group, and the levels' groups in it."""
        if len(self.scale) <= _FEW_GROUPS or self.has_background:
            return self, group
        has_levels = np.bincount(group, minlength=len(self.scale)) > 0
        return replace(self, scale=self.scale[has_levels]), has_levels.cumsum()[group] - 1

    def barriers(self, energy: Numbers) -> list[Barrier]:
        """That of each channel."""
        return [channel.barrier(self.awr, energy) for channel in self.channels]


class WavePoints(NamedTuple):
    """Energies at which to evaluate a wave: real ones, then any complex ones, then the conjugates of those.

    `conjugate` is the place of each one's conjugate. `scale` is the wave's, with a column for each energy: a
    complex energy belongs to the pole of one spin group, and there the others' is zero.
    """

    energy: Numbers
    conjugate: Indices | None
    scale: Numbers

    def mirrored(self, values: Complexes) -> Complexes:
        """f*(E*) from f(E): on the real axis the complex conjugate, and off it that function's continuation."""
        return values.conj() if self.conjugate is None else values.take(self.conjugate, -1).conj()


class Poles(NamedTuple):
    """Complex energies at which a wave's cross sections are singular, with each one's spin group.

    `clearance` is the distance (eV) within which nothing else of that group is singular.
    """

    energy: Complexes
    group: Indices
    clearance: Floats

    def chosen(self, which: slice | NDArray[np.bool_]) -> Poles:
        return Poles(self.energy[which], self.group[which], self.clearance[which])


class LevelChange(NamedTuple):
    """The derivatives by one parameter of each varied level, Eq. 13: of its Eλ, of its Γγ, and of its γ by channel."""

    energy: float
    capture_width: float
    amplitudes: dict[int, Numbers]


class WaveLevels(ABC):
    """The levels of a wave. Each formalism is a subclass.

    Attributes:
        index: where the levels stand in their ladder. The first `varied` of them have derivatives.
        group: the spin group of each, among those of the wave.
        members: a row for each group, with 1 for its levels.
        level: Eλ - iΓγ/2.
        amplitude: the reduced width amplitudes γ, with a row for each channel: Eq. 6.
        swell: the relative change of every hard sphere's radius.
    """

    def __init__(
        self,
        wave: Wave,
        ladder: Ladder,
        index: Indices,
        group: Indices,
        layout: ParameterLayout,
        swell: float,
    ) -> None:
        self.wave, self.index, self.group, self.swell = wave, index, group, swell
        self._varies_radius = layout.varies_radius
        self.varied = int(index.searchsorted(layout.levels)) if layout.vary else 0
        self.energy = ladder.energy[index]
        self.damping = np.maximum(ladder.capture_width[index], _LEAST_DAMPING)
        self.level = self.energy - 0.5j * self.damping
        self.at_levels = [channel.level_barrier(wave.awr, self.energy) for channel in wave.channels]

        self.members = wave.identity.take(group, axis=1)

        self._neutron_width = np.maximum(ladder.neutron_width[index], _LEAST_WIDTH)
        self.amplitude = np.sqrt(self._neutron_width / (2 * self.at_levels[0].penetrability))[None]
        if len(wave.channels) > 1:
            widths = ladder.widths_in(len(wave.channels) - 1)[index].T
            further = [
                w / (2 * barrier.penetrability) for w, barrier in zip(widths, self.at_levels[1:], strict=True)
            ]
            self.amplitude = np.vstack([self.amplitude, np.sign(further) * np.sqrt(np.abs(further))])
        self._changes = [self._change(*each) for each in layout.per_level] if self.varied else []

    @abstractmethod
    def poles(self, low: float, high: float) -> Poles:
        """Those near the real axis between two energies (eV), and perhaps others, to 1e-7 of their widths."""

    @abstractmethod
    def _evaluate(
        self, points: WavePoints, value: Complexes, slopes: list[tuple[LevelChange, Complexes]]
    ) -> list[Complexes]:
        """Fill `value` with the cross sections, and the array beside each change with the derivatives by it.

        Returns, for each elastic channel, the part of the total that is proportional to its `rotation`.
        """

    def rotation(self, entrance: int, energy: Numbers) -> Complexes:
        """Ω² = exp(-2iφ) of an elastic channel."""
        return np.exp(-2j * self.wave.channels[entrance].phase(self.wave.awr, energy, self.swell))

    def at(self, energy: Floats, partials: int) -> Floats:
        """What the levels add to E σ (eV b) at real energies, with the axes of `jets`."""
        return self.jets(WavePoints(energy, None, self.wave.scale[:, None]), partials).real

    def integrals(self, energy: Floats, weights: Floats, partials: int) -> Floats:
        """`at`, summed over the energies with these weights, for a layout without the radius."""
        step = max(1, _AT_ONCE // len(self.level))
        parts = (slice(start, start + step) for start in range(0, len(energy), step))
        return reduce(np.add, (self.at(energy[part], partials) @ weights[part] for part in parts))

    def jets(self, points: WavePoints, partials: int) -> Complexes:
        """The function H of Eq. 10, whose real part on the real axis is what the levels add to E σ (eV b).

        The axes are the `Partial`, the value followed by the derivatives in the order of `layout.of_levels`
        and any by the radius, and the energy.
        """
        count, changes = self.varied, self._changes
        jets = np.empty(
            (partials, 1 + len(changes) * count + self._varies_radius, len(points.energy)), complex
        )
        rows = (jets[:, 1 + place * count : 1 + (place + 1) * count] for place in range(len(changes)))
        rotating = self._evaluate(points, jets[:, 0], list(zip(changes, rows, strict=True)))
        if self._varies_radius:
            jets[:, -1] = 0
            for entrance, part in zip(self.wave.entrances, rotating, strict=True):
                slope = self.wave.channels[entrance].phase_slope(self.wave.awr, points.energy, self.swell)
                jets[Partial.TOTAL, -1] -= 2j * slope * part
        return jets

    def near(self, alone: Complexes, low: float, high: float) -> Indices:
        """The levels that can make a pole between two energies, given where each would put its own if alone.

        Broad levels that overlap trap a narrow pole between them, so each reaches several times its width.
        """
        distance = np.abs(self.energy - (low + high) / 2) - _REACH * np.abs(alone - self.level)
        return ((distance < (high - low) / 2) & (self.energy > 0)).nonzero()[0]

    def _change(self, parameter: Parameter, further: int) -> LevelChange:
        count, amplitudes = self.varied, {}
        if parameter == "energy":  # the widths stay, so the amplitudes follow the penetrability
            for index, barrier in enumerate(self.at_levels):
                if self.wave.channels[index].has_barrier:
                    amplitudes[index] = (-0.5 * self.amplitude[index] * barrier.log_slope)[:count, None]
        elif parameter == "neutron_width":
            amplitudes[0] = (self.amplitude[0] / (2 * self._neutron_width))[:count, None]
        elif parameter == FURTHER and further + 1 < len(self.amplitude):
            per_root = (2 * self.at_levels[further + 1].penetrability + np.zeros(len(self.level))) ** -0.5
            amplitudes[further + 1] = per_root[:count, None]
        return LevelChange(parameter == "energy", parameter == "capture_width", amplitudes)
