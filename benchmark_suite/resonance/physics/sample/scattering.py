"""Which model of multiple scattering a sample gets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from benchmark_suite.core.checks import Floats

from . import series, transport
from .observables import Scattering

_ALIKE = 1.06  # nuclides within this ratio of mass lose energy alike, as the isotopes of an element do
# Neutron masses. Lighter nuclides' resonances mostly scatter, and the series fails beside them.
_HEAVY = 100.0


@dataclass(frozen=True)
class ScatteringPlan:
    """The masses that scatter, the nuclides that each stands for, and whether the series serves."""

    masses: tuple[float, ...]
    members: tuple[tuple[int, ...], ...]
    is_series: bool

    @classmethod
    def of(
        cls,
        masses: Sequence[float],
        abundances: Sequence[float],
        wish: bool | str,
        ends: tuple[float, float],
        stride: int,
    ) -> ScatteringPlan:
        """For a sample of these nuclides, whose yields are wanted between two points of the lattice."""
        members: list[list[int]] = []
        for place in np.argsort(masses, kind="stable").tolist():
            if abundances[place] and members and masses[place] < _ALIKE * masses[members[-1][0]]:
                members[-1].append(place)
            elif abundances[place]:
                members.append([place])
        means = [
            float(np.average(np.take(masses, each), weights=np.take(abundances, each))) for each in members
        ]
        awr, (low, high) = means[0], ends
        paths = series.angles(awr, high, stride)[0] * (high - low * series.kept_speed(awr, series.COLLISIONS))
        wanted = wish == "series" or (wish is True and awr >= _HEAVY)
        is_series = wanted and len(means) == 1 and paths <= series.MAX_PATHS
        if not is_series:
            transport.check_masses(means)
        return cls(tuple(means), tuple(map(tuple, members)), is_series)

    @property
    def lowest_speed(self) -> float:
        """The share of the beam's √E down to which cross sections are needed."""
        if self.is_series:
            return series.kept_speed(self.masses[0], series.COLLISIONS)
        return transport.lowest_speed(self.masses)

    def model(
        self, root: Floats, first: int, stride: int, tolerance: float, precision: DTypeLike
    ) -> Scattering:
        """For the lattice `root` (√eV), with yields from the point `first` on."""
        if self.is_series:
            return series.CollisionSeries(self.masses[0], root, first, stride, precision)
        return transport.SlabTransport(self.masses, root, first, tolerance, precision)
