"""What a neutron does in a slab: transmission, and capture before or after scattering.

Arguments and results are jets on a lattice that is uniform in √E. Cross sections come multiplied by the
thickness, as optical depths.
"""

import numpy as np

from ...harness.errors import InputError
from ..checks import Floats
from .banded import Band

MAX_PATHS = 10_000_000  # lattice points times angles
_MIN_ANGLES = 10
_ESCAPE_NODES, _ESCAPE_WEIGHTS = np.polynomial.legendre.leggauss(5)
# Cosines crowd towards the plane of the slab, where paths are longest.
_ESCAPE_COSINE = ((_ESCAPE_NODES[:, None] + 1) / 2) ** 2
_ESCAPE_WEIGHT = _ESCAPE_WEIGHTS * (_ESCAPE_NODES + 1) / 2


def transmission(total: Floats) -> Floats:
    value = np.exp(-total[0])
    return _chain(value, (-value, total))


def primary_yield(total: Floats, capture: Floats) -> Floats:
    """Capture at the first collision, with self-shielding."""
    flux, slope = _mean_flux(total[0])
    return _chain(flux * capture[0], (slope * capture[0], total), (flux, capture))


def lowest_scattered(awr: float, root: float, collisions: float = 1.0) -> float:
    """The lowest √E that a neutron can have after this many collisions."""
    return root * (abs(awr - 1) / (awr + 1)) ** collisions


class MultipleScattering:
    """Capture yield of an infinite slab, for scattering that is isotropic in the centre of mass.

    The first scatter is integrated exactly over depth and by quadrature over angle. After the second,
    neutrons are taken to be uniform and isotropic in the slab, as in SAMMY.
    """

    def __init__(self, awr: float, root: Floats, stride: int) -> None:
        """`root` is the lattice. Scattered energies are sampled on every `stride`-th point, or closer."""
        step = root[1] - root[0]
        loss = (root - root * lowest_scattered(awr, 1.0)) / step
        spacing = loss[-1] / _MIN_ANGLES
        spacing = min(stride, int(spacing)) or spacing
        angles = int(loss[-1] / spacing + 1.5)
        if angles * len(root) > MAX_PATHS:
            raise InputError(
                f"multiple scattering from {root[0] ** 2:g} to {root[-1] ** 2:g} eV would follow more than "
                f"{MAX_PATHS:,} paths: fit a narrower window, or switch it off"
            )
        drop = np.arange(angles)[:, None] * spacing
        edges = 1 - np.clip([drop - spacing / 2, drop + spacing / 2], 0, loss) * step / root
        ratio = np.maximum(edges.mean(axis=0), 1e-6)
        cosine = ((awr + 1) * ratio - (awr - 1) / ratio) / 2
        self._weight = edges[0] ** 2 - edges[1] ** 2
        self._weight /= self._weight.sum(axis=0)
        self._forward = cosine > 0
        self._secant = 1 / np.maximum(np.abs(cosine), 1e-3)
        self._signed_secant = np.where(self._forward, -self._secant, self._secant)
        self._source = np.maximum(np.arange(len(root)) - np.rint(drop).astype(np.intp), 0)
        self._band = Band(self._source)
        self._average = self._band.weighted(self._weight)

    def capture_yield(self, total: Floats, capture: Floats) -> Floats:
        """Capture at any collision."""
        depth, scatter = total[0], total[0] - capture[0]
        fate = self._fate(total, capture)
        flux, flux_slope = _mean_flux(depth)

        # The mean over the depth x of exp(-depth x) exp(-path × the fraction of the slab yet to cross).
        path = depth[self._source] * self._signed_secant
        leaves, passes = np.exp(-np.abs(path)), np.exp(-depth)
        front = np.where(self._forward, leaves, 1.0)
        back = np.where(self._forward, passes, passes * leaves)
        rate = depth + path
        level = np.abs(rate) < 1e-5
        rate[level] = 1.0
        escapes = (front - back) / rate
        by_depth = (back - escapes) / rate
        if level.any():
            escapes[level], by_depth[level] = (front + back)[level] / 2, -back[level] / 2

        collides = self._weight * (flux - escapes)
        later = fate[0][self._source]
        captured = (collides * later).sum(axis=0)
        value = flux * capture[0] + scatter * captured
        if len(total) == 1:
            return value[None]
        later *= self._weight * scatter
        local = flux_slope * capture[0] + captured + (later * (flux_slope - by_depth)).sum(axis=0)
        jet = _chain(value, (local, total), (flux - captured, capture))
        by_path = np.where(self._forward, escapes + by_depth, -by_depth) * self._secant
        jet[1:] += self._band.weighted(later * by_path)(total[1:])
        jet[1:] += self._band.weighted(collides * scatter)(fate[1:])
        return jet

    def _fate(self, total: Floats, capture: Floats) -> Floats:
        """The probability that a neutron that collides is captured, then or later."""
        depth = total[0]
        share = capture[0] / depth
        flux, slope = _mean_flux(depth / _ESCAPE_COSINE)
        stays, stays_slope = 1 - _ESCAPE_WEIGHT @ flux, -_ESCAPE_WEIGHT @ (slope / _ESCAPE_COSINE)
        # From the third collision on, the energy is held fixed and the series summed.
        series = 1 / (1 - (1 - share) * stays)
        by_share = stays * (1 - stays) * series**2 / depth
        by_depth = share * (stays_slope * series**2 - by_share)
        again = self._average(_chain(stays * share * series, (by_depth, total), (by_share, capture)))
        lost = (1 - again[0]) / depth
        return _chain(
            share + (1 - share) * again[0], (-share * lost, total), (lost, capture), (1 - share, again)
        )


def _mean_flux(depth: Floats) -> tuple[Floats, Floats]:
    """(1 - exp(-depth)) / depth, and its derivative."""
    lost = -np.expm1(-depth)
    flux = lost / depth
    return flux, (1 - lost - flux) / depth


def _chain(value: Floats, first: tuple[Floats, Floats], *others: tuple[Floats, Floats]) -> Floats:
    """The jet of a function, from its value and, for each argument, its slope and that argument's jet."""
    jet = first[0] * first[1]
    for slope, argument in others:
        jet += slope * argument
    jet[0] = value
    return jet
