"""What the posterior says: sampled ladders, and each level's errors and probabilities."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmark_suite.resonance import PARAMETERS, Floats, LevelUncertainty, match_levels

from .ensemble import Ensemble
from .posterior import LadderMode
from .prior import Levels

_MAX_SHRINK = 0.95  # a draw takes at most this share of a neutron width away
_OWN_WEIGHT = 1e-6  # the mode itself counts this much, so that every level has a counterpart


def perturbed(modes: Sequence[LadderMode], rng: np.random.Generator) -> Iterator[Levels]:
    """A draw from each mode's Gaussian. Successive draws answer opposite noise, which steadies their mean."""
    noise = np.empty(max(len(mode.jacobian) for mode in modes))
    for index, mode in enumerate(modes):
        noise = -noise if index % 2 else rng.standard_normal(len(noise))
        levels = mode.levels.copy()
        step = mode.layout.by_level(mode.covariance @ (noise[: len(mode.jacobian)] @ mode.jacobian))
        energy, neutron, capture = step
        # The data fix the sum of a doublet's widths, so the step is in Γn itself, as far as that stays positive.
        together = levels["region"][:, None] == levels["region"]
        step *= _MAX_SHRINK / (together * np.abs(neutron)).max(axis=1, initial=_MAX_SHRINK)
        levels["energy"] += energy
        levels["neutron_width"] *= 1 + neutron
        levels["capture_width"] *= np.exp(capture)
        yield levels


def uncertainty(ensemble: Ensemble, best: LadderMode, marginals: list[Floats]) -> LevelUncertainty:
    """For each level of a mode, how its counterparts in all of its region's options scatter about it."""
    data, ladder = ensemble.posterior.problem.data, ensemble.posterior.prior.ladder
    exists, agrees = np.full((2, len(best.levels)), _OWN_WEIGHT)
    squares = _OWN_WEIGHT * _variances(best.levels, best.errors)
    for region, probabilities in enumerate(marginals):
        (own,) = np.nonzero(best.levels["region"] == region)
        for option, probability in zip(ensemble.options[region], probabilities, strict=True):
            mine, theirs = match_levels(data, ladder(best.levels[own]), ladder(option.levels)).T
            level, other = best.levels[own[mine]], option.levels[theirs]
            shifts = np.array([other[name] - level[name] for name in PARAMETERS])
            exists[own[mine]] += probability
            agrees[own[mine]] += probability * (other["group"] == level["group"])
            squares[:, own[mine]] += probability * (_variances(other, option.errors[theirs]) + shifts**2)
    energy, neutron_width, capture_width = np.sqrt(squares / exists)
    return LevelUncertainty(
        energy, neutron_width, capture_width, exists.clip(max=1), (agrees / exists).clip(max=1)
    )


def _variances(levels: Levels, errors: Floats) -> Floats:
    return (errors.T * [np.ones(len(levels)), levels["neutron_width"], levels["capture_width"]]) ** 2
