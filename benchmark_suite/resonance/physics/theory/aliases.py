"""What narrow resonances leave on a lattice too coarse for them.

Equation numbers are those of docs/methods/doppler.md.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Numbers

from .sums import Complexes, level_sum
from .wave import Poles, WaveLevels, WavePoints

MARGIN = 10.0  # steps beyond some nodes within which poles count. The kernel hides those farther out
_LEAST_ALIAS = 1e-14  # the factor of Eq. 4 below which a pole needs no correction
_RING = 1e-3  # the radius of Eq. 6, in clearances. Four points then give a residue to 1e-12, and two to 1e-6
_FOUR, _TWO = _RING * np.array([[1j], [-1j], [1], [-1]]), _RING * np.array([[1j], [-1j]])
_AT_ONCE = 256  # poles, whose arrays fit in a core's cache
_MOST_BATCHES = 16  # each takes a pass over all the levels


class Aliases(NamedTuple):
    """The sum over the poles z of one wave in Eq. 4.

    `coefficients` has the axes of a wave's jets, then the pole, and then the power of 1/(E - z): derivatives have two.
    """

    pole: Complexes
    coefficients: Complexes

    @classmethod
    def of(
        cls, levels: WaveLevels, poles: Poles, step: float, partials: int, also: Floats
    ) -> tuple[Aliases, Floats]:
        """For a lattice of this step (√eV). Also returns the wave's jets at the energies `also`, which saves a pass."""
        narrow = np.sqrt(poles.energy).imag > step / np.pi * np.log(_LEAST_ALIAS)
        poles = poles if narrow.all() else poles.chosen(narrow)
        size = max(_AT_ONCE, len(poles.energy) // _MOST_BATCHES + 1)
        coefficients, jets = _residues(levels, poles.chosen(slice(size)), step, partials, also)
        if len(poles.energy) > size:
            parts = (poles.chosen(slice(i, i + size)) for i in range(size, len(poles.energy), size))
            others = (_residues(levels, part, step, partials, also[:0])[0] for part in parts)
            coefficients = np.concatenate([coefficients, *others], axis=2)
        return cls(poles.energy, coefficients), jets

    def near(self, low: float, high: float) -> Aliases:
        """Those of the poles between two energies (eV)."""
        (kept,) = ((self.pole.real > low) & (self.pole.real < high)).nonzero()
        return Aliases(self.pole[kept], self.coefficients.take(kept, axis=2))

    def at(self, energy: Floats, sign: Floats) -> Floats:
        """The sum at the nodes of these energies and signs."""
        has_derivatives = (
            self.coefficients.shape[1] > 1
        )  # then the rows cost more than the poles, near or far
        sums = (
            self._terms(slice(None), energy) if has_derivatives else level_sum(self._terms, self.pole, energy)
        )
        return np.multiply(sums, sign, out=sums)

    def _terms(self, poles: Indices | slice, energy: Numbers) -> Floats:
        coefficients = np.ascontiguousarray(self.coefficients[:, :, poles])
        basis = np.empty((len(energy), *coefficients.shape[2:]), complex)
        simple = np.reciprocal(energy[:, None] - self.pole[poles].conj(), out=basis[..., 0])
        if basis.shape[2] > 1:
            np.multiply(simple, simple, out=basis[..., 1])
        # Seen as pairs of real numbers, a product with the conjugate is the real part of the plain product.
        (partials, rows), size = coefficients.shape[:2], 2 * basis[0].size
        sums = (
            coefficients.view(float).reshape(partials * rows, size)
            @ basis.view(float).reshape(len(energy), size).T
        )
        return sums.reshape(partials, rows, len(energy))


def _residues(
    levels: WaveLevels, poles: Poles, step: float, partials: int, also: Floats
) -> tuple[Complexes, Floats]:
    """Eq. 6: a mean over a small ring around each pole, and over its mirror image."""
    directions, wave = _TWO if levels.varied else _FOUR, levels.wave
    ring = poles.energy + poles.clearance * directions
    start, middle = len(also), len(also) + ring.size
    scale = np.empty((len(wave.scale), middle + ring.size))
    scale[:, :start] = wave.scale[:, None]
    scale[:, start:] = (wave.identity * wave.scale).take(
        np.concatenate([poles.group] * 2 * len(ring)), axis=1
    )
    energy = np.concatenate([also, ring.ravel(), ring.ravel().conj()])
    jets = levels.jets(WavePoints(energy, _conjugates(start, ring.size), scale), partials)

    samples = jets[..., middle:].conj()
    samples += jets[..., start:middle]
    samples = samples.reshape(*jets.shape[:2], *ring.shape)
    radius = ring - poles.energy
    samples *= radius * np.exp(np.sqrt(ring) * (-1j * np.pi / step)) / len(ring)
    coefficients = np.empty((*jets.shape[:2], len(poles.energy), 2 if levels.varied else 1), complex)
    np.add.reduce(samples, 2, out=coefficients[..., 0])
    if levels.varied:
        samples *= radius
        np.add.reduce(samples, 2, out=coefficients[..., 1])
    return coefficients, jets[..., :start].real


@lru_cache(maxsize=64)
def _conjugates(real: int, others: int) -> Indices:
    """Where each energy's conjugate stands, among real energies, complex ones, and the conjugates of those."""
    places = np.arange(real + 2 * others)
    return np.concatenate([places[:real], places[real + others :], places[real : real + others]])
