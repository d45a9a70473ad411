"""ladder-bayes on ladders made to be hard, and its prior and evidence against plain sums."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.core.study import Case
from benchmark_suite.resonance import (
    Covariance,
    ForwardModel,
    GaussianResolution,
    Ladder,
    LeastSquares,
    Measurement,
    Nuclide,
    ResonanceData,
    Setup,
    SpinGroup,
)
from benchmark_suite.resonance.metrics import score
from benchmark_suite.resonance.synthetic.studies import SPIN_3, SPIN_4, TANTALUM, WINDOW, rpi_instruments
from reference_impls.resonance import ladder_bayes
from reference_impls.resonance.ladder_bayes.model.doubts import EXACT, Doubts
from reference_impls.resonance.ladder_bayes.model.posterior import LadderPosterior
from reference_impls.resonance.ladder_bayes.model.prior import LevelPrior, SpacingPrior


def measured(truth, averages=(SPIN_3, SPIN_4), window=WINDOW, exponent_error=0.006):
    instruments, rng = rpi_instruments(window, exponent_error), np.random.default_rng(0)
    values = ForwardModel(TANTALUM, [instrument.setup for instrument in instruments]).predict(truth)
    measurements = [
        instrument.measure(value, rng) for instrument, value in zip(instruments, values, strict=True)
    ]
    return Case(ResonanceData(TANTALUM, window, measurements, averages), truth)


def fitted(case):
    estimate = ladder_bayes.fit(case.data, np.random.default_rng(0))
    return estimate, score(case, estimate)


@pytest.mark.parametrize(
    "truth",
    [
        Ladder([210.0, 210.35], 0, [3, 4], [0.03, 0.02], 0.064),
        Ladder([206.0, 214.0, 221.0], 0, [4, 3, 4], [0.07, 0.3, 0.12], 0.064),
    ],
    ids=["doublet", "giants that interfere"],
)
@pytest.mark.parametrize("exponent_error", [0.006, 0.06])
def test_it_finds_hard_levels_and_covers_the_truth(truth, exponent_error):
    estimate, scores = fitted(measured(truth, exponent_error=exponent_error))
    assert (scores["levels_missed"], scores["levels_invented"]) == (0, 0)
    assert scores["coverage_95"] > 0.8
    assert (np.abs(estimate.ladder.energy - truth.energy) < 4 * estimate.uncertainty.energy).all()


def test_it_is_sure_of_strong_levels_spins_and_not_of_weak_ones():
    truth = Ladder([206.0, 214.0, 224.0], 0, [4, 4, 3], [0.15, 0.2, 0.001], 0.064)
    estimate, _ = fitted(measured(truth))
    assert estimate.ladder.j[:2].tolist() == [4, 4]
    assert estimate.uncertainty.spin_probability[:2].min() > 0.9 > estimate.uncertainty.spin_probability[2]
    assert estimate.uncertainty.existence.min() > 0.95


def test_it_invents_nothing_in_noise():
    estimate, _ = fitted(measured(Ladder.empty()))
    assert not len(estimate.ladder)


def test_it_finds_a_broad_level_beside_a_narrow_one_in_iron():
    iron, energy = Nuclide(55.454, 0, 5.437, l_max=1), np.linspace(27e3, 29e3, 200)
    averages = SpinGroup(0, 0.5, 20e3, 2e3, 1.0), SpinGroup(1, 1.5, 6e3, 600, 0.5)
    truth = Ladder([27.8e3, 28.6e3], [0, 1], [0.5, 1.5], [600.0, 4.0], [1.0, 0.5])
    setup = Setup("iron", "transmission", energy, 0.05, GaussianResolution(80, 0.03, 10))
    value = ForwardModel(iron, [setup]).predict(truth)[0] + np.random.default_rng(0).normal(
        0, 0.01, len(energy)
    )
    data = ResonanceData(
        iron, (27e3, 29e3), [Measurement(setup, value, Covariance(np.full(200, 0.01)))], averages
    )
    estimate = ladder_bayes.fit(data, np.random.default_rng(0), samples=10)
    errors = estimate.uncertainty.neutron_width
    assert estimate.ladder.l.tolist() == [0, 1]
    assert (np.abs(estimate.ladder.neutron_width - truth.neutron_width) < 3 * errors).all()
    assert (errors < 0.2 * truth.neutron_width).all()


def test_a_wide_window_is_fitted_as_a_whole_range():
    estimate, scores = fitted(Case(replace(measured(Ladder.empty()).data, window=(100, 400)), Ladder.empty()))
    assert estimate.covariance is not None
    assert scores["n_resonances"] == 0


def test_the_same_seed_gives_the_same_estimate():
    case = measured(Ladder([210.0], 0, 3, 0.02, 0.064), [SPIN_3])
    assert fitted(case)[1] == fitted(case)[1]


@pytest.mark.parametrize("invisible", [0.02, 0.5])
def test_the_spacing_prior_sums_to_one(invisible):
    spacing = SpacingPrior((0.0, 12.0), np.array([9.0]), np.array([invisible]))
    prior, rng = LevelPrior(measured(Ladder.empty()).data), np.random.default_rng(0)
    total, volume = 0.0, 1.0
    for count in range(6):
        draws = (prior.levels(0, np.sort(rng.uniform(0, 12, count)), 0.01) for _ in range(300))
        total += volume * np.mean([np.exp(spacing.log_density(levels)) for levels in draws])
        volume *= 12 * (1 - invisible) / (count + 1)
    assert total == pytest.approx(1, abs=0.04)


def test_laplaces_evidence_matches_a_sum_over_a_grid():
    group = replace(SPIN_3, capture_dof=1e9)
    data = measured(Ladder([210.0], 0, 3, 0.002, 0.064), [group], (208.0, 212.0)).data
    problem, prior = LeastSquares(data), LevelPrior(data)
    mode = LadderPosterior(
        problem, prior, np.array(data.window), Doubts.stated(problem, 0, EXACT), problem
    ).find_mode(prior.levels(0, np.array([210.0]), 0.002), np.zeros(0))

    steps, total = np.arange(-4, 5)[:, None] * mode.errors[0, :2], 0.0
    for energy in mode.levels["energy"] + steps[:, 0]:
        for width in mode.levels["neutron_width"] * np.exp(steps[:, 1]):
            residuals = problem.residuals(Ladder([energy], 0, 3, width, 0.064))
            ratio = width / group.neutron_width(TANTALUM, energy)
            total += np.sqrt(ratio / (2 * np.pi)) * np.exp(
                -(ratio + residuals @ residuals) / 2 - mode.evidence
            )
    assert total * mode.errors[0, :2].prod() == pytest.approx(1, abs=0.05)
