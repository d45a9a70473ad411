"""Synthetic experiments: a ladder drawn from its average parameters, then measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Case
from benchmark_suite.resonance.allowances import Allowances
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import MAX_LEVELS, Ladder, SpinGroup
from benchmark_suite.resonance.physics.model import predicted
from benchmark_suite.resonance.physics.nuclide import Nuclide, Nuclides, as_mixture

from .laboratory import Instrument


@dataclass(frozen=True)
class Experiment:
    """A dataset. Levels fill the window (eV) and the margin of the allowances, which fitters are told.

    The ladder is drawn first, so experiments of one name and nuclide share it whatever their instruments.
    """

    name: str
    nuclide: Nuclide
    window: tuple[float, float]
    averages: tuple[SpinGroup, ...]
    instruments: tuple[Instrument, ...]
    allowances: Allowances = field(default_factory=Allowances)
    version: int = 1
    others: tuple[Nuclide, ...] = ()  # these two are as in `ResonanceData`
    known: Ladder | None = None

    def generate(self, rng: np.random.Generator) -> Case[ResonanceData, Ladder]:
        nuclides = self.nuclide, *self.others
        truth = draw_ladder(nuclides, self.averages, self.allowances.widen(self.window), rng)
        levels = truth if self.known is None else Ladder.joined(truth, self.known)
        values = predicted(
            nuclides, [each.setup for each in self.instruments], levels, self.allowances.centres
        )
        # Poisson draws use a varying number of random numbers. With a stream each, a rounding error in one
        # measurement cannot change the next.
        streams = rng.spawn(len(self.instruments))
        measurements = tuple(
            instrument.measure(value, stream)
            for instrument, value, stream in zip(self.instruments, values, streams, strict=True)
        )
        data = ResonanceData(
            self.nuclide, self.window, measurements, self.averages, self.allowances, self.others, self.known
        )
        return Case(data, truth)


def draw_ladder(
    nuclide: Nuclides, averages: Sequence[SpinGroup], window: tuple[float, float], rng: np.random.Generator
) -> Ladder:
    """Levels in the window (eV), in ascending order, as a stretch of each spin group's endless sequence.

    Args:
        nuclide: the target, or the nuclides of a mixture.
        averages: the spin groups to draw.
        window: the lowest and highest energy.
        rng: the source of random numbers.

    >>> group = SpinGroup(l=0, j=3, spacing=9.0, reduced_neutron_width=0.45, capture_width=0.064)
    >>> ladder = draw_ladder(Nuclide(179.3936, 3.5, 8.127), [group], (100, 9100), np.random.default_rng(0))
    >>> round(len(ladder), -2)
    1000
    """
    ladders = []
    for group in averages:
        energy = window[0] + group.spacing * wigner_sequence((window[1] - window[0]) / group.spacing, rng)
        neutron = group.neutron_width(as_mixture(nuclide)[group.nuclide], energy) * rng.chisquare(
            1, len(energy)
        )
        capture = group.capture_width * rng.chisquare(group.capture_dof, len(energy)) / group.capture_dof
        amplitudes = rng.standard_normal((len(energy), len(group.further_widths)))
        ladders.append(
            group.levels(energy, neutron, capture, amplitudes * np.abs(amplitudes) * group.further_widths)
        )
    return Ladder.joined(*ladders).sorted()


def wigner_sequence(length: float, rng: np.random.Generator) -> Floats:
    """Points in (0, length) of a stationary sequence whose spacings follow Wigner's surmise with mean 1."""
    if length > MAX_LEVELS:
        raise InputError(
            f"the window holds about {length:,.0f} levels of a spin group: the limit is {MAX_LEVELS:,}"
        )
    scale = np.sqrt(2 / np.pi)
    # The distance to the first level has the spacings' survival function as its density: a half-normal.
    first = scale * abs(rng.standard_normal())
    points = first + np.cumsum([0, *rng.rayleigh(scale, int(length + 5 * np.sqrt(length)) + 10)])
    return points[points < length]
