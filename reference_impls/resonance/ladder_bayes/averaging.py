"""What the posterior says: sampled ladders, and each level's errors and probabilities."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmark_suite.resonance import PARAMETERS, Floats, LevelUncertainty, ResonanceEstimate, match_levels

from .model.anchor import Anchor
from .model.doubts import Doubts
from .model.posterior import LadderMode, LadderPosterior
from .model.prior import FAR, VARIED, LevelPrior, Levels
from .remarks import remarks
from .search.ensemble import Ensemble

_MAX_SHRINK = 0.95  # a draw takes at most this share of a neutron width away
_LEAST_WIDTH = 1e-12  # eV, for a group without further widths
_NONE_FAR = 0.08  # the chance that the levels beyond the margins capture next to nothing
_SHAKEN = 4.0  # the gain in cost at which the fit of a draw ends
_SLACK = 1.5  # χ² a parameter by which a draw may exceed its mode
# Among many, rivals to a spin are found reliably down to the first chance, and not at all below the second.
_WELL_SAMPLED, _LEAST_DOUBT = 0.2, 1e-4
_MISSED_IN_DOUBLET = 0.5  # the chance that a mode which swaps the spins of an unresolved doublet is missed
_MISSED_A_PAIR = 0.01  # and that a level is an unnoticed doublet of two given groups
_OWN_WEIGHT = 1e-6  # the mode itself counts this much, so that every level has a counterpart


def estimate(
    posterior: LadderPosterior,
    anchor: Anchor,
    best: LadderMode,
    modes: Sequence[LadderMode],
    weights: Floats | None,
    stated: LevelUncertainty | None,
    rng: np.random.Generator,
) -> ResonanceEstimate:
    """The best mode, with a draw from each of `modes`."""
    prior, problem = posterior.prior, posterior.problem
    levels, nuisances = zip(*perturbed(posterior, anchor, best, modes, rng), strict=True)
    named = list(map(problem.named, nuisances))
    return ResonanceEstimate(
        prior.ladder(best.levels),
        tuple(map(prior.ladder, levels)),
        weights,
        stated,
        problem.named(best.nuisance),
        {name: np.array([each[name] for each in named]) for name in problem.nuisances},
        tuple(remarks(posterior, best)),
    )


def perturbed(
    posterior: LadderPosterior,
    anchor: Anchor,
    best: LadderMode,
    modes: Sequence[LadderMode],
    rng: np.random.Generator,
) -> Iterator[tuple[Levels, Floats]]:
    """Levels and nuisances from each mode. Successive draws answer opposite noise, which steadies their mean.

    A draw from the mode's Gaussian is kept if it describes the data. Where it does not, the posterior bends.
    """
    rows = max(len(mode.jacobian) + 2 * mode.layout.size for mode in modes)  # enough for all levels to bend
    noise = np.empty(rows)
    pairs = posterior.doubts.resolved(*posterior.doubted(best), (len(modes) + 1) // 2, rng)
    for index, (mode, pair) in enumerate(zip(modes, rng.permutation(len(pairs)).repeat(2), strict=False)):
        noise = -noise if index % 2 else rng.standard_normal(len(noise))
        own = replace(posterior, doubts=pairs[pair])
        levels, nuisance = _gaussian(posterior.prior, mode, _shift(posterior, own.doubts, mode, noise))
        if rng.random() < _NONE_FAR:
            levels["capture_width"][levels["region"] == FAR] = 0
        residuals = anchor.residuals(levels, nuisance)
        if residuals @ residuals > mode.chi2 + _SLACK * mode.layout.size:
            shaken = own.find_whole(anchor, mode.levels, mode.nuisance, _SHAKEN, noise)
            levels, nuisance = shaken.levels, shaken.nuisance
        yield levels[rng.random(len(levels)) >= posterior.prior.foreign_share(levels)], nuisance


def _shift(posterior: LadderPosterior, doubts: Doubts, mode: LadderMode, noise: Floats) -> Floats:
    """How far the mode's parameters move, to first order, with other doubts and to meet this noise."""
    prior, levels, layout = posterior.prior, mode.levels, mode.layout
    capture = prior.capture_shift(levels)
    point = layout.pack(dict(zip(VARIED, (0, 0, capture, levels["further"]), strict=True)), mode.nuisance)
    (new, centre), old = doubts.normal_rows(prior, levels, layout), mode.jacobian[mode.normal_rows]
    noise, own_noise = noise[: len(mode.jacobian)], noise[mode.normal_rows]
    pull = noise @ mode.jacobian + (mode.residuals[mode.normal_rows] - own_noise) @ old
    pull += (own_noise - new @ (point - centre)) @ new
    peak = np.linalg.solve(mode.precision - old.T @ old + new.T @ new, pull - mode.gradient)
    return np.asarray(peak, float) - mode.shortfall


def _gaussian(prior: LevelPrior, mode: LadderMode, shift: Floats) -> tuple[Levels, Floats]:
    levels = mode.levels.copy()
    step = mode.layout.by_level(shift)
    energy, neutron, capture = step[: len(PARAMETERS)]
    # The data fix the sum of a doublet's widths, so the step is in Γn itself, as far as that stays positive.
    together = levels["region"][:, None] == levels["region"]
    step *= _MAX_SHRINK / (together * np.abs(neutron)).max(axis=1, initial=_MAX_SHRINK)
    levels["energy"] += energy
    levels["neutron_width"] *= 1 + neutron
    levels["capture_width"] *= np.exp(capture)
    if prior.channels:
        levels["further"] = _turned(prior, levels, step[len(PARAMETERS) :].T)
    return levels, mode.nuisance + shift[mode.layout.nuisance_columns]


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
    existence = exists.clip(max=1) * prior.own_share(best.levels) * (best.levels["region"] != FAR)
    spin = _allowing_for_misses(prior, best.levels, (agrees / exists).clip(max=1), existence)
    return LevelUncertainty(energy, neutron, capture, existence, spin, further if prior.channels else None)


def _allowing_for_misses(prior: LevelPrior, levels: Levels, spin: Floats, existence: Floats) -> Floats:
    """Eq. 20. The more groups and channels there are, the more modes the search leaves out."""
    groups, doubt = len(prior.groups), np.maximum(1 - spin, _LEAST_DOUBT)
    temperature = 1 + np.sqrt(max(groups - 2, 0)) / 2 + prior.channels
    doubt = np.maximum(doubt, _WELL_SAMPLED * np.minimum(doubt / _WELL_SAMPLED, 1) ** (1 / temperature))
    swapped = _MISSED_IN_DOUBLET * _crowding(prior, levels, existence)
    missed = 1 - (1 - swapped) * (1 - _MISSED_A_PAIR) ** math.comb(groups, 2)
    return (1 - missed) * (1 - doubt * (groups > 1)) + missed * prior.group_share(levels)


def _crowding(prior: LevelPrior, levels: Levels, existence: Floats) -> Floats:
    """From 0 to 1, how far each level is unresolved from another that is not much weaker."""
    strength = prior.strength(levels)
    overlap = prior.overlap(levels) * existence * np.minimum(np.sqrt(strength / strength[:, None]), 1)
    np.fill_diagonal(overlap, 0)
    return overlap.max(axis=1, initial=0)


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
