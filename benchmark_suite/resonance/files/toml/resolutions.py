"""A description's resolution functions: a table [resolution.SHAPE.NAME] for each."""

from pathlib import Path

from pydantic import Field, PositiveFloat

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict
from benchmark_suite.resonance.files.parsing import CENTRE_OF_MASS, ENERGY_UNITS, naming
from benchmark_suite.resonance.physics.resolution.flight import ChannelWidths
from benchmark_suite.resonance.physics.resolution.gaussian import GaussianResolution
from benchmark_suite.resonance.physics.resolution.kernel import NoResolution, Resolution
from benchmark_suite.resonance.physics.resolution.orr import OrrResolution
from benchmark_suite.resonance.physics.resolution.pulse import IkedaCarpenter
from benchmark_suite.resonance.physics.resolution.tabulated import TabulatedResolution
from benchmark_suite.tables import Quantity, read_table

from .finder import FileFinder

MAX_ROWS = 1_000_000
NONE = "none"  # the name that needs no table

ENERGY = Quantity("energy", (r"energ\w*|e|en",), ENERGY_UNITS, unlike=CENTRE_OF_MASS)
DELAY = Quantity("delay", (r"delays?|times?|t|dt|tof|offset",), {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9})
DENSITY = Quantity(
    "density",
    (r"densit\w*|prob\w*|intensit\w*|weights?|counts?|r|p|values?",),
    dict.fromkeys(["", "%", "arb"], 1.0),  # only its shape counts
    qualifiers=r"rel|relative|normali[sz]ed",
)


class ResolutionFile(Strict):
    """A `TabulatedResolution` whose rows are in a file."""

    flight_path: PositiveFloat
    file: Path
    channel: ChannelWidths = None

    def read(self, finder: FileFinder) -> TabulatedResolution:
        path, quantities = finder.find(self.file), (ENERGY, DELAY, DENSITY)
        table = read_table(path, quantities, MAX_ROWS)
        energy, delay, density = (tuple(table[each].values.tolist()) for each in quantities)
        with naming(path):
            return TabulatedResolution(self.flight_path, energy, delay, density, self.channel)


class Resolutions(Strict):
    orr: dict[str, OrrResolution] = Field(default_factory=dict)
    gaussian: dict[str, GaussianResolution] = Field(default_factory=dict)
    ikeda_carpenter: dict[str, IkedaCarpenter] = Field(default_factory=dict)
    table: dict[str, ResolutionFile] = Field(default_factory=dict)
    none: dict[str, NoResolution] = Field(default_factory=dict)

    def named(self, name: str, finder: FileFinder) -> Resolution:
        found = [tables[name] for _, tables in self if name in tables]
        if not found and name == NONE:
            return NoResolution()
        if len(found) != 1:
            tables = ", ".join(f"[resolution.{shape}.{name}]" for shape in SHAPES.values())
            raise InputError(f"{finder.description}: expected one table of {tables}")
        resolution: Resolution = found[0].read(finder) if isinstance(found[0], ResolutionFile) else found[0]
        return resolution


SHAPES: dict[type, str] = {
    OrrResolution: "orr",
    GaussianResolution: "gaussian",
    IkedaCarpenter: "ikeda_carpenter",
    TabulatedResolution: "table",
    NoResolution: "none",
}
