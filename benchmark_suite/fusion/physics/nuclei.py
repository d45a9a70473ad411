"""Nuclei, and the constants of their collisions."""

from typing import NamedTuple

# CODATA 2018
HBAR_C = 197.3269804  # MeV fm
E_SQUARED = 1.43996448  # MeV fm
ATOMIC_MASS = 931.49410242  # MeV

MB_PER_FM2 = 10.0
LAST_ELEMENT = 118
MOST_NUCLEONS_A_PROTON = 4  # as in helium-8
RADIUS_PARAMETER = 1.2  # fm; the usual r0 of R = r0 A^⅓ in coupled-channels work


class Nucleus(NamedTuple):
    """A nucleus by its `charge` Z and `mass` number A."""

    charge: int
    mass: int

    @property
    def radius(self) -> float:
        """fm."""
        return RADIUS_PARAMETER * self.mass ** (1 / 3)

    def __str__(self) -> str:
        from periodictable import elements  # a twentieth of a second, which most commands can save

        return f"{self.mass}{elements[self.charge].symbol}"

    @classmethod
    def named(cls, symbol: str, mass: int) -> "Nucleus":
        """ValueError unless the element exists and may have that mass number."""
        from periodictable import elements

        nucleus = cls(elements.symbol(symbol).number, mass)
        if not nucleus.may_exist:
            raise ValueError(f"there is no nucleus {mass}{symbol}")
        return nucleus

    @property
    def may_exist(self) -> bool:
        return (
            0 < self.charge <= min(self.mass, LAST_ELEMENT)
            and self.mass <= MOST_NUCLEONS_A_PROTON * self.charge
        )

    @property
    def rest_energy(self) -> float:
        """Of the neutral atom, MeV. KeyError where no mass is known."""
        from periodictable import elements

        return ATOMIC_MASS * elements[self.charge][self.mass].mass
