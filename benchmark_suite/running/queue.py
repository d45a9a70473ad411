"""The one work queue: it calls a function on pieces of work in this process, on local cores or on dask."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

from benchmark_suite.core.errors import Failure, InputError
from benchmark_suite.files.places import Places

from .job import Run
from .process.child import Child
from .runner import Runner

Piece = TypeVar("Piece")
Value = TypeVar("Value")
Work = Callable[[Runner, Piece], Value]

PARCEL_S = 0.25  # pieces travel together for about this long, which hides the cost of a call
CONNECT_S = 20
IN_FLIGHT = 5000  # enough for any cluster, few enough for its scheduler


@dataclass(frozen=True)
class Spread:
    """Where fits run: on a dask scheduler's workers, or on `workers` local cores (default: all)."""

    workers: int | None = None
    scheduler: str | None = None

    @property
    def cores(self) -> int:
        available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.workers or available or 1


class WorkQueue(ExitStack):
    """Each worker has a Runner of its own, and keeps it and its fit processes until the queue closes."""

    def __init__(self, run: Run, spread: Spread) -> None:
        super().__init__()
        self.runner, self.spread = self.enter_context(Runner(run)), spread
        self._children: list[Child] = []

    def map(self, work: Work[Piece, Value], pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Value]]:
        """Each piece with `work(runner, piece)`, as they finish. `work` is a module's function."""
        if self.spread.scheduler and pieces:
            return self._on_cluster(work, pieces, self.spread.scheduler)
        if min(self.spread.cores, len(pieces)) > 1:
            return self._on_cores(work, pieces)
        return ((piece, work(self.runner, piece)) for piece in pieces)

    def _on_cores(self, work: Work[Piece, Value], pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Value]]:
        run, waiting, size = self.runner.run, deque(pieces), 1
        while len(self._children) < min(self.spread.cores, len(pieces)):
            self._children.append(self.enter_context(closing(Child(run.places.start, [run.places.start]))))
        pool, idle = ThreadPoolExecutor(len(self._children)), list(self._children)
        busy: dict[Future[list[Value]], tuple[Child, list[Piece], float]] = {}
        try:
            while waiting or busy:
                while waiting and idle:
                    count = max(1, min(size, len(waiting) // len(self._children)))  # so that all end together
                    child, parcel = idle.pop(), [waiting.popleft() for _ in range(count)]
                    busy[pool.submit(child.call, _Parcel(run, work, parcel))] = (
                        child,
                        parcel,
                        time.monotonic(),
                    )
                for future in wait(busy, return_when=FIRST_COMPLETED).done:
                    child, parcel, start = busy.pop(future)
                    idle.append(child)
                    size = 2 * len(parcel) if time.monotonic() - start < PARCEL_S / 2 else len(parcel) // 2
                    yield from zip(parcel, future.result(), strict=True)
        except Failure as failure:
            raise RuntimeError(
                f"a worker failed: {failure}\n{failure.output.decode(errors='replace')}"
            ) from None
        finally:
            for child, *_ in busy.values():  # after an error or Ctrl-C
                child.interrupt()
            pool.shutdown()
            self._children = [child for child in self._children if child.alive]

    def _on_cluster(
        self, work: Work[Piece, Value], pieces: Sequence[Piece], address: str
    ) -> Iterator[tuple[Piece, Value]]:
        """Pieces and values travel, and no disk is shared. The scheduler repeats a lost worker's pieces."""
        try:
            from distributed import Client, KilledWorker, as_completed
            from distributed.client import ClosedClientError, FutureCancelledError
        except ImportError:
            raise InputError("--scheduler needs dask: install fitgate with its `cluster` extra") from None
        try:
            client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a dask scheduler at {address}: {error}") from None
        waiting, running, flight = iter(pieces), {}, as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for piece in islice(waiting, count):
                future = client.submit(_Parcel(self.runner.run, work, [piece], remote=True), pure=False)
                running[future.key] = piece
                flight.add(future)

        try:
            with client:
                submit(IN_FLIGHT)
                for future in flight:
                    yield running.pop(future.key), future.result()[0]
                    future.release()
                    submit(1)
        except (OSError, ClosedClientError, FutureCancelledError, KilledWorker) as error:
            raise InputError(
                f"lost the dask cluster at {address} ({type(error).__name__}). The fits so far are stored:"
                " restart it, and run the same command with --resume"
            ) from None


@contextmanager
def progress(label: str, total: int | None, unit: str = "fit") -> Iterator[Callable[[int], None]]:
    """A bar with the time left, on standard error. A log file gets a line every half minute."""
    from tqdm import tqdm

    interval = 0.2 if os.isatty(2) else 30
    with tqdm(
        desc=label, total=total, unit=unit, delay=max(1, interval), mininterval=interval, smoothing=0.05
    ) as bar:
        yield bar.update


@contextmanager
def countdown(label: str, seconds: float) -> Iterator[None]:
    """A bar for work that takes a set time."""
    done = threading.Event()

    def tick() -> None:
        with progress(label, round(seconds), unit="s") as advance:
            while not done.wait(1):
                advance(1)

    ticker = threading.Thread(target=tick)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


_worker = threading.local()


class _Parcel:
    """Pieces on their way to a worker. Not a dataclass, which dask would take apart in search of futures."""

    def __init__(self, run: Run, work: Work[Any, Any], pieces: Sequence[Any], remote: bool = False) -> None:
        self.run, self.work, self.pieces, self.remote = run, work, pieces, remote

    def __call__(self) -> list[Any]:
        runner: Runner | None = getattr(_worker, "runner", None)
        if runner is None or runner.run.id != self.run.id:
            if runner is not None:
                runner.close()
            places = Places.find() if self.remote else self.run.places
            store = places.store() if self.remote else self.run.store
            runner = _worker.runner = Runner(replace(self.run, places=places, store=store))
        return [self.work(runner, piece) for piece in self.pieces]
