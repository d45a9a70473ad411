"""Measured points and their covariances, as SAMMY and spreadsheets write them."""

from pathlib import Path

import numpy as np
import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.points import read_points

POINTS = "210 0.5 0.05\n205 0.8 0.13\n"
IDC = """NUMBER OF DATA-REDUCTION PARAMETERS = 2

free-format partial derivatives
210 0.03 0.4 0
205 0.05 0.4 0.2

Uncertainties on data-reduction parameters
0.1 0.5

Correlation for data-reduction parameters
0.35
"""


def run(start):
    return "".join(f"{start + step} 0.5 0.1\n" for step in range(5))


@pytest.mark.parametrize(
    "text",
    [
        POINTS,
        f"{210:20.16f}{0.5:20.18f}{0.05:20.18f}\n{205:20.16f}{0.8:20.18f}{0.13:20.18f}\n",
        "Ta, 1 mm\n\nEnergy (eV);Transmission;Uncertainty\n205;0,8;0,13\n;;\n210;0,5;0,05\n",
        "dT,E [keV],tof,T\n0.05,0.210,499.5,0.5\n0.13,0.205,505.6,0.8\n",
        "E\texp\texp_unc\n210\t0.5\t0.05\n205\t0.8\t0.13\n",
    ],
)
def test_points_read_alike_in_any_layout(saved, text):
    points = read_points(saved("points.dat", text))
    read = [points.energy, points.value, points.covariance.statistical]
    np.testing.assert_allclose(read, [[205, 210], [0.8, 0.5], [0.13, 0.05]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("210 0.5\n205 0.8\n", "line 1: no column for the error of the transmission"),
        ("210 0.5 0.1 0.1\n", "4 columns without a header"),
        ("210 0.5 0.05\n205 0.8 0\n", "line 2: the uncertainty must be positive"),
        ("210 0.5 0.05\n-205 0.8 0.1\n", "line 2: the energy must be positive"),
        ("210 0.5 0.05\n210 0.8 0.1\n", "line 2: the energy 210 eV is also on line 1"),
        ("E,T,error\n210,0.5,5\n", "line 2: most errors exceed 1"),
        ("E,T,error\n210,0.5,\n205,0.8,0.1\n", "line 2: the transmission has no error"),
        ("E,yield,error\n210,0.5,0.1\n", "no column for transmission"),
        ("E,cross section,error\n210,5,0.1\n", "no column for transmission"),
        ("E,T,counts\n210,0.5,0.1\n", "no column for the error"),
        (run(200) + "\n" + run(200.5), "line 7: the energies start over"),
        ("tof,T,error\n499,0.5,0.1\n", "no column for energy among 'tof'"),
    ],
)
def test_bad_points_are_refused(saved, text, message):
    with pytest.raises(InputError, match=f"points.dat.*{message}"):
        read_points(saved("points.dat", text))


def test_idc_gives_the_covariance_without_counting_the_systematic_part_twice(saved):
    covariance = read_points(saved("points.dat", POINTS), saved("points.idc", IDC)).covariance
    dense = np.diag(covariance.statistical**2) + covariance.systematic @ covariance.systematic.T
    np.testing.assert_allclose(dense, [[0.0169, 0.003], [0.003, 0.0025]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("205 ", "206 ", "does not match .*points.dat: it has no row for 1 of the 2 points"),
        ("0.1 0.5", "0.2 0.5", "does not match .*points.dat: at 205 eV"),
        ("0.35", "1.2", "not positive definite"),
        ("0.03", "0", "line 4: .* not positive definite"),
        ("0.4 0.2", "0.4", "line 5: expected an energy, an uncertainty and 2 derivatives"),
        ("0.1 0.5", "0.1", "expected 2 uncertainties"),
        ("0.35", "x", "line 11: 'x' is not a number"),
        ("= 2", "", "Number of data-reduction parameters"),
    ],
)
def test_bad_covariances_are_refused(saved, old, new, message):
    with pytest.raises(InputError, match=f"points.idc.*{message}"):
        read_points(saved("points.dat", POINTS), saved("points.idc", IDC.replace(old, new)))


@pytest.mark.parametrize(
    "masked", ["1 0 0", "1 0.5 -1", "0 0 0\n0 0 0", "1 nan nan", "300 inf 0.1", "300 #DIV/0! 1"]
)
def test_masked_channels_are_left_out_if_they_are_outside_the_window(saved, masked):
    path = saved("points.dat", f"{POINTS}{masked}\n")
    points = read_points(path, window=(200, 220))
    assert points.energy.tolist() == [205, 210]
    assert "outside the window left out, from line 3" in points.notes[-1]
    with pytest.raises(InputError, match="line 3: "):
        read_points(path, window=(0, 400))


def test_a_masked_channel_needs_no_sound_covariance(saved):
    idc = saved("points.idc", IDC.replace("210 0.03", "1 0 0 0\n210 0.03"))
    points = read_points(saved("points.dat", POINTS + "1 0 0\n"), idc, (200, 220))
    np.testing.assert_allclose(points.covariance.uncertainty, [0.13, 0.05])


def test_a_table_of_both_observables_gives_that_of_the_measurement(saved):
    path = saved("both.csv", "E,transmission,dT,yield,rel. error of yield\n210,0.5,0.05,-0.2,0.1\n")
    transmission, capture = (read_points(path, kind=kind) for kind in ("transmission", "capture"))
    assert (transmission.value[0], transmission.covariance.statistical[0]) == (0.5, 0.05)
    assert (capture.value[0], capture.covariance.statistical[0]) == (-0.2, pytest.approx(0.02))


def test_notes_say_how_each_column_was_understood(saved):
    path = saved("points.csv", "# errors in percent\nE (keV),tof,T,dT\n0.21,499,0.5,10\n")
    assert read_points(path).notes == [
        "column 1 (E (keV)): energy, in keV",
        "column 2 (tof): not used",
        "column 3 (T): transmission",
        "column 4 (dT): error of the transmission, in percent, from the remark 'errors in percent'",
    ]


def test_sammys_fixed_formats_are_known_by_their_columns():
    samples = Path(__file__).parent / "sammy/samples"
    three, touching = (read_points(samples / name) for name in ("three-a-line.dat", "csisrs-touching.dat"))
    np.testing.assert_allclose([three.energy, three.value], [touching.energy, touching.value], atol=1e-6)
    np.testing.assert_allclose(
        [three.covariance.statistical, touching.covariance.statistical], 0.01, rtol=1e-3
    )
    assert "three points a line" in three.notes[0]
