"""Data covariances, kept as a diagonal plus a low-rank part and never inverted densely."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from benchmark_suite.core.checks import Floats, assign, check_columns, checked
from benchmark_suite.core.errors import InputError

_ROUNDING = 1e-6  # how far below zero a printed correlation matrix may have an eigenvalue


@dataclass(frozen=True, eq=False)
class Covariance:
    """V = diag(statistical²) + systematic systematicᵀ.

    Args:
        statistical: the independent 1σ of each point, in the unit of its value.
        systematic: a row for each point and a column for each independent source of error: its 1σ effect.

    >>> Covariance([0.03, 0.03], [[0.04], [0.0]]).uncertainty.round(3).tolist()
    [0.05, 0.03]
    """

    statistical: Floats
    systematic: Floats = field(default_factory=lambda: np.empty((0, 0)))

    def __post_init__(self) -> None:
        check_columns(self, statistical="positive")
        points, systematic = len(self.statistical), checked("systematic", self.systematic, "finite")
        if systematic.size and (systematic.ndim != 2 or len(systematic) != points):
            raise InputError(f"systematic must have shape ({points}, sources), not {systematic.shape}")
        assign(self, "systematic", systematic if systematic.size else np.empty((points, 0)))

    @classmethod
    def propagated(cls, statistical: Floats, derivatives: Floats, parameters: Floats) -> Covariance:
        """diag(statistical²) + G C Gᵀ, from derivatives G and the covariance C of the reduction parameters."""
        scale = np.sqrt(np.abs(np.diag(parameters)))
        unit = np.where(scale > 0, scale, 1)
        values, vectors = np.linalg.eigh(parameters / np.outer(unit, unit))
        if values.min(initial=0) < -_ROUNDING:
            raise InputError("the covariance of the data-reduction parameters is not positive definite")
        # The symmetric root is unique, which eigenvectors are not.
        root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
        return cls(statistical, (derivatives * scale) @ root)

    @property
    def uncertainty(self) -> Floats:
        """The total 1σ of each point."""
        return np.sqrt(self.statistical**2 + (self.systematic**2).sum(axis=1))

    def diagonal(self) -> Covariance:
        """The same uncertainties without their correlations."""
        return Covariance(self.uncertainty)

    def whiten(self, values: Floats) -> Floats:
        """Apply an inverse square root of V along the last axis: χ² is the sum of squares of the result."""
        scaled = values / self.statistical
        if self.systematic.size:
            modes, shrunk = self._modes
            scaled -= (scaled @ modes) @ shrunk
        return scaled

    def pulls(self, residual: Floats) -> Floats:
        """The most probable size of each systematic error given data minus model, in its own σ."""
        return self.whiten(self.systematic.T) @ self.whiten(residual)

    @cached_property
    def _modes(self) -> tuple[Floats, Floats]:
        modes, sizes, _ = np.linalg.svd(self.systematic / self.statistical[:, None], full_matrices=False)
        return modes, (modes * (1 - (1 + sizes**2) ** -0.5)).T
