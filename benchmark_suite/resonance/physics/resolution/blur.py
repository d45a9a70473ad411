"""A measurement's clock and resolution function, with the nuisances of both.

A detour of the neutrons shifts ln √E by the same amount at all energies. So on a grid that is uniform in ln √E,
any further spread of the flight paths is one filter, and so are its derivatives.
"""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Band, Banded, interpolation
from benchmark_suite.resonance.physics.jets import Jet
from benchmark_suite.resonance.physics.layout import SPREAD_KINDS, NuisanceKind

from .flight import METRES_PER_MM, flight_time
from .kernel import GAUSSIAN_REACH, Kernel

STENCIL = 3  # points that an interpolation needs on either side
USUAL_TAIL = (
    100.0  # mm: what neutrons that scatter in a moderator's reflector or in a detector add to their path
)
EARLIEST, LATEST = 40.0, 400.0  # mm less and more of flight path for which a reshaped resolution has room
_SCALE_KINDS = NuisanceKind.TIME_OFFSET, NuisanceKind.FLIGHT_PATH  # which set the scale of energy
_KINDS = *_SCALE_KINDS, *SPREAD_KINDS
_NEGLIGIBLE = 3e-4  # of the neutrons, beyond which one matrix does not follow a tail
_SLOPE = np.array([1, -9, 45, 0, -45, 9, -1]) / 60  # sixth-order differences, as a convolution


class Blur:
    """Takes a jet from the lattice points `root` (√eV), `step` apart, to a measurement's points.

    Unless it is `reshaped`, it ignores the nuisances of the flight path (m).
    """

    def __init__(
        self, flight_path: float, kernel: Kernel, root: Floats, step: float, precision: type, reshaped: bool
    ) -> None:
        self._root, self._step, self._precision, self._reshaped = root, step, precision, reshaped
        wanted = np.sqrt(kernel.energy.T)
        if reshaped:
            span = math.log(root[-1] / root[0])
            count = math.ceil(span * root[-1] / step)
            self._grid = np.geomspace(root[0], root[-1], count + 1)
            position, steps = np.log(wanted / root[0]) * (count / span), self._grid * (span / count)
            self._span = span * flight_path / METRES_PER_MM
            path_step = self._span / count
            self._size = _quick_length(count + 1 + LATEST / path_step)
            self._omega = 2 * np.pi * np.fft.rfftfreq(self._size, path_step)
            self._ramp: Floats = np.linspace(0, 1, count + 1, dtype=precision)
        else:
            self._grid, position, steps = root, (wanted - root[0]) / step, np.full(len(root), step)
        self._time = flight_time(self._grid**2, flight_path)
        self._drift = (self._grid / (self._time * steps)).astype(precision)  # in grid steps a ns
        self._per_mm = METRES_PER_MM / flight_path
        self._average = interpolation(position, len(self._grid), precision, kernel.weight.T)
        self._sources = (np.array([wanted.min(axis=0), wanted.max(axis=0)]) - root[0]) / step
        self._steps_a_mm = root[-1] / step * self._per_mm
        self._clock, self._fused = lru_cache(2)(self._new_clock), lru_cache(2)(self._new_fused)

    def __call__(
        self, jet: Jet, values: Mapping[NuisanceKind, float], varied: Collection[NuisanceKind]
    ) -> tuple[Jet, list[NuisanceKind]]:
        """The jet at the points, and the kinds of the rows that it has gained."""
        if not (self._reshaped or values or varied):
            return self._average(jet), []
        if values and self._precision is np.float32 and not any(kind in varied for kind in _KINDS):
            # Only a fit asks for derivatives, and it will ask again with the nuisances that it holds.
            return self._fused(*(values.get(kind, 0.0) for kind in _KINDS))(jet), []
        return self._step_by_step(jet, values, varied)

    def _step_by_step(
        self, jet: Jet, values: Mapping[NuisanceKind, float], varied: Collection[NuisanceKind]
    ) -> tuple[Jet, list[NuisanceKind]]:
        if self._reshaped or NuisanceKind.TIME_OFFSET in values:
            jet = self._clock(*(values.get(kind, 0.0) for kind in _SCALE_KINDS))(jet)
        if gained := [kind for kind in _SCALE_KINDS if kind in varied]:
            slope = np.zeros_like(jet[0])
            slope[STENCIL:-STENCIL] = np.convolve(jet[0], _SLOPE, "valid")
            delays = {
                NuisanceKind.TIME_OFFSET: 1.0,
                NuisanceKind.FLIGHT_PATH: self._time * self._per_mm,
            }  # ns a unit
            jet = np.vstack([jet, *(slope * self._drift * delays[kind] for kind in gained)], dtype=jet.dtype)
        shape = [values.get(kind, 0.0) for kind in SPREAD_KINDS]
        wanted = [kind for kind in SPREAD_KINDS if kind in varied]
        if self._reshaped and (wanted or any(shape)):
            jet, gained = self._spread(jet, wanted, *shape), gained + wanted
        return self._average(jet), gained

    def _new_fused(
        self, offset: float, longer: float, variance: float, share: float, log_length: float
    ) -> Banded:
        """All steps as one matrix. Lattice points that no measured point sees together are sent through together."""
        length, size = USUAL_TAIL * math.exp(log_length), len(self._root)
        either = GAUSSIAN_REACH * math.sqrt(abs(variance)) + abs(longer)
        slack = either * self._steps_a_mm + abs(offset) * self._drift.max() + 2 * STENCIL
        late = length * math.log(1 + abs(share) / _NEGLIGIBLE) * self._steps_a_mm
        period = min(int(np.ptp(self._sources, axis=0).max() + 2 * slack + late), size)
        first = (self._sources[0] - slack).astype(np.intp).clip(0, size - period)
        sources = first + np.arange(period)[:, None]
        combs = (np.arange(size) % period == np.arange(period)[:, None]).astype(self._precision)
        values = dict(zip(_KINDS, (offset, longer, variance, share, log_length), strict=True))
        responses = self._step_by_step(combs, values, ())[0]
        return Band(sources).weighted(np.take_along_axis(responses, sources % period, axis=0))

    def _new_clock(self, offset: float, longer: float) -> Banded:
        """From the lattice to the grid, for a clock `offset` ns ahead and a path `longer` by so many mm."""
        true = self._grid * self._time / (self._time - offset) * (1 + longer * self._per_mm)
        return interpolation((true - self._root[0]) / self._step, len(self._root), self._precision)

    def _spread(
        self, jet: Jet, wanted: list[NuisanceKind], variance: float, share: float, log_length: float
    ) -> Jet:
        """The jet with a further spread of the paths, and with a row for each of the `wanted` derivatives."""
        length, square = USUAL_TAIL * math.exp(log_length), self._omega**2 / 2
        decay, late = np.exp(-abs(variance) * square), 1 / (1 - 1j * self._omega * length)
        core = decay if variance >= 0 else 2 - decay  # which narrows, but amplifies nothing without bound
        tail = 1 - share + share * late
        # Each filter, with the mean detour (mm) that it adds.
        slopes = {
            NuisanceKind.RESOLUTION_VARIANCE: (-square * decay * tail, 0.0),
            NuisanceKind.TAIL_SHARE: (core * (late - 1), length),
            NuisanceKind.TAIL_LENGTH: (core * share * late * (late - 1), share * length),
        }
        # A straight line is only shifted, and what is left of a row without one has no jump at its ends.
        rise = jet[:, -1:] - jet[:, :1]
        spectrum = np.fft.rfft(jet - jet[:, :1] - rise * self._ramp, self._size)
        changes = np.empty((len(jet) + len(wanted), len(late)), spectrum.dtype)
        np.multiply(spectrum, (core * tail - 1).astype(spectrum.dtype), out=changes[: len(jet)])
        shifts = [rise * (share * length)]
        for row, kind in enumerate(wanted, len(jet)):
            changes[row] = spectrum[0] * slopes[kind][0]
            shifts.append(rise[:1] * slopes[kind][1])
        result = np.fft.irfft(changes, self._size)[:, : jet.shape[1]] + np.vstack(shifts) / self._span
        result[: len(jet)] += jet
        return result


def _quick_length(least: float) -> int:
    """A length for a Fourier transform that has only small factors."""
    unit = 2 ** max(int(math.log2(least)) - 2, 0)
    return unit * math.ceil(least / unit)
