"""Doppler broadening by the exact free-gas kernel. Equation numbers are those of docs/methods/doppler.md.

That kernel is a Gaussian convolution of E σ in √E. Applied to band-limited values, a sum over two or three
nodes a Doppler width is exact, however narrow the resonances.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.chebyshev import chebpts1
from numpy.polynomial.legendre import leggauss
from numpy.typing import DTypeLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.banded import Band, Indices
from benchmark_suite.resonance.physics.nuclide import Nuclide

from .aliases import MARGIN, Aliases
from .cold import ColdCrossSections
from .panels import Panels
from .sums import Complexes
from .wave import Poles, WaveLevels

BOLTZMANN = 8.617333262e-5  # eV/K
LOWEST_ENERGY = 1e-5  # eV. Evaluations start here by convention, and are broadened as if they went on to zero
TOLERANCES = 1e-12, 0.1

_PEAK = 100.0  # the tolerance must hold in a wing this far below its peak
# The fewest nodes for which panels pay, and the most that they span.
_PANELS_FROM, _PANELS_SPAN = 3000, 1_000_000
# The nodes and the energies of a piece, whose arrays then fit in a core's cache. A matrix may serve derivatives.
_PIECE_NODES, _MATRIX_NODES, _PIECE_ENERGIES = 6000, 320, 4096

# Beside an edge: Gauss's rule on stretches of a Doppler width at most, which grow by a factor away from each pole.
_GAUSS_NODES, _GAUSS_WEIGHTS = leggauss(8)
_GRADING = 3.0
_EDGE_WEIGHTS = 12_000  # worked out at once


def doppler_width(nuclide: Nuclide, temperature: float) -> float:
    """The β of the kernel exp(-(Δ√E / β)²), in √eV."""
    return float(np.sqrt(BOLTZMANN * temperature / nuclide.awr))


class Doppler:
    """Broadens a nuclide's cross sections to a fixed grid of ascending energies (eV).

    With a `precision` it keeps its kernel as a matrix, which pays over many calls.
    """

    def __init__(
        self,
        nuclide: Nuclide,
        energy: Floats,
        temperature: float,
        tolerance: float,
        precision: DTypeLike | None = None,
    ) -> None:
        if not TOLERANCES[0] <= tolerance <= TOLERANCES[1]:
            raise InputError(
                f"tolerance must be between {TOLERANCES[0]} and {TOLERANCES[1]}, not {tolerance}"
            )
        self._energy, self._precision, self._error = energy, precision, tolerance / _PEAK
        # In Doppler widths. The kernel is cut alike in √E and in frequency, Eq. 3.
        self._width, self._reach = doppler_width(nuclide, temperature), np.sqrt(np.log(_PEAK / tolerance))
        self._step, self._root = np.pi / (2 * self._reach), np.sqrt(energy) / self._width
        half = int(self._reach / self._step) + 1

        low, high = nuclide.limits or (0.0, np.inf)
        self._limits = np.sqrt([low if low > LOWEST_ENERGY else 0.0, high]) / self._width
        zones = np.add.outer(self._limits, np.array([-1, 1]) * (half + 1) * self._step)
        first, start, stop, last = self._root.searchsorted(zones.ravel()).tolist()
        stop = max(start, stop)
        self._edges = [edge for edge in (slice(first, start), slice(stop, last)) if edge.start < edge.stop]
        self._nodes, self._pieces = self._lay_out(slice(start, stop), half)
        ends = np.clip(self._root[[0, -1]] + np.array([-1, 1]) * (half + 1) * self._step, *self._limits)
        # What no ladder changes, of a single piece, for the radius that was last asked for.
        self._fixed: dict[tuple[float, bool], tuple[Floats, Floats, Floats]] = {}
        self._pole_range = _with_margin(ends / self._step, self._step * self._width)

    def __call__(self, cold: ColdCrossSections, polish: bool = False) -> Floats:
        """The cross sections (b), with the axes that `cold` gives its results. `polish` is that of the poles."""
        poles = [levels.poles(*self._pole_range, polish) for levels in cold.waves]
        if len(self._pieces) == 1 and len(self._energy) == len(self._pieces[0].energy):
            return self._one_piece(cold, poles, self._pieces[0])
        jets = np.zeros((*cold.shape, len(self._energy)), self._precision)
        if len(self._pieces) == 1:
            jets[..., self._pieces[0].outputs] = self._one_piece(cold, poles, self._pieces[0])
        elif self._pieces:
            self._piece_by_piece(cold, poles, jets)
        if self._edges:
            self._beside_edges(cold, poles, jets)
        return jets

    def _lay_out(self, outputs: slice, half: int) -> tuple[Indices, list[_Piece]]:
        """Each energy takes the nodes within `half` of the one nearest to it. Returns all those, and the pieces."""
        position, size = self._root[outputs] / self._step, 2 * half + 1
        nearest = np.rint(position).astype(np.intp)
        added = np.full(len(nearest), size)
        np.minimum(nearest[1:] - nearest[:-1], size, out=added[1:])
        ends = added.cumsum()  # of each energy's stencil, among the nodes
        nodes = np.repeat(nearest + half + 1 - ends, added)
        nodes += np.arange(len(nodes))

        piece = (ends - size) // (_PIECE_NODES if self._precision is None else _MATRIX_NODES)
        piece += np.arange(len(piece)) // _PIECE_ENERGIES
        cuts = [0, *(np.flatnonzero(piece[1:] > piece[:-1]) + 1).tolist(), len(piece)] if len(piece) else []
        pieces = []
        for start, stop in pairwise(cuts):
            own, inputs = slice(start, stop), slice(ends[start] - size, ends[stop - 1])
            where = slice(outputs.start + start, outputs.start + stop)
            stencils = _Stencils(ends[own] - ends[start], position[own] - nearest[own], self._step, half)
            pieces.append(_Piece(where, inputs, self._energy[where], stencils, self._precision))
        return nodes, pieces

    def _one_piece(self, cold: ColdCrossSections, poles: list[Poles], piece: _Piece) -> Floats:
        """Eqs. 4 and 5, with one pass over the levels."""
        step, radius = self._step * self._width, (cold.swell, cold.layout.varies_radius)
        if radius not in self._fixed:
            energy = (self._nodes * step) ** 2
            self._fixed = {radius: (energy, _signs(self._nodes), cold.hard_spheres(energy))}
        energy, sign, spheres = self._fixed[radius]

        def band_limited(levels: WaveLevels, own: Poles) -> Floats:
            aliases, values = Aliases.of(levels, own, step, cold.shape[0], energy)
            sums = aliases.at(energy, sign)
            return np.subtract(values, sums, out=sums)

        return piece(cold.total(spheres, map(band_limited, cold.waves, poles)))

    def _piece_by_piece(self, cold: ColdCrossSections, poles: list[Poles], result: Floats) -> None:
        """The same, where each piece needs only the poles near it."""
        step, nodes = self._step * self._width, self._nodes
        aliases = [
            Aliases.of(levels, own, step, len(result), np.empty(0))[0]
            for levels, own in zip(cold.waves, poles, strict=True)
        ]
        smooth = None
        if cold.shape[1] == 1 and len(nodes) >= _PANELS_FROM and nodes[-1] - nodes[0] <= _PANELS_SPAN:
            smooth = self._on_panels(cold, poles)
        for piece in self._pieces:
            own = nodes[piece.inputs]
            energy, sign, window = (own * step) ** 2, _signs(own), _with_margin(own[[0, -1]], step)
            jets = cold(energy) if smooth is None else smooth.take(own - nodes[0], -1)
            for levels, of_wave in zip(cold.waves, aliases, strict=True):
                if len((near := of_wave.near(*window)).pole):
                    jets[:, cold.rows(levels)] -= near.at(energy, sign)
            result[..., piece.outputs] = piece(jets)

    def _on_panels(self, cold: ColdCrossSections, poles: list[Poles]) -> Floats:
        """E σ at every node from the first on."""
        step, partials = self._step * self._width, cold.shape[0]
        total = Panels(self._nodes, partials, self._error)
        for panels, position in total.samples(np.sqrt(np.array(cold.kinks, complex)) / step):
            total.add(panels, cold.hard_spheres((position * step) ** 2))
        for levels, own in zip(cold.waves, poles, strict=True):
            for panels, position in total.samples(
                np.sqrt(np.concatenate([own.energy, levels.wave.kinks])) / step
            ):
                total.add(panels, levels.at((position * step) ** 2, partials)[:, 0])
        return total.at_nodes()[:, None]

    def _beside_edges(self, cold: ColdCrossSections, poles: list[Poles], result: Floats) -> None:
        """Eq. 1 by plain quadrature, where the cross sections end or √E reaches zero."""
        positions = np.sqrt(np.concatenate([[], *(own.energy for own in poles)])) / self._width
        rules = [self._quadrature(self._root[edge], positions) for edge in self._edges]
        nodes, weights = np.concatenate(rules, axis=1)
        values = cold((nodes * self._width) ** 2) * (weights / np.sqrt(np.pi))
        for edge, (nodes, _) in zip(self._edges, rules, strict=True):
            own, values = values[..., : len(nodes)], values[..., len(nodes) :]
            length = 1 + _EDGE_WEIGHTS // len(nodes)
            for start in range(edge.start, edge.stop, length):
                part = slice(start, min(start + length, edge.stop))
                kernel = np.exp(-((nodes[:, None] - self._root[part]) ** 2))
                if nodes[0] < self._reach:
                    kernel *= -np.expm1(-4 * nodes[:, None] * self._root[part])
                result[..., part] = own @ kernel / self._energy[part]

    def _quadrature(self, root: Floats, poles: Complexes) -> Floats:
        """Nodes and weights for the kernels around `root`, beside these poles. All are in Doppler widths."""
        bottom, top = self._limits
        low, high = (min(max(end, bottom), top) for end in (root[0] - self._reach, root[-1] + self._reach))
        count = int(high - low) + 1
        cuts = [low + (high - low) / count * np.arange(count + 1)]
        for pole in poles[(poles.real > low - 1) & (poles.real < high + 1)]:
            distance = -pole.imag / 2 * _GRADING ** np.arange(np.log(-2 / pole.imag) / np.log(_GRADING))
            cuts += [(pole.real - distance).clip(low, high), (pole.real + distance).clip(low, high)]
        ends = np.sort(np.concatenate(cuts))
        half = (ends[1:] - ends[:-1])[:, None] / 2
        return np.array([ends[:-1, None] + half * (1 + _GAUSS_NODES), half * _GAUSS_WEIGHTS]).reshape(2, -1)


class _Stencils(NamedTuple):
    """For each energy: where its stencil starts among a piece's nodes, and its offset in steps from the middle one."""

    start: Indices
    offset: Floats
    step: float  # in Doppler widths
    half: int  # nodes on either side of the middle


class _Piece:
    """Eq. 5 for some of the energies: from band-limited E σ at the nodes `inputs` to σ at the energies `outputs`."""

    def __init__(
        self, outputs: slice, inputs: slice, energy: Floats, stencils: _Stencils, precision: DTypeLike | None
    ) -> None:
        self.outputs, self.inputs, self.energy, self._stencils, self._matrix = (
            outputs,
            inputs,
            energy,
            stencils,
            None,
        )
        if precision is not None:
            start, offset, step, half = stencils
            weights = (_weights(step, half, offset) / energy).astype(precision, copy=False)
            self._matrix = Band(start + np.arange(2 * half + 1)[:, None]).weighted(weights)

    def __call__(self, values: Floats) -> Floats:
        if self._matrix:
            return self._matrix(values)
        # The sum over a stencil is a polynomial in the offset, which the energies of one stencil share.
        start, offset, step, half = self._stencils
        is_new = np.ones(len(start), bool)
        np.greater(start[1:], start[:-1], out=is_new[1:])
        windows, first, own = (
            sliding_window_view(values, 2 * half + 1, -1),
            start[is_new],
            is_new.cumsum() - 1,
        )
        series = _kernel_polynomials(step, half) @ windows[..., first, :].swapaxes(-1, -2)
        highest, *others = np.moveaxis(series if len(first) == len(start) else series.take(own, -1), -2, 0)
        for coefficient in others:  # Horner's rule
            highest *= offset
            highest += coefficient
        return highest / self.energy


def _signs(nodes: Indices) -> Floats:
    return 1.0 - 2.0 * (nodes & 1)


def _with_margin(ends: Floats | Indices, step: float) -> tuple[float, float]:
    """The energies between which poles matter to the nodes between these two."""
    return (max(ends[0] - MARGIN, 0) * step) ** 2, ((ends[1] + MARGIN) * step) ** 2


def _weights(step: float, half: int, offset: Floats) -> Floats:
    """The kernel at each node of a stencil, for energies at these offsets from its middle."""
    return np.exp(-((step * (np.arange(-half, half + 1)[:, None] - offset)) ** 2)) * (step / np.sqrt(np.pi))


@lru_cache(maxsize=8)
def _kernel_polynomials(step: float, half: int) -> Floats:
    """The same as polynomials in the offset: a column for each node, highest power first.

    The degree that the tolerance needs grows with the square of the reach, as `half` does.
    """
    offset = chebpts1(3 + 3 * half // 5) / 2
    return np.asarray(np.linalg.solve(np.vander(offset), _weights(step, half, offset).T), float)
