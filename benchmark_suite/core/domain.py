"""What fitgate needs to know about a field of physics. Entry point group: `fitgate.domains`.

A `Domain` makes a gate. Each protocol below it adds one thing, to a domain that has its method. A protocol's
docstring ends the sentence "the domain cannot ...", which `registry.able` refuses with.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, runtime_checkable

from .metric import Metric
from .study import Case, Data, Study, Truth

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .document import Section
    from .results import Evidence

Estimate = TypeVar("Estimate")

# Fits each item in child processes, in parallel, seeded and with a progress bar. A failure is an InputError.
FitAll = Callable[[Sequence[Any]], list[Any]]


class Domain(ABC, Generic[Data, Truth, Estimate]):
    """A field of physics: its types, studies and metrics, and how an estimate is scored.

    Data and estimates are dataclasses of arrays, numbers, strings, None, tuples, dicts and further
    dataclasses, which is what the store can keep.

    Attributes:
        name: that of its entry point, with which its studies' names start.
        data_type: the class of what a fitter gets.
        estimate_type: the class of what it returns.
        studies: the built-in ones.
        metrics: what `score` gives. The first is the error that ranks fitters.

    >>> class Lengths(Domain):
    ...     name, data_type, estimate_type, studies = "lengths", list, float, ()
    ...     metrics = (Metric("miss", "distance from the truth (m)", floor=1e-3),)
    ...
    ...     def score(self, case, estimate):
    ...         return {"miss": abs(estimate - case.truth)}
    >>> Lengths().score(Case([1.9, 2.3], 2.0), 2.5)
    {'miss': 0.5}
    """

    name: str
    data_type: type[Data]
    estimate_type: type[Estimate]
    studies: Sequence[Study]
    metrics: Sequence[Metric]

    @abstractmethod
    def score(self, case: Case[Data, Truth], estimate: Estimate) -> Mapping[str, float]:
        """Finite scores by metric, leaving out those that do not apply. ValueError fails the case."""


@runtime_checkable
class DescribesCases(Protocol):
    """describe a case"""

    def traits(self, case: Case[Any, Any]) -> Mapping[str, float]:
        """What may make a case hard, by a name with its unit. A failed gate looks for a pattern in these."""


@runtime_checkable
class PlotsCases(Protocol):
    """plot a case"""

    def plot_case(self, case: Case[Any, Any], estimate: Any) -> Figure:
        """Data, truth and fit."""


@runtime_checkable
class SummarisesStudies(Protocol):
    """summarise a study"""

    def summarise(self, fits: Iterable[tuple[Case[Any, Any], Any]]) -> Mapping[str, float]:
        """Scores of a whole study that no mean over cases gives, for the published report."""


@runtime_checkable
class CompactsEstimates(Protocol):
    """make estimates smaller"""

    def compact(self, estimate: Any) -> bytes:
        """Few bytes, for keeping a whole study's estimates. They may lose what hardly moves a score."""

    def expand(self, compacted: bytes) -> Any:
        """The estimate again."""


@runtime_checkable
class WritesSections(Protocol):
    """add to a report"""

    def report(self, evidence: Evidence) -> Iterable[Section]:
        """The domain's own sections, from whichever studies and fitters were run."""


@runtime_checkable
class WritesCases(Protocol):
    """write a case to files"""

    def write_case(self, data: Any, folder: Path) -> Path:
        """Write a case in the field's own formats. Returns the main file."""


@runtime_checkable
class ReadsEstimates(Protocol):
    """read an estimate from a file"""

    def read_estimate(self, path: Path, data: Any) -> Any:
        """An outside program's answer to `data`. The attribute `estimate_suffixes` lists the kinds of file."""


@runtime_checkable
class ClaimsFiles(Protocol):
    """read users' files"""

    def reads(self, path: Path) -> bool:
        """Whether a user's file, or a TOML description, belongs to this domain rather than another."""


@runtime_checkable
class MakesTwins(Protocol):
    """make a study from a file"""

    def load_studies(self, path: Path, data_dir: Path | None) -> Sequence[Study]:
        """The synthetic twin of the measurements that a TOML file describes, and its what-if variants."""


@runtime_checkable
class FitsFiles(Protocol):
    """fit real data"""

    def fit_file(
        self, path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
    ) -> Iterable[str]:
        """Fit real measurements into a folder under `out`, yielding lines for the user to read.

        `options` holds the options of `fitgate fit` that were given, by their Python names. The attribute
        `default_fitter` names the fitter to use where the user names none.
        """


@runtime_checkable
class Withholds(Protocol):
    """score a fitter on real data"""

    withheld_metrics: Sequence[Metric]

    def withhold(self, path: Path, options: Mapping[str, Any]) -> Mapping[str, Case[Any, Any]]:
        """Ways to split a file's measurements, by label: the fitter gets `data`, and `truth` is the rest.

        `score` gives the `withheld_metrics` of such a case. `options` are as for `fit_file`.
        """


@runtime_checkable
class DefinesStudies(Protocol):
    """make a study from a function"""

    def studies_in(self, file: Path, call: str) -> Sequence[Study]:
        """Those that `name(argument=value)` stands for in a Python file."""


@runtime_checkable
class Rearranges(Protocol):
    """say the same in two ways"""

    def rearrangements(self, case: Case[Any, Any]) -> Mapping[str, tuple[Case[Any, Any], Case[Any, Any]]]:
        """Pairs of cases like this one that differ only in what must not matter, by the name of that."""
