"""A description's tables, and the measurements that they name."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict, read_toml, validate
from benchmark_suite.resonance.allowances import Allowances, default_margin
from benchmark_suite.resonance.data import Measurement, ResonanceData
from benchmark_suite.resonance.files.description import Described, restricted
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.files.points import Points, read_points
from benchmark_suite.resonance.physics.ladder import SpinGroup
from benchmark_suite.resonance.physics.model import possible_nuisances
from benchmark_suite.resonance.physics.resolution.kernel import Resolution
from benchmark_suite.resonance.physics.sample.observables import OBSERVABLES, ThinSample
from benchmark_suite.resonance.physics.setup import Corrections, MultipleScattering, Setup

from .finder import FileFinder
from .prior import PriorTable, with_prior
from .resolutions import Resolutions
from .sample import Composition, ConstituentTable, DescribedSample, mixture, single


class MeasurementTable(Strict):
    """An EXFOR entry may state the thickness and the temperature itself."""

    name: str | None = None
    kind: Literal[tuple(OBSERVABLES)]  # type: ignore[valid-type]
    file: Path
    subentry: str | int | None = None
    covariance: Path | None = None
    thickness: PositiveFloat | None = None
    resolution: str
    temperature: NonNegativeFloat | None = None
    multiple_scattering: MultipleScattering = True
    composition: Composition | None = None
    corrections: Corrections | None = None


class AllowancesTable(Strict):
    """The fields of `Allowances`. Those that are left out get what real measurements need."""

    margin: NonNegativeFloat | None = None
    scattering: NonNegativeFloat | None = None
    normalisation: NonNegativeFloat | None = None
    background: NonNegativeFloat | None = None
    time_offset: NonNegativeFloat | None = None
    reweight: bool | None = None
    resolution: NonNegativeFloat | None = None
    tail: NonNegativeFloat | None = None
    density: NonNegativeFloat | None = None
    thickness: NonNegativeFloat | None = None
    holes: NonNegativeFloat | None = None
    radius: NonNegativeFloat | None = None
    temperature: NonNegativeFloat | None = None
    flight_path: NonNegativeFloat | None = None
    calibration: dict[str, tuple[float, NonNegativeFloat]] | None = None


class WhatIfTable(Strict):
    """Changes to the synthetic twin, by the name of a measurement. `beam_time` is a factor."""

    beam_time: PositiveFloat | dict[str, PositiveFloat] = 1.0
    thickness: dict[str, PositiveFloat] = Field(default_factory=dict)
    temperature: dict[str, PositiveFloat] = Field(default_factory=dict)
    without: tuple[str, ...] = ()


class DescriptionFile(Strict):
    """A single nuclide is described at the top, and each of a mixture's in `nuclides`."""

    domain: Literal["resonance"] = "resonance"
    window: tuple[PositiveFloat, PositiveFloat] | None = None
    evaluation: Path | None = None
    known: Path | None = None
    nuclide: dict[str, Any] = Field(default_factory=dict)
    spin_group: tuple[SpinGroup, ...] = ()
    composition: Composition | None = None
    nuclides: dict[str, ConstituentTable] = Field(default_factory=dict)
    resolution: Resolutions = Resolutions()
    measurement: tuple[MeasurementTable, ...] = Field(min_length=1)
    allowances: AllowancesTable = AllowancesTable()
    prior: PriorTable | None = None
    what_if: dict[str, WhatIfTable] = Field(default_factory=dict)


@dataclass(frozen=True)
class DescribedInToml(Described):
    what_ifs: dict[str, WhatIfTable] = field(default_factory=dict)


def read_description(
    path: Path,
    data_dir: Path | None = None,
    window: tuple[float, float] | None = None,
    evaluation: Path | None = None,
) -> DescribedInToml:
    """Files are found in `data_dir`, or else beside the description. `window` (eV) overrides the file's.

    `evaluation` describes the nuclide if the file does not.
    """
    file, finder = validate(DescriptionFile, read_toml(path), path), FileFinder(path, data_dir)
    if not (window := window or file.window):
        raise InputError(f"{path}: no window: add `window = [LOW, HIGH]` in eV, or pass --window LOW HIGH")
    sample = _sample(file, finder, window, evaluation)
    resolutions = {
        name: file.resolution.named(name, finder) for name in {table.resolution for table in file.measurement}
    }
    tables = [(table, _points(table, window, finder)) for table in file.measurement]
    notes = [
        *sample.notes,
        *(f"{table.file.name}, {note}" for table, points in tables for note in points.notes),
    ]
    with naming(path):
        measurements = tuple(
            _measurement(table, points, resolutions[table.resolution], sample) for table, points in tables
        )
        defaults = Allowances.usual(default_margin(sample.averages), window[1])
        allowances = replace(defaults, **file.allowances.model_dump(exclude_none=True))
        _check_calibration(allowances, measurements)
        first, *others = sample.nuclides
        data = ResonanceData(
            first, window, measurements, sample.averages, allowances, tuple(others), sample.known
        )
        restricted(data, data.window)
        if file.prior:
            data = with_prior(data, file.prior, sample.evaluations, notes)
    return DescribedInToml(data, sample.evaluations, notes, finder.found, what_ifs=file.what_if)


def _check_calibration(allowances: Allowances, measurements: Sequence[Measurement]) -> None:
    names = [each.name for each in possible_nuisances([measurement.setup for measurement in measurements])]
    if unknown := [name for name in allowances.calibration if name not in names]:
        raise InputError(
            f"[allowances.calibration] has no {unknown[0]!r}: there are {', '.join(map(repr, names))}"
        )


def _sample(
    file: DescriptionFile, finder: FileFinder, window: tuple[float, float], stand_in: Path | None
) -> DescribedSample:
    with_fission = any("fission" in table.kind for table in file.measurement)
    compositions = [table.composition or file.composition for table in file.measurement]
    if not (file.nuclides or any(compositions)):
        evaluation = file.evaluation or (
            None if file.nuclide or file.known or not stand_in else stand_in.absolute()
        )
        values = {"evaluation": evaluation, "known": file.known, "spin_group": file.spin_group}
        return single(ConstituentTable.model_validate(file.nuclide | values), finder, window, with_fission)
    if file.evaluation or file.known or file.nuclide or file.spin_group:
        raise InputError(
            f"{finder.description}: in a mixture, each nuclide has its own table, such as [nuclides.Hf-177]"
        )
    if not all(compositions):
        raise InputError(
            f'{finder.description}: [nuclides] need a composition, such as "HfO2", for each measurement'
        )
    return mixture(
        file.nuclides, file.composition, list(filter(None, compositions)), finder, window, with_fission
    )


def _points(table: MeasurementTable, window: tuple[float, float], finder: FileFinder) -> Points:
    covariance = table.covariance and finder.find(table.covariance)
    subentry = None if table.subentry is None else str(table.subentry)
    return read_points(finder.find(table.file), covariance, window, table.kind, subentry)


def _measurement(
    table: MeasurementTable, points: Points, resolution: Resolution, sample: DescribedSample
) -> Measurement:
    name = table.name or points.name or table.file.stem
    thickness = table.thickness or points.thickness
    if not thickness and not isinstance(OBSERVABLES[table.kind], ThinSample) and table.kind != "total":
        raise InputError(f"the measurement {name} needs a thickness, in atoms/b")
    temperatures = table.temperature, points.temperature, Setup.temperature
    setup = Setup(
        name=name,
        kind=table.kind,
        energy=points.energy,
        thickness=thickness or 0.0,
        resolution=resolution,
        temperature=next(each for each in temperatures if each is not None),
        multiple_scattering=table.multiple_scattering,
        abundances=sample.abundances(table.composition) if table.composition else (),
        corrections=table.corrections,
    )
    return Measurement(setup, points.value, points.covariance)
