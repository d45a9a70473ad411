"""Units in a heading, a title or a cell, and the words around them."""

import re
import unicodedata
from typing import NamedTuple

# The ways in which an error can relate to its value, besides having a unit of its own.
PERCENT, RELATIVE, ABSOLUTE = "%", "relative", "absolute"

# More units than any format takes: one that is known but does not fit is refused, and not overlooked.
SYMBOL = r"(?i:[kmgtuμµ]?eV|[kmuμµnp]?b|barn|[fc]m\^?2|[mnpuμµ]s|sec|Å|arb)"

_SPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), symbol)
    for pattern, symbol in (
        (r"\+/?-|\\pm\b", "±"),
        (r"per[ -]?cent(ages?)?(?![a-z])|(?<![a-z])pct(?![a-z])", "%"),
        (r"(?<![a-z])(milli[ -]?|m)barns?", "mb"),
        (r"(?<![a-z])(micro[ -]?|mu ?|μ ?|u)b(arns?)?(?![a-z])", "ub"),
        (r"(?<![a-z])(nano[ -]?|n)barns?", "nb"),
        (r"(?<![a-z])(pico[ -]?|p)barns?", "pb"),
        (r"(?<![a-z])barns(?![a-z])", "barn"),
        (r"kilo[ -]?(?=e(lectron|v))", "k"),
        (r"mega[ -]?(?=e(lectron|v))", "M"),
        (r"milli[ -]?(?=e(lectron|v))", "m"),
        (r"electron[ -]?volts?", "eV"),
        (r"(milli|micro|nano|[muμn])?sec(ond)?s?(?![a-z])(?<!xsec)(?<!xsecs)|(?<=[(\[])s(?=[)\]])", "sec"),
        (r"angstroms?", "Å"),
        (r"arbitrary|(?<![a-z])a\. ?u\.", "arb"),
        (r"(?<![a-z])A[ ·.*]?([kMG]eV)", r"\1/u"),
        (r"(\s?/\s?|[ _]per[ _])(u|a|amu|nucl|nucleon)(?![a-z])|(?<=eV)/n(?![a-z])", "/u"),
        (r"[ _]per[ _]", "/"),
    )
]
_UNIT = re.compile(
    rf"(?:(?<![^\W\d_]){SYMBOL}|(?<=[Eeyn])(?i:[km]eV)|[kMm]eV|(?<=E)eV)(?:\s?/\s?(?:u|sr|{SYMBOL}))?(?![^\W_])|%"
)
# These are also initials, elements, countries and the panels of figures.
_AMBIGUOUS = re.compile(r"[knp]?b|[mnpu]s", re.IGNORECASE)
_INITIAL = re.compile(r"B\. ?[A-Z]")
_INTRODUCTION = re.compile(r"(?:[(\[/]|\bin|\bunits?(?: of|\s?[:=])?)\s?$", re.IGNORECASE)
_POWER = r"(?:10(?:\^|\*\*)[({]?[-+−]?\d+|10[-−]\d\b|1(?:\.0)?e[-+]?\d+|10+\b(?!\.\d))"
_FACTOR = re.compile(
    rf"(?:[×*·/]|(?<![a-z])x|\b(?:times|units of|(?:multiplied|divided|scaled) by(?: a factor of)?))\s?{_POWER}"
    rf"|(?<![\d.]){_POWER}\s?(?:[×*·]|x\b)"
    rf"|(?:[(\[]|\bin )\s?{_POWER}\s?(?=[)\]]|{SYMBOL}\b)",
    re.IGNORECASE,
)
# Words for a factor. They count only where all the words around them are understood.
SCALING = re.compile(
    r"\b(?:multipl\w+|divi[ds]\w+|(?:re)?scal(?:e|ed|ing)|(?:scale)?factor|norm|normali[sz]ation|exponent"
    r"|power of (?:ten|10))\b"
)
_WORD_BREAK = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)|(?<=\d)(?=[a-zA-Z])|(?i:(?<=[a-z])(?=(?:err(?:or)?|unc)\b))"
)
_SIGNS = str.maketrans(
    {"σ": " sigma ", "δ": " delta ", "∆": " delta ", "γ": " gamma ", "±": " pm ", "+": " plus ", "/": " per "}
    | dict.fromkeys("*×·", " times ")
)


class Mention(NamedTuple):
    """A unit at `text[start:end]`. It is `introduced` by a bracket, a slash, "in" or "units"."""

    unit: str
    start: int
    end: int
    introduced: bool

    @property
    def ambiguous(self) -> bool:
        return not self.introduced and bool(_AMBIGUOUS.fullmatch(self.unit))


def normalised(text: str) -> str:
    """With single spaces, plain characters and one spelling for each unit. The other functions take this."""
    text = re.sub(r"(?<=10)(?=[⁻⁺⁰¹²³⁴-⁹])", "^", " ".join(text.split()))
    text = re.sub(r"[${}]|\\(?:rm|text|mathrm|,)", "", unicodedata.normalize("NFKC", text))
    for spelling, symbol in _SPELLINGS:
        text = spelling.sub(symbol, text)
    return " ".join(text.replace("\\", " ").split())


def mentions(text: str) -> list[Mention]:
    """The units in a text, but for those of a number, as in "3 mm at 20 keV" or "68%"."""
    found = []
    for match in _UNIT.finditer(text):
        before = text[max(0, match.start() - 12) : match.start()]
        bracketed = before.endswith(("(", "["))
        name = (match[0] in ("Pb", "Nb") and not bracketed) or _INITIAL.match(text, match.start())
        if name or re.search(r"\d[ -]?$", before):
            continue
        introduced = bool(_INTRODUCTION.search(before))
        found.append(Mention(match[0], match.start(), match.end(), introduced))
    return found


def symbol(unit: str) -> str:
    """As formats declare it. Letter case is kept, since it tells meV from MeV."""
    return re.sub(r"(?i)barn", "b", re.sub(r"[\s^]", "", re.sub("[μµ]", "u", unit)))


def factor_in(text: str) -> str:
    """A power of ten as in "σ × 1000", if any. Authors disagree on which way it goes, so it is never applied."""
    match = _FACTOR.search(text)
    return match[0] if match else ""


def words(text: str) -> str:
    """Lower-case words between single spaces, which is what the patterns of names are matched against.

    >>> words("Δσ_fus/σ"), words("sigmaErr+")
    ('delta sigma fus per sigma', 'sigma err plus')
    """
    text = re.sub(r"^\W?-|-\W?$", " minus ", text.strip())
    return " ".join(re.findall(r"[^\W_]+", _WORD_BREAK.sub(" ", text).casefold().translate(_SIGNS)))
