"""What the posterior says: sampled ladders, and each level's errors and probabilities."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmark_suite.resonance import PARAMETERS, Floats, LevelUncertainty, match_levels

from .ensemble import Ensemble
from .posterior import Mode
from .prior import Levels


def perturbed(modes: Sequence[Mode], rng: np.random.Generator) -> Iterator[Levels]:
    """A draw from each mode's Gaussian. Successive draws answer opposite noise, which steadies their mean."""
    noise = np.empty(max(len(mode.jacobian) for mode in modes))
    for index, mode in enumerate(modes):
        noise = -noise if index % 2 else rng.standard_normal(len(noise))
        levels = mode.levels.copy()
        step = (mode.covariance @ (noise[: len(mode.jacobian)] @ mode.jacobian))[: 3 * len(levels)].reshape(
            3, -1
        )
        # The data fix the sum of a doublet's widths, so the step is in Γn itself, as far as that stays positive.
        together = levels["region"][:, None] == levels["region"]
        step *= 0.95 / (together * np.abs(step[1])).max(axis=1, initial=0.95)
        levels["energy"] += step[0]
        levels["neutron_width"] *= 1 + step[1]
        levels["capture_width"] *= np.exp(step[2])
        yield levels


def uncertainty(ensemble: Ensemble, best: Mode, marginals: list[Floats]) -> LevelUncertainty:
    """For each level of a mode, how its counterparts in all of its region's options scatter about it."""
    data, ladder = ensemble.posterior.problem.data, ensemble.posterior.prior.ladder
    # The mode itself counts a little, so that every level has a counterpart.
    exists, agrees = np.full((2, len(best.levels)), 1e-6)
    squares = 1e-6 * _variances(best.levels, best.errors)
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
