"""Covariances re-evaluated at a model.

A laboratory evaluates its covariance at the noisy data. A fit then trusts the points that happened to fall
one way, and is pulled towards shallow resonances: Peelle's Pertinent Puzzle. Each systematic effect is
linear in the true value and each variance quadratic, with coefficients smooth in energy, so regressing them
on a model recovers them from the reported covariance alone.
"""

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.covariance import Covariance
from benchmark_suite.resonance.data import Measurement
from benchmark_suite.resonance.physics.resolution.flight import channel_widths

_POINTS_PER_TERM = 4  # with fewer, the regression would follow the noise, and the reported covariance stands
_POWERS = 3  # of the value in a variance: 1, T and T²
_DEGREES_PER_E_FOLD, _MAX_DEGREE = 3, 8  # of the polynomials in ln E, beyond a straight line
_LEAST_VARIANCE = 0.05  # the quantile of the reported variances below which none is put
_ROUNDS = 4  # of the variances' regression, each weighted by the last
_LINEAR_CUTOFF, _QUADRATIC_CUTOFF = 1e-6, 1e-4  # of singular values: a flat model cannot tell T from 1
_OUTLIER = 5.0  # a variance this many times the smooth one is taken to be meant


def covariance_at(measurement: Measurement, model: Floats, instead: Floats | None = None) -> Covariance:
    """The covariance that the measurement would report, on average, if `model` were the truth.

    Args:
        measurement: with its covariance as reported.
        model: a value for each of its points.
        instead: other values. The dependence on the value is learnt from `model`, and then applied to these.

    >>> from benchmark_suite.resonance import example_case
    >>> measurement = example_case().data.measurements[0]
    >>> ratio = covariance_at(measurement, measurement.value).uncertainty / measurement.covariance.uncertainty
    >>> round(float(np.median(ratio)), 1)
    1.0
    """
    setup, reported = measurement.setup, measurement.covariance
    log_energy = np.log(setup.energy)
    span = np.ptp(log_energy)
    across = 2 * (log_energy - log_energy[0]) / (span or 1) - 1
    smooth = np.polynomial.legendre.legvander(across, min(1 + int(_DEGREES_PER_E_FOLD * span), _MAX_DEGREE)).T
    widths = channel_widths(setup.energy, setup.resolution.flight_path)
    if len(model) < _POINTS_PER_TERM * _POWERS * (len(smooth) + 1):
        return reported
    both = model, model if instead is None else instead

    linear, wanted = (np.vstack([smooth, smooth * value]).T for value in both)
    systematic = wanted @ np.linalg.lstsq(linear, reported.systematic, rcond=_LINEAR_CUTOFF)[0]

    # Counting variance is inversely proportional to the channel width.
    factors = np.vstack([smooth, np.median(widths) / widths]) if widths.min() > 0 else smooth
    quadratic, wanted = (np.vstack([factors, factors * value, factors * value**2]).T for value in both)
    variance = reported.statistical**2
    fitted, least = variance, np.quantile(variance, _LEAST_VARIANCE)
    for _ in range(_ROUNDS):
        target = np.minimum(variance / fitted, _OUTLIER)
        coefficients = np.linalg.lstsq(quadratic / fitted[:, None], target, rcond=_QUADRATIC_CUTOFF)[0]
        fitted = np.maximum(quadratic @ coefficients, least)
    smoothed = np.maximum(wanted @ coefficients, least)
    return Covariance(np.sqrt(np.where(variance > _OUTLIER * fitted, variance, smoothed)), systematic)


def neighbours_mean(values: Floats) -> Floats:
    """A stand-in for a model before there is one: it follows the data but not each point's own noise."""
    padded = np.pad(values, 1, mode="reflect")
    return (padded[:-2] + padded[2:]) / 2
