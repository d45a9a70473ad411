"""What a fitter gets and returns."""

import numpy as np
import pytest

from benchmark_suite.fusion import BarrierEstimate, FusionData


def test_bands_are_numpys_quantiles():
    estimate = BarrierEstimate(np.random.default_rng(0).normal(size=(37, 5)))
    np.testing.assert_allclose(
        estimate.band(68), np.quantile(estimate.samples, [0.16, 0.84], axis=0), rtol=1e-5
    )


@pytest.mark.parametrize(
    ("energy", "message"),
    [
        ([5, 4, 3, 2, 1], "ascending"),
        ([1, 2, 3, 4, 4], "too few points"),
        ([1, 2, 3, 4, np.nan], "energy must be positive and finite"),
        ([1, 2, 3, 4, 5000], "span 4999 MeV"),
        (np.linspace(1, 9, 2001), "limit of 2000"),
    ],
)
def test_impossible_data_are_refused_by_name(energy, message):
    with pytest.raises(ValueError, match=message):
        FusionData(energy, np.ones(len(energy)), np.ones(len(energy)))
