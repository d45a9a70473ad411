"""SAMMY's original resolution function: a Gaussian in energy, with an exponential tail."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmark_suite.core.checks import Floats, assign, check_numbers
from benchmark_suite.resonance.physics.channels import Numbers

from .flight import ChannelWidths, channel_widths, checked_channels, flight_time
from .kernel import GAUSSIAN_REACH, TAIL_REACH, Kernel, check_size, exponential, sampled

# Of exp(-x²) without a tail: 2e-8 of it lies beyond, and nodes are ½ apart or less.
_REACH, _LEAST_NODES = 4, 17


@dataclass(frozen=True)
class GaussianResolution:
    """A Gaussian in energy, convolved with an exponential towards later times.

    Args:
        flight_path: in m.
        path_spread: the full width ΔL (m) of the flight paths.
        burst: the FWHM ΔG of the burst, in ns.
        tail: the exponential's decay time ΔE, in ns.
        channel: the full width (ns) of a channel, which adds its variance. Pairs of an energy (eV) and the width
            below it give several widths, and None reads each from the spacing of the points.
        shift: whether the peak lies at the point's own energy, as in SAMMY. If not, the Gaussian's centre does.

    >>> GaussianResolution(78.2, path_spread=0.02, burst=10).width(np.array([1e5])).round().tolist()
    [50.0]
    """

    flight_path: float
    path_spread: float = 0.0
    burst: float = 0.0
    tail: float = 0.0
    channel: ChannelWidths = 0.0
    shift: bool = True

    def __post_init__(self) -> None:
        check_numbers(
            self,
            flight_path="positive",
            path_spread="non-negative",
            burst="non-negative",
            tail="non-negative",
        )
        assign(self, "channel", checked_channels(self.channel))

    def width(self, energy: Floats) -> Floats:
        """The standard deviation without the channel's, in eV."""
        return np.hypot(self._gaussian(energy, 0.0), self._decay(energy))

    def kernel(self, energy: Floats, step: float) -> Kernel:
        sigma = self._gaussian(energy, channel_widths(energy, self.flight_path, self.channel))[:, None]
        energy = energy[:, None]
        if not self.tail:
            width = np.sqrt(2) * sigma
            size = _LEAST_NODES + int(_REACH * np.max(width / np.sqrt(energy)) / step)
            check_size(size * len(energy))
            x = np.linspace(-_REACH, _REACH, size)
            weight = np.exp(-(x**2))
            return Kernel(energy + width * x, np.tile(weight / weight.sum(), (len(energy), 1)))

        decay = self._decay(energy)

        def transform(omega: Floats) -> Numbers:
            return np.exp(-((omega * sigma) ** 2) / 2) * exponential(omega, decay)

        middle = TAIL_REACH * decay / 2
        half_span = GAUSSIAN_REACH * sigma + middle
        above, weight = sampled(
            transform, half_span, middle, np.max(half_span / (2 * np.sqrt(energy))) / step
        )
        return Kernel(energy + above - self.shift * _peak(sigma, decay), weight)

    def _gaussian(self, energy: Floats, channel: Floats | float) -> Floats:
        """Its σ in eV. The relative spread of energies is twice that of times, and a full width is √12 σ."""
        timing = (self.burst**2 / np.log(4) + channel**2 / 3) / flight_time(energy, self.flight_path) ** 2
        return energy * np.sqrt(timing + (self.path_spread / self.flight_path) ** 2 / 3)

    def _decay(self, energy: Floats) -> Floats:
        """The tail's length in eV."""
        return 2 * energy * self.tail / flight_time(energy, self.flight_path)


def _peak(sigma: Floats, decay: Floats) -> Floats:
    """How far the tail moves the Gaussian's peak."""
    ratios, peaks = _peaks()
    ratio = sigma / decay
    return decay * np.where(ratio < ratios[-1], np.interp(ratio, ratios, peaks), 1.0)


@cache
def _peaks() -> tuple[Floats, Floats]:
    """The peak in decay lengths, against r = σ / decay. It is r (r - y), where Mills's ratio of y is 1 / r."""
    y = np.linspace(-6, 30, 1801)  # from r = 6e-9 to where the peak is within 0.1% of the decay length
    mills = np.array([math.erfc(each / math.sqrt(2)) for each in y]) * np.sqrt(np.pi / 2) * np.exp(y**2 / 2)
    return 1 / mills, (1 / mills - y) / mills
