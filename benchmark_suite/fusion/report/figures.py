"""Figures of single fits."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.document import PALETTE, colour_of
from benchmark_suite.fusion.data import BarrierEstimate, BarrierTruth, FusionData, WithheldPoints
from benchmark_suite.fusion.inference.views import (
    BANDS,
    Marks,
    View,
    distribution_view,
    log_slope_view,
    s_factor_view,
    value_view,
)
from benchmark_suite.fusion.physics.systematics import CollidingNuclei

MARKERS = "os^vD<>ph*"  # of the data sets
Estimates = Mapping[str, BarrierEstimate]


def plot_fits(
    data: FusionData, estimates: Estimates, truth: BarrierTruth | WithheldPoints | None = None
) -> Figure:
    """The excitation function with its residuals, beside the barrier distributions."""
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    axes = figure.subplot_mosaic("sd\nrd", height_ratios=(3, 1), width_ratios=(2, 3))
    _draw_fits(axes, data, estimates, truth)
    return figure


def plot_measurement(
    data: FusionData, estimates: Estimates, system: CollidingNuclei | None, title: str
) -> Figure:
    """As `plot_fits`, and for fusion the logarithmic slope and the S factor below."""
    if data.quasi_elastic:
        figure = plot_fits(data, estimates)
    else:
        figure = Figure(figsize=(11, 8), layout="constrained")
        axes = figure.subplot_mosaic("sd\nrd\nlf", height_ratios=(3, 1, 3))
        _draw_fits(axes, data, estimates, None)
        _draw(axes["l"], {name: log_slope_view(data, one, system) for name, one in estimates.items()}, data)
        if system:
            _draw(
                axes["f"], {name: s_factor_view(data, one, system) for name, one in estimates.items()}, data
            )
        else:
            axes["f"].text(0.5, 0.5, "The S factor needs the nuclei: give --system.", ha="center")
            axes["f"].set_axis_off()
    figure.suptitle(title, parse_math=False)
    return figure


def _draw_fits(
    axes: Mapping[str, Axes],
    data: FusionData,
    estimates: Estimates,
    truth: BarrierTruth | WithheldPoints | None,
) -> None:
    values = {name: value_view(data, estimate) for name, estimate in estimates.items()}
    _draw(axes["s"], values, data)
    if further := truth.further if isinstance(truth, BarrierTruth) else truth:
        axes["s"].errorbar(
            data.predict_at, further.cross_section, further.uncertainty, fmt="rx", label="withheld"
        )
        least, most = axes["s"].get_ylim()
        axes["s"].set_ylim(
            min(least, further.cross_section.min() / 3), max(most, further.cross_section.max() * 2)
        )
        axes["s"].legend(fontsize="small")
    axes["r"].sharex(axes["s"])
    axes["r"].set(xlabel=axes["s"].get_xlabel(), ylabel="residual/error\n(grey: ±1)")
    axes["r"].axhspan(-1, 1, color="0.9")
    axes["s"].set_xlabel("")
    axes["s"].tick_params(labelbottom=False)
    for (name, estimate), colour in zip(estimates.items(), colours_of(estimates), strict=True):
        if estimate.cross_section is not None:
            pulls = (data.cross_section - estimate.cross_section) / data.uncertainty
            axes["r"].plot(data.energy, pulls, ".", color=colour, label=name)

    views = {name: distribution_view(data, estimate) for name, estimate in estimates.items()}
    key = _draw(axes["d"], views, data, keyed=False)
    if isinstance(truth, BarrierTruth):
        (key["truth"],) = axes["d"].plot(data.grid, truth.distribution, "k--", linewidth=1.2, zorder=6)
        axes["d"].set_ylim(-0.5 * truth.distribution.max(), 1.6 * truth.distribution.max())
    axes["d"].axhline(0, color="0.7", linewidth=0.6, zorder=0)
    for level, opacity in zip(BANDS, (0.36, 0.2), strict=True):
        key[f"{level}% band"] = Patch(color=colours_of(estimates)[0], alpha=opacity, linewidth=0)
    _legend(axes["d"], key)


def _draw(axes: Axes, views: Mapping[str, View], data: FusionData, keyed: bool = True) -> dict[str, Any]:
    """The points, and each fitter's curve with its 68% band; the first has its 95% band too. Returns the key."""
    first = next(iter(views.values()))
    key, curves = _draw_points(axes, first.points, data), {}
    for place, ((name, view), colour) in enumerate(zip(views.items(), colours_of(views), strict=True)):
        if not (curve := view.curve):
            continue
        (curves[name],) = axes.plot(curve.energy, curve.median, color=colour, zorder=5 - place / 100)
        for level, edges in curve.bands.items():
            if place == 0 or level == BANDS[0]:
                axes.fill_between(curve.energy, *edges, color=colour, alpha=0.2, linewidth=0)
    if first.guide:
        (key[first.guide.name],) = axes.plot(first.guide.energy, first.guide.value, "k:", linewidth=1)
    # Noise far above the barrier can dwarf the peak, so the scale comes from the best determined estimate.
    limits: Floats = min((view.limits for view in views.values()), key=np.ptp)
    axes.set(
        yscale="log" if first.logarithmic else "linear",
        ylim=limits,
        xlabel=first.x_label,
        ylabel=first.y_label,
    )
    if keyed:
        _legend(axes, key)
    return key | curves


def _draw_points(axes: Axes, points: Marks, data: FusionData) -> dict[str, Any]:
    """Measured points of several data sets get a marker for each. Returns the key."""
    style: dict[str, Any] = {"color": "k" if points.is_data else "0.45", "linewidth": 0.7}
    groups: dict[str, Any]
    if points.is_data and len(data.calibrations) > 1:
        groups = {f"data set {index + 1}": data.data_set == index for index in range(len(data.calibrations))}
        style |= {"markersize": 4, "fillstyle": "none"}
    else:
        groups = {points.name: slice(None)}
        style |= {"markersize": 2.5, "fillstyle": "full"}
    return {
        name: axes.errorbar(points.energy[own], points.value[own], points.error[own], fmt=marker, **style)
        for (name, own), marker in zip(groups.items(), cycle(MARKERS))
    }


def _legend(axes: Axes, key: Mapping[str, Any]) -> None:
    for text in axes.legend(list(key.values()), list(key), fontsize="small").get_texts():
        text.set_parse_math(False)


def colours_of(fitters: Iterable[str]) -> list[str]:
    """Each fitter's own, unless an earlier one has it."""
    colours: list[str] = []
    for name in fitters:
        free = (colour for colour in (colour_of(name, "fusion"), *PALETTE) if colour not in colours)
        colours.append(next(free, PALETTE[0]))
    return colours
