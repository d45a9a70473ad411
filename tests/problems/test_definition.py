"""A problem of the user's own, through pytest and the command."""

import json
import re
import shutil

import pytest

DECAY = """
import numpy as np, pytest
from benchmark_suite import study

TIMES = np.arange(10.0)

@study(cases=100)
def decay(rng):
    tau = rng.uniform(5, 20)
    return rng.poisson(200 * np.exp(-TIMES / tau)), {{"tau": tau}}

def fit(counts, rng):
    (slope, _), covariance = np.polyfit(TIMES, np.log(counts), 1, w=np.sqrt(counts), cov="unscaled")
    tau, sigma = -1 / slope, np.sqrt(covariance[0, 0]) / slope**2
    return {{"tau": {answer}}}

def test_fit(gate):
    gate.check(decay, fit)
"""

PARAMETERS = """
from functools import partial
import numpy as np, pytest
from benchmark_suite import study

@pytest.fixture
def grid():
    return np.arange(3.0)

def worst(answer, truth):
    return abs(answer - truth).max()

@pytest.mark.parametrize("repeats", [2, 50])
@study(cases=8, metrics=[worst])
def line(rng, noise, repeats, grid, slope=1.0):
    truth = slope * grid + rng.normal()
    return rng.normal(truth, noise, (repeats, len(grid))), truth

def fit(data, rng, *, offset=0.0):
    return data.mean(axis=0) + offset

@pytest.mark.parametrize("noise", [0.1, 1])
def test_line(gate, noise):
    gate.check(line, partial(fit, offset=0.0), slope=2.0)
"""


def test_the_ten_line_example_catches_understated_errors_a_bias_and_dropped_errors(project):
    def gate(answer, *options, status):
        project.write("test_decay.py", DECAY.format(answer=answer))
        return project.command("pytest", *options, status=status)

    project.command(*project.advice(gate("(tau, sigma)", status=1), "To create the baseline"))
    assert "1 pass" in gate("(tau * (1 + 1e-9), sigma)", "-n2", status=0)
    assert "tau.coverage_95 went from" in gate("(tau, sigma / 2)", status=1)
    assert "are no longer scored" in gate("tau", status=1)
    biased = gate("(tau + sigma, sigma)", status=1)
    assert re.search(r"tau.(pull|error) went from|tau.log_score is far worse", biased)
    assert "Plot:" in project.command(*project.advice(biased, "To see the worst case"))


def test_a_fitter_in_the_test_file_is_gated_against_that_file_at_a_ref(project):
    project.write("tests/test_decay.py", DECAY.format(answer="(tau, sigma)"))
    project.git("init", "-b", "main")
    project.git("add", "tests")
    project.git("commit", "-m", "Sound")
    project.write("tests/test_decay.py", DECAY.format(answer="(2 * tau, sigma)"))
    project.env["GITHUB_STEP_SUMMARY"] = str(project.folder / "summary.md")
    assert "tau.error went from" in project.command("pytest", "--gate-against-ref", "main", status=1)
    assert re.search(r"fail.*case \d+ \(", (project.folder / "summary.md").read_text(), re.DOTALL)


def test_parameters_fixtures_and_a_metric_each_reach_their_own_study(project):
    project.write("test_line.py", PARAMETERS)
    project.command("pytest", "--gate-accept")
    assert "Gates: 4 pass" in project.command("pytest", "-n2")
    results = json.loads((project.folder / "reports/latest/report.json").read_text())["results"]
    worst = {one["study"]: one["metrics"]["worst"]["mean"] for one in results}
    quiet, loud = (worst[f"problem/line(noise={noise},repeats=2,slope=2.0)[{noise}]"] for noise in (0.1, 1))
    assert loud == pytest.approx(10 * quiet, rel=1e-4)
    run = ["fitgate", "run", "--fitter", "test_line.py:fit"]
    assert "line needs a value of noise" in project.command(*run, "test_line.py:line", status=2)


@pytest.mark.parametrize(("example", "gates"), [("spectral-line", 2), ("hierarchical-model", 1)])
def test_a_worked_example_passes_against_its_baselines(project, checkout, example, gates):
    shutil.copytree(checkout / "examples" / example, project.folder, dirs_exist_ok=True)
    project.command("pytest")
    report = json.loads((project.folder / "reports/latest/report.json").read_text())
    assert len(report["verdicts"]) == gates
    assert "figures/problem-ranks.png" in report["files"]


TRICKY = """
import functools, os
import numpy as np, pandas as pd, pytest
from benchmark_suite import declare, study

@study(cases=5)
def level(rng):
    truth = rng.uniform(1, 2)
    return pd.DataFrame({"x": np.where(np.arange(200) == 100, truth + SHIFT, 0), "label": "a"}), truth

@declare(sources=[], libraries=["numpy"])
def vouched(table, rng):
    return table.x[100]

def fit(table, rng):
    return table.x[100] + float(os.environ.get("BIAS", 0))

wrapped = functools.wraps(fit)(lambda table, rng: fit(table, rng) + 50)
LIMITS = {"value.error": (0, 1)}

@pytest.mark.parametrize("bias", ["0", "50"])
def test_environment(gate, monkeypatch, bias):
    monkeypatch.setenv("BIAS", bias)
    gate.check(level, fit, limits=LIMITS)

def test_wrapped(gate):
    gate.check(level, wrapped, limits=LIMITS)

def test_vouched(gate):
    gate.check(level, vouched, limits=LIMITS)
"""


def test_what_is_fitted_is_the_given_function_in_the_tests_environment_on_todays_data(project):
    project.write("test_it.py", TRICKY.replace("SHIFT", "0"))
    failed = re.findall(
        r"^FAILED \S+::(\S+)", project.command("pytest", "--gate-accept", status=1), re.MULTILINE
    )
    assert failed == ["test_environment[50]", "test_wrapped"]
    project.write("test_it.py", TRICKY.replace("SHIFT", "50"))
    output = project.command("pytest", "-k", "vouched", "--gate-study", "problem/*", status=1)
    assert "outside its limits" in output
    assert "the generator changed" in output
