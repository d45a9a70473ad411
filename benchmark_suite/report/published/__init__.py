"""The published report: a small static site from a folder that holds `scores/` and, if wanted, `report.toml`."""

from collections.abc import Sequence
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.document import Section
from benchmark_suite.core.domain import WritesSections
from benchmark_suite.core.results import Evidence, Results
from benchmark_suite.judging.tuning import Choice, Curve, Guides
from benchmark_suite.report import render, summaries, tuning
from benchmark_suite.report.archive import Archive
from benchmark_suite.report.glossary import glossary
from benchmark_suite.report.render import Page, Site
from benchmark_suite.running.queue import WorkQueue

from .accuracy import accuracy_page
from .editorial import Editorial
from .families import families_of
from .history import history_page
from .overview import overview
from .real import real_page


def publish(folder: Path, baselines: Path, queue: WorkQueue) -> None:
    editorial, archive = Editorial.read(folder / "report.toml"), Archive(folder / "scores", queue)
    domains, curves = summaries.by_domain(archive.results()), archive.curves()
    names = ["real", "history", "scores", "glossary", *domains, *(f"{domain}-details" for domain in domains)]
    out = render.report_folder(folder, "published report", names)
    results = [one for group in domains.values() for one in group]
    families = families_of(results, editorial.family)

    accuracy, details = [], []
    for domain in domains:
        if own := [family for family in families if family.domain == domain and not family.withheld]:
            evidence = Evidence(
                [one for family in own for one in family.results], archive.fit, published=True
            )
            accuracy.append(accuracy_page(domain, own, evidence))
            details.append(_details_page(domain, evidence, curves, editorial))
    optional = [real_page(folder, editorial, families), *details]
    pages = [*accuracy, *filter(None, optional), history_page(baselines), _scores_page(results, editorial)]
    pages.append(Page("What the names mean", [], name="glossary", short="Glossary"))
    terms = glossary(results, editorial.fitters, editorial.words)
    terms += [render.Term("Kinds of data", family.name, family.about) for family in families if family.about]
    data = {"results": [{**summaries.as_json(one), "overall": one.overall} for one in results]}
    render.write(Site([overview(editorial, families, pages), *pages], data, terms, published=True), out)


def _details_page(
    name: str, evidence: Evidence, curves: Sequence[Curve], editorial: Editorial
) -> Page | None:
    """The domain's own sections, and the sweeps of hyperparameters."""
    domain, error = registry.domain(name), registry.metrics_of(evidence.results[0])[0].name
    sections = list(domain.report(evidence)) if isinstance(domain, WritesSections) else []
    references = [one for one in evidence.results if one.fitter in Guides.of(name).reference_fitters]
    sweeps: dict[str, list[Curve]] = {}
    for curve in curves:
        if curve.study.startswith(f"{name}/"):
            sweeps.setdefault(repr((curve.fitter, curve.settings)), []).append(curve)
    for group in sweeps.values():
        validation = [curve for curve in group if curve.study in editorial.validation]
        if training := [curve for curve in group if curve.study not in editorial.validation]:
            sections.append(tuning.section(Choice(error, training, validation), references))
    if not sections:
        return None
    title = f"{name.capitalize()}: details, and the paper's figures beside ours"
    return Page(title, [], sections, f"{name}-details", f"{name.capitalize()} details")


def _scores_page(results: Sequence[Results], editorial: Editorial) -> Page:
    lead = (
        "Every gated score. The folder scores/ has those of each case, as CSV, and report.json every summary."
    )
    sections = [
        Section(name.capitalize(), summaries.leaderboards(group))
        for name, group in summaries.by_domain(results).items()
    ]
    sections.append(Section("Provenance and credit", [summaries.provenance(results), *editorial.credits]))
    return Page("All scores, and where they came from", [lead], sections, "scores", "All scores")
