"""Figures of a user's own problem: one case, and the calibration of all."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.document import Picture, Section
from benchmark_suite.core.results import Evidence, pooled
from benchmark_suite.core.study import Case

from .metrics import Stated, statements

MOST_PANELS = 12
COLUMNS = 3
RANK_BINS = 10


def plot_case(case: Case[Any, Any], answer: Any) -> Figure:
    """The data, if they are a plain series, and each quantity's answer beside its truth."""
    stated = list(statements(answer, case.truth))[:MOST_PANELS]
    series = isinstance(case.data, np.ndarray) and case.data.ndim == 1 and case.data.dtype.kind in "iuf"
    figure, panels = _panels(len(stated) + series)
    if series:
        panels[0].plot(case.data, "k.")
        panels[0].set(title="data", xlabel="index")
    for axes, (name, statement, true) in zip(panels[series:], stated, strict=True):
        _draw_statement(axes, statement, true)
        axes.set_title(name, parse_math=False)
    panels[series].legend(fontsize="small")
    return figure


def sections(evidence: Evidence) -> Iterator[Section]:
    ranked = [(one, name) for one in evidence.results for name in one.metrics if name.endswith(".rank")]
    if not ranked:
        return
    figure, panels = _panels(min(len(ranked), MOST_PANELS))
    for axes, (one, name) in zip(panels, ranked, strict=False):
        ranks = pooled([one], name)
        expected = len(ranks) / RANK_BINS
        spread = 2 * np.sqrt(expected * (1 - 1 / RANK_BINS))
        axes.axhspan(max(expected - spread, 0), expected + spread, color="0.88")
        axes.hist(ranks, RANK_BINS, range=(0, 1), histtype="step", linewidth=1.5)
        axes.set_title(f"{one.study.partition('/')[2]}\n{one.fitter}", size="small", parse_math=False)
        axes.set_xlabel(f"rank of the true {name.removesuffix('.rank')}", parse_math=False)
        axes.set_ylabel("cases")
    caption = (
        "Simulation-based calibration: where the truth ranks among the draws. Honest uncertainties keep each bar"
        " in the grey band 19 times in 20. A U means that they are too small, a hump too large, and a slope a bias."
    )
    yield Section("Calibration", [Picture.of("problem-ranks", caption, figure)])


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns, rows = min(count, COLUMNS), -(-count // COLUMNS)
    figure = Figure(figsize=(max(3.4 * columns, 5), 3 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _draw_statement(axes: Axes, statement: Stated, true: Floats) -> None:
    if true.size == 1:
        if statement.draws is not None:
            axes.hist(statement.draws.ravel(), 30, density=True, alpha=0.35, label="stated distribution")
        axes.axvline(statement.value.item(), label="answer")
        axes.axvline(true.item(), color="k", linestyle="--", label="truth")
        axes.set_yticks([])
        return
    place = np.arange(true.size)
    if statement.draws is not None:
        lower, upper = np.quantile(statement.draws.reshape(-1, true.size), [0.025, 0.975], axis=0)
        axes.vlines(place, lower, upper, alpha=0.4, linewidth=3, label="95% interval")
    axes.plot(place, statement.value.ravel(), "o", markersize=3, label="answer")
    axes.plot(place, true.ravel(), "kx", label="truth")
    axes.set_xlabel("element")
