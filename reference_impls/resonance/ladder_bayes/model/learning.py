"""The posterior before any fit, and once a mode has shown how far the description can be trusted."""

from dataclasses import replace

import numpy as np

from benchmark_suite.resonance import LeastSquares, Measurement, NuisanceKind, ResonanceData, SharedNoise

from .doubts import EXACT, REAL, Doubts
from .noise import believed
from .posterior import LadderMode, LadderPosterior
from .prior import LevelPrior

_ROUGH = 1e-2  # the tolerance of the model that is fitted
_FINEST, _COARSEST = -4, -3  # powers of ten of that of the model which corrects it
_LIGHT, _THIN = 100.0, 0.02  # neutron masses and atoms/b, below which multiple scattering is slow and small


def first_posterior(data: ResonanceData, capture_error: float) -> LadderPosterior:
    stated = data.allowances
    trust = REAL if any(map(stated.prior, NuisanceKind)) else EXACT
    data = replace(data, allowances=replace(stated.completed(), reweight=True))
    problem, fine = LeastSquares(_roughly(data), _ROUGH), LeastSquares(data, _tolerance(data))
    return LadderPosterior(
        problem,
        LevelPrior(data, trust.impure),
        np.array(data.level_range),
        Doubts.stated(problem, capture_error, trust),
        fine,
    )


def informed(posterior: LadderPosterior, mode: LadderMode, settled: bool) -> LadderPosterior:
    """With the covariances and the rough model's errors as they are at this mode.

    If that is `settled`, and lacks no strong level, the doubts and any shared noise are learnt from it too.
    """
    ladder, problem = posterior.prior.ladder(mode.levels), posterior.problem
    rough, fine = (each.predict(ladder, mode.nuisance) for each in (problem, posterior.fine))
    noise = believed(problem.data, fine, settled)
    pulls = np.concatenate([each.pulls for each in noise])
    shared = (
        list(SharedNoise.found(problem.data.measurements, np.concatenate(fine), pulls)) if settled else []
    )
    problem = problem.corrected(list(map(np.subtract, rough, fine)))
    problem = problem.weighted([each.covariance for each in noise], shared)
    nuisances = mode.layout.nuisance_columns
    doubts = posterior.doubts.timed(mode.precision[nuisances, nuisances])
    if settled:
        doubts = doubts.learnt(posterior.prior, mode.levels, *posterior.doubted(mode))
    return replace(posterior, problem=problem, doubts=doubts, noise=noise)


def _roughly(data: ResonanceData) -> ResonanceData:
    """Without the multiple scattering of thin, light samples."""
    if max(nuclide.awr for nuclide in data.nuclides) > _LIGHT:
        return data
    plain = [
        replace(m, setup=replace(m.setup, multiple_scattering=False)) if m.setup.thickness < _THIN else m
        for m in data.measurements
    ]
    return replace(data, measurements=tuple(plain))


def _tolerance(data: ResonanceData) -> float:
    """The coarsest power of ten to which the model can be computed, and stay within the noise."""
    noise = min(np.median(each.covariance.statistical) / _scale(each) for each in data.measurements)
    return 10.0 ** int(np.clip(np.floor(np.log10(noise)), _FINEST, _COARSEST))


def _scale(measurement: Measurement) -> float:
    """The model's errors grow with its values, which for a transmission reach 1."""
    if measurement.setup.kind == "transmission":
        return 1.0
    return float(max(np.abs(measurement.value).max(), np.median(measurement.covariance.statistical)))
