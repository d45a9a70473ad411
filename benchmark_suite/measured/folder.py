"""The folder that a fit of real measurements fills."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from benchmark_suite.files.output import OutputFolder

SUMMARY = "summary.txt"


class FitFolder(OutputFolder):
    """Make it before fitting, since it refuses a folder in which a user's file is in the way.

    Args:
        tables: the names of the files that each fitter gets, with `{}` for its suffix.
        shared: the names of further files.
        kind: the command that fills it, which also names the plot.
    """

    def __init__(
        self,
        path: Path,
        fitters: Iterable[str],
        tables: Collection[str],
        shared: Collection[str] = (),
        inputs: Collection[Path] = (),
        kind: str = "fit",
    ) -> None:
        self.suffixes, self._plot = _suffixes(fitters), f"{kind}.png"
        names = [table.format(suffix) for table in tables for suffix in self.suffixes.values()]
        super().__init__(path, kind, [SUMMARY, self._plot, *shared, *names], inputs)

    def conclude(self, draft: Path, lines: Sequence[str], figure: Figure) -> None:
        figure.savefig(draft / self._plot, dpi=100)
        (draft / SUMMARY).write_text("\n".join([*lines, ""]), encoding="utf-8")


def _suffixes(fitters: Iterable[str]) -> dict[str, str]:
    """The first fitter's tables have plain names, and the others' are named for their fitter."""
    suffixes: dict[str, str] = {}
    for place, name in enumerate(fitters):
        suffix = "-" + re.sub(r"[^\w.=-]+", "_", name).strip("_") if place else ""
        taken = suffix.lower() in map(str.lower, suffixes.values())
        suffixes[name] = f"{suffix}-{place + 1}" if taken else suffix
    return suffixes
