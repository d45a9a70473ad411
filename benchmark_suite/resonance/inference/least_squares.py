"""The least-squares problem that a set of measurements poses, and its solution from a given ladder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.covariance import Covariance
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.lattice import Latitude
from benchmark_suite.resonance.physics.layout import Nuisance, NuisanceKind, Parameter, ParameterLayout
from benchmark_suite.resonance.physics.model import ForwardModel, possible_nuisances

from .optimiser import levenberg_marquardt
from .reweighting import covariance_at, neighbours_mean
from .scales import instrument_width, mean_neutron_widths, path_spread
from .shared_noise import SharedNoise

MAX_PULL = 6.0  # the bound on a nuisance, in its own σ: a Gaussian leaves 2e-9 beyond it
MAX_WIDTH = 50.0  # the bound on a neutron width, in mean widths: Porter-Thomas leaves 2e-12 beyond it
_CAPTURE_RANGE = 10.0  # the factor by which a capture width may grow or shrink
_BOUND_APPROACH = 100.0  # a bound level may come this many times closer to zero, and so stays bound
_CAPTURE_STEPS = 5.0  # a step changes Γγ by at most the total width over this, so the shape stays near linear
_AMPLITUDE_STEP, _MAX_AMPLITUDE = 0.3, 10.0  # of a further amplitude, in square roots of the total width
_LEAST_STEP = 1e-9  # eV, for a level with no width at all

_SHARPEST_PATH = 10.0  # mm: the spread of paths in a moderator, which a description may have left out


class LeastSquares:
    """Whitened residuals, model minus data, followed by those of the nuisances' priors.

    The nuisances are whatever `data.allowances` asks for, so that one fitter serves synthetic and real
    data. A nuisance vector holds them in units of their prior σ from its centre, and None stands for zeros.

    Args:
        data: the measurements.
        tolerance: of the `ForwardModel`, in transmission or yield.

    Attributes:
        priors: the 1σ of each nuisance, in its own unit.
        nuisances: their names.
        held: the values of those that are known exactly, which have no columns.

    >>> from benchmark_suite.resonance import example_case
    >>> case = example_case()
    >>> problem = LeastSquares(case.data)
    >>> residuals, jacobian = problem.linearise(case.truth, vary=["energy"])
    >>> jacobian.shape == (len(residuals), problem.layout(case.truth, ["energy"]).size)
    True
    """

    def __init__(self, data: ResonanceData, tolerance: float = 1e-3) -> None:
        self.data, allowances = data, data.allowances
        self.shared: tuple[SharedNoise, ...] = ()
        self._values = [measurement.value for measurement in data.measurements]
        setups = [measurement.setup for measurement in data.measurements]
        self.covariances = [
            covariance_at(m, neighbours_mean(m.value)) if allowances.reweight else m.covariance
            for m in data.measurements
        ]
        known = {
            each: allowances.calibration.get(each.name) or (0.0, _prior(data, each))
            for each in possible_nuisances(setups)
        }
        self.priors = {each: sigma for each, (_, sigma) in known.items() if sigma}
        self.held = {each: value for each, (value, sigma) in known.items() if value and not sigma}
        self.nuisances = tuple(nuisance.name for nuisance in self.priors)
        self._centre, self._sigma = np.reshape([known[each] for each in self.priors], (-1, 2)).T

        reach = {each: abs(value) + MAX_PULL * sigma for each, (value, sigma) in known.items()}
        self.model = ForwardModel(data.nuclides, setups, tolerance, *Latitude.of(reach))

    def layout(self, ladder: Ladder, vary: Sequence[Parameter]) -> ParameterLayout:
        """The columns of the Jacobian that `linearise` gives for these arguments."""
        return ParameterLayout.of(ladder, vary, tuple(self.priors))

    def physical(self, nuisance: Floats) -> dict[Nuisance, float]:
        """A nuisance vector in the units of `NuisanceKind`, with those that are held."""
        return self.held | dict(
            zip(self.priors, (self._centre + nuisance * self._sigma).tolist(), strict=True)
        )

    def named(self, nuisance: Floats) -> dict[str, float]:
        """The same by name, as an estimate holds them."""
        return {each.name: value for each, value in self.physical(nuisance).items()}

    def vector(self, named: Mapping[str, float]) -> Floats:
        """The inverse of `named`. A nuisance that is left out is at its prior's centre."""
        values = [named.get(name, centre) for name, centre in zip(self.nuisances, self._centre, strict=True)]
        return (np.array(values) - self._centre) / self._sigma

    def holding(self, nuisance: Floats) -> LeastSquares:
        """The problem with its nuisances held at these values, so that it has none."""
        problem = copy(self)
        problem.held, problem.priors, problem.nuisances = self.physical(nuisance), {}, ()
        problem._centre = problem._sigma = np.empty(0)
        return problem

    def predict(self, ladder: Ladder, nuisance: Floats | None = None) -> list[Floats]:
        """The model of each measurement."""
        return [jet[0] for jet in self._jets(ladder, nuisance, self.layout(ladder, ()))]

    def residuals(self, ladder: Ladder, nuisance: Floats | None = None) -> Floats:
        """The vector whose sum of squares is χ², with the nuisances' penalties."""
        return self.linearise(ladder, nuisance, ())[0]

    def chi2_by_measurement(self, ladder: Ladder, nuisance: Floats | None = None) -> list[float]:
        """χ² of each measurement, without the nuisances' penalties."""
        ends = np.cumsum([len(measurement.value) for measurement in self.data.measurements])
        return [float(part @ part) for part in np.split(self.residuals(ladder, nuisance), ends)[:-1]]

    def linearise(
        self,
        ladder: Ladder,
        nuisance: Floats | None = None,
        vary: Sequence[Parameter] = ("energy", "neutron_width"),
        held: Ladder | None = None,
    ) -> tuple[Floats, Floats]:
        """Residuals and Jacobian. Its columns are those of `layout(ladder, vary)`.

        `held` are further levels that count but have no columns, as the data's known levels do.
        """
        layout = self.layout(ladder, vary)
        jets = self._jets(ladder if held is None else Ladder.joined(ladder, held), nuisance, layout)
        for jet, value in zip(jets, self._values, strict=True):
            jet[0] -= value
        whitened = self.whiten(jets)
        if self.priors:
            penalties = np.zeros((1 + layout.size, len(self.priors)))
            penalties[0] = 0 if nuisance is None else nuisance
            np.fill_diagonal(penalties[1:][layout.nuisance_columns], 1)
            whitened = np.concatenate([whitened, penalties], axis=1)
        return whitened[0], whitened[1:].T

    def whiten(self, parts: Sequence[Floats]) -> Floats:
        """Rows of values for each measurement, laid end to end, in units in which the noise is standard normal."""
        whitened = np.concatenate(list(map(Covariance.whiten, self.covariances, parts)), axis=1)
        for shared in self.shared:
            shared.decorrelate(whitened)
        return whitened

    def reweighted(self, ladder: Ladder, nuisance: Floats | None = None) -> LeastSquares:
        """The problem with its covariances evaluated at this model, if the data ask for that."""
        if not self.data.allowances.reweight:
            return self
        models = self.predict(ladder, nuisance)
        return self.weighted(list(map(covariance_at, self.data.measurements, models)))

    def weighted(self, covariances: Sequence[Covariance], shared: Sequence[SharedNoise] = ()) -> LeastSquares:
        """The problem with other covariances, and with any noise that its measurements share."""
        problem = copy(self)
        problem.covariances, problem.shared = list(covariances), tuple(shared)
        return problem

    def corrected(self, errors: Sequence[Floats]) -> LeastSquares:
        """The problem whose residuals allow for these errors of its model: its values less a finer model's."""
        problem = copy(self)
        problem._values = [m.value + error for m, error in zip(self.data.measurements, errors, strict=True)]
        return problem

    def _jets(self, ladder: Ladder, nuisance: Floats | None, layout: ParameterLayout) -> list[Floats]:
        ladder = self.data.with_known(ladder)
        if not self.priors:
            return self.model.evaluate(ladder, layout, held=self.held)
        values = self._centre + self._sigma * (0.0 if nuisance is None else nuisance)
        jets = self.model.evaluate(ladder, layout, values.tolist(), self.held)
        for jet in jets:
            jet[1:][layout.nuisance_columns] *= self._sigma[:, None]
        return jets


def _prior(data: ResonanceData, nuisance: Nuisance) -> float:
    """The 1σ that the allowances give a nuisance, in its own unit."""
    allowance = data.allowances.prior(nuisance.kind)
    if not allowance or nuisance.kind is not NuisanceKind.RESOLUTION_VARIANCE:
        return allowance
    setup = next(m.setup for m in data.measurements if m.setup.path_name == nuisance.measurement)
    return 2 * allowance * (path_spread(setup) ** 2 + _SHARPEST_PATH**2)


@dataclass(frozen=True, eq=False)
class LadderFit:
    """What `fit_ladder` returns.

    Args:
        ladder: the fitted levels.
        nuisance: the fitted nuisances, in units of their prior σ.
        chi2: the sum of the squared `residuals`.
        residuals, jacobian: as `LeastSquares.linearise` gives them there.

    >>> from benchmark_suite.resonance import example_case
    >>> case = example_case()
    >>> fit = fit_ladder(LeastSquares(case.data), case.truth)
    >>> round(fit.chi2 / len(fit.residuals))
    1
    """

    ladder: Ladder
    nuisance: Floats
    chi2: float
    residuals: Floats
    jacobian: Floats


class _Limits(NamedTuple):
    lower: ArrayLike
    upper: ArrayLike
    step: ArrayLike


def fit_ladder(
    problem: LeastSquares,
    ladder: Ladder,
    nuisance: Floats | None = None,
    vary: Sequence[Parameter] = ("energy", "neutron_width"),
    *,
    iterations: int = 50,
    tolerance: float = 1e-2,
) -> LadderFit:
    """Minimise χ² from a start.

    The levels keep their order, and stay in the data's `level_range` unless they start outside it.

    Args:
        problem: the measurements, with their weights.
        ladder, nuisance: the start. The nuisances are in units of their prior σ, and zero by default.
        vary: which parameters of the levels are fitted.
        iterations: the most steps.
        tolerance: it stops when a step would gain less than this in χ².

    >>> from benchmark_suite.resonance import example_case
    >>> case = example_case()
    >>> problem = LeastSquares(case.data)
    >>> fit_ladder(problem, case.truth).chi2 < sum(problem.chi2_by_measurement(case.truth))
    True
    """
    layout, data = problem.layout(ladder, vary), problem.data
    low, high = data.level_range
    energy, neutron, capture = ladder.energy, ladder.neutron_width, ladder.capture_width
    mean, total = mean_neutron_widths(data, ladder), ladder.total_width
    root = np.sqrt(total + _LEAST_STEP)[:, None]
    limits: dict[Parameter, _Limits] = {
        "energy": _Limits(
            np.minimum(energy, low),
            np.where(energy < 0, energy / _BOUND_APPROACH, np.maximum(energy, high)),
            np.hypot(instrument_width(data, np.abs(energy)), total / 2),
        ),
        "neutron_width": _Limits(0, np.maximum(MAX_WIDTH * mean, 2 * neutron), np.maximum(mean, neutron) / 2),
        "capture_width": _Limits(
            capture / _CAPTURE_RANGE, capture * _CAPTURE_RANGE, total / _CAPTURE_STEPS + _LEAST_STEP
        ),
        "further_amplitudes": _Limits(-_MAX_AMPLITUDE * root, _MAX_AMPLITUDE * root, _AMPLITUDE_STEP * root),
    }
    lower = layout.pack({name: each.lower for name, each in limits.items()}, -MAX_PULL)
    upper = layout.pack({name: each.upper for name, each in limits.items()}, MAX_PULL)
    max_step = layout.pack({name: each.step for name, each in limits.items()}, 1)
    solution = levenberg_marquardt(
        lambda x: problem.linearise(*layout.unpack(x, ladder), vary),
        layout.vector(ladder, 0 if nuisance is None else nuisance),
        lower,
        upper,
        max_step,
        iterations=iterations,
        tolerance=tolerance,
    )
    fitted, nuisance = layout.unpack(solution.parameters, ladder)
    return LadderFit(fitted, nuisance, solution.chi2, solution.residuals, solution.jacobian)
