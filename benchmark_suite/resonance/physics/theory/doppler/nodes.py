"""The nodes at which E σ is sampled, and the sum over them that broadens it: Eqs. 3 and 5."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.chebyshev import chebpts1
from numpy.typing import DTypeLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Band, Indices
from benchmark_suite.resonance.physics.channels import Numbers

_MARGIN = 10.0  # steps beyond some nodes within which poles count. The kernel hides those farther out
# The most nodes and energies of a piece, whose arrays then fit in a core's cache. A matrix may serve derivatives.
_PIECE_NODES: dict[DTypeLike | None, int] = {None: 6000, np.float32: 2400}
_MATRIX_NODES, _PIECE_ENERGIES = 320, 4096
# A little of every pole in a piece leaks through the kernel, so the tiny E σ of thermal energies is kept apart.
_PIECE_RATIOS = np.array([64.0, 1024.0])  # to the lowest √E


@dataclass(frozen=True)
class Nodes:
    """The lattice √E = m h, for a kernel of this `width` β (√eV) that is cut where it falls to `error`.

    A position is a √E in steps, so that node m is at position m. An energy's stencil is the node nearest to it,
    with `half` more on either side.
    """

    width: float
    error: float

    @cached_property
    def reach(self) -> float:
        """r of Eq. 3, in Doppler widths."""
        return math.sqrt(-math.log(self.error))

    @cached_property
    def spacing(self) -> float:
        """h, in Doppler widths."""
        return math.pi / (2 * self.reach)

    @cached_property
    def step(self) -> float:
        """h, in √eV."""
        return self.spacing * self.width

    @cached_property
    def half(self) -> int:
        return int(self.reach / self.spacing) + 1

    def position(self, energy: Numbers) -> Numbers:
        """Of energies (eV), which may be complex."""
        return np.sqrt(energy) / self.step

    def energy(self, position: Floats | Indices) -> Floats:
        """In eV."""
        return (position * self.step) ** 2

    def pole_range(self, first: float, last: float) -> tuple[float, float]:
        """The energies (eV) between which poles matter to the nodes between these positions."""
        return (max(first - _MARGIN, 0) * self.step) ** 2, ((last + _MARGIN) * self.step) ** 2

    def added(self, position: Floats) -> Indices:
        """For ascending positions, how many nodes each one's stencil has that the one before lacks."""
        nearest, added = np.rint(position).astype(np.intp), np.full(len(position), 2 * self.half + 1)
        np.minimum(nearest[1:] - nearest[:-1], added[1:], out=added[1:])
        return added

    def pieces(self, energy: Floats, precision: DTypeLike | None) -> Iterator[Piece]:
        """Ascending energies (eV), cut into runs of a handy size."""
        position = self.position(energy)
        below = self.added(position).cumsum() - (2 * self.half + 1)  # nodes below each stencil
        number = below // _PIECE_NODES.get(precision, _MATRIX_NODES)
        number += np.arange(len(energy)) // _PIECE_ENERGIES
        number += (position[0] * _PIECE_RATIOS).searchsorted(position)
        cuts = [0, *(np.flatnonzero(number[1:] > number[:-1]) + 1).tolist(), len(energy)]
        return (Piece(self, energy[start:stop], precision) for start, stop in pairwise(cuts))

    def weights(self, offset: Floats) -> Floats:
        """The kernel of Eq. 5 at each node of a stencil, for energies at these offsets from its middle."""
        distance = self.spacing * (np.arange(-self.half, self.half + 1)[:, None] - offset)
        return np.exp(-(distance**2)) * (self.spacing / math.sqrt(math.pi))


class Piece:
    """Eq. 5 for some ascending energies (eV): from band-limited E σ at their nodes to σ at themselves.

    With a `precision` it keeps the kernel as a matrix, which pays over many calls.

    Attributes:
        nodes: those of all the stencils, each once, ascending.
        node_energy, sign: the energy (eV) of each, and the (-1)^m of Eq. 4.
    """

    def __init__(self, lattice: Nodes, energy: Floats, precision: DTypeLike | None) -> None:
        position, size = lattice.position(energy), 2 * lattice.half + 1
        nearest, added = np.rint(position).astype(np.intp), lattice.added(position)
        self._lattice, self._energy = lattice, energy
        self._offset: Floats = np.subtract(position, nearest)  # from the middle of each stencil
        self._start = added.cumsum() - size  # of each stencil, among the piece's nodes
        # The nodes that a stencil adds run on from one another, so number less place is the same for them all.
        self.nodes = np.repeat(nearest - lattice.half - self._start, added) + np.arange(added.sum())
        self.node_energy, self.sign = lattice.energy(self.nodes), 1.0 - 2.0 * (self.nodes & 1)
        self._matrix = None
        if precision is not None:
            weights = (lattice.weights(self._offset) / energy).astype(precision, copy=False)
            self._matrix = Band(self._start + np.arange(size)[:, None]).weighted(weights)

    def __call__(self, values: Floats) -> Floats:
        if self._matrix:
            return self._matrix(values)
        # The sum over a stencil is a polynomial in the offset, which the energies of one stencil share.
        is_new = np.ones(len(self._start), bool)
        np.greater(self._start[1:], self._start[:-1], out=is_new[1:])
        stencils = sliding_window_view(values, 2 * self._lattice.half + 1, -1)[..., self._start[is_new], :]
        polynomials = _kernel_polynomials(self._lattice) @ stencils.swapaxes(-1, -2)
        return polynomial_values(polynomials, is_new.cumsum() - 1, self._offset) / self._energy


def polynomial_values(coefficients: Floats, which: Indices, x: Floats) -> Floats:
    """Polynomial `which[i]` at `x[i]`. The last two axes of `coefficients` are the power, highest first, and that."""
    value = coefficients[..., 0, :].take(which, -1)
    for power in range(1, coefficients.shape[-2]):  # Horner's rule
        value *= x
        value += coefficients[..., power, :].take(which, -1)
    return value


@lru_cache(maxsize=8)
def _kernel_polynomials(lattice: Nodes) -> Floats:
    """The `weights` as polynomials in the offset: a column for each node, highest power first.

    The degree that the error needs grows with the square of the reach, as `half` does.
    """
    offset = chebpts1(3 + 3 * lattice.half // 5) / 2
    return np.asarray(np.linalg.solve(np.vander(offset), lattice.weights(offset).T), float)
