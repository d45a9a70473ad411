"""The files that hold one fitter's result, and what the summary says of them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.appraisal.quantities import appraise
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.evaluating.result import as_evaluation, with_known_levels
from benchmark_suite.resonance.files.evaluation import Evaluation, write_endf
from benchmark_suite.resonance.files.ladders import write_ladder
from benchmark_suite.resonance.files.par import Groups, write_par
from benchmark_suite.resonance.files.sammy.writer import write_sammy

PRODUCTS = (
    "ladder{}.csv",
    "outside{}.csv",
    "ladder{}.par",
    "ladder{}.inp",
    "evaluation{}.endf",
    "statistics{}.png",
)


def write_products(
    data: ResonanceData, estimate: ResonanceEstimate, groups: Groups, folder: Path, suffix: str
) -> Iterator[str]:
    """Writes the PRODUCTS, and yields lines for the summary. A format that cannot hold the result is left out."""
    ladder, outside, par, _, endf, figure = (folder / name.format(suffix) for name in PRODUCTS)
    levels, stated, evaluation = estimate.ladder, estimate.uncertainty, as_evaluation(data, estimate)
    order = np.argsort(levels.energy, kind="stable")
    listed = levels.inside(data.window)[order]
    errors = stated and LevelUncertainty(*stated.table()[:, order[listed]])
    write_ladder(ResonanceEstimate(levels[order[listed]], uncertainty=errors), ladder, bool(data.others))
    write_ladder(ResonanceEstimate(levels[order[~listed]]), outside, bool(data.others))

    appraisal = appraise(data, evaluation, with_known_levels(data, estimate))
    appraisal.figure().savefig(figure, dpi=100)
    yield from appraisal.lines()
    try:
        write_sammy(par, evaluation, groups)
    except InputError as refusal:
        write_par(evaluation.parameters, groups, par)
        yield f"{par.name} holds only the levels: {refusal}"
    try:
        yield write_endf(endf, _fitted_part(data, evaluation))
    except InputError as refusal:
        yield f"{endf.name} was not written: {refusal}"


def _fitted_part(data: ResonanceData, evaluation: Evaluation) -> Evaluation:
    """Without the nuclides that were only known, such as a compound's oxygen."""
    places, levels = sorted({group.nuclide for group in data.averages}), evaluation.parameters
    (own,) = np.nonzero(np.isin(levels.nuclide, places))
    columns = evaluation.layout.of_levels(own)
    return Evaluation(
        tuple(evaluation.ranges[place] for place in places),
        replace(levels[own], nuclide=np.searchsorted(places, levels.nuclide[own])),
        covariance=None if evaluation.covariance is None else evaluation.covariance[np.ix_(columns, columns)],
    )
