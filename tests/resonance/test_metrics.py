"""Scores of estimates whose errors are known by construction."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.core.study import Case
from benchmark_suite.resonance import Ladder, LevelUncertainty, ResonanceEstimate, cross_sections
from benchmark_suite.resonance.metrics import METRICS, score, summarise
from benchmark_suite.resonance.range_metrics import RANGE_METRICS
from benchmark_suite.resonance.synthetic.studies import STUDIES, TANTALUM

TRUTH = Ladder([206.0, 212.0, 220.0], 0, [3, 4, 3], [0.02, 0.03, 0.004], 0.064)
CASE = Case(next(study for study in STUDIES if study.name.endswith("2.1-C")).case(0, 0).data, TRUTH)


def scaled(factor):
    return replace(TRUTH, neutron_width=factor * TRUTH.neutron_width)


def test_the_truth_has_no_error():
    scores = score(CASE, ResonanceEstimate(TRUTH[::-1]))
    assert [scores[name] for name in ("eps_sigma", "eps_sf", "eps_psf")] == pytest.approx(
        [0, 0, 0], abs=1e-12
    )
    assert [scores[name] for name in ("n_resonances", "levels_found", "spins_right")] == [3, 3, 3]


def test_errors_follow_the_papers_equations():
    grid, scores = np.linspace(202, 227, 2500), score(CASE, ResonanceEstimate(TRUTH[:2]))
    true, fitted = (cross_sections(TANTALUM, ladder, grid, 300) for ladder in (TRUTH, TRUTH[:2]))
    squares = np.sum((true.elastic - fitted.elastic) ** 2) + np.sum((true.capture - fitted.capture) ** 2)
    reduced = 0.004 / (2 * 2.196807689e-4 * 179.3936 / 180.3936 * 8.127 * np.sqrt(220))
    assert scores["eps_sigma"] == pytest.approx(squares / 5000)
    assert scores["eps_sf"] == scores["eps_psf"] == pytest.approx((7 / 16 * reduced / 25) ** 2)


def test_levels_are_found_missed_and_invented():
    fitted = Ladder(
        [206.1, 211.9, 212.0, 224.0, 230.0], 0, [3, 3, 4, 3, 3], [0.02, 0.04, 1e-4, 0.01, 0.01], 0.064
    )
    stated = LevelUncertainty(np.zeros(5), 0, 0, 1, [0.95, 0.92, 0.5, 0.5, 0.5])
    scores = score(CASE, ResonanceEstimate(fitted, uncertainty=stated))
    counts = {
        "n_resonances": 4,
        "levels_found": 2,
        "levels_missed": 1,
        "levels_invented": 2,
        "spins_right": 1,
    }
    reliability = {"spin_count_5": 2, "spin_stated_5": 1.87, "spin_hits_5": 1}
    assert {name: scores[name] for name in counts | reliability} == pytest.approx(counts | reliability)


def test_samples_are_scored_by_their_weighted_mean():
    samples = (scaled(0.99), scaled(1.03))
    balanced, even = (score(CASE, ResonanceEstimate(scaled(1.1), samples, w)) for w in ([3, 1], None))
    assert balanced["eps_sigma"] < even["eps_sigma"] / 100 < even["eps_sigma_best"] / 1000
    stated = {metric.name for metric in METRICS if metric.log_score or metric.name.startswith("sure_")}
    assert set(balanced) == {metric.name for metric in {*METRICS} - {*RANGE_METRICS}} - stated - {
        "eps_sigma_fission"
    }


@pytest.mark.parametrize(("centre", "covered"), [(0, (1, 1)), (0.8, (0, 1)), (1.1, (0, 0))])
def test_coverage_tells_where_the_truth_lies_among_the_samples(centre, covered):
    samples = tuple(scaled(1 + 1e-3 * (centre + x)) for x in np.linspace(-1, 1, 20))
    scores = score(CASE, ResonanceEstimate(TRUTH, samples))
    assert (scores["coverage_68"], scores["coverage_95"]) == pytest.approx(covered, abs=0.01)


def test_norms_are_those_of_the_error_covariance():
    estimates = [ResonanceEstimate(TRUTH[[0, 1]]), ResonanceEstimate(TRUTH[[1, 2]])]
    # The two errors lie at different energies, so each is nearly an eigenvector.
    eigenvalues = np.array([score(CASE, estimate)["eps_sigma"] for estimate in estimates]) / 2
    norms = summarise((CASE, estimate) for estimate in estimates)
    assert norms["error_2_norm"] == pytest.approx(eigenvalues.max(), rel=1e-3)
    assert norms["error_frobenius_norm"] == pytest.approx(np.linalg.norm(eigenvalues), rel=1e-3)
