"""Functions on a long lattice, evaluated only where they change: "Panels" in docs/methods/doppler.md.

The lattice is halved again and again into panels. A function is sampled at the Chebyshev points of the largest
panels that are clear of its singularities, and handed down from each panel to its halves by interpolation. The
smallest panels are sampled at the lattice's own nodes.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices

from .sums import Complexes

SIZE = 16  # samples in a panel, and nodes in the smallest
_BATCH = 96  # panels sampled at once, whose arrays fit in a core's cache
_DEPTH = 8  # halvings from the largest panels to the smallest
# A panel's centre is this many half widths above zero, which also clears poles too deep to find.
_FROM_ZERO = 8.0

_CHEBYSHEV, _EVEN = chebpts1(SIZE), (2 * np.arange(SIZE) + 1) / SIZE - 1


def _to_halves(points: Floats) -> Floats:
    """The matrix from a panel's samples to the values at these points of each of its halves."""
    targets = np.concatenate([points - 1, points + 1]) / 2
    return np.linalg.inv(chebvander(_CHEBYSHEV, SIZE - 1).T) @ chebvander(targets, SIZE - 1).T


_DOWN, _DOWN_TO_NODES = _to_halves(_CHEBYSHEV), _to_halves(_EVEN)


class Panels:
    """The sum of several functions at some nodes of a lattice. Positions are in its steps.

    Args:
        nodes: ascending.
        rows: how many values a function has at each node.
        error: the relative error of an interpolation.
    """

    def __init__(self, nodes: Indices, rows: int, error: float) -> None:
        self._origin, self._rows = nodes[0] - 0.5, rows
        # A singularity outside the Bernstein ellipse of this size leaves that error.
        ellipse = error ** (-1 / SIZE)
        self._clearance = (ellipse + 1 / ellipse) / 2

        self._width = SIZE * 2 ** np.arange(_DEPTH, -1, -1)
        self._count = math.ceil((nodes[-1] - self._origin) / self._width[0]) * 2 ** np.arange(_DEPTH + 1)
        self._first = np.concatenate(
            [[0], np.cumsum(self._count)]
        )  # panels are numbered from the largest down
        self._leaves = self._first[_DEPTH]
        self._half = np.repeat(self._width / 2, self._count)
        place = np.arange(self._first[-1]) - np.repeat(self._first[:-1], self._count)
        self._centre = self._origin + (2 * place + 1) * self._half
        self._parent = place // 2 + np.repeat(np.concatenate([[0], self._first[:-2]]), self._count)
        wanted = [np.zeros(self._count[-1], bool)]  # the panels that hold a node, from the smallest up
        wanted[0][(nodes - nodes[0]) // SIZE] = True
        for _ in range(_DEPTH):
            wanted.append(wanted[-1][::2] | wanted[-1][1::2])
        self._wanted = np.concatenate(wanted[::-1])

        # Nothing is known of the poles beyond the lattice, so its ends count as singular.
        self._rough = self._centre < _FROM_ZERO * self._half
        self._rough[self._around(nodes[[0, -1]].astype(complex))] = True
        self._added: list[tuple[Indices, Floats]] = []

    def samples(self, singular: Complexes) -> Iterator[tuple[Indices, Floats]]:
        """The panels on which to sample a function with these singularities, in batches, with the positions there."""
        rough = self._rough.copy()
        rough[self._around(singular)] = True
        exposed = rough[self._parent]
        exposed[: self._first[1]] = True
        rough[self._leaves :] = False
        needed = np.flatnonzero(exposed & ~rough & self._wanted)
        needed = needed[np.argsort(self._centre[needed], kind="stable")]
        for panels in (np.sort(needed[start : start + _BATCH]) for start in range(0, len(needed), _BATCH)):
            unit = np.where(panels[:, None] < self._leaves, _CHEBYSHEV, _EVEN)
            yield panels, (self._centre[panels, None] + self._half[panels, None] * unit).ravel()

    def add(self, panels: Indices, samples: Floats) -> None:
        """Add a function's samples to the first rows of the sum."""
        self._added.append((panels, np.array(samples).reshape(len(samples), len(panels), SIZE)))

    def at_nodes(self) -> Floats:
        """The sum at the first node and at every point of the lattice above it. It is right at the nodes."""
        values = np.zeros((self._rows, self._count[0], SIZE))
        for depth, (start, stop) in enumerate(pairwise(self._first)):
            if depth:
                down = _DOWN if depth < _DEPTH else _DOWN_TO_NODES
                values = (values.reshape(-1, SIZE) @ down).reshape(self._rows, -1, SIZE)
            for panels, samples in self._added:
                own = slice(*panels.searchsorted([start, stop]))
                values[: len(samples), panels[own] - start] += samples[:, own]
        return values.reshape(self._rows, -1)

    def _around(self, singular: Complexes) -> Indices:
        """The panels of any size that are too near to any of these points."""
        reach = math.ceil((self._clearance - 1) / 2)
        width, count, first = (each[:_DEPTH, None, None] for each in (self._width, self._count, self._first))
        place = ((singular.real - self._origin) // width).astype(np.intp) + np.arange(-reach, reach + 1)[
            :, None
        ]
        panels = first + np.minimum(np.maximum(place, 0), count - 1)
        return panels[np.abs(self._centre[panels] - singular) < self._clearance * width / 2]
