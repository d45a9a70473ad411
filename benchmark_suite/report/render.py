"""A report as files: Markdown, one HTML page, JSON, and its figures and tables."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchmark_suite.core.document import Picture, Section, Table
from benchmark_suite.files.output import OutputFolder

from . import markup

FORMAT = 1
FOLDED_ROWS = 30
INDEX = "report.json"
NAMES = (INDEX, "README.md", "index.html", "figures/*.png", "tables/*.csv", "tables/*.tex")


@dataclass(frozen=True)
class Report:
    """`lead` is the first screen. A published report links its figures; any other page embeds them."""

    title: str
    lead: Sequence[str | Table | Picture]
    chapters: Mapping[str, Sequence[Section]]
    data: Mapping[str, Any]
    published: bool = False

    @property
    def blocks(self) -> list[str | Table | Picture]:
        sections = [section for chapter in self.chapters.values() for section in chapter]
        return [*self.lead, *(block for section in sections for block in section.blocks)]


def report_folder(path: Path, kind: str) -> OutputFolder:
    """A report of format 1 lists its files in its JSON, whether or not a manifest does."""
    listed = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        index = json.loads((path / INDEX).read_bytes())
        if index["format"] == 1 and {"README.md", "index.html"} <= set(index["files"]):
            listed = [INDEX, *(name for name in index["files"] if any(fnmatch(name, glob) for glob in NAMES))]
    return OutputFolder(path, kind, NAMES, listed=listed)


def write(report: Report, folder: OutputFolder) -> None:
    files = {"README.md": _markdown(report).encode(), "index.html": _html(report).encode()}
    for block in report.blocks:
        if isinstance(block, Picture):
            files[_figure_path(block)] = block.png
        elif isinstance(block, Table):
            files[_table_path(block, "csv")] = markup.spreadsheet(block).encode("utf-8-sig")
            files[_table_path(block, "tex")] = markup.latex(block).encode()
    index = markup.strict_json({"format": FORMAT, **report.data, "files": sorted(files)})
    folder.write({INDEX: index.encode(), **files})


def markdown_blocks(blocks: Sequence[str | Table | Picture], links: bool = True) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, str):
            yield markup.markdown_text(block)
        elif isinstance(block, Picture):
            yield f"![{_anchor(block.name)}]({_figure_path(block)})\n\n{markup.markdown_text(block.caption)}"
        else:
            exports = f" [CSV]({_table_path(block, 'csv')}) · [LaTeX]({_table_path(block, 'tex')})"
            yield markup.markdown_text(block.caption) + (exports if links else "")
            table = markup.markdown(block)
            folded = f"<details><summary>{len(block.rows)} rows</summary>\n\n{table}\n\n</details>"
            yield folded if len(block.rows) > FOLDED_ROWS else table


def _markdown(report: Report) -> str:
    contents = " · ".join(f"[{markup.markdown_text(title)}](#{_anchor(title)})" for title in report.chapters)
    parts = [f"# {markup.markdown_text(report.title)}", *markdown_blocks(report.lead), contents]
    for title, sections in report.chapters.items():
        parts.append(f"## {markup.markdown_text(title)}")
        for section in sections:
            parts += [f"### {markup.markdown_text(section.title)}"] if section.title else []
            parts += markdown_blocks(section.blocks)
    return "\n\n".join(parts) + "\n"


def _html(report: Report) -> str:
    def source(picture: Picture) -> str:
        return (
            _figure_path(picture)
            if report.published
            else f"data:image/png;base64,{b64encode(picture.png).decode()}"
        )

    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    template = environment.get_template("page.html")
    return template.render(report=report, source=source, anchor=_anchor, table_path=_table_path)


def _anchor(title: str) -> str:
    return re.sub(r"[^\w.-]+", "-", title.lower(), flags=re.ASCII).strip("-.")


def _figure_path(picture: Picture) -> str:
    return f"figures/{_anchor(picture.name)}.png"


def _table_path(table: Table, suffix: str) -> str:
    return f"tables/{_anchor(table.name)}.{suffix}"
