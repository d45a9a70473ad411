"""Yields of light nuclides and of mixtures against a Monte Carlo, which shares only the cross sections."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import ForwardModel, Ladder, NoResolution, Nuclide, Setup, cross_sections

IRON = Nuclide(55.454, 0, 5.437, l_max=2)
# Like Fe-56: a broad scatterer at 27.8 keV, with a deep minimum below it, among narrow absorbers.
IRON_LEVELS = Ladder(
    [-2440, 22801, 27791, 34234, 36725, 38418, 46054, 52140, 53561, 59232, 74029, 83628],
    [0, 1, 0, 1, 2, 1, 1, 1, 1, 1, 0, 0],
    [0.5, 0.5, 0.5, 1.5, 2.5, 1.5, 1.5, 1.5, 0.5, 1.5, 0.5, 0.5],
    [193, 0.214, 1409, 0.35, 0.11, 0.238, 5.1, 17.3, 1.0, 4.8, 611, 1215],
    [0.86, 0.54, 1.0, 1.0, 0.8, 0.5, 0.27, 0.42, 0.67, 0.49, 0.59, 0.54],
)
OXIDE = [Nuclide(233.0, 3.5, 9.6, fission_channels=1), Nuclide(15.86, 0, 5.5, abundance=2)]
OXIDE_LEVELS = Ladder(
    [32.0, 35.2, 39.4, 44.0], 0, [4, 3, 4, 3], [0.002, 0.02, 0.003, 0.01], 0.04, [0.06, 0.1, -0.05, 0.2]
)


def monte_carlo(nuclides, ladder, setup, step, neutrons):
    """Every flight is made to end inside the slab, and its weight pays for that. `step` is the grid's, in √eV."""
    rng, n, masses = np.random.default_rng(0), setup.thickness, np.array([each.awr for each in nuclides])
    root = np.arange(0.4 * np.sqrt(setup.energy[0]), 1.001 * np.sqrt(setup.energy[-1]), step)
    parts = [
        cross_sections(each, ladder[ladder.nuclide == place].of_nuclide(0), root**2, setup.temperature)
        for place, each in enumerate(nuclides)
    ]
    tables = np.array([sum(each.total for each in parts), sum(getattr(each, setup.kind) for each in parts)])
    tables = np.vstack([tables, np.cumsum([each.elastic for each in parts], axis=0)])
    point, counted, least = (
        np.repeat(np.arange(len(setup.energy)), neutrons),
        np.zeros(len(setup.energy)),
        None,
    )
    speed, depth, cosine, weight = np.sqrt(setup.energy)[point], 0.0 * point, 1.0 + 0 * point, 1.0 + 0 * point
    while len(point):
        place = np.maximum(speed - root[0], 0) / step
        cell = place.astype(int)
        total, reaction, *elastic = tables[:, cell] + (place - cell) * (tables[:, cell + 1] - tables[:, cell])
        chance = -np.expm1(-total * np.where(cosine > 0, n - depth, -depth) / cosine)
        depth = depth - cosine * np.log1p(-chance * rng.random(len(point))) / total
        counted += np.bincount(point, weight * chance * reaction / total, len(counted))
        weight = weight * chance * elastic[-1] / total
        mass = masses[(rng.random(len(point)) * elastic[-1] > elastic).sum(axis=0)]
        centre_of_mass = rng.uniform(-1, 1, len(point))
        after = np.sqrt(mass**2 + 2 * mass * centre_of_mass + 1)
        turn, azimuth = (1 + mass * centre_of_mass) / after, rng.uniform(0, np.pi, len(point))
        cosine = cosine * turn + np.sqrt((1 - cosine**2) * (1 - turn**2)) * np.cos(azimuth)
        speed = speed * after / (mass + 1)
        least = np.bincount(point, weight) / neutrons / 50 if least is None else least  # Russian roulette
        lives, weight = rng.random(len(point)) * least[point] < weight, np.maximum(weight, least[point])
        point, speed, depth, cosine, weight = (each[lives] for each in (point, speed, depth, cosine, weight))
    return counted / neutrons


def assert_agrees(nuclides, ladder, setup, step, neutrons):
    expected = monte_carlo(nuclides, ladder, setup, step, neutrons)
    full, primary = (
        ForwardModel(nuclides, [replace(setup, multiple_scattering=on)]).predict(ladder)[0]
        for on in (True, False)
    )
    np.testing.assert_allclose(full, expected, rtol=0.02)
    assert np.max(expected / primary) > 1.3


@pytest.mark.parametrize("thickness", [0.0085, 0.05], ids=["1 mm", "6 mm"])
def test_the_capture_yield_of_iron_from_20_to_60_kev(thickness):
    energy = [20e3, 22801, 25e3, 27e3, 27.8e3, 29e3, 32e3, 34234, 46054, 52140, 59232]
    assert_agrees(
        [IRON], IRON_LEVELS, Setup("iron", "capture", energy, thickness, NoResolution()), 0.004, 100_000
    )


@pytest.mark.parametrize("kind", ["capture", "fission"])
def test_the_yields_of_a_fissile_oxide(kind):
    setup = Setup("oxide", kind, np.linspace(33, 45, 9), 0.005, NoResolution())
    assert_agrees(OXIDE, OXIDE_LEVELS, setup, 0.001, 100_000)
