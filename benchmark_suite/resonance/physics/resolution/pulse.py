"""The pulse of a spallation source's moderator, after Ikeda and Carpenter (1985)."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval

from benchmark_suite.core.checks import Floats, assign, check_numbers
from benchmark_suite.resonance.physics.channels import Numbers

from .flight import METRES_PER_MM, ChannelWidths, channel_widths, checked_channels, flight_time
from .kernel import (
    FWHM,
    GAUSSIAN_REACH,
    TAIL_REACH,
    Kernel,
    box,
    check_polynomials,
    delay_kernel,
    positive_polynomial,
    tailed,
)

_STAGES = 3  # slowing down in hydrogen takes a time of density t² exp(-αt): the sum of three exponentials
_SLOWING_REACH = 15.0  # in 1/α beyond the mean, which leaves 3e-6
_NEGLIGIBLE = 1e-6  # a share of stored neutrons below which their tail is not followed


@dataclass(frozen=True)
class IkedaCarpenter:
    """A moderator's pulse, convolved with the proton burst and the channel, with the centroid at zero.

    Neutrons leave at times of density t² exp(-αt), where 1/α is their time over one free path. A share R of them
    is first stored, for a time that decays exponentially.

    Args:
        flight_path: in m.
        moderator: the free path (mm), as a polynomial in ln E (eV), lowest power first.
        storage: the decay time, in ns.
        storage_path: a distance (mm) whose time of flight adds to that, as an epithermal tail needs.
        storage_share, storage_energy: R = `storage_share` exp(-E / `storage_energy`), in eV. Without an energy
            R is constant.
        burst: the FWHM of a Gaussian burst, in ns.
        channel: as for `OrrResolution`.

    >>> pulse = IkedaCarpenter(25.0, moderator=[7.0], storage_path=60, storage_share=0.1, burst=350)
    >>> pulse.width(np.array([10.0])).round(3).tolist()
    [0.011]
    """

    flight_path: float
    moderator: tuple[float, ...]
    storage: float = 0.0
    storage_path: float = 0.0
    storage_share: float = 0.0
    storage_energy: float | None = None
    burst: float = 0.0
    channel: ChannelWidths = None

    def __post_init__(self) -> None:
        check_numbers(
            self,
            flight_path="positive",
            storage="non-negative",
            storage_path="non-negative",
            storage_share="between 0 and 1",
            burst="non-negative",
        )
        if self.storage_energy is not None:
            check_numbers(self, storage_energy="positive")
        check_polynomials(self, "moderator")
        assign(self, "channel", checked_channels(self.channel))

    def width(self, energy: Floats) -> Floats:
        """The standard deviation due to burst and slowing down, in eV."""
        slowing = polyval(np.log(energy), self.moderator) * flight_time(energy, METRES_PER_MM)
        spread = np.sqrt((self.burst / FWHM) ** 2 + _STAGES * slowing**2)
        return 2 * energy * spread / flight_time(energy, self.flight_path)

    def kernel(self, energy: Floats, step: float) -> Kernel:
        channel = channel_widths(energy, self.flight_path, self.channel)[:, None]
        energy, sigma = energy[:, None], self.burst / FWHM
        per_mm = flight_time(energy, METRES_PER_MM)
        slowing = positive_polynomial("moderator", self.moderator, energy) * per_mm
        share = self.storage_share * np.exp(-energy / (self.storage_energy or np.inf))
        storage = (self.storage + self.storage_path * per_mm) * (share > _NEGLIGIBLE)

        def transform(omega: Floats) -> Numbers:
            pulse = tailed(omega, slowing, 1.0) ** _STAGES * tailed(omega, storage, share)
            return pulse * box(omega, channel) * np.exp(-((omega * sigma) ** 2) / 2)

        even = channel / 2 + GAUSSIAN_REACH * sigma
        early = even + _STAGES * slowing + share * storage
        late = (
            even
            + _SLOWING_REACH * slowing
            + (TAIL_REACH + np.log(np.maximum(share, np.exp(-TAIL_REACH)))) * storage
        )
        return delay_kernel(energy, self.flight_path, step, transform, (late + early) / 2, (late - early) / 2)
