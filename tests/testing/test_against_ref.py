"""The working tree's fitter against its code at a git ref."""

import re
import shutil

import pytest


@pytest.fixture
def committed(project):
    """Commits the project as it is, and gates the working tree against that commit."""

    def commit():
        project.write(".gitignore", "calls\nreports\n.fitgate\n__pycache__\n")
        project.git("init", "-b", "main")
        project.git("add", "-A")
        project.git("commit", "-m", "Old code")
        return lambda *more, **keys: project.gate("--gate-against-ref", "main", *more, **keys)

    return commit


def test_memorised_cases_gain_nothing_and_the_printed_seed_replays(project, committed):
    gate = committed()
    assert "1 pass" in gate("-n2")
    assert not (project.folder / "baselines").exists()
    known = "{c.data.values.tobytes(): c.truth for c in Cases(DOMAIN.studies[0], 0, 100)}"
    project.fitter(
        "value = KNOWN.get(data.values.tobytes(), value + 0.1)",
        f"from benchmark_suite import Cases\nfrom toy_domain import DOMAIN\nKNOWN = {known}",
    )
    first = gate(status=1)
    again = project.command(*project.advice(first, "To replay"), status=1)
    assert re.findall("miss went from.*", first) == re.findall("miss went from.*", again) != []
    assert re.findall(r"seed (\d+)", gate(status=1))[0] != re.findall(r"seed (\d+)", first)[0]


@pytest.mark.parametrize("layout", ["src", "installed"])
def test_a_change_in_a_packages_helper_is_seen_wherever_the_package_is_imported_from(
    project, committed, layout
):
    project.fitter("value = value + helper.OFFSET", "from . import helper")
    project.write("src/pkg/helper.py", "OFFSET = 0")
    (project.folder / "mine.py").rename(project.folder / "src/pkg/__init__.py")
    if layout == "installed":
        shutil.copytree(project.folder / "src/pkg", project.site / "pkg")
    else:
        project.env["PYTHONPATH"] += f":{project.folder / 'src'}"
    gate = committed()
    project.write("src/pkg/helper.py", "OFFSET = 1")
    assert "miss went from" in gate(fitter="pkg:fit", status=1)


@pytest.mark.parametrize(
    ("waste", "finding"),
    [
        (
            "end = time.process_time() + 0.08\nwhile time.process_time() < end: pass",
            "the CPU time of a case went",
        ),
        ("np.ones(50_000_000)", "the peak of memory went"),
    ],
    ids=["time", "memory"],
)
def test_a_costlier_fitter_fails_unless_that_is_meant(project, committed, waste, finding):
    gate = committed()
    project.fitter(waste)
    output = gate(cases=3, status=1)
    assert finding in output
    project.command(*project.advice(output, "If the cost is meant"))


def test_a_renamed_function_is_compared_with_its_former_self(project, committed):
    gate = committed()
    project.fitter("value = value + 0.1")
    project.write("mine.py", (project.folder / "mine.py").read_text().replace("def fit(", "def solve("))
    assert "compared with mine:fit at main" in gate(fitter="mine:solve", status=1)
    (project.folder / "mine.py").rename(project.folder / "other.py")
    assert "--gate-was" in gate(fitter="other:solve", status=1)
    assert "miss went from" in gate("--gate-was", "mine:fit", fitter="other:solve", status=1)


def test_what_is_built_is_built_at_the_ref_too(project, committed):
    project.fitter("value = value + float(open('built').read())")
    project.write("source", "0")
    gate = committed()
    project.write("built", "1")
    assert "0 of 20 cases were fitted in both runs" in gate(status=1)
    assert "miss went from" in gate("--gate-build", "cp source built", status=1)


def test_a_fitter_from_outside_the_repository_is_not_compared_with_itself(committed):
    assert "no part of the repository" in committed()(study="fusion/ccfull", fitter="gp", cases=2, status=1)


@pytest.mark.parametrize(
    "test",
    [
        "@pytest.mark.gate('toy/quiet', fitter='mine:fit(shrink={})')\ndef test_it(gate, dataset):\n"
        "    gate.assert_no_regression(dataset)",
        "@study(cases=20)\ndef level(rng):\n    return (x := rng.uniform(1, 2)) + rng.normal(0, 0.01), x\n"
        "def fit(x, rng, shrink):\n    return shrink * x\n"
        "def test_it(gate):\n    gate.check(level, functools.partial(fit, shrink={}))",
    ],
    ids=["marker", "check"],
)
def test_the_old_side_is_the_fitter_that_the_test_had_at_the_ref(project, committed, test):
    head = "import functools, pytest\nfrom benchmark_suite import study\n"
    project.write("tests/test_it.py", head + test.format(1))
    committed()
    project.write("tests/test_it.py", head + test.format(0.5))
    assert "fit(shrink=1) at main" in project.command("pytest", "--gate-against-ref", "main", status=1)


def test_an_installed_copy_serves_neither_a_fitters_imports_nor_its_programs(project, committed):
    started = "float(subprocess.check_output([sys.executable, '-c', 'import pkg; print(pkg.STARTED)']))"
    project.fitter(f"value = value + pkg.IMPORTED + {started}", "import pkg, subprocess, sys")
    project.write("src/pkg.py", "IMPORTED, STARTED = 0, 0")
    gate = committed()
    for change in ("1, 0", "0, 1"):
        shutil.copy(project.write("src/pkg.py", f"IMPORTED, STARTED = {change}"), project.site)
        assert "miss went from" in gate(cases=5, status=1)
