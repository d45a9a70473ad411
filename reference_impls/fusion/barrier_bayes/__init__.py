"""Bayesian model averaging over sums of realistic barriers; docs/fusion-fitters.md explains the method.

1. From random starts, find the posterior's modes under each hypothesis about the barriers.
2. Weigh every mode, under each hypothesis about the noise, by Laplace's approximation.
3. Pick modes by weight, and refit each pick to perturbed data and a perturbed prior. Unlike draws from a
   Gaussian, these follow the curved valleys in which neighbouring barriers trade weight.
"""

from dataclasses import replace

import numpy as np

from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate, FusionData

from .model import LOG_WIDTHS, SIZE, TYPICAL_AREA, Array, Model, heights, shares
from .noise import FINEST, Noise, stray_errors
from .prior import HEIGHT_SPREAD, hypotheses
from .search import Batch

MODES = 20  # kept after the first search


@declare(sources=["."], libraries=["numpy", "scipy"])
def fit(data: FusionData, rng: np.random.Generator, *, starts: int = 6, draws: int = 320) -> BarrierEstimate:
    """`starts` is the number of searches under each hypothesis of three barriers or more."""
    target = np.log(data.energy * data.cross_section)
    quoted = np.maximum(data.relative_uncertainty, FINEST)
    batch, strays = _search(_starting_points(data, starts, rng), target, quoted)
    error = np.maximum(quoted, strays)
    batch = batch[np.argsort(-batch.log_mass(target, error[None])[0])[:MODES]]
    slope = (replace(batch, energy=data.energy + 1e-3).predict() - batch.predict())[0] / 1e-3
    noise = Noise.around(quoted, slope, strays)
    likeliest = _posterior(batch[np.arange(3)], target, noise).sum(axis=1).argmax()
    batch = batch.descend(target, noise.errors[likeliest], 0.0, steps=6, damping=1.0)

    weights = _posterior(batch, target, noise)
    picks = np.searchsorted(weights.cumsum(), (rng.permutation(draws) + 0.5) / draws)
    level, mode = np.unravel_index(picks, weights.shape)

    errors = noise.errors[level]
    perturbed = target + errors * rng.standard_normal(errors.shape)
    batch = batch[mode].descend(perturbed, errors, rng.standard_normal((draws, SIZE)), steps=3, damping=0.3)
    diagnostics = {
        "error_scale": noise.scale[level].mean(),
        "energy_scatter_MeV": noise.jitter[level].mean(),
        "outliers": np.count_nonzero(strays),
    }
    fitted = np.exp(np.median(batch.predict(), axis=0)) / data.energy
    return BarrierEstimate(batch.distribution(data.grid), fitted, diagnostics)


def _search(batch: Batch, target: Array, quoted: Array) -> tuple[Batch, Array]:
    """The batch near its modes, and the errors of stray points.

    Errors start wide, so that the starts stay diverse and no stray point buys a barrier of its own.
    """
    batch = batch.descend(target, np.hypot(quoted, 0.1), 0.7 * batch.z, steps=3, damping=10.0)
    for floor, steps in ((0.05, 1), (0.03, 2), (0.01, 2), (0.0, 4)):
        strays = stray_errors(quoted, target - batch.predict())
        batch = batch.descend(
            target, np.maximum(np.hypot(quoted, floor), 3 * strays), 0.0, steps, damping=3.0
        )
    return batch, stray_errors(quoted, target - batch.predict())


def _posterior(batch: Batch, target: Array, noise: Noise) -> Array:
    """Probabilities, shape (noise hypotheses, batch)."""
    log_mass = batch.log_mass(target, noise.errors) + noise.log_probability[:, None]
    mass = np.exp(log_mass - log_mass.max())
    return mass / mass.sum()


def _starting_points(data: FusionData, starts: int, rng: np.random.Generator) -> Batch:
    """Heights and shares from the prior, moved so that their mean is the rough barrier."""
    barrier = _rough_barrier(data)
    prior = hypotheses(barrier)
    count = prior.present.sum(axis=1).astype(int)
    prior = prior[np.repeat(prior.label, np.where(count > 2, starts, count))]
    z = rng.standard_normal(prior.mean.shape) * prior.factor.any(axis=1)
    z[:, LOG_WIDTHS.start :] = 0
    parameters = prior.parameters(z)
    z[:, 0] += (barrier - np.vecdot(heights(parameters), shares(parameters, prior.present))) / HEIGHT_SPREAD
    return Batch(Model(barrier, data.energy[0]), data.energy, prior, z)


def _rough_barrier(data: FusionData) -> float:
    """The height (MeV) of the one Wong barrier that fits best, when no point counts for better than 20%."""
    height = np.linspace(data.energy[0] / 2, data.energy[-1] + 10, 200)[:, None, None]
    width = np.geomspace(0.3, 2.5, 8)[:, None]
    wong = TYPICAL_AREA * width * np.logaddexp(0, np.maximum((data.energy - height) / width, -300))
    residual = np.log(data.energy * data.cross_section / wong)
    weight = 1 / (data.relative_uncertainty**2 + 0.2**2)
    misfit = residual**2 @ weight - (residual @ weight) ** 2 / (weight.sum() + 1 / 0.3**2)  # a free area
    return float(height.ravel()[misfit.min(axis=1).argmin()])
