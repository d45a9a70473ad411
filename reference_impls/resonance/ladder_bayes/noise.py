"""The covariances that the fit believes, which are not quite those reported."""

import numpy as np

from benchmark_suite.resonance import Covariance, Floats, Ladder, LeastSquares, Measurement, covariance_at

_HIDDEN_SHARE = 0.5  # of the smallest reported uncertainty, taken to be systematic where none is declared
_MAX_NORMALISATION = 0.04


def reweighted(problem: LeastSquares, ladder: Ladder, nuisance: Floats, rescale: bool) -> LeastSquares:
    """The problem with covariances evaluated at this model and, with `rescale`, as wide as its residuals."""
    covariances = []
    for measurement, model in zip(problem.data.measurements, problem.predict(ladder, nuisance), strict=True):
        covariance = covariance_at(measurement, model)
        statistical, systematic, declared = (
            covariance.statistical,
            covariance.systematic,
            covariance.systematic.size,
        )
        if not declared:
            systematic = _undeclared(measurement, statistical, model)
        if rescale:
            misfit = Covariance(statistical, systematic).whiten(measurement.value - model)
            # Twenty imagined points of χ² = 1 steady a short measurement.
            factor = np.sqrt((misfit @ misfit + 20) / (len(misfit) + 20))
            statistical = statistical * max(factor, 1.0 if declared else np.sqrt(1 - _HIDDEN_SHARE**2))
        covariances.append(Covariance(statistical, systematic))
    return problem.weighted(covariances)


def _undeclared(measurement: Measurement, uncertainty: Floats, model: Floats) -> Floats:
    """Every measurement has errors of normalisation, and a transmission of background, reported or not."""
    effects = [model * min(_HIDDEN_SHARE / np.max(np.abs(model) / uncertainty + 1), _MAX_NORMALISATION)]
    if measurement.setup.kind == "transmission":
        effects.append((1 - model) * _HIDDEN_SHARE * uncertainty.min())
    return np.transpose(effects)
