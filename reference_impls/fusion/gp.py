"""The paper's Gaussian process on ln σ: zero mean, and a constant times an RBF kernel.

The kernel is written as a sum over Gaussian bumps, which is exact to round-off when they stand a third of
a length apart. Each draw is then a function with derivatives in closed form.
"""

import numpy as np

from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate, Floats, FusionData, distribution_from_log

from .prediction import as_measured

VARIANCES = np.geomspace(1e-5, 1e5, 461)  # scikit-learn's bounds, which the paper uses, in steps of 5%
LENGTHS, ZOOMS = 12, 2  # the search tries this many lengths, and then as many again around the best
BUMPS_A_LENGTH = 3
MARGIN = 4  # lengths beyond the data, where a bump has fallen to 1e-7
# Between points that contradict each other, a draw can swing until D overflows.
GREATEST_LOG = 30.0  # of σ in mb


@declare(sources=["prediction.py"], libraries=["numpy"])
def fit(
    data: FusionData,
    rng: np.random.Generator,
    *,
    shortest: float = 1.0,
    longest: float = 10.0,
    draws: int = 400,
) -> BarrierEstimate:
    """The constant and the length, from `shortest` to `longest` MeV, maximise the marginal likelihood."""
    lengths = np.geomspace(shortest, longest, LENGTHS)
    for _ in range(ZOOMS):
        best = int(np.argmax([_Regression(data, length).evidence for length in lengths]))
        length = lengths[best]
        lengths = np.geomspace(lengths[max(best - 1, 0)], lengths[min(best + 1, len(lengths) - 1)], LENGTHS)
    regression = _Regression(data, length)
    weights = regression.draw(rng, draws)
    g, slope, curvature = (weights @ bumps.T for bumps in regression.bumps(data.grid))
    fitted = np.exp(regression.bumps(data.energy)[0] @ regression.mean)
    g = np.minimum(g, GREATEST_LOG)
    samples = distribution_from_log(data.grid, g, slope, curvature, quasi_elastic=data.quasi_elastic)
    predictions = as_measured(data, regression.log_draws(data.predict_at, weights, rng), fitted, rng)
    return BarrierEstimate(
        samples, fitted, {"length_scale": length}, predictions, quasi_elastic=data.quasi_elastic
    )


class _Regression:
    """The posterior of the bumps' weights at one length, with the best of VARIANCES."""

    def __init__(self, data: FusionData, length: float) -> None:
        self.length = length
        first, last = data.energy[0] - MARGIN * length, data.energy[-1] + (MARGIN + 0.3) * length
        self.centres = np.arange(first, last, length / BUMPS_A_LENGTH)
        design = self.bumps(data.energy)[0] / data.relative_uncertainty[:, None]
        left, singular, self.axes = np.linalg.svd(design, full_matrices=False)
        observed = np.log(data.cross_section) / data.relative_uncertainty
        projected = observed @ left
        spread = 1 + VARIANCES[:, None] * singular**2
        unexplained = np.sum((observed - left @ projected) ** 2)
        evidence = -0.5 * (np.sum(projected**2 / spread + np.log(spread), axis=1) + unexplained)
        best = evidence.argmax()
        self.evidence, self.variance, self.spread = evidence[best], VARIANCES[best], spread[best]
        self.mean = (self.variance * singular * projected / self.spread) @ self.axes

    def bumps(self, energy: Floats) -> tuple[Floats, Floats, Floats]:
        """Each bump and its first two derivatives, shape (energies, bumps)."""
        u = (energy[:, None] - self.centres) / self.length
        bump = np.exp(-(u**2)) / np.sqrt(BUMPS_A_LENGTH * np.sqrt(np.pi / 2))
        return bump, -2 * u * bump / self.length, (4 * u**2 - 2) * bump / self.length**2

    def log_draws(self, energy: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
        """ln σ anywhere. Far from the data, the prior's variance that the bumps do not reach is added."""
        bumps = self.bumps(energy)[0]
        unreached = self.variance * np.maximum(1 - np.sum(bumps**2, axis=1), 0)
        return weights @ bumps.T + np.sqrt(unreached) * rng.standard_normal((len(weights), 1))

    def draw(self, rng: np.random.Generator, draws: int) -> Floats:
        prior = np.sqrt(self.variance) * rng.standard_normal((draws, len(self.centres)))
        return self.mean + prior - (prior @ self.axes.T * (1 - self.spread**-0.5)) @ self.axes
