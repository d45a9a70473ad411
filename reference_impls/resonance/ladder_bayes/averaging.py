"""What the posterior says: sampled ladders, and each level's errors and probabilities."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmark_suite.resonance import PARAMETERS, Floats, LevelUncertainty, match_levels

from .ensemble import Ensemble
from .posterior import LadderMode
from .prior import LevelPrior, Levels

_MAX_SHRINK = 0.95  # a draw takes at most this share of a neutron width away
_LEAST_WIDTH = 1e-12  # eV, for a group without further widths
_OWN_WEIGHT = 1e-6  # the mode itself counts this much, so that every level has a counterpart


def perturbed(prior: LevelPrior, modes: Sequence[LadderMode], rng: np.random.Generator) -> Iterator[Levels]:
    """A draw from each mode's Gaussian. Successive draws answer opposite noise, which steadies their mean."""
    noise = np.empty(max(len(mode.jacobian) for mode in modes))
    for index, mode in enumerate(modes):
        noise = -noise if index % 2 else rng.standard_normal(len(noise))
        levels = mode.levels.copy()
        step = mode.layout.by_level(mode.covariance @ (noise[: len(mode.jacobian)] @ mode.jacobian))
        energy, neutron, capture = step[: len(PARAMETERS)]
        # The data fix the sum of a doublet's widths, so the step is in Γn itself, as far as that stays positive.
        together = levels["region"][:, None] == levels["region"]
        step *= _MAX_SHRINK / (together * np.abs(neutron)).max(axis=1, initial=_MAX_SHRINK)
        levels["energy"] += energy
        levels["neutron_width"] *= 1 + neutron
        levels["capture_width"] *= np.exp(capture)
        if prior.channels:
            levels["further"] = _turned(prior, levels, step[len(PARAMETERS) :].T)
        yield levels


def _turned(prior: LevelPrior, levels: Levels, step: Floats) -> Floats:
    """The further amplitudes after a step. The data fix their total width, so a step across them turns them."""
    means, amplitudes = prior.further_widths[levels["group"]], levels["further"]
    width = prior.further_width(levels) + _LEAST_WIDTH
    along = width + np.vecdot(means, amplitudes * step)
    reached = np.vecdot(means, (amplitudes + step) ** 2) + _LEAST_WIDTH
    return (amplitudes + step) * (np.abs(along) / np.sqrt(width * reached))[:, None]


def uncertainty(ensemble: Ensemble, best: LadderMode, marginals: list[Floats]) -> LevelUncertainty:
    """For each level of a mode, how its counterparts in all of its region's options scatter about it."""
    data, prior = ensemble.posterior.problem.data, ensemble.posterior.prior
    exists, agrees = np.full((2, len(best.levels)), _OWN_WEIGHT)
    squares = _OWN_WEIGHT * _variances(prior, best)
    for region, probabilities in enumerate(marginals):
        (own,) = np.nonzero(best.levels["region"] == region)
        for option, probability in zip(ensemble.options[region], probabilities, strict=True):
            mine, theirs = match_levels(data, prior.ladder(best.levels[own]), prior.ladder(option.levels)).T
            level, other = best.levels[own[mine]], option.levels[theirs]
            shifts = _values(prior, other) - _values(prior, level)
            exists[own[mine]] += probability
            agrees[own[mine]] += probability * (other["group"] == level["group"])
            variances = _variances(prior, option.mode)[:, option.mode.levels["region"] == region]
            squares[:, own[mine]] += probability * (variances[:, theirs] + shifts**2)
    energy, neutron, capture, further = np.sqrt(squares / exists)
    spin = (agrees / exists).clip(max=1)
    return LevelUncertainty(
        energy, neutron, capture, exists.clip(max=1), spin, further if prior.channels else None
    )


def _values(prior: LevelPrior, levels: Levels) -> Floats:
    """Rows of E, Γn, Γγ and the sum of the further widths."""
    return np.array([*(levels[name] for name in PARAMETERS), prior.further_width(levels)])


def _variances(prior: LevelPrior, mode: LadderMode) -> Floats:
    """Those of the same rows, within one mode."""
    levels, count = mode.levels, len(PARAMETERS)
    errors = mode.errors.T[:count] * [np.ones(len(levels)), levels["neutron_width"], levels["capture_width"]]
    # The data fix the sum better than its parts, so the amplitudes' correlations count.
    columns = mode.layout.by_level(np.arange(mode.layout.size)).T[:, count:]
    slopes = 2 * prior.further_widths[levels["group"]] * levels["further"]
    covariance = mode.covariance[columns[:, :, None], columns[:, None, :]]
    return np.vstack([errors**2, np.einsum("la,lab,lb->l", slopes, covariance, slopes)])
