"""Each flawed study has the flaw that it names."""

import numpy as np
import pytest

from benchmark_suite.core import registry


def cases(flaw, count=25):
    (study,) = registry.studies([f"fusion/flawed-{flaw}"])
    return [study.case(1, index) for index in range(count)]


def pulls(case):
    return (case.data.cross_section - case.truth.cross_section) / case.data.uncertainty


def spread(some):
    return 1.48 * np.median(np.abs(np.concatenate([pulls(case) for case in some])))


@pytest.mark.parametrize(
    ("flaw", "low", "high"),
    [
        *((flaw, 0.85, 1.15) for flaw in ("normalisation", "gap", "residues", "data-sets")),
        ("total-errors", 0.1, 0.5),
        ("energy", 1.3, 5),
    ],
)
def test_points_scatter_as_the_flaw_implies(flaw, low, high):
    assert low < spread(cases(flaw)) < high


def test_a_normalisation_error_is_in_the_points_and_not_in_d():
    deviates = []
    for case in cases("normalisation"):
        data, step = case.data, case.data.grid_step
        product = (
            np.interp(data.energy[-1], data.grid + step, case.truth.distribution.cumsum().cumsum()) * step**2
        )
        deviates.append(
            np.log(data.energy[-1] * case.truth.cross_section[-1] / product)
            / data.calibrations[0].normalisation
        )
    assert np.std(deviates) == pytest.approx(1, abs=0.4)


def test_a_few_points_are_mistyped():
    counts = [np.sum(np.abs(pulls(case)) > 5) for case in cases("outliers")]
    assert 0.5 < np.mean(counts) <= max(counts) <= 3


def test_residues_have_a_negative_lobe():
    assert (
        np.median(
            [case.truth.distribution.min() / case.truth.distribution.max() for case in cases("residues")]
        )
        < -0.3
    )


def test_true_parameters_are_the_moments_of_the_true_distribution():
    case = max(cases("gap", 8), key=lambda case: np.ptp(case.data.energy))
    weights, true = case.truth.distribution.clip(0), case.truth.parameters
    mean = np.average(case.data.grid, weights=weights)
    assert mean == pytest.approx(true.height, abs=0.5)
    assert np.average((case.data.grid - mean) ** 2, weights=weights) ** 0.5 == pytest.approx(
        true.width, rel=0.2
    )
    assert weights.sum() * 0.2 == pytest.approx(10 * np.pi * true.radius**2, rel=0.1)
