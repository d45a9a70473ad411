"""Fusion as the harness sees it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..harness.domain import Domain
from .data import BarrierEstimate, BarrierTruth, FusionData
from .metrics import METRICS, score
from .studies import STUDIES
from .synthetic import FusionCase

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fusion(Domain[FusionData, BarrierTruth, BarrierEstimate]):
    name = "fusion"
    data_type = FusionData
    estimate_type = BarrierEstimate
    studies = STUDIES
    metrics = METRICS
    default_fitter = "barrier-bayes"

    def score(self, case: FusionCase, estimate: BarrierEstimate) -> Mapping[str, float]:
        return score(case.data, case.truth, estimate)

    def plot_case(self, case: FusionCase, estimate: BarrierEstimate) -> Figure:
        from .figures import plot_fits

        return plot_fits(case.data, {"fit": estimate}, case.truth)


DOMAIN = Fusion()
