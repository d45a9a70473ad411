"""Scores of a whole evaluation: group cross sections, averages and integrals, with the uncertainties that it states."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.scores import uncertainty_score
from benchmark_suite.core.study import Case

from .allowances import mean_spacing
from .data import ResonanceData, ResonanceEstimate
from .evaluating.result import as_evaluation, with_known_levels
from .evaluating.windows import overlapping_windows
from .physics.integrals import group_averages
from .physics.ladder import Ladder, TrueLadder
from .physics.layout import NuisanceKind

WIDE = 60.0  # mean spacings, from which a window has these scores
GROUPS = 10  # of equal lethargy
_AT_SEAM = 0.6  # mean spacings from the middle of two windows' overlap
_Z68, _Z95 = 1.0, 1.96
_LEAST_VALUE = 1e-12  # b
_FINEST = 1e-3  # the relative σ of a value that states none

RANGE_METRICS = (
    Metric("group_error", "Root mean square relative error of the group cross sections", floor=1e-3),
    Metric("group_score", "Log score of those, with the uncertainty that File 32 gives them", log_score=True),
    Metric(
        "group_coverage_68", "Share of the true group cross sections within 1σ", nominal=0.68, tolerance=0.1
    ),
    Metric(
        "group_coverage_95",
        "Share of the true group cross sections within 1.96σ",
        nominal=0.95,
        tolerance=0.04,
    ),
    Metric("averages_score", "Log score of the mean spacing and the strength function", log_score=True),
    Metric("averages_coverage_95", "Share of those whose true value is within 1.96σ"),
    Metric(
        "integrals_score", "Log score of the thermal, resonance-integral and Maxwellian parts", log_score=True
    ),
    Metric("integrals_coverage_95", "Share of those whose true value is within 1.96σ"),
    Metric("eps_sigma_seams", "eps_sigma where two windows of `fitgate fit` meet (b²)"),
    Metric("eps_sigma_between", "eps_sigma elsewhere (b²)"),
)


def is_wide(data: ResonanceData) -> bool:
    return bool(data.averages) and np.ptp(data.window) >= WIDE * mean_spacing(data.averages)


def range_scores(
    case: Case[ResonanceData, Ladder], estimate: ResonanceEstimate, grid: Floats, squared: Floats
) -> dict[str, float]:
    """The RANGE_METRICS. `squared` is the squared error (b²) at each energy of `grid` (eV)."""
    data, swell = case.data, case.truth.swell if isinstance(case.truth, TrueLadder) else 0.0
    truth = ResonanceEstimate(case.truth, nuisances={NuisanceKind.RADIUS: swell})
    true, _ = _groups(data, truth)
    value, sigma = _groups(data, estimate)
    exists = true > _LEAST_VALUE
    scores = dict(_scores("group", value[exists], sigma[exists], true[exists]))
    scores |= _appraisal_scores(data, truth, estimate)

    seams = [(lower[1] + upper[0]) / 2 for lower, upper in pairwise(overlapping_windows(data))]
    near = np.abs(grid[:, None] - seams).min(axis=1) < _AT_SEAM * mean_spacing(data.averages)
    scores |= {"eps_sigma_seams": squared[near].mean(), "eps_sigma_between": squared[~near].mean()}
    return {metric.name: scores[metric.name] for metric in RANGE_METRICS if metric.name in scores}


def _appraisal_scores(
    data: ResonanceData, truth: ResonanceEstimate, estimate: ResonanceEstimate
) -> Iterator[tuple[str, float]]:
    """Those of the averages and of the integrals. One that the estimate does not give counts as 0 ± 0."""
    from .appraisal.quantities import Appraised, appraise  # which loads matplotlib

    stated = appraise(data, as_evaluation(data, estimate), with_known_levels(data, estimate)).quantities
    exact = appraise(data, as_evaluation(data, truth)).quantities
    integrals = {name: each.value for name, each in exact.items() if each.unit == "b" and each.value}
    for kind, wanted in ("averages", dict(_true_averages(data))), ("integrals", integrals):
        if wanted:
            found = [stated.get(name, Appraised(0, 0, "", "")) for name in wanted]
            value, sigma = np.transpose([(each.value, each.uncertainty or 0) for each in found])
            yield from _scores(kind, value, sigma, np.array(list(wanted.values())))


def _scores(kind: str, value: Floats, sigma: Floats, true: Floats) -> Iterator[tuple[str, float]]:
    miss = value - true
    yield f"{kind}_error", np.sqrt(np.mean((miss / true) ** 2))
    yield f"{kind}_score", uncertainty_score(miss / true, np.maximum(sigma / true, _FINEST)).mean()
    yield f"{kind}_coverage_68", float(np.mean(np.abs(miss) <= _Z68 * sigma))
    yield f"{kind}_coverage_95", float(np.mean(np.abs(miss) <= _Z95 * sigma))


def _groups(data: ResonanceData, estimate: ResonanceEstimate) -> tuple[Floats, Floats]:
    """The elastic, capture and fission cross section of each group, and its 1σ: from the covariance, or the samples."""
    edges = np.geomspace(*data.window, GROUPS + 1)

    def linearised(each: ResonanceEstimate) -> tuple[Floats, Floats]:
        nuclides = tuple(nuclide.swollen(each.swell) for nuclide in data.nuclides)
        found = group_averages(nuclides, data.with_known(each.ladder), edges)
        parts = found.elastic, found.capture, found.fission
        return np.concatenate([part.value for part in parts]), np.vstack([part.jacobian for part in parts])

    value, jacobian = linearised(estimate)
    if (covariance := as_evaluation(data, estimate).covariance) is not None:
        return value, np.sqrt(np.vecdot(jacobian @ covariance, jacobian).clip(0))
    draws = [linearised(ResonanceEstimate(ladder, nuisances=named))[0] for ladder, named in estimate.draws()]
    return value, np.sqrt(
        np.average((draws - value) ** 2, 0, estimate.probabilities if estimate.samples else None)
    )


def _true_averages(data: ResonanceData) -> Iterator[tuple[str, float]]:
    """The s-wave spacing and strength function of each nuclide, by their names in an `Appraisal`."""
    for place, nuclide in enumerate(data.nuclides):
        groups = [group for group in data.averages if (group.nuclide, group.l) == (place, 0)]
        if groups:
            prefix = data.prefix(place)
            strengths = (nuclide.spin_weight(g.j) * g.neutron_width(nuclide, 1.0) / g.spacing for g in groups)
            yield from ((f"{prefix}D0", mean_spacing(groups)), (f"{prefix}S0", float(sum(strengths))))
