"""A fitter in a process of its own, seen from outside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

from benchmark_suite.core.declaration import Declaration
from benchmark_suite.core.errors import Failure, InputError
from benchmark_suite.core.results import Cost
from benchmark_suite.files.places import Places
from benchmark_suite.running import MEMORY_LIMIT_GB

from . import host
from .child import Child, out_of_memory, out_of_time
from .host import Answer, Question
from .tree import CodeTree

IMPORT_ALLOWANCE_S = 15.0  # loading a fitter may take this much longer than a fit


@dataclass(frozen=True)
class Limits:
    """What one fit may use. Without `seconds`, the fitter's declared time limit holds."""

    seconds: float | None = None
    memory_gb: float = MEMORY_LIMIT_GB

    def __post_init__(self) -> None:
        if not self.memory_gb > 0 or not (self.seconds is None or self.seconds > 0):
            raise InputError("the limits of time and memory must be positive")


class Sandbox:
    """The process lives on between fits, so that JAX compiles once, and is replaced when it dies."""

    def __init__(
        self,
        target: str,
        places: Places,
        store: Path,
        limits: Limits,
        tree: CodeTree | None = None,
        folder: Path | None = None,
    ) -> None:
        self._places, self._store, self._limits, self._tree = places, store, limits, tree
        self._target = target
        self._search_first = (
            [places.start, places.home] if folder is None else [folder, places.start, places.home]
        )
        self.description = self._start()
        self._seconds = limits.seconds or self.description.declaration.time_limit

    def fit(
        self,
        questions: Sequence[Question],
        settings: Mapping[str, Any],
        on_path: bool,
        each_s: float | None = None,
    ) -> list[Answer]:
        """An answer to each question. With `on_path`, the fitter returns a list of estimates for each.

        `each_s` is a shorter time limit than the usual.
        """
        if not self._child.alive:
            self.close()
            if self._start().code != self.description.code:
                self.close()
                raise InputError(f"the code of {self._target} changed during the run; run again")
        start = monotonic()
        seconds, memory_gb = (each_s or self._seconds) * len(questions), self._limits.memory_gb
        try:
            answers = self._child.call(
                host.fit, questions, settings, on_path, seconds=seconds, memory_gb=memory_gb
            )
        except Failure as failure:
            if len(questions) == 1:
                return [Answer(failure, Cost(wall_s=monotonic() - start), False, {})]
            # One case has brought its batch down, and only it shall fail.
            half = len(questions) // 2
            return [
                *self.fit(questions[:half], settings, on_path, each_s),
                *self.fit(questions[half:], settings, on_path, each_s),
            ]
        return [self._within_limits(answer) for answer in answers]

    def excess(self, cost: Cost) -> Failure | None:
        """The failure of a fit that cost this much, if it is over a limit."""
        if cost.wall_s > self._seconds:
            return out_of_time(self._seconds)
        return out_of_memory(self._limits.memory_gb) if cost.memory_gb > self._limits.memory_gb else None

    def close(self) -> None:
        """End the process. A later fit starts another."""
        self._child.close()

    def _within_limits(self, answer: Answer) -> Answer:
        """The child is only watched now and then, so a fit may end just past a limit."""
        cost = replace(answer.cost, memory_gb=max(answer.cost.memory_gb, self._child.peak_gb))
        if failure := self.excess(cost):
            self.close()  # or its peak of memory would count against the next fits
        return replace(answer, estimates=failure or answer.estimates, cost=cost)

    def _start(self) -> host.LoadedFitter:
        self._child = Child(self._places.start, self._search_first)
        seconds = (self._limits.seconds or Declaration.time_limit) + IMPORT_ALLOWANCE_S
        try:
            return self._child.call(host.load, self._target, self._store, self._tree, seconds=seconds)
        except Failure as failure:
            self.close()
            output = failure.output[-2000:].decode(errors="replace")
            raise InputError(f"cannot load the fitter {self._target}: {failure}\n{output}".strip()) from None
        except InputError:
            self.close()
            raise
