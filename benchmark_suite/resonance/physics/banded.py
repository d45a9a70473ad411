"""Banded matrices as a few dense blocks, so that BLAS applies them in time linear in their size."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike, NDArray

from benchmark_suite.core.checks import Floats

Indices = NDArray[np.intp]

_STENCIL = np.arange(-2, 4)
_LAGRANGE = np.linalg.inv(np.vander(_STENCIL, increasing=True))


@dataclass(frozen=True, eq=False)
class Banded:
    """A linear map along the last axis of an array. It works in the precision of its weights."""

    size: int
    precision: DTypeLike
    blocks: list[tuple[slice, slice, Floats]]  # outputs, the inputs that they read, and weights

    def __call__(self, values: Floats) -> Floats:
        rows = values.reshape(-1, values.shape[-1]).astype(self.precision, copy=False)
        result = np.empty((len(rows), self.size), self.precision)
        for outputs, inputs, weights in self.blocks:
            np.matmul(rows[:, inputs], weights, out=result[:, outputs])
        return result.reshape(*values.shape[:-1], self.size)


class Band:
    """The pattern of a banded map: output i reads the inputs `sources[..., i]`, which may repeat."""

    def __init__(self, sources: Indices) -> None:
        sources = sources.reshape(-1, sources.shape[-1])
        first, last = sources.min(axis=0), sources.max(axis=0) + 1
        stride = max(int((last - first).max()) // 2, 48)
        cuts = np.flatnonzero(np.diff((np.maximum.accumulate(first) - first[0]) // stride)) + 1
        self._size, self._entries = len(first), 0
        self._blocks: list[tuple[slice, slice, slice]] = []
        places = np.empty_like(sources)
        for start, stop in pairwise([0, *cuts.tolist(), self._size]):
            low, high = int(first[start:stop].min()), int(last[start:stop].max())
            outputs, entries = slice(start, stop), (high - low) * (stop - start)
            places[:, outputs] = (sources[:, outputs] - low) * (stop - start) + np.arange(stop - start)
            places[:, outputs] += self._entries
            self._blocks.append((outputs, slice(low, high), slice(self._entries, self._entries + entries)))
            self._entries += entries
        self._places = places.ravel()
        self._repeats = np.bincount(self._places).max() > 1

    def weighted(self, weights: Floats) -> Banded:
        """The map with these weights, shaped like `sources`."""
        if self._repeats:
            flat = np.bincount(self._places, weights.ravel(), self._entries).astype(weights.dtype)
        else:
            flat = np.zeros(self._entries, weights.dtype)
            flat[self._places] = weights.ravel()
        blocks = [(o, i, flat[entries].reshape(-1, o.stop - o.start)) for o, i, entries in self._blocks]
        return Banded(self._size, weights.dtype, blocks)


def interpolation(position: Floats, size: int, precision: DTypeLike, weight: Floats | float = 1.0) -> Banded:
    """Quintic interpolation in a lattice of `size` points, summed with `weight` over any leading axis."""
    position = position.clip(0, size - 1)
    cell = position.astype(np.intp).clip(2, size - 4)
    weights = np.polynomial.polynomial.polyval(position - cell, _LAGRANGE) * weight
    return Band(np.add.outer(_STENCIL, cell)).weighted(weights.astype(precision))
