"""How far an estimate is from the true ladder: the paper's Eqs. 4-7, levels matched, and calibration."""

from collections.abc import Iterable
from typing import SupportsFloat

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.domain import Metric
from benchmark_suite.core.study import Case

from .data import ResonanceData, ResonanceEstimate
from .inference.least_squares import LeastSquares
from .inference.matching import match_levels
from .physics.doppler import cross_sections
from .physics.nuclide import Ladder

TEMPERATURE = 300.0  # K
POINTS_PER_EV = 100
MAX_GRID = 200_000
SPIN_BINS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1.0)  # edges of the stated probability of a level's spin
_NORM_POINTS = 2500

METRICS = (
    Metric("eps_sigma", "Mean squared error of the elastic and capture cross sections (b²)", floor=1e-2),
    Metric("eps_sigma_elastic", "Mean squared error of the elastic cross section (b²)"),
    Metric("eps_sigma_capture", "Mean squared error of the capture cross section (b²)"),
    Metric("eps_sigma_best", "eps_sigma of the best single ladder, where the estimate has samples (b²)"),
    Metric("eps_sf", "Squared error of the strength function, summed over l"),
    Metric("eps_psf", "Squared error of the strength function, summed over spin groups", floor=1e-9),
    Metric("coverage_68", "Share of the true cross sections inside the 68% band", nominal=0.68),
    Metric("coverage_95", "Share of the true cross sections inside the 95% band", nominal=0.95),
    Metric("n_resonances", "Levels in the window"),
    Metric("chi2", "χ² of the best ladder, with the covariances as reported"),
    Metric("levels_found", "True levels with a fitted level nearby"),
    Metric("levels_missed", "True levels without one"),
    Metric("levels_invented", "Fitted levels with no true level nearby"),
    Metric("spins_right", "Found levels with the right l and J"),
)


def score(case: Case[ResonanceData, Ladder], estimate: ResonanceEstimate) -> dict[str, float]:
    """The METRICS that apply.

    Where the estimate states spin probabilities, also `spin_count_<i>`, `spin_stated_<i>` and
    `spin_hits_<i>` for each occupied bin i of SPIN_BINS: the number of found levels, the sum of their stated
    probabilities, and how many are right.
    """
    data, grid = case.data, metric_grid(case.data)
    truth = reactions(data, case.truth, grid)
    best = mean = reactions(data, estimate.ladder, grid)
    scores: dict[str, SupportsFloat] = {}
    if estimate.samples:
        mean, shares = _sampled(data, estimate, grid, truth)
        scores["eps_sigma_best"] = np.mean((best - truth) ** 2)
        if len(estimate.samples) > 1:
            scores |= {
                f"coverage_{level}": np.mean(np.abs(shares - 0.5) < level / 200 + 1e-9) for level in (68, 95)
            }
    elastic, capture = np.mean((mean - truth) ** 2, axis=1)
    error = partial_strengths(data, estimate.ladder) - partial_strengths(data, case.truth)
    problem = LeastSquares(data).weighted([measurement.covariance for measurement in data.measurements])
    scores |= {
        "eps_sigma": (elastic + capture) / 2,
        "eps_sigma_elastic": elastic,
        "eps_sigma_capture": capture,
        "eps_sf": np.sum(np.bincount([l for l, _ in data.nuclide.spin_groups], error) ** 2),
        "eps_psf": np.sum(error**2),
        "chi2": sum(problem.chi2_by_measurement(estimate.ladder, problem.vector(estimate.nuisances))),
        **_level_scores(data, case.truth, estimate),
    }
    return {name: float(value) for name, value in scores.items()}


def summarise(fits: Iterable[tuple[Case[ResonanceData, Ladder], ResonanceEstimate]]) -> dict[str, float]:
    """Norms of the second moment of the cross-section error over the cases, per point and reaction (b²).

    On that scale the trace is the mean `eps_sigma`, which bounds the Frobenius norm, as that does the 2-norm.
    """
    errors = []
    for case, estimate in fits:
        grid = metric_grid(case.data)
        grid = grid[:: 1 + (len(grid) - 1) // _NORM_POINTS]
        errors.append(
            (mean_reactions(case.data, estimate, grid) - reactions(case.data, case.truth, grid)).ravel()
        )
    if not errors:
        return {}
    eigenvalues = np.linalg.svd(errors, compute_uv=False) ** 2 / np.size(errors)
    return {"error_2_norm": float(eigenvalues[0]), "error_frobenius_norm": float(np.linalg.norm(eigenvalues))}


def metric_grid(data: ResonanceData) -> Floats:
    low, high = data.window
    return np.linspace(low, high, int(np.clip(round(POINTS_PER_EV * (high - low)), 100, MAX_GRID)))


def reactions(data: ResonanceData, ladder: Ladder, grid: Floats) -> Floats:
    """The elastic and the capture cross section (b), at the metric's temperature."""
    sigma = cross_sections(data.nuclide, ladder, grid, TEMPERATURE)
    return np.array([sigma.elastic, sigma.capture])


def mean_reactions(data: ResonanceData, estimate: ResonanceEstimate, grid: Floats) -> Floats:
    """What `eps_sigma` scores: the mean over the samples or, without any, the best ladder's."""
    if not estimate.samples:
        return reactions(data, estimate.ladder, grid)
    pairs = zip(estimate.probabilities, estimate.samples, strict=True)
    return sum((weight * reactions(data, ladder, grid) for weight, ladder in pairs), np.zeros(1))


def _sampled(
    data: ResonanceData, estimate: ResonanceEstimate, grid: Floats, truth: Floats
) -> tuple[Floats, Floats]:
    """The samples' mean, and at each point the share of them that lies below the truth."""
    mean, below = np.zeros((2, *truth.shape))
    for weight, ladder in zip(estimate.probabilities, estimate.samples, strict=True):
        sample = reactions(data, ladder, grid)
        mean += weight * sample
        # A sample that equals the truth, as an empty ladder's can, counts half.
        below += weight * (1 + np.sign(truth - sample)) / 2
    return mean, below


def partial_strengths(data: ResonanceData, ladder: Ladder) -> Floats:
    """Eq. 5, Σ g γn² / ((2l + 1) ΔE) over the window, for each spin group of the nuclide."""
    nuclide, inside = data.nuclide, ladder.within(data.window)
    reduced = inside.neutron_width / (2 * nuclide.penetrability(inside.l, inside.energy))
    terms = nuclide.spin_weight(inside.j) * reduced / ((2 * inside.l + 1) * np.ptp(data.window))
    return (np.arange(len(nuclide.spin_groups))[:, None] == nuclide.group_index(inside.l, inside.j)) @ terms


def _level_scores(data: ResonanceData, truth: Ladder, estimate: ResonanceEstimate) -> dict[str, float]:
    fitted = estimate.ladder
    true_inside, fitted_inside = truth.inside(data.window), fitted.inside(data.window)
    pairs = match_levels(data, truth, fitted)
    true, found = pairs[true_inside[pairs[:, 0]]].T
    right = (truth.l[true] == fitted.l[found]) & (truth.j[true] == fitted.j[found])
    scores = {
        "n_resonances": fitted_inside.sum(),
        "levels_found": len(found),
        "levels_missed": true_inside.sum() - len(found),
        "levels_invented": fitted_inside.sum() - fitted_inside[pairs[:, 1]].sum(),
        "spins_right": right.sum(),
    }
    if estimate.uncertainty is not None and len(data.averages) > 1:
        stated = estimate.uncertainty.spin_probability[found]
        bins = np.digitize(stated, SPIN_BINS[1:-1])
        for index in np.unique(bins):
            for name, values in ("count", np.ones(len(bins))), ("stated", stated), ("hits", right):
                scores[f"spin_{name}_{index}"] = values[bins == index].sum()
    return scores
