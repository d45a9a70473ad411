"""Users' own problems, as the harness sees them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmark_suite.core.domain import Domain
from benchmark_suite.core.study import Case, Study

from . import metrics
from .definition import DOMAIN_NAME, load_studies

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from benchmark_suite.core.document import Section
    from benchmark_suite.core.results import Evidence


class Problems(Domain[Any, Any, Any]):
    """Each study brings its own metrics, named for its quantities."""

    name = DOMAIN_NAME
    data_type = estimate_type = object
    studies = ()
    metrics = ()

    def score(self, case: Case[Any, Any], estimate: Any) -> Mapping[str, float]:
        return metrics.score(estimate, case.truth)

    def traits(self, case: Case[Any, Any]) -> Mapping[str, float]:
        return {
            f"mean true {name}" if np.size(true) > 1 else f"true {name}": float(np.mean(true))
            for name, true in metrics.quantities(case.truth).items()
        }

    def studies_in(self, file: Path, call: str) -> Sequence[Study]:
        return load_studies(file, call)

    def plot_case(self, case: Case[Any, Any], estimate: Any) -> Figure:
        from .report import plot_case

        return plot_case(case, estimate)

    def report(self, evidence: Evidence) -> Iterable[Section]:
        from .report import sections

        return sections(evidence)


DOMAIN = Problems()
