"""Measurements as a user's files describe them, and the parts of them that a fit or a check takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Nuclide

from .evaluation import Evaluation
from .levels import ParGroup
from .par import numbered_groups

MIN_POINTS = 5  # of a measurement in a window, or it is left out


@dataclass(frozen=True)
class Described:
    """A TOML file, or a SAMMY case, with its data files read.

    data: with every point, also those outside its window.
    evaluations: those that the files give, by the place of their nuclide in `data.nuclides`.
    notes: how each file was understood.
    inputs: the files that were read.
    numbering: what each spin-group number of a .par file stands for, if the files say.
    """

    data: ResonanceData
    evaluations: Mapping[int, Evaluation] = field(default_factory=dict)
    notes: Sequence[str] = ()
    inputs: Sequence[Path] = ()
    numbering: Sequence[ParGroup | None] = ()

    @property
    def par_groups(self) -> Sequence[ParGroup | None]:
        return self.numbering or numbered_groups(self.data)


def restricted(data: ResonanceData, window: tuple[float, float], least: int = MIN_POINTS) -> ResonanceData:
    """The points in a window, of those measurements that have at least `least` there."""
    low, high = window
    inside = [
        m.within(window)
        for m in data.measurements
        if ((m.setup.energy >= low) & (m.setup.energy <= high)).sum() >= least
    ]
    if not inside:
        raise InputError(
            f"the window {low:g}-{high:g} eV is empty: no measurement has {least} points in it "
            "(the data span {:g}-{:g} eV)".format(*span(data))
        )
    return replace(data, window=window, measurements=tuple(inside))


def with_evaluations(data: ResonanceData, evaluations: Mapping[int, Evaluation]) -> ResonanceData:
    """The data with each of these evaluations, whole, in place of a nuclide. All their levels are then known.

    An evaluation's first range keeps the nuclide's place, and its others follow the last nuclide.
    """
    nuclides = list(data.nuclides)
    owners = list(range(len(data.nuclides)))
    shares = [1.0] * len(data.nuclides)
    known = Ladder.empty() if data.known is None else data.known
    ladders = [known[~np.isin(known.nuclide, list(evaluations))]]
    for owner, evaluation in evaluations.items():
        isotopes = evaluation.isotopes()
        ranges = [(each, *part) for each in isotopes for part in each.parts()]
        for number, (isotope, nuclide, levels) in enumerate(ranges):
            place = len(nuclides) if number else owner
            share = nuclide.abundance if len(isotopes) > 1 else 1.0
            placed = replace(_opened(nuclide, isotope), abundance=share * data.nuclides[owner].abundance)
            nuclides[place : place + 1] = [placed]
            owners[place : place + 1] = [owner]
            shares[place : place + 1] = [share]
            ladders.append(levels.of_nuclide(place))
    measurements = []
    for measurement in data.measurements:
        setup = measurement.setup
        if setup.abundances:
            setup = replace(setup, abundances=tuple(np.take(setup.abundances, owners) * shares))
        measurements.append(replace(measurement, setup=setup))
    return ResonanceData(
        nuclides[0],
        data.window,
        tuple(measurements),
        (),
        data.allowances,
        tuple(nuclides[1:]),
        Ladder.joined(*ladders),
    )


def _opened(nuclide: Nuclide, isotope: Evaluation) -> Nuclide:
    """A sample's cross section does not end where its evaluation does, and broadening reaches past the last point."""
    if nuclide.limits is None or nuclide.limits == isotope.limits:
        return replace(nuclide, limits=None)
    (low, high), (bottom, top) = nuclide.limits, isotope.limits
    return replace(nuclide, limits=(0.0 if low == bottom else low, 2 * high if high == top else high))


def span(data: ResonanceData) -> tuple[float, float]:
    """The lowest and highest energy measured (eV)."""
    grids = [measurement.setup.energy for measurement in data.measurements]
    return min(grid[0] for grid in grids), max(grid[-1] for grid in grids)
