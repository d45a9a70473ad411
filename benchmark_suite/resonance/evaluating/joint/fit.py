"""One least-squares fit of all levels and all experimental parameters: Eqs. 4 to 6 of docs/methods/whole-range.md."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.inference.reweighting import neighbours_mean
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.ladder import Ladder

from .blocks import Block, blocks
from .integral_data import integral_rows
from .noise import RangeNoise
from .unknowns import Unknowns

_ITERATIONS = 20
_SETTLED, _SETTLED_A_BLOCK = 0.2, 0.1  # the gain in χ² below which a fit ends
# Damping is in χ² for a parameter's largest step.
_LEAST_DAMPING, _STIFFEN, _RELAX = 0.1, 4.0, 3.0
_NONLINEAR = 0.5  # a block is so if it misses its predicted χ² by more than this, and this share of its gain
_MOVED = 0.3  # of a block's largest step: those of its parameters that are then to blame
_UNRESOLVED, _MOST_BLENDED = 1.5, 0.3  # Eq. 11's factor, set on synthetic ladders, and its largest result


class Part(NamedTuple):
    """Some whitened residuals, with their derivatives by the unknowns in these columns."""

    residuals: Floats
    jacobian: Floats
    columns: Indices

    def chi2(self, step: Floats | None = None) -> float:
        """The sum of squares, or what a step in all unknowns is predicted to make it."""
        moved = self.residuals if step is None else self.residuals + self.jacobian @ step[self.columns]
        return float(moved @ moved)


@dataclass(frozen=True, eq=False)
class FitPoint:
    """The problem at one vector of the unknowns. `model` has the most probable systematic errors in it."""

    unknowns: Unknowns
    vector: Floats
    parts: Sequence[Part]
    model: Floats

    @cached_property
    def ladder(self) -> Ladder:
        return self.unknowns.ladder(self.vector)

    @property
    def levels(self) -> Ladder:
        """Those of `ladder` that are not stand-ins for distant ones."""
        return self.ladder[: self.unknowns.count]

    @cached_property
    def penalties(self) -> Floats:
        return self.unknowns.prior @ self.vector - self.unknowns.target

    @cached_property
    def cost(self) -> float:
        return sum(part.chi2() for part in self.parts) + float(self.penalties @ self.penalties)

    @cached_property
    def gradient(self) -> Floats:
        """Half that of the cost."""
        gradient = self.penalties @ self.unknowns.prior
        for part in self.parts:
            gradient[part.columns] += part.residuals @ part.jacobian
        return np.asarray(gradient, float)

    @cached_property
    def precision(self) -> sparse.csc_array:
        """Eq. 5: a band of levels, bordered by what all points share."""
        values = np.concatenate([(part.jacobian.T @ part.jacobian).ravel() for part in self.parts])
        rows = np.concatenate([part.columns.repeat(len(part.columns)) for part in self.parts])
        columns = np.concatenate([np.tile(part.columns, len(part.columns)) for part in self.parts])
        prior = self.unknowns.prior
        return (
            sparse.coo_array((values, (rows, columns)), (len(self.vector),) * 2) + prior.T @ prior
        ).tocsc()

    def blending(self) -> Floats:
        """Eq. 11: the chance that each level of `ladder` is really two, which the data cannot tell apart."""
        ladder, data = self.ladder, self.unknowns.data
        density = defaultdict[tuple[int, int], float](float)
        for group in data.averages:
            density[group.label[:2]] += 1 / group.spacing
        sharpness = self.precision.diagonal()[self.unknowns.layout.columns("energy")] ** -0.5
        unresolved = _UNRESOLVED * np.sqrt(self.unknowns.apparent_width(ladder) * sharpness)
        chance = unresolved * [density[label[:2]] for label in ladder.labels()]
        return np.where(ladder.inside(data.window), np.minimum(chance, _MOST_BLENDED), 0)


class JointFit:
    """The measurements of a range, with the noise that is believed so far."""

    def __init__(self, data: ResonanceData, on_step: Callable[[], None]) -> None:
        self.data, self.blocks, self.on_step = data, blocks(data), on_step
        self._integrals = data.knowledge.integrals if data.knowledge else ()
        self.values = np.concatenate([measurement.value for measurement in data.measurements])
        self.noise = RangeNoise.of(
            data, np.concatenate([neighbours_mean(m.value) for m in data.measurements])
        )

    def reweight(self, point: FitPoint) -> None:
        """From here on, the noise is what this fit shows."""
        systematic = self.noise.sources @ point.vector[point.unknowns.sources]
        self.noise = RangeNoise.of(self.data, point.model - systematic, self.values - point.model)

    def linearise(self, unknowns: Unknowns, vector: Floats) -> FitPoint:
        parts, model = [], np.zeros(len(self.values))
        for block in self.blocks:
            part, model[block.rows] = self.part(block, unknowns, vector)
            parts.append(part)
        parts += [Part(*integral_rows(datum, unknowns, vector)) for datum in self._integrals]
        self.on_step()
        return FitPoint(unknowns, vector, parts, model)

    def part(self, block: Block, unknowns: Unknowns, vector: Floats) -> tuple[Part, Floats]:
        """A block's part of the problem, and its model."""
        ladder = unknowns.ladder(vector)
        varied = np.append(block.near(ladder[: unknowns.count]), np.arange(unknowns.count, len(ladder)))
        jet = block.jet(
            ladder, varied, replace(unknowns.layout, levels=len(varied)), unknowns.nuisances(vector)
        )
        sources = self.noise.sources[block.rows]
        model = jet[0] + sources @ vector[unknowns.sources]
        whitened = self.noise.within(block.rows) @ np.column_stack(
            [model - self.values[block.rows], jet[1:].T, sources]
        )
        return Part(whitened[:, 0], whitened[:, 1:], unknowns.columns(varied)), model

    def remarks(self, point: FitPoint) -> Iterator[str]:
        """How far the fit is from each integral datum."""
        for datum, part in zip(self._integrals, point.parts[len(self.blocks) :], strict=True):
            yield f"{datum.kind} = {datum.value:g} ± {datum.error:g} b: the fit is off by {part.residuals[0]:+.1f}σ."

    def solve(self, unknowns: Unknowns, vector: Floats, held: Iterable[int] = ()) -> FitPoint:
        """Levenberg-Marquardt from this vector, but for the `held` columns.

        Each parameter has a damping of its own, so that one stubborn doublet does not hold up the whole range.
        """
        point, damping = self.linearise(unknowns, vector), np.full(len(vector), _LEAST_DAMPING)
        (lower, upper), free = unknowns.bounds(), np.ones(len(vector), bool)
        free[list(held)] = False
        for _ in range(_ITERATIONS):
            has_room = np.where(point.gradient > 0, point.vector > lower, point.vector < upper)
            limits = unknowns.largest_step(point.vector) * (free & has_room)
            share, damping = _bounded_step(point, limits, damping)
            step = (share * limits).clip(lower - point.vector, upper - point.vector)
            if -(share * limits) @ point.gradient < self.settled:
                break
            trial = self.linearise(unknowns, point.vector + step)
            blamed = _blamed(point, trial, step, np.abs(share))
            if trial.cost < point.cost:
                point = trial
                damping = np.where(blamed, damping, np.maximum(damping / _RELAX, _LEAST_DAMPING))
            elif not blamed.any():
                blamed = free
            damping = np.where(blamed, np.maximum(_STIFFEN * damping, 1), damping)
        return point

    @property
    def settled(self) -> float:
        """A gain in cost too small to pursue."""
        return _SETTLED + _SETTLED_A_BLOCK * len(self.blocks)


def _bounded_step(point: FitPoint, limits: Floats, damping: Floats) -> tuple[Floats, Floats]:
    """Eq. 6: a step in units of `limits`, within ±1, and the damping that keeps it there."""
    scale = sparse.diags_array(limits)
    curvature = scale @ point.precision @ scale
    while True:
        matrix = (curvature + sparse.diags_array(damping)).tocsc()
        factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        share = factors.solve(-point.gradient * limits)
        if not (far := np.abs(share) > 1).any():
            return share, damping
        damping = np.where(far, _STIFFEN * np.abs(share) * damping, damping)


def _blamed(point: FitPoint, trial: FitPoint, step: Floats, share: Floats) -> NDArray[np.bool_]:
    """The parameters that moved most in the blocks that did not behave as predicted."""
    blamed = np.zeros(len(step), bool)
    for before, after in zip(point.parts, trial.parts, strict=True):
        predicted = before.chi2(step)
        if not after.chi2() - predicted < _NONLINEAR * max(1, abs(before.chi2() - predicted)):
            moved = share[before.columns]
            blamed[before.columns[moved > _MOVED * moved.max(initial=0)]] = True
    return blamed
