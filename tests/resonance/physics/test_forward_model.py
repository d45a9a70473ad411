"""Measured values against SAMMY and sampled delays, and derivatives against finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance import (
    PARAMETERS,
    Allowances,
    ForwardModel,
    GaussianResolution,
    Ladder,
    LeastSquares,
    LithiumGlass,
    NoResolution,
    Nuclide,
    Nuisance,
    NuisanceKind,
    OrrResolution,
    ParameterLayout,
    ReactionKind,
    Setup,
    cross_sections,
)
from benchmark_suite.resonance.files.par import read_par
from benchmark_suite.resonance.physics.resolution.flight import channel_widths, flight_energy, flight_time
from benchmark_suite.resonance.synthetic.studies import STUDIES, TANTALUM, rpi_instruments

SETUPS = [instrument.setup for instrument in rpi_instruments()]
LADDER = Ladder([205.0, 205.2, 214.0, 215.1, 224.0], 0, [3, 3, 4, 3, 4], [0.05, 0.1, 0.2, 0.01, 1e-4], 0.064)


def test_transmission_matches_sammy(reference_data):
    groups = [(0, 0.5), (1, 0.5), (1, 1.5), (2, 1.5), (2, 2.5)]
    ladder = read_par(reference_data / "sammy" / "t006a.par", groups)
    table = np.loadtxt(reference_data / "sammy" / "raa.plt", skiprows=1)
    energy, expected = table[table[:, 0] < 137.06][:, [0, 3]].T
    setup = Setup("Ni-60", "transmission", 1e3 * energy, 0.0744, GaussianResolution(78.203, 0.02, 10.0), 300)
    (transmission,) = ForwardModel(Nuclide(59.927 / 1.008664916, 0, 6.0, l_max=2), [setup]).predict(ladder)
    np.testing.assert_allclose(-np.log(transmission) / setup.thickness, expected, rtol=2e-3)


def test_orr_resolution_matches_sampled_delays():
    rng, size, path, log_energy = np.random.default_rng(0), 400_000, 100.0, np.log(214.0)
    resolution = OrrResolution(path, burst=80, detector=LithiumGlass(), channel=200)
    length, duration, decay = (
        np.polyval(coefficients[::-1], log_energy)
        for coefficients in (resolution.moderator, resolution.detector.duration, resolution.detector.decay)
    )
    prompt = rng.random(size) < 6 * duration / (6 * duration + 1 / decay)
    delay = rng.uniform(0, 80, size) + rng.uniform(0, 200, size)
    delay += flight_time(214.0, rng.gamma(5, length / 1e3, size))
    delay += np.where(prompt, rng.uniform(0, duration, size), duration + rng.exponential(1 / decay, size))

    setup = Setup("3 mm", "transmission", np.linspace(212.8, 214.8, 11), 0.017, resolution)
    grid = np.linspace(210, 218, 4000)
    sharp = np.exp(-setup.thickness * cross_sections(TANTALUM, LADDER, grid, setup.temperature).total)
    true_times = flight_time(setup.energy, path)[:, None] - (delay - delay.mean())
    expected = np.interp(flight_energy(true_times, path), grid, sharp).mean(axis=1)
    np.testing.assert_allclose(ForwardModel(TANTALUM, [setup], 1e-5).predict(LADDER)[0], expected, atol=2e-4)


def test_channel_widths_survive_a_change_of_width_and_a_gap():
    widths = np.repeat([200.0, 100.0], [6, 10])
    time = np.delete(5e5 - np.cumsum(widths) + widths / 2, 11)
    assert channel_widths(flight_energy(time, 100.0), 100.0) == pytest.approx(np.delete(widths, 11))


@pytest.mark.parametrize("tolerance", [1e-2, 1e-3, 1e-4])
def test_the_model_meets_the_tolerance_asked(tolerance):
    setups = [replace(setup, multiple_scattering=False) for setup in SETUPS]
    exact, result = (np.hstack(ForwardModel(TANTALUM, setups, t).predict(LADDER)) for t in (1e-7, tolerance))
    np.testing.assert_allclose(result, exact, atol=tolerance)


def test_measurements_at_different_temperatures_do_not_affect_each_other():
    setups = [SETUPS[0], replace(SETUPS[0], name="hot", temperature=900)]
    together = ForwardModel(TANTALUM, setups).predict(LADDER)
    np.testing.assert_allclose(together, [ForwardModel(TANTALUM, [s]).predict(LADDER)[0] for s in setups])
    assert np.abs(together[0] - together[1]).max() > 0.05


@pytest.mark.parametrize(
    ("nuclide", "ladder"),
    [
        (TANTALUM, LADDER),
        # A radius this large makes the barriers of p and d waves matter.
        (Nuclide(179.0, 3.5, 200.0, 2), Ladder([205, 210, 215, 215.2, -30], [0, 1, 2, 2, 0], 3, 0.05, 0.064)),
    ],
    ids=["s waves", "p, d and bound"],
)
def test_jacobian_matches_finite_differences(nuclide, ladder):
    allowances = Allowances(scattering=0.5, normalisation=0.03, background=0.01, time_offset=50)
    problem = LeastSquares(replace(STUDIES[0].case(0, 0).data, nuclide=nuclide, allowances=allowances))
    nuisance = np.random.default_rng(0).normal(size=len(problem.nuisances))
    start, split = (
        np.concatenate([*(getattr(ladder, name) for name in PARAMETERS), nuisance]),
        3 * len(ladder),
    )

    def residuals(x):
        return problem.residuals(
            replace(ladder, **dict(zip(PARAMETERS, x[:split].reshape(3, -1), strict=True))), x[split:]
        )

    value, jacobian = problem.linearise(ladder, nuisance, PARAMETERS)
    np.testing.assert_allclose(value, residuals(start), atol=1e-3)
    for index, (step, column) in enumerate(zip(1e-5 * np.eye(len(start)), jacobian.T, strict=True)):
        expected = (residuals(start + step) - residuals(start - step)) / 2e-5
        timing = index >= split and "time" in problem.nuisances[index - split]
        np.testing.assert_allclose(column, expected, atol=(1e-2 if timing else 3e-4) * np.abs(expected).max())


def test_a_time_offset_moves_the_points_in_time():
    setup, path = SETUPS[1], SETUPS[1].resolution.flight_path
    moved = replace(setup, energy=flight_energy(flight_time(setup.energy, path) - 120, path))
    layout = ParameterLayout(len(LADDER), nuisances=(Nuisance(NuisanceKind.TIME_OFFSET, setup.name),))
    (jet,) = ForwardModel(TANTALUM, [setup], max_offset=120).evaluate(LADDER, layout, [120.0])
    np.testing.assert_allclose(jet[0], ForwardModel(TANTALUM, [moved]).predict(LADDER)[0], atol=2e-3)


def test_a_range_too_wide_is_refused():
    setup = Setup("wide", "transmission", np.array([1.0, 1e7]), 0.01, GaussianResolution(100))
    with pytest.raises(InputError, match="narrower window"):
        ForwardModel(TANTALUM, [setup]).predict(LADDER)


@pytest.mark.parametrize("kind", ["transmission", "total", "capture", "fission", "absorption-cross-section"])
def test_derivatives_by_every_width_of_every_nuclide_match_finite_differences(target, kind):
    nuclides, ladder = target
    if kind == "fission" and ReactionKind.FISSION not in nuclides[0].reactions:
        kind = "elastic-cross-section"
    setup = Setup("foil", kind, np.linspace(202, 213, 60), 0.002, GaussianResolution(40, 0.02, 20, tail=30))
    model, vary = ForwardModel(nuclides, [setup]), (*PARAMETERS, "further_amplitudes")
    layout, (jet,) = ParameterLayout.of(ladder, vary), model.jets(ladder, vary)
    start = layout.vector(ladder, [])
    for name in vary:
        step, columns = np.zeros(layout.size), layout.columns(name)
        step[columns] = (
            1e-5 * np.random.default_rng(0).normal(size=start[columns].shape) * (start[columns] != 0)
        )
        above, below = (model.predict(layout.unpack(start + sign * step, ladder)[0])[0] for sign in (1, -1))
        np.testing.assert_allclose(2 * step @ jet[1:], above - below, atol=2e-3 * np.abs(above - below).max())


def test_levels_beyond_those_of_the_layout_count_but_do_not_vary(target):
    nuclides, ladder = target
    model = ForwardModel(
        nuclides, [Setup("foil", "capture", np.linspace(202, 213, 30), 0.004, GaussianResolution(40))]
    )
    (whole,), (block,) = (model.evaluate(ladder, ParameterLayout(count, ("energy",))) for count in (6, 2))
    np.testing.assert_allclose(block, whole[:3], atol=1e-5 * np.abs(whole).max())


def test_the_transmission_of_a_mixture_is_the_product_of_its_parts():
    oxygen, energy = Nuclide(15.86, 0, 5.5), np.linspace(204, 206, 9)
    setup = Setup("oxide", "transmission", energy, 0.01, NoResolution(), abundances=(2, 5))
    parts = (
        ForwardModel(nuclide, [replace(setup, thickness=0.01 * atoms, abundances=())]).predict(levels)[0]
        for nuclide, atoms, levels in ((TANTALUM, 2, LADDER), (oxygen, 5, Ladder.empty()))
    )
    np.testing.assert_allclose(
        ForwardModel([TANTALUM, oxygen], [setup]).predict(LADDER)[0], np.multiply(*parts)
    )


def test_a_thermal_yield_is_that_of_its_cross_sections():
    setup = Setup("foil", "capture", [0.005, 0.0253, 0.1], 0.002, GaussianResolution(15, 0.02), 294, False)
    ladder = Ladder([-2.0, 4.3], 0, 4, [0.002, 0.004], 0.06)
    sigma = cross_sections(TANTALUM, ladder, setup.energy, 294)
    expected = -np.expm1(-setup.thickness * sigma.total) * sigma.capture / sigma.total
    np.testing.assert_allclose(ForwardModel(TANTALUM, [setup]).predict(ladder)[0], expected, rtol=1e-3)
