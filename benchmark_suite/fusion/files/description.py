"""The TOML file that points to a real excitation function and defines what-if variants of it."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict, read_toml, validate

from . import read
from .conventions import Conventions
from .reading import Reading


class ScanChanges(Strict):
    """Changes to the experiment. Energies are in MeV, in the centre of mass."""

    beam_time: PositiveFloat = 1.0  # relative; errors fall as its square root
    step: Annotated[float, Field(ge=0.05)] | None = None  # even steps over the same range
    extra_energies: tuple[PositiveFloat, ...] = ()
    scatter: Annotated[float, Field(gt=0, le=5)] = 1.0  # the true scatter over the quoted errors


class FusionDescription(Conventions):
    domain: str
    file: Path
    what_if: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], ScanChanges] = Field(default_factory=dict)


def read_description(path: Path, data_dir: Path | None) -> tuple[FusionDescription, Reading]:
    """`file` is sought in `data_dir` if that is given, and otherwise beside the TOML file."""
    description = validate(FusionDescription, read_toml(path), path)
    reading = read((data_dir or path.parent) / description.file, description)
    if not reading.measurements and not reading.faults:
        raise InputError(f"{path}: {description.file} has {reading.why_empty(description.subentry)}")
    return description, reading
