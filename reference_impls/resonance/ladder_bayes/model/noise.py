"""The covariances that the fit believes, which are not quite those reported."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance import (
    Covariance,
    Floats,
    Measurement,
    ResonanceData,
    covariance_at,
)

from .prior import apparent_width

_HIDDEN_SHARE = 0.5  # of the smallest reported uncertainty, taken to be systematic where none is declared
_MAX_NORMALISATION = 0.04  # the default allowance of real data
_STEADY = 20  # imagined points of χ² = 1, which steady the scale of a short measurement
_WILD = 3.7  # σ at which a point is as likely to be an outlier as not
_LEAST_LIKENESS = 0.3  # of a peak's neighbours to its top, below which a level looks like an outlier
_SIGMAS_A_MEDIAN = 1.4826  # of a normal's absolute value


class Noise(NamedTuple):
    """A measurement's covariance, with its outliers, the factor on its errors for scatter, and the pulls then left."""

    covariance: Covariance
    is_wild: NDArray[np.bool_]
    scale: float
    pulls: Floats


def believed(data: ResonanceData, models: list[Floats], settled: bool) -> tuple[Noise, ...]:
    """The covariances evaluated at these models, as wide as the residuals, and with next to no weight for outliers."""
    noises = []
    for measurement, model in zip(data.measurements, models, strict=True):
        covariance, residual = covariance_at(measurement, model), measurement.value - model
        least = 1.0
        if not covariance.systematic.size:
            covariance = replace(
                covariance, systematic=_undeclared(measurement, covariance.statistical, model)
            )
            least = np.sqrt(1 - _HIDDEN_SHARE**2)
        wildness = _wildness(data, measurement, _pulls(covariance, residual), settled)
        misfit = _widened(covariance, wildness).whiten(residual)
        scale = max(float(np.sqrt((misfit @ misfit + _STEADY) / (len(misfit) + _STEADY))), least)
        covariance = _widened(covariance, wildness * scale)
        noises.append(Noise(covariance, wildness > _WILD, scale, _pulls(covariance, residual)))
    if not settled:  # levels are lacking, and the measurement that shows them best must keep its weight
        common = np.sqrt(np.average([each.scale**2 for each in noises], weights=list(map(len, models))))
        return tuple(
            each._replace(covariance=_widened(each.covariance, common / each.scale)) for each in noises
        )
    return tuple(noises)


def _widened(covariance: Covariance, factor: Floats | float) -> Covariance:
    return replace(covariance, statistical=covariance.statistical * factor)


def _pulls(covariance: Covariance, residual: Floats) -> Floats:
    """What the most probable systematic errors leave, in statistical σ."""
    return (residual - covariance.systematic @ covariance.pulls(residual)) / covariance.statistical


def _undeclared(measurement: Measurement, uncertainty: Floats, model: Floats) -> Floats:
    """Every measurement has an error of normalisation, and a transmission of background, reported or not."""
    effects = [model * min(_HIDDEN_SHARE / np.max(np.abs(model) / uncertainty + 1), _MAX_NORMALISATION)]
    if measurement.setup.kind == "transmission":
        effects.append((1 - model) * _HIDDEN_SHARE * uncertainty.min())
    return np.transpose(effects)


def _wildness(data: ResonanceData, measurement: Measurement, pulls: Floats, settled: bool) -> Floats:
    """Eq. 16: the factor on each point's σ. A level moves a point's neighbours with it, and an outlier does not."""
    energy = measurement.setup.energy
    if len(energy) < _STEADY:
        return np.ones(len(energy))
    likeness = np.exp(-((np.gradient(energy) / apparent_width(data, measurement, energy)) ** 2) / 2)
    pulls = pulls / max(1.0, _SIGMAS_A_MEDIAN * np.median(np.abs(pulls)))
    padded = np.pad(pulls, 1, mode="reflect")
    support = np.maximum(np.minimum(padded[2:] * np.sign(pulls), padded[:-2] * np.sign(pulls)), 0)
    excess = np.maximum(np.abs(pulls) - support / np.maximum(likeness, _LEAST_LIKENESS), 0)
    chance = 1 / (1 + np.exp(np.maximum(_WILD**2 - excess**2, -(_WILD**4)) / 2))
    chance *= settled | (likeness > _LEAST_LIKENESS)
    return (1 - chance + chance / (1 + pulls**2) ** 2) ** -0.5
