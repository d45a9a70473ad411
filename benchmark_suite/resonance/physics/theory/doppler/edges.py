"""Eq. 1 by plain quadrature, for energies whose kernel reaches √E = 0 or the end of an evaluation's range.

E σ has a kink or a jump there, so no lattice can carry it. Lengths along √E are in Doppler widths here.
"""

import numpy as np
from numpy.polynomial.legendre import leggauss

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.theory.cold import ColdCrossSections
from benchmark_suite.resonance.physics.theory.sums import Complexes

from .nodes import Nodes

# Gauss's rule on stretches of a Doppler width at most, which grow by a factor away from each pole.
_GAUSS_POINTS, _GAUSS_WEIGHTS = leggauss(8)
_GRADING = 3.0
_AT_ONCE = 12_000  # values of the kernel, which fit in a core's cache


def beside_edges(
    cold: ColdCrossSections, poles: Complexes, lattice: Nodes, limits: Floats, edges: list[Floats]
) -> list[Floats]:
    """The cross sections (b) at the ascending energies of each edge, if they are zero beyond `limits`. All in eV."""
    width = lattice.width
    roots, bounds = [np.sqrt(energy) / width for energy in edges], np.sqrt(limits) / width
    spans = [np.clip([root[0] - lattice.reach, root[-1] + lattice.reach], *bounds) for root in roots]
    rules = [_rule(low, high, np.sqrt(poles).astype(complex) / width) for low, high in spans]

    points, weights = np.concatenate(rules, axis=1)  # so that one pass over the levels serves all
    terms = cold((points * width) ** 2) * (weights / np.sqrt(np.pi))
    cuts = np.cumsum([rule.shape[1] for rule in rules[:-1]], dtype=int)
    return [
        _convolved(own_terms, rule[0], root, lattice.reach) / energy
        for own_terms, rule, root, energy in zip(np.split(terms, cuts, -1), rules, roots, edges, strict=True)
    ]


def _rule(low: float, high: float, poles: Complexes) -> Floats:
    """A row of points and a row of weights, for a function with these poles."""
    count = int(high - low) + 1
    cuts = [low + (high - low) / count * np.arange(count + 1)]
    for pole in poles[(poles.real > low - 1) & (poles.real < high + 1)]:
        nearest = -pole.imag / 2
        distance = nearest * _GRADING ** np.arange(-np.log(nearest) / np.log(_GRADING))  # up to one width
        cuts += [(pole.real - distance).clip(low, high), (pole.real + distance).clip(low, high)]
    ends = np.sort(np.concatenate(cuts))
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
