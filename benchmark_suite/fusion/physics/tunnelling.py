"""Partial waves through one barrier. Equations are those of docs/methods/coupled-channels.md."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats

from .barrier import WongBarrier
from .nuclei import HBAR_C

RADII = np.arange(4.0, 40.0, 0.01)  # fm: from inside every pocket to beyond every turning point that counts
PARTIAL_WAVES = np.arange(160)  # more than any system here has pockets for
DEPTHS = np.linspace(0.03, 0.18, 6)  # below the top, as shares of its height: where the action is computed
CLOSED = 10.0  # MeV; a barrier this far above the energy passes less than 1e-6
LEAST_STIFFNESS = 1e-3  # MeV/fm², for the last wave, whose pocket is about to vanish
LARGEST_EXPONENT = 700.0  # that a double can take


class _Barriers(NamedTuple):
    """The `height` and `curvature` ħω (MeV) for each angular momentum `l` that has a barrier."""

    l: NDArray[np.int_]
    height: Floats
    curvature: Floats


def partial_wave_sum(potential: Floats, reduced_mass: float, energy: Floats) -> Floats:
    """Σ (2l + 1) T at each energy, for a `potential` on RADII. All are in MeV."""
    slope, top = _slope_and_top(potential)
    barriers = _barriers(potential, slope, top, reduced_mass)
    l, height, curvature = (values[barriers.height < energy.max() + CLOSED] for values in barriers)
    depth = height[:, None] - energy
    thickness = _thickness(potential[potential[:top].argmin() :], barriers, reduced_mass, depth)
    return (2 * l + 1) @ fermi(2 * np.pi * depth / curvature[:, None] * thickness)  # Eq. 12


def s_wave_barrier(potential: Floats, reduced_mass: float) -> WongBarrier:
    """The parabola at the top of a `potential` on RADII: Eq. 10 for l = 0."""
    slope, top = _slope_and_top(potential)
    barriers = _barriers(potential, slope, top, reduced_mass)
    return WongBarrier(barriers.height[0], RADII[top], barriers.curvature[0])


def fermi(x: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(x, LARGEST_EXPONENT)))


def _slope_and_top(potential: Floats) -> tuple[Floats, int]:
    """dV/dr, and the index of the s-wave's barrier."""
    slope = np.gradient(potential, RADII)
    return slope, int(np.flatnonzero(slope > 0)[-1] + 1)


def _barriers(potential: Floats, slope: Floats, top: int, reduced_mass: float) -> _Barriers:
    # `balance` is the right side of Eq. 9. The roots lie on the flank from the s-wave's barrier inwards to its maximum.
    balance = RADII**3 * slope * reduced_mass / HBAR_C**2
    last = int(balance.argmax())
    flank = np.arange(top, last, -1)
    l = PARTIAL_WAVES[balance[last + 1] > PARTIAL_WAVES * (PARTIAL_WAVES + 1)]
    radius = np.interp(l * (l + 1), balance[flank], RADII[flank])

    # Eq. 10, with the potential between the points of RADII from its Taylor series.
    centrifugal = HBAR_C**2 * l * (l + 1) / (2 * reduced_mass * radius**2)
    nearest = np.searchsorted(RADII, radius)
    gap, bend = radius - RADII[nearest], np.gradient(slope, RADII)
    height = potential[nearest] + gap * slope[nearest] + gap**2 * bend[nearest] / 2 + centrifugal
    stiffness = -np.interp(radius, RADII, bend) - 6 * centrifugal / radius**2
    return _Barriers(l, height, HBAR_C * np.sqrt(np.maximum(stiffness, LEAST_STIFFNESS) / reduced_mass))


def _thickness(outer: Floats, barriers: _Barriers, reduced_mass: float, depth: Floats) -> Floats:
    """Eq. 11: the s-wave's WKB action over its parabola's. `outer` is the potential from the pocket outwards."""
    height, curvature = barriers.height[0], barriers.curvature[0]
    sampled = height * DEPTHS
    momentum = np.sqrt(2 * reduced_mass * np.maximum(outer - (height - sampled[:, None]), 0)) / HBAR_C
    action = 2 * momentum.sum(axis=1) * (RADII[1] - RADII[0])
    log_ratio = np.log(action * curvature / (2 * np.pi * sampled))
    linear, quadratic = np.linalg.lstsq(np.column_stack([sampled, sampled**2]), log_ratio)[0]
    reach = 2 * sampled[-1]  # d1
    bounded = reach * np.tanh(depth / reach)
    return np.exp(bounded * (linear + quadratic * bounded))
