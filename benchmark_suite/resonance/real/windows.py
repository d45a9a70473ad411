"""A wide energy range as overlapping windows, and their ladders as one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.physics.ladder import Ladder

# In mean level spacings.
WIDTH = 8.0
OVERLAP = 2.5
# A fit is poorest at its edges, so a seam keeps this fraction of the overlap clear of each.
EDGE = 0.25
MAX_WINDOWS = 1000

Window = tuple[float, float]


@dataclass(frozen=True)
class Stitched:
    """The levels in the range, the fitted ones beyond its ends, and the stretch that each window supplied."""

    estimate: ResonanceEstimate
    outside: Ladder
    stretches: list[Window]


def overlapping_windows(data: ResonanceData) -> list[Window]:
    """The fewest equal windows, none wider than WIDTH, that cover the data's."""
    (low, high), spacing = data.window, mean_spacing(data.averages)
    overlap = OVERLAP * spacing
    count = max(1, math.ceil((high - low - overlap) / (WIDTH * spacing - overlap)))
    if count > MAX_WINDOWS:
        raise InputError(
            f"{low:g}-{high:g} eV needs {count:,} windows at a mean spacing of {spacing:.3g} eV; "
            f"the limit is {MAX_WINDOWS:,}"
        )
    starts = np.linspace(low, high - overlap, count + 1).tolist()
    return list(zip(starts[:-1], [start + overlap for start in starts[1:-1]] + [high], strict=True))


def stitch(windows: Sequence[Window], estimates: Sequence[ResonanceEstimate]) -> Stitched:
    """Each window supplies the levels between its seams."""
    seams = [
        _seam((upper[0], lower[1]), Ladder.joined(below.ladder, above.ladder))
        for (lower, below), (upper, above) in pairwise(zip(windows, estimates, strict=True))
    ]
    low, high = windows[0][0], windows[-1][1]
    stretches = list(pairwise([low, *seams, high]))
    ladders, errors = [], []
    for (start, stop), estimate in zip(stretches, estimates, strict=True):
        order = np.argsort(estimate.ladder.energy, kind="stable")
        energy = estimate.ladder.energy[order]
        kept = order[(energy >= start) & (energy <= stop)]
        ladders.append(estimate.ladder[kept])
        if estimate.uncertainty:
            errors.append(estimate.uncertainty.table()[:, kept])
    uncertainty = LevelUncertainty(*np.hstack(errors)) if len(errors) == len(ladders) else None
    first, last = estimates[0].ladder, estimates[-1].ladder
    outside = Ladder.joined(first[first.energy < low], last[last.energy > high]).sorted()
    return Stitched(ResonanceEstimate(Ladder.joined(*ladders), uncertainty=uncertainty), outside, stretches)


def _seam(overlap: Window, levels: Ladder) -> float:
    """The energy farthest from any level of either fit, so that both place every level on the same side."""
    trial = overlap[0] + np.linspace(EDGE, 1 - EDGE, 101) * (overlap[1] - overlap[0])
    clearance = np.abs(trial[:, None] - levels.energy).min(axis=1, initial=overlap[1] - overlap[0])
    return float(trial[clearance.argmax()])
