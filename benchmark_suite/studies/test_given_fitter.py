"""Gates of whichever fitter --gate-fitter names, on any domain's studies and on the user's own."""

import pytest

from benchmark_suite import Cases, Gate


@pytest.mark.gate("*")
def test_given_fitter(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)
