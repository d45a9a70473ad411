"""The model of a wide range, a stretch at a time, so that time and memory are linear in the range."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.inference.least_squares import LeastSquares
from benchmark_suite.resonance.inference.scales import instrument_width
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import Nuisance, ParameterLayout

BLOCK = 16.0  # mean spacings in a block
# A block has derivatives by the levels within so many spacings and instrument widths of it,
_NEAR_SPACINGS, _NEAR_WIDTHS = 3.0, 6.0
_FELT = 5e-4  # and by those that turn its scattering phase by more than this, Γn / 2ΔE


class Block:
    """The points of all measurements in a stretch of energies, its top left out.

    Attributes:
        rows: where its points stand among those of all measurements, laid end to end.
    """

    def __init__(self, data: ResonanceData, stretch: tuple[float, float]) -> None:
        self.data, self.stretch = data, stretch
        measurements, rows, self._own, first = [], [np.empty(0, int)], [], 0
        for measurement in data.measurements:
            index = np.arange(len(measurement.value))
            start, stop = measurement.setup.energy.searchsorted(stretch)
            if start < stop:
                # A channel's width is read from the points on either side of it.
                measurements.append(measurement.subset((index >= start - 1) & (index <= stop)))
                self._own.append(slice(min(start, 1), min(start, 1) + stop - start))
                rows.append(first + index[start:stop])
            first += len(index)
        self.rows = np.concatenate(rows)
        if measurements:
            allowances = replace(data.allowances, reweight=False)
            self._model = LeastSquares(
                replace(data, measurements=tuple(measurements), allowances=allowances)
            ).model

    def near(self, ladder: Ladder) -> Indices:
        """The levels whose parameters its points can tell something of."""
        blur = instrument_width(self.data, np.array(self.stretch[1:]))[0]
        reach = _NEAR_SPACINGS * mean_spacing(self.data.averages) + _NEAR_WIDTHS * blur
        distance = np.abs(ladder.energy - ladder.energy.clip(*self.stretch))
        neutron_width = ladder.neutron_width * np.sqrt(self.stretch[1] / np.abs(ladder.energy))
        return np.flatnonzero(
            (distance < reach + ladder.total_width) | (neutron_width > 2 * _FELT * distance)
        )

    def values(self, ladder: Ladder, nuisances: Mapping[Nuisance, float]) -> Floats:
        """The model at its points."""
        return self.jet(ladder, np.empty(0, int), ParameterLayout(0, ("energy",)), nuisances)[0]

    def jet(
        self, ladder: Ladder, varied: Indices, layout: ParameterLayout, nuisances: Mapping[Nuisance, float]
    ) -> Floats:
        """A row of the same, and a row for each column of `layout`, whose levels are the `varied` ones."""
        if len(varied):
            ladder = ladder[np.concatenate([varied, np.delete(np.arange(len(ladder)), varied)])]
        values = [nuisances[each] for each in layout.nuisances]
        jets = self._model.evaluate(self.data.with_known(ladder), layout, values, nuisances)
        return np.hstack([jet[:, own] for jet, own in zip(jets, self._own, strict=True)])


def blocks(data: ResonanceData) -> list[Block]:
    """Blocks that hold each point once."""
    low, high = data.window
    count = int(np.ceil((high - low) / (BLOCK * mean_spacing(data.averages))))
    edges = np.linspace(low, np.nextafter(high, np.inf), count + 1).tolist()
    return [block for block in (Block(data, stretch) for stretch in pairwise(edges)) if len(block.rows)]
