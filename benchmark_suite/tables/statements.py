"""What titles, comments and notes say about units. What they say of anything else is harmless.

docs/tables.md lists the kinds of remark under "Units". `measures` weighs the statements against the headings.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .clauses import Clause, Subject, clauses_of, subjects_in
from .layout.grid import Place, Remark
from .lines import fault, quoted
from .quantities import STATISTICAL, SYSTEMATIC, Quantity, Vocabulary, relations
from .remarks import distinct, other_meaning
from .units import PERCENT, RELATIVE, SYMBOL, normalised, symbol, words

# A quick look for whatever a rule here or in `other_meaning` needs. Most remarks have none of it.
_WORTH_READING = re.compile(
    rf"(?<![a-z]){SYMBOL}(?![a-z])|[km]ev|%|cent|pct|barn|volt|sec|angs|arbit|a\. ?u|\brel|frac|\babs|col"
    r"|(?:[x×*·/(\[]|by|of|in|times) ?1[0e.]|sigma|σ|dev|fwhm|varia|squar|expand"
    r"|\b(?:in|is|are|as)\b|\bk ?=|[/\[]|multipl|divi|scal|factor|norm|expon|power",
    re.IGNORECASE,
)
# No rule looks at these digits, so a log's lines that differ only in them are read once.
_SERIAL = re.compile(r"(?<![\d.])(?!10+\b)\d{3,}|(?<=\.\d)\d+")
_FOOTNOTE = re.compile(r"[*†‡§]|\(?[a-z]\)|\^")
_DENIAL = re.compile(r"\bnot (?:in )?\S+ but ")
_SIZE = re.compile(r"\d ?%|\d\.\d")
# A short word where a unit would stand, as in "sigma in bn".
_LIKE_A_UNIT = re.compile(r"(.+)(?: in |\[)([a-z][\w/]{0,3})[\]. ]*")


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


class _Topic(NamedTuple):
    """What a clause is about.

    understood: the vocabulary knows each of its words.
    inherited: it names nobody, and goes on with the subjects of the clause before, as in "errors: in percent".
    firm: it is understood, and so is the clause that named its subjects.
    """

    subjects: Sequence[Subject] = ()
    understood: bool = True
    inherited: bool = False
    firm: bool = True

    def followed_by(self, clause: Clause, vocabulary: Vocabulary) -> "_Topic":
        """The next clause's topic."""
        understood, subjects = vocabulary.knows(clause.words), subjects_in(clause.words, vocabulary)
        if subjects or not understood or not clause.continues:
            return _Topic(subjects, understood, inherited=False, firm=understood)
        return _Topic(self.subjects, inherited=True, firm=self.firm if self.subjects else self.understood)


class _Claim(NamedTuple):
    """A statement, less where it was made."""

    subject: Subject
    unit: str
    firm: bool


def statements(
    path: Path, remarks: Sequence[Remark], vocabulary: Vocabulary, unnamed: Sequence[Quantity]
) -> Iterator[Statement]:
    """Refuses a remark that gives the numbers another meaning. The `unnamed` quantities have no heading."""
    for remark in distinct(remarks, lambda text: _SERIAL.sub("", text)):
        if not _is_worth_reading(remark.text, vocabulary):
            continue
        is_footnote = remark.place is Place.BELOW and bool(_FOOTNOTE.match(remark.text))
        text = _FOOTNOTE.sub("", remark.text, count=1) if is_footnote else remark.text
        text = _DENIAL.sub("", normalised(text))
        clauses = list(clauses_of(text))
        if cause := other_meaning(text, clauses, vocabulary, unnamed):
            raise fault(path, remark.line, f"{quoted(remark.text)} {cause}")

        source = f"the remark {quoted(remark.text)}"
        partial = is_footnote or remark.place in (Place.AMONG, Place.BESIDE)
        for (quantity, of_error), unit, firm in _claims(clauses, remark, vocabulary):
            yield Statement(quantity, unit, source, of_error, firm, partial, remark.line)


def _is_worth_reading(text: str, vocabulary: Vocabulary) -> bool:
    may_define_a_quantity = "=" in text and vocabulary.count_named(words(text.rpartition("=")[0])) > 0
    return may_define_a_quantity or bool(_WORTH_READING.search(text))


def _claims(clauses: Sequence[Clause], remark: Remark, vocabulary: Vocabulary) -> Iterator[_Claim]:
    topic = _Topic()
    for clause in clauses:
        topic = topic.followed_by(clause, vocabulary)
        yield from _unknown_unit(clause, vocabulary)
        if SYSTEMATIC.search(clause.words) and not STATISTICAL.search(clause.words):
            continue  # such errors are not read
        units = _relations(clause, topic, vocabulary)
        if clause.mention and _states_its_unit(clause, topic, remark):
            units.append(symbol(clause.mention.unit))
        for unit in units:
            yield from _addressed(unit, topic, vocabulary)


def _unknown_unit(clause: Clause, vocabulary: Vocabulary) -> list[_Claim]:
    """Where all is understood but the word in a unit's place."""
    if clause.mention or not (match := _LIKE_A_UNIT.fullmatch(clause.text)):
        return []
    before, unit = words(match[1]), match[2]
    if not vocabulary.knows(before) or vocabulary.knows(words(unit)) or SYSTEMATIC.search(before):
        return []
    with_units = [one for one in subjects_in(before, vocabulary) if one.of_error or one.quantity.default_unit]
    return [_Claim(subject, unit, firm=False) for subject in with_units]


def _relations(clause: Clause, topic: _Topic, vocabulary: Vocabulary) -> list[str]:
    """RELATIVE or ABSOLUTE, where the clause calls errors so, or writes them as a ratio such as dT/T."""
    # "Relative errors of 5%" says how large they are, and not how they are written.
    if _SIZE.search(clause.text):
        return []
    names_error = vocabulary.error_of(clause.words) is not None
    if topic.understood and names_error and vocabulary.is_ratio(clause.words):
        return [RELATIVE]
    return relations(clause.words)


def _states_its_unit(clause: Clause, topic: _Topic, remark: Remark) -> bool:
    """As opposed to denying it, or merely containing its letters: "b" and "ms" may be anything."""
    mention = clause.mention
    if not mention or re.search(rf"\bnot (?:in )?\W?{re.escape(mention.unit)}", clause.text):
        return False
    if topic.understood:
        stands_alone = remark.place is Place.ABOVE and not clause.words  # as in a row of units
        is_expected = bool(topic.subjects) or "unit" in remark.text.lower() or stands_alone
        return not mention.ambiguous or (mention.unit.islower() and is_expected)
    if mention.unit.lower() == "b":  # among unknown words, "(b)" may be a figure's panel
        return mention.introduced and bool(topic.subjects)
    ends_clause = clause.text.rstrip(" .)]").endswith(mention.unit) and not mention.ambiguous
    return mention.introduced or ends_clause or mention.unit == PERCENT


def _addressed(unit: str, topic: _Topic, vocabulary: Vocabulary) -> list[_Claim]:
    """A claim for each subject that the unit may be meant for."""
    is_relation = unit == PERCENT or bool(relations(unit))
    fitting = [one for one in topic.subjects if (is_relation and one.of_error) or one.quantity.unit(unit)]
    if fitting:
        return [_Claim(subject, unit, topic.firm) for subject in fitting]
    if is_relation:  # "in percent" by itself may be said of any error
        if topic.subjects or not topic.understood:
            return []
        return [_Claim(Subject(quantity, True), unit, firm=False) for quantity in vocabulary.measured]
    if topic.subjects and topic.understood and not topic.inherited:
        # They cannot have this unit, so the claim will be refused.
        return [_Claim(subject, unit, topic.firm) for subject in topic.subjects]
    # It goes to whoever can have it, and firmly only if that is one quantity.
    takers = [quantity for quantity in vocabulary.quantities if quantity.unit(unit)]
    return [_Claim(Subject(quantity, False), unit, topic.firm and len(takers) == 1) for quantity in takers]
