"""Hypotheses about the barriers, each with a Gaussian prior on the model's parameters.

The figures start from the eigenbarriers of the coupled studies, and were then adjusted for the least error on other
seeds than the reported one. docs/methods/barrier-bayes.md describes the hypotheses, and has the equations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.fusion import Floats

from . import layout
from .model import TYPICAL_HEIGHT, CurveModel


class NormalPrior(NamedTuple):
    mean: float
    spread: float


class BarrierFamily(NamedTuple):
    """Hypotheses with `probabilities` by the number of barriers. `slack` multiplies theory's tolerances."""

    slack: float
    ramp_spread: float
    probabilities: dict[int, float]


FAMILIES = (
    # Coupled channels.
    BarrierFamily(1, 0.0, {1: 0.02, 2: 0.05, 3: 0.1, 4: 0.15, 5: 0.17, 6: 0.18, 7: 0.18}),
    # Hindrance, transfer and thick targets.
    BarrierFamily(4, 0.03, {2: 0.06, 3: 0.08, 5: 0.1}),
    # Resonances, and tables that count only a part of the fusion.
    BarrierFamily(12, 0.15, {1: 0.01, 3: 0.01}),
)
LOOSEST_SHAPE = 4  # the slack beyond which a single barrier's shape gets no freer
PARABOLA = 0.03  # the probability of Wong's formula
PARABOLA_CURVATURE, PARABOLA_SPREAD = 4.5, 0.4  # ħω (MeV), and the spread of its logarithm and the area's

# Heights and gaps (MeV) are for a barrier of TYPICAL_HEIGHT, and grow as its square root.
HEAVIEST = 120.0  # MeV: the highest barrier of the studies, beyond which they grow no more
LOWEST_HEIGHT = NormalPrior(-2.0, 5.0)  # from the rough barrier
GAP, GAP_SHRINKING = 2.6, -0.3  # between four barriers; it goes as this power of their number
GAP_SPREADS = (0.33, 0.3)  # of a logarithm: each one's own, and that which all share
# The logarithms of the probabilities scatter about a parabola in the barriers' order, with this slope and curvature.
SHARE_SPREAD, SHARE_TILT, SHARE_BEND = 0.75, NormalPrior(-0.2, 0.7), NormalPrior(-0.25, 0.125)
CURVATURE, CURVATURE_SPREADS = 3.9, (0.1, 0.17)  # ħω, MeV
# Of the logarithm of A, in Eq. 1 and in Eq. 3; and of each c of Eq. 4.
AREA_SPREAD, RATIO_SPREAD, BUMP_SPREAD = 0.22, 0.03, 0.036
# The a and b of Eq. 2, and the γ of Eq. 6.
SKEW, THICKENING, SHRINKING = NormalPrior(-0.08, 0.12), NormalPrior(1.2, 0.4), NormalPrior(0.2, 0.055)
# Where only a part is counted: the energy at which half is lost, and the width of that loss, in barrier heights.
ONSET, LOSS_WIDTH, LOSS_WIDTH_SPREAD = NormalPrior(1.35, 0.25), 0.06, 0.5
# A quasi-elastic ratio falls more slowly than a parabola's reflection.
REFLECTED_SKEW = NormalPrior(-0.2, 0.2)


@dataclass(frozen=True)
class BarrierPrior:
    """A batch of hypotheses. For each, parameters = mean + factor @ z with standard normal z."""

    label: NDArray[np.intp]
    probability: Floats
    count: NDArray[np.intp]  # of barriers
    mean: Floats
    factor: Floats

    def __getitem__(self, rows: NDArray[np.intp] | slice) -> "BarrierPrior":
        return BarrierPrior(*(values[rows] for values in vars(self).values()))

    def parameters(self, z: Floats) -> Floats:
        return self.mean + (self.factor @ z[:, :, None])[:, :, 0]


def hypotheses(model: CurveModel) -> BarrierPrior:
    rows = [(PARABOLA, 1, _parabola(model))]
    for family in FAMILIES:
        rows += [
            (chance, count, _coupled(model, count, family)) for count, chance in family.probabilities.items()
        ]
    probabilities, counts, gaussians = zip(*rows, strict=True)
    return BarrierPrior(
        np.arange(len(rows)),
        np.array(probabilities),
        np.array(counts),
        np.array([gaussian.mean for gaussian in gaussians]),
        np.array([gaussian.factor() for gaussian in gaussians]),
    )


class _Gaussian:
    """It starts with the data sets' calibrations and the loss. Parameters that are never set stay at zero."""

    def __init__(self, model: CurveModel) -> None:
        self.mean, self.covariance = np.zeros(model.size), np.zeros((model.size, model.size))
        if model.size > layout.SHARED:
            self.set(layout.NORMALISATIONS, 0, [one.normalisation for one in model.data.calibrations])
            self.set(layout.OFFSETS, 0, [one.energy_offset for one in model.data.calibrations])
        if model.data.partial:
            self.set(layout.LOSS_ONSET, ONSET.mean * model.barrier, ONSET.spread * model.barrier)
            self.set(layout.LOSS_LOG_WIDTH, np.log(LOSS_WIDTH * model.barrier), LOSS_WIDTH_SPREAD)

    def set(
        self, where: int | slice | NDArray[np.intp], mean: ArrayLike, spread: ArrayLike, *shared: ArrayLike
    ) -> None:
        """Each parameter has its own `spread`, and all move together along each of the `shared` patterns."""
        rows = np.atleast_1d(np.arange(len(self.mean))[where])
        self.mean[rows] = mean
        self.covariance[rows, rows] = np.square(spread)
        for pattern in shared:
            self.covariance[rows[:, None], rows] += np.multiply.outer(pattern, pattern)

    def factor(self) -> Floats:
        """L, by Cholesky. Its rows and columns are zero for the parameters that were never set."""
        is_set = self.covariance.diagonal() > 0
        free, factor = np.ix_(is_set, is_set), np.zeros_like(self.covariance)
        factor[free] = np.linalg.cholesky(self.covariance[free])
        return factor


def _parabola(model: CurveModel) -> _Gaussian:
    prior = _Gaussian(model)
    prior.set(layout.LOWEST, model.barrier, LOWEST_HEIGHT.spread * _size(model))
    prior.set(layout.LOG_WIDTHS.start, np.log(PARABOLA_CURVATURE / (2 * np.pi)), PARABOLA_SPREAD)
    prior.set(
        layout.AREA, np.log(model.typical_area), RATIO_SPREAD if model.data.quasi_elastic else PARABOLA_SPREAD
    )
    return prior


def _coupled(model: CurveModel, count: int, family: BarrierFamily) -> _Gaussian:
    prior, index, size = _Gaussian(model), np.arange(count), _size(model)
    slack, shape_slack = family.slack, min(family.slack, LOOSEST_SHAPE)
    prior.set(layout.LOWEST, model.barrier + LOWEST_HEIGHT.mean * size, LOWEST_HEIGHT.spread * size)
    # Eigenbarriers repel each other, and stand about a phonon or a coupling strength apart.
    prior.set(layout.LOWEST + index[1:], np.log(GAP * size * (count / 4) ** GAP_SHRINKING), *GAP_SPREADS)
    # Their probabilities rise to one maximum and fall again, as a Poisson law's do.
    order = index - (count - 1) / 2
    shares = SHARE_TILT.mean * order + SHARE_BEND.mean * order**2
    prior.set(
        layout.LOG_SHARES.start + index,
        shares,
        SHARE_SPREAD,
        SHARE_TILT.spread * order,
        SHARE_BEND.spread * order**2,
    )
    own, shared = np.multiply(CURVATURE_SPREADS, np.sqrt([shape_slack, slack]))
    prior.set(layout.LOG_WIDTHS.start + index, np.log(CURVATURE / (2 * np.pi)), own, shared)
    prior.set(layout.BUMPS, 0, BUMP_SPREAD * slack)
    prior.set(layout.RAMPS, 0, family.ramp_spread)
    if model.data.quasi_elastic:
        prior.set(layout.AREA, 0, RATIO_SPREAD * shape_slack)
        prior.set(layout.SKEW, *REFLECTED_SKEW)
        return prior
    prior.set(layout.AREA, np.log(model.typical_area), AREA_SPREAD * slack)
    prior.set(layout.SKEW, SKEW.mean, SKEW.spread * np.sqrt(shape_slack))
    # Real curves depart from theory one way: they fall faster below the barrier, and flatten sooner above it.
    for where, normal in ((layout.THICKENING, THICKENING), (layout.SHRINKING, SHRINKING)):
        prior.set(where, normal.mean * np.sqrt(shape_slack), normal.spread * shape_slack)
    return prior


def _size(model: CurveModel) -> float:
    return np.sqrt(min(model.barrier, HEAVIEST) / TYPICAL_HEIGHT)
