"""A parameter file (.par) taken apart: any spin groups, its levels, and the sets of cards after them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.parsing import fortran_number
from benchmark_suite.tables.remarks import reports_failure

from .cards import Card, CardSet, Deck
from .groups import ListedGroup, read_groups

FIELD, FIELDS = 11, 5  # the columns of each number on a level's card, and their count
GROUP = 66, 67
MEV = 1e-3
FUDGE = 0.1  # the relative uncertainty of a varied parameter, where the file gives none

_GROUP_NUMBER = re.compile(r"-?[0-9]+")
_LEVELS_TITLE = re.compile(r"resonances?( parameters)?( are listed next| follow)?", re.IGNORECASE)


class ListedLevel(NamedTuple):
    """All in eV, with a signed width for each channel. `group` counts from 1."""

    card: Card
    group: int
    energy: float
    capture_width: float
    widths: tuple[float, ...]


@dataclass(frozen=True)
class ParFile:
    """`groups` is empty unless the file starts with its quantum numbers."""

    groups: list[ListedGroup]
    levels: list[ListedLevel]
    fudge: float
    card_sets: list[CardSet]


def read_par_file(path: Path, may_lack_levels: bool = False) -> ParFile:
    """Levels of a negative group are left out, as SAMMY leaves them.

    Text that follows no level is refused as a program's message, unless the caller checks each set of cards.
    """
    deck, groups = Deck(path), []
    if deck.top.key == "PARTI":
        pairs = deck.until_blank()[1:]
        if (title := deck.take("the spin groups")).key != "SPIN ":
            raise title.error("expected the title SPIN GROUPS after the particle pairs")
        groups = read_groups(deck.until_blank(), pairs)
    if deck.top.key == "RESON":
        title = deck.take("the levels")
        if reports_failure(title.text) or (
            deck.top.is_blank and not _LEVELS_TITLE.fullmatch(title.text.strip())
        ):
            raise _not_levels(title)
    cards = deck.until_blank()
    if not (cards or deck or path.stat().st_size):
        raise InputError(f"{path}: the file is empty; a ladder without levels is one blank line")

    deck.skip_blanks()
    fudge = FUDGE
    if _GROUP_NUMBER.fullmatch(deck.top.word(*GROUP)) and not deck.top.is_title:
        raise deck.top.error("a level follows the blank line that ends the list")
    if deck and not deck.top.is_title:
        card = deck.take("the fudge factor")
        fudge = fortran_number(card.text.split()[0], path, card.line) or FUDGE
    card_sets = deck.card_sets()
    for card in (card for title, others in card_sets for card in (title, *others)):
        if reports_failure(card.text) or not (cards or may_lack_levels):
            raise _not_levels(card)
    return ParFile(groups, [level for level in _levels(cards) if level.group >= 0], fudge, card_sets)


def _levels(cards: Sequence[Card]) -> Iterator[ListedLevel]:
    rest = iter(cards)
    for card in rest:
        if not _GROUP_NUMBER.fullmatch(card.word(*GROUP)):
            raise card.error(f"expected a spin-group number in columns {GROUP[0]}-{GROUP[1]}")
        (energy, *widths), last = _numbers(card), card
        while last.word(GROUP[1] + 1, 80).startswith("-"):  # the widths go on
            if (following := next(rest, None)) is None:
                raise last.error(
                    "the negative number at the end of the line announces a further line of widths"
                )
            widths, last = widths + _numbers(following), following
        capture, *channels = (width * MEV for width in widths)
        yield ListedLevel(card, card.integer(*GROUP), energy, capture, tuple(channels))


def _numbers(card: Card) -> list[float]:
    fields = (card.word(start, start + FIELD - 1) or "0" for start in range(1, FIELDS * FIELD, FIELD))
    return [fortran_number(field, card.path, card.line) for field in fields]


def _not_levels(card: Card) -> InputError:
    return card.error(f"expected levels, but found {card.text.strip()[:70]!r}")
