"""How large and how sharp a level is expected to be, which sets the scale of a fit's steps."""

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.resolution.flight import METRES_PER_MM
from benchmark_suite.resonance.physics.setup import Setup
from benchmark_suite.resonance.physics.theory.doppler import doppler_width


def mean_neutron_widths(data: ResonanceData, ladder: Ladder) -> Floats:
    """For each level of `ladder`: the mean Γn (eV) of its spin group at its energy, from `data.averages`.

    >>> from benchmark_suite.resonance import example_case
    >>> mean_neutron_widths(example_case().data, Ladder([210.0], 0, 3, 0.0, 0.064)).round(3).tolist()
    [0.023]
    """
    reduced, labels = {group.label: group.reduced_neutron_width for group in data.averages}, ladder.labels()
    if unknown := set(labels).difference(reduced):
        raise InputError(f"there are no average parameters for (l, J) = {min(unknown)[1:3]}")
    return 2 * data.penetrability(ladder) * [reduced[label] for label in labels]


def instrument_width(data: ResonanceData, energy: Floats) -> Floats:
    """How wide (1σ, eV) a narrow level at each `energy` (eV) looks in the sharpest measurement of `data`.

    Temperature and resolution both count.

    >>> from benchmark_suite.resonance import example_case
    >>> instrument_width(example_case().data, np.array([210.0])).round(2).tolist()
    [0.25]
    """
    widths, heaviest = [], max(data.nuclides, key=lambda nuclide: nuclide.awr)
    for setup in (measurement.setup for measurement in data.measurements):
        if setup.temperature:
            doppler = np.sqrt(2 * energy) * doppler_width(heaviest, setup.temperature)
            widths.append(np.hypot(doppler, setup.resolution.width(energy)))
        else:  # nothing is broadened, so a level can be as narrow as the gap between two points
            gaps = np.gradient(setup.energy) if len(setup.energy) > 1 else setup.energy
            widths.append(np.interp(energy, setup.energy, gaps) / np.sqrt(12))
    return np.min(widths, axis=0)


def path_spread(setup: Setup) -> float:
    """The width (1σ) of a measurement's resolution amid its points, as a spread of flight paths in mm.

    >>> from benchmark_suite.resonance import example_case
    >>> round(path_spread(example_case().data.measurements[0].setup))
    11
    """
    energy, resolution = np.sqrt(setup.energy[:1] * setup.energy[-1]), setup.resolution
    return float((resolution.width(energy) / (2 * energy))[0] * resolution.flight_path / METRES_PER_MM)
