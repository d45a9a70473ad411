"""The plugin's options. Every pytest run loads this module, so it imports nothing heavy."""

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from benchmark_suite.files.places import Places
from benchmark_suite.judging import BUDGET
from benchmark_suite.running import MEMORY_LIMIT_GB

DEFAULTS = {
    "tier": "ci",
    "reseed": 0,
    "failures": 0,
    "memory_limit": MEMORY_LIMIT_GB,
    "budget": BUDGET,
    "cost_factor": 2.0,
}
# With any of these the user expects verdicts, and a run without one is no pass.
ASKING = ("fitter", "study", "ref", "against", "against_ref", "accept", "strict", "read_only")


def add_options(parser: pytest.Parser) -> None:
    def option(name: str, help: str, **more: Any) -> None:
        if (default := DEFAULTS.get(name.replace("-", "_"))) is not None:
            help, more = f"{help} (default: {default})", more | {"default": default}
        parser.getgroup("fitgate").addoption(f"--gate-{name}", help=help, **more)

    option("fitter", "gate only this name, module:function or TOML file", action="append", metavar="NAME")
    option("study", "gate only this name, glob or TOML file", action="append", metavar="STUDY")
    option("tier", "how many cases", choices=["smoke", "ci", "paper"])
    option("cases", "this many cases, whatever the tier", type=int, metavar="N")
    option("seed", "seed of the cases (default: 0, and a fresh one against a ref)", type=int, metavar="S")
    option("reseed", "other random numbers for the fitter, on the same cases", type=int, metavar="K")
    option("budget", "an unsure gate fits up to this many times its cases", type=int, metavar="FACTOR")
    option("strict", "fail a gate that stays inconclusive, or is skipped", action="store_true")
    option("accept", "write the selected gates' baselines, and list what moved", action="store_true")
    option("ref", "read the baselines as they are at this git ref", metavar="REF")
    option("against", "compare with this fitter instead of a baseline", metavar="NAME")
    option("against-ref", "compare with the fitter's code at this git ref, on fresh cases", metavar="REF")
    option("build", "a shell command that builds the fitter in the checkout of that ref", metavar="COMMAND")
    option(
        "cost-factor", "the growth of CPU time or memory that fails against a ref", type=float, metavar="X"
    )
    option("was", "the name that a renamed fitter had, in its baseline or at the ref", metavar="NAME")
    option("resume", "use stored fits even if the fitter does not vouch for them", action="store_true")
    option("read-only", "judge stored fits, and fail where there are none", action="store_true")
    option("failures", "new failed cases that a gate allows", type=int, metavar="N")
    option("time-limit", "seconds for one fit (default: as declared, or 600)", type=float, metavar="SECONDS")
    option("memory-limit", "memory for one fit", type=float, metavar="GB")
    option("baselines", "folder of baselines (default: baselines)", type=Path, metavar="DIR")
    option("store", "folder of stored fits (default: .fitgate)", type=Path, metavar="DIR")
    option("report", "where the report goes (default: reports/latest)", type=Path, metavar="DIR")
    option("data-dir", "folder of the data files that a study's TOML file names", type=Path, metavar="DIR")


def asks_for_verdicts(config: pytest.Config) -> bool:
    return any(config.getoption(f"gate_{name}") not in (None, False) for name in ASKING)


def covers_the_last_gates(config: pytest.Config) -> bool:
    """Whether this run's paths hold a test file that gave a verdict in the latest report."""
    places = Places.find(config.invocation_params.dir)
    try:
        tests = json.loads((places.latest(config.option.gate_report) / "report.json").read_bytes())["tests"]
        paths = [(places.start / argument.partition("::")[0]).resolve() for argument in config.args]
        return any((places.home / test).resolve().is_relative_to(path) for test in tests for path in paths)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def keep_values_from_rootdir(config: pytest.Config, parser: pytest.Parser) -> None:
    """Start pytest again with `--gate-store=PATH` for `--gate-store PATH`, if that path exists.

    pytest picks its rootdir and configuration before it loads plugins, and until then takes the value of an
    unknown option for the place of the tests (its issues 1435 and 8846). No hook comes early enough.
    """
    given, added = list(config.invocation_params.args), shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    options = [option for option in parser.getgroup("fitgate").options if "metavar" in option.attrs()]
    flags = {name for option in options for name in option.names()} | {"--gate-tier"}
    joined = [_joined(words, flags) for words in (given, added)]
    # A program that calls pytest.main cannot be started again.
    is_command = re.search(r"py\.?test", sys.argv[0]) and sys.argv[1:] == given
    if is_command and joined != [given, added]:
        interpreter = sys.orig_argv[: len(sys.orig_argv) - len(given)]
        os.environ["PYTEST_ADDOPTS"] = shlex.join(joined[1])
        os.execv(sys.executable, [*interpreter, *joined[0]])


def _joined(words: Sequence[str], flags: set[str]) -> list[str]:
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in flags and os.path.exists(word):  # noqa: PTH110 (Path raises for a long name)
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
