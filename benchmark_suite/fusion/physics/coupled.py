"""Fusion through coupled channels in the eigenchannel approximation.

The coupling matrix is diagonalised at the uncoupled barrier. Each eigenchannel then tunnels through its own
Woods-Saxon plus Coulomb barrier, one partial wave at a time.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from benchmark_suite.fusion.data import Array

from .barrier import MB_PER_FM2

HBAR_C = 197.3269804  # MeV fm
E_SQUARED = 1.43996448  # MeV fm
ATOMIC_MASS = 931.49410242  # MeV

DEPTH = 200.0  # MeV; deep enough to keep a pocket for every partial wave that matters
RADII = np.arange(4.0, 40.0, 0.01)  # fm
PARTIAL_WAVES = np.arange(160)


class Nucleus(NamedTuple):
    charge: int
    mass: int

    @property
    def radius(self) -> float:
        """fm."""
        return 1.2 * self.mass ** (1 / 3)


@dataclass(frozen=True)
class Mode:
    """Collective states of a nucleus: their `excitation` (MeV), and the matrix of the relative change in its
    radius for each multipole."""

    nucleus: Nucleus
    excitation: Array
    deformation: dict[int, Array]

    @classmethod
    def vibration(cls, nucleus: Nucleus, multipole: int, beta: float, energy: float, phonons: int) -> "Mode":
        """A harmonic vibrator whose first state lies at `energy` (MeV)."""
        raising = np.diag(np.sqrt(np.arange(1.0, phonons + 1)), -1)
        amplitude = beta / np.sqrt(4 * np.pi) * (raising + raising.T)
        return cls(nucleus, energy * np.arange(phonons + 1, dtype=float), {multipole: amplitude})

    @classmethod
    def rotation(cls, nucleus: Nucleus, beta2: float, beta4: float, energy: float, states: int) -> "Mode":
        """The ground band 0⁺, 2⁺, ... of a rigid rotor whose 2⁺ state lies at `energy` (MeV)."""
        cosine, weight = np.polynomial.legendre.leggauss(2 * states + 2)
        spin = 2 * np.arange(states)
        legendre = np.polynomial.legendre.legvander(cosine, 2 * states + 2).T
        band = np.sqrt(spin + 0.5)[:, None] * legendre[spin]
        deformation = {
            k: beta * np.sqrt((2 * k + 1) / (4 * np.pi)) * (band * weight * legendre[k]) @ band.T
            for k, beta in ((2, beta2), (4, beta4))
        }
        return cls(nucleus, energy * spin * (spin + 1) / 6, deformation)


@dataclass(frozen=True)
class Reaction:
    """Two nuclei, the radius of their uncoupled barrier and their Woods-Saxon `diffuseness` (fm)."""

    projectile: Nucleus
    target: Nucleus
    barrier_radius: float
    diffuseness: float
    modes: tuple[Mode, ...] = ()

    @property
    def reduced_mass(self) -> float:
        """MeV."""
        return ATOMIC_MASS / (1 / self.projectile.mass + 1 / self.target.mass)

    @property
    def barrier(self) -> float:
        """The uncoupled height, MeV."""
        radius = np.asarray(self.barrier_radius)
        return float(self._coulomb(radius) + self._nuclear(radius))

    def cross_section(self, energy: Array) -> Array:
        """σ (mb) at centre-of-mass energies (MeV): π/k² Σ weight (2l + 1) T."""
        waves = sum(
            weight * self._partial_wave_sum(potential, energy) for weight, potential in self.eigenchannels
        )
        return MB_PER_FM2 * np.pi * HBAR_C**2 / (2 * self.reduced_mass * energy) * waves

    @cached_property
    def eigenchannels(self) -> list[tuple[float, Array]]:
        """The weight of each eigenchannel, and its potential (MeV) on RADII."""
        size = int(np.prod([len(mode.excitation) for mode in self.modes]))
        excitation, swelling = np.zeros((size, size)), np.zeros((size, size))
        electric = []  # matrices, each with the power of r that divides it
        for index, mode in enumerate(self.modes):
            excitation += self._embed(index, np.diag(mode.excitation))
            for multipole, deformation in mode.deformation.items():
                matrix = self._embed(index, deformation)
                swelling += mode.nucleus.radius * matrix
                electric.append(
                    (3 / (2 * multipole + 1) * mode.nucleus.radius**multipole * matrix, multipole)
                )

        # The nuclear coupling is taken to all orders, in the basis where the radius has definite values.
        shifts, shapes = np.linalg.eigh(swelling)
        radius = np.asarray(self.barrier_radius)
        coupling = excitation + (shapes * self._nuclear(radius - shifts)) @ shapes.T
        coupling += self._coulomb(radius) * sum(matrix / radius**power for matrix, power in electric)
        nuclear = self._nuclear(RADII - shifts[:, None])
        channels = []
        for state in np.linalg.eigh(coupling).eigenvectors.T:
            multipoles = sum(state @ matrix @ state / RADII**power for matrix, power in electric)
            potential = (state @ shapes) ** 2 @ nuclear + self._coulomb(RADII) * (1 + multipoles)
            channels.append((state[0] ** 2, potential + state @ excitation @ state))
        return channels

    def _embed(self, index: int, matrix: Array) -> Array:
        """One mode's operator in the product space of all modes."""
        factors = [
            matrix if i == index else np.eye(len(mode.excitation)) for i, mode in enumerate(self.modes)
        ]
        return reduce(lambda a, b: np.asarray(np.kron(a, b), float), factors)

    def _coulomb(self, radius: Array) -> Array:
        return self.projectile.charge * self.target.charge * E_SQUARED / radius

    def _nuclear(self, radius: Array) -> Array:
        # The potential's own radius follows from the balance of forces at the barrier.
        force = self._coulomb(np.asarray(self.barrier_radius)) / self.barrier_radius
        filled = (1 - np.sqrt(1 - 4 * force * self.diffuseness / DEPTH)) / 2
        return -DEPTH * _logistic(
            np.log(filled / (1 - filled)) - (radius - self.barrier_radius) / self.diffuseness
        )

    def _partial_wave_sum(self, potential: Array, energy: Array) -> Array:
        """Σ (2l + 1) T, with Kemble's T = 1/(1 + e^S). Each wave has the height and curvature of its own
        barrier, and the s-wave's departure from a parabola."""
        # The barrier of angular momentum l stands where l(l + 1) = r³ V'(r) μ/ħ², inside the s-wave's.
        force = np.gradient(potential, RADII)
        balance = RADII**3 * force * self.reduced_mass / HBAR_C**2
        last, top = int(balance.argmax()), np.flatnonzero(force > 0)[-1] + 1
        flank = np.arange(top, last, -1)
        l = PARTIAL_WAVES[balance[last + 1] > PARTIAL_WAVES * (PARTIAL_WAVES + 1)]
        radius = np.interp(l * (l + 1), balance[flank], RADII[flank])
        centrifugal = HBAR_C**2 * l * (l + 1) / (2 * self.reduced_mass * radius**2)
        nearest = np.searchsorted(RADII, radius)
        gap, bend = radius - RADII[nearest], np.gradient(force, RADII)
        height = potential[nearest] + gap * force[nearest] + gap**2 * bend[nearest] / 2 + centrifugal
        stiffness = -np.interp(radius, RADII, bend) - 6 * centrifugal / radius**2
        curvature = HBAR_C * np.sqrt(np.maximum(stiffness, 1e-3) / self.reduced_mass)

        # The WKB action over the parabola's, as a smooth function that can be continued above the barrier.
        depth = height[0] * np.linspace(0.03, 0.18, 6)
        outer = potential[potential[:top].argmin() :]
        momentum = (
            np.sqrt(2 * self.reduced_mass * np.maximum(outer - (height[0] - depth[:, None]), 0)) / HBAR_C
        )
        action = 2 * momentum.sum(axis=1) * (RADII[1] - RADII[0])
        thickening = np.log(action * curvature[0] / (2 * np.pi * depth))
        linear, quadratic = np.linalg.lstsq(np.column_stack([depth, depth**2]), thickening)[0]

        open_waves = height < energy.max() + 10
        below = height[open_waves, None] - energy
        bounded = depth[-1] * 2 * np.tanh(below / (2 * depth[-1]))
        exponent = (
            2 * np.pi * below / curvature[open_waves, None] * np.exp(bounded * (linear + quadratic * bounded))
        )
        return (2 * l[open_waves] + 1) @ _logistic(-exponent)


def _logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-x, 700)))
