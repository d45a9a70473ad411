"""The generator: its distributions, its covariances, and what the what-if studies share."""

import numpy as np
import pytest
from scipy import stats

from benchmark_suite.resonance import Covariance, LeastSquares, covariance_at
from benchmark_suite.resonance.synthetic.experiment import draw_ladder
from benchmark_suite.resonance.synthetic.studies import SPIN_3, STUDIES, TANTALUM, WINDOW, rpi_instruments

STUDY = {study.name.partition("/")[2]: study for study in STUDIES}


def test_ladders_follow_wigner_porter_thomas_and_chi_squared():
    ladder = draw_ladder(TANTALUM, [SPIN_3], (100, 50_000), np.random.default_rng(0))
    rho = 2.196807689e-4 * 179.3936 / 180.3936 * 8.127 * np.sqrt(ladder.energy)
    laws = [
        (np.diff(ladder.energy) / 9.003, lambda s: 1 - np.exp(-np.pi * s**2 / 4)),
        (ladder.neutron_width / (2 * rho * 0.45256), stats.chi2(1).cdf),
        (1000 * ladder.capture_width / 0.064, stats.chi2(1000).cdf),
    ]
    assert min(stats.kstest(*law).pvalue for law in laws) > 0.001


def test_levels_fill_the_window_evenly():
    rng = np.random.default_rng(0)
    energy = np.concatenate([draw_ladder(TANTALUM, [SPIN_3], WINDOW, rng).energy for _ in range(2000)])
    assert len(energy) / 2000 == pytest.approx(25 / 9.003, abs=0.06)
    assert stats.kstest(energy, stats.uniform(202, 25).cdf).pvalue > 0.001


def test_whitened_residuals_at_the_truth_have_unit_variance():
    cases = [STUDY["2.1-C"].case(1, index) for index in range(40)]
    chi2 = np.mean([LeastSquares(case.data).chi2_by_measurement(case.truth) for case in cases], axis=0)
    points = [len(measurement.value) for measurement in cases[0].data.measurements]
    assert chi2 / points == pytest.approx(1, abs=0.08)


def test_reported_covariance_is_that_of_repeated_measurements():
    instrument, rng = rpi_instruments()[2], np.random.default_rng(0)
    truth = np.where(np.arange(len(instrument.setup.energy)) % 2, 0.8, 0.05)
    repeats = [instrument.measure(truth, rng) for _ in range(800)]
    reported = covariance_at(repeats[0], truth)
    errors = np.array([measurement.value for measurement in repeats]) - truth
    assert np.mean(errors.var(axis=0) / reported.uncertainty**2) == pytest.approx(1, abs=0.07)
    for points in truth > 0.5, truth < 0.5:
        common = np.linalg.norm(reported.systematic[points].mean(axis=0))
        assert errors[:, points].mean(axis=1).std() == pytest.approx(common, rel=0.1)


def test_uncertainties_follow_the_counts_and_not_the_truth():
    instrument = rpi_instruments()[3]
    measurement = instrument.measure(np.full(len(instrument.setup.energy), 0.3), np.random.default_rng(0))
    assert np.corrcoef(measurement.value, measurement.covariance.statistical)[0, 1] > 0.7


def test_whitening_agrees_with_the_dense_covariance():
    rng = np.random.default_rng(0)
    statistical, derivatives, root = rng.uniform(1, 2, 30), rng.normal(size=(30, 4)), rng.normal(size=(4, 4))
    covariance, residual = Covariance.propagated(statistical, derivatives, root @ root.T), rng.normal(size=30)
    dense = np.diag(statistical**2) + derivatives @ root @ root.T @ derivatives.T
    assert np.sum(covariance.whiten(residual) ** 2) == pytest.approx(
        residual @ np.linalg.solve(dense, residual)
    )
    assert covariance.diagonal().statistical ** 2 == pytest.approx(np.diag(dense))


@pytest.mark.parametrize(("variant", "base"), [("1.2-A", "1.1-A"), ("1.3-A", "1.1-A"), ("2.2-C", "2.1-C")])
def test_what_if_studies_reuse_the_very_same_measurements(variant, base):
    told, original = STUDY[variant].case(3, 5).data, STUDY[base].case(3, 5).data
    for changed, measurement in zip(told.measurements, original.measurements, strict=True):
        np.testing.assert_array_equal(changed.value, measurement.value)
        np.testing.assert_allclose(changed.covariance.uncertainty, measurement.covariance.uncertainty)
    if variant == "1.3-A":
        assert told.averages[0].capture_width == pytest.approx(2 * 0.0352)
    else:
        assert not any(measurement.covariance.systematic.size for measurement in told.measurements)
