"""The paper's Gaussian process."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from benchmark_suite.fusion.domain import DOMAIN
from reference_impls.fusion import gp

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_gp_is_the_textbook_one(rng):
    data = STUDIES["wong-k0-de1-eta1"].case(1, 0).data
    estimate = gp.fit(data, rng, shortest=4.0, longest=4.0, draws=4000)
    log, noise = np.log(data.cross_section), np.diag(data.relative_uncertainty**2)

    def kernel(energy):
        return np.exp(-((energy[:, None] - data.energy) ** 2) / (2 * 4.0**2))

    variance = max(
        gp.VARIANCES[230:],
        key=lambda v: multivariate_normal.logpdf(
            log, cov=v * kernel(data.energy) + noise, allow_singular=True
        ),
    )
    weights = variance * np.linalg.solve(variance * kernel(data.energy) + noise, log)
    np.testing.assert_allclose(estimate.cross_section, np.exp(kernel(data.energy) @ weights), rtol=1e-5)
    products = [
        energy * np.exp(kernel(energy) @ weights)
        for energy in (data.grid - 0.05, data.grid, data.grid + 0.05)
    ]
    assert np.all(
        np.abs(np.diff(products, 2, axis=0) / 0.05**2 - estimate.median) < 0.25 * estimate.samples.std(axis=0)
    )


@pytest.mark.parametrize(("study", "index"), [("flawed-energy", 7), ("flawed-outliers", 5)])
def test_points_that_contradict_each_other_give_a_poor_estimate_and_no_overflow(study, index, rng):
    case = STUDIES[study].case(0, index)
    assert 100 < DOMAIN.score(case, gp.fit(case.data, rng))["barrier_error"] < np.inf
