"""The page on real measurements: predictions of withheld points, and fits."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from benchmark_suite.core.document import Block, Labelled, Link, Picture, Section, Table
from benchmark_suite.core.errors import InputError
from benchmark_suite.report.render import Page

from .accuracy import comparison, honesty
from .editorial import Editorial, RealFit
from .families import StudyFamily


def real_page(folder: Path, editorial: Editorial, families: Sequence[StudyFamily]) -> Page | None:
    withheld = [family for family in families if family.withheld]
    sections = []
    for domain in dict.fromkeys(family.domain for family in withheld):
        own = [family for family in withheld if family.domain == domain]
        blocks = [block for family in own for block in comparison(family)]
        blocks += honesty(f"{domain}-withheld", domain, [one for family in own for one in family.results])
        sections.append(Section(f"{domain.capitalize()}: predicting withheld points", blocks))
    if agreement := [block for family in withheld for block in _agreement(family, families)]:
        sections.append(Section("Do the synthetic studies rank the fitters as real data do?", agreement))
    for title in dict.fromkeys(fit.section for fit in editorial.real):
        fits = [fit for fit in editorial.real if fit.section == title]
        sections.append(Section(title, [picture for fit in fits for picture in _pictures(folder, fit)]))
    lead: list[Block] = [Link(link.title, link.address, link.text) for link in editorial.link]
    if withheld:
        lead.insert(
            0, "Real data have no known truth, so each fitter gets a part of them and must predict the rest."
        )
    return Page("Real measurements", lead, sections, "real", "Real data") if sections else None


def _agreement(real: StudyFamily, families: Sequence[StudyFamily]) -> Iterator[Block]:
    """Only pairs of fitters that the real data tell apart can be ranked rightly or wrongly."""
    decided = [
        (better, worse)
        for better, worse in combinations(real.runs, 2)
        if (change := real.change(better, worse)) and change.interval[1] < 0
    ]
    rows, agreed, asked = [], 0, 0
    for family in (f for f in families if f.domain == real.domain and not f.withheld):
        order = [label for label in family.runs if label in real.runs]
        pairs = [order.index(a) < order.index(b) for a, b in decided if a in order and b in order]
        if pairs:
            agreed, asked = agreed + sum(pairs), asked + len(pairs)
            rows.append([family.name, ", ".join(order), f"{sum(pairs)} of {len(pairs)}"])
    if rows:
        order_text = ", ".join(real.runs)
        yield Labelled(
            f"{real.name}:",
            f"the order is {order_text}. The synthetic studies agree in {agreed} of {asked} pairs.",
        )
        caption = (
            "The fitters, the best first, and how many of the pairs that real data tell apart are so ordered."
        )
        yield Table(f"agreement-{real.name}", caption, ["synthetic data", "order", "pairs that agree"], rows)


def _pictures(folder: Path, fit: RealFit) -> Iterator[Picture]:
    for name, caption in {"fit.png": fit.caption, **fit.more}.items():
        if not (plot := folder / fit.folder / name).is_file():
            raise InputError(f"{folder / 'report.toml'}: real: there is no {plot}")
        yield Picture("-".join([*fit.folder.parts, plot.stem]), caption, plot.read_bytes())
