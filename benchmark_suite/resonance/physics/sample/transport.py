"""Multiple scattering to all orders, for light nuclides and compounds, by solving the transport equation.

Equation numbers are those of docs/methods/multiple-scattering.md. The unknown is a neutron's importance: its
chance to cause the reaction in the end. It is expanded in Legendre polynomials of depth and of direction, which
make a "state", in narrow groups of energy. Neutrons only slow down, so the groups are solved from the lowest up.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import DTypeLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.banded import interpolation
from benchmark_suite.resonance.physics.jets import Jet, SampleJets, chain
from benchmark_suite.resonance.physics.theory.wave import Partial

from .observables import ReactionYield
from .series import kept_speed

MAX_GROUPS = 100_000
# These orders were raised until a Monte Carlo of up to 6 mm of iron was met within its own noise.
_DEPTHS, _DIRECTIONS = 4, 8  # polynomials of each
_STATE = _DEPTHS * _DIRECTIONS
_GROUPS_A_LOSS, _MOST_A_LOSS, _FEWEST_A_LOSS = 96, 192, 6  # groups within one collision's largest loss
# The groups reach this many of the heaviest nuclide's largest losses down, and one of the lightest's.
_LOSSES = 5.0
# At this tolerance, which a search uses, a loss has this many times fewer groups.
_ROUGH, _ROUGH_SHARE = 1e-2, 4
_COSINES = 2000  # of scattering, which are dealt to the groups
_SAMPLING = 2.0  # lattice steps between the samples that a group averages
_BLOCK = 64  # groups whose matrices are formed at once

# What depends on the optical depth τ is a Chebyshev series in ln τ, over 1 + τ.
_TERMS, _LOG_DEPTHS = 24, (math.log(1e-5), math.log(3e2))
_TABLE_DEPTHS = np.exp(np.interp(chebyshev.chebpts1(_TERMS), (-1, 1), _LOG_DEPTHS))
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(chebyshev.chebpts1(_TERMS), _TERMS - 1)) * (1 + _TABLE_DEPTHS)
_SERIES_SLOPE = chebyshev.chebder(np.eye(_TERMS)) * 2 / np.ptp(_LOG_DEPTHS)


class _Scatterer(NamedTuple):
    """What scattering off one mass does, by the number of groups that a neutron falls."""

    later: (
        Floats  # [direction, 1, fall]: the mean of each Legendre polynomial of the cosine, largest fall first
    )
    first: Floats  # [term, state, (fall, depth)]: the flight after a scatter of the beam itself


def lowest_speed(masses: Sequence[float]) -> float:
    """The share of the beam's √E down to which cross sections are needed."""
    return kept_speed(max(masses), _LOSSES - 1) * kept_speed(min(masses))


class SlabTransport:
    """Yields of an infinite slab, for scattering that is isotropic in the centre of mass.

    Args:
        masses: those of `SampleJets.scatterers`, or the sample's only one.
        root: the lattice, in √E.
        first: where on it the yields start.
        tolerance, precision: those of the model.
    """

    def __init__(
        self, masses: Sequence[float], root: Floats, first: int, tolerance: float, precision: DTypeLike
    ) -> None:
        least, most = (-math.log(kept_speed(awr)) for awr in (max(masses), min(masses)))
        width = max(
            least / _GROUPS_A_LOSS * (_ROUGH_SHARE if tolerance >= _ROUGH else 1), most / _MOST_A_LOSS
        )  # of a group, in ln √E
        self._groups = max(math.ceil(math.log(root[-1] / root[0]) / width), _GROUPS_A_LOSS)
        if self._groups > MAX_GROUPS:
            raise InputError(
                f"multiple scattering from {root[0] ** 2:g} to {root[-1] ** 2:g} eV needs {self._groups:,} groups, "
                f"and the limit is {MAX_GROUPS:,}: take a narrower window, or switch it off"
            )
        step, self._first = root[1] - root[0], first
        self._samples = math.ceil(root[-1] * width / (_SAMPLING * step))
        samples = root[0] * np.exp(width * (np.arange(self._groups * self._samples) + 0.5) / self._samples)
        self._to_samples = interpolation((samples - root[0]) / step, len(root), precision)
        self._to_lattice = interpolation(
            np.log(root[first:] / root[0]) / width - 0.5, self._groups, precision
        )
        self._flight, self._beam = (table.astype(precision) for table in _tables())
        self._scatterers = [
            _Scatterer(*(t.astype(precision) for t in _scatterer(awr, width))) for awr in masses
        ]

    def reaction_yield(self, sample: SampleJets, counted: Partial, thickness: float) -> Jet:
        """Eq. 9. Cross sections here are times the thickness, as optical depths."""
        total = thickness * sample[Partial.TOTAL]
        elastic = [thickness * jet for jet in sample.scatterers or [sample.elastic]]
        strengths = self._strengths(total, [thickness * sample[counted], *elastic])
        collided = self._solve(strengths)

        jet = ReactionYield("", counted).sharp(sample, thickness)[:, self._first :]
        total = total[:, self._first :]
        series, slope = _series(total[0])
        beam, beam_slope = (series @ self._beam).T, (slope @ self._beam).T
        for scatterer, scatters in zip(self._scatterers, elastic, strict=True):
            importance = self._to_lattice(self._after_first_scatter(scatterer, strengths, collided))
            later = (importance * beam).sum(axis=1)
            later[1:] += (importance[0] * beam_slope).sum(axis=0) * total[1:]
            scatters = scatters[:, self._first :]
            jet += chain(scatters[0] * later[0], (later[0], scatters), (scatters[0], later))
        return jet

    def _strengths(self, total: Jet, outcomes: list[Jet]) -> Floats:
        """Eq. 7: each group's mean of each outcome's depth times each term. [group, row, outcome, term]"""

        def grouped(jet: Jet) -> Floats:
            return self._to_samples(jet).reshape(len(jet), self._groups, self._samples).swapaxes(0, 1)

        total = grouped(total)
        series, slope = _series(total[:, 0])
        strengths = []
        for outcome in map(grouped, outcomes):
            strengths.append(outcome @ series)
            strengths[-1][:, 1:] += total[:, 1:] @ (outcome[:, 0, :, None] * slope)
        return np.stack(strengths, axis=2) / self._samples

    def _solve(self, strengths: Floats) -> Floats:
        """Eq. 8: the importance of each outcome of a collision. [group, row, outcome, state]"""
        collided = np.zeros((*strengths.shape[:3], _STATE), strengths.dtype)
        collided[:, 0, 0, 0] = 1  # the reaction itself counts in full, at any depth and in any direction
        # The equation is linear, so the derivatives obey it too, with a source that the values give.
        for rows in (slice(0, 1), slice(1, None))[: strengths.shape[1]]:
            unknown, past = collided[:, rows], max(each.later.shape[2] for each in self._scatterers)
            importance = np.zeros(
                (_DIRECTIONS, past + self._groups, _DEPTHS * unknown.shape[1]), strengths.dtype
            )
            for start in range(0, self._groups, _BLOCK):
                block = slice(start, start + _BLOCK)
                matrices = _matrices(self._flight, strengths[block])
                sources = _varied(self._flight, strengths[block], collided[block]) if rows.start else None
                for group, matrix in enumerate(matrices, start):
                    now, own = past + group, unknown[group]
                    for outcome, (later, _) in enumerate(self._scatterers, 1):
                        mean = (later @ importance[:, now - later.shape[2] : now]).reshape(
                            _DIRECTIONS, -1, _DEPTHS
                        )
                        own[:, outcome] = mean.swapaxes(0, 1).reshape(-1, _STATE)
                    flown = own.reshape(len(own), -1) @ matrix
                    if sources is not None:
                        flown += sources[group - start]
                    importance[:, now] = (
                        flown.reshape(-1, _DIRECTIONS, _DEPTHS).swapaxes(0, 1).reshape(_DIRECTIONS, -1)
                    )
        return collided

    def _after_first_scatter(self, scatterer: _Scatterer, strengths: Floats, collided: Floats) -> Floats:
        """The importance of a neutron of the beam that has just scattered. [row, depth, group]"""
        rows, falls = strengths.shape[1], scatterer.first.shape[2] // _DEPTHS
        result = np.zeros((self._groups + falls, rows, _DEPTHS), strengths.dtype)
        for start in range(0, self._groups, _BLOCK):
            block = slice(start, start + _BLOCK)
            own = collided[block]
            flown = own.reshape(len(own), rows, -1) @ _matrices(scatterer.first, strengths[block])
            flown[:, 1:] += _varied(scatterer.first, strengths[block], own)
            for group, falling in enumerate(flown.reshape(len(own), rows, falls, _DEPTHS), start):
                result[group : group + falls] += falling.swapaxes(0, 1)
        return np.moveaxis(result[: self._groups], 0, -1)


def _matrices(table: Floats, strengths: Floats) -> Floats:
    """For each group, the matrix from the states of all outcomes to the table's last axis."""
    return (strengths[:, 0].reshape(-1, _TERMS) @ table.reshape(_TERMS, -1)).reshape(
        len(strengths), -1, table.shape[2]
    )


def _varied(table: Floats, strengths: Floats, collided: Floats) -> Floats:
    """The derivatives of those matrices, applied to the values of the states."""
    groups, rows, outcomes, _ = strengths.shape
    if rows == 1:
        return np.zeros((groups, 0, table.shape[2]), table.dtype)
    by_term = collided[:, 0].reshape(-1, _STATE) @ table.swapaxes(0, 1).reshape(_STATE, -1)
    return strengths[:, 1:].reshape(groups, rows - 1, -1) @ by_term.reshape(groups, outcomes * _TERMS, -1)


def _series(depth: Floats) -> tuple[Floats, Floats]:
    """The terms of the series at these optical depths, along a new last axis, and their derivatives."""
    depth = np.maximum(depth, np.finfo(depth.dtype).tiny ** 0.5)
    place = (2 * np.log(depth) - sum(_LOG_DEPTHS)) / (_LOG_DEPTHS[1] - _LOG_DEPTHS[0])
    terms = chebyshev.chebvander(place.clip(-1, 1), _TERMS - 1) / (1 + depth[..., None])
    slope = terms[..., :-1] @ _SERIES_SLOPE.astype(depth.dtype) * ((np.abs(place) < 1) / depth)[..., None]
    return terms, slope - terms / (1 + depth[..., None])


def _polynomials(x: Floats, count: int) -> Floats:
    """Legendre's on (-1, 1) along a new last axis, each with a mean square of 1."""
    return np.asarray(legendre.legvander(x, count - 1), float) * np.sqrt(2 * np.arange(count) + 1)


@cache
def _graded() -> tuple[Floats, Floats]:
    """Nodes and weights on (0, 1) that hold any power of a distance from zero: Gauss's, on pieces that shrink."""
    nodes, weights = legendre.leggauss(8)
    ends = np.concatenate([[0], 4.0 ** np.arange(-15, 1)])
    half = np.diff(ends)[:, None] / 2
    return (ends[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


def _flights(cosine: Floats) -> Floats:
    """Eq. 6 over τ: from the depth of the next collision to that of the start. [term, cosine, collision, start]"""
    distance, weight = _graded()
    nodes, weights = legendre.leggauss(_DEPTHS)
    start = np.outer(1 - distance, (1 + nodes) / 2)
    ahead, here = (_polynomials(2 * z - 1, _DEPTHS) for z in (start + distance[:, None], start))
    overlap = np.einsum("u,n,una,unb->uab", weight * (1 - distance), weights / 2, ahead, here)
    secant = 1 / np.abs(cosine)[:, None]
    forward = np.tensordot(secant * np.exp(-_TABLE_DEPTHS[:, None, None] * secant * distance), overlap, 1)
    return np.tensordot(_TO_SERIES, np.where(cosine[:, None, None] > 0, forward, forward.swapaxes(2, 3)), 1)


@cache
def _tables() -> tuple[Floats, Floats]:
    """The flight between collisions [term, state, state], and the beam's attenuation [term, depth]."""
    nodes, weights = _graded()
    cosine, weight = np.concatenate([-nodes, nodes]), np.tile(weights, 2) / 2
    directions = _polynomials(cosine, _DIRECTIONS)
    pairs = weight[:, None, None] * directions[:, :, None] * directions[:, None]
    flight = np.tensordot(_flights(cosine), pairs, (1, 0)).transpose(0, 3, 1, 4, 2)
    beam = weights * np.exp(-np.outer(_TABLE_DEPTHS, nodes)) @ _polynomials(2 * nodes - 1, _DEPTHS)
    return flight.reshape(_TERMS, _STATE, _STATE), _TO_SERIES @ beam


@lru_cache(maxsize=16)
def _scatterer(awr: float, width: float) -> _Scatterer:
    even = np.linspace(-1, 1, _COSINES + 1)
    edges = even * np.abs(even)  # they crowd where flights graze the slab
    speed = (edges + np.sqrt(awr**2 - 1 + edges**2)) / (awr + 1)  # Eq. 2
    cosine, chance = (edges[1:] + edges[:-1]) / 2, np.diff(speed**2) / np.ptp(speed**2)
    fall = -np.log((speed[1:] + speed[:-1]) / 2) / width
    dealt = chance * np.maximum(1 - np.abs(np.arange(int(fall.max()) + 2)[:, None] - fall), 0)

    moments = dealt @ legendre.legvander(cosine, _DIRECTIONS - 1)
    directions = moments / moments[:, :1] * np.sqrt(2 * np.arange(_DIRECTIONS) + 1)
    first = np.einsum(
        "jk,mjab->mkajb", directions, np.tensordot(_flights(cosine), dealt, (1, 1)).transpose(0, 3, 1, 2)
    )
    moments[1] += moments[
        0
    ]  # a neutron that would stay in its group falls by one, so each follows from those below
    return _Scatterer(moments[:0:-1].T[:, None].copy(), first.reshape(_TERMS, _STATE, -1))


def check_masses(masses: Sequence[float]) -> None:
    """Refuse a sample whose groups could not resolve the losses of all its nuclides."""
    lightest, heaviest = min(masses), max(masses)
    if lightest < 1.5 or math.log(kept_speed(lightest), kept_speed(heaviest)) > _MOST_A_LOSS / _FEWEST_A_LOSS:
        raise InputError(
            f"multiple scattering is not implemented for a nuclide of {lightest:.3g} neutron masses beside one of "
            f"{heaviest:.3g}: switch it off, or leave the light one out"
        )
