"""Did a fitter get worse? docs/verdicts.md gives the rules and their measured error rates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from benchmark_suite.core.domain import Metric
from benchmark_suite.core.results import Outcome, Results

from .paired import Array, Change, coverage_change, log_ratios, mean_change

FALSE_ALARM_RATE = 0.01
SHIFT_MARGIN = np.log(1.05)
SHIFT_OF_INTEREST = np.log(1.25)
COVERAGE_MARGIN = 0.02
COVERAGE_OF_INTEREST = 0.10
BLOW_UP = 30.0
BLOW_UP_QUANTILE = 0.25
REFITS = 2
MOST_REFITTED = 10
WORST_NAMED = 3
FEWEST_FOR_SPREAD = 5  # fewer shares can all be 0 or all 1 by chance

# From the worst to the best: a gate has the state of its worst finding.
STATES = ("fail", "accepted", "inconclusive", "improved", "pass")

Refit = Callable[[int, int], Outcome]  # (case, attempt)


@dataclass(frozen=True)
class Finding:
    """The result of one check, with the cases that are most to blame."""

    state: str
    text: str
    worst: Sequence[int] = ()


@dataclass(frozen=True)
class Verdict:
    """`change` is the ranking metric's ratio to the baseline, and `advice` says what to run next."""

    study: str
    fitter: str
    findings: Sequence[Finding]
    change: str = ""
    advice: Sequence[str] = ()

    @property
    def state(self) -> str:
        return min((finding.state for finding in self.findings), key=STATES.index, default="pass")

    @property
    def remarks(self) -> list[str]:
        """What did not simply pass, the worst first."""
        ordered = sorted(self.findings, key=lambda finding: STATES.index(finding.state))
        return [finding.text for finding in ordered if finding.state != "pass"]

    def __str__(self) -> str:
        return "\n".join(
            [
                f"{self.fitter} on {self.study}: {self.state}",
                *(f"  {line}" for line in (*self.remarks, *self.advice)),
            ]
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Verdict":
        return replace(cls(**fields), findings=[Finding(**finding) for finding in fields["findings"]])


@dataclass(frozen=True)
class Rules:
    """`studies` is the size of the declared family: the domain's studies, whichever of them are run."""

    metrics: Sequence[Metric]
    studies: int
    failure_budget: int = 0
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    usual_cases: int = 1

    @property
    def alpha(self) -> float:
        """Bonferroni's share of the false-alarm rate for one comparison."""
        return FALSE_ALARM_RATE / max(1, self.studies) / max(1, sum(metric.gated for metric in self.metrics))


def compare(old: Results, new: Results, rules: Rules, refit: Refit | None = None) -> list[Finding]:
    """Every check of `new` against the same cases of `old`. Without `refit`, a blow-up stands unconfirmed."""
    findings = [new_failures(new, old.failed, rules.failure_budget)]
    for metric in rules.metrics:
        if not metric.gated:
            continue
        before, after = old.values(metric.name)[: len(new.outcomes)], new.values(metric.name)
        findings += _unpaired(metric.name, before, after, old, new)
        (cases,) = np.nonzero(np.isfinite(before + after))
        if len(cases) and metric.floor is not None:
            findings.append(_shift(metric, cases, before[cases], after[cases], rules.alpha))
            findings.append(_blow_up(metric, cases, before[cases], after[cases], refit))
        elif len(cases):
            findings.append(_coverage(metric, cases, before[cases], after[cases], rules.alpha))
    return findings


def error_change(old: Results, new: Results, metric: Metric) -> Change | None:
    """The mean log ratio of an error, new over old, on the cases that both have."""
    common = min(len(old.outcomes), len(new.outcomes))
    before, after = old.values(metric.name)[:common], new.values(metric.name)[:common]
    both = np.isfinite(before + after)
    return (
        mean_change(log_ratios(before[both], after[both], metric.floor))
        if metric.floor and both.any()
        else None
    )


def format_ratio(change: Change | None) -> str:
    if change is None:
        return ""
    low, high = (_exp(end) for end in change.interval)
    return f"×{_exp(change.effect):.3g}" + (f" [{low:.3g}, {high:.3g}]" if change.error else "")


def new_failures(new: Results, known: Sequence[int], budget: int) -> Finding:
    fresh = sorted(set(new.failed) - set(known))
    if not fresh:
        return Finding("pass", "no new failures")
    named = "; ".join(
        f"case {i} {new.outcomes[i].status}: {new.outcomes[i].message}" for i in fresh[:WORST_NAMED]
    )
    over = len(fresh) > budget or len(new.failed) == len(new.outcomes)
    text = f"{len(fresh)} of {len(new.outcomes)} cases newly failed, with {budget} allowed: {named}"
    return Finding("fail" if over else "inconclusive", text, fresh[:WORST_NAMED])


def thresholds(new: Results, rules: Rules) -> Iterator[Finding]:
    """Absolute limits on means. With fewer cases than usual, a mean must be outside beyond doubt."""
    for name, (low, high) in rules.limits.items():
        values = new.values(name)
        (cases,) = np.nonzero(np.isfinite(values))
        if not len(cases):
            yield Finding("fail", f"{name} has limits, but was not scored")
        elif not low <= (mean := values[cases].mean()) <= high:
            excess = values[cases] - high if mean > high else low - values[cases]
            change = mean_change(excess)
            beyond_doubt = len(cases) >= FEWEST_FOR_SPREAD and change.effect > change.reach(rules.alpha)
            sure = beyond_doubt or len(values) >= rules.usual_cases
            state = "fail" if sure else "inconclusive"
            text = (
                f"mean {name} is {mean:.3g} ± {change.error:.2g}, outside its limits of {low:g} to {high:g}"
            )
            yield Finding(state, text, _worst(cases, excess))


def _unpaired(name: str, before: Array, after: Array, old: Results, new: Results) -> Iterator[Finding]:
    if lost := [
        i for i in np.flatnonzero(np.isfinite(before) & np.isnan(after)).tolist() if new.outcomes[i].ok
    ]:
        yield Finding("fail", f"{name} is no longer scored in {len(lost)} cases", lost[:WORST_NAMED])
    if any(old.outcomes[i].ok for i in np.flatnonzero(np.isnan(before) & np.isfinite(after)).tolist()):
        yield Finding("inconclusive", f"{name} is new: the baseline has nothing to compare it with")


def _shift(metric: Metric, cases: Any, old: Array, new: Array, alpha: float) -> Finding:
    ratios = log_ratios(old, new, metric.floor or 0)
    change, worst = mean_change(ratios), _worst(cases, ratios)
    state = _state(change, alpha, SHIFT_MARGIN, SHIFT_OF_INTEREST)
    text = (
        f"{metric.name} went from {old.mean():.4g} to {new.mean():.4g} in the mean; case by case"
        f" {format_ratio(change)} (geometric mean, 95% interval, {len(cases)} cases)"
    )
    if state == "inconclusive":
        text += f"; too noisy to detect less than ×{_exp(change.detectable(alpha)):.3g}"
    return Finding(state, text + _name_worst(state, worst, cases, old, new), worst)


def _coverage(metric: Metric, cases: Any, old: Array, new: Array, alpha: float) -> Finding:
    nominal = metric.nominal or 0
    change, worst = coverage_change(old, new, nominal), _worst(cases, abs(new - nominal) - abs(old - nominal))
    state = _state(change, alpha, COVERAGE_MARGIN, COVERAGE_OF_INTEREST)
    low, high = change.interval
    text = (
        f"{metric.name} went from {old.mean():.3f} to {new.mean():.3f}; its distance from {nominal:g} changed by"
        f" {change.effect:+.3f} [{low:+.3f}, {high:+.3f}] (95% interval, {len(cases)} cases)"
    )
    if state == "inconclusive":
        text += f"; too noisy to detect less than {min(change.detectable(alpha), 1):.2f}"
    return Finding(state, text + _name_worst(state, worst, cases, old, new), worst)


def _state(change: Change, alpha: float, margin: float, of_interest: float) -> str:
    if abs(change.effect) > margin and change.significant(alpha):
        return "fail" if change.effect > 0 else "improved"
    undecided = change.effect > margin or change.effect + change.reach(0.05) > of_interest
    return "inconclusive" if undecided else "pass"


def _blow_up(metric: Metric, cases: Any, old: Array, new: Array, refit: Refit | None) -> Finding:
    floor = metric.floor or 0
    # An error that is still among the baseline's best was only very lucky before.
    bound = np.maximum(BLOW_UP * (old + floor) - floor, np.quantile(old, BLOW_UP_QUANTILE))
    suspects = sorted(np.flatnonzero(new > bound).tolist(), key=lambda i: -new[i] / bound[i])
    if not suspects:
        return Finding("pass", f"no blow-up of {metric.name}")

    def stays(i: int) -> bool:
        again = (refit(int(cases[i]), attempt) for attempt in range(1, REFITS + 1)) if refit else ()
        return all(outcome.scores.get(metric.name, np.inf) > bound[i] for outcome in again)

    confirmed = next((i for i in suspects[:MOST_REFITTED] if stays(i)), None)
    first = suspects[0] if confirmed is None else confirmed
    text = f"{metric.name} blew up in case {cases[first]}, from {old[first]:.3g} to {new[first]:.3g}"
    if refit:
        text += ", but not when refitted" if confirmed is None else ", and again when refitted"
    if others := [int(cases[i]) for i in suspects if i != first]:
        text += f"; {len(others)} more are over {BLOW_UP:g} times worse, such as case {others[0]}"
    failed = confirmed is not None or len(suspects) > MOST_REFITTED
    return Finding("fail" if failed else "inconclusive", text, [int(cases[first]), *others][:WORST_NAMED])


def _worst(cases: Any, harm: Array) -> list[int]:
    return [int(cases[i]) for i in np.argsort(-harm, kind="stable")[:WORST_NAMED]]


def _name_worst(state: str, worst: Sequence[int], cases: Any, old: Array, new: Array) -> str:
    if state != "fail":
        return ""
    places = np.searchsorted(cases, worst)
    return "; worst: " + ", ".join(f"case {cases[i]} ({old[i]:.3g} → {new[i]:.3g})" for i in places)


def _exp(value: float) -> float:
    return float(np.exp(value)) if value < 700 else np.inf
