"""The first page: which fitter, by how much, on what kind of data."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmark_suite.core.document import NOTHING, Block, Labelled, Link, Section, Table
from benchmark_suite.core.results import mean_text
from benchmark_suite.judging.paired import format_change
from benchmark_suite.report.render import Page

from .editorial import Editorial
from .families import YARDSTICK, StudyFamily


def overview(editorial: Editorial, families: Sequence[StudyFamily], pages: Sequence[Page]) -> Page:
    contested = [family for family in families if family.rivals]
    headlines = [family for family in contested if family.headline]
    lead: list[Block] = [Labelled(f"{family.name}:", _answer(family)) for family in headlines]
    sections = [Section("Every kind of data", [*editorial.introduction, *_tables(contested)])]
    if editorial.cautions:
        sections.append(Section("Read with care", editorial.cautions))
    if editorial.advice:
        rows = [[advice.task, advice.fitter, advice.why] for advice in editorial.advice]
        sections.append(
            Section("Which to use", [Table("advice", "Fitters by task.", ["for", "use", "because"], rows)])
        )
    links = [Link(page.title, f"{page.name}.html") for page in pages]
    links += [Link(link.title, link.address, link.text) for link in editorial.link]
    return Page(
        editorial.title, lead, [*sections, Section("The rest of the report", links)], "index", "Overview"
    )


def _answer(family: StudyFamily) -> str:
    best, *others = family.rivals
    change = family.change(best, others[0]) if others else None
    if change is None:
        return f"{best} has a mean {family.error.name} of {mean_text(family.runs[best], family.error.name)}."
    if change.interval[1] >= 0:
        return f"{best} and {others[0]} are level, within the noise."
    leads = family.leads(best, others[0])
    where = f" It leads in {sum(leads)} of {len(leads)} studies." if len(leads) > 1 else ""
    return (
        f"{best} has {np.exp(-change.effect):.1f} times less error than {others[0]}, the best rival.{where}"
    )


def _tables(families: Sequence[StudyFamily]) -> Iterator[Table]:
    for domain in dict.fromkeys(family.domain for family in families):
        own = sorted((f for f in families if f.domain == domain), key=lambda family: not family.headline)
        oracles = any(family.best_oracle for family in own)
        header = [
            "data",
            "best",
            "next best",
            "ratio to that",
            f"ratio to {YARDSTICK}",
            "ratio to the best oracle",
        ]
        rows = []
        for family in own:
            best, second, *_ = [*family.rivals, NOTHING]
            others = [second, YARDSTICK, family.best_oracle][: 2 + oracles]
            ratios = [format_change(family.change(best, other), family.error) or NOTHING for other in others]
            coverage = mean_text(family.runs[best], "coverage_95")
            rows.append([family.name, best, second, *ratios, coverage])
        errors = " or ".join(dict.fromkeys(family.error.name for family in own))
        caption = (
            f"{domain.capitalize()}: the best fitter's {errors} as a ratio to others' (the geometric mean over"
            " the same cases, with its 95% interval), and how much of the truth its 95% band holds."
            " The data that it was least tuned to come first."
        )
        yield Table(f"{domain}-overview", caption, [*header[: 5 + oracles], "coverage_95"], rows)
