"""The curve as a sum over barriers, for a batch of parameter vectors at once.

Equations are those of docs/methods/barrier-bayes.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.fusion import Floats, FusionData

from . import layout
from .barriers import LARGEST_EXPONENT, BarrierSum
from .layout import ABOVE, AREA, BELOW, DISCREPANCY, LOSS_LOG_WIDTH, LOSS_ONSET, SHRINKING

TYPICAL_AREA = 3500.0  # πR² in mb, for a barrier of TYPICAL_HEIGHT
TYPICAL_HEIGHT = 65.0  # MeV, the middle of the studies' systems
AREA_GROWTH = 0.25  # the power of the height with which πR² grows, from carbon on carbon to calcium on lead
SMALL_STEP = 1e-3  # MeV
# The rough barrier is sought between these multiples of the first and last energy, among these ħω/2π (MeV).
ROUGH_REACH, ROUGH_WIDTHS = (0.2, 2.0), np.geomspace(0.2, 2.5, 8)
ROUGH_HEIGHTS = 400  # that are tried, under 1% apart
ROUGH_ERROR, ROUGH_AREA_SPREAD = 0.2, 0.3  # relative: what one barrier can be trusted to, and its area
LEAST_SPACING = 1.5  # MeV, of the bumps: about the width of a barrier, so that none can pass for one

Counts = NDArray[np.intp]


@dataclass(frozen=True)
class CurveModel:
    """ln(Eσ), or the logarithm of a quasi-elastic ratio. `barrier` (MeV) is a rough mean height, which sets scales.

    Methods take `parameters`, shape (batch, size), and the number of barriers that count in each row.
    """

    data: FusionData
    barrier: float

    @classmethod
    def of(cls, data: FusionData) -> "CurveModel":
        if data.quasi_elastic:
            return cls(data, float(data.energy[np.abs(data.cross_section - 0.5).argmin()]))
        return cls(data, _rough_barrier(data))

    @cached_property
    def size(self) -> int:
        """Of a parameter vector."""
        calibrated = any(one.normalisation or one.energy_offset for one in self.data.calibrations)
        return layout.SHARED + (2 * len(self.data.calibrations) if calibrated else 0)

    @cached_property
    def target(self) -> Floats:
        """The measured values of what the model gives."""
        return np.log(self.data.cross_section * self.weight(self.data.energy))

    def weight(self, energy: Floats) -> Floats:
        """The model's curve over the cross section."""
        return np.ones_like(energy) if self.data.quasi_elastic else energy

    def at_data(self, parameters: Floats, count: Counts) -> Floats:
        """Eq. 6, shape (batch, points)."""
        total = self._barriers(parameters, count, self._true_energy(parameters)).total
        return self._logarithm(parameters, total, self.data.energy, self._linear_terms)

    def as_measured(self, parameters: Floats, count: Counts, energy: Floats) -> Floats:
        """Eq. 6 for the first data set, at other energies."""
        first = np.zeros(len(energy), int)
        total = self._barriers(parameters, count, energy - self._offsets(parameters, first)).total
        return self._logarithm(parameters, total, energy, self._linear(energy, first))

    def log_slope(self, parameters: Floats, count: Counts, energy: Floats) -> Floats:
        """The derivative of `as_measured`, per MeV."""
        below, above = (
            self.as_measured(parameters, count, energy + step) for step in (-SMALL_STEP, SMALL_STEP)
        )
        return (above - below) / (2 * SMALL_STEP)

    def linearise(self, parameters: Floats, count: Counts) -> tuple[Floats, Floats]:
        """`at_data` and its Jacobian, shape (batch, size, points)."""
        barriers = self._barriers(parameters, count, self._true_energy(parameters))
        total, shrinking = barriers.total, parameters[:, SHRINKING, None]
        jacobian = np.empty((len(parameters), self.size, len(self.target)))
        barriers.fill_jacobian(jacobian, 1 / total - shrinking / (self._scale + total))
        jacobian[:, SHRINKING] = -np.log1p(total / self._scale)
        jacobian[:, [LOSS_ONSET, LOSS_LOG_WIDTH]] = 0
        if self.data.partial:
            u, width = _past_onset(parameters, self.data.energy)
            jacobian[:, LOSS_ONSET], jacobian[:, LOSS_LOG_WIDTH] = _logistic(u) / width, _logistic(u) * u
        jacobian[:, DISCREPANCY.start :] = self._linear_terms
        if self.size > layout.SHARED:  # to raise a set's energies is to raise all its barriers
            members = self.data.data_set == np.arange(len(self.data.calibrations))[:, None]
            jacobian[:, layout.OFFSETS] += jacobian[:, layout.LOWEST, None] * members
        return self._logarithm(parameters, total, self.data.energy, self._linear_terms), jacobian

    def distribution(self, parameters: Floats, count: Counts) -> Floats:
        """Eq. 7: D on the data's grid, shape (batch, grid)."""
        grid = self.data.grid
        barriers = self._barriers(parameters, count, grid)
        total, slope, shrinking = barriers.total, barriers.slope(), parameters[:, SHRINKING, None]
        m, m_slope, m_bend = (parameters[:, DISCREPANCY] @ shapes for shapes in self._shapes(grid))
        if self.data.quasi_elastic:
            return -np.exp(m) * (slope + total * m_slope)
        if self.data.partial:
            u, width = _past_onset(parameters, grid)
            m -= np.logaddexp(0, u)
            m_slope -= _logistic(u) / width
            m_bend -= _logistic(u) * _logistic(-u) / width**2
        bend, rate = barriers.bend(), slope / (self._scale + total)
        m -= shrinking * np.log1p(total / self._scale)
        m_slope -= shrinking * rate
        m_bend -= shrinking * (bend / (self._scale + total) - rate**2)
        return np.exp(m) * (bend + 2 * slope * m_slope + total * (m_bend + m_slope**2))

    def area(self, parameters: Floats) -> Floats:
        """πR² (mb), with the discrepancy and the loss at the barrier."""
        barrier = np.array([self.barrier])
        factor = parameters[:, DISCREPANCY] @ self._shapes(barrier)[0] - self._loss(parameters, barrier)
        return np.exp(parameters[:, AREA] + factor[:, 0])

    @property
    def typical_area(self) -> float:
        """mb, or a ratio of one."""
        return 1.0 if self.data.quasi_elastic else float(_typical_area(self.barrier))

    @property
    def _scale(self) -> float:
        """S at twice the barrier's energy, for a typical radius."""
        return self.typical_area * self.barrier

    def _barriers(self, parameters: Floats, count: Counts, energy: Floats) -> BarrierSum:
        return BarrierSum(parameters, count, energy, self.barrier, self.data.quasi_elastic)

    def _logarithm(self, parameters: Floats, total: Floats, energy: Floats, linear: Floats) -> Floats:
        """Eq. 6, from the sum over barriers and the terms of `_linear`."""
        shrunk = np.log(total) - parameters[:, SHRINKING, None] * np.log1p(total / self._scale)
        return shrunk - self._loss(parameters, energy) + parameters[:, DISCREPANCY.start :] @ linear

    def _loss(self, parameters: Floats, energy: Floats) -> Floats | float:
        """Minus the logarithm of the share that is counted."""
        return np.logaddexp(0, _past_onset(parameters, energy)[0]) if self.data.partial else 0.0

    def _true_energy(self, parameters: Floats) -> Floats:
        return self.data.energy - self._offsets(parameters, self.data.data_set)

    def _offsets(self, parameters: Floats, data_set: Counts) -> Floats | float:
        return parameters[:, layout.OFFSETS][:, data_set] if self.size > layout.SHARED else 0.0

    @cached_property
    def _linear_terms(self) -> Floats:
        return self._linear(self.data.energy, self.data.data_set)

    def _linear(self, energy: Floats, data_set: Counts) -> Floats:
        """What each of the last parameters adds, shape (those, energies). An offset changes the E of Eσ too."""
        terms = np.zeros((self.size, len(energy)))
        terms[DISCREPANCY] = self._shapes(energy)[0]
        if self.size > layout.SHARED:
            members = data_set == np.arange(len(self.data.calibrations))[:, None]
            terms[layout.NORMALISATIONS] = members
            terms[layout.OFFSETS] = 0 if self.data.quasi_elastic else members / energy
        return terms[DISCREPANCY.start :]

    def _shapes(self, energy: Floats) -> Floats:
        """Eqs. 4 and 5: the discrepancy's bumps and ramps with two derivatives, shape (3, BELOW + ABOVE, energies)."""
        first, last = self.data.energy[[0, -1]]
        spacing = max((self.barrier - first) / (BELOW - 1), LEAST_SPACING)
        u: Floats = (energy - self.barrier) / spacing + np.arange(BELOW)[:, None]
        bump = np.exp(-(u**2) / 2)
        bumps = [bump, -u * bump / spacing, (u**2 - 1) * bump / spacing**2]

        start = max(self.barrier, first)
        spacing = max((last - start) / ABOVE, LEAST_SPACING)
        u = 2 * ((energy - start) / spacing - np.arange(ABOVE)[:, None] - 0.5)
        risen = _logistic(u)
        ramps = [np.logaddexp(0, u) / 2, risen / spacing, 2 * risen * (1 - risen) / spacing**2]
        return np.concatenate([bumps, ramps], axis=1)


def _past_onset(parameters: Floats, energy: Floats) -> tuple[Floats, Floats]:
    """How far each energy lies above the onset of the loss, in its widths; and that width (MeV)."""
    width = np.exp(parameters[:, LOSS_LOG_WIDTH, None])
    return (energy - parameters[:, LOSS_ONSET, None]) / width, width


def _logistic(x: Floats) -> Floats:
    return (1 + np.tanh(x / 2)) / 2


def _typical_area(barrier: Floats | float) -> Floats:
    return TYPICAL_AREA * np.asarray(barrier / TYPICAL_HEIGHT) ** AREA_GROWTH


def _rough_barrier(data: FusionData) -> float:
    """The height (MeV) of the one Wong barrier that fits best, with a free area."""
    lowest, highest = data.energy[[0, -1]] * ROUGH_REACH
    height = np.geomspace(lowest, highest, ROUGH_HEIGHTS)[:, None, None]
    exponent = np.maximum((data.energy - height) / ROUGH_WIDTHS[:, None], -LARGEST_EXPONENT)
    wong = _typical_area(height) * ROUGH_WIDTHS[:, None] * np.logaddexp(0, exponent)
    residual = np.log(data.energy * data.cross_section / wong)
    weight = 1 / (data.relative_uncertainty**2 + ROUGH_ERROR**2)
    # χ² at the best factor on the area, whose logarithm has a normal prior.
    misfit = residual**2 @ weight - (residual @ weight) ** 2 / (weight.sum() + 1 / ROUGH_AREA_SPREAD**2)
    return float(height.ravel()[misfit.min(axis=1).argmin()])
