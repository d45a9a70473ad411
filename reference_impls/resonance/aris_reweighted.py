"""ARIS with the two things that ladder-bayes does to its data, so that the two compare like for like.

Its covariances are evaluated at the model, and its energies are on the measurements' own scale.
"""

from dataclasses import replace

import numpy as np

from benchmark_suite import declare
from benchmark_suite.resonance import (
    Nuisance,
    NuisanceKind,
    ResonanceData,
    ResonanceEstimate,
    instrument_width,
)

from .aris import fit as aris


@declare(sources=["aris.py", "feature_bank.py"], libraries=["numpy", "scipy"], path="delta_chi2")
def fit(
    data: ResonanceData,
    rng: np.random.Generator,
    *,
    n_ifb: int | None = None,
    delta_chi2: float | tuple[float, ...] = 13.0,
) -> ResonanceEstimate | list[ResonanceEstimate]:
    """The hyperparameters are those of `aris`."""
    middle = np.array([np.mean(data.window)])
    thickest_first = sorted(data.measurements, key=lambda m: (-m.setup.thickness, m.setup.name))
    sharpest = min(
        thickest_first, key=lambda m: instrument_width(replace(data, measurements=(m,)), middle)[0]
    )
    clock = Nuisance(NuisanceKind.TIME_OFFSET, sharpest.setup.name).name
    calibration = {clock: (0.0, 0.0), **data.allowances.calibration}
    allowances = replace(data.allowances, reweight=True, calibration=calibration)
    return aris(replace(data, allowances=allowances), rng, n_ifb=n_ifb, delta_chi2=delta_chi2)
