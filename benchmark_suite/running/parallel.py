"""Finishing jobs on several cores, as one shard of many, or on a cluster."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Cases

from .child import Child, Failure
from .runner import Job, Run, Runner

BATCH_S = 0.25


@dataclass(frozen=True)
class Spread:
    """Where fits run: on a dask scheduler's workers, or on `workers` local cores (default: all)."""

    workers: int | None = None
    scheduler: str | None = None

    @property
    def cores(self) -> int:
        available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.workers or available or 1


def run(
    studies: str | Iterable[str],
    fitters: str | Callable[..., Any] | Iterable[str | Callable[..., Any]],
    *,
    cases: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    store: str | Path = Run.store,
) -> list[Results]:
    """Run fitters (names or functions) on studies (names or globs), as `fitgate run` does."""
    patterns = [studies] if isinstance(studies, str) else list(studies)
    chosen = [fitters] if isinstance(fitters, str) or callable(fitters) else list(fitters)
    selection = Selection(patterns, size=cases, seed=seed)
    with Runner(Run(Path(store))) as runner:
        return collect(runner, selection.jobs(runner, map(Fitter.of, chosen)), Spread(workers))


@dataclass(frozen=True)
class Selection:
    """Studies, and which of their cases to fit."""

    patterns: Sequence[str]
    tier: str = "ci"
    size: int | None = None
    seed: int = 0
    data_dir: Path | None = None

    def datasets(self) -> list[Cases]:
        studies = registry.studies(self.patterns, self.data_dir)
        return [Cases(s, self.seed, s.tiers[self.tier] if self.size is None else self.size) for s in studies]

    def only(self) -> Cases:
        first, *others = self.datasets()
        if others:
            example = first.study.selector
            raise InputError(
                f"{', '.join(self.patterns)} names {len(others) + 1} studies; give one, such as {example}"
            )
        return first

    def jobs(self, runner: Runner, fitters: Iterable[Fitter], reseed: int = 0) -> list[Job]:
        datasets = {cases.study.name: cases for cases in self.datasets()}
        jobs = []
        for fitter in fitters:
            suited = runner.suited(fitter, [cases.study for cases in datasets.values()], required=True)
            jobs += [Job(datasets[study.name], fitter, reseed) for study in suited]
        return jobs


def collect(runner: Runner, jobs: Sequence[Job], spread: Spread) -> list[Results]:
    finish(runner, jobs, spread)
    return [runner.results(job) for job in jobs]


def finish(runner: Runner, jobs: Sequence[Job], spread: Spread, shard: tuple[int, int] = (1, 1)) -> None:
    """Bring the jobs' cases, or shard `(i, n)` of them, into the store."""
    number, shards = shard
    tasks, offset = [], 0
    for job in jobs:
        indices = range((number - 1 - offset) % shards, len(job.cases), shards)
        offset += len(job.cases)
        # Another machine's round-off must not condemn a shard or a cluster's fits.
        if shards == 1 and spread.scheduler is None:
            runner.spot_check(job)
        tasks += [(job, index) for index in runner.missing(job, indices)]
    if not tasks:
        return
    with progress("Fitting", len(tasks)) as advance:
        if spread.scheduler:
            from .cluster import fit_remotely

            fit_remotely(runner, tasks, spread.scheduler, advance)
        else:
            _fit_locally(runner, deque(tasks), min(spread.cores, len(tasks)), advance)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar with the time left, on standard error. A log file gets a line every half minute."""
    from tqdm import tqdm

    interval = 0.2 if os.isatty(2) else 30
    with tqdm(
        desc=label, total=total, unit="fit", delay=max(1, interval), mininterval=interval, smoothing=0.05
    ) as bar:
        yield bar.update


def drain(resources: Sequence[Any], work: Callable[[Any], None], queue: deque[Any]) -> None:
    """Call `work` on each resource in a thread. An error or Ctrl-C empties the queue that they share."""
    pool = ThreadPoolExecutor(len(resources))
    try:
        for future in as_completed([pool.submit(work, resource) for resource in resources]):
            future.result()
    finally:
        queue.clear()
        pool.shutdown(wait=False)


def _fit_locally(
    runner: Runner, tasks: deque[tuple[Job, int]], cores: int, advance: Callable[[int], None]
) -> None:
    def feed(child: Child | None) -> None:
        size = 1
        while batch := _take(tasks, size):
            start = time.monotonic()
            for job, indices in batch:
                if child is None:
                    runner.work(job, indices, wait=False)
                else:
                    child.call(_work, runner.run, job, indices)
                advance(len(indices))
            # Batches hide the cost of a call, and short ones let the workers end together.
            size = 2 * size if time.monotonic() - start < BATCH_S / 2 else max(1, size // 2)

    if cores == 1:
        return feed(None)
    with ExitStack() as stack:
        try:
            drain([stack.enter_context(closing(Child())) for _ in range(cores)], feed, tasks)
        except Failure as failure:
            raise RuntimeError(
                f"a worker failed: {failure}\n{failure.output.decode(errors='replace')}"
            ) from None


def _take(tasks: deque[tuple[Job, int]], size: int) -> list[tuple[Job, list[int]]]:
    batch: dict[int, tuple[Job, list[int]]] = {}
    for _ in range(size):
        try:
            job, index = tasks.popleft()
        except IndexError:
            break
        batch.setdefault(id(job), (job, []))[1].append(index)
    return list(batch.values())


_worker_runner = cache(Runner)


def _work(run: Run, job: Job, indices: list[int]) -> None:
    _worker_runner(run).work(job, indices, wait=False)
