"""A wide range as overlapping windows, whose fits propose its levels."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.allowances import Allowances, default_margin, mean_spacing
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.files.description import MIN_POINTS, restricted
from benchmark_suite.resonance.inference.matching import match_levels
from benchmark_suite.resonance.physics.ladder import Ladder

# In mean level spacings.
WIDTH = 8.0
OVERLAP = 2.5
# A fit is poorest at its edges, so a seam keeps this fraction of the overlap clear of each.
EDGE = 0.25
MAX_WINDOWS = 1000

Window = tuple[float, float]


def overlapping_windows(data: ResonanceData, width: float = WIDTH, overlap: float = OVERLAP) -> list[Window]:
    """The fewest equal windows that cover the data's. Their `width` and `overlap` are in mean spacings."""
    (low, high), spacing = data.window, mean_spacing(data.averages)
    width, overlap = width * spacing, overlap * spacing
    count = max(1, math.ceil((high - low - overlap) / (width - overlap)))
    if count > MAX_WINDOWS:
        raise InputError(
            f"{low:g}-{high:g} eV needs {count:,} windows at a mean spacing of {spacing:.3g} eV; "
            f"the limit is {MAX_WINDOWS:,}"
        )
    starts = np.linspace(low, high - overlap, count + 1).tolist()
    return list(zip(starts[:-1], [start + overlap for start in starts[1:-1]] + [high], strict=True))


def window_data(data: ResonanceData, width: float = WIDTH, overlap: float = OVERLAP) -> list[ResonanceData]:
    """The data in overlapping windows, each allowing for its neighbours' levels. One without points is left out.

    Args:
        data: of a wide range.
        width, overlap: the most that a window spans, and what two share, in mean spacings.

    >>> from benchmark_suite.resonance import example_case
    >>> [round(each.window[1]) for each in window_data(example_case().data, width=4, overlap=1)]
    [217, 227]
    """
    stated, usual = data.allowances, Allowances.usual(default_margin(data.averages), data.window[1])
    allowances = replace(
        stated, margin=max(stated.margin, usual.margin), scattering=stated.scattering or usual.scattering
    )
    data = replace(data, allowances=allowances, knowledge=None)
    return [
        restricted(data, window)
        for window in overlapping_windows(data, width, overlap)
        if any(np.ptp(m.setup.energy.searchsorted(window)) >= MIN_POINTS for m in data.measurements)
    ]


def stitch(
    parts: Sequence[ResonanceData], estimates: Sequence[ResonanceEstimate], within: Window
) -> ResonanceEstimate:
    """The levels of all windows, each from the one between whose seams it lies, with their median nuisances.

    Its `spin_probability` is only that of a level's nuclide and partial wave, since windows may mirror the spins.

    Args:
        parts, estimates: what `window_data` gives, and the fit of each.
        within: the energies (eV) between which levels are kept.

    >>> from benchmark_suite.resonance import example_case
    >>> case = example_case()
    >>> parts = window_data(case.data, width=4, overlap=1)
    >>> len(stitch(parts, [ResonanceEstimate(case.truth)] * 2, case.data.window).ladder) == len(case.truth)
    True
    """
    seams = [
        _seam((upper.window[0], lower.window[1]), Ladder.joined(below.ladder, above.ladder))
        for (lower, below), (upper, above) in pairwise(zip(parts, estimates, strict=True))
    ]
    ladders, errors, nuisances = [], [], defaultdict(list)
    for (start, stop), part, estimate in zip(
        pairwise([within[0], *seams, within[1]]), parts, estimates, strict=True
    ):
        order = np.argsort(estimate.ladder.energy, kind="stable")
        energy = estimate.ladder.energy[order]
        kept = order[(energy >= start) & (energy <= stop)]
        ladders.append(estimate.ladder[kept])
        if estimate.uncertainty:
            doubts = replace(estimate.uncertainty, spin_probability=_wave_probability(part, estimate))
            errors.append(doubts.table()[:, kept])
        for name, value in estimate.nuisances.items():
            nuisances[name].append(value)
    return ResonanceEstimate(
        Ladder.joined(*ladders),
        uncertainty=LevelUncertainty(*np.hstack(errors)) if len(errors) == len(ladders) else None,
        nuisances={name: float(np.median(values)) for name, values in nuisances.items()},
        remarks=tuple(_recurring(estimates)),
    )


def gist(remark: str) -> str:
    """A remark without its numbers."""
    return re.sub(r"(?<= )[-+]?[\d.]+(e[-+]\d+)?", "", remark)


def _recurring(estimates: Sequence[ResonanceEstimate]) -> Iterator[str]:
    """The remarks that most windows make, whatever their numbers."""
    alike = defaultdict(list)
    for remark in (remark for estimate in estimates for remark in estimate.remarks):
        alike[gist(remark)].append(remark)
    for remarks in (remarks for remarks in alike.values() if 2 * len(remarks) > len(estimates)):
        yield f"As in {len(remarks)} of {len(estimates)} windows: {remarks[0]}"


def _seam(overlap: Window, levels: Ladder) -> float:
    """The energy farthest from any level of either fit, so that both place every level on the same side."""
    trial = overlap[0] + np.linspace(EDGE, 1 - EDGE, 101) * (overlap[1] - overlap[0])
    clearance = np.abs(trial[:, None] - levels.energy).min(axis=1, initial=abs(overlap[1] - overlap[0]))
    return float(trial[clearance.argmax()])


def _wave_probability(data: ResonanceData, estimate: ResonanceEstimate) -> Floats:
    """Of an s-wave level, that it is one, and of its nuclide. The whole range then decides between its spins."""
    assert estimate.uncertainty
    ladder, stated = estimate.ladder, estimate.uncertainty.spin_probability
    if {(group.nuclide, group.l) for group in data.averages} == {(data.averages[0].nuclide, 0)}:
        return np.ones(len(ladder))
    found, agrees = np.zeros((2, len(ladder)))
    for weight, sample in zip(
        estimate.probabilities if estimate.samples else (), estimate.samples, strict=True
    ):
        own, other = match_levels(data, ladder, sample).T
        found[own] += weight
        agrees[own] += weight * (
            (ladder.l[own] == sample.l[other]) & (ladder.nuclide[own] == sample.nuclide[other])
        )
    share = np.divide(agrees, found, out=np.zeros(len(ladder)), where=found > 0).clip(stated, 1)
    return np.where(ladder.l == 0, share, stated)
