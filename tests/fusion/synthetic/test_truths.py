"""Random coupled systems, and CCFULL's tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.fusion.synthetic.truths import (
    CCFULL_TABLES,
    Coupling,
    ccfull_table,
    draw_system,
    tabulate,
)


@given(st.integers(0, 10**6), st.sampled_from(Coupling))
def test_coupled_systems_have_a_geometric_area_and_a_slightly_negative_tail(seed, coupling):
    system = draw_system(np.random.default_rng(seed), coupling)
    truth = tabulate(system)
    distribution = truth.distribution(truth.energy)
    area = np.trapezoid(distribution.clip(0), truth.energy)
    assert area == pytest.approx(10 * np.pi * system.barrier_radius**2, rel=0.12)
    assert -0.08 < distribution[-20:].mean() / distribution.max() < 0


@pytest.mark.parametrize("index", range(5))
def test_tabulated_distribution_matches_ccfull(index):
    energy, _, expected = np.loadtxt(CCFULL_TABLES[index], delimiter=",", skiprows=1, unpack=True)
    np.testing.assert_allclose(
        ccfull_table(index).distribution(energy), expected, atol=0.003 * expected.max()
    )
