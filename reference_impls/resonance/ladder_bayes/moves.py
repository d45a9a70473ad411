"""Other ways to explain the levels of one region: the starts from which the search fits."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from .prior import LevelPrior, Levels

# Of a new doublet: the partner's part of the strength, and its distance in reaches.
_SHARE, _SEPARATION = 0.25, 0.8
_OVERLAP = 3.0  # a neighbour within this many reaches inherits a removed level's strength
_WIDTH_FACTOR, _WIDTH_TRIALS = 3.0, 12  # a broad level is tried with widths this factor apart,
_WIDEST = 5.0  # up to this many mean widths


def spin_changes(prior: LevelPrior, levels: Levels) -> Iterator[Levels]:
    """Each level in each other group. Levels interfere, so also pairs of neighbours and all at once."""
    group = levels["group"].tolist()
    for index, new in product(range(len(levels)), prior.groups):
        if new != group[index]:
            yield _reassigned(prior, levels, {index: new})
            if index and group[index - 1] == group[index]:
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


def removals(prior: LevelPrior, levels: Levels) -> Iterator[Levels]:
    """The levels without each one, whose strength goes to a neighbour that overlaps it."""
    energy, strength, reach = levels["energy"], prior.strength(levels), prior.reach(levels)
    for index in range(len(levels)):
        rest = np.delete(levels, index)
        distance = np.abs(rest["energy"] - energy[index])
        if len(rest) and distance.min() < _OVERLAP * reach[index]:
            heir = rest[distance.argmin()]
            gained = strength[index] / prior.abundance[heir["group"]]
            heir["neutron_width"] += gained
            heir["energy"] += (energy[index] - heir["energy"]) * gained / heir["neutron_width"]
        yield rest


def splits(prior: LevelPrior, levels: Levels, index: int) -> Iterator[Levels]:
    """The level as a doublet, with a weaker partner on either side and in each group."""
    strong = levels["neutron_width"][index] > prior.mean_width(levels)[index]
    separation = _SEPARATION * prior.reach(levels)[index]
    for side, group in product((-1, 1), prior.groups):
        # Levels of one group repel, so beside the other groups' doublets theirs matter only in a strong peak.
        if group == levels["group"][index] and not strong and len(prior.groups) > 1:
            continue
        doublet = np.append(levels, levels[index])
        doublet["neutron_width"][[index, -1]] *= 1 - _SHARE, _SHARE
        doublet["energy"][[index, -1]] += side * separation * np.array([-_SHARE, 1 - _SHARE])
        yield _reassigned(prior, doublet, {-1: group})


def broadenings(prior: LevelPrior, level: np.void) -> Levels:
    """The level in each group and with each Γn at which it would be resolved."""
    widths = prior.reach(np.array([level])) * _WIDTH_FACTOR ** np.arange(_WIDTH_TRIALS)
    trials = np.concatenate(
        [prior.levels(g, np.full(len(widths), level["energy"]), widths) for g in prior.groups]
    )
    trials["region"] = level["region"]
    return trials[trials["neutron_width"] < _WIDEST * prior.mean_width(trials)]


def _reassigned(prior: LevelPrior, levels: Levels, groups: Mapping[int, int]) -> Levels:
    """The levels with some moved to other spin groups, keeping their gΓn times their abundance."""
    levels = levels.copy()
    for index, new in groups.items():
        level, old = levels[index], levels["group"][index]
        level["neutron_width"] *= prior.weight[old] / prior.weight[new]
        level["capture_width"] *= prior.capture_width[new] / prior.capture_width[old]
        level["group"] = new
    return levels
