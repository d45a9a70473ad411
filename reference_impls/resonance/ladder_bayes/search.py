"""Finding the modes of the posterior.

Levels that overlap form a region. The search lists each region's options while the other regions stay at their
best, which takes a sum of fits and not a product. The ensemble then weighs the combinations.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmark_suite.resonance import LeastSquares

from . import moves
from .ensemble import Ensemble
from .noise import reweighted
from .options import Option, leading_group, plausible
from .posterior import LadderMode, LadderPosterior
from .prior import LevelPrior, Levels, SpacingPrior
from .scan import LevelScan, invisible_share, scan

_SURE, _POSSIBLE = 4.0, 2.0  # significances of a new level, in σ
_APART = 5.0  # levels this many times their reach apart are in different regions
_CLEAR = 0.25  # a level whose Γn is known better than this may be a doublet
_HOPELESS = 14.0  # the rise in cost at which a fit is given up
_PROMISING = 3.0  # the fall in log probability within which an option is varied further
_SETTLED = 5.0  # a pass that gains less log probability than this is the last
_MAX_ROUNDS, _MAX_PASSES = 30, 4
_DISTINCT = 2.0  # weak levels are tried this many times their reach apart
_DOMINANT = 4.0  # a peak of the scan this many times below the highest may be that one's wing
_BETTER = 0.3  # the fall in cost for which an option is replaced by its twin: more than a fit's tolerance


class Search:
    """Grows a first ladder when it is made. `effort` bounds the rounds of variations of a region in one pass."""

    def __init__(self, problem: LeastSquares, prior: LevelPrior, effort: int) -> None:
        self.prior, self._effort = prior, effort
        self.posterior = LadderPosterior(problem, prior, np.array(problem.data.level_range))
        self.best = self.posterior.find_mode(np.empty(0, prior.dtype), np.zeros(len(problem.nuisances)))
        survey = self._grow()
        self.spacing = SpacingPrior(
            problem.data.window, prior.spacing, invisible_share(self.posterior, survey)
        )

    def run(self, rng: np.random.Generator) -> Ensemble:
        """Settle the spins first. Then look for doublets and weak levels, until a pass gains little."""
        if len(self.prior.groups) > 1 or self.prior.channels:
            self._pass(None, rng)
        for _ in range(_MAX_PASSES):
            self._reweight(rescale=True)
            before = self._score(self.best)
            ensemble = self._pass(scan(self.posterior, self.best).peaks(_POSSIBLE, _DISTINCT), rng)
            if self._score(self.best) < before + _SETTLED:
                break
        return ensemble

    def _grow(self) -> LevelScan:
        """Add every level that the data plainly demand, the strongest first. Returns the last scan."""
        for _ in range(_MAX_ROUNDS):
            survey = scan(self.posterior, self.best)
            strongest = survey.peaks(max(_SURE, survey.significance.max() / _DOMINANT), _APART)
            every = survey.peaks(_SURE, _APART)
            if not (self._adopt(strongest) or (len(every) > len(strongest) and self._adopt(every))):
                break
            self._reweight(rescale=False)
        return survey

    def _adopt(self, births: Levels) -> bool:
        """Adopt these levels if they help."""
        if not len(births):
            return False
        levels = self.best.levels
        for birth in births:
            levels = np.append(levels, self._sized(levels, birth))
        grown = self._settled(levels)
        helps = grown.cost < self.best.cost - _SURE**2 / 2
        if helps:
            self.best = grown
        return helps

    def _sized(self, levels: Levels, birth: np.void) -> np.void:
        """The new level, or a broad one in its place if that fits better: the scan knows only narrow ones."""
        trials = np.append(birth, moves.broadenings(self.prior, birth))
        if len(trials) == 1:
            return birth
        ladders = (self.prior.ladder(np.append(levels, trial)) for trial in trials)
        misfits = [self.posterior.problem.residuals(ladder, self.best.nuisance) for ladder in ladders]
        return trials[np.square(misfits).sum(axis=1).argmin()]

    def _settled(self, levels: Levels) -> LadderMode:
        """Fit again while that helps: steps are scaled to the start, and a broad level starts narrow."""
        mode = self.posterior.find_mode(levels, self.best.nuisance)
        for _ in range(_MAX_ROUNDS):
            before, mode = mode, self.posterior.find_mode(mode.levels, mode.nuisance)
            if mode.cost > before.cost - _SURE:
                break
        return mode

    def _reweight(self, rescale: bool) -> None:
        levels, nuisance = self.best.levels, self.best.nuisance
        problem = reweighted(self.posterior.problem, self.prior.ladder(levels), nuisance, rescale)
        self.posterior = replace(self.posterior, problem=problem)
        self.best = self.posterior.find_mode(levels, nuisance)

    def _pass(self, births: Levels | None, rng: np.random.Generator) -> Ensemble:
        """Explore each region, the strongest first, and move to the best combination of their options.

        `births` are the weak levels to try. Without them, the pass adds no levels at all.
        """
        self._divide(self.best.levels if births is None else np.append(self.best.levels, births))
        levels, options = self.best.levels, {}
        strength = np.bincount(levels["region"], self.prior.strength(levels), len(self.posterior.edges) - 1)
        for region in np.argsort(-strength).tolist():
            options[region] = plausible(self._explore(region, births))
            self.best = options[region][0].mode
        ensemble = Ensemble(
            self.posterior, self.spacing, [options[r] for r in sorted(options)], self.best.nuisance
        )
        self.best = ensemble.learn(rng)
        return ensemble

    def _divide(self, sites: Levels) -> None:
        """Cut the range into regions, midway between sites that are well apart."""
        sites = np.sort(sites, order="energy")
        energy, reach = sites["energy"], self.prior.reach(sites)
        cuts = ((energy[1:] + energy[:-1]) / 2)[np.diff(energy) > _APART * np.minimum(reach[1:], reach[:-1])]
        self.posterior = replace(self.posterior, edges=np.insert(self.posterior.edges[[0, -1]], 1, cuts))
        self.best = replace(self.best, levels=self._placed(self.best.levels))

    def _placed(self, levels: Levels) -> Levels:
        levels = levels.copy()
        levels["region"] = np.searchsorted(self.posterior.edges[1:-1], levels["energy"])
        return levels

    def _explore(self, region: int, births: Levels | None) -> list[Option]:
        """Vary the spins of each promising option and remove its levels; add levels to the best one."""
        options = [Option(region, self.best, self._score(self.best), self.prior)]
        for _ in range(self._effort):
            options.sort(key=lambda option: -option.score)
            leader = options[0]
            ceiling = leader.mode.cost + _HOPELESS
            if births is not None and leader.varied and not leader.extended:
                leader.extended = True
                for start in self._additions(leader, births):
                    self._try(options, start, ceiling)
                continue
            option = next((o for o in options if not o.varied and o.score > leader.score - _PROMISING), None)
            if option is None:
                break
            option.varied = True
            for start in moves.spin_changes(self.prior, option.levels):
                # The ensemble needs a rival to the leader's spin, however poor it is beside these neighbours.
                wanted = option is leader and leading_group(self.prior, start) != leader.spin
                self._try(options, start, np.inf if wanted else ceiling)
            for start in (*moves.removals(self.prior, option.levels), *moves.sign_changes(option.levels)):
                self._try(options, start, ceiling)
        return options

    def _additions(self, option: Option, births: Levels) -> Iterator[Levels]:
        levels, births = option.levels, self._placed(births)
        for birth in births[births["region"] == option.region]:
            if (np.abs(levels["energy"] - birth["energy"]) > self.prior.reach(levels)).all():
                yield np.append(levels, self._sized(self.best.levels, birth))
        for index in np.flatnonzero(option.errors[:, 1] < _CLEAR).tolist():
            yield from moves.splits(self.prior, levels, index)

    def _try(self, options: list[Option], start: Levels, ceiling: float) -> None:
        """Fit from the best mode with one region's levels replaced, and list the result if it is new."""
        region, levels = options[0].region, self.best.levels
        mode = self.posterior.find_mode(
            np.append(levels[levels["region"] != region], start), self.best.nuisance, ceiling
        )
        option = Option(region, mode, self._score(mode), self.prior)
        twin = next((index for index, other in enumerate(options) if option.same_as(other)), None)
        if twin is None:
            options.append(option)
        elif mode.cost < options[twin].mode.cost - _BETTER:
            options[twin] = replace(options[twin], mode=mode, score=option.score)

    def _score(self, mode: LadderMode) -> float:
        return mode.evidence + self.spacing.log_density(mode.levels)
