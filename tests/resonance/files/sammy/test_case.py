"""A SAMMY case's cards and commands, on a small case that is changed one card at a time."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import Corrections, GaussianResolution, NoResolution
from benchmark_suite.resonance.files.sammy.case import read_case

INP = """\
A title
U235      235.04    5.0       12.0
twenty
PRINT ALL INPUT PARAMETERS
DO NOT GENERATE PLOT FILE AUTOMATICALLY
use (N+V) inversion scheme

300.      80.0      0.025     0.010     0.030
9.6       0.003
TRANSMISSION
  1      1    2  3.0       1.0  3.5
    1    1    0    0     3.000
    2    0    0    0     3.000
    3    0    0    0     3.000
  2      1    0  0.5       0.2  0.0
    1    1    0    0     0.500

"""
PAR = """\
 6.3900E+00 4.0000E+01 2.3000E-01 1.0000E+01-2.0000E+00 0 0 0 0 0 1
 8.7600E+00 4.0000E+01-9.4000E-01 3.0000E+01-7.0000E+01 0 0 0 0 0 1
 2.0900E+01 2.3000E+01 1.0000E+01                       0 0 0 0 0 2
 9.9000E+00 2.3000E+01 1.0000E+01                       0 0 0 0 0-2

"""
DAT = "".join(f"{energy:20.8f}{0.9:20.8f}{0.01:20.8f}\n" for energy in np.arange(4.0, 13.0, 0.5))


@pytest.fixture
def case(tmp_path):
    def read(old="", new="", cards="", dat=DAT, levels=PAR, **options):
        texts = {"inp": INP.replace(old, new), "par": levels + cards, "dat": dat}
        for suffix, text in texts.items():
            (tmp_path / f"case.{suffix}").write_text(text)
        return read_case(*(tmp_path / f"case.{suffix}" for suffix in texts), **options)

    return read


def setup(described):
    return described.data.measurements[0].setup


def test_a_plain_case_gives_its_window_sample_resolution_and_levels(case):
    described = case()
    data, levels = described.data, described.evaluations[0].ladder
    assert data.window == (5, 12)
    assert (setup(described).thickness, setup(described).temperature) == (0.003, 300)
    assert setup(described).resolution == GaussianResolution(80, 0.025, 30, 10)
    assert [(each.spin, each.abundance, each.radius_fm) for each in data.nuclides] == [
        (3.5, 1, 9.6),
        (0, 0.2, 9.6),
    ]
    np.testing.assert_allclose(levels.further_widths, [[0.01, -0.002], [-0.03, 0.07]])
    assert data.known.energy.tolist() == [20.9]


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ("BROADENING\n0.0       77.0      0.005\n", {"temperature": 77, "thickness": 0.005}),
        ("NORMALIZATION\n1.02      0.01      0.1\n", {"corrections": Corrections(1.02, 0.01, 0.1)}),
        (
            "MISCELLANEOUS\nTZERO 0 0 0.1       0.0       1.001\n",
            {"corrections": Corrections(time_zero=100, path_scale=1.001)},
        ),
        (
            "MISCELLANEOUS\nTZERO 0 0 0.1       0.0       1.0       0.0       40.0\n",
            {"corrections": Corrections(time_zero=200)},
        ),
        ("EXPLICIT UNCERTAINTIES\n    1    1          .005\n", {}),
    ],
)
def test_the_parameter_file_overrides_the_conditions(case, cards, expected):
    assert setup(case(cards=cards)) == replace(setup(case()), **expected)


def test_isotopes_and_radii_are_set_by_spin_group(case):
    cards = "ISOTOPIC MASSES\n238.05    0.4       0.0        0 2\n\nRADIUS PARAMETERS\n9.4       8.4        0 0 2\n"
    first, second = case(cards=cards).data.nuclides
    (channel,) = second.groups[0].channels
    assert (first.radius_fm, second.abundance, round(second.awr)) == (9.6, 0.4, 236)
    assert (channel.scattering_radius_fm, channel.radius_fm) == (9.4, 8.4)


@pytest.mark.parametrize(
    "cards",
    [
        "RADII ARE IN KEY-WORD FORMAT\nRadius=7.0\nGroup=All Channel=1\n",
        "RADII ARE IN KEY-WORD FORMAT\nRadius=7.0\nGroup=1,2 Channel=All\n",
        "RADIUS PARAMETERS\n7.0       7.0       00 0 1-1\n 2\n",
    ],
)
def test_one_radius_can_be_set_for_several_groups(case, cards):
    assert [nuclide.radius_fm for nuclide in case(cards=cards).data.nuclides] == [7, 7]


def test_a_case_without_levels_scatters_at_sammys_default_radius(case):
    described = case("9.6       0.003", "0.0       0.003", levels="\n\n", cards="NORMALIZATION\n1.0\n")
    assert described.data.nuclide.radius_fm == pytest.approx(1.45 * 236.05 ** (1 / 3), rel=1e-4)
    assert not len(described.data.known)


@pytest.mark.parametrize(
    "command",
    [
        "EV = units on energy",
        "endf",
        "do not use s-wave cutoff",
        "cross section covariance matrix",
        "publish",
    ],
)
def test_commands_that_leave_the_curve_alone_are_accepted(case, command):
    assert setup(case("twenty", f"twenty\n{command}")) == setup(case())


def test_the_high_energy_approximation_is_refused_at_low_energies_unless_the_levels_are_found_anew(case):
    with pytest.raises(InputError, match="line 4: the command 'HEGA' is not implemented at 5 eV"):
        case("twenty", "twenty\nhega")
    assert "exact free-gas kernel stands in" in case("twenty", "twenty\nhega", for_fit=True).notes[1]


def test_an_evaluation_of_another_mass_in_place_of_the_parameters_is_named(case):
    notes = case(levels=(Path(__file__).parents[1] / "evaluations/hafnium.endf").read_text()).notes
    assert "without any background that File 3 adds" in notes[1]
    assert notes[2] == "case.par is of Hf-177, but case.inp states a mass of 235.04"


def test_without_broadening_there_is_no_card_for_it(case):
    sharp = setup(case("\n\n300.      80.0      0.025     0.010     0.030", "\nbroadening is not wanted\n"))
    assert (sharp.temperature, sharp.resolution) == (0, NoResolution())


def test_the_default_data_format_has_relative_uncertainties(case):
    line = "".join(f"{energy:15.6f}{0.5:15.6f}{0.02:7.4f}" for energy in (6, 7, 8))
    (measurement,) = case(
        "twenty\n", "", dat=f"{line}\n{line[:37].replace('6.0', '9.0')}\n"
    ).data.measurements
    assert (measurement.setup.energy.tolist(), measurement.covariance.uncertainty.tolist()) == (
        [6, 7, 8, 9],
        [0.01] * 4,
    )


@pytest.mark.parametrize(
    ("old", "new", "cards", "message"),
    [
        (
            "twenty",
            "twenty\nuse crystal lattice model",
            "",
            "line 4: the command 'USE CRYSTAL LATTICE MODEL'",
        ),
        ("twenty", "twenty\nADD DIRECT CAPTURE COMPONENT", "", "the command 'ADD DIRECT CAPTURE"),
        ("TRANSMISSION", "DIFFERENTIAL ELASTIC", "", "the type of data 'DIFFERENTIAL ELASTIC'"),
        ("", "", "RPI RESOLUTION FUNCTION\nBURST 0   10.\n", "case.par, line 6: the set of cards 'RPI RES"),
        ("", "", "BACKGROUND FUNCTIONS\nCONST 0   0.1\n", "the set of cards 'BACKGROUND FUNCTIONS'"),
        ("twenty", "twenty\nreconstruct cross sections", "", "RECONSTRUCT without BROADENING IS NOT WANTED"),
        ("", "", "ORRES\nWATER\nNE110 0   19.0\n", "the Oak Ridge resolution function's part NE110"),
        (
            "",
            "",
            "ORRES\nTANTA 0   0.2\n          1.0\n          0.1\n          0.08      1.0\n",
            "whose core",
        ),
        ("", "", "MISCELLANEOUS\nDELTE 0   1.0\n", "the miscellaneous parameter DELTE"),
    ],
)
def test_what_would_change_the_curve_is_refused_by_name(case, old, new, cards, message):
    with pytest.raises(InputError, match=f"{message}.* is not implemented"):
        case(old, new, cards)


def test_a_fit_reports_its_chi2_with_the_flaws_of_a_real_experiment(case):
    assert case().data.doubted().allowances.resolution > 0
