"""The gate of the fit of a whole range."""

import pytest

from benchmark_suite import Cases, Gate

# One case takes most of a minute even with the least search, which has gates of its own. So limits do the judging.
SOUND = {"group_error": (0, 0.03), "group_coverage_95": (0.75, 1), "averages_coverage_95": (0.5, 1)}


@pytest.mark.gate(
    "resonance/range",
    fitter="ladder-bayes(effort=1, samples=1)",
    tiers={"smoke": 0, "ci": 1, "paper": 1},
    limits=SOUND,
)
def test_whole_range(gate: Gate, dataset: Cases) -> None:
    gate.assert_no_regression(dataset)
