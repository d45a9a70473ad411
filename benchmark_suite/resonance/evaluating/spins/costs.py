"""What it costs to give any levels the other spin: Eqs. 7 and 8 of docs/methods/whole-range.md.

An s-wave level of a target with spin I has J = I ± 1/2. Levels of one J interfere, so the data fix which levels are
alike far better than what they are, and only the whole range can tell that.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.evaluating.joint.blocks import Block
from benchmark_suite.resonance.evaluating.joint.fit import FitPoint, JointFit
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.ladder import Ladder, SpinGroup

from .chain import FEATURES, MEMORY, NEW, PARTNERS, Chain, flips_in_span

_CORE = 20  # levels whose costs come from one stretch of the data
_PAD = 2.0  # mean spacings of data beyond a stretch's levels
_INTERFERES = 0.3  # the χ² below which a level's interference with all others is left out
_UNCORRELATED = 0.2  # the share of spacings that follow no law, since levels are missed and invented
_LEAST_CHANCE = 1e-30  # keeps the logarithm of a gap in the data finite
# The mean squared pull of the features at the best spins, as `resonance/range` has it. Choosing them keeps it below 1.
_SETTLED_SQUARE, _STEADY = 0.7, 10  # and the number of such pulls that steady the mean of a short range


@dataclass(frozen=True)
class SpinPair:
    """The two s-wave groups of a nuclide."""

    low: SpinGroup
    high: SpinGroup

    def members(self, ladder: Ladder) -> Indices:
        """Their levels, by ascending energy."""
        own = np.flatnonzero([label in (self.low.label, self.high.label) for label in ladder.labels()])
        return own[np.argsort(ladder.energy[own], kind="stable")]

    def flipped(self, ladder: Ladder, levels: Indices) -> Ladder:
        """The ladder with these levels in the other group, each with the same gΓn."""
        j, neutron, capture = ladder.j.copy(), ladder.neutron_width.copy(), ladder.capture_width.copy()
        j[levels] = self.low.j + self.high.j - j[levels]
        neutron[levels] *= (ladder.j[levels] + 0.5) / (j[levels] + 0.5)
        capture[levels] *= (self.high.capture_width / self.low.capture_width) ** (j - ladder.j)[levels]
        return replace(ladder, j=j, neutron_width=neutron, capture_width=capture)


def spin_pairs(data: ResonanceData) -> Iterator[SpinPair]:
    """Those of each nuclide that has two s-wave groups with the same channels."""
    for place in range(len(data.nuclides)):
        groups = sorted((g for g in data.averages if (g.nuclide, g.l) == (place, 0)), key=lambda g: g.j)
        if len(groups) == 2 and len({(g.sequence, len(g.further_widths)) for g in groups}) == 1:
            yield SpinPair(*groups)


def spin_chain(
    fit: JointFit, point: FitPoint, pair: SpinPair, levels: Indices, held: NDArray[np.bool_]
) -> Chain:
    """The posterior of the flips of these ascending levels, which are the pair's. Those that are `held` stay."""
    ladder, costs = point.ladder, np.zeros((len(levels), len(FEATURES.values)))
    squares = [_SETTLED_SQUARE] * _STEADY
    for start in range(0, len(levels), _CORE):
        first, stop = max(start - MEMORY, 0), min(start + _CORE, len(levels))
        if held[first:stop].all():
            continue
        stretch = _Stretch(fit, point, pair, levels[first:stop])
        for last in range(start, stop):
            span = ladder[levels[max(last - MEMORY, 0) : last + 1]]
            costs[last] = stretch.cost(last - first) + _prior_cost(fit.data, pair, span)
        squares += stretch.squared_pulls()
        fit.on_step()
    costs[held, 1::2] = np.inf
    return Chain(costs, max(1.0, float(np.mean(squares)) / _SETTLED_SQUARE))


class _Stretch:
    """Eq. 8 for a run of levels: χ² is quadratic in the features, once the levels' parameters have followed."""

    def __init__(self, fit: JointFit, point: FitPoint, pair: SpinPair, levels: Indices) -> None:
        unknowns, self._pair, self._levels = point.unknowns, pair, levels
        self._ladder, self._nuisances = point.ladder, unknowns.nuisances(point.vector)
        (low, high), pad = self._ladder.energy[levels[[0, -1]]], _PAD * mean_spacing(fit.data.averages)
        self._block = Block(fit.data, (low - pad, high + pad))
        # A feature's place is that of its last level, and how many levels back its first is. The last is for none.
        self._linear, self._gram = np.zeros(len(levels) * (PARTNERS + 1) + 1), None
        if not len(self._block.rows):
            return
        self._whitener = fit.noise.within(self._block.rows)
        part, _ = fit.part(self._block, unknowns, point.vector)
        own = part.columns < unknowns.layout.level_columns.stop
        jacobian, prior = part.jacobian[:, own], unknowns.prior[:, part.columns[own]]
        effects = np.pad(self._effects().reshape(-1, len(part.residuals)), [(0, 1), (0, 0)])
        precision, overlap = jacobian.T @ jacobian + (prior.T @ prior).toarray(), effects @ jacobian
        followed = np.linalg.solve(precision, overlap.T).T
        gradient = part.residuals @ jacobian + point.penalties @ prior
        self._linear = 2 * (effects @ part.residuals - followed @ gradient)
        self._gram = effects @ effects.T - followed @ overlap.T

    def cost(self, last: int) -> Floats:
        """What one of its levels adds to χ², for each way to flip it and those before it."""
        if self._gram is None:
            return np.zeros(len(FEATURES.values))
        own = last - MEMORY + FEATURES.level
        places = np.where(own >= FEATURES.back, own * (PARTNERS + 1) + FEATURES.back, -1)
        coupling = self._gram[np.ix_(places, places[NEW])]
        coupling[: NEW.start] *= 2
        values = FEATURES.values
        return np.vecdot(values[:, NEW], values @ coupling + self._linear[places[NEW]])

    def squared_pulls(self) -> list[float]:
        """How far the data are from each feature that they can see, in its σ. A flawed model makes these large."""
        if self._gram is None:
            return []
        seen = self._gram.diagonal() > _INTERFERES
        return list((self._linear[seen] / 2) ** 2 / self._gram.diagonal()[seen])

    def _effects(self) -> Floats:
        """Eq. 7: what each feature adds to the residuals."""
        ladder, levels = self._ladder, self._levels
        mirror = self._pair.flipped(ladder, self._pair.members(ladder))
        base, mirrored = self._model(ladder), self._model(mirror)
        alone = np.array([self._model(ladder, [level]) - base for level in levels])
        back = np.array([self._model(mirror, [level]) - mirrored for level in levels])
        effects = np.zeros((len(levels), PARTNERS + 1, len(base)))
        effects[:, 0] = (alone - back) / 2
        (strong,) = np.nonzero(np.sum(((alone + back) / 2) ** 2, axis=1) > _INTERFERES)
        for last in strong:
            for first in strong[(last - PARTNERS <= strong) & (strong < last)]:
                both = self._model(ladder, levels[[first, last]]) - base
                effects[last, last - first] = (alone[first] + alone[last] - both) / 2
        return effects

    def _model(self, ladder: Ladder, flips: Indices | list[int] | None = None) -> Floats:
        changed = ladder if flips is None else self._pair.flipped(ladder, np.array(flips))
        return np.asarray(self._whitener @ self._block.values(changed, self._nuisances))


def _prior_cost(data: ResonanceData, pair: SpinPair, span: Ladder) -> Floats:
    """-2 ln of the density of the last level's gΓn, and of its being the next level after the one before."""
    is_high: NDArray[np.bool_] = flips_in_span()[:, -len(span) :] ^ (span.j == pair.high.j)
    nuclide, energy, cost = data.nuclides[pair.low.nuclide], span.energy, np.zeros(len(is_high))
    for group, is_member in (pair.low, ~is_high), (pair.high, is_high):
        # Beyond the span nothing is remembered, and a gap that long ends at a constant rate anyway.
        previous = np.where(is_member[:, :-1], energy[:-1], energy[0]).max(axis=1, initial=energy[0])
        before, gap = ((end - previous) / group.spacing for end in energy[-2:][[0, -1]])
        mean = (group.j + 0.5) * group.neutron_width(nuclide, energy[-1])
        strength = np.log(mean) + (span.j[-1] + 0.5) * span.neutron_width[-1] / mean
        ends = strength - 2 * np.log(_gap_law(gap, np.pi / 2 * gap) / group.spacing)
        cost += np.where(is_member[:, -1], ends, -2 * np.log(_gap_law(gap))) + 2 * np.log(_gap_law(before))
    return cost


def _gap_law(gap: Floats, rate: Floats | float = 1.0) -> Floats:
    """The chance that a gap outlasts so many mean spacings or, with Wigner's `rate`, the density of its end."""
    wigner = rate * np.exp(-np.pi / 4 * gap**2)
    return (1 - _UNCORRELATED) * wigner + _UNCORRELATED * np.exp(-gap) + _LEAST_CHANCE
