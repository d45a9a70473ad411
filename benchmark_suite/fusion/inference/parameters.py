"""The barrier's height, radius, curvature and width, for any fitter."""

from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.data import BarrierEstimate, BarrierParameters, FusionData
from benchmark_suite.fusion.physics.nuclei import MB_PER_FM2

UNITS = {"height": "MeV", "radius": "fm", "curvature": "MeV", "width": "MeV"}
FOOT = 0.1  # of the main peak's height: the data span the barrier if D is below this on both sides
CLEAR = 0.25  # of the upper edge of the 68% band: D stands clear of its noise where the lower is above this
LEADING_EDGE = np.array([0.02, 0.1])  # the shares of D's area between which its rise gives the curvature


class Uncertain(NamedTuple):
    """A median and half the central 68% interval, or NaN for what is not known."""

    value: float = np.nan
    error: float = np.nan

    @classmethod
    def of(cls, draws: Floats | None) -> "Uncertain":
        if draws is None:
            return cls()
        low, median, high = np.quantile(draws, [0.16, 0.5, 0.84])
        return cls(float(median), float(high - low) / 2 if len(draws) > 1 else np.nan)


def parameter_table(data: FusionData, estimate: BarrierEstimate) -> dict[str, Uncertain]:
    """By the names of parameters.csv."""
    drawn = estimate.parameters or moments(data, estimate)
    stated = drawn.stated if drawn else {}
    table = {f"{name}_{unit}": Uncertain.of(stated.get(name)) for name, unit in UNITS.items()}
    for name, unit in (("normalisation", ""), ("energy_offset", "_MeV")):
        for number, draws in enumerate(np.transpose(stated.get(name, [])), 1):
            table[f"{name}_{number}{unit}"] = Uncertain.of(draws)
    return table


def moments(data: FusionData, estimate: BarrierEstimate) -> BarrierParameters | None:
    """From each draw of D, up to where the median falls to zero. None unless the data span the barrier.

    The leading edge of a Wong barrier's D holds the share 1/(1 + exp(2π(B - E)/ħω)) of its area, which gives ħω.
    """
    median, (lower, upper) = estimate.median, estimate.band(68)
    clear = lower > CLEAR * upper  # noise far above the barrier may be higher than the main peak
    if not clear.any():
        return None
    top = int(np.where(clear, median, -np.inf).argmax())
    fallen = np.flatnonzero((median < FOOT * median[top]) & (np.arange(len(median)) > top))
    if median[0] > FOOT * median[top] or not len(fallen):
        return None
    end = next((index for index in fallen if median[index] <= 0), len(median) - 1)
    grid, draws = data.grid[: end + 1], estimate.samples[:, : end + 1].astype(float)
    draws = draws[draws.sum(axis=1) > 0]
    if not len(draws):
        return None
    shares = draws / draws.sum(axis=1, keepdims=True)
    height = shares @ grid
    width = np.sqrt(np.maximum(shares @ grid**2 - height**2, 0))
    reached = np.maximum.accumulate(shares.cumsum(axis=1), axis=1)
    edges = np.array([np.interp(LEADING_EDGE, row, grid) for row in reached])
    curvature = 2 * np.pi * np.diff(edges)[:, 0] / np.ptp(np.log(LEADING_EDGE / (1 - LEADING_EDGE)))
    radius = np.sqrt(draws.sum(axis=1) * data.grid_step / (MB_PER_FM2 * np.pi))
    return BarrierParameters(height, None if data.quasi_elastic else radius, curvature, width)
