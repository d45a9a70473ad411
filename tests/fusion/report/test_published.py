"""The paper's findings and our own claims, on the published per-case scores, whose first cases the gates refit."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import wilcoxon

from benchmark_suite.fusion.report.published import CURVES, PUBLISHED
from benchmark_suite.store.scorefile import load

SCORES = Path(__file__).parents[3] / "reports" / "scores" / "fusion"
COUPLED = ["coupled-*", "ccfull", "realistic"]


def scores(studies, fitter, metric="barrier_error", like=None):
    """Pooled over the studies that match, on the cases that the fitter `like` has too."""
    return np.concatenate(
        [
            load(folder / f"{fitter}.csv").values(metric)[
                : len(load(folder / f"{like or fitter}.csv").outcomes)
            ]
            for folder in sorted(SCORES.glob(studies))
        ]
    )


@pytest.mark.parametrize("study", PUBLISHED)
@pytest.mark.parametrize("fitter", ["gp", "three-point"])
def test_the_papers_simple_fitters_land_near_the_authors_figures(study, fitter):
    theirs, name = PUBLISHED[study][fitter], study.removeprefix("fusion/")
    errors = scores(name, fitter)
    assert abs(errors.mean() - theirs.barrier_error) < 3 * errors.std() / np.sqrt(CURVES)
    assert scores(name, fitter, "coverage_95").mean() == pytest.approx(theirs.coverage_95, abs=0.06)


def test_autobnn_beats_the_gp_in_error_and_coverage():
    ratios = scores("wong-*", "autobnn") / scores("wong-*", "gp", like="autobnn")
    assert wilcoxon(np.log(2 * ratios), alternative="less").pvalue < 1e-3
    misses = [abs(scores("wong-*", name, "coverage_95", like="autobnn") - 0.95) for name in ("autobnn", "gp")]
    assert wilcoxon(*misses, alternative="less").pvalue < 1e-3


def test_autobnn_has_the_authors_accuracy_and_converges():
    assert scores("wong-k0-*-eta1", "autobnn").mean() <= 4
    assert scores("wong-k0-*-eta1", "autobnn", "coverage_95").mean() >= 0.85
    assert scores("wong-k0-*-eta1", "autobnn", "converged_share").mean() >= 0.9


def test_barrier_bayes_on_wong_barriers():
    assert scores("wong-*", "barrier-bayes").mean() <= 1


@pytest.mark.parametrize("studies", COUPLED)
@pytest.mark.parametrize("rival", ["three-point", "gp", "autobnn"])
def test_barrier_bayes_halves_the_error(studies, rival):
    assert scores(studies, "barrier-bayes", like=rival).mean() <= scores(studies, rival).mean() / 2


@pytest.mark.parametrize("studies", ["wong-*", *COUPLED])
def test_barrier_bayes_is_calibrated(studies):
    assert 0.60 <= scores(studies, "barrier-bayes", "coverage_68").mean() <= 0.80
    assert 0.90 <= scores(studies, "barrier-bayes", "coverage_95").mean() <= 0.99
