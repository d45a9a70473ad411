"""The scores of an estimate."""

import numpy as np
import pytest

from benchmark_suite.fusion import BarrierEstimate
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
