"""What evaluators check, on ladders whose averages are known."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    Evaluation,
    Ladder,
    LevelUncertainty,
    Nuclide,
    SpinGroup,
    draw_ladder,
    example_case,
    read_evaluation,
)
from benchmark_suite.resonance.appraisal.quantities import appraise
from benchmark_suite.resonance.files.reference import listed_evaluation
from benchmarks.level_statistics import errors

CASE = example_case()
WIDE = replace(CASE.data, window=(150, 2550))


def test_missed_levels_are_made_good_within_the_stated_errors():
    """Many levels are lost. benchmarks/level_statistics.py has enough ladders to judge the errors."""
    error, sigma = errors((150, 2550), 1e-3, ladders=4).T
    assert (np.abs(error) < 3 * sigma).all()
    assert (np.abs(error.mean(axis=1)) < 0.07).all()
    assert ((sigma > 0.03) & (sigma < 0.1)).all()


def test_tantalum_has_the_spacing_of_ripl(reference_data):
    evaluation = listed_evaluation(reference_data / "ladders/Ta181-endfb8.1.csv", WIDE.nuclide)
    found = appraise(WIDE, evaluation).quantities
    assert found["D0"].value == pytest.approx(4.2, abs=0.3)
    assert found["D0"].uncertainty < 0.3
    assert found["S0"].value == pytest.approx(1.7e-4, abs=0.2e-4)


@pytest.mark.usefixtures("few_ladders")
def test_a_range_that_reaches_down_gives_the_whole_thermal_cross_section(reference_data):
    evaluation = read_evaluation(reference_data / "endf/Ta181-jeff3.3.endf")
    thermal = appraise(CASE.data, evaluation).quantities["thermal capture"]
    assert thermal.value == pytest.approx(20.5, abs=0.5)  # as measured
    assert (thermal.uncertainty, thermal.extent) == (None, "at 0.0253 eV")


@pytest.mark.usefixtures("few_ladders")
@pytest.mark.parametrize("factor", [1 / 3, 1, 3])
def test_a_mean_spacing_far_from_the_stated_one_is_said(factor):
    data = replace(CASE.data, window=(150, 350))
    actual = [replace(group, spacing=factor * group.spacing) for group in data.averages]
    ladder = draw_ladder(data.nuclide, actual, data.window, np.random.default_rng(0))
    lines = appraise(data, Evaluation(data.nuclides, ladder)).lines()
    assert any("contradict the averages" in line for line in lines) == (factor != 1)


def test_doubtful_levels_count_by_their_probability_and_widen_the_error():
    data = replace(CASE.data, window=(150, 400))
    ladder = draw_ladder(data.nuclide, data.averages, data.window, np.random.default_rng(0))
    doubled = Evaluation(data.nuclides, Ladder.joined(ladder, replace(ladder, energy=550 - ladder.energy)))

    def spacing(existence):
        odds = np.repeat([1, existence], len(ladder))
        return appraise(data, doubled, LevelUncertainty(0 * odds, 0, 0, odds, 1)).quantities["D0"]

    absent, doubtful, present = map(spacing, (0, 0.5, 1))
    assert absent.value == pytest.approx(
        appraise(data, Evaluation(data.nuclides, ladder)).quantities["D0"].value, 0.05
    )
    assert absent.value > 1.2 * doubtful.value > 1.2**2 * present.value
    assert "by their probabilities" in doubtful.extent


def test_a_shared_error_of_the_widths_reaches_the_strength_function_and_the_integrals():
    plain = Evaluation(CASE.data.nuclides, replace(CASE.truth, neutron_width=1e-3 * CASE.truth.neutron_width))
    scale = 0.5 * plain.layout.vector(plain.parameters, ())
    scale[plain.layout.columns("energy")] = 0
    found = appraise(CASE.data, replace(plain, covariance=np.outer(scale, scale))).quantities
    relative = {name: each.uncertainty / each.value for name, each in found.items()}
    assert relative["S0"] > np.hypot(0.5, 0.4)
    assert relative["capture resonance integral"] == pytest.approx(0.5, rel=0.02)
    assert relative["Maxwellian capture"] == pytest.approx(0.5, rel=0.02)
    assert relative["thermal capture"] == pytest.approx(1, rel=1e-3)  # which goes as Γn Γγ


def test_each_nuclide_and_wave_of_a_mixture_has_its_own_and_says_what_they_cover():
    uranium = Nuclide(233.0, 3.5, 9.6, l_max=1, fission_channels=1, abundance=0.1, name="U-235")
    own = [SpinGroup(l, 4, d, 0.03, 0.04, further_widths=(0.1,), nuclide=1) for l, d in ((0, 1.0), (1, 1e4))]
    data = replace(CASE.data, others=(uranium,), averages=(*CASE.data.averages, *own))
    ladder = draw_ladder(data.nuclides, data.averages, data.window, np.random.default_rng(0))
    uncertainty = LevelUncertainty(0.01 + 0 * ladder.energy, 1e-5, 1e-3, 1, 1, 0.01)
    found = appraise(data, Evaluation(data.nuclides, ladder), uncertainty)
    spacing, strength = found.quantities["U-235 D0"], found.quantities["U-235 S0"]
    assert abs(np.log(spacing.value / 1.0)) < 2 * spacing.uncertainty / spacing.value
    true_strength = 9 / 16 * own[0].neutron_width(uranium, 1.0)
    assert abs(np.log(strength.value / true_strength)) < 2 * strength.uncertainty / strength.value
    assert found.quantities["U-235 fission resonance integral"].uncertainty > 0
    text = "\n".join(found.lines())
    for phrase in "nuclide 0 D0", "only 202-227 eV, of all above 0.5 eV", "U-235 l = 1: fewer than 3 levels":
        assert phrase in text
    assert len(found.figure().axes) == 2 * 4


@pytest.mark.usefixtures("few_ladders")
def test_a_level_near_zero_counts_by_its_own_reduced_width():
    ladder = Ladder([0.1, 900.0, 1800.0], 0, 3, 1e-3 * np.sqrt([0.1, 900, 1800]), 0.06)
    found = appraise(replace(WIDE, window=(0.01, 2550)), Evaluation(WIDE.nuclides, ladder))
    np.testing.assert_allclose(found.waves["l = 0"].strength, 7 / 16 * 1e-3, rtol=1e-4)


def test_a_list_that_no_measurement_would_give_is_named_as_doubtful():
    comb = Ladder(np.linspace(202.1, 226.9, 50), 0, 3, 1e-9, 0.06)
    for ladder, is_doubtful in (CASE.truth, False), (Ladder.joined(CASE.truth, comb), True):
        text = "\n".join(appraise(CASE.data, Evaluation(CASE.data.nuclides, ladder)).lines())
        assert ("do not follow the statistical model" in text) == is_doubtful


def test_no_level_gives_no_averages_and_still_a_figure(tmp_path):
    found = appraise(CASE.data, Evaluation(CASE.data.nuclides, Ladder.empty()))
    found.figure().savefig(tmp_path / "a.png")
    assert ("D0" in found.quantities, found.quantities["Maxwellian capture"].value) == (False, 0)


def test_errors_of_other_levels_are_refused():
    with pytest.raises(InputError, match="levels, but its uncertainty 1"):
        appraise(CASE.data, Evaluation(CASE.data.nuclides, CASE.truth), LevelUncertainty([0.1], 0, 0, 1, 1))
