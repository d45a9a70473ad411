"""The covariances that the fit believes, which are not quite those reported."""

import numpy as np

from benchmark_suite.resonance import (
    Covariance,
    Floats,
    Ladder,
    LeastSquares,
    Measurement,
    covariance_at,
    instrument_width,
)

_HIDDEN_SHARE = 0.5  # of the smallest reported uncertainty, taken to be systematic where none is declared
_MAX_NORMALISATION = 0.04  # the default allowance of real data
# 1σ of the second and third moments of a real line shape, in units of its width.
_BROADENING, _SKEW = 0.25, 0.6
_STEADY = 20  # imagined points of χ² = 1, which steady the scale of a short measurement


def reweighted(problem: LeastSquares, ladder: Ladder, nuisance: Floats, rescale: bool) -> LeastSquares:
    """The problem with covariances evaluated at this model and, with `rescale`, as wide as its residuals."""
    data, covariances = problem.data, []
    for measurement, model in zip(data.measurements, problem.predict(ladder, nuisance), strict=True):
        covariance, energy = covariance_at(measurement, model), measurement.setup.energy
        statistical, declared = covariance.statistical, bool(covariance.systematic.size)
        effects = list(covariance.systematic.T) if declared else _undeclared(measurement, statistical, model)
        # Where the clock is in doubt, so is the line shape, and a misshapen peak would pass for a doublet.
        if data.allowances.time_offset:
            effects += _line_shape(energy, model, instrument_width(data, energy))
        if rescale:
            misfit = Covariance(statistical, np.transpose(effects)).whiten(measurement.value - model)
            factor = np.sqrt((misfit @ misfit + _STEADY) / (len(misfit) + _STEADY))
            statistical = statistical * max(factor, 1.0 if declared else np.sqrt(1 - _HIDDEN_SHARE**2))
        covariances.append(Covariance(statistical, np.transpose(effects)))
    return problem.weighted(covariances)


def _undeclared(measurement: Measurement, uncertainty: Floats, model: Floats) -> list[Floats]:
    """Every measurement has an error of normalisation, and a transmission of background, reported or not."""
    effects = [model * min(_HIDDEN_SHARE / np.max(np.abs(model) / uncertainty + 1), _MAX_NORMALISATION)]
    if measurement.setup.kind == "transmission":
        effects.append((1 - model) * _HIDDEN_SHARE * uncertainty.min())
    return effects


def _line_shape(energy: Floats, model: Floats, width: Floats) -> list[Floats]:
    """What a broader and a more lopsided resolution would change: the second and third differences."""
    far_below, below, above, far_above = (
        np.interp(energy + k * width, energy, model) for k in (-2, -1, 1, 2)
    )
    second, third = below - 2 * model + above, (far_above - far_below) / 2 - above + below
    return [_BROADENING / 2 * second, _SKEW / 6 * third]
