"""A nuclide's cross sections at 0 K: hard-sphere scattering, and what the levels of each wave add to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Channel, ReactionKind
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import ParameterLayout
from benchmark_suite.resonance.physics.nuclide import Formalism, GroupLabel, Nuclide

from .breit_wigner import MultiLevels, SingleLevels
from .reich_moore import ReichMooreLevels
from .wave import PARTIAL_OF, Partial, Wave, WaveLevels

BARNS_PER_FM2 = 0.01
_FORMALISMS: dict[Formalism, type[WaveLevels]] = {
    Formalism.REICH_MOORE: ReichMooreLevels,
    Formalism.MULTI_LEVEL: MultiLevels,
    Formalism.SINGLE_LEVEL: SingleLevels,
}
_ALL = slice(None)
_NOTHING_VARIES = ParameterLayout(0)


class ColdCrossSections:
    """E σ (eV b) of one nuclide at 0 K.

    Results have three axes: the `Partial`, the value followed by its derivatives, and the energy.

    Args:
        nuclide, ladder: the target and its levels.
        layout: which derivatives are wanted.
        partials: how many of the `Partial`s are.
        swell: the relative change of every hard sphere's radius. Any derivative by it comes last.
    """

    def __init__(
        self, nuclide: Nuclide, ladder: Ladder, layout: ParameterLayout, partials: int, swell: float = 0.0
    ) -> None:
        self.nuclide, self.ladder, self.layout, self.swell = nuclide, ladder, layout, swell
        self.shape = partials, 1 + layout.level_columns.stop + layout.varies_radius
        self._structure = _structure(nuclide)

    @cached_property
    def waves(self) -> list[WaveLevels]:
        """Those that add anything to the hard spheres."""
        (wave_of, group_of), waves = self._structure.locate(self.ladder), []
        for number, wave in enumerate(self._structure.waves):
            (inside,) = (wave_of == number).nonzero()
            if len(inside) or wave.has_background:
                own, group = wave.occupied(group_of[inside])
                formalism = _FORMALISMS[self.nuclide.formalism]
                waves.append(formalism(own, self.ladder, inside, group, self.layout, self.swell))
        return waves

    @property
    def kinks(self) -> list[float]:
        """The energies (eV) at which hard-sphere scattering is not smooth."""
        return [energy for channel in self._structure.spheres for energy in channel.kinks(self.nuclide.awr)]

    def hard_spheres(self, energy: Floats) -> Floats:
        """A row for their part of the total (Eq. 9 of docs/methods/cross-sections.md), and any for its derivative."""
        awr, rows = self.nuclide.awr, np.zeros((1 + self.layout.varies_radius, len(energy)))
        for channel, scale in self._structure.spheres.items():
            phase = channel.phase(awr, energy, self.swell)
            rows[0] += scale * np.sin(phase) ** 2
            if self.layout.varies_radius:
                rows[1] += scale * np.sin(2 * phase) * channel.phase_slope(awr, energy, self.swell)
        return rows

    def rows(self, levels: WaveLevels) -> Indices | slice:
        """Where the value and the derivatives of a wave stand along the second axis."""
        if levels.varied == self.layout.levels or not self.layout.vary:
            return _ALL
        return _rows(self.layout, levels.index[: levels.varied])

    def __call__(self, energy: Floats) -> Floats:
        """At these energies, whatever the nuclide's limits."""
        return self.total(
            self.hard_spheres(energy), (levels.at(energy, self.shape[0]) for levels in self.waves)
        )

    def total(self, spheres: Floats, parts: Iterable[Floats]) -> Floats:
        """What the hard spheres give, plus a part for each wave, which may be overwritten."""
        if len(self.waves) == 1 and self.rows(self.waves[0]) is _ALL:
            (jets,) = parts
        else:
            jets = np.zeros((*self.shape, spheres.shape[1]))
            for levels, part in zip(self.waves, parts, strict=True):
                jets[:, self.rows(levels)] += part
        jets[Partial.TOTAL, 0] += spheres[0]
        if self.layout.varies_radius:
            jets[Partial.TOTAL, -1] += spheres[1]
        return jets


def each_nuclide(
    nuclides: tuple[Nuclide, ...],
    ladder: Ladder,
    layout: ParameterLayout = _NOTHING_VARIES,
    swell: float = 0.0,
) -> Iterator[tuple[ColdCrossSections, Indices | slice]]:
    """Those of each nuclide of a mixture, each with derivatives by its own levels, and their rows among all."""
    if (highest := max(ladder.nuclide.tolist(), default=0)) >= len(nuclides):
        raise InputError(
            f"a level belongs to nuclide {highest}, but they are numbered 0 to {len(nuclides) - 1}"
        )
    count = partials(nuclides)
    if len(nuclides) == 1:
        yield ColdCrossSections(nuclides[0], ladder, layout, count, swell), _ALL
        return
    for place, nuclide in enumerate(nuclides):
        (own,) = np.nonzero(ladder.nuclide == place)
        varied = own[own < layout.levels]
        cold = ColdCrossSections(nuclide, ladder[own], replace(layout, levels=len(varied)), count, swell)
        yield cold, _rows(layout, varied)


def _rows(layout: ParameterLayout, levels: Indices) -> Indices:
    """Those of the value, of these levels' derivatives, and of any by the radius."""
    radius = np.full(int(layout.varies_radius), 1 + layout.level_columns.stop)
    return np.concatenate([[0], 1 + layout.of_levels(levels), radius])


@lru_cache(maxsize=64)
def partials(nuclides: tuple[Nuclide, ...]) -> int:
    """How many of the `Partial`s a mixture needs."""
    needed = (
        PARTIAL_OF.get(reaction, Partial.CAPTURE) for nuclide in nuclides for reaction in nuclide.reactions
    )
    return 1 + max(needed)


@dataclass(frozen=True, eq=False)
class _Structure:
    """A nuclide's spin groups sorted into waves, and its distinct hard spheres with 4π Σg / k² (b) at 1 eV."""

    nuclide: Nuclide
    waves: list[Wave]
    # By its label: a group's wave, its place there, and the number of its further channels.
    places: dict[tuple[int, float, int], tuple[int, int, int]]
    spheres: dict[Channel, float]

    def locate(self, ladder: Ladder) -> tuple[Indices, Indices]:
        """The wave of each level, and its group there."""
        labels = list(zip(ladder.l.tolist(), ladder.j.tolist(), ladder.sequence.tolist(), strict=True))
        for label in set(labels).difference(self.places):
            self.nuclide.group(*label)  # which says what is wrong
        wave, group, further = np.array([self.places[label] for label in labels], np.intp).reshape(-1, 3).T
        if ladder.further_widths.size:
            beyond = np.arange(ladder.further_widths.shape[1]) >= further[:, None]
            if len(stray := np.flatnonzero((beyond * ladder.further_widths).any(axis=1))):
                raise InputError(
                    f"the level at {ladder.energy[stray[0]]:g} eV has a width in a channel that its spin "
                    f"group lacks: that has {further[stray[0]]} beside the first"
                )
        return wave, group


def _but_spin(channel: Channel) -> tuple[Any, ...]:
    return tuple(value for name, value in vars(channel).items() if name != "spin")


@lru_cache(maxsize=64)
def _structure(nuclide: Nuclide) -> _Structure:
    unit = 4 * np.pi * BARNS_PER_FM2 / nuclide.wave_number**2
    alike: dict[tuple[Channel, ...], dict[GroupLabel, float]] = defaultdict(dict)
    spheres: dict[Channel, float] = defaultdict(float)
    alike_channels: dict[tuple[Any, ...], Channel] = {}  # the first stands for all that differ only in spin
    for label, group in nuclide.channel_groups.items():
        scale = unit * float(nuclide.spin_weight(group.j))
        channels = tuple(alike_channels.setdefault(_but_spin(each), each) for each in group.channels)
        alike[channels][label] = scale
        for channel in channels:
            if group.scatters and channel.reaction is ReactionKind.ELASTIC:
                spheres[replace(channel, external=None) if channel.external else channel] += scale
    waves = [
        Wave(nuclide.awr, channels, np.array(list(scales.values()))) for channels, scales in alike.items()
    ]
    places: dict[tuple[int, float, int], tuple[int, int, int]] = {
        label: (wave, group, len(channels) - 1)
        for wave, (channels, scales) in enumerate(alike.items())
        for group, label in enumerate(scales)
    }
    return _Structure(nuclide, waves, places, dict(spheres))
