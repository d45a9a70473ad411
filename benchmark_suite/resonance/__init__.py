"""Neutron resonances: the physics, the types that a fitter takes and returns, and least squares."""

from typing import TYPE_CHECKING, Any

from benchmark_suite.core.checks import Floats

from .allowances import Allowances
from .covariance import Covariance
from .data import LevelUncertainty, Measurement, ResonanceData, ResonanceEstimate
from .evaluating.result import as_evaluation
from .evaluating.windows import stitch, window_data
from .files.evaluation import Evaluation, read_evaluation, write_endf
from .inference.flaws import flaws_found
from .inference.least_squares import LadderFit, LeastSquares, fit_ladder
from .inference.matching import match_levels
from .inference.optimiser import Solution, levenberg_marquardt
from .inference.reweighting import covariance_at
from .inference.scales import instrument_width, mean_neutron_widths, path_spread
from .inference.shared_noise import SharedNoise
from .knowledge import EarlierEvaluation, IntegralDatum, IntegralKind, Knowledge, KnownSpin
from .physics.channels import Channel, ChannelGroup, ExitPair, ExternalR, RadiusTable, ReactionKind
from .physics.integrals import (
    Integrals,
    Linearised,
    group_averages,
    maxwellian_averages,
    resonance_integrals,
    thermal_cross_sections,
)
from .physics.ladder import Ladder, SpinGroup
from .physics.layout import PARAMETERS, Nuisance, NuisanceKind, ParameterLayout
from .physics.model import ForwardModel
from .physics.nuclide import Formalism, Nuclide
from .physics.resolution.blur import USUAL_TAIL
from .physics.resolution.gaussian import GaussianResolution
from .physics.resolution.kernel import NoResolution, Resolution
from .physics.resolution.orr import LithiumGlass, OrrResolution
from .physics.resolution.pulse import IkedaCarpenter
from .physics.resolution.tabulated import TabulatedResolution
from .physics.setup import Corrections, Setup
from .physics.theory.cross_sections import CrossSections, cross_sections
from .synthetic.example import example_case
from .synthetic.experiment import draw_ladder

if TYPE_CHECKING:
    from .evaluating.whole import fit_range

__all__ = [
    "PARAMETERS",
    "USUAL_TAIL",
    "Allowances",
    "Channel",
    "ChannelGroup",
    "Corrections",
    "Covariance",
    "CrossSections",
    "EarlierEvaluation",
    "Evaluation",
    "ExitPair",
    "ExternalR",
    "Floats",
    "Formalism",
    "ForwardModel",
    "GaussianResolution",
    "IkedaCarpenter",
    "IntegralDatum",
    "IntegralKind",
    "Integrals",
    "Knowledge",
    "KnownSpin",
    "Ladder",
    "LadderFit",
    "LeastSquares",
    "LevelUncertainty",
    "Linearised",
    "LithiumGlass",
    "Measurement",
    "NoResolution",
    "Nuclide",
    "Nuisance",
    "NuisanceKind",
    "OrrResolution",
    "ParameterLayout",
    "RadiusTable",
    "ReactionKind",
    "Resolution",
    "ResonanceData",
    "ResonanceEstimate",
    "Setup",
    "SharedNoise",
    "Solution",
    "SpinGroup",
    "TabulatedResolution",
    "as_evaluation",
    "covariance_at",
    "cross_sections",
    "draw_ladder",
    "example_case",
    "fit_ladder",
    "fit_range",
    "flaws_found",
    "group_averages",
    "instrument_width",
    "levenberg_marquardt",
    "match_levels",
    "maxwellian_averages",
    "mean_neutron_widths",
    "path_spread",
    "read_evaluation",
    "resonance_integrals",
    "stitch",
    "thermal_cross_sections",
    "window_data",
    "write_endf",
]


def __getattr__(name: str) -> Any:
    """`fit_range` loads SciPy, which takes longer than many a whole fit."""
    if name != "fit_range":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .evaluating.whole import fit_range

    return fit_range
