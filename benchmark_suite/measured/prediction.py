"""Proper scores of a prediction of measured points, whose noise is part of what is predicted."""

from statistics import NormalDist

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.scores import Draws

PREDICTIVE_DRAWS = 1000  # at least; enough for the edges of a 99% band
POINTS_AT_ONCE = 2000

PREDICTION_METRICS = (
    Metric(
        "crps",
        "Continuous ranked probability score of the withheld points, in their quoted errors",
        floor=0.01,
    ),
    Metric("tail_score", "Interval score of their central 95% and 99% bands, in the same unit", floor=0.1),
    Metric(
        "coverage_68",
        "Share of the withheld points inside the 68% band, which includes their noise",
        nominal=0.68,
    ),
    Metric(
        "coverage_95",
        "Share of the withheld points inside the 95% band, which includes their noise",
        nominal=0.95,
    ),
    Metric(
        "chi2_per_point", "χ² of the withheld points about the mean prediction, over their number", floor=0.05
    ),
    Metric("points", "Withheld points"),
)


def prediction_scores(
    draws: Floats, value: Floats, error: Floats, weights: Floats | None = None
) -> dict[str, float]:
    """The PREDICTION_METRICS of measured values with independent 1σ errors.

    `draws` has a row for each draw of what the experiment would measure without that noise. A fitter that
    states no uncertainty has one row, and is scored like any other.
    """
    pulls = (np.atleast_2d(draws) - value) / error
    weights = np.ones(len(pulls)) if weights is None else weights
    repeats = -(-PREDICTIVE_DRAWS // len(pulls))
    shares = (np.arange(repeats * len(pulls)) + 0.5) / (repeats * len(pulls))
    # Each draw gets noise from all over the normal distribution, and always the same.
    strata = np.array([NormalDist().inv_cdf(share) for share in shares]).reshape(repeats, -1)
    noise = np.random.default_rng(0).permuted(strata, axis=1).reshape(-1, 1)
    all_weights = np.tile(weights, repeats)
    parts = []
    for start in range(0, len(value), POINTS_AT_ONCE):
        predicted = np.tile(pulls[:, start : start + POINTS_AT_ONCE], (repeats, 1)) + noise
        distribution, measured = Draws(predicted, all_weights), np.zeros(predicted.shape[1])
        below = np.average(predicted < 0, axis=0, weights=all_weights)
        parts.append([distribution.crps(measured), distribution.tail_score(measured), np.abs(2 * below - 1)])
    crps, tail_score, least_band = np.hstack(parts)
    return {
        "crps": float(crps.mean()),
        "tail_score": float(tail_score.mean()),
        "coverage_68": float(np.mean(least_band <= 0.68)),
        "coverage_95": float(np.mean(least_band <= 0.95)),
        "chi2_per_point": float(np.mean(np.average(pulls, axis=0, weights=weights) ** 2)),
        "points": float(len(value)),
    }
