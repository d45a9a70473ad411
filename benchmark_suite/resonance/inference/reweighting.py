"""Covariances re-evaluated at a model.

A laboratory evaluates its covariance at the noisy data. A fit then trusts the points that happened to fall
one way, and is pulled towards shallow resonances: Peelle's Pertinent Puzzle. Each systematic effect is
linear in the true value and each variance quadratic, with coefficients smooth in energy, so regressing them
on a model recovers them from the reported covariance alone.
"""

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import Measurement
from benchmark_suite.resonance.physics.resolution import channel_widths

from .covariance import Covariance

_POINTS_PER_TERM = 4
_OUTLIER = 5.0  # a variance this many times the smooth one is taken to be meant


def covariance_at(measurement: Measurement, model: Floats, instead: Floats | None = None) -> Covariance:
    """The covariance that the measurement would report, on average, if `model` were the truth.

    With `instead`, the dependence on the value is learnt from `model` and then applied to these other values.
    """
    setup, reported = measurement.setup, measurement.covariance
    log_energy = np.log(setup.energy)
    span = np.ptp(log_energy)
    across = 2 * (log_energy - log_energy[0]) / (span or 1) - 1
    smooth = np.polynomial.legendre.legvander(across, min(1 + int(3 * span), 8)).T
    widths = channel_widths(setup.energy, setup.resolution.flight_path)
    if len(model) < _POINTS_PER_TERM * 3 * (len(smooth) + 1):
        return reported
    both = model, model if instead is None else instead

    linear, wanted = (np.vstack([smooth, smooth * value]).T for value in both)
    systematic = wanted @ np.linalg.lstsq(linear, reported.systematic, rcond=1e-6)[0]

    # Counting variance is inversely proportional to the channel width.
    factors = np.vstack([smooth, np.median(widths) / widths]) if widths.min() > 0 else smooth
    quadratic, wanted = (np.vstack([factors, factors * value, factors * value**2]).T for value in both)
    variance = reported.statistical**2
    fitted, least = variance, np.quantile(variance, 0.05)
    for _ in range(4):
        target = np.minimum(variance / fitted, _OUTLIER)
        coefficients = np.linalg.lstsq(quadratic / fitted[:, None], target, rcond=1e-4)[0]
        fitted = np.maximum(quadratic @ coefficients, least)
    smoothed = np.maximum(wanted @ coefficients, least)
    return Covariance(np.sqrt(np.where(variance > _OUTLIER * fitted, variance, smoothed)), systematic)


def neighbours_mean(values: Floats) -> Floats:
    """A stand-in for a model before there is one: it follows the data but not each point's own noise."""
    padded = np.pad(values, 1, mode="reflect")
    return (padded[:-2] + padded[2:]) / 2
