"""Where σ stops growing as no sum of barriers can, because a growing share of the fusion is not counted.

Above a barrier Eσ = πR²(E - B), so d ln σ/d ln E = πR²/σ - 1. A small σ must therefore rise steeply.
"""

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.data import FusionData

LEAST_AREA = 1000.0  # mb: πR² for 5.6 fm, less than any two nuclei have
STEEPEST_NEEDED = 4.0  # of d ln σ/d ln E; a part of the fusion that rises faster has not stalled
SIGNIFICANT = 3.0  # standard errors of that slope
NEAR_TOP = 0.8  # of the greatest σ: the first maximum above this ends the rise
LEAST_SCATTER = 0.25  # χ² a point; quoted errors often hold a shared part, which moves no slope
SHORTEST_STALL = 0.05  # of the energy; less may be a resonance


def end_of_rise(data: FusionData) -> int | None:
    """The index of the last point of the rise, if the points from there on stall."""
    padded = np.pad(data.cross_section, 1, "edge")
    smooth = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0)  # so that no stray point decides
    top = int(np.argmax(smooth >= NEAR_TOP * smooth.max()))
    while top + 1 < len(smooth) and data.cross_section[top + 1] > data.cross_section[top]:
        top += 1
    energy = np.log(data.energy[top:])
    if len(energy) < 3 or np.ptp(energy) < SHORTEST_STALL:
        return None
    slope, error = _line_slope(energy, np.log(data.cross_section[top:]), data.relative_uncertainty[top:])
    needed = min(LEAST_AREA / smooth.max() - 1, STEEPEST_NEEDED)
    return top if slope + SIGNIFICANT * error < needed else None


def _line_slope(x: Floats, y: Floats, error: Floats) -> tuple[float, float]:
    """With its standard error, which follows the points' scatter about the line."""
    line, covariance = np.polyfit(x - x.mean(), y, 1, w=1 / error, cov="unscaled")
    scatter = np.sum(((y - np.polyval(line, x - x.mean())) / error) ** 2) / (len(x) - 2)
    least = max(LEAST_SCATTER, 1 / (len(x) - 2))  # few points may lie on a line by chance
    return float(line[0]), float(np.sqrt(covariance[0, 0] * max(scatter, least)))
