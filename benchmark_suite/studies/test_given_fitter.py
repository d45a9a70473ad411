"""Gates of whichever fitter --gate-fitter names, on any domain's studies and on the user's own."""

import pytest

from benchmark_suite.core.study import Cases
from benchmark_suite.testing.gates import Gate


@pytest.mark.gate("*")
def test_given_fitter(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)
