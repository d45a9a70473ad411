"""What a fitter may declare about itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import update_wrapper
from pathlib import Path
from typing import Any, TypeVar

from .errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """A decorator for a fitter function, exported as `declare`.

    A fitter is refitted in every run unless it vouches for its stored fits, with `version` or with both
    `sources` and `libraries`.

    Args:
        sources: all files and folders that it imports, reads or runs, relative to its module, which counts anyway.
        libraries: all packages that it imports, by the names that `import` takes. fitgate itself counts anyway.
        version: stands in for the code, so that a slow fitter is refitted only when this is raised.
        files: files or folders whose change causes a refit even under one `version`, or in a resumed run.
        path: a hyperparameter that may also be given a tuple of values, for a list of estimates from one fit.
        oracle: the function also gets `truth=`, and every report labels it so.
        time_limit: seconds that one case may take, unless a run gives its own limit.

    >>> @declare(sources=["tables/"], libraries=["numpy", "scipy"], time_limit=3600)
    ... def fit(data, rng): ...
    """

    sources: Sequence[str | Path] | None = None
    libraries: Sequence[str] | None = None
    version: str | None = None
    files: Sequence[str | Path] = ()
    path: str | None = None
    oracle: bool = False
    time_limit: float = 600.0

    def __post_init__(self) -> None:
        if (self.sources is None) != (self.libraries is None):
            raise InputError("a complete declaration has both sources and libraries; either may be empty")
        if any(isinstance(names, str | Path) for names in (self.sources, self.libraries, self.files)):
            raise InputError("sources, libraries and files are lists, even of one name")

    @property
    def vouches(self) -> bool:
        return bool(self.version) or self.sources is not None

    def __call__(self, function: Function) -> Function:
        function.__dict__.update(declaration=self, declared_in=function.__module__)
        return function


declare = Declaration


class BatchFitter:
    """A function of many cases that can still be called as `fit(data, rng)`."""

    def __init__(self, many: Callable[..., Sequence[Any]], size: int | Callable[[], int]) -> None:
        update_wrapper(self, many)
        self.many, self.size = many, size

    def __call__(self, data: Any, rng: Any, **settings: Any) -> Any:
        if "truth" in settings:
            settings["truth"] = [settings["truth"]]
        (estimate,) = self.many([data], [rng], **settings)
        if isinstance(estimate, Exception):
            raise estimate
        return estimate


def batched(size: int | Callable[[], int]) -> Callable[[Callable[..., Sequence[Any]]], BatchFitter]:
    """A decorator for a fitter that takes up to `size` cases in one call, as one that fills a GPU does.

    The function gets a list of data and a list of their random generators. It returns a list with each
    case's estimate, or the exception that fails that case alone. `size` may be a function that is called in
    the fit process, to ask which device is there.

    >>> @batched(100)
    ... def fit(cases, rngs):
    ...     return [sum(data) / len(data) if data else ValueError("no points") for data in cases]
    >>> fit([1.0, 2.0], None)
    1.5
    """
    return lambda many: BatchFitter(many, size)
