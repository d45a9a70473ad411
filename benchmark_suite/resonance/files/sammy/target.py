"""The cards that describe the target (radii, isotopes and external R-functions), and the nuclides that result."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.isotopes import NEUTRON_MASS
from benchmark_suite.resonance.files.levels import GroupLevels, ParGroup, assembled, channel_radius
from benchmark_suite.resonance.files.parsing import fortran_number
from benchmark_suite.resonance.physics.channels import ExternalR, ReactionKind
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Formalism, Nuclide

from .cards import Card
from .groups import ListedChannel, ListedGroup
from .par import ListedLevel, ParFile

_LAST_GROUP = 50  # SAMMY leaves out a level whose group is numbered higher, unless there are that many
_KEPT_ABUNDANCE = (-2, 2)  # flags by which an isotope keeps the abundance of its spin groups
_ON_ONE_CARD = 3  # widths of a level
# Uncertainties and covariances of parameters, and parameters of other data sets.
WITHOUT_EFFECT = ("EXPLI", "RELAT", "PRIOR", "COVAR", "UNUSE", "ADJUS")
_ALL = ["ALL"]  # in place of numbers
# One word, so that a value such as ALL stays with the key before it; or several, as in "EFFECTIVE RADIUS =".
_KEY_WORD = re.compile(r"\b((?:(?:EFF|TRUE|PART|ORB|ANG|REL|ABS)[A-Z]* +)*[A-Z][A-Z-]*) *=")


def _radii(cards: Sequence[Card], groups: list[ListedGroup]) -> None:
    rest = iter(cards)
    for card in rest:
        scattering, radius = card.numbers(2)
        if radius < 0:
            radius = channel_radius(-radius)
        elif not radius and card.integer(23, 24) < 0:
            radius = scattering
        listed = [*_continued(card.integers(25), rest), 0]
        numbers = listed[: listed.index(0)]
        channels = [each for each in listed[len(numbers) :] if each] if card.integer(21, 21) else []
        for number in numbers:
            for channel in _channels(card, groups, number, channels):
                channel.scattering_radius, channel.radius = scattering, radius


def _continued(numbers: list[int], rest: Iterator[Card]) -> list[int]:
    """A list that ends in -1 goes on in the next card."""
    while numbers[-1:] == [-1] and (card := next(rest, None)):
        numbers = numbers[:-1] + card.integers(1)
    return numbers


def _radii_by_key_word(cards: Sequence[Card], groups: list[ListedGroup]) -> None:
    """Radii hold for the groups and channels, or the pairs and waves, that are named after them."""
    radii, numbers, pairs = [0.0, 0.0], list[int](), list[str]()

    def assign(channels: Sequence[ListedChannel]) -> None:
        for channel in channels:
            channel.scattering_radius = radii[0] or channel.scattering_radius
            channel.radius = radii[1] or channel.radius

    entries = [(card, *entry) for card in cards for entry in _key_words(card)]
    for place, (card, key, words) in enumerate(entries):
        following = entries[place + 1][1] if place + 1 < len(entries) else ""
        if key.startswith(("RADI", "EF", "TR")):
            values = [fortran_number(word, card.path, card.line) for word in words]
            if not values or min(values) <= 0:
                raise card.error("expected one positive radius, or two")
            if key.startswith("RADI"):
                radii = [values[0], values[-1]]
            else:
                radii[key.startswith("TR")] = values[0]
            pairs = []
        elif key.startswith("GR"):
            numbers = list(range(1, len(groups) + 1)) if words == _ALL else _whole(card, words)
            if not following.startswith("CH"):
                for number in numbers:
                    assign(_channels(card, groups, number, []))
        elif key.startswith("CH"):
            if not numbers:
                raise card.error("expected a group before its channels")
            for number in numbers:
                assign(_channels(card, groups, number, [] if words == _ALL else _whole(card, words)))
        elif key.startswith(("PP", "PART")):
            pairs = words
            assign([] if following.startswith(("L", "OR")) else _of_waves(card, groups, pairs, _ALL))
        elif key.startswith(("L", "OR")):
            assign(_of_waves(card, groups, pairs, words))
        elif not key.startswith(("FL", "RE", "AB", "UN")):  # flags and uncertainties
            raise card.refusal(f"the key-word {key!r} among the radii")


def _key_words(card: Card) -> Iterator[tuple[str, list[str]]]:
    before, *parts = _KEY_WORD.split(card.text.upper())
    if before.strip():
        raise card.error("expected key-words, each with = and its values")
    for key, values in zip(parts[::2], parts[1::2], strict=True):
        yield key.strip(), values.replace(",", " ").split()


def _whole(card: Card, words: Sequence[str]) -> list[int]:
    if not words or not all(word.isascii() and word.isdigit() and len(word) < 9 for word in words):
        raise card.error(f"expected whole numbers, but found {' '.join(words)!r}")
    return list(map(int, words))


def _of_waves(
    card: Card, groups: list[ListedGroup], pairs: Sequence[str], waves: Sequence[str]
) -> list[ListedChannel]:
    channels = [each for group in groups for each in group.channels if not pairs or each.pair in pairs]
    if not channels:
        raise card.error(f"no channel has the particle pair {' or '.join(pairs)}")
    parity = {"AL": (0, 1), "EV": (0,), "OD": (1,)}.get("".join(waves)[:2])
    return [each for each in channels if (each.l % 2 in parity if parity else each.l in _whole(card, waves))]


def _isotopes(cards: Sequence[Card], groups: list[ListedGroup]) -> None:
    rest = iter(cards)
    for card in rest:
        (mass, abundance), numbers = card.numbers(2), _continued(card.integers(33), rest)
        for group in (_group(card, groups, number) for number in numbers if number):
            group.mass = mass
            if card.integer(31, 32) not in _KEPT_ABUNDANCE:
                group.abundance = abundance


def _external(cards: Sequence[Card], groups: list[ListedGroup]) -> None:
    for card in cards:
        low, high, constant, linear, strength = card.numbers(5, first=6, width=11)
        (channel,) = _channels(card, groups, card.integer(1, 3), [card.integer(4, 5) or 1])
        channel.external = ExternalR(low, high, constant, linear, 0.0, strength)


def _external_with_slopes(cards: Sequence[Card], groups: list[ListedGroup]) -> None:
    for card in cards:
        low, high, constant, linear, strength, slope, quadratic = card.numbers(7, first=11)
        (channel,) = _channels(card, groups, card.integer(1, 2), [card.integer(3, 3) or 1])
        channel.external = ExternalR(low, high, constant, linear, quadratic, strength, slope)


# By the first five letters of a title: what changes the groups by the cards under it.
TARGET_CARDS: dict[str, Callable[[Sequence[Card], list[ListedGroup]], None]] = {
    "RADIU": _radii,
    "RADII": _radii_by_key_word,
    "CHANN": _radii_by_key_word,
    "ISOTO": _isotopes,
    "NUCLI": _isotopes,
    "EXTER": _external,
    "R-EXT": _external_with_slopes,
}


def _group(card: Card, groups: list[ListedGroup], number: int) -> ListedGroup:
    if not 1 <= number <= len(groups):
        raise card.error(f"spin group {number} is not among the {len(groups)} that are described")
    return groups[number - 1]


def _channels(
    card: Card, groups: list[ListedGroup], group: int, numbers: Sequence[int]
) -> list[ListedChannel]:
    """Those of a group with these numbers, or else all."""
    channels = _group(card, groups, group).channels
    if not all(1 <= number <= len(channels) for number in numbers):
        raise card.error(f"spin group {group} has {len(channels)} channels, and no channel {max(numbers)}")
    return [channels[number - 1] for number in numbers] if numbers else channels


def own_nuclides(
    file: ParFile, described: Nuclide, numbered: Sequence[ParGroup | None], notes: list[str]
) -> list[tuple[Nuclide, Ladder]]:
    """What a parameter file makes of a described nuclide by its own spin groups or radii. Nothing if it has neither."""
    radius = described.radius_fm
    on_target = [each for each in file.card_sets if each.title.key in TARGET_CARDS]
    for title, cards in file.card_sets:
        if title.key == "BROAD" and cards:
            radius = cards[0].number(1, 10) or radius
        if title.key not in (*TARGET_CARDS, *WITHOUT_EFFECT):
            notes.append(
                f"{title.path.name}, line {title.line}: of the cards {title.key}, only a radius is used"
            )
    if not (file.groups or on_target or radius != described.radius_fm):
        return []
    source = (on_target or file.card_sets)[0].title if not file.groups else file.groups[0].card
    groups = file.groups or [_listed(source, described, each) for each in numbered]
    for title, cards in on_target:
        TARGET_CARDS[title.key](cards, groups)
    parts, _ = nuclides(groups, file.levels, described.awr * NEUTRON_MASS, radius, described.formalism)
    return [(replace(nuclide, name=described.name), ladder) for nuclide, ladder in parts]


def _listed(source: Card, nuclide: Nuclide, group: ParGroup | None) -> ListedGroup:
    if group is None:
        return ListedGroup(source, 0.0, 0.0, 0.0, False, [ListedChannel(0, 0.0)] * _ON_ONE_CARD)
    channels = nuclide.group(group.l, group.j, group.sequence).channels
    if any(each.pair for each in channels):
        raise source.refusal("a change of radii in a nuclide with inelastic or charged channels")
    elastic = [each.reaction is ReactionKind.ELASTIC for each in channels]
    listed = [ListedChannel(each.l, each.spin, own, own) for each, own in zip(channels, elastic, strict=True)]
    return ListedGroup(source, group.j, 1.0, nuclide.spin, True, listed)


def nuclides(
    groups: Sequence[ListedGroup],
    levels: Sequence[ListedLevel],
    mass: float,
    radius: float,
    formalism: Formalism,
    counts_reactions: bool = False,
) -> tuple[list[tuple[Nuclide, Ladder]], list[ParGroup | None]]:
    """A nuclide, with its levels, for each mass, spin and abundance; and what each group's number stands for.

    `mass` (atomic units) and `radius` (fm) hold where a group has none of its own.
    """
    listed = defaultdict(list)
    for level in levels:
        if level.group <= max(_LAST_GROUP, len(groups)):
            count = len(_group(level.card, list(groups), level.group).channels)
            if count > len(level.widths) == _ON_ONE_CARD:
                raise level.card.error(
                    f"its group has {count} channels, but no further line of widths is announced"
                )
            listed[level.group - 1].append(
                [level.energy, level.capture_width, *level.widths, *[0] * count][: 2 + count]
            )
    members = defaultdict(list)
    for place, group in enumerate(groups):
        if group.is_included:
            members[group.target_mass(mass), group.target_spin, group.abundance].append(place)
    if not members:
        raise InputError("no spin group is included")

    parts: list[tuple[Nuclide, Ladder]] = []
    numbered: list[ParGroup | None] = [None] * len(groups)
    for (own_mass, spin, abundance), places in members.items():
        found = []
        for place in places:
            rows = np.reshape(listed[place], (-1, 2 + len(groups[place].channels)))
            built = groups[place].built(own_mass, radius, counts_reactions)
            found.append(GroupLevels(built, rows[:, 0], rows[:, 1], rows[:, 2:]))
        try:
            blank = Nuclide(own_mass / NEUTRON_MASS, spin, 1.0, abundance=abundance, formalism=formalism)
            nuclide, ladder = assembled(blank, found)
        except InputError as error:
            raise groups[places[0]].card.error(str(error)) from None
        for place, (label, group_) in zip(places, nuclide.channel_groups.items(), strict=True):
            numbered[place] = ParGroup(label.l, label.j, len(parts), label.sequence, len(group_.channels) - 1)
        parts.append((nuclide, ladder))
    return parts, numbered
