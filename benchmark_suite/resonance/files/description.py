"""The TOML file that describes a nuclide and its measurements."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict, read_toml, validate
from benchmark_suite.resonance.data import Allowances, Measurement, ResonanceData
from benchmark_suite.resonance.physics.nuclide import Nuclide, SpinGroup
from benchmark_suite.resonance.physics.resolution import GaussianResolution, OrrResolution, Resolution
from benchmark_suite.resonance.physics.setup import Setup

from .evaluation import read_evaluation
from .parsing import naming
from .points import Points, read_points

MARGIN_SPACINGS = 1.5
MIN_POINTS = 5  # of a measurement in a window, or it is left out


class MeasurementTable(Strict):
    name: str | None = None
    kind: Literal["transmission", "capture"]
    file: Path
    covariance: Path | None = None
    thickness: PositiveFloat
    resolution: str
    temperature: PositiveFloat = Setup.temperature
    multiple_scattering: bool = True


class Resolutions(Strict):
    orr: dict[str, OrrResolution] = Field(default_factory=dict)
    gaussian: dict[str, GaussianResolution] = Field(default_factory=dict)

    def named(self, name: str) -> Resolution:
        found = [table[name] for table in (self.orr, self.gaussian) if name in table]
        if len(found) != 1:
            raise InputError(f"expected one table [resolution.orr.{name}] or [resolution.gaussian.{name}]")
        return found[0]


class AllowancesTable(Strict):
    """The fields of `Allowances`, with the defaults that real measurements need."""

    margin: NonNegativeFloat | None = None
    scattering: NonNegativeFloat = 0.5
    normalisation: NonNegativeFloat = 0.04
    background: NonNegativeFloat = 0.005
    time_offset: NonNegativeFloat = 50.0
    reweight: bool = True


class WhatIf(Strict):
    """Changes to the synthetic twin, by the name of a measurement. `beam_time` is a factor."""

    beam_time: PositiveFloat | dict[str, PositiveFloat] = 1.0
    thickness: dict[str, PositiveFloat] = Field(default_factory=dict)
    temperature: dict[str, PositiveFloat] = Field(default_factory=dict)
    without: tuple[str, ...] = ()


class DescriptionFile(Strict):
    domain: Literal["resonance"] = "resonance"
    window: tuple[PositiveFloat, PositiveFloat] | None = None
    evaluation: Path | None = None
    nuclide: Nuclide | None = None
    spin_group: tuple[SpinGroup, ...] = ()
    resolution: Resolutions
    measurement: tuple[MeasurementTable, ...] = Field(min_length=1)
    allowances: AllowancesTable = AllowancesTable()
    what_if: dict[str, WhatIf] = Field(default_factory=dict)


@dataclass(frozen=True)
class Description:
    """A TOML file with its data files read. `data` holds every point, also those outside its window."""

    data: ResonanceData
    what_ifs: dict[str, WhatIf]
    notes: Sequence[str] = ()  # how each file's columns were understood


def read_description(
    path: Path, data_dir: Path | None = None, window: tuple[float, float] | None = None
) -> Description:
    """Files are found in `data_dir`, or else beside the description. `window` (eV) overrides the file's."""
    file = validate(DescriptionFile, read_toml(path), path)
    folder = data_dir or path.parent
    nuclide, averages = _nuclide(file, path, folder)
    if not (window := window or file.window):
        raise InputError(f"{path}: no window: add `window = [LOW, HIGH]` in eV, or pass --window LOW HIGH")
    tables = [(table, _points(table, window, path, folder)) for table in file.measurement]
    notes = [f"{table.file.name}, {note}" for table, points in tables for note in points.notes]
    with naming(path):
        measurements = tuple(_measurement(table, points, file.resolution) for table, points in tables)
        defaults = Allowances(margin=default_margin(averages))
        allowances = replace(defaults, **file.allowances.model_dump(exclude_none=True))
        data = ResonanceData(nuclide, window, measurements, averages, allowances)
        restricted(data, data.window)
    return Description(data, file.what_if, notes)


def restricted(data: ResonanceData, window: tuple[float, float]) -> ResonanceData:
    """The points in a window, of those measurements that reach it."""
    low, high = window
    inside = [
        m.within(window)
        for m in data.measurements
        if ((m.setup.energy >= low) & (m.setup.energy <= high)).sum() >= MIN_POINTS
    ]
    if not inside:
        raise InputError(
            f"the window {low:g}-{high:g} eV is empty: no measurement has {MIN_POINTS} points in it "
            "(the data span {:g}-{:g} eV)".format(*span(data))
        )
    return ResonanceData(data.nuclide, window, tuple(inside), data.averages, data.allowances)


def span(data: ResonanceData) -> tuple[float, float]:
    """The lowest and highest energy measured (eV)."""
    grids = [measurement.setup.energy for measurement in data.measurements]
    return min(grid[0] for grid in grids), max(grid[-1] for grid in grids)


def mean_spacing(averages: tuple[SpinGroup, ...]) -> float:
    """Between levels of any spin group (eV)."""
    return 1 / sum(1 / group.spacing for group in averages)


def default_margin(averages: tuple[SpinGroup, ...]) -> float:
    return MARGIN_SPACINGS * mean_spacing(averages)


def _nuclide(file: DescriptionFile, path: Path, folder: Path) -> tuple[Nuclide, tuple[SpinGroup, ...]]:
    """What the description leaves out comes from its evaluation."""
    if file.nuclide and file.spin_group:
        return file.nuclide, file.spin_group
    if not file.evaluation:
        raise InputError(
            f"{path}: give [nuclide] and [[spin_group]] tables, or an ENDF-6 file as `evaluation`"
        )
    evaluation = read_evaluation(_existing(folder / file.evaluation, path))
    nuclide = file.nuclide or evaluation.nuclide
    with naming(folder / file.evaluation):
        if not (averages := file.spin_group or evaluation.averages(nuclide)):
            raise InputError(f"no levels that the nuclide of {path} can have")
    return nuclide, averages


def _points(table: MeasurementTable, window: tuple[float, float], path: Path, folder: Path) -> Points:
    covariance = table.covariance and _existing(folder / table.covariance, path)
    return read_points(_existing(folder / table.file, path), covariance, window, table.kind)


def _measurement(table: MeasurementTable, points: Points, resolutions: Resolutions) -> Measurement:
    setup = Setup(
        name=table.name or table.file.stem,
        kind=table.kind,
        energy=points.energy,
        thickness=table.thickness,
        resolution=resolutions.named(table.resolution),
        temperature=table.temperature,
        multiple_scattering=table.multiple_scattering,
    )
    return Measurement(setup, points.value, points.covariance)


def _existing(file: Path, path: Path) -> Path:
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises if the name is too long)
        raise InputError(f"{path}: no such file: {file} (--data-dir names the folder that holds the data)")
    return file
