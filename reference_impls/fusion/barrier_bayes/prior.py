"""Hypotheses about the barriers, each with a Gaussian prior on the model's parameters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import model
from .model import BARRIERS, SIZE, Array

HEIGHT_SPREAD = 5.0  # MeV

# The prior probability of each number of barriers: as coupled-channels theory gives them, and with all
# tolerances several times as wide, for hindrance, transfer, thick targets and missing reaction products.
THEORY = {1: 0.02, 2: 0.08, 3: 0.15, 4: 0.15, 5: 0.15, 6: 0.15, 7: 0.15}
LOOSE = {2: 0.03, 3: 0.04, 5: 0.05}
PARABOLA = 0.03


@dataclass(frozen=True)
class Prior:
    """A batch of hypotheses. For each, parameters = mean + factor @ z with standard normal z."""

    label: NDArray[np.intp]  # 0 is Wong's parabola
    probability: Array
    present: Array  # 1 for each barrier that the hypothesis has
    mean: Array
    factor: Array

    def __getitem__(self, rows: NDArray[np.intp]) -> "Prior":
        return Prior(*(values[rows] for values in vars(self).values()))

    def parameters(self, z: Array) -> Array:
        return self.mean + (self.factor @ z[:, :, None])[:, :, 0]


def hypotheses(barrier: float) -> Prior:
    """Every hypothesis, around a rough mean height (MeV)."""
    gaussians = [_parabola(barrier)]
    gaussians += [_coupled(barrier, count, slack=1) for count in THEORY]
    gaussians += [_coupled(barrier, count, slack=4) for count in LOOSE]
    return Prior(
        np.arange(len(gaussians)),
        np.array([PARABOLA, *THEORY.values(), *LOOSE.values()]),
        (np.arange(BARRIERS) < np.array([1, *THEORY, *LOOSE])[:, None]).astype(float),
        np.array([gaussian.mean for gaussian in gaussians]),
        np.array([gaussian.factor() for gaussian in gaussians]),
    )


class _Gaussian:
    """Parameters that are never set stay at zero."""

    def __init__(self) -> None:
        self.mean, self.covariance = np.zeros(SIZE), np.zeros((SIZE, SIZE))

    def set(self, rows: ArrayLike, mean: ArrayLike, spread: float, *shared: ArrayLike) -> None:
        """Each row has its own `spread`, and all move together along each of the `shared` patterns."""
        rows = np.atleast_1d(rows)
        self.mean[rows] = mean
        self.covariance[rows, rows] = spread**2
        for pattern in shared:
            self.covariance[np.ix_(rows, rows)] += np.multiply.outer(pattern, pattern)

    def factor(self) -> Array:
        free, factor = np.ix_(*2 * [self.covariance.diagonal() > 0]), np.zeros((SIZE, SIZE))
        factor[free] = np.linalg.cholesky(self.covariance[free])
        return factor


def _parabola(barrier: float) -> _Gaussian:
    prior = _Gaussian()
    prior.set(model.POSITIONS.start, barrier, HEIGHT_SPREAD)
    prior.set(model.LOG_WIDTHS.start, np.log(4.5 / (2 * np.pi)), 0.4)
    prior.set(model.LOG_AREA, np.log(model.TYPICAL_AREA), 0.4)
    return prior


def _coupled(barrier: float, count: int, slack: float) -> _Gaussian:
    prior, index = _Gaussian(), np.arange(count)
    prior.set(model.POSITIONS.start, barrier - 2, HEIGHT_SPREAD)
    # Eigenbarriers repel each other, and stand about a phonon or a coupling strength apart.
    prior.set(model.POSITIONS.start + index[1:], np.log(3.0 * (count / 4) ** -0.3), 0.4, 0.3)
    # Their probabilities rise to one maximum and fall again, as a Poisson law's do.
    order = index - (count - 1) / 2
    prior.set(model.LOG_SHARES.start + index, -0.2 * order - order**2 / 4, 0.9, 0.7 * order, order**2 / 8)
    prior.set(model.LOG_WIDTHS.start + index, np.log(3.6 / (2 * np.pi)), 0.12 * slack**0.6, 0.2 * slack**0.5)
    prior.set(model.LOG_AREA, np.log(model.TYPICAL_AREA), 0.3 * slack)
    prior.set(model.SKEW, -0.08, 0.12 * slack**0.5)
    prior.set(model.THICKENING, 1.2 * slack**0.5, 0.4 * slack)
    prior.set(model.SHRINKING, 0.2 * slack**0.5, 0.08 * slack)
    prior.set(np.arange(SIZE)[model.DISCREPANCY], 0, 0.025 * slack)
    return prior
