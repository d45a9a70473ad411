"""fitgate as a new user gets it: installed in a clean environment, outside this checkout."""

import shutil
import subprocess

EARLIER_RUNS = shutil.ignore_patterns(".fitgate", "reports")
# No case can break this fitter, so the hunt's verdict does not depend on how far it gets.
EXACT = """
from benchmark_suite import study

@study(cases=5)
def level(rng):
    mean = rng.uniform(1, 2)
    return mean + 0.01, {"mean": mean}

def fit(reading, rng):
    return {"mean": reading}
"""


def test_fitgate_from_a_wheel_and_from_git_gates_fits_and_hunts(project, checkout, tmp_path):
    project.command("uv", "build", "--wheel", "--out-dir", tmp_path, checkout)
    (wheel,) = tmp_path.glob("*.whl")
    clean = tmp_path / "clean"
    project.command("python", "-m", "venv", "--without-pip", clean)
    project.env["VIRTUAL_ENV"] = str(clean)
    del project.env["PYTHONPATH"]
    pins = ["--constraint", checkout / "constraints.txt"]
    for source, package in {"from-wheel": wheel, "from-git": f"git+{checkout.as_uri()}"}.items():
        project.command("uv", "pip", "install", "--reinstall-package", "fitgate", *pins, package)
        folder = shutil.copytree(checkout / "examples/own-fitter", tmp_path / source, ignore=EARLIER_RUNS)
        gate_fit_and_hunt(project, clean / "bin", folder)


def gate_fit_and_hunt(project, programs, folder):
    def command(program, *words):
        return project.command(programs / program, *words, cwd=folder)

    assert "Gates: 2 pass" in command("pytest")
    built_in = ["--pyargs", "benchmark_suite", "--gate-tier", "smoke", "-k", "gp or start-from-true"]
    selection = ["--gate-study", "fusion/ccfull", "--gate-study", "resonance/1.1-A"]
    assert "Gates: 2 pass" in command("pytest", "-n2", *built_in, *selection)
    assert (folder / "reports/latest/index.html").exists()

    command("fitgate", "export", "resonance/1.1-A", "--cases", 1, "--out", "cases")
    (case,) = folder.glob("cases/**/case-*.toml")
    assert "with covariances" in command("fitgate", "fit", case, "--out", "fits", "--workers", 1)

    (folder / "exact.py").write_text(EXACT)
    hunt = ["hunt", "exact.py:level", "--fitter", "exact.py:fit", "--budget", 1, "--workers", 1]
    assert "No fault" in command("fitgate", *hunt)


def test_the_example_workflow_is_valid(checkout, program):
    lint = subprocess.run(
        [program("actionlint"), checkout / "examples/github-workflow.yml"], capture_output=True
    )
    assert (lint.returncode, lint.stdout) == (0, b"")
