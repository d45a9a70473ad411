"""Scores of withheld points."""

import numpy as np
import pytest

from benchmark_suite.measured.prediction import prediction_scores


def test_an_honest_prediction_has_nominal_coverage_and_the_best_scores():
    rng = np.random.default_rng(0)
    error, draws = np.full(3000, 0.5), rng.normal(0, 1, (200, 3000))
    value = rng.normal(0, np.hypot(1, error))
    honest, narrow, wide = (prediction_scores(scale * draws, value, error) for scale in (1, 0.4, 2))
    assert (honest["coverage_68"], honest["coverage_95"]) == pytest.approx((0.68, 0.95), abs=0.02)
    assert honest["crps"] == pytest.approx(np.sqrt(5 / np.pi), rel=0.04)
    assert all(honest[name] < min(narrow[name], wide[name]) for name in ("crps", "tail_score"))


def test_a_prediction_without_uncertainty_is_scored_with_the_noise_alone():
    scores = prediction_scores(np.array([10.0, 10.0]), np.array([10.0, 13.0]), np.array([1.0, 2.0]))
    assert (scores["chi2_per_point"], scores["coverage_68"], scores["coverage_95"]) == (1.125, 0.5, 1)
