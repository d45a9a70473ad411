"""How well a ladder describes measurements, whichever fitter found it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.files.description import restricted
from benchmark_suite.resonance.inference.least_squares import LeastSquares, fit_ladder
from benchmark_suite.resonance.physics.nuclide import Ladder

from .windows import Window


@dataclass(frozen=True, eq=False)
class Agreement:
    """One measurement's points, with the model there.

    `model` includes the most probable systematic errors, and `residual` is what is left, in statistical σ.
    `nuisances` are the medians over the stretches, by kind.
    """

    name: str
    kind: str
    energy: Floats
    value: Floats
    model: Floats
    residual: Floats
    chi2: float
    nuisances: dict[str, float]


def agreements(data: ResonanceData, ladder: Ladder, stretches: Sequence[Window]) -> list[Agreement]:
    """Each stretch gets its own nuisances, fitted to the ladder as it stands."""
    parts = defaultdict(list)
    for stretch in stretches:
        near = restricted(data, stretch)
        for part in _in_stretch(near, ladder[ladder.inside(near.level_range) | ~ladder.inside(data.window)]):
            parts[part.name].append(part)
    return [_joined(parts[m.setup.name]) for m in data.measurements if m.setup.name in parts]


def _in_stretch(data: ResonanceData, ladder: Ladder) -> list[Agreement]:
    problem = LeastSquares(data).reweighted(ladder)
    nuisance = np.zeros(len(problem.nuisances))
    if problem.nuisances:
        problem = problem.reweighted(ladder, fit_ladder(problem, ladder, vary=()).nuisance)
        nuisance = fit_ladder(problem, ladder, vary=()).nuisance
    fitted, parts = problem.physical(nuisance), []
    for measurement, covariance, model in zip(
        data.measurements, problem.covariances, problem.predict(ladder, nuisance), strict=True
    ):
        setup, value = measurement.setup, measurement.value
        chi2 = float(np.sum(covariance.whiten(value - model) ** 2))
        shifted = model + covariance.systematic @ covariance.pulls(value - model)
        own = {each.kind.value: size for each, size in fitted.items() if each.measurement == setup.name}
        residual = (value - shifted) / covariance.statistical
        parts.append(Agreement(setup.name, setup.kind, setup.energy, value, shifted, residual, chi2, own))
    return parts


def _joined(parts: Sequence[Agreement]) -> Agreement:
    first = parts[0]
    energy, value, model, residual = np.hstack([[p.energy, p.value, p.model, p.residual] for p in parts])
    nuisances = {kind: float(np.median([part.nuisances[kind] for part in parts])) for kind in first.nuisances}
    return Agreement(
        first.name, first.kind, energy, value, model, residual, sum(p.chi2 for p in parts), nuisances
    )
