"""SAMMY's files are decks of cards, with fields in fixed columns. These count from 1, as in its manual."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.files.parsing import fortran_number

FIELD = 10  # columns of most numbers
_WHOLE = re.compile(r"[-+]?[0-9]+")


class Card(NamedTuple):
    """A line of a file."""

    path: Path
    line: int
    text: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def refusal(self, what: str) -> InputError:
        """For something that would change the curve."""
        return self.error(f"{what} is not implemented")

    def word(self, first: int, last: int) -> str:
        return self.text[first - 1 : last].strip().upper()

    def number(self, first: int, last: int) -> float:
        """Zero where the columns are blank."""
        field = self.word(first, last)
        if _WHOLE.fullmatch(field) and int(field):
            raise self.error(
                f"{field} in columns {first}-{last} needs a decimal point, or SAMMY would imply one"
            )
        return fortran_number(field or "0", self.path, self.line)

    def numbers(self, count: int, first: int = 1, width: int = FIELD) -> list[float]:
        return [self.number(start, start + width - 1) for start in range(first, first + count * width, width)]

    def integer(self, first: int, last: int) -> int:
        field = self.word(first, last) or "0"
        if not _WHOLE.fullmatch(field):
            raise self.error(f"expected a whole number in columns {first}-{last}, but found {field!r}")
        return int(field)

    def integers(self, first: int, last: int = 80, width: int = 2) -> list[int]:
        """Those up to the last that is not blank."""
        end = len(self.text[:last].rstrip())
        return [self.integer(start, start + width - 1) for start in range(first, end + 1, width)]

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def is_title(self) -> bool:
        return self.text.lstrip()[:1].isalpha()

    @property
    def key(self) -> str:
        """The five letters by which SAMMY knows a title."""
        return self.text.lstrip()[:5].upper()


class CardSet(NamedTuple):
    """A title, and the cards under it down to a blank one."""

    title: Card
    cards: list[Card]


class Deck:
    """A file's cards, taken from the top."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._cards = [Card(path, n, text) for n, text in enumerate(read_text(path).split("\n"), 1)][::-1]

    def __bool__(self) -> bool:
        return bool(self._cards)

    @property
    def top(self) -> Card:
        """The next card, which stays there. Beyond the end, cards are blank."""
        return self._cards[-1] if self._cards else Card(self.path, 0, "")

    def take(self, what: str) -> Card:
        if not self._cards:
            raise InputError(f"{self.path}: it ends where {what} should be")
        return self._cards.pop()

    def until_blank(self) -> list[Card]:
        """The cards above the next blank one, which is dropped."""
        cards = []
        while self._cards and not (card := self._cards.pop()).is_blank:
            cards.append(card)
        return cards

    def skip_blanks(self) -> None:
        while self._cards and self.top.is_blank:
            self._cards.pop()

    def card_sets(self) -> list[CardSet]:
        """All that is left."""
        found = []
        self.skip_blanks()
        while self:
            title, *cards = self.until_blank()
            if not title.is_title:
                raise title.error(
                    f"expected the title of a set of cards, but found {title.text.strip()[:50]!r}"
                )
            found.append(CardSet(title, cards))
            self.skip_blanks()
        return found
