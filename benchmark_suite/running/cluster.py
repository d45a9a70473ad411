"""Fits on the workers of a dask.distributed scheduler. Cases and estimates travel; no disk is shared."""

import threading
from collections.abc import Callable, Sequence
from itertools import islice

from benchmark_suite.core.errors import InputError
from benchmark_suite.store.records import Record

from . import scoring
from .runner import Job, Run, Runner

CONNECT_S = 20
IN_FLIGHT = 5000  # enough for any cluster, few enough for its scheduler

_thread = threading.local()


def fit_remotely(
    runner: Runner, tasks: Sequence[tuple[Job, int]], address: str, advance: Callable[[int], None]
) -> None:
    """Each fit enters the local store as it arrives. The scheduler repeats those of a lost worker."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs dask: install fitgate with its `cluster` extra") from None
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a dask scheduler at {address}: {error}") from None
    with client:
        waiting, running, flight = iter(tasks), {}, as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for job, index in islice(waiting, count):
                task = _Task(runner.run, job, index, runner.describe(job.fitter).code)
                future = client.submit(task, pure=False)
                running[future.key] = job, index
                flight.add(future)

        submit(IN_FLIGHT)
        for future in flight:
            job, index = running.pop(future.key)
            for shelf, (record, payload) in zip(runner.shelves(job), future.result(), strict=True):
                if name := runner.changed_dependency(record):
                    raise InputError(
                        f"{job.fitter} used {name} on a worker, where it is not the same as here"
                    )
                shelf.put(index, record, payload)
            future.release()
            advance(1)
            submit(1)


class _Task:
    """One case. Not a dataclass, which dask would take apart in search of futures."""

    def __init__(self, run: Run, job: Job, index: int, code: str) -> None:
        self.run, self.job, self.index = run, job, index
        self.code = code, scoring.scorer(job.cases.study.domain)

    def __call__(self) -> list[tuple[Record, bytes]]:
        runner = getattr(_thread, "runner", None)
        if runner is None or runner.run != self.run:
            if runner is not None:
                runner.close()
            runner = _thread.runner = Runner(self.run)
        if (runner.describe(self.job.fitter).code, scoring.scorer(self.job.cases.study.domain)) != self.code:
            raise InputError(
                f"a worker has other code or libraries for {self.job.fitter} than this machine:"
                " install the same versions on both, and restart the workers"
            )
        return runner.fit(self.job, self.index)
