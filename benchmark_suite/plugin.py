"""The pytest plugin: options, a marker and two fixtures. Every pytest run loads it, so it imports lazily."""

from __future__ import annotations

import os
from collections.abc import Generator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from .core.errors import InputError
from .files.places import Places
from .testing.options import add_options, asks_for_verdicts, covers_the_last_gates, keep_values_from_rootdir

if TYPE_CHECKING:
    from .core.study import Cases
    from .testing.collection import GateSpec
    from .testing.gate import Gate
    from .testing.ledger import Ledger
    from .testing.session import Agreed, GateSession

HOOKS = pytest.StashKey["_Hooks"]()
GATE = pytest.StashKey["Gate"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(wrapper=True, tryfirst=True)  # before pytest captures the output
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser
) -> Generator[None, Any, Any]:
    keep_values_from_rootdir(early_config, parser)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "gate(*studies, fitter=None, tiers=None, limits=None): one test for each study, for this fitter"
        " or else for those of --gate-fitter",
    )
    config.stash[HOOKS] = hooks = _Hooks(config)
    config.pluginmanager.register(hooks, "fitgate-hooks")
    if asks_for_verdicts(config) and not hooks.is_worker and not config.option.help:
        hooks.open_run()  # mistakes are reported here, before xdist starts its workers


@pytest.fixture
def dataset(gate_spec: GateSpec) -> Cases:
    """The cases of the test's study, generated on demand: `dataset[0].data`, `dataset[0].truth`."""
    return gate_spec.cases


@pytest.fixture
def gate(request: pytest.FixtureRequest) -> Gate:
    """Judges a fitter: `gate.check(study, fit)`, or under the marker `gate.assert_no_regression(dataset)`."""
    judge = request.config.stash[HOOKS].gate_of(request.node)
    judge.request = request
    return judge


class _Hooks:
    """Workers judge; the controller, which is the only process without xdist, keeps the ledger and writes."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.is_worker = config, hasattr(config, "workerinput")
        self.run_id, self.opened = os.urandom(16).hex(), False
        self.summary: list[str] = []

    @cached_property
    def agreed(self) -> Agreed:
        from .testing.session import Agreed

        given = getattr(self.config, "workerinput", {}).get("fitgate", {"run": self.run_id})
        return Agreed(**given) if "seed" in given else Agreed.settle(self.config, given["run"])

    @cached_property
    def gates(self) -> GateSession:
        from .testing.session import GateSession

        try:
            return GateSession(self.config, self.agreed)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None

    @cached_property
    def ledger(self) -> Ledger:
        from .testing.ledger import Ledger

        return Ledger()

    def open_run(self) -> None:
        if not self.opened:
            self.opened = self.withdraw()
        _ = self.gates

    def withdraw(self) -> bool:
        """From here on, the last run's report cannot be taken for this one's. False if no test will run."""
        from .report.latest import withdraw_latest

        options = self.config.option
        if options.collectonly or options.setuponly:
            return False
        try:
            withdraw_latest(Places.find(self.config.invocation_params.dir).latest(options.gate_report))
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        return True

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["fitgate"] = vars(self.agreed) if "agreed" in vars(self) else {"run": self.run_id}

    def pytest_sessionstart(self) -> None:
        """Collecting may fail or be killed, and until it ends only the last report knows that there are gates."""
        if not self.is_worker and covers_the_last_gates(self.config):
            self.withdraw()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        markers = list(metafunc.definition.iter_markers("gate"))
        wanted = "gate" in metafunc.fixturenames or any("limits" in marker.kwargs for marker in markers)
        if markers and wanted and "gate_spec" not in metafunc.fixturenames:
            metafunc.fixturenames.append("gate_spec")
        if "gate_spec" in metafunc.fixturenames:
            self.gates.collector.parametrize(metafunc)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if "gates" in vars(self):
            self.gates.collector.prune(self.config, items)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        done = yield
        if self.is_worker and "gates" in vars(self):
            self.gates.help_others(session)
        return done

    def gate_of(self, item: pytest.Item) -> Gate:
        from .testing.gate import Gate

        if GATE not in item.stash:
            item.stash[GATE] = Gate(self.gates, item)
        return item.stash[GATE]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        result = yield
        if GATE in item.stash or self._spec(item):
            self.gate_of(item).close()
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        # A skipped test never shows whether its `gate` is this plugin's, so it counts only if verdicts are asked for.
        presumed = "gate" in getattr(item, "fixturenames", ()) and asks_for_verdicts(self.config)
        if GATE in item.stash or self._spec(item) or presumed:
            from .testing import ledger

            if report.when == "setup":
                report.fitgate_gate = ledger.announcement(item)
            elif report.when == "call" and GATE in item.stash:
                report.fitgate_entries = list(map(ledger.entry, item.stash[GATE].judgements))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.is_worker or self.config.option.setuponly:
            return
        if hasattr(report, "fitgate_gate"):
            self.open_run()
        if self.opened:
            self.ledger.note(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.is_worker:
            return
        if session.testsfailed and "gates" in vars(self):  # an error in collecting, before any gate started
            self.open_run()
        if self.opened:
            from .testing.closing import close_run

            self.summary = close_run(session, self.gates, self.ledger)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.summary:
            terminalreporter.section("fitgate")
            terminalreporter.write_line("\n".join(self.summary))

    def _spec(self, item: pytest.Item) -> GateSpec | None:
        if "gates" not in vars(self):
            return None
        from .testing.collection import spec_of

        return spec_of(item)
