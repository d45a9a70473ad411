"""Eσ as a sum over barriers, for a batch of parameter vectors at once.

    Eσ = S · exp(m),    S = Σ w s ln(1 + exp(h(E - B)/s))

Each term of S is Wong's, with height B, width s = ħω/2π and weight w = πR² × probability. Three things
make it a real barrier. At a depth d below the top, h = -d (1 + skew + thickening × d/B), since a Coulomb
barrier is thicker than a parabola and couplings change with energy. Far above it, m lowers σ, since the
barrier moves inwards with angular momentum. And m holds smooth bumps, for what the rest cannot express.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

BARRIERS = 7
BUMPS = 6
TYPICAL_AREA = 3500.0  # πR² in mb
ROUNDING = 1.5  # MeV over which h turns from a parabola below the barrier to a line above

# A parameter vector. POSITIONS is the lowest height and then the logarithms of the gaps.
POSITIONS, LOG_SHARES, LOG_WIDTHS = (slice(i * BARRIERS, (i + 1) * BARRIERS) for i in range(3))
LOG_AREA, SKEW, THICKENING, SHRINKING = range(3 * BARRIERS, 3 * BARRIERS + 4)
DISCREPANCY = slice(SHRINKING + 1, SHRINKING + 1 + BUMPS)
SIZE = DISCREPANCY.stop


@dataclass(frozen=True)
class Model:
    """`barrier` (MeV) is a rough mean height, which sets scales. The bumps cover the energies below it."""

    barrier: float
    lowest_energy: float

    def log_product(self, parameters: Array, present: Array, energy: Array) -> Array:
        """ln(Eσ), shape (batch, energies). `present` is 1 for each barrier that counts."""
        return self._log_product(parameters, _Terms(parameters, present, energy, self.barrier).total, energy)

    def linearise(self, parameters: Array, present: Array, energy: Array) -> tuple[Array, Array]:
        """ln(Eσ) and its Jacobian, shape (batch, SIZE, energies)."""
        terms = _Terms(parameters, present, energy, self.barrier)
        total, shrinking = terms.total, parameters[:, SHRINKING, None]
        jacobian = np.empty((len(parameters), SIZE, len(energy)))
        by_height = -terms.rise * terms.h_slope
        jacobian[:, POSITIONS] = (np.triu(np.ones((BARRIERS, BARRIERS))) * terms.gaps[:, :, None]) @ by_height
        jacobian[:, LOG_SHARES] = terms.value - terms.shares * total[:, None]
        jacobian[:, LOG_WIDTHS] = terms.value - terms.rise * terms.h
        jacobian[:, LOG_AREA] = total
        jacobian[:, SKEW] = -(terms.rise * terms.depth).sum(axis=1)
        jacobian[:, THICKENING] = -(terms.rise * terms.depth**2).sum(axis=1) / self.barrier
        jacobian[:, :SHRINKING] *= (1 / total - shrinking / (self._scale + total))[:, None]
        jacobian[:, SHRINKING] = -np.log1p(total / self._scale)
        jacobian[:, DISCREPANCY] = self._bumps(energy)[0]
        return self._log_product(parameters, total, energy), jacobian

    def distribution(self, parameters: Array, present: Array, energy: Array) -> Array:
        """D (mb/MeV) in closed form, shape (batch, energies)."""
        terms = _Terms(parameters, present, energy, self.barrier)
        h_bend = -2 * terms.thickening * (terms.depth / terms.root) ** 2
        h_bend -= terms.steepening * ROUNDING**2 / (2 * terms.root**3)
        total, slope = terms.total, (terms.rise * terms.h_slope).sum(axis=1)
        bend = (terms.rise * (terms.h_slope**2 / (1 + terms.odds) / terms.width + h_bend)).sum(axis=1)

        shrinking, scale = parameters[:, SHRINKING, None], self._scale
        m, m_slope, m_bend = (parameters[:, DISCREPANCY] @ bumps for bumps in self._bumps(energy))
        rate = slope / (scale + total)
        m -= shrinking * np.log1p(total / scale)
        m_slope -= shrinking * rate
        m_bend -= shrinking * (bend / (scale + total) - rate**2)
        return np.exp(m) * (bend + 2 * slope * m_slope + total * (m_bend + m_slope**2))

    @property
    def _scale(self) -> float:
        """S at twice the barrier's energy, for a typical radius."""
        return TYPICAL_AREA * self.barrier

    def _log_product(self, parameters: Array, total: Array, energy: Array) -> Array:
        loss = parameters[:, SHRINKING, None] * np.log1p(total / self._scale)
        return np.log(total) - loss + parameters[:, DISCREPANCY] @ self._bumps(energy)[0]

    def _bumps(self, energy: Array) -> tuple[Array, Array, Array]:
        """Gaussians and their first two derivatives, shape (BUMPS, energies)."""
        spacing = max((self.barrier - self.lowest_energy) / (BUMPS - 1), 1.5)
        u = (energy - self.barrier) / spacing + np.arange(BUMPS)[:, None]
        bump = np.exp(-(u**2) / 2)
        return bump, -u * bump / spacing, (u**2 - 1) * bump / spacing**2


def heights(parameters: Array) -> Array:
    """MeV, shape (batch, BARRIERS)."""
    steps = parameters[:, POSITIONS].copy()
    steps[:, 1:] = np.exp(steps[:, 1:])
    return steps.cumsum(axis=1)


def shares(parameters: Array, present: Array) -> Array:
    """The probability of each barrier, shape (batch, BARRIERS)."""
    weights = np.exp(parameters[:, LOG_SHARES]) * present
    return weights / weights.sum(axis=1, keepdims=True)


class _Terms:
    """Each barrier's term of S and its parts, in shapes that broadcast to (batch, BARRIERS, energies)."""

    def __init__(self, parameters: Array, present: Array, energy: Array, barrier: float) -> None:
        height = heights(parameters)
        self.gaps = np.diff(height, prepend=height[:, :1] - 1)  # d(heights)/d(POSITIONS)
        self.shares = shares(parameters, present)[:, :, None]
        self.width = np.exp(parameters[:, LOG_WIDTHS, None])
        self.thickening = parameters[:, THICKENING, None, None] / barrier
        weight = self.shares * np.exp(parameters[:, LOG_AREA, None, None])

        self.above = energy - height[:, :, None]
        self.root = np.sqrt(self.above**2 + ROUNDING**2)
        self.depth = (self.root - self.above) / 2
        excess = self.thickening * self.depth
        self.h = self.above - self.depth * (parameters[:, SKEW, None, None] + excess)
        self.steepening = parameters[:, SKEW, None, None] + 2 * excess
        self.h_slope = 1 + self.steepening * self.depth / self.root
        exponent = self.h / self.width
        bounded = exponent.clip(-300, 300)
        self.odds = np.exp(bounded)
        self.value = weight * self.width * (np.log1p(self.odds) + np.maximum(exponent - bounded, 0))
        self.rise = weight * self.odds / (1 + self.odds)  # d(value)/dh
        self.total = self.value.sum(axis=1)
