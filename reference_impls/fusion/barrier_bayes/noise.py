"""Hypotheses about how far the points really scatter: Eq. 8 of docs/methods/barrier-bayes.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.fusion import Floats, FusionData

# Prior probabilities, set on half of EXFOR's tables. The factor on the quoted errors is below one where they are
# total errors. A scatter of the beam energy (MeV) tells below the barrier, and a relative floor above it.
SCALES = {0.25: 0.04, 0.5: 0.06, 1.0: 0.6, 1.4: 0.2, 2.0: 0.07, 3.5: 0.02, 8.0: 0.005}
JITTERS = {0.0: 0.6, 0.02: 0.22, 0.06: 0.13, 0.15: 0.05}
FLOORS = {0.0: 0.6, 0.012: 0.18, 0.03: 0.15, 0.1: 0.05, 0.4: 0.02}
LARGE_SCALE = 2.0  # from here on a jitter and a floor are not tried together, to save time
STRAY = 0.003  # the probability that a point is mistyped, times that of its being about as far off as it is
SUSPECT, SUSPECT_SHARE = 2.5, 1 / 6  # points beyond this pull are tried as strays, up to this share of all
SUSPECT_COUNTS = 4  # different numbers of strays that are tried
PLAIN_STRAY, TOLERATED = 4.0, 0.02  # during the search: pulls, with this relative error added in quadrature
STUDENT_DEGREES = 4  # of the heavy-tailed measure that picks the fit which judges them
DISARMING = 3  # times its residual: the error that such a stray gets
LEAST_SHARE = 0.1  # the quantile of the quoted errors that stands for the least of them in Eq. 13
FINEST = 1e-4  # the model is not trusted beyond this relative error
NORMAL_OVER_MEDIAN = 1.48  # a normal distribution's σ over its median absolute value


@dataclass(frozen=True)
class NoiseHypotheses:
    """One hypothesis a row. `errors` are those of ln σ, shape (hypotheses, points)."""

    scale: Floats
    jitter: Floats
    floor: Floats
    strays: Floats
    log_probability: Floats
    errors: Floats

    def __getitem__(self, rows: NDArray[np.intp] | slice) -> "NoiseHypotheses":
        return NoiseHypotheses(*(values[rows] for values in vars(self).values()))

    @classmethod
    def around(cls, data: FusionData, slope: Floats, residual: Floats) -> "NoiseHypotheses":
        """All hypotheses, from a fit's logarithmic slope (per MeV) and residuals."""
        rows = [
            (scale, jitter, floor, SCALES[scale] * JITTERS[jitter] * FLOORS[floor])
            for scale, jitter, floor in product(SCALES, JITTERS, FLOORS)
            if scale < LARGE_SCALE or not (jitter and floor)
        ]
        scale, jitter, floor, probability = np.array(rows).T
        quoted = quoted_errors(data, slope)
        errors = np.sqrt(np.outer(scale, quoted) ** 2 + np.outer(jitter, slope) ** 2 + floor[:, None] ** 2)
        sound = cls(
            scale, jitter, floor, np.zeros(len(rows)), np.log(probability), np.maximum(errors, FINEST)
        )
        suspects = _suspects(residual / quoted)
        return cls.joined([sound._with_strays(np.abs(residual) * strays) for strays in suspects])

    @classmethod
    def joined(cls, parts: Sequence["NoiseHypotheses"]) -> "NoiseHypotheses":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def beyond_quoted(self, data: FusionData, energy: Floats, slope: Floats) -> Floats:
        """The scatter of a new point at each energy, less its quoted error, shape (hypotheses, energies)."""
        scale, jitter, floor = self.scale[:, None], self.jitter[:, None], self.floor[:, None]
        quoted = np.interp(energy, data.energy, np.minimum(data.relative_uncertainty, 1))
        in_energy = np.hypot(jitter, scale * np.interp(energy, data.energy, data.energy_uncertainty))
        return np.sqrt(np.maximum(scale**2 - 1, 0) * quoted**2 + (in_energy * slope) ** 2 + floor**2)

    def unstated_normalisation(self, data: FusionData) -> Floats:
        """Eq. 13: what a scatter below the quoted errors leaves of the least of them is shared by all points."""
        least = np.minimum(np.quantile(data.relative_uncertainty, LEAST_SHARE), 1)
        stated = min(calibration.normalisation for calibration in data.calibrations)
        return np.sqrt(np.maximum((1 - self.scale**2) * least**2 - stated**2, 0))

    def diagnostics(self) -> dict[str, float]:
        return {
            "error_scale": self.scale.mean(),
            "energy_scatter_MeV": self.jitter.mean(),
            "extra_scatter": self.floor.mean(),
            "outliers": float(np.round(np.median(self.strays))),
        }

    def _with_strays(self, widening: Floats) -> "NoiseHypotheses":
        count = np.count_nonzero(widening)
        return replace(
            self,
            strays=self.strays + count,
            log_probability=self.log_probability + count * np.log(STRAY),
            errors=np.hypot(self.errors, widening),
        )


def quoted_errors(data: FusionData, slope: Floats) -> Floats:
    """Of ln σ, with each point's error in energy."""
    return np.maximum(np.hypot(data.relative_uncertainty, slope * data.energy_uncertainty), FINEST)


def stray_errors(quoted: Floats, residuals: Floats, floor: float) -> Floats:
    """For a point far beyond both its error and the others' scatter, an error that disarms it; else zero.

    `residuals` has a row for each of several fits. The one that is best by a heavy-tailed measure judges.
    """
    pulls = np.abs(residuals) / np.hypot(quoted, max(floor, TOLERATED))
    best = np.log1p(pulls**2 / STUDENT_DEGREES).sum(axis=1).argmin()
    return np.where(
        pulls[best] > PLAIN_STRAY * _scatter(pulls[best]), DISARMING * np.abs(residuals[best]), 0.0
    )


def _suspects(pulls: Floats) -> NDArray[np.bool_]:
    """A row for each set of strays that is tried: none, and then more and more of the worst points."""
    rank = np.argsort(np.argsort(-np.abs(pulls)))
    most = min(
        int(np.sum(np.abs(pulls) > SUSPECT * _scatter(pulls))), max(1, int(SUSPECT_SHARE * len(pulls)))
    )
    counts = np.unique(np.ceil(np.linspace(0, most, SUSPECT_COUNTS + 1)))
    return rank < counts[:, None]


def _scatter(pulls: Floats) -> float:
    return max(1.0, NORMAL_OVER_MEDIAN * float(np.median(np.abs(pulls))))
