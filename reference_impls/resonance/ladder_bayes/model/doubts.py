"""How far the description is doubted. Most are right to within their allowances, and some are far off.

So each prior is a mixture of normal laws, from narrow to very wide. A fit needs one normal law, and expectation
propagation finds that which gives the posterior the mixture's mean and variance.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchmark_suite.resonance import Floats, LeastSquares, NuisanceKind, ParameterLayout

from .mixtures import Family, Normal, drawn, matched
from .prior import LevelPrior, Levels


class _Mixture(NamedTuple):
    """Normal laws: the width of each in allowances, its chance, and the correlation within a family."""

    widths: tuple[float, ...]
    chances: tuple[float, ...]
    alike: tuple[float, ...] = (0.0, 0.6, 0.95)  # what spoils one sample mostly spoils the next

    @property
    def spread(self) -> float:
        """Its standard deviation."""
        return float(np.sqrt(np.square(self.widths) @ self.chances))

    def of(self, members: list[int]) -> Family:
        widths, chances, alike = np.array(self)[..., None, None]
        covariances = widths**2 * (alike + (1 - alike) * np.eye(len(members)))
        return Family(np.array(members), np.linalg.inv(covariances), chances.ravel())


class Trust(NamedTuple):
    """The priors of a nuisance, of a yield's scale and of the mean capture width, and the chance of an impurity."""

    nuisance: _Mixture
    yield_scale: _Mixture
    mean_capture: _Mixture
    impure: float


# In a real experiment, yields are often far off, and the mean capture width is often a guess.
REAL = Trust(
    nuisance=_Mixture((0.8, 2.0, 6.0), (0.75, 0.2, 0.05)),
    yield_scale=_Mixture((0.8, 2.0, 5.0), (0.4, 0.15, 0.45)),
    mean_capture=_Mixture((0.8, 3.0, 6.0), (0.4, 0.3, 0.3)),
    impure=0.15,
)
_RARELY_WRONG = _Mixture((0.02, 1.0, 4.0), (0.994, 0.005, 0.001))
EXACT = Trust(_RARELY_WRONG, _RARELY_WRONG, _Mixture((0.9, 2.0, 6.0), (0.93, 0.05, 0.02)), impure=0.0)

_SCATTER_DOF = 3.0  # imagined capture widths that scatter as stated
_RATIOS = "transmission", "total"  # kinds of measurement that need no absolute efficiency
_MEAN_CLOCK = 0.05  # 1σ of the mean time offset, in allowances
_LEAST_INFORMATION = 1e-3
_PULL_STEP, _MAX_PULL = 2.0, 6.0  # in a prior's present width
# In allowances: the model has room for no more. Their priors stay normal.
_LIMITS = {NuisanceKind.TIME_OFFSET: 6.0, NuisanceKind.TAIL_LENGTH: 1.6}


@dataclass(frozen=True, eq=False)
class Doubts:
    """The normal prior of the nuisances, in their allowances, and last of the mean capture width.

    Args:
        capture_error: the allowance for the logarithm of that mean.
        families: those that are in doubt together, such as the scales of all capture yields.
        limits: the bound on each nuisance.
        clock: the weights of the nuisances in the mean time offset. That is held near zero, so that energies are on
            the measurements' own scale. Where known levels set the scale, they are zeros.
        centre, precision: of the prior.
        capture_scatter: the factor on the capture widths' stated scatter about their mean.
    """

    capture_error: float
    families: tuple[Family, ...]
    limits: Floats
    clock: Floats
    centre: Floats
    precision: Floats
    capture_scatter: float = 1.0

    @classmethod
    def stated(cls, problem: LeastSquares, capture_error: float, trust: Trust) -> Doubts:
        data, size = problem.data, len(problem.priors)
        kinds, families = {m.setup.name: m.setup.kind for m in data.measurements}, defaultdict(list)
        for index, each in enumerate(problem.priors):
            if each.kind not in _LIMITS and each.name not in data.allowances.calibration:
                families[each.kind, kinds.get(each.measurement or "", each.measurement)].append(index)
        clock = np.array([each.kind is NuisanceKind.TIME_OFFSET for each in problem.priors], float)
        clock *= data.known is None or not data.known.inside(data.window).any()
        limits = np.array([_LIMITS.get(each.kind, np.inf) for each in problem.priors])
        members = []
        for (kind, measured), indices in families.items():
            is_yield_scale = kind is NuisanceKind.NORMALISATION and measured not in _RATIOS
            members.append((trust.yield_scale if is_yield_scale else trust.nuisance).of(indices))
        members.append(trust.mean_capture.of([size]))
        precision = np.ones(size + 1)
        for indices in families.values():
            precision[indices] = min(trust.nuisance.spread, 1.0) ** -2
        precision[-1] = trust.mean_capture.spread**-2
        return cls(capture_error, tuple(members), limits, clock, np.zeros(size + 1), np.diag(precision))

    @cached_property
    def whitener(self) -> Floats:
        """The matrix that gives the priors' residuals, from the nuisances less their centres."""
        root = np.linalg.cholesky(self.precision[:-1, :-1]).T
        return np.vstack([root, self.clock / (self.clock.sum() or 1) / _MEAN_CLOCK])

    @cached_property
    def widths(self) -> Floats:
        return np.sqrt(np.diag(np.linalg.inv(self.precision)))

    @cached_property
    def bounds(self) -> Floats:
        return np.minimum(np.abs(self.centre) + _MAX_PULL * self.widths, np.append(self.limits, 0))[:-1]

    @property
    def steps(self) -> Floats:
        return _PULL_STEP * np.minimum(self.widths[:-1], _PULL_STEP)

    def capture_whitener(self, prior: LevelPrior, levels: Levels) -> Floats:
        """Eq. 3: the lower-triangular matrix that makes the levels' ln Γγ independent and standard normal."""
        shared = (self.widths[-1] * self.capture_error) ** 2
        return np.linalg.inv(np.linalg.cholesky(np.diag(self._scatter(prior, levels)) + shared))

    def normal_rows(
        self, prior: LevelPrior, levels: Levels, layout: ParameterLayout
    ) -> tuple[Floats, Floats]:
        """The matrix and the centre that give the residuals of all normal priors, from a fit's parameters."""
        unit, centre = np.eye(layout.size), np.zeros(layout.size)
        nuisances, capture = layout.nuisance_columns, layout.columns("capture_width")
        centre[nuisances], centre[capture] = self.centre[:-1], self.capture_error * self.centre[-1]
        further = unit[layout.columns("further_amplitudes")]
        return np.vstack(
            [self.whitener @ unit[nuisances], further, self.capture_whitener(prior, levels) @ unit[capture]]
        ), centre

    def timed(self, precision: Floats) -> Doubts:
        """With each clock weighted by what the data know of it, given the nuisances' posterior precision."""
        information = np.maximum(np.diag(precision) - (self.whitener**2).sum(axis=0), _LEAST_INFORMATION)
        return replace(self, clock=(self.clock > 0) * information)

    def posterior(
        self, prior: LevelPrior, levels: Levels, nuisance: Floats, covariance: Floats
    ) -> tuple[Floats, Floats]:
        """The mean and covariance of the nuisances, the mean capture width, and then each level's departure from that.

        `covariance` is that of the nuisances and the levels' ln Γγ.
        """
        size, (weights, mean, hidden) = len(nuisance), self._mean_capture(prior, levels)
        own = np.concatenate([np.zeros(size), [1.0], np.full(len(levels), -self.capture_error)])
        mapping = np.insert(np.eye(len(covariance)), size, 0, axis=0) + np.outer(
            own, np.append(0 * nuisance, weights)
        )
        values = np.concatenate([nuisance, [0.0], prior.capture_shift(levels)]) + own * mean
        return values, mapping @ covariance @ mapping.T + hidden * np.outer(own, own)

    def capture_excess(self, prior: LevelPrior, levels: Levels, precision: Floats, columns: slice) -> float:
        """By how much the mixture of the mean capture width gives a mode more log evidence than this prior does.

        Another spin can want another capture width, so the two must be judged together. `precision` is the mode's, in
        which `columns` are those of the levels' ln Γγ.
        """
        own = Normal(self.precision[-1:, -1:], self.precision[-1, -1] * self.centre[-1:])
        weights = np.zeros(len(precision))
        weights[columns], mean, hidden = self._mean_capture(prior, levels)
        variance = hidden + weights @ np.linalg.solve(precision, weights)
        posterior, family = Normal(np.array([[1 / variance]]), np.array([mean / variance])), self.families[-1]
        mixed = np.logaddexp.reduce(
            np.log(family.chances) + posterior.over(own).log_evidence(family.precisions)
        )
        return float(mixed - posterior.log_mass + own.log_mass)

    def learnt(self, prior: LevelPrior, levels: Levels, mean: Floats, covariance: Floats) -> Doubts:
        """From the `posterior` of a fit with these doubts."""
        size, real = len(self.centre), levels["stands_for"] == 0
        squares = (mean[size:] ** 2 + np.diag(covariance)[size:]) * prior.capture_dof[levels["group"]] / 2
        scatter = np.sqrt((_SCATTER_DOF + squares[real].sum()) / (_SCATTER_DOF + real.sum()))

        prior_now = matched(self.families, *self._separated(mean, covariance))
        return replace(
            self, centre=prior_now.mean, precision=prior_now.precision, capture_scatter=float(scatter)
        )

    def resolved(
        self, mean: Floats, covariance: Floats, count: int, rng: np.random.Generator
    ) -> list[Doubts]:
        """Doubts that each follow one law of every mixture, drawn given the `posterior` of a fit with these."""
        precisions = drawn(self.families, *self._separated(mean, covariance), count, rng)
        return [replace(self, centre=0 * self.centre, precision=precision) for precision in precisions]

    def _mean_capture(self, prior: LevelPrior, levels: Levels) -> tuple[Floats, float, float]:
        """Given the levels' ln Γγ: their weights in the mean capture width, its value, and its variance."""
        weights, precision = self.capture_error / self._scatter(prior, levels), self.precision[-1, -1]
        hidden = 1 / (precision + self.capture_error * weights.sum())
        return (
            hidden * weights,
            hidden * (weights @ prior.capture_shift(levels) + precision * self.centre[-1]),
            hidden,
        )

    def _separated(self, mean: Floats, covariance: Floats) -> tuple[Normal, Normal]:
        """What the data say, and this prior."""
        size, prior = len(self.centre), Normal(self.precision, self.precision @ self.centre)
        return Normal.of(mean[:size], covariance[:size, :size]).over(prior), prior

    def _scatter(self, prior: LevelPrior, levels: Levels) -> Floats:
        return 2 * self.capture_scatter**2 / prior.capture_dof[levels["group"]]
