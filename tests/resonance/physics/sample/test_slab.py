"""Capture yield against a Monte Carlo of the slab, which shares only the cross sections with the model."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import ForwardModel, GaussianResolution, Ladder, Setup, cross_sections
from benchmark_suite.resonance.synthetic.studies import TANTALUM

# A strong scatterer just above two absorbers, which its scattered neutrons reach.
LADDER = Ladder([208.5, 212.4, 215.1, 216.6], 0, [4, 3, 4, 3], [0.009, 0.02, 0.15, 0.03], 0.064)
SETUP = Setup("2 mm", "capture", np.arange(207.9, 218, 0.2), 0.011179, GaussianResolution(45.0))


def monte_carlo(setup, ladder, neutrons, rng):
    """Follows neutrons through an infinite slab, with capture as a loss of weight."""
    grid = np.arange(170.0, 220.0, 0.01)
    sigma = cross_sections(TANTALUM, ladder, grid, setup.temperature)
    mass, captured = TANTALUM.awr, np.zeros(len(setup.energy))
    point = np.repeat(np.arange(len(setup.energy)), neutrons)
    energy, depth, cosine, weight = setup.energy[point], 0.0, np.ones(len(point)), np.ones(len(point))
    while len(point):
        depth = depth + cosine * rng.exponential(size=len(point)) / np.interp(energy, grid, sigma.total)
        inside = (depth > 0) & (depth < setup.thickness)
        point, energy, depth, cosine, weight = (a[inside] for a in (point, energy, depth, cosine, weight))
        share = np.interp(energy, grid, sigma.capture / sigma.total)
        captured += np.bincount(point, weight * share, len(captured))
        weight = weight * (1 - share)
        centre_of_mass = rng.uniform(-1, 1, len(point))
        speed = np.sqrt(mass**2 + 2 * mass * centre_of_mass + 1)
        turn, azimuth = (1 + mass * centre_of_mass) / speed, rng.uniform(0, np.pi, len(point))
        cosine = cosine * turn + np.sqrt((1 - cosine**2) * (1 - turn**2)) * np.cos(azimuth)
        energy = energy * (speed / (mass + 1)) ** 2
    return captured / neutrons


def test_capture_yield_matches_monte_carlo():
    expected = monte_carlo(SETUP, LADDER, 30_000, np.random.default_rng(0))
    full, primary = (
        ForwardModel(TANTALUM, [replace(SETUP, multiple_scattering=on)]).predict(LADDER)[0]
        for on in (True, False)
    )
    assert np.abs(full - expected).max() < 0.02 * expected.max()
    assert np.abs(primary - expected).max() > 0.1 * expected.max()


def test_thin_sample_yield_is_thickness_times_capture():
    thin = replace(SETUP, thickness=1e-8)
    capture = cross_sections(TANTALUM, LADDER, thin.energy, thin.temperature).capture
    assert ForwardModel(TANTALUM, [thin], 1e-5).predict(LADDER)[0] == pytest.approx(1e-8 * capture, rel=1e-3)
