"""The published report, from a folder that holds `scores/` and, if wanted, `report.toml`."""

from pathlib import Path

from pydantic import Field

from benchmark_suite.core import registry
from benchmark_suite.core.document import Picture, Section, Table
from benchmark_suite.core.domain import WritesSections
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Evidence
from benchmark_suite.files.config import Strict, read_toml, validate
from benchmark_suite.judging.tuning import Choice, Curve, Guides
from benchmark_suite.running.queue import WorkQueue

from . import history, render, summaries, tuning
from .archive import Archive
from .comparisons import Comparison


class Advice(Strict):
    task: str
    fitter: str
    why: str


class RealFit(Strict):
    """`folder` is what `fitgate fit` wrote, relative to the report."""

    folder: Path
    caption: str


class Editorial(Strict):
    """What a report says that no score can."""

    title: str = "fitgate benchmark"
    introduction: list[str] = Field(default_factory=list)
    advice: list[Advice] = Field(default_factory=list)
    validation: list[str] = Field(default_factory=list)  # studies that check a sweep's choice
    real: list[RealFit] = Field(default_factory=list)
    credits: list[str] = Field(default_factory=list)


def publish(folder: Path, baselines: Path, queue: WorkQueue) -> None:
    out = render.report_folder(folder, "published report")
    source = folder / "report.toml"
    editorial = validate(Editorial, read_toml(source) if source.exists() else {}, source)
    archive = Archive(folder / "scores", queue)
    results, curves = archive.results(), archive.curves()

    lead: list[str | Table | Picture] = list(editorial.introduction)
    if editorial.advice:
        rows = [[advice.task, advice.fitter, advice.why] for advice in editorial.advice]
        lead.append(Table("advice", "Which fitter to use for what.", ["for", "use", "because"], rows))
    chapters = {}
    domains = summaries.by_domain(results)
    for name, group in domains.items():
        domain, evidence = registry.domain(name), Evidence(group, archive.fit, published=True)
        comparison = Comparison(name, evidence)
        lead.append(comparison.overview())
        references = [one for one in group if one.fitter in Guides.of(name).reference_fitters]
        choices = _choices(
            [c for c in curves if c.study.startswith(f"{name}/")], domain.metrics[0].name, editorial
        )
        chapters[name.capitalize()] = [
            *comparison.sections(),
            *(domain.report(evidence) if isinstance(domain, WritesSections) else ()),
            *(tuning.section(choice, references) for choice in choices),
            comparison.worst_cases(),
        ]
    if editorial.real:
        chapters["Real data"] = [Section("", [_real_fit(folder, fit) for fit in editorial.real])]
    chapters["All scores"] = [
        Section(name.capitalize(), summaries.leaderboards(group)) for name, group in domains.items()
    ]
    chapters["History of the baselines"] = [history.section(baselines)]
    chapters["Provenance"] = [Section("", [summaries.provenance(results), *editorial.credits])]
    data = {"results": [{**summaries.as_json(one), "overall": one.overall} for one in results]}
    render.write(render.Report(editorial.title, lead, chapters, data, published=True), out)


def _choices(curves: list[Curve], metric: str, editorial: Editorial) -> list[Choice]:
    """One for each fitter and grid."""
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        groups.setdefault(repr((curve.fitter, curve.settings)), []).append(curve)
    return [
        Choice(metric, training, [curve for curve in group if curve.study in editorial.validation])
        for group in groups.values()
        if (training := [curve for curve in group if curve.study not in editorial.validation])
    ]


def _real_fit(folder: Path, fit: RealFit) -> Picture:
    plot = folder / fit.folder / "fit.png"
    if not plot.is_file():
        raise InputError(f"{folder / 'report.toml'}: real: there is no {plot}")
    return Picture("-".join(fit.folder.parts), fit.caption, plot.read_bytes())
