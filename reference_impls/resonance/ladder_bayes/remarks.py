"""What a fit has found wrong with the description of its data."""

from collections.abc import Iterator

import numpy as np

from benchmark_suite.resonance import USUAL_TAIL, Nuisance, NuisanceKind, ResonanceData, path_spread

from .model.posterior import LadderMode, LadderPosterior
from .model.prior import SpacingPrior

_SIGNIFICANT, _STRAINED = 3.0, 4.0  # posterior σ; and allowances, for flaws that share the blame
_MISCOUNT, _CHANCE = 1.7, 2.5  # a factor on the number of levels, and so many more
_NOISY, _REPEATED = 1.2, 1.1  # factors on the statistical errors


def miscount(posterior: LadderPosterior, mode: LadderMode, spacing: SpacingPrior) -> str | None:
    """A sentence, if the window holds far more or fewer levels than the averages allow."""
    (low, high), energy = posterior.prior.data.window, mode.levels["energy"]
    count, (every, visible) = np.sum((energy >= low) & (energy <= high)), spacing.expected
    if visible / _MISCOUNT - _CHANCE <= count <= every * _MISCOUNT + _CHANCE:
        return None
    return (
        f"The data contradict the averages: there are {count} levels where about {visible:.2g} should show. "
        "Check the nuclide, the thickness and the spin groups."
    )


def remarks(posterior: LadderPosterior, mode: LadderMode) -> Iterator[str]:
    """A sentence for each flaw that the data show."""
    problem = posterior.problem
    values, errors = (
        problem.physical(mode.nuisance),
        np.sqrt(np.diag(mode.covariance)[mode.layout.nuisance_columns]),
    )
    for (nuisance, sigma), pull, error in zip(problem.priors.items(), mode.nuisance, errors, strict=True):
        if abs(pull) > np.clip(_SIGNIFICANT * error, 1, _STRAINED) and (
            text := _flaw(problem.data, nuisance, values, sigma * error)
        ):
            yield text
    (mean, covariance), place = posterior.doubted(mode), len(mode.nuisance)
    shift, error = posterior.doubts.capture_error * np.array([mean[place], np.sqrt(covariance[place, place])])
    if abs(shift) > _SIGNIFICANT * error:
        yield f"The mean capture width is {_times(shift, error)} the stated one."
    for measurement, noise in zip(problem.data.measurements, posterior.noise, strict=True):
        name, energy = measurement.setup.name, measurement.setup.energy[noise.is_wild]
        if len(energy):
            yield f"{name}: outliers were set aside, {len(energy)} in all, the first at {energy[0]:.6g} eV."
        if noise.scale > _NOISY:
            yield f"{name} scatters {noise.scale:.2g} times as much as its uncertainties say."
        if noise.repetition > _REPEATED:
            yield f"{name} shares its noise with others on its flight path, as one open beam would make it."


def _flaw(data: ResonanceData, nuisance: Nuisance, values: dict[Nuisance, float], error: float) -> str | None:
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
