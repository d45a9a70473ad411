"""From results to a verdict that tells the user what to do next."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Study
from benchmark_suite.running.runner import Job, Run, Runner
from benchmark_suite.store import scorefile

from .baselines import Baselines, NoBaseline, check_same_cases
from .verdict import (
    Finding,
    Refit,
    Rules,
    Verdict,
    compare,
    error_change,
    format_ratio,
    new_failures,
    thresholds,
)


@dataclass(frozen=True)
class Judgement:
    """A gate's verdict and its results, if it got any. `accept` asks for them to become the baseline."""

    verdict: Verdict
    results: Results | None = None
    accept: bool = False


@dataclass(frozen=True)
class Judge:
    """`accept_command` is how this run's user would create a baseline.

    `usual_cases` is the size of an ordinary run: from there limits hold strictly, and no baseline is cut below it.
    """

    baselines: Baselines = field(default_factory=Baselines)
    failure_budget: int = 0
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    accept_command: str = "pytest --gate-accept"
    usual_cases: int = 1

    def gate(self, study: Study, results: Results, refit: Refit | None = None) -> Judgement:
        """Results against their baseline."""
        try:
            baseline = self.baselines.load(results)
            check_same_cases(baseline, results)
        except InputError as error:
            findings = [Finding("fail", str(error)), new_failures(results, (), self.failure_budget)]
            advice = [f"To create the baseline: {self.accept_command}"]
            return Judgement(Verdict(results.study, results.fitter, findings, advice=advice), results)
        verdict = self.head_to_head(study, baseline, results, refit).verdict
        if verdict.state == "fail":
            verdict = replace(verdict, advice=[f"If the change is meant: {self.accept_command}"])
        return Judgement(verdict, results)

    def head_to_head(self, study: Study, old: Results, new: Results, refit: Refit | None = None) -> Judgement:
        rules = self._rules(study)
        findings = [*compare(old, new, rules, refit), *thresholds(new, rules)]
        if not any(before.ok and after.ok for before, after in zip(old.outcomes, new.outcomes, strict=False)):
            findings.append(Finding("fail", "no case was fitted in both runs, so nothing could be compared"))
        change = format_ratio(error_change(old, new, rules.metrics[0]))
        return Judgement(Verdict(new.study, new.fitter, findings, change), new)

    def accept(self, study: Study, results: Results) -> Judgement:
        """Decide whether results may become the baseline, and say what that moves. Nothing is written."""
        rules, size = self._rules(study), len(results.outcomes)
        partial = f"not accepted from a partial run: {size} cases, where the gate needs {self.usual_cases}"

        def decision(state: str, *texts: str, change: str = "") -> Judgement:
            findings = [Finding(state, text) for text in texts]
            return Judgement(
                Verdict(results.study, results.fitter, findings, change), results, state == "accepted"
            )

        objections = [new_failures(results, (), self.failure_budget), *thresholds(results, rules)]
        if refused := [finding for finding in objections if finding.state == "fail"]:
            return Judgement(
                Verdict(results.study, results.fitter, refused, advice=["Not accepted."]), results
            )
        try:
            old = self.baselines.load(results)
        except NoBaseline:
            return decision("accepted", f"a new baseline of {size} cases")
        except InputError as error:
            if size < self.usual_cases:
                return decision("fail", str(error), f"{partial}; or delete the file")
            return decision("accepted", f"a new baseline of {size} cases, in place of this: {error}")
        try:
            check_same_cases(old, replace(results, outcomes=results.outcomes[: len(old.outcomes)]))
        except InputError as error:
            moved, change = [str(error)], ""
        else:
            common = min(size, len(old.outcomes))
            moved = _moved(
                replace(old, outcomes=old.outcomes[:common]),
                replace(results, outcomes=results.outcomes[:common]),
            )
            change = format_ratio(error_change(old, results, rules.metrics[0]))
        if not moved and size <= len(old.outcomes):
            return decision("pass", "nothing moved", change=change)
        if size < min(len(old.outcomes), self.usual_cases):
            return decision("fail", partial)
        resized = [f"{size} cases, where it had {len(old.outcomes)}"] if size != len(old.outcomes) else []
        return decision("accepted", *moved, *resized, change=change)

    def _rules(self, study: Study) -> Rules:
        family = len(registry.domain(study.domain).studies)
        return Rules(
            registry.metrics(study.domain), family, self.failure_budget, self.limits, self.usual_cases
        )


def refitter(runner: Runner, job: Job) -> Refit | None:
    """Fits a case again with other random numbers."""
    if runner.run.read_only:
        return None
    return lambda index, attempt: runner.fit(replace(job, reseed=job.reseed + attempt), index)[0][0].outcome


def with_show_command(judgement: Judgement, runner: Runner, job: Job) -> Judgement:
    """Add the command that plots the worst case of a failed gate."""
    verdict, study = judgement.verdict, job.cases.study
    blamed = [finding.worst[0] for finding in verdict.findings if finding.state == "fail" and finding.worst]
    if not blamed:
        return judgement
    words = ["fitgate", "show", study.selector, "--fitter", str(job.fitter), "--case", blamed[0]]
    words += option_words(
        {
            "--seed": job.cases.seed,
            "--reseed": job.reseed,
            "--data-dir": study.source[1:] and study.source[1],
            "--store": runner.run.store.resolve() != Run.store.resolve() and runner.run.store,
        }
    )
    advice = [f"To see the worst case: {shlex.join(map(str, words))}", *verdict.advice]
    return replace(judgement, verdict=replace(verdict, advice=advice))


def option_words(options: Mapping[str, object]) -> list[str]:
    """Command-line words for those options that have a value."""
    return [word for name, value in options.items() if value for word in (name, str(value))]


def _moved(old: Results, new: Results) -> list[str]:
    """What differs, to the digits that a baseline keeps."""
    new = scorefile.loads(scorefile.dumps(new), new.study)
    changed = sum(
        (a.status, a.scores) != (b.status, b.scores) for a, b in zip(old.outcomes, new.outcomes, strict=True)
    )
    if not changed:
        return []
    gated = [metric.name for metric in registry.metrics(new.domain) if metric.gated]
    means = [
        f"{name} {old.summary(name).mean:.4g} → {new.summary(name).mean:.4g}"
        for name in gated
        if name in new.metrics
    ]
    return [f"{changed} of {len(old.outcomes)} cases moved; means: {', '.join(means)}"]
