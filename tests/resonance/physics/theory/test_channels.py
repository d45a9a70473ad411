"""Several channels and nuclides: the fast code against the plain formulae, and against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from benchmark_suite import InputError
from benchmark_suite.resonance import Formalism, Ladder, Nuclide, cross_sections
from benchmark_suite.resonance.physics.coulomb import log_penetrability
from benchmark_suite.resonance.physics.theory import poles
from benchmark_suite.resonance.physics.theory.doppler import doppler_width
from benchmark_suite.resonance.physics.theory.plain import reich_moore

URANIUM = Nuclide(233.0, 3.5, 9.6, fission_channels=2)


def table(sigma):
    return np.array([sigma.total, sigma.elastic, sigma.capture, sigma.fission])


def by_quadrature(nuclide, ladder, energy, nodes=100_001):
    width, root = doppler_width(nuclide, 300), np.sqrt(energy)
    x = np.linspace(root - 6 * width, root + 6 * width, nodes)
    kernel = x**2 * np.exp(-(((x - root) / width) ** 2)) / (np.sqrt(np.pi) * width * energy)
    return np.trapezoid(table(cross_sections(nuclide, ladder, x**2, 0)) * kernel, x)


def own_levels(target):
    nuclides, ladder = target
    return [(each, ladder[ladder.nuclide == place].of_nuclide(0)) for place, each in enumerate(nuclides)]


def test_cold_cross_sections_are_the_plain_formulae(target):
    energy = [0.03, 100.0, 203.0, 205.1, 212.1]
    fast = table(cross_sections(*target, energy, 0))
    plain = sum(
        nuclide.abundance * np.transpose([table(reich_moore(nuclide, levels, each)) for each in energy])
        for nuclide, levels in own_levels(target)
    )
    assert np.allclose(fast, plain, rtol=1e-6, atol=1e-9) == (target[0][0].formalism is Formalism.REICH_MOORE)


def test_broadening_is_the_integral_over_the_free_gas_kernel(target):
    energy = [203.0, 205.1, 207.0]
    expected = [sum(by_quadrature(*part, each, 20_001) for part in own_levels(target)) for each in energy]
    np.testing.assert_allclose(table(cross_sections(*target, energy)).T, expected, rtol=2e-6, atol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from([0.02, 0.3, 3.0]), st.sampled_from([1e-3, 0.1, 2.0]))
def test_levels_that_overlap_strongly_are_broadened_exactly(seed, spacing, width):
    rng = np.random.default_rng(seed)
    energy, amplitudes = 200 + spacing * rng.uniform(-4, 4, 8), rng.normal(size=(8, 3))
    widths = width * amplitudes * np.abs(amplitudes)
    ladder = Ladder(energy, 0, 4, np.abs(widths[:, 0]), 0.01, widths[:, 1:])
    sigma = table(cross_sections(URANIUM, ladder, [200.0]))[:, 0]
    np.testing.assert_allclose(sigma, by_quadrature(URANIUM, ladder, 200.0, 10_001), rtol=1e-5)


def test_a_long_grid_gives_what_its_points_give_one_by_one():
    rng = np.random.default_rng(0)
    amplitudes = rng.normal(size=(400, 3)) * [0.05, 0.2, 0.2]
    widths = amplitudes * np.abs(amplitudes)
    ladder = Ladder(
        rng.uniform(-20, 300, 400), 0, rng.choice([3, 4], 400), np.abs(widths[:, 0]), 0.04, widths[:, 1:]
    )
    energy = np.geomspace(1e-5, 280, 30_000)
    whole = table(cross_sections(URANIUM, ladder, energy))
    np.testing.assert_allclose(
        whole[:, ::997], table(cross_sections(URANIUM, ladder, energy[::997])), rtol=3e-6
    )


def test_poles_that_do_not_converge_give_no_curve(monkeypatch):
    monkeypatch.setattr(poles, "MAX_ITERATIONS", 1)
    with pytest.raises(InputError, match=r"a pole near .* was not found"):
        cross_sections(URANIUM, Ladder([200.0, 200.1, 200.3], 0, 4, 1.0, 0.01), [200.0])


def test_only_the_relative_sign_of_fission_widths_matters():
    ladder = Ladder([200.0, 200.5], 0, 4, 0.01, 0.04, [[0.2, 0.0], [0.3, 0.0]])
    same, both, one = (
        cross_sections(
            URANIUM, replace(ladder, further_widths=ladder.further_widths * signs), [200.25]
        ).fission
        for signs in (1, -1, [[1], [-1]])
    )
    assert same == pytest.approx(both)
    assert one > 1.3 * same


@pytest.mark.parametrize(("l", "eta", "rho"), [(0, 3.4, 0.8), (2, 1.0, 2.0), (1, 12.0, 0.3)])
def test_the_coulomb_penetrability_is_that_of_the_radial_equation(l, eta, rho):
    """An outgoing wave of unit flux is followed inwards from far away, where it is known."""
    far = 400.0

    def squared_wave_number(x):
        return 1 - 2 * eta / x - l * (l + 1) / x**2

    k, slope = np.sqrt(squared_wave_number(far)), eta / far**2 + l * (l + 1) / far**3
    start = np.array([1, 1j * k - slope / (2 * k**2)]) / np.sqrt(k)
    wave = solve_ivp(
        lambda x, u: [u[1], -squared_wave_number(x) * u[0]],
        (far, rho),
        start,
        "DOP853",
        rtol=1e-9,
        atol=1e-12,
    )
    expected = rho / abs(wave.y[0, -1]) ** 2
    assert np.exp(log_penetrability(l, np.array([rho]), np.array([eta]))) == pytest.approx(
        expected, rel=1e-5, abs=0
    )


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6, 1e-10])
def test_a_light_nuclides_long_grid_holds_the_tolerance_between_its_levels_and_at_thermal_energies(tolerance):
    sodium = Nuclide(22.79, 1.5, 5.4, l_max=1)
    ladder = Ladder([2850, 7617, 35390, 53220], [0, 1, 1, 1], [1, 2, 3, 2], [376, 0.006, 1.6, 1112], 0.5)
    energy = np.geomspace(1e-3, 6e4, 6000)
    whole = table(cross_sections(sodium, ladder, energy, tolerance=tolerance))
    chosen = np.r_[:6000:211, energy.searchsorted([7500, 7617, 7700, 35200, 35390])]
    alone = np.hstack(
        [table(cross_sections(sodium, ladder, [each], tolerance=1e-12)) for each in energy[chosen]]
    )
    np.testing.assert_allclose(whole[:, chosen], alone, rtol=max(3 * tolerance, 1e-8))
