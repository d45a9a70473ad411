"""A barrier distribution from a smoothing spline through Eσ, with bands from refitting perturbed data."""

import numpy as np
from scipy.interpolate import make_smoothing_spline

from benchmark_suite.fusion import BarrierEstimate, FusionData


def fit(data: FusionData, rng: np.random.Generator, *, smoothing: float = 1e-4) -> BarrierEstimate:
    noise = data.uncertainty[:, None] * rng.standard_normal((len(data.energy), 200))
    draws = data.energy[:, None] * (data.cross_section[:, None] + noise)
    weights = (data.energy * (data.uncertainty + 0.1)) ** -2
    spline = make_smoothing_spline(data.energy, draws, weights, lam=smoothing)
    return BarrierEstimate(spline(data.grid, nu=2).T)
