"""Readers and writers, on files as SAMMY, evaluators and spreadsheets write them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance import Ladder, LevelUncertainty, ResonanceEstimate
from benchmark_suite.resonance.files.evaluation import read_evaluation
from benchmark_suite.resonance.files.ladders import read_estimate, write_ladder
from benchmark_suite.resonance.files.par import read_par, write_par
from benchmark_suite.resonance.files.points import read_points

GROUPS = [(0, 3.0), (0, 4.0)]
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
PAR = """\
-1.4647E+02 6.5000E+01-8.6752E+02                       0 0 0     1
 204.6700001.000000+02 2.7540D+00                       1 0 1     2
 3.0000E+02 6.5000E+01 1.0000E+00                       0 0 0    -1

0.1
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    return save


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
        ("210 0.5\n205 0.8\n", "line 1: expected energy, value and uncertainty"),
        ("210 0.5 0.1 0.1\n", "4 columns need a header"),
        ("210 0.5 0.05\n205 0.8 0\n", "line 2: the uncertainty must be positive"),
        ("210 0.5 0.05\n-205 0.8 0.1\n", "line 2: the energy must be positive"),
        ("210 0.5 0.05\n210 0.8 0.1\n", "line 2: the energy 210 eV is also on line 1"),
        ("E,T,error (%)\n210,0.5,5\n", "must be absolute"),
        ("tof,T,error\n499,0.5,0.1\n", "'tof' must be an energy"),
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


def test_par_fields_may_touch_and_exponents_lack_their_letter(saved):
    expected = [[-146.47, 204.67], [0, 0], [3, 4], [0.86752, 0.002754], [0.065, 0.1]]
    np.testing.assert_allclose(read_par(saved("a.par", PAR), GROUPS).table(), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n" + PAR, "line 2: a level follows the blank line"),
        ("", "the file is empty"),
        ("204.67 65 2.7 1\n", "line 1: expected a spin-group number"),
        (PAR.replace("     2", "     3"), "line 2: spin group 3 is not among the 2"),
        (PAR.replace("D+00           ", "D+00 1.0000E+00"), "line 2: a second channel"),
    ],
)
def test_bad_par_files_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_par(saved("a.par", text), GROUPS)


energies = st.floats(1e-2, 1e7) | st.floats(-1e5, -1e-2)
widths = st.floats(1e-9, 1e5)


@given(st.lists(st.tuples(energies, st.just(0), st.sampled_from([3, 4]), widths, widths), max_size=5))
def test_ladders_survive_both_formats(saved, levels):
    ladder = Ladder(*np.reshape(levels, (-1, 5)).T)
    par, table = saved("b.par", ""), saved("b.csv", "")
    write_par(ladder, GROUPS, par)
    write_ladder(ResonanceEstimate(ladder), table)
    np.testing.assert_allclose(read_estimate(par, GROUPS).ladder.table(), ladder.table(), rtol=5e-5)
    np.testing.assert_allclose(read_estimate(table, GROUPS).ladder.table(), ladder.table(), rtol=1e-8)


def test_ladder_csv_keeps_uncertainties(saved):
    errors = [0.01, 0.002, 0.003, 0.9, 0.6]
    path = saved("c.csv", "")
    write_ladder(
        ResonanceEstimate(Ladder([210], 0, 3, 0.02, 0.06), uncertainty=LevelUncertainty(*errors)), path
    )
    assert path.read_text().startswith("energy_eV,l,J,neutron_width_eV,capture_width_eV,")
    assert [column[0] for column in vars(read_estimate(path, GROUPS).uncertainty).values()] == errors


def test_a_ladder_table_is_read_by_its_names_and_units(saved):
    path = saved("d.csv", "J;L;Gg (meV);Gn (meV);E (keV)\n4;0;65;12,5;0,21\n")
    np.testing.assert_allclose(read_estimate(path, GROUPS).ladder.table().ravel(), [210, 0, 4, 0.0125, 0.065])
    with pytest.raises(InputError, match=r"d\.csv: no column for J"):
        read_estimate(saved("d.csv", "E,l,Gn,Gg\n210,0,0.01,0.06\n"), GROUPS)


def endf(*records):
    """An MF 2, MT 151 section of a nuclide, from the records of its one resolved range."""
    records = [(26056.0, 55.45, 0, 0, 1, 0), (26056.0, 1.0, 0, 0, 1, 0), *records]
    return "".join("".join(f"{x!s:>11}" for x in record).ljust(66) + "2631 2151    1\n" for record in records)


REICH_MOORE = endf(
    (1e-5, 5e4, 1, 3, 0, 1),
    (0.0, 0.54, 0, 0, 1, 0),
    (55.45, 0.0, 0, 0, 6, 1),
    (27790.0, 0.5, 1409.0, 1.0, 0.0, 0.0),
)
R_MATRIX = endf(
    (1e-5, 5e4, 1, 7, 0, 1),
    (0.0, 0.0, 0, 3, 1, 0),
    (0.0, 0.0, 2, 0, 24, 4),
    (0.0, 56.45, 0.0, 0.0, 1.0, 0.0),
    (0.0, 0.0, 0.0, 102.0, 0.0, 0.0),
    (1.0, 55.45, 0.0, 26.0, 0.5, 0.0),
    (0.0, 1.0, 0.0, 2.0, 0.0, 1.0),
    (0.5, 0.0, 0, 0, 12, 2),
    (1.0, 0.0, 0.0, 0.0, 0.0, 0.0),
    (2.0, 0.0, 0.5, 0.0, 0.54, 0.54),
    (0.0, 0.0, 0, 1, 6, 1),
    (27790.0, 1.0, -1409.0, 0.0, 0.0, 0.0),
)


@pytest.mark.parametrize("text", [REICH_MOORE, R_MATRIX], ids=["Reich-Moore", "R-matrix limited"])
def test_endf_formats(saved, text):
    evaluation = read_evaluation(saved("fe.endf", text))
    np.testing.assert_allclose(evaluation.ladder.table().ravel(), [27790, 0, 0.5, 1409, 1])
    assert (evaluation.nuclide.spin, evaluation.nuclide.radius_fm) == (0, pytest.approx(5.4))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (REICH_MOORE[:-81], "cut short"),
        (REICH_MOORE.replace("1.0        0.0        0.0", "1.0        0.5        0.0"), "fission"),
        (POINTS, "no resonance parameters"),
    ],
)
def test_bad_evaluations_are_refused(saved, text, message):
    with pytest.raises(InputError, match=f"fe.endf.*{message}"):
        read_evaluation(saved("fe.endf", text))


def damaged(text):
    """The text with a stretch replaced."""
    junk = st.text("0123456789.-+eE \n=x", max_size=12)
    return st.builds(
        lambda at, cut, new: text[:at] + new + text[at + cut :],
        st.integers(0, len(text)),
        st.integers(0, 12),
        junk,
    )


@given(points=damaged(POINTS), idc=damaged(IDC), par=damaged(PAR), evaluation=damaged(R_MATRIX))
def test_damaged_files_are_read_or_refused_by_name(saved, points, idc, par, evaluation):
    readers = {
        "e.dat": (points, read_points),
        "e.idc": (idc, lambda path: read_points(saved("points.dat", POINTS), path)),
        "e.par": (par, lambda path: read_par(path, GROUPS)),
        "e.endf": (evaluation, read_evaluation),
    }
    for name, (text, read) in readers.items():
        message = name
        try:
            read(saved(name, text))
        except InputError as error:
            message = str(error)
        assert name in message


def test_jeff_agrees_with_its_table_and_the_papers_averages(reference_data):
    evaluation = read_evaluation(reference_data / "ta181/73-Ta-181g.jeff33")
    table = read_estimate(reference_data / "ta181/jeff33-resonances.csv", GROUPS).ladder
    np.testing.assert_allclose(evaluation.ladder.table(), table.sorted().table(), rtol=1e-5)
    averages = [
        (g.spacing, g.reduced_neutron_width, g.capture_width) for g in evaluation.averages(evaluation.nuclide)
    ]
    np.testing.assert_allclose(averages, [(9.003, 0.4526, 0.064), (8.303, 0.3322, 0.064)], rtol=0.1)


def test_sammys_own_par_file(reference_data):
    groups = [(0, 0.5), (1, 0.5), (1, 1.5), (2, 1.5), (2, 2.5)]
    ladder = read_par(reference_data / "sammy/t006a.par", groups)
    np.testing.assert_allclose(
        ladder[[0, -1]].table().T, [[-5e4, 0, 0.5, 14797, 1.5], [5.395e5, 0, 0.5, 79178, 2]]
    )
