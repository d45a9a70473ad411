"""The average parameters that a list of levels implies, allowing for the weak ones that it lacks."""

import math
from collections.abc import Iterator

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.ladder import Ladder, SpinGroup
from benchmark_suite.resonance.physics.nuclide import GroupLabel, Nuclide

MIN_LEVELS = 5  # of a spin group, for averages of its own
VISIBLE = 0.25  # levels are taken to be seen for certain above this share of the mean reduced width
_ROUNDS = 20  # of counting the visible levels, each with the mean that the last implies
_LEAST_CAPTURE = 1e-6  # eV, for a list that gives no capture widths


def average_parameters(
    nuclide: Nuclide, ladder: Ladder, window: tuple[float, float]
) -> tuple[SpinGroup, ...]:
    """Those of the nuclide's spin groups, from the levels in a window (eV) in which the list is complete.

    A partial wave is treated as a whole where one of its groups has few levels, or some spins are unknown.
    """
    ladder = ladder[ladder.inside(window) & (ladder.neutron_width > 0)]
    averages: list[SpinGroup] = []
    for l in sorted({label.l for label in nuclide.channel_groups}):
        wave = ladder[ladder.l == l]
        groups = {
            label: wave[(wave.j == label.j) & (wave.sequence == label.sequence)]
            for label in sorted(nuclide.channel_groups)
            if label.l == l
        }
        counts = [len(levels) for levels in groups.values() if len(levels)]
        if sum(counts) == len(wave) and min(counts, default=MIN_LEVELS) >= MIN_LEVELS:
            averages += [_of_group(nuclide, label, levels) for label, levels in groups.items() if len(levels)]
        else:
            labels = [label for label, levels in groups.items() if len(levels) or not label.sequence]
            averages += _of_wave(nuclide, labels, wave, window)
    return tuple(averages)


def _of_group(nuclide: Nuclide, label: GroupLabel, levels: Ladder) -> SpinGroup:
    reduced = levels.neutron_width / (2 * nuclide.penetrability(label.l, levels.energy))
    count = _true_count(reduced)
    return _spin_group(nuclide, label, np.ptp(levels.energy) / (count - 1), reduced.sum() / count, levels)


def _of_wave(
    nuclide: Nuclide, labels: list[GroupLabel], levels: Ladder, window: tuple[float, float]
) -> Iterator[SpinGroup]:
    """Each J gets levels in proportion to 2J + 1, and all get one strength function."""
    strengths = (
        nuclide.spin_weight(levels.j)
        * levels.neutron_width
        / (2 * nuclide.penetrability(levels.l, levels.energy))
    )
    count = _true_count(strengths)
    spacing = np.ptp(levels.energy) / (count - 1) if len(levels) >= MIN_LEVELS else np.ptp(window) / count
    weights = nuclide.spin_weight([label.j for label in labels])
    for label, weight in zip(labels, weights, strict=True):
        yield _spin_group(
            nuclide, label, spacing * weights.sum() / weight, strengths.sum() / count / weight, levels
        )


def _spin_group(
    nuclide: Nuclide, label: GroupLabel, spacing: float, reduced: float, levels: Ladder
) -> SpinGroup:
    further = np.abs(levels.widths_in(len(nuclide.channel_groups[label].channels) - 1)).mean(axis=0)
    capture = max(float(np.median(levels.capture_width)), _LEAST_CAPTURE)
    return SpinGroup(
        label.l, label.j, spacing, reduced, capture, further_widths=tuple(further), sequence=label.sequence
    )


def _true_count(reduced: Floats) -> float:
    """How many levels there are, if those above VISIBLE are as common as Porter and Thomas predict."""
    share = math.erfc(math.sqrt(VISIBLE / 2))
    count = float(len(reduced))
    for _ in range(_ROUNDS):
        count = max(len(reduced), np.count_nonzero(reduced > VISIBLE * reduced.sum() / count) / share)
    return count
