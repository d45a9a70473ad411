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
) -> Poles:
    """The zeros of a function of each spin group's R-matrix, one for each of some levels: Eq. 8.

    Args:
        log_slope: its logarithmic derivative, given energies and there the elements of the R-matrix and their slopes.
        levels, weights: the R-matrix's levels, and their γ γ' with a row for each element and each group.
        own, alone: the levels whose poles are sought, and the pole that each would make alone.
    """
    level, group = levels.level[own], levels.group[own]
    groups, count = levels.members.shape
    # One sum over sources s of strength / (s - z) gives both the R-matrix and the two sums of Eq. 8. The sources
    # are the levels and then the iterates, which `iterate` moves in place.
    sources = np.concatenate([levels.level, level + (alone - level) * _uneven(len(own))])
    iterates = sources[count:]
    # The rows are those of `weights`, and then one for each group: +1 for its own levels, and -1 for their zeros.
    strengths = np.zeros((len(weights) + groups, len(sources)))
    strengths[:-groups, :count] = weights
    strengths[-groups:, own] = members = levels.members.take(own, axis=1)
    strengths[-groups:, count:] = -members

    def terms(chosen: Indices | slice, energy: Numbers) -> Complexes:
        """The sums of all the rows, and then the derivatives of the R-matrix's."""
        near, strength = sources[chosen, None] - energy, strengths[:, chosen]
        near[near == 0] = np.inf  # a zero does not repel itself
        np.reciprocal(near, out=near)
        return np.concatenate([weighted(strength, near), weighted(strength[:-groups], near * near)])

    def step(energy: Complexes, active: Indices) -> Complexes:
        of_all_groups = level_sum(terms, sources, energy).reshape(-1, groups, len(active))
        sums = of_all_groups[:, group[active], np.arange(len(active))]
        elements = len(sums) // 2
        r_matrix, divided_out, r_slope = sums[:elements], sums[elements], sums[elements + 1 :]
        return np.reciprocal(log_slope(energy, r_matrix, r_slope) - divided_out)

    return iterate(step, iterates, group, _ISOLATED * np.abs(alone - level))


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
                are_clear = poles.clearance == -poles.energy.imag  # no neighbour is nearer than the axis
                if len(poles.energy) == len(pole) and are_clear.all():
                    return poles
            depth = np.abs(energy.imag)
            moving = size > _SETTLED * depth + _ROUNDING * energy.real
            if iteration >= _PATIENCE:
                moving &= depth < _DEEP * energy.real
            active = active[moving]
    return _distinct(pole, group)


def _distinct(pole: Complexes, group: Indices) -> Poles:
    """The poles that matter, each once. The room around each is its depth, or its gap to a neighbour if less."""
    order = np.lexsort((pole.real, group))
    pole, group = pole[order], group[order]
    depth = -pole.imag
    slant = depth / pole.real
    kept = (slant > _SHALLOW) & (slant < _DEEP) & (depth > 0)
    clearance, gap = depth, np.abs(pole[1:] - pole[:-1])
    is_crowded = (gap < depth[1:] + depth[:-1]) & (group[1:] == group[:-1])  # by the next one
    for first in is_crowded.nonzero()[0].tolist():
        if gap[first] < _SAME * abs(pole[first].imag):
            kept[first + 1] = False
        else:
            clearance[first : first + 2] = np.minimum(clearance[first : first + 2], gap[first])
    return Poles(pole[kept], group[kept], clearance[kept])
