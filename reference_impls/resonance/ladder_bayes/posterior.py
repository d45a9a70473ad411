"""One mode of the posterior: its peak, its Gaussian approximation, and its evidence by Laplace's method.

Equation numbers are those of docs/methods/ladder-bayes.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmark_suite.resonance import (
    PARAMETERS,
    Floats,
    LeastSquares,
    ParameterLayout,
    Solution,
    levenberg_marquardt,
)

from .prior import LevelPrior, Levels, deviance

# Bounds, each far out in its prior's tail.
_MIN_AMPLITUDE, _MAX_AMPLITUDE = 1e-3, 8.0  # sqrt(Γn / its mean)
_MAX_LOG_CAPTURE, _MAX_PULL = 3.0, 6.0
# The largest steps, within which the model stays near linear. An amplitude's is a share of itself, between limits.
_AMPLITUDE_SHARE, _LEAST_AMPLITUDE_STEP, _AMPLITUDE_STEP = 0.7, 0.02, 0.5
_LOG_CAPTURE_STEP, _FURTHER_STEP, _PULL_STEP = 0.3, 0.4, 2.0

_ITERATIONS, _SETTLED = 25, 0.2  # the most steps to a mode, and the gain in cost at which it is reached
_OPTIMISM = 1.5  # all further steps are taken to gain at most this many times what the next one promises
_LAST_DAMPING, _TRUSTED_GAIN = 30.0, 1.5  # of the last step, which is taken without evaluating the model
_LEAST_SPACING, _LEAST_INFORMATION = 1e-6, 1e-12  # keep logarithms and quotients finite

# Eq. 8: the peak density of ln Γn, and 2π for integrating over it and E.
_PER_LEVEL = -0.5 * np.log(2 * np.pi) - 0.5 + np.log(2 * np.pi)
_QUARTIC_STIFFNESS = 0.68  # Eq. 9: π / (2^(5/4) Γ(5/4))², from a Gaussian with the area of exp(-x⁴/2)


@dataclass(frozen=True, eq=False)
class LadderMode:
    """Ascending levels at a peak of the posterior.

    `cost` is χ² with the priors' penalties. `evidence` is the log of the mode's mass, less the spacing prior.
    `jacobian` and `precision` have the columns of `layout`, but are in E, ln Γn and ln Γγ.
    """

    levels: Levels
    nuisance: Floats
    cost: float
    evidence: float
    layout: ParameterLayout
    residuals: Floats
    jacobian: Floats
    precision: Floats

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.precision), float)

    @cached_property
    def errors(self) -> Floats:
        """A row for each level: the 1σ of E, ln Γn, ln Γγ and each further amplitude."""
        return np.sqrt(self.layout.by_level(np.diag(self.covariance))).T


@dataclass(frozen=True, eq=False)
class LadderPosterior:
    """The data and the widths' prior. A level stays between the `edges` (eV) of its region."""

    problem: LeastSquares
    prior: LevelPrior
    edges: Floats

    def find_mode(
        self, levels: Levels, nuisance: Floats, ceiling: float = np.inf, tolerance: float = _SETTLED
    ) -> LadderMode:
        """The mode nearest to this start. The fit is given up once the cost will clearly exceed `ceiling`."""
        cost = _Cost(self, np.sort(levels, order="energy"), nuisance)
        solution = levenberg_marquardt(
            cost.evaluate,
            cost.start,
            cost.lower,
            cost.upper,
            cost.max_step,
            iterations=_ITERATIONS,
            tolerance=tolerance,
            hopeless=lambda present, gain: present - _OPTIMISM * gain > ceiling,
        )
        return cost.mode(solution)


class _Cost:
    """Eq. 7: the posterior of given levels as least squares, in E, sqrt(Γn / mean), ln(Γγ / mean) and the nuisances.

    The residuals are the data's, then those of the priors of further amplitudes (which are in units of their σ),
    capture widths, neutron widths and close spacings.
    """

    def __init__(self, posterior: LadderPosterior, levels: Levels, nuisance: Floats) -> None:
        self.problem, self.prior, self.levels = posterior.problem, posterior.prior, levels
        self.layout = layout = self.problem.layout(
            self.prior.ladder(levels), (*PARAMETERS, "further_amplitudes")
        )
        self.energy, self.neutron, self.capture, self.further = map(layout.columns, layout.vary)
        self.further_sigma = np.sqrt(self.prior.further_widths[levels["group"]]).T.ravel()
        self.mean_width = self.prior.mean_width(levels)
        self.mean_capture = self.prior.capture_width[levels["group"]]
        self.whitener, self.gaps = self.prior.capture_whitener(levels["group"]), self.prior.close_gaps(levels)

        amplitude = np.sqrt(levels["neutron_width"] / self.mean_width)
        capture = np.log(levels["capture_width"] / self.mean_capture)
        low, high = posterior.edges[levels["region"]], posterior.edges[levels["region"] + 1]
        amplitude_step = np.minimum(_AMPLITUDE_SHARE * amplitude + _LEAST_AMPLITUDE_STEP, _AMPLITUDE_STEP)
        self.start = self._pack(levels["energy"], amplitude, capture, levels["further"], nuisance)
        self.lower = self._pack(low, _MIN_AMPLITUDE, -_MAX_LOG_CAPTURE, -_MAX_AMPLITUDE, -_MAX_PULL)
        self.upper = self._pack(high, _MAX_AMPLITUDE, _MAX_LOG_CAPTURE, _MAX_AMPLITUDE, _MAX_PULL)
        self.max_step = self._pack(
            self.prior.reach(levels), amplitude_step, _LOG_CAPTURE_STEP, _FURTHER_STEP, _PULL_STEP
        )

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        """The residuals and their Jacobian."""
        size, levels, amplitude = len(self.levels), self._levels(x), x[self.neutron]
        nuisance = x[self.layout.nuisance_columns]
        misfit, slopes = self.problem.linearise(self.prior.ladder(levels), nuisance, self.layout.vary)
        slopes[:, self.neutron] *= 2 * self.mean_width * amplitude
        slopes[:, self.capture] *= levels["capture_width"]
        if self.prior.channels:
            slopes[:, self.further] *= self.further_sigma
            misfit, slopes = (
                np.append(misfit, x[self.further]),
                np.vstack([slopes, np.eye(len(x))[self.further]]),
            )

        spacing = self.gaps @ x[self.energy]
        penalty, slope = deviance(np.concatenate([amplitude, np.abs(spacing) + _LEAST_SPACING]))
        rows = np.zeros((size + len(penalty), len(x)), order="F")
        capture_rows, neutron_rows, spacing_rows = rows[:size], rows[size : 2 * size], rows[2 * size :]
        capture_rows[:, self.capture] = self.whitener
        neutron_rows[:, self.neutron] = np.diag(slope[:size])
        spacing_rows[:, self.energy] = self.gaps * (slope[size:] * np.sign(spacing))[:, None]
        return np.concatenate([misfit, self.whitener @ x[self.capture], penalty]), np.vstack([slopes, rows])

    def mode(self, solution: Solution) -> LadderMode:
        """Laplace's approximation at the minimum, Eq. 8."""
        size, jacobian = len(self.levels), solution.jacobian
        x, residuals = self._last_step(solution)
        levels = self._levels(x)
        spacing_rows = len(residuals) - len(self.gaps)  # where they start, after the neutron widths'

        # The data are nearly linear in Γn, and there the prior's curvature is exactly 1/(2 Γn²).
        jacobian[:, self.neutron] *= solution.parameters[self.neutron] / 2
        jacobian[spacing_rows - size : spacing_rows, self.neutron] = np.eye(size) / np.sqrt(2)
        precision = jacobian.T @ jacobian
        precision[self.energy, self.energy] += self._hidden_curvature(levels, np.diag(precision)[self.energy])
        density = size * _PER_LEVEL + np.log(np.diag(self.whitener)).sum()
        misfit = residuals[:spacing_rows] @ residuals[:spacing_rows]
        evidence = density - np.linalg.slogdet(precision)[1] / 2 - misfit / 2

        order = np.argsort(levels["energy"])
        columns = self.layout.reordered(order)
        return LadderMode(
            levels[order],
            x[self.layout.nuisance_columns],
            float(residuals @ residuals),
            evidence,
            self.layout,
            residuals,
            jacobian[:, columns],
            precision[np.ix_(columns, columns)],
        )

    def _last_step(self, solution: Solution) -> tuple[Floats, Floats]:
        """The parameters and residuals after one more step, if it is small enough to be taken on trust."""
        x, residuals, jacobian = solution.parameters, solution.residuals, solution.jacobian
        gradient = residuals @ jacobian
        step = np.linalg.solve(jacobian.T @ jacobian + np.diag(_LAST_DAMPING / self.max_step**2), -gradient)
        if -step @ gradient < _TRUSTED_GAIN and ((self.lower < x + step) & (x + step < self.upper)).all():
            return x + step, residuals + jacobian @ step
        return x, residuals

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
