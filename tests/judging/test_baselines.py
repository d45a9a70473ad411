"""Baselines over time: accepted, renamed, and written by earlier releases."""

import re
import shutil
from pathlib import Path

import pytest

from benchmark_suite.store import scorefile

RELEASED = Path(__file__).parents[1] / "release/0.1.0"


def baseline(project):
    return scorefile.load(project.folder / "baselines/toy/quiet/mine.fit.csv")


def test_an_accept_never_shortens_a_baseline_and_refuses_failed_cases(project):
    project.gate("--gate-accept", cases=50)
    before = baseline(project)
    project.fitter("assert value[0] < 1")
    assert "Not accepted" in project.gate("--gate-accept", status=1)
    assert baseline(project) == before
    project.fitter("value = value + 0.1")
    assert re.search(
        r"50 of 50 cases moved; means: miss 0\.02\d+ → 0\.\d+", project.gate("--gate-accept", cases=4)
    )
    path = project.folder / "baselines/toy/quiet/mine.fit.csv"
    path.write_text(f"<<<<<<< HEAD\n{path.read_text()}")
    assert "a new baseline of 50 cases" in project.gate("--gate-accept", cases=4)


@pytest.mark.parametrize("text", ["my own notes\n", "# fitgate scores, format 9\n# cases: 3\n"])
def test_an_accept_does_not_replace_a_file_that_it_cannot_account_for(project, text):
    path = project.write("baselines/toy/quiet/mine.fit.csv", text)
    assert "move or delete it" in project.gate("--gate-accept", status=1)
    assert path.read_text() == text


def test_small_losses_that_are_each_accepted_show_as_drift_since_the_best(project):
    def accept(factor):
        project.write(
            "mine.py",
            f"""
            from benchmark_suite import declare
            from toy_domain import Mean

            @declare(oracle=True)
            def fit(data, rng, truth):
                return Mean(truth + {factor} * (data.values.mean(axis=0) - truth), {factor} * 0.025)
            """,
        )
        return project.gate("--gate-accept")

    for factor in (1.5, 1.0, 1.04):
        accept(factor)
    assert "drift of the baseline since its best: miss ×1.08" in accept(1.04**2)
    project.gate()
    assert "since its best: miss ×1.08" in (project.folder / "reports/latest/index.html").read_text()


def test_a_renamed_function_is_still_compared_with_its_old_scores(project):
    project.gate("--gate-accept")
    project.git("init", "-b", "main")
    project.git("add", "baselines")
    project.git("commit", "-m", "Baseline")
    project.fitter("value = value + 0.1")
    source = (project.folder / "mine.py").read_text()
    project.write("mine.py", source.replace("def fit(", "def solve("))
    for options in ([], ["--gate-ref", "main"]):
        output = project.gate(*options, fitter="mine:solve", status=1)
        assert "miss went from" in output
        assert "compared with the baseline of mine:fit" in output
    project.write("other.py", source)  # a copy beside the original may be a new fitter, so the user decides
    project.fitter()
    output = project.gate(fitter="other:fit", status=1)
    assert "miss went from" in project.command(*project.advice(output, "If it is mine:fit renamed"), status=1)


@pytest.mark.parametrize(
    ("study", "fitter", "waiting"),
    [("fusion/ccfull", "gp", "crps"), ("resonance/1.1-A", "start-from-true", "eps_sigma_best")],
)
def test_a_baseline_of_0_1_0_gates_the_metrics_that_it_holds(project, study, fitter, waiting):
    shutil.copytree(RELEASED / "baselines", project.folder / "baselines")
    output = project.gate(study=study, fitter=fitter, cases=5)
    assert re.search(f"the old scores lack them: {waiting}", output)
    assert "wait for an accept" in output
    assert re.search(r"inconclusive .* ×1\b(?!\.)", output)


def test_a_worse_fitter_fails_against_a_baseline_of_0_1_0_and_an_accept_completes_it(project):
    shutil.copytree(RELEASED / "baselines", project.folder / "baselines")
    gate = {"study": "fusion/ccfull", "cases": 20}
    assert "barrier_error went from" in project.gate(
        "--gate-was", "gp", fitter="gp(longest=1.1)", status=1, **gate
    )
    strict = project.gate("--gate-strict", fitter="gp", status=1, **gate)
    assert "new metrics: crps" in project.command(
        *project.advice(strict, "The newer metrics wait for an accept")
    )
    assert "1 pass" in project.gate("--gate-strict", fitter="gp", **gate)
