"""The form of an answer decides its scores."""

import numpy as np
import pandas as pd
import pytest

from benchmark_suite.problems.metrics import score


@pytest.mark.parametrize(
    ("answer", "truth", "expected"),
    [
        (2.5, 2.0, {"error": 0.5, "bias": 0.5}),
        ((2.0, 4.0), [1.0, 3.0], {"error": 1.0, "bias": 1.0}),  # a value, since the truth has two elements
        ((2.5, 0.4), 2.0, {"pull": 1.25, "coverage_68": 0, "coverage_95": 1, "rank": 0.105}),
        (([2.0, 2.0], 2.0), [1.0, 5.0], {"pull": -0.5, "coverage_68": 0.5, "pull_squared": 1.25}),
        (np.arange(10.0), 2.5, {"bias": 2.0, "rank": 0.3}),
        (np.arange(20.0).reshape(10, 2), [9.0, 30.0], {"coverage_95": 0.5, "bias": -10}),
    ],
)
def test_each_form_gets_its_scores(answer, truth, expected):
    scores = score({"x": answer, "extra": 1}, {"x": truth})
    assert {name: scores[f"x.{name}"] for name in expected} == pytest.approx(expected)
    assert ("x.crps" in scores) == ("error" not in expected)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"y": 1}, "lacks 'x'"),
        ({"x": (1.0, 0.0)}, "must be positive"),
        ({"x": (1.0, 0.1, 0.2)}, "at least 10 draws"),
        ({"x": 1j}, "a real value"),
        ({"x": np.ones((3, 2))}, r"shape \(\)"),
    ],
)
def test_a_malformed_answer_is_named(answer, message):
    with pytest.raises(ValueError, match=message):
        score(answer, {"x": 1.0})


def test_a_small_element_counts_and_labels_are_matched_by_name():
    assert score(np.array([1e3, 0.1]), np.array([1e3, 1e-3]))["value.relative_error"] > 0.5
    scores = score({"b": 2.0, "a": 1.0, "chi2": np.nan}, pd.Series({"a": 1.0, "b": 2.0}))
    assert scores["a.error"] == scores["b.error"] == 0


def test_draws_of_a_count_may_all_agree():
    assert score(np.full(100, 3), 3)["value.coverage_68"] == 1
