"""An evaluation as SAMMY's parameter file, with an input file that gives its spin groups and its target."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.files.isotopes import NEUTRON_MASS, isotope_number, standard_name
from benchmark_suite.resonance.files.levels import ParGroup
from benchmark_suite.resonance.files.par import MAX_GROUP, Groups, groups_of, level_cards
from benchmark_suite.resonance.files.parsing import fortran_field
from benchmark_suite.resonance.physics.channels import Channel, ChannelGroup, RadiusTable, ReactionKind
from benchmark_suite.resonance.physics.nuclide import Formalism, Nuclide

from .cards import FIELD
from .par import FUDGE

_FORMALISMS = {
    Formalism.REICH_MOORE: "REICH-MOORE FORMALISM IS WANTED",
    Formalism.MULTI_LEVEL: "MLBW FORMALISM IS WANTED",
    Formalism.SINGLE_LEVEL: "SLBW FORMALISM IS WANTED",
}
_ON_A_CARD = 23  # spin groups' numbers


class _Numbered(NamedTuple):
    """A spin group, with its number and its nuclide's place. A number that means nothing has an excluded group."""

    number: int
    place: int
    group: ChannelGroup
    is_included: bool = True


def write_sammy(path: Path, evaluation: Evaluation, groups: Groups = ()) -> None:
    """Write `path`, a .par file, and the .inp of the same stem. What they cannot hold is refused, and none is written.

    `groups` says what the first spin-group numbers stand for. Any other groups of the nuclides follow.
    """
    nuclides = evaluation.ranges
    own = {group.label: group for group in groups_of(nuclides)}
    first = [own.pop(ParGroup(*each).label, None) if each else None for each in groups]
    numbering = [*first, *own.values()]
    if len(numbering) > MAX_GROUP:
        raise InputError(
            f"{path.name} can number {MAX_GROUP} spin groups, and this sample has {len(numbering)}"
        )
    if lacking := next(_lacking(evaluation), None):
        raise InputError(f"SAMMY's files cannot be written for a sample with {lacking}")
    numbered = [
        _Numbered(number, each.nuclide, nuclides[each.nuclide].group(each.l, each.j, each.sequence))
        if each
        else _Numbered(number, 0, next(iter(nuclides[0].channel_groups.values())), is_included=False)
        for number, each in enumerate(numbering, 1)
    ]
    parameters = [*level_cards(evaluation.parameters.sorted(), numbering, path), ""]
    if len(evaluation.parameters):
        parameters += [f"{FUDGE}", *_radii(numbered), *_isotopes(nuclides, numbered), *_external(numbered)]
    path.write_text("\n".join([*parameters, ""]))
    path.with_suffix(".inp").write_text("\n".join([*_input(evaluation, numbered), ""]))


def _lacking(evaluation: Evaluation) -> Iterator[str]:
    nuclides = evaluation.ranges
    if len(evaluation.places_of_isotopes()) < len(nuclides):
        yield "several energy ranges of one nuclide"
    if len({(each.awr, each.spin, each.abundance) for each in nuclides}) < len(nuclides):
        yield "two nuclides of one mass, spin and abundance"
    if len({each.formalism for each in nuclides}) > 1:
        yield "several formalisms"
    for group in (group for nuclide in nuclides for group in nuclide.channel_groups.values()):
        if not group.scatters:
            yield "a spin group that does not scatter"
        if ReactionKind.ELASTIC in (each.reaction for each in group.channels[_entrances(group) :]):
            yield "an elastic channel after an exit channel"
        for channel in (each for each in group.channels if each.has_barrier):
            if any(isinstance(radius, RadiusTable) or not radius for radius in _radii_of(channel)):
                yield "a radius that is zero or depends on energy"
            if (channel.boundary or 0) > 0:
                yield "a positive boundary condition"


def _entrances(group: ChannelGroup) -> int:
    return sum(channel.reaction is ReactionKind.ELASTIC for channel in group.channels)


def _radii_of(channel: Channel) -> tuple[Any, Any]:
    return channel.phase_radius, channel.radius_fm


def _fields(*numbers: float) -> str:
    return "".join(fortran_field(number, FIELD) for number in numbers)


def _listed(numbers: Sequence[int]) -> list[str]:
    """In two columns each, on as many cards as they need."""
    starts = range(0, len(numbers), _ON_A_CARD)
    return ["".join(f"{number:2}" for number in numbers[start : start + _ON_A_CARD]) for start in starts]


def _radii(numbered: Sequence[_Numbered]) -> Iterator[str]:
    """A group's channels are named only where their radii differ."""
    yield "RADIUS PARAMETERS FOLLOW"
    alike = defaultdict(list)
    for number, _, group, _ in numbered:
        radii = {place: _radii_of(each) for place, each in enumerate(group.channels, 1) if each.has_barrier}
        if len(set(radii.values())) == 1:
            alike[radii[1]].append(number)
        else:
            yield from (f"{_fields(*own)}10 0{number:2} 0{place:2}" for place, own in radii.items())
    for own, numbers in alike.items():
        yield from (f"{_fields(*own)} 0 0{listed}" for listed in _listed(numbers))
    yield ""


def _isotopes(nuclides: Sequence[Nuclide], numbered: Sequence[_Numbered]) -> Iterator[str]:
    if len(nuclides) > 1:
        yield "ISOTOPIC MASSES AND ABUNDANCES FOLLOW"
        for place, nuclide in enumerate(nuclides):
            first, *others = _listed([each.number for each in numbered if each.place == place])
            cards = [f"{_fields(nuclide.awr * NEUTRON_MASS, nuclide.abundance, 0)} 0{first}", *others]
            yield from (f"{card:78}-1" for card in cards[:-1])  # the list goes on
            yield cards[-1]
        yield ""


def _external(numbered: Sequence[_Numbered]) -> list[str]:
    cards = []
    for number, _, group, _ in numbered:
        for place, r in enumerate((channel.external for channel in group.channels), 1):
            if r:
                terms = _fields(
                    r.low, r.high, r.constant, r.linear, r.strength, r.strength_slope, r.quadratic
                )
                cards.append(f"{number:2}{place}{'0' * 7}{terms}")  # none of the seven is varied
    return ["R-EXTERNAL PARAMETERS FOLLOW", *cards, ""] if cards else []


def _input(evaluation: Evaluation, numbered: Sequence[_Numbered]) -> Iterator[str]:
    """It asks for the bare cross section over the evaluation's range. A user adds the experiment."""
    nuclides, first = evaluation.ranges, evaluation.ranges[0]
    pairs: dict[tuple[str, ...], str] = {}  # the name of each, by its key-words
    exits = [
        each for own in numbered for each in own.group.channels if each.reaction is not ReactionKind.ELASTIC
    ]
    is_fission = any(each.reaction is ReactionKind.FISSION or not each.pair for each in exits)
    cards = []
    for number, place, group, is_included in numbered:
        entrances, spin = _entrances(group), (-1) ** group.l * group.j
        counts = f"{entrances:5}{len(group.channels) - entrances:5}"
        cards.append(
            f"{number:3} {' ' if is_included else 'X'}{counts}{spin:5.1f}{_fields(nuclides[place].abundance)}"
        )
        for own, channel in enumerate(group.channels, 1):
            name = pairs.setdefault(_pair(nuclides[place], channel), f"PPair{len(pairs) + 1}")
            left_out = "1" if is_fission and channel.reaction is ReactionKind.OTHER else " "
            numbers = _fields(channel.spin, channel.boundary or 0, *_radii_of(channel))
            cards.append(f"{own:5}  {name:10}{left_out}{channel.l:2}{numbers}")

    yield "Resonances from fitgate"
    limits = evaluation.limits if first.limits else ()
    yield f"{standard_name(first.name) * (len(nuclides) == 1):10}{_fields(first.awr * NEUTRON_MASS, *limits)}"
    yield from (_FORMALISMS[first.formalism], "KEY-WORD PARTICLE-PAIR DEFINITIONS ARE GIVEN")
    yield from ("BROADENING IS NOT WANTED", "DO NOT SOLVE BAYES EQUATIONS", "")
    for key_words, name in pairs.items():
        yield f"Name={name:12}{key_words[0]}"
        yield from (f"     {line}" for line in key_words[1:])
    yield from (
        "",
        _fields(first.radius_fm, 0),
        "FISSION" if is_fission else "TOTAL CROSS SECTION",
        *cards,
        "",
    )


def _pair(nuclide: Nuclide, channel: Channel) -> tuple[str, ...]:
    """The key-words of its particle pair. Of an exit pair, only the reduced mass and the charges' product matter."""
    masses, charges, spin = (1.0, nuclide.awr), (0, isotope_number(nuclide.name) // 1000), nuclide.spin
    if pair := channel.pair:
        masses, spin = pair.masses(nuclide.awr), abs(channel.spin - 0.5)
        charges = int(pair.charges > 0), round(pair.charges)
    shifts = channel.boundary is not None
    return (
        f"Particle a={'neutron' if channel.reaction is ReactionKind.ELASTIC else 'Other':14}Particle b=Other",
        f"Za={charges[0]:2}   Zb={charges[1]:2}   Pent={channel.has_barrier:d}   Shift={shifts:d}",
        f"Sa= 0.5   Sb={spin:4.1f}   Ma={masses[0] * NEUTRON_MASS:14.9f}   Mb={masses[1] * NEUTRON_MASS:14.9f}",
        *([f"Q={pair.q_value:.3f}"] if pair else []),
    )
