"""Location, height and width of the peaks of a barrier distribution."""

from typing import NamedTuple

import numpy as np

from .data import GRID_STEP, Array


class Peak(NamedTuple):
    """`location` and full `width` at half maximum in MeV, `height` in mb/MeV."""

    location: float
    height: float
    width: float


def highest_peak(grid: Array, curve: Array, low: float = -np.inf, high: float = np.inf) -> Peak:
    """The highest point between two energies. Its width ends with the grid if the curve stays above half."""
    top = int(np.where((grid >= low) & (grid <= high), curve, -np.inf).argmax())
    location, height = grid[top], float(curve[top])
    if 0 < top < len(grid) - 1 and height > max(before := curve[top - 1], after := curve[top + 1]):
        shift = (after - before) / (2 * (2 * height - before - after))  # the vertex of a parabola
        location, height = location + shift * GRID_STEP, height + shift * (after - before) / 4
    width = _half_width(curve[top:], height) + _half_width(curve[top::-1], height)
    return Peak(float(location), float(height), width)


def _half_width(flank: Array, height: float) -> float:
    below = np.flatnonzero(flank <= height / 2)
    if not len(below):
        return GRID_STEP * (len(flank) - 1)
    end = below[0]
    return GRID_STEP * float(end - (height / 2 - flank[end]) / (flank[end - 1] - flank[end])) if end else 0.0
