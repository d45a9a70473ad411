"""Finding the poles of a wave's cross sections. Equation numbers are those of docs/methods/doppler.md."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import Numbers

from .sums import Complexes, level_sum, weighted
from .wave import Poles, WaveLevels

MAX_ITERATIONS = 200
_SETTLED = 1e-5  # a step this small, in distances from the real axis, leaves an error of its square or less
_ROUNDING = 4 * np.finfo(float).eps
# If the first steps are this share of the levels' half widths, its fifth power is left: Eq. 9.
_ISOLATED = 0.03
_UNEVEN = 0.005  # the share by which Aberth's starts are scattered, to part identical levels
_PATIENCE = 30  # iterations after which a deep pole is left alone, settled or not
# In distances from the real axis over the real part:
_DEEP = 0.5  # a pole this deep shapes nothing that needs resolving
_SHALLOW = 1e-11  # one this shallow is lost in the rounding of its energy, and has no area to speak of
_SAME = 1e-6  # in distances from the real axis: poles this close count as one


def aberth(
    log_slope: Callable[[Complexes, Complexes, Complexes], Complexes],
    levels: WaveLevels,
    weights: Floats,
    own: Indices,
    alone: Complexes,
    polish: bool,
) -> Poles:
    """The zeros of a function of each spin group's R-matrix, one for each of some levels: Eq. 8.

    Args:
        log_slope: its logarithmic derivative, given energies and there the elements of the R-matrix and their slopes.
        levels, weights: the R-matrix's levels, and their γ γ' with a row for each element and each group.
        own, alone: the levels whose poles are sought, and the pole that each would make alone.
        polish: whether even a pole that its first step moves little takes a second, from about 1e-8 to rounding.
    """
    level, group, (groups, count) = levels.level[own], levels.group[own], levels.members.shape
    # The zeros found so far are sources too. Where a level's own term of Eq. 8 has +1, its zero's has -1.
    sources = np.concatenate([levels.level, level + (alone - level) * _uneven(len(own))])
    strengths = np.zeros((len(weights) + groups, len(sources)))
    strengths[:-groups, :count] = weights
    strengths[-groups:, own] = members = levels.members.take(own, axis=1)
    strengths[-groups:, count:] = -members

    def terms(chosen: Indices | slice, energy: Numbers) -> Complexes:
        near, strength = sources[chosen, None] - energy, strengths[:, chosen]
        near[near == 0] = np.inf  # a zero does not repel itself
        np.reciprocal(near, out=near)
        return np.concatenate([weighted(strength, near), weighted(strength[:-groups], near * near)])

    def step(energy: Complexes, active: Indices) -> Complexes:
        sums = level_sum(terms, sources, energy).reshape(-1, groups * len(active))
        sums = sums.take(group[active] * len(active) + np.arange(len(active)), axis=1)
        elements = len(sums) // 2
        return np.reciprocal(log_slope(energy, sums[:elements], sums[elements + 1 :]) - sums[elements])

    return iterate(step, sources[count:], group, 0.0 if polish else _ISOLATED * np.abs(alone - level))


@lru_cache(maxsize=64)
def _uneven(count: int) -> Complexes:
    return 1 + _UNEVEN * np.exp(1j * np.arange(count))


def iterate(
    step: Callable[[Complexes, Indices], Complexes],
    pole: Complexes,
    group: Indices,
    small: Floats | float = 0.0,
) -> Poles:
    """Subtract `step` from each pole, in place, until it has settled. A pole that does not is an error.

    First steps below `small` are enough, unless poles are crowded: those also step little while they part.
    """
    active, iteration = np.arange(len(pole)), 0
    with np.errstate(all="ignore"):
        while len(active):
            if iteration == MAX_ITERATIONS:
                raise InputError(
                    f"a pole near {pole[active[0]].real:.7g} eV was not found in {MAX_ITERATIONS} iterations, so "
                    "the cross sections cannot be broadened"
                )
            energy = pole[active]
            change = step(energy, active)
            change[~np.isfinite(change)] = 0  # the iterate is the zero, to the last bit
            pole[active] = energy = energy - change
            size, iteration = np.abs(change), iteration + 1
            if iteration == 1 and (size < small).all():
                poles = _distinct(pole, group)
                if len(poles.energy) == len(pole) and (poles.clearance == -poles.energy.imag).all():
                    return poles
            depth = np.abs(energy.imag)
            moving = size > _SETTLED * depth + _ROUNDING * energy.real
            if iteration >= _PATIENCE:
                moving &= depth < _DEEP * energy.real
            active = active[moving]
    return _distinct(pole, group)


def _distinct(pole: Complexes, group: Indices) -> Poles:
    """The poles that matter, each once, with the room around each."""
    order = np.lexsort((pole.real, group))
    pole, group = pole[order], group[order]
    depth = -pole.imag
    slant = depth / pole.real
    kept = (slant > _SHALLOW) & (slant < _DEEP) & (depth > 0)
    clearance, gap = depth, np.abs(pole[1:] - pole[:-1])
    for first in ((gap < depth[1:] + depth[:-1]) & (group[1:] == group[:-1])).nonzero()[0].tolist():
        if gap[first] < _SAME * abs(pole[first].imag):
            kept[first + 1] = False
        else:
            clearance[first : first + 2] = np.minimum(clearance[first : first + 2], gap[first])
    return Poles(pole[kept], group[kept], clearance[kept])
