"""The four ways in which an excitation function is plotted, as numbers that any figure can draw."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.data import BarrierEstimate, FusionData
from benchmark_suite.fusion.physics.barrier import ThreePoint
from benchmark_suite.fusion.physics.systematics import CollidingNuclei

from .parameters import CLEAR

BANDS = (68, 95)
SLOPE_STEP = 0.4  # MeV: the least distance of two points whose slope is shown, lest noise swamp it
CURVE_POINTS = 20  # predictions at fewer energies are of single points, and make no curve


class Marks(NamedTuple):
    """Values with errors at some energies (MeV). With `is_data` there is one for each measured point."""

    name: str
    energy: Floats
    value: Floats
    error: Floats
    is_data: bool = False


class Guide(NamedTuple):
    """A line to compare with."""

    name: str
    energy: Floats
    value: Floats


class BandedCurve(NamedTuple):
    """`bands` has the lower and upper edge of each of the BANDS, or nothing."""

    energy: Floats
    median: Floats
    bands: dict[int, Floats]

    @classmethod
    def of(cls, energy: Floats, draws: NDArray[np.floating]) -> "BandedCurve":
        draws = np.asarray(draws, float)
        edges: dict[int, Any] = {
            level: np.quantile(draws, [0.5 - level / 200, 0.5 + level / 200], axis=0) for level in BANDS
        }
        return cls(energy, np.median(draws, axis=0), edges)


@dataclass(frozen=True)
class View:
    """One panel. `limits` are those of its vertical axis."""

    x_label: str
    y_label: str
    points: Marks
    curve: BandedCurve | None
    limits: Floats
    logarithmic: bool = False
    guide: Guide | None = None


def value_view(data: FusionData, estimate: BarrierEstimate) -> View:
    """What was measured, with the prediction beyond it."""
    points = Marks("measured", data.energy, data.cross_section, data.uncertainty, is_data=True)
    curve = None
    if (draws := _predicted_curves(data, estimate)) is not None:
        curve = BandedCurve.of(data.predict_at, draws)
    elif estimate.cross_section is not None:
        curve = BandedCurve(data.energy, estimate.cross_section, {})
    label = "quasi-elastic/Rutherford" if data.quasi_elastic else "σ (mb)"
    return View(_energy_label(data), label, points, curve, _log_limits(points.value), logarithmic=True)


def distribution_view(data: FusionData, estimate: BarrierEstimate) -> View:
    """D over the point differences, as in the paper's Fig. 4."""
    curve = BandedCurve.of(data.grid, estimate.samples)
    name = "point differences, 2 MeV step" if data.quasi_elastic else "three-point values, 2 MeV step"
    points = _of_each_set(name, _differences, data)
    lower, upper = curve.bands[BANDS[0]]
    height = curve.median[lower > CLEAR * upper].max(initial=0.0) or np.abs([lower, upper]).max() or 1.0
    label = "D = −d(ratio)/dE (1/MeV)" if data.quasi_elastic else "D = d²(Eσ)/dE² (mb/MeV)"
    return View(_energy_label(data), label, points, curve, np.array([-0.5, 1.6]) * height)


def log_slope_view(data: FusionData, estimate: BarrierEstimate, system: CollidingNuclei | None) -> View:
    """L = d ln(Eσ)/dE. Where it passes πη/E, the S factor has a maximum, which is taken for hindrance."""
    points = _of_each_set("between neighbouring points", _log_slopes, data)
    curve = None
    if (draws := _predicted_curves(data, estimate)) is not None:
        within = (data.energy[0] <= data.predict_at) & (data.predict_at <= data.energy[-1])
        energy = data.predict_at[within]
        logs = np.log(np.maximum(energy * draws[:, within], 1e-300))
        curve = BandedCurve.of(energy, np.gradient(logs, energy, axis=1))
    guide = None
    if system:
        guide = Guide(
            "πη/E: a constant S factor", data.grid, np.pi * system.sommerfeld(data.grid) / data.grid
        )
    top = max(np.quantile(points.value, 0.9) * 1.5, guide.value[0] * 1.2 if guide else 0, 0.1)
    return View(
        _energy_label(data), "L = d ln(Eσ)/dE (1/MeV)", points, curve, np.array([-0.05, 1]) * top, guide=guide
    )


def s_factor_view(data: FusionData, estimate: BarrierEstimate, system: CollidingNuclei) -> View:
    """S = Eσ exp(2π(η - η0)), with η0 at the systematic barrier."""
    reference = float(system.sommerfeld(np.array(system.barrier_height)))

    def factor(energy: Floats) -> Floats:
        return energy * np.exp(np.clip(2 * np.pi * (system.sommerfeld(energy) - reference), -200, 200))

    value, error = factor(data.energy) * [data.cross_section, data.uncertainty]
    points = Marks("measured", data.energy, value, error, is_data=True)
    curve = None
    if (draws := _predicted_curves(data, estimate)) is not None:
        near = data.predict_at <= data.energy[-1]
        curve = BandedCurve.of(data.predict_at[near], (factor(data.predict_at) * draws)[:, near])
    shown = points.value[data.energy <= max(1.1 * system.barrier_height, data.energy[2])]
    label = f"S = Eσ exp(2π(η − {reference:.1f})) (MeV mb)"
    return View(_energy_label(data), label, points, curve, _log_limits(shown), logarithmic=True)


def _of_each_set(name: str, derive: Callable[[FusionData], Floats], data: FusionData) -> Marks:
    """A difference between points of two data sets would show their calibrations, and not the curve."""
    try:
        sets = [data.subset(data.data_set == index) for index in np.unique(data.data_set)]
    except ValueError:  # a set has too few points
        sets = [data]
    energy, value, error = np.hstack([derive(one) for one in sets])
    return Marks(name, energy, value, error)


def _differences(data: FusionData) -> Floats:
    """Rows of energies, D and its errors."""
    points = ThreePoint.of(data)
    return np.array([points.energy, points.value, points.uncertainty])


def _log_slopes(data: FusionData) -> Floats:
    """Rows of energies, L and its errors."""
    energy, log, error = data.energy, np.log(data.energy * data.cross_section), data.relative_uncertainty
    later = np.searchsorted(energy, energy + min(SLOPE_STEP, np.ptp(energy) / 4))
    first = np.flatnonzero(later < len(energy))
    second = later[first]
    step = energy[second] - energy[first]
    rise, rise_error = log[second] - log[first], np.hypot(error[first], error[second])
    return np.array([energy[first] + step / 2, rise / step, rise_error / step])


def _predicted_curves(data: FusionData, estimate: BarrierEstimate) -> Floats | None:
    return estimate.predictions if len(data.predict_at) >= CURVE_POINTS else None


def _energy_label(data: FusionData) -> str:
    return "effective energy (MeV)" if data.quasi_elastic else "E (MeV, centre of mass)"


def _log_limits(values: Floats) -> Floats:
    """With room below for the prediction, and above for its growth."""
    room = (values.max() / values.min()) ** 0.15
    return np.array([values.min() / (1.5 * room), values.max() * 2 * np.sqrt(room)])
