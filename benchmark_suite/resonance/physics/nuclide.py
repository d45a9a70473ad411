"""The target nucleus, its levels, and their average parameters."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.core.checks import Floats, assign, check_columns, check_numbers
from benchmark_suite.core.errors import InputError

WAVE_NUMBER = 2.196807689e-4  # of a free neutron of 1 eV, per fm
MAX_L = 2
MAX_LEVELS = 20_000

# The outgoing wave of each l is exp(iρ) (t0 - i t1 ρ - t2 ρ²) / ρ^l.
_OUTGOING = np.array([[1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [3.0, 3.0, 1.0]]).T


@dataclass(frozen=True)
class Nuclide:
    """A non-fissile target: its mass in neutron masses, its spin, and the highest partial wave that counts.

    `radius_fm` is both the channel radius and the scattering radius.
    """

    awr: float
    spin: float
    radius_fm: float
    l_max: int = 0

    def __post_init__(self) -> None:
        check_numbers(self, awr="positive", spin="non-negative", radius_fm="positive")
        if self.spin % 0.5:
            raise InputError(f"spin must be a multiple of 1/2, not {self.spin}")
        if self.l_max not in range(MAX_L + 1):
            raise InputError(f"l_max must be 0, 1 or 2, not {self.l_max!r}")
        assign(self, "l_max", int(self.l_max))

    @property
    def wave_number(self) -> float:
        """k at 1 eV in the laboratory, per fm."""
        return WAVE_NUMBER * self.awr / (self.awr + 1)

    @cached_property
    def spin_groups(self) -> tuple[tuple[int, float], ...]:
        """Every (l, J) that a neutron can form with this target."""
        groups = {
            (l, float(j))
            for l in range(self.l_max + 1)
            for s in (abs(self.spin - 0.5), self.spin + 0.5)
            for j in np.arange(abs(l - s), l + s + 0.5)
        }
        return tuple(sorted(groups))

    def group_index(self, l: ArrayLike, j: ArrayLike) -> list[int]:
        """Where each (l, J) stands in `spin_groups`. One that the nuclide cannot have is refused."""
        pairs = list(zip(np.ravel(l).tolist(), np.ravel(j).tolist(), strict=True))
        if impossible := set(pairs).difference(self.spin_groups):
            raise InputError(
                f"a nuclide of spin {self.spin:g} with l_max = {self.l_max} cannot have "
                f"(l, J) = {min(impossible)}: it has {', '.join(map(str, self.spin_groups))}"
            )
        return [self.spin_groups.index(pair) for pair in pairs]

    def spin_weight(self, j: ArrayLike) -> Floats:
        """The statistical factor g."""
        return (np.asarray(j) + 0.5) / (2 * self.spin + 1)

    def penetrability(self, l: ArrayLike, energy: ArrayLike) -> Floats:
        """P_l(|E|), which makes a neutron width of a reduced one: Γn = 2 P γn²."""
        return self.barrier(np.asarray(l), np.abs(energy))[0]

    def barrier(self, l: NDArray[Any], energy: NDArray[Any]) -> tuple[NDArray[Any], Any, Any]:
        """P_l(E), E d(ln P)/dE and E² d²(ln P)/dE², continued to complex energies."""
        rho = self.wave_number * self.radius_fm * np.sqrt(energy)
        if not self.l_max:
            return rho, 0.5, -0.5
        t0, t1, t2 = _OUTGOING[:, l]
        linear, square = (t1**2 - 2 * t0 * t2) * rho**2, t2**2 * rho**4
        norm = t0**2 + linear + square
        slope = (linear + 2 * square) / norm
        return rho ** (2 * l + 1) / norm, l + 0.5 - slope, slope**2 - 2 * square / norm - l - 0.5

    def hard_sphere(self, l: NDArray[Any], energy: NDArray[Any]) -> NDArray[np.complex128]:
        """exp(-2iφ_l), continued to complex energies."""
        rho = self.wave_number * self.radius_fm * np.sqrt(energy)
        if not self.l_max:
            return np.exp(-2j * rho)
        t0, t1, t2 = _OUTGOING[:, l]
        even, odd = t0 - t2 * rho**2, 1j * t1 * rho
        return np.exp(-2j * rho) * (even + odd) / (even - odd)


@dataclass(frozen=True, eq=False)
class Ladder:
    """Levels, in any order: laboratory energy (negative if bound), l, J, and widths. All in eV.

    The neutron width is that at |energy|, without g. A single number stands for every level's.
    """

    energy: Floats
    l: NDArray[np.int64]
    j: Floats
    neutron_width: Floats
    capture_width: Floats

    if TYPE_CHECKING:  # the fields become arrays, but need not be given as such

        def __init__(
            self,
            energy: ArrayLike,
            l: ArrayLike,
            j: ArrayLike,
            neutron_width: ArrayLike,
            capture_width: ArrayLike,
        ) -> None: ...

    def __post_init__(self) -> None:
        check_columns(
            self,
            energy="finite",
            l="non-negative",
            j="non-negative",
            neutron_width="non-negative",
            capture_width="non-negative",
        )
        if len(self) > MAX_LEVELS:
            raise InputError(f"a ladder can hold {MAX_LEVELS:,} levels, not {len(self):,}")
        if not self.energy.all():
            raise InputError("a level's energy must not be 0, where a neutron width has no meaning")
        if (self.l % 1).any():
            raise InputError(f"l must be a whole number, not {self.l[self.l % 1 > 0][0]}")
        assign(self, "l", self.l.astype(np.int64))

    @classmethod
    def empty(cls) -> Ladder:
        return cls(*np.empty((5, 0)))

    @classmethod
    def joined(cls, *ladders: Ladder) -> Ladder:
        return cls(*np.hstack([ladder.table() for ladder in (cls.empty(), *ladders)]))

    def table(self) -> Floats:
        """The fields as five rows."""
        return np.array([getattr(self, field.name) for field in fields(self)])

    def __len__(self) -> int:
        return len(self.energy)

    def __getitem__(self, levels: Any) -> Ladder:
        """The levels that an index, a slice, a mask or an array of indices selects."""
        return Ladder(*self.table()[:, levels])

    def sorted(self) -> Ladder:
        return self[np.argsort(self.energy, kind="stable")]

    def inside(self, window: tuple[float, float]) -> NDArray[np.bool_]:
        return (self.energy >= window[0]) & (self.energy <= window[1])

    def within(self, window: tuple[float, float]) -> Ladder:
        return self[self.inside(window)]


@dataclass(frozen=True)
class SpinGroup:
    """Average parameters of the levels of one (l, J), in eV.

    Spacings follow Wigner's surmise, reduced neutron widths γn² the Porter-Thomas law, and capture widths
    Γγ a chi-squared law with `capture_dof` degrees of freedom.
    """

    l: int
    j: float
    spacing: float
    reduced_neutron_width: float
    capture_width: float
    capture_dof: float = 1000.0

    def __post_init__(self) -> None:
        check_numbers(
            self,
            j="non-negative",
            spacing="positive",
            reduced_neutron_width="positive",
            capture_width="positive",
            capture_dof="positive",
        )

    def neutron_width(self, nuclide: Nuclide, energy: ArrayLike) -> Floats:
        """The mean Γn at these energies."""
        return 2 * nuclide.penetrability(self.l, energy) * self.reduced_neutron_width
