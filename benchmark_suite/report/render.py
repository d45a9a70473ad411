"""A report as files: static HTML pages with no outside requests, Markdown, JSON, and its figures and tables."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchmark_suite.core.document import Block, Code, Labelled, Link, Picture, Section, Table
from benchmark_suite.files.output import OutputFolder
from benchmark_suite.judging.verdict import State

from . import markup
from .latex import latex

FORMAT = 1
FOLDED_ROWS = 16
INDEX = "report.json"
NAMES = (INDEX, "README.md", "index.html", "figures/*.png", "tables/*.csv", "tables/*.tex")


class Term(NamedTuple):
    """An entry of the glossary. Every cell or heading that is its name links to it."""

    group: str
    name: str
    meaning: str


@dataclass(frozen=True)
class Page:
    """`lead` is the first screen, and `short` the page's name in the menu."""

    title: str
    lead: Sequence[Block]
    sections: Sequence[Section] = ()
    name: str = "index"
    short: str = ""

    @property
    def blocks(self) -> list[Block]:
        return [*self.lead, *(block for section in self.sections for block in section.blocks)]


@dataclass(frozen=True)
class Site:
    """The glossary of `terms` closes the last page. A published site links its figures; any other embeds them."""

    pages: Sequence[Page]
    data: Mapping[str, Any]
    terms: Sequence[Term] = ()
    published: bool = False


def report_folder(path: Path, kind: str, pages: Sequence[str] = ()) -> OutputFolder:
    """A report of format 1 lists its files in its JSON, whether or not a manifest does."""
    listed = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        index = json.loads((path / INDEX).read_bytes())
        if index["format"] == 1 and {"README.md", "index.html"} <= set(index["files"]):
            listed = [INDEX, *(name for name in index["files"] if any(fnmatch(name, glob) for glob in NAMES))]
    names = [*NAMES, *(f"{page}.{suffix}" for page in pages for suffix in ("html", "md"))]
    return OutputFolder(path, kind, names, listed=listed)


def write(site: Site, folder: OutputFolder) -> None:
    files = {}
    for page in site.pages:
        files[f"{page.name}.html"] = _html(site, page).encode()
        files[_markdown_name(page.name)] = _markdown(site, page).encode()
        for block in page.blocks:
            if isinstance(block, Picture):
                files[_figure_path(block)] = block.png
            elif isinstance(block, Table):
                files[_table_path(block, "csv")] = markup.spreadsheet(block).encode("utf-8-sig")
                files[_table_path(block, "tex")] = latex(block).encode()
    index = markup.strict_json({"format": FORMAT, **site.data, "files": sorted(files)})
    folder.write({INDEX: index.encode(), **files})


def markdown_blocks(blocks: Sequence[Block], links: bool = True) -> Iterator[str]:
    """Without `links`, for a place that has none of the report's other files."""
    text = markup.markdown_text
    for block in blocks:
        match block:
            case Labelled(label, statement):
                yield f"**{text(label)}** {text(statement)}"
            case Code(purpose, command):
                yield f"{text(purpose)}:\n\n" + "\n".join(f"    {line}" for line in command.splitlines())
            case Link(title, address, about):
                address = re.sub(r"^([\w-]+)\.html", lambda page: _markdown_name(page[1]), address)
                yield f"[{text(title)}]({address})" + (f": {text(about)}" if about else "")
            case Picture() if links:
                yield f"![{_anchor(block.name)}]({_figure_path(block)})\n\n{text(block.caption)}"
            case Table():
                exports = f" [CSV]({_table_path(block, 'csv')}) · [LaTeX]({_table_path(block, 'tex')})"
                yield text(block.caption) + (exports if links else "")
                table = markup.markdown(block)
                folded = f"<details><summary>{len(block.rows)} rows</summary>\n\n{table}\n\n</details>"
                yield folded if len(block.rows) > FOLDED_ROWS else table
            case str():
                yield text(block)


def _markdown(site: Site, page: Page) -> str:
    text = markup.markdown_text
    parts = [f"# {text(page.title)}", *markdown_blocks(page.lead)]
    if len(site.pages) > 1:
        parts.insert(
            0, " · ".join(f"[{text(other.short)}]({_markdown_name(other.name)})" for other in site.pages)
        )
    for section in page.sections:
        parts += [f"## {text(section.title)}", *markdown_blocks(section.blocks)]
    terms = site.terms if page is site.pages[-1] else ()
    for group in sorted({term.group for term in terms}):
        entries = (f"- **{text(term.name)}**: {text(term.meaning)}" for term in terms if term.group == group)
        parts += [f"## {text(group)}", "\n".join(entries)]
    return "\n\n".join(parts) + "\n"


def _html(site: Site, page: Page) -> str:
    def source(picture: Picture) -> str:
        return (
            _figure_path(picture)
            if site.published
            else f"data:image/png;base64,{b64encode(picture.png).decode()}"
        )

    # Tables may leave out a study's domain.
    terms = {
        name: term for term in site.terms for name in (term.name.partition("/")[2] or term.name, term.name)
    }
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("page.html").render(
        site=site,
        page=page,
        source=source,
        anchor=_anchor,
        table_path=_table_path,
        kind_of=lambda block: type(block).__name__,
        define=lambda text: terms.get(text.removesuffix(" (oracle)")),
        glossary=f"{site.pages[-1].name}.html" if page is not site.pages[-1] else "",
        states=list(State),
        folded_rows=FOLDED_ROWS,
    )


def _markdown_name(page: str) -> str:
    return "README.md" if page == "index" else f"{page}.md"


def _anchor(title: str) -> str:
    return re.sub(r"[^\w.-]+", "-", title.lower(), flags=re.ASCII).strip("-.")[:120]


def _figure_path(picture: Picture) -> str:
    return f"figures/{_anchor(picture.name)}.png"


def _table_path(table: Table, suffix: str) -> str:
    return f"tables/{_anchor(table.name)}.{suffix}"
