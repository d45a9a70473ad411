"""The least-squares problem that a set of measurements poses, and its solution from a given ladder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.doppler import doppler_width
from benchmark_suite.resonance.physics.model import ForwardModel
from benchmark_suite.resonance.physics.nuclide import Ladder
from benchmark_suite.resonance.physics.reich_moore import Parameter

from .covariance import Covariance
from .optimiser import levenberg_marquardt
from .reweighting import covariance_at, neighbours_mean

MAX_PULL = 6.0  # the bound on a nuisance, in its own σ
MAX_WIDTH = 50.0  # the bound on a neutron width, in mean widths: Porter-Thomas leaves 2e-12 beyond it
_SHARED = ("scattering", "scattering tilt")
_OWN = ("time_offset", "normalisation", "background")


class LeastSquares:
    """Whitened residuals, model minus data, followed by those of the nuisances' priors.

    The nuisances are whatever `data.allowances` asks for, so that one fitter serves synthetic and real
    data. A nuisance vector holds them in units of their prior σ, and None stands for zeros.
    """

    def __init__(self, data: ResonanceData, tolerance: float = 1e-3) -> None:
        self.data, allowances = data, data.allowances
        setups = [measurement.setup for measurement in data.measurements]
        self.model = ForwardModel(data.nuclide, setups, tolerance, MAX_PULL * allowances.time_offset)
        self.covariances = [
            covariance_at(m, neighbours_mean(m.value)) if allowances.reweight else m.covariance
            for m in data.measurements
        ]
        self._shared = len(_SHARED) if allowances.scattering else 0
        self._own = [kind for kind in _OWN if getattr(allowances, kind)]
        priors = dict.fromkeys(_SHARED[: self._shared], allowances.scattering)
        priors |= {f"{s.name}: {kind}": getattr(allowances, kind) for s in setups for kind in self._own}
        self.nuisances = tuple(priors)
        self._priors = np.array(list(priors.values()))

    def named(self, nuisance: Floats) -> dict[str, float]:
        """A nuisance vector by name, in physical units: b, ns, and the departure of a scale from 1."""
        return dict(zip(self.nuisances, (nuisance * self._priors).tolist(), strict=True))

    def vector(self, named: Mapping[str, float]) -> Floats:
        """The inverse of `named`. A nuisance that is left out is zero."""
        return np.array([named.get(name, 0.0) for name in self.nuisances]) / self._priors

    def predict(self, ladder: Ladder, nuisance: Floats | None = None) -> list[Floats]:
        """The model of each measurement."""
        return [jet[0] for jet in self._jets(ladder, nuisance, ())]

    def residuals(self, ladder: Ladder, nuisance: Floats | None = None) -> Floats:
        return self.linearise(ladder, nuisance, ())[0]

    def chi2_by_measurement(self, ladder: Ladder, nuisance: Floats | None = None) -> list[float]:
        ends = np.cumsum([len(measurement.value) for measurement in self.data.measurements])
        return [float(part @ part) for part in np.split(self.residuals(ladder, nuisance), ends)[:-1]]

    def linearise(
        self,
        ladder: Ladder,
        nuisance: Floats | None = None,
        vary: Sequence[Parameter] = ("energy", "neutron_width"),
    ) -> tuple[Floats, Floats]:
        """Residuals and Jacobian. Its columns are `vary[0]` of each level, `vary[1]`..., then the nuisances."""
        jets = self._jets(ladder, nuisance, vary)
        for jet, measurement in zip(jets, self.data.measurements, strict=True):
            jet[0] -= measurement.value
        parts = [covariance.whiten(jet) for covariance, jet in zip(self.covariances, jets, strict=True)]
        if count := len(self.nuisances):
            parts.append(np.eye(len(jets[0]), count, count - len(jets[0])))
            parts[-1][0] = 0 if nuisance is None else nuisance
        whitened = np.concatenate(parts, axis=1)
        return whitened[0], whitened[1:].T

    def reweighted(self, ladder: Ladder, nuisance: Floats | None = None) -> LeastSquares:
        """The problem with its covariances evaluated at this model, if the data ask for that."""
        if not self.data.allowances.reweight:
            return self
        models = self.predict(ladder, nuisance)
        return self.weighted(list(map(covariance_at, self.data.measurements, models)))

    def weighted(self, covariances: Sequence[Covariance]) -> LeastSquares:
        """The problem with other covariances."""
        problem = copy(self)
        problem.covariances = list(covariances)
        return problem

    def _jets(self, ladder: Ladder, nuisance: Floats | None, vary: Sequence[Parameter]) -> list[Floats]:
        if not self.nuisances:
            return self.model.jets(ladder, vary)
        values = self._priors * (0.0 if nuisance is None else nuisance)
        setups, shared, count = self.model.setups, self._shared, len(self._own)
        own = dict(zip(self._own, values[shared:].reshape(len(setups), count).T, strict=True))
        jets = self.model.jets(ladder, vary, values[:shared] if shared else None, own.get("time_offset"))
        first = 1 + len(vary) * len(ladder)
        common = first + shared
        for index, jet in enumerate(jets):
            scale, background = (own[kind][index] if kind in own else 0.0 for kind in _OWN[1:])
            slopes = {"time_offset": (1 + scale) * jet[-1], "normalisation": jet[0], "background": 1.0}
            jets[index] = full = np.zeros((first + len(values), jet.shape[1]))
            full[:common] = (1 + scale) * jet[:common]
            full[0] += background
            for row, kind in enumerate(self._own, common + index * count):
                full[row] = slopes[kind]
            full[first:] *= self._priors[:, None]
        return jets


@dataclass(frozen=True, eq=False)
class LadderFit:
    """A fitted ladder, with the residuals and Jacobian that `LeastSquares.linearise` gives there."""

    ladder: Ladder
    nuisance: Floats
    chi2: float
    residuals: Floats
    jacobian: Floats


def fit_ladder(
    problem: LeastSquares,
    ladder: Ladder,
    nuisance: Floats | None = None,
    vary: Sequence[Parameter] = ("energy", "neutron_width"),
    *,
    iterations: int = 50,
    tolerance: float = 1e-2,
) -> LadderFit:
    """Minimise χ² from this start, until a step would gain less than `tolerance`.

    The levels keep their order, and stay in the data's `level_range` unless they start outside it.
    """
    size, data = len(ladder), problem.data
    low, high = data.level_range
    mean, total = mean_neutron_widths(data, ladder), ladder.neutron_width + ladder.capture_width
    limits = {
        "energy": (
            np.minimum(ladder.energy, low),
            np.where(ladder.energy < 0, ladder.energy / 100, np.maximum(ladder.energy, high)),
            np.hypot(instrument_width(data, np.abs(ladder.energy)), total / 2),
        ),
        "neutron_width": (
            np.zeros(size),
            np.maximum(MAX_WIDTH * mean, 2 * ladder.neutron_width),
            np.maximum(mean, ladder.neutron_width) / 2,
        ),
        "capture_width": (ladder.capture_width / 10, ladder.capture_width * 10, total / 5 + 1e-9),
    }
    pulls = np.outer([-MAX_PULL, MAX_PULL, 1], np.ones(len(problem.nuisances)))
    lower, upper, max_step = np.hstack([*(np.array(limits[name]) for name in vary), pulls])
    nuisance = np.zeros(len(problem.nuisances)) if nuisance is None else nuisance

    def unpack(x: Floats) -> tuple[Ladder, Floats]:
        varied: dict[str, Any] = {
            name: x[index * size : (index + 1) * size] for index, name in enumerate(vary)
        }
        return replace(ladder, **varied), x[len(vary) * size :]

    solution = levenberg_marquardt(
        lambda x: problem.linearise(*unpack(x), vary),
        np.concatenate([*(getattr(ladder, name) for name in vary), nuisance]),
        lower,
        upper,
        max_step,
        iterations=iterations,
        tolerance=tolerance,
    )
    return LadderFit(*unpack(solution.parameters), solution.chi2, solution.residuals, solution.jacobian)


def mean_neutron_widths(data: ResonanceData, ladder: Ladder) -> Floats:
    """The mean Γn (eV) of each level's spin group, at its energy."""
    reduced = {(group.l, group.j): group.reduced_neutron_width for group in data.averages}
    groups = list(zip(ladder.l.tolist(), ladder.j.tolist(), strict=True))
    if unknown := set(groups).difference(reduced):
        raise InputError(f"there are no average parameters for (l, J) = {min(unknown)}")
    return 2 * data.nuclide.penetrability(ladder.l, ladder.energy) * [reduced[group] for group in groups]


def instrument_width(data: ResonanceData, energy: Floats) -> Floats:
    """How wide (1σ, eV) a narrow level looks in the sharpest measurement, by temperature and resolution."""
    widths = []
    for setup in (measurement.setup for measurement in data.measurements):
        doppler = np.sqrt(2 * energy) * doppler_width(data.nuclide, setup.temperature)
        widths.append(np.hypot(doppler, setup.resolution.width(energy)))
    return np.min(widths, axis=0)
