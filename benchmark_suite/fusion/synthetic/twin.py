"""Synthetic twins of a real excitation function: its energies and errors, on truths that resemble it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Study
from benchmark_suite.fusion.data import FusionData
from benchmark_suite.fusion.files.description import ScanChanges, read_description
from benchmark_suite.measured.twins import twin_studies

from .curves import LARGEST_ERROR, FusionCase, case_of, scatter
from .studies import TIERS
from .truths import TABLE_STEP, Tabulated, draw_system, tabulate

ANCHOR = 50.0  # mb, about the cross section at the barrier
REACH = (25.0, 50.0)  # MeV below and above it, within which the eigenchannel model holds
CANDIDATES = 6  # systems drawn for a case, of which the likest is kept


@dataclass(frozen=True)
class Twin:
    """Random coupled systems that resemble `real`, measured at `energy` (MeV) with relative `error`.

    The true scatter is `understatement` times the quoted errors.
    """

    name: str
    real: FusionData
    energy: Floats
    error: Floats
    understatement: float
    version: int = 1

    def generate(self, rng: np.random.Generator) -> FusionCase:
        truth = self._draw_truth(rng)
        true = truth.cross_section(self.energy)
        measured = scatter(true, np.minimum(self.understatement * self.error, LARGEST_ERROR) * true, rng)
        return case_of(FusionData(self.energy, measured, self.error * measured), truth)

    def _draw_truth(self, rng: np.random.Generator) -> Tabulated:
        """Of a few systems, each moved in energy to pass through the anchor, the nearest to the real one."""
        real, anchor = self.real, _anchor(self.real)
        candidates = []
        for _ in range(CANDIDATES):
            system = draw_system(rng)
            table = tabulate(system)
            product = np.log(table.energy * table.values)
            wanted = np.log(real.energy * real.cross_section)
            shift = real.energy[anchor] - np.interp(wanted[anchor], product, table.energy)
            misfit = np.abs(np.interp(real.energy - shift, table.energy, product) - wanted).mean()
            candidates.append((misfit, shift, system))
        _, shift, system = min(candidates, key=lambda candidate: candidate[0])
        energy = np.arange(max(np.floor(self.energy[0]) - 1, 0.05), self.energy[-1] + 1, TABLE_STEP)
        return Tabulated(energy, (energy - shift) * system.cross_section(energy - shift) / energy)


def load_studies(path: Path, data_dir: Path | None) -> list[Study]:
    """The twin and its what-if variants."""
    description, reading = read_description(path, data_dir)
    if reading.faults:
        raise InputError("\n".join(fault.message for fault in reading.faults))
    if len(reading.measurements) > 1:
        labels = ", ".join(measurement.provenance.label for measurement in reading.measurements)
        raise InputError(f"{path}: {description.file} has several tables; set subentry to one of {labels}")
    if reading.measurements[0].data.quasi_elastic:
        raise InputError(
            f"{path}: a twin is of fusion, and {description.file} is of quasi-elastic scattering"
        )
    twin = partial(_twin, reading.measurements[0].data)
    return twin_studies("fusion", path, twin, ScanChanges(), description.what_if, TIERS)


def _twin(real: FusionData, name: str, what_if: ScanChanges) -> Twin:
    energy, error = real.energy, real.relative_uncertainty

    def error_at(new: Floats) -> Floats:
        return np.exp(np.interp(new, real.energy, np.log(real.relative_uncertainty)))

    if what_if.step is not None:
        energy = np.arange(energy[0], energy[-1] + 1e-6, what_if.step)
        error = error_at(energy)
    extra = np.array(what_if.extra_energies, float)
    energy, error = np.concatenate([energy, extra]), np.concatenate([error, error_at(extra)])
    order = energy.argsort(kind="stable")
    energy, error = energy[order], np.minimum(error[order] / np.sqrt(what_if.beam_time), LARGEST_ERROR)
    barrier = real.energy[_anchor(real)]
    if energy[0] < barrier - REACH[0] or energy[-1] > barrier + REACH[1]:
        raise ValueError(
            f"a twin reaches from {REACH[0]:g} MeV below the barrier to {REACH[1]:g} MeV above it"
        )
    FusionData(energy, np.ones_like(energy), error)  # the limits on points
    return Twin(name, real, energy, error, what_if.scatter)


def _anchor(real: FusionData) -> int:
    return int(np.abs(np.log(real.cross_section / ANCHOR)).argmin())
