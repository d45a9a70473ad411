"""Hypotheses about how far the points really scatter. Quoted errors are usually statistical only."""

from dataclasses import dataclass

import numpy as np

from .model import Array

# Prior probabilities of a factor on the quoted errors, and of a scatter in the beam energy (MeV), which
# tells below the barrier, where σ is steep.
SCALES = {1.0: 0.6, 1.3: 0.22, 1.7: 0.11, 2.4: 0.05, 4.0: 0.015, 8.0: 0.005}
JITTERS = {0.0: 0.8, 0.015: 0.12, 0.05: 0.08}
FINEST = 1e-4  # the model is not trusted beyond this relative error
OUTLIER, TOLERATED = 4.0, 0.02  # a stray is this many errors off, with this much added in quadrature


@dataclass(frozen=True)
class Noise:
    """One hypothesis a row. `errors` are those of ln σ, shape (hypotheses, points)."""

    scale: Array
    jitter: Array
    log_probability: Array
    errors: Array

    @classmethod
    def around(cls, quoted: Array, slope: Array, strays: Array) -> "Noise":
        """From each point's quoted relative error, d(ln σ)/dE, and error as a stray."""
        scale, jitter = np.array([(s, j) for s in SCALES for j in JITTERS]).T
        probability = np.outer(list(SCALES.values()), list(JITTERS.values())).ravel()
        errors = np.hypot(np.outer(scale, quoted), np.outer(jitter, slope))
        return cls(scale, jitter, np.log(probability), np.maximum(errors, strays))


def stray_errors(quoted: Array, residuals: Array) -> Array:
    """For a point far beyond both its error and the others' scatter, its whole residual; else zero.

    `residuals` has a row for each of several fits. The one that is best by a heavy-tailed measure judges.
    """
    pulls = np.abs(residuals) / np.hypot(quoted, TOLERATED)
    best = np.log1p(pulls**2 / 4).sum(axis=1).argmin()
    scatter = max(1.0, 1.48 * float(np.median(pulls[best])))
    return np.where(pulls[best] > OUTLIER * scatter, np.abs(residuals[best]), 0.0)
