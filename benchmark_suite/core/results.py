"""Per-case scores of one fitter on one study, and their summaries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .document import plus_minus
from .errors import Status
from .metric import Metric
from .study import Case

BOOTSTRAP = 1000  # resamples, which give the error of a median to a few percent


@dataclass(frozen=True)
class Cost:
    """What one fit took. The `first` fit of a process also pays for its imports and compiling."""

    cpu_s: float = 0.0
    wall_s: float = 0.0
    memory_gb: float = 0.0
    first: bool = False


@dataclass(frozen=True)
class Outcome:
    """What became of one case: its scores, or the kind of failure, which `message` explains."""

    status: Status
    cost: Cost
    fingerprint: float
    scores: Mapping[str, float] = field(default_factory=dict)
    message: str = ""

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def cpu_s(self) -> float:
        return self.cost.cpu_s


@dataclass(frozen=True)
class Summary:
    """The mean with its standard error, and the median with its bootstrap error."""

    mean: float
    sem: float
    median: float
    median_error: float

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> "Summary":
        values = np.sort(values[np.isfinite(values)])
        n = len(values)
        if n < 2:
            value = float(values[0]) if n else np.nan
            return cls(value, np.nan, value, np.nan)
        # The middle order statistics of a resample follow from those of uniform draws, whose law is known.
        # Drawing them directly is the same bootstrap at a cost that does not grow with n.
        rng, middle = np.random.default_rng(0), (n + 1) // 2
        low = rng.beta(middle, n + 1 - middle, BOOTSTRAP)
        high = low if n % 2 else low + (1 - low) * rng.beta(1, n - middle, BOOTSTRAP)
        medians = values[np.minimum(np.array([low, high]) * n, n - 1).astype(int)].mean(axis=0)
        sem = values.std(ddof=1) / np.sqrt(n)
        return cls(float(values.mean()), float(sem), float(np.median(values)), float(medians.std(ddof=1)))


@dataclass(frozen=True)
class Results:
    """Outcomes of cases 0, 1, ... of a study.

    Args:
        study, fitter: their names.
        seed: of the cases.
        outcomes: each case's `status`, `scores` and `cost`, and the `message` of a failure.
        oracle: the fitter was told the truth.
        provenance: the commit, the date and the libraries' versions.
        overall: what the domain's `summarise` gave, if it ran.
        drift: for a baseline, how far each loss has risen since its best accept, as the logarithm of a factor.
        origin: a sentence on whose fits these are, where they may not be this run's.
        own_metrics: those that the study has in place of its domain's.
    """

    study: str
    fitter: str
    seed: int
    outcomes: Sequence[Outcome]
    oracle: bool = False
    provenance: Mapping[str, str] = field(default_factory=dict)
    overall: Mapping[str, float] = field(default_factory=dict)
    drift: Mapping[str, float] = field(default_factory=dict)
    origin: str = ""
    own_metrics: Sequence[Metric] = ()

    @property
    def domain(self) -> str:
        return self.study.partition("/")[0]

    @property
    def label(self) -> str:
        return f"{self.fitter} (oracle)" if self.oracle else self.fitter

    @cached_property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for outcome in self.outcomes for name in outcome.scores))

    @property
    def failed(self) -> list[int]:
        """The indices of the cases without an estimate."""
        return [index for index, outcome in enumerate(self.outcomes) if not outcome.ok]

    @property
    def cpu_s_per_case(self) -> float:
        """The median, so that compiling does not count."""
        return float(np.median([outcome.cpu_s for outcome in self.outcomes]))

    def first(self, cases: int) -> "Results":
        return replace(self, outcomes=self.outcomes[:cases])

    def values(self, metric: str) -> NDArray[np.float64]:
        """One value a case: NaN where it failed or the metric does not apply."""
        return np.array([outcome.scores.get(metric, np.nan) for outcome in self.outcomes])

    def summary(self, metric: str) -> Summary:
        """A metric's `mean` with its `sem`, and its `median` with its `median_error`."""
        return Summary.of(self.values(metric))


def pooled(runs: Sequence[Results], metric: str) -> NDArray[np.float64]:
    """A metric's values in all the cases of these runs that have it."""
    values = np.concatenate([one.values(metric) for one in runs])
    return values[np.isfinite(values)]


def mean_text(runs: Sequence[Results], metric: str) -> str:
    """The pooled mean with its standard error, for a table."""
    summary = Summary.of(pooled(runs, metric))
    return plus_minus(summary.mean, summary.sem)


FitLookup = Callable[[Results, int], tuple[Case[Any, Any], Any] | None]


@dataclass(frozen=True)
class Evidence:
    """What a domain's report draws on.

    `fit` gives a case with its estimate, or None where only the scores are at hand. `published` is true
    for the published report; the one that follows every run should take about a second.
    """

    results: Sequence[Results]
    fit: FitLookup = lambda results, index: None
    published: bool = False

    def get(self, study: str, fitter: str) -> Results | None:
        return next((r for r in self.results if (r.study, r.fitter) == (study, fitter)), None)
