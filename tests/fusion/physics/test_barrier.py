"""Wong's formula and the three-point formula."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.fusion import FusionData, ThreePoint, WongBarrier

barriers = st.builds(WongBarrier, st.floats(50, 80), st.floats(8, 15), st.floats(2, 8))


@given(barriers)
def test_wong_distribution_is_the_second_derivative(barrier):
    energy = barrier.height + np.arange(-5, 5, 0.01)
    differences = np.diff(energy * barrier.cross_section(energy), 2) / 0.01**2
    np.testing.assert_allclose(barrier.distribution(energy[1:-1]), differences, rtol=1e-3, atol=1e-4)


@given(st.lists(st.floats(0.1, 3), min_size=12, max_size=30), st.floats(0.2, 4))
def test_three_point_is_exact_for_a_cubic_at_any_spacing(steps, step):
    energy = 40 + np.cumsum(steps)
    points = ThreePoint.of(FusionData(energy, energy**2, np.ones_like(energy)), step)
    assert np.all(np.diff(points.energy) > 0)
    np.testing.assert_allclose(points.value, 6 * points.energy, rtol=1e-7)


def test_three_point_error_and_repeated_energies():
    energy = np.arange(50.0, 60, 2)
    once = ThreePoint.of(FusionData(energy, energy, 3 / energy))
    np.testing.assert_allclose(once.uncertainty, 3 * np.sqrt(6) / 2**2)
    twice = energy.repeat(2)
    np.testing.assert_allclose(
        ThreePoint.of(FusionData(twice, twice, 3 / twice)).uncertainty, once.uncertainty / 2**0.5
    )
