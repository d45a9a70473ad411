"""From the levels that windows propose to one model of the whole range."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.files.description import restricted
from benchmark_suite.resonance.physics.ladder import Ladder

from .joint.distant import distant_levels
from .joint.fit import FitPoint, JointFit
from .joint.unknowns import Unknowns
from .posterior import bare_estimate, posterior
from .proposal import FitWindows, Proposal, propose
from .spins.costs import spin_chain, spin_pairs
from .windows import gist

_ROUNDS = 3  # of choosing the spins and fitting again
_WORTH_FITTING = 0.02  # the gain in χ² a level, below which the spins are left as they are
_VANISHED = 0.02  # of its proposed neutron width: a level that shrinks below this was the window's invention
_COINCIDENT = 0.3  # of a level's apparent half width
_GAP = 2.0  # mean spacings without a point, which are worth a warning

OnStep = Callable[[], None]


def fit_range(
    data: ResonanceData, fit_windows: FitWindows, rng: np.random.Generator, on_step: OnStep = lambda: None
) -> ResonanceEstimate:
    """One model of any range, with a fitter of narrow windows to propose its levels.

    The estimate has uncertainties and a covariance if those of the windows have uncertainties.

    Args:
        data: the measurements, with any `knowledge`.
        fit_windows: gives an estimate for each of a list of data.
        rng: for drawing the samples.
        on_step: called after each pass over the data, to show progress.

    >>> from benchmark_suite.resonance import example_case
    >>> case = example_case()
    >>> def propose(windows):
    ...     return [ResonanceEstimate(case.truth) for window in windows]
    >>> estimate = fit_range(case.data, propose, np.random.default_rng(0))
    >>> bool(abs(estimate.ladder.energy[0] - case.truth.energy[0]) < 0.1)
    True
    """
    data = restricted(data, data.window, least=1)
    if data.knowledge and (earlier := data.knowledge.evaluation):
        data = replace(data, knowledge=replace(data.knowledge, evaluation=earlier.extended_to(data.window)))
    proposal = propose(data, fit_windows)
    fit, unknowns = _problem(data, proposal.levels, on_step)
    point = fit.solve(unknowns, unknowns.start(proposal.nuisances))
    fit.reweight(point)
    point = fit.solve(unknowns, point.vector)
    proposal, point = _keeping(fit, proposal, point, point.levels, _lasting(proposal, point))
    point, sure = _with_best_spins(fit, point, proposal.held)
    proposal = replace(proposal, spin_probability=proposal.spin_probability * sure)
    proposal, point = _keeping(fit, proposal, point, *_merged(proposal, point))
    if proposal.existence is None:
        estimate = bare_estimate(point)
    else:
        estimate = posterior(point, proposal.existence, proposal.spin_probability, rng)
    said = tuple(map(gist, estimate.remarks))
    further = (remark for remark in proposal.remarks if not gist(remark).endswith(said))
    return replace(estimate, remarks=(*_gaps(data), *estimate.remarks, *fit.remarks(point), *further))


def completed(
    data: ResonanceData, estimate: ResonanceEstimate, rng: np.random.Generator
) -> ResonanceEstimate:
    """A fitter's own levels in the window, with distant ones in place of its background, and their covariance."""
    data, estimate = restricted(data, data.window, least=1), estimate.without_stand_ins()
    levels = estimate.ladder
    fit, unknowns = _problem(data, levels, lambda: None)
    held = unknowns.layout.of_levels(np.flatnonzero(levels.inside(data.window)))
    point = fit.solve(unknowns, unknowns.start(estimate.nuisances), held)
    fit.reweight(point)
    point = fit.solve(unknowns, point.vector, held)
    if (stated := estimate.uncertainty) is None:
        return replace(bare_estimate(point), remarks=estimate.remarks)
    whole = posterior(point, stated.existence, stated.spin_probability, rng)
    assert whole.uncertainty
    # The fitter's own errors stand, since they may allow for other spins and other levels.
    table, own = whole.uncertainty.table(), stated.table()
    table[: len(own), : len(levels)] = own[: len(table)]
    return replace(whole, uncertainty=LevelUncertainty(*table), remarks=estimate.remarks)


def _problem(data: ResonanceData, levels: Ladder, on_step: OnStep) -> tuple[JointFit, Unknowns]:
    data = data.doubted()
    distant = distant_levels(data)  # which take the place of the elastic background
    fit = JointFit(replace(data, allowances=replace(data.allowances, scattering=0)), on_step)
    return fit, Unknowns(fit.data, levels, distant, fit.noise.sources.shape[1])


def _gaps(data: ResonanceData) -> Iterator[str]:
    """A warning of the stretches of the window that no measurement covers."""
    energy = np.unique(np.concatenate([data.window, *(m.setup.energy for m in data.measurements)]))
    gaps = np.diff(energy)
    if (is_wide := gaps > _GAP * mean_spacing(data.averages)).any():
        low, high = energy[gaps.argmax() :][:2]
        yield (
            f"No points cover {gaps[is_wide].sum():.4g} eV of the range, such as {low:g}-{high:g} eV. No level is "
            "found there, so the cross sections there and the averages of the range are wrong."
        )


def _lasting(proposal: Proposal, point: FitPoint) -> NDArray[np.bool_]:
    """Whether each level has kept enough of its proposed width."""
    return ~proposal.is_loose | (point.levels.neutron_width >= _VANISHED * proposal.levels.neutron_width)


def _merged(proposal: Proposal, point: FitPoint) -> tuple[Ladder, NDArray[np.bool_]]:
    """Of two levels of one spin group at one energy, one takes both widths and is kept.

    Nature does not put them so close, and their covariance would mean nothing.
    """
    levels, loose = point.levels, proposal.is_loose
    widths, labels, kept = levels.neutron_width.copy(), levels.labels(), np.ones(len(levels), bool)
    reach = _COINCIDENT * point.unknowns.apparent_width(levels)
    for pair in pairwise(np.lexsort([levels.energy, *np.transpose(labels)])):
        weak, strong = sorted(pair, key=lambda level: (not loose[level], widths[level]))
        is_close = abs(levels.energy[weak] - levels.energy[strong]) < reach[strong]
        if labels[weak] == labels[strong] and is_close and loose[weak] and kept[weak] and kept[strong]:
            widths[strong] += widths[weak]
            kept[weak] = False
    return replace(levels, neutron_width=widths), kept


def _keeping(
    fit: JointFit, proposal: Proposal, point: FitPoint, levels: Ladder, kept: NDArray[np.bool_]
) -> tuple[Proposal, FitPoint]:
    """Fitted again with only the `kept` of these levels, if that is not all."""
    if kept.all():
        return proposal, point
    return proposal.subset(kept), fit.solve(*point.unknowns.with_levels(point.vector, levels[kept]))


def _with_best_spins(fit: JointFit, point: FitPoint, held: NDArray[np.bool_]) -> tuple[FitPoint, Floats]:
    """The fit with the most probable spins, and the probability of each.

    A chain is only an expansion about the spins that it started from. So the probabilities are the mean of those
    from the last two starts, and a spin on which those disagree is not sure.
    """
    seen: list[tuple[Floats, Floats]] = []
    for round_ in range(_ROUNDS):
        levels = changed = point.levels
        unflipped, gain = np.ones(len(levels)), 0.0
        blending = point.blending()
        for pair in spin_pairs(fit.data):
            if held[own := pair.members(levels)].all():
                continue
            chain = spin_chain(fit, point, pair, own, held[own])
            flips, best = chain.best()
            changed, gain = pair.flipped(changed, own[flips]), gain + best
            blended = blending[own] * ~held[own]  # two levels in one may show either spin
            unflipped[own] = (1 - blended) * (1 - chain.probabilities()) + blended / 2
        seen.append((levels.j, unflipped))
        if gain > 0:
            point = fit.solve(*point.unknowns.with_levels(point.vector, changed))
        if gain <= 0 or (round_ and gain < _WORTH_FITTING * len(levels)):
            break
    spins = point.levels.j
    return point, np.mean([np.where(j == spins, same, 1 - same) for j, same in seen[-2:]], axis=0)
