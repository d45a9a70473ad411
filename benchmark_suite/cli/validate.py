"""The command that scores fitters on real measurements."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from benchmark_suite.core.errors import InputError
from benchmark_suite.running import MEMORY_LIMIT_GB

from . import fusion_options as f
from . import options as o


def validate(
    context: Context,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="What `fitgate fit` takes, or folders of that.")
    ],
    fitters: o.Fitters,
    window: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="Resonances: the energy range, eV.")
    ] = None,
    withhold: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only the splits whose label holds this. May be repeated."),
    ] = None,
    whole: Annotated[bool, Option("--whole", help="Resonances: give the fitter the range uncut.")] = False,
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
    json: o.Json = False,
    resume: o.Resume = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    memory_limit: o.MemoryLimit = MEMORY_LIMIT_GB,
    data_dir: o.DataDir = None,
    store: o.Store = None,
) -> None:
    """Withhold measurements, or parts of them, and score each fitter's prediction of them.

    Exits with 1 if a fit failed, and with 2 if a file was refused, which does not stop the others.
    """
    from benchmark_suite.core.study import Cases
    from benchmark_suite.core.withheld import withheld_study
    from benchmark_suite.report import markup, summaries
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.job import Job
    from benchmark_suite.running.selection import collect

    given = {"window": window, "data_dir": data_dir, "withhold": withhold, "whole": whole}
    options, studies = f.given(context) | {name: value for name, value in given.items() if value}, []
    refusals: list[str] = []
    for path in dict.fromkeys(files):
        try:
            studies.append(withheld_study(path, options, refusals))
        except InputError as refusal:
            refusals.append(str(refusal))
    for refusal_text in refusals:
        print(f"fitgate: {refusal_text}", file=sys.stderr)
    if not studies:
        raise Exit(2)
    with o.work_queue(store, resume, workers, scheduler, time_limit, memory_limit) as queue:
        jobs = [
            Job(Cases(study, 0, study.most_cases), fitter)
            for fitter in map(Fitter.of, fitters)
            for study in queue.runner.fitting.suited(fitter, studies, required=True)
        ]
        results = collect(queue, jobs)
    labelled = [(one, job.cases.study.labels) for one, job in zip(results, jobs, strict=True)]
    if json:
        entries = [
            summaries.as_json(one) | {"splits": summaries.cases_as_json(one, labels)}
            for one, labels in labelled
        ]
        print(markup.strict_json(entries, indent=2), end="")
    else:
        print(*map(markup.plain, summaries.split_tables(labelled)), sep="\n\n")
    for line in summaries.remarks(results):
        print(line, file=sys.stderr)
    raise Exit(2 if refusals else any(one.failed for one in results))
