"""SAMMY's Oak Ridge resolution function (ORR), for a water moderator at an electron linac."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval

from benchmark_suite.core.checks import Floats, assign, check_numbers
from benchmark_suite.resonance.physics.channels import Numbers

from .flight import METRES_PER_MM, ChannelWidths, channel_widths, checked_channels, flight_time
from .kernel import (
    TAIL_REACH,
    Kernel,
    box,
    check_polynomials,
    delay_kernel,
    exponential,
    positive_polynomial,
    tailed,
)

# How far from the centroid the delays are followed: all but 1e-4 of the moderator's, and of the detector's.
_MODERATOR_REACH, _DETECTOR_REACH = 10, 5  # in free paths beyond `moderator_power`, and in decay times


@dataclass(frozen=True)
class LithiumGlass:
    """A detector whose delay t has a constant density up to d, and then the density exp(-f (t - d)).

    Args:
        duration, decay: d (ns) and f (per ns), as polynomials in ln E (eV), lowest power first.
        height: the constant density.

    The defaults are RPI's at 100 m.

    >>> OrrResolution(100.13, burst=15, detector=LithiumGlass(duration=[19.0], decay=[0.01])).detector.duration
    (19.0,)
    """

    duration: tuple[float, ...] = (166.87839, -28.7093, 1.26069)
    decay: tuple[float, ...] = (0.257458, -0.06871, 0.004915)
    height: float = 6.0

    def __post_init__(self) -> None:
        check_numbers(self, height="non-negative")
        check_polynomials(self, "duration", "decay")

    def times(self, energy: Floats) -> tuple[Floats, Floats]:
        """d and 1/f, in ns."""
        duration = positive_polynomial("detector duration", self.duration, energy)
        return duration, 1 / positive_polynomial("detector decay", self.decay, energy)

    def transform(self, omega: Floats, energy: Floats) -> Numbers:
        """That of its delay, less the mean."""
        duration, tail = self.times(energy)
        flat = self.height * duration  # the areas of the two parts are `flat` and `tail`
        mean = (flat * duration / 2 + tail * (duration + tail)) / (flat + tail)
        prompt = flat * box(omega, duration) * np.exp(-0.5j * omega * duration)
        late = tail * np.exp(-1j * omega * duration) * exponential(omega, tail)
        return (prompt + late) * np.exp(1j * omega * mean) / (flat + tail)


@dataclass(frozen=True)
class OrrResolution:
    """The convolved delays of burst, moderator, detector and channel, with their centroid at zero.

    Args:
        flight_path: in m.
        burst: its full width, in ns.
        moderator: Λ (mm) as a polynomial in ln E (eV), lowest power first. The moderator adds a path x of density
            x^m exp(-x/Λ). The default is RPI's.
        detector: one that delays the signal.
        channel: the full width (ns) of a channel, or pairs of an energy (eV) and the width below it. By default
            each is read from the spacing of the points.
        moderator_power: m.
        tail, tail_share: the decay time (ns) of a further exponential delay, and the share of neutrons that have it.

    >>> OrrResolution(100.13, burst=15).width(np.array([215.0])).round(3).tolist()
    [0.048]
    """

    flight_path: float
    burst: float
    moderator: tuple[float, ...] = (5.6822, -0.54425, 0.07733)
    detector: LithiumGlass | None = None
    channel: ChannelWidths = None
    moderator_power: float = 4.0
    tail: float = 0.0
    tail_share: float = 1.0

    def __post_init__(self) -> None:
        check_numbers(
            self,
            flight_path="positive",
            burst="non-negative",
            moderator_power="non-negative",
            tail="non-negative",
            tail_share="between 0 and 1",
        )
        check_polynomials(self, "moderator")
        assign(self, "channel", checked_channels(self.channel))

    def width(self, energy: Floats) -> Floats:
        """The standard deviation due to burst and moderator, in eV."""
        moderator = polyval(np.log(energy), self.moderator) * flight_time(energy, METRES_PER_MM)
        spread = np.sqrt(self.burst**2 / 12 + (self.moderator_power + 1) * moderator**2)
        return 2 * energy * spread / flight_time(energy, self.flight_path)

    def kernel(self, energy: Floats, step: float) -> Kernel:
        channel = channel_widths(energy, self.flight_path, self.channel)[:, None]
        energy = energy[:, None]
        moderator = positive_polynomial("moderator", self.moderator, energy) * flight_time(
            energy, METRES_PER_MM
        )
        half_span = (self.burst + channel) / 2 + (_MODERATOR_REACH + self.moderator_power) * moderator
        if self.detector:
            duration, tail = self.detector.times(energy)
            half_span = half_span + duration + _DETECTOR_REACH * tail

        def transform(omega: Floats) -> Numbers:
            product = box(omega, self.burst) * box(omega, channel) * tailed(omega, self.tail, self.tail_share)
            product *= tailed(omega, moderator, 1.0) ** (self.moderator_power + 1)
            return product * self.detector.transform(omega, energy) if self.detector else product

        reach = TAIL_REACH * self.tail / 2
        return delay_kernel(
            energy, self.flight_path, step, transform, half_span + reach, reach - self.tail_share * self.tail
        )
