"""The resonance domain, as the harness sees it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmark_suite.core.domain import Domain, FitAll
from benchmark_suite.core.study import Case, Study
from benchmark_suite.measured.prediction import PREDICTION_METRICS

from . import metrics
from .data import ResonanceData, ResonanceEstimate, WithheldValues
from .physics.ladder import Ladder
from .synthetic import chart, flaws, studies, wide

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from benchmark_suite.core.document import Section
    from benchmark_suite.core.results import Evidence

ResonanceCase = Case[ResonanceData, Ladder]


class Resonance(Domain[ResonanceData, Ladder, ResonanceEstimate]):
    name = "resonance"
    data_type = ResonanceData
    estimate_type = ResonanceEstimate
    studies = (*studies.STUDIES, *chart.STUDIES, *flaws.STUDIES, wide.STUDY)
    metrics = metrics.METRICS
    withheld_metrics = PREDICTION_METRICS
    default_fitter = "ladder-bayes"
    estimate_suffixes = (".par", ".csv")
    reference_fitters = ("start-from-true", "feature-bank")
    tuning_metrics = ("chi2", "n_resonances", "eps_sf", "eps_psf")
    complexity_metric = "n_resonances"

    def score(self, case: Case[ResonanceData, Any], estimate: ResonanceEstimate) -> Mapping[str, float]:
        if isinstance(case.truth, WithheldValues):
            from .real.withheld import score_withheld

            return score_withheld(case, estimate)
        return metrics.score(case, estimate)

    def traits(self, case: Case[ResonanceData, Any]) -> Mapping[str, float]:
        return {} if isinstance(case.truth, WithheldValues) else metrics.traits(case)

    def rearrangements(self, case: ResonanceCase) -> Mapping[str, tuple[ResonanceCase, ResonanceCase]]:
        from .synthetic.rearranging import rearrangements

        return rearrangements(case)

    def summarise(self, fits: Iterable[tuple[ResonanceCase, ResonanceEstimate]]) -> Mapping[str, float]:
        return metrics.summarise(fit for fit in fits if isinstance(fit[0].truth, Ladder))

    def plot_case(self, case: Case[ResonanceData, Any], estimate: ResonanceEstimate) -> Figure:
        from .report.figures import plot_case, plot_withheld

        return (plot_withheld if isinstance(case.truth, WithheldValues) else plot_case)(case, estimate)

    def report(self, evidence: Evidence) -> Iterable[Section]:
        from .report.sections import sections

        return sections(evidence)

    def write_case(self, data: ResonanceData, folder: Path) -> Path:
        from .files.toml.export import write_case

        return write_case(data, folder)

    def read_estimate(self, path: Path, data: ResonanceData) -> ResonanceEstimate:
        from .files.ladders import read_estimate
        from .files.par import numbered_groups

        return read_estimate(path, numbered_groups(data))

    def reads(self, path: Path) -> bool:
        from benchmark_suite.measured.description import described_domain, is_description

        if path.suffix.lower() == ".inp":  # SAMMY's
            return True
        return is_description(path) and described_domain(path) in (None, self.name)

    def load_studies(self, path: Path, data_dir: Path | None) -> Sequence[Study]:
        from .synthetic.twin import load_studies

        return load_studies(path, data_dir)

    def withhold(
        self, path: Path, options: Mapping[str, Any]
    ) -> Mapping[str, Case[ResonanceData, WithheldValues]]:
        from .real.withheld import withhold

        return withhold(path, options)

    def fit_file(
        self, path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
    ) -> Iterable[str]:
        from .real.fit import fit_file

        return fit_file(path, out, fitters, options)


DOMAIN = Resonance()
