"""The level statistics of each partial wave of each nuclide that was fitted."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.inference.scales import instrument_width
from benchmark_suite.resonance.physics.ladder import Ladder

from .missed import MIN_LEVELS, Census, Corrected, Levels

_GRID = 1000  # energies between which smooth functions are interpolated
_STATED_ERROR, _SIGNIFICANT = 0.15, 3.0  # the relative 1σ of a mean spacing that is stated; and a number of σ


@dataclass(frozen=True, eq=False)
class WaveStatistics:
    """One nuclide's levels of one l in the window.

    Args:
        place, l: the nuclide's place in the sample, and the wave.
        levels: ascending.
        existence, strength: the probability of each, and its gΓn^l (eV).
        count, summed_strength: their means in such a window, with the levels that were missed. None for too few.
        stated_count: the mean number that the description's averages give.
    """

    place: int
    l: int
    levels: Ladder
    existence: Floats
    strength: Floats
    count: Corrected | None
    summed_strength: Corrected | None
    stated_count: float

    @property
    def is_miscounted(self) -> bool:
        """Whether s-waves are far more or fewer than stated. Of higher waves too many are missed to tell."""
        if self.l or self.count is None:
            return False
        error = math.hypot(self.count.relative_error, _STATED_ERROR)
        return abs(math.log(self.count.value / self.stated_count)) > _SIGNIFICANT * error


def wave_statistics(
    data: ResonanceData, evaluation: Evaluation, existence: Floats, covariance: Floats | None
) -> Iterator[WaveStatistics]:
    """`existence` and `covariance` are those of the evaluation's parameters."""
    ladder = evaluation.parameters
    weight = data.abundance(ladder) * data.spin_weight(ladder)
    widths = evaluation.layout.columns("neutron_width")
    area = weight * ladder.neutron_width
    error = 0 * area if covariance is None else weight * np.sqrt(np.abs(covariance.diagonal()[widths]))
    is_counted = ladder.inside(data.window) & (area > 0)
    for place, l in sorted({group.label[:2] for group in data.averages}):
        is_own = is_counted & (ladder.nuclide == place) & (ladder.l == l)
        own = np.flatnonzero(is_own)[ladder.energy[is_own].argsort()]
        is_other = is_counted & ~is_own & (existence > 0.5)
        found, others = (Levels(ladder.energy[each], area[each]) for each in (own, is_other))
        census = _census(data, place, l, found, existence[own], error[own], others)
        strength, count, summed = census.strength(found), None, None
        if existence[own].sum() >= MIN_LEVELS:
            count, summed = census.corrected()
            if covariance is not None:
                columns = widths.start + own
                slope = existence[own] * strength / ladder.neutron_width[own] / (existence[own] @ strength)
                variance = summed.relative_error**2 + slope @ covariance[np.ix_(columns, columns)] @ slope
                summed = summed._replace(relative_error=float(np.sqrt(variance)))
        density = sum(1 / group.spacing for group in data.averages if group.label[:2] == (place, l))
        stated = float(np.ptp(data.window)) * density
        yield WaveStatistics(place, l, ladder[own], existence[own], strength, count, summed, stated)


def _census(
    data: ResonanceData, place: int, l: int, found: Levels, existence: Floats, error: Floats, others: Levels
) -> Census:
    """Of the description's averages, only the ratios between spin groups are used."""
    nuclide, grid = data.nuclides[place], np.geomspace(*data.window, _GRID)
    groups = [group for group in data.averages if group.label[:2] == (place, l)]
    densities = np.array([1 / group.spacing for group in groups])
    densities /= densities.sum()
    strengths = np.array([nuclide.spin_weight(group.j) * group.reduced_neutron_width for group in groups])
    abundance = data.abundance(groups[0].levels([1.0], 0.0))
    # Γn = Γn^l √(E / 1 eV) v_l, with v_l = P_l / P_0.
    per_strength = abundance * np.sqrt(grid) * nuclide.penetrability(l, grid) / nuclide.penetrability(0, grid)
    resolution = instrument_width(data, grid)
    return Census(
        found,
        existence,
        error,
        others,
        grid,
        per_strength,
        resolution,
        densities,
        strengths / (densities @ strengths),
    )
