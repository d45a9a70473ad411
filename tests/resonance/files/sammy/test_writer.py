"""An evaluation as SAMMY's files: read back, and checked against data as its ENDF-6 file is."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    Channel,
    ChannelGroup,
    Evaluation,
    Ladder,
    Nuclide,
    RadiusTable,
    read_evaluation,
    write_endf,
)
from benchmark_suite.resonance.files.par import read_par
from benchmark_suite.resonance.files.sammy.input import read_input
from benchmark_suite.resonance.files.sammy.par import read_par_file
from benchmark_suite.resonance.files.sammy.writer import write_sammy
from benchmark_suite.resonance.real.check import check_file

SAMPLES = Path(__file__).parent / "samples"
TANTALUM = Nuclide(179.3936, 3.5, 7.86, name="Ta-181", limits=(150, 300))
LEVELS = Ladder([-500.0, 205.0, 215.1, 900.0], 0, [3, 4, 3, 4], [2.0, 0.02, 0.048, 3.0], 0.064)
MEASUREMENT = """
window = [200, 220]
[allowances]
scattering = 0
normalisation = 0
background = 0
time_offset = 0
[resolution.gaussian.near]
flight_path = 50
burst = 20
[[measurement]]
kind = "transmission"
file = "foil.txt"
thickness = 0.01
resolution = "near"
"""


def assert_same_curves(one, other, energy=(120.0, 160.0, 203.0, 205.1, 212.0, 215.0, 290.0)):
    ours, theirs = (list(vars(each.cross_sections(energy, 0)).values()) for each in (one, other))
    np.testing.assert_allclose(theirs, ours, rtol=1e-5, atol=1e-9)


def test_every_kind_of_channel_comes_back(writable_target, tmp_path):
    nuclides, ladder = writable_target
    ours = Evaluation(tuple(replace(each, limits=(150, 300)) for each in nuclides), ladder)
    write_sammy(tmp_path / "ladder.par", ours)
    assert_same_curves(ours, read_evaluation(tmp_path / "ladder.par"))
    assert max(map(len, (tmp_path / "ladder.inp").read_text().splitlines())) <= 80


def test_the_file_starts_with_all_the_levels_in_the_given_numbering(tmp_path):
    groups = [(0, 4.0), None, (0, 3.0)]
    write_sammy(tmp_path / "ladder.par", Evaluation((TANTALUM,), LEVELS), groups)
    first, *_ = lines = (tmp_path / "ladder.par").read_text().splitlines()
    assert (float(first[:11]), first[65:67], lines[4], lines[6]) == (
        -500,
        " 3",
        "",
        "RADIUS PARAMETERS FOLLOW",
    )
    np.testing.assert_allclose(read_par(tmp_path / "ladder.par", groups).table(), LEVELS.table())
    back = read_evaluation(tmp_path / "ladder.par")
    assert (back.nuclide.name, back.limits) == ("Ta-181", (150, 300))
    assert_same_curves(Evaluation((TANTALUM,), LEVELS), back)


def test_more_spin_groups_than_a_card_holds_keep_their_radii_and_isotopes(tmp_path):
    nuclides = (
        replace(TANTALUM, l_max=3, radius_fm=100.0, abundance=0.4),
        Nuclide(15.86, 0, 5.5, limits=(150, 300)),
    )
    ours = Evaluation(nuclides, Ladder([205.0, 212.0], [3, 0], [7, 0.5], 0.05, 0.06, nuclide=[0, 1]))
    write_sammy(tmp_path / "ladder.par", ours)
    assert_same_curves(ours, read_evaluation(tmp_path / "ladder.par"))


def test_a_fit_that_found_no_level_is_written(tmp_path):
    nothing = Evaluation((TANTALUM,), Ladder.empty())
    write_sammy(tmp_path / "ladder.par", nothing)
    assert_same_curves(nothing, read_evaluation(tmp_path / "ladder.par"))
    assert not len(read_par(tmp_path / "ladder.par", [(0, 3.0)]))


@pytest.mark.parametrize("is_mixture", [False, True])
def test_a_check_finds_one_curve_in_both_files_whatever_the_description_says(tmp_path, is_mixture):
    """The mixture has two isobars of one spin, and the files' radii are not the description's."""
    evaluation, sample = Evaluation((TANTALUM,), LEVELS), "[nuclide]\nname = 'Ta-181'\nradius_fm = 6.0\n"
    if is_mixture:
        masses = {"one": 178.4, "two": 178.402, "O": 15.86}
        sample = "".join(
            f"[nuclides.{k}]\nawr = {awr}\nspin = 0\nradius_fm = 6.0\n" for k, awr in masses.items()
        )
        nuclides = (
            Nuclide(awr, 0, 7.0 + n, abundance=n + 1, limits=(150, 300))
            for n, awr in enumerate(masses.values())
        )
        evaluation = Evaluation(tuple(nuclides), replace(LEVELS, j=0.5, nuclide=[0, 1, 0, 1]))
    energy = np.linspace(200, 220, 100)
    np.savetxt(tmp_path / "foil.txt", np.c_[energy, 0.5 + 0 * energy, 0.01 + 0 * energy])
    composition = "composition = { one = 1, two = 2, O = 3 }\n" * is_mixture
    (tmp_path / "case.toml").write_text(composition + MEASUREMENT + sample)
    write_sammy(tmp_path / "ladder.par", evaluation)
    write_endf(tmp_path / "evaluation.endf", evaluation)
    curves = []
    for name in "ladder.par", "evaluation.endf":
        list(check_file(tmp_path / "case.toml", tmp_path / "out", [tmp_path / name], {}))
        curves.append(pd.read_csv(tmp_path / "out/case/model.csv").model)
    np.testing.assert_allclose(*curves, rtol=1e-5)
    assert curves[0][0] == pytest.approx(
        np.exp(-0.01 * evaluation.cross_sections(200.0, 300).total), rel=1e-3
    )


def test_a_parameter_file_that_lists_its_spin_groups_needs_no_input_file(tmp_path):
    evaluation = read_evaluation(SAMPLES / "quantum-numbers.par")
    assert (len(evaluation.ladder), evaluation.nuclide.spin, evaluation.nuclide.radius_fm) == (19, 3.5, 8)
    assert evaluation.nuclide.awr == pytest.approx(179.3936)
    write_sammy(tmp_path / "ladder.par", evaluation)
    (tmp_path / "ladder.inp").unlink()
    with pytest.raises(InputError, match=r"no ladder\.inp beside it"):
        read_evaluation(tmp_path / "ladder.par")


@pytest.mark.parametrize("name", ["tr009/t009a", "tr135/t135a", "tr012/t012a"])
def test_a_public_case_is_written_again_with_its_own_numbers(reference_data, tmp_path, name):
    par = reference_data / "sammy-cases" / f"{name}.par"
    _, numbering = read_input(par.with_suffix(".inp")).with_parameters(par, read_par_file(par))
    original = read_evaluation(par)
    write_sammy(tmp_path / "ladder.par", original, numbering)
    assert_same_curves(
        original, read_evaluation(tmp_path / "ladder.par"), np.linspace(*original.limits, 50)[1:]
    )
    ours, theirs = (read_par(path, numbering).sorted() for path in (tmp_path / "ladder.par", par))
    assert ours.labels() == theirs.labels()


def listed(**changes):
    return replace(TANTALUM, groups=[ChannelGroup(3, (replace(Channel("elastic", 0, 3, 7.86), **changes),))])


@pytest.mark.parametrize(
    ("nuclides", "message"),
    [
        ([listed(radius_fm=RadiusTable((1, 9), (7, 8)))], "depends on energy"),
        ([listed(boundary=1.0)], "positive boundary condition"),
        ([TANTALUM, replace(TANTALUM, limits=(300, 400))], "several energy ranges"),
        ([TANTALUM, Nuclide(15.86, 0, 5.5, formalism="mlbw")], "several formalisms"),
        ([replace(TANTALUM, l_max=12)], "can number 99 spin groups"),
    ],
)
def test_what_the_files_cannot_hold_is_refused_by_name(tmp_path, nuclides, message):
    with pytest.raises(InputError, match=message):
        write_sammy(tmp_path / "ladder.par", Evaluation(tuple(nuclides), LEVELS[2]))
    assert not list(tmp_path.iterdir())
