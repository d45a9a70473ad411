"""Eq. 1 by plain quadrature, for energies whose kernel reaches √E = 0 or the end of an evaluation's range.

E σ has a kink or a jump there, so no lattice can carry it. Lengths along √E are in Doppler widths here.
"""

import numpy as np
from numpy.polynomial.legendre import leggauss

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.theory.cold import ColdCrossSections
from benchmark_suite.resonance.physics.theory.sums import Complexes

from .nodes import Nodes

# Gauss's rule on stretches that grow by a factor away from each pole.
_GAUSS_POINTS, _GAUSS_WEIGHTS = leggauss(8)
_GRADING = 3.0
_LONGEST = (
    36.0  # over the reach squared: two widths at an error of 1e-8, where the rule holds a Gaussian to 1e-9
)
_DEEP = 4.0  # a pole that is not sought has a √E of at most this many times its depth
_AT_ONCE = 12_000  # values of the kernel, which fit in a core's cache


def beside_edges(
    cold: ColdCrossSections, poles: Complexes, lattice: Nodes, limits: Floats, edges: list[Floats]
) -> list[Floats]:
    """The cross sections (b) at the ascending energies of each edge, if they are zero beyond `limits`. All in eV."""
    width, reach, longest = lattice.width, lattice.reach, _LONGEST / lattice.reach**2
    # Near zero a pole can be too deep to be sought and still be near the axis. Its level stands in for it.
    slow = [each.level[np.abs(each.energy) < (_DEEP * longest * width) ** 2] for each in cold.waves]
    singular = (np.sqrt(np.concatenate([poles, *slow])) / width).astype(complex)
    roots, (bottom, top) = [np.sqrt(energy) / width for energy in edges], (np.sqrt(limits) / width).tolist()
    spans = [[min(max(end, bottom), top) for end in (root[0] - reach, root[-1] + reach)] for root in roots]
    rules = [_rule(low, high, singular, longest) for low, high in spans]

    points, weights = np.concatenate(rules, axis=1)  # so that one pass over the levels serves all
    terms = cold((points * width) ** 2) * (weights / np.sqrt(np.pi))
    parts = []
    for (points, _), root, energy in zip(rules, roots, edges, strict=True):
        parts.append(_convolved(terms[..., : len(points)], points, root, reach) / energy)
        terms = terms[..., len(points) :]
    return parts


def _rule(low: float, high: float, poles: Complexes, longest: float) -> Floats:
    """A row of points and a row of weights, on stretches up to the `longest`, for a function with these poles."""
    count = int((high - low) / longest) + 1
    cuts = [low + (high - low) / count * np.arange(count + 1)]
    for pole in poles[np.abs(poles - poles.real.clip(low, high)) < longest]:
        nearest = -pole.imag / 2
        distance = nearest * _GRADING ** np.arange(np.log(longest / nearest) / np.log(_GRADING))
        cuts += [(pole.real - distance).clip(low, high), (pole.real + distance).clip(low, high)]
    ends = np.sort(np.concatenate(cuts))
    ends = ends[max(np.count_nonzero(ends == 0) - 1, 0) :]  # no point may lie at zero itself
    half = (ends[1:] - ends[:-1])[:, None] / 2
    return np.array([ends[:-1, None] + half * (1 + _GAUSS_POINTS), half * _GAUSS_WEIGHTS]).reshape(2, -1)


def _convolved(terms: Floats, points: Floats, root: Floats, reach: float) -> Floats:
    """The sum of the `terms` at the `points`, each times its kernel, for each `root`."""
    parts, length = [], 1 + _AT_ONCE // len(points)
    for start in range(0, len(root), length):
        own = root[start : start + length]
        kernel = np.exp(-((points[:, None] - own) ** 2))
        if points[0] < reach:  # the second Gaussian of Eq. 1 is the first times exp(-4xy)
            kernel *= -np.expm1(-4 * points[:, None] * own)
        parts.append(terms @ kernel)
    return np.concatenate(parts, axis=-1)
