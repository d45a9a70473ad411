"""A fitter in a process of its own, seen from outside."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter

from . import host
from .child import Child, Failure

LOAD_TIME_LIMIT_S = 300.0


@dataclass(frozen=True)
class Limits:
    """What one fit may use. Without `seconds`, the fitter's declared time limit holds."""

    seconds: float | None = None
    memory_gb: float = 8.0

    def __post_init__(self) -> None:
        if not self.memory_gb > 0 or not (self.seconds is None or self.seconds > 0):
            raise InputError("the limits of time and memory must be positive")


class Sandbox:
    """The process lives on between fits, so that JAX compiles once, and is replaced when it dies."""

    def __init__(self, target: str) -> None:
        self._target = target
        self.description = self._start()

    def check(self, fitter: Fitter) -> None:
        known = self.description.defaults
        if not self.description.takes_any_setting and (unknown := fitter.settings.keys() - known.keys()):
            raise InputError(
                f"{fitter.name} has no hyperparameter {min(unknown)!r}; it has {', '.join(known) or 'none'}"
            )

    def annotated_domain(self) -> str | None:
        """The domain whose data the fitter's first argument is annotated with."""
        wanted = self.description.data_type
        return next(
            (n for n in registry.domain_names() if registry.domain(n).data_type.__name__ == wanted), None
        )

    def fit(
        self,
        data: Any,
        rng: np.random.Generator,
        settings: Mapping[str, Any],
        limits: Limits,
        many: bool = False,
    ) -> host.Fit:
        """Raises Failure. With `many`, the fitter returns a list of estimates."""
        if not self._child.alive:
            self.close()
            if self._start().code != self.description.code:
                self.close()
                raise InputError(f"the code of {self._target} changed during the run; run again")
        seconds = limits.seconds or self.description.declaration.time_limit
        return self._child.call(
            host.fit, data, rng, settings, many, seconds=seconds, memory_gb=limits.memory_gb
        )

    def close(self) -> None:
        """End the process. A later fit starts another."""
        self._child.close()

    def _start(self) -> host.Description:
        self._child = Child()
        try:
            return self._child.call(host.load, self._target, seconds=LOAD_TIME_LIMIT_S)
        except Failure as failure:
            self.close()
            output = failure.output[-2000:].decode(errors="replace")
            raise InputError(f"cannot load the fitter {self._target}: {failure}\n{output}".strip()) from None
        except InputError:
            self.close()
            raise
