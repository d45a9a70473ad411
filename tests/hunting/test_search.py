"""A hunt finds each kind of planted fault, and the case can be replayed and kept."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from benchmark_suite.cli import app
from benchmark_suite.core import registry
from benchmark_suite.hunting import faults
from benchmark_suite.hunting.steering import TOP_RANK, Recipe, make_case

PROBLEM = """
import os, time
import numpy as np
from benchmark_suite import study

@study(cases=5)
def level(rng):
    mean = rng.uniform(0, 100)
    noise = float(rng.uniform(0.5, 1, size=()))
    return (rng.normal(mean, noise / 100, size=20), noise), {"mean": mean}

def fit(data, rng, *, fault=os.environ.get("FAULT", "")):
    values, noise = data
    mean, sigma = values.mean(), noise / 100 / np.sqrt(len(values))
    if fault == "unseeded":
        mean += np.random.default_rng().normal(0, sigma / 10)
    if mean > 99.8:
        if fault == "crash":
            raise ZeroDivisionError
        if fault == "hang":
            time.sleep(600)
        mean, sigma = {
            "nan": (np.nan, sigma), "absurd": (1e6, 1e6),
            "sure": (mean, sigma / 1000), "worse": (mean + 30 * sigma, 30 * sigma)
        }.get(fault, (mean, sigma))
    return {"mean": (mean, sigma)}

def test_level(gate):
    gate.check(level, fit)
"""

ORDERED = """
import numpy as np
from benchmark_suite.resonance import Ladder, ResonanceEstimate
from reference_impls.fusion import three_point

def first_of_each(data, rng):
    first = np.unique(data.energy, return_index=True)[1]
    kept = type(data)(data.energy[first], data.cross_section[first], data.uncertainty[first])
    return three_point.fit(kept, rng)

def first_measurement(data, rng):
    width = data.measurements[0].value.mean()
    return ResonanceEstimate(Ladder([np.mean(data.window)], 0, data.averages[0].j, width, 0.06))
"""


@pytest.fixture
def hunt(project, monkeypatch):
    """`fitgate hunt`, in this process so that it starts once."""
    monkeypatch.chdir(project.folder)
    monkeypatch.syspath_prepend(project.folder)
    monkeypatch.setattr(faults, "LEAST_TIME_LIMIT_S", 1.0)
    project.write("hunted.py", PROBLEM)
    project.write("ordered.py", ORDERED)

    def hunt(study, fitter, *more, status=1):
        words = ["hunt", study, "--fitter", fitter, "--seed", "1", "--workers", "1", *more]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return hunt


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("crash", "crashes: ZeroDivisionError"),
        ("hang", "hangs"),
        ("nan", "returns nonsense"),
        ("absurd", "returns nonsense"),
        ("sure", "is sure and wrong"),
        ("worse", "is far worse than its rival"),
    ],
)
def test_a_fault_in_one_corner_is_found_and_told_in_the_studys_terms(hunt, fault, kind):
    output = hunt(
        "hunted.py:level", f"hunted.py:fit(fault={fault!r})", "--against", "hunted.py:fit", "--budget", "30"
    )
    assert kind in output
    assert re.search(r"true mean: (99\.[789]|100)", output)
    assert "mean = rng.uniform(0, 100)" in output


def test_a_sound_fitter_gives_no_find_and_an_unseeded_one_does(hunt):
    assert "No fault" in hunt("hunted.py:level", "hunted.py:fit", "--budget", "2", status=0)
    assert "does not repeat itself" in hunt("hunted.py:level", "hunted.py:fit(fault='unseeded')")


@pytest.mark.parametrize(
    ("study", "fitter", "order"),
    [
        ("fusion/wong-k0-de1-eta1", "ordered:first_of_each", "repeated energies"),
        ("resonance/1.1-A", "ordered:first_measurement", "the measurements"),
    ],
)
def test_an_order_that_matters_is_found(hunt, study, fitter, order):
    assert f"the order of {order} changes" in hunt(study, fitter, "--budget", "10")


def test_a_kept_case_fails_every_gate_until_the_fault_is_mended(project):
    project.write("test_level.py", PROBLEM)
    project.env["FAULT"] = "crash"
    project.command("pytest", "--gate-accept")
    found = project.command(
        "fitgate", "hunt", "test_level.py:level", "--fitter", "test_level.py:fit", "--seed", 1, status=1
    )
    assert "noise = float" not in found
    assert "Traceback" in project.command(*project.advice(found, "To keep it for every later gate"), status=1)
    assert "in a kept case it crashes" in project.command("pytest", status=1)
    project.write(
        "test_level.py", PROBLEM.replace("def fit(", "def solve(").replace("level, fit", "level, solve")
    )
    project.command("pytest", "--gate-accept")
    assert "in a kept case it crashes" in project.command("pytest", status=1)
    project.env["FAULT"] = ""
    assert "1 kept cases were tried again" in project.command("pytest")


@given(st.integers(0, 10**9), st.dictionaries(st.integers(0, 40), st.integers(0, TOP_RANK)))
def test_a_recipe_survives_printing_and_stays_within_the_studys_range(seed, ranks):
    recipe = Recipe(seed, ranks)
    assert Recipe.parse(str(recipe)) == recipe
    case = make_case(registry.studies(["fusion/wong-k0-de1-eta1"])[0], recipe)[0]
    assert 39 <= case.data.energy[0] <= 71
    assert np.abs(case.data.cross_section / case.truth.cross_section - 1).max() < 0.06
