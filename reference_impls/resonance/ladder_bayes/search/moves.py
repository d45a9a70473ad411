"""Other ways to explain the levels of one region: the starts from which the search fits."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
from numpy.typing import NDArray

from reference_impls.resonance.ladder_bayes.model.prior import LevelPrior, Levels

# Of a new doublet: the partner's part of the strength, and its distance in reaches.
_SHARE, _SEPARATION = 0.25, 0.8
_PARTNERS = 2  # the commonest other groups are tried for it
_STRONG = 0.5  # in mean widths
_RARE = 1e-4  # a level is not tried in a group where its like is this much rarer
_OVERLAP = 3.0  # a neighbour within this many reaches inherits a removed level's strength
_AT_EDGE = 4.0  # reaches from the window's end, within which a level may be the wing of one that far beyond
_BEYOND = 3.0  # mean widths with which that one starts: from less it slides back
_WIDTH_FACTOR, _WIDTH_TRIALS = 3.0, 12  # a broad level is tried with widths this factor apart,
_WIDEST = 5.0  # up to this many mean widths


def spin_changes(prior: LevelPrior, levels: Levels) -> Iterator[Levels]:
    """Each level in each other group. Levels interfere, so also pairs of neighbours and all at once."""
    group = levels["group"].tolist()
    commonness = [prior.commonness(level) for level in levels]
    for index, new in product(range(len(levels)), prior.groups):
        if new != group[index] and commonness[index][new] > _RARE * commonness[index][group[index]]:
            yield _reassigned(prior, levels, {index: new})
            if index and group[index - 1] == group[index] and prior.place[new] == prior.place[group[index]]:
                yield _reassigned(prior, levels, {index - 1: new, index: new})
            elif index and group[index - 1] == new:
                yield _reassigned(prior, levels, {index - 1: group[index], index: new})
    if len(levels) > 2 and len(prior.groups) > 1:
        yield _reassigned(
            prior, levels, {index: (old + 1) % len(prior.groups) for index, old in enumerate(group)}
        )


def sign_changes(levels: Levels) -> Iterator[Levels]:
    """Each level with each further amplitude reversed, which reverses how it interferes with its neighbours."""
    for index, channel in np.ndindex(levels["further"].shape):
        changed = levels.copy()
        changed["further"][index, channel] *= -1
        yield changed


def removals(prior: LevelPrior, levels: Levels, doubtful: NDArray[np.bool_]) -> Iterator[Levels]:
    """The levels without each doubtful one, whose strength goes to a neighbour that overlaps it."""
    energy, strength, reach = levels["energy"], prior.strength(levels), prior.reach(levels)
    for index in np.flatnonzero(doubtful).tolist():
        rest = np.delete(levels, index)
        distance = np.abs(rest["energy"] - energy[index])
        if len(rest) and distance.min() < _OVERLAP * reach[index]:
            heir = rest[distance.argmin()]
            gained = strength[index] / prior.abundance[heir["group"]]
            heir["neutron_width"] += gained
            heir["energy"] += (energy[index] - heir["energy"]) * gained / heir["neutron_width"]
        yield rest


def splits(prior: LevelPrior, levels: Levels, index: int) -> Iterator[Levels]:
    """The level as a doublet: with a weaker partner on either side and, if it is strong, with an equal one."""
    own, partner = levels["group"][index], levels[index].copy()
    partner["neutron_width"] *= _SHARE
    strong = levels["neutron_width"][index] > _STRONG * prior.mean_width(levels)[index]
    others = [group for group in np.argsort(-prior.commonness(partner)).tolist() if group != own][:_PARTNERS]
    # Levels of one group repel, so beside the other groups' doublets theirs matter only in a strong peak.
    groups = [*others, own] if strong or not others else others
    doublets = [(group, _SHARE, side * _SEPARATION) for group in groups for side in (-1, 1)]
    doublets += [(group, 0.5, _SEPARATION / 4) for group in others if strong]
    for group, share, separation in doublets:
        doublet = np.append(levels, levels[index])
        doublet["neutron_width"][[index, -1]] *= 1 - share, share
        doublet["energy"][[index, -1]] += (
            separation * prior.reach(levels)[index] * np.array([-share, 1 - share])
        )
        yield _reassigned(prior, doublet, {-1: group})


def broadenings(prior: LevelPrior, level: np.void) -> Levels:
    """The level in each group and with each Γn at which it would be resolved."""
    widths = prior.reach(np.array([level])) * _WIDTH_FACTOR ** np.arange(_WIDTH_TRIALS)
    trials = np.concatenate(
        [prior.levels(g, np.full(len(widths), level["energy"]), widths) for g in prior.groups]
    )
    trials["region"] = level["region"]
    return trials[trials["neutron_width"] < _WIDEST * prior.mean_width(trials)]


def beyond_edges(prior: LevelPrior, levels: Levels) -> Iterator[Levels]:
    """A strong level past an end of the window, in place of any at that end: they may only imitate its wing."""
    for edge, side in zip(prior.data.window, (-1, 1), strict=True):
        room = _AT_EDGE * prior.reach(prior.levels(0, np.array([edge]), 0.0))
        is_near, (low, high) = np.abs(levels["energy"] - edge) < room, prior.data.level_range
        if is_near.any() and low < edge + side * room < high:
            strong = prior.strongest(edge + side * room)
            strong["region"] = levels["region"][0]
            strong["neutron_width"] *= _BEYOND
            for group in np.argsort(-prior.commonness(strong[0]))[:_PARTNERS].tolist():
                yield np.append(levels[~is_near], _reassigned(prior, strong, {0: group}))


def _reassigned(prior: LevelPrior, levels: Levels, groups: Mapping[int, int]) -> Levels:
    """The levels with some moved to other spin groups, keeping their gΓn times their abundance."""
    levels = levels.copy()
    for index, new in groups.items():
        level, old = levels[index], levels["group"][index]
        level["neutron_width"] *= prior.weight[old] / prior.weight[new]
        level["capture_width"] *= prior.capture_width[new] / prior.capture_width[old]
        level["group"] = new
    return levels
