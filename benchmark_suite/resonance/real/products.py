"""The files that hold one fitter's result, and what the summary says of them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.appraisal.quantities import appraise
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.evaluating.result import as_evaluation, with_known_levels
from benchmark_suite.resonance.files.endf.writer import MAX_PARAMETERS
from benchmark_suite.resonance.files.evaluation import Evaluation, write_endf
from benchmark_suite.resonance.files.isotopes import isotope_number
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
    evaluation = _material(data, evaluation)
    if evaluation.covariance is not None and (size := _largest_block(evaluation)) > MAX_PARAMETERS:
        evaluation = replace(evaluation, covariance=None)
        yield f"{endf.name} has no File 32, which can hold {MAX_PARAMETERS:,} parameters and not {size:,}."
    try:
        yield write_endf(endf, evaluation)
    except InputError as refusal:
        yield f"{endf.name} was not written: {refusal}"


def _largest_block(evaluation: Evaluation) -> int:
    """The number of parameters of the nuclide that has the most."""
    return len(evaluation.layout.per_level) * int(np.bincount(evaluation.parameters.nuclide).max(initial=0))


def _material(data: ResonanceData, evaluation: Evaluation) -> Evaluation:
    """The nuclides that were fitted, per atom of them and without the rest, such as a compound's oxygen.

    Several isotopes of one element stand for that element, so its known isotopes go with them.
    """
    places, levels = sorted({group.nuclide for group in data.averages}), evaluation.parameters
    charges = [isotope_number(nuclide.name) // 1000 for nuclide in evaluation.ranges]
    element = charges[places[0]]
    is_element = len(places) > 1 and element > 0 and all(charges[place] == element for place in places)
    if is_element:
        places = [place for place, charge in enumerate(charges) if charge == element]
    nuclides = [evaluation.ranges[place] for place in places]
    if len(nuclides) == 1:
        nuclides = [replace(nuclides[0], abundance=1.0)]
    elif is_element and len({nuclide.name for nuclide in nuclides}) == len(nuclides):
        atoms = sum(nuclide.abundance for nuclide in nuclides)
        nuclides = [replace(nuclide, abundance=nuclide.abundance / atoms) for nuclide in nuclides]
    (own,) = np.nonzero(np.isin(levels.nuclide, places))
    columns = evaluation.layout.of_levels(own)
    return Evaluation(
        tuple(nuclides),
        replace(levels[own], nuclide=np.searchsorted(places, levels.nuclide[own])),
        covariance=None if evaluation.covariance is None else evaluation.covariance[np.ix_(columns, columns)],
    )
