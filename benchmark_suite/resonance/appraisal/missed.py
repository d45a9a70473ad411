"""The mean spacing and strength of one partial wave, from a list of levels that is not complete.

Complete ladders are drawn, and spoiled as a measurement spoils them, each by a different amount. A regression over
those that then look like the real list tells how far its count and its summed strength are from the means.
docs/evaluation-files.md has the method.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import erfc

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.ladder import MAX_LEVELS
from benchmark_suite.resonance.synthetic.experiment import wigner_sequence

MIN_LEVELS = 3
_LADDERS, _NEAREST = 2000, 300
_REDRAWS = 50  # of which doubtful levels exist

# The ranges from which each simulated measurement is drawn.
_THRESHOLD = 1e-4, 1.0  # of detection, over the listed levels' mean; even in its logarithm
_SIGNIFICANCE = 1.0, 8.0  # the same in units of the noise, where the levels' errors tell that
_GROWTH = 0.75, 2.5  # the power of the energy with which that threshold of gΓn rises
_NOISE = 0.25, 0.6  # the 1σ of a weak level's area, in thresholds
_SOFTNESS = 0.0, 0.4  # the 1σ of the threshold's logarithm from level to level, beside that noise
_BLUR = 0.0, 3.0  # instrument widths within which equal levels merge
_SHADOW = 0.0, 0.2  # the power of their ratio by which a stronger level hides a weaker one from further away
_INVENTED = 0.0, 0.06  # levels at the threshold that do not exist, for each that is listed
_MOST_MERGED = 1.5  # levels for each that is resolved
_LEAST_SEEN = 0.1  # share of the levels
_WELL_MEASURED = 0.25  # the quantile of the levels' errors that is taken for the noise
# The threshold may be as low as the second share of the first quantile of the levels.
_WEAKEST, _BELOW_WEAKEST = 0.05, 0.3
_EXTRAPOLATED = 1.0  # a leverage in the regression: twenty times that of a typical list

# What is compared: the shares of levels that are weaker than these, in mean strengths, and nearer to a neighbour
# than those, in instrument widths.
_WEAK, _NEAR = np.array([[0.003], [0.02], [0.1], [0.5]]), np.array([[1.0], [2.0], [4.0]])


class Corrected(NamedTuple):
    """A mean over endless ladders, with its relative 1σ. It `is_extrapolated` if no simulated list is like the real."""

    value: float
    relative_error: float
    is_extrapolated: bool


class Levels(NamedTuple):
    """Energies (eV), and for each what makes it visible: gΓn (eV) times its nuclide's abundance."""

    energy: Floats
    area: Floats


@dataclass(frozen=True, eq=False)
class Census:
    """The levels that were found of one partial wave, and how they were looked for.

    Args:
        found, existence: the levels, and the probability that each exists.
        error: the 1σ of each one's area, or 0.
        others: those of other waves and nuclides, which can hide them.
        grid: energies (eV) from one end of the window to the other.
        area_per_strength: there, the `area` of a level whose strength gΓn^l is 1 eV.
        resolution: there, the instrument's width (eV).
        densities, strengths: each spin group's share of the levels, and its mean strength over that of all.
    """

    found: Levels
    existence: Floats
    error: Floats
    others: Levels
    grid: Floats
    area_per_strength: Floats
    resolution: Floats
    densities: Floats
    strengths: Floats

    def strength(self, levels: Levels) -> Floats:
        """The gΓn^l (eV) of each."""
        return levels.area / np.interp(levels.energy, self.grid, self.area_per_strength)

    def corrected(self) -> tuple[Corrected, Corrected]:
        """How many levels such a window holds on average, and the sum of their strengths (eV)."""
        rng = np.random.default_rng(0)
        lists = [rng.random(len(self.existence)) < self.existence for _ in range(_REDRAWS)]
        listed = [Levels(*np.array(self.found)[:, kept]) for kept in lists if kept.sum() > 1]
        real = np.array([self._traits(levels) for levels in listed])
        traits, gains = map(np.array, zip(*(self._simulated(rng) for _ in range(_LADDERS)), strict=True))

        scale = traits.std(axis=0) + 1e-9
        nearest = np.linalg.norm((traits - real.mean(axis=0)) / scale, axis=1).argsort()[:_NEAREST]
        traits, gains = traits[nearest], gains[nearest]
        design, target = (
            np.column_stack([np.ones(len(each)), (each - traits.mean(axis=0)) / scale])
            for each in (traits, real)
        )
        inverse = np.linalg.pinv(design, rcond=1e-3)
        fit, leverage = inverse @ gains, float(np.sum((target.mean(axis=0) @ inverse) ** 2))
        scatter = ((gains - design @ fit) ** 2).sum(axis=0) / (_NEAREST - design.shape[1])

        logs = np.log([self._sums(levels) for levels in listed]) + target @ fit
        values, errors = np.exp(logs.mean(axis=0)), np.sqrt(scatter * (1 + leverage) + logs.var(axis=0))
        count, strength = map(Corrected, values.tolist(), errors.tolist(), [leverage > _EXTRAPOLATED] * 2)
        return count, strength

    @cached_property
    def _expected(self) -> tuple[float, float]:
        return self.existence.sum(), float(self.existence @ self.strength(self.found))

    def _sums(self, levels: Levels) -> tuple[float, float]:
        return len(levels.energy), self.strength(levels).sum()

    def _simulated(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """A list's traits, and the logarithms of the factors that take its `_sums` to their means."""
        listed, strength = self._expected
        room = np.exp(3 / np.sqrt(listed))  # several times the sampling error
        while True:
            threshold = self._threshold(rng)
            count = min(self._count(threshold) * _log_uniform(rng, 1 / room, _MOST_MERGED * room), MAX_LEVELS)
            complete = self._drawn(count, strength / count, rng)
            levels = self._visible(self._resolved(complete, rng), threshold, rng)
            if len(levels.energy) > 1:
                return self._traits(levels), np.log(np.divide((count, strength), self._sums(levels)))

    def _threshold(self, rng: np.random.Generator) -> Floats:
        """The least area that is found, on the grid."""
        growth, top = rng.uniform(*_GROWTH), self.grid[-1]
        to_top = (top / self.found.energy) ** growth
        noise, area = np.sort((self.error * to_top)[self.error > 0]), np.sort(self.found.area * to_top)
        low, high = np.multiply(_THRESHOLD, area.mean())
        if len(noise) >= MIN_LEVELS:
            low, high = np.multiply(_SIGNIFICANCE, noise[int(_WELL_MEASURED * len(noise))])
            # The listed levels were found, whatever their errors say.
            low, high = min(low, _BELOW_WEAKEST * area[int(_WEAKEST * len(area))]), min(high, area.mean())
        return _log_uniform(rng, low, high) * (self.grid / top) ** growth

    def _count(self, threshold: Floats) -> float:
        """About how many levels there must be, for the listed ones to pass the threshold."""
        listed, strength = self._expected
        even = np.linspace(self.grid[0], self.grid[-1], 20)
        count, least = listed, np.interp(even, self.grid, threshold / self.area_per_strength)
        for _ in range(4):
            count = listed / max(erfc(np.sqrt(least * count / strength / 2)).mean(), _LEAST_SEEN)
        return count

    def _drawn(self, count: float, mean: float, rng: np.random.Generator) -> Levels:
        places = [wigner_sequence(count * share, rng) / (count * share) for share in self.densities]
        energy = self.grid[0] + np.ptp(self.grid) * np.concatenate(places)
        means = mean * np.repeat(self.strengths, list(map(len, places)))
        strength = means * rng.normal(size=len(energy)) ** 2
        return Levels(energy, strength * np.interp(energy, self.grid, self.area_per_strength))

    def _visible(self, levels: Levels, threshold: Floats, rng: np.random.Generator) -> Levels:
        """Those that are measured above the threshold, and some that noise has made."""
        invented = rng.poisson(rng.uniform(*_INVENTED) * self._expected[0])
        energy = np.concatenate([levels.energy, rng.uniform(self.grid[0], self.grid[-1], invented)])
        scatter = rng.lognormal(0, rng.uniform(*_SOFTNESS), len(energy))
        least, count = scatter * np.interp(energy, self.grid, threshold), len(levels.energy)
        measured = levels.area + rng.uniform(*_NOISE) * least[:count] * rng.normal(size=count)
        area = np.concatenate([measured, least[count:]])
        return Levels(energy[area >= least], area[area >= least])

    def _resolved(self, levels: Levels, rng: np.random.Generator) -> Levels:
        """Of two neighbours that are too close, the stronger takes the other's area."""
        energy, area = np.hstack([levels, self.others])
        order = energy.argsort()
        energy, area = energy[order], area[order]
        ratio = np.maximum(area[1:] / area[:-1], area[:-1] / area[1:])
        reach = rng.uniform(*_BLUR) * np.interp(energy[1:], self.grid, self.resolution)
        (pairs,) = np.nonzero(np.diff(energy) < reach * ratio ** rng.uniform(*_SHADOW))
        is_falling = area[pairs] > area[pairs + 1]
        host = np.arange(len(energy))
        host[pairs + is_falling] = pairs + ~is_falling
        while (host != host[host]).any():
            host = host[host]
        area = np.bincount(host, area, len(host))
        is_kept = (area > 0) & (order < len(levels.energy))
        return Levels(energy[is_kept], area[is_kept])

    def _traits(self, levels: Levels) -> Floats:
        """What shows how much a list has lost: its weak levels and its close pairs, and their trend with energy."""
        strength = self.strength(levels)
        strength /= strength.mean()
        place = 2 * (levels.energy - self.grid[0]) / np.ptp(self.grid) - 1
        every = np.sort(np.concatenate([levels.energy, self.others.energy, [-np.inf, np.inf]]))
        own = every.searchsorted(levels.energy)
        gap = np.minimum(every[own + 1] - every[own], every[own] - every[own - 1])
        weak = np.exp(-strength / _WEAK)
        near = np.exp(-((gap / np.interp(levels.energy, self.grid, self.resolution) / _NEAR) ** 2))
        shares = np.vstack([weak, weak[1:] * place, near, near[-1] * weak[-2], place]).mean(axis=1)
        return np.array([*shares, np.log(len(strength)), np.log(strength.min())])


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
