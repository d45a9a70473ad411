"""What has moved in the baselines, when, and why."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.document import Block, Labelled, Section, Table
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results
from benchmark_suite.judging.checks import SHIFT_MARGIN
from benchmark_suite.judging.gate import drift_note
from benchmark_suite.judging.paired import Change, format_change, loss_change
from benchmark_suite.report.render import Page
from benchmark_suite.store import scorefile
from benchmark_suite.store.provenance import git

TITLE = "History: what moved in the baselines, when and why"


class Move(NamedTuple):
    """One baseline in one commit. `change` is that of its ranking error, and None for a new one."""

    results: Results
    change: Change | None


def history_page(folder: Path) -> Page:
    listing = ["--reverse", "--relative", "--name-only", "--diff-filter=d", "--no-renames"]
    try:
        log = git("log", *listing, "--format=%x00%h%x01%as%x01%s%x01%b%x01", "--", "*.csv", folder=folder)
    except InputError:
        return Page(TITLE, ["The baselines are not in a git repository."], name="history", short="History")
    latest: dict[str, Results] = {}
    sections = []
    for entry in log.split("\0")[1:]:
        commit, date, subject, why, files = entry.split("\1")
        moves = [
            move for file in filter(None, files.splitlines()) for move in _move(folder, commit, file, latest)
        ]
        blocks: list[Block] = [why.strip() or "The commit gives no reason.", *_summaries(commit, moves)]
        sections.append(Section(f"{date}, {commit}: {subject}", blocks))
    lead: list[Block] = [
        "Each commit that changed a baseline, the latest first. Ratios are new over old, on the same cases."
    ]
    lead += [
        Labelled(f"{r.fitter} on {r.study}:", note)
        for r in latest.values()
        if (note := drift_note(r, SHIFT_MARGIN))
    ]
    return Page(TITLE, lead, sections[::-1], "history", "History")


def _move(folder: Path, commit: str, file: str, latest: dict[str, Results]) -> Iterator[Move]:
    try:
        new = scorefile.loads(git("show", f"{commit}:./{file}", folder=folder), file)
        error = registry.metrics_of(new)[0]
    except InputError:  # a damaged file, or a domain that is not installed
        return
    old, latest[file] = latest.get(file), new
    yield Move(new, loss_change(old, new, error) if old else None)


def _summaries(commit: str, moves: list[Move]) -> Iterator[Block]:
    """A line for each fitter, and a row only for what has really moved."""
    by_fitter: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    rows = []
    for results, change in moves:
        moved = change is not None and abs(change.effect) > SHIFT_MARGIN / 5
        word = (
            "new"
            if change is None
            else "unchanged"
            if not moved
            else "worse"
            if change.effect > 0
            else "better"
        )
        by_fitter[f"{results.label} ({results.domain})"][word] += 1
        if moved:
            error = registry.metrics_of(results)[0]
            rows.append([results.study, results.label, word, error.name, format_change(change, error)])
    for fitter, counts in by_fitter.items():
        yield Labelled(f"{fitter}:", ", ".join(f"{count} {word}" for word, count in counts.items()) + ".")
    if rows:
        rows.sort(key=lambda row: -abs(np.log(getattr(row[-1], "numbers", {"": 1})[""])))
        header = ["study", "fitter", "became", "in", "ratio"]
        yield Table(
            f"history-{commit}", "The baselines that moved by more than 1%, the furthest first.", header, rows
        )
