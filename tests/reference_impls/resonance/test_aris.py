"""The feature bank and backward elimination."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import ForwardModel, Ladder, LeastSquares, fit_ladder, match_levels
from benchmark_suite.resonance.synthetic.experiment import Experiment
from benchmark_suite.resonance.synthetic.studies import SPIN_3, STUDIES, TANTALUM, rpi_instruments
from reference_impls.resonance import aris, feature_bank

STUDY = {study.name.partition("/")[2]: study for study in STUDIES}
RNG = np.random.default_rng(0)


def noiseless(study, ladder):
    data = STUDY[study].case(1000, 0).data
    values = ForwardModel(data.nuclide, [m.setup for m in data.measurements]).predict(ladder)
    return replace(
        data, measurements=[replace(m, value=v) for m, v in zip(data.measurements, values, strict=True)]
    )


def test_the_bank_starts_as_the_papers():
    data = STUDY["2.1-C"].case(1000, 0).data
    bank = feature_bank.starting_bank(data, None)
    for j in 3, 4:
        np.testing.assert_allclose(bank.energy[bank.j == j], np.arange(202.25, 227, 0.5))
    assert len(feature_bank.starting_bank(data, 7)) == 14
    assert len(feature_bank.starting_bank(replace(data, window=(202, 302)), None)) > 380
    with pytest.raises(ValueError, match="n_ifb"):
        feature_bank.fit(data, RNG, n_ifb=0)


def test_the_bank_overfits():
    case = STUDY["1.1-A"].case(1000, 1)
    ladder, problem = feature_bank.fit(case.data, RNG).ladder, LeastSquares(case.data)
    assert len(ladder) > 3 * len(case.truth)
    assert ladder.neutron_width.min() >= 1e-5
    assert sum(problem.chi2_by_measurement(ladder)) < fit_ladder(problem, case.truth).chi2


def test_aris_recovers_levels_and_spins_from_exact_data():
    truth = Ladder([206.1, 211.6, 212.9, 221.3], 0, [4, 3, 4, 3], [0.06, 0.04, 0.03, 0.05], 0.064)
    found = aris.fit(noiseless("2.1-C", truth), RNG).ladder
    np.testing.assert_array_equal(found.j, truth.j)
    np.testing.assert_allclose(found.energy, truth.energy, atol=0.005)
    np.testing.assert_allclose(found.neutron_width, truth.neutron_width, rtol=0.02)


def test_a_very_strong_level_is_not_split_into_weak_ones():
    truth, rng = Ladder([205.5, 211.7], 0, 3, [0.09, 0.3], 0.064), np.random.default_rng(0)
    instruments = STUDY["1.1-A"].dataset.instruments
    data = noiseless("1.1-A", truth)
    measured = [each.measure(m.value, rng) for each, m in zip(instruments, data.measurements, strict=True)]
    found = aris.fit(replace(data, measurements=measured), RNG).ladder
    np.testing.assert_allclose(found.neutron_width, truth.neutron_width, rtol=0.1)


def test_aris_finds_nothing_where_there_is_nothing():
    assert len(aris.fit(noiseless("2.1-C", Ladder.empty()), RNG).ladder) == 0


def test_a_path_equals_its_thresholds_one_by_one():
    data, thresholds = STUDY["2.1-C"].case(1000, 2).data, (13, 1, np.inf, 5)
    path = aris.fit(data, RNG, delta_chi2=thresholds)
    for threshold, estimate in zip(thresholds, path, strict=True):
        alone = aris.fit(data, RNG, delta_chi2=threshold)
        np.testing.assert_array_equal(estimate.ladder.table(), alone.ladder.table())
    counts = [len(path[index].ladder) for index in np.argsort(thresholds)]
    assert counts[0] > counts[1] >= counts[2] > counts[3] == 0


@pytest.mark.parametrize("index", range(3))
def test_no_survivor_can_be_removed_below_the_threshold(index):
    """Refitting every removal, as the original does, agrees with ranking them from the Jacobian."""
    data = STUDY["2.1-C"].case(1001, index).data
    problem, ladder = LeastSquares(data), aris.fit(data, RNG).ladder
    refits = [
        fit_ladder(problem, ladder[np.arange(len(ladder)) != level]).chi2 for level in range(len(ladder))
    ]
    assert min(refits) - fit_ladder(problem, ladder).chi2 > 12.5
    np.testing.assert_array_equal(ladder.capture_width, 0.064)


def test_a_wide_window_is_fitted_in_pieces_that_lose_no_level():
    window = (202.0, 290.0)
    case = Experiment("wide", TANTALUM, window, (SPIN_3,), rpi_instruments(window)).generate(RNG.spawn(1)[0])
    assert len(feature_bank.pieces(case.data)) == 4
    assert not feature_bank.pieces(STUDY["2.1-C"].case(1000, 0).data)
    every, strong = aris.fit(case.data, RNG, delta_chi2=(13, 3000))
    visible = case.truth[case.truth.neutron_width > 2e-3]
    assert len(match_levels(case.data, visible, every.ladder)) == len(visible) >= 6
    assert len(strong.ladder) < len(every.ladder) <= len(case.truth) + 1
