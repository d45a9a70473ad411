"""Finding the modes of the posterior.

Levels that overlap form a region, and what explains one region barely depends on the others. So the search
lists the options of each region while the rest stay at their best, which takes a sum of fits, not a product.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from benchmark_suite.resonance import Floats, LeastSquares

from . import moves
from .ensemble import Ensemble
from .noise import reweighted
from .options import Option, plausible
from .posterior import Mode, Posterior
from .prior import LEVEL, LevelPrior, Levels, SpacingPrior
from .scan import Scan, invisible_share, scan

_SURE, _POSSIBLE = 4.0, 2.0  # significances of a new level, in σ
_APART = 5.0  # levels this many times their reach apart are in different regions
_HOPELESS = 14.0  # the rise in cost at which a climb is given up
_PROMISING = 3.0  # the fall in log probability within which an option is varied further
_SETTLED = 4.0  # a pass that gains less log probability than this is the last
_MAX_ROUNDS, _MAX_PASSES = 30, 4


class Search:
    """`effort` is how many options of a region are varied in one pass."""

    def __init__(self, problem: LeastSquares, prior: LevelPrior, effort: int) -> None:
        self.prior, self._effort = prior, effort
        self.posterior = Posterior(problem, prior, np.array(problem.data.level_range))
        self.best = self.posterior.climb(np.empty(0, LEVEL), np.zeros(len(problem.nuisances)))
        survey = self._grow()
        self.spacing = SpacingPrior(problem.data.window, prior.spacing, invisible_share(self.posterior, survey))
        self._divide(survey)
        self.options: list[list[Option]] = [[] for _ in self.posterior.edges[1:]]

    def run(self, rng: np.random.Generator) -> Ensemble:
        """Settle the spins first, and then look for doublets and weak levels until nothing is gained."""
        if len(self.prior.groups) > 1:
            self._pass(None, rng)
        for _ in range(_MAX_PASSES):
            self._reweight(rescale=True)
            before = self._score(self.best)
            ensemble = self._pass(self._placed(scan(self.posterior, self.best).peaks(_POSSIBLE, 2)), rng)
            if self._score(self.best) < before + _SETTLED:
                break
        return ensemble

    def _pass(self, births: Levels | None, rng: np.random.Generator) -> Ensemble:
        """Explore each region, the strongest first, and move to the best combination of their options."""
        levels = self.best.levels
        for region in np.argsort(-np.bincount(levels["region"], levels["neutron_width"], len(self.options))):
            self.options[region] = plausible(self._explore(int(region), births))
            self.best = self.options[region][0].mode
        ensemble = Ensemble(self.posterior, self.spacing, list(self.options), self.best.nuisance)
        ensemble.draw(10 if births is None else 30, rng, temperature=1.5)
        self.best = ensemble.modes[ensemble.best]
        return ensemble

    def _grow(self) -> Scan:
        """Add every level that the data plainly demand, the strongest first. Returns the last scan."""
        for _ in range(_MAX_ROUNDS):
            survey = scan(self.posterior, self.best)
            new = survey.peaks(max(_SURE, survey.best / 4), _APART)
            if not len(new):
                break
            grown = self.posterior.climb(np.concatenate([self.best.levels, new]), self.best.nuisance)
            if grown.cost > self.best.cost - _SURE**2 / 2:
                break
            self.best = grown
            self._reweight(rescale=False)
        return survey

    def _reweight(self, rescale: bool) -> None:
        problem = reweighted(self.posterior.problem, self.prior.ladder(self.best.levels), self.best.nuisance, rescale)
        self.posterior = replace(self.posterior, problem=problem)
        self.best = self.posterior.climb(self.best.levels, self.best.nuisance)

    def _divide(self, survey: Scan) -> None:
        """Cut the range midway between levels, or possible levels, that are well apart."""
        sites = np.sort(np.concatenate([self.best.levels, survey.peaks(_POSSIBLE, 2)]), order="energy")
        energy, reach = sites["energy"], self.posterior.reach(sites)
        cuts = ((energy[1:] + energy[:-1]) / 2)[np.diff(energy) > _APART * np.minimum(reach[1:], reach[:-1])]
        self.posterior = replace(self.posterior, edges=np.insert(self.posterior.edges, 1, cuts))
        self.best = replace(self.best, levels=self._placed(self.best.levels))

    def _placed(self, levels: Levels) -> Levels:
        levels = levels.copy()
        levels["region"] = np.searchsorted(self.posterior.edges[1:-1], levels["energy"])
        return levels

    def _explore(self, region: int, births: Levels | None) -> list[Option]:
        """Refit the region's known options and vary the best of them. Without `births`, add no levels."""
        options = [Option(region, self.best, self._score(self.best))]
        for known in self.options[region]:
            option = options[0] if known.same_as(options[0]) else self._try(options, known.levels, np.inf)
            option.varied, option.split = option.varied or known.varied, option.split or known.split
        for _ in range(self._effort):
            options.sort(key=lambda option: -option.score)
            pending = [option for option in options if option.score > options[0].score - _PROMISING]
            option = next((o for o in pending if not o.varied or (births is not None and o is pending[0] and not o.split)), None)
            if option is None:
                break
            ceiling = options[0].mode.cost + _HOPELESS
            if not option.varied:
                option.varied = True
                for start in moves.spin_changes(self.prior, option.levels):
                    self._try(options, start, np.inf if start["group"][start["neutron_width"].argmax()] != option.spin and option is options[0] else ceiling)
                for start in moves.removals(option.levels, self.posterior.reach(option.levels)):
                    self._try(options, start, ceiling)
            elif births is not None:
                option.split = True
                for start in self._additions(option, births[births["region"] == region]):
                    self._try(options, start, ceiling)
        return options

    def _additions(self, option: Option, births: Levels) -> Iterator[Levels]:
        levels, reach = option.levels, self.posterior.reach(option.levels)
        for birth in births:
            if (np.abs(levels["energy"] - birth["energy"]) > reach).all():
                yield np.append(levels, birth)
        for index in np.flatnonzero(option.errors[:, 1] < 0.25):
            yield from moves.splits(self.prior, levels, index, reach[index])

    def _try(self, options: list[Option], start: Levels, ceiling: float) -> Option:
        """Climb from the best mode with one region's levels replaced, and list the result if it is new."""
        region, levels = options[0].region, self.best.levels
        mode = self.posterior.climb(np.append(levels[levels["region"] != region], start), self.best.nuisance, ceiling)
        option = Option(region, mode, self._score(mode))
        for index, twin in enumerate(options):
            if option.same_as(twin):
                if mode.cost < twin.mode.cost - 0.3:
                    options[index] = replace(twin, mode=mode, score=option.score)
                return options[index]
        options.append(option)
        return option

    def _score(self, mode: Mode) -> float:
        return mode.evidence + self.spacing.log_density(mode.levels)
