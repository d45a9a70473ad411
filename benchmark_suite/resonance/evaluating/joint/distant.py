"""Broad levels that stand for all those beyond a range: Eq. 1 of docs/methods/whole-range.md.

The energies beyond each end are cut into shells that grow with their distance, and one level of each s-wave group
takes a shell's strength. Unlike a free background, they can be written to an evaluation.
"""

from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.allowances import default_margin
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder, SpinGroup
from benchmark_suite.resonance.physics.layout import NuisanceKind

_GROWTH = 4.0  # from one shell's distance to the next's
_FARTHEST = 4.0  # times the range's top, where a level adds about a constant to the R-matrix
_STRENGTH_ERROR = 0.3  # relative 1σ of the strength function that the averages state
_CLEAR_OF_ZERO = 0.1  # of its distance: a neutron width has no meaning at 0 eV


class DistantLevels(NamedTuple):
    """`spread` is the relative 1σ of each neutron width, and `distance` (eV) is from the nearer end of the range."""

    ladder: Ladder
    spread: Floats
    distance: Floats


def distant_levels(data: ResonanceData) -> DistantLevels:
    """All shells where the data allow for an elastic background. Otherwise the farthest, to carry the radius's error.

    An earlier evaluation has its own stand-ins, so an end of the range that is its own gets only the farthest too.
    """
    unit = max(data.allowances.margin, default_margin(data.averages))
    reach = _FARTHEST * max(data.resolved_range[1], unit) / unit
    shells = np.arange(np.ceil(np.log(reach) / np.log(_GROWTH)) + 1)
    side, shells = np.repeat([-1, 1], len(shells)), np.tile(shells, 2)
    is_open = np.full(len(shells), data.allowances.scattering > 0)
    if data.knowledge and data.knowledge.evaluation:
        first, last = data.knowledge.evaluation.limits
        is_open &= np.where(side < 0, data.window[0] < first, data.window[1] > last)
    radius = data.allowances.calibration.get(NuisanceKind.RADIUS, (0, data.allowances.radius))[1]
    is_wanted = is_open | ((shells == shells.max()) & bool(radius))
    side, shells = side[is_wanted], shells[is_wanted]
    depth, distance = unit * _GROWTH**shells * (_GROWTH - 1), unit * (_GROWTH ** (shells + 0.5) - 1)

    ladders, spreads = [], []
    for group in (group for group in data.averages if not group.l):
        low, high = _listed_range(data, group)
        energy = np.where(side < 0, low - distance, high + distance)
        energy = np.copysign(np.maximum(np.abs(energy), _CLEAR_OF_ZERO * distance), energy)
        count = depth / group.spacing
        ladders.append(
            group.levels(energy, count * group.neutron_width(data.nuclides[group.nuclide], energy))
        )
        spreads.append(np.sqrt(2 / count + _STRENGTH_ERROR**2))  # Porter-Thomas widths scatter by √2
    return DistantLevels(Ladder.joined(*ladders), np.ravel(spreads), np.tile(distance, len(ladders)))


def _listed_range(data: ResonanceData, group: SpinGroup) -> tuple[float, float]:
    """The energies (eV) between which the levels of this group's nuclide are fitted or known one by one."""
    known = data.with_known(Ladder.empty())
    ends = [*data.level_range, *data.resolved_range, *known.energy[known.nuclide == group.nuclide].tolist()]
    return min(ends), max(ends)
