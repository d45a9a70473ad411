"""What can be said without a measured cross section: the yardstick that a useful fitter must beat.

It knows only the energies. Its draws are Wong barriers anywhere among them, so its median is nearly D = 0.
"""

from typing import Any

import numpy as np

from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate, FusionData, WongBarrier

RADII_FM, CURVATURES_MEV = (8.0, 15.0), (2.0, 8.0)  # the ranges of the paper's studies


@declare(sources=[], libraries=["numpy"])
def fit(data: FusionData, rng: np.random.Generator, *, draws: int = 400) -> BarrierEstimate:
    ranges = (data.energy[0], data.energy[-1]), RADII_FM, CURVATURES_MEV
    columns: list[Any] = [rng.uniform(low, high, (draws, 1)) for low, high in ranges]  # all draws at once
    barriers = WongBarrier(*columns)
    return BarrierEstimate(
        barriers.distribution(data.grid),
        np.median(barriers.cross_section(data.energy), axis=0),
        predictions=barriers.cross_section(data.predict_at),
    )
