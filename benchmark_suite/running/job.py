"""What is to be fitted, and under which rules."""

import uuid
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from benchmark_suite.core.checks import assign
from benchmark_suite.core.study import Case, Cases
from benchmark_suite.files.places import Places

from .fitter import Fitter
from .process.sandbox import Limits


@dataclass(frozen=True, eq=False)
class Job:
    """A fitter on the cases of a study.

    `reseed` picks other random numbers for the fitter on the same cases. `path` holds values of the
    fitter's declared path hyperparameter, all of which one fit serves.
    """

    cases: Cases
    fitter: Fitter
    reseed: int = 0
    path: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        assign(self, "fitter", self.fitter.in_domain(self.cases.study.domain))

    def case(self, index: int) -> Case[Any, Any]:
        return self.cases.study.case(self.cases.seed, index)

    def resized(self, size: int) -> "Job":
        return replace(self, cases=replace(self.cases, size=size))


class Task(NamedTuple):
    """One case of a job."""

    job: Job
    case: int


class Reuse(Enum):
    """Which fits of earlier runs a run may use."""

    VOUCHED = "those of fitters that vouch for them"
    RESUME = "all that succeeded"
    READ_ONLY = "all, and nothing is fitted"


@dataclass(frozen=True)
class Run:
    """What all the processes of one run share."""

    places: Places
    store: Path
    limits: Limits = field(default_factory=Limits)
    reuse: Reuse = Reuse.VOUCHED
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def here(cls, store: Path | None = None, limits: Limits | None = None, resume: bool = False) -> "Run":
        """A run that starts in the working directory."""
        places = Places.find()
        return cls(places, places.store(store), limits or Limits(), Reuse.RESUME if resume else Reuse.VOUCHED)
