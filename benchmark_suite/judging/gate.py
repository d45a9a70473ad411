"""From two fitters' scores, or one's and its baseline, to a verdict that tells the user what to do next."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import MAX_CASES, Cases
from benchmark_suite.running.job import Job, Reuse
from benchmark_suite.running.runner import Runner

from . import BUDGET, advice
from .advice import Command
from .baselines import Baselines, NoBaseline, check_same_cases, check_same_knowledge
from .checks import LOOKS, SHIFT_MARGIN, Rules, compare, new_failures, thresholds
from .damage import Refit
from .paired import format_change, format_harm, loss_change
from .pattern import pattern
from .verdict import Check, Finding, Judgement, State, Step, Verdict

NOTED_DRIFT = SHIFT_MARGIN / 5  # 1%


@dataclass(frozen=True)
class Contender:
    """One side of a comparison: the `results` of its first so many cases, of which it has at `most`."""

    name: str
    results: Callable[[int], Results]
    most: int = MAX_CASES
    refit: Refit | None = None

    @classmethod
    def stored(cls, results: Results) -> "Contender":
        return cls(results.fitter, results.first, len(results.outcomes))

    @classmethod
    def fitting(
        cls, runner: Runner, job: Job, results: Callable[[Job], Results] | None = None
    ) -> "Contender":
        """`results` may share the fits among workers."""
        finish, name = results or runner.results, str(job.fitter)
        if runner.run.reuse is Reuse.READ_ONLY:
            return cls(name, lambda size: finish(job.resized(size)), len(job.cases))
        return cls(
            name,
            lambda size: finish(job.resized(size)),
            refit=lambda index, attempt: runner.outcome(replace(job, reseed=job.reseed + attempt), index),
        )


@dataclass(frozen=True)
class Judge:
    """Judges fitters on `cases`. `command` runs this gate again, and the rest are as in `Rules`.

    Args:
        budget: a gate that is unsure fits up to this many times the cases.
        strict: one that stays unsure fails.
    """

    cases: Cases
    command: Command
    failure_budget: int = 0
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    usual_cases: int = 1
    cost_factor: float | None = None
    budget: int = BUDGET
    strict: bool = False

    @property
    def rules(self) -> Rules:
        study = self.cases.study
        family = study.gated_with or len(registry.domain(study.domain).studies)
        metrics = registry.metrics_of(study)
        return Rules(metrics, family, self.failure_budget, self.limits, self.usual_cases, self.cost_factor)

    def gate(self, baselines: Baselines, new: Contender) -> Judgement:
        """A fitter against its baseline."""
        results = new.results(len(self.cases))
        try:
            baseline = baselines.load(results.study, results.fitter, results.seed)
            if len(baseline.outcomes) < len(self.cases):
                raise InputError(
                    f"the baseline has only {len(baseline.outcomes)} of the {len(self.cases)} cases"
                )
            check_same_cases(baseline, results)
        except InputError as error:
            judgement = self.alone(results).adding([Finding(State.FAIL, Check.BASELINE, str(error))])
            if isinstance(error, NoBaseline):
                renames = [
                    Step(f"If it is {name} renamed", self.command(was=name)) for name in error.candidates
                ]
                judgement = judgement.adding(advice=renames)
        else:
            judgement = self._compare(Contender.stored(baseline), new, results)
            if baseline.fitter != new.name:
                renamed = f"compared with the baseline of {baseline.fitter}, taken for its former name"
                judgement = judgement.adding(notes=[renamed])
            judgement = judgement.adding(notes=[drift_note(baseline)])
        steps = list(
            advice.baseline_steps(judgement.verdict, self.command, baselines.ref, _is_unchanged(judgement))
        )
        return self._concluded(judgement.adding(advice=steps))

    def head_to_head(self, old: Contender, new: Contender) -> Judgement:
        return self._concluded(self._compare(old, new, new.results(len(self.cases))))

    def alone(self, results: Results) -> Judgement:
        """The checks that need no other scores."""
        findings = [*new_failures(results, (), self.failure_budget), *thresholds(results, self.rules)]
        return Judgement(Verdict(results.study, results.fitter, findings), results).adding(
            notes=[results.origin]
        )

    def _compare(self, old: Contender, new: Contender, results: Results) -> Judgement:
        """`results` are the new fitter's on the cases asked for. While it is unsure, it looks again with more."""
        asked, most = len(self.cases), min(old.most, new.most, self.cases.study.most_cases)
        reach = max(asked, min(self.budget * asked, most))
        sizes = dict.fromkeys(np.geomspace(asked, reach, LOOKS).round().astype(int).tolist())
        rules = replace(self.rules, looks=len(sizes))
        for size in sizes:
            results = results if size == asked else new.results(size)
            baseline = old.results(size)
            try:
                check_same_knowledge(baseline, results)
                check_same_cases(baseline, results)
            except InputError as error:
                return replace(Judgement.none(results.study, results.fitter, str(error)), results=results)
            change = format_change(loss_change(baseline, results, rules.metrics[0]), rules.metrics[0])
            verdict = Verdict(
                results.study, results.fitter, compare(baseline, results, rules, new.refit), change
            )
            if not _is_unsure(verdict):
                break
        notes = [results.origin]
        if size > asked:
            notes.append(f"unsure after {asked} cases, so it fitted {size}")
        judgement = Judgement(verdict, results, baseline).adding(notes=notes)
        if not _is_unsure(verdict):
            return judgement
        if reach < most:
            return judgement.adding(advice=[Step("To fit more cases", self.command(budget=4 * self.budget))])
        return judgement.adding(
            notes=[f"it can go no further, since there are only {reach} cases to compare"]
        )

    def _concluded(self, judgement: Judgement) -> Judgement:
        verdict, results = judgement.verdict, judgement.results
        if self.strict and verdict.state is State.INCONCLUSIVE:
            doubts = [replace(f, state=State.FAIL) for f in verdict.remarks if f.state is State.INCONCLUSIVE]
            return judgement.adding(doubts, notes=["it stays inconclusive, which fails a strict gate"])
        worst = next((finding.worst for finding in verdict.remarks if finding.worst), None)
        if verdict.state is State.FAIL and results and worst:
            judgement = judgement.adding(
                notes=[pattern(replace(self.cases, size=len(results.outcomes)), worst)]
            )
        return judgement.adding(advice=list(advice.option_steps(verdict, self.command)))


def drift_note(baseline: Results, least: float = NOTED_DRIFT) -> str:
    """Small losses, each accepted, add up."""
    drifted = [
        f"{metric.name} {format_harm(drift, metric)}"
        for metric in registry.metrics_of(baseline)
        if (drift := baseline.drift.get(metric.name, 0)) > least
    ]
    return f"drift of the baseline since its best: {', '.join(drifted)}" if drifted else ""


def _is_unchanged(judgement: Judgement) -> bool:
    """Whether every score that the baseline holds, gated or not, is as it was."""
    old, new = (side.outcomes if side else () for side in (judgement.baseline, judgement.results))
    pairs = [
        (value, b.scores.get(name, np.nan))
        for a, b in zip(old, new, strict=False)
        for name, value in a.scores.items()
    ]
    return all(math.isclose(*pair, rel_tol=1e-3, abs_tol=1e-9) for pair in pairs)


def _is_unsure(verdict: Verdict) -> bool:
    """Whether more cases could settle it."""
    statistical = {Check.SCORES, Check.DAMAGE, Check.LIMITS}
    return verdict.state is State.INCONCLUSIVE and any(
        finding.state is State.INCONCLUSIVE and finding.check in statistical for finding in verdict.findings
    )
