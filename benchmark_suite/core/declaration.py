"""What a fitter may declare about itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """A decorator for a fitter function, exported as `declare`.

    files: files or folders, relative to the function's module, whose change must cause a refit.
    version: stands in for the fitter's code, so that a slow fitter is refitted only when it is raised.
    path: a hyperparameter that may also be given a tuple of values, for a list of estimates from one fit.
    oracle: the function also gets `truth=`, and every report labels it so.
    time_limit: seconds that one case may take, unless a run gives its own limit.
    """

    files: Sequence[str | Path] = ()
    version: str | None = None
    path: str | None = None
    oracle: bool = False
    time_limit: float = 600.0

    def __call__(self, function: Function) -> Function:
        function.__dict__["declaration"] = self
        return function


declare = Declaration
