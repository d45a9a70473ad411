"""A gate that did not judge is not green, and no run leaves an earlier pass behind."""

import json

import pytest

TEST = """
import os, pytest

{above}
@pytest.mark.gate("toy/quiet", {marker})
def test_accuracy({fixtures}):
    {body}

def test_other():
    assert 1 + 1 == 2
"""


@pytest.fixture
def marked(project):
    def write(
        above="",
        marker='fitter="mine:fit"',
        fixtures="gate, dataset",
        body="gate.assert_no_regression(dataset)",
    ):
        project.write("test_mine.py", TEST.format(above=above, marker=marker, fixtures=fixtures, body=body))

    return write


def latest(project):
    return json.loads((project.folder / "reports/latest/report.json").read_text())


def test_under_a_ref_a_run_without_a_verdict_fails(project, marked):
    marked()
    project.command("pytest", "--gate-accept")
    project.git("init", "-b", "main")
    project.git("add", "baselines")
    project.git("commit", "-m", "Baseline")
    assert "1 pass" in project.command("pytest", "--gate-ref", "main")
    assert "the git ref is empty" in project.command("pytest", "--gate-ref", "", status=4)
    assert not latest(project)["green"]
    unknown = project.command("pytest", "--gate-ref", "mian", status=4)
    assert "git knows no commit 'mian'" in unknown
    for change in (
        {"above": "@pytest.mark.skip"},
        {"marker": ""},
        {"marker": 'fitter="mine:fit", tiers={"ci": 0}'},
    ):
        marked(**change)
        assert "--gate-accept" not in project.command("pytest", "--gate-ref", "main", status=5) + unknown
    marked(marker='fitter="mine:fit(shrink=0.5)"')
    assert "--gate-accept" not in project.command("pytest", "--gate-ref", "main", status=1)


@pytest.mark.parametrize("option", ["--gate-fitter=mine:fit(shrink=0.5)", "--gate-study=toy/loud"])
def test_a_fitter_or_study_that_no_test_has_is_not_dropped(project, marked, option):
    marked()
    words = ["--gate-fitter=mine:fit", "--gate-study=toy/quiet", option, "--gate-accept"]
    assert f"No gate ran for {option.replace('=', ' ', 1)}" in project.command("pytest", *words, status=5)


@pytest.mark.parametrize(
    ("fixtures", "body"), [("gate, dataset", "assert gate.results(dataset).outcomes"), ("", "pass")]
)
def test_limits_hold_without_a_call_for_a_verdict(project, marked, fixtures, body):
    marked(marker='fitter="mine:fit", limits={"miss": (0, 0.001)}', fixtures=fixtures, body=body)
    output = project.command("pytest", status=1)
    assert "outside its limits" in output
    assert "--gate-accept" not in output


def test_a_test_that_never_uses_its_gate_fails(project, marked):
    marked(body="pass")
    assert "the test judged nothing" in project.command("pytest", status=1)


@pytest.mark.parametrize(("workers", "status"), [("-n0", -9), ("-n2", 1)])
def test_a_killed_run_leaves_no_old_pass(project, marked, workers, status):
    marked()
    project.command("pytest", "--gate-accept")
    assert latest(project)["green"]
    marked(body="os.kill(os.getpid(), 9)")
    project.command("pytest", workers, status=status)
    assert not latest(project)["green"]
    assert {verdict["state"] for verdict in latest(project)["verdicts"]} <= {"fail"}


def test_a_test_file_that_no_longer_imports_leaves_no_old_pass(project, marked):
    marked()
    project.command("pytest", "--gate-accept")
    marked(above="import nothing_here")
    project.command("pytest", status=2)
    assert not latest(project)["green"]
