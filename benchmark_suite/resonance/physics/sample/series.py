"""Multiple scattering in a heavy sample: the first scatter exactly, and the later ones as a series.

Equation numbers are those of docs/methods/multiple-scattering.md.
"""

import numpy as np
from numpy.typing import DTypeLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.banded import Band
from benchmark_suite.resonance.physics.jets import Jet, SampleJets, chain
from benchmark_suite.resonance.physics.theory.wave import Partial

from .observables import mean_flux

MAX_PATHS = 10_000_000  # lattice points times angles
COLLISIONS = 1.5  # the lattice reaches as far down as this many of the largest losses
_MIN_ANGLES = 10
# From the third collision on, chances are summed as a geometric series at a fixed energy. Real neutrons slow
# down out of the resonance, and this damping of the series reproduces a Monte Carlo of them in tantalum.
_RECURRENCE = 0.65
_ESCAPE_ANGLES = 5
_GRAZING, _STOPPED = 1e-3, 1e-6  # the least cosine, and the least share of its speed that a neutron keeps
_OPAQUE = (
    40.0  # an optical depth that nothing crosses. Deeper ones would only make exp underflow, which is slow
)
_LEVEL = 1e-2  # an exponent within which the quotients of Eq. 4 cancel, and their series serves


def kept_speed(awr: float, collisions: float = 1.0) -> float:
    """The least share of its √E that a neutron keeps after this many collisions: Eq. 2."""
    return (abs(awr - 1) / (awr + 1)) ** collisions


def angles(awr: float, top: float, stride: int) -> tuple[int, float]:
    """How many scattered energies follow from the lattice point at `top` steps, and how many steps apart."""
    loss = top - top * kept_speed(awr)
    spacing = loss / _MIN_ANGLES
    spacing = min(stride, int(spacing)) or spacing
    return int(loss / spacing + 1.5), spacing


class CollisionSeries:
    """Yields of an infinite slab, for scattering that is isotropic in the centre of mass.

    The first scatter is integrated exactly over depth and by quadrature over angle. After the second,
    neutrons are taken to be uniform and isotropic in the slab, as in SAMMY.

    Args:
        awr: the mass of the sample's nuclides.
        root: the lattice, in √E.
        first: where on it the yields start.
        stride: scattered energies lie this many points apart, or fewer.
        precision: that of the jets.
    """

    def __init__(self, awr: float, root: Floats, first: int, stride: int, precision: DTypeLike) -> None:
        step = root[1] - root[0]
        loss = (root - root * kept_speed(awr)) / step
        count, spacing = angles(awr, root[-1] / step, stride)
        drop = np.arange(count)[:, None] * spacing
        edges = 1 - np.clip([drop - spacing / 2, drop + spacing / 2], 0, loss) * step / root
        ratio = np.maximum(edges.mean(axis=0), _STOPPED)
        cosine = (((awr + 1) * ratio - (awr - 1) / ratio) / 2)[:, first:].copy()
        weight = edges[0] ** 2 - edges[1] ** 2  # scattered energies are equally likely
        weight = (weight / weight.sum(axis=0)).astype(precision)
        self._first = first
        self._forward, self._backward = np.array([cosine > 0, cosine <= 0], precision)
        self._across = (-1 / np.maximum(np.abs(cosine), _GRAZING)).astype(precision)  # -1/|μ|
        self._toward = np.where(cosine > 0, -self._across, self._across)  # 1/μ
        # For escape, cosines are squares of Gauss's nodes: they crowd where paths are longest.
        nodes, weights = np.polynomial.legendre.leggauss(_ESCAPE_ANGLES)
        self._escape_secant = (4 / (nodes[:, None] + 1) ** 2).astype(precision)
        self._escape_weight = (weights * (nodes + 1) / 2).astype(precision)
        source = np.maximum(np.arange(len(root)) - np.rint(drop).astype(np.intp), 0)
        self._average = Band(source).weighted(weight)
        self._source, self._weight = source[:, first:].copy(), weight[:, first:].copy()
        self._band = Band(self._source)

    def reaction_yield(self, sample: SampleJets, counted: Partial, thickness: float) -> Jet:
        """Eq. 3. Cross sections here are times the thickness, as optical depths."""
        depths = SampleJets(thickness * sample.partials)
        alone = len(depths.partials) == Partial.FISSION  # capture is all the absorption
        scattered, absorbed = depths[Partial.TOTAL], depths.absorption
        fate = self._fate(scattered, absorbed, absorbed if alone else depths[counted])
        total, absorbed = scattered[:, self._first :], absorbed[:, self._first :]
        reaction = absorbed if alone else depths[counted][:, self._first :]
        depth, scatter = total[0], total[0] - absorbed[0]
        flux, flux_slope = mean_flux(depth)
        escapes, by_depth = self._escapes(depth, scattered[0].take(self._source), len(total) > 1)

        collides = self._weight * (flux - escapes)
        later = fate[0].take(self._source)
        after = np.add.reduce(collides * later)
        value = flux * reaction[0] + scatter * after
        if by_depth is None:
            return value[None]
        later *= self._weight
        local = flux_slope * reaction[0] + after + scatter * np.add.reduce(later * (flux_slope - by_depth))
        jet = chain(value, (local, total), (flux, reaction), (-after, absorbed))
        by_path = (self._forward * escapes + by_depth) * self._toward
        through = self._band.weighted(later * by_path)(scattered[1:])
        through += self._band.weighted(collides)(fate[1:])
        jet[1:] += scatter * through
        return jet

    def _escapes(self, depth: Floats, scattered: Floats, with_slope: bool) -> tuple[Floats, Floats | None]:
        """Eq. 4: the mean over the slab of the flux times the chance to escape, and its derivative by `depth`."""
        leaves = np.exp(np.maximum(scattered * self._across, -_OPAQUE))
        front, back = np.maximum(leaves, self._backward), np.exp(-depth) * np.maximum(leaves, self._forward)
        rate = depth - scattered * self._toward
        (level,) = (np.abs(rate) < _LEVEL).ravel().nonzero()
        rate.ravel()[level] = 1.0
        escapes, half_back = (front - back) / rate, back.take(level) / 2
        escapes.ravel()[level] = front.take(level) / 2 + half_back
        if not with_slope:
            return escapes, None
        by_depth = (back - escapes) / rate
        by_depth.ravel()[level] = -half_back
        return escapes, by_depth

    def _fate(self, total: Jet, absorbed: Jet, reaction: Jet) -> Jet:
        """Eq. 5: the probability that a neutron that collides causes the reaction, then or later."""
        depth = total[0]
        share, scatters = reaction[0] / depth, 1 - absorbed[0] / depth
        flux, slope = mean_flux(depth * self._escape_secant)
        stays = 1 - self._escape_weight @ flux
        series = 1 / (1 - _RECURRENCE * scatters * stays)
        after_scatter = stays * share * series
        if len(total) == 1:
            return share + scatters * self._average(after_scatter[None])

        stays_slope = -self._escape_weight @ (slope * self._escape_secant)
        by_reaction = stays * series / depth
        by_absorbed = -_RECURRENCE * after_scatter * by_reaction
        by_depth = share * (stays_slope * series**2 - by_reaction) - (1 - scatters) * by_absorbed
        chance = chain(after_scatter, (by_depth, total), (by_reaction, reaction), (by_absorbed, absorbed))

        again = self._average(chance)
        return chain(
            share + scatters * again[0],
            (((1 - scatters) * again[0] - share) / depth, total),
            (1 / depth, reaction),
            (-again[0] / depth, absorbed),
            (scatters, again),
        )
