"""One mode of the posterior: its peak, its Gaussian approximation, and its evidence by Laplace's method."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmark_suite.resonance import PARAMETERS, Floats, LeastSquares, instrument_width, levenberg_marquardt

from .prior import LevelPrior, Levels, deviance

_AMPLITUDES = 1e-3, 8.0  # bounds on sqrt(Γn / its mean)
_MAX_PULL = 6.0
# What a level adds to the log evidence: Porter-Thomas at its mode, and 2π for integrating over two parameters.
_PER_LEVEL = 0.5 * np.log(2 / np.pi) - 0.5 + np.log(2 * np.pi)
TOL=0.2
HOPE=1.5


@dataclass(frozen=True, eq=False)
class Mode:
    """Ascending levels at a peak of the posterior.

    `cost` is χ² with the priors' penalties. `evidence` is the log of the mode's mass, less the spacing prior.
    `jacobian` has a column for each level's E, then each ln Γn, each ln Γγ, and each nuisance.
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
        return np.linalg.inv(self.precision)

    @cached_property
    def errors(self) -> Floats:
        """A row for each level: the 1σ of E, ln Γn and ln Γγ."""
        return np.sqrt(np.diag(self.covariance)[: 3 * len(self.levels)]).reshape(3, -1).T


@dataclass(frozen=True)
class Posterior:
    """The data and the widths' prior. A level stays between the `edges` (eV) of its region."""

    problem: LeastSquares
    prior: LevelPrior
    edges: Floats

    def climb(self, levels: Levels, nuisance: Floats, ceiling: float = np.inf, iterations: int = 25, tolerance: float = 0.0) -> Mode:
        """The mode nearest to this start. The climb is given up once the cost will clearly exceed `ceiling`."""
        levels = np.sort(levels, order="energy")
        size, mean = len(levels), self.prior.mean_width(levels)
        capture_width = self.prior.capture_width[levels["group"]]
        whitener = self.prior.capture_whitener(levels["group"])
        gaps = self._gaps(levels)
        own = np.arange(size)

        def unpack(x: Floats) -> Levels:
            trial = levels.copy()
            trial["energy"], trial["neutron_width"] = x[:size], mean * x[size : 2 * size] ** 2
            trial["capture_width"] = capture_width * np.exp(x[2 * size : 3 * size])
            return trial

        def evaluate(x: Floats) -> tuple[Floats, Floats]:
            trial, amplitude = unpack(x), x[size : 2 * size]
            misfit, slopes = self.problem.linearise(self.prior.ladder(trial), x[3 * size :], PARAMETERS)
            slopes[:, size : 3 * size] *= np.concatenate([2 * mean * amplitude, trial["capture_width"]])
            spacing = gaps @ x[:size]
            penalty, slope = deviance(np.concatenate([amplitude, np.abs(spacing) + 1e-6]))
            rows = np.zeros((2 * size + len(gaps), len(x)), order="F")
            rows[own, 2 * size : 3 * size] = whitener
            rows[size + own, size + own] = slope[:size]
            rows[2 * size :, :size] = gaps * (slope[size:] * np.sign(spacing))[:, None]
            return np.concatenate([misfit, whitener @ x[2 * size : 3 * size], penalty]), np.vstack([slopes, rows])

        low, high = self.edges[levels["region"]], self.edges[levels["region"] + 1]
        amplitude = np.sqrt(levels["neutron_width"] / mean)
        start = [levels["energy"], amplitude, np.log(levels["capture_width"] / capture_width), nuisance]
        one, pull = np.ones(size), np.ones(len(nuisance))
        lower = np.concatenate([low, _AMPLITUDES[0] * one, -3 * one, -_MAX_PULL * pull])
        upper = np.concatenate([high, _AMPLITUDES[1] * one, 3 * one, _MAX_PULL * pull])
        max_step = np.concatenate([self.reach(levels), np.minimum(0.7 * amplitude + 0.02, 0.5), 0.3 * one, 2 * pull])
        solution = levenberg_marquardt(
            evaluate,
            np.concatenate(start),
            lower,
            upper,
            max_step,
            iterations=iterations,
            tolerance=tolerance or TOL,
            hopeless=lambda cost, gain: cost - HOPE * gain > ceiling,
        )

        # The last step, which is small, is taken on trust.
        x, residuals, jacobian = solution.parameters, solution.residuals, solution.jacobian
        precision, gradient = jacobian.T @ jacobian, residuals @ jacobian
        step = np.linalg.solve(precision + np.diag(30 / max_step**2), -gradient)
        scale = np.concatenate([one, x[size : 2 * size] / 2, one, pull])
        if -step @ gradient < 1.5 and ((lower < x + step) & (x + step < upper)).all():
            x, residuals = x + step, residuals + jacobian @ step
        found = unpack(x)
        jacobian = jacobian * scale
        jacobian[len(jacobian) - len(gaps) - size + own, size + own] = np.sqrt(0.5)
        firmness = np.sqrt(np.diag(precision)[:size]) + 1e-9
        reach = self.reach(found)
        separation = (found["energy"][:, None] - found["energy"]) / reach
        stiffness = 0.68 * np.exp(-(separation**2) / 2) / reach / (1 / firmness + 1 / firmness[:, None])
        stiffness = (stiffness + stiffness.T) / 2
        precision = jacobian.T @ jacobian
        precision[:size, :size] += np.diag(stiffness.sum(axis=0) + 2 * np.pi / (high - low) ** 2) - stiffness
        total = float(residuals @ residuals)
        repulsion = residuals[len(residuals) - len(gaps) :]
        cost = total - repulsion @ repulsion
        volume = np.log(np.diag(whitener)).sum() - np.linalg.slogdet(precision)[1] / 2 - size * np.log(2)
        order = np.argsort(found["energy"])
        columns = np.concatenate([order, size + order, 2 * size + order, 3 * size + np.arange(len(nuisance))])
        return Mode(
            found[order],
            x[3 * size :],
            total,
            float(size * _PER_LEVEL + volume - cost / 2),
            residuals,
            jacobian[:, columns],
            precision[np.ix_(columns, columns)],
        )

    def reach(self, levels: Levels) -> Floats:
        """How wide each level looks (eV), or for one outside the data how far from them it is."""
        data, energy = self.problem.data, levels["energy"]
        outside = np.abs(energy - energy.clip(*data.window))
        natural = levels["neutron_width"] + levels["capture_width"]
        return np.hypot(instrument_width(data, energy), (natural + outside) / 2)

    def _gaps(self, levels: Levels) -> Floats:
        """The matrix that gives the spacings of neighbours close enough to repel, in units of Wigner's mode."""
        rows = [np.empty((0, len(levels)))]
        for group in self.prior.groups:
            members = np.eye(len(levels))[levels["group"] == group]
            rows.append(np.diff(members, axis=0) / (self.prior.spacing[group] * np.sqrt(2 / np.pi)))
        gaps = np.vstack(rows)
        return gaps[gaps @ levels["energy"] < 0.3]
