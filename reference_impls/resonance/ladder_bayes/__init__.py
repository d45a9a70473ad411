"""A Bayesian fitter of resonance ladders: it searches for the posterior's modes and averages over them."""

from dataclasses import replace

import numpy as np

from benchmark_suite.resonance import LeastSquares, ResonanceData, ResonanceEstimate

from .averaging import perturbed, uncertainty
from .prior import LevelPrior
from .search import Search

_TOLERANCE = 1e-2


def fit(
    data: ResonanceData,
    rng: np.random.Generator,
    *,
    effort: int = 8,
    capture_error: float = 0.055,
    samples: int = 80,
) -> ResonanceEstimate:
    """`effort` is how many explanations of a peak are varied in a pass. `capture_error` is the relative 1σ of
    the average capture width that the data state."""
    problem = LeastSquares(replace(data, allowances=replace(data.allowances, reweight=True)), _TOLERANCE)
    prior = LevelPrior(data, capture_error)
    ensemble = Search(problem, prior, effort).run(rng)
    modes, weights = ensemble.draw(samples, rng)
    marginals = ensemble.marginals(rng)
    best = ensemble.representative(marginals)
    return ResonanceEstimate(
        prior.ladder(best.levels),
        tuple(map(prior.ladder, perturbed(modes, rng))),
        weights,
        uncertainty(ensemble, best, marginals),
        problem.named(best.nuisance),
    )
