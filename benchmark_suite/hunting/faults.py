"""What counts as a fault in one case. docs/hunting.md gives the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.domain import Rearranges
from benchmark_suite.core.errors import Status
from benchmark_suite.core.results import Outcome
from benchmark_suite.core.study import Case, Cases, ListedCases, Study
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.fitting import Fitting
from benchmark_suite.running.job import Job, Task
from benchmark_suite.store.records import Entry

from .steering import Recipe

ABSURD = 100.0  # times the upper quartile of the ordinary cases' errors
FAR_WORSE = np.log(10)  # than the other fitter
SURE_AND_WRONG = 90.0  # tail_score over crps: 9 for an honest normal, 90 at a miss of 8σ, and never above 120
SURPRISE = np.log(1000)  # nats, above the upper quartile of the ordinary cases' log scores
SAME = 1e-6  # the relative difference between the scores of one fit and its repeat
MATTERS = np.log(1.05)  # the least change of the error that an order can be blamed for
RESEEDS = 3  # further fits with other random numbers, to tell a difference from luck
NOISE_ALLOWED = 3  # times the range of the harm over those, which an order's effect must exceed too
LEAST_TIME_LIMIT_S = 5.0
SLOWER_THAN_ORDINARY, SLOWER_THAN_SLOWEST = 20, 3  # a fit hangs beyond all three limits


class Kind(StrEnum):
    CRASH = "crashes"
    HANG = "hangs"
    NONSENSE = "returns nonsense"
    SURE_AND_WRONG = "is sure and wrong"
    WORSE = "is far worse than its rival"
    UNREPEATABLE = "does not repeat itself"
    ORDER = "depends on an order"


class Fault(NamedTuple):
    kind: Kind
    text: str

    @classmethod
    def of_failure(cls, outcome: Outcome) -> "Fault":
        kind = {Status.TIMEOUT: Kind.HANG, Status.INVALID: Kind.NONSENSE}.get(outcome.status, Kind.CRASH)
        return cls(kind, outcome.message)


class Examination(NamedTuple):
    """A case's fault, if it has one, and by name how near it comes to each: what a search maximises."""

    fault: Fault | None
    nearness: Mapping[str, float]


@dataclass(frozen=True)
class Norms:
    """Of ordinary cases: the time that a fit may take (s), and each score's median and upper quartile."""

    seconds: float
    median: Mapping[str, float] = field(default_factory=dict)
    quartile: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Norms":
        times = [outcome.cost.wall_s for outcome in outcomes]
        # The slowest has compiled, which a case of another size may have to do again.
        seconds = max(
            LEAST_TIME_LIMIT_S,
            SLOWER_THAN_ORDINARY * float(np.median(times)),
            SLOWER_THAN_SLOWEST * max(times),
        )
        names = {name for outcome in outcomes for name in outcome.scores}
        values = {name: [o.scores[name] for o in outcomes if name in o.scores] for name in names}
        median = {name: float(np.median(scores)) for name, scores in values.items()}
        quartile = {name: float(np.quantile(scores, 0.75)) for name, scores in values.items()}
        return cls(seconds, median, quartile)


@dataclass(frozen=True)
class Find:
    """A case, with its fault by these norms. Only one that is examined again may have none."""

    recipe: Recipe
    fault: Fault | None
    norms: Norms


@dataclass(frozen=True)
class Examiner:
    """Fits single cases, and says what is wrong with the result."""

    fitting: Fitting
    study: Study
    fitter: Fitter
    rival: Fitter | None
    norms: Norms

    def fit(self, case: Case[Any, Any], seed: int, reseed: int = 0, fitter: Fitter | None = None) -> Entry:
        """By the examined fitter, within the norms' time, unless another `fitter` is given."""
        study = replace(self.study, dataset=ListedCases(self.study.dataset.name, [case]))
        job = Job(Cases(study, seed, 1), fitter or self.fitter, reseed)
        ((entry,),) = self.fitting.fit([Task(job, 0)], None if fitter else self.norms.seconds)
        return entry

    def examine(self, case: Case[Any, Any], seed: int, thorough: bool) -> Examination:
        """It ends at the first fault. Only a `thorough` one tries what must not matter, which takes more fits."""
        outcome = self._outcome(case, seed)
        if not outcome.ok:
            return Examination(Fault.of_failure(outcome), {})
        fault, nearness = self._by_scores(outcome.scores)
        if not fault and self.rival:
            fault, to_rival = self._beside_rival(case, seed, outcome)
            nearness = {**nearness, **to_rival}
        if not fault and thorough:
            fault = self._repeated(case, seed, outcome) or self._rearranged(case, seed)
        return Examination(fault, nearness)

    def _outcome(self, case: Case[Any, Any], seed: int, reseed: int = 0) -> Outcome:
        return self.fit(case, seed, reseed).record.outcome

    def _by_scores(self, scores: Mapping[str, float]) -> Examination:
        """Errors and log scores are held against the ordinary cases', and bands against their own width."""
        nearness, far_outside = {}, []
        for metric in registry.metrics_of(self.study):
            name, quartile = metric.name, self.norms.quartile.get(metric.name)
            if name not in scores:
                continue
            if (ratio := _tails_over_crps(name, scores)) is not None:
                nearness[name] = ratio
                if ratio > SURE_AND_WRONG:
                    far_outside.append(name)
            if quartile is None or name.endswith(("crps", "tail_score")):
                continue
            usual = f"{name} is {scores[name]:.3g}, and below {quartile:.3g} in three of four ordinary cases"
            if metric.log_score and scores[name] > quartile + SURPRISE and not _has_bands(name, scores):
                return Examination(Fault(Kind.SURE_AND_WRONG, usual), nearness)
            if metric.floor:
                ordinary = self._floor(name, quartile)
                nearness[name] = np.log1p(scores[name] / ordinary)
                if scores[name] > ABSURD * ordinary:
                    return Examination(Fault(Kind.NONSENSE, usual), nearness)
        if not far_outside:
            return Examination(None, nearness)
        name = far_outside[0]
        text = (
            f"the truth lies as far outside its bands as 8σ does, or further ({name} is {scores[name]:.3g})"
        )
        return Examination(Fault(Kind.SURE_AND_WRONG, text), nearness)

    def _beside_rival(self, case: Case[Any, Any], seed: int, outcome: Outcome) -> Examination:
        """To be far worse is a fault only if it stays so with other random numbers."""
        rivals = self.fit(case, seed, fitter=self.rival).record.outcome
        if not rivals.ok:
            return Examination(None, {})
        nearness = {"rival": self._harm(rivals, outcome)}
        refits = (self._outcome(case, seed, reseed) for reseed in range(1, RESEEDS + 1))
        if any(one.ok and self._harm(rivals, one) <= FAR_WORSE for one in chain([outcome], refits)):
            return Examination(None, nearness)
        ours, theirs = outcome.scores[self._ranking], rivals.scores[self._ranking]
        text = f"{self._ranking} is {ours:.3g}, where {self.rival} has {theirs:.3g}"
        return Examination(Fault(Kind.WORSE, text), nearness)

    def _repeated(self, case: Case[Any, Any], seed: int, outcome: Outcome) -> Fault | None:
        """The same fit must give the same metrics. A fitter's own diagnostics, such as a stopwatch, may differ."""
        repeat = self._outcome(case, seed)
        if not repeat.ok:
            return Fault.of_failure(repeat)
        metrics = {metric.name for metric in registry.metrics_of(self.study)}
        for name, value in outcome.scores.items():
            again = repeat.scores.get(name, np.nan)
            if name in metrics and not np.isclose(value, again, rtol=SAME, atol=1e-12):
                text = f"with the same random numbers, {name} is {value:.7g} and then {again:.7g}; draw only from rng"
                return Fault(Kind.UNREPEATABLE, text)
        return None

    def _rearranged(self, case: Case[Any, Any], seed: int) -> Fault | None:
        domain = registry.domain(self.study.domain)
        if isinstance(domain, Rearranges):
            for order, pair in domain.rearrangements(case).items():
                if fault := self._effect_of(order, pair, seed):
                    return fault
        return None

    def _effect_of(self, order: str, pair: Sequence[Case[Any, Any]], seed: int) -> Fault | None:
        """Another order may meet other random numbers, so its effect must stand clear of theirs."""
        runs: list[list[Outcome]] = []  # a row for each stream of random numbers, and a column for each order
        for reseed in range(RESEEDS + 1):
            runs.append([self._outcome(case, seed, reseed) for case in pair])
            if failed := [outcome for outcome in runs[-1] if not outcome.ok]:
                return Fault(Kind.ORDER, f"in a trial of {order}, it fails: {failed[0].message}")
            harms = np.array([[self._harm(runs[0][0], outcome) for outcome in run] for run in runs])
            effect, noise = np.ptp(harms.mean(axis=0)), np.ptp(harms, axis=0).max()
            if effect < MATTERS + NOISE_ALLOWED * noise:
                return None
        one, other = (outcome.scores[self._ranking] for outcome in runs[0])
        return Fault(Kind.ORDER, f"{order} changes {self._ranking} from {one:.4g} to {other:.4g}")

    @property
    def _ranking(self) -> str:
        return registry.metrics_of(self.study)[0].name

    def _harm(self, old: Outcome, new: Outcome) -> float:
        """Beside the fitter's ordinary error, so that one lucky fit makes no other look bad."""
        floor = self._floor(self._ranking, self.norms.median.get(self._ranking, 0))
        return float(np.log((new.scores[self._ranking] + floor) / (old.scores[self._ranking] + floor)))

    def _floor(self, name: str, ordinary: float) -> float:
        """An `ordinary` score, or the metric's own floor if that is higher."""
        metric = next(metric for metric in registry.metrics_of(self.study) if metric.name == name)
        return max(ordinary, metric.scaled_to(np.array([ordinary])).floor or 0)


def _tails_over_crps(name: str, scores: Mapping[str, float]) -> float | None:
    """For a score such as `tau.tail_score`, its ratio to `tau.crps`, which grows as the truth leaves the bands."""
    if not name.endswith("tail_score"):
        return None
    prefix = name.removesuffix("tail_score")
    crps = scores.get(f"{prefix}crps")
    # Very skewed bands have a large ratio by their width alone, with the truth inside them.
    if not crps or scores.get(f"{prefix}coverage_95") == 1:
        return None
    return scores[name] / crps


def _has_bands(name: str, scores: Mapping[str, float]) -> bool:
    """A quantity that has them is judged by them, whatever its scale."""
    return f"{name.rpartition('.')[0]}.tail_score" in scores
