"""The scores of an estimate."""

import numpy as np
import pytest

from benchmark_suite.fusion import BarrierEstimate, BarrierParameters
from benchmark_suite.fusion.domain import DOMAIN

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


def cases(name, count):
    return [STUDIES[name].case(1, index) for index in range(count)]


def test_scores_of_a_known_distortion():
    case = cases("wong-k0-de1-eta1", 1)[0]
    true = case.truth.distribution
    scores = DOMAIN.score(case, BarrierEstimate(np.linspace(0.7, 1.7, 101)[:, None] * true))
    assert scores["barrier_error"] == pytest.approx(
        0.2 * 49.3 * np.sqrt(np.mean(true**2)) / true.max(), rel=0.02
    )
    assert [scores[f"coverage_{level}"] for level in (25, 50, 68, 90, 95)] == [0, 1, 1, 1, 1]
    assert scores["peak_height_error"] == pytest.approx(0.2, abs=1e-6)
    assert scores["peak_location_error"] + scores["peak_width_error"] < 1e-5


def test_one_draw_has_no_coverage_and_diagnostics_are_reported():
    case = cases("ccfull", 1)[0]
    scores = DOMAIN.score(case, BarrierEstimate(case.truth.distribution, diagnostics={"steps": 3}))
    assert scores["barrier_error"] < 1e-5
    assert scores["steps"] == 3
    assert "coverage_68" not in scores
    with pytest.raises(ValueError, match="named after a metric"):
        DOMAIN.score(case, BarrierEstimate(case.truth.distribution, diagnostics={"barrier_error": 0}))
    with pytest.raises(ValueError, match=r"shape \(draws, \d+\)"):
        DOMAIN.score(case, BarrierEstimate(np.ones((4, 3))))


def test_a_missed_peak_costs_one_and_an_honest_doubt_least():
    case = cases("wong-k0-de1-eta1", 1)[0]
    true = case.truth.distribution

    def score(share):
        draws = np.where(np.arange(100)[:, None] < 100 * share, true, np.sort(true))
        return DOMAIN.score(case, BarrierEstimate(draws))["peak_score"]

    assert [score(1), score(0.7), score(0)] == pytest.approx([0, 0.3**2, 1])


def test_stated_parameters_and_predictions_are_scored_against_the_truth():
    case = cases("flawed-data-sets", 1)[0]
    true, further = case.truth.parameters, case.truth.further
    parameters = BarrierParameters(**{name: values[None] + 0.5 for name, values in true.stated.items()})
    predictions = further.cross_section + 10 * further.uncertainty
    scores = DOMAIN.score(case, BarrierEstimate(case.truth.distribution, None, {}, predictions, parameters))
    assert scores["parameter_crps"] == pytest.approx(0.5)
    assert scores["prediction_crps"] == pytest.approx(10 - np.pi**-0.5, rel=0.01)
    assert scores["prediction_coverage_95"] == scores["parameter_coverage_95"] == 0
    with pytest.raises(ValueError, match=r"predictions must have shape \(draws, 6\)"):
        DOMAIN.score(case, BarrierEstimate(case.truth.distribution, predictions=np.ones((2, 3))))
