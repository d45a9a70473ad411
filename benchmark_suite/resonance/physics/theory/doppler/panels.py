"""E σ along a long lattice, evaluated only where it changes: "Panels" in docs/methods/doppler.md.

The lattice is halved again and again into panels. Each summand is sampled at the Chebyshev points of the largest
panels that are clear of its singularities, and the sum is handed down from each panel to its halves by
interpolation. The smallest panels, the leaves, are sampled at the lattice's own nodes.

Panels are numbered as in a heap: the halves of panel p are 2p and 2p + 1. So if there are n of the largest, those
of depth d are numbered from n 2^d on. Lengths and positions are in steps of the lattice.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.theory.sums import Complexes

from .nodes import Nodes, polynomial_values

Mask = NDArray[np.bool_]

_SIZE = 16  # samples in a panel, and nodes in a leaf
_BATCH = 96  # panels sampled at once, whose arrays fit in a core's cache
_LEAVES = 8  # their depth
_WIDTHS = _SIZE * 2 ** np.arange(_LEAVES, -1, -1)  # at each depth
# The depth of the smallest panels that are convolved as they are. The kernel reaches a tenth of one past its ends.
_WIDE = _LEAVES - 3
# A panel's centre is this many half widths above zero, which also clears poles too deep to find.
_FROM_ZERO = 8

# Where a panel is sampled, and where a leaf is, from -1 to 1.
_CHEBYSHEV, _EVEN = chebpts1(_SIZE), (2 * np.arange(_SIZE) + 1) / _SIZE - 1
_TO_SERIES = np.linalg.inv(chebvander(_CHEBYSHEV, _SIZE - 1).T)


def _interpolation(points: Floats) -> Floats:
    """The matrix from a panel's samples to its values at these points."""
    return _TO_SERIES @ chebvander(points, _SIZE - 1).T


_TO_HALVES, _TO_LEAVES = (_interpolation(np.r_[each - 1, each + 1] / 2) for each in (_CHEBYSHEV, _EVEN))


class Summand(NamedTuple):
    """A function from energies (eV) to the first rows of the sum, and the energies at which it is singular."""

    function: Callable[[Floats], Floats]
    singular: Complexes


class Panels:
    """The sum of several functions, wherever it is needed to broaden at some ascending positions.

    Attributes:
        is_smooth: for each position, whether a wide panel holds it that is clear of every singularity. Those
            positions are `convolved`, and the others get the sum `at` the nodes of their stencils.
    """

    def __init__(self, lattice: Nodes, position: Floats, summands: Sequence[Summand], rows: int) -> None:
        self._lattice, nearest = lattice, np.rint(position).astype(np.intp)
        self._first_node, last_node = nearest[0] - lattice.half, nearest[-1] + lattice.half
        count = (last_node - self._first_node) // _WIDTHS[0] + 1
        self._first = count * 2 ** np.arange(_LEAVES + 2)  # the number of each depth's first panel

        # Nothing is known of the poles beyond the lattice, so its ends count as singular.
        always = self._too_near(np.array([self._first_node, last_node], complex)) | self._near_zero()
        rough = [always | self._too_near(lattice.position(each.singular)) for each in summands]
        wide = self._holding(nearest, _WIDE)
        self.is_smooth = ~np.any(rough, axis=0)[wide]
        self._smooth_panel, self._smooth_position = wide[self.is_smooth], position[self.is_smooth]

        wanted = self._with_ancestors(self._smooth_panel, self._stencil_leaves(nearest[~self.is_smooth]))
        is_halved = wanted[::2] | wanted[1::2]
        is_stored = is_halved.repeat(2)
        is_stored[self._first[0] : self._first[1]] = True
        self._slot = is_stored.cumsum() - is_stored  # where each stored panel's samples are
        self._samples = np.zeros((rows, np.count_nonzero(is_stored), _SIZE))
        for summand, own in zip(summands, rough, strict=True):
            self._add(summand, np.flatnonzero(wanted & self._largest_clear(own)))
        self._hand_down(is_halved)

    def at(self, nodes: Indices) -> Floats:
        """The sum at nodes of the stencils of positions that are not smooth."""
        place = self._slot[self._holding(nodes, _LEAVES)] * _SIZE + (nodes - self._first_node) % _SIZE
        return self._samples.reshape(len(self._samples), -1).take(place, axis=1)

    def convolved(self) -> Floats:
        """The sum's convolution with the kernel, at the smooth positions: Eq. 10."""
        panels, which = np.unique(self._smooth_panel, return_inverse=True)
        samples = self._samples[:, self._slot[panels]]
        polynomials = _convolution(self._lattice.spacing) @ samples.swapaxes(1, 2)
        x = (self._smooth_position - self._centre(self._smooth_panel, _WIDE)) / (_WIDTHS[_WIDE] / 2)
        return polynomial_values(polynomials, which, x)

    def _holding(self, nodes: Indices, depth: int) -> Indices:
        """The panel of this depth that holds each node."""
        return self._first[depth] + (nodes - self._first_node) // _WIDTHS[depth]

    def _centre(self, panels: Indices, depth: Indices | int) -> Floats:
        return self._first_node - 0.5 + (panels - self._first[depth] + 0.5) * _WIDTHS[depth]

    def _too_near(self, singular: Complexes) -> Mask:
        """The panels, other than leaves, on which no polynomial can follow a function with these singularities."""
        ellipse = self._lattice.error ** (-1 / _SIZE)  # Bernstein's: one outside it leaves that error
        clearance = (ellipse + 1 / ellipse) / 2  # its major half axis, in half widths of the panel
        reach = math.ceil((clearance - 1) / 2)  # in panels, beside the one under the singularity
        depth = np.arange(_LEAVES)[:, None, None]
        under = ((singular.real + 0.5 - self._first_node) // _WIDTHS[depth]).astype(np.intp)
        place = np.maximum(under + np.arange(-reach, reach + 1)[:, None], 0)
        panels = np.minimum(self._first[depth] + place, self._first[depth + 1] - 1)
        near = np.zeros(self._first[-1], bool)
        near[panels[np.abs(self._centre(panels, depth) - singular) < clearance * _WIDTHS[depth] / 2]] = True
        return near

    def _near_zero(self) -> Mask:
        """The same of the branch point at E = 0. Only the first few panels of a depth can be."""
        depth = np.arange(_LEAVES)[:, None]
        panels = np.minimum(self._first[depth] + np.arange(_FROM_ZERO // 2), self._first[depth + 1] - 1)
        near = np.zeros(self._first[-1], bool)
        near[panels[self._centre(panels, depth) < _FROM_ZERO * _WIDTHS[depth] / 2]] = True
        return near

    def _stencil_leaves(self, nearest: Indices) -> Indices:
        """The leaves that the stencils around these nodes touch, with repeats."""
        half = self._lattice.half
        distinct = nearest[np.diff(nearest, prepend=-1) > 0]
        return self._holding(distinct + np.append(np.arange(-half, half, _SIZE), half)[:, None], _LEAVES)

    def _with_ancestors(self, *panels: Indices) -> Mask:
        chosen = np.zeros(self._first[-1], bool)
        for each in panels:
            chosen[each] = True
        for start, stop in reversed(list(pairwise(self._first[1:].tolist()))):
            chosen[start // 2 : start] |= chosen[start:stop:2] | chosen[start + 1 : stop : 2]
        return chosen

    def _largest_clear(self, rough: Mask) -> Mask:
        """The panels that are not rough, but are among the largest or are half of a rough one."""
        exposed = rough[: len(rough) // 2].repeat(2)
        exposed[: self._first[1]] = True
        return exposed & ~rough

    def _add(self, summand: Summand, panels: Indices) -> None:
        """Sample a summand on these panels. Sums over levels are quickest at ascending energies."""
        depth = self._first.searchsorted(panels, "right") - 1
        centre = self._centre(panels, depth)
        order = np.argsort(centre, kind="stable")
        for batch in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            own = depth[batch, None]
            position = centre[batch, None] + _WIDTHS[own] / 2 * np.where(own < _LEAVES, _CHEBYSHEV, _EVEN)
            values = summand.function(self._lattice.energy(position.ravel()))
            self._samples[: len(values), self._slot[panels[batch]]] += values.reshape(len(values), -1, _SIZE)

    def _hand_down(self, is_halved: Mask) -> None:
        """Add each halved panel's polynomial to its halves, which are stored side by side and in its order."""
        for depth, (start, stop) in enumerate(pairwise(self._first[:-1].tolist()), 1):
            whole = self._samples.take(self._slot[start:stop][is_halved[start:stop]], axis=1)
            halves = whole.reshape(-1, _SIZE) @ (_TO_HALVES if depth < _LEAVES else _TO_LEAVES)
            first = self._slot[stop]
            self._samples[:, first : first + 2 * whole.shape[1]] += halves.reshape(len(whole), -1, _SIZE)


@lru_cache(maxsize=8)
def _convolution(spacing: float) -> Floats:
    """The matrix from a wide panel's samples to the polynomial of Eq. 10, highest power first."""
    variance = (2 / _WIDTHS[_WIDE] / spacing) ** 2 / 2  # the kernel's, where the panel runs from -1 to 1
    derivative = np.diag(np.arange(_SIZE - 1.0, 0, -1), -1)
    term = total = np.linalg.inv(np.vander(_CHEBYSHEV))
    for order in range(1, _SIZE // 2):
        term = derivative @ derivative @ term * (variance / 2 / order)
        total = total + term
    return np.asarray(total, float)
