"""What several commands share: their arguments, and what these set up."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from benchmark_suite.core.errors import InputError
from benchmark_suite.running import MEMORY_LIMIT_GB

if TYPE_CHECKING:
    from benchmark_suite.core.results import Results
    from benchmark_suite.running.queue import WorkQueue

FITTER_HELP = (
    "A registered name, module:function or a program's TOML file; add (key=value) for hyperparameters."
)
SAMMY_INPUT = ".inp"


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
Store = Annotated[Path | None, Option(help="Folder of stored fits. [default: .fitgate]")]
Workers = Annotated[int | None, Option(min=1, help="Local cores to use. [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Fit on the workers of this dask scheduler.")
]
TimeLimit = Annotated[float | None, Option(help="Seconds for one fit. [default: as declared, or 600]")]
MemoryLimit = Annotated[float, Option(help="GB for one fit.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Save = Annotated[Path | None, Option(help="Save scores here, study by study, for `fitgate report`.")]
Resume = Annotated[
    bool,
    Option(
        "--resume",
        help="Use stored fits and saved scores even if the fitter does not vouch for them.",
    ),
]
Strict = Annotated[bool, Option("--strict", help="Fail a gate that stays inconclusive.")]


def with_companions(files: Sequence[Path]) -> dict[Path, tuple[Path, ...]]:
    """Each file once. SAMMY's input file has the two after it, its parameters and its data, as companions."""
    grouped, rest = dict[Path, tuple[Path, ...]](), iter(files)
    for path in rest:
        companions = tuple(islice(rest, 2)) if path.suffix.lower() == SAMMY_INPUT else ()
        if grouped.setdefault(path, companions) != companions:
            raise InputError(f"{path} is given twice, with different files, and both would have one folder")
    return grouped


def work_queue(
    store: Path | None = None,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    memory_limit: float = MEMORY_LIMIT_GB,
) -> "WorkQueue":
    from benchmark_suite.running.job import Run
    from benchmark_suite.running.process.sandbox import Limits
    from benchmark_suite.running.queue import Spread, WorkQueue

    return WorkQueue(Run.here(store, Limits(time_limit, memory_limit), resume), Spread(workers, scheduler))


def print_results(results: "Sequence[Results]", json: bool) -> None:
    from benchmark_suite.report import markup, summaries

    if json:
        print(markup.strict_json([summaries.as_json(one) for one in results], indent=2), end="")
    else:
        for group in summaries.by_domain(results).values():
            print(*map(markup.plain, summaries.leaderboards(group)), sep="\n\n")
    for line in summaries.remarks(results):
        print(line, file=sys.stderr)
