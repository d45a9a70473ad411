"""Cross sections against NJOY, against brute-force integration, and against what must always hold."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance import Ladder, Nuclide, cross_sections
from benchmark_suite.resonance.synthetic.studies import TANTALUM

THINNED = Path(__file__).parent / "njoy"
NJOY_CASES = sorted(path.stem for path in THINNED.glob("*.json"))
IRON = Nuclide(awr=55.454, spin=0, radius_fm=5.437, l_max=2)
GRID = np.linspace(900, 1100, 81)

levels = st.tuples(
    st.one_of(st.floats(950, 1050), st.sampled_from([1000.0, -300.0])),
    st.sampled_from(IRON.spin_groups),
    st.one_of(st.just(0.0), st.floats(1e-6, 30)),
    st.floats(1e-3, 2),
)
ladders = st.lists(levels, min_size=1, max_size=8).map(
    lambda rows: Ladder(*np.transpose([(energy, *group, gn, gg) for energy, group, gn, gg in rows]))
)


def assert_matches_njoy(folder, name):
    case = json.loads((folder / f"{name}.json").read_text())
    energy, *expected = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1).T
    nuclide = Nuclide(case["awr"], case["target_spin"], case["radius_fm"], case["l_max"])
    sigma = cross_sections(nuclide, Ladder(*np.transpose(case["resonances"])), energy, case["temperature_K"])
    tolerance = 1e-4 if case["temperature_K"] else 2e-6
    np.testing.assert_allclose([sigma.total, sigma.elastic, sigma.capture], expected, rtol=tolerance)


@pytest.mark.parametrize("name", NJOY_CASES)
def test_matches_njoy_at_some_energies(name):
    assert_matches_njoy(THINNED, name)


@pytest.mark.parametrize("name", NJOY_CASES)
def test_matches_njoy_at_all_energies(name, reference_data):
    assert_matches_njoy(reference_data / "njoy", name)


@pytest.mark.parametrize(
    ("nuclide", "ladder", "energy"),
    [
        (Nuclide(6.0, 1, 4.0), Ladder([-2.0, 0.3], 0, 1.5, [1e-3, 2e-3], 0.05), [1e-4, 0.01, 0.3, 0.5]),
        (Nuclide(6.0, 1, 4.0), Ladder([0.0044, -0.002], 0, 1.5, [0.0036, 1e-4], 0.001), [1e-4, 0.002, 0.01]),
        (TANTALUM, Ladder([210.0, 210.2], 0, 3, 3.0, 0.02), [209.0, 210.1, 211.0]),
        (TANTALUM, Ladder([210.0, 210.0], 0, 4, 0.05, 0.064), [209.5, 210.0]),
    ],
    ids=["thermal", "levels beside zero", "trapped pole", "coincident levels"],
)
def test_doppler_matches_quadrature_of_the_free_gas_kernel(nuclide, ladder, energy):
    width = np.sqrt(8.617333262e-5 * 300 / nuclide.awr)
    for point, result in zip(np.sqrt(energy), cross_sections(nuclide, ladder, energy).total, strict=True):
        root = np.linspace(max(point - 6 * width, 1e-9), point + 6 * width, 20_001)
        kernel = np.exp(-(((root - point) / width) ** 2)) - np.exp(-(((root + point) / width) ** 2))
        cold = cross_sections(nuclide, ladder, root**2, temperature=0).total
        expected = np.trapezoid(root**2 * cold * kernel, root) / (np.sqrt(np.pi) * width * point**2)
        assert result == pytest.approx(expected, rel=1e-5)


@given(ladders, st.sampled_from([0, 300]))
def test_cross_sections_are_positive_and_within_the_unitary_limit(ladder, temperature):
    sigma = cross_sections(IRON, ladder, GRID, temperature)
    limit = 4 * np.pi / (IRON.wave_number**2 * GRID) / 100 * (IRON.l_max + 1) ** 2
    assert (sigma.capture > -1e-6).all()
    assert (sigma.elastic > -1e-6).all()
    assert (sigma.total < limit).all()


@given(ladders, st.sampled_from([0, 300]))
def test_without_capture_widths_nothing_is_captured(ladder, temperature):
    sigma = cross_sections(IRON, replace(ladder, capture_width=0.0), GRID, temperature)
    np.testing.assert_allclose(sigma.capture, 0, atol=1e-5)


@given(ladders, st.randoms())
def test_the_order_of_levels_and_energies_does_not_matter(ladder, random):
    order, points = random.sample(range(len(ladder)), len(ladder)), np.arange(len(GRID))[::-1]
    shuffled = cross_sections(IRON, ladder[order], GRID[points])
    np.testing.assert_allclose(shuffled.total, cross_sections(IRON, ladder, GRID).total[points], rtol=1e-6)


def test_every_spin_group_scatters_without_levels():
    sigma = cross_sections(TANTALUM, Ladder.empty(), [1.0], temperature=0)
    assert sigma.elastic == pytest.approx(4 * np.pi * TANTALUM.radius_fm**2 / 100, rel=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"capture_width": [0.06, -0.06]}, r"capture_width\[1\] must be non-negative"),
        ({"energy": [np.nan, 210]}, r"energy\[0\] must be finite"),
        ({"neutron_width": [0.01] * 3}, "neutron_width must have shape"),
        ({"j": [3, 5]}, r"cannot have \(l, J\) = \(0, 5.0\)"),
        ({"l": 1}, "l_max = 0"),
        ({"l": 0.5}, "l must be a whole number"),
    ],
)
def test_impossible_ladders_are_refused_by_name(change, message):
    fields = {"energy": [205, 210], "l": 0, "j": 3, "neutron_width": 0.01, "capture_width": 0.06} | change
    with pytest.raises(InputError, match=message):
        cross_sections(TANTALUM, Ladder(**fields), [200.0])


@pytest.mark.parametrize(
    ("energy", "temperature", "message"),
    [([200, 0], 300, r"energy\[1\] must be positive"), ([200], -1, "temperature must be non-negative")],
)
def test_impossible_conditions_are_refused_by_name(energy, temperature, message):
    with pytest.raises(InputError, match=message):
        cross_sections(TANTALUM, Ladder.empty(), energy, temperature)
