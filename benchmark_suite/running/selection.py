"""From the names of studies and fitters to their results: on several cores, as one shard, or on a cluster."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Cases
from benchmark_suite.store.records import Entry

from .fitter import Fitter
from .job import Job, Run, Task
from .queue import Spread, WorkQueue, progress
from .runner import Runner


def run(
    studies: str | Callable[..., Any] | Iterable[str | Callable[..., Any]],
    fitters: str | Callable[..., Any] | Iterable[str | Callable[..., Any]],
    *,
    cases: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    store: str | Path | None = None,
    resume: bool = False,
) -> list[Results]:
    """Run fitters on studies, as `fitgate run` does. Returns the results of each pair.

    Args:
        studies: names, globs, TOML files or functions under `@study`.
        fitters: names or functions.
        cases: how many of each study; by default those of the ci tier.
        seed: of the cases.
        workers: how many cores; by default all.
        store: the folder of stored fits; by default the project's `.fitgate`.
        resume: use the stored fits even of a fitter that does not vouch for them.

    >>> (results,) = run("fusion/ccfull", "gp", cases=2, workers=1)
    >>> len(results.values("barrier_error"))
    2
    """
    named = [studies] if isinstance(studies, str) or callable(studies) else studies
    patterns = list(map(str, named))  # a function under @study spells its own name
    chosen = [fitters] if isinstance(fitters, str) or callable(fitters) else list(fitters)
    with WorkQueue(Run.here(None if store is None else Path(store), resume=resume), Spread(workers)) as queue:
        return collect(
            queue, Selection(patterns, size=cases, seed=seed).jobs(queue.runner, map(Fitter.of, chosen))
        )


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
            suited = runner.fitting.suited(
                fitter, [cases.study for cases in datasets.values()], required=True
            )
            jobs += [Job(datasets[study.name], fitter, reseed) for study in suited]
        return jobs


class Shard(NamedTuple):
    """Part `number`, counted from 1, of `total`."""

    number: int = 1
    total: int = 1


WHOLE = Shard()


def collect(queue: WorkQueue, jobs: Sequence[Job]) -> list[Results]:
    finish(queue, jobs)
    return [queue.runner.results(job) for job in jobs]


def finish(queue: WorkQueue, jobs: Sequence[Job], shard: Shard = WHOLE) -> None:
    """Bring the jobs' cases, or one shard of them, into the store."""
    runner, tasks, offset = queue.runner, [], 0
    for job in jobs:
        tasks += runner.missing(
            job, range((shard.number - 1 - offset) % shard.total, len(job.cases), shard.total)
        )
        offset += len(job.cases)
    if not tasks:
        return
    batches = list(runner.batches(tasks))
    with progress("Fitting", len(tasks)) as advance:
        if not queue.spread.scheduler:
            for batch, _ in queue.map(Runner.work, batches):
                advance(len(batch))
            return
        orders = [(batch, _code(runner, batch[0].job)) for batch in batches]
        for (batch, _), entries in queue.map(_fit_remotely, orders):
            for task, of_task in zip(batch, entries, strict=True):
                runner.keep(task, of_task)
            advance(len(batch))


def _code(runner: Runner, job: Job) -> tuple[str, str]:
    return runner.fitting.describe(job.fitter).code, runner.fitting.scorer(job.cases.study)


def _fit_remotely(runner: Runner, order: tuple[list[Task], tuple[str, str]]) -> list[list[Entry]]:
    batch, code = order
    if _code(runner, batch[0].job) != code:
        raise InputError(
            f"a worker has other code or libraries for {batch[0].job.fitter} than this machine:"
            " install the same versions on both, and restart the workers"
        )
    # A worker may take fewer cases in a call than this machine would, or more.
    return [entries for part in runner.batches(batch) for entries in runner.fitting.fit(part)]
