"""The sum over barriers and its derivatives: Eqs. 1-3 of docs/methods/barrier-bayes.md."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.fusion import Floats

from .layout import (
    AREA,
    BARRIERS,
    LOG_SHARES,
    LOG_WIDTHS,
    POSITIONS,
    SHRINKING,
    SKEW,
    THICKENING,
    heights,
    shares,
)

ROUNDING = 1.5  # MeV over which h turns from a parabola below the barrier to a line above
LARGEST_EXPONENT = 300.0  # whose square a double still holds


class BarrierSum:
    """Arrays have a row for each barrier that counts, in the order of the batch, and a column for each energy.

    `energy` (MeV) is one vector, or has a row for each of the batch. `barrier` (MeV) is the rough mean height.
    With `reflected`, the sum is of what the barriers reflect, and otherwise it is S.
    """

    def __init__(
        self, parameters: Floats, count: NDArray[np.intp], energy: Floats, barrier: float, reflected: bool
    ) -> None:
        self._parameters, self._barrier, self._reflected = parameters, barrier, reflected
        self._row, self._place = row, place = np.nonzero(np.arange(BARRIERS) < count[:, None])
        self._starts = count.cumsum() - count
        self._share = shares(parameters, count)[row, place, None]
        self._width = np.exp(parameters[row, LOG_WIDTHS.start + place, None])
        self._weight = self._share * np.exp(parameters[row, AREA, None])
        self._skew = parameters[row, SKEW, None]
        self._thickening = parameters[row, THICKENING, None] / barrier

        # Eq. 2. What is reflected falls off above the barrier, so for it the energies run the other way.
        self._sign = -1 if reflected else 1
        above = self._sign * (
            (energy if energy.ndim == 1 else energy[row]) - heights(parameters)[row, place, None]
        )
        self._root = np.sqrt(above**2 + ROUNDING**2)
        self._depth = (self._root - above) / 2
        self._h = above - self._depth * (self._skew + self._thickening * self._depth)
        exponent = self._h / self._width
        bounded = exponent.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT)
        self._odds = np.exp(bounded)
        if reflected:
            self._value = self._weight * self._odds / (1 + self._odds)  # Eq. 3
        else:
            self._value = (
                self._weight * self._width * (np.log1p(self._odds) + np.maximum(exponent - bounded, 0))
            )
        self.total = self._sum(self._value)  # Eq. 1

    def slope(self) -> Floats:
        """d(total)/dE."""
        return self._sign * self._sum(self._rise * self._h_slope)

    def bend(self) -> Floats:
        """d²S/dE²."""
        h_bend = -2 * self._thickening * (self._depth / self._root) ** 2
        h_bend -= self._steepening * ROUNDING**2 / (2 * self._root**2 * self._root)
        return self._sum(self._rise * (self._h_slope**2 / ((1 + self._odds) * self._width) + h_bend))

    def fill_jacobian(self, jacobian: Floats, factor: Floats) -> None:
        """Write `factor` × d(total)/d(parameter) for the parameters before SHRINKING."""
        row, place, rise = self._row, self._place, self._rise
        jacobian[:, :SHRINKING] = 0
        by_height = np.zeros((len(jacobian), BARRIERS, jacobian.shape[2]))
        by_height[row, place] = -self._sign * rise * self._h_slope
        # A gap raises its own barrier and all above it.
        gaps = np.exp(self._parameters[:, POSITIONS] * (np.arange(BARRIERS) > 0))
        jacobian[:, POSITIONS] = (np.tri(BARRIERS).T * gaps[:, :, None]) @ by_height
        jacobian[row, LOG_SHARES.start + place] = self._value - self._share * self.total[row]
        jacobian[row, LOG_WIDTHS.start + place] = (0 if self._reflected else self._value) - rise * self._h
        jacobian[:, AREA] = self.total
        jacobian[:, SKEW] = -self._sum(rise * self._depth)
        jacobian[:, THICKENING] = -self._sum(rise * self._depth**2) / self._barrier
        jacobian[:, :SHRINKING] *= factor[:, None]

    @cached_property
    def _rise(self) -> Floats:
        """d(value)/dh."""
        if self._reflected:
            return self._value / ((1 + self._odds) * self._width)
        return self._weight * self._odds / (1 + self._odds)

    @cached_property
    def _steepening(self) -> Floats:
        return self._skew + 2 * self._thickening * self._depth

    @cached_property
    def _h_slope(self) -> Floats:
        return 1 + self._steepening * self._depth / self._root

    def _sum(self, terms: Floats) -> Floats:
        return np.add.reduceat(terms, self._starts)
