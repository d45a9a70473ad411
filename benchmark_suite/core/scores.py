"""Proper scores: in expectation, no statement scores better than the one that is believed.

docs/verdicts.md says what each of them guards. Less is better for all.
"""

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats

TAIL_BANDS = (0.95, 0.99)
LEAST_PROBABILITY = 1e-4  # a sure statement that is wrong costs 9.2 nats, and not infinitely many


class Draws:
    """A distribution at each of many points: `values` has a row a draw, equally likely without `weights`."""

    def __init__(self, values: ArrayLike, weights: Floats | None = None) -> None:
        values = np.array(np.transpose(values), order="C")  # a row a point sorts several times as fast
        if weights is None:
            values.sort()
            self._weights = np.full(values.shape[-1], 1 / values.shape[-1])
        else:
            order = values.argsort()
            values, self._weights = np.take_along_axis(values, order, -1), weights[order] / weights.sum()
        self._sorted, self._reached = values, self._weights.cumsum(axis=-1)

    def crps(self, truth: Floats) -> Floats:
        """The continuous ranked probability score at each point. For one draw it is the absolute error."""
        miss = self._sorted - np.asarray(truth, float)[..., None]
        half_spread = np.vecdot(self._weights * (2 * self._reached - self._weights - 1), miss)
        return np.vecdot(self._weights, np.abs(miss, out=miss)) - half_spread

    def tail_score(self, truth: Floats) -> Floats:
        """The interval score at each point, averaged over the TAIL_BANDS.

        It is a band's width, plus the distance by which it misses the truth over the share in one tail.
        """
        scores = []
        for band in TAIL_BANDS:
            tail = (1 - band) / 2
            lower, upper = self._quantile(tail), self._quantile(1 - tail)
            scores.append(upper - lower + np.abs(truth - truth.clip(lower, upper)) / tail)
        return np.mean(scores, axis=0)

    def _quantile(self, share: float) -> Floats:
        places = np.sum(self._reached < share, axis=-1).clip(max=self._sorted.shape[1] - 1)
        return self._sorted[np.arange(len(self._sorted)), places].astype(float)


def event_score(probability: ArrayLike, happened: ArrayLike) -> Floats:
    """The log score (nats) of each stated probability."""
    stated = np.where(happened, probability, 1 - np.asarray(probability, float))
    return -np.log(stated.clip(LEAST_PROBABILITY))


def uncertainty_score(miss: Floats, sigma: Floats) -> Floats:
    """The log score (nats) of values with a stated 1σ, up to a constant that depends on their unit.

    It is that of Laplace's distribution with a normal one's mean deviation. So it is least for the honest σ
    of normal errors, but one wild value costs its pull, and not the square of it.
    """
    return np.sqrt(np.pi / 2) * np.abs(miss) / sigma + np.log(sigma) - 1
