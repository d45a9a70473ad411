"""How the published report ranks fitters within a kind of data."""

from dataclasses import replace
from pathlib import Path

from benchmark_suite.report.published.editorial import Editorial
from benchmark_suite.report.published.families import StudyFamily
from benchmark_suite.report.published.overview import overview
from benchmark_suite.store import scorefile

SCORES = Path(__file__).parents[2] / "reports/scores"


def run(study, fitter, errors):
    some = scorefile.load(SCORES / "fusion/ccfull/gp.csv")
    outcomes = [replace(some.outcomes[i], scores={"barrier_error": error}) for i, error in enumerate(errors)]
    return replace(some, study=f"fusion/{study}", fitter=fitter, outcomes=outcomes)


def test_a_fitter_gains_nothing_from_having_run_only_the_cases_that_suit_all_but_one_rival():
    runs = [
        run("ccfull", "erratic", [1000, 1000, 1, 1, 1, 1, 1, 1, 1, 1]),
        run("ccfull", "brief", [2, 2]),
        run("ccfull", "steady", [1] * 10),
    ]
    assert StudyFamily("all", "", True, runs).rivals == ["steady", "brief", "erratic"]


def test_a_headline_says_in_how_many_studies_the_best_fitter_leads():
    runs = [
        run(study, fitter, [error, 1.01 * error, 1.02 * error])
        for study, errors in {"ccfull": (1, 8), "realistic": (2, 1)}.items()
        for fitter, error in zip(("ours", "theirs"), errors, strict=True)
    ]
    (answer,) = overview(Editorial(), [StudyFamily("all", "", True, runs)], []).lead
    assert (
        answer.text
        == "ours has 2.0 times less error than theirs, the best rival. It leads in 1 of 2 studies."
    )
