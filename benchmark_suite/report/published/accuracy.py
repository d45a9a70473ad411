"""A domain's page: how large are the errors, are the bands honest, what does it cost, and where does it fail?"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.document import NOTHING, Block, Code, Labelled, Number, Picture, Section, Table
from benchmark_suite.core.domain import PlotsCases
from benchmark_suite.core.results import Evidence, Results, mean_text
from benchmark_suite.judging.advice import Command
from benchmark_suite.judging.paired import format_change
from benchmark_suite.report.figures import Point, plot_rows
from benchmark_suite.report.render import Page

from .families import YARDSTICK, StudyFamily

HONEST = (0.90, 0.99)  # of a 95% band
PROPER = ("crps", "tail_score")


def accuracy_page(domain: str, families: Sequence[StudyFamily], evidence: Evidence) -> Page:
    results = [one for family in families for one in family.results]
    error = families[0].error
    lead = f"The error here is {error.name}: {error.description}. Less is better."
    sections = [
        Section("How large are the errors?", [_error_figure(domain, results), _errors(domain, results)]),
        Section(
            "How do the fitters compare?", [block for family in families for block in comparison(family)]
        ),
        Section("Are the bands honest?", list(honesty(domain, domain, results))),
        Section("What does a fit cost?", [_costs(domain, families)]),
        Section("Where does each fitter do worst?", list(_worst_cases(domain, results, evidence))),
    ]
    title = f"{domain.capitalize()}: accuracy where the truth is known"
    return Page(
        title, [lead], [section for section in sections if section.blocks], domain, domain.capitalize()
    )


def comparison(family: StudyFamily) -> Iterator[Block]:
    """Each fitter against the family's best."""
    best = next(iter(family.rivals or family.runs))
    metrics = {metric.name: metric for metric in registry.metrics_of(family.results[0])}
    shown = [
        family.error,
        *(metrics[name] for name in PROPER if name in metrics and name != family.error.name),
    ]
    rows = [
        [
            label,
            str(sum(len(one.outcomes) for one in runs)),
            str(sum(len(one.failed) for one in runs)),
            mean_text(runs, family.error.name),
            *(format_change(family.change(label, best, metric), metric) or NOTHING for metric in shown),
        ]
        for label, runs in family.runs.items()
    ]
    yield Labelled(f"{family.name}.", family.about)
    header = ["fitter", "cases", "failed", family.error.name, *(f"{metric.name} ratio" for metric in shown)]
    caption = f"The mean with its standard error, and ratios to {best} on the same cases, with 95% intervals."
    yield Table(f"{family.domain}-{family.name}", caption, header, rows)


def honesty(name: str, domain: str, results: Sequence[Results]) -> Iterator[Block]:
    """Each study by itself, since a mean would hide the worst."""
    if not (banded := [one for one in results if "coverage_95" in one.metrics and one.fitter != YARDSTICK]):
        return
    for label, runs in _by_fitter(banded).items():
        yield Labelled(
            label, _coverage_in_words({one.study: one.summary("coverage_95").mean for one in runs})
        )
    figure = plot_rows(
        _points(banded, "coverage_95"), domain, "share inside the 95% band", logarithmic=False, band=HONEST
    )
    caption = (
        "Mean coverage, with bars of two standard errors. Honest bands lie in the grey; to its left they are too"
        " narrow, and to its right too wide."
    )
    yield Picture.of(f"{name}-coverage", caption, figure)
    yield _by_study(f"{name}-coverage", "Mean coverage_95, with its standard error.", banded, "coverage_95")


def _coverage_in_words(means: Mapping[str, float]) -> str:
    least, (low, high) = min(means, key=means.__getitem__), HONEST
    if len(means) == 1:
        return f"holds {means[least]:.1%} of the truth in its 95% band."
    inside = sum(low <= mean <= high for mean in means.values())
    return (
        f"holds {low:.0%} to {high:.0%} of the truth in its 95% band in {inside} of {len(means)} studies."
        f" The least is {means[least]:.1%}, in {least}, and the most {max(means.values()):.1%}."
    )


def _by_fitter(results: Sequence[Results]) -> dict[str, list[Results]]:
    return {
        label: [one for one in results if one.label == label] for label in sorted({r.label for r in results})
    }


def _points(results: Sequence[Results], metric: str) -> dict[str, dict[str, Point]]:
    points: dict[str, dict[str, Point]] = {}
    for one in results:
        summary = one.summary(metric)
        reach = np.nan_to_num(2 * summary.sem)
        point = Point(summary.mean, max(summary.mean - reach, summary.mean / 3), summary.mean + reach)
        points.setdefault(one.study.partition("/")[2], {})[one.label] = point
    return points


def _by_study(name: str, caption: str, results: Sequence[Results], metric: str) -> Table:
    cells = {(one.study, one.label): mean_text([one], metric) for one in results}
    fitters = list(_by_fitter(results))
    studies = dict.fromkeys(one.study for one in results)
    rows = [
        [study.partition("/")[2], *(cells.get((study, f), NOTHING) for f in fitters)] for study in studies
    ]
    return Table(name, caption, ["study", *fitters], rows)


def _error_figure(domain: str, results: Sequence[Results]) -> Picture:
    error = registry.metrics_of(results[0])[0].name
    caption = (
        f"Mean {error} in each study, with bars of two standard errors. Further left is better, and the scale is"
        " logarithmic. Hollow marks are oracles, and a mean far off the scale is written at its edge."
    )
    return Picture.of(
        f"{domain}-errors", caption, plot_rows(_points(results, error), domain, f"mean {error}")
    )


def _errors(domain: str, results: Sequence[Results]) -> Table:
    error = registry.metrics_of(results[0])[0].name
    return _by_study(f"{domain}-errors", f"Mean {error}, with its standard error.", results, error)


def _costs(domain: str, families: Sequence[StudyFamily]) -> Table:
    fitters = sorted({label for family in families for label in family.runs})

    def cell(runs: Sequence[Results]) -> str:
        seconds = float(np.median([one.cpu_s_per_case for one in runs])) if runs else np.nan
        return Number.of(f"{seconds:.2g}" if runs else NOTHING, seconds)

    rows = [[family.name, *(cell(family.runs.get(label, ())) for label in fitters)] for family in families]
    return Table(f"{domain}-cost", "The median CPU seconds of a fit.", ["data", *fitters], rows)


def _worst_cases(domain: str, results: Sequence[Results], evidence: Evidence) -> Iterator[Block]:
    plotter, error = registry.domain(domain), registry.metrics_of(results[0])[0].name
    for label, runs in _by_fitter(
        [one for one in results if not one.oracle and one.fitter != YARDSTICK]
    ).items():
        # Against its study's median, since the studies' scales differ.
        excess = [np.nan_to_num(one.values(error) / one.summary(error).median) for one in runs]
        one, ratios = max(zip(runs, excess, strict=True), key=lambda pair: pair[1].max())
        index = int(ratios.argmax())
        text = f"case {index} of {one.study}, where {error} is {one.values(error)[index]:.3g},"
        yield Labelled(label, f"does worst in {text} or {ratios[index]:.0f} times that study's median.")
        if isinstance(plotter, PlotsCases) and (fit := evidence.fit(one, index)):
            yield Picture.of(
                f"{domain}-worst-{label}", f"That case, as {label} fits it.", plotter.plot_case(*fit)
            )
        options = {"fitter": one.fitter, "case": index, "seed": one.seed or None}
        yield Code("To draw it yourself", Command(["fitgate", "show", one.study], options)())
