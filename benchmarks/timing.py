"""One row of the benchmark, and the stopwatch that fills it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """Seconds at the usual size and, where size means something, at ten times that."""

    what: str
    usual: float
    tenfold: float | None = None
    note: str = ""


def cpu_seconds(work: Callable[[int], object], repeats: int = 5) -> float:
    """Median CPU time of `work(1)` ... `work(repeats)`, after `work(0)` has warmed the caches."""
    work(0)
    times = []
    for repeat in range(1, repeats + 1):
        start = time.process_time()
        work(repeat)
        times.append(time.process_time() - start)
    return statistics.median(times)
