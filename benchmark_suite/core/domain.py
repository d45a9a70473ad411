"""What the harness needs to know about a field of physics. Entry point group: `fitgate.domains`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .errors import InputError
from .study import Case, Data, Study, Truth

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .document import Section
    from .results import Evidence

Estimate = TypeVar("Estimate")

# Fits each item in child processes, in parallel, seeded and with a progress bar. A failure is an InputError.
FitAll = Callable[[Sequence[Any]], list[Any]]


@dataclass(frozen=True)
class Metric:
    """One score of a case. It is only reported, unless `floor` or `nominal` puts it under the gate.

    `floor` marks a non-negative error, where less is better and differences below the floor mean nothing.
    `nominal` marks a coverage, whose mean should be near that value.
    `compute(case, estimate)` is for a metric from another package (group `fitgate.metrics.<domain>`).
    """

    name: str
    description: str
    floor: float | None = None
    nominal: float | None = None
    compute: Callable[[Case[Any, Any], Any], float] | None = None

    def __post_init__(self) -> None:
        if self.floor is not None and not self.floor > 0:
            raise ValueError(f"the floor of {self.name} must be positive, not {self.floor}")

    @property
    def gated(self) -> bool:
        return self.floor is not None or self.nominal is not None


class Domain(ABC, Generic[Data, Truth, Estimate]):
    """A field of physics. The attributes and `score` make a gate; each other method adds one command.

    Data and estimates are dataclasses of arrays, numbers, strings, None, tuples, dicts and further
    dataclasses, which is what the store can keep.
    """

    name: str
    data_type: type[Data]
    estimate_type: type[Estimate]
    studies: Sequence[Study]
    metrics: Sequence[Metric]  # the first is the error that ranks fitters
    default_fitter: str | None = None  # for `fitgate fit`
    estimate_suffixes: Sequence[str] = ()  # the files that `read_estimate` reads
    # For the figures of `fitgate tune`: fitters drawn as lines, further panels, and a model's size.
    reference_fitters: Sequence[str] = ()
    tuning_metrics: Sequence[str] = ()
    complexity_metric: str | None = None

    @abstractmethod
    def score(self, case: Case[Data, Truth], estimate: Estimate) -> Mapping[str, float]:
        """Finite scores by metric, leaving out those that do not apply. ValueError fails the case."""

    def summarise(self, fits: Iterable[tuple[Case[Data, Truth], Estimate]]) -> Mapping[str, float]:
        """Scores of a whole study that no mean over cases gives, for the published report."""
        return {}

    def plot_case(self, case: Case[Data, Truth], estimate: Estimate) -> Figure:
        """Data, truth and fit."""
        raise self._lacks("plot a case")

    def report(self, evidence: Evidence) -> Iterable[Section]:
        """The domain's own sections, from whichever studies and fitters were run."""
        return ()

    def write_case(self, data: Data, folder: Path) -> Path:
        """Write a case in the field's own formats. Returns the main file, which `fit_file` can read."""
        raise self._lacks("write a case to files")

    def read_estimate(self, path: Path, data: Data) -> Estimate:
        """Read an outside program's answer to `data`."""
        raise self._lacks("read an estimate from a file")

    def reads(self, path: Path) -> bool:
        """Whether a user's file, or a TOML description, belongs to this domain rather than another."""
        return False

    def load_studies(self, path: Path, data_dir: Path | None) -> Sequence[Study]:
        """The synthetic twin of the measurements that a TOML file describes, and its what-if variants."""
        raise self._lacks("make a study from a file")

    def fit_file(
        self, path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
    ) -> Iterable[str]:
        """Fit real measurements into a folder under `out`, yielding lines for the user to read.

        `options` holds the options of `fitgate fit` that were given, by their Python names.
        """
        raise self._lacks("fit real data")

    def _lacks(self, ability: str) -> InputError:
        return InputError(f"the {self.name} domain cannot {ability}")
