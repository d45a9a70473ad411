"""What the charges and masses of two nuclei say of their fusion, before any measurement."""

from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats

from .nuclei import ATOMIC_MASS, E_SQUARED, HBAR_C, MB_PER_FM2, Nucleus

# Broglia and Winther's barrier stands at R = r0 (A1^⅓ + A2^⅓) + gap, in a potential of this diffuseness.
BARRIER_R0, SURFACE_GAP, DIFFUSENESS = 1.07, 2.72, 0.63  # fm


class CollidingNuclei(NamedTuple):
    """A system, such as 16O+208Pb."""

    projectile: Nucleus
    target: Nucleus

    def __str__(self) -> str:
        return f"{self.projectile}+{self.target}"

    @property
    def compound(self) -> Nucleus:
        return Nucleus(self.projectile.charge + self.target.charge, self.projectile.mass + self.target.mass)

    @property
    def q_value(self) -> float:
        """MeV. KeyError where a mass is not known."""
        return self.projectile.rest_energy + self.target.rest_energy - self.compound.rest_energy

    @property
    def barrier_radius(self) -> float:
        """fm."""
        return BARRIER_R0 * (self.projectile.mass ** (1 / 3) + self.target.mass ** (1 / 3)) + SURFACE_GAP

    @property
    def barrier_height(self) -> float:
        """MeV: the Coulomb energy at the barrier, less that of a nuclear tail which balances its force."""
        return self._coulomb / self.barrier_radius * (1 - DIFFUSENESS / self.barrier_radius)

    @property
    def barrier_curvature(self) -> float:
        """ħω (MeV) of that potential."""
        stiffness = self._coulomb / self.barrier_radius**2 * (1 / DIFFUSENESS - 2 / self.barrier_radius)
        return HBAR_C * np.sqrt(stiffness / self.reduced_mass)

    def sommerfeld(self, energy: Floats) -> Floats:
        """η at centre-of-mass energies (MeV)."""
        return self._coulomb / HBAR_C * np.sqrt(self.reduced_mass / (2 * energy))

    def rough_cross_section(self, energy: Floats, height: Floats | float) -> Floats:
        """σ (mb) for one barrier of this `height` (MeV), to a factor of a few at any energy (MeV).

        It is Wong's formula, with the action below the top that of a pure Coulomb field on the outside and of
        half a parabola on the inside.
        """
        share = np.minimum(energy / height, 1)
        parabola = 2 * np.pi * (height - energy) / self.barrier_curvature
        outside = 4 * self.sommerfeld(energy) * (np.arccos(np.sqrt(share)) - np.sqrt(share * (1 - share)))
        action = np.where(share < 1, np.maximum(parabola, outside + parabola / 2), parabola)
        scale = MB_PER_FM2 * self.barrier_radius**2 * self.barrier_curvature / (2 * energy)
        return scale * np.logaddexp(0, -action)

    @property
    def _coulomb(self) -> float:
        """Z1 Z2 e², MeV fm."""
        return self.projectile.charge * self.target.charge * E_SQUARED

    @property
    def reduced_mass(self) -> float:
        """MeV."""
        return ATOMIC_MASS / (1 / self.projectile.mass + 1 / self.target.mass)
