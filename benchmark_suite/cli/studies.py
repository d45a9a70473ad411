"""Commands that run fitters on synthetic studies."""

import re
from typing import Annotated

from typer import BadParameter, Exit, Option

from benchmark_suite.core.errors import InputError
from benchmark_suite.judging import BUDGET
from benchmark_suite.running import MEMORY_LIMIT_GB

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
    keep_estimates: Annotated[
        bool, Option("--keep-estimates", help="With --save: save the estimates too, for `fitgate rescore`.")
    ] = False,
    resume: o.Resume = False,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Only store part I of N, counted from 1.")
    ] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    memory_limit: o.MemoryLimit = MEMORY_LIMIT_GB,
    data_dir: o.DataDir = None,
    store: o.Store = None,
) -> None:
    """Run fitters on studies and print their scores. Exits with 1 if a case failed."""
    from benchmark_suite.report.archive import Archive
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.selection import Selection, Shard, collect, finish

    part = Shard(*_parse_shard(shard)) if shard else None
    if part and (save or json):
        raise BadParameter(
            "a shard only fills the store: for --save or --json, run again with --resume in its place"
        )
    if keep_estimates and not save:
        raise BadParameter("--keep-estimates goes with --save")
    with o.work_queue(store, resume, workers, scheduler, time_limit, memory_limit) as queue:
        jobs = Selection(studies, tier, cases, seed, data_dir).jobs(
            queue.runner, map(Fitter.of, fitters), reseed
        )
        if part:
            finish(queue, jobs, part)
            return print(f"Shard {shard} is in {queue.runner.run.places.shown(queue.runner.run.store)}.")
        results = list(Archive(save, queue).run(jobs, keep_estimates)) if save else collect(queue, jobs)
    o.print_results(results, json)
    raise Exit(any(one.failed for one in results))


def compare(
    studies: o.Studies,
    fitters: Annotated[
        list[str], Option("--fitter", metavar="NAME", help="Twice: the incumbent, the challenger.")
    ],
    cases: o.Size = None,
    tier: o.Tier = o.TierName.ci,
    seed: o.Seed = 0,
    budget: Annotated[
        int, Option(min=1, help="An unsure gate fits up to this many times its cases.")
    ] = BUDGET,
    strict: o.Strict = False,
    resume: o.Resume = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    data_dir: o.DataDir = None,
    store: o.Store = None,
) -> None:
    """Judge one fitter against another, as a gate would. Exits with 1 if the second is worse."""
    from benchmark_suite.judging.advice import Command, show_step
    from benchmark_suite.judging.gate import Contender, Judge
    from benchmark_suite.judging.verdict import State
    from benchmark_suite.report import markup, summaries
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.selection import Selection, collect, finish

    if len(fitters) != 2:
        raise BadParameter("give --fitter twice: the incumbent, then the challenger")
    incumbent, challenger = map(Fitter.of, fitters)
    repeated = {"seed": seed or None, "data_dir": data_dir, "time_limit": time_limit, "strict": strict}
    with o.work_queue(store, resume, workers, scheduler, time_limit) as queue:
        runner, selection = queue.runner, Selection(studies, tier, cases, seed, data_dir)
        olds, news = (selection.jobs(runner, [fitter]) for fitter in (incumbent, challenger))
        if [job.cases.study.name for job in olds] != [job.cases.study.name for job in news]:
            raise InputError(f"{incumbent} and {challenger} are for different domains")
        finish(queue, [*olds, *news])
        judgements = []
        for old, new in zip(olds, news, strict=True):
            words = [
                "fitgate",
                "compare",
                new.cases.study.selector,
                "--fitter",
                fitters[0],
                "--fitter",
                fitters[1],
            ]
            command = Command(words, {"cases": len(new.cases), **repeated})
            sides = (
                Contender.fitting(runner, job, lambda job: collect(queue, [job])[0]) for job in (old, new)
            )
            judgement = Judge(new.cases, command, budget=budget, strict=strict).head_to_head(*sides)
            judgements.append(judgement.adding(advice=show_step(judgement.verdict, runner.run, new)))
            print(judgements[-1].verdict, flush=True)
    print(f"\nAgainst {incumbent}:\n{markup.plain(summaries.verdicts(judgements))}")
    raise Exit(any(judgement.verdict.state is State.FAIL for judgement in judgements))


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadParameter(f"--shard is I/N with I from 1 to N, not {text!r}")
    return int(match[1]), int(match[2])
