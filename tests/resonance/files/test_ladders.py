"""Ladders as tables and as SAMMY's .par files, from users and from outside programs."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance import Ladder, LevelUncertainty, ResonanceEstimate
from benchmark_suite.resonance.files.ladders import read_estimate, read_ladder_table, write_ladder
from benchmark_suite.resonance.files.par import read_par, write_par

GROUPS = [(0, 3.0), (0, 4.0)]
PAR = """\
-1.4647E+02 6.5000E+01-8.6752E+02                       0 0 0     1
 204.6700001.000000+02 2.7540D+00                       1 0 1     2
 3.0000E+02 6.5000E+01 1.0000E+00                       0 0 0    -1

0.1
"""


HEADER = "energy_eV,l,J,neutron_width_eV,capture_width_eV\n"
LEVEL = "210,0,3,0.02,0.06\n"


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
    assert read_estimate(path, GROUPS).uncertainty.table()[:, 0].tolist() == errors


def test_a_ladder_table_is_read_by_its_names_and_units(saved):
    path = saved("d.csv", "J;L;Gg (meV);Gn (meV);E (keV)\n4;0;65;12,5;0,21\n")
    np.testing.assert_allclose(read_estimate(path, GROUPS).ladder.table().ravel(), [210, 0, 4, 0.0125, 0.065])
    with pytest.raises(InputError, match=r"d\.csv, line 1: no column for J"):
        read_estimate(saved("d.csv", "E,l,Gn,Gg\n210,0,0.01,0.06\n"), GROUPS)


def test_some_of_the_uncertainties_are_not_dropped_in_silence(saved):
    table = read_ladder_table(saved("d.csv", "E,dE,l,J,Gn,Gg\n210,0.1,0,3,0.02,0.06\n"))
    assert table.uncertainty is None
    assert table.notes[-1].startswith("the uncertainties are not used")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.csv", HEADER),
        ("e.csv", f"My fit\n{HEADER}# no levels were found\n"),
        ("e.csv", "# E l J Gn Gg\n"),
        ("e.csv", "Energy (eV)  l  J  Neutron width  Capture width\n"),
        ("e.csv", "E;l;J;Gn;Gg\neV;;;meV;meV\n"),
        ("e.par", "\n"),
        ("e.par", "RESONANCES are listed next\n\n0.1\n"),
    ],
)
def test_a_ladder_may_be_empty(saved, name, text):
    assert len(read_estimate(saved(name, text), GROUPS).ladder) == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            ("e.csv", start + rubbish + "\n")
            for start in ("", HEADER, HEADER + LEVEL)
            for rubbish in (
                "nan,nan,nan,nan,nan",
                "NaN NaN NaN NaN NaN",
                "NaN",
                "inf,0,3,0.02,0.06",
                "*****,*****,*****,*****,*****",
                "ERROR: the energy grid is empty",
                "Segmentation fault (core dumped)",
            )
        ),
        ("e.csv", ""),
        ("e.csv", "no energy\n"),
        ("e.csv", "energy, sorry\n"),
        ("e.csv", HEADER + "sorry\n"),
        ("e.csv", HEADER + "# the fit failed\n"),
        ("e.csv", "Error: no convergence\n" + HEADER),
        ("e.par", "Resonance search gave up\n"),
        ("e.par", "\nsorry\n"),
        ("e.par", "\nNaN\n"),
        ("e.par", PAR.replace("-1.4647E+02", "        NaN")),
        ("e.par", PAR + "ERROR STOP\n"),
    ],
)
def test_rubbish_in_place_of_levels_is_no_ladder(saved, name, text):
    with pytest.raises(InputError, match=name):
        read_estimate(saved(name, text), GROUPS)


def test_sammys_own_par_file(reference_data):
    groups = [(0, 0.5), (1, 0.5), (1, 1.5), (2, 1.5), (2, 2.5)]
    ladder = read_par(reference_data / "sammy/t006a.par", groups)
    np.testing.assert_allclose(
        ladder[[0, -1]].table().T, [[-5e4, 0, 0.5, 14797, 1.5], [5.395e5, 0, 0.5, 79178, 2]]
    )


def test_ladder_csv_keeps_further_widths_nuclides_and_sequences(saved):
    ladder = Ladder([8.0, 9.0], 1, 3, 0.02, 0.06, [[0.1, -0.2], [0, 0]], nuclide=[0, 2], sequence=[1, 0])
    uncertainty, path = (
        LevelUncertainty([0.1, 0.2], 0.01, 0.02, 1, 1, further_width=[0.03, 0]),
        saved("f.csv", ""),
    )
    write_ladder(ResonanceEstimate(ladder, uncertainty=uncertainty), path)
    read = read_estimate(path, GROUPS)
    np.testing.assert_equal(vars(read.ladder), vars(ladder))
    np.testing.assert_equal(vars(read.uncertainty), vars(uncertainty))


@pytest.mark.parametrize(
    "header",
    [
        "E,l,J,GN (meV),GG (meV),GFA (meV),GFB (meV)",
        "E,l,J,Gn_meV,Gg_meV,fission_width_1_meV,fission_width_2_meV",
        "E,l,J,Gn [meV],Gg [meV],Gf [meV],Gf2 [meV]",
        "# widths in meV\nE,l,J,GN,GG,GFA,GFB",
    ],
)
def test_fission_widths_are_found_under_their_usual_headings(saved, header):
    ladder = read_estimate(saved("g.csv", f"{header}\n8.7,0,4,1,40,30,-70\n"), GROUPS).ladder
    assert (ladder.capture_width.tolist(), ladder.further_widths.tolist()) == ([0.04], [[0.03, -0.07]])


@pytest.mark.parametrize("widths", ["GN,GG,GFA (meV)", "GN (meV),GG (meV),GFA"])
def test_a_unit_that_may_be_meant_for_other_widths_too_is_refused(saved, widths):
    with pytest.raises(InputError, match=r"may mean that the .* width.* is in meV too"):
        read_estimate(saved("g.csv", f"E,l,J,{widths}\n8.7,0,4,1,4,3\n"), GROUPS)


def test_the_lines_above_a_table_give_its_formalism_radius_and_range(saved):
    above = "# Formalism : Multi-level Breit-Wigner\n# Emax (RRR) [keV]: 2.5E+00\n# Scattering radius [fm]: 7.00\n"
    table = read_ladder_table(saved("h.csv", above + "E,l,J,Gn,Gg\n210,0,3,0.02,0.06\n"))
    assert (table.formalism, table.radius_fm, table.top) == ("mlbw", 7, 2500)


@pytest.mark.parametrize(
    "line", ["Formalism: Adler-Adler", "Scattering radius [cm]: 7", "Scattering radius: large"]
)
def test_such_a_line_is_refused_if_it_is_not_understood(saved, line):
    with pytest.raises(InputError, match=r"i\.csv, line 1"):
        read_ladder_table(saved("i.csv", f"# {line}\nE,l,J,Gn,Gg\n210,0,3,0.02,0.06\n"))


def test_a_par_file_keeps_any_number_of_channels(saved):
    ladder = Ladder([8.0, 9.0], 0, [3, 4], 0.02, 0.06, [[0.1, -0.2, 0.3], [0.01, 0, 0]])
    groups, path = [(0, 3.0, 0, 0, 3), (0, 4.0, 0, 0, 1)], saved("j.par", "")
    write_par(ladder, groups, path)
    np.testing.assert_allclose(
        read_estimate(path, groups).ladder.further_widths[:, :3], ladder.further_widths
    )


def test_a_par_file_may_start_with_its_quantum_numbers():
    ladder = read_estimate(Path(__file__).parent / "sammy/samples/quantum-numbers.par", GROUPS[::-1]).ladder
    np.testing.assert_allclose(ladder[0].table().ravel(), [5.3, 0, 4, 0.01424, 0.06])


def test_a_column_that_names_the_nuclide_is_only_a_label(saved):
    ladder = read_estimate(saved("k.csv", "nuclide,E,l,J,Gn,Gg\nTa181,95.5,0,3,0.02,0.06\n"), GROUPS).ladder
    assert (ladder.energy.tolist(), ladder.nuclide.tolist()) == ([95.5], [0])
