"""The pytest plugin: options, a marker and two fixtures. Every pytest run loads it, so it imports lazily."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from benchmark_suite.core.study import Cases
    from benchmark_suite.testing.collection import GateSpec
    from benchmark_suite.testing.gates import Gate, Gates

GATES = pytest.StashKey["Gates"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    def option(name: str, help: str, **more: Any) -> None:
        parser.getgroup("fitgate").addoption(f"--gate-{name}", help=help, **more)

    option("fitter", "gate only this name, module:function or TOML file", action="append", metavar="NAME")
    option("study", "gate only this name, glob or TOML file", action="append", metavar="STUDY")
    option("tier", "how many cases (default: ci)", choices=["smoke", "ci", "paper"], default="ci")
    option("cases", "this many cases, whatever the tier", type=int, metavar="N")
    option("seed", "seed of the cases (default: 0)", type=int, default=0, metavar="S")
    option(
        "reseed", "other random numbers for the fitter, on the same cases", type=int, default=0, metavar="K"
    )
    option("baselines", "folder of baselines (default: baselines)", type=Path, metavar="DIR")
    option("ref", "read the baselines as they are at this git ref", metavar="REF")
    option("against", "compare with this fitter instead of a baseline", metavar="NAME")
    option("accept", "write the selected gates' baselines, and list what moved", action="store_true")
    option("read-only", "judge stored fits, and fail where there are none", action="store_true")
    option("failures", "new failed cases that a gate allows (default: 0)", type=int, default=0, metavar="N")
    option("time-limit", "seconds for one fit (default: as declared, or 600)", type=float, metavar="SECONDS")
    option("memory-limit", "memory for one fit (default: 8)", type=float, default=8.0, metavar="GB")
    option("store", "folder of stored fits (default: .fitgate)", type=Path, default=".fitgate", metavar="DIR")
    option(
        "report", "where the report goes (default: reports/latest)", default="reports/latest", metavar="DIR"
    )
    option("data-dir", "folder of the data files that a study's TOML file names", type=Path, metavar="DIR")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "gate(*studies, fitter=None, tiers=None, limits=None): one test for each study, for this fitter"
        " or else for those of --gate-fitter",
    )
    config.pluginmanager.register(_Hooks(config), "fitgate-hooks")
    if any(config.getoption(f"gate_{name}") for name in ("fitter", "study", "against", "accept")):
        _gates(config)  # mistakes are reported here, before xdist starts its workers


@pytest.fixture
def dataset(gate_spec: GateSpec) -> Cases:
    """The cases of the test's study, generated on demand."""
    return gate_spec.cases


@pytest.fixture
def gate(gate_spec: GateSpec, request: pytest.FixtureRequest) -> Gate:
    """The test's fitter and its baseline: call `gate.assert_no_regression(dataset)`."""
    return _gates(request.config).gate(gate_spec, request.node)


def _gates(config: pytest.Config) -> Gates:
    if GATES not in config.stash:
        from benchmark_suite.testing.gates import Gates

        config.stash[GATES] = Gates(config, config.pluginmanager.get_plugin("fitgate-hooks").run_id)  # type: ignore[union-attr]
        config.add_cleanup(config.stash[GATES].runner.close)
    return config.stash[GATES]


class _Hooks:
    """Workers judge; the controller, which is the only process without xdist, keeps the ledger and writes."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.is_worker = config, hasattr(config, "workerinput")
        self.run_id = getattr(config, "workerinput", {}).get("fitgate_run") or os.urandom(16).hex()
        self.ledger: list[dict[str, Any]] = []
        self.summary: list[str] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["fitgate_run"] = self.run_id

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "gate_spec" in metafunc.fixturenames:
            _gates(self.config).collector.parametrize(metafunc)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if GATES in self.config.stash:
            _gates(self.config).collector.prune(self.config, items)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        done = yield
        if self.is_worker and GATES in self.config.stash:
            _gates(self.config).help_others(session)
        return done

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if GATES in self.config.stash and (entries := _gates(self.config).entries(item, report)):
            report.fitgate = entries  # plain JSON, which xdist carries to the controller
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self.is_worker:
            self.ledger += getattr(report, "fitgate", ())

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (
            not self.is_worker
            and not self.config.option.collectonly
            and (self.ledger or GATES in self.config.stash)
        ):
            from benchmark_suite.testing.closing import close_run

            self.summary = close_run(session, self.ledger, _gates(self.config).runner.run)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.summary:
            terminalreporter.section("fitgate")
            terminalreporter.write_line("\n".join(self.summary))
