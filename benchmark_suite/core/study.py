"""What a fitter is tested on: datasets of cases whose truth is known, and studies of them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar, overload

import numpy as np

from .errors import InputError

Data = TypeVar("Data")
Truth = TypeVar("Truth")

MAX_CASES = 1_000_000


@dataclass(frozen=True)
class Case(Generic[Data, Truth]):
    """One synthetic experiment. A fitter gets `data` alone."""

    data: Data
    truth: Truth


class Dataset(Protocol):
    """A generator of cases: a frozen dataclass whose fields are all of its parameters."""

    @property
    def name(self) -> str:
        """Selects the random stream: datasets of one name draw the same random numbers."""

    @property
    def version(self) -> int:
        """Raised whenever the same parameters and random numbers come to give another case."""

    def generate(self, rng: np.random.Generator) -> Case[Any, Any]: ...


@dataclass(frozen=True)
class Study:
    """A dataset, and what the fitter is told about it.

    `name` is `<domain>/<label>`. `tell` is a module-level function that turns a case's data into what the
    fitter gets, so that what-if studies share their measurements. `tiers` gives the number of cases.
    `source` is filled in for a study from a user's file: `FILE.toml:NAME`, then its data folder, if any.
    """

    name: str
    description: str
    dataset: Dataset
    tell: Callable[[Any], Any] | None = None
    tiers: Mapping[str, int] = field(default_factory=lambda: {"smoke": 4, "ci": 30, "paper": 100})
    source: tuple[str, ...] = ()

    @property
    def domain(self) -> str:
        return self.name.partition("/")[0]

    @property
    def selector(self) -> str:
        """What names this study on a command line."""
        return self.source[0] if self.source else self.name

    def case(self, seed: int, index: int) -> Case[Any, Any]:
        case = self.dataset.generate(stream("case", self.dataset.name, seed, index))
        return case if self.tell is None else Case(self.tell(case.data), case.truth)


@dataclass(frozen=True)
class Cases(Sequence[Case[Any, Any]]):
    """The first `size` cases of a study, generated on demand."""

    study: Study
    seed: int
    size: int

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MAX_CASES:
            raise InputError(f"the number of cases must be between 1 and {MAX_CASES:,}, not {self.size:,}")

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> Case[Any, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[Case[Any, Any]]: ...
    def __getitem__(self, index: int | slice) -> Case[Any, Any] | list[Case[Any, Any]]:
        if isinstance(index, slice):
            return [self[i] for i in range(self.size)[index]]
        return self.study.case(self.seed, range(self.size)[index])


def stream(*labels: str | int) -> np.random.Generator:
    """An independent generator for these labels. They are hashed, so it does not reveal them."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(labels).encode()).digest()))
