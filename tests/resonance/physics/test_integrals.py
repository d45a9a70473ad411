"""Integrals against brute force, and their derivatives against differences."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    Ladder,
    Nuclide,
    ParameterLayout,
    SpinGroup,
    cross_sections,
    draw_ladder,
    group_averages,
    maxwellian_averages,
    read_evaluation,
    resonance_integrals,
    thermal_cross_sections,
)
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS

TANTALUM = Nuclide(179.3936, 3.5, 7.86)
EDGES = [100.0, 204.0, 205.1, 300.0]


def table(sigma, field=None):
    return np.array([getattr(each, field) if field else each for each in vars(sigma).values()])


def test_group_averages_are_the_sums_over_a_fine_grid(target):
    grids = np.geomspace(EDGES[:-1], EDGES[1:], 100_001, axis=1)
    expected = np.trapezoid(table(cross_sections(*target, grids, 0)), dx=1e-5)
    np.testing.assert_allclose(
        table(group_averages(*target, EDGES), "value"), expected, rtol=1e-5, atol=1e-12
    )


@pytest.mark.parametrize("quantity", [thermal_cross_sections, lambda *target: group_averages(*target, EDGES)])
def test_derivatives_are_the_differences(target, quantity):
    nuclides, ladder = target
    layout = ParameterLayout.of(ladder, ALL_PARAMETERS)
    vector, jacobian = layout.vector(ladder, ()), table(quantity(nuclides, ladder), "jacobian")
    for seed in range(3):
        step = 1e-6 * np.random.default_rng(seed).normal(size=layout.size) * (vector != 0)
        up, down = (
            table(quantity(nuclides, layout.unpack(vector + each, ladder)[0]), "value")
            for each in (step, -step)
        )
        np.testing.assert_allclose(jacobian @ step, (up - down) / 2, rtol=1e-3, atol=1e-13)


def test_a_long_ladder_has_the_derivatives_that_differences_give():
    rng = np.random.default_rng(0)
    inside = draw_ladder(TANTALUM, [SpinGroup(0, j, 8.5, 0.4, 0.06) for j in (3, 4)], (150, 1500), rng)
    ladder = Ladder.joined(inside, Ladder([-3000.0, 8000.0], 0, 3, [9.0, 15.0], 0.06))
    layout, edges = ParameterLayout.of(ladder, ALL_PARAMETERS), [150, 400, 1500]
    vector, jacobian = layout.vector(ladder, ()), table(group_averages(TANTALUM, ladder, edges), "jacobian")
    for column in (
        20,
        200,
        layout.levels + 250,
        2 * layout.levels - 2,
        2 * layout.levels - 1,
        layout.size - 50,
    ):
        step = np.eye(layout.size)[column] * min(0.01, 0.01 * vector[column])
        up, down = (
            table(group_averages(TANTALUM, layout.unpack(vector + each, ladder)[0], edges), "value")
            for each in (step, -step)
        )
        np.testing.assert_allclose(jacobian @ step, (up - down) / 2, rtol=2e-3, atol=1e-8)


def test_the_maxwellian_average_of_a_1_over_v_cross_section_is_its_value_at_kt():
    light, far = Nuclide(6.0, 0.5, 3.0), Ladder([-1e9], 0, 1, 1e3, 1e3)
    average = maxwellian_averages(light, far, (1e-5, 2e6)).capture.value
    assert average == pytest.approx(cross_sections(light, far, 30e3 * 7 / 6, 0).capture, rel=2e-4)


def test_a_nuclide_adds_nothing_outside_its_limits():
    ladder, limited = Ladder([215.1, 400.0], 0, 3, 0.048, 0.064), replace(TANTALUM, limits=(150, 300))
    whole = resonance_integrals(limited, ladder).capture
    np.testing.assert_allclose(
        whole.jacobian, resonance_integrals(TANTALUM, ladder, (150, 300)).capture.jacobian
    )
    averages = group_averages(limited, ladder, [1, 100, 1000, 2000]).capture.value
    np.testing.assert_allclose(averages, [0, whole.value / np.log(10), 0], rtol=1e-6)
    assert thermal_cross_sections(limited, ladder).total.value == 0


def test_uranium_238_has_its_known_thermal_capture_and_resonance_integral(reference_data):
    """The Atlas of Neutron Resonances has 2.68 b and 277 b, of which 2 b lie above the resolved range."""
    uranium = read_evaluation(reference_data / "endf/U238-jendl3.3.endf")
    target = uranium.ranges, uranium.parameters
    assert thermal_cross_sections(*target).capture.value == pytest.approx(2.68, rel=0.02)
    assert resonance_integrals(*target).capture.value == pytest.approx(275, rel=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ladder: group_averages(TANTALUM, ladder, [300, 200]), "ascending"),
        (lambda ladder: group_averages(TANTALUM, ladder, [0, 200]), "positive"),
        (lambda ladder: resonance_integrals(TANTALUM, ladder), "must end"),
        (lambda ladder: maxwellian_averages(TANTALUM, ladder, (0, 100)), "above 0"),
    ],
)
def test_impossible_ranges_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(Ladder.empty())
