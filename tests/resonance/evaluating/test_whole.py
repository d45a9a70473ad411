"""One model of a range, from windows that disagree."""

import re
from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import (
    ForwardModel,
    Knowledge,
    KnownSpin,
    Ladder,
    ResonanceEstimate,
    fit_range,
    group_averages,
    match_levels,
)
from benchmark_suite.resonance.evaluating.joint import fit
from benchmark_suite.resonance.evaluating.joint.blocks import blocks
from benchmark_suite.resonance.evaluating.joint.noise import RangeNoise
from benchmark_suite.resonance.evaluating.proposal import propose
from benchmark_suite.resonance.evaluating.spins.chain import MEMORY, Chain
from benchmark_suite.resonance.evaluating.spins.costs import _prior_cost, spin_pairs
from benchmark_suite.resonance.evaluating.whole import completed

WINDOW, EDGES = (400.0, 500.0), [400, 425, 450, 475, 500]


@pytest.fixture(scope="module")
def fitted(measured, proposing):
    data, truth = measured(WINDOW)
    return data, truth, fit_range(data, proposing(truth), np.random.default_rng(0))


def chi2_per_point(data, estimate):
    models = ForwardModel(data.nuclide, [m.setup for m in data.measurements]).predict(
        estimate.ladder, estimate.nuisances
    )
    pulls = [m.covariance.whiten(m.value - y) for m, y in zip(data.measurements, models, strict=True)]
    return np.mean(np.square(pulls))


def test_one_ladder_describes_the_whole_range_without_a_background(fitted):
    data, _, estimate = fitted
    assert not any("scattering" in name for name in estimate.nuisances)
    assert chi2_per_point(data, estimate) == pytest.approx(1, abs=0.1)


def test_sure_spins_are_right_across_the_seams(fitted):
    data, truth, estimate = fitted
    true, found = match_levels(data, truth.within(WINDOW), estimate.ladder).T
    sure = estimate.uncertainty.spin_probability[found] > 0.95
    assert sure.sum() >= 8
    assert (estimate.uncertainty.spin_probability[found] < 0.8).any()
    np.testing.assert_array_equal(estimate.ladder.j[found][sure], truth.within(WINDOW).j[true][sure])


def test_the_covariance_holds_the_truth_and_carries_the_radius(fitted):
    data, truth, estimate = fitted
    ours = group_averages(data.nuclide.swollen(estimate.swell), estimate.ladder, EDGES)
    drawn = [
        group_averages(data.nuclide.swollen(named["radius"]), each, EDGES) for each, named in estimate.draws()
    ]
    for reaction in "elastic", "capture":
        stated = getattr(ours, reaction).uncertainty(estimate.covariance)
        miss = (
            getattr(ours, reaction).value
            - getattr(group_averages(data.nuclide, truth, EDGES), reaction).value
        )
        assert (np.abs(miss) < 3 * stated).all()
        values = np.array([getattr(each, reaction).value for each in drawn])
        linear = (values[::2] - values[1::2]) / 2  # samples come in opposite pairs
        np.testing.assert_allclose(linear.std(axis=0), stated, rtol=0.3)


def test_widths_carry_the_uncertainty_of_the_thickness(measured, proposing):
    data, truth = measured((400.0, 440.0))
    errors = []
    for density in 0.0, 0.05:
        told = replace(data, allowances=replace(data.allowances, density=density, thickness=0))
        estimate = fit_range(told, proposing(truth), np.random.default_rng(0))
        capture = group_averages(data.nuclide, estimate.ladder, [400, 440]).total
        errors.append(capture.uncertainty(estimate.covariance)[0] / capture.value[0])
    assert errors[1] > 2 * errors[0]


def test_a_known_spin_is_held_even_against_the_data(measured, proposing):
    data, truth = measured((400.0, 425.0))
    level = (inside := truth.within(data.window))[inside.neutron_width.argmax()]
    spins = KnownSpin(level.energy[0] + 0.1, j=7 - level.j[0]), KnownSpin(300, j=3)
    told = replace(data, knowledge=Knowledge(spins=spins))
    estimate = fit_range(told, proposing(truth), np.random.default_rng(0))
    found = np.abs(estimate.ladder.energy - level.energy).argmin()
    assert (estimate.ladder.j[found], estimate.uncertainty.spin_probability[found]) == (spins[0].j, 1)
    assert "No level is fitted at 300 eV" in estimate.remarks[-1]


def test_two_known_spins_at_one_energy_do_not_go_to_one_level(measured):
    data, _ = measured((400.0, 425.0))
    doublet = Ladder([410.0, 410.3], 0, 4, [0.05, 0.005], 0.064)
    told = replace(data, knowledge=Knowledge(spins=(KnownSpin(410.0, j=4), KnownSpin(410.3, j=3))))
    proposal = propose(told, lambda windows: [ResonanceEstimate(doublet)])
    assert (proposal.levels.j.tolist(), proposal.held.tolist()) == ([4, 3], [True, True])


def test_capture_and_spins_are_less_sure_where_levels_may_be_blends(measured, proposing, monkeypatch):
    data, truth = measured((1900.0, 1960.0), points=2, noise=0.01)
    errors, surest = [], []
    for factor in fit._UNRESOLVED, 0.0:
        monkeypatch.setattr(fit, "_UNRESOLVED", factor)
        estimate = fit_range(data, proposing(truth), np.random.default_rng(0))
        capture = group_averages(data.nuclide, estimate.ladder, data.window).capture
        errors.append(capture.uncertainty(estimate.covariance)[0] / capture.value[0])
        surest.append(estimate.uncertainty.spin_probability.max())
    assert 0.01 < np.sqrt(errors[0] ** 2 - errors[1] ** 2) < 0.1
    assert surest[0] < surest[1] - 0.01


def test_a_gap_in_the_data_is_named_and_a_fitter_that_finds_nothing_is_no_obstacle(measured):
    data, _ = measured((400.0, 560.0), points=2)
    parts = [m.subset(np.abs(m.setup.energy - 480) > 60) for m in data.measurements]
    estimate = fit_range(
        replace(data, measurements=parts),
        lambda windows: [ResonanceEstimate(Ladder.empty())] * len(windows),
        np.random.default_rng(0),
    )
    assert not estimate.ladder.inside(data.window).any()
    assert estimate.covariance is None
    assert re.match(r"No points cover 120\S* eV of the range, such as 419\S*-540", estimate.remarks[0])


def test_in_one_window_the_fitters_levels_stay_its_own(measured, proposing):
    data, truth = measured((400.0, 425.0))
    (own,) = proposing(truth)([data])
    whole = completed(data, own, np.random.default_rng(0))
    np.testing.assert_array_equal(
        whole.ladder.within(data.window).table(), own.ladder.within(data.window).table()
    )
    assert chi2_per_point(data, whole) < chi2_per_point(data, own)


def test_blocks_give_the_model_of_the_whole_range(measured):
    data, truth = measured((400.0, 600.0), points=2)
    whole = np.concatenate(ForwardModel(data.nuclide, [m.setup for m in data.measurements]).predict(truth))
    parts = blocks(data)
    assert len(parts) == 3
    assert sorted(np.concatenate([block.rows for block in parts])) == list(range(len(whole)))
    for block in parts:
        np.testing.assert_allclose(block.values(truth, {}), whole[block.rows], atol=1e-3)


def test_noise_that_measurements_share_is_counted_once(measured):
    data, truth = measured(WINDOW, shared=0.6, points=20)
    model = np.concatenate(ForwardModel(data.nuclide, [m.setup for m in data.measurements]).predict(truth))
    residual = np.concatenate([m.value for m in data.measurements]) - model
    assert np.corrcoef(residual.reshape(3, -1))[0, 1] > 0.5
    whitened = (RangeNoise.of(data, model, residual).whitener @ residual).reshape(3, -1)
    np.testing.assert_allclose(np.cov(whitened), np.eye(3), atol=0.12)


def test_where_the_data_say_nothing_of_spins_both_groups_get_their_share(measured):
    data, truth = measured((400.0, 700.0), noise=1.0, points=0.2)
    pair, ladder = next(spin_pairs(data)), truth.within(data.window)
    ladder = pair.flipped(ladder, np.flatnonzero(ladder.j == 3))[np.arange(len(ladder)) % 5 > 0]
    spans = (ladder[max(last - MEMORY, 0) : last + 1] for last in range(len(ladder)))
    flips, _ = Chain(np.array([_prior_cost(data, pair, span) for span in spans])).best()
    assert 0.3 < flips.mean() < 0.7


def test_the_whole_range_says_what_is_wrong_and_repeats_what_most_windows_say(measured, proposing):
    data, truth = measured((400.0, 470.0))
    thin, thick, capture = data.measurements
    data = replace(data, measurements=(thin, thick, replace(capture, value=1.15 * capture.value)))

    def fit_windows(windows):
        scale = "yield: its scale is +9.0% ± 1.0% off."  # which the whole range says itself
        said = [("There are 7 levels.", "Odd.", scale), ("There are 12 levels.", scale), ()]
        return [replace(each, remarks=own) for each, own in zip(proposing(truth)(windows), said, strict=True)]

    remarks = fit_range(data, fit_windows, np.random.default_rng(0)).remarks
    assert any(re.match(r"yield: its scale is \+", remark) for remark in remarks)
    assert [each for each in remarks if "windows" in each] == ["As in 2 of 3 windows: There are 7 levels."]


def test_two_levels_of_one_group_at_one_energy_become_one(measured):
    data, truth = measured((400.0, 425.0))
    levels = truth[truth.inside(data.level_range) & (truth.neutron_width > 1e-3)]
    strongest = np.argmax(levels.neutron_width * levels.inside(data.window))
    half = replace(
        levels, neutron_width=np.where(np.arange(len(levels)) == strongest, 0.5, 1) * levels.neutron_width
    )
    doubled = Ladder.joined(half, replace(half[strongest], energy=half.energy[strongest] + 0.01))
    spins = Knowledge(spins=(KnownSpin(levels.energy[strongest], levels.j[strongest]),))
    told = replace(
        data, averages=tuple(replace(g, spacing=3 * g.spacing) for g in data.averages), knowledge=spins
    )
    found = fit_range(told, lambda windows: [ResonanceEstimate(doubled)], np.random.default_rng(0)).ladder
    near = found[np.abs(found.energy - levels.energy[strongest]) < 0.1]
    assert len(near) == 1
    assert (near.j + 0.5) @ near.neutron_width == pytest.approx(
        (levels.j + 0.5)[strongest] * levels.neutron_width[strongest], rel=0.05
    )
