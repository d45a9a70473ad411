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

# Starts and draws. The first leave a peak's probability uncertain by 0.025, which a mean over a study does not feel.
USUAL, THOROUGH = (12, 400), (24, 1600)


@declare(sources=["."], libraries=["numpy"])
def fit(
    data: FusionData, rng: np.random.Generator, *, starts: int | None = None, draws: int | None = None
) -> BarrierEstimate:
    """`starts` is the number of searches under each hypothesis of three barriers or more."""
    usual_starts, usual_draws = THOROUGH if data.thorough else USUAL
    starts, draws = usual_starts if starts is None else starts, usual_draws if draws is None else draws
    if min(starts, draws) < 1:
        raise ValueError("starts and draws must be positive")
    drawn = PosteriorDraws.of(find_modes(CurveModel.of(data), starts, rng), draws, rng)
    return BarrierEstimate(
        drawn.distribution(),
        drawn.fitted(),
        drawn.noise.diagnostics(),
        drawn.predictions(rng) if data.predict_at.size else None,
        drawn.barrier_parameters(),
        data.quasi_elastic,
    )
