"""The two calculations behind the paper's findings, which the report shows and the tests assert."""

from dataclasses import replace

import numpy as np

from benchmark_suite.core.results import Results, Summary
from benchmark_suite.core.study import Case
from benchmark_suite.resonance.data import ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.inference.least_squares import LeastSquares, fit_ladder
from benchmark_suite.resonance.physics.ladder import Ladder


def paired_ratio(results: Results, reference: Results, metric: str = "eps_sigma") -> tuple[float, float]:
    """The ratio of two means over the cases that both runs fitted, and its standard error."""
    size = min(len(results.outcomes), len(reference.outcomes))
    pairs = np.array([results.values(metric)[:size], reference.values(metric)[:size]])
    above, below = pairs[:, np.isfinite(pairs).all(axis=0)]
    if not below.sum() > 0:
        return np.nan, np.nan
    ratio = above.sum() / below.sum()
    return ratio, Summary.of(above - ratio * below).sem / below.mean()


def one_wrong_spin(case: Case[ResonanceData, Ladder]) -> tuple[ResonanceEstimate, ResonanceEstimate]:
    """Table 1's experiment: fits from the true levels with the strongest in the wrong group, and in the right."""
    data, truth = case.data, case.truth
    level = truth.neutron_width.argmax()
    other = next(group for group in data.averages if (group.l, group.j) != (truth.l[level], truth.j[level]))
    chosen = np.arange(len(truth)) == level
    l, j = np.where(chosen, other.l, truth.l), np.where(chosen, other.j, truth.j)
    width = truth.neutron_width * data.nuclide.spin_weight(truth.j) / data.nuclide.spin_weight(j)
    problem = LeastSquares(data)
    wrong, right = (
        fit_ladder(problem, start) for start in (replace(truth, l=l, j=j, neutron_width=width), truth)
    )
    return ResonanceEstimate(wrong.ladder), ResonanceEstimate(right.ladder)
