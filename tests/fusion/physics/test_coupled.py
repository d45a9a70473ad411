"""The solver against the Schrödinger equation and Gaussian quadrature."""

import numpy as np
import pytest

from benchmark_suite.fusion.physics.coupled import CollectiveMode, CoupledSystem
from benchmark_suite.fusion.physics.nuclei import HBAR_C, Nucleus
from benchmark_suite.fusion.physics.tunnelling import RADII

OXYGEN, SAMARIUM = Nucleus(8, 16), Nucleus(62, 154)


def schrodinger(system, energy):
    """σ by Numerov's method, from a wave that only enters the pocket."""
    potential, l, step = system.eigenchannels[0][1], np.arange(70)[:, None], RADII[1] - RADII[0]
    scale = 2 * system.reduced_mass / HBAR_C**2
    start = potential[system.barrier_radius > RADII].argmin() + 50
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
    system = CoupledSystem(OXYGEN, Nucleus(62, 144), 10.8, 0.75)
    energy = system.barrier + np.array([-6, -3, -1, 0, 1, 3, 8, 15])
    ratio = system.cross_section(energy) / schrodinger(system, energy)
    assert ratio[0] == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(ratio[1:], 1, atol=0.006)


def test_a_rotor_without_excitation_energy_gives_gauss_legendre_orientations():
    rotor = CollectiveMode.rotation(SAMARIUM, 0.3, 0.0, 0.0, 3)
    weights = [weight for weight, _ in CoupledSystem(OXYGEN, SAMARIUM, 11.0, 0.75, (rotor,)).eigenchannels]
    np.testing.assert_allclose(weights, np.polynomial.legendre.leggauss(6)[1][:3], atol=1e-9)


def test_a_vibrator_without_excitation_energy_gives_gauss_hermite_weights():
    vibrator = CollectiveMode.vibration(SAMARIUM, 2, 0.1, 0.0, 2)
    weights = [weight for weight, _ in CoupledSystem(OXYGEN, SAMARIUM, 11.0, 0.75, (vibrator,)).eigenchannels]
    np.testing.assert_allclose(weights, [1 / 6, 2 / 3, 1 / 6], atol=1e-9)
