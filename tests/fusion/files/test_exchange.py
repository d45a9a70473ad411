"""Cases for outside programs, and their answers."""

from statistics import NormalDist

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion import BarrierEstimate, FusionData
from benchmark_suite.fusion.domain import DOMAIN
from benchmark_suite.fusion.files import Conventions, read
from benchmark_suite.fusion.files.exchange import write_bands

DATA = FusionData([50, 52, 54, 56, 58], [1, 10, 100, 200, 300], [1, 1, 1, 1, 1])
HEADER = "energy_MeV,median,lower_68,upper_68,lower_95,upper_95\n"
ROWS = "50,10,9,13,8,20\n58,10,9,13,8,20\n"


def test_a_case_and_its_answer_survive_the_files(path):
    case = next(study for study in DOMAIN.studies if study.name == "fusion/realistic").case(1, 0)
    exported = read(DOMAIN.write_case(case.data, path.parent), Conventions()).measurements[0].data
    np.testing.assert_equal(vars(exported), vars(case.data))
    rng = np.random.default_rng(0)
    estimate = BarrierEstimate(
        case.truth.distribution + rng.normal(0, 30, exported.grid.shape) + rng.normal(0, 30, (999, 1))
    )
    write_bands(path, exported.grid, estimate.samples)
    direct, returned = (DOMAIN.score(case, e) for e in (estimate, DOMAIN.read_estimate(path, exported)))
    for metric in ("barrier_error", "coverage_68", "coverage_95"):
        assert returned[metric] == pytest.approx(direct[metric], rel=1e-5)
    assert returned["coverage_50"] == pytest.approx(direct["coverage_50"], abs=0.05)


def test_an_answer_may_be_a_bare_median_but_must_span_the_data(path):
    data = DATA
    path.write_text("58 16\n50 0\n")
    estimate = DOMAIN.read_estimate(path, data)
    assert not estimate.has_bands
    np.testing.assert_allclose(estimate.median, 2 * (data.grid - 50), atol=1e-5)
    for text, message in (
        ("50 0\n57 1", "span 50-57 MeV"),
        ("50 1 0 2 -1 3\n58 1 2 0 -1 3", "line 2: .* not nested"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            DOMAIN.read_estimate(path, data)


def test_bands_keep_their_quantiles_and_go_on_normally_into_the_tails(path):
    path.write_text(HEADER + ROWS)
    estimate = DOMAIN.read_estimate(path, DATA)
    stated = [estimate.median, *estimate.band(68), *estimate.band(95)]
    np.testing.assert_allclose(np.transpose(stated), np.tile([10, 9, 13, 8, 20], (41, 1)), rtol=1e-7)
    z68, z95, z99 = map(NormalDist().inv_cdf, (0.84, 0.975, 0.995))
    beyond = (z99 - z95) / (z95 - z68)
    np.testing.assert_allclose(estimate.band(99)[:, 0], [8 - beyond, 20 + 7 * beyond], rtol=1e-6)
    assert (np.diff(estimate.samples, axis=0) > 0).all()


@pytest.mark.parametrize("text", ["E,D\n50,1000\n58,1000", "median (b/MeV)  E (keV)\n1 5e4\n1 5.8e4"])
def test_an_answer_is_read_by_its_names_and_units(path, text):
    path.write_text(text)
    np.testing.assert_allclose(DOMAIN.read_estimate(path, DATA).median, 1000)


@pytest.mark.parametrize(
    "text",
    [
        "",
        HEADER,
        "ERROR: singular matrix",
        HEADER + "nan,nan,nan,nan,nan,nan",
        HEADER + ROWS + "59,nan,9,13,8,20",
        HEADER + ROWS + "NaN",
        HEADER + ROWS + "Traceback (most recent call last):",
        "energy_MeV,median,lower_68,upper_68\n50,1,0,2\n58,1,0,2",
        "energy_MeV,median,error\n50,1,2\n58,1,2",
    ],
)
def test_rubbish_or_half_the_bands_is_no_answer(path, text):
    path.write_text(text)
    with pytest.raises(InputError, match=r"data\.txt"):
        DOMAIN.read_estimate(path, DATA)


def test_a_program_is_told_what_to_predict_and_its_predictions_are_scored(tmp_path):
    case = next(study for study in DOMAIN.studies if study.name == "fusion/flawed-data-sets").case(1, 0)
    table = DOMAIN.write_case(case.data, tmp_path)
    assert table.read_text().startswith("E_cm_MeV,sigma_mb,dsigma_mb,data_set")
    assert len(np.loadtxt(tmp_path / "calibrations.csv", delimiter=",", skiprows=1)) == len(
        case.data.calibrations
    )
    wanted = np.loadtxt(tmp_path / "predict.csv", skiprows=1)
    write_bands(tmp_path / "estimate.csv", case.data.grid, case.truth.distribution[None])
    write_bands(
        tmp_path / "cross_section.csv", wanted, np.outer([0.99, 1, 1.01], case.truth.further.cross_section)
    )
    estimate = DOMAIN.read_estimate(tmp_path / "estimate.csv", case.data)
    np.testing.assert_allclose(
        np.median(estimate.predictions, axis=0), case.truth.further.cross_section, rtol=1e-5
    )
    assert DOMAIN.score(case, estimate)["prediction_coverage_95"] == 1
