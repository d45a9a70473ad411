"""The command that fits real measurements."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from benchmark_suite.core.errors import InputError
from benchmark_suite.running import MEMORY_LIMIT_GB

from . import fusion_options as f
from . import options as o

Pair = tuple[float, float] | None


def fit(
    context: Context,
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="Tables, EXFOR entries, TOML descriptions, or SAMMY's CASE.inp CASE.par CASE.dat.",
        ),
    ],
    out: Annotated[Path, Option(help="Gets one folder for each file.")],
    fitters: Annotated[
        list[str] | None,
        Option("--fitter", metavar="NAME", help=o.FITTER_HELP + " May be repeated. [default: the best]"),
    ] = None,
    window: Annotated[Pair, Option(metavar="LOW HIGH", help="Resonances: the energy range, eV.")] = None,
    compare: Annotated[
        Path | None, Option(help="Resonances: an evaluation to list beside the result.")
    ] = None,
    lab: f.Lab = None,
    frame: f.Frame = None,
    barns: f.Barns = False,
    unit: f.Unit = None,
    energy_unit: f.EnergyUnit = None,
    percent: f.Percent = False,
    error: f.Error = None,
    normalisation: f.Normalisation = None,
    system: f.System = None,
    angle: f.Angle = None,
    subentry: f.Subentry = None,
    as_given: f.AsGiven = False,
    together: Annotated[
        bool, Option("--together", help="Fusion: fit the tables of each system, from all files, as one.")
    ] = False,
    data_dir: o.DataDir = None,
    seed: Annotated[int, Option(help="Seed of the fitters' random numbers.")] = 0,
    resume: Annotated[bool, Option("--resume", help="Use what an interrupted fit had finished.")] = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    memory_limit: o.MemoryLimit = MEMORY_LIMIT_GB,
) -> None:
    """Fit real measurements. A file that is refused does not stop the others; the exit status is then 2."""
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.real import RealFits

    given = {"window": window, "compare": compare, "data_dir": data_dir}
    options = f.given(context) | {name: value for name, value in given.items() if value is not None}
    grouped = o.with_companions(files)
    stem, count = Counter(path.stem.casefold() for path in grouped).most_common(1)[0]
    if count > 1 and not together:
        raise InputError(f"{count} files are named {stem}, and would overwrite each other in {out}")
    if together:
        first, *others = grouped
        grouped, options["together"] = {first: grouped[first]}, others
    chosen, refused = [Fitter.of(name) for name in fitters or ()], False
    with o.work_queue(None, resume, workers, scheduler, time_limit, memory_limit) as queue:
        fits = RealFits(queue, chosen, seed)
        for path, companions in grouped.items():
            try:
                for line in fits.fit_file(
                    path, out, options | ({"companions": companions} if companions else {})
                ):
                    print(line, flush=True)
            except InputError as fault:
                print(f"fitgate: {fault}", file=sys.stderr)
                refused = True
    raise Exit(2 if refused else 0)
