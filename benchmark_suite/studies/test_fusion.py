"""Gates of the reference fitters of barrier distributions."""

import pytest

from benchmark_suite.harness.study import Cases
from benchmark_suite.testing.gates import Gate


@pytest.mark.gate("fusion/*", fitter="three-point")
@pytest.mark.gate("fusion/*", fitter="gp")
def test_fusion(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)
