"""Levenberg-Marquardt and Laplace's approximation, for a batch of points at once.

Equations are those of docs/methods/barrier-bayes.md.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.fusion import Floats

from .model import CurveModel
from .prior import BarrierPrior

LONGEST_STEP, LONGEST_CORRECTION = 2.0, 1.0  # in the prior's standard deviations
EASING, STIFFENING = 4, 6  # factors on the damping after a step that gains, and one that does not
SAME_MODE = 30.0  # the squared distance (in posterior standard deviations) of two points on one valley floor


@dataclass(frozen=True)
class Batch:
    """Points `z`, shape (batch, size), each in the standard normal coordinates of its own hypothesis."""

    model: CurveModel
    prior: BarrierPrior
    z: Floats

    def __getitem__(self, rows: NDArray[np.intp] | slice) -> "Batch":
        return Batch(self.model, self.prior[rows], self.z[rows])

    @property
    def parameters(self) -> Floats:
        return self.prior.parameters(self.z)

    def trimmed(self) -> "Batch":
        """The same points, without the coordinates that none of their hypotheses has. Steps then cost less."""
        used = self.prior.factor.any(axis=(0, 1))
        return Batch(self.model, replace(self.prior, factor=self.prior.factor[:, :, used]), self.z[:, used])

    def predict(self, z: Floats | None = None) -> Floats:
        """The model at the data."""
        return self.model.at_data(self.prior.parameters(self.z if z is None else z), self.prior.count)

    def slope(self) -> Floats:
        """The first point's logarithmic slope (per MeV) at the data."""
        first = self[:1]
        return self.model.log_slope(first.parameters, first.prior.count, self.model.data.energy)[0]

    def descend(
        self, target: Floats, error: Floats, anchor: Floats | float, steps: int, damping: float
    ) -> "Batch":
        """Towards the minimum of Eq. 9: |(target - prediction)/error|² + |z - anchor|².

        Each point has its own damping, and keeps a step only if it gains. A Jacobian has a row for each coordinate,
        so it is the transpose of the method's J.
        """
        z, dampings = self.z, np.full(len(self.z), damping)
        for _ in range(steps):
            value, jacobian = self._linearise(z)
            residual = (target - value) / error
            jacobian /= error[..., None, :]
            solve = _solver(jacobian, 1 + dampings)
            step = _bounded(solve(_times(jacobian, residual) - (z - anchor)), LONGEST_STEP)
            # Precise data make a narrow, curved valley: bring the step back to where it was meant to land.
            miss = (value - self.predict(z + step)) / error + _times(jacobian.mT, step)
            trial = z + step + _bounded(solve(_times(jacobian, miss)), LONGEST_CORRECTION)
            cost = _squares((target - self.predict(trial)) / error) + _squares(trial - anchor)
            better = cost < _squares(residual) + _squares(z - anchor)
            z = np.where(better[:, None], trial, z)
            dampings = np.where(better, dampings / EASING, STIFFENING * dampings + 1)
        return replace(self, z=z)

    def log_mass(self, errors: Floats, refitted: bool = False) -> Floats:
        """Eq. 10 for each row of possible `errors`, shape (errors, batch).

        With `refitted`, the cost is the least that the linearised model reaches from each point. That compares
        errors fairly, but flatters a point that has not converged.
        """
        value, jacobian = self._linearise(self.z)
        # The Hessian H = 1 + J Jᵀ is bordered by the downhill gradient g and the cost C. One Cholesky factor then
        # gives both det H and, as the square of its last pivot, that least cost C - gᵀ H⁻¹ g.
        rows = np.concatenate([jacobian, (self.model.target - value)[:, None]], axis=1)
        of_prior = np.tile(np.eye(rows.shape[1]), (len(rows), 1, 1))
        of_prior[:, -1, :-1], of_prior[:, -1, -1] = -self.z, _squares(self.z)
        masses = []
        for error in errors:
            weighted = rows / error
            bordered = weighted @ weighted.mT + of_prior
            cost = bordered[:, -1, -1].copy()
            bordered[:, -1, -1] += cost + 1  # so that rounding cannot make the pivot negative
            pivots = np.linalg.cholesky(bordered).diagonal(axis1=1, axis2=2)
            if refitted:
                cost = pivots[:, -1] ** 2 - cost - 1
            masses.append(-cost / 2 - np.log(pivots[:, :-1]).sum(axis=1) - np.log(error).sum())
        return np.array(masses) + np.log(self.prior.probability)

    def sameness(self, error: Floats) -> Floats:
        """How far each pair of points is one mode, from 0 to 1."""
        jacobian = self._linearise(self.z)[1] / error
        steps = self.z - self.z[:, None]
        distance = np.vecdot(steps @ (jacobian @ jacobian.mT), steps) + _squares(steps)
        same_hypothesis = self.prior.label[:, None] == self.prior.label
        return np.exp(-np.minimum(distance, distance.T) / SAME_MODE) * same_hypothesis

    def _linearise(self, z: Floats) -> tuple[Floats, Floats]:
        value, jacobian = self.model.linearise(self.prior.parameters(z), self.prior.count)
        return value, self.prior.factor.mT @ jacobian


def _solver(jacobian: Floats, ridge: Floats) -> Callable[[Floats], Floats]:
    """What applies the inverse of J Jᵀ + ridge. With few points, Woodbury's identity makes the matrices smaller."""
    size, points = jacobian.shape[1:]
    if points >= size:
        hessian = jacobian @ jacobian.mT + ridge[:, None, None] * np.eye(size)
        return lambda vectors: _solve(hessian, vectors)
    gram = jacobian.mT @ jacobian + ridge[:, None, None] * np.eye(points)
    return lambda vectors: (
        (vectors - _times(jacobian, _solve(gram, _times(jacobian.mT, vectors)))) / ridge[:, None]
    )


def _squares(values: Floats) -> Floats:
    return np.vecdot(values, values)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]


def _solve(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.linalg.solve(matrices, vectors[:, :, None])[:, :, 0], float)


def _bounded(steps: Floats, limit: float) -> Floats:
    return steps / np.maximum(1, np.abs(steps).max(axis=1, keepdims=True) / limit)
