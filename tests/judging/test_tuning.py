"""Hyperparameter selection, on a problem whose best setting is known: shrinking a noisy mean."""

import json

import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.judging.tuning import parse_grid

PATH = """
from benchmark_suite import declare
from toy_domain import Mean

@declare(path="shrink")
def fit(data, rng, *, shrink=1.0, offset=0.0):
    open("calls", "a").write("call\\n")
    one = lambda factor: Mean(factor * data.values.mean(axis=0) + offset, 1.0)
    return [one(factor) for factor in shrink] if isinstance(shrink, tuple) else one(shrink)
"""


def tune(project, *words, fitter="mine:fit", cases=150):
    project.command("fitgate", "tune", *words, "--fitter", fitter, "--cases", cases, "--workers", 1, "--json")
    return json.loads(project.stdout)


def test_tuning_finds_the_wiener_factor_and_validates_it(project):
    # The truth has variance 1, and the mean of the loud readings 1: the best factor is a half.
    choice = tune(project, "toy/loud", "--validate", "toy/loud-b", "--sweep", "shrink=0.1,0.48,0.5,0.9,1")
    assert choice["choice"]["shrink"] in (0.48, 0.5)
    assert choice["training"][0]["near_minimum"] == [{"shrink": 0.48}, {"shrink": 0.5}]
    assert choice["validation"][0]["holds"]
    assert list((project.folder / "reports/latest/tuning/figures").glob("*.png"))


def test_a_path_costs_one_fit_and_weights_settle_studies_that_disagree(project):
    project.write("path.py", PATH)
    sweep = ["toy/loud", "toy/quiet", "--sweep", "shrink=0.5,0.75,1", "--sweep", "offset=0,1"]
    choice = tune(
        project, *sweep, "--weight", 100, "--weight", 1, "--save", "scores", fitter="path:fit", cases=50
    )
    assert len(project.calls()) == 2 * 2 * 50
    assert [study["best"]["shrink"] for study in choice["training"]] == [0.5, 1]
    assert choice["overlap"] == []
    assert choice["choice"] == {"shrink": 0.5, "offset": 0}
    again = tune(project, *sweep, "--save", "scores", "--resume", fitter="path:fit", cases=50)
    assert again["choice"] == {"shrink": 1, "offset": 0}
    assert not project.calls()


def test_a_setting_under_which_cases_fail_is_never_chosen(project):
    project.fitter("assert shrink != 0.5 or value[0] < 0")
    assert tune(project, "toy/loud", "--sweep", "shrink=0.5,1", cases=20)["choice"] == {"shrink": 1}


def test_sweeps_are_parsed_or_refused():
    assert parse_grid(["a=1, 2.5,1", "b = exact,'x'"]) == {"a": [1, 2.5], "b": ["exact", "x"]}
    for bad in (
        ["a"],
        ["a="],
        ["a=,"],
        ["a=1", "a=2"],
        [f"{name}={','.join(map(str, range(30)))}" for name in "abc"],
    ):
        with pytest.raises(InputError, match="sweep"):
            parse_grid(bad)
