"""A find in words, and as a plot."""

from collections.abc import Iterator
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.domain import DescribesCases, PlotsCases
from benchmark_suite.core.study import Study
from benchmark_suite.files.plots import PlotFile
from benchmark_suite.running import scoring
from benchmark_suite.running.runner import Runner

from .faults import Find
from .search import MOST_CALMED, Quarry
from .steering import MEDIAN_RANK, TOP_RANK, Recipe, make_case

MOST_LISTED = 8


def account(study: Study, recipe: Recipe) -> Iterator[str]:
    """The case's traits, and those of its draws that are not at their medians, by their lines of code."""
    (case, calls), domain = make_case(study, recipe), registry.domain(study.domain)
    if isinstance(domain, DescribesCases):
        yield "The case:"
        yield from (f"  {name}: {value:.4g}" for name, value in domain.traits(case).items())
    lines: dict[str, list[str]] = {}
    for call in calls:
        for draw, value in zip(call.draws, call.values, strict=True):
            if (rank := recipe.ranks.get(draw)) != MEDIAN_RANK:
                place = "" if rank is None else f" (at {rank / TOP_RANK:.1%} of its distribution)"
                lines.setdefault(call.code, []).append(f"{value:.4g}{place}")
    if not lines:
        yield "Every draw of the study is at its median, so nothing about the case is special."
        return
    yield "The fault goes with these draws of the study; the others are at their medians:"
    for code, values in list(lines.items())[:MOST_LISTED]:
        extreme = [value for value in values if "%" in value]
        shown = values if len(values) <= MOST_CALMED // 4 else [f"{len(values)} draws", *extreme]
        yield f"  {code}  →  {', '.join(shown)}"
    if len(lines) > MOST_LISTED:
        yield f"  and those of {len(lines) - MOST_LISTED} more lines"


def exhibit(runner: Runner, quarry: Quarry, find: Find, plot: Path) -> Iterator[str]:
    """Draw the fit, or give what it printed as it failed."""
    case, domain = make_case(quarry.study, find.recipe)[0], registry.domain(quarry.study.domain)
    record, payload = quarry.examiner(runner, find.norms).fit(case, find.recipe.seed)
    if not record.outcome.ok:
        yield payload.decode(errors="replace").strip()
    elif isinstance(domain, PlotsCases):
        PlotFile(plot).write(domain.plot_case(case, scoring.unpack(domain.name, payload)))
        yield f"Plot: {runner.run.places.shown(plot)}"
