"""One mode of the posterior: its peak, its Gaussian approximation, and its evidence by Laplace's method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmark_suite.resonance import PARAMETERS, Floats, LeastSquares, Solution, levenberg_marquardt

from .prior import LevelPrior, Levels, deviance

_AMPLITUDES = 1e-3, 8.0  # bounds on sqrt(Γn / its mean)
_MAX_LOG_CAPTURE, _MAX_PULL = 3.0, 6.0
# What a level adds to the log evidence: the peak density of ln Γn, and 2π for integrating over it and E.
_PER_LEVEL = -0.5 * np.log(2 * np.pi) - 0.5 + np.log(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Mode:
    """Ascending levels at a peak of the posterior.

    `cost` is χ² with the priors' penalties. `evidence` is the log of the mode's mass, less the spacing prior.
    `jacobian` and `precision` have a column for each level's E, then each ln Γn, each ln Γγ, and each nuisance.
    """

    levels: Levels
    nuisance: Floats
    cost: float
    evidence: float
    residuals: Floats
    jacobian: Floats
    precision: Floats

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.precision), float)

    @cached_property
    def errors(self) -> Floats:
        """A row for each level: the 1σ of E, ln Γn and ln Γγ."""
        return np.sqrt(np.diag(self.covariance)[: 3 * len(self.levels)]).reshape(3, -1).T


@dataclass(frozen=True, eq=False)
class Posterior:
    """The data and the widths' prior. A level stays between the `edges` (eV) of its region."""

    problem: LeastSquares
    prior: LevelPrior
    edges: Floats

    def climb(
        self, levels: Levels, nuisance: Floats, ceiling: float = np.inf, tolerance: float = 0.2
    ) -> Mode:
        """The mode nearest to this start. The climb is given up once the cost will clearly exceed `ceiling`."""
        slope = _Slope(self, np.sort(levels, order="energy"), nuisance)
        solution = levenberg_marquardt(
            slope.evaluate,
            slope.start,
            slope.lower,
            slope.upper,
            slope.max_step,
            iterations=25,
            tolerance=tolerance,
            hopeless=lambda cost, gain: cost - 1.5 * gain > ceiling,
        )
        return slope.summit(solution)


class _Slope:
    """The posterior of given levels as least squares, in E, sqrt(Γn / mean), ln(Γγ / mean) and the nuisances.

    The residuals are the data's, then those of the priors of capture widths, neutron widths and close spacings.
    """

    def __init__(self, posterior: Posterior, levels: Levels, nuisance: Floats) -> None:
        self.problem, self.prior, self.levels = posterior.problem, posterior.prior, levels
        self.mean_width = self.prior.mean_width(levels)
        self.mean_capture = self.prior.capture_width[levels["group"]]
        self.whitener, self.gaps = self.prior.capture_whitener(levels["group"]), self.prior.close_gaps(levels)

        amplitude = np.sqrt(levels["neutron_width"] / self.mean_width)
        capture = np.log(levels["capture_width"] / self.mean_capture)
        one, pull = np.ones(len(levels)), np.ones(len(nuisance))
        low, high = posterior.edges[levels["region"]], posterior.edges[levels["region"] + 1]
        self.start = np.concatenate([levels["energy"], amplitude, capture, nuisance])
        self.lower = np.concatenate([low, _AMPLITUDES[0] * one, -_MAX_LOG_CAPTURE * one, -_MAX_PULL * pull])
        self.upper = np.concatenate([high, _AMPLITUDES[1] * one, _MAX_LOG_CAPTURE * one, _MAX_PULL * pull])
        self.max_step = np.concatenate(
            [self.prior.reach(levels), np.minimum(0.7 * amplitude + 0.02, 0.5), 0.3 * one, 2 * pull]
        )

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        size, levels = len(self.levels), self._levels(x)
        energy, amplitude, capture = x[: 3 * size].reshape(3, -1)
        misfit, slopes = self.problem.linearise(self.prior.ladder(levels), x[3 * size :], PARAMETERS)
        slopes[:, size : 3 * size] *= np.concatenate(
            [2 * self.mean_width * amplitude, levels["capture_width"]]
        )
        spacing = self.gaps @ energy
        penalty, slope = deviance(np.concatenate([amplitude, np.abs(spacing) + 1e-6]))
        rows = np.zeros((size + len(penalty), len(x)), order="F")
        rows[:size, 2 * size : 3 * size] = self.whitener
        rows[size : 2 * size, size : 2 * size] = np.diag(slope[:size])
        rows[2 * size :, :size] = self.gaps * (slope[size:] * np.sign(spacing))[:, None]
        return np.concatenate([misfit, self.whitener @ capture, penalty]), np.vstack([slopes, rows])

    def summit(self, solution: Solution) -> Mode:
        size, x, residuals, jacobian = (
            len(self.levels),
            solution.parameters,
            solution.residuals,
            solution.jacobian,
        )
        # The last step is small enough to be taken on trust.
        gradient = residuals @ jacobian
        step = np.linalg.solve(jacobian.T @ jacobian + np.diag(30 / self.max_step**2), -gradient)
        if -step @ gradient < 1.5 and ((self.lower < x + step) & (x + step < self.upper)).all():
            x, residuals = x + step, residuals + jacobian @ step
        levels, spacings = self._levels(x), len(residuals) - len(self.gaps)

        # The data are nearly linear in Γn, and there the prior's curvature is exactly 1/(2 Γn²).
        jacobian[:, size : 2 * size] *= solution.parameters[size : 2 * size] / 2
        jacobian[spacings - size : spacings, size : 2 * size] = np.eye(size) / np.sqrt(2)
        precision = jacobian.T @ jacobian
        precision[:size, :size] += self._hidden_curvature(levels, np.diag(precision)[:size])
        volume = (
            size * _PER_LEVEL + np.log(np.diag(self.whitener)).sum() - np.linalg.slogdet(precision)[1] / 2
        )
        evidence = volume - residuals[:spacings] @ residuals[:spacings] / 2

        order = np.argsort(levels["energy"])
        columns = np.concatenate([order, size + order, 2 * size + order, np.arange(3 * size, len(x))])
        jacobian, precision = jacobian[:, columns], precision[np.ix_(columns, columns)]
        cost = float(residuals @ residuals)
        return Mode(levels[order], x[3 * size :], cost, evidence, residuals, jacobian, precision)

    def _hidden_curvature(self, levels: Levels, information: Floats) -> Floats:
        """What confines the energies that Gauss-Newton cannot see.

        Parting two coincident levels changes χ² only in the fourth order, and a Gaussian of equal area stands in
        for that. A level that the data ignore is still held by its region.
        """
        reach, softness = self.prior.reach(levels), 1 / np.sqrt(information + 1e-12)
        reach = (reach + reach[:, None]) / 2
        overlap = np.exp(-(((levels["energy"] - levels["energy"][:, None]) / reach) ** 2) / 2)
        springs = 0.68 * overlap / reach / (softness + softness[:, None])
        room = (self.upper - self.lower)[: len(levels)]
        return np.diag(springs.sum(axis=0) + 2 * np.pi / room**2) - springs

    def _levels(self, x: Floats) -> Levels:
        levels = self.levels.copy()
        energy, amplitude, capture = x[: 3 * len(levels)].reshape(3, -1)
        levels["energy"], levels["neutron_width"] = energy, self.mean_width * amplitude**2
        levels["capture_width"] = self.mean_capture * np.exp(capture)
        return levels
