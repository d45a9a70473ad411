"""Barrier distributions D = d²(Eσ)/dE² from heavy-ion fusion excitation functions."""

from benchmark_suite.core.checks import Floats

from .data import BarrierEstimate, FusionData
from .physics.barrier import ThreePoint, WongBarrier, distribution_from_log

__all__ = ["BarrierEstimate", "Floats", "FusionData", "ThreePoint", "WongBarrier", "distribution_from_log"]
