"""The levels that a fit of a whole range starts from: an earlier evaluation's, and those that windows find."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.inference.scales import instrument_width
from benchmark_suite.resonance.knowledge import KnownSpin
from benchmark_suite.resonance.physics.ladder import Ladder

from .windows import stitch, window_data

FitWindows = Callable[[Sequence[ResonanceData]], Sequence[ResonanceEstimate]]

_REACH = 2.0  # in a level's apparent widths: how far from it a known spin's energy may be


@dataclass(frozen=True, eq=False)
class Proposal:
    """An earlier evaluation's levels come first.

    Args:
        earlier, held: whether each level is that evaluation's, and whether it keeps its spin.
        existence: the probability of each, if the fitter states one.
        spin_probability: that of its spin group. As proposed, it leaves out the choice between two s-wave spins.
        nuisances: those that the windows found.
    """

    levels: Ladder
    earlier: NDArray[np.bool_]
    held: NDArray[np.bool_]
    existence: Floats | None
    spin_probability: Floats
    nuisances: dict[str, float] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    @property
    def is_loose(self) -> NDArray[np.bool_]:
        """Whether each level is only a window's, so that the fit may drop it."""
        return ~(self.earlier | self.held)

    def subset(self, kept: NDArray[np.bool_]) -> Proposal:
        return replace(
            self,
            levels=self.levels[kept],
            earlier=self.earlier[kept],
            held=self.held[kept],
            existence=None if self.existence is None else self.existence[kept],
            spin_probability=self.spin_probability[kept],
        )


def propose(data: ResonanceData, fit_windows: FitWindows) -> Proposal:
    """Windows search wherever no earlier evaluation is complete."""
    earlier = data.knowledge and data.knowledge.evaluation
    levels = earlier.levels if earlier else Ladder.empty()
    stated, sure = earlier.has_variance() if earlier else np.zeros(0, bool), np.ones(len(levels))
    proposal = Proposal(levels, sure.astype(bool), stated | ~levels.inside(data.window), sure, sure)

    (low, high), (bottom, top) = data.window, data.level_range
    gaps = [((low, high), (bottom, top))]
    if earlier:
        first, last = earlier.limits
        gaps = [((low, min(first, high)), (bottom, first)), ((max(last, low), high), (last, top))]
    for window, within in gaps:
        parts = window_data(replace(data, window=window)) if window[0] < window[1] else []
        if parts:
            proposal = _extended(proposal, parts, fit_windows(parts), within)
    return _with_spins(data, proposal, data.knowledge.spins) if data.knowledge else proposal


def _extended(
    proposal: Proposal,
    parts: Sequence[ResonanceData],
    estimates: Sequence[ResonanceEstimate],
    within: tuple[float, float],
) -> Proposal:
    found = stitch(parts, [each.without_stand_ins() for each in estimates], within)
    stated, count = found.uncertainty, len(found.ladder)
    existence = None
    if stated is not None and proposal.existence is not None:
        existence = np.append(proposal.existence, stated.existence)
    return Proposal(
        Ladder.joined(proposal.levels, found.ladder),
        np.pad(proposal.earlier, (0, count)),
        np.pad(proposal.held, (0, count)),
        existence,
        np.append(proposal.spin_probability, stated.spin_probability if stated else np.ones(count)),
        found.nuisances,
        (*proposal.remarks, *found.remarks),
    )


def _with_spins(data: ResonanceData, proposal: Proposal, spins: Sequence[KnownSpin]) -> Proposal:
    """Each goes to the level that looks tallest at its energy, of those that have none yet. That keeps its gΓn."""
    levels, remarks = proposal.levels, list(proposal.remarks)
    strength = data.abundance(levels) * data.spin_weight(levels) * levels.neutron_width
    width = np.hypot(instrument_width(data, np.abs(levels.energy)), levels.total_width / 2)
    l, j, nuclide = levels.l.copy(), levels.j.copy(), levels.nuclide.copy()
    is_known = np.zeros(len(levels), bool)
    for spin in spins:
        distance = np.abs(levels.energy - spin.energy) / width
        height = np.where((distance < _REACH) & ~is_known, strength * np.exp(-(distance**2) / 2), 0)
        if height.any():
            own = height.argmax()
            l[own], j[own], nuclide[own], is_known[own] = spin.l, spin.j, spin.nuclide, True
        else:
            remarks.append(f"No level is fitted at {spin.energy:g} eV, so its known spin was not used.")
    levels = replace(levels, l=l, j=j, nuclide=nuclide)
    widths = strength / (data.abundance(levels) * data.spin_weight(levels))
    return replace(
        proposal,
        levels=replace(levels, neutron_width=np.where(is_known, widths, levels.neutron_width)),
        held=proposal.held | is_known,
        spin_probability=np.where(is_known, 1, proposal.spin_probability),
        remarks=tuple(remarks),
    )
