"""A remark as clauses with at most one unit each, and whom a clause speaks of."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from .quantities import Quantity, Vocabulary
from .units import Mention, mentions, words

NUMBER = r"(?<![\w.])\d+(?:\.\d*)?(?:(?:[eE]|\^|\*\*)[-+]?\d+)?(?!\w)"
# "Rel. Error" is one clause, and a key keeps its number, as in "scale = 1000".
_CLAUSE_END = re.compile(
    rf"([;!,]|(?i:(?<!rel)(?<!abs)(?<!sys)(?<!syst))\. (?=[A-Z])|[:=](?! ?{NUMBER}(?:$|[,;)]))| - | with )"
)
_WITHIN_A_SENTENCE = (",", ":", "=", "-")
# The unit of a key's own value, as in "Resolution (keV): 0.5", or an adjective, as in "the keV region".
_VALUE_FOLLOWS = re.compile(
    r"[)\]]?(?: ?[:=]? ?|[,;])[-+]?[\d.]+(?:[eE][-+]?\d+)?(?:$|[,;]| ?(?:[-–±]|to) ?\d)| (?:region|range|neutron)"
)


class Clause(NamedTuple):
    """Part of a remark. `words` are those other than its unit, which is the `mention`."""

    text: str
    words: str
    mention: Mention | None
    continues: bool  # the sentence of the clause before it


class Subject(NamedTuple):
    """A quantity, or its error."""

    quantity: Quantity
    of_error: bool


def clauses_of(text: str) -> Iterator[Clause]:
    """A normalised text, cut at punctuation, and after each unit that another follows.

    >>> [(one.words, one.continues) for one in clauses_of("E in keV sigma in b; errors: relative")]
    [('e in', False), ('sigma in', False), ('errors', False), ('relative', True)]
    """
    units = deque(mention for mention in mentions(text) if not _VALUE_FOLLOWS.match(text, mention.end))
    ends = [(end.start(), end[0]) for end in _CLAUSE_END.finditer(text)]
    start, continues = 0, False
    for end, punctuation in [*ends, (len(text), "")]:
        while units and units[0].start < end:
            mention = units.popleft()
            another_follows = bool(units) and units[0].start < end
            stop = mention.end if another_follows else end
            rest = f"{text[start : mention.start]} {text[mention.end : stop]}"
            yield Clause(text[start:stop], words(rest), mention, continues)
            start, continues = stop, False
        if start < end:
            yield Clause(text[start:end], words(text[start:end]), None, continues)
        start, continues = end + len(punctuation), punctuation.strip() in _WITHIN_A_SENTENCE


def subjects_in(text: str, vocabulary: Vocabulary) -> list[Subject]:
    """Of the words "energies and relative errors", the energy and the error of whatever has errors."""
    subjects = []
    for part in text.split(" and "):
        stems = (vocabulary.error_of(phrase) for phrase in (part, *part.split()))
        stem = next((stem for stem in stems if stem is not None), None)
        if stem is None:
            subjects += [Subject(quantity, False) for quantity in vocabulary.best_named(part)]
        else:
            owners = vocabulary.best_named(stem) or vocabulary.measured
            subjects += [Subject(quantity, True) for quantity in owners]
    return subjects
