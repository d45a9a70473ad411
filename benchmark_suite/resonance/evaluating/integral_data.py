"""Thermal cross sections and resonance integrals, as further residuals of a fit."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.knowledge import IntegralDatum
from benchmark_suite.resonance.physics.integrals import (
    CADMIUM_CUTOFF,
    Linearised,
    resonance_integrals,
    thermal_cross_sections,
)
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Nuclide
from benchmark_suite.resonance.physics.theory.cold import BARNS_PER_FM2

_HIGHEST = 1e6  # eV, above which nothing is added to a resonance integral
_ENERGIES, _QUANTILES = 50, 40  # over which the average cross section is integrated, and averaged
_ABOVE_ERROR = 0.5  # relative 1σ of that part


def integral_misfit(
    data: ResonanceData, nuclides: tuple[Nuclide, ...], ladder: Ladder, datum: IntegralDatum
) -> Linearised:
    """Model minus datum, in its σ. Above the resolved range, an integral is that of the average parameters."""
    top, reaction, above = data.resolved_range[1], datum.kind.reaction, 0.0
    nuclides = tuple(replace(nuclide, limits=None) for nuclide in nuclides)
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
