"""Random true excitation functions: Wong's, eigenchannel systems, and CCFULL's tables."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.physics.barrier import WongBarrier, distribution_from_log
from benchmark_suite.fusion.physics.coupled import CollectiveMode, CoupledSystem
from benchmark_suite.fusion.physics.nuclei import Nucleus

CCFULL_TABLES = sorted(Path(__file__).with_name("ccfull").glob("*.csv"))
PROJECTILES = [
    Nucleus(*za) for za in ((8, 16), (12, 24), (14, 28), (16, 32), (16, 36), (20, 40), (20, 48), (28, 58))
]

# Each pair is the range of a uniform draw. Wong's barriers have the paper's.
WONG_HEIGHTS, WONG_RADII, WONG_CURVATURES = (50, 80), (8, 15), (2, 8)  # MeV, fm, MeV
# Coupled systems span the stable beams and targets whose barrier distributions have been measured.
TARGET_MASSES = (40, 209)
CHARGE_PRODUCTS = (240, 1000)  # barriers of about 35-120 MeV
PHONON_ENERGIES = {2: (0.8, 2.5), 3: (1.8, 4.5)}  # MeV, by multipole
PHONON_BETAS = (0.08, 0.25)
ROTOR_BETA2, ROTOR_BETA4, ROTOR_ENERGIES = (0.15, 0.33), (-0.06, 0.08), (0.07, 0.4)  # the last in MeV
PROLATE_SHARE = 0.75
DIFFUSENESSES = (0.6, 1.0)  # fm: from that of scattering to that which fits of fusion want
# The barrier's radius is r0 (A1^⅓ + A2^⅓) + SURFACE_GAP (fm), around that of systematics.py.
BARRIER_R0, SURFACE_GAP = (1.03, 1.1), 2.7

TABLE_STEP = 0.25  # MeV, fine enough for a quintic spline's second derivative
TABLE_BELOW, TABLE_ABOVE = 22, 27  # MeV from the barrier: beyond the first and last point of any study
DEEPEST_SHARE = 0.3  # of a low barrier's height, beyond which tunnelling.py's action is not to be trusted


class Coupling(StrEnum):
    """A vibrating target, a rotating one, or a rotating one hit by a vibrating projectile."""

    VIBRATIONAL = "vibrational"
    ROTATIONAL = "rotational"
    MIXED = "mixed"


class Excitation(Protocol):
    """σ (mb) and D (mb/MeV) as functions of the centre-of-mass energy (MeV)."""

    def cross_section(self, energy: Floats) -> Floats: ...
    def distribution(self, energy: Floats) -> Floats: ...


@dataclass(frozen=True)
class Tabulated:
    """A quintic spline through ln σ, for a table of `energy` (MeV) and `values` (mb)."""

    energy: Floats
    values: Floats

    def cross_section(self, energy: Floats) -> Floats:
        return np.exp(self._log(energy)[0])

    def distribution(self, energy: Floats) -> Floats:
        return distribution_from_log(energy, *self._log(energy))

    def energy_at(self, cross_section: float) -> float:
        """Where σ reaches a value (mb) on its way up, within the table."""
        return float(
            np.interp(np.log(cross_section), np.log(np.maximum.accumulate(self.values)), self.energy)
        )

    def _log(self, energy: Floats) -> list[Floats]:
        from scipy.interpolate import make_interp_spline  # slow to import, and Wong studies do without

        spline = make_interp_spline(self.energy, np.log(self.values), k=5)
        return [spline(energy, order) for order in range(3)]


def draw_wong(rng: np.random.Generator) -> WongBarrier:
    return WongBarrier(rng.uniform(*WONG_HEIGHTS), rng.uniform(*WONG_RADII), rng.uniform(*WONG_CURVATURES))


@cache
def ccfull_table(index: int) -> Tabulated:
    energy, values, _ = np.loadtxt(CCFULL_TABLES[index], delimiter=",", skiprows=1, unpack=True)
    return Tabulated(energy, values)


def draw_system(rng: np.random.Generator, coupling: Coupling | None = None) -> CoupledSystem:
    """Stable nuclei with collective states of typical strength, of any `coupling` if none is given."""
    coupling = coupling or list(Coupling)[rng.integers(len(Coupling))]
    projectile, target = _draw_nuclei(rng)
    if coupling is Coupling.VIBRATIONAL:
        modes = [_draw_vibration(rng, target, phonons=int(rng.integers(1, 4)))]
    else:
        modes = [_draw_rotation(rng, target)]
    if coupling is Coupling.MIXED or (coupling is Coupling.VIBRATIONAL and rng.random() < 0.5):
        modes.append(_draw_vibration(rng, projectile, phonons=int(rng.integers(1, 3))))
    radius = rng.uniform(*BARRIER_R0) * (projectile.mass ** (1 / 3) + target.mass ** (1 / 3)) + SURFACE_GAP
    return CoupledSystem(projectile, target, radius, rng.uniform(*DIFFUSENESSES), tuple(modes))


def tabulate(system: CoupledSystem) -> Tabulated:
    """The excitation function from far below the barrier to far above it."""
    below = min(TABLE_BELOW, DEEPEST_SHARE * system.barrier)
    energy = system.barrier + np.arange(-below, TABLE_ABOVE, TABLE_STEP)
    return Tabulated(energy, system.cross_section(energy))


def _draw_nuclei(rng: np.random.Generator) -> tuple[Nucleus, Nucleus]:
    while True:
        projectile, mass = PROJECTILES[rng.integers(len(PROJECTILES))], int(rng.integers(*TARGET_MASSES))
        charge = round(mass / (1.98 + 0.0155 * mass ** (2 / 3)))  # the liquid drop's valley of stability
        if CHARGE_PRODUCTS[0] <= projectile.charge * charge <= CHARGE_PRODUCTS[1]:
            return projectile, Nucleus(charge, mass)


def _draw_vibration(rng: np.random.Generator, nucleus: Nucleus, phonons: int) -> CollectiveMode:
    multipole = int(rng.integers(2, 4))
    energy = rng.uniform(*PHONON_ENERGIES[multipole])
    return CollectiveMode.vibration(nucleus, multipole, rng.uniform(*PHONON_BETAS), energy, phonons)


def _draw_rotation(rng: np.random.Generator, nucleus: Nucleus) -> CollectiveMode:
    beta2 = rng.uniform(*ROTOR_BETA2) * rng.choice([1, -1], p=[PROLATE_SHARE, 1 - PROLATE_SHARE])
    states = int(rng.integers(3, 7))
    return CollectiveMode.rotation(
        nucleus, beta2, rng.uniform(*ROTOR_BETA4), rng.uniform(*ROTOR_ENERGIES), states
    )
