"""The noise of whole measurements, as their residuals show it: Eqs. 2 and 3 of docs/methods/whole-range.md."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import Measurement, ResonanceData
from benchmark_suite.resonance.inference.reweighting import covariance_at
from benchmark_suite.resonance.inference.shared_noise import SharedNoise
from benchmark_suite.resonance.physics.banded import Indices

_OUTLIER = 4.0  # σ. A point that is farther off counts as if it were this far
_DRIFT_PER_E_FOLD = 0.5  # allowances by which a scale or a background may drift


@dataclass(frozen=True, eq=False)
class RangeNoise:
    """That of all measurements, laid end to end.

    Args:
        whitener: makes the statistical errors independent and standard normal. It mixes only points of one energy.
        sources: a column for each systematic error, with its 1σ effect.
    """

    whitener: sparse.csr_array
    sources: Floats

    @classmethod
    def of(cls, data: ResonanceData, model: Floats, residual: Floats | None = None) -> RangeNoise:
        """At this model. With its `residual`, the noise is as wide and as correlated as that shows."""
        rows = np.split(np.arange(len(model)), np.cumsum([len(m.value) for m in data.measurements])[:-1])
        errors, sources = np.empty(len(model)), []
        for measurement, own in zip(data.measurements, rows, strict=True):
            reweight = data.allowances.reweight
            covariance = covariance_at(measurement, model[own]) if reweight else measurement.covariance
            errors[own] = covariance.statistical
            if residual is not None:
                errors[own] *= _widening(residual[own] / errors[own])
            sources.append(np.hstack([covariance.systematic, _drifts(data, measurement, model[own])]))
        whitener = sparse.diags_array(1 / errors).tocsr()
        if residual is not None:
            for shared in SharedNoise.found(data.measurements, model, residual / errors):
                whitener = _decorrelation(shared, len(model)) @ whitener
        return cls(whitener, sparse.block_diag(sources).toarray())

    def within(self, rows: Indices) -> sparse.csr_array:
        """The whitener of these points, among which are all of any one's energy."""
        return self.whitener[rows][:, rows]


def _widening(pulls: Floats) -> Floats:
    """Eq. 2. Residuals that follow their neighbours tell less than their number says."""
    tame = pulls.clip(-_OUTLIER, _OUTLIER)
    scale = np.sqrt(max((tame @ tame + 2 * max(tame[1:] @ tame[:-1], 0)) / len(tame), 1))
    return np.maximum(scale, np.abs(pulls) / _OUTLIER)


def _drifts(data: ResonanceData, measurement: Measurement, model: Floats) -> Floats:
    """Over a wide range, no scale or background is quite constant."""
    log_energy = np.log(measurement.setup.energy)
    drift = _DRIFT_PER_E_FOLD * (log_energy - log_energy.mean())
    return np.transpose([data.allowances.normalisation * drift * model, data.allowances.background * drift])


def _decorrelation(shared: SharedNoise, size: int) -> sparse.csr_array:
    """Eq. 3, as a matrix on all points."""
    change, places = shared.whiteners - np.eye(len(shared.rows)), shared.rows.T
    where = np.broadcast_arrays(places[:, :, None], places[:, None, :])
    mixing = sparse.coo_array((change.ravel(), [each.ravel() for each in where]), (size, size))
    return (sparse.eye_array(size) + mixing).tocsr()
