"""Reich-Moore cross sections with any channels, their derivatives, and their poles.

Equation numbers are those of docs/methods/cross-sections.md. `plain.py` has the same physics without the haste.
Matrices over the channels take the first two axes of an array, so that the rest can be long.
"""

from functools import cached_property, reduce

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Barrier, Numbers

from .poles import aberth
from .sums import Complexes, level_sum, weighted
from .wave import PARTIAL_OF, LevelChange, Partial, Poles, WaveLevels, WavePoints


class ReichMooreLevels(WaveLevels):
    """Levels that interfere through all their channels."""

    def _evaluate(
        self, points: WavePoints, value: Complexes, slopes: list[tuple[LevelChange, Complexes]]
    ) -> list[Complexes]:
        values, pulls = self._by_entrance(points, len(value), with_pulls=bool(slopes))
        value[:] = reduce(np.add, values)
        if slopes:
            self._differentiate(points.energy, reduce(np.add, pulls), slopes)
        return [each[Partial.TOTAL] for each in values]

    def _by_entrance(
        self, points: WavePoints, partials: int, with_pulls: bool
    ) -> tuple[list[Complexes], list[Complexes]]:
        """What each elastic channel adds to the cross sections, and to G of Eq. 12."""
        wave, energy = self.wave, points.energy
        barriers = wave.barriers(energy)
        r_matrix = self._r_matrix(energy)
        inverse = _inverse_of_one_minus(r_matrix * self._outgoing(barriers, energy)[:, None])  # Y, Eq. 8

        values, pulls = [], []
        for entrance in wave.entrances:
            flux, rotation = points.scale * barriers[entrance].penetrability, self.rotation(entrance, energy)
            row = _product(inverse[entrance, None], r_matrix)[0]  # of W
            mirrored = flux * points.mirrored(row)
            # The spin groups share their barriers and their phase, so they are summed first.
            direct, squared = np.add.reduce(flux * row[entrance]), np.add.reduce(mirrored * row, 1)
            values.append(self._reactions(direct, squared, barriers, rotation, partials))
            if with_pulls:  # dW = Y dR Yᵀ, so a row of Y takes the place of each element of W's
                direct, squared = flux * inverse[entrance], 2 * mirrored[:, None] * inverse
                factor = self._reactions(direct, squared, barriers, rotation, partials)
                pulls.append(inverse[entrance, :, None] * factor[:, None])
        return values, pulls

    def _reactions(
        self,
        direct: Complexes,
        squared: Complexes,
        barriers: list[Barrier],
        rotation: Complexes,
        partials: int,
    ) -> Complexes:
        """Eq. 11 for each `Partial`, from the term in W_nn and, for each channel c, that in W̄_nc W_nc."""
        reactions = np.zeros((partials, *direct.shape), complex)
        total, capture = reactions[Partial.TOTAL], reactions[Partial.CAPTURE]
        np.multiply(direct, -1j, out=capture)
        np.multiply(capture, rotation, out=total)
        for channel, barrier, own in zip(self.wave.channels, barriers, squared, strict=True):
            leaving = barrier.penetrability * own
            capture -= leaving  # it is what does not leave by a channel
            if channel.reaction in PARTIAL_OF:
                reactions[PARTIAL_OF[channel.reaction]] += leaving
        return reactions

    def _differentiate(
        self, energy: Numbers, pull: Complexes, slopes: list[tuple[LevelChange, Complexes]]
    ) -> None:
        """Eq. 13, from G."""
        count, channels = self.varied, len(self.amplitude)
        gamma, near = self.amplitude[:, :count], np.reciprocal(self.level[:count, None] - energy)
        pull = (pull + pull.swapaxes(1, 2)).reshape(
            len(pull), channels, channels * len(self.members), len(energy)
        )
        coupled = weighted((gamma[:, None] * self.members[:, :count]).reshape(-1, count).T, pull)
        for change, rows in slopes:
            shift = change.energy - 0.5j * change.capture_width
            moved = range(channels) if shift else change.amplitudes
            if not moved:
                rows[:] = 0
            for place, index in enumerate(moved):
                factor = change.amplitudes.get(index, 0.0)
                if shift:
                    factor = factor + (-0.5 * shift) * gamma[index, :, None] * near
                if place:
                    rows += coupled[:, index] * (factor * near)
                else:
                    np.multiply(coupled[:, index], factor * near, out=rows)

    def integrals(self, energy: Floats, weights: Floats, partials: int) -> Floats:
        """Eq. 13 is summed over the energies first, which takes linear time as a sum over levels does."""
        points = WavePoints(energy, None, self.wave.scale[:, None])
        value, pull = (reduce(np.add, each) for each in self._by_entrance(points, partials, with_pulls=True))
        sources = ((pull + pull.swapaxes(1, 2)) * weights).reshape(-1, len(energy))

        def terms(chosen: Indices | slice, level: Numbers) -> Complexes:
            near = np.reciprocal(level - energy[chosen, None])
            return np.array([sources[:, chosen] @ near, sources[:, chosen] @ (near * near)])

        level, gamma = self.level[: self.varied], self.amplitude[:, : self.varied]
        sums, is_bound = np.empty((2, len(sources), len(level)), complex), level.real < 0
        sums[..., is_bound] = terms(slice(None), level[is_bound])
        sums[..., ~is_bound] = level_sum(terms, energy.astype(complex), level[~is_bound])
        sums = sums.reshape(2, *pull.shape[:-1], len(level))
        over_d, over_d_squared = np.einsum("kpabgl,bl,gl->kpal", sums, gamma, self.members[:, : self.varied])
        by_level = -0.5 * (gamma * over_d_squared).sum(axis=1)

        rows = [(value @ weights)[:, None]]
        for change in self._changes:
            rows.append(by_level * (change.energy - 0.5j * change.capture_width))
            for index, slope in change.amplitudes.items():
                rows[-1] += over_d[:, index] * slope[:, 0]
        return np.hstack(rows).real

    def poles(self, low: float, high: float) -> Poles:
        reduced, channels = self.amplitude**2, len(self.amplitude)
        alone = self.level - np.add.reduce(reduced * self._outgoing(self.at_levels, self.energy))
        own = self.near(alone, low, high)

        def log_slope(energy: Complexes, r_matrix: Complexes, r_slope: Complexes) -> Complexes:
            """Eq. 7 of doppler.md: that of det(1 - RL)."""
            barriers, shape = self.wave.barriers(energy), (channels, channels, len(energy))
            r_matrix, r_slope = r_matrix.reshape(shape), r_slope.reshape(shape)
            outgoing, outgoing_slope = self._outgoing(barriers, energy), np.empty(shape[1:], complex)
            for index, (channel, barrier) in enumerate(zip(self.wave.channels, barriers, strict=True)):
                np.multiply(1j * barrier.penetrability, barrier.log_slope, outgoing_slope[index])
                if channel.boundary is not None:
                    outgoing_slope[index] += barrier.shift_slope
                if channel.external:
                    external, external_slope = channel.external.at(energy)
                    r_matrix[index, index] += external
                    r_slope[index, index] += external_slope
            change = r_slope * outgoing + r_matrix * outgoing_slope
            if channels == 1:
                return (change / (r_matrix * outgoing - 1))[0, 0]
            return -np.add.reduce(_inverse_of_one_minus(r_matrix * outgoing) * change.swapaxes(0, 1), (0, 1))

        return aberth(log_slope, self, self._weights, own, alone[own])

    @cached_property
    def _weights(self) -> Floats:
        """γ γ' of each level, with a row for each pair of channels and each group."""
        pairs = self.amplitude[:, None, None] * self.amplitude[:, None] * self.members
        return pairs.reshape(len(self.amplitude) ** 2 * len(self.members), len(self.level))

    def _r_matrix(self, energy: Numbers) -> Complexes:
        """Eq. 7, with further axes for the group and the energy."""

        def terms(levels: Indices | slice, energy: Numbers) -> Complexes:
            weights = self._weights[:, levels]
            if energy.dtype == complex:
                gap = self.level[levels, None] - energy
                return weighted(weights, np.reciprocal(gap, out=gap))
            # On the real axis real arithmetic does it in half the time.
            offset, half_width = self.energy[levels, None] - energy, self.damping[levels] / 2
            squared = offset * offset
            squared += (half_width * half_width)[:, None]
            result = np.empty((len(weights), len(energy)), complex)
            result.imag = (weights * half_width) @ np.reciprocal(squared, out=squared)
            result.real = weights @ np.multiply(offset, squared, out=offset)
            return result

        shape = len(self.amplitude), len(self.amplitude), len(self.members), len(energy)
        r_matrix = level_sum(terms, self.level, energy).reshape(shape)
        for index, channel in enumerate(self.wave.channels):
            if channel.external:
                r_matrix[index, index] += channel.external.at(energy)[0]
        return r_matrix

    def _outgoing(self, barriers: list[Barrier], energy: Numbers) -> Complexes:
        """L = S - B + iP, with a row for each channel."""
        outgoing = np.empty((len(barriers), len(energy)), complex)
        for row, channel, barrier in zip(outgoing, self.wave.channels, barriers, strict=True):
            np.multiply(barrier.penetrability, 1j, out=row)
            if channel.boundary is not None:
                row += barrier.shift - channel.boundary
        return outgoing


def _product(left: Complexes, right: Complexes) -> Complexes:
    """The product of matrices on the first two axes."""
    product = left[:, 0, None] * right[0]
    for index in range(1, len(right)):
        product += left[:, index, None] * right[index]
    return product


def _inverse_of_one_minus(matrix: Complexes) -> Complexes:
    """(1 - matrix)⁻¹ by Gauss-Jordan. No pivot is small near the real axis, except at the poles of the whole."""
    if len(matrix) == 1:
        return np.reciprocal(1 - matrix)
    result = -matrix
    for index in range(len(result)):
        result[index, index] += 1
    for index in range(len(result)):
        pivot = np.reciprocal(result[index, index])
        column = result[:, index].copy()
        column[index] = result[:, index] = 0
        result[index, index] = 1
        result[index] *= pivot
        result -= column[:, None] * result[index]
    return result
