"""The shared optimiser and least-squares problem, and start-from-true on top of them."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import Allowances, Ladder, LeastSquares, fit_ladder, levenberg_marquardt
from benchmark_suite.resonance.metrics import score
from benchmark_suite.resonance.synthetic.studies import STUDIES
from reference_impls.resonance import start_from_true

STUDY = {study.name.partition("/")[2]: study for study in STUDIES}


def errors(label, cases, **allowances):
    result = []
    for case in (STUDY[label].case(1, index) for index in range(cases)):
        data = replace(case.data, allowances=Allowances(**allowances))
        result.append(score(case, start_from_true.fit(data, None, truth=case.truth))["eps_sigma"])
    return np.array(result)


@pytest.mark.parametrize(("upper", "expected"), [(5.0, (1.0, 1.0)), (0.5, (0.5, 0.25))])
def test_the_optimiser_keeps_to_its_bounds_and_steps(upper, expected):
    visited = []

    def rosenbrock(x):
        visited.append(x)
        return 10 * np.array([10 * (x[1] - x[0] ** 2), 1 - x[0]]), 10 * np.array([[-20 * x[0], 10], [-1, 0]])

    bounds, steps = np.array([[-5, -5], [upper, 5]]), np.full(2, 0.2)
    solution = levenberg_marquardt(
        rosenbrock, np.array([-1.2, 1]), *bounds, steps, iterations=200, tolerance=1e-10
    )
    assert solution.parameters == pytest.approx(expected, abs=1e-4)
    assert np.max(visited, axis=0)[0] <= upper
    assert np.abs(visited[1] - visited[0]).max() <= 0.2 + 1e-12


def test_a_fit_recovers_levels_and_nuisances_from_exact_data():
    truth = Ladder([200.5, 208.0, 215.0], 0, [3, 4, 3], [0.1, 0.01, 0.06], 0.064)
    allowances = Allowances(margin=5, scattering=1, normalisation=0.3, time_offset=100)
    problem = LeastSquares(replace(STUDY["2.1-C"].case(0, 0).data, allowances=allowances))
    planted = {"capture 2 mm: normalisation": -0.1, "transmission 3 mm: time_offset": 80.0}
    values = problem.predict(truth, problem.vector(planted))
    exact = [replace(m, value=value) for m, value in zip(problem.data.measurements, values, strict=True)]
    problem = LeastSquares(replace(problem.data, measurements=exact))

    fit = fit_ladder(problem, replace(truth, energy=truth.energy + 0.2, neutron_width=0.03), tolerance=1e-4)
    found = problem.named(fit.nuisance)
    assert fit.ladder.energy == pytest.approx(truth.energy, abs=0.05)
    assert fit.ladder.neutron_width == pytest.approx(truth.neutron_width, rel=0.05)
    assert found["capture 2 mm: normalisation"] == pytest.approx(-0.1, abs=0.01)
    assert found["transmission 3 mm: time_offset"] - found["transmission 6 mm: time_offset"] == pytest.approx(
        80, abs=3
    )


@pytest.mark.parametrize(("label", "published"), [("1.1-A", 3.76), ("2.1-C", 14.05)])
def test_start_from_true_is_near_the_papers(label, published):
    assert 1 / 1.6 < errors(label, 120).mean() / published < 1.6


def test_reweighting_cures_peelles_pertinent_puzzle():
    assert np.median(errors("ppp", 30, reweight=True)) < np.median(errors("ppp", 30)) / 2
