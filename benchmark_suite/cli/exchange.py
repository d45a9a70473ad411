"""Commands for fits that are done elsewhere."""

import shlex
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
    from benchmark_suite.running.parallel import Selection

    dataset = Selection([study], tier, cases, seed, data_dir).only()
    exchange.export(dataset, out)
    print(
        f"{len(dataset)} cases are in {out}. Put {exchange.answer_names(dataset.study)} in each one's folder."
    )


def score(
    study: o.OneStudy,
    folder: Annotated[
        Path, Argument(help="What `fitgate export` wrote, with an estimate in each case's folder.")
    ],
    name: Annotated[str, Option(help="The fitter's name, for its baseline and the report.")],
    seed: o.Seed = 0,
    accept: Annotated[bool, Option("--accept", help="Make these scores the baseline.")] = False,
    baselines: Annotated[Path, Option(help="Folder of baselines.")] = Path("baselines"),
    ref: Annotated[str | None, Option(help="Read the baseline as it is at this git ref.")] = None,
    failures: Annotated[int, Option(help="New failed cases that the gate allows.")] = 0,
    report: Annotated[Path, Option(help="Where the report goes.")] = Path("reports/latest"),
    json: o.Json = False,
    data_dir: o.DataDir = None,
) -> None:
    """Score and gate the estimates of exported cases. Exits with 1 if the gate fails."""
    from benchmark_suite.judging.baselines import Baselines
    from benchmark_suite.judging.gate import Judge, option_words
    from benchmark_suite.report import markup, summaries
    from benchmark_suite.report.latest import write_latest
    from benchmark_suite.running import exchange
    from benchmark_suite.running.parallel import Selection
    from benchmark_suite.store import scorefile

    if accept and ref:
        raise BadParameter("--accept does not go with --ref")
    chosen = Selection([study], data_dir=data_dir).only().study
    results = exchange.score(chosen, seed, folder, name)
    words = option_words({"--name": name, "--seed": seed, "--baselines": baselines, "--data-dir": data_dir})
    command = shlex.join(["fitgate", "score", study, str(folder), *words, "--accept"])
    judge = Judge(Baselines(baselines, ref), failures, accept_command=command, usual_cases=chosen.tiers["ci"])
    judgement = judge.accept(chosen, results) if accept else judge.gate(chosen, results)
    if judgement.accept:
        scorefile.save(results, baselines)
    lines, failed = (
        write_latest([judgement], report, lambda results, index: None),
        judgement.verdict.state == "fail",
    )
    if json:
        print(markup.strict_json([summaries.as_json(results)], indent=2), end="")
    if failed:
        print(judgement.verdict, file=sys.stderr)
    print(*lines, sep="\n", file=sys.stderr if json else sys.stdout)
    raise Exit(failed)
