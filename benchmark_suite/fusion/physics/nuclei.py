"""Nuclei, and the constants of their collisions."""

from typing import NamedTuple

# CODATA 2018
HBAR_C = 197.3269804  # MeV fm
E_SQUARED = 1.43996448  # MeV fm
ATOMIC_MASS = 931.49410242  # MeV

MB_PER_FM2 = 10.0
RADIUS_PARAMETER = 1.2  # fm; the usual r0 of R = r0 A^⅓ in coupled-channels work


class Nucleus(NamedTuple):
    """A nucleus by its `charge` Z and `mass` number A."""

    charge: int
    mass: int

    @property
    def radius(self) -> float:
        """fm."""
        return RADIUS_PARAMETER * self.mass ** (1 / 3)
