"""Other ways to explain the levels of one region: the starts from which the search climbs."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmark_suite.resonance import Floats

from .prior import LevelPrior, Levels

SHARE=0.25
SEP=0.8
SAME=1.0


def respun(prior: LevelPrior, levels: Levels, index: int, group: int) -> Levels:
    """The levels with one moved to another spin group, keeping its gΓn."""
    levels, old = levels.copy(), levels["group"][index]
    levels["neutron_width"][index] *= prior.spin_weight[old] / prior.spin_weight[group]
    levels["capture_width"][index] *= prior.capture_width[group] / prior.capture_width[old]
    levels["group"][index] = group
    return levels


def spin_changes(prior: LevelPrior, levels: Levels) -> Iterator[Levels]:
    """Each level in each other group, and each pair of neighbours likewise, since they interfere."""
    group = levels["group"]
    if len(levels) > 2 and len(prior.groups) > 1:
        mirrored = levels
        for index in range(len(levels)):
            mirrored = respun(prior, mirrored, index, (group[index] + 1) % len(prior.groups))
        yield mirrored
    for index, new in product(range(len(levels)), prior.groups):
        if new != group[index]:
            changed = respun(prior, levels, index, new)
            yield changed
            if index and group[index - 1] in (new, group[index]):
                yield respun(prior, changed, index - 1, new + group[index] - group[index - 1])


def removals(levels: Levels, reach: Floats) -> Iterator[Levels]:
    """The levels without each one, whose strength goes to a neighbour that overlaps it."""
    energy, width = levels["energy"], levels["neutron_width"]
    for index in range(len(levels)):
        rest = np.delete(levels, index)
        distance = np.abs(rest["energy"] - energy[index])
        if len(rest) and distance.min() < 3 * reach[index]:
            heir = rest[distance.argmin()]
            heir["neutron_width"] += width[index]
            heir["energy"] += (energy[index] - heir["energy"]) * width[index] / heir["neutron_width"]
        yield rest


def splits(prior: LevelPrior, levels: Levels, index: int, reach: float) -> Iterator[Levels]:
    """The level as a doublet, with a weaker partner on either side and in each group."""
    strong = levels["neutron_width"][index] > SAME * prior.mean_width(levels)[index]
    for side, group in product((-1, 1), prior.groups):
        # Levels of one group repel, so such a doublet is rare, and only a broad level can hide it.
        if group == levels["group"][index] and not strong and len(prior.groups) > 1:
            continue
        doublet = np.concatenate([levels, levels[[index]]])
        doublet["neutron_width"][[index, -1]] *= 1 - SHARE, SHARE
        doublet["energy"][[index, -1]] += side * SEP * reach * np.array([-SHARE, 1 - SHARE])
        yield respun(prior, doublet, -1, group)
