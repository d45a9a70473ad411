"""Hyperparameter selection, after section 3.3 of the resonance paper: sweep, take the minimum, validate."""

import ast
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results, Summary
from benchmark_suite.files.output import write_files
from benchmark_suite.files.text import read_text
from benchmark_suite.running.job import Job
from benchmark_suite.running.queue import WorkQueue
from benchmark_suite.running.selection import finish
from benchmark_suite.store import scorefile

FORMAT = 1
SUFFIX = ".tuning.json"
MARK = b'{"format":1,"study":'
MAX_SETTINGS = 10_000

Setting = Mapping[str, Any]
Grid = Mapping[str, Sequence[Any]]


class Guides(NamedTuple):
    """What a domain's attributes of these names add to the figures of a sweep, if it has them."""

    reference_fitters: Sequence[str] = ()  # drawn as lines
    tuning_metrics: Sequence[str] = ()  # further panels
    complexity_metric: str | None = None  # a model's size

    @classmethod
    def of(cls, domain: str) -> "Guides":
        found = registry.domain(domain)
        return cls(**{name: getattr(found, name) for name in cls._fields if hasattr(found, name)})


@dataclass(frozen=True)
class Curve:
    """A fitter on one study: for each setting, its failures and a summary of each metric.

    `origin` is as in `Results`, and is not saved.
    """

    study: str
    fitter: str
    seed: int
    cases: int
    settings: Sequence[Setting]
    failed: Sequence[int]
    summaries: Sequence[Mapping[str, Summary]]
    origin: str = ""

    @classmethod
    def of(cls, fitter: str, settings: Sequence[Setting], runs: Sequence[Results]) -> "Curve":
        summaries = [{name: results.summary(name) for name in results.metrics} for results in runs]
        first, failed = runs[0], [len(results.failed) for results in runs]
        return cls(
            first.study, fitter, first.seed, len(first.outcomes), settings, failed, summaries, first.origin
        )

    def values(self, metric: str, statistic: str = "mean") -> Floats:
        return np.array([getattr(row.get(metric), statistic, np.nan) for row in self.summaries], dtype=float)

    def objective(self, metric: str) -> Floats:
        """The mean error. A setting under which cases fail is out: its mean would leave them out."""
        means = np.where(np.array(self.failed) > 0, np.inf, np.nan_to_num(self.values(metric), nan=np.inf))
        if np.isinf(means).all():
            raise InputError(f"no setting of {self.fitter} gives {metric} on every case of {self.study}")
        return means

    def best(self, metric: str) -> int:
        return int(self.objective(metric).argmin())

    def near_minimum(self, metric: str) -> list[int]:
        """The settings whose mean is within the minimum's standard error of it."""
        means, best = self.objective(metric), self.best(metric)
        return np.flatnonzero(means <= means[best] + np.nan_to_num(self.values(metric, "sem")[best])).tolist()

    def save(self, folder: Path) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "origin"}
        text = json.dumps({"format": FORMAT, **fields}, separators=(",", ":"))
        rounded = json.loads(text, parse_float=lambda number: float(f"{float(number):.6g}"))
        text = json.dumps(rounded | {"settings": self.settings}, separators=(",", ":")).replace(
            "}},{", "}},\n{"
        )
        write_files({self.path(folder, self.study, self.fitter, self.seed): f"{text}\n".encode()}, MARK)

    @staticmethod
    def path(folder: Path, study: str, fitter: str, seed: int) -> Path:
        return folder / scorefile.relative_path(study, fitter, seed).with_suffix(SUFFIX)

    @classmethod
    def load(cls, path: Path) -> "Curve":
        text = read_text(path)
        try:
            fields = json.loads(text)
            if fields.pop("format") != FORMAT:
                raise ValueError(f"this fitgate reads format {FORMAT}")
            summaries = [{name: Summary(**s) for name, s in row.items()} for row in fields["summaries"]]
            return cls(**fields | {"summaries": summaries})
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a sweep that can be read: {error}") from None


@dataclass(frozen=True)
class Choice:
    """What sweeps on training studies select, and how that does on validation studies."""

    metric: str
    training: Sequence[Curve]
    validation: Sequence[Curve] = ()
    weights: Sequence[float] | None = None

    @property
    def settings(self) -> Sequence[Setting]:
        return self.training[0].settings

    @property
    def best(self) -> int:
        """The setting with the least weighted average of the studies' mean errors."""
        average = np.average(
            [curve.objective(self.metric) for curve in self.training], axis=0, weights=self.weights or None
        )
        if np.isinf(average).all():
            raise InputError("no one setting fits every case of every study")
        return int(average.argmin())

    @property
    def overlap(self) -> list[int]:
        """The settings in every training study's near-minimum region."""
        return sorted(set.intersection(*(set(curve.near_minimum(self.metric)) for curve in self.training)))

    def holds_on(self, curve: Curve) -> bool:
        return self.best in curve.near_minimum(self.metric)

    def as_json(self) -> dict[str, Any]:
        def study(curve: Curve) -> dict[str, Any]:
            at_choice = curve.summaries[self.best].get(self.metric)
            return {
                "study": curve.study,
                "best": self.settings[curve.best(self.metric)],
                "near_minimum": [self.settings[i] for i in curve.near_minimum(self.metric)],
                "at_choice": at_choice and asdict(at_choice),
                "holds": self.holds_on(curve),
            }

        return {
            "metric": self.metric,
            "choice": self.settings[self.best],
            "overlap": [self.settings[i] for i in self.overlap],
            "training": [study(curve) for curve in self.training],
            "validation": [study(curve) for curve in self.validation],
        }


def parse_grid(sweeps: Sequence[str]) -> Grid:
    """From `name=1,2,5` for each hyperparameter."""
    grid: dict[str, list[Any]] = {}
    for sweep in sweeps:
        name, _, values = (part.strip() for part in sweep.partition("="))
        if not name.isidentifier() or not values or name in grid:
            raise InputError(f"give each hyperparameter one sweep, as in step=1,2,3, not {sweep!r}")
        texts = dict.fromkeys(value.strip() for value in values.split(","))
        grid[name] = [_literal(text) for text in texts if text]
    if not 1 <= (size := prod(map(len, grid.values()))) <= MAX_SETTINGS:
        raise InputError(f"a sweep holds between 1 and {MAX_SETTINGS:,} settings, not {size:,}")
    return grid


def objective(
    training: Sequence[Job], validation: Sequence[Job], metric: str | None, weights: Sequence[float] | None
) -> str:
    """The name of the error to minimise. Refuses, before any fit, a request that could give no choice."""
    names = [job.cases.study.name for job in training]
    if both := {job.cases.study.name for job in validation} & set(names):
        raise InputError(f"{min(both)} cannot both train and validate")
    if weights and (len(weights) != len(names) or not all(0 < weight < np.inf for weight in weights)):
        raise InputError(f"give one positive weight for each of {', '.join(names)}")
    errors = [m.name for m in registry.metrics_of(training[0].cases.study) if m.nominal is None]
    if metric is not None and metric not in errors:
        raise InputError(f"{metric!r} is no error to minimise; there are {', '.join(errors)}")
    return metric or errors[0]


def sweep(queue: WorkQueue, job: Job, grid: Grid) -> Curve:
    """Values of the fitter's path hyperparameter share one fit."""
    path = queue.runner.fitting.describe(job.fitter).declaration.path
    others = {name: values for name, values in grid.items() if name != path}
    along = tuple(grid.get(path or "", ()))
    finish(queue, [replace(job, fitter=job.fitter.using(s), path=along) for s in settings_of(others)])
    settings = settings_of(grid)
    runs = [queue.runner.results(replace(job, fitter=job.fitter.using(setting))) for setting in settings]
    return Curve.of(str(job.fitter), settings, runs)


def settings_of(grid: Grid) -> list[Setting]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
