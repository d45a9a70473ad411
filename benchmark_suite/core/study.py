"""What a fitter is tested on: datasets of cases whose truth is known, and studies of them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, overload

import numpy as np

from .errors import InputError

if TYPE_CHECKING:
    from .metric import Metric

Data = TypeVar("Data")
Truth = TypeVar("Truth")

MAX_CASES = 1_000_000


@dataclass(frozen=True)
class Case(Generic[Data, Truth]):
    """One experiment: the `data`, which alone a fitter gets, and the `truth` that it is scored against.

    >>> Case(data=[1.9, 2.3], truth=2.0).truth
    2.0
    """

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
class ListedCases:
    """A dataset whose few cases are given and not drawn, as those of real measurements are."""

    name: str
    cases: Sequence[Case[Any, Any]]
    labels: Sequence[str] = ()
    version: int = 1


@dataclass(frozen=True)
class Study:
    """A dataset, and what the fitter is told about it.

    Args:
        name: `<domain>/<label>`.
        description: one line, for `fitgate list` and the reports.
        dataset: a frozen dataclass with a `name`, a `version` and `generate(rng)`, which returns a `Case`.
        tell: a module's function that turns a case's data into what the fitter gets, so that what-if studies share
            their measurements.
        tiers: the numbers of cases, for `smoke`, `ci` and `paper`.
        source: for a study from a user's file, what names it on a command line, and then its data folder, if any.
        own_metrics: those that it has in place of its domain's.
        gated_with: how many studies, itself included, share the rate of false alarms; by default, its domain's.

    >>> @dataclass(frozen=True)
    ... class Rods:
    ...     name: str = "rods"
    ...     version: int = 1
    ...
    ...     def generate(self, rng):
    ...         length = rng.uniform(1, 2)
    ...         return Case(rng.normal(length, 0.1, size=5), length)
    >>> Study("lengths/rods", "Five readings of a rod", Rods()).case(seed=0, index=3).data.shape
    (5,)
    """

    name: str
    description: str
    dataset: Dataset | ListedCases
    tell: Callable[[Any], Any] | None = None
    tiers: Mapping[str, int] = field(default_factory=lambda: {"smoke": 4, "ci": 30, "paper": 100})
    source: tuple[str, ...] = ()
    own_metrics: Sequence["Metric"] = ()
    gated_with: int | None = None

    @property
    def domain(self) -> str:
        return self.name.partition("/")[0]

    @property
    def selector(self) -> str:
        """What names this study on a command line. Empty for one that needs a test's fixtures."""
        return self.source[0] if self.source else self.name

    @property
    def most_cases(self) -> int:
        return len(self.dataset.cases) if isinstance(self.dataset, ListedCases) else MAX_CASES

    @property
    def labels(self) -> Sequence[str]:
        """Of listed cases."""
        return self.dataset.labels if isinstance(self.dataset, ListedCases) else ()

    def case(self, seed: int, index: int) -> Case[Any, Any]:
        """One case, as the fitter gets it. It depends on the `seed` and its `index`, and on no other case."""
        if isinstance(self.dataset, ListedCases):
            return self.dataset.cases[index]
        return self.told(self.dataset.generate(stream("case", self.dataset.name, seed, index)))

    def told(self, case: Case[Any, Any]) -> Case[Any, Any]:
        return case if self.tell is None else Case(self.tell(case.data), case.truth)


@dataclass(frozen=True)
class Cases(Sequence[Case[Any, Any]]):
    """The first `size` cases of a `study` for a `seed`, generated on demand: the type of the `dataset` fixture.

    >>> def test_every_curve_spans_the_barrier(dataset: Cases) -> None:
    ...     assert all(case.data.cross_section.max() > 100 for case in dataset)
    """

    study: Study
    seed: int
    size: int

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MAX_CASES:
            raise InputError(f"the number of cases must be between 1 and {MAX_CASES:,}, not {self.size:,}")
        object.__setattr__(self, "size", min(self.size, self.study.most_cases))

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
