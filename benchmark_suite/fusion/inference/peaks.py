"""The peaks of a barrier distribution: where they are, how high and wide, and how probable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.data import BarrierEstimate, FusionData

PROMINENCE = 0.05  # of a curve's greatest height, by which it must fall on both sides of a peak
# Draws are rougher than truths, so theirs must stand out more. That calibrates barrier-bayes on the coupled studies.
DRAWN_PROMINENCE = 0.07
FOOT = 0.25  # of a peak's prominence, where its interval ends
LEAST_PROBABILITY = 0.5  # of a peak that is listed
FLANK = 2  # measured energies on either side of a peak: a second derivative needs them
GAP = 2.5  # times the median step; between points further apart no peak is claimed


class Peak(NamedTuple):
    """`location` and full `width` at half maximum in MeV, `height` in mb/MeV."""

    location: float
    height: float
    width: float


class UncertainPeak(NamedTuple):
    """With this `probability`, D has a peak between `low` and `high` (MeV). Errors are half the 68% intervals."""

    location: float
    location_error: float
    height: float
    height_error: float
    probability: float
    low: float
    high: float


def highest_peak(grid: Floats, curve: Floats, low: float = -np.inf, high: float = np.inf) -> Peak:
    """The highest point between two energies. Its width ends with the grid if the curve stays above half."""
    top, step = int(np.where((grid >= low) & (grid <= high), curve, -np.inf).argmax()), grid[1] - grid[0]
    shift, height = map(float, np.ravel(_vertices(curve[None], np.array([0]), np.array([top]))))
    width = _distance_to(curve[top:], height / 2) + _distance_to(curve[top::-1], height / 2)
    return Peak(float(grid[top] + shift * step), height, float(width * step))


def prominent(curves: NDArray[np.floating], share: float = PROMINENCE) -> NDArray[np.bool_]:
    """For each row, the maxima that stand this `share` of its greatest height above the valley on either side.

    It is `scipy.signal.find_peaks` for all rows at once, whose import alone takes three times as long as a fit.
    Each row is walked from left to right. It starts in a fall, and turns when it has come back from its latest
    extreme by more than that share. The loop works in place, since it runs once for each energy.
    """
    columns, least = np.ascontiguousarray(curves.T), -share * np.abs(curves.max(axis=1))
    direction = np.full(len(curves), -1, curves.dtype)  # +1 in a rise
    extreme = columns[0].copy()  # the highest value of a rise, or the lowest of a fall
    turns, moves = np.empty(
        (2, *columns.shape), bool
    )  # where the direction changes, and where the extreme does
    for values, turned, moved in zip(columns, turns, moves, strict=True):
        gain = direction * (values - extreme)
        np.logical_or(np.less(gain, least, out=turned), gain > 0, out=moved)
        np.negative(direction, out=direction, where=turned)
        np.copyto(extreme, values, where=moved)
    # Every second turn is from a rise, whose top is where its extreme last moved before.
    row, index = np.nonzero(moves.T)
    ends_rise = (turns & ~np.logical_xor.accumulate(turns))[index, row]
    marks = np.zeros(curves.shape, bool)
    marks[row[ends_rise], index[np.flatnonzero(ends_rise) - 1]] = True
    return marks


def find_peaks(data: FusionData, estimate: BarrierEstimate) -> list[UncertainPeak]:
    """The median's maxima that the draws bear out, and that the measured energies can show.

    Each is given the interval over which the median stays above its FOOT. A ripple has a short interval, in
    which few draws have a peak, so the list does not depend on the ripples of a finite sample.
    """
    grid, median, samples = data.grid, estimate.median, estimate.samples
    draw, index = np.nonzero(prominent(samples, DRAWN_PROMINENCE))
    shift, height = _vertices(samples, draw, index)
    location, unclaimed = grid[index] + shift * data.grid_step, np.ones(len(draw), bool)
    # Every maximum of the median, however slight, at which the 68% band excludes zero.
    tops = np.flatnonzero(prominent(median[None], 0)[0] & (estimate.band(68)[0] > 0))
    peaks = []
    for top in tops[median[tops].argsort()].tolist():  # an interval can only hold those of lower peaks
        centre = highest_peak(grid, median, grid[top], grid[top])
        low, high = grid[top] + data.grid_step * _interval(median, top)
        inside = (low <= location) & (location <= high)
        probability = len(np.unique(draw[inside])) / len(samples)
        if probability < LEAST_PROBABILITY or not _is_resolved(data, centre.location):
            continue
        # Its errors come from each draw's highest peak there that is no lower peak's.
        own = np.flatnonzero(inside & unclaimed if np.any(inside & unclaimed) else inside)
        highest_first = own[np.argsort(-height[own])]
        own = highest_first[np.unique(draw[highest_first], return_index=True)[1]]
        unclaimed &= ~inside
        errors = _half_interval(location[own]), _half_interval(height[own])
        peaks.append(
            UncertainPeak(centre.location, errors[0], centre.height, errors[1], probability, low, high)
        )
    return sorted(peaks)


def _interval(curve: Floats, top: int) -> Floats:
    """The steps down and up from a maximum within which the curve stays above its FOOT."""
    flanks = curve[top::-1], curve[top:]
    # The lowest point on each side before the curve rises above this maximum, or ends.
    valleys = [flank[: np.argmax(np.append(flank, np.inf) > curve[top])].min() for flank in flanks]
    base = max(*valleys, 0)
    below, above = (_distance_to(flank, base + FOOT * (curve[top] - base)) for flank in flanks)
    return np.array([-below, above])


def _half_interval(draws: Floats) -> float:
    return float(np.ptp(np.quantile(draws, [0.16, 0.84])) / 2)


def _is_resolved(data: FusionData, location: float) -> bool:
    energy = np.unique(data.energy)
    after = int(np.searchsorted(energy, location))
    if not FLANK <= after <= len(energy) - FLANK:
        return False
    return bool(energy[after] - energy[after - 1] <= GAP * np.median(np.diff(energy)))


def _vertices(
    curves: NDArray[np.floating], rows: NDArray[np.intp], tops: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """For points of some rows, the shift (in steps) and height of the parabola's vertex, if it is a maximum."""
    last = curves.shape[1] - 1
    before, height, after = (curves[rows, (tops + step).clip(0, last)].astype(float) for step in (-1, 0, 1))
    maximum = height > np.maximum(before, after)
    shift = np.divide(after - before, 2 * (2 * height - before - after), np.zeros(len(rows)), where=maximum)
    return shift, height + shift * (after - before) / 4


def _distance_to(flank: Floats, level: float) -> float:
    """Steps until a flank falls to a level, or ends."""
    below = np.flatnonzero(flank <= level)
    if not len(below):
        return len(flank) - 1
    end = below[0]
    return float(end - (level - flank[end]) / (flank[end - 1] - flank[end])) if end else 0.0
