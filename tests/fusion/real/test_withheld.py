"""`fitgate validate`, and withheld points as a gate."""

import json

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion import WongBarrier
from benchmark_suite.fusion.domain import DOMAIN

CURVE, ENERGY = WongBarrier(74.5, 11.0, 4.0).cross_section, np.arange(67.0, 90)
FITTERS = """
    from dataclasses import replace
    from reference_impls.fusion import three_point

    def fit(data, rng):
        estimate = three_point.fit(data, rng)
        return replace(estimate, predictions={})
"""


def test_validate_scores_each_split_and_says_why_it_cannot(project, write_table):
    path = write_table("run.csv", CURVE, ENERGY, stretch=224 / 208)
    words = ["fitgate", "validate", path, "--lab", 16, 208, "--workers", 1, "--fitter"]
    project.command(*words, "barrier-bayes", "--fitter", "gp", "--json")
    ours, theirs = ({split["label"]: split for split in one["splits"]} for one in json.loads(project.stdout))
    assert list(ours) == ["middle", "lowest", "highest"]
    assert all(scores["coverage_95"] >= 0.75 for scores in ours.values())
    assert ours["middle"]["crps"] < 1.5
    assert theirs["highest"]["crps"] > 3 * ours["highest"]["crps"]
    project.write("blind.py", FITTERS.format(None))
    assert "has no predictions" in project.command(*words, "blind:fit", status=1)


def test_a_gate_on_withheld_points_fails_a_worse_prediction(project, write_table):
    gate = {"study": f"withheld:{write_table('run.csv', CURVE, ENERGY)}", "fitter": "own:fit", "cases": 3}
    project.write("own.py", FITTERS.format("estimate.predictions"))
    project.gate("--gate-accept", **gate)
    project.write("own.py", FITTERS.format("3 * estimate.predictions"))
    assert "crps" in project.gate(status=1, **gate)


def test_a_short_table_has_nothing_to_withhold(write_table):
    with pytest.raises(InputError, match="too few points to withhold 4 and fit 5"):
        DOMAIN.withhold(write_table("run.csv", CURVE, ENERGY[:8]), {})
