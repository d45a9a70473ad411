"""The data's residuals as a function of some levels, with everything else taken as linear about one mode.

A search varies a few levels at a time, while the rest, and the nuisances, only give way a little. So the model
needs derivatives by those few alone, and the data's many rows shrink to about one for each parameter.
"""

from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance import Floats, Ladder, LeastSquares

from .prior import VARIED, LevelPrior, Levels

# The data's residuals, and their Jacobian in the columns of `LeastSquares.layout`, given levels and nuisances.
Misfit = Callable[[Levels, Floats], tuple[Floats, Floats]]

_NO_LEVELS = Ladder.empty()
_JITTER, _TINY = 1e-9, 1e-30  # keep a Gram matrix positive where columns repeat or vanish


def exact_misfit(problem: LeastSquares, prior: LevelPrior) -> Misfit:
    """The one that takes nothing as linear."""
    points = sum(len(measurement.value) for measurement in problem.data.measurements)

    def misfit(levels: Levels, nuisance: Floats) -> tuple[Floats, Floats]:
        residuals, jacobian = problem.linearise(prior.ladder(levels), nuisance, VARIED)
        return residuals[:points], jacobian[:points]

    return misfit


class Anchor:
    """Eq. 18, about these levels and nuisances. The problem `frozen` holds those, or others near them."""

    def __init__(
        self, problem: LeastSquares, frozen: LeastSquares, prior: LevelPrior, levels: Levels, nuisance: Floats
    ) -> None:
        self.levels, self.nuisance = levels, nuisance
        self._problem, self._frozen, self._prior = problem, frozen, prior
        ladder = prior.ladder(levels)
        self._layout = problem.layout(ladder, VARIED)
        residuals, jacobian = exact_misfit(problem, prior)(levels, nuisance)
        self._basis, self._slopes = np.linalg.qr(jacobian)
        self._by_nuisances = jacobian[:, self._layout.nuisance_columns]
        self._correction = np.zeros(len(residuals))
        self._correction = residuals - self.residuals(levels, nuisance)

    def residuals(self, levels: Levels, nuisance: Floats) -> Floats:
        """The data's, with only the nuisances taken as linear."""
        exact = self._frozen.linearise(_NO_LEVELS, None, VARIED, self._prior.ladder(levels))[0]
        return exact + self._correction + self._by_nuisances @ (nuisance - self.nuisance)

    def replacing(
        self, regions: Collection[int], start: Levels, loose: bool = False
    ) -> tuple[Levels, Misfit, NDArray[np.bool_]]:
        """All levels, ascending, with `start` in place of those of these regions; their misfit; and its exact columns.

        Levels outside the window are `loose`, and so exact too, where spins change: they give way far, and how they
        act depends on the spins inside.
        """
        prior = self._prior
        is_kept = np.array([region not in regions for region in self.levels["region"].tolist()], bool)
        if loose:
            low, high = prior.data.window
            is_loose = is_kept & ((self.levels["energy"] < low) | (self.levels["energy"] > high))
            start, is_kept = np.append(start, self.levels[is_loose]), is_kept & ~is_loose
        (kept,) = is_kept.nonzero()
        levels = np.concatenate([start, self.levels[kept]])
        order = np.argsort(levels["energy"], kind="stable")
        levels, (active, passive) = levels[order], np.split(np.argsort(order), [len(start)])

        ladder, rank = prior.ladder(levels), len(self._slopes)
        layout = self._problem.layout(ladder, VARIED)
        exact, nuisances = layout.of_levels(active), np.arange(len(self.nuisance))
        linear = np.append(layout.of_levels(passive), layout.nuisance_columns.start + nuisances)
        slopes = self._slopes[
            :, np.append(self._layout.of_levels(kept), self._layout.nuisance_columns.start + nuisances)
        ]
        origin = np.append(prior.parameters(self.levels[kept]), self.nuisance)
        held = prior.ladder(self.levels[kept])

        def misfit(levels: Levels, nuisance: Floats) -> tuple[Floats, Floats]:
            residuals, own = self._frozen.linearise(prior.ladder(levels[active]), None, VARIED, held)
            rows = self._compressed(np.vstack([own.T, residuals + self._correction]))
            jacobian = np.zeros((rows.shape[1], layout.size), order="F")
            jacobian[:, exact], jacobian[:rank, linear] = rows[:-1].T, slopes
            rows[-1, :rank] += slopes @ (np.append(prior.parameters(levels[passive]), nuisance) - origin)
            return rows[-1], jacobian

        return levels, misfit, np.bincount(exact, minlength=layout.size) > 0

    def _compressed(self, vectors: Floats) -> Floats:
        """Short vectors with the same products, among themselves and with the anchor's columns."""
        inside = vectors @ self._basis
        beyond = vectors - inside @ self._basis.T
        gram = beyond @ beyond.T
        gram.flat[:: len(gram) + 1] += _JITTER * gram.diagonal() + _TINY
        return np.hstack([inside, np.linalg.cholesky(gram)])
