"""The generators, the scores and the report."""

import numpy as np
import pytest

from benchmark_suite import Case
from benchmark_suite.core.document import Picture, Table
from benchmark_suite.core.results import Evidence, Outcome, Results
from benchmark_suite.fusion import BarrierEstimate, FusionData
from benchmark_suite.fusion.domain import DOMAIN
from reference_impls.fusion import three_point

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


def cases(name, count):
    return [STUDIES[name].case(1, index) for index in range(count)]


def pulls(some: list[Case]):
    return np.concatenate([(c.data.cross_section - c.truth.cross_section) / c.data.uncertainty for c in some])


def test_the_papers_sixteen_datasets_all_differ():
    wong = [study for name, study in STUDIES.items() if name.startswith("wong-")]
    assert len({study.case(0, 0).data.energy[0] for study in wong}) == len(wong) == 16


@pytest.mark.parametrize("name", ["wong-k0-de1-eta2", "coupled-mixed", "ccfull"])
def test_noise_is_as_quoted_and_errors_do_not_reveal_the_truth(name):
    some = cases(name, 30)
    assert pulls(some).std() == pytest.approx(1, abs=0.1)
    assert np.ptp(some[0].data.relative_uncertainty) < 1e-15


def test_steps_scatter_by_kappa_and_the_range_hides_the_barrier():
    some = cases("wong-k0.25-de0.5-eta1", 40)
    steps = np.concatenate([np.diff(case.data.energy) for case in some])
    assert (steps.mean(), steps.std()) == pytest.approx((0.5, 0.125), abs=0.01)
    below = [case.data.grid[case.truth.distribution.argmax()] - case.data.energy[0] for case in some]
    assert 8.8 < min(below) < 9.4
    assert 10.6 < max(below) < 11.2


def test_realistic_errors_are_understated_and_grow_below_the_barrier():
    some = cases("realistic", 40)
    assert 1.1 < 1.48 * np.median(np.abs(pulls(some))) < 1.45
    errors = np.median([case.data.relative_uncertainty[[0, -1]] for case in some], axis=0)
    assert errors[0] > 0.2 > 0.05 > errors[1]


def test_scores_of_a_known_distortion():
    case = cases("wong-k0-de1-eta1", 1)[0]
    true = case.truth.distribution
    scores = DOMAIN.score(case, BarrierEstimate(np.linspace(0.7, 1.7, 101)[:, None] * true))
    assert scores["barrier_error"] == pytest.approx(
        0.2 * 49.3 * np.sqrt(np.mean(true**2)) / true.max(), rel=0.02
    )
    assert [scores[f"coverage_{level}"] for level in (25, 50, 68, 90, 95)] == [0, 1, 1, 1, 1]
    assert scores["peak_height_error"] == pytest.approx(0.2, abs=1e-6)
    assert scores["peak_location_error"] + scores["peak_width_error"] < 1e-5


def test_one_draw_has_no_coverage_and_diagnostics_are_reported():
    case = cases("ccfull", 1)[0]
    scores = DOMAIN.score(case, BarrierEstimate(case.truth.distribution, diagnostics={"steps": 3}))
    assert scores["barrier_error"] < 1e-5
    assert scores["steps"] == 3
    assert "coverage_68" not in scores
    with pytest.raises(ValueError, match="named after a metric"):
        DOMAIN.score(case, BarrierEstimate(case.truth.distribution, diagnostics={"barrier_error": 0}))
    with pytest.raises(ValueError, match=r"shape \(draws, \d+\)"):
        DOMAIN.score(case, BarrierEstimate(np.ones((4, 3))))


def test_bands_are_numpys_quantiles():
    estimate = BarrierEstimate(np.random.default_rng(0).normal(size=(37, 5)))
    np.testing.assert_allclose(
        estimate.band(68), np.quantile(estimate.samples, [0.16, 0.84], axis=0), rtol=1e-5
    )


@pytest.mark.parametrize(
    ("energy", "message"),
    [
        ([5, 4, 3, 2, 1], "ascending"),
        ([1, 2, 3, 4, 4], "too few points"),
        ([1, 2, 3, 4, np.nan], "energy must be positive and finite"),
        ([1, 2, 3, 4, 5000], "span 4999 MeV"),
        (np.linspace(1, 9, 2001), "limit of 2000"),
    ],
)
def test_impossible_data_are_refused_by_name(energy, message):
    with pytest.raises(ValueError, match=message):
        FusionData(energy, np.ones(len(energy)), np.ones(len(energy)))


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
