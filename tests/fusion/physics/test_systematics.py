"""The systematics against CCFULL's calculations and closed forms."""

import numpy as np
import pytest

from benchmark_suite.fusion.files.conventions import systems_in
from benchmark_suite.fusion.synthetic.truths import CCFULL_TABLES, ccfull_table


@pytest.mark.parametrize("index", range(5))
def test_the_systematic_barrier_is_near_ccfulls(index):
    (system,), table = systems_in(CCFULL_TABLES[index].stem), ccfull_table(index)
    weights = table.distribution(table.energy).clip(0)
    assert system.barrier_height == pytest.approx(np.average(table.energy, weights=weights), rel=0.04)
    assert system.rough_cross_section(table.energy[-1], system.barrier_height) == pytest.approx(
        table.values[-1], rel=0.3
    )


def test_the_sommerfeld_parameter_and_q_value_of_carbon_burning():
    (system,) = systems_in("¹²C + ¹²C")
    assert 2 * np.pi * system.sommerfeld(np.array(1.0)) == pytest.approx(87.21, rel=1e-3)
    assert system.q_value == pytest.approx(13.93, abs=0.01)
