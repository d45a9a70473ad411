"""How well a ladder describes measurements, whichever fitter found it."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.allowances import Allowances
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import NuisanceKind

from .least_squares import LeastSquares, fit_ladder

MODEL = "model{}.csv"
POOR_FIT = 2.0  # χ² per point
STRAINED = 3.0  # a nuisance, in its allowances
# Of the model that is written out. Users take -ln T where T is small; multiple scattering is far less certain anyway.
TOLERANCE, SCATTERING_TOLERANCE = 1e-5, 1e-3

_NUISANCES = {"normalisation": "{:+.1%}", "background": "{:+.4f}", "time_offset": "{:+.0f} ns"}
_FORMULA = ("=", "+", "-", "@", "\t", "\r")  # what a spreadsheet takes for the start of one


@dataclass(frozen=True, eq=False)
class Agreement:
    """One measurement's points, with the model there.

    `shifted` is the model with the most probable systematic errors, and `residual` is what is then left, in
    statistical σ. `nuisances` are by kind.
    """

    name: str
    kind: str
    energy: Floats
    value: Floats
    uncertainty: Floats
    model: Floats
    shifted: Floats
    residual: Floats
    chi2: float
    nuisances: dict[str, float]


def agreement(data: ResonanceData, ladder: Ladder, swell: float = 0.0) -> list[Agreement]:
    """Of each measurement, with the allowances fitted to the ladder as it stands.

    Unless the experiment is said to be exact, its flaws are fitted too, as a fit of the levels would have them.
    The radius is not fitted: it is 1 + `swell` times the nuclide's.
    """
    stated = data.doubted().allowances
    calibration = {name: each for name, each in stated.calibration.items() if name != NuisanceKind.RADIUS}
    first, *others = (nuclide.swollen(swell) for nuclide in data.nuclides)
    allowances = replace(stated, radius=0, calibration=calibration)
    data = replace(data, nuclide=first, others=tuple(others), allowances=allowances)
    problem = LeastSquares(data, SCATTERING_TOLERANCE).reweighted(ladder)
    nuisance = np.zeros(len(problem.nuisances))
    if problem.nuisances:
        problem = problem.reweighted(ladder, fit_ladder(problem, ladder, vary=()).nuisance)
        nuisance = fit_ladder(problem, ladder, vary=()).nuisance
    scatters = any(measurement.setup.scatters for measurement in data.measurements)
    models = (problem if scatters else LeastSquares(data, TOLERANCE)).predict(ladder, nuisance)
    fitted, parts = problem.physical(nuisance), []
    for measurement, covariance, model in zip(data.measurements, problem.covariances, models, strict=True):
        setup, value = measurement.setup, measurement.value
        if not np.isfinite(model).all():
            raise InputError(
                f"the model of {setup.name} overflows: one of its numbers has an impossible size"
            )
        shifted = model + covariance.systematic @ covariance.pulls(value - model)
        parts.append(
            Agreement(
                setup.name,
                setup.kind,
                setup.energy,
                value,
                measurement.covariance.uncertainty,
                model,
                shifted,
                residual=(value - shifted) / covariance.statistical,
                chi2=float(np.sum(covariance.whiten(value - model) ** 2)),
                nuisances={
                    each.kind.value: size
                    for each, size in fitted.items()
                    if each.measurement == setup.name and each in problem.priors
                },
            )
        )
    return parts


def write_model(fit: Sequence[Agreement], path: Path) -> None:
    """In each data file's own quantity."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["measurement", "energy_eV", "value", "uncertainty", "model"])
        for part in fit:
            name = f"'{part.name}" if part.name.startswith(_FORMULA) else part.name
            rows = np.transpose([part.energy, part.value, part.uncertainty, part.model]).tolist()
            writer.writerows([name, *(f"{number:.10g}" for number in row)] for row in rows)


def chi2_lines(fit: Sequence[Agreement], allowances: Allowances) -> Iterator[str]:
    """A table of each measurement's χ² and nuisances, and what in it is cause for doubt."""
    kinds = [kind for kind in _NUISANCES if kind in fit[0].nuisances]
    rows = [
        [part.name, len(part.energy), f"{part.chi2:.1f}", f"{part.chi2 / len(part.energy):.2f}"]
        + [_NUISANCES[kind].format(part.nuisances[kind]) for kind in kinds]
        for part in fit
    ]
    points, chi2 = sum(len(part.energy) for part in fit), sum(part.chi2 for part in fit)
    rows.append(["all", points, f"{chi2:.1f}", f"{chi2 / points:.2f}"])
    header = ["measurement", "points", "χ²", "χ²/N", *(kind.replace("_", " ") for kind in kinds)]
    yield from tabulate(rows, header, disable_numparse=True).splitlines()
    for part in fit:
        if part.chi2 > POOR_FIT * len(part.energy):
            yield f"{part.name} is poorly fitted: check its kind, thickness, resolution and uncertainties."
        for kind, size in part.nuisances.items():
            allowance = allowances.prior(NuisanceKind(kind))
            if allowance and (pull := abs(size) / allowance) > STRAINED:
                yield f"{part.name} disagrees with the rest: its {kind} is {pull:.1f} times the allowance."
