"""A resolution function in a user's table."""

import pytest

from benchmark_suite.resonance.files.toml.resolutions import DELAY, DENSITY, ENERGY
from benchmark_suite.tables import read_table


@pytest.mark.parametrize(
    "heading", ["relative intensity", "intensity (arb. units)", "normalised counts", "p (%)"]
)
def test_a_density_may_have_any_scale(saved, heading):
    table = read_table(
        saved("pulse.csv", f"E,t (us),{heading}\n10,0,1\n10,2,3\n"), (ENERGY, DELAY, DENSITY), 9
    )
    assert (table[DELAY].values.tolist(), table[DENSITY].values.tolist()) == ([0, 2000], [1, 3])
