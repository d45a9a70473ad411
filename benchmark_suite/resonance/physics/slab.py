"""What a neutron does in a slab: transmission, and capture before or after scattering.

Arguments and results are jets on a lattice that is uniform in √E. Cross sections come multiplied by the
thickness, as optical depths.
"""

import numpy as np
from numpy.typing import DTypeLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from .banded import Band

MAX_PATHS = 10_000_000  # lattice points times angles
_MIN_ANGLES = 10
# From the third collision on, chances are summed as a geometric series at a fixed energy. Real neutrons slow
# down out of the resonance, and this damping of the series reproduces a Monte Carlo of them.
_RECURRENCE = 0.65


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

    def __init__(self, awr: float, root: Floats, first: int, stride: int, precision: DTypeLike) -> None:
        """Yields are for the lattice `root` from `first` on. Scattered energies lie `stride` points apart, or less."""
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
        weight = edges[0] ** 2 - edges[1] ** 2
        weight = (weight / weight.sum(axis=0)).astype(precision)
        cosine = cosine[:, first:]
        self._first = first
        self._forward, self._backward = np.array([cosine > 0, cosine <= 0], precision)
        # Negative forwards, where a neutron that scatters deeper has less of the slab to cross.
        self._secant = (np.where(cosine > 0, -1, 1) / np.maximum(np.abs(cosine), 1e-3)).astype(precision)
        # For escape, cosines are squares of Gauss's nodes: they crowd where paths are longest.
        nodes, weights = np.polynomial.legendre.leggauss(5)
        self._escape_secant = (4 / (nodes[:, None] + 1) ** 2).astype(precision)
        self._escape_weight = (weights * (nodes + 1) / 2).astype(precision)
        source = np.maximum(np.arange(len(root)) - np.rint(drop).astype(np.intp), 0)
        self._average = Band(source).weighted(weight)
        self._source, self._weight = source[:, first:].copy(), weight[:, first:].copy()
        self._band = Band(self._source)

    def capture_yield(self, total: Floats, capture: Floats) -> Floats:
        """Capture at any collision."""
        fate, scattered = self._fate(total, capture), total
        total, capture = total[:, self._first :], capture[:, self._first :]
        depth, scatter = total[0], total[0] - capture[0]
        flux, flux_slope = _mean_flux(depth)

        # The mean over the depth x of exp(-depth x) exp(-path × the fraction of the slab yet to cross).
        path = scattered[0].take(self._source) * self._secant
        leaves, passes = np.exp(-np.abs(path)), np.exp(-depth)
        front, back = np.maximum(leaves, self._backward), passes * np.maximum(leaves, self._forward)
        rate = depth + path
        level = np.flatnonzero(np.abs(rate) < 1e-2)  # where the quotients cancel, and a series serves
        rate.flat[level] = 1.0
        escapes = (front - back) / rate
        by_depth = (back - escapes) / rate
        escapes.flat[level], by_depth.flat[level] = (
            (front.take(level) + back.take(level)) / 2,
            -back.take(level) / 2,
        )

        collides = self._weight * (flux - escapes)
        later = fate[0].take(self._source)
        captured = (collides * later).sum(axis=0)
        value = flux * capture[0] + scatter * captured
        if len(total) == 1:
            return value[None]
        later *= self._weight * scatter
        local = flux_slope * capture[0] + captured + (later * (flux_slope - by_depth)).sum(axis=0)
        jet = _chain(value, (local, total), (flux - captured, capture))
        by_path = (self._forward * escapes + by_depth) * -self._secant
        jet[1:] += self._band.weighted(later * by_path)(scattered[1:])
        jet[1:] += self._band.weighted(collides * scatter)(fate[1:])
        return jet

    def _fate(self, total: Floats, capture: Floats) -> Floats:
        """The probability that a neutron that collides is captured, then or later."""
        depth = total[0]
        share = capture[0] / depth
        flux, slope = _mean_flux(depth * self._escape_secant)
        stays, stays_slope = (
            1 - self._escape_weight @ flux,
            -self._escape_weight @ (slope * self._escape_secant),
        )
        series = 1 / (1 - _RECURRENCE * (1 - share) * stays)
        by_capture = stays * (1 - _RECURRENCE * stays) * series**2 / depth
        by_depth = share * (stays_slope * series**2 - by_capture)
        again = self._average(_chain(stays * share * series, (by_depth, total), (by_capture, capture)))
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
