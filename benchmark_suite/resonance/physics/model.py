"""From a ladder to the measured values: Doppler broadening, the sample, then the resolution."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from . import slab
from .banded import Indices, interpolation
from .doppler import Doppler, doppler_width
from .layout import NuisanceKind, Parameter, ParameterLayout
from .nuclide import Ladder, Nuclide
from .reich_moore import RMatrix
from .resolution import Kernel, flight_time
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
        self._accuracy = tolerance, max_offset
        self._tables: dict[type, list[tuple[_Lattice, _Channel]]] = {}

    def predict(self, ladder: Ladder) -> list[Floats]:
        """The values of each measurement."""
        return [jet[0] for jet in self.jets(ladder)]

    def jets(self, ladder: Ladder, vary: Sequence[Parameter] = ()) -> list[Floats]:
        """For each measurement, a row of values and then the derivatives by `vary` of each level."""
        return self.evaluate(ladder, ParameterLayout(len(ladder), tuple(vary)))

    def evaluate(
        self, ladder: Ladder, layout: ParameterLayout, nuisance: Iterable[float] = ()
    ) -> list[Floats]:
        """For each measurement, a row of values and then a row of derivatives for each column of `layout`.

        `nuisance` holds the values of the layout's nuisances, in their own units. Where levels vary the result
        is in single precision, which is twice as fast and good to about 1e-6.
        """
        tables = self._tables_in(np.float32 if layout.vary else np.float64)
        values = dict(enumerate(nuisance, layout.nuisance_columns.start))
        shared = layout.nuisances_of(None)
        scattering = np.array([values[column] for column in shared.values()]) if shared else None
        r_matrix = RMatrix(self.nuclide, ladder, layout.vary)
        warm = {lattice: lattice.cross_sections(r_matrix, scattering) for lattice in dict(tables)}
        jets = []
        for lattice, channel in tables:
            columns = layout.nuisances_of(channel.setup.name)
            own = {kind: values[column] for kind, column in columns.items()}
            jet = channel.measure(warm[lattice], own.get(NuisanceKind.TIME_OFFSET))
            if values:
                common = 1 + layout.level_columns.stop + len(shared)
                factor = 1 + own.get(NuisanceKind.NORMALISATION, 0.0)
                slopes = {
                    NuisanceKind.TIME_OFFSET: factor * jet[-1],
                    NuisanceKind.NORMALISATION: jet[0],
                    NuisanceKind.BACKGROUND: 1.0,
                }
                full = np.zeros((1 + layout.size, jet.shape[1]))
                full[:common] = factor * jet[:common]
                full[0] += own.get(NuisanceKind.BACKGROUND, 0.0)
                for kind, column in columns.items():
                    full[1 + column] = slopes[kind]
                jet = full
            jets.append(jet)
        return jets

    def _tables_in(self, precision: type) -> list[tuple[_Lattice, _Channel]]:
        if precision not in self._tables:
            peers = [
                tuple(s for s in self.setups if s.temperature == setup.temperature) for setup in self.setups
            ]
            lattices = [_lattice(self.nuclide, setups, *self._accuracy, precision) for setups in peers]
            self._tables[precision] = [
                (each, each.channels[s]) for each, s in zip(lattices, self.setups, strict=True)
            ]
        return self._tables[precision]


class _Lattice:
    """Points uniform in √E, on which all samples of one temperature share their cross sections."""

    def __init__(
        self,
        nuclide: Nuclide,
        setups: tuple[Setup, ...],
        tolerance: float,
        max_offset: float,
        precision: type,
    ) -> None:
        # A thick sample's edges are sharper than the Doppler width, and quintic interpolation must hold them.
        density = max(2.0, 4 * (1e-3 / tolerance) ** 0.2)
        self.step = doppler_width(nuclide, setups[0].temperature) / density
        kernels = [setup.resolution.kernel(setup.energy, self.step) for setup in setups]
        ranges = [_range(nuclide, *pair, self.step, max_offset) for pair in zip(setups, kernels, strict=True)]
        first, last = np.min(ranges), np.max(ranges)
        if last - first > MAX_LATTICE:
            raise InputError(
                f"the measurements span {(last - first) / density:,.0f} Doppler widths, and the limit is "
                f"{MAX_LATTICE / density:,.0f}: fit a narrower window"
            )
        self.root = np.asarray(np.arange(first, last) * self.step, float)
        self._doppler = Doppler(nuclide, self.root**2, setups[0].temperature, tolerance, precision)
        self.precision = precision
        ends = min(s.energy[0] for s in setups), max(s.energy[-1] for s in setups) * (1 + 1e-9)
        self._across = np.interp(self.root**2, ends, (-1, 1))
        self.stride = int(0.8 * density)
        self.channels = {
            setup: _Channel(nuclide, setup, self, kernel, *(indices - first))
            for setup, kernel, indices in zip(setups, kernels, ranges, strict=True)
        }

    def cross_sections(self, r_matrix: RMatrix, scattering: Floats | None) -> Floats:
        jets = self._doppler(r_matrix)
        if scattering is not None:
            shapes: Floats = np.zeros((2, len(scattering), len(self.root)), self.precision)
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
        kernel: Kernel,
        lowest: int,
        start: int,
        stop: int,
    ) -> None:
        self.setup, self._span = setup, slice(lowest, stop)
        self._root, self._step = lattice.root[start:stop], lattice.step
        energy, weight = kernel
        self._resolution = interpolation(
            self._position(np.sqrt(energy.T)), stop - start, lattice.precision, weight.T
        )
        self._yield = slab.primary_yield
        if setup.scatters:
            self._yield = slab.MultipleScattering(
                nuclide.awr, lattice.root[self._span], start - lowest, lattice.stride, lattice.precision
            ).capture_yield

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
        jet = interpolation(position, len(true), jet.dtype)(jet)
        # Sixth-order differences along the lattice, on which the offset acts as a shift.
        slope = np.convolve(np.pad(jet[0], 3, "edge"), np.array([1, -9, 45, 0, -45, 9, -1]) / 60, "valid")
        return np.vstack([jet, slope * self._root / (time * self._step)])

    def _position(self, root: Floats) -> Floats:
        return (root - self._root[0]) / self._step


def _range(nuclide: Nuclide, setup: Setup, kernel: Kernel, step: float, max_offset: float) -> Indices:
    """The lattice points that a measurement needs: the lowest after scattering, its first, and its end."""
    energy = kernel[0]
    if energy.size > MAX_KERNEL or not energy.min() > 0:
        raise InputError(f"the resolution of {setup.name} is too broad to integrate")
    low, high = np.sqrt([energy.min(), energy.max()])
    slack = max_offset * high / flight_time(high**2, setup.resolution.flight_path) + 3 * step
    lowest = slab.lowest_scattered(nuclide.awr, low, 1.5) if setup.scatters else low
    return np.maximum(np.array([lowest - slack, low - slack, high + slack + 3 * step]) // step, 1).astype(
        np.intp
    )


_lattice = lru_cache(maxsize=8)(_Lattice)
