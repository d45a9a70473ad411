"""Figures of measurements, fits and their levels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, pairwise

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.study import Case
from benchmark_suite.resonance.data import ResonanceData, ResonanceEstimate, WithheldValues
from benchmark_suite.resonance.evaluating.windows import Window
from benchmark_suite.resonance.inference.agreement import Agreement, agreement
from benchmark_suite.resonance.metrics import (
    TEMPERATURE,
    mean_reactions,
    metric_grid,
    partial_strengths,
    reactions,
    scored_reactions,
    true_reactions,
)
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Nuclide
from benchmark_suite.resonance.physics.sample.observables import OBSERVABLES

TRUE, FITTED = "tab:green", "tab:red"  # as in the paper
POINTS_A_ROW, LEVELS_A_ROW = 900, 60  # either alone fills one
MAX_ROWS = 24
UNIT_RANGE = ("transmission", "capture", "fission")  # kinds that are always drawn on a linear scale
LOG_RANGE = 30.0  # the others are logarithmic where they span this factor
LABEL_SIZE, LETTER_WIDTH = 7, 0.65  # in points, and in those sizes
WAVE_LETTERS = "spdfg"


def plot_case(case: Case[ResonanceData, Ladder], estimate: ResonanceEstimate) -> Figure:
    """The paper's Fig. 3, under the measurements that the fit was made to."""
    data = case.data
    fit = agreement(data, estimate.ladder, estimate.swell)
    kinds, scored = _kinds(fit), scored_reactions(data)
    heights = [0.8, *[2] * len(kinds), 2.4, *[1.3] * len(scored)]
    figure = Figure(figsize=(10, 0.3 + 0.9 * sum(heights)), layout="constrained")
    levels, *panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    measured, (sigma, *errors) = panels[: len(kinds)], panels[len(kinds) :]
    ladders = {"true": case.truth, "fitted": estimate.ladder}
    _levels(levels, ladders, data.window, [TRUE, FITTED], data.nuclides)
    _legend(levels, _level_key(ladders, data.nuclides))
    for axes, kind in zip(measured, kinds, strict=True):
        _measurements(axes, kind, {"fit": fit}, data.window)
        _legend(axes)

    grid = metric_grid(data)
    truth, mean = true_reactions(case, grid), mean_reactions(data, estimate, grid)
    bands = _bands(data, estimate, grid)
    for index, (axes, name, style) in enumerate(zip(errors, scored, ["-", "--", ":"], strict=False)):
        sigma.plot(grid, truth[index], style, color=TRUE, label=f"true {name}")
        sigma.plot(grid, mean[index], style, color=FITTED, linewidth=0.9, label=f"fitted {name}")
        error = mean[index] - truth[index]
        axes.axhline(0, color=TRUE, linewidth=0.8)
        axes.plot(grid, error, color=FITTED, linewidth=0.9, label=f"εσ = {np.mean(error**2):.3g} b²")
        for level, band in bands.items():
            lower, upper = band[:, index] - truth[index]
            axes.fill_between(
                grid, lower, upper, color=FITTED, alpha=12 / level, linewidth=0, label=f"{level}% band"
            )
        axes.set_ylabel(f"{name.capitalize()},\nfit − true (b)")
        _legend(axes)
    sigma.set(
        yscale="log", ylabel=f"σ at {TEMPERATURE:g} K (b)", ylim=(0.05, 2 * max(truth.max(), mean.max()))
    )
    _legend(sigma)
    errors[-1].set(xlabel="Energy (eV)", xlim=data.window)
    return figure


def plot_withheld(case: Case[ResonanceData, WithheldValues], estimate: ResonanceEstimate) -> Figure:
    """The measurements that were withheld, in whole or in part, with the best ladder's prediction."""
    data = replace(case.data, measurements=case.truth.measurements)
    fit = agreement(data, estimate.ladder, estimate.swell)
    return plot_fit(data.window, {"prediction": fit}, {"fitted": estimate.ladder}, data.nuclides)


def plot_fit(
    window: Window,
    fits: Mapping[str, Sequence[Agreement]],
    ladders: Mapping[str, Ladder],
    nuclides: Sequence[Nuclide] = (),
) -> Figure:
    """Real measurements with each fitter's model and levels, and the first one's residuals."""
    first = next(iter(fits.values()))
    kinds = _kinds(first)
    edges = _row_edges(window, first, ladders)
    rows = len(edges) - 1
    heights = [0.36 * len(ladders), *[2.4 if rows == 1 else 1.4] * len(kinds), 1.3 if rows == 1 else 0.8]
    figure = Figure(figsize=(11 if rows == 1 else 15, (sum(heights) + 0.8) * rows + 0.3))
    figure.set_layout_engine("constrained", hspace=0)  # which is a share of the whole height
    grid = figure.add_gridspec(rows)
    for row, part in enumerate(pairwise(edges)):
        panels = grid[row].subgridspec(len(heights), 1, height_ratios=heights)
        levels, *measured, residuals = panels.subplots(sharex=True, squeeze=False)[:, 0]
        _levels(levels, ladders, part, ["black"], nuclides)
        for axes, kind in zip(measured, kinds, strict=True):
            _measurements(axes, kind, fits, part)
        band = residuals.axhspan(-2, 2, color="0.92")
        for index, each in enumerate(first):
            shown = _inside(each.energy, part)
            residuals.plot(each.energy[shown], each.residual[shown], ".", color=f"C{index}", markersize=2)
        gap = "\n" if row < rows - 1 else ""  # before the next row
        residuals.set(xlim=part, ylabel="Residual\n(σ)", xlabel=f"Energy (eV){gap}")
    entries = {
        label: line
        for axes in measured
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    entries = dict(sorted(entries.items(), key=lambda entry: entry[0] in fits))  # measurements, then models
    entries |= _level_key(ladders, nuclides) | {f"residuals within 2σ ({next(iter(fits))})": band}
    legend = figure.legend(
        entries.values(),
        entries,
        loc="outside upper center",
        ncols=4,
        fontsize=8,
        frameon=False,
        markerscale=1.5,
    )
    _as_text(legend)
    return figure


def _row_edges(window: Window, fit: Sequence[Agreement], ladders: Mapping[str, Ladder]) -> list[float]:
    """Rows are equally full, of the points of the longest measurement and the levels of the longest ladder."""
    points = max((part.energy[_inside(part.energy, window)] for part in fit), key=len)
    levels = max((ladder.within(window).energy for ladder in ladders.values()), key=len)
    energy = np.concatenate([points, levels])
    order = energy.argsort()
    filled = np.repeat([1 / POINTS_A_ROW, 1 / LEVELS_A_ROW], [len(points), len(levels)])[order].cumsum()
    rows = min(MAX_ROWS, 1 + int(filled.max(initial=0)))
    cuts = energy[order][filled.searchsorted(np.arange(1, rows) / rows * filled.max(initial=0))]
    return np.unique([*window, *cuts]).tolist()


def plot_spin_example(
    case: Case[ResonanceData, Ladder], estimates: Mapping[str, ResonanceEstimate]
) -> Figure:
    """The paper's Fig. 4: a column for each estimate, with its levels and partial strength functions."""
    data, (low, high) = case.data, case.data.window
    figure = Figure(figsize=(11, 4), layout="constrained")
    panels = figure.subplots(
        2, len(estimates), sharex=True, sharey="row", height_ratios=[1, 4], squeeze=False
    )
    tops = np.linspace(low, high, 250)
    for (levels, axes), (title, estimate) in zip(panels.T, estimates.items(), strict=True):
        ladders = {"true": case.truth, "fitted": estimate.ladder}
        _levels(levels, ladders, data.window, [TRUE, FITTED])
        for (name, ladder), color in zip(ladders.items(), (TRUE, FITTED), strict=True):
            sums = np.transpose([partial_strengths(data, ladder.within((low, top))) for top in tops])
            for (_, j), curve, style in zip(data.nuclide.spin_groups, sums, cycle(["-", "--"])):
                axes.plot(tops, curve, style, color=color, label=f"{name}, J = {j:g}")
        levels.set_title(title)
        axes.set(xlabel="Energy (eV)", xlim=data.window)
    panels[1, 0].set_ylabel("Σ g γn² / ΔE")
    _legend(panels[1, -1])
    return figure


def plot_reliability(curves: Mapping[str, Floats]) -> Figure:
    """Each curve has three rows, by bin: the levels, the sum of their stated probabilities, and those right."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.axline((1, 1), slope=1, color="0.6", linewidth=0.8)
    for name, (count, stated, hits) in curves.items():
        # Half a level on each side keeps a bin with no miss from looking certain.
        smoothed = (hits + 0.5) / (count + 1)
        error = np.sqrt(smoothed * (1 - smoothed) / count)
        axes.errorbar(stated / count, hits / count, error, marker="o", markersize=4, linewidth=1, label=name)
    axes.set(xlabel="Stated probability of the spin", ylabel="Share of spins that are right")
    _legend(axes)
    return figure


def _kinds(fit: Sequence[Agreement]) -> list[str]:
    return [kind for kind in OBSERVABLES if any(part.kind == kind for part in fit)]


def _inside(energy: Floats, window: Window) -> NDArray[np.bool_]:
    return (energy >= window[0]) & (energy <= window[1])


def _measurements(axes: Axes, kind: str, fits: Mapping[str, Sequence[Agreement]], window: Window) -> None:
    noise = max(np.median(part.uncertainty) for part in next(iter(fits.values())) if part.kind == kind)
    for number, ((name, fit), style) in enumerate(zip(fits.items(), cycle(["-", "--", ":", "-."]))):
        for index, part in enumerate(fit):
            if part.kind == kind:
                shown, color = _inside(part.energy, window), f"C{index}"
                if number == 0:
                    axes.plot(
                        part.energy[shown],
                        part.value[shown],
                        ".",
                        color=color,
                        markersize=2.5,
                        label=part.name,
                    )
                axes.plot(part.energy[shown], part.shifted[shown], style, color=color, linewidth=0.9)
        axes.plot([], [], style, color="black", linewidth=0.9, label=name)
    axes.set_ylabel(OBSERVABLES[kind].label.replace(" cross", "\ncross"))
    drawn = np.concatenate(
        [
            part.shifted[_inside(part.energy, window)]
            for part in next(iter(fits.values()))
            if part.kind == kind
        ]
    )
    if drawn.size and kind not in UNIT_RANGE and drawn.max() > LOG_RANGE * drawn.min() > 0:
        axes.set(yscale="log", ylim=(drawn.min() / 3, drawn.max() * 2))
    elif drawn.size and (room := np.ptp(drawn) / 2):  # a wild point must not flatten the rest
        bottom, top = axes.get_ylim()
        axes.set_ylim(
            max(bottom, drawn.min() - max(room, 4 * noise)), min(top, drawn.max() + max(room, 4 * noise))
        )


def _levels(
    axes: Axes,
    ladders: Mapping[str, Ladder],
    window: Window,
    colors: Sequence[str],
    nuclides: Sequence[Nuclide] = (),
) -> None:
    """A row of ticks for each ladder, taller for a larger Γn. Where labels would touch, the stronger level has its."""
    points = 72 * axes.get_position().width * axes.get_figure(root=True).get_figwidth()  # type: ignore[union-attr]
    letter = LABEL_SIZE * LETTER_WIDTH * (window[1] - window[0]) / points  # in eV
    largest = max(each.within(window).neutron_width.max(initial=1e-12) for each in ladders.values())
    for row, (ladder, color) in enumerate(zip(ladders.values(), cycle(colors))):
        shown = ladder.within(window)
        height = 0.12 + 0.38 * np.sqrt(shown.neutron_width / largest)
        axes.vlines(shown.energy, row + 0.45, row + 0.45 - height, color=color, linewidth=1.2)
        labels = _level_labels(shown, nuclides)
        half = letter * (np.char.str_len(labels) + 0.4) / 2
        centre = np.clip(shown.energy, window[0] + half, window[1] - half)
        has_room = np.ones(len(shown), bool)
        for level in np.argsort(-shown.neutron_width, kind="stable"):
            if has_room[level]:
                axes.text(
                    centre[level], row - 0.25, labels[level], fontsize=LABEL_SIZE, ha="center", va="center"
                )
                has_room &= np.abs(centre - centre[level]) > half + half[level]
    axes.set_yticks(range(len(ladders)), [name[:30] for name in ladders], fontsize=8, parse_math=False)
    axes.set_ylim(len(ladders) - 0.5, -0.5)


def _level_labels(ladder: Ladder, nuclides: Sequence[Nuclide]) -> NDArray[np.str_]:
    """J, after the letter of any wave but s and, in a mixture, the mass number."""
    masses = [f"{each.name.partition('-')[2] or f'#{place}'}:" for place, each in enumerate(nuclides)]
    labels = []
    for place, l, j, _ in ladder.labels():
        wave = WAVE_LETTERS[l : l + 1] or f"l{l},"
        labels.append(f"{masses[place] if len(masses) > 1 else ''}{wave if l else ''}{Fraction(j)}")
    return np.array(labels, str)


def _level_key(ladders: Mapping[str, Ladder], nuclides: Sequence[Nuclide]) -> dict[str, Artist]:
    meaning = "its J, where there is room"
    if any(each.l.any() for each in ladders.values()):
        meaning += ",\nafter p, d... for l = 1, 2..."
    if len(nuclides) > 1:
        meaning += ",\nafter its nuclide and a colon"
    return {
        "a level, taller for a larger Γn": Line2D([], [], color="black", marker="|", linestyle=""),
        meaning: Line2D([], [], color="black", marker="$3$", mew=0, ms=5, linestyle=""),
    }


def _legend(axes: Axes, key: Mapping[str, Artist] | None = None) -> None:
    entries = (key.values(), key) if key else ()
    _as_text(axes.legend(*entries, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False))


def _as_text(legend: Legend) -> None:
    for text in legend.get_texts():
        text.set_parse_math(False)


def _bands(data: ResonanceData, estimate: ResonanceEstimate, grid: Floats) -> dict[int, Floats]:
    """By level, the lower and upper edge for each reaction."""
    if len(estimate.samples) < 2:
        return {}
    samples = np.array([reactions(data, ladder, grid, named) for ladder, named in estimate.draws()])
    return {
        level: np.quantile(
            samples,
            [0.5 - level / 200, 0.5 + level / 200],
            0,
            method="inverted_cdf",
            weights=estimate.probabilities,
        )
        for level in (68, 95)
    }
