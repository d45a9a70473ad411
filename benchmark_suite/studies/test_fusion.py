"""Gates of the reference fitters of barrier distributions."""

import pytest

from benchmark_suite import Cases, Gate

# Wide enough for a few cases of any seed. The tests of the published scores hold the narrow ranges.
HONEST = {"coverage_68": (0.45, 0.9), "coverage_95": (0.8, 1.0)}
SOUND = ("fusion/wong-*", "fusion/coupled-*", "fusion/ccfull", "fusion/realistic")
FEW = {"ci": 10}


@pytest.mark.gate(*SOUND, fitter="no-data")
@pytest.mark.gate(*SOUND, fitter="three-point")
@pytest.mark.gate(*SOUND, fitter="gp")
@pytest.mark.gate("fusion/flawed-*", fitter="no-data", tiers=FEW)
@pytest.mark.gate("fusion/flawed-*", fitter="three-point", tiers=FEW)
@pytest.mark.gate("fusion/flawed-*", fitter="gp", tiers=FEW)
def test_classical(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)


# A band holds nearly all of a Wong curve or nearly none, so a few curves say little about coverage.
@pytest.mark.gate("fusion/wong-*", fitter="barrier-bayes", tiers={"ci": 12}, limits={"barrier_error": (0, 1)})
@pytest.mark.gate(
    "fusion/coupled-*", "fusion/ccfull", "fusion/realistic", fitter="barrier-bayes", limits=HONEST
)
@pytest.mark.gate("fusion/flawed-*", fitter="barrier-bayes", tiers=FEW, limits=HONEST)
@pytest.mark.gate("fusion/wong-k0-de1-eta1", fitter="autobnn", tiers={"smoke": 0, "ci": 2, "paper": 5})
def test_bayesian(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)
