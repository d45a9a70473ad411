"""The approximations of ladder-bayes against what they stand for."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import example_case
from benchmark_suite.resonance.synthetic.flaws import STUDIES
from reference_impls.resonance.ladder_bayes.averaging import estimate
from reference_impls.resonance.ladder_bayes.model.learning import first_posterior, informed
from reference_impls.resonance.ladder_bayes.model.mixtures import Family, Normal, drawn, matched
from reference_impls.resonance.ladder_bayes.search.moves import spin_changes
from reference_impls.resonance.ladder_bayes.search.scan import scan

WIDTHS, CHANCES = np.array([1.0, 6.0]), np.array([0.9, 0.1])
FAMILIES = [Family(np.array([index]), WIDTHS[:, None, None] ** -2, CHANCES) for index in range(2)]
STANDARD = Normal(np.eye(2), np.zeros(2))


@pytest.mark.parametrize("measured", [0.0, 2.0, 12.0])
def test_a_matched_prior_gives_the_mixtures_mean_and_variance(measured):
    likelihood = Normal.of(np.array([measured, 0.0]), np.diag([4.0, 1.0]))
    posterior = likelihood.times(matched(FAMILIES, likelihood, STANDARD))
    z = np.linspace(-30, 30, 2001)
    density = (
        (CHANCES / WIDTHS) @ np.exp(-((z / WIDTHS[:, None]) ** 2) / 2) * np.exp(-((z - measured) ** 2) / 8)
    )
    mean = np.average(z, weights=density)
    assert posterior.mean[0] == pytest.approx(mean, abs=0.2)
    assert 1 / posterior.precision[0, 0] == pytest.approx(
        np.average((z - mean) ** 2, weights=density), rel=0.1
    )


def test_one_of_two_flaws_that_look_alike_takes_the_blame():
    likelihood = Normal(np.ones((2, 2)) + 1e-6 * np.eye(2), np.full(2, 10.0))  # their sum is 10 ± 1
    priors = drawn(
        FAMILIES, likelihood, matched(FAMILIES, likelihood, STANDARD), 400, np.random.default_rng(0)
    )
    is_wide = np.diagonal(priors, axis1=1, axis2=2) < 0.5
    assert is_wide.any(axis=1).all()
    assert is_wide.mean(axis=0) == pytest.approx([0.54, 0.54], abs=0.1)


def test_a_fit_that_ends_short_of_its_peak_shows_no_flaw():
    """Under the narrow prior of trusted data, a nuisance that is a little off looks as if the data pulled hard."""
    case, name = example_case(), "100.13 m: tail_share"
    posterior = first_posterior(case.data, 0.055)
    posterior = replace(
        posterior, doubts=replace(posterior.doubts, precision=50 * posterior.doubts.precision)
    )
    mode = posterior.find_mode(posterior.prior.of(case.truth), np.zeros(len(posterior.problem.nuisances)))
    posterior = informed(posterior, mode, settled=False)
    mode = posterior.refitted(mode)
    off = mode.nuisance + 0.02 * (np.array(posterior.problem.nuisances) == name)
    short = posterior.find_mode(mode.levels, off, tolerance=np.inf)
    anchor, rng = posterior.anchored(short, short.nuisance), np.random.default_rng(0)
    shares = estimate(posterior, anchor, short, [short] * 10, None, None, rng).nuisance_samples[name]
    assert np.median(np.abs(shares)) < 0.005


@pytest.fixture(scope="module")
def fitted():
    case = STUDIES[0].case(1, 8)
    posterior = first_posterior(case.data, 0.055)
    levels = posterior.prior.of(case.truth[(case.truth.energy > 205) & (case.truth.energy < 225)])
    mode = posterior.find_mode(levels, np.zeros(len(posterior.problem.nuisances)))
    posterior = informed(posterior, mode, settled=True)
    return posterior, posterior.find_mode(mode.levels, mode.nuisance)


@pytest.mark.parametrize("level", range(3))
def test_a_variant_has_the_evidence_of_a_whole_fit(fitted, level):
    posterior, mode = fitted
    changed = mode.levels.copy()
    changed[level] = next(spin_changes(posterior.prior, mode.levels[[level]]))[0]
    exact = posterior.find_mode(changed, mode.nuisance)
    anchor = posterior.anchored(mode, 0 * mode.nuisance)
    variant = posterior.find_variant(anchor, [0], changed, np.inf, np.inf, loose=False)
    assert variant.evidence - mode.evidence == pytest.approx(
        exact.evidence - mode.evidence, abs=0.4, rel=0.15
    )


def test_the_scan_finds_a_level_that_is_left_out(fitted):
    posterior, mode = fitted
    (found,) = scan(posterior, posterior.find_mode(mode.levels[1:], mode.nuisance)).peaks(5, 5)
    assert found["energy"] == pytest.approx(mode.levels["energy"][0], abs=0.2)
    assert found["neutron_width"] == pytest.approx(mode.levels["neutron_width"][0], rel=0.4)
