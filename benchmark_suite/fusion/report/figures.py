"""Figures of single fits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmark_suite.fusion.data import BarrierEstimate, BarrierTruth, FusionData
from benchmark_suite.fusion.physics.barrier import ThreePoint


def plot_fits(
    data: FusionData,
    estimates: Mapping[str, BarrierEstimate],
    truth: BarrierTruth | None = None,
    title: str = "",
) -> Figure:
    """The excitation function with its residuals, beside the barrier distributions."""
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    axes = figure.subplot_mosaic("sd\nrd", height_ratios=(3, 1), width_ratios=(2, 3), sharex=True)
    figure.suptitle(title, parse_math=False)
    axes["s"].errorbar(
        data.energy, data.cross_section, data.uncertainty, fmt="k.", markersize=4, linewidth=0.8
    )
    axes["s"].set(yscale="log", ylabel="σ (mb)")
    axes["r"].set(xlabel="E (MeV, centre of mass)", ylabel="residual/error")
    axes["r"].axhspan(-1, 1, color="0.9")
    for index, estimate in enumerate(estimates.values()):
        if estimate.cross_section is not None:
            axes["s"].plot(data.energy, estimate.cross_section, f"C{index}", linewidth=1)
            axes["r"].plot(
                data.energy, (data.cross_section - estimate.cross_section) / data.uncertainty, f"C{index}."
            )
    draw_distributions(axes["d"], data, estimates, truth)
    return figure


def draw_distributions(
    axes: Axes, data: FusionData, estimates: Mapping[str, BarrierEstimate], truth: BarrierTruth | None = None
) -> None:
    """Medians with their 68% and 95% bands over the three-point values, as in the paper's Fig. 4."""
    grid, points = data.grid, ThreePoint.of(data)
    marks = axes.errorbar(
        points.energy, points.value, points.uncertainty, fmt=".", color="0.45", linewidth=0.6
    )
    legend: dict[str, Any] = {"three-point values, 2 MeV step": marks}
    for index, (name, estimate) in enumerate(estimates.items()):
        (legend[name],) = axes.plot(grid, estimate.median, f"C{index}", zorder=5 - index / 100)
        for level in (68, 95) if index == 0 else (68,):
            axes.fill_between(grid, *estimate.band(level), color=f"C{index}", alpha=0.2, linewidth=0)
    if truth is not None:
        (legend["truth"],) = axes.plot(grid, truth.distribution, "k--", linewidth=1.2, zorder=6)

    # Noise far above the barrier can dwarf the peak, so the scale comes from the best determined estimate.
    height = min(_clear_height(e) for e in estimates.values()) if truth is None else truth.distribution.max()
    if height > 0:
        axes.set_ylim(-0.5 * height, 1.6 * height)
    axes.axhline(0, color="0.7", linewidth=0.6, zorder=0)
    axes.set(xlabel="E (MeV, centre of mass)", ylabel="D = d²(Eσ)/dE² (mb/MeV)")
    for text in axes.legend(
        list(legend.values()), list(legend), fontsize="small", loc="upper right"
    ).get_texts():
        text.set_parse_math(False)


def _clear_height(estimate: BarrierEstimate) -> float:
    lower, upper = estimate.band(68)
    return float(estimate.median[lower > 0.25 * upper].max(initial=0.0) or np.abs(estimate.median).max())
