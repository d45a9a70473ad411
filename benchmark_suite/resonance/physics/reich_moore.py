"""Reich-Moore cross sections with one neutron channel a spin group, their poles, and their derivatives.

With R = Σ γn² / (Eλ - iΓγ/2 - E) and X = 1 / (1 - iPR), a spin group's collision function is
U = Ω² (2X - 1), where Ω² = exp(-2iφ). Beside hard-sphere scattering the group contributes

    σ_total = -(4π/k²) g Re[Ω² (X - 1)]        σ_capture = (4π/k²) g (Re X - |X|²).

Results are jets: row 0 holds the value, and the further rows its derivatives with respect to each varied
parameter of each level, parameter by parameter.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats

from .layout import Parameter
from .nuclide import Ladder, Nuclide

Complexes = NDArray[np.complex128]

_SMALLEST_WIDTH = (
    1e-14  # eV; a pole needs some width to stand apart from its level, and a level from the real axis
)
_MAX_ITERATIONS = 60


class RMatrix:
    """The R-matrix of a ladder. Its results are E σ (eV b), for total and capture along the first axis."""

    def __init__(self, nuclide: Nuclide, ladder: Ladder, vary: Sequence[Parameter] = ()) -> None:
        self.nuclide, self.ladder, self.vary = nuclide, ladder, vary
        self.group = np.array(nuclide.group_index(ladder.l, ladder.j), dtype=np.intp)
        self.group_l, group_j = np.array(nuclide.spin_groups).T
        self.unit = 4 * np.pi / nuclide.wave_number**2 / 100
        self.scale = self.unit * nuclide.spin_weight(group_j)

        penetrability, log_slope, _ = nuclide.barrier(ladder.l, np.abs(ladder.energy))
        self.width = np.maximum(ladder.neutron_width, _SMALLEST_WIDTH)
        self.reduced = self.width / (2 * penetrability)
        self._damping = np.maximum(ladder.capture_width, _SMALLEST_WIDTH**2)
        # Levels that coincide exactly would put a pole on a level, so part them by a rounding error.
        self.level = ladder.energy * (1 + 1e-15 * np.arange(len(ladder))) - 0.5j * self._damping
        self._reduced_per_width = 0.5 / penetrability[:, None]
        self._reduced_per_energy = (-self.reduced * log_slope / ladder.energy)[:, None]

    def cold(self, energy: Floats) -> Floats:
        """The jets at 0 K."""
        nuclide, groups = self.nuclide, np.arange(len(self.scale))[:, None]
        waves = np.arange(nuclide.l_max + 1)[:, None]
        phase, i_p = nuclide.hard_sphere(waves, energy[None]), 1j * nuclide.barrier(waves, energy[None])[0]
        potential = (self.unit * (waves[:, 0] + 0.5)) @ (1 - phase.real)
        if nuclide.l_max:
            phase, i_p = phase[self.group_l.astype(int)], i_p[self.group_l.astype(int)]

        near = np.reciprocal(self.level[:, None] - energy)
        i_k = i_p * (((groups == self.group) * self.reduced) @ near.view(float)).view(complex)
        x = np.reciprocal(1 - i_k)

        jets = np.empty((2, 1 + len(self.vary) * len(self.level), len(energy)))
        jets[0, 0] = potential - self.scale @ (phase * i_k * x).real
        jets[1, 0] = -self.scale @ (i_k.real * (x.real**2 + x.imag**2))
        if self.vary:
            slope = self.scale[:, None] * i_p * x * x
            first = np.array([-phase * slope, (1 - 2 * x.conj()) * slope])[:, self.group] * near
            second = first * near
            self._partials(first.real, second.real, -0.5 * second.imag, out=jets[:, 1:])
        return jets

    def band_limited(self, nodes: NDArray[np.intp], step: float) -> Floats:
        """The jets at √E = |nodes| × step, without the Fourier components that such a lattice cannot carry.

        A smooth kernel summed over these values gives the exact integral, however narrow the resonances:
        low-pass filtering c / (E - z) multiplies it by 1 - (-1)^node exp(-iπ √z / step).
        """
        energy = (nodes * step) ** 2
        jets = self.cold(energy)
        # Overlapping broad levels trap a narrow pole between them, so the reach includes their widths.
        reach = 3 * self.width + 20 * step * np.sqrt(energy[-1])
        centre = self.ladder.energy
        (own,) = np.nonzero((centre > np.maximum(energy.min() - reach, 0)) & (centre < energy[-1] + reach))
        if len(own):
            pole, simple, double = self._aliases(own, step)
            # An odd node below zero counts as even, because the kernel is what changes sign there.
            sign = np.where(nodes % 2 == (nodes < 0), 1.0, -1.0)[:, None]
            basis = np.reciprocal(energy[:, None] - pole.conj()) * sign
            if self.vary:
                basis = np.concatenate([basis, basis * basis * sign], axis=1)
                simple = np.concatenate([simple, double], axis=2)
            jets -= simple.view(float) @ basis.view(float).T
        return jets

    def _aliases(self, own: NDArray[np.intp], step: float) -> tuple[Complexes, Complexes, Complexes]:
        """The poles z of these levels, and jets of the coefficients of 1/(E - z) and of its square."""
        l, same = self.ladder.l[own], self.group[:, None] == self.group[own]
        gap = self.level[:, None] - self.level[own]
        offset = self._pole_offsets(own, gap, same)
        pole = self.level[own] + offset
        root = np.sqrt(pole)
        penetrability, log_slope, log_curvature = self.nuclide.barrier(l, pole)
        log_slope = log_slope / pole

        # X = Q / (Q - R), with Q = 1/(iP). Capture also needs the continuation of X's conjugate.
        q = -1j / penetrability
        near = same / (gap - offset)
        mirror = same / (gap + 1j * self._damping[:, None] - offset)
        near2, r_mirror = near * near, self.reduced @ mirror
        slope = -q * log_slope - self.reduced @ near2
        decay = np.exp(-1j * np.pi / step * root, where=root.imag < 0, out=np.zeros_like(root))
        common = self.scale[self.group[own]] * q / slope * decay
        coefficient = common * np.array([-self.nuclide.hard_sphere(l, pole), (r_mirror - q) / (r_mirror + q)])

        simple = np.empty((2, 1 + len(self.vary) * len(self.level), len(own)), complex)
        double = np.zeros_like(simple)
        simple[:, 0] = coefficient
        if self.vary:
            near3, mirror2 = near2 * near, mirror * mirror
            first, second = np.array([near, near2, mirror]), np.array([near2, 2 * near3, mirror2])
            side = np.array([0.5j, 0.5j, -0.5j])[:, None, None]
            partials = np.empty((3, *simple[0, 1:].shape), complex)
            d_r, d_r_slope, d_r_mirror = self._partials(first, second, side * second, out=partials)
            curvature = q * (log_slope**2 - log_curvature / pole**2) - 2 * self.reduced @ near3
            d_pole = d_r / slope
            d_log = d_r_slope / slope - d_pole * (log_slope + curvature / slope + 0.5j * np.pi / step / root)
            d_r_mirror += d_pole * (self.reduced @ mirror2 + r_mirror * log_slope)
            simple[0, 1:] = coefficient[0] * (d_log - 1j * penetrability / pole * d_pole)
            simple[1, 1:] = coefficient[1] * d_log + 2 * common * q / (r_mirror + q) ** 2 * d_r_mirror
            double[:, 1:] = coefficient[:, None] * d_pole
        return pole, simple, double

    def _pole_offsets(self, own: NDArray[np.intp], gap: Complexes, same: NDArray[np.bool_]) -> Complexes:
        """Aberth's iteration for the zeros of 1 - iPR. Offsets from the levels keep narrow ones precise."""
        l, level, rivals = self.ladder.l[own], self.level[own], same[own] & (own[:, None] != own)
        apart = np.where(rivals, gap[own], 1e100)
        # The uneven start parts identical levels.
        offset = -0.5j * self.width[own] * (1 + 0.01 * np.exp(1j * np.arange(len(own))))
        for _ in range(_MAX_ITERATIONS):
            pole = level + offset
            penetrability, log_slope, _ = self.nuclide.barrier(l, pole)
            near = same / (gap - offset)
            r = self.reduced @ near
            value = r + 1j / penetrability
            slope = r * log_slope / pole + self.reduced @ (near * near)
            repulsion = (np.reciprocal(apart + offset[:, None] - offset) - near[own]).sum(axis=0)
            change = value / (slope + value * repulsion)
            offset = offset - change
            if np.abs(change * near).max() < 1e-5:
                break
        return offset

    def _partials(self, first: NDArray, second: NDArray, damping: NDArray, out: NDArray) -> NDArray:
        """Derivatives of Σ γn² f(Eλ - iΓγ/2), from each level's f, -df/dEλ and df/dΓγ."""
        size, reduced = len(self.level), self.reduced[:, None]
        for index, parameter in enumerate(self.vary):
            rows = out[:, index * size : (index + 1) * size]
            if parameter == "energy":
                np.subtract(self._reduced_per_energy * first, reduced * second, out=rows)
            elif parameter == "neutron_width":
                np.multiply(self._reduced_per_width, first, out=rows)
            else:
                np.multiply(reduced, damping, out=rows)
        return out
