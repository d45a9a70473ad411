"""Each nuisance against a description that is changed in its stead, and its derivative against differences."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import (
    Corrections,
    ForwardModel,
    GaussianResolution,
    Ladder,
    LeastSquares,
    NoResolution,
    Nuclide,
    OrrResolution,
    ParameterLayout,
    Setup,
    example_case,
)
from benchmark_suite.resonance.physics.model import possible_nuisances, predicted
from benchmark_suite.resonance.physics.resolution.flight import flight_time

TANTALUM = Nuclide(179.3936, 3.5, 8.127)
LADDER = Ladder([205.0, 210.0, 210.4, 216.0], 0, [3, 4, 3, 4], [0.01, 0.1, 0.02, 0.05], 0.064)
ENERGY = np.linspace(202, 219, 120)
SHARP = OrrResolution(100.0, 15.0, channel=100.0)
SIZES = {
    "flight_path": 10.0,
    "resolution_variance": 100.0,
    "time_offset": 30.0,
    "tail_length": 0.3,
    "scattering": 0.5,
}


def samples(resolution=SHARP, factor=1.0, temperature=300.0, scatters=True):
    return [
        Setup(kind, kind, ENERGY, 0.01 * factor, resolution, temperature, scatters)
        for kind in ("transmission", "capture")
    ]


def assert_same(nuisances, nuclide=TANTALUM, described=None, **changes):
    ours = predicted(TANTALUM, described or samples(), LADDER, nuisances)
    plain = ForwardModel(TANTALUM, described or samples()).predict(LADDER)
    theirs = ForwardModel(nuclide, samples(**changes)).predict(LADDER)
    effect = np.abs(np.subtract(theirs, plain)).max()
    assert effect > 5e-3
    np.testing.assert_allclose(ours, theirs, atol=0.06 * effect + 5e-4)


def test_a_density_and_a_thickness_multiply():
    own = dict.fromkeys(["transmission: thickness", "capture: thickness"], np.log(2))
    assert_same({"density": np.log(0.6), **own}, factor=1.2)


def test_the_radius_is_that_of_the_hard_spheres():
    assert_same({"radius": 0.1}, nuclide=replace(TANTALUM, radius_fm=1.1 * TANTALUM.radius_fm))


def test_a_longer_flight_path_raises_the_energies():
    longer = [replace(each, corrections=Corrections(path_scale=1.0002)) for each in samples()]
    ours = predicted(TANTALUM, samples(), LADDER, {"100 m: flight_path": 20.0})
    np.testing.assert_allclose(ours, ForwardModel(TANTALUM, longer).predict(LADDER), atol=2e-3)
    assert np.abs(np.subtract(ours, ForwardModel(TANTALUM, samples()).predict(LADDER))).max() > 0.05


def test_the_temperature_broadens():
    assert_same({"temperature": 0.15}, described=samples(scatters=False), temperature=345.0, scatters=False)


def test_a_tail_is_that_of_the_oak_ridge_function():
    length = 550 / flight_time(210.0, 1e-3)
    nuisances = {"100 m: tail_share": 0.2, "100 m: tail_length": np.log(length / 100)}
    nuisances |= dict.fromkeys(
        ["transmission: time_offset", "capture: time_offset"], -0.2 * 550
    )  # its centroid stays
    assert_same(nuisances, resolution=replace(SHARP, tail=550.0, tail_share=0.2))


@pytest.mark.parametrize("spread", [0.07, 0.15])
def test_a_variance_widens_or_narrows(spread):
    described = samples(GaussianResolution(100.0, 0.08))
    variance = (spread**2 - 0.08**2) / 12 * 1e6
    assert_same(
        {"100 m: resolution_variance": variance},
        described=described,
        resolution=GaussianResolution(100.0, spread),
    )


def test_holes_let_the_beam_through():
    holes = dict.fromkeys(["transmission: holes", "capture: holes"], 0.2)
    transmission, capture = ForwardModel(TANTALUM, samples(factor=1.25)).predict(LADDER)
    np.testing.assert_allclose(
        predicted(TANTALUM, samples(), LADDER, holes), [0.2 + 0.8 * transmission, 0.8 * capture]
    )


def test_every_derivative_matches_a_difference(target):
    nuclides, ladder = target
    vary = ("energy",) if len(nuclides) > 1 or nuclides[0].fission_channels == 2 else ()
    setups = [
        *samples(factor=1e-4 if nuclides[0].radius_fm > 100 else 1),
        Setup("total", "total", ENERGY, 1e-5, NoResolution(30.0)),
        Setup("thin", "elastic-cross-section", ENERGY, 0.0, SHARP),
    ]
    nuisances = tuple(possible_nuisances(setups))
    model, layout = (
        ForwardModel(nuclides, setups, 1e-3, 100, True),
        ParameterLayout.of(ladder, vary, nuisances),
    )
    sizes = np.array([SIZES.get(each.kind, 0.03) for each in nuisances])
    start = sizes * np.random.default_rng(0).normal(size=len(sizes))

    def values(vector):
        return model.predict(
            ladder, {each.name: value for each, value in zip(nuisances, vector, strict=True)}
        )

    jets = model.evaluate(ladder, layout, start)
    for index in [index for index, each in enumerate(nuisances) if each.measurement not in ("total", "thin")]:
        step = 1e-3 * sizes * (np.arange(len(sizes)) == index)
        for jet, above, below in zip(jets, values(start + step), values(start - step), strict=True):
            expected, row = (above - below) / (2 * step[index]), jet[1 + layout.column_of[nuisances[index]]]
            error = 2e-2 * np.abs(expected).max() + 1e-6 * np.abs(jet[0]).max() / sizes[index]
            np.testing.assert_allclose(row, expected, atol=error, err_msg=nuisances[index].name)


def test_a_calibration_centres_a_prior_or_holds_a_nuisance():
    case = example_case()
    known = {"100.13 m: tail_share": 0.2, "radius": -0.03}
    problem = LeastSquares(case.data.calibrated(known, errors={"radius": 0.01}))
    assert problem.nuisances == ("radius",)
    assert problem.named(np.ones(1)) == pytest.approx({"100.13 m: tail_share": 0.2, "radius": -0.02})
    assert problem.vector({"radius": -0.05}) == pytest.approx([-2])
    expected = predicted(case.data.nuclide, problem.model.setups, case.truth, known)
    for each in problem, problem.holding(np.zeros(1)):
        np.testing.assert_allclose(np.hstack(each.predict(case.truth)), np.hstack(expected))


def test_a_cold_measurement_stays_on_its_own_points():
    cold = [Setup("cold", "total", ENERGY, 0.0, NoResolution(), temperature=0.0)]
    nuisances = {"temperature": 0.1, "100 m: tail_share": 0.1}
    np.testing.assert_allclose(
        predicted(TANTALUM, cold, LADDER, nuisances), ForwardModel(TANTALUM, cold).predict(LADDER)
    )


@pytest.mark.parametrize("log_length", [-1.0, 1.0])
def test_held_nuisances_act_alike_on_a_fit_and_on_a_prediction(log_length):
    case = example_case()
    known = {
        "100.13 m: tail_share": 0.3,
        "100.13 m: tail_length": log_length,
        "capture 1 mm: time_offset": -90,
    }
    problem = LeastSquares(case.data.calibrated(known | {"45.27 m: resolution_variance": 400}))
    np.testing.assert_allclose(problem.linearise(case.truth)[0], problem.residuals(case.truth), atol=0.05)
