"""barrier-bayes: its mathematics, and its behaviour on data that no study holds."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite import Case
from benchmark_suite.fusion import Calibration, FusionData, WongBarrier
from benchmark_suite.fusion.domain import DOMAIN
from benchmark_suite.fusion.synthetic.curves import case_of
from reference_impls.fusion import barrier_bayes
from reference_impls.fusion.barrier_bayes import layout, model, prior

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("quasi_elastic", [False, True])
def test_derivatives_match_finite_differences(quasi_elastic, rng):
    energy, shared = np.linspace(50, 80, 40), (Calibration(0.1, 0.3), Calibration(0.2, 0.2))
    data = FusionData(
        energy,
        energy,
        energy,
        calibrations=shared,
        data_set=np.arange(40) % 2,
        quasi_elastic=quasi_elastic,
        partial=not quasi_elastic,
    )
    curve = model.CurveModel(data, 60.0)
    hypotheses = prior.hypotheses(curve)
    parameters, count = hypotheses.parameters(rng.normal(size=hypotheses.mean.shape) / 2), hypotheses.count
    jacobian = curve.linearise(parameters, count)[1]
    for index, step in enumerate(1e-6 * np.eye(curve.size)):
        change = np.subtract(*(curve.at_data(parameters + s, count) for s in (step, -step)))
        np.testing.assert_allclose(jacobian[:, index], change / 2e-6, rtol=1e-5, atol=1e-6)
    parameters[:, layout.SHARED :] = 0
    values = [np.exp(curve.as_measured(parameters, count, data.grid + step)) for step in (-2e-3, 0, 2e-3)]
    differences = (values[0] - values[2]) / 4e-3 if quasi_elastic else np.diff(values, 2, axis=0)[0] / 2e-3**2
    np.testing.assert_allclose(
        curve.distribution(parameters, count), differences, rtol=1e-3, atol=1e-5 + 1e-3 * (not quasi_elastic)
    )


@pytest.mark.parametrize("factor", [0.1, 1.3])
def test_barrier_bayes_sets_a_mistyped_point_aside(factor, rng):
    case = STUDIES["coupled-vibrational"].case(1, 0)
    typo = np.where(np.arange(len(case.data.energy)) == 25, factor, 1)
    data = FusionData(case.data.energy, case.data.cross_section * typo, case.data.uncertainty * typo)
    clean, scores = (DOMAIN.score(Case(d, case.truth), barrier_bayes.fit(d, rng)) for d in (case.data, data))
    assert (clean["outliers"], scores["outliers"]) == (0, 1)
    assert scores["barrier_error"] < 1.5 * clean["barrier_error"] + 0.3


def test_barrier_bayes_widens_its_bands_for_understated_errors(rng):
    case = STUDIES["coupled-rotational"].case(1, 0)
    data = FusionData(case.data.energy, case.data.cross_section, case.data.uncertainty / 4)
    scores = DOMAIN.score(Case(data, case.truth), barrier_bayes.fit(data, rng))
    assert np.hypot(scores["error_scale"], scores["extra_scatter"] / 0.0025) == pytest.approx(4, rel=0.3)
    assert scores["coverage_95"] > 0.8


@pytest.mark.parametrize(("height", "curvature"), [(6, 2.5), (250, 3)])
def test_barrier_bayes_on_very_light_and_very_heavy_systems(height, curvature, rng):
    barrier, energy = WongBarrier(height, 9, curvature), height + np.linspace(-4, 10, 30)
    measured = barrier.cross_section(energy) * rng.normal(1, 0.02, 30)
    case = case_of(FusionData(energy, measured, 0.02 * measured), barrier)
    assert DOMAIN.score(case, barrier_bayes.fit(case.data, rng))["barrier_error"] < 1


def test_a_wong_barriers_parameters_are_recovered(rng):
    barrier, energy = WongBarrier(60, 10, 4), np.linspace(52, 80, 40)
    measured = barrier.cross_section(energy) * rng.normal(1, 0.01, 40)
    found = barrier_bayes.fit(FusionData(energy, measured, 0.01 * measured), rng).parameters
    for draws, true in zip(found.stated.values(), (60, 10, 4, 4 / 12**0.5), strict=True):
        assert abs(np.median(draws) - true) < 4 * draws.std() < 0.05 * true


def test_a_shared_error_widens_d_but_not_the_prediction_of_this_experiment(rng):
    data = STUDIES["coupled-rotational"].case(1, 0).data
    data = replace(data, predict_at=data.energy[[30]])
    total = replace(data, uncertainty=np.hypot(data.uncertainty, 0.1 * data.cross_section))
    for flawed, within in ((replace(data, calibrations=(Calibration(0.1),)), 0.01), (total, 0.03)):
        estimate = barrier_bayes.fit(flawed, rng)
        assert np.log(estimate.samples.sum(axis=1)).std() == pytest.approx(0.1, rel=0.3)
        assert np.log(estimate.predictions).std() < within


def test_quasi_elastic_ratios_give_the_barriers_that_made_them(rng):
    energy, weights, heights = np.arange(50, 70, 0.5), np.array([0.6, 0.4]), np.array([58, 63])

    def reflected(energy):
        return 1 / (1 + np.exp(2 * np.pi * (energy[:, None] - heights) / 4)) @ weights

    measured = reflected(energy) * rng.normal(1, 0.01, len(energy))
    data = FusionData(energy, measured, 0.01 * measured, quasi_elastic=True)
    estimate, true = (
        barrier_bayes.fit(data, rng),
        (reflected(data.grid - 0.01) - reflected(data.grid + 0.01)) / 0.02,
    )
    assert np.abs(estimate.median - true).max() < 0.08 * true.max()
    assert np.median(estimate.parameters.height) == pytest.approx(weights @ heights, abs=0.15)
    assert estimate.parameters.radius is None


def test_a_thorough_fit_pools_more_searches_for_more_precise_points(rng):
    energy = np.linspace(55, 70, 9)
    value = WongBarrier(60, 10, 4).cross_section(energy)
    for error, searches in ((0.01, 6), (0.1, 3)):
        data = FusionData(energy, value, error * value, predict_at=[75], thorough=True)
        estimate = barrier_bayes.fit(data, rng, starts=2)
        assert (len(estimate.samples), len(estimate.predictions)) == (400 * searches, 1200)
