"""The studies across the chart, and those of flawed experiments."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import Ladder, LeastSquares, ResonanceEstimate
from benchmark_suite.resonance.domain import DOMAIN
from benchmark_suite.resonance.synthetic import chart, flaws, wide

FLAWED = {study.name.partition("flawed-")[2]: study.case(1, 0) for study in flaws.STUDIES}
SAMPLES = [measurement.setup.name for measurement in FLAWED["none"].data.measurements]


def misfit(data, truth, nuisances=None):
    problem = LeastSquares(data.calibrated(nuisances or {})).reweighted(truth)
    return sum(problem.chi2_by_measurement(truth))


@pytest.mark.parametrize("study", chart.STUDIES, ids=lambda study: study.name)
def test_the_truth_describes_a_charted_experiment(study):
    case = study.case(1, 0)
    points = sum(len(measurement.value) for measurement in case.data.measurements)
    assert misfit(case.data, case.truth) / points == pytest.approx(1, abs=0.25)
    assert misfit(case.data, Ladder.empty()) / points > 5


def test_a_wide_yields_negative_background_is_not_clipped_in_its_valleys():
    assert np.sort(wide.STUDY.case(1, 1).data.measurements[2].value)[:1000].mean() < -0.0025


def test_flawed_studies_share_their_true_ladders():
    near = FLAWED["none"].data.level_range
    for case in FLAWED.values():
        np.testing.assert_array_equal(case.truth.within(near).table(), FLAWED["none"].truth.table())
    assert np.ptp(FLAWED["outside"].truth.energy) > 450


@pytest.mark.parametrize(
    ("flaw", "nuisances"),
    [
        ("resolution", {"100.13 m: resolution_variance": 375, "45.27 m: resolution_variance": 375}),
        ("tail", {"100.13 m: tail_share": 0.2, "100.13 m: tail_length": 0.1}),
        ("normalisation", {f"{name}: normalisation": -0.2 for name in SAMPLES[3:]}),
        ("thickness", {"density": np.log(1.05)}),
        ("holes", {f"{name}: holes": 0.03 for name in SAMPLES}),
    ],
)
def test_a_flaw_is_undone_by_its_nuisances(flaw, nuisances):
    case = FLAWED[flaw]
    assert misfit(case.data, case.truth, nuisances) < misfit(case.data, case.truth) - 3


def test_the_truth_of_a_wrong_radius_has_the_right_one():
    case = FLAWED["radius"]
    levels = Ladder.joined(case.truth)
    stated, right = (ResonanceEstimate(levels, nuisances=each) for each in ({}, {"radius": 7.86 / 8.127 - 1}))
    assert DOMAIN.score(case, right)["eps_sigma"] == pytest.approx(0, abs=1e-12)
    assert DOMAIN.score(case, stated)["eps_sigma"] > 0.1
    told = replace(FLAWED["none"].data, nuclide=case.data.nuclide)
    np.testing.assert_allclose(
        right.cross_sections(told, [210.0]).total[0],
        FLAWED["none"].data.cross_sections(levels, [210.0], 300).total,
        1e-4,
    )


@pytest.mark.parametrize(("flaw", "expected"), [("none", 0.0), ("open-beam", 0.45)])
def test_one_open_beam_correlates_the_transmissions_as_at_rpi(flaw, expected):
    case = FLAWED[flaw]
    points = len(case.data.measurements[0].value)
    residuals = LeastSquares(case.data).reweighted(case.truth).residuals(case.truth)
    assert np.corrcoef(residuals[: 2 * points].reshape(2, -1))[0, 1] == pytest.approx(expected, abs=0.17)
