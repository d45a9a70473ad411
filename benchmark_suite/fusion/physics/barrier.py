"""The barrier distribution in closed form, from ln σ, and by finite differences."""

from dataclasses import dataclass

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.fusion.data import FusionData

from .nuclei import MB_PER_FM2

NEAREST = 0.75  # of the three-point step; a closer neighbour would nearly double the noise


def distribution_from_log(
    energy: Floats, g: Floats, slope: Floats, curvature: Floats, *, quasi_elastic: bool = False
) -> Floats:
    """D = d²(Eσ)/dE² = σ [2g' + E (g'' + g'²)] in mb/MeV. The arguments broadcast together.

    Args:
        energy: E (MeV, centre of mass).
        g: ln(σ/mb).
        slope, curvature: its first and second derivative in E (per MeV and MeV²).
        quasi_elastic: g is the logarithm of a ratio to Rutherford scattering, and D minus its slope (per MeV).

    >>> float(distribution_from_log(60.0, 0.0, 0.5, -0.1))
    10.0
    """
    return np.exp(g) * (-slope if quasi_elastic else 2 * slope + energy * (curvature + slope**2))


@dataclass(frozen=True)
class WongBarrier:
    """Wong's parabolic barrier. Its methods take centre-of-mass energies (MeV).

    Args:
        height: E0 (MeV).
        radius: R0 (fm).
        curvature: ħω (MeV).

    >>> barrier = WongBarrier(height=60.0, radius=10.0, curvature=4.0)
    >>> barrier.cross_section(np.array([55.0, 60.0, 80.0])).round(2)
    array([1.000e-02, 2.310e+01, 7.854e+02])
    """

    height: float
    radius: float
    curvature: float

    def cross_section(self, energy: Floats) -> Floats:
        """σ = R0² ħω/(2E) ln(1 + eˣ) in mb, with x = 2π(E - E0)/ħω."""
        return MB_PER_FM2 * self.radius**2 * self.curvature / (2 * energy) * np.logaddexp(0, self._x(energy))

    def distribution(self, energy: Floats) -> Floats:
        """D = 2π² R0²/ħω · eˣ/(1 + eˣ)² in mb/MeV."""
        decay = np.exp(-np.abs(self._x(energy)))
        return MB_PER_FM2 * 2 * np.pi**2 * self.radius**2 / self.curvature * decay / (1 + decay) ** 2

    def _x(self, energy: Floats) -> Floats:
        return 2 * np.pi * (energy - self.height) / self.curvature


@dataclass(frozen=True)
class ThreePoint:
    """The experimenters' point-difference formula for D. `ThreePoint.of(data, step)` computes it.

    Args:
        energy: where the values stand (MeV).
        value: D (mb/MeV).
        response: shape (values, points); the change in each value when one point moves by its uncertainty.
            Its product with its transpose is the values' covariance.

    >>> energy = np.arange(50.0, 60.0, 2.0)
    >>> ThreePoint.of(FusionData(energy, 3 * energy, np.ones(5))).value  # Eσ = 3E²
    array([6., 6., 6.])
    """

    energy: Floats
    value: Floats
    response: Floats

    @property
    def uncertainty(self) -> Floats:
        """Each value's standard error (mb/MeV)."""
        return np.linalg.norm(self.response, axis=1)

    @classmethod
    def of(cls, data: FusionData, step: float = 2.0) -> "ThreePoint":
        """D = 2[(f3 - f2)/h2 - (f2 - f1)/h1]/(h1 + h2), f = Eσ, from the neighbours nearest to E ± step (MeV).

        Repeated energies are averaged first. Each value stands at the mean of its three energies, where
        the formula is of second order for uneven steps too. Of quasi-elastic ratios, D is minus the slope
        between neighbours half as far away.
        """
        if not step > 0:
            raise ValueError(f"step must be positive, not {step}")
        energy, group = np.unique(data.energy, return_inverse=True)
        average = (group == np.arange(len(energy))[:, None]) / data.uncertainty**2
        average /= average.sum(axis=1, keepdims=True)

        offset = energy - energy[:, None]
        step = min(step / 2 if data.quasi_elastic else step, np.ptp(energy) / 2)
        below, above = (
            np.where(s * offset > 0, abs(s * offset - step), np.inf).argmin(axis=1) for s in (-1, 1)
        )
        h1, h2 = energy - energy[below], energy[above] - energy
        # Near the ends a neighbour is too close, which would multiply the noise.
        shorter = np.minimum(h1, h2)
        kept = shorter >= min(NEAREST * step, shorter.max())
        h1, h2 = h1[kept, None], h2[kept, None]
        if data.quasi_elastic:
            weights = (average[below[kept]] - average[above[kept]]) / (h1 + h2)
            centre = (energy[below] + energy[above])[kept] / 2
        else:
            f1, f2, f3 = (average[i[kept]] * data.energy for i in (below, np.arange(len(energy)), above))
            weights = 2 * ((f3 - f2) / h2 - (f2 - f1) / h1) / (h1 + h2)
            centre = (energy[below] + energy + energy[above])[kept] / 3
        return cls(centre, weights @ data.cross_section, weights * data.uncertainty)
