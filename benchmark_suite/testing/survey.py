"""Which fitter a test gated at a git ref. A change may be no more than another function or hyperparameter there."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from benchmark_suite.core.errors import Failure, InputError
from benchmark_suite.files.naming import parse_call
from benchmark_suite.files.places import Places
from benchmark_suite.problems.definition import Problem
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job
from benchmark_suite.running.process.child import Child
from benchmark_suite.running.process.tree import CodeTree

from .collection import spec_of

SURVEY_LIMIT_S = 600


class Gated(NamedTuple):
    """A gate of a test function: its dataset's name, and its fitter as a command would name it."""

    test: str
    dataset: str
    fitter: str


def fitter_at_ref(
    item: pytest.Item, job: Job, tree: CodeTree, places: Places, words: tuple[str, ...]
) -> Fitter:
    """The job's own fitter, unless the test had another in its place. `words` are options for pytest."""
    if not tree.moved(item.path).is_file():
        return job.fitter
    own, test = job.fitter.selector(places), getattr(item, "originalname", item.name)
    gates = [
        gate
        for gate in _gates(item.path, tree, places, words)
        if gate.dataset == job.cases.study.dataset.name
    ]
    names = {gate.fitter for gate in gates if gate.test == test} or {gate.fitter for gate in gates}
    if not names or own in names:
        return job.fitter
    names = {name for name in names if parse_call(name)[0] == parse_call(own)[0]} or names
    if len(names) > 1:
        raise InputError(
            f"at {tree.label} the test gates {' and '.join(sorted(names))}; choose with --gate-was"
        )
    return Fitter.of(names.pop(), places)


@cache
def _gates(file: Path, tree: CodeTree, places: Places, words: tuple[str, ...]) -> list[Gated]:
    child = Child(places.start, [places.start, places.home])
    try:
        return child.call(_survey, file, tree, places, words, seconds=SURVEY_LIMIT_S)
    except Failure as failure:
        raise InputError(
            f"cannot tell which fitter {places.shown(file)} gates at {tree.label}; name it with --gate-was."
            f" There: {failure}\n{failure.output[-1500:].decode(errors='replace')}"
        ) from None
    finally:
        child.close()


def _survey(file: Path, tree: CodeTree, places: Places, words: tuple[str, ...]) -> list[Gated]:
    """In a child: run the file's gates as they were, with nothing fitted."""
    for module in ("plugin", "testing.gate", "testing.problems"):  # today's, even in fitgate's own repository
        import_module(f"benchmark_suite.{module}")
    for name in [name for name in os.environ if name.startswith("PYTEST_XDIST") or name == "PYTEST_ADDOPTS"]:
        del os.environ[name]
    tree.enter(None)
    surveyor = _Surveyor(Places(tree.moved(places.start), tree.moved(places.home)))
    status = pytest.main([str(tree.moved(file)), "-q", "-n0", "-p", "no:cacheprovider", *words], [surveyor])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise RuntimeError(f"pytest exited with {status}")
    return surveyor.gates


class _Surveyor:
    """A plugin, and the `gate` fixture's stand-in."""

    def __init__(self, places: Places) -> None:
        self._places, self._test = places, ""
        self.gates: list[Gated] = []

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Function]) -> None:
        """A marker tells all. Only `gate.check` needs its test's body to run."""
        for item in items:
            if spec := spec_of(item):
                self._note(item.originalname, spec.cases.study.dataset.name, spec.fitter)
        items[:] = [
            item for item in items if not spec_of(item) and "gate" in getattr(item, "fixturenames", ())
        ]
        config.pluginmanager.unregister(name="fitgate-hooks")

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Any:
        if fixturedef.argname != "gate":
            return None
        self._test = request.node.originalname
        fixturedef.cached_result = self, fixturedef.cache_key(request), None
        return self

    def check(self, study: Problem, fitter: Any, **options: Any) -> None:
        self._note(self._test, study.name, Fitter.of(fitter, self._places))

    def _note(self, test: str, dataset: str, fitter: Fitter) -> None:
        self.gates.append(Gated(test, dataset, fitter.selector(self._places)))
