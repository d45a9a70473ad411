"""What a fit publishes, of curves whose truth is known."""

from functools import partial

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion import BarrierEstimate, WongBarrier
from reference_impls.fusion import barrier_bayes, gp, no_data, three_point

CURVE, ENERGY = WongBarrier(74.5, 11.0, 4.0).cross_section, np.arange(67, 92, 0.7)
QUICK = partial(barrier_bayes.fit, searches=1)


def exact(data, rng):
    """A fitter of 0.1.0, which states nothing but D."""
    return BarrierEstimate(WongBarrier(74.5, rng.normal(11.0, 0.01, (50, 1)), 4.0).distribution(data.grid))


@pytest.mark.parametrize("fitter", [QUICK, exact])
def test_parameters_are_the_barriers_whether_stated_or_derived(fits, write_table, fitter):
    fits(write_table("run.csv", CURVE, ENERGY), fitter)
    assert fits.table("parameters.csv").dtype.names == ("quantity", "value", "uncertainty")
    expected = {"height_MeV": 74.5, "radius_fm": 11.0, "curvature_MeV": 4.0, "width_MeV": 4 / 12**0.5}
    assert {name: pair[0] for name, pair in fits.parameters().items()} == pytest.approx(expected, rel=0.02)
    assert any(fits.out.glob("*/cross_section.csv")) == (fitter is not exact)


@pytest.mark.parametrize("fitter", [QUICK, gp.fit, three_point.fit])
def test_predicted_bands_reach_beyond_the_data_and_widen_there(fits, write_table, fitter):
    fits(write_table("run.csv", CURVE, ENERGY), fitter)
    table = fits.table("cross_section.csv")
    assert table.dtype.names == ("energy_MeV", "median", "lower_68", "upper_68", "lower_95", "upper_95")
    energy, width = table["energy_MeV"], table["upper_95"] / table["lower_95"]
    assert energy[0] <= ENERGY[0] - 3 + 1e-6 < ENERGY[-1] + 15 <= energy[-1]
    inside = (energy > ENERGY[0]) & (energy < ENERGY[-1])
    np.testing.assert_allclose(table["median"][inside], CURVE(energy[inside]), rtol=0.04)
    assert width[-1] > width[inside].max()


def test_the_normalisation_widens_the_radius(fits, write_table):
    fits(write_table("run.csv", CURVE, ENERGY), normalisation=10)
    assert fits.parameters()["radius_fm"][1] == pytest.approx(0.55, rel=0.25)


def test_a_narrow_table_gets_a_finer_grid(fits, write_table):
    fits(write_table("run.csv", WongBarrier(6, 8, 2.5).cross_section, np.linspace(3.6, 5, 20)), gp.fit)
    assert len(fits.table("barrier.csv")) > 30


def test_data_sets_are_fitted_together_each_with_its_calibration(fits, write_table):
    first = write_table("16O+208Pb.csv", CURVE, ENERGY)
    second = write_table("later.csv", CURVE, ENERGY[2:-6] + 0.3, scale=1.2, offset=0.5, seed=1)
    assert "data set 2 is" in fits(first, together=[second])
    assert [folder.name for folder in fits.out.iterdir()] == ["16O+208Pb"]
    found = {name: pair[0] for name, pair in fits.parameters().items()}
    assert found["normalisation_2"] / found["normalisation_1"] == pytest.approx(1.2, rel=0.03)
    assert found["energy_offset_2_MeV"] - found["energy_offset_1_MeV"] == pytest.approx(0.5, abs=0.05)
    data, predicted = fits.table("data.csv"), fits.table("cross_section.csv")
    assert data.dtype.names == ("E_cm_MeV", "sigma_mb", "dsigma_mb", "data_set")
    assert np.interp(85, predicted["energy_MeV"], predicted["median"]) == pytest.approx(CURVE(85.0), rel=0.01)


def test_different_systems_stay_apart_when_fitted_together(fits, write_table):
    files = [write_table(name, CURVE, ENERGY) for name in ("16O+208Pb.csv", "16O+206Pb.csv", "other.csv")]
    fits(files[0], three_point.fit, together=files[1:2])
    assert len(list(fits.out.iterdir())) == 2
    with pytest.raises(InputError, match=r"other\.csv: which of the systems"):
        fits(files[0], three_point.fit, together=files[1:])


def test_a_refused_file_does_not_stop_the_others_that_are_fitted_together(fits, write_table):
    sound, short = write_table("sound.csv", CURVE, ENERGY), write_table("short.csv", CURVE, ENERGY[:3])
    with pytest.raises(InputError, match=r"short\.csv.*too few points"):
        fits(short, three_point.fit, together=[sound])
    assert len(fits.table("data.csv")) == len(ENERGY)


def test_a_fitter_that_ignores_the_kind_of_data_is_refused(fits, write_table):
    path = write_table("run.csv", lambda energy: 1 / (1 + np.exp((energy - 75) / 2)), ENERGY)
    with pytest.raises(InputError, match=r"σ stops rising .* for quasi-elastic ratios give --angle"):
        fits(path)
    with pytest.raises(InputError, match="the data are of quasi-elastic scattering"):
        fits(path, no_data.fit, angle=180)


@pytest.mark.parametrize(
    ("mistake", "advice", "option"),
    [
        ({"stretch": 130 / 90}, "in the laboratory: give --frame lab", {"frame": "lab"}),
        ({"stretch": 130 / 40}, "a 90Zr beam: give --lab 90 40", {"lab": (90, 40)}),
        ({"stretch": 130 / 90 / 40}, "per nucleon: give --energy-unit MeV/u", {"energy_unit": "MeV/u"}),
        ({"scale": 1e-3}, "in b, not mb: give --unit b", {"unit": "b"}),
    ],
)
def test_a_wrong_frame_or_unit_is_refused_with_the_option_that_mends_it(
    fits, write_table, mistake, advice, option
):
    curve, energy = WongBarrier(96.5, 11, 4).cross_section, np.arange(90, 130, 1.5)
    path = write_table("run.csv", curve, energy, **mistake)
    with pytest.raises(InputError, match=advice):
        fits(path, three_point.fit, system="40Ca+90Zr")
    fits(path, three_point.fit, system="40Ca+90Zr", **option)
    np.testing.assert_allclose(fits.table("data.csv")["E_cm_MeV"], energy)


def test_an_impossible_table_is_refused_unless_the_system_is_a_guess_or_the_user_insists(fits, write_table):
    path = write_table("16O+208Pb.csv", WongBarrier(50, 11, 4).cross_section, np.arange(45.0, 70))
    assert "if that is the system, the table is wrong" in fits(path, three_point.fit)
    with pytest.raises(InputError, match=r"impossible for 16O\+208Pb.* in any frame or unit"):
        fits(path, three_point.fit, system="16O+208Pb")
    assert "are impossible" not in fits(path, three_point.fit, system="16O+208Pb", as_given=True)


def test_a_height_far_from_the_systematics_is_doubted(fits, write_table):
    path = write_table("run.csv", CURVE, ENERGY)
    assert "do not take it" not in fits(path, exact, system="16O+208Pb")
    assert "22% above the systematic 60.9 MeV" in fits(path, exact, system="16O+147Sm", as_given=True)


def test_residues_are_cut_where_they_stall_but_a_mistyped_point_cuts_nothing(fits, write_table):
    residues = write_table(
        "residues.csv", lambda energy: CURVE(energy) / (1 + np.exp((energy - 82) / 3)), ENERGY
    )
    assert "σ stops rising at 8" in fits(residues, three_point.fit)
    assert 79 < fits.table("data.csv")["E_cm_MeV"][-1] < 82
    mistyped = write_table(
        "mistyped.csv", lambda energy: CURVE(energy) * (1 + 9 * (energy == energy[20])), ENERGY
    )
    assert "stops rising" not in fits(mistyped, three_point.fit)
