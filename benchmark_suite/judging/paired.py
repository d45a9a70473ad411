"""Statistics of two sets of scores on the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.document import Number
from benchmark_suite.core.metric import ROUNDING, Metric
from benchmark_suite.core.results import Results

POWER = 0.95
LARGEST_RATIO = 1e6  # beyond it, the end of an interval says only that there is none


@dataclass(frozen=True)
class Pairs:
    """A metric's values in the `cases` that two runs both scored."""

    metric: Metric
    cases: NDArray[np.intp]
    old: Floats
    new: Floats

    @classmethod
    def of(cls, old: Results, new: Results, metric: Metric) -> "Pairs":
        common = min(len(old.outcomes), len(new.outcomes))
        before, after = old.values(metric.name)[:common], new.values(metric.name)[:common]
        (cases,) = np.nonzero(np.isfinite(before + after))
        return cls(metric.scaled_to(before[cases]), cases, before[cases], after[cases])

    @property
    def harm(self) -> Floats:
        return self.metric.harm(self.old, self.new)

    def named(self, cases: Sequence[int]) -> str:
        """`case 7 (0.3 → 4.1), …`"""
        places = np.searchsorted(self.cases, cases)
        return ", ".join(f"case {self.cases[i]} ({self.old[i]:.3g} → {self.new[i]:.3g})" for i in places)


@dataclass(frozen=True)
class Change:
    """An effect that is positive where the new scores are worse, with its standard error."""

    effect: float
    error: float
    cases: int
    rank_z: float = 0.0  # Wilcoxon's signed-rank statistic, as a normal deviate

    def reach(self, tail: float) -> float:
        """How far from the effect a one-sided bound lies that is wrong with probability `tail`."""
        if self.error == 0:
            return 0.0
        if self.cases < 2:
            return np.inf
        from scipy.special import stdtrit

        return float(-stdtrit(self.cases - 1, tail) * self.error)

    @property
    def interval(self) -> tuple[float, float]:
        """Central 95%."""
        return self.effect - self.reach(0.025), self.effect + self.reach(0.025)

    def significant(self, alpha: float) -> bool:
        """Whether the effect's sign is sure. Student's test and Wilcoxon's each get half of `alpha`."""
        from statistics import NormalDist

        by_rank = self.rank_z * np.sign(self.effect) > -NormalDist().inv_cdf(alpha / 2)
        return bool(by_rank or abs(self.effect) > self.reach(alpha / 2))

    def detectable(self, alpha: float) -> float:
        """The smallest effect that would be significant 95 times in 100."""
        return self.reach(alpha / 2) + self.reach(1 - POWER)


def mean_change(differences: Floats) -> Change:
    n, moved = len(differences), differences[differences != 0]
    if not len(moved):
        return Change(0.0, 0.0, n)
    _, group, ties = np.unique(np.abs(moved), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[group]
    error = differences.std(ddof=1) / np.sqrt(n) if n > 1 else np.inf
    return Change(
        float(differences.mean()), float(error), n, float(np.sign(moved) @ ranks / np.linalg.norm(ranks))
    )


def coverage_change(old: Floats, new: Floats, nominal: float) -> Change:
    """How much further from nominal the mean coverage lies.

    Each case contributes its distance on the side where its run's mean lies, so whole cases are the unit
    of the test, and coverage that crosses from too high to too low is judged fairly.
    """
    old_side, new_side = (1 if values.mean() > nominal else -1 for values in (old, new))
    further = new_side * (new - nominal) - old_side * (old - nominal)
    change = mean_change(np.where(np.abs(further) < ROUNDING, 0.0, further))
    # A skewed share, such as one bounded by 1, can rank on the other side of nominal from its mean.
    return change if old_side == new_side else Change(change.effect, change.error, change.cases)


def loss_change(old: Results, new: Results, metric: Metric) -> Change | None:
    """The mean harm to a loss, over the cases that both runs scored. None if there are none."""
    pairs = Pairs.of(old, new, metric)
    return mean_change(pairs.harm) if metric.is_loss and len(pairs.cases) else None


def format_harm(harm: float, metric: Metric) -> str:
    return f"{harm:+.3g} nats" if metric.log_score else f"×{np.exp(min(harm, 700)):.3g}"


def format_change(change: Change | None, metric: Metric) -> str:
    """`×1.2 [1.1, 1.3]`, with the 95% interval where it says anything."""
    if change is None:
        return ""
    ends = np.array([change.effect, *change.interval])
    value, low, high = ends if metric.log_score else np.exp(ends.clip(-700, 700))
    text = format_harm(change.effect, metric)
    if change.error and np.ptp(ends) < np.log(LARGEST_RATIO):
        text += f" [{low:+.3g}, {high:+.3g}]" if metric.log_score else f" [{low:.3g}, {high:.3g}]"
    return Number.of(text, value, low=low, high=high)
