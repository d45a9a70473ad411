"""The statistics of a verdict."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmark_suite.core.errors import Status
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.results import Cost, Outcome, Results, Summary
from benchmark_suite.judging.checks import Rules, compare, thresholds
from benchmark_suite.judging.paired import mean_change
from benchmark_suite.judging.verdict import Verdict

RULES = Rules(
    [
        Metric("error", "", floor=1e-3),
        Metric("coverage", "", nominal=0.68),
        Metric("surprise", "", log_score=True),
    ],
    studies=20,
)
ERRORS = np.random.default_rng(0).lognormal(1, 1.2, 100)


def results(**columns):
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Results("toy/a", "f", 0, [Outcome(Status.OK, Cost(), 0, row) for row in rows])


def judge(old, new, refit=None):
    return Verdict("toy/a", "f", compare(old, new, RULES, refit))


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=50))
def test_unchanged_scores_pass(errors):
    assert judge(results(error=errors), results(error=errors)).state == "pass"


@pytest.mark.parametrize(
    ("factor", "state"), [(0.8, "improved"), (0.97, "pass"), (1.04, "pass"), (1.07, "fail")]
)
def test_a_shift_counts_beyond_the_margin(factor, state):
    assert judge(results(error=ERRORS), results(error=factor * ERRORS)).state == state


def test_a_noisy_comparison_is_inconclusive_and_says_what_it_could_detect():
    verdict = judge(results(error=[1, 1, 1, 1]), results(error=[0.9, 1.3, 0.95, 1.2]))
    assert verdict.state == "inconclusive"
    assert "too noisy to detect less than ×" in str(verdict)


@pytest.mark.parametrize(("again", "state"), [(100, "fail"), (1, "inconclusive")])
def test_a_blow_up_must_stay_in_refits(again, state):
    blown = np.where(np.arange(100) == 7, 100, 1) * ERRORS
    refit = lambda case, attempt: Outcome(Status.OK, Cost(), 0, {"error": again * ERRORS[case]})  # noqa: E731
    assert judge(results(error=ERRORS), results(error=blown), refit).state == state


@pytest.mark.parametrize(
    ("cases", "factor", "state"),
    [(9, 10, "fail"), (2, 3, "fail"), (1, 10, "fail"), (1, 3, "inconclusive"), (2, 1.3, "pass")],
)
def test_damage_to_a_few_cases_fails_where_the_rest_are_unchanged(cases, factor, state):
    verdict = judge(
        results(error=ERRORS[:30]), results(error=np.where(np.arange(30) < cases, factor, 1) * ERRORS[:30])
    )
    assert verdict.state == state
    assert state == "pass" or all(f"case {case} (" in str(verdict) for case in range(cases))


def test_damage_fails_even_if_as_many_cases_gain_or_it_strikes_at_random():
    factors = np.r_[[10] * 4, [0.1] * 4, [1] * 22]
    sound = lambda case, attempt: results(error=ERRORS).outcomes[case]  # noqa: E731
    assert judge(results(error=ERRORS[:30]), results(error=factors * ERRORS[:30]), sound).state == "fail"


def test_a_noisy_fitters_unlucky_cases_are_no_damage():
    noise = np.random.default_rng(3).lognormal(0, 0.5, (2, 100))
    assert judge(results(error=noise[0] * ERRORS), results(error=noise[1] * ERRORS)).state != "fail"


def test_a_gain_in_most_cases_is_no_improvement_if_the_mean_has_risen():
    factors = np.where(np.quantile(ERRORS, 0.9) < ERRORS, 1.9, 0.7)
    assert judge(results(error=ERRORS), results(error=factors * ERRORS)).state == "inconclusive"


def test_a_log_score_is_compared_by_difference():
    assert "+0.2 nats" in str(judge(results(surprise=ERRORS - 5), results(surprise=ERRORS - 4.8)))


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        (0.68, 0.5, "fail"),
        (0.68, 0.86, "fail"),
        (0.5, 0.68, "pass"),
        (0.75, 0.61, "pass"),
        (0.72, 0.4, "fail"),
    ],
)
def test_coverage_is_judged_by_its_distance_from_nominal(old, new, state):
    scatter = np.linspace(-0.1, 0.1, 100)
    assert judge(results(coverage=old + scatter), results(coverage=new + scatter)).state == state


def test_dropping_the_bands_is_a_regression():
    verdict = judge(results(error=ERRORS, coverage=ERRORS * 0 + 0.68), results(error=ERRORS))
    assert verdict.state == "fail"
    assert "coverage is no longer scored" in str(verdict)


def test_the_paired_statistics_are_scipys():
    differences = np.random.default_rng(1).normal(0.3, 1, 60).round(1)
    change = mean_change(differences)
    assert change.interval == pytest.approx(tuple(stats.ttest_1samp(differences, 0).confidence_interval()))
    assert change.rank_z == pytest.approx(
        stats.wilcoxon(differences, alternative="greater", method="approx").zstatistic
    )


@pytest.mark.parametrize("cases", [10, 99, 100])
def test_the_medians_error_is_the_plain_bootstraps(cases):
    resamples = np.random.default_rng(2).choice(ERRORS[:cases], (20_000, cases))
    assert Summary.of(ERRORS[:cases]).median_error == pytest.approx(
        np.median(resamples, axis=1).std(), rel=0.12
    )


@pytest.mark.parametrize(("usual_cases", "state"), [(30, "fail"), (31, "inconclusive")])
def test_outliers_do_not_excuse_a_mean_outside_its_limits(usual_cases, state):
    rules = Rules(RULES.metrics, 1, limits={"error": (0, 0.1)}, usual_cases=usual_cases)
    assert [finding.state for finding in thresholds(results(error=[0.01] * 27 + [1e6] * 3), rules)] == [state]


@pytest.mark.parametrize(("cases", "state"), [(2, "inconclusive"), (10, "fail")])
def test_two_equal_shares_are_not_beyond_doubt(cases, state):
    rules = Rules(RULES.metrics, 1, limits={"coverage": (0.5, 0.9)}, usual_cases=30)
    assert [finding.state for finding in thresholds(results(coverage=[1.0] * cases), rules)] == [state]
