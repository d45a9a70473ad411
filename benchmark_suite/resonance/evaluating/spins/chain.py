"""The exact posterior of a chain of flips, each of which feels only the last few: Eq. 9 of docs/methods/whole-range.md.

A span is one flip and the MEMORY before it. It is numbered by its bits, with the newest as the lowest.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices

PARTNERS = 6  # a level interferes with so many before it
MEMORY = 2 * PARTNERS  # two pairs with a level in common then fit in one span
_STATES = 2**MEMORY


def flips_in_span() -> NDArray[np.bool_]:
    """A row for each span, with its flips from the oldest to the newest."""
    return (np.arange(2 * _STATES)[:, None] >> np.arange(MEMORY, -1, -1) & 1).astype(bool)


class Features(NamedTuple):
    """Whether a `level` of a span is flipped, where `back` is 0, or else flipped unlike the one so many before it.

    `values` has a row for each span.
    """

    level: Indices
    back: Indices
    values: Floats


def _features() -> Features:
    level, back = np.transpose([(i, b) for i in range(MEMORY + 1) for b in range(min(i, PARTNERS) + 1)])
    flips = flips_in_span()
    return Features(level, back, (flips[:, level] ^ (flips[:, level - back] & (back > 0))).astype(float))


FEATURES = _features()
NEW = slice(len(FEATURES.level) - PARTNERS - 1, None)  # the features of a span's newest level


class Chain:
    """`costs` has a row for each flip, with the -2 ln probability that it adds in each span.

    Probabilities are those of the costs divided by `temper`.
    """

    def __init__(self, costs: Floats, temper: float = 1.0) -> None:
        self.costs, self.temper = costs, temper

    def best(self) -> tuple[NDArray[np.bool_], float]:
        """The most probable flips, by Viterbi's method, and how much less they cost than none."""
        total, oldest = self._first(), []
        for cost in self.costs:
            options = (total.repeat(2) + cost).reshape(2, _STATES)
            total = options.min(axis=0)
            oldest.append(options[1] < options[0])
        state, flips = int(total.argmin()), []
        for choices in reversed(oldest):
            flips.append(state & 1)
            state = (state + _STATES * int(choices[state])) >> 1
        return np.array(flips[::-1], bool), float(self.costs[:, 0].sum() - total.min()) if any(flips) else 0.0

    def probabilities(self) -> Floats:
        """That of each flip, by the forward-backward method."""
        forward, logs = [-self._first()], -self.costs / (2 * self.temper)
        for log in logs:
            forward.append(np.logaddexp(*(forward[-1].repeat(2) + log).reshape(2, _STATES)))
        backward, flipped = np.zeros(_STATES), []
        for log, before in zip(logs[::-1], forward[::-1], strict=False):
            weight = np.exp(before + backward - (before + backward).max())
            flipped.append(weight[1::2].sum() / weight.sum())
            backward = np.logaddexp(*(np.tile(backward, 2) + log).reshape(_STATES, 2).T)
        return np.array(flipped[::-1])

    @staticmethod
    def _first() -> Floats:
        """Nothing is flipped before the chain starts."""
        return np.where(np.arange(_STATES), np.inf, 0)
