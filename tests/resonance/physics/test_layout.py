"""The order of a fit's parameters."""

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import Ladder, Nuisance, NuisanceKind, ParameterLayout

LADDER = Ladder([205.0, 210.0, 215.0], 0, 3, [0.01, 0.02, 0.03], 0.064)
NUISANCES = Nuisance(NuisanceKind.SCATTERING), Nuisance(NuisanceKind.BACKGROUND, "foil: thin")
LAYOUT = ParameterLayout(3, ("neutron_width", "energy"), NUISANCES)


def test_unpacking_changes_what_varies_and_nothing_else():
    ladder, nuisance = LAYOUT.unpack(2 * LAYOUT.vector(LADDER, [1, -1]), LADDER)
    np.testing.assert_allclose(ladder.table(), LADDER.table() * [[2], [1], [1], [2], [1]])
    assert nuisance.tolist() == [2, -2]


def test_reordering_the_columns_reorders_the_levels():
    order = np.array([2, 0, 1])
    vector = LAYOUT.vector(LADDER, [1, -1])
    assert vector[LAYOUT.reordered(order)].tolist() == LAYOUT.vector(LADDER[order], [1, -1]).tolist()


def test_nuisances_are_found_by_their_measurement():
    assert list(LAYOUT.column_of.values()) == [6, 7]
    assert LAYOUT.column_of[Nuisance(NuisanceKind.BACKGROUND, "foil: thin")] == 7


def test_a_misspelt_parameter_is_refused():
    with pytest.raises(InputError, match="'energies' cannot be varied"):
        ParameterLayout(3, ("energies",))
