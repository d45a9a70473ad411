"""The posterior over combinations of the regions' options.

Levels of one spin interfere even when far apart, so the regions are coupled like spins in a magnet. There are
too many combinations to fit. A regression on those that were fitted, with a term for each option and one for
each pair of regions, predicts the evidence of the rest and proposes which to fit next.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance import Floats
from reference_impls.resonance.ladder_bayes.model.anchor import Anchor
from reference_impls.resonance.ladder_bayes.model.mixtures import normalised, resample
from reference_impls.resonance.ladder_bayes.model.posterior import LadderMode, LadderPosterior
from reference_impls.resonance.ladder_bayes.model.prior import SpacingPrior

from .options import Option, rival

Choices = NDArray[np.intp]  # a row for each ladder, with the index of its option in each region

_PARTICLES = 500
_CLEAR = 0.2  # a region whose Γn are known less well than this is hardly coupled
_COUPLED = 6  # the strongest regions are fitted in all pairs, the others only with their neighbours
_MISFIT = 0.3  # of the regression, in log evidence, near the best combination
# Beyond this fall in log probability it grows, by itself for each such fall.
_NEAR, _MISFIT_DOUBLES = 5.0, 2.0
_BATCH, _MAX_BATCHES = 4, 5
_GUESSES, _AVERAGED = 3, 8  # draws of the regression for a round of proposals, and for the marginals
_EXPLORATION = 1.5  # the temperature of the proposals while the regression learns
_PREDICTED = 1.5  # it has learnt when it misses no log evidence of a batch by more
_MAX_REDRAWS, _EFFICIENT = 3, 0.7  # draws are repeated until their effective number is this share of all
_HOPELESS = 60.0  # the rise in cost at which a combination's fit is given up
_LOCAL_WEIGHT = 3.0  # of the regions' own probabilities against the whole's, in choosing the representative
_LEAST_PROBABILITY = 1e-9
# The regression's prior, Eq. 11, in log evidence.
_OPTION_SPREAD, _OPTION_SHARE = 0.5, 0.1
_STRONG_STAKE, _LEAST_STRENGTH = 3.0, 0.01


class Ensemble:
    """`options[r][0]` is the best option of region r while the others are at theirs."""

    def __init__(
        self, posterior: LadderPosterior, spacing: SpacingPrior, options: list[list[Option]], anchor: Anchor
    ) -> None:
        self.posterior, self.spacing, self.options, self.anchor = posterior, spacing, options, anchor
        self._modes: dict[tuple[int, ...], LadderMode] = {}
        self._scores: dict[tuple[int, ...], float] = {}
        self._strength = np.array([posterior.prior.strength(region[0].levels).sum() for region in options])
        self._spins = [np.array([self._polarisation(option) for option in region]) for region in options]
        self._offsets = np.cumsum([0, *map(len, options)])
        self._pairs = np.triu_indices(len(options), 1)
        self._fit(self._design())

    def learn(self, rng: np.random.Generator) -> LadderMode:
        """Fit the regression's proposals until it predicts them. Returns the most probable mode so far."""
        for _ in range(_MAX_BATCHES):
            surprises = [self._propose(_BATCH, rng, _EXPLORATION, doubt=1)[1] for _ in range(_GUESSES)]
            if np.abs(surprises).max() < _PREDICTED:
                break
        return self._modes[max(self._scores, key=self._scores.__getitem__)]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[list[LadderMode], Floats]:
        """Modes drawn by the regression, with the importance weights that correct for its errors."""
        for _ in range(_MAX_REDRAWS):
            modes, surprise = self._propose(count, rng)
            weights = normalised(surprise)
            if 1 / (weights @ weights) > _EFFICIENT * count:
                break
        return modes, weights

    def marginals(self, rng: np.random.Generator) -> list[Floats]:
        """The probability of each option of each region, with the regression's own uncertainty."""
        mean, root = self._regress()
        noise = rng.standard_normal((_AVERAGED // 2, len(mean)))
        parts = [self._particles(mean + root @ each, rng) for each in (*noise, *-noise)]
        choices, probabilities = map(np.concatenate, zip(*parts, strict=True))
        probabilities /= _AVERAGED
        return [
            probabilities @ (column[:, None] == np.arange(len(region)))
            for column, region in zip(choices.T, self.options, strict=True)
        ]

    def representative(self, marginals: list[Floats]) -> LadderMode:
        """The fitted mode that is most probable both as a whole and region by region."""
        merit = np.array(list(self._scores.values()))
        for probabilities, column in zip(marginals, np.transpose(list(self._modes)), strict=True):
            merit += _LOCAL_WEIGHT * np.log(probabilities[column] + _LEAST_PROBABILITY)
        return list(self._modes.values())[merit.argmax()]

    def _fit(self, choices: Iterable[Iterable[int]], patience: float = np.inf) -> None:
        for choice in map(tuple, choices):
            if choice not in self._modes:
                changed = {region: self.options[region][i].levels for region, i in enumerate(choice) if i}
                start = np.concatenate([self.anchor.levels[:0], *changed.values()])
                best = min((mode.cost for mode in self._modes.values()), default=np.inf)
                mode = self.posterior.find_variant(self.anchor, changed, start, best, patience, loose=True)
                self._modes[choice] = mode
                self._scores[choice] = mode.evidence + self.spacing.log_density(mode.levels)

    def _propose(
        self, count: int, rng: np.random.Generator, temperature: float = 1.0, doubt: float = 0.0
    ) -> tuple[list[LadderMode], Floats]:
        """Draw combinations and fit them. Returns their modes, and how far each beat its predicted evidence.

        With `doubt`, the regression's coefficients are themselves drawn, which tries what it is unsure of.
        """
        coefficients, root = self._regress()
        choices, probabilities = self._particles(
            coefficients + doubt * root @ rng.standard_normal(len(root)), rng
        )
        # Sorting by the strongest regions stratifies the draws where they matter.
        order = np.lexsort(choices.T[np.argsort(self._strength)])
        drawn = choices[order[resample(probabilities[order] ** (1 / temperature), count, rng)]]
        self._fit(drawn.tolist(), _HOPELESS)
        modes = [self._modes[tuple(choice)] for choice in drawn.tolist()]
        return modes, self._evidence(modes) - self._features(drawn) @ coefficients

    def _design(self) -> Iterator[list[int]]:
        """The combinations that show the couplings: the spins of pairs of regions changed, and of whole runs."""
        rivals = [rival(region) for region in self.options]
        clearness = [region[0].errors[:, 1].min(initial=np.inf) for region in self.options]
        regions = [r for r in np.flatnonzero(rivals).tolist() if clearness[r] < _CLEAR]
        strongest = sorted(regions, key=lambda region: -self._strength[region])[:_COUPLED]
        runs = []
        for cut in range(len(regions)):
            runs += [regions[:cut], regions[cut:], regions[cut : cut + 2]]
        for changed in [[], *runs, *combinations(strongest, 2)]:
            yield [index if region in changed else 0 for region, index in enumerate(rivals)]
        # Among many groups, two regions may prefer each other's to their next best.
        for first, second in combinations(strongest, 2):
            own, theirs = ([option.spin for option in self.options[region]] for region in (first, second))
            if theirs[0] in own and own[0] in theirs:
                swapped = {first: own.index(theirs[0]), second: theirs.index(own[0])}
                yield [swapped.get(region, 0) for region in range(len(rivals))]

    def _polarisation(self, option: Option) -> Floats:
        """Each group's share of the option's strength, less an even share."""
        groups, levels = len(self.posterior.prior.groups), option.levels
        strength = np.bincount(levels["group"], self.posterior.prior.strength(levels), groups)
        return (strength - strength.mean()) / (strength.sum() or 1)

    def _features(self, choices: Choices) -> Floats:
        """Eq. 10: each combination's options, and how each pair of regions has turned from the first ones."""
        single = np.zeros((len(choices), self._offsets[-1]))
        np.put_along_axis(single, choices + self._offsets[:-1], 1, axis=1)
        turns = np.stack(
            [spins[c] - spins[0] for spins, c in zip(self._spins, choices.T, strict=True)], axis=1
        )
        return np.hstack([single, (turns[:, self._pairs[0]] * turns[:, self._pairs[1]]).sum(axis=2)])

    def _evidence(self, modes: Iterable[LadderMode]) -> Floats:
        """Log evidences, counted from that of the first options."""
        return np.array([mode.evidence for mode in modes]) - self._modes[(0,) * len(self.options)].evidence

    def _regress(self) -> tuple[Floats, Floats]:
        """Bayesian linear regression, whose prior (Eq. 11) is the evidence that the search found for each option.

        Returns the coefficients, and a square root of their covariance.
        """
        expected = [
            option.mode.evidence - region[0].mode.evidence for region in self.options for option in region
        ]
        # Regions can be coupled as strongly as each holds to its spin, and strong ones whatever they hold.
        relative = self._strength / (self._strength.max() or 1) + _LEAST_STRENGTH
        stake = _STRONG_STAKE * relative + [
            region[0].score - region[rival(region)].score for region in self.options
        ]
        coupling = np.sqrt(np.outer(stake, stake))[self._pairs]
        mean = np.concatenate([expected, np.zeros(len(coupling))])
        spread = np.concatenate([_OPTION_SPREAD + _OPTION_SHARE * np.abs(expected), coupling])

        scores = np.array(list(self._scores.values()))
        misfit = _MISFIT * (1 + np.maximum(scores.max() - scores - _NEAR, 0) / _MISFIT_DOUBLES)
        features = self._features(np.array(list(self._modes)))
        design = features * spread / misfit[:, None]
        target = (self._evidence(self._modes.values()) - features @ mean) / misfit
        root = np.linalg.inv(np.linalg.cholesky(design.T @ design + np.eye(len(mean)))).T
        return mean + spread * (root @ (target @ design @ root)), spread[:, None] * root

    def _particles(self, coefficients: Floats, rng: np.random.Generator) -> tuple[Choices, Floats]:
        """Combinations and their probabilities, built region by region, with the spacing prior."""
        coupling = np.zeros((len(self.options),) * 2)
        coupling[self._pairs] = coefficients[self._offsets[-1] :]
        # Regions not yet reached count as unpolarised, lest their first options decide too early.
        bias = (coupling + coupling.T) @ np.array([spins[0] for spins in self._spins])
        choices, log_weight, last = np.empty((1, 0), np.intp), np.zeros(1), self.spacing.start()
        for region, options in enumerate(self.options):
            if len(choices) > _PARTICLES:
                kept, counts = np.unique(
                    resample(normalised(log_weight), _PARTICLES, rng), return_counts=True
                )
                choices, log_weight, last = choices[kept], np.log(counts), last[kept]
            field = (
                sum(coupling[r, region] * self._spins[r][c] for r, c in enumerate(choices.T)) - bias[region]
            )
            gains, lasts = zip(*(self.spacing.extend(last, option.levels) for option in options), strict=True)
            own = coefficients[self._offsets[region] : self._offsets[region + 1], None]
            log_weight = (log_weight + gains + own + self._spins[region] @ np.atleast_2d(field).T).ravel()
            index = np.arange(len(options)).repeat(len(choices))
            choices = np.column_stack([np.tile(choices, (len(options), 1)), index])
            last = np.concatenate(lasts)
        return choices, normalised(log_weight + self.spacing.close(last))
