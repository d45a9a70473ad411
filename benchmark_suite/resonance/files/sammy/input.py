"""An input file (.inp) taken apart, and the nuclides that it makes of a parameter file."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.isotopes import NEUTRON_MASS, standard_name
from benchmark_suite.resonance.files.levels import ParGroup
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Formalism, Nuclide

from .cards import Card, CardSet, Deck
from .commands import Collisions, Commands, read_commands
from .experiment import EXPERIMENT_CARDS, Conditions
from .groups import ListedGroup, read_groups
from .par import ParFile, read_par_file
from .target import TARGET_CARDS, WITHOUT_EFFECT, nuclides

_RADIUS = 1.45  # fm times the cube root of the compound nucleus's mass, where the case gives none

# The type of data, by its first five letters.
KINDS = {
    "TRANS": "transmission",
    "TOTAL": "total",
    "CAPTU": "capture-cross-section",
    "ABSOR": "absorption-cross-section",
    **dict.fromkeys(["ELAST", "SCATT"], "elastic-cross-section"),
    **dict.fromkeys(["FISSI", "REACT", "INELA"], "fission-cross-section"),
}

Parts = list[tuple[Nuclide, Ladder]]


@dataclass(frozen=True)
class InputFile:
    """`heading` has the element, its mass and the energy range, and `sample` the radius and the thickness."""

    heading: Card
    commands: Commands
    conditions: Conditions
    sample: Card
    data_type: Card
    groups: list[ListedGroup]
    card_sets: list[CardSet]

    def with_parameters(self, par: Path, parameters: ParFile) -> tuple[Parts, list[ParGroup | None]]:
        """Each nuclide with its levels, and what each group's number stands for. The cards change `conditions`."""
        groups = parameters.groups or self.groups
        if not groups:
            raise InputError(f"{self.heading.path}: no spin groups, and {par.name} has none either")
        apply_cards(self.card_sets + parameters.card_sets, groups, self.conditions)
        mass = self.heading.number(11, 20)
        radius = self.conditions.radius or _RADIUS * (NEUTRON_MASS + max(mass, 0)) ** (1 / 3)
        counts_reactions = "fission" in KINDS.get(self.data_type.key, "")
        parts, numbered = nuclides(
            groups, parameters.levels, mass, radius, self.commands.formalism, counts_reactions
        )
        if len(parts) == 1 and "-" in (name := standard_name(self.heading.word(1, 10))):
            parts = [(replace(parts[0][0], name=name), parts[0][1])]
        return parts, numbered


def read_input(path: Path) -> InputFile:
    deck, conditions = Deck(path), Conditions()
    deck.take("the title")
    heading = deck.take("the element and the energy range")
    commands = read_commands(deck.until_blank())
    pairs = deck.until_blank() if commands.particle_pairs else []
    if commands.broadening:
        conditions.read_broadening(deck)
    sample = deck.take("the radius and the thickness")
    conditions.radius, conditions.thickness = sample.numbers(2)
    data_type = deck.take("the type of data")
    return InputFile(heading, commands, conditions, sample, data_type, *_groups(deck, pairs, commands))


def input_beside(par: Path) -> Path | None:
    """The input file of the same stem, if there is one."""
    return next(filter(Path.is_file, map(par.with_suffix, (".inp", ".INP"))), None)


def read_parameters(par: Path) -> Parts:
    """The nuclides of a parameter file. They hold between EMIN and EMAX, if an input file beside it states those."""
    inp, parameters = input_beside(par), read_par_file(par, may_lack_levels=True)
    if inp is None:
        if not parameters.groups:
            raise InputError(
                f"{par}: it lists no spin groups, and there is no {par.stem}.inp beside it that does"
            )
        conditions = Conditions()
        apply_cards(parameters.card_sets, parameters.groups, conditions)
        return nuclides(parameters.groups, parameters.levels, 0.0, conditions.radius, Formalism.REICH_MOORE)[
            0
        ]
    given = read_input(inp)
    parts, _ = given.with_parameters(par, parameters)
    low, high = given.heading.numbers(2, first=21)
    with naming(inp):
        return [(replace(nuclide, limits=(low, high) if high else None), levels) for nuclide, levels in parts]


def _groups(deck: Deck, pairs: list[Card], commands: Commands) -> tuple[list[ListedGroup], list[CardSet]]:
    """The rest of the input file."""
    if "." in deck.top.word(1, 5):  # the target's spin, as old files have it, which SAMMY no longer reads
        deck.take("the spin groups")
    groups = [] if deck.top.is_title else read_groups(deck.until_blank(), pairs)
    deck.skip_blanks()
    if commands.collisions is not Collisions.THIN and not deck.top.is_title:
        deck.until_blank()  # the sample's size, which an infinite slab lacks
    return groups, deck.card_sets()


def apply_cards(card_sets: list[CardSet], groups: list[ListedGroup] | None, conditions: Conditions) -> None:
    """Later cards override earlier ones. Without groups, the levels come from an ENDF-6 file."""
    for title, cards in card_sets:
        if title.key in TARGET_CARDS and groups is not None:
            TARGET_CARDS[title.key](cards, groups)
        elif title.key in EXPERIMENT_CARDS:
            EXPERIMENT_CARDS[title.key](conditions, cards)
        elif title.key not in WITHOUT_EFFECT:
            raise title.refusal(f"the set of cards {title.text.strip().upper()[:60]!r}")
