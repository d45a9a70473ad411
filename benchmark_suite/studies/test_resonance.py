"""Gates of the reference fitters of resonance ladders."""

import pytest

from benchmark_suite import Cases, Gate

# Wide enough for a few cases of any seed. The tests of the published scores hold the narrow ranges.
HONEST = {"coverage_68": (0.5, 0.9), "coverage_95": (0.85, 1.0)}
FEWER = {"ci": 8}
SLOW = {"smoke": 0, "ci": 1, "paper": 4}  # each takes seconds. The published scores judge these in full
MAIN = ("resonance/1.1-A", "resonance/2.1-C")
OTHERS = ("resonance/1.1-B", "resonance/1.[23]-A", "resonance/2.1-D", "resonance/2.2-C", "resonance/ppp")


@pytest.mark.gate(*MAIN, fitter="no-data", tiers=FEWER)
@pytest.mark.gate(*MAIN, *OTHERS, fitter="start-from-true")
@pytest.mark.gate(*MAIN, *OTHERS, fitter="feature-bank", tiers=FEWER)
@pytest.mark.gate(*MAIN, fitter="aris")
@pytest.mark.gate(*OTHERS, fitter="aris", tiers=FEWER)
def test_published(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)


@pytest.mark.gate(*MAIN, fitter="ladder-bayes", limits=HONEST)
@pytest.mark.gate(*OTHERS, fitter="ladder-bayes", tiers=FEWER)
@pytest.mark.gate("resonance/chart-*", "resonance/flawed-*", fitter="ladder-bayes", tiers=SLOW)
def test_bayesian(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)


@pytest.mark.gate(
    "resonance/chart-ta181-2kev", "resonance/flawed-several", fitter="aris-reweighted", tiers=SLOW
)
@pytest.mark.gate("resonance/chart-ta181-2kev", "resonance/flawed-several", fitter="best-case", tiers=SLOW)
def test_like_for_like(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)
