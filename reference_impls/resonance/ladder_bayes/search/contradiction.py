"""Data that no allowance can reconcile with their description, such as a thickness in the wrong unit."""

import math

import numpy as np

from benchmark_suite.resonance import Nuisance, NuisanceKind
from reference_impls.resonance.ladder_bayes.model.learning import first_posterior
from reference_impls.resonance.ladder_bayes.remarks import miscount

from .passes import Search

_STRAINED, _MISFIT = 5.8, 2.0  # allowances and χ² a point, beyond which other thicknesses are tried
_SURPRISING = 3.0  # and widths of a nuisance's present prior
_CAPTURE_STRAINED = 0.5  # and ln of the factor on the mean capture width, which can make up for a thickness
_SLIP = math.log(10)
_FREE = 1.0  # 1σ of the logarithm of a thickness that is left to the data
_DECISIVE = 15.0  # in log probability
_ROUNDS = 3  # of learning the doubts
_FAR = math.log(3)  # a lesser factor on a thickness is fitted and remarked on


class Contradiction(ValueError):
    """The data are not those of the experiment that is described, whatever its levels."""


def is_strained(search: Search) -> bool:
    """Whether the best mode so far gives cause to try other thicknesses."""
    posterior, pulls, doubts = search.posterior, search.best.nuisance, search.posterior.doubts
    is_far = (np.abs(pulls) > _STRAINED) | (
        np.abs(pulls - doubts.centre[:-1]) > _SURPRISING * doubts.widths[:-1]
    )
    is_far &= np.array(
        [each.kind is not NuisanceKind.SCATTERING_TILT for each in posterior.problem.priors], bool
    )
    if is_far.any() or abs(posterior.mean_capture(search.best)[0]) > _CAPTURE_STRAINED:
        return True
    return posterior.misfit > _MISFIT or bool(miscount(posterior, search.best, search.spacing))


def check_thicknesses(search: Search) -> None:
    """Raise a `Contradiction` if the best mode is decisively beaten by a first ladder in very different samples."""
    posterior, data = search.posterior, search.prior.data
    owners = {Nuisance(NuisanceKind.THICKNESS, m.setup.name).name: m.setup.name for m in data.measurements}
    starts: list[dict[str, float]] = [{NuisanceKind.DENSITY.value: slip} for slip in (-_SLIP, _SLIP)]
    starts += [dict.fromkeys(owners, 0.0)] * (len(owners) > 1)
    freed = (data.calibrated(start, dict.fromkeys(start, _FREE)) for start in starts)
    rivals = [Search(first_posterior(each, posterior.doubts.capture_error), effort=1) for each in freed]
    rival = max(rivals, key=Search.log_probability)
    if rival.log_probability() < search.log_probability() + _DECISIVE:
        return
    for _ in range(_ROUNDS):  # a wrong resolution can look like thickness, until it too is doubted
        rival.reweight(settled=True)
    found = rival.posterior.problem.named(rival.best.nuisance)
    factors = {
        owner: found.get(NuisanceKind.DENSITY, 0.0) + found.get(name, 0.0) for name, owner in owners.items()
    }
    wrong = [
        f"{owner} looks {math.exp(x):.2g} times as thick as stated"
        for owner, x in factors.items()
        if abs(x) > _FAR
    ]
    if wrong:
        raise Contradiction(
            f"the data contradict their description: {'; '.join(wrong)}. Check the thickness (atoms/b), the "
            "nuclide and its abundance"
        )
