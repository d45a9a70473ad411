"""What titles, comments and notes say about a table's numbers. What they say of anything else is harmless."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .header import PROSE
from .layout import SECOND_TABLE, Place, Remark
from .lines import fault, quoted
from .quantities import NUCLIDE, STATISTICAL, SYSTEMATIC, Quantity, Vocabulary, relations
from .units import PERCENT, RELATIVE, SCALING, SYMBOL, Mention, factor_in, mentions, normalised, symbol, words

NOT_ONE_SIGMA = re.compile(
    r"(?<![\w.])(?:[2-9]|1\.[1-9]\d*|two|three)[ _-]?(?:sigmas?|σ|s\.?d\b|standard dev\w*)"
    r"|(?<![\w.])9\d(?:\.\d+)? ?%(?: ?(?:c\.?[li]\b\.?|conf(?:idence)?(?: levels?| intervals?| limits?)?))?"
    r"|\bexpanded(?= unc| err)|\b(?:coverage factor(?: k| of)? ?[=:]?|k ?=) ?(?:[23]|1\.[1-9]\d*)\b"
    r"|\bfwhm\b|\bvariances?\b|\bsquared\b",
    re.IGNORECASE,
)
LIMIT = re.compile(r"\b(?:upper|lower)[ -](?:limit|bound)|^(?:[<>≤≥]|UL|limit)$", re.IGNORECASE)

# Most remarks have none of these, and need no further look.
_WORTH_READING = re.compile(
    rf"(?<![a-z]){SYMBOL}(?![a-z])|[km]ev|%|cent|pct|barn|volt|sec|angs|arbit|a\. ?u|\brel|frac|\babs|col"
    r"|(?:[x×*·/(\[]|by|of|in|times) ?1[0e.]|sigma|σ|dev|fwhm|varia|squar|expand"
    r"|\b(?:in|is|are|as)\b|\bk ?=|[/\[]|multipl|divi|scal|factor|norm|expon|power",
    re.IGNORECASE,
)
_NUMBER = r"(?<![\w.])\d+(?:\.\d*)?(?:(?:[eE]|\^|\*\*)[-+]?\d+)?(?!\w)"
# A key keeps its number, as in "scale = 1000".
_CLAUSE_END = re.compile(
    rf"([;!,]|(?i:(?<!rel)(?<!abs)(?<!sys)(?<!syst))\. (?=[A-Z])|[:=](?! ?{_NUMBER}(?:$|[,;)]))| - | with )"
)
_SCALING_FILLER = re.compile(r"\b(?:by|to|get|be|been|must|should|has|have|was|were|data|overall)\b")
_NO_FACTOR = re.compile(r"(?:norm\w*|scale) (?:err|unc)|\b[b-z] factor")  # an error's size, or an S factor
_DENIAL = re.compile(r"\bnot (?:in )?\S+ but ")
_DEFINITION = re.compile(r"(.+?)(?: (?:are|is|as) |=)(.+)")
# A short word where a unit would stand, as in "sigma in bn".
_LIKE_A_UNIT = re.compile(r"(.+)(?: in |\[)([a-z][\w/]{0,3})[\]. ]*")
# The unit of a key's own value, as in "Resolution (keV): 0.5", or an adjective, as in "the keV region".
_VALUE_FOLLOWS = re.compile(
    r"[)\]]?(?: ?[:=]? ?|[,;])[-+]?[\d.]+(?:[eE][-+]?\d+)?(?:$|[,;]| ?(?:[-–±]|to) ?\d)| (?:region|range|neutron)"
)
# No rule looks at these digits, so a log's lines that differ only in them are read once.
_SERIAL = re.compile(r"(?<![\d.])(?!10+\b)\d{3,}|(?<=\.\d)\d+")
_CONVERSION = re.compile(r"convert|original", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*†‡§]|\(?[a-z]\)|\^")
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


@dataclass(frozen=True)
class Statement:
    """That a quantity, or with `of_error` its error, is in a unit.

    source: who says so, for messages: an option, a heading or a remark, which is on `line`.
    firm: it is understood word for word, and is followed. Any other is refused if it would change the numbers.
    partial: it may hold for some rows alone, and so must agree with what holds for all.

    >>> Statement(Quantity("yield", ("y",)), "%", "--percent", of_error=True).firm
    True
    """

    quantity: Quantity
    unit: str
    source: str
    of_error: bool = False
    firm: bool = True
    partial: bool = False
    line: int = 0


class _Subject(NamedTuple):
    quantity: Quantity
    of_error: bool


class _Clause(NamedTuple):
    """Part of a remark with at most one unit. `words` are those other than the unit."""

    text: str
    words: str
    mention: Mention | None
    continues: bool  # the sentence of the clause before it


def statements(
    path: Path, remarks: Sequence[Remark], vocabulary: Vocabulary, unnamed: Sequence[Quantity]
) -> Iterator[Statement]:
    """What the remarks say about units. Refuses factors, errors that are not 1σ, and anything said to stand
    in place of an `unnamed` quantity, which is one that has no heading."""
    for remark in _distinct(remarks, lambda text: _SERIAL.sub("", text)):
        may_define = "=" in remark.text and vocabulary.count_named(words(remark.text.rpartition("=")[0]))
        if not (may_define or _WORTH_READING.search(remark.text)):
            continue
        source = f"the remark {quoted(remark.text)}"
        footnote = remark.place is Place.BELOW and bool(_FOOTNOTE.match(remark.text))
        partial = remark.place in (Place.AMONG, Place.BESIDE) or footnote
        text = normalised(_FOOTNOTE.sub("", remark.text, 1) if footnote else remark.text)
        text = _DENIAL.sub("", text)
        if quantity := _redefined(text, vocabulary):
            cause = f"describes something other than the {quantity.name}; convert it"
            raise fault(path, remark.line, f"{quoted(remark.text)} {cause}")
        earlier: list[_Subject] = []
        earlier_known = True
        for clause in _clauses(text):
            if cause := _unreadable(clause, text, vocabulary, unnamed):
                raise fault(path, remark.line, f"{quoted(remark.text)} {cause}")
            known, subjects = vocabulary.knows(clause.words), _subjects(clause.words, vocabulary)
            inherits = known and not subjects and clause.continues
            subjects = earlier if inherits else subjects
            firm = known and (earlier_known or not inherits)
            for (quantity, of_error), unit in _unknown_units(clause, vocabulary):
                yield Statement(quantity, unit, source, of_error, False, partial, remark.line)
            for unit in _units(clause, remark, known, bool(subjects), vocabulary):
                for subject, sure in _addressed(unit, subjects, known, inherits, vocabulary):
                    quantity, of_error = subject
                    yield Statement(quantity, unit, source, of_error, firm and sure, partial, remark.line)
            earlier, earlier_known = subjects, firm if subjects else known


def refuse_other_tables(path: Path, remarks: Sequence[Remark], vocabulary: Vocabulary) -> None:
    """Among the rows, a new list of columns or another system starts a table of its own."""
    systems: set[str] = set()
    for remark in _distinct(remarks):
        inside = remark.place in (Place.AMONG, Place.BESIDE)
        named = _systems(remark)
        new_system = inside and named - systems and (systems or remark.place is Place.AMONG)
        if new_system or (remark.place is Place.AMONG and listed_roles(remark.text, vocabulary)):
            raise fault(path, remark.line, f"{quoted(remark.text)} starts a second table; {SECOND_TABLE}")
        if remark.place is not Place.BELOW:
            systems |= named
        if remark.place is not Place.BESIDE and _CALLED_A_LIMIT.search(remark.text):
            cause = "says that some values are limits; remove their rows, and this line"
            raise fault(path, remark.line, f"{quoted(remark.text)} {cause}")


def reports_failure(text: str) -> bool:
    """Whether it reads like a program's error message."""
    return bool(_FAILURE.search(text))


def listed_roles(text: str, vocabulary: Vocabulary) -> list[str]:
    """The roles of the columns in their order, if the text reads like a header."""
    if PROSE.search(text) or vocabulary.count_named(words(text)) < 2:
        return []
    tokens = re.findall(r"[^\s,;|]+", normalised(text))
    roles = [vocabulary.role(words(token)) for token in tokens]
    distinct = list(dict.fromkeys(filter(None, roles)))
    return distinct if len(set(distinct) - {"other"}) > 2 else []


def _distinct(remarks: Sequence[Remark], key: Callable[[str], str] = str) -> list[Remark]:
    first: dict[tuple[str, Place], Remark] = {}
    for remark in remarks:
        first.setdefault((key(remark.text), remark.place), remark)
    return list(first.values())


def _systems(remark: Remark) -> set[str]:
    """Each in one spelling. Beside a row, a system counts only as a label, and not within a sentence."""
    text = remark.text if remark.text.isascii() else normalised(remark.text)
    found = [match[0] for match in _SYSTEM.finditer(text)]
    if remark.place is Place.BESIDE:
        found = [system for system in found if re.fullmatch(rf"(?:[^:]*: )?{re.escape(system)}", text)]
    return {"+".join(sorted(re.findall(r"\d+", system))) for system in found}


def _clauses(text: str) -> Iterator[_Clause]:
    """Cut at punctuation, and after each unit that another follows."""
    units = [mention for mention in mentions(text) if not _VALUE_FOLLOWS.match(text, mention.end)]
    ends = [*_CLAUSE_END.finditer(text)]
    start, continues, remaining = 0, False, iter(units)
    mention = next(remaining, None)
    for end, punctuation in [*((end.start(), end[0]) for end in ends), (len(text), "")]:
        while mention and mention.start < end:
            following = next(remaining, None)
            stop = mention.end if following and following.start < end else end
            rest = f"{text[start : mention.start]} {text[mention.end : stop]}"
            yield _Clause(text[start:stop], words(rest), mention, continues)
            start, mention, continues = stop, following, False
        if start < end:
            yield _Clause(text[start:end], words(text[start:end]), None, continues)
        start, continues = end + len(punctuation), punctuation.strip() in (",", ":", "=", "-")


def _subjects(text: str, vocabulary: Vocabulary) -> list[_Subject]:
    """Of "energies and relative errors", the energy and the error of whatever has errors."""
    subjects = []
    for part in text.split(" and "):
        stems = [vocabulary.error_of(words) for words in (part, *part.split())]
        stem = next((stem for stem in stems if stem is not None), None)
        named = vocabulary.best_named(part if stem is None else stem)
        if stem is not None:
            subjects += [_Subject(quantity, True) for quantity in named or vocabulary.measured]
        else:
            subjects += [_Subject(quantity, False) for quantity in named]
    return subjects


def _units(
    clause: _Clause, remark: Remark, known: bool, has_subject: bool, vocabulary: Vocabulary
) -> list[str]:
    """Those that the clause states, as opposed to those that it merely contains."""
    if SYSTEMATIC.search(clause.words) and not STATISTICAL.search(clause.words):
        return []
    # "Relative errors of 5%" gives their size.
    sized = re.search(r"\d ?%|\d\.\d", clause.text)
    ratio = known and vocabulary.error_of(clause.words) is not None and vocabulary.is_ratio(clause.words)
    units = [] if sized else relations(RELATIVE if ratio else clause.words)
    mention = clause.mention
    if not mention or re.search(rf"\bnot (?:in )?\W?{re.escape(mention.unit)}", clause.text):
        return units
    if known:
        alone = remark.place is Place.ABOVE and not clause.words  # as in a row of units
        in_context = mention.unit.islower() and (has_subject or "unit" in remark.text.lower() or alone)
        stated = not mention.ambiguous or in_context
    elif mention.unit.lower() == "b":
        stated = mention.introduced and has_subject
    else:
        closes = clause.text.rstrip(" .)]").endswith(mention.unit) and not mention.ambiguous
        stated = mention.introduced or closes or mention.unit == PERCENT
    return [*units, symbol(mention.unit)] if stated else units


def _unknown_units(clause: _Clause, vocabulary: Vocabulary) -> list[tuple[_Subject, str]]:
    """Where all is understood but the word in a unit's place."""
    if clause.mention or not (match := _LIKE_A_UNIT.fullmatch(clause.text)):
        return []
    before, unit = words(match[1]), match[2]
    if not vocabulary.knows(before) or vocabulary.knows(words(unit)) or SYSTEMATIC.search(before):
        return []
    return [(one, unit) for one in _subjects(before, vocabulary) if one.of_error or one.quantity.default_unit]


def _redefined(text: str, vocabulary: Vocabulary) -> Quantity | None:
    """One that is said to be what it could be mistaken for, as in "neutron widths are 2g Gn"."""
    for match in filter(None, map(_DEFINITION.fullmatch, re.split(r"[,;]|\. ", text))):
        name, meaning = words(match[1]), words(re.sub(rf"\b{SYMBOL}\b", "", match[2]))
        for quantity in vocabulary.best_named(name):
            if quantity.lookalikes.search(meaning) and vocabulary.knows(f"{name} {meaning}"):
                return quantity
    return None


def _addressed(
    unit: str, subjects: Sequence[_Subject], known: bool, inherited: bool, vocabulary: Vocabulary
) -> list[tuple[_Subject, bool]]:
    """Who a unit is meant for, and whether that is sure."""
    relation = unit == PERCENT or bool(relations(unit))
    fitting = [s for s in subjects if (relation and s.of_error) or s.quantity.unit(unit)]
    if fitting:
        return [(subject, True) for subject in fitting]
    if subjects and known and not inherited and not relation:
        return [(subject, True) for subject in subjects]  # to be refused, as a unit that they cannot have
    if relation:
        unowned = known and not subjects
        return [(_Subject(quantity, True), False) for quantity in vocabulary.measured if unowned]
    takers = [quantity for quantity in vocabulary.quantities if quantity.unit(unit)]
    return [(_Subject(quantity, False), len(takers) == 1) for quantity in takers]


def _unreadable(clause: _Clause, line: str, vocabulary: Vocabulary, unnamed: Sequence[Quantity]) -> str:
    """Why the clause forbids reading the numbers as they stand, if it does."""
    if vocabulary.measured and _is_not_one_sigma(clause, line, vocabulary):
        return "says that the errors are not 1σ; give standard deviations"
    if _is_factor(clause, vocabulary) and not _CONVERSION.search(line):
        return "puts a factor on the numbers; give them without it"
    if (clause.mention or re.search(r"\bcol", clause.words)) and vocabulary.knows(clause.words):
        for quantity in unnamed:
            if quantity.lookalikes.search(clause.words):
                return f"describes something other than the {quantity.name}; convert it, or add a header"
    return ""


def _is_not_one_sigma(clause: _Clause, line: str, vocabulary: Vocabulary) -> bool:
    """Some levels, such as "95% confidence", can only be those of errors. A bare "95%" is none."""
    level = NOT_ONE_SIGMA.search(clause.text)
    if not level or level[0].endswith("%"):
        return False
    rest = re.sub(r"\b(at|level|to|correspond)\b", "", words(NOT_ONE_SIGMA.sub(" ", clause.text)))
    about_errors = any(s.of_error for s in _subjects(words(line.replace(level[0], " ")), vocabulary))
    return vocabulary.knows(rest) and (about_errors or bool(re.search(r"(?i)%|coverage|sigma|σ", level[0])))


def _is_factor(clause: _Clause, vocabulary: Vocabulary) -> bool:
    """As in "sigma x 1e-3", or a word for scaling with a number other than 1, where the rest is understood."""
    text = re.sub(rf"\b{SYMBOL}\b", "", clause.text)
    if factor := factor_in(clause.text):
        rest = words(text.replace(factor, " "))
        if " by " in factor or (vocabulary.knows(rest) and _subjects(rest, vocabulary)):
            return True
    rest = words(re.sub(_NUMBER, " ", text))
    changes = any(not re.fullmatch(r"1(\.0*)?", number) for number in re.findall(_NUMBER, text))
    if not (changes and SCALING.search(rest)) or "%" in text or _NO_FACTOR.search(rest):
        return False
    return vocabulary.knows(_SCALING_FILLER.sub("", SCALING.sub("", rest)))
