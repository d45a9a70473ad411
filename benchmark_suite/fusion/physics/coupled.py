"""Fusion through coupled channels in the eigenchannel approximation.

The coupling matrix is diagonalised at the uncoupled barrier. Each eigenchannel then tunnels through its own
barrier, one partial wave at a time. Equations are those of docs/methods/coupled-channels.md.
"""

from dataclasses import astuple, dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.data import BarrierParameters

from .nuclei import E_SQUARED, HBAR_C, MB_PER_FM2, Nucleus
from .systematics import CollidingNuclei
from .tunnelling import RADII, fermi, partial_wave_sum, s_wave_barrier

DEPTH = 200.0  # MeV, of the Woods-Saxon well: enough to keep a pocket for every partial wave that matters


@dataclass(frozen=True)
class CollectiveMode:
    """Collective states of a nucleus, the first of which is its ground state.

    Args:
        excitation: each state's energy (MeV).
        deformation: by multipole, the matrix of the relative change in the nucleus's radius.
    """

    nucleus: Nucleus
    excitation: Floats
    deformation: dict[int, Floats]

    @classmethod
    def vibration(
        cls, nucleus: Nucleus, multipole: int, beta: float, energy: float, phonons: int
    ) -> "CollectiveMode":
        """Eq. 3: a harmonic vibrator whose first excited state lies at `energy` (MeV)."""
        raising = np.diag(np.sqrt(np.arange(1.0, phonons + 1)), -1)
        amplitude = beta / np.sqrt(4 * np.pi) * (raising + raising.T)
        return cls(nucleus, energy * np.arange(phonons + 1, dtype=float), {multipole: amplitude})

    @classmethod
    def rotation(
        cls, nucleus: Nucleus, beta2: float, beta4: float, energy: float, states: int
    ) -> "CollectiveMode":
        """Eq. 4: the ground band 0⁺, 2⁺, ... of a rigid rotor whose 2⁺ state lies at `energy` (MeV)."""
        cosine, weight = np.polynomial.legendre.leggauss(2 * states + 2)  # exact for these integrals
        spin = 2 * np.arange(states)
        legendre = np.polynomial.legendre.legvander(cosine, 2 * states + 2).T
        band = np.sqrt(spin + 0.5)[:, None] * legendre[spin]
        deformation = {
            k: beta * np.sqrt((2 * k + 1) / (4 * np.pi)) * (band * weight * legendre[k]) @ band.T
            for k, beta in ((2, beta2), (4, beta4))
        }
        return cls(nucleus, energy * spin * (spin + 1) / 6, deformation)


class Eigenchannel(NamedTuple):
    """Its `weight` in the ground state, and its `potential` (MeV) on RADII."""

    weight: float
    potential: Floats


class _Multipole(NamedTuple):
    """A term of Eq. 6's sum: `moment` (fm to the `order`) over r to the `order`."""

    moment: Floats
    order: int


@dataclass(frozen=True)
class CoupledSystem:
    """Two nuclei, the radius of their uncoupled barrier and their Woods-Saxon `diffuseness` (fm)."""

    projectile: Nucleus
    target: Nucleus
    barrier_radius: float
    diffuseness: float
    modes: tuple[CollectiveMode, ...] = ()

    @property
    def reduced_mass(self) -> float:
        """MeV."""
        return CollidingNuclei(self.projectile, self.target).reduced_mass

    @property
    def barrier(self) -> float:
        """The uncoupled height, MeV."""
        radius = np.asarray(self.barrier_radius)
        return float(self._coulomb(radius) + self._nuclear(radius))

    def parameters(self) -> BarrierParameters:
        """Of the eigenchannels' s-wave barriers, by their weights: Eq. 14 of docs/methods/barrier-bayes.md."""
        weight = np.array([channel.weight for channel in self.eigenchannels])
        barriers = [s_wave_barrier(channel.potential, self.reduced_mass) for channel in self.eigenchannels]
        height, radius, curvature = np.array([astuple(barrier) for barrier in barriers]).T
        width = np.sqrt(weight @ ((height - weight @ height) ** 2 + curvature**2 / 12))
        return BarrierParameters(weight @ height, np.sqrt(weight @ radius**2), weight @ curvature, width)

    def cross_section(self, energy: Floats) -> Floats:
        """Eq. 8: σ (mb) at centre-of-mass energies (MeV)."""
        waves = sum(
            channel.weight * partial_wave_sum(channel.potential, self.reduced_mass, energy)
            for channel in self.eigenchannels
        )
        return MB_PER_FM2 * np.pi * HBAR_C**2 / (2 * self.reduced_mass * energy) * waves

    @cached_property
    def eigenchannels(self) -> list[Eigenchannel]:
        """Eq. 7."""
        size = int(np.prod([len(mode.excitation) for mode in self.modes]))
        excitation, swelling = np.zeros((size, size)), np.zeros((size, size))
        multipoles = []
        for index, mode in enumerate(self.modes):
            excitation += self._embed(index, np.diag(mode.excitation))
            for order, deformation in mode.deformation.items():
                matrix = self._embed(index, deformation)
                swelling += mode.nucleus.radius * matrix  # Eq. 5
                multipoles.append(
                    _Multipole(3 / (2 * order + 1) * mode.nucleus.radius**order * matrix, order)
                )

        # Eq. 6. The nuclear coupling is taken to all orders, in the basis where the radius has definite values.
        shifts, shapes = np.linalg.eigh(swelling)
        radius = np.asarray(self.barrier_radius)
        coupling = excitation + (shapes * self._nuclear(radius - shifts)) @ shapes.T
        coupling += self._coulomb(radius) * sum(moment / radius**order for moment, order in multipoles)
        nuclear = self._nuclear(RADII - shifts[:, None])
        channels = []
        for state in np.linalg.eigh(coupling).eigenvectors.T:
            electric = sum(state @ moment @ state / RADII**order for moment, order in multipoles)
            potential = (state @ shapes) ** 2 @ nuclear + self._coulomb(RADII) * (1 + electric)
            channels.append(Eigenchannel(state[0] ** 2, potential + state @ excitation @ state))
        return channels

    def _embed(self, index: int, matrix: Floats) -> Floats:
        """One mode's operator in the product space of all modes."""
        factors = [
            matrix if i == index else np.eye(len(mode.excitation)) for i, mode in enumerate(self.modes)
        ]
        return reduce(lambda a, b: np.asarray(np.kron(a, b), float), factors)

    def _coulomb(self, radius: Floats) -> Floats:
        return self.projectile.charge * self.target.charge * E_SQUARED / radius

    def _nuclear(self, radius: Floats) -> Floats:
        """Eqs. 1 and 2: the well whose pull balances the Coulomb force at the barrier's radius."""
        force = self._coulomb(np.asarray(self.barrier_radius)) / self.barrier_radius
        filled = (1 - np.sqrt(1 - 4 * force * self.diffuseness / DEPTH)) / 2
        return -DEPTH * fermi(
            (radius - self.barrier_radius) / self.diffuseness - np.log(filled / (1 - filled))
        )
