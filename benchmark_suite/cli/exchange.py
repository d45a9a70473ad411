"""Commands for fits that are done elsewhere."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from . import options as o


def export(
    study: o.OneStudy,
    out: Annotated[Path, Option(help="A new or empty folder.")],
    cases: o.Size = None,
    tier: o.Tier = o.TierName.ci,
    seed: o.Seed = 0,
    data_dir: o.DataDir = None,
) -> None:
    """Write a study's cases, without their truth, in the files that its field uses."""
    from benchmark_suite.running import exchange
    from benchmark_suite.running.selection import Selection

    dataset = Selection([study], tier, cases, seed, data_dir).only()
    exchange.export(dataset, out)
    answers = " or ".join(exchange.answer_names(dataset.study))
    print(f"{len(dataset)} cases are in {out}. Put {answers} in each one's folder.")


def score(
    study: o.OneStudy,
    folder: Annotated[
        Path, Argument(help="What `fitgate export` wrote, with an estimate in each case's folder.")
    ],
    name: Annotated[str, Option(help="The fitter's name, for its baseline and the report.")],
    seed: o.Seed = 0,
    accept: Annotated[bool, Option("--accept", help="Make these scores the baseline.")] = False,
    baselines: Annotated[Path | None, Option(help="Folder of baselines. [default: baselines]")] = None,
    ref: Annotated[str | None, Option(help="Read the baseline as it is at this git ref.")] = None,
    was: Annotated[
        str | None, Option(help="The name that the fitter's baseline has, after a rename.")
    ] = None,
    failures: Annotated[int, Option(help="New failed cases that the gate allows.")] = 0,
    strict: o.Strict = False,
    report: Annotated[Path | None, Option(help="Where the report goes. [default: reports/latest]")] = None,
    json: o.Json = False,
    data_dir: o.DataDir = None,
) -> None:
    """Score and gate the estimates of exported cases. Exits with 1 if the gate fails."""
    from benchmark_suite.core.study import Cases
    from benchmark_suite.files.places import Places
    from benchmark_suite.judging import accept as accepting
    from benchmark_suite.judging.advice import Command
    from benchmark_suite.judging.baselines import Baselines
    from benchmark_suite.judging.gate import Contender, Judge
    from benchmark_suite.judging.verdict import State
    from benchmark_suite.report import markup, summaries
    from benchmark_suite.report.latest import withdraw_latest, write_latest
    from benchmark_suite.running import exchange
    from benchmark_suite.running.selection import Selection
    from benchmark_suite.store import scorefile
    from benchmark_suite.store.provenance import commit_of

    if accept and ref is not None:
        raise BadParameter("--accept does not go with --ref")
    places = Places.find()
    withdraw_latest(places.latest(report))
    if ref is not None:
        commit_of(ref, places.home)
    chosen = Selection([study], data_dir=data_dir).only().study
    results = exchange.score(chosen, seed, folder, name, places.home)
    repeated = {"name": name, "seed": seed or None, "baselines": baselines, "ref": ref, "was": was}
    repeated |= {"failures": failures or None, "data_dir": data_dir}
    command = Command(["fitgate", "score", study, str(folder)], repeated)
    judge = Judge(Cases(chosen, seed, len(results.outcomes)), command, failures, strict=strict)
    old, new = Baselines(places, places.baselines(baselines), ref, was=was), Contender.stored(results)
    judgement = accepting.accept(judge, old, new) if accept else judge.gate(old, new)
    if judgement.verdict.state is State.ACCEPTED and judgement.results:
        scorefile.save([judgement.results], old.folder)
    failed = judgement.verdict.state is State.FAIL
    lines = write_latest([judgement], places.latest(report), places, [], not failed)
    if json:
        print(markup.strict_json([summaries.as_json(results)], indent=2), end="")
    if failed and judgement.results:
        print(judgement.verdict, file=sys.stderr)
    print(*lines, sep="\n", file=sys.stderr if json else sys.stdout)
    raise Exit(failed)
