"""Worse fitters fail, whichever part of an estimate they spoil."""

import re

import pytest
from typer.testing import CliRunner

from benchmark_suite.cli import app

PLANTED = """
import zlib
from dataclasses import replace

import numpy as np
from benchmark_suite import declare
from benchmark_suite.fusion import BarrierEstimate
from benchmark_suite.resonance import Ladder
from reference_impls.fusion import gp
from reference_impls.resonance import ladder_bayes

def barrier(data, rng, *, fault=""):
    sound = gp.fit(data, rng)
    draws, middle = sound.samples.astype(float), sound.median
    share, level = (np.arange(len(middle)) + 0.5) / len(middle), np.linspace(-1, 1, 401)[:, None]
    if fault == "wrong cross section":
        return replace(sound, cross_section=1000 * sound.cross_section)
    if fault == "no cross section":
        return replace(sound, cross_section=None)
    outermost = np.abs(draws - middle) >= np.quantile(np.abs(draws - middle), 0.98, axis=0)
    return replace(sound, samples={
        "ignores the data": 1e6 * np.sign(level) * (np.abs(level) > share),
        "noise about zero": rng.normal(0, 300, draws.shape),
        "wide bands": middle + 1000 * (draws - middle),
        "wild tails": middle + np.where(outermost, 10, 1) * (draws - middle),
        "shuffled draws": rng.permuted(draws, axis=0),
        "a quarter worse": draws * (10 if zlib.crc32(data.cross_section.tobytes()) % 4 == 0 else 1),
    }[fault])

def ladder(data, rng, *, fault=""):
    sound = ladder_bayes.fit(data, rng, effort=1, samples=10)
    levels, stated = sound.ladder, sound.uncertainty
    ghosts = Ladder(np.linspace(*data.window, 22)[1:-1], 0, data.averages[0].j, 1e-6, 0.06)
    return replace(sound, **{
        "": {},
        "shifted": {"ladder": replace(levels, energy=levels.energy + 0.2)},
        "invented": {"ladder": Ladder.joined(levels, ghosts), "uncertainty": None},
        "doubts itself": {"uncertainty": replace(stated, existence=1 - stated.existence)},
        "wrong spins": {"uncertainty": replace(stated, spin_probability=1 - stated.spin_probability)},
        "too precise": {"uncertainty": replace(stated, neutron_width=stated.neutron_width / 100)},
    }[fault])
"""


@pytest.fixture
def compare(project, monkeypatch):
    """`fitgate compare`, in this process so that it starts once."""
    monkeypatch.chdir(project.folder)
    project.write("planted.py", PLANTED)

    def compare(study, sound, fitter, cases):
        words = [study, "--fitter", sound, "--fitter", fitter, "--cases", cases, "--workers", 1, "--resume"]
        result = CliRunner().invoke(app, ["compare", *map(str, words)], catch_exceptions=False)
        assert result.exit_code == 1, result.output
        return result.output

    return compare


def test_each_spoilt_part_of_a_barrier_estimate_fails_by_its_own_score(compare):
    for fault, finding in {
        "ignores the data": "tail_score went from",
        "noise about zero": "crps_area went from",
        "wide bands": "crps went from",
        "wild tails": "tail_score went from",
        "shuffled draws": "crps_slope went from",
        "wrong cross section": "cross_section_error went from",
        "no cross section": "cross_section_error, chi2_per_point are no longer scored",
        "a quarter worse": r"barrier_error is far worse in \d of 20 cases.*: case \d+ \(",
    }.items():
        output = compare("fusion/wong-k0-de1-eta1", "gp", f"planted:barrier(fault={fault!r})", 20)
        assert re.search(finding, output), fault


def test_each_spoilt_part_of_a_resonance_estimate_fails_by_its_own_score(compare):
    for fault, metric in {
        "shifted": "eps_sigma_best",
        "invented": "level_errors",
        "doubts itself": "existence_score",
        "wrong spins": "spin_score",
        "too precise": "neutron_width_score",
    }.items():
        output = compare("resonance/1.1-A", "planted:ladder", f"planted:ladder(fault={fault!r})", 3)
        assert re.search(f"{metric} (is far worse|went from)", output), fault


@pytest.mark.parametrize(("study", "fitter"), [("fusion/ccfull", "gp"), ("resonance/1.1-A", "aris")])
def test_answering_without_the_data_fails(compare, study, fitter):
    assert f"no-data on {study}: fail" in compare(study, fitter, "no-data", 6)


def test_a_failure_says_what_the_worst_cases_have_in_common(project):
    project.write(
        "picky.py",
        """
        from benchmark_suite.fusion import BarrierEstimate
        from reference_impls.fusion import three_point

        def fit(data, rng):
            return BarrierEstimate(three_point.fit(data, rng).samples * (20 if data.energy[0] > 62 else 1))
        """,
    )
    output = project.gate(
        "--gate-against",
        "three-point",
        study="fusion/wong-k0-de1-eta1",
        fitter="picky:fit",
        cases=30,
        status=1,
    )
    assert re.search(r"the \d+ worst cases have a higher barrier \(MeV\), 7\d", output)


def test_an_oracle_is_refused_against_a_baseline_that_is_none(project):
    project.gate("--gate-accept")
    project.write(
        "mine.py",
        """
        from benchmark_suite import declare
        from toy_domain import Mean

        @declare(oracle=True)
        def fit(data, rng, truth):
            return Mean(truth, 0.01)
        """,
    )
    assert "refused: mine:fit is an oracle" in project.gate(status=1)
    assert "refused: mine:fit is an oracle" in project.gate("--gate-accept", status=1)
