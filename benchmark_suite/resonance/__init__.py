"""Neutron resonances: the physics, and the types that a fitter takes and returns."""

from .covariance import Covariance
from .data import Allowances, LevelUncertainty, Measurement, ResonanceData, ResonanceEstimate
from .physics.nuclide import Ladder, Nuclide, SpinGroup
from .physics.resolution import GaussianResolution, LithiumGlass, OrrResolution
from .physics.setup import Setup

__all__ = [
    "Allowances",
    "Covariance",
    "GaussianResolution",
    "Ladder",
    "LevelUncertainty",
    "LithiumGlass",
    "Measurement",
    "Nuclide",
    "OrrResolution",
    "ResonanceData",
    "ResonanceEstimate",
    "Setup",
    "SpinGroup",
]
