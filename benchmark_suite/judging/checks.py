"""Did a fitter get worse? docs/verdicts.md gives the rules and their measured error rates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.results import Outcome, Results

from .damage import FAR_WORSE, Refit, damage
from .paired import LARGEST_RATIO, Change, Pairs, coverage_change, format_change, format_harm, mean_change
from .verdict import Check, Finding, State

FALSE_ALARM_RATE = 0.01  # of a whole run of a domain's gates
LOOKS = 3  # a gate that is unsure fits more cases, twice at most
# Harms are logarithms of factors. benchmarks/gate_power.py measures the error rates that these give.
SHIFT_MARGIN = np.log(1.05)  # a smaller shift never fails, however sure it is
SHIFT_OF_INTEREST = np.log(1.25)  # a gate that cannot rule this out is inconclusive
TOLERANCES_OF_INTEREST = 5  # the same for a coverage, in its metric's tolerances: 0.1
RULED_OUT = 0.05  # a change is ruled out if it lies beyond the one-sided bound with this tail
UNCHANGED = 0.01  # the harm below which a case has not moved
WORST_NAMED = 3
FEWEST_FOR_SPREAD = 5  # fewer shares can all be 0 or all 1 by chance
CPU_FLOOR_S = 0.05  # a case; less is lost in the cost of generating and scoring it
MEMORY_FLOOR_GB = 0.25  # less is what importing a library or two takes


@dataclass(frozen=True)
class Rules:
    """What a gate asks.

    Args:
        metrics: the study's. The first is the error that ranks fitters.
        studies: how many share the rate of false alarms: all of the domain's, whichever of them are run.
        failure_budget: how many cases may newly fail.
        limits: by metric, the range that its mean must stay in, whatever the old scores.
        usual_cases: the size of an ordinary run, from which `limits` hold strictly.
        cost_factor: the growth of CPU time or memory that fails, where both fitters ran on one machine.
        looks: how often the gate may judge, with more cases each time.
    """

    metrics: Sequence[Metric]
    studies: int
    failure_budget: int = 0
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    usual_cases: int = 1
    cost_factor: float | None = None
    looks: int = LOOKS

    @property
    def alpha(self) -> float:
        """Bonferroni's share of the false-alarm rate for one comparison at one look."""
        gated = sum(metric.gated for metric in self.metrics)
        return FALSE_ALARM_RATE / max(1, self.studies) / max(1, gated) / self.looks


class _Fitted(NamedTuple):
    """A case that both runs fitted."""

    case: int
    old: Outcome
    new: Outcome


def compare(old: Results, new: Results, rules: Rules, refit: Refit | None = None) -> list[Finding]:
    """Every check of `new` against the same cases of `old`. Without `refit`, damage stands unconfirmed."""
    outcomes = enumerate(zip(old.outcomes, new.outcomes, strict=False))
    fitted = [_Fitted(case, before, after) for case, (before, after) in outcomes if before.ok and after.ok]
    return [
        *new_failures(new, old.failed, rules.failure_budget),
        *thresholds(new, rules),
        *_too_few(len(fitted), old, new),
        *_lost_metrics(fitted, rules.metrics),
        *_waiting_metrics(old, new, rules.metrics),
        *_changed_scores(old, new, rules, refit),
        *_costs(fitted, rules.cost_factor),
    ]


def new_failures(new: Results, known: Sequence[int], budget: int) -> Iterator[Finding]:
    """Failed cases other than the `known` ones. No `budget` excuses a run in which all have failed."""
    if fresh := sorted(set(new.failed) - set(known)):
        named = "; ".join(
            f"case {i} {new.outcomes[i].status}: {new.outcomes[i].message}" for i in fresh[:WORST_NAMED]
        )
        over = len(fresh) > budget or len(new.failed) == len(new.outcomes)
        text = f"{len(fresh)} of {len(new.outcomes)} cases newly failed, with {budget} allowed: {named}"
        yield Finding(State.FAIL if over else State.INCONCLUSIVE, Check.FAILURES, text, fresh)


def thresholds(new: Results, rules: Rules) -> Iterator[Finding]:
    """Absolute limits on means. With fewer cases than usual, a mean must be outside beyond doubt."""
    for name, (low, high) in rules.limits.items():
        values = new.values(name)
        (cases,) = np.nonzero(np.isfinite(values))
        if not len(cases):
            yield Finding(State.FAIL, Check.LIMITS, f"{name} has limits, but was not scored")
            continue
        mean = values[cases].mean()
        if low <= mean <= high:
            continue
        excess = values[cases] - high if mean > high else low - values[cases]
        change = mean_change(excess)
        beyond_doubt = len(cases) >= FEWEST_FOR_SPREAD and change.effect > change.reach(rules.alpha)
        state = State.FAIL if beyond_doubt or len(values) >= rules.usual_cases else State.INCONCLUSIVE
        text = f"mean {name} is {mean:.3g} ± {change.error:.2g}, outside its limits of {low:g} to {high:g}"
        yield Finding(state, Check.LIMITS, text, _worst_quarter(cases.tolist(), excess))


def _too_few(fitted: int, old: Results, new: Results) -> Iterator[Finding]:
    """Fewer than half of the cases do not stand for the study."""
    if fitted >= len(new.outcomes) / 2:
        return
    text = f"{fitted} of {len(new.outcomes)} cases were fitted in both runs, too few to compare"
    if causes := [outcome.message for outcome in old.outcomes if outcome.message]:
        text += f"; the old fitter's first failure: {causes[0]}"
    yield Finding(State.INCONCLUSIVE if fitted else State.FAIL, Check.RUN, text)


def _lost_metrics(fitted: Sequence[_Fitted], metrics: Sequence[Metric]) -> Iterator[Finding]:
    """An estimate that stops stating something is worse, even where that is not gated."""
    names, cases = [], set()
    for name in (metric.name for metric in metrics):
        if lost := {one.case for one in fitted if name in one.old.scores and name not in one.new.scores}:
            names.append(name)
            cases |= lost
    if names:
        verb = "is" if len(names) == 1 else "are"
        text = f"{', '.join(names)} {verb} no longer scored in {len(cases)} cases"
        yield Finding(State.FAIL, Check.SCORES, text, sorted(cases))


def _waiting_metrics(old: Results, new: Results, metrics: Sequence[Metric]) -> Iterator[Finding]:
    gated = [metric.name for metric in metrics if metric.gated]
    if names := [name for name in gated if name in new.metrics and name not in old.metrics]:
        text = f"not judged, since the old scores lack them: {', '.join(names)}"
        yield Finding(State.INCONCLUSIVE, Check.WAITING, text)


def _changed_scores(old: Results, new: Results, rules: Rules, refit: Refit | None) -> Iterator[Finding]:
    """For each gated metric, the change of its coverage, or the shift of its loss and the damage to single cases."""
    gated = [Pairs.of(old, new, metric) for metric in rules.metrics if metric.gated]
    gated = [pairs for pairs in gated if len(pairs.cases)]
    moved: set[int] = set()  # the cases in which any loss has changed
    for pairs in gated:
        if pairs.metric.is_loss:
            moved.update(pairs.cases[np.abs(pairs.harm) > UNCHANGED].tolist())
    for pairs in gated:
        if not pairs.metric.is_loss:
            yield _coverage(pairs, rules.alpha)
            continue
        shift = _shift(pairs, rules.alpha)
        yield shift
        # Where most cases are far worse, the shift has said all.
        if shift.state is not State.FAIL or np.median(pairs.harm) < FAR_WORSE:
            yield from damage(pairs, refit, mostly_unchanged=len(moved) < len(pairs.cases) / 2)


def _shift(pairs: Pairs, alpha: float) -> Finding:
    metric, change = pairs.metric, mean_change(pairs.harm)
    state = _state(change, alpha, SHIFT_MARGIN, SHIFT_OF_INTEREST)
    # Only the plain mean of a proper score is proper: a gain in most cases does not buy a loss in the rest.
    if state is State.IMPROVED and pairs.new.mean() > pairs.old.mean():
        state = State.INCONCLUSIVE
    text = (
        f"{metric.name} went from {pairs.old.mean():.4g} to {pairs.new.mean():.4g} in the mean; case by case"
        f" {format_change(change, metric)} over {change.cases} cases"
    )
    if state is State.INCONCLUSIVE and change.effect > -SHIFT_MARGIN:
        least = change.detectable(alpha)
        if least > np.log(LARGEST_RATIO) / 2:
            text += "; too few cases to tell"
        else:
            text += f"; too noisy to detect less than {format_harm(least, metric)}"
    return _finding(state, text, pairs, pairs.harm)


def _coverage(pairs: Pairs, alpha: float) -> Finding:
    nominal = pairs.metric.nominal or 0
    change = coverage_change(pairs.old, pairs.new, nominal)
    state = _state(change, alpha, pairs.metric.tolerance, TOLERANCES_OF_INTEREST * pairs.metric.tolerance)
    text = (
        f"{pairs.metric.name} went from {pairs.old.mean():.3f} to {pairs.new.mean():.3f}; its distance from"
        f" {nominal:g} changed by {change.effect:+.3f} over {change.cases} cases"
    )
    if state is State.INCONCLUSIVE:
        text += f"; too noisy to detect less than {min(change.detectable(alpha), 1):.2f}"
    # Bands that ignore the data can have any coverage, so coming nearer to nominal earns nothing.
    state = State.PASS if state is State.IMPROVED else state
    return _finding(state, text, pairs, abs(pairs.new - nominal) - abs(pairs.old - nominal))


def _state(change: Change, alpha: float, margin: float, of_interest: float) -> State:
    """A change counts if it exceeds the `margin` and is significant. Otherwise it passes, unless it looks worse
    than the margin or cannot be told from one `of_interest`."""
    if abs(change.effect) > margin and change.significant(alpha):
        return State.FAIL if change.effect > 0 else State.IMPROVED
    undecided = change.effect > margin or change.effect + change.reach(RULED_OUT) > of_interest
    return State.INCONCLUSIVE if undecided else State.PASS


def _finding(state: State, text: str, pairs: Pairs, harm: Floats) -> Finding:
    worst = _worst_quarter(pairs.cases.tolist(), harm)
    named = f"; worst: {pairs.named(worst[:WORST_NAMED])}" if state is State.FAIL else ""
    return Finding(state, Check.SCORES, text + named, worst)


def _worst_quarter(cases: Sequence[int], harm: Floats) -> list[int]:
    """The worst first. `pattern` looks for what they have in common."""
    return [cases[i] for i in np.argsort(-harm, kind="stable")[: max(WORST_NAMED, len(cases) // 4)]]


def _costs(fitted: Sequence[_Fitted], factor: float | None) -> Iterator[Finding]:
    if not factor or not fitted:
        return
    # The first fit of a process also pays for its imports and compiling.
    warm = [one for one in fitted if not (one.old.cost.first or one.new.cost.first)] or fitted
    cpu_s = np.mean([(one.old.cpu_s, one.new.cpu_s) for one in warm], axis=0)
    memory_gb = np.max([(one.old.cost.memory_gb, one.new.cost.memory_gb) for one in fitted], axis=0)
    for what, (before, after), floor, unit in (
        ("the CPU time of a case", cpu_s, CPU_FLOOR_S, "s"),
        ("the peak of memory", memory_gb, MEMORY_FLOOR_GB, "GB"),
    ):
        if after > floor and after >= factor * before:
            text = f"{what} went from {before:.3g} to {after:.3g} {unit}, and a factor of {factor:g} fails"
            yield Finding(State.FAIL, Check.COST, text)
