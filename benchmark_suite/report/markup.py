"""Tables and plain text in each output format. Whatever a string holds, it stays text."""

import csv
import json
import math
import re
from collections.abc import Mapping
from io import StringIO
from typing import Any

from tabulate import tabulate

from benchmark_suite.core.document import NOTHING, Number, Table

MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)|^[#=+-](?!\d)|__+")
LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.\s±e+-]*$))")


def plain(table: Table) -> str:
    return _tabulate(table, "simple")


def markdown_text(text: str) -> str:
    escaped = MARKDOWN_SPECIAL.sub(lambda match: "".join(f"\\{c}" for c in match[0]), " ".join(text.split()))
    return LIST_NUMBER.sub(r"\1\\\2", escaped)


def markdown(table: Table) -> str:
    rows = [[markdown_text(cell) for cell in row] for row in [table.header, *table.rows]]
    # Padding helps nobody in a rendered page, and one long cell would multiply the file's size.
    return re.sub(r"(?<= ) +|(?<=---)-+(?=\|)", "", _tabulate(Table("", "", rows[0], rows[1:]), "github"))


def spreadsheet(table: Table) -> str:
    """Each number gets a column of its own, so that `3.98 ± 0.39` can be plotted."""
    columns = []
    for place, name in enumerate(table.header):
        cells = [row[place] for row in table.rows]
        if all(isinstance(cell, Number) or cell in ("", NOTHING) for cell in cells):
            numbers = [getattr(cell, "numbers", {}) for cell in cells]
            for part in dict.fromkeys(["", *(part for each in numbers for part in each)]):
                values = [each.get(part, math.nan) for each in numbers]
                columns.append(
                    [f"{name} {part}".strip(), *(f"{v:.6g}" if math.isfinite(v) else "" for v in values)]
                )
        else:
            columns.append([name, *("" if cell == NOTHING else cell for cell in cells)])
    out = StringIO()
    rows = (
        [f"'{cell}" if FORMULA.match(cell) else cell for cell in row] for row in zip(*columns, strict=True)
    )
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def strict_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: a number that is not finite becomes null."""

    def finite(item: Any) -> Any:
        if isinstance(item, Mapping):
            return {key: finite(part) for key, part in item.items()}
        if isinstance(item, list | tuple):
            return list(map(finite, item))
        return None if isinstance(item, float) and not math.isfinite(item) else item

    return json.dumps(finite(value), indent=indent) + "\n"


def _tabulate(table: Table, style: str) -> str:
    return tabulate(table.rows, list(table.header), style, disable_numparse=True)
