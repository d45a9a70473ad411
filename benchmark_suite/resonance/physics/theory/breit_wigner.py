"""Single- and multi-level Breit-Wigner cross sections as ENDF-102 defines them, their derivatives and poles.

Equation numbers are those of docs/methods/cross-sections.md.
"""

from functools import cached_property

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Numbers

from .poles import iterate
from .sums import Complexes, level_sum, weighted
from .wave import PARTIAL_OF, LevelChange, Partial, Poles, WaveLevels, WavePoints


class SingleLevels(WaveLevels):
    """Levels that interfere with hard-sphere scattering, and with nothing else."""

    interfere = False

    def _evaluate(
        self, points: WavePoints, value: Complexes, slopes: list[tuple[LevelChange, Complexes]]
    ) -> list[Complexes]:
        wave, energy = self.wave, points.energy
        penetrabilities = [barrier.penetrability for barrier in wave.barriers(energy)]
        neutron = penetrabilities[0]
        flux = points.scale * neutron

        # Eq. 15. Each cross section sums γn² / |d|² times a level's `parts`, with these factors.
        factor = np.zeros((len(value), len(self._parts), len(energy)), energy.dtype)
        factor[Partial.CAPTURE, 0] = 1
        for index, channel in enumerate(wave.channels):
            if channel.reaction in PARTIAL_OF:
                factor[PARTIAL_OF[channel.reaction], 1 + index] = penetrabilities[index]
        strength = self.members * self._reduced[0]
        weights = (self._parts[:, None] * strength).reshape(-1, len(self.level))

        def terms(levels: Indices | slice, energy: Numbers) -> Complexes:
            near, squared = self._resonances(levels, energy)
            return np.concatenate([weighted(strength[:, levels], near), weights[:, levels] @ squared])

        sums = level_sum(terms, self._alone, energy).reshape(1 + len(self._parts), len(strength), len(energy))
        amplitude, squares = sums[0], sums[1:]  # W, and the sums that `factor` multiplies
        linear = flux * (-1j * self.rotation(0, energy))
        coherent: Complexes | float = 0.0
        if self.interfere:  # Eq. 16: the levels' elastic amplitudes are summed before they are squared
            factor[Partial.TOTAL, 1] = -neutron
            coherent = flux * neutron * points.mirrored(amplitude)
        value[:] = (factor * (flux * squares).sum(axis=1)).sum(axis=1)
        value[Partial.TOTAL] += ((linear + coherent) * amplitude).sum(axis=0)
        if slopes:
            self._differentiate(energy, linear + 2 * coherent, flux, factor, slopes)
        return [(linear * amplitude).sum(axis=0)]

    def _differentiate(
        self,
        energy: Numbers,
        linear: Complexes,
        flux: Numbers,
        factor: Numbers,
        slopes: list[tuple[LevelChange, Complexes]],
    ) -> None:
        """A level's term is γn² (`linear` / d + `flux` × `factor` · parts / |d|²), with `linear` only in the total."""
        varied, barriers = slice(self.varied), self.wave.barriers(energy)
        group, strength = self.group[varied], self._reduced[0, varied, None]
        near, squared = self._resonances(varied, energy)
        squared = squared * flux[group]
        by_strength = (self._parts[:, varied].T @ factor) * squared + 0j
        by_denominator = -2 * by_strength * near
        by_strength[Partial.TOTAL] += linear[group] * near
        by_denominator[Partial.TOTAL] -= linear[group] * near * near
        by_denominator *= strength
        by_part = factor[:, :, None] * (strength * squared)

        own, zero = self.at_levels[0], np.zeros(len(self.level))
        own_shift, drift = (zero + own.shift)[varied, None], (zero + own.shift_slope)[varied, None]
        for change, rows in slopes:
            rows[:] = by_denominator * (change.energy * (1 + strength * drift) - 0.5j * change.capture_width)
            rows += by_part[:, 0] * (0.5 * change.capture_width)
            for index, slope in change.amplitudes.items():
                by_reduced = by_part[:, 1 + index] - by_denominator * (1j * barriers[index].penetrability)
                if not index:
                    by_reduced += by_strength + by_denominator * (own_shift - barriers[0].shift)
                rows += by_reduced * (2 * self.amplitude[index, varied, None] * slope)

    def poles(self, low: float, high: float) -> Poles:
        own = self.near(self._alone, low, high)
        reduced, centre = self._reduced[:, own], self._centre[own]

        def newton(energy: Complexes, level: Indices) -> Complexes:
            """Each pole is the zero of its own level's denominator."""
            barriers = self.wave.barriers(energy)
            value = centre[level] - energy - reduced[0, level] * barriers[0].shift
            slope = -1 - reduced[0, level] * barriers[0].shift_slope
            for width, barrier in zip(reduced[:, level], barriers, strict=True):
                value = value - 1j * width * barrier.penetrability
                slope = slope - 1j * width * barrier.penetrability * barrier.log_slope
            return value / slope

        return iterate(newton, self._alone[own], self.group[own])

    @cached_property
    def _reduced(self) -> Floats:
        return self.amplitude**2

    @cached_property
    def _parts(self) -> Floats:
        """Γγ/2, and then γ² in each channel."""
        return np.vstack([self.damping / 2, self._reduced])

    @cached_property
    def _centre(self) -> Complexes:
        """The constant part of each level's denominator. Its shift is zero at its own energy."""
        return self.level + self._reduced[0] * self.at_levels[0].shift

    @cached_property
    def _alone(self) -> Complexes:
        """Each level's pole, if its widths were constant."""
        half_widths = (
            width * barrier.penetrability
            for width, barrier in zip(self._reduced, self.at_levels, strict=True)
        )
        return self.level - 1j * sum(half_widths)

    def _resonances(self, levels: Indices | slice, energy: Numbers) -> tuple[Complexes, Numbers]:
        """1/d and 1/|d|² of Eq. 14, with a row for each level."""
        barriers = self.wave.barriers(energy)
        reduced = self._reduced[:, levels, None]
        centre = self._centre[levels, None]
        offset = centre.real - energy
        if self.wave.channels[0].l:
            offset -= reduced[0] * barriers[0].shift
        half_width = reduced[0] * barriers[0].penetrability - centre.imag
        for width, barrier in zip(reduced[1:], barriers[1:], strict=True):
            half_width += width * barrier.penetrability
        squared = np.reciprocal(offset * offset + half_width * half_width)
        return (offset + 1j * half_width) * squared, squared


class MultiLevels(SingleLevels):
    """Levels that also interfere with each other, in elastic scattering alone."""

    interfere = True
