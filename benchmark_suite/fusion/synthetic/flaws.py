"""Experiments with the flaws of published ones, one flaw to a study.

Apart from its flaw, each is measured like a realistic curve whose errors are as quoted.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.study import Case
from benchmark_suite.fusion.data import (
    BarrierParameters,
    BarrierTruth,
    Calibration,
    FusionData,
    WithheldPoints,
)
from benchmark_suite.fusion.inference.stall import end_of_rise

from .curves import LARGEST_ERROR, Counting, FusionCase, draw_energies, scatter
from .truths import Tabulated, draw_system, tabulate

# Each pair is the range of a uniform draw, and spans what EXFOR's fusion tables have.
NORMALISATIONS = (0.05, 0.2)  # relative
ENERGY_ERRORS = (0.05, 0.6)  # MeV, the greatest of a scan's own
OFFSET_ERRORS = (0.05, 0.3)  # MeV, shared by a scan
TYPOS = (1, 4)  # how many; the last is excluded
TYPO_SIZES = (0.1, 2.3)  # |ln| of their factors
MISSING_SHARES = (0.2, 0.6)  # of the errors, left blank
GAPS, GAP_PLACES = (3, 7), (-4, 4)  # MeV: the width, and the centre's distance from the barrier
FISSION_ONSETS = (4, 14)  # MeV above the barrier
FISSION_WIDTHS = (2, 5)  # MeV, of the Fermi function
DATA_SETS = (2, 4)  # how many; the last is excluded
OWN_ENERGY_ERRORS = (0.3, 1)  # each point's, as a share of the greatest

ERROR_SPREAD = 0.4  # of ln(error) from point to point
SET_SHARE = 0.6  # of a whole scan, which a later data set has
FURTHER_BELOW, FURTHER_ABOVE = (2.0, 0.7), (2.0, 6.0)  # MeV beyond the data, where predictions are asked for
LEAST_POINTS = 8  # that a flaw leaves; a case with fewer is drawn again


@dataclass(frozen=True)
class Apparatus:
    """One experiment's errors, and its true `normalisation` and `offset` (MeV)."""

    counting: Counting
    normalisation: float = 1.0
    offset: float = 0.0

    def expected(self, truth: Tabulated, energy: Floats) -> Floats:
        return self.normalisation * truth.cross_section(energy - self.offset)

    def measure(self, truth: Tabulated, energy: Floats, rng: np.random.Generator) -> WithheldPoints:
        expected = self.expected(truth, energy)
        measured = scatter(expected, np.minimum(self.counting.error(expected), LARGEST_ERROR * expected), rng)
        return WithheldPoints(measured, self.counting.error(measured))


@dataclass(frozen=True)
class Campaign:
    """A case in the making. `apparatus` has one for each data set."""

    truth: Tabulated
    barrier: float
    parameters: BarrierParameters | None
    apparatus: tuple[Apparatus, ...]
    data: FusionData

    def remeasured(self, rng: np.random.Generator, energy_shifts: Floats | float = 0.0) -> "Campaign":
        """With new values for all points, from their own apparatus."""
        energy, values = self.data.energy + energy_shifts, np.empty((2, len(self.data.energy)))
        for index, apparatus in enumerate(self.apparatus):
            own = self.data.data_set == index
            points = apparatus.measure(self.truth, energy[own], rng)
            values[:, own] = points.cross_section, points.uncertainty
        return self.with_data(cross_section=values[0], uncertainty=values[1])

    def with_data(self, **changes: Any) -> "Campaign":
        return replace(self, data=replace(self.data, **changes))

    def miscalibrated(self, errors: list[Calibration], rng: np.random.Generator) -> "Campaign":
        """Each data set is off by a draw from its stated errors."""
        apparatus = tuple(
            replace(
                one,
                normalisation=rng.lognormal(0, error.normalisation),
                offset=rng.normal(0, error.energy_offset),
            )
            for one, error in zip(self.apparatus, errors, strict=True)
        )
        return replace(self.with_data(calibrations=tuple(errors)), apparatus=apparatus)


def _normalisation(sound: Campaign, rng: np.random.Generator) -> Campaign:
    return sound.miscalibrated([Calibration(rng.uniform(*NORMALISATIONS))], rng).remeasured(rng)


def _total_errors(sound: Campaign, rng: np.random.Generator) -> Campaign:
    flawed = _normalisation(sound, rng)
    data = flawed.data
    total = np.hypot(data.uncertainty, data.calibrations[0].normalisation * data.cross_section)
    return flawed.with_data(uncertainty=total, calibrations=(Calibration(),))


def _energy(sound: Campaign, rng: np.random.Generator) -> Campaign:
    errors = rng.uniform(*ENERGY_ERRORS) * rng.uniform(*OWN_ENERGY_ERRORS, len(sound.data.energy))
    shifted = sound.miscalibrated([Calibration(energy_offset=rng.uniform(*OFFSET_ERRORS))], rng)
    return shifted.remeasured(rng, rng.normal(0, errors)).with_data(energy_uncertainty=errors)


def _outliers(sound: Campaign, rng: np.random.Generator) -> Campaign:
    """A slip of a digit leaves the error as it was, and one of the exponent takes the error along."""
    data, factor = sound.data, np.ones(len(sound.data.energy))
    mistyped = rng.choice(
        len(factor), min(int(rng.integers(*TYPOS)), len(factor) // LEAST_POINTS), replace=False
    )
    sizes = np.exp(rng.uniform(np.log(TYPO_SIZES[0]), np.log(TYPO_SIZES[1]), len(mistyped)))
    factor[mistyped] = np.exp(sizes * rng.choice([-1, 1], len(mistyped)))
    error = data.uncertainty * np.where(np.abs(np.log(factor)) > 1, factor, 1)
    return sound.with_data(cross_section=factor * data.cross_section, uncertainty=error)


def _missing_errors(sound: Campaign, rng: np.random.Generator) -> Campaign:
    """Errors vary from point to point, and the blank ones are filled in as the reader of tables does."""
    from benchmark_suite.fusion.files.reading import interpolated_errors  # slow to import, with all readers

    energy, apparatus = sound.data.energy, sound.apparatus[0]
    true = apparatus.expected(sound.truth, energy)
    uneven = apparatus.counting.error(true) / true * rng.lognormal(0, ERROR_SPREAD, len(true))
    relative = np.minimum(uneven, LARGEST_ERROR)
    measured = scatter(true, relative * true, rng)
    blank = rng.permutation(len(true)) < rng.uniform(*MISSING_SHARES) * len(true)
    quoted = interpolated_errors(energy, np.where(blank, np.nan, relative))
    return sound.with_data(cross_section=measured, uncertainty=quoted * measured)


def _gap(sound: Campaign, rng: np.random.Generator) -> Campaign:
    distance = np.abs(sound.data.energy - sound.barrier - rng.uniform(*GAP_PLACES))
    kept = distance > rng.uniform(*GAPS) / 2
    kept[[0, -1]] = True
    return replace(sound, data=sound.data.subset(kept))


def _residues(sound: Campaign, rng: np.random.Generator) -> Campaign:
    """The truth is the residues' own curve, and the table is cut as `fitgate fit` cuts it."""
    table = sound.truth
    onset, width = sound.barrier + rng.uniform(*FISSION_ONSETS), rng.uniform(*FISSION_WIDTHS)
    residues = Tabulated(table.energy, table.values / (1 + np.exp((table.energy - onset) / width)))
    flawed = replace(sound, truth=residues, parameters=None).remeasured(rng).with_data(partial=True)
    data, top = flawed.data, end_of_rise(flawed.data)
    return flawed if top is None else replace(flawed, data=data.subset(np.arange(top + 1)))


def _data_sets(sound: Campaign, rng: np.random.Generator) -> Campaign:
    scans, apparatus = [sound.data.energy], list(sound.apparatus)
    for _ in range(rng.integers(*DATA_SETS) - 1):
        scan = draw_energies(sound.truth, sound.barrier, rng)
        count = round(SET_SHARE * len(scan))
        scans.append(scan[rng.integers(len(scan) - count + 1) :][:count])
        apparatus.append(Apparatus(Counting.draw(sound.truth.cross_section(scans[-1][:1])[0], rng)))
    errors = [Calibration(rng.uniform(*NORMALISATIONS), rng.uniform(*OFFSET_ERRORS)) for _ in scans]
    energy, data_set = np.concatenate(scans), np.repeat(np.arange(len(scans)), [len(scan) for scan in scans])
    order, unmeasured = energy.argsort(), np.ones(len(energy))
    data = FusionData(
        energy[order], unmeasured, unmeasured, calibrations=tuple(errors), data_set=data_set[order]
    )
    return replace(sound, apparatus=tuple(apparatus), data=data).miscalibrated(errors, rng).remeasured(rng)


class Flaw(NamedTuple):
    description: str
    apply: Callable[[Campaign, np.random.Generator], Campaign]


FLAWS = {
    "normalisation": Flaw("a stated normalisation error of 5-20%", _normalisation),
    "total-errors": Flaw("errors that hold a shared 5-20%, which is not stated", _total_errors),
    "energy": Flaw("stated errors of each energy, and of all together", _energy),
    "outliers": Flaw("up to three points mistyped by 10% to a factor of ten", _outliers),
    "missing-errors": Flaw(
        "uneven errors, of which 20-60% are guessed from their neighbours", _missing_errors
    ),
    "gap": Flaw("no points over 3-7 MeV near the barrier", _gap),
    "residues": Flaw("residues alone, as fission sets in above the barrier", _residues),
    "data-sets": Flaw(
        "two or three data sets, each with its own normalisation and energy offset", _data_sets
    ),
}


@dataclass(frozen=True)
class FlawedCurves:
    """Random coupled systems, measured with one of the FLAWS. Further points are to be predicted."""

    name: str
    flaw: str
    version: int = 1

    def generate(self, rng: np.random.Generator) -> FusionCase:
        while True:
            try:
                experiment = FLAWS[self.flaw].apply(_sound(rng), rng)
            except ValueError:  # the flaw left too little for any fit
                continue
            if len(experiment.data.energy) >= LEAST_POINTS:
                return _case(experiment, rng)


def _sound(rng: np.random.Generator) -> Campaign:
    system = draw_system(rng)
    truth = tabulate(system)
    energy = draw_energies(truth, system.barrier, rng)
    apparatus = Apparatus(Counting.draw(truth.cross_section(energy[:1])[0], rng))
    points = apparatus.measure(truth, energy, rng)
    data = FusionData(energy, points.cross_section, points.uncertainty)
    return Campaign(truth, system.barrier, system.parameters(), (apparatus,), data)


def _case(experiment: Campaign, rng: np.random.Generator) -> FusionCase:
    truth, data, apparatus = experiment.truth, experiment.data, experiment.apparatus
    first, last = data.energy[[0, -1]]
    further = [
        *(first - np.array(FURTHER_BELOW)),
        *np.sort(rng.uniform(first, last, 2)),
        *(last + np.array(FURTHER_ABOVE)),
    ]
    wanted = np.clip(further, *truth.energy[[0, -1]])
    expected = np.choose(data.data_set, [one.expected(truth, data.energy) for one in apparatus])
    parameters = experiment.parameters
    if parameters and len(apparatus) > 1:
        factors, offsets = np.transpose([(one.normalisation, one.offset) for one in apparatus])
        parameters = replace(parameters, normalisation=factors, energy_offset=offsets)
    known = BarrierTruth(
        truth.distribution(data.grid), expected, apparatus[0].measure(truth, wanted, rng), parameters
    )
    return Case(replace(data, predict_at=wanted), known)
