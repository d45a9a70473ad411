"""How far an estimate is from the true ladder: the paper's Eqs. 4-7, levels matched, and calibration."""

from collections.abc import Iterable, Mapping
from typing import SupportsFloat

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.scores import Draws
from benchmark_suite.core.study import Case

from .data import ResonanceData, ResonanceEstimate
from .level_metrics import LEVEL_METRICS, level_scores
from .physics.channels import MAX_L, ReactionKind
from .physics.ladder import Ladder, TrueLadder
from .physics.layout import NuisanceKind
from .physics.model import predicted
from .physics.theory.doppler import doppler_width
from .range_metrics import RANGE_METRICS, is_wide, range_scores

TEMPERATURE = 300.0  # K
POINTS_PER_EV = 100
POINTS_PER_WIDTH = 1.5  # in the σ of Doppler broadening, which gives a mean square to 1e-7
MAX_GRID = 200_000
BAND_POINTS = 1250  # of the grid, at most, enter the proper scores, which sort the samples at each
_NORM_POINTS = 2500

METRICS = (
    Metric(
        "eps_sigma",
        "Mean squared error of the elastic, capture and any fission cross sections (b²)",
        floor=1e-2,
    ),
    Metric("eps_sigma_elastic", "Mean squared error of the elastic cross section (b²)"),
    Metric("eps_sigma_capture", "Mean squared error of the capture cross section (b²)"),
    Metric("eps_sigma_fission", "Mean squared error of the fission cross section, where there is one (b²)"),
    Metric(
        "eps_sigma_best", "eps_sigma of the best single ladder, and not of the samples' mean (b²)", floor=1e-2
    ),
    Metric("crps", "Continuous ranked probability score of the sampled cross sections (b)", floor=2e-3),
    Metric("tail_score", "Interval score of their central 95% and 99% bands (b)", floor=2e-2),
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
    *LEVEL_METRICS,
    *RANGE_METRICS,
)


def score(case: Case[ResonanceData, Ladder], estimate: ResonanceEstimate) -> dict[str, float]:
    """The METRICS that apply, and the counts of `level_scores`."""
    data, grid = case.data, metric_grid(case.data)
    truth = true_reactions(case, grid)
    best = reactions(data, estimate.ladder, grid, estimate.nuisances)
    samples = (reactions(data, ladder, grid, named) for ladder, named in estimate.draws())
    mean, scores = band_scores(samples, estimate.probabilities, truth) if estimate.samples else (best, {})
    squared = np.mean((mean - truth) ** 2, axis=1)
    error = partial_strengths(data, estimate.ladder) - partial_strengths(data, case.truth)
    waves = [place * (MAX_L + 1) + l for place, l, _ in _spin_groups(data)]
    setups, named = [m.setup for m in data.measurements], data.allowances.centres | estimate.nuisances
    models = predicted(data.nuclides, setups, data.with_known(estimate.ladder), named)
    misfits = (
        m.covariance.whiten(model - m.value) for m, model in zip(data.measurements, models, strict=True)
    )
    errors: dict[str, SupportsFloat] = {
        "eps_sigma": squared.mean(),
        "eps_sigma_best": np.mean((best - truth) ** 2),
        **{f"eps_sigma_{name}": each for name, each in zip(scored_reactions(data), squared, strict=True)},
        "eps_sf": np.sum(np.bincount(waves, error) ** 2),
        "eps_psf": np.sum(error**2),
        "chi2": sum(misfit @ misfit for misfit in misfits),
        **level_scores(data, case.truth, estimate),
    }
    if is_wide(data):
        errors |= range_scores(case, estimate, grid, np.mean((mean - truth) ** 2, axis=0))
    return {name: float(value) for name, value in {**errors, **scores}.items()}


def summarise(fits: Iterable[tuple[Case[ResonanceData, Ladder], ResonanceEstimate]]) -> dict[str, float]:
    """Norms of the second moment of the cross-section error over the cases, per point and reaction (b²).

    On that scale the trace is the mean `eps_sigma`, which bounds the Frobenius norm, as that does the 2-norm.
    """
    errors = []
    for case, estimate in fits:
        grid = metric_grid(case.data)
        grid = grid[:: 1 + (len(grid) - 1) // _NORM_POINTS]
        errors.append((mean_reactions(case.data, estimate, grid) - true_reactions(case, grid)).ravel())
    if not errors:
        return {}
    eigenvalues = np.linalg.svd(errors, compute_uv=False) ** 2 / np.size(errors)
    return {"error_2_norm": float(eigenvalues[0]), "error_frobenius_norm": float(np.linalg.norm(eigenvalues))}


def metric_grid(data: ResonanceData) -> Floats:
    """Even energies across the window. A wide one's are only as dense as its narrowest resonances need."""
    (low, high), heaviest = data.window, max(data.nuclides, key=lambda nuclide: nuclide.awr)
    needed = POINTS_PER_WIDTH * (high - low) / (np.sqrt(2 * low) * doppler_width(heaviest, TEMPERATURE))
    count = min(POINTS_PER_EV * (high - low), max(needed, _NORM_POINTS))
    return np.linspace(low, high, int(np.clip(round(count), 100, MAX_GRID)))


def scored_reactions(data: ResonanceData) -> tuple[str, ...]:
    """The fields of `CrossSections` that are scored."""
    is_fissile = any(ReactionKind.FISSION in nuclide.reactions for nuclide in data.nuclides)
    return ("elastic", "capture", "fission") if is_fissile else ("elastic", "capture")


def reactions(
    data: ResonanceData, ladder: Ladder, grid: Floats, nuisances: Mapping[str, float] | None = None
) -> Floats:
    """A row for each of those cross sections (b), at the metric's temperature."""
    sigma = data.cross_sections(ladder, grid, TEMPERATURE, nuisances)
    return np.array([getattr(sigma, name) for name in scored_reactions(data)])


def true_reactions(case: Case[ResonanceData, Ladder], grid: Floats) -> Floats:
    """Those of the truth, whose radius may not be the one that the data state."""
    truth = case.truth
    return reactions(
        case.data, truth, grid, {NuisanceKind.RADIUS: truth.swell} if isinstance(truth, TrueLadder) else {}
    )


def mean_reactions(data: ResonanceData, estimate: ResonanceEstimate, grid: Floats) -> Floats:
    """What `eps_sigma` scores: the mean over the samples or, without any, the best ladder's."""
    if not estimate.samples:
        return reactions(data, estimate.ladder, grid, estimate.nuisances)
    pairs = zip(estimate.probabilities, estimate.draws(), strict=True)
    return sum(
        (weight * reactions(data, ladder, grid, named) for weight, (ladder, named) in pairs), np.zeros(1)
    )


def band_scores(samples: Iterable[Floats], weights: Floats, truth: Floats) -> tuple[Floats, dict[str, float]]:
    """The mean of sampled cross sections, and the scores of their spread. One sample at a time is held whole."""
    mean, below = np.zeros((2, *truth.shape))
    thinned, kept = np.s_[:, :: -(-truth.shape[1] // BAND_POINTS)], []
    for weight, sample in zip(weights, samples, strict=True):
        mean += weight * sample
        # A sample that equals the truth, as an empty ladder's can, counts half.
        below += weight * (1 + np.sign(truth - sample)) / 2
        kept.append(sample[thinned].flatten())
    if len(kept) == 1:
        return mean, {}
    draws, true = Draws(kept, weights), truth[thinned].ravel()
    return mean, {
        "crps": draws.crps(true).mean(),
        "tail_score": draws.tail_score(true).mean(),
        **{f"coverage_{level}": np.mean(np.abs(below - 0.5) < level / 200 + 1e-9) for level in (68, 95)},
    }


def partial_strengths(data: ResonanceData, ladder: Ladder) -> Floats:
    """Eq. 5, Σ g γn² / ((2l + 1) ΔE) over the window, for each (l, J) of each nuclide."""
    inside, groups = ladder.within(data.window), _spin_groups(data)
    reduced = inside.neutron_width / (2 * data.penetrability(inside))
    terms = data.spin_weight(inside) * reduced / ((2 * inside.l + 1) * np.ptp(data.window))
    places = np.array([groups.index(label[:3]) for label in inside.labels()], int)
    return np.asarray(np.bincount(places, terms, len(groups)), float)


def _spin_groups(data: ResonanceData) -> list[tuple[int, int, float]]:
    return [(place, l, j) for place, nuclide in enumerate(data.nuclides) for l, j in nuclide.spin_groups]


def traits(case: Case[ResonanceData, Ladder]) -> dict[str, float]:
    """What may make a ladder hard."""
    data, levels = case.data, case.truth.within(case.data.window).sorted()
    noise = [np.median(measurement.covariance.statistical) for measurement in data.measurements]
    return {
        "noise (median statistical error)": float(np.mean(noise)),
        "level density (levels in the window)": len(levels),
        "spacing of the closest two levels (eV)": float(
            np.diff(levels.energy).min(initial=np.ptp(data.window))
        ),
        "largest neutron width (eV)": float(levels.neutron_width.max(initial=0)),
        "smallest neutron width (eV)": float(levels.neutron_width.min()) if len(levels) else 0.0,
    }
