"""Finding the modes of the posterior.

Levels that overlap form a region. The search lists each region's options while the other regions stay at their
best, which takes a sum of fits and not a product. The ensemble then weighs the combinations.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reference_impls.resonance.ladder_bayes.model.anchor import Anchor
from reference_impls.resonance.ladder_bayes.model.learning import informed
from reference_impls.resonance.ladder_bayes.model.posterior import LadderMode, LadderPosterior
from reference_impls.resonance.ladder_bayes.model.prior import FAR, VARIED, Levels, SpacingPrior

from . import moves
from .ensemble import Ensemble
from .options import Option, leading_group, plausible
from .scan import LevelScan, invisible_share, scan

_SURE, _POSSIBLE = 4.0, 2.0  # significances of a new level, in σ
_HELPS = 12.0  # the fall in cost for which new levels are kept
_BESIDE, _DWARFS = 3.0, 2.0  # in reaches; and a factor on a significance
_APART = 5.0  # levels this many times their reach apart are added together
_CLEAR = 0.25  # a level whose Γn is known better than this may be a doublet
_PLAIN = 0.1  # and one whose Γn is known better than this cannot be removed
_HOPELESS = 14.0  # the rise in cost at which a fit is given up
_PROMISING = 3.0  # the fall in log probability within which an option is varied further
_SETTLED = 5.0  # a pass that gains less log probability than this is the last
_CROWDED = 3  # times the expected number of levels, and a few: more would only imitate some flaw
# A region with more options than this varies only its best, and that only if it gains more than a tie.
_OPTIONS_A_ROUND, _TIE = 4, 1.0
_POOR = 1.5  # χ² a point, beyond which a doublet must be missing before any spin can be judged
_BROADENED = 2.0  # the factor on a width beyond which the steps of its fit were too small
_GROWING, _FINAL = 5.0, 0.2  # the gain in cost at which a fit ends while levels are being added, and later
_MAX_ROUNDS, _MAX_PASSES = 30, 4
_DISTINCT = 2.0  # weak levels are tried this many times their reach apart
_DOMINANT = 4.0  # a peak of the scan this many times below the highest may be that one's wing
_BETTER = 0.3  # the fall in cost for which an option is replaced by its twin: more than a fit's tolerance


class Search:
    """Grows a first ladder when it is made. `effort` bounds the rounds of variations of a region in one pass."""

    def __init__(self, posterior: LadderPosterior, effort: int) -> None:
        self.posterior, self.prior, self._effort = posterior, posterior.prior, effort
        self.best = posterior.without_levels()
        self.reweight(settled=False)
        self.survey = self._grow()
        self.spacing = SpacingPrior(
            self.prior.data.window, self.prior.spacing, invisible_share(self.posterior, self.survey)
        )

    def settle_spins(self, rng: np.random.Generator) -> None:
        """A first pass, which adds levels only if the fit is poor."""
        self.best = self.posterior.refitted(self.best)
        if self.posterior.misfit > _POOR:
            self._pass(self._births(), rng)
            self.reweight(settled=False)
        elif len(self.prior.groups) > 1 or self.prior.channels:
            self._pass(None, rng)

    def run(self, rng: np.random.Generator) -> Ensemble:
        """Look for doublets and weak levels, until a pass gains little."""
        for _ in range(_MAX_PASSES):
            self.reweight(settled=True)
            before = self._score(self.best)
            ensemble = self._pass(self._births(), rng)
            if self._score(self.best) < before + _SETTLED:
                break
        return ensemble

    def log_probability(self) -> float:
        """That of the best mode, in a form that can be compared with another search's of the same points."""
        widths = self.posterior.doubts.widths, *(each.covariance.statistical for each in self.posterior.noise)
        sharing = sum(np.linalg.slogdet(each.whiteners)[1].sum() for each in self.posterior.problem.shared)
        return self._score(self.best) - sum(np.log(each).sum() for each in widths) + sharing

    def _near(self) -> Levels:
        """The best mode's levels, without the stand-ins."""
        return self.best.levels[self.best.levels["region"] != FAR]

    def _births(self) -> Levels:
        self.survey = scan(self.posterior, self.best)
        return self.survey.peaks(_POSSIBLE, _DISTINCT)

    def _grow(self) -> LevelScan:
        """Add every level that the data plainly demand, the strongest first. Returns the last scan."""
        for _ in range(_MAX_ROUNDS):
            survey = scan(self.posterior, self.best)
            has_grown, misfit = any(map(self._adopt, self._candidates(survey))), self.posterior.misfit
            if has_grown or misfit > _POOR:
                self.reweight(settled=False)
            if not has_grown and self.posterior.misfit > misfit / _POOR:
                break
            if len(self._near()) > _CROWDED * (self.prior.expected + _CROWDED):
                break
        return survey

    def _candidates(self, survey: LevelScan) -> Iterator[Levels]:
        """Sets of new levels, to be tried in turn."""
        # What is left beside a level is more likely its wrong spin or shape, which the passes will try. But where
        # that dwarfs all else, weak levels elsewhere would only make up for it.
        distance = np.abs(survey.probes["energy"][:, None] - self._near()["energy"]).min(
            axis=1, initial=np.inf
        )
        clear = replace(survey, error=np.where(distance > _BESIDE * survey.reach, survey.error, np.inf))
        highest = survey.significance.max()
        if highest > _DWARFS * max(clear.significance.max(), _SURE):
            yield survey.peaks(highest, _APART)
        survey, highest = clear, clear.significance.max()
        strongest, every = (survey.peaks(least, _APART) for least in (max(_SURE, highest / _DOMINANT), _SURE))
        if len(strongest):
            yield strongest
        if len(every) > len(strongest):
            yield every
        if self.posterior.misfit > _POOR and highest > 0:  # a narrow probe sees little of a broad level
            yield survey.peaks(highest, _APART)

    def _adopt(self, births: Levels) -> bool:
        """Adopt these levels if they help."""
        levels = self.best.levels
        for birth in births:
            levels = np.append(levels, self._sized(levels, birth))
        grown = self._settled(levels)
        helps = grown.cost < self.best.cost - _HELPS
        if helps:
            self.best = grown
        return helps

    def _sized(self, levels: Levels, birth: np.void) -> np.void:
        """The new level, or a broad one in its place if that fits better: the scan knows only narrow ones."""
        trials = np.append(birth, moves.broadenings(self.prior, birth))
        if len(trials) == 1:
            return birth
        problem, misfits = self.posterior.problem.holding(np.zeros_like(self.best.nuisance)), []
        for trial in trials:
            ladder = self.prior.ladder(np.append(levels, trial))
            misfits.append(np.sum(problem.linearise(ladder[:0], None, VARIED, ladder)[0] ** 2))
        return trials[np.argmin(misfits)]

    def _settled(self, levels: Levels) -> LadderMode:
        """Fit again while levels broaden: steps are scaled to the start, and a broad level starts narrow."""
        origin = np.zeros_like(self.best.nuisance)
        # Nuisances that were fitted without any level mean nothing.
        best = self.best if len(self._near()) else replace(self.best, nuisance=origin)
        anchor = self.posterior.anchored(best, origin)
        for _ in range(_MAX_ROUNDS):
            start = np.sort(levels, order="energy")
            mode = self.posterior.find_whole(anchor, start, anchor.nuisance, _GROWING)
            levels = mode.levels
            if (
                levels["neutron_width"] < _BROADENED * (start["neutron_width"] + self.prior.reach(start))
            ).all():
                break
        return mode

    def reweight(self, settled: bool) -> None:
        """Learn from the best mode what the description is worth, and find that mode again."""
        self.posterior = informed(self.posterior, self.best, settled)
        self.best = self.posterior.refitted(self.best, _FINAL if settled else _GROWING)

    def _pass(self, births: Levels | None, rng: np.random.Generator) -> Ensemble:
        """Explore each region, the strongest first, and move to the best combination of their options.

        `births` are the weak levels to try. Without them, the pass adds no levels at all.
        """
        sites = self._near() if births is None else np.append(self._near(), births)
        self.posterior = self.posterior.divided(sites)
        self.best = replace(self.best, levels=self.posterior.placed(self.best.levels))
        levels, options = self._near(), {}
        strength = np.bincount(levels["region"], self.prior.strength(levels), len(self.posterior.edges) - 1)
        frozen = self.best.nuisance
        anchor = self.posterior.anchored(self.best, frozen)
        for region in np.argsort(-strength).tolist():
            options[region] = plausible(self._explore(anchor, region, births))
            if (leader := options[region][0].mode) is not self.best:
                self.best = self.posterior.refitted(leader)
                anchor = self.posterior.anchored(self.best, frozen)
        ensemble = Ensemble(self.posterior, self.spacing, [options[r] for r in sorted(options)], anchor)
        self.best = self.posterior.refitted(ensemble.learn(rng))
        return ensemble

    def _explore(self, anchor: Anchor, region: int, births: Levels | None) -> list[Option]:
        """Vary the spins of each promising option and remove its levels; add levels to the best one."""
        options = [Option(region, self.best, self._score(self.best), self.prior)]
        for _ in range(self._effort):
            options.sort(key=lambda option: -option.score)
            leader, is_crowded = options[0], len(options) > _OPTIONS_A_ROUND * self._effort
            if is_crowded:
                leader = next((o for o in options if o.varied and o.score > leader.score - _TIE), leader)
            if births is not None and leader.varied and not leader.extended:
                leader.extended = True
                for start in self._additions(leader, births):
                    self._try(anchor, options, start, _HOPELESS)
                for start in moves.beyond_edges(self.prior, leader.levels):
                    self._try(anchor, options, start, np.inf, loose=True)
                continue
            candidates = [leader] if is_crowded else options
            promising = (o for o in candidates if o.score > leader.score - _PROMISING)
            if (option := next((o for o in promising if not o.varied), None)) is None:
                break
            option.varied = True
            for start in moves.spin_changes(self.prior, option.levels):
                # The ensemble needs a rival to the leader's spin, however poor it is beside these neighbours.
                wanted = option is leader and leading_group(self.prior, start) != leader.spin
                self._try(anchor, options, start, np.inf if wanted else _HOPELESS, loose=True)
            for start in (
                *moves.removals(self.prior, option.levels, option.errors[:, 1] > _PLAIN),
                *moves.sign_changes(option.levels),
            ):
                self._try(anchor, options, start, _HOPELESS)
        return options

    def _additions(self, option: Option, births: Levels) -> Iterator[Levels]:
        levels, births = option.levels, self.posterior.placed(births)
        for birth in births[births["region"] == option.region]:
            if (np.abs(levels["energy"] - birth["energy"]) > self.prior.reach(levels)).all():
                yield np.append(levels, birth)
        for index in np.flatnonzero(option.errors[:, 1] < _CLEAR).tolist():
            yield from moves.splits(self.prior, levels, index)

    def _try(
        self, anchor: Anchor, options: list[Option], start: Levels, patience: float, loose: bool = False
    ) -> None:
        """Fit from the best mode with one region's levels replaced, and list the result if it is new."""
        region, best = options[0].region, options[0].mode.cost
        if patience < np.inf and any(o.mode.cost < best + patience and o.is_near(start) for o in options):
            return
        mode = self.posterior.find_variant(anchor, [region], start, best, patience, loose)
        option = Option(region, mode, self._score(mode), self.prior)
        twin = next((index for index, other in enumerate(options) if option.same_as(other)), None)
        if twin is None:
            options.append(option)
        elif mode.cost < options[twin].mode.cost - _BETTER:
            options[twin] = replace(options[twin], mode=mode, score=option.score)

    def _score(self, mode: LadderMode) -> float:
        return mode.evidence + self.spacing.log_density(mode.levels)
