"""The inside of a fit process: it loads one fitter, then fits what it is sent."""

import inspect
import platform
import resource
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core import codec
from benchmark_suite.core.declaration import Declaration
from benchmark_suite.core.errors import InputError
from benchmark_suite.store.dependencies import Watch, file_digest

from .child import Failure


@dataclass(frozen=True)
class Description:
    """A fitter, as the process that runs it sees it. `code` is the digest of all that loading it read."""

    code: str
    declaration: Declaration
    defaults: Mapping[str, Any]  # of its hyperparameters; None where that is not a plain value
    takes_any_setting: bool
    data_type: str  # the name in the annotation of its first argument, if any


@dataclass(frozen=True)
class Fit:
    """Encoded estimates, and the dependencies that came to light only while fitting."""

    estimates: list[bytes]
    cpu_s: float
    dependencies: Mapping[str, str]


@dataclass(frozen=True)
class _Loaded:
    function: Callable[..., Any]
    declaration: Declaration
    watch: Watch
    at_import: Mapping[str, str]


_loaded: _Loaded


def load(target: str) -> Description:
    global _loaded
    watch = Watch(package=target.partition(":")[0].partition(".")[0])
    function = _resolve(target)
    if not callable(function):
        raise InputError(f"{target} is not a function")
    declaration = getattr(function, "declaration", Declaration())
    _loaded = _Loaded(function, declaration, watch, watch.dependencies())
    code = declaration.version or (sorted(_loaded.at_import.items()), platform.python_version_tuple()[:2])
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < 2 and not any(p.kind is p.VAR_POSITIONAL for p in parameters):
        raise InputError(f"{target} must take (data, rng), not {inspect.signature(function)}")
    annotation = parameters[0].annotation
    return Description(
        code=codec.digest(target, code, _declared_digests(target, declaration)),
        declaration=declaration,
        defaults={
            p.name: p.default if isinstance(p.default, int | float | str) else None
            for p in parameters[2:]
            if p.kind is not p.VAR_KEYWORD and p.name != "truth"
        },
        takes_any_setting=any(p.kind is p.VAR_KEYWORD for p in parameters),
        data_type=getattr(annotation, "__name__", str(annotation)).rpartition(".")[2],
    )


def fit(data: Any, rng: np.random.Generator, settings: Mapping[str, Any], many: bool) -> Fit:
    before, start = codec.digest(data), _cpu_seconds()
    _loaded.watch.begin()
    try:
        answer = _loaded.function(data, rng, **settings)
    except InputError as error:
        raise Failure("raised", str(error)) from None
    try:
        estimates = [codec.encode(estimate) for estimate in (answer if many else [answer])]
    except TypeError as error:
        raise Failure("invalid", f"returned no estimate: {error}") from None
    cpu_s = _cpu_seconds() - start
    if codec.digest(data) != before:
        raise Failure("mutated", "changed the data that it was given")
    found = {} if _loaded.declaration.version else _loaded.watch.dependencies()
    late = {name: digest for name, digest in found.items() if _loaded.at_import.get(name) != digest}
    return Fit(estimates, cpu_s, late)


def _resolve(target: str) -> Callable[..., Any]:
    if target.endswith(".toml"):
        from .program import load_program

        return load_program(Path(target))
    module_name, _, name = target.partition(":")
    try:
        return reduce(getattr, name.split("."), import_module(module_name))  # type: ignore[return-value]
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load the fitter {target}: {error}") from None


def _declared_digests(target: str, declaration: Declaration) -> list[str]:
    module = sys.modules.get(target.partition(":")[0])
    home = Path(getattr(module, "__file__", None) or target).parent
    try:
        return [file_digest(home / file) for file in declaration.files]
    except OSError as error:
        raise InputError(f"{target} declares {error.filename}: {error.strerror}") from None


def _cpu_seconds() -> float:
    """Of this process and the programs that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
