"""The report's sections on fusion."""

import numpy as np

from benchmark_suite.core.document import Picture, Table
from benchmark_suite.core.results import Evidence, Outcome, Results
from benchmark_suite.fusion import BarrierEstimate
from benchmark_suite.fusion.domain import DOMAIN
from reference_impls.fusion import three_point

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


def cases(name, count):
    return [STUDIES[name].case(1, index) for index in range(count)]


def test_report_copes_with_failed_cases_and_fitters_without_bands():
    study, rng = "wong-k0-de1-eta1", np.random.default_rng(0)
    fits = [(case, three_point.fit(case.data, rng)) for case in cases(study, 3)]
    banded = [Outcome("ok", 0, 0, DOMAIN.score(*fit)) for fit in fits]
    bare = [Outcome("ok", 0, 0, DOMAIN.score(case, BarrierEstimate(fit.median))) for case, fit in fits]
    failed = [Outcome("timeout", 0, 0)]
    runs = {"three-point": banded + failed, r"$\mine$": bare, "broken": failed}
    results = [Results(f"fusion/{study}", name, 1, outcomes) for name, outcomes in runs.items()]
    evidence = Evidence(results, lambda _, index: fits[index], published=True)
    blocks = {b.name: b for s in DOMAIN.report(evidence) for b in s.blocks if isinstance(b, Picture | Table)}
    assert {"fusion-residuals", "fusion-coverage", f"fusion-example-{study}"} <= set(blocks)
    assert [row[:3] for row in blocks["fusion-families"].rows] == [
        ["wong-*", r"$\mine$", "3"],
        ["wong-*", "three-point", "3"],
    ]
    assert blocks["fusion-published"].rows[0][3] == "7.50"
