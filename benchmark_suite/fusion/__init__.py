"""Barrier distributions D = d²(Eσ)/dE² from heavy-ion fusion excitation functions."""

from benchmark_suite.core.checks import Floats

from .data import BarrierEstimate, BarrierParameters, Calibration, FusionData
from .physics.barrier import ThreePoint, WongBarrier, distribution_from_log

__all__ = [
    "BarrierEstimate",
    "BarrierParameters",
    "Calibration",
    "Floats",
    "FusionData",
    "ThreePoint",
    "WongBarrier",
    "distribution_from_log",
]
