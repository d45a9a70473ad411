"""Writing the R-matrix limited format (LRF = 7), which lists each spin group's channels."""

from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.isotopes import isotope_number
from benchmark_suite.resonance.physics.channels import (
    Channel,
    ChannelGroup,
    ExitPair,
    RadiusTable,
    ReactionKind,
)
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import GroupLabel, Nuclide

from .codes import CAPTURE, ELASTIC, FISSION, FM, GENERAL, R_MATRIX, REICH_MOORE, SAMMY_BACKGROUND
from .listing import Listing, OtherReaction, Section, columns, energies, numbered
from .resonances import ParticlePair

# What leaves by an exit channel, by its mass number and charge: the MT of its first state, and its spin.
_EJECTILES = {
    (1, 0): (51, 0.5),
    (1, 1): (600, 0.5),
    (2, 1): (650, 1.0),
    (3, 1): (700, 0.5),
    (3, 2): (750, 0.5),
    (4, 2): (800, 0.0),
}
_NO_PENETRABILITY = -1.0  # PNT
_CAPTURE_FIRST = [0, 2, 1]  # the order in which a level lists its energy, neutron width and capture width

_Exit = tuple[ReactionKind, ExitPair | None]


class GroupListing(Listing):
    """A nuclide that the format cannot hold is refused, with what the format lacks. The target's parity is +."""

    lrf, naps = R_MATRIX, 1

    def __init__(self, nuclide: Nuclide, levels: Ladder) -> None:
        super().__init__(nuclide, levels)
        self._channels = [each for group in nuclide.channel_groups.values() for each in group.channels]
        self._check_channels()
        self._charge = isotope_number(nuclide.name) // 1000
        shifts = float(any(channel.boundary is not None for channel in self._channels))
        self._photon = ParticlePair(0, nuclide.awr + 1, 0, self._charge, 1, 0, 0, 0, 0, CAPTURE, 0, 1)
        neutron = ParticlePair(
            1, nuclide.awr, 0, self._charge, 0.5, nuclide.spin, 0, 1, shifts, ELASTIC, 0, 1
        )
        self._pairs: dict[_Exit, ParticlePair] = {(ReactionKind.ELASTIC, None): neutron}
        for way in sorted(dict.fromkeys(map(_exit, self._channels)), key=lambda way: -_q_value(way)):
            if way not in self._pairs:
                self._pairs[way] = self._exit_pair(way)
        self.reactions = [OtherReaction(int(pair.mt), pair.q_value) for pair in self._pairs.values()][1:]

    def resonances(self) -> Section:
        pairs = [self._photon, *self._pairs.values()]
        groups = [self._group(label) | self._background(label) for label in self.nuclide.channel_groups]
        heading = {"NRO": 0, "IFG": 0, "KRM": REICH_MOORE, "KRL": 0, "NPP": len(pairs), "NJS": len(groups)}
        return (
            heading | columns("MA MB ZA ZB IA IB Q PNT SHF MT PA PB", pairs) | {"j_group": numbered(groups)}
        )

    def covariances(self, covariance: Floats) -> Section:
        """All levels are listed, in the order of File 2, since ERRORR goes by that order."""
        members = {label: own for label in self.nuclide.channel_groups if len(own := self.members(label))}
        groups, sums = [], []
        for label, own in members.items():
            groups.append(self._group(label) | {"NRB": len(own)})
            size = 1 + groups[-1]["NCH"]
            sums += [np.eye(size, len(self.layout.per_level))[[*_CAPTURE_FIRST, *range(3, size)]]] * len(own)
        block = {"NJSX": len(groups), "j_group": numbered(groups), "NPARB": sum(map(len, sums))}
        block["V"] = self.triangle(covariance, np.concatenate(list(members.values())), sums)
        return {
            "NRO": 0,
            "LCOMP": GENERAL,
            "ISR": 0,
            "AWRI": self.nuclide.awr,
            "NSRS": 1,
            "sr_subsec": {1: block},
        }

    def _check_channels(self) -> None:
        if any(
            isinstance(r, RadiusTable) for each in self._channels for r in (each.radius_fm, each.phase_radius)
        ):
            raise InputError("a radius that depends on energy, together with listed channels")
        waves = [each for each in self._channels if each.reaction is ReactionKind.ELASTIC]
        if len({each.boundary is None for each in waves if each.l or each.boundary is not None}) > 1:
            raise InputError("boundary conditions in only some elastic channels")
        for group in self.nuclide.channel_groups.values():
            if not group.scatters:
                raise InputError("a spin group that does not scatter")
            if sum(each.external is not None for each in group.channels) > 1:
                raise InputError("external R-functions in several channels of one spin group")

    def _exit_pair(self, way: _Exit) -> ParticlePair:
        """Only the pair's reduced mass and the product of its charges matter, and the rest is inferred from them."""
        reaction, pair = way
        light, heavy = pair.masses(self.nuclide.awr) if pair else (1.0, self.nuclide.awr)
        charges = pair.charges if pair else 0.0
        is_helium = round(light) == 4 or (round(light) == 3 and charges != self._charge - 1)
        charge = (1 + is_helium) * bool(charges)
        if (round(light), charge) not in _EJECTILES:
            raise InputError(f"an exit channel whose lighter body has {light:.3g} neutron masses")
        mt, spin = _EJECTILES[round(light), charge]
        while any(other.mt == mt for other in self._pairs.values()):
            mt += 1
        spins = [channel.spin for channel in self._channels if _exit(channel) == way]
        return ParticlePair(
            light,
            heavy,
            charge,
            charges / charge if charge else self._charge,
            spin,
            abs(max(spins) - spin),
            _q_value(way),
            1 if pair else _NO_PENETRABILITY,
            0,
            FISSION[0] if reaction is ReactionKind.FISSION else mt,
            0,
            1,
        )

    def _group(self, label: GroupLabel) -> Section:
        group, own, parity = self.nuclide.group(*label), self.levels[self.members(label)], (-1) ** label.l
        rows = [(1, 0, 0, 0, 0, 0), *self._channel_rows(group)]
        widths = np.vstack([own.capture_width, own.neutron_width, own.widths_in(len(group.channels) - 1).T])
        return {
            **{
                "AJ": parity * group.j,
                "PJ": float(parity * (not group.j)),
                "NCH": len(rows),
                "NRS": len(own),
            },
            **columns("PPI L SCH BND APE APT", rows),
            **{"ER": energies(own.energy), "GAM": numbered(map(numbered, widths.tolist()))},
            **({} if len(own) else {"NX": 1}),
        }

    def _background(self, label: GroupLabel) -> Section:
        for number, channel in enumerate(self.nuclide.group(*label).channels, 2):
            if channel.external:
                terms = zip(
                    ["ED", "EU", "R0", "R1", "R2", "S0", "S1"], astuple(channel.external), strict=True
                )
                return {"KBK": 1, "KPS": 0, "LCH": number, "LBK": SAMMY_BACKGROUND, **dict(terms)}
        return {"KBK": 0, "KPS": 0}

    def _channel_rows(self, group: ChannelGroup) -> Iterator[tuple[float, ...]]:
        for each in group.channels:
            radii = np.array([each.phase_radius, each.radius_fm], float) / FM
            yield 2 + list(self._pairs).index(_exit(each)), each.l, each.spin, each.boundary or 0.0, *radii


def _exit(channel: Channel) -> _Exit:
    return channel.reaction, channel.pair


def _q_value(way: _Exit) -> float:
    return way[1].q_value if way[1] else 0.0
