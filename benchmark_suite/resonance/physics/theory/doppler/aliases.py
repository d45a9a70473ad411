"""What narrow resonances leave on a lattice too coarse for them: Eqs. 4 and 6."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Numbers
from benchmark_suite.resonance.physics.theory.sums import Complexes, level_sum
from benchmark_suite.resonance.physics.theory.wave import Poles, Wave, WaveLevels, WavePoints

_DEEPEST = -math.log(1e-14) / math.pi  # steps below the axis, at which a pole's factor in Eq. 4 is 1e-14
_RING = 1e-3  # the radius of Eq. 6, in clearances. Four points then give a residue to 1e-12, and two to 1e-6
_FOUR, _TWO = _RING * np.array([[1j], [-1j], [1], [-1]]), _RING * np.array([[1j], [-1j]])
_AT_ONCE = 256  # poles, whose arrays fit in a core's cache
_MOST_BATCHES = 16  # each takes a pass over all the levels
_NO_ENERGIES = np.empty(0)


class Aliases(NamedTuple):
    """The sum over the poles z of one wave in Eq. 4.

    `coefficients` has the axes of a wave's jets, then the pole, and then the a₁ and any a₂ of Eq. 6, which multiply
    1/(E - z) and its square.
    """

    pole: Complexes
    coefficients: Complexes

    @staticmethod
    def of(levels: WaveLevels, poles: Poles, step: float, partials: int, polish: bool) -> Aliases:
        """For a lattice of this step (√eV). To `polish` is to keep a₂, which makes up for the error of a pole."""
        return aliases_and_values(levels, poles, step, partials, polish, _NO_ENERGIES)[0]

    def near(self, low: float, high: float) -> Aliases:
        """Those of the poles between two energies (eV)."""
        (kept,) = ((self.pole.real > low) & (self.pole.real < high)).nonzero()
        return Aliases(self.pole[kept], self.coefficients.take(kept, axis=2))

    def at(self, energy: Floats, sign: Floats) -> Floats:
        """The sum at the nodes of these energies (eV) and signs."""
        if self.coefficients.shape[1] > 1:  # the rows of derivatives cost more than the poles, near or far
            sums = self._terms(slice(None), energy)
        else:
            sums = level_sum(self._terms, self.pole, energy)
        return np.multiply(sums, sign, out=sums)

    def _terms(self, poles: Indices | slice, energy: Numbers) -> Floats:
        """Re Σ a / (E - z)^p over some poles, as one product of real matrices.

        A complex number is two real ones in memory, and their scalar product with those of b* is Re(ab).
        """
        coefficients = np.ascontiguousarray(self.coefficients[:, :, poles])
        partials, rows, count, powers = coefficients.shape
        conjugates = np.empty((len(energy), count, powers), complex)
        simple = np.reciprocal(energy[:, None] - self.pole[poles].conj(), out=conjugates[..., 0])
        if powers > 1:
            np.multiply(simple, simple, out=conjugates[..., 1])
        left = coefficients.view(float).reshape(partials * rows, 2 * count * powers)
        right = conjugates.view(float).reshape(len(energy), 2 * count * powers)
        return (left @ right.T).reshape(partials, rows, len(energy))


def aliases_and_values(
    levels: WaveLevels, poles: Poles, step: float, partials: int, polish: bool, energy: Floats
) -> tuple[Aliases, Floats]:
    """`Aliases.of`, and the wave's jets at some real energies (eV) from the same pass over its levels."""
    narrow = np.sqrt(poles.energy).imag > -_DEEPEST * step
    poles = poles if narrow.all() else poles.chosen(narrow)
    powers = 2 if polish or levels.varied else 1
    size = max(_AT_ONCE, len(poles.energy) // _MOST_BATCHES + 1)
    coefficients, values = _residues(levels, poles.chosen(slice(size)), step, partials, powers, energy)
    if len(poles.energy) > size:
        batches = (poles.chosen(slice(i, i + size)) for i in range(size, len(poles.energy), size))
        others = (_residues(levels, batch, step, partials, powers, _NO_ENERGIES)[0] for batch in batches)
        coefficients = np.concatenate([coefficients, *others], axis=2)
    return Aliases(poles.energy, coefficients), values


def _residues(
    levels: WaveLevels, poles: Poles, step: float, partials: int, powers: int, energy: Floats
) -> tuple[Complexes, Floats]:
    """Eq. 6, and the jets at some real energies. A ring has a row for each of its points, and a column a pole."""
    ring = poles.energy + poles.clearance * (_TWO if levels.varied else _FOUR)
    jets = levels.jets(_points(levels.wave, energy, ring, poles.group), partials)
    start, middle = len(energy), len(energy) + ring.size  # of the rings, and of their mirror images

    summands = jets[..., middle:].conj()  # H̄
    summands += jets[..., start:middle]  # H
    summands = summands.reshape(*jets.shape[:2], *ring.shape)
    radius = ring - poles.energy
    summands *= radius * np.exp(np.sqrt(ring) * (-1j * np.pi / step)) / len(ring)
    coefficients = np.empty((*jets.shape[:2], len(poles.energy), powers), complex)
    np.add.reduce(summands, 2, out=coefficients[..., 0])
    if powers > 1:
        summands *= radius
        np.add.reduce(summands, 2, out=coefficients[..., 1])
    return coefficients, jets[..., :start].real


def _points(wave: Wave, energy: Floats, ring: Complexes, group: Indices) -> WavePoints:
    """Real energies, the rings, and their mirror images. On a ring only its pole's own spin group counts."""
    scale = np.empty((len(wave.scale), len(energy) + 2 * ring.size))
    scale[:, : len(energy)] = wave.scale[:, None]
    scale[:, len(energy) :] = (wave.identity * wave.scale).take(
        np.concatenate([group] * 2 * len(ring)), axis=1
    )
    points = np.concatenate([energy, ring.ravel(), ring.ravel().conj()])
    return WavePoints(points, _conjugates(len(energy), ring.size), scale)


@lru_cache(maxsize=64)
def _conjugates(real: int, others: int) -> Indices:
    """Where each energy's conjugate stands, among real energies, complex ones, and the conjugates of those."""
    places = np.arange(real + 2 * others)
    return np.concatenate([places[:real], places[real + others :], places[real : real + others]])
