"""An evaluation of Ta-181's size: its integrals, writing and reading its file, and what NJOY makes of that.

`njoy` must be on the path. Its ERRORR takes minutes.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmark_suite.resonance import (
    Evaluation,
    Ladder,
    Nuclide,
    SpinGroup,
    draw_ladder,
    group_averages,
    read_evaluation,
    write_endf,
)

from .njoy import ROOM, group_constants, reconstruct
from .timing import Timing, cpu_seconds

TANTALUM = Nuclide(179.3936, 3.5, 7.86, name="Ta-181", limits=(150, 2550))
AVERAGES = [SpinGroup(0, 3, 9.6, 0.45, 0.06), SpinGroup(0, 4, 7.5, 0.35, 0.06)]
REACTIONS = {1: "total", 2: "elastic", 18: "fission", 102: "capture"}  # by MT
WAYS: dict[str, Callable[[Path, Evaluation], str]] = {
    "by default": write_endf,
    "with as_given=True": partial(write_endf, as_given=True),
    "with lrf=7": partial(write_endf, lrf=7),
}
_STAND_INS = np.array([0.02, 0.08, 0.3, 1.0, 4.0])  # their distances from the range, in its widths


def fitted(nuclide: Nuclide, averages: Sequence[SpinGroup], seed: int = 0) -> Evaluation:
    """Levels with a covariance like a fit's.

    All widths share a normalisation. Broad levels on either side stand in for the distant ones: their widths are
    hardly known, but for the sums that the total cross section fixes to 1%.
    """
    assert nuclide.limits
    rng, (low, high) = np.random.default_rng(seed), nuclide.limits
    inside, away = draw_ladder(nuclide, averages, (low, high), rng), (high - low) * _STAND_INS
    energy, span = np.concatenate([low - away, high + away]), np.tile(away, 2)
    distant = [
        group.levels(energy, group.neutron_width(nuclide, energy) * span / group.spacing)
        for group in averages
        if group.l == 0
    ]
    ladder = Ladder.joined(inside, *distant)
    layout, is_inside = Evaluation((nuclide,), ladder).layout, ladder.inside((low, high))
    values = layout.vector(ladder, ())
    own = layout.pack(
        {
            "energy": 2e-5 * is_inside,
            "neutron_width": np.where(is_inside, 0.04, 0.5),
            "capture_width": 0.1 * is_inside,
            "further_amplitudes": 0.03,
        },
        (),
    )
    shared = layout.pack(
        {"energy": 0, "neutron_width": 0.01, "capture_width": 0.02, "further_amplitudes": 0.01}, ()
    )
    prior = (np.diag(own**2) + np.outer(shared, shared)) * np.outer(values, values)

    totals = group_averages(nuclide, ladder, np.linspace(low, high, 13)).total
    gain = prior @ totals.jacobian.T
    posterior = prior - gain @ np.linalg.solve(
        totals.jacobian @ gain + np.diag(0.01 * totals.value) ** 2, gain.T
    )
    return Evaluation((nuclide,), ladder, covariance=posterior)


def njoy_differences(path: Path, evaluation: Evaluation, edges: Sequence[float]) -> dict[str, float]:
    """For each reaction, the largest relative difference between ERRORR's group uncertainties and ours."""
    assert evaluation.covariance is not None
    ours = group_averages(evaluation.ranges, evaluation.parameters, edges)
    differences = {}
    for mt, (_, sigma) in group_constants(path, edges).items():
        if name := REACTIONS.get(mt):
            ratio = sigma / getattr(ours, name).uncertainty(evaluation.covariance)
            differences[name] = np.abs(ratio - 1).max()
    return differences


def cross_section_difference(path: Path, evaluation: Evaluation) -> float:
    """The largest relative one from RECONR's and BROADR's, at their nodes, but for those at the range's ends."""
    (low, high), largest = evaluation.limits, 0.0
    for table, temperature in zip(reconstruct(path, high, 5e-4)[:2], (0.0, ROOM), strict=True):
        energy, *theirs = table[:, (table[0] > 1.05 * low) & (table[0] < 0.95 * high)]
        ours = evaluation.cross_sections(energy, temperature)
        difference = np.abs(np.subtract([ours.elastic, ours.capture, ours.fission], theirs))
        largest = max(largest, (difference / (np.abs(theirs) + 1e-3)).max())
    return largest


def _written(write: Callable[[Path, Evaluation], str], path: Path, evaluation: Evaluation, _: int) -> str:
    return write(path, evaluation)


def measure() -> Iterator[Timing]:
    evaluation, edges = fitted(TANTALUM, AVERAGES), np.geomspace(150, 2550, 13).round().tolist()
    long = draw_ladder(TANTALUM, AVERAGES, (150, 24_150), np.random.default_rng(0))
    yield Timing(
        f"12 group averages of {len(evaluation.parameters)} levels, with their Jacobian",
        cpu_seconds(lambda _: group_averages(TANTALUM, evaluation.parameters, edges)),
        cpu_seconds(
            lambda _: group_averages(replace(TANTALUM, limits=None), long, np.geomspace(150, 24_150, 13)), 1
        ),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "evaluation.endf")
        for name, write in WAYS.items():
            seconds = cpu_seconds(partial(_written, write, path, evaluation), 1)
            differences = njoy_differences(path, evaluation, edges)
            note = f"{path.stat().st_size / 1e6:.0f} MB; NJOY's cross sections differ by at most "
            note += f"{cross_section_difference(path, evaluation):.1e}, and its group uncertainties by "
            note += ", ".join(f"{reaction} {difference:.1%}" for reaction, difference in differences.items())
            yield Timing(f"writing them {name}", seconds, note=note)
        yield Timing("reading them", cpu_seconds(lambda _: read_evaluation(path)))
        yield Timing(
            "reading their covariance too", cpu_seconds(lambda _: read_evaluation(path).covariance, 1)
        )
