"""A user's project outside the checkout, in which the tests run the real commands."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent

FITTER = """
import os, time
import numpy as np
from benchmark_suite import declare
from toy_domain import Mean, Readings
{top}

@declare({vouch})
def fit(data: Readings, rng, *, shrink=1.0):
    with open("calls", "a") as log:
        log.write(f"{{os.getpid()}}\\n")
    value, error = shrink * data.values.mean(axis=0), data.values.std(axis=0, ddof=1).mean() / 4
{body}
    return Mean(value, error)
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.site = folder.parent / "site"
        shutil.copytree(Path(__file__).parent / "toy", self.site)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "GITHUB_"))}
        self.env = inherited | {
            "PYTHONPATH": str(self.site),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        }
        self.env["PYTEST_ADDOPTS"] = "-p no:hypothesispytest"  # it takes half a second after any failure
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        folder.mkdir()
        self.fitter()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def fitter(self, body="", top="", vouch=""):
        """Write `mine:fit`, whose `body` may change `value` and `error`, and which declares `vouch`."""
        body = textwrap.indent(textwrap.dedent(body), "    ")
        self.write("mine.py", FITTER.format(top=top, body=body, vouch=vouch))

    def calls(self):
        """The process of each fit since the last look."""
        log = self.folder / "calls"
        pids = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return pids

    def start(self, *words, **more):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            list(map(str, words)), **{"cwd": self.folder, "env": self.env, **pipes, **more}
        )

    def command(self, *words, status=0, **more):
        """Standard output and error of a command that must exit with `status`."""
        process = self.start(*words, **more)
        self.stdout, stderr = process.communicate(timeout=500)
        assert process.returncode == status, self.stdout + stderr
        return self.stdout + stderr

    def run(self, *more, study="toy/quiet", fitter="mine:fit", cases=6, workers=1, status=0):
        """What `fitgate run --json` says of one study, without the CPU time."""
        words = ["run", study, "--fitter", fitter, "--cases", cases, "--workers", workers, "--json", *more]
        self.output = self.command("fitgate", *words, status=status)
        (result,) = json.loads(self.stdout)
        del result["cpu_s_per_case"]
        return result

    def gate(self, *more, study="toy/quiet", fitter="mine:fit", cases=20, status=0):
        selection = ["--gate-fitter", fitter, "--gate-study", study, "--gate-cases", cases]
        return self.command("pytest", "--pyargs", "benchmark_suite", *selection, *more, status=status)

    def git(self, *words):
        return self.command("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words)

    @staticmethod
    def advice(output, purpose):
        """The words of the command that a message offers."""
        return shlex.split(re.search(f"{purpose}: (.*)", output)[1])

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def program():
    """Finds a system program, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")
