"""A table for pdflatex with the booktabs package, in as many parts as it takes to fit a page."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from benchmark_suite.core.document import Table

# In characters of \footnotesize, on the narrow page of LaTeX's `article`, with room for capitals.
PAGE_WIDTH, COLUMN_GAP, PAGE_LINES = 72, 3, 44
WIDEST_CELL, NARROWEST_HEADING = 28, 9

ESCAPED = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"},
    **{character: f"${character}$" for character in "<>|"},
    **{"[": "{[}", "*": "{*}"},  # after \\ they would be its options
}
SYMBOLS = {
    "±": r"\pm",
    "×": r"\times",
    "÷": r"\div",
    "→": r"\to",
    "≤": r"\le",
    "≥": r"\ge",
    "−": "-",
    "≈": r"\approx",
}
SYMBOLS |= {"⟨": r"\langle", "⟩": r"\rangle", "ħ": r"\hbar", "µ": r"\mu", "√": r"\surd", "·": r"\cdot"}

Lines = Sequence[str]  # of one cell


def latex(table: Table) -> str:
    """Long cells wrap, and each part repeats the heading and the columns that name a row."""
    rows = [[textwrap.wrap(cell, WIDEST_CELL) or [""] for cell in row] for row in table.rows]
    widths = [
        max((len(line) for row in rows for line in row[i]), default=0) for i in range(len(table.header))
    ]
    header = [
        _wrapped(name, max(width, NARROWEST_HEADING))
        for name, width in zip(table.header, widths, strict=True)
    ]
    widths = [max(width, *map(len, name)) + COLUMN_GAP for name, width in zip(header, widths, strict=True)]
    parts = [
        _tabular([[row[i] for i in columns] for row in [header, *page]])
        for columns in _column_groups(widths, _key_columns(table, widths))
        for page in _pages(rows)
    ]
    return "{\\footnotesize\n" + "\n\\par\\bigskip\n".join(parts) + "\n\\par}\n"


def _wrapped(name: str, width: int) -> Lines:
    return textwrap.wrap(
        name.replace("_", "_ ") if len(name) > width else name, width, break_long_words=False
    ) or [""]


def _key_columns(table: Table, widths: Sequence[int]) -> int:
    """One, or two if the first does not tell the rows apart and there is room."""
    repeats = len({row[0] for row in table.rows}) < len(table.rows)
    return 2 if repeats and sum(widths[:2]) + max(widths[2:], default=0) <= PAGE_WIDTH else 1


def _column_groups(widths: Sequence[int], keys: int) -> Iterator[list[int]]:
    group = list(range(min(keys, len(widths))))
    for column in range(keys, len(widths)):
        if len(group) > keys and sum(widths[i] for i in [*group, column]) > PAGE_WIDTH:
            yield group
            group = group[:keys]
        group = [*group, column]
    yield group


def _pages(rows: Sequence[Sequence[Lines]]) -> Iterator[list[Sequence[Lines]]]:
    page: list[Sequence[Lines]] = []
    for row in rows:
        if page and sum(max(map(len, each)) for each in [*page, row]) > PAGE_LINES:
            yield page
            page = []
        page.append(row)
    yield page


def _tabular(rows: Sequence[Sequence[Lines]]) -> str:
    header, *body = (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    start = f"\\noindent\\begin{{tabular}}{{@{{}}{'l' * len(rows[0])}@{{}}}}"
    return "\n".join([start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])


def _cell(lines: Lines) -> str:
    text = r"\\".join("".join(map(_character, line)) for line in lines).replace("$$", "")
    return text if len(lines) == 1 else f"\\begin{{tabular}}[t]{{@{{}}l@{{}}}}{text}\\end{{tabular}}"


def _character(character: str) -> str:
    name = unicodedata.name(character, "")
    if character in SYMBOLS:
        return f"${SYMBOLS[character]}{{}}$"
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = greek[2].lower().replace("lamda", "lambda")
        return f"$\\{letter if greek[1] == 'SMALL' else letter.title()}{{}}$"
    if name.startswith(("SUPERSCRIPT", "SUBSCRIPT")):
        return (
            f"${{}}{'^' if name.startswith('SUPER') else '_'}{{{unicodedata.normalize('NFKC', character)}}}$"
        )
    return ESCAPED.get(character, character)
