"""From a ladder to the measured values: Doppler broadening, the sample, then the resolution."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...harness.errors import InputError
from ..checks import Floats
from . import slab
from .banded import interpolation
from .doppler import Doppler, doppler_width
from .nuclide import Ladder, Nuclide
from .reich_moore import Parameter, RMatrix
from .resolution import flight_time
from .setup import Setup

MAX_LATTICE = 300_000
MAX_KERNEL = 5_000_000  # points of a measurement times the lattice points under its resolution function


class ForwardModel:
    """Predicts a set of measurements to about `tolerance`, in transmission or yield.

    `max_offset` is the largest time offset (ns) that will be asked for. Models of equal arguments share
    their tables, so making one again costs nothing.
    """

    def __init__(
        self, nuclide: Nuclide, setups: Sequence[Setup], tolerance: float = 1e-3, max_offset: float = 0.0
    ) -> None:
        self.nuclide, self.setups = nuclide, tuple(setups)
        self._lattices = {
            temperature: _lattice(
                nuclide, tuple(s for s in setups if s.temperature == temperature), tolerance, max_offset
            )
            for temperature in dict.fromkeys(setup.temperature for setup in setups)
        }
        self._channels = [self._lattices[setup.temperature].channels[setup] for setup in setups]

    def predict(self, ladder: Ladder) -> list[Floats]:
        """The values of each measurement."""
        return [jet[0] for jet in self.jets(ladder)]

    def jets(
        self,
        ladder: Ladder,
        vary: Sequence[Parameter] = (),
        scattering: Floats | None = None,
        offsets: Floats | None = None,
    ) -> list[Floats]:
        """For each measurement, a row of values and then rows of derivatives.

        These are with respect to each parameter in `vary` of each level, parameter by parameter; then, if
        given, to the coefficients (b) of `scattering`, a Legendre series across the measured range that
        adds to the elastic cross section; then to the measurement's own time offset (ns).
        """
        r_matrix = RMatrix(self.nuclide, ladder, vary)
        warm = {t: lattice.cross_sections(r_matrix, scattering) for t, lattice in self._lattices.items()}
        return [
            channel.measure(warm[channel.setup.temperature], None if offsets is None else offsets[index])
            for index, channel in enumerate(self._channels)
        ]


class _Lattice:
    """Points uniform in √E, on which all samples of one temperature share their cross sections."""

    def __init__(
        self, nuclide: Nuclide, setups: tuple[Setup, ...], tolerance: float, max_offset: float
    ) -> None:
        # A thick sample's edges are sharper than the Doppler width, and quintic interpolation must hold them.
        density = max(2.0, 4 * (1e-3 / tolerance) ** 0.2)
        self.step = doppler_width(nuclide, setups[0].temperature) / density
        kernels = [setup.resolution.kernel(setup.energy, self.step) for setup in setups]
        ranges = []
        for setup, (energy, _) in zip(setups, kernels, strict=True):
            if energy.size > MAX_KERNEL or not energy.min() > 0:
                raise InputError(f"the resolution of {setup.name} is too broad to integrate")
            low, high = np.sqrt([energy.min(), energy.max()])
            slack = max_offset * high / flight_time(high**2, setup.resolution.flight_path) + 3 * self.step
            if setup.kind == "capture" and setup.multiple_scattering:
                low = slab.lowest_scattered(nuclide.awr, low, 1.5)
            ranges.append((max(1, int((low - slack) / self.step)), int((high + slack) / self.step) + 3))
        first, last = min(low for low, _ in ranges), max(high for _, high in ranges)
        if last - first > MAX_LATTICE:
            raise InputError(
                f"the measurements span {(last - first) / density:,.0f} Doppler widths, and the limit is "
                f"{MAX_LATTICE / density:,.0f}: fit a narrower window"
            )
        self.root = np.arange(first, last) * self.step
        self._doppler = Doppler(nuclide, self.root**2, setups[0].temperature, tolerance)
        ends = min(s.energy[0] for s in setups), max(s.energy[-1] for s in setups) * (1 + 1e-9)
        self._across = np.interp(self.root**2, ends, (-1, 1))
        self.channels = {
            setup: _Channel(
                nuclide, setup, self, slice(low - first, high - first), kernel, int(density * 0.8)
            )
            for setup, (low, high), kernel in zip(setups, ranges, kernels, strict=True)
        }

    def cross_sections(self, r_matrix: RMatrix, scattering: Floats | None) -> Floats:
        jets = self._doppler(r_matrix)
        if scattering is not None:
            shapes = np.zeros((2, len(scattering), len(self.root)))
            shapes[0] = np.polynomial.legendre.legvander(self._across, len(scattering) - 1).T
            jets[0, 0] += scattering @ shapes[0]
            jets = np.concatenate([jets, shapes], axis=1)
        jets[0, 0] = np.maximum(jets[0, 0], np.abs(jets[1, 0]) + 1e-9)
        return jets


class _Channel:
    """One measurement's path from the lattice's cross sections to its own points."""

    def __init__(
        self,
        nuclide: Nuclide,
        setup: Setup,
        lattice: _Lattice,
        span: slice,
        kernel: tuple[Floats, Floats],
        stride: int,
    ) -> None:
        self.setup, self._span, self._root, self._step = setup, span, lattice.root[span], lattice.step
        energy, weight = kernel
        self._resolution = interpolation(self._position(np.sqrt(energy.T)), len(self._root), weight.T)
        self._yield = slab.primary_yield
        if setup.kind == "capture" and setup.multiple_scattering:
            self._yield = slab.MultipleScattering(nuclide.awr, self._root, stride).capture_yield

    def measure(self, cross_sections: Floats, offset: float | None) -> Floats:
        if self.setup.kind == "transmission":
            jet = slab.transmission(self.setup.thickness * cross_sections[0, :, self._span])
        else:
            jet = self._yield(*self.setup.thickness * cross_sections[:, :, self._span])
        return self._resolution(jet if offset is None else self._delayed(jet, offset))

    def _delayed(self, jet: Floats, offset: float) -> Floats:
        """The jet as a clock that reads `offset` ns too much would record it, with one more row for that."""
        time = flight_time(self._root**2, self.setup.resolution.flight_path)
        true = self._root * time / (time - offset)
        position = self._position(true)
        jet = interpolation(position, len(true))(jet)
        # Sixth-order differences along the lattice, on which the offset acts as a shift.
        slope = np.convolve(np.pad(jet[0], 3, "edge"), np.array([1, -9, 45, 0, -45, 9, -1]) / 60, "valid")
        return np.vstack([jet, slope * self._root / (time * self._step)])

    def _position(self, root: Floats) -> Floats:
        return (root - self._root[0]) / self._step


_lattice = lru_cache(maxsize=8)(_Lattice)
