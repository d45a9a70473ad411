"""What a user may say of a file, in options or in a TOML description, and the units of all readers."""

import re
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from benchmark_suite.files.config import Strict
from benchmark_suite.fusion.physics.nuclei import Nucleus
from benchmark_suite.fusion.physics.systematics import CollidingNuclei
from benchmark_suite.tables.units import normalised

MEV = {"MeV": 1.0, "eV": 1e-6, "keV": 1e-3, "GeV": 1e3}
PER_NUCLEON = {f"{unit}/u": factor for unit, factor in MEV.items()}
MILLIBARNS = {"mb": 1.0, "b": 1e3, "ub": 1e-3, "nb": 1e-6, "pb": 1e-9, "fm2": 10.0, "cm2": 1e27}
LEAST_ANGLE = 90  # degrees; further forward, scattering is diffraction and no reflection from the barrier

_SYSTEM = re.compile(r"(?<![\d.])(\d{1,3})([A-Z][a-z]?) ?[+_] ?(\d{1,3})([A-Z][a-z]?)(?![a-z])")


class EnergyFrame(StrEnum):
    CENTRE_OF_MASS = "cm"
    LABORATORY = "lab"


def systems_in(text: str) -> set[CollidingNuclei]:
    """All that read like "16O + 208Pb", with the projectile first."""
    found = set()
    for first_mass, first, second_mass, second in _SYSTEM.findall(normalised(text)):
        try:
            pair = Nucleus.named(first, int(first_mass)), Nucleus.named(second, int(second_mass))
        except ValueError:
            continue
        found.add(CollidingNuclei(*pair))
    return found


def _system(text: Any) -> CollidingNuclei:
    if len(systems := systems_in(str(text).title())) != 1:
        raise ValueError(f"{text!r} is no system; write it like 16O+208Pb, with the projectile first")
    return systems.pop()


def _one_of(names: Any) -> BeforeValidator:
    """Takes a name in any case, and with µ for u."""

    def known(text: Any) -> str:
        for name in names:
            if name.lower() == re.sub("[µμ]", "u", str(text)).lower():
                return name
        raise ValueError(f"{text!r} is none of {', '.join(names)}")

    return BeforeValidator(known)


class Conventions(Strict):
    """The options of `fitgate fit`, which docs/fusion-data.md describes."""

    lab: tuple[PositiveFloat, PositiveFloat] | None = None
    barns: bool = False
    percent: bool = False
    error: PositiveFloat | None = None
    frame: Annotated[EnergyFrame, _one_of(EnergyFrame)] | None = None
    unit: Annotated[str, _one_of(MILLIBARNS)] | None = None
    energy_unit: Annotated[str, _one_of(MEV | PER_NUCLEON)] | None = None
    system: Annotated[CollidingNuclei, BeforeValidator(_system)] | None = None
    normalisation: Annotated[NonNegativeFloat, Field(le=100)] | None = None
    angle: Annotated[float, Field(ge=LEAST_ANGLE, le=180)] | None = None
    subentry: str | None = None
    as_given: bool = False

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.lab and self.frame is EnergyFrame.CENTRE_OF_MASS:
            raise ValueError("--lab contradicts --frame cm")
        if self.barns and self.unit not in (None, "b"):
            raise ValueError(f"--barns contradicts --unit {self.unit}")
        return self
