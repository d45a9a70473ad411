"""An estimate as an evaluation: all that was fitted, followed by all that was known."""

from dataclasses import replace

import numpy as np

from benchmark_suite.resonance.data import LevelUncertainty, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, ParameterLayout


def as_evaluation(data: ResonanceData, estimate: ResonanceEstimate) -> Evaluation:
    """With a range for each nuclide, the fitted radius, and any covariance. A free elastic background is left out.

    Args:
        data, estimate: what was fitted, and the result.

    >>> from benchmark_suite.resonance import example_case
    >>> case = example_case()
    >>> as_evaluation(case.data, ResonanceEstimate(case.truth)).limits
    (202.0, 227.0)
    """
    nuclides = tuple(
        replace(each.swollen(estimate.swell), limits=data.resolved_range) for each in data.nuclides
    )
    levels, covariance = data.with_known(estimate.ladder), None
    if estimate.covariance is not None:
        layout = ParameterLayout.of(levels, ALL_PARAMETERS)
        fitted = layout.of_levels(np.arange(len(estimate.ladder)))[: len(estimate.covariance)]
        covariance = np.zeros((layout.size, layout.size))
        covariance[np.ix_(fitted, fitted)] = estimate.covariance
    return Evaluation(nuclides, levels, covariance=covariance)


def with_known_levels(data: ResonanceData, estimate: ResonanceEstimate) -> LevelUncertainty | None:
    """The uncertainty of each of that evaluation's levels, if the estimate states any. Known levels are certain."""
    if (stated := estimate.uncertainty) is None:
        return None
    known = 0, len(data.with_known(estimate.ladder)) - len(estimate.ladder)
    return replace(
        LevelUncertainty(*np.pad(stated.table(), [(0, 0), known])),
        existence=np.pad(stated.existence, known, constant_values=1),
        spin_probability=np.pad(stated.spin_probability, known, constant_values=1),
    )
