"""`@study`: from a user's function to a `Study` like any other."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, update_wrapper
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, overload

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.study import Case, Study, stream
from benchmark_suite.files.naming import is_literal, module_of, parse_call, spell_call

from .metrics import metrics_of, quantities

DOMAIN_NAME = "problem"
SMOKE_CASES = 4
Generator = Callable[..., tuple[Any, Any]]
UsersMetric = Metric | Callable[[Any, Any], float]


class Problem:
    """A function under `@study`. Calling it still gives data and truth."""

    def __init__(self, function: Generator, cases: int, metrics: Sequence[UsersMetric]) -> None:
        update_wrapper(self, function)
        self.function, self.name, self.cases, self._metrics = function, function.__name__, cases, metrics
        self.file = Path(inspect.getfile(function))
        self.parameters = list(inspect.signature(function).parameters.values())[1:]

    def __call__(self, *arguments: Any, **named: Any) -> tuple[Any, Any]:
        return self.function(*arguments, **named)

    def __repr__(self) -> str:
        return f"{self.file}:{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker imports the file itself."""
        return _problem_in, (self.file, self.name)

    def combinations(self) -> Iterator[dict[str, Any]]:
        """The arguments of each study that `pytest.mark.parametrize` on the function itself asks for."""
        marks = [mark for mark in vars(self).get("pytestmark", ()) if mark.name == "parametrize"]
        for parts in product(*(_rows(*mark.args[:2]) for mark in marks)):
            yield {name: value for part in parts for name, value in part.items()}

    def study(self, arguments: Mapping[str, Any], label: str, file: str, gated_with: int = 1) -> Study:
        """`label` tells it from the function's other studies, and `file` is its path for a command line."""
        if lacking := [p.name for p in self.parameters if p.default is p.empty and p.name not in arguments]:
            raise InputError(
                f"{self.name} needs a value of {lacking[0]}, as in '{file}:{self.name}({lacking[0]}=1)'"
            )
        dataset = ProblemCases(self.name, self, dict(arguments))
        names = quantities(dataset.generate(stream("probe")).truth)
        if odd := [name for name in names if not re.fullmatch(r"[^\W\d][\w-]*", str(name))]:
            raise InputError(
                f"{self.name}: a quantity's name holds letters, digits, _ and -, unlike {odd[0]!r}"
            )
        reachable = all(map(is_literal, arguments.values()))
        return Study(
            f"{DOMAIN_NAME}/{self.name}{label}",
            inspect.getdoc(self.function) or f"From {self.file.name}",
            dataset,
            tiers={"smoke": min(SMOKE_CASES, self.cases), "ci": self.cases, "paper": self.cases},
            source=(f"{file}:{spell_call(self.name, arguments)}" if reachable else "",),
            own_metrics=(*(m for name in names for m in metrics_of(name)), *map(_as_metric, self._metrics)),
            gated_with=gated_with,
        )


@dataclass(frozen=True)
class ProblemCases:
    """The dataset of a problem. Its studies share a name, and so their random numbers."""

    name: str
    problem: Problem
    arguments: Mapping[str, Any]
    version: int = 1

    def generate(self, rng: np.random.Generator) -> Case[Any, Any]:
        made = self.problem.function(rng, **self.arguments)
        if not isinstance(made, tuple) or len(made) != 2:
            raise InputError(f"{self.name} must return data and truth, not {made!r:.60}")
        return Case(*made)


@overload
def study(function: Generator, /) -> Problem: ...
@overload
def study(*, cases: int = 100, metrics: Sequence[UsersMetric] = ()) -> Callable[[Generator], Problem]: ...
def study(
    function: Generator | None = None, /, *, cases: int = 100, metrics: Sequence[UsersMetric] = ()
) -> Any:
    """A decorator that makes a study of a function of a random generator, for `gate.check(study, fit)`.

    The function returns the data for the fitter, and the truth: a dictionary of numbers or arrays. Further
    arguments are the test's parameters or fixtures of those names.

    Args:
        cases: how many a gate fits.
        metrics: further errors to gate, each a function `(answer, truth)` of which less is better, or a `Metric`.

    >>> @study(cases=200)
    ... def level(rng):
    ...     mean = rng.normal()
    ...     return rng.normal(mean, 1, size=10), {"mean": mean}
    >>> level.cases
    200
    """
    make = partial(Problem, cases=cases, metrics=metrics)
    return make if function is None else make(function)


def load_studies(file: Path, call: str) -> list[Study]:
    """The studies that `FILE.py:name(argument=value)` names on a command line."""
    name, given = parse_call(call)
    problem = _problem_in(file, name)
    if unknown := given.keys() - {parameter.name for parameter in problem.parameters}:
        raise InputError(f"{name} has no argument {min(unknown)!r}")
    every = {spell_call("", (arguments := marked | given)): arguments for marked in problem.combinations()}
    return [problem.study(arguments, label, str(file), len(every)) for label, arguments in every.items()]


def _problem_in(file: Path, name: str) -> Problem:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    folder, module = module_of(file)
    sys.path[:0] = [] if str(folder) in sys.path else [str(folder)]
    try:
        problems = {
            key: value for key, value in vars(import_module(module)).items() if isinstance(value, Problem)
        }
    except Exception as error:
        raise InputError(f"cannot import {file}: {type(error).__name__}: {error}") from None
    if name not in problems:
        raise InputError(f"{file} has no @study named {name!r}; it has {', '.join(problems) or 'none'}")
    return problems[name]


def _rows(names: str | Sequence[str], rows: Sequence[Any]) -> list[dict[str, Any]]:
    """As pytest reads the arguments of `parametrize`."""
    single = isinstance(names, str) and "," not in names
    names = re.findall(r"\w+", names) if isinstance(names, str) else names
    values = [row.values if hasattr(row, "marks") else [row] if single else row for row in rows]
    return [dict(zip(names, row, strict=True)) for row in values]


def _as_metric(metric: UsersMetric) -> Metric:
    if isinstance(metric, Metric):
        return metric
    if not metric.__name__.isidentifier():
        raise InputError("a metric is named after its function, so it cannot be a lambda")
    description = inspect.getdoc(metric) or metric.__name__
    return Metric(
        metric.__name__, description, floor=1.0, relative_floor=True, compute=partial(_apply, metric)
    )


def _apply(metric: Callable[[Any, Any], float], case: Case[Any, Any], answer: Any) -> float:
    return metric(answer, case.truth)
