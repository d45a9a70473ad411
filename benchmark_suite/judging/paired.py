"""Statistics of two sets of scores on the same cases."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

POWER = 0.95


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


def mean_change(differences: Array) -> Change:
    n, moved = len(differences), differences[differences != 0]
    if not len(moved):
        return Change(0.0, 0.0, n)
    _, group, ties = np.unique(np.abs(moved), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[group]
    error = differences.std(ddof=1) / np.sqrt(n) if n > 1 else np.inf
    return Change(
        float(differences.mean()), float(error), n, float(np.sign(moved) @ ranks / np.linalg.norm(ranks))
    )


def log_ratios(old: Array, new: Array, floor: float) -> Array:
    return _without_rounding(np.log((new + floor) / (old + floor)))


def coverage_change(old: Array, new: Array, nominal: float) -> Change:
    """How much further from nominal the mean coverage lies.

    Each case contributes its distance on the side where its run's mean lies, so whole cases are the unit
    of the test, and coverage that crosses from too high to too low is judged fairly.
    """
    old_side, new_side = (1 if values.mean() > nominal else -1 for values in (old, new))
    change = mean_change(_without_rounding(new_side * (new - nominal) - old_side * (old - nominal)))
    # A skewed share, such as one bounded by 1, can rank on the other side of nominal from its mean.
    return change if old_side == new_side else Change(change.effect, change.error, change.cases)


def _without_rounding(differences: Array) -> Array:
    """Baselines hold six digits."""
    return np.where(np.abs(differences) < 1e-5, 0.0, differences)
