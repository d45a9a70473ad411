"""Time-of-flight resolution functions, as SAMMY defines them."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats, assign, check_numbers, checked
from benchmark_suite.core.errors import InputError

NS_PER_METRE = 72298.3  # of a neutron of 1 eV

Kernel = tuple[Floats, Floats]


def flight_time(energy: ArrayLike, flight_path: float) -> Floats:
    """ns, from eV and m."""
    return NS_PER_METRE * flight_path / np.sqrt(energy)


def flight_energy(time: ArrayLike, flight_path: float) -> Floats:
    """eV, from ns and m."""
    return (NS_PER_METRE * flight_path / np.asarray(time)) ** 2


def channel_widths(energy: Floats, flight_path: float) -> Floats:
    """The width in ns of each channel, read from the spacing of the points."""
    if len(energy) < 2:
        return np.zeros(len(energy))
    gaps = np.pad(np.abs(np.diff(flight_time(energy, flight_path))), 2, mode="reflect")
    # Where the width changes, or points are missing, one of a point's two gaps is unlike the next gap out.
    change = np.abs(np.diff(gaps))
    return np.where(change[:-2] <= change[2:], gaps[1:-2], gaps[2:-1])


@dataclass(frozen=True)
class GaussianResolution:
    """A Gaussian in energy. `flight_path` and its spread ΔL are in m; `burst` is the FWHM ΔG in ns."""

    flight_path: float
    path_spread: float = 0.0
    burst: float = 0.0

    def __post_init__(self) -> None:
        check_numbers(self, flight_path="positive", path_spread="non-negative", burst="non-negative")

    def width(self, energy: Floats) -> Floats:
        """The standard deviation, in eV."""
        timing = (self.burst / flight_time(energy, self.flight_path)) ** 2 / np.log(4)
        return energy * np.sqrt(timing + (self.path_spread / self.flight_path) ** 2 / 3)

    def kernel(self, energy: Floats, step: float) -> Kernel:
        """For each point, a row of true energies at most `step` apart in √E, and a row of their weights."""
        width = np.sqrt(2) * self.width(energy)
        x = np.linspace(-4, 4, 17 + int(4 * np.max(width / np.sqrt(energy)) / step))
        weight = np.exp(-(x**2))
        return energy[:, None] + width[:, None] * x, np.tile(weight / weight.sum(), (len(energy), 1))


@dataclass(frozen=True)
class LithiumGlass:
    """A detector whose delay has density `height` up to d (ns), then exp(-f (t - d)).

    d and f (per ns) are polynomials in ln E, lowest power first. The defaults are RPI's at 100 m.
    """

    duration: tuple[float, ...] = (166.87839, -28.7093, 1.26069)
    decay: tuple[float, ...] = (0.257458, -0.06871, 0.004915)
    height: float = 6.0

    def __post_init__(self) -> None:
        check_numbers(self, height="non-negative")
        _check_polynomials(self, "duration", "decay")


@dataclass(frozen=True)
class OrrResolution:
    """The convolved delays of burst, moderator, detector and channel, with their centroid at zero.

    `flight_path` is in m. `burst` and `channel` are full widths in ns; without `channel`, each point's
    comes from the spacing of the points. The moderator adds a path x of density x⁴ exp(-x/Λ), where
    Λ (mm) is the polynomial `moderator` in ln E, lowest power first. The default is RPI's.
    """

    flight_path: float
    burst: float
    moderator: tuple[float, ...] = (5.6822, -0.54425, 0.07733)
    detector: LithiumGlass | None = None
    channel: float | None = None

    def __post_init__(self) -> None:
        check_numbers(self, flight_path="positive", burst="non-negative")
        _check_polynomials(self, "moderator")
        if self.channel is not None:
            check_numbers(self, channel="non-negative")

    def width(self, energy: Floats) -> Floats:
        """The standard deviation due to burst and moderator, in eV."""
        moderator = polyval(np.log(energy), self.moderator) * flight_time(energy, 1e-3)
        spread = np.sqrt(self.burst**2 / 12 + 5 * moderator**2)
        return 2 * energy * spread / flight_time(energy, self.flight_path)

    def kernel(self, energy: Floats, step: float) -> Kernel:
        """For each point, a row of true energies at most `step` apart in √E, and a row of their weights."""
        channel = channel_widths(energy, self.flight_path)[:, None] if self.channel is None else self.channel
        energy = energy[:, None]
        time = flight_time(energy, self.flight_path)
        moderator = _positive("moderator", self.moderator, energy) * flight_time(energy, 1e-3)
        half_span = (self.burst + channel) / 2 + 14 * moderator
        if self.detector:
            duration = _positive("detector duration", self.detector.duration, energy)
            tail = 1 / _positive("detector decay", self.detector.decay, energy)
            half_span = half_span + duration + 5 * tail

        # Convolution is a product of characteristic functions.
        half = 24 + int(np.max(half_span / time * np.sqrt(energy)) / step)
        omega = np.pi * np.arange(half + 1) / half_span
        boxes = _box(omega, self.burst) * _box(omega, channel)
        transform = boxes * (np.exp(1j * omega * moderator) / (1 + 1j * omega * moderator)) ** 5
        if self.detector:
            flat = self.detector.height * duration
            centroid = (flat * duration / 2 + tail * (duration + tail)) / (flat + tail)
            transform *= np.exp(1j * omega * centroid) / (flat + tail)
            transform *= flat * _box(omega, duration) * np.exp(-0.5j * omega * duration) + (
                tail * np.exp(-1j * omega * duration) / (1 + 1j * omega * tail)
            )
        size = 2 * half + 1
        delay = 2 * half_span * np.fft.fftfreq(size)
        return flight_energy(time - delay, self.flight_path), np.fft.irfft(transform, size)


Resolution = GaussianResolution | OrrResolution


def _box(omega: Floats, width: Floats | float) -> Floats:
    return np.asarray(np.sinc(omega * width / (2 * np.pi)), float)


def _positive(name: str, polynomial: tuple[float, ...], energy: Floats) -> Floats:
    values = np.asarray(polyval(np.log(energy), polynomial), float)
    if values.min() <= 0:
        raise InputError(f"the resolution's {name} is not positive at {energy.flat[values.argmin()]:g} eV")
    return values


def _check_polynomials(instance: object, *names: str) -> None:
    for name in names:
        coefficients = checked(name, getattr(instance, name), "finite").ravel()
        if not coefficients.size:
            raise InputError(f"{name} needs at least one coefficient")
        assign(instance, name, tuple(coefficients.tolist()))
