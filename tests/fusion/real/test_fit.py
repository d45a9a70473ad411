"""`fitgate fit` on real measurements."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion.domain import DOMAIN
from reference_impls.fusion import three_point


def columns(path):
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1)


@pytest.fixture
def exported(tmp_path):
    case = next(study for study in DOMAIN.studies if study.name == "fusion/realistic").case(1, 0)
    (tmp_path / "run").mkdir()
    return case, DOMAIN.write_case(case.data, tmp_path / "run")


def test_the_command_fits_a_table_with_two_fitters_and_goes_on_past_a_bad_file(exported, tmp_path):
    case, path = exported
    (tmp_path / "bad.csv").write_text("E,sigma,error\n50,x,1\n")
    words = ["fit", "bad.csv", path, "--fitter", "barrier-bayes", "--fitter", "gp", "--out", "out"]
    run = subprocess.run(
        [Path(sys.executable).with_name("fitgate"), *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 2
    assert "bad.csv, line 2: 'x' in column 2" in run.stderr
    assert "barrier-bayes: χ² = " in run.stdout
    assert {"fit.png", "barrier-gp.csv", "peaks.csv", "summary.txt"} <= {
        p.name for p in tmp_path.glob("out/run/*")
    }
    result = columns(tmp_path / "out/run/barrier.csv")
    assert result.dtype.names == ("energy_MeV", "median", "lower_68", "upper_68", "lower_95", "upper_95")
    assert (
        np.mean(
            (result["lower_95"] < case.truth.distribution) & (case.truth.distribution < result["upper_95"])
        )
        > 0.8
    )


@pytest.mark.parametrize(
    ("name", "options"), [("D0658", {"subentry": "D0658002"}), ("C2240", {"together": []})]
)
def test_quasi_elastic_and_joined_tables_are_drawn(reference_data, tmp_path, name, options):
    fitters = {"fit": lambda items: [three_point.fit(data, np.random.default_rng(0)) for data in items]}
    list(DOMAIN.fit_file(reference_data / f"fusion-atlas/{name}.x4", tmp_path, fitters, options))
    assert all((folder / "fit.png").stat().st_size > 20_000 for folder in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "main_peak"),
    [
        ("16O_208Pb_Morton1999", (73, 75)),
        ("40Ca_40Ca_Montagnoli2012", (52.5, 53.5)),
        ("40Ca_48Ca_Jiang2010", (51, 52.5)),
        ("48Ca_48Ca_Stefanini2009", (50.5, 52)),
    ],
)
def test_the_papers_four_systems(reference_data, fits, name, main_peak):
    fits(reference_data / f"fusion/{name}.csv")
    peaks = fits.table("peaks.csv")
    assert main_peak[0] < peaks["energy_MeV"][peaks["height_mb_per_MeV"].argmax()] < main_peak[1]
    assert 0.02 < peaks["energy_error_MeV"][0] < 1


@pytest.mark.parametrize(
    ("name", "options", "folders", "remark"),
    [
        ("O1047", {}, ["O1047-O1047002", "O1047-O1047003"], "laboratory energies converted"),
        ("D8006", {}, ["D8006"], "D8006002 is superseded"),
        ("D8109", {}, ["D8109"], "upper limits left out"),
        ("O1720", {"error": 9}, ["O1720"], "8 points without an error were given 9%"),
    ],
)
def test_exfor_entries_say_what_was_done(reference_data, fits, name, options, folders, remark):
    assert remark in fits(reference_data / f"fusion/exfor/{name}.x4", three_point.fit, **options)
    assert sorted(path.parent.name for path in fits.out.glob("*/barrier.csv")) == folders


@pytest.mark.parametrize(("name", "cause"), [("O1720", "--error"), ("A0816", "too few")])
def test_exfor_entries_that_cannot_be_fitted_say_why(reference_data, fits, name, cause):
    with pytest.raises(InputError, match=f"{name}.x4.*{cause}"):
        fits(reference_data / f"fusion/exfor/{name}.x4")


def test_options_of_another_domain_are_refused(exported, fits):
    with pytest.raises(InputError, match="--window does not apply"):
        fits(exported[1], window=(1, 2))
