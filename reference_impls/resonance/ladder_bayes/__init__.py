"""A Bayesian fitter of resonance ladders: it searches for the posterior's modes and averages over them.

It is derived in docs/methods/ladder-bayes.md, whose equations the modules cite.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchmark_suite import declare
from benchmark_suite.resonance import LeastSquares, Measurement, ResonanceData, ResonanceEstimate

from .averaging import perturbed, uncertainty
from .prior import LevelPrior
from .search import Search

MAX_LEVELS = 40  # expected in one search, whose cost grows about as their cube. More go to `fit_range`
_FINEST, _COARSEST = -4, -2  # powers of ten of the model's tolerance


@declare(sources=["."], libraries=["numpy", "scipy"], time_limit=3600)
def fit(
    data: ResonanceData,
    rng: np.random.Generator,
    *,
    effort: int = 8,
    capture_error: float = 0.055,
    samples: int = 80,
) -> ResonanceEstimate:
    """Sampled ladders, a representative one, and the errors and probabilities of its levels.

    effort: the most rounds of variations that one pass spends on a group of overlapping levels.
    capture_error: the relative 1σ of the average capture width that the data state.
    samples: how many ladders to draw.
    """
    if effort < 1 or samples < 1 or not capture_error >= 0:
        raise ValueError("effort and samples must be at least 1, and capture_error at least 0")
    levels = sum(np.ptp(data.level_range) / group.spacing for group in data.averages)
    if levels > MAX_LEVELS or data.knowledge:
        return _whole_range(data, rng, effort=effort, capture_error=capture_error, samples=samples)
    problem = LeastSquares(
        replace(data, allowances=replace(data.allowances, reweight=True)), _tolerance(data)
    )
    prior = LevelPrior(data, capture_error)
    ensemble = Search(problem, prior, effort).run(rng)
    modes, weights = ensemble.draw(samples, rng)
    marginals = ensemble.marginals(rng)
    best = ensemble.representative(marginals)
    return ResonanceEstimate(
        prior.ladder(best.levels),
        tuple(map(prior.ladder, perturbed(prior, modes, rng))),
        weights,
        uncertainty(ensemble, best, marginals),
        problem.named(best.nuisance),
    )


def _whole_range(data: ResonanceData, rng: np.random.Generator, **settings: Any) -> ResonanceEstimate:
    from benchmark_suite.resonance import fit_range  # which is slow to load

    def fit_windows(windows: Sequence[ResonanceData]) -> list[ResonanceEstimate]:
        return [fit(window, rng, **settings) for window in windows]

    if data.allowances.margin > MAX_LEVELS / 4 / sum(1 / group.spacing for group in data.averages):
        raise ValueError(f"the margin spans more than {MAX_LEVELS // 4} mean spacings: narrow it")
    return fit_range(data, fit_windows, rng)


def _tolerance(data: ResonanceData) -> float:
    """The coarsest power of ten to which the model can be computed, and stay within the noise."""
    noise = min(np.median(each.covariance.statistical) / _scale(each) for each in data.measurements)
    return 10.0 ** int(np.clip(np.floor(np.log10(noise)), _FINEST, _COARSEST))


def _scale(measurement: Measurement) -> float:
    """The model's errors grow with its values, which for a transmission reach 1."""
    if measurement.setup.kind == "transmission":
        return 1.0
    return float(max(np.abs(measurement.value).max(), np.median(measurement.covariance.statistical)))
