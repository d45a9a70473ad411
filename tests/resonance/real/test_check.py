"""`fitgate check`, on data that the forward model made from a known evaluation."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    ForwardModel,
    GaussianResolution,
    Ladder,
    Nuclide,
    Setup,
    read_evaluation,
)
from benchmark_suite.resonance.real.check import check_file

FILES = Path(__file__).parents[1] / "files"
ENDF = FILES / "evaluations/p-first.endf"
SETUP = Setup("foil", "transmission", np.linspace(80, 120, 200), 0.01, GaussianResolution(50, burst=20))
NUCLIDE = "[nuclide]\nawr = 179.3936\nspin = 3.5\nradius_fm = 6.0\n"
EXACT = "[allowances]\nscattering = 0\nnormalisation = 0\nbackground = 0\ntime_offset = 0\n"
MEASUREMENT = """
[resolution.gaussian.near]
flight_path = 50
burst = 20

[[measurement]]
kind = "transmission"
file = "foil.txt"
thickness = 0.01
resolution = "near"
"""
TABLE = (
    "energy_eV,l,J,neutron_width_eV,capture_width_eV\n95,0,3,0.02,0.06\n101,1,5,1e-3,0.06\n140,0,4,2.0,0.06\n"
)


@pytest.fixture
def folder(tmp_path):
    evaluation = read_evaluation(ENDF)
    (value,) = ForwardModel(evaluation.ranges, [SETUP], 1e-5).predict(evaluation.parameters)
    np.savetxt(tmp_path / "foil.txt", np.c_[SETUP.energy, 1.02 * value, 0.005 + 0 * value])
    return tmp_path


def check(folder, *ladders, top=NUCLIDE + EXACT, **options):
    """The summary, and model.csv."""
    (folder / "case.toml").write_text(f"window = [80, 120]\n{top}{MEASUREMENT}")
    lines = list(check_file(folder / "case.toml", folder / "out", ladders, options))
    return "\n".join(lines), pd.read_csv(folder / "out/case/model.csv")


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_the_files_own_radii_and_waves_win_and_only_allowances_are_fitted(folder):
    _, exact = check(folder, ENDF)
    assert list(exact) == ["measurement", "energy_eV", "value", "uncertainty", "model"]
    np.testing.assert_allclose(1.02 * exact.model, exact.value, atol=1e-5)
    text, allowed = check(folder, ENDF, top=NUCLIDE)
    np.testing.assert_allclose(allowed.model, allowed.value, atol=1e-3)
    assert float(re.search(r"foil .* (\S+)%", text)[1]) == pytest.approx(2, abs=0.3)


def test_an_evaluation_also_describes_the_nuclide(folder):
    np.testing.assert_allclose(check(folder, ENDF, top=EXACT)[1].model, check(folder, ENDF)[1].model)


def test_a_descriptions_own_evaluation_is_said_to_lack_its_background(folder):
    assert "any background that File 3 adds" in check(folder, top=f"evaluation = '{ENDF}'\n{EXACT}")[0]


@pytest.mark.parametrize(
    ("above", "changes"),
    [
        ("", {}),
        (
            "# Formalism : Single-level Breit-Wigner\n# Scattering radius [fm]: 8.2\n",
            {"radius_fm": 8.2, "formalism": "slbw"},
        ),
    ],
)
def test_all_levels_of_a_table_count_with_its_own_radius_and_formalism(folder, above, changes):
    nuclide = Nuclide(**{"awr": 179.3936, "spin": 3.5, "radius_fm": 6.0, "l_max": 1} | changes)
    ladder = Ladder([95, 101, 140], [0, 1, 0], [3, 5, 4], [0.02, 1e-3, 2.0], 0.06)
    _, table = check(folder, saved(folder, "levels.csv", above + TABLE))
    np.testing.assert_allclose(
        table.model, ForwardModel(nuclide, [SETUP], 1e-5).predict(ladder)[0], atol=1e-6
    )


def test_a_par_files_radius_wins_wherever_it_stands(folder):
    whole = FILES / "sammy/samples/quantum-numbers.par"
    levels = whole.read_text().partition("RESONANCE PARAMETERS\n")[2].strip("\n") + "\n\n"
    expected = check(folder, saved(folder, "plain.par", levels), top=NUCLIDE.replace("6.0", "8.0") + EXACT)[
        1
    ].model
    cards = "RADIUS PARAMETERS\n8.0       8.0        0 0 1 2\n", "BROADENING\n8.0       300.\n"
    for path in whole, *(saved(folder, f"{n}.par", levels + card) for n, card in enumerate(cards)):
        np.testing.assert_allclose(check(folder, path)[1].model, expected, atol=2e-5)


def test_evaluations_stand_side_by_side(folder):
    text, _ = check(folder, ENDF, saved(folder, "levels.csv", TABLE), top=NUCLIDE)
    right, wrong = map(float, re.findall(r"^all +200 +(\S+)", text, re.MULTILINE))
    assert right < 5 < 1000 < wrong
    names = {path.name for path in (folder / "out/case").iterdir()}
    assert names >= {"model.csv", "model-levels.csv.csv", "check.png", "summary.txt"}


def test_points_beyond_the_resolved_range_are_left_out_and_named(folder):
    text, table = check(folder, saved(folder, "levels.csv", f"# Emax (RRR) [eV]: 100\n{TABLE}"))
    assert (table.energy_eV.max() < 100, "resolves its levels only in 0-100 eV" in text) == (True, True)


def test_another_nuclides_evaluation_is_refused(folder):
    with pytest.raises(
        InputError, match=r"hafnium\.endf: it is of Hf-177 .*, but the sample is of .*179\.39"
    ):
        check(folder, FILES / "evaluations/hafnium.endf")


def test_a_description_without_levels_needs_a_ladder(folder):
    group = "[[spin_group]]\nl = 0\nj = 3\nspacing = 9\nreduced_neutron_width = 0.4\ncapture_width = 0.06\n"
    with pytest.raises(InputError, match="pass --ladder FILE"):
        check(folder, top=NUCLIDE + group)


def test_a_compound_is_made_of_its_natural_isotopes(folder):
    tables = f"[nuclides.Ta181]\nevaluation = '{ENDF}'\n[nuclides.O]\nradius_fm = 5.5\n"
    text, oxide = check(folder, top=f'composition = "Ta2O5"\n{tables}{EXACT}')
    oxygen = 4 * np.pi * 0.55**2 * 5 * SETUP.thickness
    kept = oxide.value > 0.9  # where the resolution does not matter
    np.testing.assert_allclose(
        oxide.model[kept], (oxide.value[kept] / 1.02) ** 2 * np.exp(-oxygen), rtol=1e-3
    )
    assert "Ta-180 is left out" in text


@pytest.mark.parametrize(
    ("top", "message"),
    [
        (
            'composition = "Hf"\n[nuclides.Hf-177]\nradius_fm = 7\n',
            r"add a table \[nuclides.Hf-176\], or \[nuclides.Hf\]",
        ),
        ('composition = "Xx2"\n', "'Xx2' is no chemical formula"),
        (
            'composition = "O"\n[nuclides.O]\nradius_fm = 5\n[nuclides.C]\nradius_fm = 5\n',
            r"no composition holds \[nuclides.C\]",
        ),
        (f"composition = 'Hf-178'\n[nuclides.Hf-178]\nknown = '{ENDF}'\n", "it is of Ta-181 .* is of Hf-178"),
        ("[nuclides.O]\nradius_fm = 5\n", "need a composition"),
        ('composition = "O"\n[nuclides.O]\nradius = 5\n', "radius: unknown key"),
    ],
)
def test_a_faulty_mixture_is_refused(folder, top, message):
    with pytest.raises(InputError, match=message):
        check(folder, top=top)


def test_the_command_takes_a_sammy_case_and_fits_nothing(project, reference_data):
    files = [reference_data / "sammy-cases/tr067" / name for name in ("t067a.inp", "t006a.par", "t067a.dat")]
    text = project.command("fitgate", "check", *files, "--out", "checks")
    table = pd.read_csv(project.folder / "checks/t067a/model.csv")
    chi2 = (((table.value - table.model) / table.uncertainty) ** 2).sum()
    assert float(re.search(r"^all +150 +(\S+)", text, re.MULTILINE)[1]) == pytest.approx(chi2, abs=0.1)
    assert "three files" in project.command("fitgate", "check", *files[:2], "--out", "checks", status=2)


def test_natural_hafnium_is_described_by_its_evaluation(reference_data, checkout, tmp_path):
    lines = check_file(checkout / "examples/hafnium.toml", tmp_path, [], {"data_dir": reference_data})
    assert float(re.search(r"^all +3874 +\S+ +(\S+)", "\n".join(lines), re.MULTILINE)[1]) < 2.2


def test_an_evaluation_that_fits_two_parts_of_a_sample_is_refused(folder):
    tables = "".join(
        f"[nuclides.{name}]\nawr = 179.4\nspin = 3.5\nradius_fm = 8\n" for name in ("one", "two")
    )
    with pytest.raises(InputError, match=r"fits several parts of the sample, of abundances 1 and 0\.9"):
        check(folder, ENDF, top=f"composition = {{ one = 1, two = 0.9 }}\n{tables}")
