"""Random true excitation functions: Wong's, eigenchannel systems, and CCFULL's tables."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from benchmark_suite.fusion.data import Array
from benchmark_suite.fusion.physics.barrier import WongBarrier, distribution_from_log
from benchmark_suite.fusion.physics.coupled import Mode, Nucleus, Reaction

Coupling = Literal["vibrational", "rotational", "mixed"]
COUPLINGS: tuple[Coupling, ...] = ("vibrational", "rotational", "mixed")
CCFULL_TABLES = sorted(Path(__file__).with_name("ccfull").glob("*.csv"))
PROJECTILES = [
    Nucleus(*za) for za in ((8, 16), (12, 24), (14, 28), (16, 32), (16, 36), (20, 40), (20, 48), (28, 58))
]


class Excitation(Protocol):
    """σ (mb) and D (mb/MeV) as functions of the centre-of-mass energy (MeV)."""

    def cross_section(self, energy: Array) -> Array: ...
    def distribution(self, energy: Array) -> Array: ...


@dataclass(frozen=True)
class Tabulated:
    """A quintic spline through ln σ, for a table of `energy` (MeV) and `values` (mb)."""

    energy: Array
    values: Array

    def cross_section(self, energy: Array) -> Array:
        return np.exp(self._log(energy)[0])

    def distribution(self, energy: Array) -> Array:
        return distribution_from_log(energy, *self._log(energy))

    def energy_at(self, cross_section: float) -> float:
        """Where σ reaches a value (mb) on its way up, within the table."""
        return float(
            np.interp(np.log(cross_section), np.log(np.maximum.accumulate(self.values)), self.energy)
        )

    def _log(self, energy: Array) -> list[Array]:
        from scipy.interpolate import make_interp_spline  # slow to import, and Wong studies do without

        spline = make_interp_spline(self.energy, np.log(self.values), k=5)
        return [spline(energy, order) for order in range(3)]


def draw_wong(rng: np.random.Generator) -> WongBarrier:
    """From the paper's ranges."""
    return WongBarrier(rng.uniform(50, 80), rng.uniform(8, 15), rng.uniform(2, 8))


@cache
def ccfull_table(index: int) -> Tabulated:
    energy, values, _ = np.loadtxt(CCFULL_TABLES[index], delimiter=",", skiprows=1, unpack=True)
    return Tabulated(energy, values)


def draw_reaction(rng: np.random.Generator, coupling: Coupling) -> Reaction:
    """A stable-beam system with a barrier of about 35-120 MeV, and collective states of typical strength."""
    while True:
        projectile, mass = PROJECTILES[rng.integers(len(PROJECTILES))], int(rng.integers(40, 209))
        target = Nucleus(round(mass / (1.98 + 0.0155 * mass ** (2 / 3))), mass)  # the valley of stability
        if 240 <= projectile.charge * target.charge <= 1000:
            break

    def vibration(nucleus: Nucleus, phonons: int) -> Mode:
        multipole = int(rng.integers(2, 4))
        energy = rng.uniform(0.8, 2.5) if multipole == 2 else rng.uniform(1.8, 4.5)
        return Mode.vibration(nucleus, multipole, rng.uniform(0.08, 0.25), energy, phonons)

    if coupling == "vibrational":
        modes = [vibration(target, int(rng.integers(1, 4)))]
    else:
        beta2 = rng.uniform(0.15, 0.33) * rng.choice([1, -1], p=[0.75, 0.25])
        band = int(rng.integers(3, 7))
        modes = [Mode.rotation(target, beta2, rng.uniform(-0.06, 0.08), rng.uniform(0.07, 0.4), band)]
    if coupling == "mixed" or (coupling == "vibrational" and rng.random() < 0.5):
        modes.append(vibration(projectile, int(rng.integers(1, 3))))
    radius = rng.uniform(1.03, 1.1) * (projectile.mass ** (1 / 3) + target.mass ** (1 / 3)) + 2.7
    return Reaction(projectile, target, radius, rng.uniform(0.6, 1.0), tuple(modes))


def tabulate(reaction: Reaction) -> Tabulated:
    """The excitation function from far below the barrier to 27 MeV above it."""
    energy = reaction.barrier + np.arange(-min(22, 0.3 * reaction.barrier), 27, 0.25)
    return Tabulated(energy, reaction.cross_section(energy))
