"""SAMMY's spin groups, which later cards can still change, and the nuclides that they make."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.isotopes import NEUTRON_MASS
from benchmark_suite.resonance.files.parsing import fortran_number
from benchmark_suite.resonance.physics.channels import (
    Channel,
    ChannelGroup,
    ExitPair,
    ExternalR,
    ReactionKind,
)

from .cards import Card

# Masses (atomic units) and charges of the particles that SAMMY knows by their first letters.
_PARTICLES = {
    "NEU": (NEUTRON_MASS, 0),
    "PRO": (1.007276467, 1),
    "DEU": (2.013553213, 1),
    "TRI": (3.015500716, 1),
    "HE3": (3.014932247, 2),
    "ALP": (4.001506179, 2),
}
_LETTERS = {"N": "NEU", "P": "PRO", "D": "DEU", "T": "TRI", "H": "HE3", "A": "ALP"}
# The key-words of a particle pair, by what they start with once blanks are dropped.
_PAIR_KEYS = {
    "name": "NA.*",
    "parity": "PARI.*",
    **{
        f"{what}_{side.lower()}": f"({pattern}){side}"
        for what, pattern in (("particle", "P.*"), ("mass", "M.*"), ("charge", "Z|CHA.*"), ("spin", "S|SP.*"))
        for side in "AB"
    },
    "penetrates": "PE.*",
    "shifts": "SH.*",
    "q_value": "Q.*",
    "scattering_radius": "EF.*|RE",
    "radius": "TR.*|RT",
}
_ASSIGNMENT = re.compile(r"([A-Z][A-Z_ -]*?) *= *(\S+)")


@dataclass
class ListedChannel:
    """Radii (fm) of 0 stand for the case's own, and masses (atomic units) of 0 for the neutron's and the target's."""

    l: int
    spin: float
    is_entrance: bool = True
    penetrates: bool = True
    shifts: bool = False
    boundary: float = 0.0
    is_counted: bool = True  # in a reaction cross section
    scattering_radius: float = 0.0
    radius: float = 0.0
    masses: tuple[float, float] = (0.0, 0.0)  # the light body's, and the heavy one's
    charges: float = 0.0
    q_value: float = 0.0
    pair: str = ""
    external: ExternalR | None = None


@dataclass
class ListedGroup:
    """`mass` (atomic units) is 0 unless an isotope's card gives it."""

    card: Card
    j: float
    abundance: float
    target_spin: float
    is_included: bool
    channels: list[ListedChannel] = field(default_factory=list)
    mass: float = 0.0

    def target_mass(self, default: float) -> float:
        return self.mass or self.channels[0].masses[1] or default

    def built(self, mass: float, radius: float, counts_reactions: bool) -> ChannelGroup:
        """For a target of this mass (atomic units) and default radius (fm).

        Where the data are of a reaction, every channel that they count is called fission.
        """
        try:
            return ChannelGroup(
                self.j, tuple(_built(each, mass, radius, counts_reactions) for each in self.channels)
            )
        except InputError as error:
            raise self.card.error(str(error)) from None


def _built(listed: ListedChannel, mass: float, default_radius: float, counts_reactions: bool) -> Channel:
    radius, scattering = listed.radius or default_radius, listed.scattering_radius or default_radius
    if listed.is_entrance:
        if listed.charges or not listed.penetrates or abs(listed.masses[0] or 1) > 1.5:
            raise InputError(
                "an entrance channel other than a neutron's, with its penetrability, is not implemented"
            )
        channel = Channel(
            ReactionKind.ELASTIC, listed.l, listed.spin, radius, scattering, external=listed.external
        )
        if not listed.shifts:
            return channel
        boundary = listed.boundary
        if boundary > 0:  # the energy at which there is no shift
            boundary = float(channel.barrier(mass / NEUTRON_MASS, np.array(boundary)).shift)
        return replace(channel, boundary=boundary)
    if listed.shifts:
        raise InputError("a level shift in an exit channel is not implemented")
    is_fission = listed.is_counted if counts_reactions else not listed.penetrates
    reaction = ReactionKind.FISSION if is_fission else ReactionKind.OTHER
    if not listed.penetrates:
        return Channel(reaction, external=listed.external)
    light, heavy = listed.masses[0] or NEUTRON_MASS, listed.masses[1] or mass
    pair = ExitPair(listed.q_value, light * heavy / (light + heavy) / NEUTRON_MASS, listed.charges)
    return Channel(reaction, listed.l, listed.spin, radius, pair=pair, external=listed.external)


def read_groups(cards: Sequence[Card], pairs: Sequence[Card] = ()) -> list[ListedGroup]:
    """A card for each group, followed by one for each of its channels, which may name one of the `pairs`."""
    named, groups, rest = dict(_pairs(pairs)), list[ListedGroup](), iter(cards)
    for card in rest:
        if card.integer(1, 3) != len(groups) + 1:
            raise card.error(f"expected spin group {len(groups) + 1} in columns 1-3")
        entrances, exits = card.integer(6, 10), card.integer(11, 15)
        spin = 0.0 if named else abs(card.number(31, 35))
        group = ListedGroup(card, abs(card.number(16, 20)), card.number(21, 30), spin, card.word(5, 5) != "X")
        for place in range(entrances + exits):
            if (line := next(rest, None)) is None:
                raise card.error(f"spin group {len(groups) + 1} lacks the card of its channel {place + 1}")
            channel = _paired_channel(line, named, group) if named else _channel(line)
            channel.is_entrance = place < entrances or bool(named and channel.pair == group.channels[0].pair)
            group.channels.append(channel)
        if entrances < 1:
            raise card.error("a spin group needs an entrance channel")
        groups.append(group)
    return groups


def _channel(card: Card) -> ListedChannel:
    if card.number(41, 50):
        raise card.refusal("a channel's excitation energy (ECHAN), unlike the Q-value of a particle pair,")
    return ListedChannel(
        card.integer(19, 20),
        abs(card.number(21, 30)),
        penetrates=bool(card.integer(9, 10)),
        shifts=bool(card.integer(14, 15)),
        boundary=card.number(31, 40),
        is_counted=_is_counted(card),
        scattering_radius=card.number(51, 55),
        radius=card.number(56, 60),
        masses=(card.number(71, 80), card.number(61, 70)),
        charges=card.integer(6, 8) * card.integer(11, 13),
    )


def _paired_channel(
    card: Card, pairs: Mapping[str, Mapping[str, float]], group: ListedGroup
) -> ListedChannel:
    if (name := card.word(6, 17)) not in pairs:
        raise card.error(f"no particle pair is named {name!r}; there are {', '.join(pairs)}")
    pair = pairs[name]
    if not group.channels:
        group.target_spin = abs(pair["spin_b"])
    return ListedChannel(
        card.integer(19, 20),
        abs(card.number(21, 30)),
        penetrates=bool(pair["penetrates"]),
        shifts=bool(pair["shifts"]),
        boundary=card.number(31, 40),
        is_counted=_is_counted(card),
        scattering_radius=card.number(41, 51 if _is_wide(card) else 50) or pair["scattering_radius"],
        radius=(card.number(53, 63) if _is_wide(card) else card.number(51, 60)) or pair["radius"],
        masses=(pair["mass_a"], pair["mass_b"]),
        charges=pair["charge_a"] * pair["charge_b"],
        q_value=pair["q_value"],
        pair=name,
    )


def _is_wide(card: Card) -> bool:
    """Whether the radii stand where SAMMY writes them, which is further right than where its manual has them."""
    return len(card.text.rstrip()) > 60


def _is_counted(card: Card) -> bool:
    if card.word(18, 18) == "X":
        raise card.refusal("a channel that is left out of all cross sections (X)")
    return not card.integer(18, 18)


def _pairs(cards: Sequence[Card]) -> Iterator[tuple[str, dict[str, float]]]:
    """Each particle pair by its name, from key-words such as "Name=n+Fe  Pa=neutron  Mb=55.9  Sb=0.0"."""
    for card in cards:
        text = card.text.upper()
        if _ASSIGNMENT.sub("", text).strip():
            raise card.error("expected a particle pair's key-words, each with = and a value")
    pair: dict[str, float] | None = None
    for card in cards:
        for written, value in _ASSIGNMENT.findall(card.text.upper()):
            key = next(
                (k for k, pattern in _PAIR_KEYS.items() if re.fullmatch(pattern, written.replace(" ", ""))),
                "",
            )
            if key == "name":
                pair = defaultdict(float, penetrates=1.0)
                yield value, pair
            elif not key or pair is None:
                raise card.refusal(f"the key-word {written.strip()!r} of a particle pair, in this place,")
            elif key.startswith("particle"):
                mass, charge = _PARTICLES.get(_LETTERS.get(value, value[:3]), (0.0, 0))
                pair.setdefault(f"mass_{key[-1]}", mass)
                pair.setdefault(f"charge_{key[-1]}", charge)
            elif key in ("penetrates", "shifts"):
                pair[key] = value[0] in "Y1"
            elif key != "parity":
                pair[key] = fortran_number(value, card.path, card.line)
