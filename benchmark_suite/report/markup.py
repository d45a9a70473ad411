"""Tables and plain text in each output format. Whatever a string holds, it stays text."""

import csv
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from io import StringIO
from typing import Any

from tabulate import tabulate

from benchmark_suite.core.document import Table

MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)|^[#=+-](?!\d)|__+")
LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.\s±e+-]*$))")
LATEX_SYMBOLS = {
    "±": r"\pm",
    "×": r"\times",
    "→": r"\to",
    "≤": r"\le",
    "≥": r"\ge",
    "−": "-",
    "²": "^2",
    "⟨": r"\langle",
    "⟩": r"\rangle",
}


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
    out = StringIO()
    rows = (
        [f"'{cell}" if FORMULA.match(cell) else cell for cell in row] for row in [table.header, *table.rows]
    )
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def latex(table: Table) -> str:
    """For pdflatex with the booktabs package."""
    return (
        re.sub(r"[^\x00-\x7f]", _latex_symbol, re.sub(" +", " ", _tabulate(table, "latex_booktabs"))) + "\n"
    )


def strict_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: a number that is not finite becomes null."""

    def finite(item: Any) -> Any:
        if isinstance(item, Mapping):
            return {key: finite(part) for key, part in item.items()}
        if isinstance(item, list | tuple):
            return list(map(finite, item))
        return None if isinstance(item, float) and not math.isfinite(item) else item

    return json.dumps(finite(value), indent=indent) + "\n"


def _latex_symbol(match: re.Match[str]) -> str:
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(match[0], "")):
        name = greek[2].lower().replace("lamda", "lambda")
        return f"$\\{name if greek[1] == 'SMALL' else name.title()}$"
    return f"${LATEX_SYMBOLS[match[0]]}$" if match[0] in LATEX_SYMBOLS else match[0]


def _tabulate(table: Table, style: str) -> str:
    return tabulate(table.rows, list(table.header), style, disable_numparse=True)
