"""The physics against outside answers: finite differences, the Schrödinger equation and CCFULL."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.fusion import FusionData, ThreePoint, WongBarrier
from benchmark_suite.fusion.inference.peaks import highest_peak
from benchmark_suite.fusion.physics.coupled import HBAR_C, RADII, Mode, Nucleus, Reaction
from benchmark_suite.fusion.synthetic.truths import (
    CCFULL_TABLES,
    COUPLINGS,
    ccfull_table,
    draw_reaction,
    tabulate,
)

OXYGEN, SAMARIUM = Nucleus(8, 16), Nucleus(62, 154)
barriers = st.builds(WongBarrier, st.floats(50, 80), st.floats(8, 15), st.floats(2, 8))


@given(barriers)
def test_wong_distribution_is_the_second_derivative(barrier):
    energy = barrier.height + np.arange(-5, 5, 0.01)
    differences = np.diff(energy * barrier.cross_section(energy), 2) / 0.01**2
    np.testing.assert_allclose(barrier.distribution(energy[1:-1]), differences, rtol=1e-3, atol=1e-4)


@given(barriers)
def test_peak_of_a_wong_barrier(barrier):
    grid = np.arange(35, 100, 0.2)
    peak = highest_peak(grid, barrier.distribution(grid))
    assert peak.location == pytest.approx(barrier.height, abs=0.01)
    assert peak.height == pytest.approx(5 * np.pi**2 * barrier.radius**2 / barrier.curvature, rel=5e-3)
    assert peak.width == pytest.approx(0.5611 * barrier.curvature, rel=0.02)


@given(st.lists(st.floats(0.1, 3), min_size=12, max_size=30), st.floats(0.2, 4))
def test_three_point_is_exact_for_a_cubic_at_any_spacing(steps, step):
    energy = 40 + np.cumsum(steps)
    points = ThreePoint.of(FusionData(energy, energy**2, np.ones_like(energy)), step)
    assert np.all(np.diff(points.energy) > 0)
    np.testing.assert_allclose(points.value, 6 * points.energy, rtol=1e-7)


def test_three_point_error_and_repeated_energies():
    energy = np.arange(50.0, 60, 2)
    once = ThreePoint.of(FusionData(energy, energy, 3 / energy))
    np.testing.assert_allclose(once.uncertainty, 3 * np.sqrt(6) / 2**2)
    twice = energy.repeat(2)
    np.testing.assert_allclose(
        ThreePoint.of(FusionData(twice, twice, 3 / twice)).uncertainty, once.uncertainty / 2**0.5
    )


def schrodinger(reaction, energy):
    """σ by Numerov's method, from a wave that only enters the pocket."""
    potential, l, step = reaction.eigenchannels[0][1], np.arange(70)[:, None], RADII[1] - RADII[0]
    scale = 2 * reaction.reduced_mass / HBAR_C**2
    start = potential[reaction.barrier_radius > RADII].argmin() + 50
    k2 = scale * (energy - potential[start:, None, None]) - l * (l + 1) / RADII[start:, None, None] ** 2
    inside, outside, f = np.sqrt(k2[0] + 0j), np.sqrt(k2[-2:].mean(axis=0)), 1 + step**2 * k2 / 12
    before, wave = np.exp(1j * inside * step), 1
    for i in range(1, len(f) - 1):
        before, wave = wave, ((12 - 10 * f[i]) * wave - f[i - 1] * before) / f[i + 1]
    phase = outside * step / 2
    incoming = ((wave + before) / np.cos(phase) + 1j * (wave - before) / np.sin(phase)) / 4
    return (
        10 * np.pi / (scale * energy) * ((2 * l + 1) * inside.real / outside / abs(incoming) ** 2).sum(axis=0)
    )


def test_one_channel_against_the_schrodinger_equation():
    reaction = Reaction(OXYGEN, Nucleus(62, 144), 10.8, 0.75)
    energy = reaction.barrier + np.array([-6, -3, -1, 0, 1, 3, 8, 15])
    ratio = reaction.cross_section(energy) / schrodinger(reaction, energy)
    assert ratio[0] == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(ratio[1:], 1, atol=0.006)


def test_a_rotor_without_excitation_energy_gives_gauss_legendre_orientations():
    rotor = Mode.rotation(SAMARIUM, 0.3, 0.0, 0.0, 3)
    weights = [weight for weight, _ in Reaction(OXYGEN, SAMARIUM, 11.0, 0.75, (rotor,)).eigenchannels]
    np.testing.assert_allclose(weights, np.polynomial.legendre.leggauss(6)[1][:3], atol=1e-9)


def test_a_vibrator_without_excitation_energy_gives_gauss_hermite_weights():
    vibrator = Mode.vibration(SAMARIUM, 2, 0.1, 0.0, 2)
    weights = [weight for weight, _ in Reaction(OXYGEN, SAMARIUM, 11.0, 0.75, (vibrator,)).eigenchannels]
    np.testing.assert_allclose(weights, [1 / 6, 2 / 3, 1 / 6], atol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from(COUPLINGS))
def test_coupled_systems_have_a_geometric_area_and_a_slightly_negative_tail(seed, coupling):
    reaction = draw_reaction(np.random.default_rng(seed), coupling)
    truth = tabulate(reaction)
    distribution = truth.distribution(truth.energy)
    area = np.trapezoid(distribution.clip(0), truth.energy)
    assert area == pytest.approx(10 * np.pi * reaction.barrier_radius**2, rel=0.12)
    assert -0.08 < distribution[-20:].mean() / distribution.max() < 0


@pytest.mark.parametrize("index", range(5))
def test_tabulated_distribution_matches_ccfull(index):
    energy, _, expected = np.loadtxt(CCFULL_TABLES[index], delimiter=",", skiprows=1, unpack=True)
    np.testing.assert_allclose(
        ccfull_table(index).distribution(energy), expected, atol=0.003 * expected.max()
    )
