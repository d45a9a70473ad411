"""Synthetic measurements of the true excitation functions."""

from dataclasses import dataclass

import numpy as np

from benchmark_suite.core.study import Case
from benchmark_suite.fusion.data import Array, BarrierTruth, FusionData

from .truths import (
    CCFULL_TABLES,
    COUPLINGS,
    Coupling,
    Excitation,
    ccfull_table,
    draw_reaction,
    draw_wong,
    tabulate,
)

FusionCase = Case[FusionData, BarrierTruth]


@dataclass(frozen=True)
class Scan:
    """The paper's experiment: steps (MeV) of mean `step` and spread `kappa` × step, and relative `noise`."""

    step: float
    kappa: float
    noise: float

    def measure(self, truth: Excitation, first: float, last: float, rng: np.random.Generator) -> FusionCase:
        energy = [first]
        while (
            following := energy[-1] + max(rng.normal(self.step, self.kappa * self.step), 0.001)
        ) <= last + 1e-9:
            energy.append(following)
        measured = truth.cross_section(np.array(energy)) * rng.normal(1, self.noise, len(energy))
        # An error in proportion to the true cross section would give the truth away.
        return case_of(FusionData(np.array(energy), measured, self.noise * measured), truth)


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
        return self.scan.measure(barrier, centre - 10, centre + 20, rng)


@dataclass(frozen=True)
class CoupledCurves:
    """Random coupled systems, from 1 nb-1 µb to about 15 MeV above the barrier, like CCFULL's tables."""

    name: str
    coupling: Coupling
    scan: Scan = PRECISE
    version: int = 1

    def generate(self, rng: np.random.Generator) -> FusionCase:
        reaction = draw_reaction(rng, self.coupling)
        truth = tabulate(reaction)
        first = truth.energy_at(10 ** rng.uniform(-6, -3))
        return self.scan.measure(truth, first, reaction.barrier + rng.uniform(14, 16), rng)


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
        reaction = draw_reaction(rng, COUPLINGS[rng.integers(len(COUPLINGS))])
        truth = tabulate(reaction)
        energy = [truth.energy_at(10 ** rng.uniform(-3, 0))]
        last = reaction.barrier + rng.uniform(8, 25)
        step, kappa, widening = rng.uniform(0.4, 1.1), rng.uniform(0.1, 0.5), rng.uniform(0, 0.25)
        while energy[-1] < last:
            mean = step * (1 + widening * max(energy[-1] - reaction.barrier - 2, 0))
            energy.append(energy[-1] + rng.gamma(kappa**-2, mean * kappa**2))
        energies = np.array(energy[:-1])

        true = truth.cross_section(energies)
        floor = np.exp(rng.uniform(np.log(0.005), np.log(0.08)))
        one_count = true[0] * rng.uniform(0.1, 0.7) ** 2  # mb

        def error(cross_section: Array) -> Array:
            return np.sqrt((floor * cross_section) ** 2 + one_count * np.maximum(cross_section, one_count))

        measured = scatter(true, rng.uniform(1, 1.5) * error(true), rng)
        return case_of(FusionData(energies, measured, error(measured)), truth)


def scatter(true: Array, error: Array, rng: np.random.Generator) -> Array:
    """Positive values with this mean and standard deviation, skewed as small numbers of counts are."""
    return rng.gamma((true / error) ** 2, error**2 / true)


def case_of(data: FusionData, truth: Excitation) -> FusionCase:
    return Case(data, BarrierTruth(truth.distribution(data.grid), truth.cross_section(data.energy)))
