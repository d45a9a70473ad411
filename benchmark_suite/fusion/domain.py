"""Fusion as the harness sees it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmark_suite.core.domain import Domain, FitAll
from benchmark_suite.measured.prediction import PREDICTION_METRICS

from .data import BarrierEstimate, BarrierTruth, FusionData, WithheldPoints
from .metrics import METRICS, score, score_withheld, traits
from .synthetic.curves import FusionCase
from .synthetic.studies import STUDIES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from benchmark_suite.core.document import Section
    from benchmark_suite.core.results import Evidence
    from benchmark_suite.core.study import Study

    from .real.withheld import WithheldCase


class Fusion(Domain[FusionData, BarrierTruth, BarrierEstimate]):
    name = "fusion"
    data_type = FusionData
    estimate_type = BarrierEstimate
    studies = STUDIES
    metrics = METRICS
    withheld_metrics = PREDICTION_METRICS
    default_fitter = "barrier-bayes"
    estimate_suffixes = (".csv",)

    def score(self, case: FusionCase | WithheldCase, estimate: BarrierEstimate) -> Mapping[str, float]:
        if isinstance(case.truth, WithheldPoints):
            return score_withheld(case.data, case.truth, estimate)
        return score(case.data, case.truth, estimate)

    def traits(self, case: FusionCase | WithheldCase) -> Mapping[str, float]:
        return {} if isinstance(case.truth, WithheldPoints) else traits(case.data, case.truth)

    def rearrangements(self, case: FusionCase) -> Mapping[str, tuple[FusionCase, FusionCase]]:
        from .synthetic.rearranging import rearrangements

        return rearrangements(case)

    def compact(self, estimate: BarrierEstimate) -> bytes:
        from .inference.compact import compact

        return compact(estimate)

    def expand(self, compacted: bytes) -> BarrierEstimate:
        from .inference.compact import expand

        return expand(compacted)

    def plot_case(self, case: FusionCase | WithheldCase, estimate: BarrierEstimate) -> Figure:
        from .report.figures import plot_fits

        return plot_fits(case.data, {"fit": estimate}, case.truth)

    def report(self, evidence: Evidence) -> Iterable[Section]:
        from .report.sections import sections

        return sections(evidence)

    def write_case(self, data: FusionData, folder: Path) -> Path:
        from .files.exchange import write_case

        return write_case(data, folder)

    def read_estimate(self, path: Path, data: FusionData) -> BarrierEstimate:
        from .files.exchange import read_estimate

        return read_estimate(path, data)

    def reads(self, path: Path) -> bool:
        from .files import reads

        return reads(path)

    def load_studies(self, path: Path, data_dir: Path | None) -> Sequence[Study]:
        from .synthetic.twin import load_studies

        return load_studies(path, data_dir)

    def withhold(self, path: Path, options: Mapping[str, Any]) -> Mapping[str, WithheldCase]:
        from .real.withheld import withhold

        return withhold(path, options)

    def fit_file(
        self, path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
    ) -> Iterable[str]:
        from .real.fit import fit_file

        return fit_file(path, out, fitters, options)


DOMAIN = Fusion()
