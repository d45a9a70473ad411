"""Synthetic measurements of the true excitation functions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.study import Case
from benchmark_suite.fusion.data import BarrierTruth, FusionData

from .truths import (
    CCFULL_TABLES,
    Coupling,
    Excitation,
    Tabulated,
    ccfull_table,
    draw_system,
    draw_wong,
    tabulate,
)

FusionCase = Case[FusionData, BarrierTruth]

LEAST_STEP = 0.001  # MeV, as in the paper's code
WONG_BELOW, WONG_ABOVE = 10, 20  # MeV from the barrier, as in the paper
# Each pair is the range of a uniform draw. Precise scans reach as far as CCFULL's tables.
PRECISE_FIRST, PRECISE_LAST = (-6, -3), (14, 16)  # log10(σ/mb), and MeV above the barrier
# Realistic scans have the ranges of 22 published ones.
FIRST, LAST = (-3, 0), (8, 25)  # log10(σ/mb), and MeV above the barrier
STEPS, KAPPAS = (0.4, 1.1), (0.1, 0.5)  # the mean step (MeV), and the steps' relative spread
WIDENINGS = (0, 0.25)  # the share by which steps grow for each MeV
WIDENS_FROM = 2  # MeV above the barrier
ERROR_FLOORS, FIRST_ERRORS = (0.005, 0.08), (0.1, 0.7)  # relative
UNDERSTATEMENTS = (1, 1.5)  # the true scatter over the quoted errors
LARGEST_ERROR = 0.7  # relative; beyond it a measurement is an upper limit


@dataclass(frozen=True)
class Scan:
    """The paper's experiment: steps (MeV) of mean `step` and spread `kappa` × step, and relative `noise`."""

    step: float
    kappa: float
    noise: float

    def measure(self, truth: Excitation, first: float, last: float, rng: np.random.Generator) -> FusionCase:
        energy = [first]
        while energy[-1] <= last + 1e-9:  # an even scan ends on `last`, whatever the rounding
            energy.append(energy[-1] + max(rng.normal(self.step, self.kappa * self.step), LEAST_STEP))
        energies = np.array(energy[:-1])
        measured = truth.cross_section(energies) * rng.normal(1, self.noise, len(energies))
        # An error in proportion to the true cross section would give the truth away.
        return case_of(FusionData(energies, measured, self.noise * measured), truth)


PRECISE = Scan(step=0.5, kappa=0.0, noise=0.01)


@dataclass(frozen=True)
class WongCurves:
    """From 10 MeV below a random Wong barrier to 20 MeV above, shifted so as not to reveal its height."""

    name: str
    scan: Scan
    version: int = 1

    def generate(self, rng: np.random.Generator) -> FusionCase:
        barrier = draw_wong(rng)
        centre = barrier.height + rng.uniform(-1, 1)
        return self.scan.measure(barrier, centre - WONG_BELOW, centre + WONG_ABOVE, rng)


@dataclass(frozen=True)
class CoupledCurves:
    """Random coupled systems, from 1 nb-1 µb to about 15 MeV above the barrier, like CCFULL's tables."""

    name: str
    coupling: Coupling
    scan: Scan = PRECISE
    version: int = 1

    def generate(self, rng: np.random.Generator) -> FusionCase:
        system = draw_system(rng, self.coupling)
        truth = tabulate(system)
        first = truth.energy_at(10 ** rng.uniform(*PRECISE_FIRST))
        return self.scan.measure(truth, first, system.barrier + rng.uniform(*PRECISE_LAST), rng)


@dataclass(frozen=True)
class CcfullCurves:
    """One of CCFULL's tables, with up to 1 MeV cut from each end."""

    name: str
    scan: Scan = PRECISE
    version: int = 1

    def generate(self, rng: np.random.Generator) -> FusionCase:
        truth = ccfull_table(int(rng.integers(len(CCFULL_TABLES))))
        return self.scan.measure(truth, truth.energy[0] + rng.random(), truth.energy[-1] - rng.random(), rng)


@dataclass(frozen=True)
class RealisticCurves:
    """Random coupled systems, measured as published excitation functions are.

    The scan starts at 1 µb-1 mb and ends 8-25 MeV above the barrier. Its uneven steps widen above the
    barrier. Counting errors grow from a floor of 0.5-8% to 10-70% at the first point, and the true scatter
    is up to half as large again as the quoted one.
    """

    name: str
    version: int = 1

    def generate(self, rng: np.random.Generator) -> FusionCase:
        system = draw_system(rng)
        truth = tabulate(system)
        energy = draw_energies(truth, system.barrier, rng)
        true = truth.cross_section(energy)
        counting = Counting.draw(true[0], rng)
        measured = scatter(true, rng.uniform(*UNDERSTATEMENTS) * counting.error(true), rng)
        return case_of(FusionData(energy, measured, counting.error(measured)), truth)


def draw_energies(truth: Tabulated, barrier: float, rng: np.random.Generator) -> Floats:
    """Uneven steps (MeV) that widen above the `barrier`."""
    energy = [truth.energy_at(10 ** rng.uniform(*FIRST))]
    last = barrier + rng.uniform(*LAST)
    step, kappa, widening = rng.uniform(*STEPS), rng.uniform(*KAPPAS), rng.uniform(*WIDENINGS)
    while energy[-1] < last:
        mean = step * (1 + widening * max(energy[-1] - barrier - WIDENS_FROM, 0))
        energy.append(energy[-1] + rng.gamma(kappa**-2, mean * kappa**2))
    return np.array(energy[:-1])


class Counting(NamedTuple):
    """Errors of counts, of which one stands for `one_count` (mb), above a relative `floor`."""

    floor: float
    one_count: float

    @classmethod
    def draw(cls, first: float, rng: np.random.Generator) -> "Counting":
        """For a scan whose first cross section (mb) is given."""
        floor = np.exp(rng.uniform(*np.log(ERROR_FLOORS)))
        return cls(floor, first * rng.uniform(*FIRST_ERRORS) ** 2)

    def error(self, cross_section: Floats) -> Floats:
        counted = self.one_count * np.maximum(cross_section, self.one_count)
        return np.sqrt((self.floor * cross_section) ** 2 + counted)


def scatter(true: Floats, error: Floats, rng: np.random.Generator) -> Floats:
    """Positive values with this mean and standard deviation, skewed as small numbers of counts are."""
    return rng.gamma((true / error) ** 2, error**2 / true)


def case_of(data: FusionData, truth: Excitation) -> FusionCase:
    return Case(data, BarrierTruth(truth.distribution(data.grid), truth.cross_section(data.energy)))
