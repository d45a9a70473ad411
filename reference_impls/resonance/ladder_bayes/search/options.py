"""The ways to explain one region, and which of them are worth keeping."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmark_suite.resonance import Floats
from reference_impls.resonance.ladder_bayes.model.posterior import LadderMode
from reference_impls.resonance.ladder_bayes.model.prior import LevelPrior, Levels

_PLAUSIBLE = 6.0  # the fall in log probability within which an option is kept
_NEAR = 0.4  # in reaches and in ln Γn: a fit that starts this near an option ends there


@dataclass(eq=False)
class Option:
    """The levels that a region has in a mode, with the mode's log probability and what the search has tried."""

    region: int
    mode: LadderMode
    score: float
    prior: LevelPrior
    varied: bool = False
    extended: bool = False

    @cached_property
    def levels(self) -> Levels:
        return self.mode.levels[self.mode.levels["region"] == self.region]

    @cached_property
    def errors(self) -> Floats:
        return self.mode.errors[self.mode.levels["region"] == self.region]

    @cached_property
    def spin(self) -> int:
        return leading_group(self.prior, self.levels)

    def same_as(self, other: Option) -> bool:
        """Whether both have the same spins, and parameters that agree within their errors."""
        mine, theirs = self.levels, other.levels
        if sorted(mine["group"]) != sorted(theirs["group"]):
            return False
        i, j = np.argsort(mine["group"], kind="stable"), np.argsort(theirs["group"], kind="stable")
        shift = mine["energy"][i] - theirs["energy"][j]
        growth = np.log(mine["neutron_width"][i] / theirs["neutron_width"][j])
        return bool((np.abs([shift, growth]) < (self.errors[i] + other.errors[j]).T[:2]).all())

    def is_near(self, start: Levels) -> bool:
        """Whether a fit from these levels would only find this again."""
        mine, start = self.levels, np.sort(start, order="energy")
        if (
            not np.array_equal(mine["group"], start["group"])
            or (mine["further"] * start["further"] < 0).any()
        ):
            return False
        shift = (mine["energy"] - start["energy"]) / self.prior.reach(mine)
        return bool((np.abs([shift, np.log(mine["neutron_width"] / start["neutron_width"])]) < _NEAR).all())


def leading_group(prior: LevelPrior, levels: Levels) -> int:
    """The group of the strongest level, or -1 if there is none."""
    return int(levels["group"][prior.strength(levels).argmax()]) if len(levels) else -1


def plausible(options: list[Option]) -> list[Option]:
    """The options worth keeping, the best first. Each spin keeps its best, which other regions may yet favour."""
    options = sorted(options, key=lambda option: -option.score)
    best = {option.spin: option.score for option in reversed(options)} | {-1: options[0].score}
    opposite = options[rival(options)]
    return [o for o in options if o.score > best[o.spin] - _PLAUSIBLE or o is opposite]


def rival(options: list[Option]) -> int:
    """Of options in order of merit, the one that would be best if all other regions changed their spins, or 0.

    That is the best's own levels with most of their spins changed. As things are, it may well be beaten by one that
    makes up for the wrong interference with further levels.
    """
    best = options[0]

    def changes(index: int) -> int:
        mine, theirs = best.levels["group"], options[index].levels["group"]
        return int(np.sum(mine != theirs)) if len(mine) == len(theirs) else 0

    others = [
        i for i, option in enumerate(options) if option.spin != best.spin and min(option.spin, best.spin) >= 0
    ]
    return max(others, key=changes, default=0)
