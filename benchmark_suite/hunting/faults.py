"""What counts as a fault in one case. docs/hunting.md gives the rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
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
LEAST_TIME_LIMIT_S, SLOWER_THAN_ORDINARY = 5.0, 20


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
        seconds = max(LEAST_TIME_LIMIT_S, SLOWER_THAN_ORDINARY * float(np.median(times)), 3 * max(times))
        names = {name for outcome in outcomes for name in outcome.scores}
        values = {name: [o.scores[name] for o in outcomes if name in o.scores] for name in names}
        median = {name: float(np.median(scores)) for name, scores in values.items()}
        return cls(
            seconds, median, {name: float(np.quantile(scores, 0.75)) for name, scores in values.items()}
        )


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
        study = replace(self.study, dataset=ListedCases(self.study.dataset.name, [case]))
        job = Job(Cases(study, seed, 1), fitter or self.fitter, reseed)
        return self.fitting.fit([Task(job, 0)], None if fitter else self.norms.seconds)[0][0]

    def examine(self, case: Case[Any, Any], seed: int, thorough: bool) -> Examination:
        """Only a `thorough` examination tries what must not matter, which takes several more fits."""
        outcome = self.fit(case, seed).record.outcome
        if not outcome.ok:
            return Examination(Fault.of_failure(outcome), {})
        nearness: dict[str, float] = {}
        faults = [self._misses(outcome, nearness), self._rivalry(case, seed, outcome, nearness)]
        faults += [self._invariances(case, seed, outcome)] if thorough else []
        return Examination(next((fault for each in faults for fault in each), None), nearness)

    def _misses(self, outcome: Outcome, nearness: dict[str, float]) -> Iterator[Fault]:
        scores = outcome.scores
        for metric in registry.metrics_of(self.study):
            name, quartile = metric.name, self.norms.quartile.get(metric.name)
            if name not in scores:
                continue
            crps = scores.get(name.replace("tail_score", "crps"), 0) if name.endswith("tail_score") else 0
            # Very skewed bands have a large ratio by their width alone, with the truth inside them.
            if crps and scores.get(name.replace("tail_score", "coverage_95")) != 1:
                nearness[name] = scores[name] / crps
            if quartile is None or not metric.is_loss or name.endswith(("crps", "tail_score")):
                continue
            usual = f"{name} is {scores[name]:.3g}, and below {quartile:.3g} in three of four ordinary cases"
            if metric.log_score and scores[name] > quartile + SURPRISE and not self._has_bands(name, scores):
                yield Fault(Kind.SURE_AND_WRONG, usual)
            elif metric.floor:
                nearness[name] = np.log1p(scores[name] / self._floor(name, quartile))
                if scores[name] > ABSURD * self._floor(name, quartile):
                    yield Fault(Kind.NONSENSE, usual)
        for name, ratio in nearness.items():
            if name.endswith("tail_score") and ratio > SURE_AND_WRONG:
                text = f"the truth lies as far outside its bands as 8σ does, or further ({name} is {scores[name]:.3g})"
                yield Fault(Kind.SURE_AND_WRONG, text)

    def _rivalry(
        self, case: Case[Any, Any], seed: int, outcome: Outcome, nearness: dict[str, float]
    ) -> Iterator[Fault]:
        if self.rival is None or not (other := self.fit(case, seed, fitter=self.rival).record.outcome).ok:
            return
        nearness["rival"] = self._harm(other, outcome)
        again = (self.fit(case, seed, reseed).record.outcome for reseed in range(1, RESEEDS + 1))
        if nearness["rival"] > FAR_WORSE and all(
            not one.ok or self._harm(other, one) > FAR_WORSE for one in again
        ):
            ours, theirs = outcome.scores[self._ranking], other.scores[self._ranking]
            yield Fault(Kind.WORSE, f"{self._ranking} is {ours:.3g}, where {self.rival} has {theirs:.3g}")

    def _invariances(self, case: Case[Any, Any], seed: int, outcome: Outcome) -> Iterator[Fault]:
        repeat = self.fit(case, seed).record.outcome
        if not repeat.ok:
            yield Fault.of_failure(repeat)
        for name, value in outcome.scores.items():
            known = any(metric.name == name for metric in registry.metrics_of(self.study))  # and no stopwatch
            if known and not np.isclose(
                value, (again := repeat.scores.get(name, np.nan)), rtol=SAME, atol=1e-12
            ):
                text = f"with the same random numbers, {name} is {value:.7g} and then {again:.7g}; draw only from rng"
                yield Fault(Kind.UNREPEATABLE, text)
        domain = registry.domain(self.study.domain)
        for order, pair in domain.rearrangements(case).items() if isinstance(domain, Rearranges) else ():
            yield from self._order(order, pair, seed)

    def _order(self, order: str, pair: Sequence[Case[Any, Any]], seed: int) -> Iterator[Fault]:
        """Another order may meet other random numbers, so its effect must stand clear of theirs."""
        runs: list[list[Outcome]] = []
        for reseed in range(RESEEDS + 1):
            runs.append([self.fit(case, seed, reseed).record.outcome for case in pair])
            if failed := [outcome for outcome in runs[-1] if not outcome.ok]:
                yield Fault(Kind.ORDER, f"in a trial of {order}, it fails: {failed[0].message}")
                return
            harms = np.array([[self._harm(runs[0][0], outcome) for outcome in run] for run in runs])
            if abs(np.diff(harms.mean(axis=0))[0]) < MATTERS + 3 * np.ptp(harms, axis=0).max():
                return
        one, other = (outcome.scores[self._ranking] for outcome in runs[0])
        yield Fault(Kind.ORDER, f"{order} changes {self._ranking} from {one:.4g} to {other:.4g}")

    @property
    def _ranking(self) -> str:
        return registry.metrics_of(self.study)[0].name

    def _harm(self, old: Outcome, new: Outcome) -> float:
        """Beside the fitter's ordinary error, so that one lucky fit makes no other look bad."""
        floor = self._floor(self._ranking, self.norms.median.get(self._ranking, 0))
        return float(np.log((new.scores[self._ranking] + floor) / (old.scores[self._ranking] + floor)))

    def _floor(self, name: str, ordinary: float) -> float:
        metric = next(metric for metric in registry.metrics_of(self.study) if metric.name == name)
        return max(ordinary, metric.scaled_to(np.array([ordinary])).floor or 0)

    @staticmethod
    def _has_bands(name: str, scores: Mapping[str, float]) -> bool:
        """A quantity that has them is judged by them, whatever its scale."""
        return f"{name.rpartition('.')[0]}.tail_score" in scores
