"""The proper scores: their values, and that honesty wins them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmark_suite.core.scores import Draws, event_score, uncertainty_score

NORMAL = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(0.1, 1)), min_size=1, max_size=8), st.floats(-9, 9))
def test_crps_is_the_mean_miss_less_half_the_mean_spread(weighted, truth):
    values, weights = np.array(weighted).T
    weights /= weights.sum()
    expected = weights @ abs(values - truth) - weights @ abs(values[:, None] - values) @ weights / 2
    assert Draws(values[:, None], weights).crps(np.array([truth])) == pytest.approx([expected], abs=1e-12)


@pytest.mark.parametrize("score", ["crps", "tail_score"])
def test_draws_score_best_with_the_true_centre_and_spread(score):
    def expected(shift, scale):
        return getattr(Draws(np.tile(shift + scale * NORMAL[:, None], 1000)), score)(NORMAL).mean()

    assert expected(0, 1) < min(expected(0, 0.8), expected(0, 1.25), expected(0.2, 1))


def test_a_stated_sigma_scores_best_where_it_is_the_true_one():
    sigmas = np.array([0.9, 1.0, 1.1])
    assert uncertainty_score(NORMAL[:, None], sigmas).mean(axis=0).argmin() == 1


@pytest.mark.parametrize("chance", [0.01, 0.5, 0.97])
def test_a_probability_scores_best_where_it_is_the_true_one(chance):
    stated = np.linspace(0, 1, 101)
    expected = chance * event_score(stated, True) + (1 - chance) * event_score(stated, False)
    assert stated[expected.argmin()] == pytest.approx(chance)
