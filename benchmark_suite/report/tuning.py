"""Tables and figures of a hyperparameter sweep: the counterparts of the resonance paper's Figs. 5-12."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from benchmark_suite.core.document import Picture, Section, Table, plus_minus
from benchmark_suite.core.results import Results
from benchmark_suite.judging.tuning import Choice, Curve, Guides, Setting

REFERENCE_STYLES = ("--", ":", "-.")


def describe(setting: Setting) -> str:
    return ", ".join(f"{name}={value}" for name, value in setting.items())


def conclusion(choice: Choice) -> list[str]:
    several = len(choice.training) > 1
    basis = f"the least {'weighted average of the ' if several else ''}mean {choice.metric}"
    lines = [f"Selected: {describe(choice.settings[choice.best])}, with {basis}."]
    if several:
        lines.append(f"Overlap of the near-minimum regions: {_region(choice.settings, choice.overlap)}.")
    for curve in choice.validation:
        place = "inside" if choice.holds_on(curve) else "outside"
        lines.append(
            f"On the validation study {curve.study} the choice lies {place} the near-minimum region."
        )
    return lines


def table(choice: Choice) -> Table:
    def row(curve: Curve, role: str) -> list[str]:
        best = curve.best(choice.metric)
        means = curve.values(choice.metric)
        errors = curve.values(choice.metric, "sem")
        region = _region(curve.settings, curve.near_minimum(choice.metric))
        found = [describe(curve.settings[best]), plus_minus(means[best], errors[best]), region]
        chosen = plus_minus(means[choice.best], errors[choice.best])
        return [curve.study, role, str(curve.cases), *found, chosen, str(np.count_nonzero(curve.failed))]

    return Table(
        f"tuning-{choice.training[0].fitter}",
        f"Mean {choice.metric}. The near-minimum region holds the settings within one standard error of the"
        " minimum. A setting under which a case fails is never chosen.",
        [
            "study",
            "role",
            "cases",
            "best",
            "minimum",
            "near-minimum region",
            "at the choice",
            "settings that fail",
        ],
        [*(row(c, "training") for c in choice.training), *(row(c, "validation") for c in choice.validation)],
    )


def section(choice: Choice, references: Sequence[Results]) -> Section:
    fitter = choice.training[0].fitter
    pictures = [picture for name in choice.settings[0] for picture in _pictures(choice, name, references)]
    return Section(f"Hyperparameters of {fitter}", [*conclusion(choice), table(choice), *pictures])


def _pictures(choice: Choice, name: str, references: Sequence[Results]) -> Iterator[Picture]:
    """Along one hyperparameter, with the others at their selected values."""
    curves, chosen = [*choice.training, *choice.validation], choice.settings[choice.best]
    along = [i for i, setting in enumerate(choice.settings) if {**setting, name: chosen[name]} == chosen]
    if all(isinstance(choice.settings[i][name], int | float) for i in along):
        along.sort(key=lambda i: choice.settings[i][name])
    guides, fitter = Guides.of(curves[0].study.partition("/")[0]), curves[0].fitter
    key = "Lines are reference fitters and the vertical line is the choice."

    def picture(label: str, caption: str, draw: Any, *arguments: Any) -> Picture:
        columns = min(len(curves), 4)
        rows = -(-len(curves) // columns)
        width, height = max(6, 2.8 * columns), 0.9 + (2.5 if rows > 1 else 3.2) * rows
        # Fixed margins: a constrained layout of eight panels takes twice as long as drawing them.
        figure = Figure(figsize=(width, height))
        figure.subplots_adjust(0.8 / width, 0.5 / height, 1 - 0.15 / width, 1 - 0.8 / height, 0.42, 0.48)
        for place, curve in enumerate(curves, 1):
            axes = figure.add_subplot(rows, columns, place)
            draw(axes, curve, [one for one in references if one.study == curve.study], *arguments)
            axes.set_title(
                curve.study + (" (validation)" if curve in choice.validation else ""),
                size=9,
                y=1.06,
                parse_math=False,
            )
            axes.tick_params(labelsize=8)
            axes.yaxis.get_offset_text().set_fontsize(7)
        legend = {
            label: line
            for axes in figure.axes
            for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        for text in figure.legend(
            legend.values(), legend, loc="upper center", ncols=4, frameon=False
        ).get_texts():
            text.set_parse_math(False)
        return Picture.of(f"tuning-{fitter}-{name}-{label}", caption, figure)

    def against_setting(
        axes: Axes, curve: Curve, lines: Sequence[Results], metric: str, statistic: str
    ) -> None:
        error = {"mean": "sem", "median": "median_error"}[statistic]
        x = [choice.settings[i][name] for i in along]
        numeric = all(isinstance(value, int | float) for value in x)
        x = x if numeric else list(map(str, x))
        y, spread = curve.values(metric, statistic), curve.values(metric, error)
        axes.errorbar(x, y[along], spread[along], marker="o", markersize=3, color="C0", label=fitter)
        if (metric, statistic) == (choice.metric, "mean"):
            near = [k for k, i in enumerate(along) if i in curve.near_minimum(metric)]
            axes.plot(
                [x[k] for k in near],
                y[along][near],
                "o",
                color="C1",
                zorder=3,
                markersize=5,
                label="near the minimum",
            )
        for place, one in enumerate(lines):
            value, width = (getattr(one.summary(metric), part) for part in (statistic, error))
            axes.axhline(value, color=f"C{place + 2}", linestyle=REFERENCE_STYLES[place % 3], label=one.label)
            if np.isfinite(width):
                axes.axhspan(value - width, value + width, color=f"C{place + 2}", alpha=0.12, linewidth=0)
        axes.axvline(x[along.index(choice.best)], color="0.5", linewidth=0.8)
        if numeric and min(x) > 0 and max(x) > 20 * min(x):
            axes.set_xscale("log")
            axes.xaxis.set(
                major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_locator=NullLocator()
            )
        axes.set_xlabel(name, size=9)
        axes.set_ylabel(f"{statistic} {metric}", size=9)

    def against_size(axes: Axes, curve: Curve, lines: Sequence[Results], size: str) -> None:
        errors = curve.values(choice.metric, "sem")[along]
        axes.errorbar(
            curve.values(size)[along],
            curve.values(choice.metric)[along],
            errors,
            marker="o",
            markersize=3,
            label=fitter,
        )
        for place, one in enumerate(lines):
            error = one.summary(choice.metric)
            axes.errorbar(
                one.summary(size).mean, error.mean, error.sem, fmt="s", color=f"C{place + 2}", label=one.label
            )
        axes.set_xlabel(f"mean {size}", size=9)
        axes.set_ylabel(f"mean {choice.metric}", size=9)

    yield picture(
        "mean", f"Mean {choice.metric} against {name}. {key}", against_setting, choice.metric, "mean"
    )
    yield picture(
        "median", f"Median {choice.metric} against {name}. {key}", against_setting, choice.metric, "median"
    )
    for metric in guides.tuning_metrics:
        if metric != choice.metric:
            yield picture(metric, f"Mean {metric} against {name}. {key}", against_setting, metric, "mean")
    if size := guides.complexity_metric:
        yield picture(
            "size", f"Mean {choice.metric} against mean {size}, as {name} varies.", against_size, size
        )


def _region(settings: Sequence[Setting], members: Sequence[int]) -> str:
    if not members:
        return "none"
    name, *others = settings[0]
    values = [settings[i][name] for i in members]
    if others:
        return "; ".join(describe(settings[i]) for i in members)
    everything = [setting[name] for setting in settings]
    numeric = all(isinstance(value, int | float) for value in everything)
    if (
        numeric
        and len(values) > 2
        and sum(min(values) <= v <= max(values) for v in everything) == len(values)
    ):
        return f"{name}={min(values)} to {max(values)}"
    return f"{name}={', '.join(map(str, values))}"
