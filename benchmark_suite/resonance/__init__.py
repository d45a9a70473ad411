"""Neutron resonances: the physics, the types that a fitter takes and returns, and least squares."""

from benchmark_suite.core.checks import Floats

from .data import Allowances, LevelUncertainty, Measurement, ResonanceData, ResonanceEstimate
from .inference.covariance import Covariance
from .inference.least_squares import LadderFit, LeastSquares, fit_ladder
from .inference.matching import match_levels
from .inference.optimiser import Solution, levenberg_marquardt
from .inference.reweighting import covariance_at
from .inference.scales import instrument_width, mean_neutron_widths
from .physics.doppler import CrossSections, cross_sections
from .physics.layout import PARAMETERS, Nuisance, NuisanceKind, ParameterLayout
from .physics.model import ForwardModel
from .physics.nuclide import Ladder, Nuclide, SpinGroup
from .physics.resolution import GaussianResolution, LithiumGlass, OrrResolution
from .physics.setup import Setup
from .synthetic.example import example_case
from .synthetic.experiment import draw_ladder

__all__ = [
    "PARAMETERS",
    "Allowances",
    "Covariance",
    "CrossSections",
    "Floats",
    "ForwardModel",
    "GaussianResolution",
    "Ladder",
    "LadderFit",
    "LeastSquares",
    "LevelUncertainty",
    "LithiumGlass",
    "Measurement",
    "Nuclide",
    "Nuisance",
    "NuisanceKind",
    "OrrResolution",
    "ParameterLayout",
    "ResonanceData",
    "ResonanceEstimate",
    "Setup",
    "Solution",
    "SpinGroup",
    "covariance_at",
    "cross_sections",
    "draw_ladder",
    "example_case",
    "fit_ladder",
    "instrument_width",
    "levenberg_marquardt",
    "match_levels",
    "mean_neutron_widths",
]
