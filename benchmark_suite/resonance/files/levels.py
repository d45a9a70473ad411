"""Levels as ENDF-6 and SAMMY list them, group by group, and the nuclide and the ladder that they make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.channels import ChannelGroup, RadiusTable
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Nuclide


class ParGroup(NamedTuple):
    """What a spin group's number in a .par file stands for. `further` counts its channels beside the first."""

    l: int
    j: float
    nuclide: int = 0
    sequence: int = 0
    further: int = 0

    @property
    def label(self) -> tuple[int, int, float, int]:
        """As a level has it."""
        return self.nuclide, self.l, self.j, self.sequence


class GroupLevels(NamedTuple):
    """A spin group with its levels. `widths` (eV) has a row for each, and a signed column for each channel."""

    group: ChannelGroup
    energy: Floats
    capture_width: Floats
    widths: Floats

    def from_amplitudes(self, awr: float) -> GroupLevels:
        """The same, where reduced width amplitudes (√eV) were listed in place of the widths."""
        widths = 2 * self.widths * np.abs(self.widths)
        for column, channel in zip(widths.T, self.group.channels, strict=True):
            column *= channel.level_barrier(awr, self.energy).penetrability
        return self._replace(capture_width=2 * self.capture_width**2, widths=widths)


def channel_radius(mass: float) -> float:
    """ENDF-102's rule for a channel radius (fm)."""
    return float(1.23 * mass ** (1 / 3) + 0.8)


def assembled(nuclide: Nuclide, groups: Sequence[GroupLevels]) -> tuple[Nuclide, Ladder]:
    """The nuclide with these groups, and with the scattering radius of their lowest wave; and their levels."""
    if not groups:
        raise InputError("no spin group has an elastic channel")
    lowest = min((each.group.channels[0] for each in groups), key=lambda channel: channel.l)
    radius = lowest.scattering_radius_fm or lowest.radius_fm
    if isinstance(radius, RadiusTable):
        radius = radius.radius_fm[0]
    nuclide = replace(nuclide, radius_fm=radius, groups=tuple(each.group for each in groups))
    ladders = []
    for (l, j, sequence), (_, energy, capture, widths) in zip(nuclide.channel_groups, groups, strict=True):
        widths = (
            np.where(widths[:, :1] < 0, -widths, widths) + 0.0
        )  # only the relative signs of amplitudes matter
        ladders.append(Ladder(energy, l, j, widths[:, 0], np.abs(capture), widths[:, 1:], 0, sequence))
    return nuclide, Ladder.joined(*ladders).sorted()
