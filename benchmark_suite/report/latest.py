"""The report that follows every gate run."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.document import Section, Table
from benchmark_suite.core.results import Evidence, FitLookup
from benchmark_suite.judging.gate import Judgement
from benchmark_suite.judging.verdict import STATES

from . import markup, render, summaries


def write_latest(
    judgements: Sequence[Judgement], out: Path, fit: FitLookup, notes: Sequence[str] = ()
) -> list[str]:
    """Write the report, and a job summary under GitHub Actions. Returns the lines for the terminal."""
    judgements = sorted(
        judgements, key=lambda j: (STATES.index(j.verdict.state), j.verdict.study, j.verdict.fitter)
    )
    verdicts = [judgement.verdict for judgement in judgements]
    results = [judgement.results for judgement in judgements if judgement.results]
    counts = ", ".join(f"{count} {state}" for state, count in Counter(v.state for v in verdicts).items())
    table, remarked = (
        summaries.verdicts(judgements),
        [verdict for verdict in verdicts if verdict.state != "pass"],
    )
    rows = [[v.study, v.fitter, v.state, line] for v in remarked for line in (*v.remarks, *v.advice)]
    findings = Table("findings", "What did not simply pass.", ["study", "fitter", "verdict", "finding"], rows)
    lead: list[str | Table] = [f"Gates: {counts}.", *notes, *([findings] if rows else []), table]

    chapters = {}
    for name, group in summaries.by_domain(results).items():
        leaderboard = Section("Leaderboard", [summaries.leaderboard(name, group)])
        chapters[name.capitalize()] = [leaderboard, *registry.domain(name).report(Evidence(group, fit))]
    chapters["Provenance"] = [Section("", [summaries.provenance(results)])]
    data = {
        "verdicts": [{"state": verdict.state, **asdict(verdict)} for verdict in verdicts],
        "results": [
            {**summaries.as_json(one), "seed": one.seed, "provenance": one.provenance} for one in results
        ],
    }
    render.write(render.Report("fitgate: the latest run", lead, chapters, data), out)

    if job_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(job_summary).open("a", encoding="utf-8") as file:
            file.write("\n\n".join(["## fitgate", *render.markdown_blocks(lead, links=False), ""]))
    # pytest has printed the failures already.
    details = [
        f"{v.fitter} on {v.study}: {line}" for v in remarked if v.state != "fail" for line in v.remarks
    ]
    return [markup.plain(table), *details, *notes, f"Gates: {counts}. Report: {out / 'index.html'}"]
