"""What can be said without a measured value: the yardstick that a useful fitter must beat.

Its samples are ladders drawn from the average parameters, and its best ladder is empty.
"""

import numpy as np

from benchmark_suite import declare
from benchmark_suite.resonance import Ladder, LevelUncertainty, ResonanceData, ResonanceEstimate, draw_ladder


@declare(sources=[], libraries=["numpy", "scipy"])
def fit(data: ResonanceData, rng: np.random.Generator, *, samples: int = 80) -> ResonanceEstimate:
    ladders = tuple(draw_ladder(data.nuclides, data.averages, data.level_range, rng) for _ in range(samples))
    return ResonanceEstimate(Ladder.empty(), ladders, uncertainty=LevelUncertainty(*np.empty((5, 0))))
