"""The experimenters' point-difference formula, with its errors propagated."""

import numpy as np

from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate, Floats, FusionData, ThreePoint

from .prediction import LEAST, as_measured


@declare(sources=["prediction.py"], libraries=["numpy"])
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
    predictions = (
        as_measured(data, _log_draws(data, step, draws, rng), None, rng) if data.predict_at.size else None
    )
    return BarrierEstimate(values @ onto_grid, predictions=predictions, quasi_elastic=data.quasi_elastic)


def _log_draws(data: FusionData, step: float, draws: int, rng: np.random.Generator) -> Floats:
    """ln σ at `data.predict_at`, on straight lines between the points.

    Beyond the ends they go on over a `step`: in ln σ, but above a fusion barrier in Eσ, where D is nearly zero.
    """
    energy, wanted = data.energy, data.predict_at
    logs = rng.normal(
        np.log(data.cross_section), np.minimum(data.relative_uncertainty, 1), (draws, len(energy))
    )
    second = min(np.searchsorted(energy, energy[0] + step), len(energy) - 1)
    last_but_one = max(np.searchsorted(energy, energy[-1] - step, "right") - 1, 0)
    after = np.searchsorted(energy, wanted)
    below, above = after == 0, after == len(energy)
    first = np.select([below, above], [0, last_but_one], after - 1)
    last = np.select([below, above], [second, len(energy) - 1], after)
    share = (wanted - energy[first]) / (energy[last] - energy[first])
    lines = logs[:, first] + share * (logs[:, last] - logs[:, first])
    if data.quasi_elastic:
        return lines
    products = energy * np.exp(logs)
    straight = (products[:, first] + share * (products[:, last] - products[:, first])) / wanted
    return np.where(above, np.log(np.maximum(straight, LEAST)), lines)
