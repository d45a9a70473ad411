"""The report that follows every gate run: is it green, and if not, why and what now?"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.document import Block, Code, Labelled, Picture, Section
from benchmark_suite.core.domain import WritesSections
from benchmark_suite.core.results import Evidence, Results
from benchmark_suite.files.places import Places
from benchmark_suite.judging.paired import Pairs
from benchmark_suite.judging.verdict import Judgement, State

from . import markup, render, summaries
from .glossary import glossary

KIND = "gate report"
MOST_DRAWN = 6  # gates; a run in which all fail would otherwise spend its time drawing
PANELS = 3


def withdraw_latest(out: Path) -> None:
    """Called as a run starts, so that one that is killed leaves no earlier verdict behind."""
    page = render.Page(
        "fitgate: no verdict", ["This run has not finished, or was killed. Nothing has been judged."]
    )
    render.write(
        render.Site([page], {"green": False, "verdicts": [], "results": []}), render.report_folder(out, KIND)
    )


def write_latest(
    judgements: Sequence[Judgement],
    out: Path,
    places: Places,
    notes: Sequence[str],
    green: bool,
    tests: Sequence[str] = (),
) -> list[str]:
    """Write the report, and a job summary under GitHub Actions. Returns the lines for the terminal."""
    judgements = sorted(judgements, key=lambda j: (j.verdict.state.rank, j.verdict.study, j.verdict.fitter))
    verdicts = [judgement.verdict for judgement in judgements]
    results = [judgement.results for judgement in judgements if judgement.results]
    counts = ", ".join(f"{count} {state}" for state, count in Counter(v.state for v in verdicts).items())
    tally, table = f"Gates: {counts or 'none'}.", summaries.verdicts(judgements)
    title = "fitgate: the run passed" if green else "fitgate: the run failed"
    lead: list[Block] = [tally, *notes, *([table] if verdicts else [])]
    remarked = [judgement for judgement in judgements if judgement.verdict.lines]
    gates = [_gate_section(judgement, drawn=place < MOST_DRAWN) for place, judgement in enumerate(remarked)]

    page = render.Page(title, lead, [*gates, *_score_sections(results)])
    data = {
        "green": green,
        "tests": tests,
        "verdicts": [{"state": verdict.state, **asdict(verdict)} for verdict in verdicts],
        "results": [
            {**summaries.as_json(one), "seed": one.seed, "provenance": one.provenance} for one in results
        ],
    }
    render.write(render.Site([page], data, glossary(results, {}, {})), render.report_folder(out, KIND))

    if job_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        parts = [f"## {title}", *render.markdown_blocks(lead, links=False)]
        for section in gates:
            parts += [
                f"### {markup.markdown_text(section.title)}",
                *render.markdown_blocks(section.blocks, links=False),
            ]
        with Path(job_summary).open("a", encoding="utf-8") as file:
            file.write("\n\n".join([*parts, ""]))
    # pytest has printed the failed gates that gave a verdict already.
    unseen = [str(one.verdict) for one in remarked if not (one.verdict.state is State.FAIL and one.results)]
    shown = [markup.plain(table)] if verdicts else []
    return [*shown, *unseen, *notes, f"{tally} Report: {places.shown(out / 'index.html')}"]


def _gate_section(judgement: Judgement, drawn: bool) -> Section:
    verdict = judgement.verdict
    blocks: list[Block] = [Labelled(finding.state, finding.text) for finding in verdict.remarks]
    blocks += [Labelled("note", note) for note in verdict.notes]
    blocks += [
        Code(step.purpose, step.command) if step.command else Labelled("next", step.purpose)
        for step in verdict.advice
    ]
    if drawn and verdict.state is State.FAIL and judgement.baseline and judgement.results:
        blocks += _old_against_new(judgement.baseline, judgement.results)
    return Section(f"{verdict.fitter} on {verdict.study}: {verdict.state}", [*blocks, *judgement.pictures])


def _old_against_new(old: Results, new: Results) -> Iterator[Picture]:
    """Each case as a point, for the losses that grew most."""
    from .figures import plot_old_against_new

    losses = [Pairs.of(old, new, metric) for metric in registry.metrics_of(new) if metric.is_loss]
    grown = [pairs for pairs in losses if len(pairs.cases) and pairs.harm.max() > 0]
    if worst := sorted(grown, key=lambda pairs: -pairs.harm.clip(0).sum())[:PANELS]:
        caption = (
            "Old against new, one point a case. A case above the diagonal has become worse; red ones by more than"
            " a factor of two, and the worst is numbered."
        )
        yield Picture.of(f"pairs-{new.study}-{new.fitter}", caption, plot_old_against_new(worst))


def _score_sections(results: Sequence[Results]) -> Iterator[Section]:
    for name, group in summaries.by_domain(results).items():
        domain = registry.domain(name)
        yield Section(f"Scores: {name}", summaries.leaderboards(group))
        # The comparisons with the papers belong to the published report.
        if isinstance(domain, WritesSections) and not domain.studies:
            yield from domain.report(Evidence(group))
    if results:
        yield Section("Provenance", [summaries.provenance(results)])
