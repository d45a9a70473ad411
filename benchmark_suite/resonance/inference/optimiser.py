"""Levenberg-Marquardt with bounds on the parameters and on each step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmark_suite.core.checks import Floats


@dataclass(frozen=True, eq=False)
class Solution:
    """The parameters, with the residuals, their sum of squares and their Jacobian there."""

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
) -> Solution:
    """Minimise the squared residuals, where `evaluate` gives residuals and Jacobian.

    No parameter moves by more than its `max_step` at once: an unbounded step can land on a sample so black
    that no gradient leads back. It stops when the next step promises to gain less than `tolerance` in χ²,
    or when `hopeless` says so of the present χ² and that gain.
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
        trial = np.clip(x + step * max_step, lower, upper)
        trial_residuals, trial_jacobian = evaluate(trial)
        trial_chi2 = float(trial_residuals @ trial_residuals)
        agreement = (chi2 - trial_chi2) / gain
        if moved := trial_chi2 < chi2:
            x, residuals, jacobian, chi2 = trial, trial_residuals, trial_jacobian, trial_chi2
        if agreement > 0.7:
            damping = max(damping / 4, 1e-3)
        elif not agreement > 0.25:
            # Enough damping to halve a step in the same direction, at least.
            damping = max(3 * damping, (0.3 if moved else 1.0) * gain / float(step @ step))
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
        if gain >= 0.3 * promise or not promise > 1e-9:
            return bounded, gain, promise, damping
        damping *= 4
