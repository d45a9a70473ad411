"""The search for the posterior's modes, and their weights. Equations are those of docs/methods/barrier-bayes.md."""

from typing import NamedTuple

import numpy as np

from benchmark_suite.fusion import Floats

from . import layout
from .batch import Batch
from .model import CurveModel
from .noise import NoiseHypotheses, quoted_errors, stray_errors
from .prior import hypotheses

# The search first sees the data through wide errors, so that its starts stay diverse and no stray point buys a
# barrier of its own. The counts are the least at which the weights no longer depend much on the starts.
FIRST_FLOOR, FIRST_STEPS, FIRST_PULL = 0.1, 3, 0.7  # at first each start is held by this share of itself
ANNEALING = {0.05: 1, 0.02: 2, 0.0: 2}  # steps at each floor on the relative errors
# Then so many of the best points go on for so many steps. Both grow in proportion with more STARTS.
ROUNDS, STARTS = [(80, 5), (48, 5), (32, 8)], 12
# Levenberg-Marquardt's damping at the start of each stage, in units of the prior's curvature.
FIRST_DAMPING, ANNEALING_DAMPING, LAST_DAMPING = 10.0, 3.0, 1.0
COMPARED = 3  # times as many points as go on are searched for copies, which takes quadratic time
NEGLIGIBLE = 10.0  # nats below the best point
JUDGES, NOISES = 2, 12  # the best points, which choose so many hypotheses about the noise


class Modes(NamedTuple):
    """`weights` are the probabilities of the modes (rows) under the hypotheses about the noise (columns)."""

    batch: Batch
    noise: NoiseHypotheses
    weights: Floats


def find_modes(model: CurveModel, starts: int, rng: np.random.Generator) -> Modes:
    batch = _annealed(_starting_points(model, starts, rng))

    # The best points choose among the hypotheses about the noise.
    noise = NoiseHypotheses.around(model.data, batch.slope(), model.target - batch[:1].predict()[0])
    evidence = np.logaddexp.reduce(batch[:JUDGES].trimmed().log_mass(noise.errors, refitted=True), axis=1)
    noise = noise[np.argsort(-evidence - noise.log_probability)[:NOISES]]

    # Under the likeliest of those, ever fewer points go on to their minima.
    likeliest = noise.errors[0]
    for most, steps in np.ceil(np.array(ROUNDS) * starts / STARTS).astype(int):
        batch = _best(batch, likeliest, most).descend(model.target, likeliest, 0.0, steps, LAST_DAMPING)

    copies = batch.sameness(likeliest).sum(axis=1, keepdims=True)
    log_mass = batch.log_mass(noise.errors).T + noise.log_probability - np.log(copies)  # Eq. 11
    weights = np.exp(log_mass - log_mass.max())
    return Modes(batch, noise, weights / weights.sum())


def _starting_points(model: CurveModel, starts: int, rng: np.random.Generator) -> Batch:
    """Heights and shares from the prior, moved so that their mean is the rough barrier."""
    prior = hypotheses(model)
    repeats = np.where(prior.count > 2, starts, prior.count)  # one or two barriers have few modes
    prior = prior[np.repeat(prior.label, repeats)]
    z = rng.standard_normal(prior.mean.shape) * prior.factor.any(axis=1)
    z[:, layout.LOG_WIDTHS.start :] = 0
    parameters = prior.parameters(z)
    mean = np.vecdot(layout.heights(parameters), layout.shares(parameters, prior.count))
    z[:, layout.LOWEST] += (model.barrier - mean) / prior.factor[:, layout.LOWEST, layout.LOWEST]
    return Batch(model, prior, z)


def _annealed(batch: Batch) -> Batch:
    """The points near their modes, the best first."""
    target, quoted = batch.model.target, quoted_errors(batch.model.data, batch.slope())
    error = np.hypot(quoted, FIRST_FLOOR)
    batch = batch.descend(target, error, FIRST_PULL * batch.z, FIRST_STEPS, FIRST_DAMPING)
    for floor, steps in ANNEALING.items():
        error = np.maximum(np.hypot(quoted, floor), stray_errors(quoted, target - batch.predict(), floor))
        batch = batch.descend(target, error, 0.0, steps, ANNEALING_DAMPING)
    return batch[np.argsort(-batch.log_mass(error[None])[0])]


def _best(batch: Batch, error: Floats, most: int) -> Batch:
    """The points of greatest mass, less those that have met a better one."""
    log_mass = batch.log_mass(error[None])[0]
    worthwhile = np.sum(log_mass >= log_mass.max() - NEGLIGIBLE)
    batch = batch[np.argsort(-log_mass)[: min(int(worthwhile), COMPARED * most)]]
    is_copy = np.tril(batch.sameness(error) > 0.5, -1).any(axis=1)
    return batch[np.flatnonzero(~is_copy)[:most]].trimmed()
