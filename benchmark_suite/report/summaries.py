"""Results summed up as tables and JSON, for the terminal and for every report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from benchmark_suite.core import registry
from benchmark_suite.core.document import Number, Table, plus_minus
from benchmark_suite.core.results import Results, mean_text
from benchmark_suite.judging.checks import new_failures
from benchmark_suite.judging.verdict import Judgement

METRICS_A_TABLE = 4


def by_domain(results: Iterable[Results]) -> dict[str, list[Results]]:
    """In the order of each domain's studies, whichever order the runs ended in."""
    groups = defaultdict(list)
    for one in results:
        groups[one.domain].append(one)
    for name, group in groups.items():
        order = {study.name: place for place, study in enumerate(registry.domain(name).studies)}
        group.sort(key=lambda one: (order.get(one.study, len(order)), one.study, one.fitter))
    return dict(sorted(groups.items()))


def as_json(results: Results) -> dict[str, Any]:
    return {
        "study": results.study,
        "fitter": results.fitter,
        "cases": len(results.outcomes),
        "failed": len(results.failed),
        "cpu_s_per_case": results.cpu_s_per_case,
        "metrics": {name: asdict(results.summary(name)) for name in results.metrics},
    }


def cases_as_json(results: Results, labels: Sequence[str]) -> list[dict[str, Any]]:
    pairs = zip(labels, results.outcomes, strict=False)
    return [{"label": label, "status": outcome.status, **outcome.scores} for label, outcome in pairs]


def by_metrics(results: Sequence[Results]) -> list[list[Results]]:
    """Those that can share a table."""
    groups = defaultdict(list)
    for one in results:
        groups[one.domain, *(metric.name for metric in one.own_metrics)].append(one)
    return list(groups.values())


def split_tables(labelled: Sequence[tuple[Results, Sequence[str]]]) -> Iterator[Table]:
    """Scores on withheld data: of each split, and then of all splits for each fitter."""
    labels = {id(results): names for results, names in labelled}
    for group in by_metrics([results for results, _ in labelled]):
        names = [metric.name for metric in group[0].own_metrics]
        rows = [
            [
                one.study,
                label,
                one.fitter,
                *(f"{outcome.scores[n]:.3g}" if n in outcome.scores else "–" for n in names),
            ]
            for one in group
            for label, outcome in zip(labels[id(one)], one.outcomes, strict=False)
        ]
        yield Table(
            "splits", "", ["study", "withheld", "fitter", *names], sorted(rows, key=lambda row: row[:2])
        )
        runs = {one.fitter: [other for other in group if other.fitter == one.fitter] for one in group}
        rows = [
            [fitter, str(sum(len(one.outcomes) for one in each)), *(mean_text(each, name) for name in names)]
            for fitter, each in runs.items()
        ]
        yield Table("means", "", ["fitter", "splits", *names], rows)


def leaderboards(results: Sequence[Results]) -> list[Table]:
    return [table for place, group in enumerate(by_metrics(results)) for table in _leaderboard(group, place)]


def _leaderboard(results: Sequence[Results], place: int) -> Iterator[Table]:
    """Within each study, the fitters in order of their mean error; those with failed cases come last.

    The other gated metrics follow in tables of their own, which a page can hold.
    """
    ranking, *others = registry.metrics_of(results[0])
    studies = list(dict.fromkeys(one.study for one in results))
    name = f"{results[0].domain}-leaderboard{place or ''}"
    results = sorted(
        results, key=lambda r: (studies.index(r.study), len(r.failed), r.summary(ranking.name).mean)
    )
    rows = []
    for one in results:
        error, seconds = one.summary(ranking.name), one.cpu_s_per_case
        errors = [plus_minus(error.mean, error.sem), plus_minus(error.median, error.median_error)]
        counts = [str(len(one.outcomes)), str(len(one.failed))]
        rows.append([one.study, one.label, *counts, *errors, Number.of(f"{seconds:.3g}", seconds)])
    caption = f"The mean {ranking.name} with its standard error, and the median with its bootstrap error."
    yield Table(name, caption, ["study", "fitter", "cases", "failed", ranking.name, "median", "CPU s"], rows)
    shown = [
        m.name for m in others if (m.gated or m.compute) and any(m.name in one.metrics for one in results)
    ]
    for part, start in enumerate(range(0, len(shown), METRICS_A_TABLE), 2):
        names = shown[start : start + METRICS_A_TABLE]
        scored = [one for one in results if set(names) & set(one.metrics)]
        rows = [[one.study, one.label, *(mean_text([one], metric) for metric in names)] for one in scored]
        yield Table(f"{name}-part-{part}", f"Means of {', '.join(names)}.", ["study", "fitter", *names], rows)


def verdicts(judgements: Sequence[Judgement]) -> Table:
    def row(judgement: Judgement) -> list[str]:
        verdict, results = judgement.verdict, judgement.results
        cases = str(len(results.outcomes)) if results else ""
        error = mean_text([results], registry.metrics_of(results)[0].name) if results else ""
        return [
            verdict.study,
            results.label if results else verdict.fitter,
            verdict.state,
            cases,
            error,
            verdict.change,
        ]

    return Table(
        "verdicts",
        "Each gate, with its mean error and that error's ratio to the baseline, case by case (95% interval).",
        ["study", "fitter", "verdict", "cases", "error", "ratio"],
        [row(judgement) for judgement in judgements],
    )


def remarks(results: Sequence[Results]) -> Iterator[str]:
    """Failed cases, and whose fits were used."""
    for one in results:
        for text in filter(None, [one.origin, *(finding.text for finding in new_failures(one, (), 0))]):
            yield f"{one.fitter} on {one.study}: {text}"


def catalogue() -> list[Table]:
    names = registry.domain_names()
    studies = [
        [study.name, "/".join(map(str, study.tiers.values())), study.description]
        for name in names
        for study in registry.domain(name).studies
    ]
    metrics = [
        [m.name, name, "gated" * m.gated, m.description] for name in names for m in registry.metrics(name)
    ]
    fitters = [[name, *where] for name, found in registry.fitters().items() for where in found.items()]
    return [
        Table("studies", "", ["study", "smoke/ci/paper", ""], studies),
        Table("metrics", "", ["metric", "domain", "", ""], metrics),
        Table("fitters", "", ["fitter", "domain", "function"], fitters),
    ]


def provenance(results: Sequence[Results]) -> Table:
    """One row for each fitter and environment."""
    counts: dict[tuple[str, ...], int] = defaultdict(int)
    for one in results:
        made = one.provenance
        versions = ", ".join(
            f"{name} {made[name]}" for name in ("python", "numpy", "scipy", "jax") if name in made
        )
        commit = made.get("commit", "") + (f", scored at {made['scored_at']}" if "scored_at" in made else "")
        counts[f"{one.label} ({one.domain})", str(one.seed), commit, made.get("date", ""), versions] += 1
    rows = [[fitter, str(count), *rest] for (fitter, *rest), count in sorted(counts.items())]
    header = ["fitter", "studies", "seed", "commit", "date", "versions"]
    return Table("provenance", "Where the scores came from.", header, rows)
