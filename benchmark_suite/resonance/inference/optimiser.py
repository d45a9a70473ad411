"""Levenberg-Marquardt with bounds on the parameters and on each step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmark_suite.core.checks import Floats

# The usual trust-region rules, in terms of the share of its predicted gain that a step achieves.
_GOOD, _POOR = 0.7, 0.25
_RELAX, _STIFFEN = 4.0, 3.0  # the damping's change after a good step, and after a poor one
_LEAST_DAMPING = 1e-3  # in χ² for a step of `max_step`, which is next to nothing
_PARTLY = 0.3  # of the damping that halves a step, after a poor step that still gained
_KEPT_GAIN = 0.3  # a step that keeps less of its gain once cut back to the bounds is damped further
_NO_GAIN = 1e-9


@dataclass(frozen=True, eq=False)
class Solution:
    """What `levenberg_marquardt` returns: the `parameters`, with the `residuals`, their sum of squares `chi2`,
    and their `jacobian` there.

    >>> one = np.ones(1)
    >>> solution = levenberg_marquardt(lambda x: (100 * x, 100 * np.eye(1)), one, -one, one, one)
    >>> solution.chi2 < 0.01
    True
    """

    parameters: Floats
    chi2: float
    residuals: Floats
    jacobian: Floats


def levenberg_marquardt(
    evaluate: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    lower: Floats,
    upper: Floats,
    max_step: Floats,
    *,
    iterations: int = 50,
    tolerance: float = 1e-2,
    hopeless: Callable[[float, float], bool] = lambda chi2, gain: False,
    foreseen: Callable[[float, Floats], bool] | None = None,
) -> Solution:
    """Minimise a sum of squares.

    Args:
        evaluate: gives the residuals and their Jacobian at a vector of parameters.
        start, lower, upper: the first parameters, and their bounds.
        max_step: how far each may move at once. An unbounded step can land on a sample so black that no
            gradient leads back.
        iterations: the most steps.
        tolerance: it stops when the next step promises to gain less than this in χ².
        hopeless: it also stops when this is true of the present χ² and that gain.
        foreseen: and when this is true of the χ² that an undamped step promises, and of how far that step bends the
            residuals by each parameter: the square of their second-order change, if they curve within `max_step`.

    >>> def line(x):
    ...     return 100 * (x - 3), 100 * np.eye(1)
    >>> start, lower, upper, max_step = np.array([[0.0], [-5.0], [5.0], [1.0]])
    >>> levenberg_marquardt(line, start, lower, upper, max_step).parameters.round(2).tolist()
    [3.0]
    """
    x = np.clip(start, lower, upper)
    residuals, jacobian = evaluate(x)
    chi2, damping, moved = float(residuals @ residuals), 1.0, True
    for _ in range(iterations):
        if moved:
            gradient = (residuals @ jacobian) * max_step
            free = np.where(gradient > 0, x > lower, x < upper)
            scale, gradient = max_step * free, gradient * free
            curvature = (jacobian.T @ jacobian) * scale * scale[:, None]
            room = np.maximum((lower - x) / max_step, -1), np.minimum((upper - x) / max_step, 1)
        step, gain, promise, damping = _bounded_step(curvature, gradient, room, damping)
        if promise < tolerance or hopeless(chi2, promise):
            break
        if foreseen and damping <= 1 and foreseen(chi2 - gain, step**4 * np.diag(curvature) / 4):
            break
        trial = np.clip(x + step * max_step, lower, upper)
        trial_residuals, trial_jacobian = evaluate(trial)
        trial_chi2 = float(trial_residuals @ trial_residuals)
        agreement = (chi2 - trial_chi2) / gain
        moved = trial_chi2 < chi2
        if moved:
            x, residuals, jacobian, chi2 = trial, trial_residuals, trial_jacobian, trial_chi2
        if agreement > _GOOD:
            damping = max(damping / _RELAX, _LEAST_DAMPING)
        elif not agreement > _POOR:
            halving = gain / float(step @ step)  # the damping that halves a step in this direction
            damping = max(_STIFFEN * damping, _PARTLY * halving if moved else halving)
    return Solution(x, chi2, residuals, jacobian)


def _bounded_step(
    curvature: Floats, gradient: Floats, room: tuple[Floats, Floats], damping: float
) -> tuple[Floats, float, float, float]:
    """A step within `room`, its predicted gain with and without the bounds, and the damping that it took."""
    while True:
        step = np.linalg.solve(curvature + damping * np.eye(len(gradient)), -gradient)
        promise = float(step @ (damping * step - gradient))
        bounded = np.minimum(np.maximum(step, room[0]), room[1])
        gain = -float(bounded @ (2 * gradient + curvature @ bounded))
        if gain >= _KEPT_GAIN * promise or not promise > _NO_GAIN:
            return bounded, gain, promise, damping
        damping *= _RELAX
