"""Bayesian model averaging over sums of realistic barriers, as derived in docs/methods/barrier-bayes.md.

1. From random starts, find the posterior's modes under each hypothesis about the barriers.
2. Weigh every mode, under each hypothesis about the noise, by Laplace's approximation.
3. Pick modes by weight, and refit each pick to perturbed data and a perturbed prior. Unlike draws from a
   Gaussian, these follow the curved valleys in which neighbouring barriers trade weight.
"""

import numpy as np

from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate, FusionData

from .draws import PosteriorDraws
from .model import CurveModel
from .modes import find_modes

# So many draws of one search leave a peak's probability uncertain by 0.02 or more, which a study's mean does not feel.
DRAWS = 400
# A thorough fit pools searches. Precise points make narrow modes, of which one search finds only some.
PRECISE = 0.05  # relative error
SEARCHES_A_POINT, SEARCHES = 2 / 3, (3, 16)  # for each precise point, and the limits


@declare(sources=["."], libraries=["numpy"])
def fit(
    data: FusionData,
    rng: np.random.Generator,
    *,
    starts: int = 12,
    draws: int | None = None,
    searches: int | None = None,
) -> BarrierEstimate:
    """Independent `searches` share the `draws`. Each has `starts` under each hypothesis of three barriers or more."""
    searches = _searches(data) if searches is None else searches
    draws = DRAWS * searches if draws is None else draws
    if min(starts, draws, searches) < 1:
        raise ValueError("starts, draws and searches must be positive")
    model, each = CurveModel.of(data), -(-draws // searches)
    drawn = PosteriorDraws.pooled(
        [PosteriorDraws.of(find_modes(model, starts, rng), each, rng) for _ in range(searches)]
    )
    return BarrierEstimate(
        drawn.distribution(),
        drawn.fitted(),
        drawn.noise.diagnostics(),
        drawn.thinned().predictions(rng) if data.predict_at.size else None,
        drawn.barrier_parameters(),
        data.quasi_elastic,
    )


def _searches(data: FusionData) -> int:
    precise = np.sum(data.relative_uncertainty < PRECISE)
    return int(np.clip(SEARCHES_A_POINT * precise, *SEARCHES)) if data.thorough else 1
