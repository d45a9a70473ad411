"""What a format declares about its columns, and the vocabulary that this gives for headings and titles."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, lru_cache

from .units import ABSOLUTE, PERCENT, RELATIVE, mentions, normalised, symbol, words

# The roles of words that name none of the quantities: they name an error, or something known to be none of them.
ERROR_ROLE, OTHER_ROLE = "error", "other"


def _any_word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


ERROR = _any_word(
    r"err(or|eur)?s?(bars?)?|unc|uncs|uncert\w*|uncorrelated|incert\w*|fehler|delta|pm|sd|sem|std(d?ev)?"
    r"|dev|deviations?|stat|statistical|sys|syst|systematic|(1|one) sig(ma)?|^u$"
)
STATISTICAL = _any_word(r"stat\w*|uncorrelated")
SYSTEMATIC = _any_word(r"sys\w*|correlated|norm\w*")
ONE_SIDED = _any_word(r"plus|minus|up|upper|down|hi|high|lo|low|lower|pos|neg")
# Columns that stand beside a measurement, and are not taken for it if another column can be.
BYSTANDER = _any_word(
    r"fit|fitted|initial|final|model|theo\w*|calc\w*|sim\w*|counts?|background|bkg|weights?|var|variance|resolution|loss"
    r"|channel|index|run|flags?|remarks?|comments?|notes?|ref|references?|source"
)
# Words that qualify a name or join a sentence, and say nothing else.
MODIFIER = _any_word(
    r"rel|relative|frac\w*|abs|absolute|total|standard|stat|statistical|sys|syst|systematic|upper|lower"
    r"|uncorrelated|measured|experimental|neutron|capture|radiative|fusion|resonance|level|incident|beam|lab|laboratory"
    r"|cm|c m|cent(re|er) of mass|(1|one) sig(ma)?"
)
_FILLER = _any_word(
    r"a|all|an|and|are|as|bars?|below|both|col|columns?|expressed|first|given|here|in|is|its|last|listed|minus"
    r"|note|of|on|only|per|plus|quoted|second|the|their|third|units?|values?|widths?|\d"
)
_RELATIVE = _any_word(r"rel|relative|frac|fractions?|fractional")
_ABSOLUTE = _any_word(r"abs|absolute")
# All that a heading may hold beside a name and a unit. Any other word may change what its numbers mean.
_HARMLESS = _any_word(
    r"meas|measured|exp|expt|exptl|experiment(al)?|obs|observed|data|val|values?|mean|av(g|erage|eraged)?"
    r"|corr|corrected|fit|fitted|initial|final|model|theo\w*|calc\w*|sim|simulated|tot|total|abs|absolute"
    r"|n|neutron|res|resonance|level|incident|kin|kinetic|lab|laboratory|c ?m|cent(re|er) of mass"
    r"|in|of|on|the|units?|widths?|(dimension|unit)less|hbar|ħ"
)
_HARMLESS_IN_ERROR = _any_word(r"[dus]|(?<=err )t|per|standard|bars?|estimated?|combined")
NUCLIDE = r"(?:\d{1,3} ?[A-Z][a-z]?|[A-Z][a-z]?-?\d{1,3})(?![A-Za-z\d])"
# What tells one measurement or column from another, and the ways to say that an error is 1σ.
_LABEL = re.compile(
    rf"(?<![^\W_]){NUCLIDE} ?[+_] ?{NUCLIDE}|(?<=[ _(])(?:\d{{2,3}}[A-Z][a-z]?|(?:[A-Z][a-z]|[UW])-?\d{{2,3}})\b"
    r"|[\d.]+ ?(?:[cmuμ]m|K)\b|(?i:run)[ _]?\d+|(?<=[^\W\d])1\b|68(?:\.\d+)? ?%(?: ?C\.?[LI]\b)?|k ?= ?1\b"
    r"|^(?i:col\w* ?)?\(?\d+ ?[:)]"
)
# What a table's columns are called when nobody has named them.
_PLACEHOLDER = re.compile(r"^(?:[a-dx-z]|(?:[vxc]|var|col|column|field|unnamed)(?: \d+)?)$")
_ARGUMENT = re.compile(r"(?:(?<=σ)|(?<=sigma)|(?<=\b[TYD]))\(E[\w.]*\)")  # as in σ(E)
_FUNCTION = _any_word(r"ln|lg|log|sqrt|times")


class Presence(Enum):
    """Whether a table must have a column. Without a header, all but NAMED ones are known by their order.

    >>> Quantity("energy", ("e",), errors=Presence.NAMED).presence
    <Presence.REQUIRED: 1>
    """

    REQUIRED = auto()
    OPTIONAL = auto()
    NAMED = auto()


@dataclass(frozen=True, eq=False)
class Quantity:
    """A column that a format wants.

    name: what messages call it.
    headings: patterns for whole words of its heading, in lower case; an earlier pattern wins over a later one.
    units: the factor to the format's own unit from each that is taken. The first is assumed where none is
        stated, and the earlier of two that differ in case is meant by "MEV".
    unlike: a pattern for the words of things that could be mistaken for it.
    errors: whether its 1σ errors are wanted.
    qualifiers: a pattern for further words that its heading may hold, and that leave it what it is.
    ceiling: what most of its values cannot exceed, in the format's own unit, unless the file states that unit.
    is_ratio: its heading may divide one thing by another.

    Quantities of one kind, such as two widths, share one `units` object.

    >>> Quantity("energy", ("energy|e",), {"eV": 1, "keV": 1e3}, unlike="time|tof").unit("KEV")
    'keV'
    """

    name: str
    headings: Sequence[str]
    units: Mapping[str, float] = field(default_factory=lambda: {"": 1.0})
    unlike: str = "(?!)"
    presence: Presence = Presence.REQUIRED
    errors: Presence | None = None
    qualifiers: str = "(?!)"
    ceiling: float = math.inf
    is_ratio: bool = False

    @property
    def default_unit(self) -> str:
        return next(iter(self.units))

    def unit(self, written: str) -> str | None:
        """The declared unit that is meant, if any."""
        if written in self.units:
            return written
        return next((unit for unit in self.units if unit.lower() == written.lower()), None)

    def rank(self, words: str) -> int | None:
        """Which of its `headings` is the first to name it in these words: 0 is its own name, and more is vaguer."""
        if self.lookalikes.search(words):
            return None
        return next((rank for rank, pattern in enumerate(self.patterns) if pattern.search(words)), None)

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [_any_word(pattern) for pattern in self.headings]

    @cached_property
    def lookalikes(self) -> re.Pattern[str]:
        return _any_word(self.unlike)


@dataclass(frozen=True)
class Heading:
    """A column's heading as `words` and `units`. In "σ ± error (%)", `error` is the part after the sign."""

    text: str = ""
    words: str = ""
    units: tuple[str, ...] = ()
    error: "Heading | None" = None

    @classmethod
    @lru_cache(1024)  # the search for a header asks for the same ones many times
    def of(cls, text: str) -> "Heading":
        whole = _ARGUMENT.sub("", normalised(text))
        name, _, after = whole.partition("±")
        value, error = cls._simple(text, name), cls._simple(text, after)
        if not (value.words and error.words):
            return cls._simple(text, whole)
        shared = tuple(unit for unit in error.units if unit != PERCENT)
        return cls(text, value.words, value.units or shared, error)

    @classmethod
    def _simple(cls, text: str, name: str) -> "Heading":
        found = [mention for mention in mentions(name) if mention.start or not mention.ambiguous]
        for mention in reversed(found):
            name = f"{name[: mention.start].rstrip('/ ')} {name[mention.end :]}"
        units = [symbol(mention.unit) for mention in found]
        if re.search(r"/u\b", name):  # as in "E/A (MeV)"
            name, units = name.replace("/u", ""), [f"{unit}/u" for unit in units or ["MeV"]]
        return cls(text, words(re.sub(r"[(\[] ?-? ?[)\]]", "", name)), tuple(units))


def relations(words: str) -> list[str]:
    """RELATIVE or ABSOLUTE, where the words call an error so."""
    words = re.sub(r"\b(not|than) \w+", "", words)
    return [name for name, pattern in ((RELATIVE, _RELATIVE), (ABSOLUTE, _ABSOLUTE)) if pattern.search(words)]


def _unmatched(words: str, patterns: Sequence[re.Pattern[str]]) -> list[str]:
    spans = (match.span() for pattern in patterns for match in pattern.finditer(words))
    matched = {place for span in spans for place in range(*span)}
    return [word[0] for word in re.finditer(r"\S+", words) if word.start() not in matched]


class Vocabulary:
    """What words mean in a table of these quantities."""

    def __init__(self, quantities: Sequence[Quantity]) -> None:
        self.quantities = quantities
        self.measured = [quantity for quantity in quantities if quantity.errors]
        # σ is a standard deviation, unless it is a cross section.
        self._error = ERROR if self.named("sigma") else re.compile(rf"{ERROR.pattern}|\bsig(ma)?s?\b")

    def named(self, words: str) -> list[Quantity]:
        return [quantity for quantity in self.quantities if quantity.rank(words) is not None]

    def best_named(self, words: str) -> list[Quantity]:
        """Only the neutron width in "neutron widths", and both widths in "widths"."""
        ranks = {quantity: quantity.rank(words) or 0 for quantity in self.named(words)}
        return [quantity for quantity, rank in ranks.items() if rank == min(ranks.values())]

    def count_named(self, words: str) -> int:
        """How many of the quantities occur anywhere in a longer text."""
        return sum(any(pattern.search(words) for pattern in one.patterns) for one in self.quantities)

    def error_of(self, words: str) -> str | None:
        """If the words name an error, those among them that say of what: "d sigma" gives "sigma"."""
        if self._error.search(words):
            return " ".join(self._error.sub("", words).split())
        if match := re.fullmatch(r"(?:d ?|[us] (?=\w{1,2}$)|u |sig(?:ma)? (?=\w{1,2}$))(.+)", words):
            return match[1] if self.named(match[1].split()[0]) or self._leads(match[1]) else None
        return None

    def is_derived(self, words: str) -> bool:
        """Whether it is a function of what it names, such as ln σ, E·σ or dσ/dE."""
        divides = bool(re.search(r"\bper d", words)) or self.is_ratio(words)
        wanted = any(quantity.is_ratio for quantity in self.named(words))
        return bool(_FUNCTION.search(words)) or (divides and not wanted)

    def is_ratio(self, words: str) -> bool:
        return bool(self.named(words.partition(" per ")[2]))

    def is_other(self, words: str) -> bool:
        """Whether it is known to be none of the quantities."""
        lookalike = any(quantity.lookalikes.search(words) for quantity in self.quantities)
        return lookalike or bool(BYSTANDER.search(words)) or self.is_derived(words)

    def role(self, words: str) -> str:
        """A quantity's name, ERROR_ROLE or OTHER_ROLE; empty for words that mean nothing here."""
        if self.error_of(words) is not None:
            return ERROR_ROLE
        if named := self.named(words):
            return named[0].name
        return OTHER_ROLE if self.is_other(words) else ""

    def knows(self, words: str) -> bool:
        """Whether every word is a name, or a word that joins or qualifies names."""
        patterns = [pattern for q in self.quantities for pattern in (q.lookalikes, *q.patterns)]
        unknown = _unmatched(words, [*patterns, self._error, MODIFIER, _RELATIVE, _FILLER])
        return all(word == "d" or self.error_of(word) for word in unknown)

    def left_over(self, text: str, quantity: Quantity, error_of: Heading | None = None) -> list[str]:
        """The words of a heading that are not known to be harmless. An error's may repeat those of its value."""
        heading = Heading.of(_LABEL.sub(" ", normalised(text)))
        known = [*quantity.patterns, _HARMLESS, _PLACEHOLDER]
        if error_of is None:
            return _unmatched(heading.words, [*known, _any_word(quantity.qualifiers)])
        known += [self._error, STATISTICAL, SYSTEMATIC, ONE_SIDED, _RELATIVE, _HARMLESS_IN_ERROR]
        known += [_any_word(f"d?(?:{name})") for name in (*quantity.headings, *error_of.words.split())]
        return _unmatched((heading.error or heading).words, known)

    def _leads(self, words: str) -> bool:
        return any(pattern.match(words) for quantity in self.quantities for pattern in quantity.patterns)
