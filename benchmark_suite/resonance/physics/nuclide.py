"""A target nucleus, with the channels by which a neutron forms its levels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats, assign, check_numbers, checked
from benchmark_suite.core.errors import InputError

from .channels import MAX_L, Channel, ChannelGroup, ReactionKind, neutral_barrier, one_of, wave_number

MAX_FISSION_CHANNELS = 4  # ENDF-6's Reich-Moore format has two


class Formalism(StrEnum):
    """How levels make cross sections, as ENDF-102 defines it.

    >>> Formalism("mlbw") is Formalism.MULTI_LEVEL
    True
    """

    REICH_MOORE = "reich-moore"
    MULTI_LEVEL = "mlbw"  # Breit-Wigner
    SINGLE_LEVEL = "slbw"


class GroupLabel(NamedTuple):
    """What tells a nuclide's spin groups apart. Those of one l and J are numbered in `sequence`, from 0."""

    l: int
    j: float
    sequence: int = 0


@dataclass(frozen=True)
class Nuclide:
    """A target.

    Without `groups` it has a spin group for each l up to `l_max`, each channel spin and each J, all with one radius.

    Args:
        awr: its mass, in neutron masses.
        spin: that of its ground state.
        radius_fm: its radius. Reduced widths in a `SpinGroup` always refer to this one.
        l_max: the highest partial wave that counts.
        fission_channels: how many each of those groups has.
        abundance: its atoms in a sample, for each atom or molecule that the sample's thickness counts.
        name: such as "Ta-181".
        formalism: how its levels make cross sections.
        groups: its spin groups one by one, where their channels differ. `l_max` then follows from them.
        limits: the energies (eV) outside which its cross sections at 0 K are zero, as an evaluation's range has.

    >>> Nuclide(awr=179.3936, spin=3.5, radius_fm=8.127).spin_groups
    ((0, 3.0), (0, 4.0))
    """

    awr: float
    spin: float
    radius_fm: float
    l_max: int = 0
    fission_channels: int = 0
    abundance: float = 1.0
    name: str = ""
    formalism: Formalism = Formalism.REICH_MOORE
    groups: tuple[ChannelGroup, ...] = ()
    limits: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        check_numbers(
            self, awr="positive", spin="non-negative", radius_fm="positive", abundance="non-negative"
        )
        if self.spin % 0.5:
            raise InputError(f"spin must be a multiple of 1/2, not {self.spin}")
        for name, most in ("l_max", MAX_L), ("fission_channels", MAX_FISSION_CHANNELS):
            if getattr(self, name) not in range(most + 1):
                raise InputError(
                    f"{name} must be a whole number from 0 to {most}, not {getattr(self, name)!r}"
                )
            assign(self, name, int(getattr(self, name)))
        assign(self, "formalism", one_of(Formalism, "formalism", self.formalism))
        assign(self, "groups", tuple(self.groups))
        if self.groups:
            self._check_groups()
            assign(self, "l_max", max(group.l for group in self.groups))
        if self.limits is not None:
            low, high = checked("limits", self.limits, "non-negative", (2,)).tolist()
            if low >= high:
                raise InputError(f"a nuclide's limits must ascend, not run from {low:g} to {high:g} eV")
            assign(self, "limits", (low, high))

    def _check_groups(self) -> None:
        if self.fission_channels:
            raise InputError("give either fission_channels or groups, which list their own channels")
        if self.formalism is not Formalism.REICH_MOORE:
            for group in self.groups:
                if any(channel.reaction is ReactionKind.ELASTIC for channel in group.channels[1:]):
                    raise InputError("a Breit-Wigner spin group can have only one elastic channel")
                if any(channel.external for channel in group.channels):
                    raise InputError("a Breit-Wigner spin group cannot have an external R-function")

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Nuclides key caches on every call, and their groups are slow to hash. Strings differ by process."""
        values = (getattr(self, field.name) for field in fields(self))
        return hash(tuple(value for value in values if isinstance(value, int | float)))

    @property
    def wave_number(self) -> float:
        """k at 1 eV in the laboratory, per fm."""
        return wave_number(self.awr)

    @cached_property
    def channel_groups(self) -> dict[GroupLabel, ChannelGroup]:
        """Its spin groups, whether listed in `groups` or implied, by the label that their levels carry."""
        fission = (Channel(ReactionKind.FISSION),) * self.fission_channels
        groups = self.groups or tuple(
            ChannelGroup(j, (Channel(ReactionKind.ELASTIC, l, spin, self.radius_fm), *fission))
            for l in range(self.l_max + 1)
            for spin, j in couplings(self.spin, l)
        )
        labelled, seen = {}, Counter[tuple[int, float]]()
        for group in groups:
            labelled[GroupLabel(group.l, group.j, seen[group.l, group.j])] = group
            seen[group.l, group.j] += 1
        return labelled

    @cached_property
    def spin_groups(self) -> tuple[tuple[int, float], ...]:
        """Every (l, J) that its levels can have."""
        return tuple(sorted({(label.l, label.j) for label in self.channel_groups}))

    @cached_property
    def reactions(self) -> frozenset[ReactionKind]:
        """Those that it has channels for."""
        return frozenset(
            channel.reaction for group in self.channel_groups.values() for channel in group.channels
        )

    def group(self, l: int, j: float, sequence: int = 0) -> ChannelGroup:
        """The spin group of this label. One that the nuclide cannot have is refused."""
        self.group_index(l, j)
        if (l, j, sequence) not in self.channel_groups:
            raise InputError(f"(l, J) = {(l, j)} of {self.name or 'the nuclide'} has no sequence {sequence}")
        return self.channel_groups[GroupLabel(l, j, sequence)]

    def group_index(self, l: ArrayLike, j: ArrayLike) -> list[int]:
        """Where each (l, J) stands in `spin_groups`. One that the nuclide cannot have is refused."""
        pairs = list(zip(np.ravel(l).tolist(), np.ravel(j).tolist(), strict=True))
        if impossible := set(pairs).difference(self.spin_groups):
            raise InputError(
                f"{self.name or 'a nuclide'} of spin {self.spin:g} with l_max = {self.l_max} cannot have "
                f"(l, J) = {min(impossible)}: it has {', '.join(map(str, self.spin_groups))}"
            )
        return [self.spin_groups.index(pair) for pair in pairs]

    def swollen(self, swell: float) -> Nuclide:
        """The same with every scattering radius 1 + `swell` times as large. One plain radius stays one."""
        if not (swell and self.groups):
            return replace(self, radius_fm=self.radius_fm * (1 + swell))
        groups = (replace(g, channels=tuple(each.swollen(swell) for each in g.channels)) for g in self.groups)
        return replace(self, groups=tuple(groups))

    def spin_weight(self, j: ArrayLike) -> Floats:
        """The statistical factor g."""
        return (np.asarray(j) + 0.5) / (2 * self.spin + 1)

    def penetrability(self, l: ArrayLike, energy: ArrayLike) -> Floats:
        """P_l(|E|) at `radius_fm`, which makes a neutron width of a reduced one: Γn = 2 P γn²."""
        penetrability = rho = self.wave_number * self.radius_fm * np.sqrt(np.abs(energy))
        for wave in range(1, self.l_max + 1):
            penetrability = np.where(np.equal(l, wave), neutral_barrier(wave, rho)[0], penetrability)
        return penetrability


Nuclides = Nuclide | Sequence[Nuclide]  # one, or those of a mixture


def as_mixture(nuclides: Nuclides) -> tuple[Nuclide, ...]:
    """One nuclide or several, as a tuple."""
    return (nuclides,) if isinstance(nuclides, Nuclide) else tuple(nuclides)


def per_level(nuclides: Sequence[Nuclide], place: ArrayLike, value: Callable[[Nuclide], ArrayLike]) -> Floats:
    """For levels of the nuclides at these places, what `value` gives each level for its own nuclide."""
    result = np.asarray(value(nuclides[0]), float)
    for other in range(1, len(nuclides)):
        result = np.where(np.equal(place, other), value(nuclides[other]), result)
    return result


def couplings(target_spin: float, l: int) -> list[tuple[float, float]]:
    """Each channel spin that a neutron can form with the target, with each J that it makes with this l."""
    spins = sorted({abs(target_spin - 0.5), target_spin + 0.5})
    return [(spin, float(j)) for spin in spins for j in np.arange(abs(l - spin), l + spin + 0.5)]
