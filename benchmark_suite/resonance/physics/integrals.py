"""Integrals and thermal values of the cross sections at 0 K, each with its derivatives by the levels' parameters.

The derivatives have the columns of `ParameterLayout.of(ladder, ALL_PARAMETERS)`, as an evaluation's covariance has.
A nuclide adds nothing outside its `limits`, and counts by its `abundance`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats, checked
from benchmark_suite.core.errors import InputError

from .banded import Indices
from .ladder import Ladder
from .layout import ALL_PARAMETERS, ParameterLayout
from .nuclide import Nuclide, Nuclides, as_mixture
from .theory.cold import ColdCrossSections, each_nuclide, partials
from .theory.cross_sections import CrossSections, unbroadened
from .theory.wave import Partial

THERMAL = 0.0253  # eV, at 2200 m/s
CADMIUM_CUTOFF = 0.5  # eV
STELLAR_KT = 30e3  # eV, at which Maxwellian averages are tabulated

# Gauss-Legendre panels. One is halved until every pole is this many half widths from its centre, and zero is that many.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_FROM_POLE, _FROM_ZERO = 1.8, 8.0
_POLE_MARGIN = 1.25  # poles matter up to this factor beyond the ends: 1 + _FROM_POLE / _FROM_ZERO, or more
_KINK_DEPTH = (
    1e-6  # panels shrink towards a threshold as towards a pole this share of its energy off the axis
)
_AT_ONCE = 20_000  # nodes, which bounds the memory

Window = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Linearised:
    """Each `value` with its derivatives, which `jacobian` holds along a further, last axis.

    >>> Linearised(np.array(5.0), np.array([3.0, 4.0])).uncertainty(np.eye(2)).tolist()
    5.0
    """

    value: Floats
    jacobian: Floats

    def uncertainty(self, covariance: Floats) -> Floats:
        """The 1σ of each value, given the parameters' covariance."""
        return np.sqrt(np.maximum(((self.jacobian @ covariance) * self.jacobian).sum(axis=-1), 0))


@dataclass(frozen=True, eq=False)
class Integrals:
    """Of `elastic`, `capture` and `fission`, in barns. `total` adds any inelastic and charged-particle channels.

    >>> sigma = thermal_cross_sections(Nuclide(179.3936, 3.5, 8.127), Ladder([4.28], 0, 4, 0.0035, 0.054))
    >>> sigma.capture.value.round(1).tolist(), sigma.capture.jacobian.round().tolist()
    (11.7, [-7.0, 3356.0, 218.0])
    """

    total: Linearised
    elastic: Linearised
    capture: Linearised
    fission: Linearised

    @classmethod
    def of(cls, jets: Floats) -> Integrals:
        """From an array with each `Partial` along its first axis, and the value and derivatives along its last."""
        reactions = vars(CrossSections.of(jets))
        return cls(**{name: Linearised(jet[..., 0], jet[..., 1:]) for name, jet in reactions.items()})


def thermal_cross_sections(nuclide: Nuclides, ladder: Ladder, energy: float = THERMAL) -> Integrals:
    """The cross sections at one energy.

    Args:
        nuclide, ladder: the target or the nuclides of a mixture, and the levels.
        energy: in eV.

    >>> sigma = thermal_cross_sections(Nuclide(179.3936, 3.5, 8.127), Ladder.empty())
    >>> sigma.elastic.value.round(2).tolist()
    8.3
    """
    at = checked("energy", energy, "positive", (1,))
    return Integrals.of(_mixed(nuclide, ladder, lambda cold: unbroadened(cold, at).swapaxes(1, 2))[:, 0])


def group_averages(nuclide: Nuclides, ladder: Ladder, edges: ArrayLike) -> Integrals:
    """The cross sections averaged over each group of energies, with the weight 1/E.

    Args:
        nuclide, ladder: the target or the nuclides of a mixture, and the levels.
        edges: of the groups, ascending, in eV.

    >>> ladder = Ladder([215.1], 0, 3, 0.048, 0.064)
    >>> group_averages(Nuclide(179.3936, 3.5, 8.127), ladder, [100, 200, 300]).capture.value.round(2).tolist()
    [0.0, 2.64]
    """
    bounds = checked("edges", edges, "positive").ravel()
    if len(bounds) < 2 or (np.diff(bounds) <= 0).any():
        raise InputError("groups need two edges or more, in ascending order")
    jets = _mixed(nuclide, ladder, lambda cold: _integrated(cold, bounds, np.reciprocal))
    return Integrals.of(jets / np.diff(np.log(bounds))[:, None])


def resonance_integrals(
    nuclide: Nuclides, ladder: Ladder, window: Window = (CADMIUM_CUTOFF, np.inf)
) -> Integrals:
    """∫ σ dE / E at infinite dilution.

    Args:
        nuclide, ladder: the target or the nuclides of a mixture, and the levels.
        window: the energies (eV) to integrate over. It may be endless if the nuclides have `limits`.

    >>> ladder = Ladder([4.28], 0, 4, 0.0035, 0.054)
    >>> resonance_integrals(Nuclide(179.3936, 3.5, 8.127), ladder, (0.5, 100)).capture.value.round().tolist()
    421.0
    """
    jets = _mixed(nuclide, ladder, lambda cold: _integrated(cold, _ends(window), np.reciprocal))
    return Integrals.of(jets[:, 0])


def maxwellian_averages(
    nuclide: Nuclides, ladder: Ladder, window: Window = (1e-5, np.inf), kt: float = STELLAR_KT
) -> Integrals:
    """What a window adds to ⟨σv⟩ / v_T = (2 / √π) ∫ σ ε exp(-ε) dε, with ε = E / kT in the centre of mass.

    Args:
        nuclide, ladder: the target or the nuclides of a mixture, and the levels.
        window: the laboratory energies (eV) to integrate over. It may be endless if the nuclides have `limits`.
        kt: the temperature, in eV.

    >>> ladder = Ladder([1149.7], 1, 0.5, 0.0617, 0.574)
    >>> iron = maxwellian_averages(Nuclide(55.454, 0, 5.4, l_max=1), ladder, (1, 1e5))
    >>> (1000 * iron.capture.value).round(2).tolist()
    0.28
    """
    kt = float(checked("kt", kt, "positive", ()))

    def integrated(cold: ColdCrossSections) -> Floats:
        unit = laboratory_kt(cold.nuclide, kt)
        return _integrated(cold, _ends(window), lambda energy: energy * np.exp(-energy / unit) / unit**2)

    return Integrals.of(2 / np.sqrt(np.pi) * _mixed(nuclide, ladder, integrated)[:, 0])


def laboratory_kt(nuclide: Nuclide, kt: float) -> float:
    """The energy (eV) of a neutron that has kT in the centre of mass."""
    return kt * (nuclide.awr + 1) / nuclide.awr


def _ends(window: Window) -> Floats:
    if not 0 < window[0] < window[1]:
        raise InputError(
            f"the window must ascend from above 0, not run from {window[0]:g} to {window[1]:g} eV"
        )
    return np.array(window, float)


def _mixed(nuclide: Nuclides, ladder: Ladder, of_one: Callable[[ColdCrossSections], Floats]) -> Floats:
    """The sum over nuclides of arrays by `Partial`, by group, and by the value and its derivatives."""
    nuclides, layout = as_mixture(nuclide), ParameterLayout.of(ladder, ALL_PARAMETERS)
    parts = [
        (cold.nuclide.abundance * of_one(cold), rows) for cold, rows in each_nuclide(nuclides, ladder, layout)
    ]
    jets = np.zeros((partials(nuclides), parts[0][0].shape[1], 1 + layout.size))
    for part, rows in parts:
        jets[..., rows] += part
    return jets


def _integrated(cold: ColdCrossSections, edges: Floats, weight: Callable[[Floats], Floats]) -> Floats:
    """∫ σ weight dE between each two edges."""
    edges = edges.clip(*cold.nuclide.limits or (0, np.inf))
    if edges[-1] == np.inf:
        raise InputError("the nuclide has no limits, so the window must end")
    count, rows = cold.shape
    jets = np.zeros((count, len(edges) - 1, rows))
    for group, energy, width in _nodes(cold, edges):
        weights = width * weight(energy) / energy
        jets[Partial.TOTAL, group, 0] += cold.hard_spheres(energy)[0] @ weights
        for levels in cold.waves:
            jets[:, group][:, cold.rows(levels)] += levels.integrals(energy, weights, count)
    return jets


def _nodes(cold: ColdCrossSections, edges: Floats) -> Iterator[tuple[int, Floats, Floats]]:
    """Each group's number with its ascending nodes (eV) and their weights (eV), in one or more pieces."""
    centre, half = _panels(cold, edges)
    starts: Indices = len(_NODES) * centre.searchsorted(edges)
    energy, width = (centre[:, None] + np.outer(half, _NODES)).ravel(), np.outer(half, _WEIGHTS).ravel()
    for group, (start, stop) in enumerate(pairwise(starts.tolist())):
        for piece in pairwise([*range(start, stop, _AT_ONCE), stop]):
            yield group, energy[slice(*piece)], width[slice(*piece)]


def _panels(cold: ColdCrossSections, edges: Floats) -> tuple[Floats, Floats]:
    """The centres and half widths (eV) of ascending panels, on each of which the cross sections are smooth."""
    from scipy.spatial import KDTree  # which no fit's process should wait for

    low, high = edges[0], edges[-1]
    kinks = np.array([*cold.kinks, *(kink for levels in cold.waves for kink in levels.wave.kinks)])
    poles = [levels.poles(low / _POLE_MARGIN, high * _POLE_MARGIN).energy for levels in cold.waves]
    singular = np.concatenate([*poles, kinks * (1 + 1j * _KINK_DEPTH), [0j]])
    nearest = KDTree(np.column_stack([singular.real, singular.imag]))

    cuts = np.unique([*edges, *kinks.clip(low, high)])
    centre, half, smooth = (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts) / 2, np.empty((2, 0))
    while len(centre):
        distance, _ = nearest.query(np.column_stack([centre, 0 * centre]))
        is_rough = (distance < _FROM_POLE * half) | (centre < _FROM_ZERO * half)
        smooth = np.hstack([smooth, [centre[~is_rough], half[~is_rough]]])
        centre, half = centre[is_rough], half[is_rough] / 2
        centre, half = np.concatenate([centre - half, centre + half]), np.tile(half, 2)
    centre, half = smooth[:, smooth[0].argsort()]
    return centre, half
