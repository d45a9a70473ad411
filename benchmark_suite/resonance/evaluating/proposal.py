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
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, ParameterLayout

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
    held, sure = np.zeros(len(levels), bool), np.ones(len(levels))
    if earlier and earlier.covariance is not None:
        held |= ParameterLayout.of(levels, ALL_PARAMETERS).by_level(earlier.covariance.diagonal()).any(axis=0)
    proposal = Proposal(levels, sure.astype(bool), held | ~levels.inside(data.window), sure, sure)

    (low, high), (bottom, top) = data.window, data.level_range
    gaps = [((low, high), (bottom, top))]
    if earlier:
        first, last = earlier.limits
        gaps = [((low, min(first, high)), (bottom, first)), ((max(last, low), high), (last, top))]
    for window, within in gaps:
        parts = window_data(replace(data, window=window)) if window[0] < window[1] else []
        if parts:
            proposal = _extended(proposal, parts, fit_windows(parts), within)
    for spin in data.knowledge.spins if data.knowledge else ():
        proposal = _with_spin(data, proposal, spin)
    return proposal


def _extended(
    proposal: Proposal,
    parts: Sequence[ResonanceData],
    estimates: Sequence[ResonanceEstimate],
    within: tuple[float, float],
) -> Proposal:
    found = stitch(parts, [each.without_stand_ins() for each in estimates], within)
    stated, count = found.uncertainty, len(found.ladder)
    return Proposal(
        Ladder.joined(proposal.levels, found.ladder),
        np.pad(proposal.earlier, (0, count)),
        np.pad(proposal.held, (0, count)),
        None
        if stated is None or proposal.existence is None
        else np.append(proposal.existence, stated.existence),
        np.append(proposal.spin_probability, stated.spin_probability if stated else np.ones(count)),
        found.nuisances,
        (*proposal.remarks, *found.remarks),
    )


def _with_spin(data: ResonanceData, proposal: Proposal, spin: KnownSpin) -> Proposal:
    """The level that looks tallest at the spin's energy takes it, and keeps its gΓn."""
    levels = proposal.levels
    width = np.hypot(instrument_width(data, np.array([spin.energy])), levels.total_width / 2)
    distance = np.abs(levels.energy - spin.energy) / width
    strength = data.abundance(levels) * data.spin_weight(levels) * levels.neutron_width
    height = np.where(distance < _REACH, strength * np.exp(-(distance**2) / 2), 0)
    if not height.any():
        remark = f"No level was found at {spin.energy:g} eV, so its known spin was not used."
        return replace(proposal, remarks=(*proposal.remarks, remark))
    own = np.arange(len(levels)) == height.argmax()
    label = {"l": spin.l, "j": spin.j, "nuclide": spin.nuclide}
    levels = replace(
        levels, **{name: np.where(own, value, getattr(levels, name)) for name, value in label.items()}
    )
    widths = strength / (data.abundance(levels) * data.spin_weight(levels))
    levels = replace(levels, neutron_width=np.where(own, widths, levels.neutron_width))
    return replace(
        proposal,
        levels=levels,
        held=proposal.held | own,
        spin_probability=np.where(own, 1, proposal.spin_probability),
    )
