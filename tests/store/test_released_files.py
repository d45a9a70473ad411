"""Files that release 0.1.0 wrote open whole."""

from pathlib import Path

import pytest

from benchmark_suite.core import registry
from benchmark_suite.judging.tuning import Curve
from benchmark_suite.running import scoring
from benchmark_suite.store import scorefile

RELEASED = Path(__file__).parents[1] / "release/0.1.0"


@pytest.mark.parametrize("path", sorted(RELEASED.glob("baselines/*/*/*.csv")), ids=lambda path: path.stem)
def test_a_baseline_is_written_back_as_it_was(path):
    assert scorefile.dumps(scorefile.load(path)) == path.read_text()


def test_a_sweep_still_selects_what_it_did():
    curve = Curve.load(RELEASED / "aris.tuning.json")
    assert (curve.study, curve.cases, len(curve.settings)) == ("resonance/2.1-C", 500, 14)
    assert {"delta_chi2": 13} in [curve.settings[i] for i in curve.near_minimum("eps_sigma")]


@pytest.mark.parametrize(
    ("study", "file", "index", "error"),
    [
        ("fusion/realistic", "barrier-bayes.case76.estimate", 76, 10.8132),
        ("resonance/2.1-C", "ladder-bayes.case0.estimate", 0, 57.6253),
        ("resonance/2.1-C", "aris.case0.estimate", 0, 115.43),
    ],
)
def test_an_estimate_gives_the_score_that_was_published_with_it(study, file, index, error):
    (chosen,) = registry.studies([study])
    scores = scoring.score(chosen, chosen.case(0, index), (RELEASED / file).read_bytes())
    assert scores[registry.metrics(chosen.domain)[0].name] == pytest.approx(error, rel=1e-3)
