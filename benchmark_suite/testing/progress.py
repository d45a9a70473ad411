"""A line now and then from a gate that takes long, since pytest shows only finished tests."""

import sys
import time
from contextlib import nullcontext
from datetime import timedelta

import pytest

from benchmark_suite.running.job import Job, Task

INTERVAL_S = 30


class Progress:
    """Cases are fitted in order, by however many workers, so the index tells how far a gate is."""

    def __init__(self, config: pytest.Config) -> None:
        self._plugins = config.pluginmanager
        self._job: Job | None = None

    def __call__(self, task: Task) -> None:
        (job, index), now = task, time.monotonic()
        if job is not self._job:
            self._job, self._first, self._start, self._shown = job, index, now, now
        elif now - self._shown > INTERVAL_S and index > self._first:
            self._shown = now
            left = timedelta(
                seconds=round((now - self._start) / (index - self._first) * (len(job.cases) - index - 1))
            )
            capture = self._plugins.get_plugin("capturemanager")
            with capture.global_and_fixture_disabled() if capture else nullcontext():
                done = f"case {index + 1} of {len(job.cases)}, {left} left"
                print(f"\n{job.fitter} on {job.cases.study.name}: {done}", file=sys.stderr, flush=True)
