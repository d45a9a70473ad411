"""Arguments that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

STORE = Path(".fitgate")
FITTER_HELP = (
    "A registered name, module:function or a program's TOML file; add (key=value) for hyperparameters."
)


class TierName(StrEnum):
    smoke = "smoke"
    ci = "ci"
    paper = "paper"


OneStudy = Annotated[str, Argument(metavar="STUDY", help="A name, or FILE.toml:NAME.")]
Studies = Annotated[list[str], Argument(metavar="STUDY...", help="Names, globs or TOML files.")]
OneFitter = Annotated[str, Option("--fitter", metavar="NAME", help=FITTER_HELP)]
Fitters = Annotated[list[str], Option("--fitter", metavar="NAME", help=FITTER_HELP + " May be repeated.")]
Tier = Annotated[TierName, Option(help="How many cases.")]
Size = Annotated[int | None, Option("--cases", metavar="N", help="This many cases, whatever the tier.")]
Seed = Annotated[int, Option(help="Seed of the cases.")]
Reseed = Annotated[int, Option(help="Other random numbers for the fitter, on the same cases.")]
DataDir = Annotated[
    Path | None, Option(help="Folder of the data files that a TOML file names. [default: its own]")
]
Store = Annotated[Path, Option(help="Folder of stored fits.")]
Workers = Annotated[int | None, Option(min=1, help="Local cores to use. [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Fit on the workers of this dask scheduler.")
]
TimeLimit = Annotated[float | None, Option(help="Seconds for one fit. [default: as declared, or 600]")]
MemoryLimit = Annotated[float, Option(help="GB for one fit.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Save = Annotated[Path | None, Option(help="Save scores here, study by study, for `fitgate report`.")]
Resume = Annotated[
    bool, Option("--resume", help="With --save: leave out the studies that are saved already.")
]
