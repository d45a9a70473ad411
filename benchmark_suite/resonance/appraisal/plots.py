"""Levels against what the statistical model expects. Cumulative counts need no bins, so they suit any number."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import erfc

from benchmark_suite.core.checks import Floats

from .missed import Corrected
from .waves import WaveStatistics

EXPECTED = "0.25"
_REACH = 3.5  # of the axes of spacings and of amplitudes, in their means


def plot_statistics(window: tuple[float, float], waves: Mapping[str, WaveStatistics]) -> Figure:
    """A row for each wave that has levels. Each level counts by the probability that it exists."""
    shown = {name: wave for name, wave in waves.items() if len(wave.levels)} or waves
    figure = Figure(figsize=(15, 3.6 * max(len(shown), 1)), layout="constrained")
    rows = figure.subplots(max(len(shown), 1), 4, squeeze=False)
    for (name, wave), (count, strength, spacings, widths) in zip(shown.items(), rows, strict=False):
        _staircase(count, window, wave.levels.energy, wave.existence, wave.count, f"D{wave.l}")
        count.set_ylabel("Levels below this energy")
        summed = wave.existence * wave.strength
        _staircase(strength, window, wave.levels.energy, summed, wave.summed_strength, f"S{wave.l}")
        strength.set_ylabel(f"Σ g$Γ_n^{wave.l}$ below this energy (eV)")
        _wigner(spacings, wave, window[1] - window[0])
        _porter_thomas(widths, wave)
        titles = "staircase", "summed strength", "spacings within a spin group", "neutron widths"
        for axes, title in zip((count, strength, spacings, widths), titles, strict=True):
            axes.set_title(f"{name}: {title}", fontsize=10, parse_math=False)
            axes.set_ylim(bottom=0)
            axes.legend(fontsize=8, frameon=False)
    return figure


def _staircase(
    axes: Axes, window: tuple[float, float], energy: Floats, steps: Floats, mean: Corrected | None, name: str
) -> None:
    axes.stairs(np.cumsum([0, *steps]), [window[0], *energy, window[1]], baseline=None, lw=1.5, label="found")
    if mean:
        axes.plot(
            window,
            [0, mean.value],
            "--",
            color=EXPECTED,
            linewidth=1,
            label=f"from {name}, with those missed",
        )
        band = np.outer(np.exp([-mean.relative_error, mean.relative_error]), [0, mean.value])
        axes.fill_between(window, *band, color=EXPECTED, alpha=0.15, linewidth=0, label="its 1σ")
    axes.set(xlabel="Energy (eV)", xlim=window)


def _wigner(axes: Axes, wave: WaveStatistics, width: float) -> None:
    """Between the levels that more likely exist than not. A group's mean is the window's width over their number."""
    levels = wave.levels[wave.existence > 0.5]
    for j, sequence in sorted({label[2:] for label in levels.labels()}):
        gaps = np.sort(np.diff(levels.energy[(levels.j == j) & (levels.sequence == sequence)]))
        if len(gaps):
            edges = [0, *np.minimum(gaps * (len(gaps) + 1) / width, _REACH), _REACH]
            label = f"J = {j:g}{chr(0x2032) * sequence}: {len(gaps) + 1} levels"
            axes.stairs(np.linspace(0, 1, len(gaps) + 1), edges, baseline=None, lw=1.5, label=label)
    x = np.linspace(0, _REACH, 100)
    axes.plot(x, 1 - np.exp(-np.pi / 4 * x**2), "--", color=EXPECTED, linewidth=1, label="Wigner")
    axes.plot(x, 1 - np.exp(-x), ":", color=EXPECTED, linewidth=1, label="without repulsion")
    axes.set(xlabel="Spacing over its mean", ylabel="Share of spacings below this", xlim=(0, _REACH))


def _porter_thomas(axes: Axes, wave: WaveStatistics) -> None:
    """Levels that were missed leave a gap at the left."""
    count = wave.count.value if wave.count else wave.existence.sum()
    summed = wave.summed_strength.value if wave.summed_strength else wave.existence @ wave.strength
    order = wave.strength.argsort()
    amplitude = np.sqrt(wave.strength[order] * count / (summed or 1))
    x = np.linspace(0, max(_REACH, 1.05 * amplitude.max(initial=0)), 100)
    above = wave.existence.sum() - np.cumsum([0, *wave.existence[order]])
    axes.stairs(above, [0, *amplitude, x[-1]], baseline=None, lw=1.5, label="found")
    axes.plot(
        x,
        count * erfc(x / np.sqrt(2)),
        "--",
        color=EXPECTED,
        linewidth=1,
        label="Porter-Thomas, with those missed",
    )
    axes.set(xlabel=f"√(g$Γ_n^{wave.l}$ over its mean)", ylabel="Levels above this", xlim=(0, x[-1]))
