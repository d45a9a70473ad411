"""The command that draws one case."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from . import options as o


def show(
    study: o.OneStudy,
    fitter: o.OneFitter,
    case: Annotated[int, Option(min=0, help="The case's index.")] = 0,
    seed: o.Seed = 0,
    reseed: o.Reseed = 0,
    out: Annotated[
        Path | None, Option(help="A PNG, PDF or SVG file. [default: reports/latest/case.png]")
    ] = None,
    resume: o.Resume = False,
    time_limit: o.TimeLimit = None,
    data_dir: o.DataDir = None,
    store: o.Store = None,
) -> None:
    """Plot one case's data, truth and fit; or, if its fit failed, print the fitter's output."""
    from benchmark_suite.core import registry
    from benchmark_suite.core.domain import PlotsCases
    from benchmark_suite.files.plots import PlotFile
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.selection import Selection

    with o.work_queue(store, resume, time_limit=time_limit) as queue:
        runner, places = queue.runner, queue.runner.run.places
        plot = PlotFile(places.latest(out, "case.png"))
        selection = Selection([study], size=case + 1, seed=seed, data_dir=data_dir)
        domain = registry.domain(selection.only().study.domain)
        (job,) = selection.jobs(runner, [Fitter.of(fitter)], reseed)
        record, answer = runner.answer(job, case)
    outcome, origin = record.outcome, record.origin
    if origin.run != runner.run.id and not record.vouched:
        print(f"This fit was stored by {origin.machine} on {origin.date} at commit {origin.commit}.")
    if not outcome.ok:
        print(f"{answer}\ncase {case} {outcome.status}: {outcome.message}".strip())
        raise Exit(1)
    print(*(f"{name}: {value:.4g}" for name, value in outcome.scores.items()), sep="\n")
    if isinstance(domain, PlotsCases):
        plot.write(domain.plot_case(job.case(case), answer))
        print(f"Plot: {places.shown(plot.path)}")
