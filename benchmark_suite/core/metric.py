"""One score of a case, and how two values of it are compared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .checks import Floats
from .study import Case

ROUNDING = 1e-5  # baselines hold six digits
SMALLEST_FLOOR = 1e-300


@dataclass(frozen=True)
class Metric:
    """One score of a case. It is only reported, unless `floor`, `log_score` or `nominal` gates it.

    Args:
        name: the key under which a domain's `score` gives it.
        description: what it measures, with its unit.
        floor: marks a non-negative error, compared by ratio. Differences below the floor mean nothing.
        nominal: marks a coverage, whose mean should be near this value.
        compute: `compute(case, estimate)`, for a metric that another package adds to a domain.
        log_score: marks a negative log probability (nats), compared by difference. A ratio of such scores would
            reward a fitter for being sure, as long as it is right in most cases.
        relative_floor: the floor is a multiple of the old scores' median, for an error of unknown scale.
        tolerance: by how much a mean may move away from its nominal value.

    >>> Metric("miss", "distance from the truth (MeV)", floor=1e-3).gated
    True
    """

    name: str
    description: str
    floor: float | None = None
    nominal: float | None = None
    compute: Callable[[Case[Any, Any], Any], float] | None = None
    log_score: bool = False
    relative_floor: bool = False
    tolerance: float = 0.02

    def __post_init__(self) -> None:
        if self.floor is not None and not self.floor > 0:
            raise ValueError(f"the floor of {self.name} must be positive, not {self.floor}")

    @property
    def is_loss(self) -> bool:
        """Whether it is gated as a score of which less is better."""
        return self.floor is not None or self.log_score

    @property
    def gated(self) -> bool:
        return self.is_loss or self.nominal is not None

    def scaled_to(self, old: Floats) -> "Metric":
        """With a floor in the metric's own unit."""
        if not self.relative_floor or self.floor is None or not len(old):
            return self
        typical = np.median(old) or old.mean()
        return replace(self, floor=self.floor * max(float(typical), SMALLEST_FLOOR), relative_floor=False)

    def harm(self, old: Floats, new: Floats) -> Floats:
        """How much worse each case of a loss has become, as the logarithm of a factor."""
        if self.floor is None:
            return np.where(np.isclose(new, old, rtol=ROUNDING, atol=ROUNDING), 0.0, new - old)
        harm = np.log((new + self.floor) / (old + self.floor))
        return np.where(np.abs(harm) < ROUNDING, 0.0, harm)
