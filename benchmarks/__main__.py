"""Print the timings of the named parts, or of all, as Markdown."""

import os
import sys
from importlib import import_module

from tabulate import tabulate
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmark_suite.running.process.child import ONE_THREAD

os.environ.update(ONE_THREAD)  # as in a fit process; JAX reads this when it is first used

PARTS = [
    "harness",
    "fusion",
    "resonance",
    "resonance_files",
    "evaluations",
    "evaluation_files",
    "level_statistics",
    "tables",
]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


for part in sys.argv[1:] or PARTS:
    module = import_module(f"benchmarks.{part}")
    with threadpool_limits(1):
        rows = [
            [t.what, _duration(t.usual), _duration(t.tenfold), t.note] for t in tqdm(module.measure(), part)
        ]
    print(
        f"\n## {part}\n\n{tabulate(rows, ['what', 'usual size', 'ten times that', ''], 'github')}", flush=True
    )
