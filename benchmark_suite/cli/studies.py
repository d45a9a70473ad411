"""Commands that run fitters on synthetic studies."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from benchmark_suite.core.errors import InputError

from . import options as o


def list_all() -> None:
    """List the studies, metrics and fitters."""
    from benchmark_suite.report.markup import plain
    from benchmark_suite.report.summaries import catalogue

    print("\n\n".join(map(plain, catalogue())))


def run(
    studies: o.Studies,
    fitters: o.Fitters,
    cases: o.Size = None,
    tier: o.Tier = o.TierName.ci,
    seed: o.Seed = 0,
    reseed: o.Reseed = 0,
    json: o.Json = False,
    save: o.Save = None,
    resume: o.Resume = False,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Only store part I of N, counted from 1.")
    ] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    memory_limit: o.MemoryLimit = 8.0,
    data_dir: o.DataDir = None,
    store: o.Store = o.STORE,
) -> None:
    """Run fitters on studies and print their scores. Exits with 1 if a case failed."""
    from benchmark_suite.core.fitter import Fitter
    from benchmark_suite.report import markup, summaries
    from benchmark_suite.report.archive import Archive
    from benchmark_suite.running.parallel import Selection, Spread, collect, finish
    from benchmark_suite.running.runner import Limits, Run, Runner

    part = _parse_shard(shard) if shard else None
    if part and (save or json):
        raise BadParameter("a shard only fills the store: run again without --shard for --save or --json")
    _check_resume(resume, save)
    spread = Spread(workers, scheduler)
    with Runner(Run(store, Limits(time_limit, memory_limit))) as runner:
        jobs = Selection(studies, tier, cases, seed, data_dir).jobs(runner, map(Fitter.of, fitters), reseed)
        if part:
            finish(runner, jobs, spread, part)
            return print(f"Shard {shard} is in {store}.")
        results = (
            list(Archive(save, runner).run(jobs, spread, resume)) if save else collect(runner, jobs, spread)
        )
    if json:
        print(markup.strict_json([summaries.as_json(one) for one in results], indent=2), end="")
    else:
        for domain, group in summaries.by_domain(results).items():
            print(markup.plain(summaries.leaderboard(domain, group)))
    for line in summaries.failures(results):
        print(line, file=sys.stderr)
    raise Exit(any(one.failed for one in results))


def compare(
    studies: o.Studies,
    fitters: Annotated[
        list[str], Option("--fitter", metavar="NAME", help="Twice: the incumbent, the challenger.")
    ],
    cases: o.Size = None,
    tier: o.Tier = o.TierName.ci,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    data_dir: o.DataDir = None,
    store: o.Store = o.STORE,
) -> None:
    """Judge one fitter against another, as a gate would. Exits with 1 if the second is worse."""
    from benchmark_suite.core.fitter import Fitter
    from benchmark_suite.judging.gate import Judge, refitter
    from benchmark_suite.report import markup, summaries
    from benchmark_suite.running.parallel import Selection, Spread, collect
    from benchmark_suite.running.runner import Limits, Run, Runner

    if len(fitters) != 2:
        raise BadParameter("give --fitter twice: the incumbent, then the challenger")
    incumbent, challenger = map(Fitter.of, fitters)
    with Runner(Run(store, Limits(time_limit))) as runner:
        selection, spread = Selection(studies, tier, cases, seed, data_dir), Spread(workers, scheduler)
        old, new = (selection.jobs(runner, [fitter]) for fitter in (incumbent, challenger))
        if [job.cases.study.name for job in old] != [job.cases.study.name for job in new]:
            raise InputError(f"{incumbent} and {challenger} are for different domains")
        pairs = zip(new, collect(runner, old, spread), collect(runner, new, spread), strict=True)
        judgements = [
            Judge().head_to_head(job.cases.study, a, b, refitter(runner, job)) for job, a, b in pairs
        ]
    print(*(judgement.verdict for judgement in judgements), sep="\n")
    print(f"\nAgainst {incumbent}:\n{markup.plain(summaries.verdicts(judgements))}")
    raise Exit(any(judgement.verdict.state == "fail" for judgement in judgements))


def show(
    study: o.OneStudy,
    fitter: o.OneFitter,
    case: Annotated[int, Option(min=0, help="The case's index.")] = 0,
    seed: o.Seed = 0,
    reseed: o.Reseed = 0,
    out: Annotated[Path, Option(help="The plot: a PNG, PDF or SVG file.")] = Path("reports/latest/case.png"),
    time_limit: o.TimeLimit = None,
    data_dir: o.DataDir = None,
    store: o.Store = o.STORE,
) -> None:
    """Plot one case's data, truth and fit; or, if its fit failed, print the fitter's output."""
    from benchmark_suite.core import registry
    from benchmark_suite.core.fitter import Fitter
    from benchmark_suite.running.parallel import Selection
    from benchmark_suite.running.runner import Limits, Run, Runner

    if out.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise BadParameter("--out must end in .png, .pdf or .svg")
    with Runner(Run(store, Limits(time_limit))) as runner:
        selection = Selection([study], size=case + 1, seed=seed, data_dir=data_dir)
        selection.only()
        (job,) = selection.jobs(runner, [Fitter.of(fitter)], reseed)
        outcome, answer = runner.answer(job, case)
    if not outcome.ok:
        print(f"{answer}\ncase {case} {outcome.status}: {outcome.message}".strip())
        raise Exit(1)
    print(*(f"{name}: {value:.4g}" for name, value in outcome.scores.items()), sep="\n")
    out.parent.mkdir(parents=True, exist_ok=True)
    registry.domain(job.cases.study.domain).plot_case(job.case(case), answer).savefig(out, dpi=130)
    print(f"Plot: {out}")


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
    out: Annotated[Path, Option(help="Folder for the tables and figures.")] = Path("reports/latest/tuning"),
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
    store: o.Store = o.STORE,
) -> None:
    """Select hyperparameters on training studies, and check them on validation studies."""
    from dataclasses import replace

    from benchmark_suite.core import registry
    from benchmark_suite.core.fitter import Fitter
    from benchmark_suite.judging import tuning
    from benchmark_suite.report import markup, render
    from benchmark_suite.report import tuning as pages
    from benchmark_suite.report.archive import Archive
    from benchmark_suite.running.parallel import Selection, Spread, collect
    from benchmark_suite.running.runner import Limits, Run, Runner

    _check_resume(resume, save)
    grid, spread, tuned = tuning.parse_grid(sweep), Spread(workers, scheduler), Fitter.of(fitter)
    with Runner(Run(store, Limits(time_limit))) as runner:
        selection = Selection(studies, tier, cases, seed, data_dir)
        training = selection.jobs(runner, [tuned])
        jobs = training + (replace(selection, patterns=validate).jobs(runner, [tuned]) if validate else [])
        objective = tuning.objective(training, jobs[len(training) :], metric, weight)
        curves = [
            Archive(save, runner).sweep(job, grid, spread, resume)
            if save
            else tuning.sweep(runner, job, grid, spread)
            for job in jobs
        ]
        names = registry.domain(jobs[0].cases.study.domain).reference_fitters if references else ()
        lines = collect(
            runner, [replace(job, fitter=Fitter.of(name)) for name in names for job in jobs], spread
        )
    choice = tuning.Choice(objective, curves[: len(training)], curves[len(training) :], weight)
    section = pages.section(choice, lines)
    render.write(render.Report(section.title, section.blocks, {}, choice.as_json()), out)
    if json:
        print(markup.strict_json(choice.as_json(), indent=2), end="")
    else:
        print(
            markup.plain(pages.table(choice)),
            *pages.conclusion(choice),
            f"Figures: {out / 'index.html'}",
            sep="\n",
        )


def report(
    folder: Annotated[Path, Argument(help="Holds scores/, as --save writes it, and gets the report.")] = Path(
        "reports"
    ),
    baselines: Annotated[Path, Option(help="The baselines whose git history is shown.")] = Path("baselines"),
    store: o.Store = o.STORE,
) -> None:
    """Build the published report from saved scores."""
    from benchmark_suite.report.published import publish
    from benchmark_suite.running.runner import Run, Runner

    with Runner(Run(store)) as runner:
        publish(folder, baselines, runner)
    print(f"Report: {folder / 'index.html'}")


def _check_resume(resume: bool, save: Path | None) -> None:
    if resume and not save:
        raise BadParameter("--resume goes with --save; stored fits are always reused")


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadParameter(f"--shard is I/N with I from 1 to N, not {text!r}")
    return int(match[1]), int(match[2])
