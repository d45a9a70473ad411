"""The gate, through real pytest runs."""

import json
import re
from xml.etree import ElementTree

import pytest

WONG = "fusion/wong-k0-de1-eta1"

PLANTED = """
import numpy as np
from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate
from reference_impls.fusion import three_point

@declare(oracle=True)  # scaling errors exactly takes the truth
def fit(data, rng, *, truth):
    samples = three_point.fit(data, rng).samples
    median = np.median(samples, axis=0)
    miss, spread = median - truth.distribution, samples - median
    {fault}
    return BarrierEstimate(truth.distribution + miss + spread)
"""


def test_planted_faults_turn_a_real_fitters_gate_red(project):
    from benchmark_suite.core import registry

    def gate(fault, *more, status):
        project.write("planted.py", PLANTED.format(fault=fault))
        return project.gate(*more, study=WONG, fitter="planted:fit", cases=100, status=status)

    gate("", "--gate-accept", status=0)
    assert "1 pass" in gate("", "--gate-reseed", 1, status=0)
    grown = gate("miss, spread = 1.2 * miss, 1.2 * spread", "--gate-reseed", 1, status=1)
    assert re.search(
        r"barrier_error went from [\d.]+ to [\d.]+ .* ×1\.\d+ \[1\.\d+, 1\.\d+\].*worst: case \d+", grown
    )
    assert "coverage_95 went from" in gate("spread /= 2", "--gate-reseed", 1, status=1)

    first = float(registry.studies([WONG])[0].case(0, 37).data.energy[0])
    blown = gate(f"miss *= 100 if data.energy[0] == {first!r} else 1", "--gate-reseed", 1, status=1)
    assert re.search(r"barrier_error is far worse in 1 of 100 cases.*case 37.* 1 refitted stay so", blown)
    assert "--case 37" in blown
    project.command(*project.advice(blown, "To see the worst case"))
    assert (project.folder / "reports/latest/case.png").read_bytes().startswith(b"\x89PNG")

    report = project.folder / "reports/latest"
    assert json.loads((report / "report.json").read_text())["verdicts"][0]["state"] == "fail"
    assert "case 37" in (report / "README.md").read_text()
    assert "data:image/png" in (report / "index.html").read_text()


def test_a_missing_baseline_fails_and_names_the_command_that_creates_it(project):
    output = project.gate("--gate-seed", 3, status=1)
    assert "there is no baseline" in output
    assert "a new baseline of 20 cases" in project.command(*project.advice(output, "To create the baseline"))
    assert "1 pass" in project.gate("--gate-seed", 3, cases=5)
    assert "only 20 of the 21 cases" in project.gate("--gate-seed", 3, cases=21, status=1)


def test_an_unsure_gate_fits_more_cases_and_a_strict_one_fails_if_that_does_not_help(project):
    project.gate("--gate-accept", cases=60)
    project.fitter("value = value + 0.02")
    assert "unsure after 8 cases, so it fitted" in project.gate(cases=8, status=1)
    project.fitter("value = value + 0.015")
    unsure = project.gate("--gate-budget", 1, cases=2)
    assert "1 inconclusive" in unsure
    assert not re.search(r"e\+\d\d", unsure)
    assert "fails a strict gate" in project.gate("--gate-budget", 1, "--gate-strict", cases=2, status=1)
    assert "so it fitted 8" in project.command(*project.advice(unsure, "To fit more cases"))


def test_advice_can_be_pasted_whatever_a_file_is_called_and_wherever_the_fitter_lives(project):
    rows = "".join(f"{50 + i},{3 * (i + 1) ** 2},{0.1 * (i + 1)}\n" for i in range(12))
    project.write("curve.csv", f"E,sigma,error\n{rows}")
    project.write("Pb [run 1].toml", 'domain = "fusion"\nfile = "curve.csv"\n')
    test = """
        import pytest
        from benchmark_suite.fusion import BarrierEstimate

        def fit(data, rng):
            return BarrierEstimate(data.grid * {})

        @pytest.mark.gate("Pb [run 1].toml", fitter=fit, tiers={{"ci": 2}})
        def test_accuracy(gate, dataset):
            gate.assert_no_regression(dataset)
        """
    project.write("tests/test_mine.py", test.format(0))
    given = project.gate(study="Pb [run 1].toml", fitter="gp", cases=2, status=1)
    for output in (given, project.command("pytest", status=1)):
        assert "1 accepted" in project.command(*project.advice(output, "To create the baseline"))
    project.write("tests/test_mine.py", test.format(1000))
    assert "Plot:" in project.command(
        *project.advice(project.command("pytest", status=1), "To see the worst case")
    )


def test_nothing_is_accepted_from_an_interrupted_run(project):
    project.write(
        "test_mine.py",
        """
        import pytest

        @pytest.mark.gate("toy/quiet", fitter="mine:fit")
        def test_gate(gate, dataset):
            gate.assert_no_regression(dataset)

        def test_ctrl_c():
            raise KeyboardInterrupt
        """,
    )
    assert "cut short" in project.command("pytest", "--gate-accept", status=2)
    assert not (project.folder / "baselines").exists()


def test_a_changed_generator_is_not_taken_for_a_regression(project):
    project.gate("--gate-accept")
    domain = project.site / "toy_domain.py"
    domain.write_text(domain.read_text().replace("rng.normal(size=5)", "rng.normal(0.01, size=5)"))
    assert "the generator changed, not the fitter" in project.gate(status=1)


def test_a_rewritten_baseline_does_not_get_past_a_git_ref(project):
    project.gate("--gate-accept")
    project.git("init", "-b", "main")
    project.git("add", "baselines")
    project.git("commit", "-m", "Baseline")
    project.fitter("value = value + 0.1")
    project.gate("--gate-accept")
    project.env["GITHUB_STEP_SUMMARY"] = str(project.folder / "summary.md")
    assert "miss went from" in project.gate("--gate-ref", "main", status=1)
    assert "| toy/quiet | mine:fit | fail |" in (project.folder / "summary.md").read_text()


def test_two_fitters_head_to_head(project):
    worse = "mine:fit(shrink=0.5)"
    assert "miss went from" in project.gate("--gate-against", "mine:fit", fitter=worse, status=1)
    compare = ["fitgate", "compare", "toy/quiet", "--workers", 1]
    assert "improved" in project.command(*compare, "--fitter", worse, "--fitter", "mine:fit")
    project.command(*compare, "--fitter", "mine:fit", "--fitter", worse, status=1)


def test_scores_do_not_depend_on_workers_or_selection_and_one_gate_uses_every_worker(project):
    def rows(name, *more, study="toy/*"):
        project.gate(
            "--gate-accept", "--gate-baselines", name, "--gate-store", f"{name}-store", *more, study=study
        )
        text = (project.folder / name / "toy/loud/mine.fit.csv").read_text()
        return [line for line in text.splitlines() if not line.startswith("#")]

    meet = """
    while os.environ.get("MEET") and len(set(open("calls").read().split())) < 2:
        time.sleep(0.01)
    value = value + rng.normal(0, 0.01)
    """
    project.fitter(meet)
    serial = rows("serial", "-n0")
    assert len(project.calls()) == 60
    assert rows("parallel", "-n2") == serial
    assert len(project.calls()) == 60
    project.env["MEET"] = "no fit ends until two processes have started one"
    assert rows("one", "-n2", "-k", "loud and not loud-b", "--gate-time-limit", 60) == serial
    assert len(project.calls()) == 20


def test_a_users_own_test_file_with_limits_junit_and_last_failed(project):
    project.write(
        "test_mine.py",
        """
        import pytest
        from mine import fit

        @pytest.mark.gate("toy/quiet", "toy/loud", fitter=fit, tiers={"ci": 12}, limits={"miss": (0, 0.1)})
        def test_accuracy(gate, dataset):
            assert len(dataset) == 12 and dataset[0].truth.shape == (5,)
            gate.assert_no_regression(dataset)
        """,
    )
    assert "outside its limits" in project.command("pytest", "--gate-accept", "--junitxml=out.xml", status=1)
    cases = {
        case.get("name"): case for case in ElementTree.parse(project.folder / "out.xml").iter("testcase")
    }
    assert cases.keys() == {"test_accuracy[toy/quiet-mine:fit]", "test_accuracy[toy/loud-mine:fit]"}
    assert cases["test_accuracy[toy/loud-mine:fit]"].find("failure") is not None
    assert "toy/quiet" not in project.command("pytest", "--lf", status=1)


def test_the_annotation_selects_a_fitters_domain(project):
    listed = project.command(
        "pytest", "--pyargs", "benchmark_suite", "--gate-fitter", "mine:fit", "--co", "-q"
    )
    assert re.findall(r"\[(.*)-mine:fit\]", listed) == ["toy/quiet", "toy/loud", "toy/loud-b"]
    assert re.search(r"\b3/\d+ tests collected", listed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"study": "toy/quite"}, "did you mean toy/quiet"),
        ({"fitter": "three_point"}, "did you mean three-point"),
        ({"fitter": "mine:fti"}, "cannot load the fitter mine:fti"),
        ({"fitter": "mine:fit(shirnk=2)"}, "no hyperparameter 'shirnk'; it has shrink"),
        ({"fitter": "gp"}, "another domain"),
        ({"cases": 10**7}, "between 1 and 1,000,000"),
    ],
)
def test_mistakes_are_named(project, arguments, message):
    assert message in project.gate("-n2", **arguments, status=4)


def test_asking_for_a_gate_where_none_runs_is_no_pass(project):
    project.write("test_other.py", "def test_other():\n    assert 1 + 1 == 2\n")
    assert "No gate ran" in project.command("pytest", "--gate-fitter", "mine:fit", status=5)


def test_an_unrelated_run_loads_nothing_heavy_and_writes_no_report(project):
    project.write(
        "test_other.py",
        """
        import sys

        def test_modules():
            assert "benchmark_suite.plugin" in sys.modules
            assert not {"numpy", "jax", "pandas", "matplotlib"} & set(sys.modules)
        """,
    )
    project.command("pytest")
    assert not (project.folder / "reports").exists()


def test_a_long_gate_shows_its_progress(project):
    project.write("conftest.py", "from benchmark_suite.testing import progress\nprogress.INTERVAL_S = 0\n")
    assert re.search(
        r"mine:fit on toy/quiet: case \d+ of 20, 0:00:\d\d left", project.gate("--gate-accept", "-n2")
    )


@pytest.mark.parametrize(
    ("marker", "message"),
    [('fitter="gp"', "gp is for another domain than toy"), ('fiter="gp"', "is written gate(")],
)
def test_a_mistaken_marker_is_an_error_and_not_a_missing_gate(project, marker, message):
    project.write(
        "test_mine.py", f'import pytest\n@pytest.mark.gate("toy/quiet", {marker})\ndef test_it(gate): ...'
    )
    assert message in project.command("pytest", status=2)


def test_a_slow_reference_fitter_is_capped_unless_it_is_asked_for(project):
    marker = '@pytest.mark.gate("toy/quiet", fitter="mine:fit", tiers={"ci": 2, "paper": 5})'
    project.write(
        "test_mine.py", f"import pytest\n{marker}\ndef test_it(dataset):\n    assert len(dataset) == 5\n"
    )
    project.command("pytest", "--gate-cases", 9)
    assert "assert 9 == 5" in project.command(
        "pytest", "--gate-cases", 9, "--gate-fitter", "mine:fit", status=1
    )
