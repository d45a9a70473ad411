"""What a fit has found wrong with the description of its data."""

from collections.abc import Iterator

import numpy as np

from benchmark_suite.resonance import flaws_found

from .model.posterior import LadderMode, LadderPosterior
from .model.prior import SpacingPrior

_SIGNIFICANT = 3.0  # posterior σ
_MISCOUNT, _CHANCE = 1.7, 2.5  # a factor on the number of levels, and so many more
_FOREIGN = np.log(2)  # of a factor on the mean capture width, by which no evaluation is wrong
_NOISY = 1.2  # a factor on the statistical errors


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
    errors = np.sqrt(np.diag(mode.covariance)[mode.layout.nuisance_columns])
    yield from flaws_found(problem, mode.nuisance, errors)
    shift, error = posterior.mean_capture(mode)
    if abs(shift) > _SIGNIFICANT * error:
        yield f"The mean capture width is {np.exp(shift):.3g} ± {np.exp(shift) * error:.1g} times the stated one."
        if abs(shift) - error > _FOREIGN:
            yield "The data contradict the averages: check the nuclide, the thickness and the capture width."
    for measurement, noise in zip(problem.data.measurements, posterior.noise, strict=True):
        name, energy = measurement.setup.name, measurement.setup.energy[noise.is_wild]
        if len(energy):
            yield f"{name}: outliers were set aside, {len(energy)} in all, the first at {energy[0]:.6g} eV."
        if noise.scale > _NOISY:
            yield f"{name} scatters {noise.scale:.2g} times as much as its uncertainties say."
    for shared in problem.shared:
        yield f"{', '.join(shared.names)} share their noise, as one open beam or one background run would make them."
