"""The scores of the barrier-distribution paper, and proper scores of all else that an estimate states."""

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.scores import Draws

from .data import GRID_STEP, BarrierEstimate, BarrierTruth, FusionData
from .inference.peaks import highest_peak

WONG_PEAK = 5 * np.pi**2  # the height of Wong's D in the paper's unit, R0²/ħω
LEVELS = (25, 50, 68, 90, 95)

METRICS = (
    Metric(
        "barrier_error", "RMS residual of the median D, in units where the true peak is 49.3", floor=0.005
    ),
    Metric("crps", "continuous ranked probability score of the draws of D, in the same units", floor=0.002),
    Metric(
        "tail_score", "interval score of the central 95% and 99% bands of D, in the same units", floor=0.02
    ),
    Metric("crps_slope", "the same as crps for the draws' slope, per MeV: it sees their shape", floor=0.002),
    Metric("crps_area", "the same as crps for the draws' running integral, times MeV", floor=0.005),
    Metric(
        "cross_section_error", "RMS distance of the fitted σ from the true one, in quoted errors", floor=0.01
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
    scores |= _draw_scores(estimate.samples * (WONG_PEAK / peak.height), true * (WONG_PEAK / peak.height))
    for level in LEVELS if estimate.has_bands else ():
        lower, upper = estimate.band(level)
        scores[f"coverage_{level}"] = np.mean((lower <= true) & (true <= upper))
    # Noise far above the barrier often outgrows the peak; barrier_error already counts that.
    found = highest_peak(grid, median, peak.location - peak.width, peak.location + peak.width)
    scores["peak_location_error"] = abs(found.location - peak.location)
    scores["peak_height_error"] = abs(found.height / peak.height - 1)
    scores["peak_width_error"] = abs(found.width / peak.width - 1)
    if estimate.cross_section is not None:
        pulls = (estimate.cross_section - truth.cross_section) / data.uncertainty
        scores["cross_section_error"] = np.sqrt(np.mean(pulls**2))
        scores["chi2_per_point"] = (chi2(data, estimate) or 0) / len(data.energy)
    return {name: float(value) for name, value in scores.items()} | dict(estimate.diagnostics)


def _draw_scores(samples: NDArray[np.floating], true: Floats) -> dict[str, float]:
    """Point by point, noise can outweigh the peak, and D = 0 score well. Its area and slope give it away."""
    draws, slopes, areas = Draws(samples), Draws(np.diff(samples)), Draws(samples.cumsum(axis=1, dtype=float))
    return {
        "crps": draws.crps(true).mean(),
        "tail_score": draws.tail_score(true).mean(),
        "crps_slope": slopes.crps(np.diff(true)).mean() / GRID_STEP,
        "crps_area": areas.crps(true.cumsum()).mean() * GRID_STEP,
    }


def traits(data: FusionData, truth: BarrierTruth) -> dict[str, float]:
    """What may make a curve hard."""
    peak = highest_peak(data.grid, truth.distribution)
    return {
        "noise (median relative error)": float(np.median(data.relative_uncertainty)),
        "spacing of the energies (MeV)": float(np.ptp(data.energy) / (len(data.energy) - 1)),
        "barrier (MeV)": peak.location,
        "width of the main peak (MeV)": peak.width,
        "height of the main peak (mb/MeV)": peak.height,
    }


def chi2(data: FusionData, estimate: BarrierEstimate) -> float | None:
    """With the quoted errors; None for a method that fits no cross section."""
    if estimate.cross_section is None:
        return None
    return float(np.sum(((data.cross_section - estimate.cross_section) / data.uncertainty) ** 2))
