"""A description's table of what is known beforehand."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.files.description import span
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.knowledge import (
    EarlierEvaluation,
    IntegralDatum,
    IntegralKind,
    Knowledge,
    KnownSpin,
)
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import ReactionKind
from benchmark_suite.resonance.physics.integrals import THERMAL
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, FURTHER, ParameterLayout

# Relative 1σ of a bound level that has no covariance. It was only ever tuned to thermal data, and may be again.
_BOUND_ERRORS = {"energy": 0.05, "neutron_width": 0.3, "capture_width": 0.2}


class PriorTable(Strict):
    """`integrals` holds a value and its 1σ (b) for each kind."""

    from_evaluation: bool = False
    covariance: bool = True
    spins: tuple[KnownSpin, ...] = ()
    integrals: dict[IntegralKind, tuple[NonNegativeFloat, PositiveFloat]] = {}  # noqa: RUF012


def with_prior(
    data: ResonanceData, table: PriorTable, evaluations: Mapping[int, Evaluation], notes: list[str]
) -> ResonanceData:
    """The data with that knowledge. How an evaluation was used is added to `notes`."""
    integrals = tuple(IntegralDatum(kind, *pair) for kind, pair in table.integrals.items())
    data = replace(data, knowledge=Knowledge(None, table.spins, integrals))
    if table.from_evaluation:
        data = _from_evaluations(data, evaluations, table.covariance, notes)
    labels = [(group.nuclide, group.l, group.j) for group in data.averages]
    for spin in (spin for spin in table.spins if (spin.nuclide, spin.l, spin.j) not in labels):
        raise InputError(f"[prior] gives the level at {spin.energy:g} eV a spin group that has no averages")
    for datum in integrals:
        if data.resolved_range[0] > THERMAL:
            raise InputError(
                f"[prior] gives {datum.kind}, which depends on the levels below {data.window[0]:g} eV: "
                "start the window near 0 eV, or take those levels with `from_evaluation = true`"
            )
        if datum.kind.reaction == "fission" and not any(
            ReactionKind.FISSION in n.reactions for n in data.nuclides
        ):
            raise InputError(f"[prior] gives {datum.kind}, but no nuclide has a fission channel")
    return data


def _from_evaluations(
    data: ResonanceData, evaluations: Mapping[int, Evaluation], with_covariance: bool, notes: list[str]
) -> ResonanceData:
    """Levels beyond the window that have no covariance are held, since nothing could tell them otherwise."""
    places = sorted({group.nuclide for group in data.averages})
    if not places or not evaluations.keys() >= set(places):
        raise InputError("`from_evaluation` needs an `evaluation` for each nuclide whose levels are fitted")
    whole = _joined(data, {place: evaluations[place] for place in places}, with_covariance)
    first, last = span(data)
    earlier = whole.extended_to((max(data.window[0], first), min(data.window[1], last)))
    levels, stated = earlier.levels, earlier.has_variance()
    is_loose = (levels.energy < 0) & ~stated
    errors = {name: share * getattr(levels, name) * is_loose for name, share in _BOUND_ERRORS.items()}
    variances = ParameterLayout.of(levels, ALL_PARAMETERS).pack({**errors, FURTHER: 0}, 0) ** 2  # type: ignore[dict-item]
    varied = stated | is_loose | levels.inside(data.level_range)
    assert earlier.covariance is not None
    earlier = replace(earlier, covariance=earlier.covariance + np.diag(variances)).subset(varied)

    notes.append(
        f"[prior]: the fit starts from {len(levels)} evaluated levels, as Reich-Moore levels. {stated.sum()} have a "
        f"covariance, and {(~varied).sum()} beyond the window have none and are held"
    )
    if count := len(whole.levels) - len(levels):
        notes.append(f"[prior]: {count} beyond the evaluation's range give way to the levels that are found")
    if count := sum(len(evaluations[place].ladder) for place in places) - len(whole.levels):
        notes.append(f"[prior]: {count} are left out, since the nuclide has no spin group for them")
    assert data.knowledge
    return replace(
        data, known=data.with_known(levels[~varied]), knowledge=replace(data.knowledge, evaluation=earlier)
    )


def _joined(
    data: ResonanceData, evaluations: Mapping[int, Evaluation], with_covariance: bool
) -> EarlierEvaluation:
    """The levels of all nuclides, within the limits that they share. The covariance has zeros where none is given."""
    ladders = [each.levels_of(data.nuclides[place]).of_nuclide(place) for place, each in evaluations.items()]
    levels = Ladder.joined(*ladders)
    layout = ParameterLayout.of(levels, ALL_PARAMETERS)
    covariance = np.zeros((layout.size, layout.size))
    for (place, evaluation), own in zip(evaluations.items(), ladders, strict=True):
        if with_covariance and evaluation.covariance is not None:
            columns = layout.of_levels(np.flatnonzero(levels.nuclide == place))
            # Further channels come last, so those that only one side has are cut off.
            listed = evaluation.layout.of_levels(_places(evaluation.parameters, own))[: len(columns)]
            columns = columns[: len(listed)]
            covariance[np.ix_(columns, columns)] = evaluation.covariance[np.ix_(listed, listed)]
    lows, highs = zip(*(each.limits for each in evaluations.values()), strict=True)
    return EarlierEvaluation(levels, (max(lows), min(highs)), covariance)


def _places(listed: Ladder, levels: Ladder) -> Indices:
    """Where each of these levels stands in the list."""
    place = {key: index for index, key in enumerate(zip(listed.energy, listed.l, listed.j, strict=True))}
    return np.array([place[key] for key in zip(levels.energy, levels.l, levels.j, strict=True)], int)
