"""How well NJOY's ERRORR can propagate a covariance in the Reich-Moore format (LRF = 3).

It integrates each level's effect on a grid that is fine only near that level. Further away the steps are 2%, so
what the level does beside other resonances is sampled by chance. A bound level has a fine grid everywhere.
"""

import math

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.physics.integrals import Linearised, group_averages
from benchmark_suite.resonance.physics.theory.cold import each_nuclide
from benchmark_suite.resonance.physics.theory.wave import Partial

_STEP = 1.02
_NEAR = 0.7, 1.3  # times a level's energy: where its grid is finer
_STEPS_A_GROUP = 7  # about as wide as the groups of the usual structures
_LOWEST = 0.1  # eV; below it no resonance is narrow


def sampling_error(evaluation: Evaluation, covariance: Floats) -> float:
    """The largest relative error that those steps cause in the uncertainty of a group's total cross section."""
    low, high = evaluation.limits
    low = max(low, min(_LOWEST, high / 2))
    count = math.ceil(math.log(high / low, _STEP) / _STEPS_A_GROUP)
    energy = np.geomspace(low, high, count * _STEPS_A_GROUP + 1)
    edges = energy[::_STEPS_A_GROUP]
    exact = group_averages(evaluation.ranges, evaluation.parameters, edges).total

    ((cold, _),) = each_nuclide(evaluation.ranges, evaluation.parameters, evaluation.layout)
    slopes = cold.nuclide.abundance * (cold(energy)[Partial.TOTAL, 1:] / energy).T
    sampled = ((slopes[1:] + slopes[:-1]) / 2).reshape(count, _STEPS_A_GROUP, -1).mean(axis=1)
    level = np.tile(evaluation.parameters.energy, len(evaluation.layout.per_level))
    is_far = (level > 0) & ((edges[1:, None] < _NEAR[0] * level) | (edges[:-1, None] > _NEAR[1] * level))
    theirs = Linearised(exact.value, np.where(is_far, sampled, exact.jacobian)).uncertainty(covariance)
    ours = exact.uncertainty(covariance)
    return float(np.abs(theirs[ours > 0] / ours[ours > 0] - 1).max(initial=0))
