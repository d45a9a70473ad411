"""Noise that measurements share point by point, as those of one open beam or one background run do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import Measurement
from benchmark_suite.resonance.physics.banded import Indices

_SHARES = np.linspace(0, 0.95, 96)  # of a point's σ, that are tried
_SIGNIFICANT = 3.0  # standard errors at which a correlation is believed


@dataclass(frozen=True, eq=False)
class SharedNoise:
    """That of measurements of one kind on one grid: Eq. 3 of docs/methods/whole-range.md.

    Args:
        names: theirs.
        rows: a line for each, with the places of its points among those of all measurements, laid end to end.
        whiteners: for each energy, the matrix that makes their standard normal pulls independent.

    >>> from benchmark_suite.resonance import example_case
    >>> measurements = example_case().data.measurements[3:]
    >>> values = np.concatenate([measurement.value for measurement in measurements])
    >>> pulls = np.tile(np.random.default_rng(0).normal(size=len(values) // 2), 2)
    >>> [shared.names for shared in SharedNoise.found(measurements, values, pulls)]
    [('capture 1 mm', 'capture 2 mm')]
    """

    names: tuple[str, ...]
    rows: Indices
    whiteners: Floats

    @classmethod
    def found(
        cls, measurements: Sequence[Measurement], model: Floats, pulls: Floats
    ) -> Iterator[SharedNoise]:
        """All that these pulls show, at this model. Both are laid end to end."""
        alike, start = defaultdict[tuple[str, bytes], dict[str, Indices]](dict), 0
        for setup in (measurement.setup for measurement in measurements):
            alike[setup.kind, setup.energy.tobytes()][setup.name] = start + np.arange(len(setup.energy))
            start += len(setup.energy)
        for group in (group for group in alike.values() if len(group) > 1):
            rows = np.array(list(group.values()))
            if (part := _shared_part(model[rows], pulls[rows])).any():
                correlation = part.T[:, :, None] * part.T[:, None, :]
                correlation[:, np.arange(len(rows)), np.arange(len(rows))] = 1
                yield cls(tuple(group), rows, np.linalg.inv(np.linalg.cholesky(correlation)))

    def decorrelate(self, pulls: Floats) -> None:
        """Make its points independent along the last axis, in place."""
        for line in reversed(range(len(self.rows))):  # each needs only those before it
            terms = (
                pulls[..., self.rows[other]] * self.whiteners[:, line, other] for other in range(line + 1)
            )
            pulls[..., self.rows[line]] = sum(terms)


def _shared_part(model: Floats, pulls: Floats) -> Floats:
    """The share of each point's σ, which is linear in its value, by least squares on the products of the pulls."""
    height = (model / (np.abs(model).max() or 1)).clip(0, 1)
    pulls = pulls / np.sqrt(np.mean(pulls**2, axis=1, keepdims=True)).clip(min=1)
    first, second = np.triu_indices(len(pulls), 1)
    products, one, other = (
        each.ravel() for each in (pulls[first] * pulls[second], height[first], height[second])
    )
    if products.sum() < _SIGNIFICANT * np.sqrt(products.size):
        return np.zeros(model.shape)
    terms = np.array([(1 - one) * (1 - other), one + other - 2 * one * other, one * other])
    low, high = (each.ravel() for each in np.meshgrid(_SHARES, _SHARES))
    trials = np.array([low**2, low * high, high**2])
    best = np.sum(trials * (terms @ terms.T @ trials - 2 * (terms @ products)[:, None]), axis=0).argmin()
    return low[best] + (high[best] - low[best]) * height
