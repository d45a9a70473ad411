"""The experimenters' point-difference formula, with its errors propagated."""

import numpy as np

from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate, FusionData, ThreePoint


@declare(sources=[], libraries=["numpy"])
def fit(
    data: FusionData, rng: np.random.Generator, *, step: float = 2.0, draws: int = 400
) -> BarrierEstimate:
    """Second differences over about `step` MeV, joined by straight lines and held level beyond the ends."""
    points = ThreePoint.of(data, step)
    # Mirrored draws make the median exactly the formula's value.
    noise = rng.standard_normal((draws // 2, len(data.energy))) @ points.response.T
    values = points.value + np.concatenate([noise, -noise])
    grid = data.grid
    onto_grid = np.array([np.interp(grid, points.energy, unit) for unit in np.eye(len(points.energy))])
    return BarrierEstimate(values @ onto_grid)
