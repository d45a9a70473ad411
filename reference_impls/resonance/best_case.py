"""What ladder-bayes would say if it were told the levels and their spins: its posterior's mode nearest the truth.

It has the same priors, noise and nuisances, so the gap between the two is the cost of not knowing the ladder.
"""

from dataclasses import replace

import numpy as np

from benchmark_suite import declare
from benchmark_suite.resonance import Ladder, ResonanceData, ResonanceEstimate

from .ladder_bayes.averaging import estimate
from .ladder_bayes.model.learning import first_posterior, informed
from .ladder_bayes.model.prior import LevelPrior

ROUNDS = 4


@declare(sources=["ladder_bayes"], libraries=["numpy", "scipy"], oracle=True)
def fit(
    data: ResonanceData,
    rng: np.random.Generator,
    *,
    truth: Ladder,
    capture_error: float = 0.055,
    samples: int = 80,
) -> ResonanceEstimate:
    posterior = first_posterior(data, capture_error)
    prior = LevelPrior(posterior.prior.data, impure=0.0)  # it is told that no level is an impurity's
    levels = prior.of(truth.within(data.level_range))
    posterior = replace(posterior, prior=prior).divided(levels)
    start = np.append(posterior.placed(levels), prior.stand_ins())
    mode = posterior.find_mode(start, np.zeros(len(posterior.problem.nuisances)))
    for _ in range(ROUNDS):
        posterior = informed(posterior, mode, settled=True)
        mode = posterior.refitted(mode)
    return estimate(
        posterior, posterior.anchored(mode, mode.nuisance), mode, [mode] * samples, None, None, rng
    )
