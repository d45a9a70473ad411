"""A resolution function that is given as numbers, as a simulation of the source yields it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats, assign, check_columns, check_numbers
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.channels import Numbers

from .flight import ChannelWidths, channel_widths, checked_channels, flight_time
from .kernel import Kernel, box, delay_kernel

# Cells of a shape, and the times finer than needed that its transform is kept.
_CELLS, _PADDING = 4096, 64


class _Shape(NamedTuple):
    """One energy's delays. The rest are in units of `spread`, and counted from `mean` (ns)."""

    mean: float
    spread: float
    first: float
    last: float
    omega: Floats
    transform: Numbers


@dataclass(frozen=True)
class TabulatedResolution:
    """Densities of the delay at some energies: a table with a row for each energy and delay.

    Between two energies the mean delay is linear in ln E, the spread is a power of E, and the shapes are blended.
    A table of one energy holds at every energy.

    Args:
        flight_path: in m.
        energy: of each row, in eV.
        delay: of each row, in ns after the time that the flight path takes. It may be negative.
        density: of each row, in any unit. It is linear between the delays, and zero beyond them.
        channel: as for `OrrResolution`. Give 0 if the table includes it.

    >>> triangle = TabulatedResolution(25.0, energy=[10, 10, 10], delay=[-200, 0, 400], density=[0, 1, 0])
    >>> triangle.width(np.array([10.0])).round(4).tolist()
    [0.0044]
    """

    flight_path: float
    energy: tuple[float, ...]
    delay: tuple[float, ...]
    density: tuple[float, ...]
    channel: ChannelWidths = None

    def __post_init__(self) -> None:
        check_numbers(self, flight_path="positive")
        check_columns(self, energy="positive", delay="finite", density="non-negative")
        for name in "energy", "delay", "density":
            assign(self, name, tuple(getattr(self, name).tolist()))
        assign(self, "channel", checked_channels(self.channel))
        if not self._shapes:
            raise InputError("a resolution table needs rows")

    @cached_property
    def _shapes(self) -> dict[float, _Shape]:
        energy, delay, density = np.array([self.energy, self.delay, self.density])
        return {
            at: _shape(at, delay[energy == at], density[energy == at]) for at in np.unique(energy).tolist()
        }

    def width(self, energy: Floats) -> Floats:
        """The standard deviation without the channel's, in eV."""
        return 2 * energy * self._spread(energy) / flight_time(energy, self.flight_path)

    def kernel(self, energy: Floats, step: float) -> Kernel:
        low, high = min(self._shapes), max(self._shapes)
        if low < high and not low <= energy[0] <= energy[-1] <= high:
            raise InputError(
                f"the resolution table covers {low:g}-{high:g} eV, but the points {energy[0]:g}-{energy[-1]:g} eV"
            )
        channel = channel_widths(energy, self.flight_path, self.channel)[:, None]
        shapes, spread = list(self._shapes.values()), self._spread(energy)[:, None]
        shares = np.array([self._between(energy, row) for row in np.eye(len(shapes))])
        mean = self._between(energy, [shape.mean for shape in shapes])[:, None]

        def transform(omega: Floats) -> Numbers:
            blend = np.zeros(omega.shape, complex)
            for shape, share in zip(shapes, shares, strict=True):
                near = share > 0
                own = np.interp((omega * spread)[near], shape.omega, shape.transform, right=0)
                blend[near] += share[near, None] * own
            return blend * np.exp(-1j * omega * mean) * box(omega, channel)

        first = (
            np.where(shares.T > 0, [shape.first for shape in shapes], 0).min(axis=1, keepdims=True) * spread
        )
        last = np.where(shares.T > 0, [shape.last for shape in shapes], 0).max(axis=1, keepdims=True) * spread
        middle = mean + (first + last) / 2
        return delay_kernel(
            energy[:, None], self.flight_path, step, transform, (last - first + channel) / 2, middle
        )

    def _spread(self, energy: Floats) -> Floats:
        return np.exp(self._between(energy, np.log([shape.spread for shape in self._shapes.values()])))

    def _between(self, energy: Floats, values: Floats | list[float]) -> Floats:
        return np.interp(np.log(energy), np.log(list(self._shapes)), values)


def _shape(energy: float, delay: Floats, density: Floats) -> _Shape:
    order = np.argsort(delay)
    delay, density = delay[order], density[order]
    if len(delay) < 2 or not np.diff(delay).all() or not density.any():
        raise InputError(
            f"at {energy:g} eV the resolution table needs two distinct delays or more, and some density"
        )
    area = np.concatenate([[0], np.cumsum(np.diff(delay) * (density[1:] + density[:-1]) / 2)])
    edges = np.linspace(delay[0], delay[-1], _CELLS + 1)
    row = np.minimum(delay.searchsorted(edges, "right") - 1, len(delay) - 2)
    mass = np.diff(area[row] + (edges - delay[row]) * (density[row] + np.interp(edges, delay, density)) / 2)
    mass, centres = mass / mass.sum(), (edges[1:] + edges[:-1]) / 2
    mean = mass @ centres
    spread = np.sqrt(mass @ (centres - mean) ** 2 + (edges[1] - edges[0]) ** 2 / 12)
    omega = 2 * np.pi * np.fft.rfftfreq(_CELLS * _PADDING, edges[1] - edges[0])
    transform = np.fft.rfft(mass, _CELLS * _PADDING) * np.exp(1j * omega * (mean - centres[0]))
    return _Shape(
        mean, spread, (delay[0] - mean) / spread, (delay[-1] - mean) / spread, omega * spread, transform
    )
