"""A covariance in the form that NJOY's ERRORR propagates best.

In the formats by partial wave it integrates each level's effect on a grid that is fine only near that level, or
everywhere for a bound one. Elsewhere the steps are 2%, and what a level does beside other resonances is sampled by
chance. That matters for broad levels above the range. But their errors mostly cancel against those of bound levels,
and the rest can be carried by bound levels too, without changing any uncertainty in the range.
"""

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, ParameterLayout
from benchmark_suite.resonance.physics.nuclide import Nuclide
from benchmark_suite.resonance.physics.theory.cold import each_nuclide

_NEAR = 0.7  # times a level's energy: where its finer grid starts
_ENERGIES = 1000  # at which the cross sections' errors are kept
_KEPT = 0.002  # as a share of those errors, a change that counts as much as 1σ of a bound level
_RELUCTANCE = 10.0  # the same for 1σ of a level above the range, in σ of a bound one


def on_bound_levels(
    nuclide: Nuclide, levels: Ladder, covariance: Floats, limits: tuple[float, float]
) -> Floats:
    """One with the same errors of the cross sections within the limits (eV), and small ones of widths above them.

    Only the neutron widths of bound levels and of those above the range change, and only if some lie far above.
    """
    layout, (low, high) = ParameterLayout.of(levels, ALL_PARAMETERS), limits
    columns = np.arange(layout.size)[layout.columns("neutron_width")]
    is_outer = ((levels.energy < 0) | (levels.energy > high)) & (covariance[columns, columns] > 0)
    if not (_NEAR * levels.energy[is_outer] > high).any():
        return covariance
    outer = columns[is_outer]
    sigma = np.sqrt(covariance[outer, outer])

    energy = np.concatenate([np.linspace(low, high, _ENERGIES // 2), np.geomspace(low, high, _ENERGIES // 2)])
    ((cold, _),) = each_nuclide((nuclide,), levels, layout)
    slopes = cold(energy)[:, 1:].swapaxes(1, 2).reshape(-1, layout.size)
    errors = np.sqrt(np.abs(((slopes @ covariance) * slopes).sum(axis=1)))
    effect = slopes[errors > 0][:, outer] * sigma / (_KEPT * np.sqrt(_ENERGIES) * errors[errors > 0, None])

    # Each change of the widths, in their σ, becomes the cheapest one with nearly its effect.
    cost = np.diag(np.where(levels.energy[is_outer] > 0, _RELUCTANCE, 1.0))
    change = (
        np.linalg.lstsq(np.vstack([effect, cost]), np.vstack([effect, 0 * cost]))[0] * sigma[:, None] / sigma
    )
    moved = covariance.copy()
    moved[outer] = change @ moved[outer]
    moved[:, outer] = moved[:, outer] @ change.T
    return moved
