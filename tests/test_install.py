"""fitgate as a new user gets it: installed in a clean environment, outside this checkout."""

import shutil
import subprocess

import pytest


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_fitgate_gates_fits_and_hunts(project, checkout, tmp_path, source):
    if source == "wheel":
        project.command("uv", "build", "--wheel", "--out-dir", tmp_path, checkout)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{checkout.as_uri()}"
    clean = tmp_path / "clean"
    project.command("python", "-m", "venv", "--without-pip", clean)
    install = [
        "uv",
        "pip",
        "install",
        "--python",
        clean / "bin/python",
        "--constraint",
        checkout / "constraints.txt",
    ]
    project.command(*install, package)
    del project.env["PYTHONPATH"]

    gate = [clean / "bin/pytest", "-n2", "--pyargs", "benchmark_suite", "--gate-tier", "smoke"]
    selection = ["--gate-study", "fusion/ccfull", "--gate-study", "resonance/1.1-A"]
    assert "Gates: 2 pass" in project.command(*gate, *selection, "-k", "gp or start-from-true")
    assert (project.folder / "reports/latest/index.html").exists()
    example = shutil.copytree(checkout / "examples/own-fitter", tmp_path / "own-fitter")
    assert "Gates: 2 pass" in project.command(clean / "bin/pytest", cwd=example)

    fitgate = clean / "bin/fitgate"
    project.command(fitgate, "export", "resonance/1.1-A", "--cases", 1, "--out", "cases")
    (case,) = project.folder.glob("cases/**/case-*.toml")
    assert "with covariances" in project.command(fitgate, "fit", case, "--out", "fits", "--workers", 1)
    hunt = project.command(
        fitgate, "hunt", "fusion/ccfull", "--fitter", "no-data", "--budget", 10, "--workers", 1
    )
    assert "No fault" in hunt


def test_the_example_workflow_is_valid(checkout, program):
    lint = subprocess.run(
        [program("actionlint"), checkout / "examples/github-workflow.yml"], capture_output=True
    )
    assert (lint.returncode, lint.stdout) == (0, b"")
