"""A Bayesian fitter of resonance ladders: it searches for the posterior's modes and averages over them.

It is derived in docs/methods/ladder-bayes.md, whose equations the modules cite.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchmark_suite import declare
from benchmark_suite.resonance import Ladder, ResonanceData, ResonanceEstimate

from .averaging import estimate, uncertainty
from .model.learning import first_posterior
from .remarks import miscount
from .search.contradiction import check_thicknesses, is_strained
from .search.passes import Search
from .search.scan import invisible_levels

MAX_LEVELS = 40  # expected in one search, whose cost grows about as their cube. More go to `fit_range`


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
    search = Search(first_posterior(data, capture_error), effort)
    search.settle_spins(rng)
    if was_strained := is_strained(search):
        check_thicknesses(search)
    ensemble = search.run(rng)
    if is_strained(search) and not was_strained:
        check_thicknesses(search)
    modes, weights = ensemble.draw(samples, rng)
    marginals = ensemble.marginals(rng)
    posterior = ensemble.posterior
    best = posterior.refitted(ensemble.representative(marginals))
    result = estimate(
        posterior, ensemble.anchor, best, modes, weights, uncertainty(ensemble, best, marginals), rng
    )
    unseen = map(posterior.prior.ladder, invisible_levels(posterior.prior, search.survey, samples, rng))
    return replace(
        result,
        samples=tuple(map(Ladder.joined, result.samples, unseen)),
        remarks=(*filter(None, [miscount(posterior, best, search.spacing)]), *result.remarks),
    )


def _whole_range(data: ResonanceData, rng: np.random.Generator, **settings: Any) -> ResonanceEstimate:
    from benchmark_suite.resonance import fit_range  # which is slow to load

    def fit_windows(windows: Sequence[ResonanceData]) -> list[ResonanceEstimate]:
        return [fit(window, rng, **settings) for window in windows]

    if data.allowances.margin > MAX_LEVELS / 4 / sum(1 / group.spacing for group in data.averages):
        raise ValueError(f"the margin spans more than {MAX_LEVELS // 4} mean spacings: narrow it")
    return fit_range(data, fit_windows, rng)
