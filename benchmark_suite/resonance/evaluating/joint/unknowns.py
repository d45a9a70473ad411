"""What a fit of a whole range solves for, and what is known of that beforehand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, eigvalsh, solve_triangular

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.inference.least_squares import LeastSquares
from benchmark_suite.resonance.inference.scales import instrument_width
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import (
    ALL_PARAMETERS,
    FURTHER,
    Nuisance,
    NuisanceKind,
    Parameter,
    ParameterLayout,
)

from .distant import DistantLevels

_NEUTRON_SPREAD = 4.0  # 1σ of a neutron width in mean widths, which holds the Porter-Thomas tail
_MEAN_CAPTURE_ERROR = 0.2  # relative 1σ of the mean capture width that the averages state
_CAPTURE_SCATTER = 0.07  # of real capture widths at least: ENDF/B-VIII.1's low levels have 4-8%
_OUTSIDE_SHIFT = 0.1  # 1σ of the energy of a level outside the window, in its distances
_MARGIN_SPREAD = 0.5  # relative 1σ of the neutron width of one that a fitter put there
_LEAST_WIDTH = 1e-12  # eV
_LEAST_EIGENVALUE = 1e-6  # of a correlation matrix
_SHRINK = 0.5  # the largest step of a width, or of an energy towards zero, as a share of itself
_AMPLITUDE_STEP = 0.3  # of a further amplitude, in square roots of the total width
_PULL_STEP = 3.0  # of everything else, in its σ
# How many allowances a nuisance may move, where the model's lattices have no room for more.
_ROOM = {NuisanceKind.TIME_OFFSET: 6.0, NuisanceKind.FLIGHT_PATH: 4.0, NuisanceKind.TAIL_LENGTH: 1.6}


class Unknowns:
    """The columns of `layout`, then the size of each systematic error, then a factor on each mean capture width.

    The levels are those proposed, followed by the distant ones. All priors are Gaussian: the squares of
    `prior @ vector - target` add to χ².

    Args:
        data: the measurements.
        levels, distant: where the levels start, and the spin group of each.
        sources: the number of systematic errors.
    """

    def __init__(self, data: ResonanceData, levels: Ladder, distant: DistantLevels, sources: int) -> None:
        self.data, self.distant, self.count = data, distant, len(levels)
        channels = max(len(group.further_widths) for group in data.averages)
        start = Ladder.joined(levels, distant.ladder)
        self._start = replace(
            start,
            neutron_width=np.maximum(start.neutron_width, _LEAST_WIDTH),
            capture_width=np.maximum(start.capture_width, _LEAST_WIDTH),
            further_widths=start.widths_in(max(channels, start.further_widths.shape[1])),
        )
        self.allowed = LeastSquares(replace(data, allowances=replace(data.allowances, reweight=False)))
        self.layout = ParameterLayout.of(self._start, ALL_PARAMETERS, tuple(self.allowed.priors))
        self._waves = sorted({label[:2] for label in self._start.labels()})
        self.sources = slice(self.layout.size, self.layout.size + sources)
        self.size = self.sources.stop + len(self._waves)
        self.prior, self.target = self._priors()

    def start(self, nuisances: Mapping[str, float]) -> Floats:
        """The vector of the levels as they were given, with these nuisances by name."""
        physical = self.allowed.physical(self.allowed.vector(nuisances))
        own = self.layout.vector(self._start, [physical[each] for each in self.layout.nuisances])
        return np.pad(own, (0, self.size - len(own)))

    def with_levels(self, vector: Floats, levels: Ladder) -> tuple[Unknowns, Floats]:
        """Those of other levels in place of the proposed ones, and their vector with the rest as in this one."""
        unknowns = Unknowns(self.data, levels, self.distant, self.sources.stop - self.sources.start)
        ladder = Ladder.joined(levels, self.ladder(vector)[self.count :])
        own = unknowns.layout.vector(ladder, vector[self.layout.nuisance_columns])
        factors = dict(zip(self._waves, vector[self.sources.stop :], strict=True))
        return unknowns, np.concatenate([own, vector[self.sources], [factors[w] for w in unknowns._waves]])

    def ladder(self, vector: Floats) -> Ladder:
        return self.layout.unpack(vector, self._start)[0]

    def nuisances(self, vector: Floats) -> dict[Nuisance, float]:
        """In their own units, with those that are held."""
        values = vector[self.layout.nuisance_columns].tolist()
        return self.allowed.held | dict(zip(self.layout.nuisances, values, strict=True))

    def columns(self, levels: Indices) -> Indices:
        """Those of some levels, of the nuisances, and of the systematic errors."""
        shared = np.arange(self.layout.nuisance_columns.start, self.sources.stop)
        return np.concatenate([self.layout.of_levels(levels), shared])

    def bounds(self) -> tuple[Floats, Floats]:
        """The lowest and highest values. Only a few nuisances have any."""
        room = np.array([_ROOM.get(each.kind, np.inf) for each in self.allowed.priors])
        lower, upper = np.full((2, self.size), [[-np.inf], [np.inf]])
        for bound, side in (lower, -room), (upper, room):
            values = self.allowed.physical(side)
            bound[self.layout.nuisance_columns] = [values[each] for each in self.layout.nuisances]
        return lower, upper

    def largest_step(self, vector: Floats) -> Floats:
        """Within which the model stays near linear, and widths positive."""
        ladder = self.ladder(vector)
        shift = np.maximum(self.apparent_width(ladder) / 2, _OUTSIDE_SHIFT * self._distance(ladder))
        levels: dict[Parameter, Floats] = {
            "energy": np.minimum(shift, _SHRINK * np.abs(ladder.energy)),
            "neutron_width": _SHRINK * ladder.neutron_width,
            "capture_width": _SHRINK * ladder.capture_width,
            FURTHER: _AMPLITUDE_STEP * np.sqrt(ladder.total_width)[:, None],
        }
        own = self.layout.pack(levels, _PULL_STEP * np.array(list(self.allowed.priors.values())))
        return np.pad(own, (0, self.size - len(own)), constant_values=_PULL_STEP)

    def _priors(self) -> tuple[sparse.csr_array, Floats]:
        """A and b of Eq. 4."""
        centres, errors = self._level_priors()
        allowed = self.allowed.physical(np.zeros(len(self.layout.nuisances)))
        centre = self.layout.pack(centres, [allowed[each] for each in self.layout.nuisances])
        error = self.layout.pack(errors, list(self.allowed.priors.values()))
        rest = 0, self.size - self.layout.size
        centre, error = np.pad(centre, rest), np.pad(error, rest, constant_values=1)

        rows = np.arange(self.size)[self.layout.columns("capture_width")]
        factors = [self.sources.stop + self._waves.index(label[:2]) for label in self._start.labels()]
        slopes = _MEAN_CAPTURE_ERROR * centre[rows] / error[rows]
        common = sparse.coo_array((slopes, (rows, factors)), (self.size,) * 2)
        return self._with_earlier((sparse.diags_array(1 / error) - common).tocsr(), centre / error)

    def _level_priors(self) -> tuple[dict[Parameter, Floats], dict[Parameter, Floats]]:
        """The centre and the 1σ of each parameter. A level of a group without averages has its own widths for them."""
        start, count = self._start, self.count
        neutron, capture = start.neutron_width.copy(), start.capture_width.copy()
        further, room, scatter = np.abs(start.further_widths), np.abs(start.energy), np.ones(len(start))
        least = 0.0 if self.data.allowances.is_exact else _CAPTURE_SCATTER
        for group in self.data.averages:
            own = np.array([label == group.label for label in start.labels()], bool)
            neutron[own] = group.neutron_width(self.data.nuclides[group.nuclide], start.energy[own])
            capture[own], scatter[own] = group.capture_width, max(np.sqrt(2 / group.capture_dof), least)
            further[own, : len(group.further_widths)] = group.further_widths
            room[own] = group.spacing

        # Of a level outside the window only a wing is seen. It stays near its start, where the model is linear.
        inside, distance = start.inside(self.data.window), self._distance(start)
        shift = _OUTSIDE_SHIFT * np.minimum(distance, np.abs(start.energy))
        shift += self.apparent_width(start) * (distance < room)
        outer_neutron = np.append(start.neutron_width[:count], self.distant.ladder.neutron_width)
        outer_spread = np.append(np.full(count, _MARGIN_SPREAD), self.distant.spread)
        neutron = np.where(inside, neutron, outer_neutron)
        spread = np.where(inside, _NEUTRON_SPREAD, outer_spread)
        centres: dict[Parameter, Floats] = {
            "energy": start.energy,
            "neutron_width": neutron,
            "capture_width": capture,
            FURTHER: start.further_amplitudes * ~inside[:, None],
        }
        return centres, {
            "energy": np.where(inside, room, shift),
            "neutron_width": spread * neutron,
            "capture_width": scatter * capture,
            FURTHER: np.sqrt(further + _LEAST_WIDTH),
        }

    def _distance(self, ladder: Ladder) -> Floats:
        """How far (eV) each level is outside the window."""
        return np.abs(ladder.energy - ladder.energy.clip(*self.data.window))

    def apparent_width(self, ladder: Ladder) -> Floats:
        """About the half width (eV) of each level's peak."""
        blur = instrument_width(self.data, np.abs(ladder.energy).clip(*self.data.window))
        return np.hypot(blur, ladder.total_width / 2)

    def _with_earlier(self, prior: sparse.csr_array, target: Floats) -> tuple[sparse.csr_array, Floats]:
        """Where an earlier evaluation states a variance, its values and covariance take the place of the averages."""
        earlier = self.data.knowledge and self.data.knowledge.evaluation
        if not earlier or earlier.covariance is None:
            return prior, target
        (stated,) = np.nonzero(earlier.covariance.diagonal())
        columns = self.layout.of_levels(np.arange(len(earlier.levels)))[stated]
        values = ParameterLayout.of(earlier.levels, ALL_PARAMETERS).vector(earlier.levels, ())[stated]
        whitener = _whitener(earlier.covariance[np.ix_(stated, stated)])
        rows = sparse.csr_array(whitener) @ sparse.eye_array(self.size, format="csr")[columns]
        others = np.delete(np.arange(self.size), columns)
        return sparse.vstack([prior[others], rows], "csr"), np.append(target[others], whitener @ values)


def _whitener(covariance: Floats) -> Floats:
    """A file's rounding can leave a covariance with negative eigenvalues, which are lifted by the least that serves."""
    error = np.sqrt(covariance.diagonal())
    correlation = covariance / error / error[:, None]
    lift = max(0, -2 * eigvalsh(correlation, subset_by_index=(0, 0))[0]) + _LEAST_EIGENVALUE
    root = cholesky(correlation + lift * np.eye(len(error)), lower=True)
    return np.asarray(solve_triangular(root, np.diag(1 / error), lower=True))
