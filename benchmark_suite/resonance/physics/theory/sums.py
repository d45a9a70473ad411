"""Sums over levels at many energies, in time that grows with their number and not with the product.

The terms of levels that are far from a stretch of energies are smooth across it. So they are summed at a few
Chebyshev points, and interpolated. Each stretch is then divided, and so are the levels that were near it.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Numbers

Complexes = NDArray[np.complex128]
Terms = Callable[
    [Indices | slice, Numbers], Numbers
]  # some levels' sums at some energies, along the last axis

_DIRECT = 24_000  # levels times energies that are summed as they are: their terms fit in a core's cache
_WORTH_DIVIDING = 2  # times that, for a whole sum
_ORDER = 12
_FAR = 3.0  # in half widths of a stretch. The error is then (3 + √8)^-_ORDER, or 1e-9, of the far levels' sum
_MAX_PARTS = 3
_NODES = chebpts1(_ORDER)
_COEFFICIENTS = np.linalg.inv(chebvander(_NODES, _ORDER - 1)).T


def level_sum(terms: Terms, singular: Complexes, energy: Numbers) -> Numbers:
    """The sum of all levels' `terms` at each energy, given the energy at which each level's term is singular."""
    if len(singular) * len(energy) <= _WORTH_DIVIDING * _DIRECT:
        return terms(slice(None), energy)
    if not (energy.real[1:] < energy.real[:-1]).any():
        return _stretch(terms, np.arange(len(singular)), np.sqrt(singular), energy, np.sqrt(energy))
    order = np.argsort(energy.real, kind="stable")
    total = level_sum(terms, singular, energy[order])
    result = np.empty(total.shape, total.dtype)
    result[..., order] = total
    return result


def weighted(weights: Floats, terms: Complexes) -> Complexes:
    """`weights @ terms`, without making the real weights complex."""
    return (weights @ terms.view(float)).view(complex)


def _stretch(terms: Terms, levels: Indices, position: Complexes, energy: Numbers, root: Numbers) -> Numbers:
    """The sums at ascending energies. Distances are in √E, in which the terms have no branch point."""
    if len(levels) * len(energy) <= _DIRECT or len(energy) <= 2 * _ORDER:
        return terms(levels, energy)
    centre = (root[0].real + root[-1].real) / 2
    half = np.abs(root - centre).max()
    centre = max(centre, half)  # the nodes must stay above zero
    is_far = np.abs(position[levels] - centre) > _FAR * half
    interpolates = (
        half > 0 and np.count_nonzero(is_far) >= 2 * _ORDER
    )  # for fewer it costs more than it saves
    near = levels[~is_far] if interpolates else levels

    count = min(_MAX_PARTS, math.ceil(len(near) * len(energy) / _DIRECT)) or 1
    parts = [slice(i * len(energy) // count, (i + 1) * len(energy) // count) for i in range(count)]
    total = np.concatenate(
        [_stretch(terms, near, position, energy[part], root[part]) for part in parts], axis=-1
    )
    if interpolates:
        series = terms(levels[is_far], (centre + half * _NODES) ** 2) @ _COEFFICIENTS
        total += series @ chebvander((root - centre) / half, _ORDER - 1).T
    return total
