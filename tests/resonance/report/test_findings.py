"""The paper's findings, on the published scores, whose first cases the gates reproduce.

A difference counts when it exceeds three standard errors.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, wilcoxon

from benchmark_suite.core.document import Picture, Table
from benchmark_suite.core.results import Evidence
from benchmark_suite.judging.tuning import Choice, Curve
from benchmark_suite.resonance.domain import DOMAIN
from benchmark_suite.resonance.report import published
from benchmark_suite.resonance.report.findings import one_wrong_spin, paired_ratio
from benchmark_suite.store import scorefile

SCORES = Path(__file__).parents[3] / "reports/scores"
STUDIES = [study.partition("/")[2] for study in published.STUDIES]
SIGNIFICANT = 0.00135  # three standard errors, one-sided


@cache
def scores(study, fitter):
    return scorefile.load(SCORES / scorefile.relative_path(f"resonance/{study}", fitter, 0))


def curve(study):
    return Curve.load(Curve.path(SCORES, f"resonance/{study}", "aris", 0))


def worse_in_the_mean(worse, better):
    ratio, error = paired_ratio(better, worse)
    return ratio + 3 * error < 1


def worse_case_by_case(worse, better):
    return (
        wilcoxon(worse.values("eps_sigma"), better.values("eps_sigma"), alternative="greater").pvalue
        < SIGNIFICANT
    )


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("fitter", ["feature-bank", "aris"])
def test_no_fit_fails_or_diverges(study, fitter):
    """There are 853 points, and a fit that is stuck in the wrong minimum has a χ² of 2500 or more."""
    results = scores(study, fitter)
    assert (len(results.outcomes), results.failed) == (500, [])
    assert results.values("chi2").max() < 1700


@pytest.mark.parametrize("study", STUDIES)
def test_pruning_beats_the_feature_bank(study):
    bank, aris = scores(study, "feature-bank"), scores(study, "aris")
    assert worse_case_by_case(bank, aris)
    # With a diagonal covariance the gain in the mean is only two to three standard errors.
    assert paired_ratio(aris, bank)[0] < 1 if study in ("1.2-A", "2.2-C") else worse_in_the_mean(bank, aris)


@pytest.mark.parametrize(("study", "papers"), [("1.1-A", 1.57), ("2.1-C", 3.15)])
def test_aris_is_as_good_as_its_authors(study, papers):
    assert 1 < paired_ratio(scores(study, "aris"), scores(study, "start-from-true"))[0] <= 1.3 * papers


@pytest.mark.parametrize(("training", "validation"), [("1.1-A", "1.1-B"), ("2.1-C", "2.1-D")])
def test_validation_agrees_with_training(training, validation):
    first, second = (scores(study, "aris").summary("eps_sigma") for study in (training, validation))
    assert abs(first.mean - second.mean) < 3 * np.hypot(first.sem, second.sem)
    assert Choice("eps_sigma", [curve(training)]).holds_on(curve(validation))


@pytest.mark.parametrize(
    ("fitter", "misinformed", "informed"),
    [
        ("aris", "1.2-A", "1.1-A"),
        ("aris", "2.2-C", "2.1-C"),
        ("start-from-true", "1.2-A", "1.1-A"),
        ("start-from-true", "2.2-C", "2.1-C"),
        ("aris", "1.3-A", "1.1-A"),
    ],
)
def test_a_diagonal_covariance_or_a_wrong_capture_width_makes_things_worse(fitter, misinformed, informed):
    assert worse_in_the_mean(scores(misinformed, fitter), scores(informed, fitter))


def test_unlike_in_the_paper_a_diagonal_covariance_spares_the_typical_case_of_one_spin_group():
    diagonal, full = (scores(study, "aris").summary("eps_sigma") for study in ("1.2-A", "1.1-A"))
    assert diagonal.median < full.median + 3 * np.hypot(diagonal.median_error, full.median_error)


@pytest.mark.parametrize("fitter", published.FITTERS)
def test_two_spin_groups_are_harder_than_one(fitter):
    two, one = (scores(study, fitter).values("eps_sigma") for study in ("2.1-C", "1.1-A"))
    assert two.mean() > 2 * one.mean()
    assert mannwhitneyu(two, one, alternative="greater").pvalue < SIGNIFICANT


def test_one_wrong_spin_moves_eps_psf_far_more_than_eps_sf():
    study = next(study for study in DOMAIN.studies if study.name == "resonance/2.1-C")
    growth = []
    for case in (study.case(1000, index) for index in range(20)):
        wrong, right = (DOMAIN.score(case, estimate) for estimate in one_wrong_spin(case))
        growth.append([np.log(wrong[metric] / right[metric]) for metric in ("eps_psf", "eps_sf")])
    partial, total = np.transpose(growth)
    assert wilcoxon(partial - total - np.log(10), alternative="greater").pvalue < SIGNIFICANT


def test_the_report_sets_our_figures_beside_the_papers():
    ours = scores("1.1-A", "aris")
    blocks = [
        block
        for section in DOMAIN.report(Evidence([ours, scores("1.1-A", "start-from-true")], published=True))
        for block in section.blocks
    ]
    named = {block.name: block for block in blocks if isinstance(block, Table | Picture)}
    label, mean, papers, *_ = named["resonance-table-4-1.1-A"].rows[0]
    assert (label, papers) == ("mean eps_sigma", "5.89 ± 0.52")
    assert float(mean.split()[0]) == pytest.approx(ours.values("eps_sigma").mean(), abs=0.05)
    assert named["resonance-ratios"].rows[0][3] == "1.57"
    assert {"resonance-table-1", "resonance-wrong-spin", "resonance-norms"} <= named.keys()


@pytest.mark.parametrize(
    ("study", "statistic", "most"),
    [
        ("1.1-A", "mean", 1.15),
        ("1.3-A", "mean", 1.8),
        ("2.1-C", "mean", 1.6),
        ("2.2-C", "mean", 2),
        ("ppp", "median", 0.7),
    ],
)
def test_ladder_bayes_stays_near_the_oracle(study, statistic, most):
    ours, oracle = (
        scores(study, fitter).summary("eps_sigma") for fitter in ("ladder-bayes", "start-from-true")
    )
    assert getattr(ours, statistic) <= most * getattr(oracle, statistic)


@pytest.mark.parametrize("study", [*STUDIES, "ppp"])
def test_ladder_bayes_beats_aris_at_its_best_threshold(study):
    ours = scores(study, "ladder-bayes")
    assert not ours.failed
    assert ours.summary("eps_sigma").mean < curve(study).values("eps_sigma").min()


@pytest.mark.parametrize("study", ["1.1-A", "2.1-C"])
def test_ladder_bayes_has_honest_bands_and_halves_the_error_by_spin_group(study):
    ours = scores(study, "ladder-bayes")
    assert 0.6 <= ours.summary("coverage_68").mean <= 0.8
    assert 0.9 <= ours.summary("coverage_95").mean <= 0.99
    assert ours.summary("eps_psf").mean < scores(study, "aris").summary("eps_psf").mean / 2
