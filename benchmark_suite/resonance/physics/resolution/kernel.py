"""What a resolution function is, and the parts that they are made of.

A neutron's delays add, so the Fourier transforms of their densities multiply. Each is written with ω in rad/ns.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.polynomial.polynomial import polyval

from benchmark_suite.core.checks import Floats, assign, check_numbers, checked
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.channels import Numbers

from .flight import flight_energy, flight_time

MAX_KERNEL = 20_000_000  # points of a measurement times the true energies under each
FWHM = np.sqrt(8 * np.log(2))  # of a Gaussian, in σ
GAUSSIAN_REACH = 5.0  # σ, beyond which 6e-7 of a Gaussian lies
TAIL_REACH = 12.0  # decay lengths, beyond which 6e-6 of an exponential lies
_LEAST_NODES = 24  # on either side, which hold the shape of a kernel narrower than the lattice's step


class Kernel(NamedTuple):
    """For each measured point, a row of true energies (eV) and a row of their weights, which sum to 1."""

    energy: Floats
    weight: Floats


@runtime_checkable
class Resolution(Protocol):
    """What a `Setup` needs of a resolution function. It must be hashable, as a frozen dataclass is.

    >>> isinstance(NoResolution(), Resolution)
    True
    """

    @property
    def flight_path(self) -> float:
        """In m."""

    def width(self, energy: Floats) -> Floats:
        """About the standard deviation (eV) of its core at these energies (eV), which sets a fit's steps."""

    def kernel(self, energy: Floats, step: float) -> Kernel:
        """For points at these ascending energies (eV), with true energies at most `step` apart in √E."""


@dataclass(frozen=True)
class NoResolution:
    """Each point sees its own energy alone. `flight_path` (m) matters only to a time offset.

    >>> NoResolution().kernel(np.array([200.0]), step=0.01).energy.tolist()
    [[200.0]]
    """

    flight_path: float = 100.0

    def __post_init__(self) -> None:
        check_numbers(self, flight_path="positive")

    def width(self, energy: Floats) -> Floats:
        return np.zeros(np.shape(energy))

    def kernel(self, energy: Floats, step: float) -> Kernel:
        return Kernel(energy[:, None], np.ones((len(energy), 1)))


def delay_kernel(
    energy: Floats,
    flight_path: float,
    step: float,
    transform: Callable[[Floats], Numbers],
    half_span: Floats,
    middle: Floats | float = 0.0,
) -> Kernel:
    """The kernel of delays that lie within `half_span` of `middle` (ns). Each array is a column, a row a point."""
    time = flight_time(energy, flight_path)
    if (middle + half_span >= time).any():
        lost = energy.flat[np.argmax(middle + half_span >= time)]
        raise InputError(f"at {lost:g} eV the resolution function is as broad as the time of flight")
    delay, weight = sampled(transform, half_span, middle, np.max(half_span / time * np.sqrt(energy)) / step)
    return Kernel(flight_energy(time - delay, flight_path), weight)


def sampled(
    transform: Callable[[Floats], Numbers], half_span: Floats, middle: Floats | float, steps: float
) -> tuple[Floats, Floats]:
    """Even nodes across a density, and the weights that integrate any function that they resolve."""
    half = _LEAST_NODES + int(steps)
    size = 2 * half + 1
    check_size(len(half_span) * size)
    omega = np.pi * np.arange(half + 1) / half_span
    weight = np.fft.irfft(transform(omega) * np.exp(1j * omega * middle), size)
    return middle + 2 * half_span * np.fft.fftfreq(size), weight


def check_size(entries: int) -> None:
    """Refuse a kernel that would exhaust the memory."""
    if entries > MAX_KERNEL:
        raise InputError(
            f"the resolution function is too broad to integrate: it needs {entries:,} weights, and the limit is "
            f"{MAX_KERNEL:,}; check its units, or take a narrower window"
        )


def box(omega: Floats, width: Floats | float) -> Floats:
    """The transform of a flat density around zero."""
    return np.asarray(np.sinc(omega * width / (2 * np.pi)), float)


def exponential(omega: Floats, length: Floats | float) -> Numbers:
    """The transform of an exponential density that starts at zero."""
    return 1 / (1 + 1j * omega * length)


def tailed(omega: Floats, length: Floats | float, share: Floats | float) -> Numbers:
    """The transform of a delay that this share of the neutrons suffer, less its mean."""
    return (1 - share + share * exponential(omega, length)) * np.exp(1j * omega * share * length)


def positive_polynomial(name: str, coefficients: tuple[float, ...], energy: Floats) -> Floats:
    """A polynomial in ln E."""
    values = np.asarray(polyval(np.log(energy), coefficients), float)
    if values.min() <= 0:
        raise InputError(f"the resolution's {name} is not positive at {energy.flat[values.argmin()]:g} eV")
    return values


def check_polynomials(instance: object, *names: str) -> None:
    """Replace each named field by a checked tuple."""
    for name in names:
        coefficients = checked(name, getattr(instance, name), "finite").ravel()
        if not coefficients.size:
            raise InputError(f"{name} needs at least one coefficient")
        assign(instance, name, tuple(coefficients.tolist()))
