"""Banded matrices as a few dense blocks, so that BLAS applies them in time linear in their size."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike, NDArray

from benchmark_suite.core.checks import Floats

Indices = NDArray[np.intp]

_STENCIL = np.arange(-2, 4)
_LAGRANGE = np.linalg.inv(np.vander(_STENCIL, increasing=True))
_AT_ONCE = 50_000  # positions whose weights are worked out together, which bounds the memory
_CALL = 5000  # weights that take as long to apply to a row or two as a call does
_MOST_STRIDE = 48  # beyond it the zeros cost more than the calls, where there are many rows


@dataclass(slots=True)
class Banded:
    """A linear map along the last axis of an array. It works in the precision of its weights."""

    size: int
    precision: DTypeLike
    blocks: list[tuple[slice, slice, Floats]]  # outputs, the inputs that they read, and weights

    def __call__(self, values: Floats) -> Floats:
        rows = values if values.ndim == 2 else values.reshape(-1, values.shape[-1])
        rows = rows.astype(self.precision, copy=False)
        result = np.empty((len(rows), self.size), self.precision)
        # `dot` is quicker to call, but needs the contiguous slices that only a single row has.
        product = np.ndarray.dot if len(rows) == 1 else np.matmul
        for outputs, inputs, weights in self.blocks:
            product(rows[:, inputs], weights, result[:, outputs])
        return result if values.ndim == 2 else result.reshape(*values.shape[:-1], self.size)


class Band:
    """The pattern of a banded map: output i reads the inputs `sources[..., i]`, which may repeat."""

    def __init__(self, sources: Indices) -> None:
        sources = sources.reshape(-1, sources.shape[-1])
        first, last = sources.min(axis=0), sources.max(axis=0) + 1
        # A block that starts `stride` inputs after the last one holds about stride² zeros for each output an input.
        balanced = np.sqrt(_CALL * (last.max() - first.min()) / len(first))
        stride = max(int((last - first).max()) // 2, min(int(balanced) + 1, _MOST_STRIDE))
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
    outputs, blocks = position.shape[-1], []
    length = max(1, _AT_ONCE * outputs // position.size)
    for start in range(0, outputs, length):
        part = position[..., start : start + length].clip(0, size - 1)
        cell = part.astype(np.intp).clip(-_STENCIL[0], size - 1 - _STENCIL[-1])
        weights = np.polynomial.polynomial.polyval(part - cell, _LAGRANGE)
        weights *= weight[..., start : start + length] if isinstance(weight, np.ndarray) else weight
        piece = Band(np.add.outer(_STENCIL, cell)).weighted(weights.astype(precision))
        blocks += [
            (slice(start + o.start, start + o.stop), inputs, block) for o, inputs, block in piece.blocks
        ]
    return Banded(outputs, precision, blocks)
