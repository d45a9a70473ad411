"""What the average parameters say of a ladder before any data: Wigner, Porter-Thomas, and capture widths."""

import math

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance import Floats, Ladder, ResonanceData, instrument_width

# The search keeps levels in arrays of this type. `group` indexes the data's averages.
LEVEL = np.dtype(
    [("region", int), ("group", int), ("energy", float), ("neutron_width", float), ("capture_width", float)]
)
Levels = NDArray[np.void]

_SPACINGS = np.arange(8192) * 0.02  # in mean spacings: fine beside Wigner's surmise, and longer than any gap
_LEAST_MASS = 1e-14  # of a gap, above the rounding of the Fourier transform
_CLOSE = 0.3  # of Wigner's mode: closer neighbours repel enough to move their energies
_BLUR_POINTS = 50  # at which the instrument's width is tabulated
_NEAR_MODE = 1e-4  # within this of 1, the deviance's slope is 0/0


class LevelPrior:
    """The prior of the levels' widths. The mean capture width is itself uncertain, by `capture_error`."""

    def __init__(self, data: ResonanceData, capture_error: float) -> None:
        self.nuclide, self._window, self._capture_error = data.nuclide, data.window, capture_error
        self._energies = np.geomspace(*data.level_range, _BLUR_POINTS)
        self._blur = instrument_width(data, self._energies)
        self.l, self.j, self.spacing, self._reduced, self.capture_width, self._dof = np.array(
            [
                (g.l, g.j, g.spacing, g.reduced_neutron_width, g.capture_width, g.capture_dof)
                for g in data.averages
            ]
        ).T
        self.spin_weight = data.nuclide.spin_weight(self.j)
        self.groups = range(len(data.averages))

    def levels(self, group: int, energy: Floats, neutron_width: Floats | float) -> Levels:
        """New levels, with the mean capture width."""
        levels = np.zeros(len(energy), LEVEL)
        levels["group"], levels["energy"], levels["neutron_width"] = group, energy, neutron_width
        levels["capture_width"] = self.capture_width[group]
        return levels

    def ladder(self, levels: Levels) -> Ladder:
        group = levels["group"]
        return Ladder(
            levels["energy"], self.l[group], self.j[group], levels["neutron_width"], levels["capture_width"]
        )

    def mean_width(self, levels: Levels) -> Floats:
        """The mean Γn of each level's group at its energy."""
        group = levels["group"]
        return (
            2 * self.nuclide.penetrability(self.l[group].astype(int), levels["energy"]) * self._reduced[group]
        )

    def reach(self, levels: Levels) -> Floats:
        """How wide each level looks (eV). Of one outside the window, only a wing is seen."""
        energy = levels["energy"]
        natural = (
            levels["neutron_width"] + levels["capture_width"] + np.abs(energy - energy.clip(*self._window))
        )
        return np.hypot(np.interp(energy, self._energies, self._blur), natural / 2)

    def close_gaps(self, levels: Levels) -> Floats:
        """The matrix that gives the spacings of neighbours close enough to repel, in units of Wigner's mode."""
        members = (np.eye(len(levels))[levels["group"] == group] for group in self.groups)
        modes = self.spacing * np.sqrt(2 / np.pi)
        gaps = np.vstack([np.diff(rows, axis=0) / mode for rows, mode in zip(members, modes, strict=True)])
        return gaps[gaps @ levels["energy"] < _CLOSE]

    def capture_whitener(self, group: NDArray[np.intp]) -> Floats:
        """Eq. 3: the lower-triangular matrix that makes the levels' ln(Γγ / mean) independent and standard normal."""
        return np.linalg.inv(np.linalg.cholesky(np.diag(2 / self._dof[group]) + self._capture_error**2))


class SpacingPrior:
    """The density of the energies of the visible levels in a window, Eqs. 4 and 5.

    Each group is a stationary Wigner sequence, from which the share `invisible` is too weak to see. Summing
    over those levels lets a long gap be cheap. Levels outside the window count as uncorrelated.
    """

    def __init__(self, window: tuple[float, float], spacing: Floats, invisible: Floats) -> None:
        self._window, self._spacing = window, spacing
        step = _SPACINGS[1]
        wigner = np.fft.rfft(np.pi / 2 * _SPACINGS * np.exp(-np.pi / 4 * _SPACINGS**2) * step)
        missed = invisible[:, None]
        gap = np.maximum(np.fft.irfft(wigner / (1 - missed * wigner)), _LEAST_MASS)
        self._gap = gap / step
        self._open = (1 - missed) * _tail(gap)
        self._empty = (1 - missed) * _tail(self._open * step)

    def extend(self, last: Floats, levels: Levels) -> tuple[Floats, Floats]:
        """Append ascending levels to ladders whose last energy in each group is a row of `last` (NaN if none).

        Returns the log density that each ladder gains, and the new `last`.
        """
        gain, last = np.zeros(len(last)), last.copy()
        for group, energy in zip(levels["group"], levels["energy"], strict=True):
            gain -= math.log(self._spacing[group])
            if self._window[0] <= energy <= self._window[1]:
                first = self._log(self._open, group, energy - self._window[0])
                gain += np.where(
                    np.isnan(last[:, group]), first, self._log(self._gap, group, energy - last[:, group])
                )
                last[:, group] = energy
        return gain, last

    def close(self, last: Floats) -> Floats:
        """The log probability that no further level follows."""
        low, high = self._window
        return sum(
            np.where(
                np.isnan(end), self._log(self._empty, g, high - low), self._log(self._open, g, high - end)
            )
            for g, end in enumerate(last.T)
        ) + np.zeros(len(last))

    def start(self) -> Floats:
        return np.full((1, len(self._spacing)), np.nan)

    def log_density(self, levels: Levels) -> float:
        gain, last = self.extend(self.start(), levels)
        return float((gain + self.close(last))[0])

    def _log(self, table: Floats, group: int, distance: Floats | float) -> Floats:
        return np.log(np.interp(distance / self._spacing[group], _SPACINGS, table[group]))


def deviance(x: Floats) -> tuple[Floats, Floats]:
    """Eq. 6: a residual whose square is -2 ln(x exp(-x²/2)) up to a constant, and its derivative.

    That is the law of a Wigner spacing in units of its mode, and of the logarithm of a Porter-Thomas amplitude.
    """
    x = np.where(np.abs(x - 1) < _NEAR_MODE, 1 + _NEAR_MODE, x)
    residual = np.copysign(np.sqrt(x * x - 1 - 2 * np.log(x)), x - 1)
    return residual, (x - 1 / x) / residual


def _tail(masses: Floats) -> Floats:
    """What lies beyond each point, by the trapezoid rule."""
    return np.cumsum(masses[:, ::-1], axis=1)[:, ::-1] - masses / 2
