"""Real measurements with some points withheld, and how well an estimate predicts them: `fitgate validate`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Case
from benchmark_suite.measured.description import check_options
from benchmark_suite.measured.prediction import prediction_scores
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.data import ResonanceData, ResonanceEstimate, WithheldValues
from benchmark_suite.resonance.files.description import MIN_POINTS, restricted, span
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.inference.least_squares import LeastSquares, fit_ladder
from benchmark_suite.resonance.physics.layout import NuisanceKind
from benchmark_suite.resonance.physics.model import scattering_shape

from .sources import OPTIONS, read_source

WIDTH = 12.0  # mean spacings that a split spans at most
EVERY = 4  # where a part of each measurement is withheld, it is one point in so many
MAX_SPLITS = 10_000

WithheldCase = Case[ResonanceData, WithheldValues]


def withhold(path: Path, options: Mapping[str, Any]) -> dict[str, WithheldCase]:
    """The splits of a description, by label. A wide range is cut into windows, unless it is wanted `whole`."""
    check_options(path, options, {*OPTIONS, "whole"}, "resonance data")
    data = read_source(path, options).data
    with naming(path):
        first, last = span(restricted(data, data.window))
        count = math.ceil((last - first) / (WIDTH * mean_spacing(data.averages)))
        if count * len(data.measurements) > MAX_SPLITS:
            raise InputError(
                f"{first:g}-{last:g} eV makes more than {MAX_SPLITS:,} splits: narrow the window"
            )
    if count <= 1 or options.get("whole"):
        return dict(splits(restricted(data, data.window)))
    cases: dict[str, WithheldCase] = {}
    for low, high in pairwise(np.linspace(first, last, count + 1).tolist()):
        if any(np.ptp(m.setup.energy.searchsorted([low, high])) >= MIN_POINTS for m in data.measurements):
            parts = splits(restricted(data, (low, high)))
            cases |= {f"{label}, {low:.5g}-{high:.5g} eV": case for label, case in parts}
    return cases


def splits(data: ResonanceData) -> Iterator[tuple[str, WithheldCase]]:
    """Without each whole measurement, as far as the others cover it, and without every fourth point of all."""
    dispensable = data.measurements if len(data.measurements) > 1 else ()
    for measurement in dispensable:
        rest = replace(data, measurements=tuple(m for m in data.measurements if m is not measurement))
        if np.ptp(measurement.setup.energy.searchsorted(span(rest))) >= MIN_POINTS:
            covered = measurement.within(span(rest))
            hidden = np.ones(len(covered.value), bool)
            yield measurement.setup.name, Case(rest, WithheldValues((covered,), (hidden,)))
    masks = tuple(np.arange(len(m.value)) % EVERY == EVERY // 2 for m in data.measurements)
    seen = tuple(m.subset(~mask) for m, mask in zip(data.measurements, masks, strict=True))
    yield (
        "every fourth point",
        Case(replace(data, measurements=seen), WithheldValues(data.measurements, masks)),
    )


def score_withheld(case: WithheldCase, estimate: ResonanceEstimate) -> dict[str, float]:
    """The scores of a prediction, in the withheld points' statistical errors.

    No fit of the others can tell a measurement's own scale, background, clock and systematic errors. So those that
    the estimate does not state are fitted to it, in the same way for every fitter.
    """
    stated = replace(case.data.allowances, scattering=0.0, density=0.0, radius=0.0, temperature=0.0)
    data = replace(case.data, measurements=case.truth.measurements, allowances=stated)
    problem = LeastSquares(data.calibrated(_continued(estimate.nuisances, case.data, data)))
    own = problem.named(fit_ladder(problem, estimate.ladder, vary=()).nuisance) if problem.nuisances else {}
    predictions = [
        problem.model.predict(data.with_known(ladder), own | _continued(named, case.data, data))
        for ladder, named in estimate.draws()
    ]
    weights, parts = estimate.probabilities if estimate.samples else np.ones(1), []
    for measurement, covariance, hidden, rows in zip(
        data.measurements, problem.covariances, case.truth.hidden, zip(*predictions, strict=True), strict=True
    ):
        draws = np.array(rows)
        draws += covariance.systematic @ covariance.pulls(measurement.value - weights @ draws)
        parts.append(np.vstack([measurement.value, covariance.statistical, draws])[:, hidden])
    value, error, *rest = np.hstack(parts)
    return prediction_scores(np.array(rest), value, error, weights)


def _continued(
    nuisances: Mapping[str, float], seen: ResonanceData, wanted: ResonanceData
) -> dict[str, float]:
    """The nuisances that give other points the same elastic background: its tilt is across the points at hand."""
    level, tilt = NuisanceKind.SCATTERING, NuisanceKind.SCATTERING_TILT
    if not (slope := nuisances.get(tilt)):
        return dict(nuisances)
    low, high = slope * scattering_shape(tilt, np.array(span(wanted)), [m.setup for m in seen.measurements])
    return {**nuisances, level: nuisances.get(level, 0.0) + (low + high) / 2, tilt: (high - low) / 2}
