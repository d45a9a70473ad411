"""The paper's SFT101: least squares from the true ladder, with the true capture widths held fixed.
Any fission widths are fitted too.

It is told the levels and their spins, so it marks what the data allow, not what a fitter can find.
"""

import numpy as np

from benchmark_suite import declare
from benchmark_suite.resonance import Ladder, LeastSquares, ResonanceData, ResonanceEstimate, fit_ladder

SETTLED = 0.03  # the gain in χ² at which the fit ends: each parameter is then within 0.2σ of its best


@declare(sources=[], libraries=["numpy", "scipy"], oracle=True)
def fit(data: ResonanceData, rng: np.random.Generator, *, truth: Ladder) -> ResonanceEstimate:
    problem = LeastSquares(data).reweighted(truth)
    result = fit_ladder(
        problem, truth, vary=("energy", "neutron_width", "further_amplitudes"), tolerance=SETTLED
    )
    return ResonanceEstimate(result.ladder, nuisances=problem.named(result.nuisance))
