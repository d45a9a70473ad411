"""The report that follows every gate run."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.document import Section, Table
from benchmark_suite.core.domain import WritesSections
from benchmark_suite.core.results import Evidence
from benchmark_suite.files.places import Places
from benchmark_suite.judging.verdict import Judgement, State

from . import markup, render, summaries

KIND = "gate report"
TITLE = "fitgate: the latest run"


def withdraw_latest(out: Path) -> None:
    """Called as a run starts, so that one that is killed leaves no earlier verdict behind."""
    lead = ["This run has not finished, or was killed. Nothing has been judged."]
    report = render.Report(TITLE, lead, {}, {"green": False, "verdicts": [], "results": []})
    render.write(report, render.report_folder(out, KIND))


def write_latest(
    judgements: Sequence[Judgement],
    out: Path,
    places: Places,
    notes: Sequence[str],
    green: bool,
) -> list[str]:
    """Write the report, and a job summary under GitHub Actions. Returns the lines for the terminal."""
    judgements = sorted(judgements, key=lambda j: (j.verdict.state.rank, j.verdict.study, j.verdict.fitter))
    verdicts = [judgement.verdict for judgement in judgements]
    results = [judgement.results for judgement in judgements if judgement.results]
    counts = ", ".join(f"{count} {state}" for state, count in Counter(v.state for v in verdicts).items())
    tally = f"Gates: {counts or 'none'}."
    table = summaries.verdicts(judgements)
    rows = [[v.study, v.fitter, v.state, line] for v in verdicts for line in v.lines]
    findings = Table("findings", "What did not simply pass.", ["study", "fitter", "verdict", "finding"], rows)
    lead: list[str | Table] = [
        tally + " The run failed." * (not green),
        *notes,
        *([findings] if rows else []),
        table,
    ]

    chapters = {}
    for name, group in summaries.by_domain(results).items():
        domain = registry.domain(name)
        sections = (
            domain.report(Evidence([one for one in group if not (domain.metrics and one.own_metrics)]))
            if isinstance(domain, WritesSections)
            else ()
        )
        chapters[name.capitalize()] = [
            Section("Leaderboard", summaries.leaderboards(group)),
            *sections,
        ]
    chapters["Provenance"] = [Section("", [summaries.provenance(results)])]
    data = {
        "green": green,
        "verdicts": [{"state": verdict.state, **asdict(verdict)} for verdict in verdicts],
        "results": [
            {**summaries.as_json(one), "seed": one.seed, "provenance": one.provenance} for one in results
        ],
    }
    render.write(render.Report(TITLE, lead, chapters, data), render.report_folder(out, KIND))

    if job_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(job_summary).open("a", encoding="utf-8") as file:
            file.write("\n\n".join(["## fitgate", *render.markdown_blocks(lead, links=False), ""]))
    # pytest has printed the failed gates that gave a verdict already.
    unseen = [one.verdict for one in judgements if not (one.verdict.state is State.FAIL and one.results)]
    details = [str(verdict) for verdict in unseen if verdict.lines]
    page = places.shown(out / "index.html")
    return [*([markup.plain(table)] if verdicts else []), *details, *notes, f"{tally} Report: {page}"]
