"""Levenberg-Marquardt and Laplace's approximation, for a batch of starting points at once."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .model import SIZE, Array, Model
from .prior import Prior


@dataclass(frozen=True)
class Batch:
    """Points `z`, shape (batch, SIZE), each in the standard normal coordinates of its own hypothesis."""

    model: Model
    energy: Array
    prior: Prior
    z: Array

    def __getitem__(self, rows: NDArray[np.intp]) -> "Batch":
        return replace(self, prior=self.prior[rows], z=self.z[rows])

    def predict(self, z: Array | None = None) -> Array:
        """ln(Eσ) at the data's energies."""
        parameters = self.prior.parameters(self.z if z is None else z)
        return self.model.log_product(parameters, self.prior.present, self.energy)

    def distribution(self, grid: Array) -> Array:
        return self.model.distribution(self.prior.parameters(self.z), self.prior.present, grid)

    def descend(
        self, target: Array, error: Array, anchor: Array | float, steps: int, damping: float
    ) -> "Batch":
        """Towards the minimum of |(target - prediction)/error|² + |z - anchor|²."""
        z, dampings = self.z, np.full(len(self.z), damping)
        for _ in range(steps):
            value, jacobian = self._linearise(z)
            residual, jacobian = (target - value) / error, jacobian / error[..., None, :]
            hessian = jacobian @ jacobian.mT + (1 + dampings)[:, None, None] * np.eye(SIZE)
            step = _bounded(_solve(hessian, _times(jacobian, residual) - (z - anchor)), 2)
            # Precise data make a narrow, curved valley: bring the step back to where it was meant to land.
            miss = (value - self.predict(z + step)) / error + _times(jacobian.mT, step)
            trial = z + step + _bounded(_solve(hessian, _times(jacobian, miss)), 1)
            cost = _squares((target - self.predict(trial)) / error) + _squares(trial - anchor)
            better = cost < _squares(residual) + _squares(z - anchor)
            z = np.where(better[:, None], trial, z)
            dampings = np.where(better, dampings / 4, 6 * dampings + 1)
        return replace(self, z=z)

    def log_mass(self, target: Array, errors: Array) -> Array:
        """The posterior mass around each point, shape (errors, batch), for each row of possible `errors`.

        Points that have reached the same mode share its mass.
        """
        value, jacobian = self._linearise(self.z)
        jacobian = jacobian / errors[:, None, None, :]
        factor = np.linalg.cholesky(jacobian @ jacobian.mT + np.eye(SIZE))
        misfit = _squares((target - value) / errors[:, None]) + _squares(self.z)
        volume = (
            np.log(factor.diagonal(axis1=-2, axis2=-1)).sum(axis=-1) + np.log(errors).sum(axis=1)[:, None]
        )
        nearness = np.exp(-_squares((self.z[:, None] - self.z) @ factor[0]) / 4)
        copies = np.sum(nearness * (self.prior.label[:, None] == self.prior.label), axis=1)
        return np.log(self.prior.probability / copies) - misfit / 2 - volume

    def _linearise(self, z: Array) -> tuple[Array, Array]:
        value, jacobian = self.model.linearise(self.prior.parameters(z), self.prior.present, self.energy)
        return value, self.prior.factor.mT @ jacobian


def _squares(values: Array) -> Array:
    return np.vecdot(values, values)


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[:, :, None])[:, :, 0]


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.asarray(np.linalg.solve(matrices, vectors[:, :, None])[:, :, 0], float)


def _bounded(steps: Array, limit: float) -> Array:
    return steps / np.maximum(1, np.abs(steps).max(axis=1, keepdims=True) / limit)
