"""The scores of the barrier-distribution paper."""

import numpy as np

from benchmark_suite.core.domain import Metric

from .data import BarrierEstimate, BarrierTruth, FusionData
from .inference.peaks import highest_peak

WONG_PEAK = 5 * np.pi**2  # the height of Wong's D in the paper's unit, R0²/ħω
LEVELS = (25, 50, 68, 90, 95)

METRICS = (
    Metric(
        "barrier_error", "RMS residual of the median D, in units where the true peak is 49.3", floor=0.005
    ),
    Metric("coverage_68", "share of the grid where the central 68% band holds the true D", nominal=0.68),
    Metric("coverage_95", "share of the grid where the central 95% band holds the true D", nominal=0.95),
    *(
        Metric(f"coverage_{level}", f"share of the grid where the central {level}% band holds the true D")
        for level in (25, 50, 90)
    ),
    Metric("peak_location_error", "distance of the main peak from the true one, MeV"),
    Metric("peak_height_error", "relative error of the main peak's height"),
    Metric("peak_width_error", "relative error of the main peak's full width at half maximum"),
    Metric(
        "chi2_per_point", "χ² of the fitted cross section with the quoted errors, over the number of points"
    ),
)


def score(data: FusionData, truth: BarrierTruth, estimate: BarrierEstimate) -> dict[str, float]:
    """Every metric that applies, and the fitter's diagnostics, which cannot take a metric's name."""
    estimate.check(data)
    if taken := [metric.name for metric in METRICS if metric.name in estimate.diagnostics]:
        raise ValueError(f"diagnostics may not be named after a metric: {', '.join(taken)}")
    grid, median, true = data.grid, estimate.median, truth.distribution
    peak = highest_peak(grid, true)
    scores = {"barrier_error": WONG_PEAK * np.sqrt(np.mean((median - true) ** 2)) / peak.height}
    for level in LEVELS if estimate.has_bands else ():
        lower, upper = estimate.band(level)
        scores[f"coverage_{level}"] = np.mean((lower <= true) & (true <= upper))
    # Noise far above the barrier often outgrows the peak; barrier_error already counts that.
    found = highest_peak(grid, median, peak.location - peak.width, peak.location + peak.width)
    scores["peak_location_error"] = abs(found.location - peak.location)
    scores["peak_height_error"] = abs(found.height / peak.height - 1)
    scores["peak_width_error"] = abs(found.width / peak.width - 1)
    if (misfit := chi2(data, estimate)) is not None:
        scores["chi2_per_point"] = misfit / len(data.energy)
    return {name: float(value) for name, value in scores.items()} | dict(estimate.diagnostics)


def chi2(data: FusionData, estimate: BarrierEstimate) -> float | None:
    """With the quoted errors; None for a method that fits no cross section."""
    if estimate.cross_section is None:
        return None
    return float(np.sum(((data.cross_section - estimate.cross_section) / data.uncertainty) ** 2))
