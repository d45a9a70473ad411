"""Remarks that forbid reading a table as it stands: they start another, or give its numbers another meaning."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .clauses import NUMBER, Clause, subjects_in
from .layout.grid import SECOND_TABLE, Place, Remark
from .layout.headings import PROSE
from .lines import fault, quoted
from .quantities import NUCLIDE, OTHER_ROLE, Quantity, Vocabulary
from .units import SCALING, SYMBOL, factor_in, normalised, words

NOT_ONE_SIGMA = re.compile(
    r"(?<![\w.])(?:[2-9]|1\.[1-9]\d*|two|three)[ _-]?(?:sigmas?|σ|s\.?d\b|standard dev\w*)"
    r"|(?<![\w.])9\d(?:\.\d+)? ?%(?: ?(?:c\.?[li]\b\.?|conf(?:idence)?(?: levels?| intervals?| limits?)?))?"
    r"|\bexpanded(?= unc| err)|\b(?:coverage factor(?: k| of)? ?[=:]?|k ?=) ?(?:[23]|1\.[1-9]\d*)\b"
    r"|\bfwhm\b|\bvariances?\b|\bsquared\b",
    re.IGNORECASE,
)
LIMIT = re.compile(r"\b(?:upper|lower)[ -](?:limit|bound)|^(?:[<>≤≥]|UL|limit)$", re.IGNORECASE)

_SCALING_FILLER = re.compile(r"\b(?:by|to|get|be|been|must|should|has|have|was|were|data|overall)\b")
_NO_FACTOR = re.compile(r"(?:norm\w*|scale) (?:err|unc)|\b[b-z] factor")  # an error's size, or an S factor
_DEFINITION = re.compile(r"(.+?)(?: (?:are|is|as) |=)(.+)")
_CONVERSION = re.compile(r"convert|original", re.IGNORECASE)  # a factor that has been applied already
_LEVEL_FILLER = re.compile(r"\b(at|level|to|correspond)\b")
_LEVEL_OF_ERRORS = re.compile(r"%|coverage|sigma|σ", re.IGNORECASE)
_CALLED_A_LIMIT = re.compile(
    r"(?:\bis an?|\bare|^\W{1,3}|^\(?\w\)?) ?(?:only )?(?:upper|lower) limit", re.IGNORECASE
)
_FAILURE = re.compile(
    r"error\s*(?::|!|stop|$)|\b(?:traceback|exception|fatal|segmentation|abort\w*|fail\w*|killed|diverged"
    r"|(?:no|not) converge\w*)\b",
    re.IGNORECASE,
)
# Alone, it must not be a run's label such as "R12" or "2B".
_LONE_NUCLIDE = r"\d{2,3} ?[A-Z][a-z]?|(?:[A-Z][a-z]|[UW])-?\d{2,3}"
_SYSTEM = re.compile(
    rf"(?<![\w.]){NUCLIDE} ?\+ ?{NUCLIDE}"
    rf"|^(?i:(?:target|sample|isotope|nuclide):? )?(?:{_LONE_NUCLIDE})(?: target| sample)?$"
)


def refuse_other_tables(path: Path, remarks: Sequence[Remark], vocabulary: Vocabulary) -> None:
    """Among the rows, a new list of columns or another system starts a table of its own. Refuses limits too."""
    systems: set[str] = set()
    for remark in distinct(remarks):
        named = _systems(remark)
        if _starts_a_table(remark, named, systems, vocabulary):
            raise fault(path, remark.line, f"{quoted(remark.text)} starts a second table; {SECOND_TABLE}")
        if remark.place is not Place.BELOW:
            systems |= named
        if remark.place is not Place.BESIDE and _CALLED_A_LIMIT.search(remark.text):
            cause = "says that some values are limits; remove their rows, and this line"
            raise fault(path, remark.line, f"{quoted(remark.text)} {cause}")


def other_meaning(
    text: str, clauses: Sequence[Clause], vocabulary: Vocabulary, unnamed: Sequence[Quantity]
) -> str:
    """Why a normalised remark forbids reading the numbers as they stand, as the end of a sentence; or nothing.

    An `unnamed` quantity has no heading, so the remarks alone can say that its column is something else.
    """
    if redefined := _redefined(text, vocabulary):
        return f"describes something other than the {redefined.name}; convert it"
    for clause in clauses:
        if vocabulary.measured and _is_not_one_sigma(clause, text, vocabulary):
            return "says that the errors are not 1σ; give standard deviations"
        if _is_factor(clause, vocabulary) and not _CONVERSION.search(text):
            return "puts a factor on the numbers; give them without it"
        describes_a_column = clause.mention or re.search(r"\bcol", clause.words)
        if describes_a_column and vocabulary.knows(clause.words):
            for quantity in unnamed:
                if quantity.lookalikes.search(clause.words):
                    return f"describes something other than the {quantity.name}; convert it, or add a header"
    return ""


def reports_failure(text: str) -> bool:
    """Whether it reads like a program's error message."""
    return bool(_FAILURE.search(text))


def listed_roles(text: str, vocabulary: Vocabulary) -> list[str]:
    """The roles of the columns in their order, if the text reads like a header: it has three, and is no sentence."""
    if PROSE.search(text) or vocabulary.count_named(words(text)) < 2:
        return []
    tokens = re.findall(r"[^\s,;|]+", normalised(text))
    roles = list(dict.fromkeys(filter(None, (vocabulary.role(words(token)) for token in tokens))))
    return roles if len(set(roles) - {OTHER_ROLE}) > 2 else []


def distinct(remarks: Sequence[Remark], key: Callable[[str], str] = str) -> list[Remark]:
    """In each place, the first of those whose texts have the same `key`."""
    first: dict[tuple[str, Place], Remark] = {}
    for remark in remarks:
        first.setdefault((key(remark.text), remark.place), remark)
    return list(first.values())


def _starts_a_table(remark: Remark, named: set[str], earlier: set[str], vocabulary: Vocabulary) -> bool:
    """`named` are the remark's systems, and `earlier` those of the remarks before it."""
    if remark.place is Place.AMONG:
        return bool(named - earlier or listed_roles(remark.text, vocabulary))
    # The first label beside a row is that of all rows.
    return remark.place is Place.BESIDE and bool(earlier and named - earlier)


def _systems(remark: Remark) -> set[str]:
    """Each by its mass numbers, as "16+208". Beside a row, a system counts only as a label, and not in a sentence."""
    text = remark.text if remark.text.isascii() else normalised(remark.text)
    found = [match[0] for match in _SYSTEM.finditer(text)]
    if remark.place is Place.BESIDE:
        found = [system for system in found if re.fullmatch(rf"(?:[^:]*: )?{re.escape(system)}", text)]
    return {"+".join(sorted(re.findall(r"\d+", system))) for system in found}


def _redefined(text: str, vocabulary: Vocabulary) -> Quantity | None:
    """One that is said to be what it could be mistaken for, as in "neutron widths are 2g Gn"."""
    for match in filter(None, map(_DEFINITION.fullmatch, re.split(r"[,;]|\. ", text))):
        name, meaning = words(match[1]), words(re.sub(rf"\b{SYMBOL}\b", "", match[2]))
        for quantity in vocabulary.best_named(name):
            if quantity.lookalikes.search(meaning) and vocabulary.knows(f"{name} {meaning}"):
                return quantity
    return None


def _is_not_one_sigma(clause: Clause, text: str, vocabulary: Vocabulary) -> bool:
    """Some levels, such as "95% confidence", can only be those of errors. Others, such as "FWHM", count where
    the remark's whole `text` speaks of errors. A bare "95%" is none."""
    level = NOT_ONE_SIGMA.search(clause.text)
    if not level or level[0].endswith("%"):
        return False
    rest = _LEVEL_FILLER.sub("", words(NOT_ONE_SIGMA.sub(" ", clause.text)))
    subjects = subjects_in(words(text.replace(level[0], " ")), vocabulary)
    is_of_errors = bool(_LEVEL_OF_ERRORS.search(level[0])) or any(subject.of_error for subject in subjects)
    return is_of_errors and vocabulary.knows(rest)


def _is_factor(clause: Clause, vocabulary: Vocabulary) -> bool:
    text = re.sub(rf"\b{SYMBOL}\b", "", clause.text)
    # A power of ten: "multiplied by 1000", or one beside a quantity, as in "sigma x 1e-3".
    if factor := factor_in(clause.text):
        rest = words(text.replace(factor, " "))
        if " by " in factor or (vocabulary.knows(rest) and subjects_in(rest, vocabulary)):
            return True
    # A word for scaling with any number but 1, as in "scale factor = 2.5", where the rest is understood.
    rest = words(re.sub(NUMBER, " ", text))
    changes = any(not re.fullmatch(r"1(\.0*)?", number) for number in re.findall(NUMBER, text))
    if not (changes and SCALING.search(rest)) or "%" in text or _NO_FACTOR.search(rest):
        return False
    return vocabulary.knows(_SCALING_FILLER.sub("", SCALING.sub("", rest)))
