"""The inside of a fit process: it loads one fitter, then fits what it is sent."""

import inspect
import platform
import re
import resource
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmark_suite.core import codec
from benchmark_suite.core.declaration import BatchFitter, Declaration
from benchmark_suite.core.errors import Failure, InputError, Status
from benchmark_suite.core.results import Cost
from benchmark_suite.store.digests import content_digest, library_paths, stamp

from . import loading
from .child import end_if_forked
from .tree import CodeTree


class Question(NamedTuple):
    """What a fitter gets of one case. `truth` is for an oracle alone."""

    data: Any
    rng: np.random.Generator
    truth: Any = None


@dataclass(frozen=True)
class LoadedFitter:
    """A fitter, as the process that runs it sees it."""

    code: str  # digest of all that it vouches for, or else of the user's modules that loading it imported
    vouched: bool
    declaration: Declaration
    defaults: Mapping[str, Any]  # of its hyperparameters; None where that is not a plain value
    takes_any_setting: bool
    annotation: Sequence[str]  # the words in the annotation of its first argument
    batch_size: int
    defined_as: str  # file and function, whichever alias named it
    file: Path | None  # of the module that it was named in


@dataclass(frozen=True)
class Answer:
    """A case's encoded estimates, one for each value on a path, or its failure."""

    estimates: Sequence[bytes] | Failure
    cost: Cost
    vouched: bool
    libraries: Mapping[str, str]


class Host:
    """The one fitter of this process. Its `description` has the digest that its stored fits are kept under."""

    def __init__(self, target: str, store: Path, tree: CodeTree | None) -> None:
        module = None if target.endswith(".toml") else target.rpartition(":")[0]
        if tree:
            tree.enter(module)
        loading.distrust_old_bytecode()
        self._tree, self._first, self._preloaded = tree, True, set(sys.modules)
        self._function = function = loading.function_of(target)
        declaration: Declaration = getattr(function, "declaration", Declaration())
        declared_in = getattr(function, "declared_in", "") if module else ""
        # functools.wraps copies a declaration, but no package can vouch for another's wrapper.
        vouched = declaration.vouches and declared_in.partition(".")[0] == (module or "").partition(".")[0]

        # The file that it was named in, and that of its declaration, to which the declared names are relative.
        own_files = [Path(vars(sys.modules[name])["__file__"]) for name in (module, declared_in) if name]
        own_files = own_files or [Path(target)]
        declared = (*declaration.files, *(declaration.sources or ()))
        self._sources = [own_files[-1].parent / name for name in declared]
        libraries: list[str] = []
        if not vouched:
            self._sources += loading.users_files(self._imported())
        elif not declaration.version:  # which would stand in for the code
            self._sources += own_files
            libraries = ["benchmark_suite", *(declaration.libraries or ())]
        try:
            self._stamp = stamp(self._sources)
            digests = [content_digest(path) for path in self._sources]
            digests += [content_digest(path, store) for name in libraries for path in library_paths(name)]
        except OSError as error:
            raise InputError(f"{target} declares {error.filename}: {error.strerror}") from None
        edition = declaration.version or platform.python_version_tuple()[:2]
        name = target if module else Path(target).name
        code, file = codec.digest(name, edition, digests), own_files[0] if module else None
        self.description = _describe(target, function, declaration, code, vouched, file)
        if tree:
            tree.check_imports()

    def fit(self, questions: Sequence[Question], settings: Mapping[str, Any], on_path: bool) -> list[Answer]:
        given = [codec.digest(question.data) for question in questions]
        wall, cpu = time.monotonic(), _cpu_seconds()
        returned = self._call(questions, settings)
        count = len(questions)
        cost = Cost(
            (_cpu_seconds() - cpu) / count, (time.monotonic() - wall) / count, _peak_gb(), self._first
        )
        self._first = False
        if self._tree:
            self._tree.check_imports()
        vouched = False
        with suppress(OSError):  # a source that has gone
            vouched = self.description.vouched and stamp(self._sources) == self._stamp
        libraries = loading.library_versions(self._imported())
        return [
            Answer(_encoded(value, on_path, codec.digest(question.data) != before), cost, vouched, libraries)
            for question, before, value in zip(questions, given, returned, strict=True)
        ]

    def _call(self, questions: Sequence[Question], settings: Mapping[str, Any]) -> Sequence[Any]:
        data, rngs, truths = map(list, zip(*questions, strict=True))
        oracle = self.description.declaration.oracle
        try:
            if not isinstance(self._function, BatchFitter):
                return [self._function(*data, *rngs, **settings, **({"truth": truths[0]} if oracle else {}))]
            returned = list(
                self._function.many(data, rngs, **settings, **({"truth": truths} if oracle else {}))
            )
        except InputError as error:
            raise Failure(Status.RAISED, str(error)) from None
        finally:
            end_if_forked()
        if len(returned) != len(questions):
            raise Failure(Status.INVALID, f"returned {len(returned)} answers for {len(questions)} cases")
        return returned

    def _imported(self) -> set[str]:
        return sys.modules.keys() - self._preloaded


_host: Host


def load(target: str, store: Path, tree: CodeTree | None) -> LoadedFitter:
    global _host
    _host = Host(target, store, tree)
    return _host.description


def fit(questions: Sequence[Question], settings: Mapping[str, Any], on_path: bool) -> list[Answer]:
    return _host.fit(questions, settings, on_path)


def _describe(
    target: str, function: Any, declaration: Declaration, code: str, vouched: bool, file: Path | None
) -> LoadedFitter:
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < 2 and not any(p.kind is p.VAR_POSITIONAL for p in parameters):
        raise InputError(f"{target} must take (data, rng), not {inspect.signature(function)}")
    size = function.size if isinstance(function, BatchFitter) else 1
    return LoadedFitter(
        code=code,
        vouched=vouched,
        declaration=declaration,
        defaults={
            p.name: p.default if isinstance(p.default, int | float | str) else None
            for p in parameters[2:]
            if p.kind is not p.VAR_KEYWORD and p.name != "truth"
        },
        takes_any_setting=any(p.kind is p.VAR_KEYWORD for p in parameters),
        annotation=re.findall(r"\w+", str(parameters[0].annotation)),
        batch_size=max(1, size() if callable(size) else size),
        defined_as=target if file is None else _definition_of(function),
        file=file,
    )


def _definition_of(function: Any) -> str:
    module = sys.modules.get(function.__module__)
    return f"{getattr(module, '__file__', '')}:{getattr(function, '__qualname__', repr(function))}"


def _encoded(returned: Any, on_path: bool, mutated: bool) -> Sequence[bytes] | Failure:
    if isinstance(returned, Exception):
        trace = "".join(traceback.format_exception(returned)).encode()
        return Failure(Status.RAISED, f"{type(returned).__name__}: {returned}", trace)
    if mutated:
        return Failure(Status.MUTATED, "changed the data that it was given")
    try:
        estimates = returned if on_path else [returned]
        return [codec.encode(_storable(estimate)) for estimate in estimates]
    except TypeError as error:
        return Failure(Status.INVALID, f"returned no estimate: {error}")


def _storable(estimate: Any) -> Any:
    """A dictionary may carry more than is scored, such as an optimiser's state."""
    if not isinstance(estimate, Mapping):
        return estimate
    kept = dict(estimate)
    for key, value in estimate.items():
        try:
            codec.encode(value)
        except TypeError:
            kept[key] = repr(value)
    return kept


def _cpu_seconds() -> float:
    """Of this process and the programs that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _peak_gb() -> float:
    """The most that this process, or a program that it has waited for, has held so far."""
    own, programs = (
        resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    if sys.platform == "darwin":
        return max(own, programs) / 1e9
    # Linux counts in kB, and starts ru_maxrss at the parent's. VmHWM is this process's alone.
    high_water = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return max(int(high_water[1]) if high_water else own, programs) * 1024 / 1e9
