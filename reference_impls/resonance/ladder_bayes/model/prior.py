"""What the average parameters say of a ladder before any data: Wigner, Porter-Thomas, and capture widths."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance import PARAMETERS, Floats, Ladder, Measurement, ResonanceData, instrument_width

Levels = NDArray[np.void]  # the search's levels, in arrays of a `LevelPrior`'s `dtype`

FAR = -1  # the region of the levels that stand for all those beyond the margins
VARIED = (*PARAMETERS, "further_amplitudes")

_FIRST_AMPLITUDE = 0.7  # of a new level in each further channel, in its σ: about the median
_SPACINGS = np.arange(8192) * 0.02  # in mean spacings: fine beside Wigner's surmise, and longer than any gap
_LEAST_MASS = 1e-14  # of a gap, above the rounding of the Fourier transform
_CLOSE = 0.3  # of Wigner's mode: closer neighbours repel enough to move their energies
_BLUR_POINTS = 50  # at which the instrument's width is tabulated
_TRACES = np.geomspace(1e-4, 3e-2, 6)  # atoms of an impurity for each of the sample's, all as likely
_STAND_OFF, _CLEAR_OF_ZERO = 1.5, 0.1  # a stand-in's distance from the middle and from 0 eV, in half ranges
_COUNTS = 0.2  # of the strongest group's strength function
_LEAST_RATIO, _FAR_TAIL = 1e-12, 1000.0  # in mean widths: where the Porter-Thomas law would underflow
_NEAR_MODE = 1e-4  # within this of 1, the deviance's slope is 0/0


class LevelPrior:
    """The prior of the levels' widths. `impure` is the chance that the sample holds a trace that is not described."""

    def __init__(self, data: ResonanceData, impure: float = 0.0) -> None:
        self.data, self._impure, averages = data, impure, data.averages
        self._energies = np.geomspace(*data.level_range, _BLUR_POINTS)
        self._blur = instrument_width(data, self._energies)
        self.groups = range(len(averages))
        self.spacing, self._reduced, self.capture_dof = np.array(
            [(group.spacing, group.reduced_neutron_width, group.capture_dof) for group in averages]
        ).T
        self.expected = float(np.sum(np.ptp(data.level_range) / self.spacing))  # levels, margins included
        one_of_each = (group.levels([1.0], 0.0) for group in averages)
        self._typical = typical = Ladder.joined(*one_of_each)
        self.capture_width, self.further_widths = typical.capture_width, typical.further_widths
        self.place = typical.nuclide
        self.abundance = data.abundance(typical) / data.abundance(typical).max()
        self.weight = self.abundance * data.spin_weight(typical)  # how much a group's Γn shows
        self.channels = self.further_widths.shape[1]
        # `group` indexes the data's averages, and `further` holds amplitudes in units of their σ.
        widths = [(name, float) for name in PARAMETERS]
        self.dtype = np.dtype(
            [
                ("region", int),
                ("group", int),
                ("stands_for", float),
                *widths,
                ("further", float, (self.channels,)),
            ]
        )

    def levels(self, group: int | NDArray[np.intp], energy: Floats, neutron_width: Floats | float) -> Levels:
        """New levels, whose other widths are typical."""
        levels = np.zeros(len(energy), self.dtype)
        levels["group"], levels["energy"], levels["neutron_width"] = group, energy, neutron_width
        levels["capture_width"], levels["further"] = self.capture_width[group], _FIRST_AMPLITUDE
        return levels

    def strongest(self, energy: Floats) -> Levels:
        """Levels of the mean width, in the group that shows most at the first of these energies."""
        each = self.levels(np.array(self.groups), np.full(len(self.groups), energy[0]), 0.0)
        levels = self.levels(int(np.argmax(self.weight * self.mean_width(each))), energy, 0.0)
        levels["neutron_width"] = self.mean_width(levels)
        return levels

    def stand_ins(self) -> Levels:
        """Eq. 13: a level on either side for each group that counts, in place of all its levels beyond the margins."""
        data, (low, high) = self.data, self.data.level_range
        if not data.allowances.scattering:
            return np.empty(0, self.dtype)
        half = max(high - data.window[1], data.window[0] - low) + np.ptp(data.window) / 2
        energy = np.mean(data.window) + _STAND_OFF * half * np.array([-1, 1])
        if energy[0] < _CLEAR_OF_ZERO * half:
            energy[0] = min(energy[0], -_CLEAR_OF_ZERO * half)
        levels = np.concatenate([self.levels(group, energy, 0.0) for group in self.groups])
        levels["region"], levels["stands_for"] = FAR, _STAND_OFF**2 * half / self.spacing[levels["group"]]
        levels["neutron_width"] = self.mean_width(levels)
        strength = (levels["neutron_width"] * self.weight[levels["group"]])[1::2]
        is_wanted = strength > _COUNTS * strength.max()
        if data.known is not None:  # which may list them
            is_wanted &= ~np.isin(self.place, data.known.nuclide[~data.known.inside(data.level_range)])
        return levels[is_wanted.repeat(2)]

    def of(self, ladder: Ladder) -> Levels:
        """The inverse of `ladder`."""
        levels, labels = np.zeros(len(ladder), self.dtype), self._typical.labels()
        levels["group"] = [labels.index(label) for label in ladder.labels()]
        for name in PARAMETERS:
            levels[name] = getattr(ladder, name)
        widths, means = ladder.widths_in(self.channels), self.further_widths[levels["group"]]
        levels["further"] = np.sign(widths) * np.sqrt(np.abs(widths) / np.where(means > 0, means, 1))
        return levels

    def ladder(self, levels: Levels) -> Ladder:
        group, typical, amplitudes = levels["group"], self._typical, levels["further"]
        return Ladder(
            levels["energy"],
            typical.l[group],
            typical.j[group],
            levels["neutron_width"],
            levels["capture_width"],
            self.further_widths[group] * amplitudes * np.abs(amplitudes) if self.channels else (),
            typical.nuclide[group],
            typical.sequence[group],
        )

    def parameters(self, levels: Levels) -> Floats:
        """Those that the model varies, in its order and units."""
        further = np.sqrt(self.further_widths[levels["group"]]) * levels["further"]
        return np.concatenate([*(levels[name] for name in PARAMETERS), further.T.ravel()])

    def mean_width(self, levels: Levels) -> Floats:
        """The mean Γn of each level's group at its energy."""
        group, widths = levels["group"], np.zeros(len(levels))
        l, place = self._typical.l[group], self._typical.nuclide[group]
        for index in set(place.tolist()):
            penetrability = self.data.nuclides[index].penetrability(l, levels["energy"])
            np.multiply(2 * penetrability, self._reduced[group], out=widths, where=place == index)
        return np.where(levels["stands_for"] > 0, levels["stands_for"] * widths, widths)

    def commonness(self, level: np.void) -> Floats:
        """For each group, how many of its levels look as strong as this one: per eV, and per unit of ln Γn."""
        strength = level["neutron_width"] * self.weight[level["group"]]
        return self._commonness(np.array([level["energy"]]), np.array([[strength]]))[:, 0, 0]

    def group_share(self, levels: Levels) -> Floats:
        """The probability of each level's group, from its strength alone."""
        strength = levels["neutron_width"] * self.weight[levels["group"]]
        commonness = self._commonness(levels["energy"], strength[:, None])[..., 0]
        return commonness[levels["group"], np.arange(len(levels))] / commonness.sum(axis=0)

    def _commonness(self, energy: Floats, strength: Floats) -> Floats:
        """The same for rows of weighted widths, each row at one energy. The first axis is the group."""
        typical = self.levels(np.repeat(self.groups, len(energy)), np.tile(energy, len(self.groups)), 0.0)
        mean = self.mean_width(typical).reshape(len(self.groups), len(energy), 1) * self.weight[:, None, None]
        ratio = np.clip(strength / mean, _LEAST_RATIO, _FAR_TAIL)
        return np.sqrt(ratio / (2 * np.pi)) * np.exp(-ratio / 2) / self.spacing[:, None, None]

    def foreign_share(self, levels: Levels) -> Floats:
        """Eq. 19: the probability that each level is an impurity's, whose strong levels look like weak ones."""
        strength = (levels["neutron_width"] * self.weight[levels["group"]])[:, None] / np.append(1, _TRACES)
        own, *traces = self._commonness(levels["energy"], strength).sum(axis=0).T
        foreign = self._impure * np.mean(traces, axis=0) * (levels["region"] != FAR)
        return foreign / (own + foreign)

    def own_share(self, levels: Levels) -> Floats:
        """The probability that each is neither that nor some flaw in the shape of a stronger level that hides it."""
        strength = self.strength(levels)
        hidden = (self.overlap(levels) * (strength > strength[:, None])).max(axis=1, initial=0)
        return (1 - self.foreign_share(levels)) * (1 - self._impure * hidden)

    def strength(self, levels: Levels) -> Floats:
        """Each level's Γn, times the relative abundance of its nuclide."""
        return levels["neutron_width"] * self.abundance[levels["group"]]

    def capture_shift(self, levels: Levels) -> Floats:
        """ln(Γγ / its group's stated mean) of each level."""
        return np.log(levels["capture_width"] / self.capture_width[levels["group"]])

    def further_width(self, levels: Levels) -> Floats:
        """The sum of each level's further widths, without their signs."""
        return np.vecdot(self.further_widths[levels["group"]], levels["further"] ** 2)

    def reach(self, levels: Levels) -> Floats:
        """How wide each level looks (eV). Of one outside the window, only a wing is seen."""
        energy = levels["energy"]
        natural = (
            levels["neutron_width"]
            + levels["capture_width"]
            + np.abs(energy - energy.clip(*self.data.window))
        )
        if self.channels:
            natural += self.further_width(levels)
        return np.hypot(np.interp(energy, self._energies, self._blur), natural / 2)

    def overlap(self, levels: Levels) -> Floats:
        """A row for each level: the height there of every level's profile, whose top is 1."""
        distance = (levels["energy"] - levels["energy"][:, None]) / self.reach(levels)
        return np.exp(-(distance**2) / 2)

    def close_gaps(self, levels: Levels) -> Floats:
        """The matrix that gives the spacings of neighbours close enough to repel, in units of Wigner's mode."""
        members = (np.eye(len(levels))[levels["group"] == group] for group in self.groups)
        modes = self.spacing * np.sqrt(2 / np.pi)
        gaps = np.vstack([np.diff(rows, axis=0) / mode for rows, mode in zip(members, modes, strict=True)])
        return gaps[gaps @ levels["energy"] < _CLOSE]


class SpacingPrior:
    """The density of the energies of the visible levels in a window, Eqs. 4 and 5.

    Each group is a stationary Wigner sequence, from which the share `invisible` is too weak to see. Summing
    over those levels lets a long gap be cheap. Levels outside the window count as uncorrelated.
    """

    def __init__(self, window: tuple[float, float], spacing: Floats, invisible: Floats) -> None:
        self._window, self._spacing = window, spacing
        counts, step = np.ptp(window) / spacing, _SPACINGS[1]
        self.expected = float(counts.sum()), float(counts @ (1 - invisible))  # levels in all, and visible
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


def apparent_width(data: ResonanceData, measurement: Measurement, energy: Floats) -> Floats:
    """How wide (1σ, eV) a narrow level at each energy looks in one measurement, whose channels count too."""
    points = measurement.setup.energy
    channel = np.interp(energy, points, np.gradient(points)) if len(points) > 1 else 0.0
    return np.hypot(
        instrument_width(replace(data, measurements=(measurement,)), energy), channel / np.sqrt(12)
    )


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
