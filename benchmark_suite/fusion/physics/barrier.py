"""The barrier distribution in closed form, from ln σ, and by finite differences."""

from dataclasses import dataclass

import numpy as np

from benchmark_suite.fusion.data import Array, FusionData

MB_PER_FM2 = 10.0


def distribution_from_log(energy: Array, g: Array, slope: Array, curvature: Array) -> Array:
    """D = d²(Eσ)/dE² (mb/MeV) from g = ln(σ/mb) and its first two derivatives in E (MeV)."""
    return np.exp(g) * (2 * slope + energy * (curvature + slope**2))


@dataclass(frozen=True)
class WongBarrier:
    """Wong's parabolic barrier: `height` E0 (MeV), `radius` R0 (fm) and `curvature` ħω (MeV)."""

    height: float
    radius: float
    curvature: float

    def cross_section(self, energy: Array) -> Array:
        """σ = R0² ħω/(2E) ln(1 + eˣ) in mb, with x = 2π(E - E0)/ħω."""
        return MB_PER_FM2 * self.radius**2 * self.curvature / (2 * energy) * np.logaddexp(0, self._x(energy))

    def distribution(self, energy: Array) -> Array:
        """D = 2π² R0²/ħω · eˣ/(1 + eˣ)² in mb/MeV."""
        decay = np.exp(-np.abs(self._x(energy)))
        return MB_PER_FM2 * 2 * np.pi**2 * self.radius**2 / self.curvature * decay / (1 + decay) ** 2

    def _x(self, energy: Array) -> Array:
        return 2 * np.pi * (energy - self.height) / self.curvature


@dataclass(frozen=True)
class ThreePoint:
    """The point-difference formula: `value` (mb/MeV) at `energy` (MeV).

    `response` (values, points) is the change in each value when one point moves by its uncertainty, so
    its product with its transpose is the values' covariance.
    """

    energy: Array
    value: Array
    response: Array

    @property
    def uncertainty(self) -> Array:
        return np.linalg.norm(self.response, axis=1)

    @classmethod
    def of(cls, data: FusionData, step: float = 2.0) -> "ThreePoint":
        """D = 2[(f3 - f2)/h2 - (f2 - f1)/h1]/(h1 + h2), f = Eσ, from the neighbours nearest to E ± step.

        Repeated energies are averaged first. Each value stands at the mean of its three energies, where
        the formula is of second order for uneven steps too.
        """
        if not step > 0:
            raise ValueError(f"step must be positive, not {step}")
        energy, group = np.unique(data.energy, return_inverse=True)
        average = (group == np.arange(len(energy))[:, None]) / data.uncertainty**2
        average /= average.sum(axis=1, keepdims=True)

        offset = energy - energy[:, None]
        step = min(step, np.ptp(energy) / 2)
        below, above = (
            np.where(s * offset > 0, abs(s * offset - step), np.inf).argmin(axis=1) for s in (-1, 1)
        )
        h1, h2 = energy - energy[below], energy[above] - energy
        # Near the ends a neighbour is too close, which would multiply the noise.
        shorter = np.minimum(h1, h2)
        kept = shorter >= min(0.75 * step, shorter.max())
        h1, h2 = h1[kept, None], h2[kept, None]
        f1, f2, f3 = (average[i[kept]] * data.energy for i in (below, np.arange(len(energy)), above))
        weights = 2 * ((f3 - f2) / h2 - (f2 - f1) / h1) / (h1 + h2)
        centre = (energy[below] + energy + energy[above])[kept] / 3
        return cls(centre, weights @ data.cross_section, weights * data.uncertainty)
