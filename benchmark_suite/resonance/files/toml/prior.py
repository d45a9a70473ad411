"""A description's table of what is known beforehand."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.knowledge import (
    EarlierEvaluation,
    IntegralDatum,
    IntegralKind,
    Knowledge,
    KnownSpin,
)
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
    from scipy.linalg import block_diag

    places = sorted({group.nuclide for group in data.averages})
    if not places or not evaluations.keys() >= set(places):
        raise InputError("`from_evaluation` needs an `evaluation` for each nuclide whose levels are fitted")
    ladders = [evaluations[place].levels_of(data.nuclides[place]).of_nuclide(place) for place in places]
    levels = Ladder.joined(*ladders)
    layout = ParameterLayout.of(levels, ALL_PARAMETERS)
    blocks = [
        _covariance(evaluations[place] if with_covariance else None, own, len(layout.per_level))
        for place, own in zip(places, ladders, strict=True)
    ]
    # The blocks go nuclide by nuclide, and the layout parameter by parameter.
    order = np.argsort(
        np.concatenate([layout.of_levels(np.flatnonzero(levels.nuclide == p)) for p in places])
    )
    covariance = block_diag(*blocks)[np.ix_(order, order)]

    stated = layout.by_level(covariance.diagonal()).any(axis=0)
    loose = (levels.energy < 0) & ~stated
    errors = {name: share * getattr(levels, name) * loose for name, share in _BOUND_ERRORS.items()}
    covariance += np.diag(layout.pack({**errors, FURTHER: 0}, 0) ** 2)  # type: ignore[dict-item]
    varied = stated | loose | levels.inside(data.level_range)
    columns = layout.of_levels(np.flatnonzero(varied))
    lows, highs = zip(*(evaluations[place].limits for place in places), strict=True)
    earlier = EarlierEvaluation(levels[varied], (max(lows), min(highs)), covariance[np.ix_(columns, columns)])

    left_out = sum(len(evaluations[place].ladder) for place in places) - len(levels)
    notes.append(
        f"[prior]: the fit starts from {len(levels)} evaluated levels, as Reich-Moore levels. {stated.sum()} have a "
        f"covariance, and {(~varied).sum()} beyond the window have none and are held"
        + f"; {left_out} more are left out, since the nuclide has no spin group for them"
        * bool(left_out)
    )
    assert data.knowledge
    return replace(
        data, known=data.with_known(levels[~varied]), knowledge=replace(data.knowledge, evaluation=earlier)
    )


def _covariance(evaluation: Evaluation | None, levels: Ladder, per_level: int) -> Floats:
    """The evaluation's, for these of its levels, each with so many parameters. Zeros where it has none."""
    covariance = np.zeros((per_level * len(levels),) * 2)
    if evaluation is not None and evaluation.covariance is not None:
        listed = evaluation.parameters
        place = {key: index for index, key in enumerate(zip(listed.energy, listed.l, listed.j, strict=True))}
        own = [place[key] for key in zip(levels.energy, levels.l, levels.j, strict=True)]
        columns = evaluation.layout.of_levels(np.array(own, int))[: len(covariance)]
        covariance[: len(columns), : len(columns)] = evaluation.covariance[np.ix_(columns, columns)]
    return covariance
