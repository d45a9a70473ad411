"""The command that selects hyperparameters."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o


def tune(
    studies: o.Studies,
    fitter: o.OneFitter,
    sweep: Annotated[
        list[str], Option(metavar="NAME=A,B,...", help="A hyperparameter's values. May be repeated.")
    ],
    validate: Annotated[
        list[str] | None, Option(metavar="STUDY", help="Check the choice on this study.")
    ] = None,
    metric: Annotated[str | None, Option(help="The error to minimise. [default: the domain's first]")] = None,
    weight: Annotated[
        list[float] | None, Option(help="One for each training study. [default: equal]")
    ] = None,
    references: Annotated[bool, Option(help="Run the domain's reference fitters, for their lines.")] = True,
    out: Annotated[
        Path | None, Option(help="Folder for the figures. [default: reports/latest/tuning]")
    ] = None,
    cases: o.Size = None,
    tier: o.Tier = o.TierName.ci,
    seed: o.Seed = 0,
    json: o.Json = False,
    save: o.Save = None,
    resume: o.Resume = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    data_dir: o.DataDir = None,
    store: o.Store = None,
) -> None:
    """Select hyperparameters on training studies, and check them on validation studies."""
    from dataclasses import replace

    from benchmark_suite.judging import tuning
    from benchmark_suite.report import markup, render
    from benchmark_suite.report import tuning as pages
    from benchmark_suite.report.archive import Archive
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.selection import Selection, collect

    grid, tuned = tuning.parse_grid(sweep), Fitter.of(fitter)
    with o.work_queue(store, resume, workers, scheduler, time_limit) as queue:
        places, selection = queue.runner.run.places, Selection(studies, tier, cases, seed, data_dir)
        folder = render.report_folder(places.latest(out, "tuning"), "tuning report")
        training = selection.jobs(queue.runner, [tuned])
        validation = replace(selection, patterns=validate).jobs(queue.runner, [tuned]) if validate else []
        objective, jobs = tuning.objective(training, validation, metric, weight), training + validation
        curves = [
            Archive(save, queue).sweep(job, grid) if save else tuning.sweep(queue, job, grid) for job in jobs
        ]
        names = tuning.Guides.of(jobs[0].cases.study.domain).reference_fitters if references else ()
        lines = collect(queue, [replace(job, fitter=Fitter.of(name)) for name in names for job in jobs])
    choice = tuning.Choice(objective, curves[: len(training)], curves[len(training) :], weight)
    section = pages.section(choice, lines)
    render.write(render.Site([render.Page(section.title, section.blocks)], choice.as_json()), folder)
    for curve in curves:
        if curve.origin:
            print(f"{curve.fitter} on {curve.study}: {curve.origin}", file=sys.stderr)
    if json:
        print(markup.strict_json(choice.as_json(), indent=2), end="")
    else:
        figures = f"Figures: {places.shown(folder.path / 'index.html')}"
        print(markup.plain(pages.table(choice)), *pages.conclusion(choice), figures, sep="\n")
