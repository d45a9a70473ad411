"""Location, height and width of the peaks of a barrier distribution."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.data import GRID_STEP, BarrierEstimate

PROMINENCE = 0.02  # of the greatest height; less is a ripple


class Peak(NamedTuple):
    """`location` and full `width` at half maximum in MeV, `height` in mb/MeV."""

    location: float
    height: float
    width: float


class UncertainPeak(NamedTuple):
    """`error` is half the draws' central 68% interval; `probability` is the share with a distinct peak there."""

    centre: Peak
    error: Peak
    probability: float


def highest_peak(grid: Floats, curve: Floats, low: float = -np.inf, high: float = np.inf) -> Peak:
    """The highest point between two energies. Its width ends with the grid if the curve stays above half."""
    top = int(np.where((grid >= low) & (grid <= high), curve, -np.inf).argmax())
    location, height = grid[top], float(curve[top])
    if 0 < top < len(grid) - 1 and height > max(before := curve[top - 1], after := curve[top + 1]):
        shift = (after - before) / (2 * (2 * height - before - after))  # the vertex of a parabola
        location, height = location + shift * GRID_STEP, height + shift * (after - before) / 4
    width = _half_width(curve[top:], height) + _half_width(curve[top::-1], height)
    return Peak(float(location), float(height), width)


def find_peaks(grid: Floats, estimate: BarrierEstimate) -> list[UncertainPeak]:
    """The maxima of the median that stand clear of zero.

    Each draw is searched between the median's valleys, and only as far as its foot, a quarter of the height.
    """
    median, lower = estimate.median, estimate.band(68)[0]
    prominence = PROMINENCE * median[lower > 0].max(initial=0.0)
    tops = prominent(median, prominence)
    valleys = [0, *(a + int(median[a:b].argmin()) for a, b in pairwise(tops)), len(grid) - 1]
    peaks = []
    for top, (first, last) in zip(tops, pairwise(valleys), strict=False):
        if lower[top] <= 0:
            continue
        feet = np.flatnonzero(median < median[top] / 4)
        span = slice(feet[feet < top].max(initial=first), feet[feet > top].min(initial=last) + 1)
        draws = estimate.samples[:, span]
        low, high = np.quantile([highest_peak(grid[span], draw) for draw in draws], [0.16, 0.84], axis=0)
        distinct = sum(bool(prominent(draw, prominence)) for draw in draws) / len(draws)
        peaks.append(UncertainPeak(highest_peak(grid[span], median[span]), Peak(*(high - low) / 2), distinct))
    return peaks


def _half_width(flank: Floats, height: float) -> float:
    below = np.flatnonzero(flank <= height / 2)
    if not len(below):
        return GRID_STEP * (len(flank) - 1)
    end = below[0]
    return GRID_STEP * float(end - (height / 2 - flank[end]) / (flank[end - 1] - flank[end])) if end else 0.0


def prominent(values: ArrayLike, prominence: float) -> list[int]:
    """Indices of the maxima that stand this far above the valley on either side.

    It is `scipy.signal.find_peaks`, whose import takes three times as long as a fit.
    """
    tops, top = [], None
    high, low = -np.inf, np.inf
    for index, value in enumerate(np.asarray(values).tolist()):
        if top is None:
            low = min(low, value)
            if value - low >= prominence:
                top, high = index, value
        elif value > high:
            top, high = index, value
        elif high - value >= prominence:
            tops.append(top)
            top, low = None, value
    return tops
