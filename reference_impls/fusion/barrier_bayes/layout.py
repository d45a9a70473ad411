"""Where each quantity stands in a parameter vector."""

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.fusion import Floats

BARRIERS = 7  # at most: a rotor's band or three phonons give about as many that count
BELOW, ABOVE = 6, 4  # bumps of the discrepancy below the barrier, and ramps above it

# POSITIONS holds the lowest height, and then the logarithms of the gaps.
POSITIONS, LOG_SHARES, LOG_WIDTHS = (slice(i * BARRIERS, (i + 1) * BARRIERS) for i in range(3))
LOWEST = POSITIONS.start
AREA, SKEW, THICKENING, SHRINKING = range(3 * BARRIERS, 3 * BARRIERS + 4)  # the first is ln(πR²/mb)
LOSS_ONSET, LOSS_LOG_WIDTH = SHRINKING + 1, SHRINKING + 2
BUMPS = slice(LOSS_LOG_WIDTH + 1, LOSS_LOG_WIDTH + 1 + BELOW)
RAMPS = slice(BUMPS.stop, BUMPS.stop + ABOVE)
DISCREPANCY = slice(BUMPS.start, RAMPS.stop)
SHARED = DISCREPANCY.stop
# Then come each data set's ln(normalisation) and energy offset, if any set has such errors.
NORMALISATIONS, OFFSETS = slice(SHARED, None, 2), slice(SHARED + 1, None, 2)


def heights(parameters: Floats) -> Floats:
    """MeV, shape (batch, BARRIERS)."""
    steps = parameters[:, POSITIONS].copy()
    steps[:, 1:] = np.exp(steps[:, 1:])
    return steps.cumsum(axis=1)


def shares(parameters: Floats, count: NDArray[np.intp]) -> Floats:
    """The probability of each barrier, shape (batch, BARRIERS). Those past a row's `count` have none."""
    weights = np.exp(parameters[:, LOG_SHARES]) * (np.arange(BARRIERS) < count[:, None])
    return weights / weights.sum(axis=1, keepdims=True)
