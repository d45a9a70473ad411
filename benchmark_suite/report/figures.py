"""Figures of scores, for any domain. They are narrow, so that a phone can show them."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmark_suite.core.document import NO_DATA_COLOUR, PALETTE, colour_of
from benchmark_suite.judging.damage import FAR_WORSE
from benchmark_suite.judging.paired import Pairs

# One for each colour, for those who see none.
MARKERS = dict(zip([*PALETTE, NO_DATA_COLOUR], cycle("osD^vP*Xh"), strict=False))
OFF_THE_SCALE = 100  # times the value that nine in ten lie below


class Point(NamedTuple):
    """A value with the ends of its interval."""

    value: float
    low: float
    high: float


def plot_rows(
    points: Mapping[str, Mapping[str, Point]],
    domain: str,
    label: str,
    *,
    logarithmic: bool = True,
    band: tuple[float, float] | None = None,
) -> Figure:
    """A row for each key of `points`, with a mark for each fitter. `band` is shaded, or a line if it has no width."""
    fitters = sorted({fitter for row in points.values() for fitter in row})
    figure = Figure(figsize=(7, 1.1 + 0.1 * len(fitters) + len(points) * 0.33), layout="constrained")
    axes = figure.subplots()
    edge = OFF_THE_SCALE * np.nanquantile(
        [point.value for row in points.values() for point in row.values()], 0.9
    )
    for place, fitter in enumerate(fitters):
        rows, marks = zip(
            *((i, row[fitter]) for i, row in enumerate(points.values()) if fitter in row), strict=True
        )
        value, low, high = np.array(marks).T
        height = np.array(rows) + 0.5 * ((place + 0.5) / len(fitters) - 0.5)
        colour = colour_of(fitter, domain)
        shown, face = value <= edge, "white" if fitter.endswith("(oracle)") else colour
        axes.hlines(height[shown], low[shown], high[shown], colour, linewidth=1.2)
        axes.plot(value[shown], height[shown], MARKERS[colour], color=colour, ms=5, label=fitter, mfc=face)
        for far, row in zip(value[~shown], height[~shown], strict=True):
            axes.text(
                1,
                row,
                f"{far:.1g} →",
                color=colour,
                size=8,
                ha="right",
                va="center",
                transform=axes.get_yaxis_transform(),
            )
    if band:
        axes.axvspan(*band, facecolor="0.9", edgecolor="0.6" if band[0] == band[1] else "none", zorder=0)
    axes.set_yticks(range(len(points)), list(points), parse_math=False)
    axes.set_yticks(np.arange(len(points) - 1) + 0.5, minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y", which="minor", color="0.92")
    axes.set_ylim(len(points) - 0.5, -0.5)
    axes.set_xlabel(label, parse_math=False)
    if logarithmic:
        axes.set_xscale("log")
        _plain_ticks(axes, "x")
    for text in figure.legend(loc="outside upper center", ncols=3, frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def plot_old_against_new(losses: Sequence[Pairs]) -> Figure:
    figure = Figure(figsize=(3.1 * len(losses) + 0.3, 3.3), layout="constrained")
    for axes, pairs in zip(figure.subplots(1, len(losses), squeeze=False)[0], losses, strict=True):
        both, worst = np.concatenate([pairs.old, pairs.new]), pairs.harm.argmax()
        axes.plot(*2 * [(both.min(), both.max())], color="0.6", linewidth=0.8)
        axes.scatter(pairs.old, pairs.new, s=12, c=np.where(pairs.harm > FAR_WORSE, "#b3261e", "#0072b2"))
        axes.annotate(
            pairs.cases[worst], (pairs.old[worst], pairs.new[worst]), (4, -3), textcoords="offset points"
        )
        if both.min() > 0 and not pairs.metric.log_score:
            axes.set(xscale="log", yscale="log")
            _plain_ticks(axes, "xy")
        axes.set(xlabel="old", ylabel="new")
        axes.set_title(pairs.metric.name, parse_math=False)
    return figure


def _plain_ticks(axes: Axes, which: str) -> None:
    """1, 2, 5 and not powers of ten, where there is room."""
    for axis in (getattr(axes, f"{name}axis") for name in which):
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=8))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
