"""The numbers that the plots show."""

import numpy as np

from benchmark_suite.fusion import BarrierEstimate, Calibration, FusionData
from benchmark_suite.fusion.inference.views import distribution_view, log_slope_view


def test_slopes_and_differences_are_taken_within_each_data_set():
    energy, data_set = np.arange(50, 70, 0.6), np.arange(34) % 2
    value = np.exp(0.1 * energy) / energy * (1 + 0.3 * data_set)
    data = FusionData(energy, value, value / 100, calibrations=2 * (Calibration(0.2),), data_set=data_set)
    estimate = BarrierEstimate(np.ones(len(data.grid)))
    np.testing.assert_allclose(log_slope_view(data, estimate, None).points.value, 0.1)
    points = distribution_view(data, estimate).points
    np.testing.assert_allclose(points.value, 0.0115 * np.exp(0.1 * points.energy), rtol=0.15)
