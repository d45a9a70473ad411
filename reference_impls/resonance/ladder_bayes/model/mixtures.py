"""Mixtures of normal priors under a normal likelihood: Eqs. 14 and 15 of docs/methods/ladder-bayes.md."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance import Floats

_SWEEPS, _DAMPING = 6, 0.6
_SOFTEST = 0.02  # of a matched prior's precision, which is at most that of the narrowest law
_TRIALS = 10  # combinations of laws that are weighed for each that is drawn


class Normal(NamedTuple):
    """exp(`pull` · z - z · `precision` · z / 2). Leading axes make several."""

    precision: Floats
    pull: Floats

    @classmethod
    def of(cls, mean: Floats, covariance: Floats) -> Normal:
        precision = np.asarray(np.linalg.inv(covariance), float)
        return cls(precision, precision @ mean)

    def times(self, other: Normal) -> Normal:
        return Normal(self.precision + other.precision, self.pull + other.pull)

    def over(self, other: Normal) -> Normal:
        return Normal(self.precision - other.precision, self.pull - other.pull)

    @property
    def mean(self) -> Floats:
        return np.asarray(np.linalg.solve(self.precision, self.pull[..., None]), float)[..., 0]

    @property
    def log_mass(self) -> float:
        """The logarithm of its integral, up to a constant."""
        return float(self.mean @ self.pull - np.linalg.slogdet(self.precision)[1]) / 2

    def log_evidence(self, priors: Floats) -> Floats:
        """That of each of these precisions of a prior around zero, where this is the likelihood."""
        posterior = Normal(self.precision + priors, self.pull)
        return (
            posterior.mean @ self.pull
            + np.linalg.slogdet(priors)[1]
            - np.linalg.slogdet(posterior.precision)[1]
        ) / 2


class Family(NamedTuple):
    """Some of the parameters, with the precision and the chance of each law that they may follow."""

    members: NDArray[np.intp]
    precisions: Floats
    chances: Floats

    @property
    def block(self) -> tuple[NDArray[np.intp], ...]:
        return np.ix_(self.members, self.members)

    def cavity(self, likelihood: Normal, prior: Normal) -> Normal:
        """What the likelihood and the other families' priors say of these."""
        posterior = likelihood.times(prior)
        covariance = np.asarray(np.linalg.inv(posterior.precision), float)
        marginal = Normal.of((covariance @ posterior.pull)[self.members], covariance[self.block])
        return marginal.over(Normal(prior.precision[self.block], prior.pull[self.members]))

    def weights(self, cavity: Normal) -> Floats:
        """The posterior chance of each law."""
        return normalised(np.log(self.chances) + cavity.log_evidence(self.precisions))


def matched(families: Sequence[Family], likelihood: Normal, start: Normal) -> Normal:
    """The normal prior that gives each family its mixture's posterior mean and covariance: expectation propagation."""
    prior = Normal(start.precision.copy(), start.pull.copy())
    for family in [*families] * _SWEEPS:
        cavity = family.cavity(likelihood, prior)
        weights, covariances = family.weights(cavity), np.linalg.inv(cavity.precision + family.precisions)
        means = covariances @ cavity.pull
        apart = means - weights @ means
        covariance = np.tensordot(weights, covariances + apart[:, :, None] * apart[:, None], 1)
        values, vectors = np.linalg.eigh(np.linalg.inv(covariance) - cavity.precision)
        precision = (vectors * values.clip(_SOFTEST, family.precisions[0, 0, 0])) @ vectors.T
        pull = (precision + cavity.precision) @ (weights @ means) - cavity.pull
        prior.precision[family.block] += _DAMPING * (precision - prior.precision[family.block])
        prior.pull[family.members] += _DAMPING * (pull - prior.pull[family.members])
    return prior


def drawn(
    families: Sequence[Family], likelihood: Normal, prior: Normal, count: int, rng: np.random.Generator
) -> Floats:
    """Precisions of priors around zero, each with one law for each family, drawn by their posterior chances.

    `prior` is the `matched` one, under which the families propose their laws independently.
    """
    size = _TRIALS * count
    precisions, log_weight = np.tile(prior.precision, (size, 1, 1)), np.zeros(size)
    for family in families:
        proposed = family.weights(family.cavity(likelihood, prior))
        laws = resample(proposed, size, rng)
        if family is not families[-1]:  # whose order stratifies the draws
            rng.shuffle(laws)
        precisions[:, family.members[:, None], family.members] = family.precisions[laws]
        log_weight += np.log(family.chances[laws] / proposed[laws])
    return precisions[resample(normalised(log_weight + likelihood.log_evidence(precisions)), count, rng)]


def normalised(log_weight: Floats) -> Floats:
    weights = np.exp(log_weight - log_weight.max())
    return weights / weights.sum()


def resample(weights: Floats, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Systematic resampling."""
    return np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + rng.random()) / count * weights.sum())
