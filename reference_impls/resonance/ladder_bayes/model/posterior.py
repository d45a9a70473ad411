"""One mode of the posterior: its peak, its Gaussian approximation, and its evidence by Laplace's method.

Equation numbers are those of docs/methods/ladder-bayes.md.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance import (
    Floats,
    LeastSquares,
    ParameterLayout,
    Solution,
    levenberg_marquardt,
)

from .anchor import Anchor, Misfit, exact_misfit
from .doubts import Doubts
from .noise import Noise
from .prior import FAR, VARIED, LevelPrior, Levels, deviance

# Bounds, each far out in its prior's tail.
_MIN_AMPLITUDE, _MAX_AMPLITUDE = 1e-3, 8.0  # sqrt(Γn / its mean)
_MAX_LOG_CAPTURE = 3.0
_PINNED = 1e-4  # the share by which the energy of a stand-in may move
# The largest steps, within which the model stays near linear. An amplitude's is a share of itself, between limits.
_AMPLITUDE_SHARE, _LEAST_AMPLITUDE_STEP, _AMPLITUDE_STEP = 0.7, 0.02, 0.5
_LOG_CAPTURE_STEP, _FURTHER_STEP = 0.3, 0.4

# Levels this many times their reach apart are in different regions. Within one, the search lists too few combinations,
# which flatters the best.
_SEPARATE = 3.0

_ITERATIONS, _SETTLED = 25, 0.2  # the most steps to a mode, and the gain in cost at which it is reached
# That gain for a variant, and as a share of its cost beyond the best one's. A close rival is not hurried, since
# whatever its fit leaves undone counts as evidence against it.
_ROUGH, _ROUGH_SHARE, _CLOSE = 0.3, 0.15, 6.0
_OPTIMISM = 1.5  # all further steps are taken to gain at most this many times what the next one promises
_LAST_DAMPING = 5.0  # of the last step, which is taken without evaluating the model
_TRUSTED = 3.0  # times the tolerance, up to which it is
_LEAST_SPACING, _LEAST_INFORMATION = 1e-6, 1e-12  # keep logarithms and quotients finite

# Eq. 8: the peak density of ln Γn, and 2π for integrating over it and E.
_PER_LEVEL = -0.5 * np.log(2 * np.pi) - 0.5 + np.log(2 * np.pi)
_QUARTIC_STIFFNESS = 0.68  # Eq. 9: π / (2^(5/4) Γ(5/4))², from a Gaussian with the area of exp(-x⁴/2)


@dataclass(frozen=True, eq=False)
class LadderMode:
    """Ascending levels at a peak of the posterior.

    `cost` is the data's `chi2` with the priors' penalties. `evidence` is the log of the mode's mass, less the spacing
    prior. `jacobian` and `precision` have the columns of `layout`, but are in E, ln Γn and ln Γγ. The `normal_rows`
    of `residuals` and `jacobian` are those of `Doubts.normal_rows`. `gradient` is that of half the cost, in the same
    columns: a fit ends a little short of its peak.
    """

    levels: Levels
    nuisance: Floats
    cost: float
    chi2: float
    evidence: float
    layout: ParameterLayout
    residuals: Floats
    jacobian: Floats
    precision: Floats
    normal_rows: slice
    gradient: Floats

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.precision), float)

    @property
    def shortfall(self) -> Floats:
        """The step that is left to the peak: nothing beside the errors, but much to a very narrow prior."""
        return -self.covariance @ self.gradient

    @cached_property
    def errors(self) -> Floats:
        """A row for each level: the 1σ of E, ln Γn, ln Γγ and each further amplitude."""
        return np.sqrt(self.layout.by_level(np.diag(self.covariance))).T


@dataclass(frozen=True, eq=False)
class LadderPosterior:
    """The data and the widths' prior. A level stays between the `edges` (eV) of its region.

    `problem` has a rough model, whose errors are corrected at each reweighting by the `fine` one's values.
    """

    problem: LeastSquares
    prior: LevelPrior
    edges: Floats
    doubts: Doubts
    fine: LeastSquares
    noise: tuple[Noise, ...] = ()

    def divided(self, sites: Levels) -> LadderPosterior:
        """With the range cut into regions, midway between sites that are well apart."""
        sites = np.sort(sites, order="energy")
        energy, reach = sites["energy"], self.prior.reach(sites)
        is_apart = np.diff(energy) > _SEPARATE * np.minimum(reach[1:], reach[:-1])
        middles = (energy[1:] + energy[:-1]) / 2
        return replace(self, edges=np.insert(self.edges[[0, -1]], 1, middles[is_apart]))

    def placed(self, levels: Levels) -> Levels:
        """The levels, each in the region that holds its energy."""
        levels = levels.copy()
        regions = np.searchsorted(self.edges[1:-1], levels["energy"])
        levels["region"] = np.where(levels["region"] == FAR, FAR, regions)
        return levels

    def find_mode(self, levels: Levels, nuisance: Floats, tolerance: float = _SETTLED) -> LadderMode:
        """The mode nearest to this start, to within `tolerance` in cost."""
        cost = _Cost(self, np.sort(levels, order="energy"), nuisance, exact_misfit(self.problem, self.prior))
        return cost.descend(_Haste(tolerance, np.ones(cost.layout.size, bool)))

    def refitted(self, mode: LadderMode, tolerance: float = _SETTLED) -> LadderMode:
        """With nothing taken as linear. A variant's other levels may have moved too far for that."""
        return self.find_mode(mode.levels, mode.nuisance, tolerance)

    def doubted(self, mode: LadderMode) -> tuple[Floats, Floats]:
        """`Doubts.posterior` at a mode."""
        columns = np.r_[mode.layout.nuisance_columns, mode.layout.columns("capture_width")]
        peak = mode.nuisance + mode.shortfall[mode.layout.nuisance_columns]
        return self.doubts.posterior(self.prior, mode.levels, peak, mode.covariance[np.ix_(columns, columns)])

    def mean_capture(self, mode: LadderMode) -> tuple[float, float]:
        """The logarithm of the factor on the stated mean capture width, and its 1σ."""
        (mean, covariance), place, unit = self.doubted(mode), len(mode.nuisance), self.doubts.capture_error
        return unit * mean[place], unit * np.sqrt(covariance[place, place])

    def without_levels(self) -> LadderMode:
        return self.find_mode(self.prior.stand_ins(), np.zeros(len(self.problem.nuisances)), np.inf)

    @property
    def misfit(self) -> float:
        """χ² a point of the measurement that is fitted worst."""
        return max(each.scale for each in self.noise) ** 2

    def anchored(self, mode: LadderMode, frozen: Floats) -> Anchor:
        """The linear part is about the mode, and the rest holds the nuisances `frozen`, which may be a near mode's."""
        return Anchor(self.problem, self.problem.holding(frozen), self.prior, mode.levels, mode.nuisance)

    def find_variant(
        self,
        anchor: Anchor,
        regions: Collection[int],
        start: Levels,
        best: float,
        patience: float,
        loose: bool,
    ) -> LadderMode:
        """The mode nearest to the anchor with other levels in some regions.

        The further its cost is above the `best` so far, the rougher the fit. It is given up once the cost will clearly
        exceed that by `patience`.
        """
        levels, misfit, is_exact = anchor.replacing(regions, start, loose)
        return _Cost(self, levels, anchor.nuisance, misfit).descend(
            _Haste(_ROUGH, is_exact, best, best + patience)
        )

    def find_whole(
        self, anchor: Anchor, levels: Levels, nuisance: Floats, tolerance: float, noise: Floats | None = None
    ) -> LadderMode:
        """The mode nearest to this start, with only the nuisances taken as linear.

        With standard normal `noise` for its residuals to meet, it is a draw that follows any bend of the posterior.
        """
        levels, misfit, is_exact = anchor.replacing(range(FAR, len(self.edges)), levels)
        return _Cost(self, levels, nuisance, misfit, noise).descend(_Haste(tolerance, is_exact))


class _Haste(NamedTuple):
    """When a fit may end: `tolerance` in cost, which grows beyond the `best` so far. Only some parameters `bend`."""

    tolerance: float
    bend: NDArray[np.bool_]
    best: float = np.inf
    ceiling: float = np.inf

    def allowed(self, cost: float) -> float:
        return self.tolerance + _ROUGH_SHARE * max(cost - self.best - _CLOSE, 0)

    def hopeless(self, cost: float, gain: float) -> bool:
        return cost - _OPTIMISM * gain > self.ceiling or gain < self.allowed(cost)

    def foreseen(self, cost: float, bending: Floats) -> bool:
        return bending[self.bend].sum() < self.allowed(cost)


class _Cost:
    """Eq. 7: the posterior of given levels as least squares, in E, sqrt(Γn / mean), ln(Γγ / mean) and the nuisances.

    The residuals are the data's, then those of the priors of nuisances, further amplitudes (in units of their σ),
    capture widths, neutron widths and close spacings.
    """

    def __init__(
        self,
        posterior: LadderPosterior,
        levels: Levels,
        nuisance: Floats,
        misfit: Misfit,
        noise: Floats | None = None,
    ) -> None:
        self.prior, self.levels, self.misfit, doubts = posterior.prior, levels, misfit, posterior.doubts
        self.layout = layout = posterior.problem.layout(self.prior.ladder(levels), VARIED)
        self.energy, self.neutron, self.capture, self.further = map(layout.columns, layout.vary)
        self.further_sigma = np.sqrt(self.prior.further_widths[levels["group"]]).T.ravel()
        self.mean_width = self.prior.mean_width(levels)
        self.mean_capture = self.prior.capture_width[levels["group"]]
        self.gaps = self.prior.close_gaps(levels)

        amplitude = np.sqrt(levels["neutron_width"] / self.mean_width)
        capture = self.prior.capture_shift(levels)
        low, high = posterior.edges[levels["region"]], posterior.edges[levels["region"] + 1]
        for bound, side in (low, -1), (high, 1):
            np.copyto(
                bound,
                levels["energy"] * (1 + side * _PINNED * np.sign(levels["energy"])),
                where=levels["region"] == FAR,
            )
        amplitude_step = np.minimum(_AMPLITUDE_SHARE * amplitude + _LEAST_AMPLITUDE_STEP, _AMPLITUDE_STEP)
        self.start = self._pack(levels["energy"], amplitude, capture, levels["further"], nuisance)
        self.lower = self._pack(low, _MIN_AMPLITUDE, -_MAX_LOG_CAPTURE, -_MAX_AMPLITUDE, -doubts.bounds)
        self.upper = self._pack(high, _MAX_AMPLITUDE, _MAX_LOG_CAPTURE, _MAX_AMPLITUDE, doubts.bounds)
        self.max_step = self._pack(
            self.prior.reach(levels), amplitude_step, _LOG_CAPTURE_STEP, _FURTHER_STEP, doubts.steps
        )
        self.normal, self.centre = doubts.normal_rows(self.prior, self.levels, layout)
        self.doubts, self.noise = doubts, noise

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        """The residuals and their Jacobian."""
        size, levels, amplitude = len(self.levels), self._levels(x), x[self.neutron]
        misfit, slopes = self.misfit(levels, x[self.layout.nuisance_columns])
        slopes[:, self.neutron] *= 2 * self.mean_width * amplitude
        slopes[:, self.capture] *= levels["capture_width"]
        slopes[:, self.further] *= self.further_sigma

        spacing = self.gaps @ x[self.energy]
        penalty, slope = deviance(np.concatenate([amplitude, np.abs(spacing) + _LEAST_SPACING]))
        rows = np.zeros((len(penalty), len(x)), order="F")
        rows[:size, self.neutron] = np.diag(slope[:size])
        rows[size:, self.energy] = self.gaps * (slope[size:] * np.sign(spacing))[:, None]
        residuals = np.concatenate([misfit, self.normal @ (x - self.centre), penalty])
        if self.noise is not None:
            beyond = residuals[len(misfit) - 1]  # all that no parameter can reach
            residuals -= self.noise[: len(residuals)]
            residuals[len(misfit) - 1] = beyond
        return residuals, np.vstack([slopes, self.normal, rows])

    def descend(self, haste: _Haste) -> LadderMode:
        """Laplace's approximation at the minimum, Eq. 8."""
        solution = levenberg_marquardt(
            self.evaluate,
            self.start,
            self.lower,
            self.upper,
            self.max_step,
            iterations=_ITERATIONS,
            hopeless=haste.hopeless,
            foreseen=haste.foreseen,
        )
        size, jacobian = len(self.levels), solution.jacobian
        x, residuals = self._last_step(solution, haste)
        levels = self._levels(x)
        spacing_rows = len(residuals) - len(self.gaps)  # where they start, after the neutron widths'

        # The data are nearly linear in Γn, and there the prior's curvature is exactly 1/(2 Γn²).
        jacobian[:, self.neutron] *= solution.parameters[self.neutron] / 2
        gradient = residuals @ jacobian
        gradient *= np.where(gradient > 0, x > self.lower, x < self.upper)
        jacobian[spacing_rows - size : spacing_rows, self.neutron] = np.eye(size) / np.sqrt(2)
        precision = jacobian.T @ jacobian
        precision[self.energy, self.energy] += self._hidden_curvature(levels, np.diag(precision)[self.energy])
        density = (
            size * _PER_LEVEL + np.log(np.diag(self.normal[len(self.normal) - size :, self.capture])).sum()
        )
        misfit = residuals[:spacing_rows] @ residuals[:spacing_rows]
        evidence = density - np.linalg.slogdet(precision)[1] / 2 - misfit / 2
        evidence += self.doubts.capture_excess(self.prior, levels, precision, self.capture)

        normal = slice(spacing_rows - size - len(self.normal), spacing_rows - size)
        order = np.argsort(levels["energy"])
        columns = self.layout.reordered(order)
        return LadderMode(
            levels[order],
            x[self.layout.nuisance_columns],
            float(residuals @ residuals),
            float(np.sum(residuals[: normal.start] ** 2)),
            evidence,
            self.layout,
            residuals,
            jacobian[:, columns],
            precision[np.ix_(columns, columns)],
            normal,
            gradient[columns],
        )

    def _last_step(self, solution: Solution, haste: _Haste) -> tuple[Floats, Floats]:
        """The parameters and residuals after one more step, if it is small or straight enough to be taken on trust."""
        x, residuals, jacobian = solution.parameters, solution.residuals, solution.jacobian
        gradient = residuals @ jacobian
        free = self.max_step * np.where(gradient > 0, x > self.lower, x < self.upper)
        curvature = jacobian.T @ jacobian * free * free[:, None]
        step = np.linalg.solve(curvature + _LAST_DAMPING * np.eye(len(x)), -gradient * free).clip(-1, 1)
        reached = (x + step * free).clip(self.lower, self.upper)
        predicted = residuals + jacobian @ (reached - x)
        cost = predicted @ predicted
        is_small = solution.chi2 - cost < _TRUSTED * haste.allowed(solution.chi2)
        is_straight = haste.foreseen(cost, step**4 * np.diag(curvature) / 4 / _TRUSTED)
        return (reached, predicted) if cost < solution.chi2 and (is_small or is_straight) else (x, residuals)

    def _hidden_curvature(self, levels: Levels, information: Floats) -> Floats:
        """What confines the energies that Gauss-Newton cannot see, Eq. 9.

        Parting two coincident levels changes χ² only in the fourth order, and a Gaussian of equal area stands in
        for that. A level that the data ignore is still held by its region.
        """
        reach, error = self.prior.reach(levels), 1 / np.sqrt(information + _LEAST_INFORMATION)
        reach = (reach + reach[:, None]) / 2
        overlap = np.exp(-(((levels["energy"] - levels["energy"][:, None]) / reach) ** 2) / 2)
        stiffness = _QUARTIC_STIFFNESS * overlap / reach / (error + error[:, None])
        room = (self.upper - self.lower)[self.energy]
        return np.diag(stiffness.sum(axis=0) + 2 * np.pi / room**2) - stiffness

    def _pack(self, *values: Floats | float) -> Floats:
        """A vector from the values of each parameter of the levels, and then of the nuisances."""
        return self.layout.pack(dict(zip(self.layout.vary, values, strict=False)), values[-1])

    def _levels(self, x: Floats) -> Levels:
        levels = self.levels.copy()
        levels["energy"] = x[self.energy]
        levels["neutron_width"] = self.mean_width * x[self.neutron] ** 2
        levels["capture_width"] = self.mean_capture * np.exp(x[self.capture])
        levels["further"] = x[self.further].reshape(self.prior.channels, len(levels)).T
        return levels
