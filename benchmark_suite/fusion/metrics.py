"""The scores of the barrier-distribution paper, and proper scores of all else that an estimate states."""

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.scores import Draws
from benchmark_suite.measured.prediction import prediction_scores

from .data import BarrierEstimate, BarrierParameters, BarrierTruth, FusionData, WithheldPoints
from .inference.peaks import highest_peak, prominent

WONG_PEAK = 5 * np.pi**2  # the height of Wong's D in the paper's unit, R0²/ħω
LEVELS = (25, 50, 68, 90, 95)  # percent: the bands whose coverage is scored
CONVERGED = 1.1  # the usual limit on R-hat, for a fitter whose diagnostics have `r_hat_90`
PEAK_WINDOW = 1.6  # MeV, about the least distance at which two barriers give two peaks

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
    Metric(
        "peak_score",
        "Brier score of the share of draws with a peak in each window of 1.6 MeV, in peaks missed or invented",
        floor=0.05,
    ),
    Metric("prediction_crps", "crps of further points of the experiment, in their quoted errors", floor=0.01),
    Metric("prediction_tail_score", "tail_score of those points, in the same unit", floor=0.1),
    Metric(
        "parameter_crps",
        "mean crps of the barrier's stated parameters, each in its own unit (MeV, fm)",
        floor=0.005,
    ),
    Metric("coverage_68", "share of the grid where the central 68% band holds the true D", nominal=0.68),
    Metric("coverage_95", "share of the grid where the central 95% band holds the true D", nominal=0.95),
    *(
        Metric(f"coverage_{level}", f"share of the grid where the central {level}% band holds the true D")
        for level in (25, 50, 90)
    ),
    Metric("prediction_coverage_95", "share of the further points inside their 95% band"),
    Metric(
        "parameter_coverage_95", "share of the stated parameters whose central 95% interval holds the truth"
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
    scores |= _draw_scores(
        estimate.samples * (WONG_PEAK / peak.height), true * (WONG_PEAK / peak.height), data.grid_step
    )
    scores["peak_score"] = _peak_score(estimate.samples, true, data.grid_step)
    if estimate.has_bands:
        for level in LEVELS:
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
    if truth.further and estimate.predictions is not None:
        predicted = score_withheld(data, truth.further, estimate)
        scores |= {f"prediction_{name}": predicted[name] for name in ("crps", "tail_score", "coverage_95")}
    if truth.parameters and estimate.parameters:
        scores |= _parameter_scores(estimate.parameters, truth.parameters)
    return {name: float(value) for name, value in scores.items()} | dict(estimate.diagnostics)


def score_withheld(data: FusionData, withheld: WithheldPoints, estimate: BarrierEstimate) -> dict[str, float]:
    estimate.check(data)
    if estimate.predictions is None:
        raise ValueError(
            "the estimate has no predictions, so withheld points cannot be scored; give it draws of σ at"
            " data.predict_at, or have a program write cross_section.csv"
        )
    return prediction_scores(estimate.predictions, withheld.cross_section, withheld.uncertainty)


def _peak_score(samples: NDArray[np.floating], true: Floats, step: float) -> float:
    """The windows are fixed, and not the estimate's own, so that no peak is better left unstated."""
    steps = round(PEAK_WINDOW / step)
    passed = np.pad(prominent(np.vstack([true, samples])), ((0, 0), (steps, steps))).cumsum(1, np.int32)
    holds_peak = passed[:, steps:] > passed[:, :-steps]
    return float(np.sum((holds_peak[1:].mean(axis=0) - holds_peak[0]) ** 2) / steps)


def _parameter_scores(stated: BarrierParameters, true: BarrierParameters) -> dict[str, float]:
    crps, covered = [], []
    for name in [name for name in true.stated if name in stated.stated]:
        draws, value = stated.stated[name].reshape(len(stated.stated[name]), -1), true.stated[name].ravel()
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        crps += list(Draws(draws).crps(value))
        covered += list((lower <= value) & (value <= upper))
    return {"parameter_crps": float(np.mean(crps)), "parameter_coverage_95": float(np.mean(covered))}


def _draw_scores(samples: NDArray[np.floating], true: Floats, step: float) -> dict[str, float]:
    """Point by point, noise can outweigh the peak, and D = 0 score well. Its area and slope give it away."""
    draws, slopes, areas = Draws(samples), Draws(np.diff(samples)), Draws(samples.cumsum(axis=1, dtype=float))
    return {
        "crps": draws.crps(true).mean(),
        "tail_score": draws.tail_score(true).mean(),
        "crps_slope": slopes.crps(np.diff(true)).mean() / step,
        "crps_area": areas.crps(true.cumsum()).mean() * step,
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
