"""Whole resolved ranges at room temperature, against NJOY in the same run.

The evaluations are those in `$FITGATE_REFERENCE_DATA/endf`, and `njoy` must be on the path.
"""

import os
import resource
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance import Evaluation, Ladder, read_evaluation

from .njoy import ROOM, reconstruct
from .timing import Timing

TOLERANCE = 5e-4  # NJOY's
PROCESSES = 5  # each makes one first call, and the median counts


def measure() -> Iterator[Timing]:
    for path in sorted(Path(os.environ["FITGATE_REFERENCE_DATA"], "endf").glob("*.endf")):
        yield measure_file(path)


def measure_file(path: Path) -> Timing:
    """Our first call after reading, at the energies that NJOY's RECONR and BROADR chose."""
    _, (energy, *_), peer = reconstruct(path, read_evaluation(path).limits[1], TOLERANCE)
    usual, memory = _first_call(path, energy, 1)
    note = (
        f"{peer / usual:.0f} times NJOY, which takes {peer:.3g} s; {len(energy):,} energies; {memory:.2f} GB"
    )
    return Timing(path.stem, usual, _first_call(path, energy, 10)[0], note)


def _first_call(path: Path, energy: Floats, copies: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        seconds, memory = zip(
            *(pool.submit(_timed, path, energy, copies).result() for _ in range(PROCESSES)), strict=True
        )
    return statistics.median(seconds), max(memory)


def _timed(path: Path, energy: Floats, copies: int) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in GB."""
    threadpool_limits(1)  # idle threads would spin, and count
    evaluation = read_evaluation(path)
    if copies > 1:
        evaluation, energy = _repeated(evaluation, energy, copies)
    start = time.process_time()
    evaluation.cross_sections(energy, ROOM)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def _repeated(evaluation: Evaluation, energy: Floats, copies: int) -> tuple[Evaluation, Floats]:
    """Its levels and the energies over and over, in one range that is as many times longer."""
    top, ladder = evaluation.limits[1], evaluation.ladder
    inside = ladder.within((0, top))
    further = (replace(inside, energy=inside.energy + copy * top) for copy in range(1, copies))
    nuclide = replace(evaluation.ranges[0], limits=(0, copies * top))
    levels = Ladder.joined(ladder[ladder.energy < top], *further)
    return Evaluation((nuclide,), levels), np.add.outer(top * np.arange(copies), energy).ravel()
