"""What fitted nuisances say is wrong with the description of an experiment."""

from collections.abc import Iterator, Mapping

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.layout import Nuisance, NuisanceKind
from benchmark_suite.resonance.physics.resolution.blur import USUAL_TAIL

from .least_squares import LeastSquares
from .scales import path_spread

_SIGNIFICANT, _STRAINED = 3.0, 4.0  # posterior σ; and allowances, for flaws that share the blame


def flaws_found(problem: LeastSquares, nuisance: Floats, errors: Floats) -> Iterator[str]:
    """A sentence for each nuisance that the data have moved well away from its description.

    Args:
        problem: whose nuisances were fitted.
        nuisance, errors: their values and posterior 1σ, in units of their prior σ.

    >>> from benchmark_suite.resonance import example_case
    >>> problem = LeastSquares(example_case().data.calibrated({"temperature": 0}, {"temperature": 0.05}))
    >>> list(flaws_found(problem, np.array([2.0]), np.array([0.2])))
    ['The effective temperature is +10% ± 1% off the stated one.']
    """
    values = problem.physical(nuisance)
    for (each, sigma), pull, error in zip(problem.priors.items(), nuisance, errors, strict=True):
        is_moved = abs(pull) > np.clip(_SIGNIFICANT * error, 1, _STRAINED)
        if is_moved and (text := _flaw(problem.data, each, values, sigma * error)):
            yield text


def _flaw(
    data: ResonanceData, nuisance: Nuisance, values: Mapping[Nuisance, float], error: float
) -> str | None:
    """None for what is no flaw: far levels always add a background, and a tail's length goes with its share."""
    value, owner = values[nuisance], nuisance.measurement
    match nuisance.kind:
        case NuisanceKind.RADIUS:
            return (
                f"The scattering radius is {value:+.1%} ± {error:.1%} off, or distant levels make it look so."
            )
        case NuisanceKind.TEMPERATURE:
            return f"The effective temperature is {value:+.0%} ± {error:.0%} off the stated one."
        case NuisanceKind.DENSITY:
            return f"The samples' thickness is {_times(value, error)} the stated one."
        case NuisanceKind.THICKNESS:
            return f"{owner}: its thickness is {_times(value, error)} the stated one."
        case NuisanceKind.HOLES:
            return (
                f"{owner}: {value:.1%} ± {error:.1%} of the beam passes through holes, or around the sample."
            )
        case NuisanceKind.NORMALISATION:
            return f"{owner}: its scale is {value:+.1%} ± {error:.1%} off."
        case NuisanceKind.BACKGROUND:
            return f"{owner}: it has a background of {value:+.2g} ± {error:.1g}."
        case NuisanceKind.TIME_OFFSET:
            return f"{owner}: its clock is {value:+.0f} ± {error:.0f} ns off the others'."
        case NuisanceKind.FLIGHT_PATH:
            return f"The flight path of {owner} is {value:+.0f} ± {error:.0f} mm off."
        case NuisanceKind.RESOLUTION_VARIANCE:
            stated = path_spread(next(m.setup for m in data.measurements if m.setup.path_name == owner))
            actual = np.sqrt(max(stated**2 + value, 0))
            return f"At {owner} the resolution is as wide as {actual:.0f} mm (1σ) of flight path, not {stated:.0f} mm."
        case NuisanceKind.TAIL_SHARE:
            length = USUAL_TAIL * np.exp(values.get(Nuisance(NuisanceKind.TAIL_LENGTH, owner), 0.0))
            late = f"{value:.0%} ± {error:.0%} of the neutrons fly {length:.0f} mm more"
            return f"At {owner} the resolution has a further tail: {late}."
    return None


def _times(logarithm: float, error: float) -> str:
    return f"{np.exp(logarithm):.3g} ± {np.exp(logarithm) * error:.1g} times"
