"""barrier-bayes: its mathematics, and its behaviour on data that no study holds."""

import numpy as np
import pytest

from benchmark_suite import Case
from benchmark_suite.fusion import FusionData, WongBarrier
from benchmark_suite.fusion.domain import DOMAIN
from benchmark_suite.fusion.synthetic.curves import case_of
from reference_impls.fusion import barrier_bayes
from reference_impls.fusion.barrier_bayes import model, prior

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_barrier_bayes_derivatives_match_finite_differences(rng):
    hypotheses, curve, energy = prior.hypotheses(60.0), model.Model(60.0, 50.0), np.linspace(50, 80, 40)
    parameters, present = (
        hypotheses.parameters(rng.normal(size=hypotheses.mean.shape) / 2),
        hypotheses.present,
    )
    jacobian = curve.linearise(parameters, present, energy)[1]
    for index, step in enumerate(1e-6 * np.eye(model.SIZE)):
        change = np.subtract(*(curve.log_product(parameters + s, present, energy) for s in (step, -step)))
        np.testing.assert_allclose(jacobian[:, index], change / 2e-6, rtol=1e-5, atol=1e-6)
    products = [np.exp(curve.log_product(parameters, present, energy + step)) for step in (-2e-3, 0, 2e-3)]
    differences = np.diff(products, 2, axis=0)[0] / 2e-3**2
    np.testing.assert_allclose(
        curve.distribution(parameters, present, energy), differences, rtol=1e-3, atol=1e-3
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
    assert scores["error_scale"] == pytest.approx(4, rel=0.3)
    assert scores["coverage_95"] > 0.8


@pytest.mark.parametrize(("height", "curvature"), [(6, 2.5), (250, 3)])
def test_barrier_bayes_on_very_light_and_very_heavy_systems(height, curvature, rng):
    barrier, energy = WongBarrier(height, 9, curvature), height + np.linspace(-4, 10, 30)
    measured = barrier.cross_section(energy) * rng.normal(1, 0.02, 30)
    case = case_of(FusionData(energy, measured, 0.02 * measured), barrier)
    assert DOMAIN.score(case, barrier_bayes.fit(case.data, rng))["barrier_error"] < 1
