"""A measurement's clock and resolution function, with the nuisances of both.

A detour of the neutrons shifts ln √E by the same amount at all energies. So on a grid that is uniform in ln √E,
any further spread of the flight paths is one filter, and so are its derivatives.
"""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Banded, interpolation
from benchmark_suite.resonance.physics.channels import Numbers
from benchmark_suite.resonance.physics.jets import Jet
from benchmark_suite.resonance.physics.layout import PATH_KINDS, NuisanceKind

from .flight import METRES_PER_MM, flight_time
from .kernel import Kernel

STENCIL = 3  # points that an interpolation needs on either side
USUAL_TAIL = (
    100.0  # mm: what neutrons that scatter in a moderator's reflector or in a detector add to their path
)
EARLIEST, LATEST = 60.0, 400.0  # mm less and more of flight path for which a reshaped resolution has room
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
            path_step = span / count * flight_path / METRES_PER_MM
            self._size = _quick_length(count + 1 + EARLIEST / path_step)
            self._omega = 2 * np.pi * np.fft.rfftfreq(self._size, path_step)
            self._ramp: Floats = np.linspace(0, 1, count + 1, dtype=precision)
        else:
            self._grid, position, steps = root, (wanted - root[0]) / step, np.full(len(root), step)
        self._time = flight_time(self._grid**2, flight_path)
        self._drift = (self._grid / (self._time * steps)).astype(precision)  # in grid steps a ns
        self._average = interpolation(position, len(self._grid), precision, kernel.weight.T)
        # A search asks for the same nuisances again and again.
        self._clock, self._filters = lru_cache(2)(self._new_clock), lru_cache(2)(self._new_filters)

    def __call__(
        self, jet: Jet, values: Mapping[NuisanceKind, float], varied: Collection[NuisanceKind]
    ) -> tuple[Jet, list[NuisanceKind]]:
        """The jet at the points, and the kinds of the rows that it has gained."""
        gained: list[NuisanceKind] = []
        if not (self._reshaped or values or varied):
            return self._average(jet), gained
        if self._reshaped or NuisanceKind.TIME_OFFSET in values:
            jet = self._clock(values.get(NuisanceKind.TIME_OFFSET, 0.0))(jet)
        if NuisanceKind.TIME_OFFSET in varied:
            slope = np.zeros_like(jet[0])
            slope[STENCIL:-STENCIL] = np.convolve(jet[0], _SLOPE, "valid")
            jet, gained = np.vstack([jet, slope * self._drift]), [NuisanceKind.TIME_OFFSET]
        shape = [values.get(kind, 0.0) for kind in PATH_KINDS]
        wanted = [kind for kind in PATH_KINDS if kind in varied]
        if self._reshaped and (wanted or any(shape)):
            jet, gained = self._filtered(jet, self._filters(*shape), wanted), gained + wanted
        return self._average(jet), gained

    def _new_clock(self, offset: float) -> Banded:
        """From the lattice to the grid, as a clock that reads `offset` ns too much would record it."""
        true = self._grid * self._time / (self._time - offset)
        return interpolation((true - self._root[0]) / self._step, len(self._root), self._precision)

    def _new_filters(
        self, variance: float, share: float, log_length: float
    ) -> dict[NuisanceKind | None, Numbers]:
        """What the spread adds to each frequency, and its derivative by each nuisance. The mean path stays."""
        square = self._omega**2 / 2
        decay = np.exp(-abs(variance) * square)
        spread = decay if variance >= 0 else 2 - decay  # which narrows, but amplifies nothing without bound
        turn = 1j * self._omega * USUAL_TAIL * math.exp(log_length)
        late, centring = 1 / (1 - turn), np.exp(-share * turn)
        tail = (1 - share + share * late) * centring
        filters = {
            None: spread * tail - 1,
            NuisanceKind.RESOLUTION_VARIANCE: -square * decay * tail,
            NuisanceKind.TAIL_SHARE: spread * ((late - 1) * centring - turn * tail),
            NuisanceKind.TAIL_LENGTH: spread * share * turn * (late**2 * centring - tail),
        }
        return {
            kind: each.astype(np.result_type(self._precision, np.complex64)) for kind, each in filters.items()
        }

    def _filtered(
        self, jet: Jet, filters: Mapping[NuisanceKind | None, Numbers], wanted: list[NuisanceKind]
    ) -> Jet:
        # The filter leaves a straight line alone, and what is left of a row without one has no jump at its ends.
        spectrum = np.fft.rfft(jet - jet[:, :1] - (jet[:, -1:] - jet[:, :1]) * self._ramp, self._size)
        changes = np.vstack([spectrum * filters[None], *(spectrum[0] * filters[kind] for kind in wanted)])
        result = np.fft.irfft(changes, self._size)[:, : jet.shape[1]]
        result[: len(jet)] += jet
        return result


def _quick_length(least: float) -> int:
    """A length for a Fourier transform that has only small factors."""
    unit = 2 ** max(int(math.log2(least)) - 2, 0)
    return unit * math.ceil(least / unit)
