"""Thermal cross sections and resonance integrals, as further residuals of a fit."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.knowledge import IntegralDatum
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.integrals import (
    CADMIUM_CUTOFF,
    Linearised,
    resonance_integrals,
    thermal_cross_sections,
)
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import Nuisance, NuisanceKind, ParameterLayout
from benchmark_suite.resonance.physics.theory.cold import BARNS_PER_FM2

from .unknowns import Unknowns

_SWELL_STEP = 1e-4  # for a derivative by the radius
_NEGLIGIBLE = 1e-3  # σ, by which a parameter's largest step moves a datum
_HIGHEST = 1e6  # eV, above which nothing is added to a resonance integral
_ENERGIES, _QUANTILES = 50, 40  # over which the average cross section is integrated, and averaged
_ABOVE_ERROR = 0.5  # relative 1σ of that part


def integral_rows(datum: IntegralDatum, unknowns: Unknowns, vector: Floats) -> tuple[Floats, Floats, Indices]:
    """The datum's residual, its derivatives, and their columns: only those that matter, to keep the fit sparse."""
    data, layout, radius = unknowns.data, unknowns.layout, Nuisance(NuisanceKind.RADIUS)
    levels, swell = data.with_known(unknowns.ladder(vector)), unknowns.nuisances(vector).get(radius, 0.0)
    misfit, slopes = _misfit(data, levels, swell, datum), np.zeros(len(vector))
    fitted = ParameterLayout.of(levels, layout.vary).of_levels(np.arange(layout.levels))
    slopes[layout.level_columns] = misfit.jacobian[fitted[: layout.level_columns.stop]]
    if radius in layout.column_of and datum.kind.is_thermal:
        change = _misfit(data, levels, swell + _SWELL_STEP, datum).value - misfit.value
        slopes[layout.column_of[radius]] = change / _SWELL_STEP
    (columns,) = np.nonzero(np.abs(slopes) * unknowns.largest_step(vector) > _NEGLIGIBLE)
    return np.atleast_1d(misfit.value), slopes[None, columns], columns


def _misfit(data: ResonanceData, ladder: Ladder, swell: float, datum: IntegralDatum) -> Linearised:
    """Model minus datum, in its σ. Above the resolved range, an integral is that of the average parameters."""
    top, reaction, above = data.resolved_range[1], datum.kind.reaction, 0.0
    nuclides = tuple(replace(nuclide.swollen(swell), limits=None) for nuclide in data.nuclides)
    if datum.kind.is_thermal:
        model = getattr(thermal_cross_sections(nuclides, ladder), reaction)
    else:
        model = getattr(resonance_integrals(nuclides, ladder, (CADMIUM_CUTOFF, top)), reaction)
        above = _integral_above(data, top, reaction)
    error = np.hypot(datum.error, _ABOVE_ERROR * above)
    return Linearised((model.value + above - datum.value) / error, model.jacobian / error)


def _integral_above(data: ResonanceData, top: float, reaction: str) -> float:
    """∫ <σ> dE / E (b), where <σ> = 2π²/k² Σ g <Γn Γx / Γ> / D, with Porter-Thomas neutron widths."""
    energy, total = np.geomspace(top, max(top, _HIGHEST), _ENERGIES), 0.0
    porter_thomas = ndtri(0.5 + (np.arange(_QUANTILES)[:, None] + 0.5) / (2 * _QUANTILES)) ** 2
    for group in data.averages:
        nuclide, fission = data.nuclides[group.nuclide], sum(group.further_widths)
        neutron = porter_thomas * group.neutron_width(nuclide, energy)
        own = group.capture_width if reaction == "capture" else fission
        kernel = np.mean(neutron * own / (neutron + group.capture_width + fission), axis=0)
        scale = (
            2 * np.pi**2 * BARNS_PER_FM2 / (nuclide.wave_number**2 * energy) * nuclide.spin_weight(group.j)
        )
        total += nuclide.abundance * np.trapezoid(scale * kernel / group.spacing, np.log(energy))
    return total
