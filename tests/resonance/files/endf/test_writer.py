"""Written ENDF-6 files: read back, and processed by NJOY."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from endf_parserpy import EndfParserFactory

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    Channel,
    ChannelGroup,
    Evaluation,
    ExitPair,
    ExternalR,
    Ladder,
    Nuclide,
    RadiusTable,
    SpinGroup,
    group_averages,
    read_evaluation,
    write_endf,
)
from benchmark_suite.resonance.files.isotopes import isotope_number, material_number
from benchmarks.evaluation_files import AVERAGES, TANTALUM, cross_section_difference, fitted, njoy_differences

FILES = Path(__file__).parents[1] / "evaluations"
LEVEL = Ladder([215.1], 0, 3, 0.048, 0.064)
URANIUM = Nuclide(233.025, 3.5, 9.6, fission_channels=2, name="U-235", limits=(4, 9))
SODIUM = Nuclide(22.792, 1.5, 5.4, l_max=1, limits=(1e4, 2e5))
S_WAVES = [SpinGroup(0, j, 9e4, 3e3, 1.0) for j in (1, 2)]
P_WAVES = [SpinGroup(1, j, 9e4, 3e4, 1.0, sequence=n) for j, n in ((0, 0), (1, 0), (1, 1), (2, 1), (3, 0))]
FISSILE = [SpinGroup(0, j, 1.2, 2e-2, 0.04, further_widths=(0.1, 0.05)) for j in (3, 4)]
FITS = {
    "plain": (replace(TANTALUM, limits=(150, 220)), AVERAGES),
    "fissile": (URANIUM, FISSILE),
    "p-waves": (SODIUM, S_WAVES + P_WAVES),
    "no p-wave level": (SODIUM, S_WAVES),
    "multi-level": (replace(URANIUM, formalism="mlbw"), FISSILE),
}


def table(evaluation, energy):
    return np.array(list(vars(evaluation.cross_sections(energy, 0)).values()))


def assert_same_curves(one, other):
    low, high = one.limits
    energy = np.concatenate(
        [np.geomspace(max(low, 1e-3), high, 50)[1:-1], one.ladder.within((low, high)).energy]
    )
    np.testing.assert_allclose(table(other, energy), table(one, energy), rtol=2e-5, atol=1e-9)


def uncertainties(evaluation, edges):
    averages = vars(group_averages(evaluation.ranges, evaluation.parameters, edges))
    return np.array([each.uncertainty(evaluation.covariance) for each in averages.values()])


def by_energy(evaluation):
    order = evaluation.layout.of_levels(np.lexsort((evaluation.parameters.j, evaluation.parameters.energy)))
    return evaluation.covariance[np.ix_(order, order)]


def correlated(nuclides, ladder):
    """With errors of about 1% that are correlated within each nuclide."""
    plain = Evaluation(tuple(replace(each, limits=(100, 300)) for each in nuclides), ladder)
    layout = plain.layout
    factor = (
        0.002 * layout.vector(ladder, ())[:, None] * np.random.default_rng(0).normal(size=(layout.size,) * 2)
    )
    factor[layout.columns("energy")] /= 100
    owner = np.tile(ladder.nuclide, len(layout.per_level))
    return replace(plain, covariance=factor @ factor.T * (owner == owner[:, None]))


def test_every_kind_of_channel_comes_back_with_its_uncertainties(writable_target, tmp_path):
    nuclides, ladder = writable_target
    ours, edges = correlated(nuclides, ladder), [100, 204, 207, 300]
    write_endf(tmp_path / "a.endf", ours)
    back = read_evaluation(tmp_path / "a.endf")
    assert_same_curves(ours, back)
    assert len(back.isotopes()) == len(nuclides)
    np.testing.assert_allclose(uncertainties(back, edges), uncertainties(ours, edges), rtol=1e-4)


@pytest.mark.parametrize("lrf", [3, 7])
def test_the_covariance_comes_back_element_by_element(tmp_path, lrf):
    ours = fitted(URANIUM, FISSILE)
    write_endf(tmp_path / "a.endf", ours, lrf, as_given=True)
    back = read_evaluation(tmp_path / "a.endf")
    np.testing.assert_allclose(by_energy(back), by_energy(ours), rtol=3e-5)


@pytest.mark.parametrize(
    "name", ["ap-zero", "shf", "unassigned-spins", "naps2", "ifg", "p-first", "hafnium", "two-ranges"]
)
def test_an_option_of_the_format_is_written_again(tmp_path, name):
    original = read_evaluation(FILES / f"{name}.endf")
    write_endf(tmp_path / "a.endf", original)
    assert_same_curves(original, read_evaluation(tmp_path / "a.endf"))


@pytest.mark.parametrize("name", ["Al27", "Cl35", "Cu63", "Sr88", "Ta181", "Tm168", "U241"])
def test_a_real_evaluation_is_written_again_under_its_own_number(reference_data, tmp_path, name):
    (path,) = (reference_data / "endf").glob(f"{name}-*.endf")
    original = replace(read_evaluation(path), covariance=None)
    assert f"MAT = {path.read_text().splitlines()[1][66:70]};" in write_endf(tmp_path / "a.endf", original)
    assert_same_curves(original, read_evaluation(tmp_path / "a.endf"))


@pytest.mark.parametrize(
    ("name", "lrf"), [*((name, 3) for name in FITS), ("plain", 7), ("p-waves", 7), ("no p-wave level", 7)]
)
def test_njoy_gives_our_cross_sections_and_group_uncertainties(program, tmp_path, name, lrf):
    program("njoy")
    evaluation, path = fitted(*FITS[name]), tmp_path / "a.endf"
    write_endf(path, evaluation, lrf)
    low, high = evaluation.limits
    differences = njoy_differences(path, evaluation, [low, (low + high) / 2, high])
    assert differences.keys() >= {"total", "elastic", "capture"}
    assert max(differences.values()) < 0.1, differences
    assert cross_section_difference(path, evaluation) < 5e-3


def test_njoy_processes_a_range_that_starts_at_the_lowest_energy(program, tmp_path):
    program("njoy")
    ladder = Ladder([1.1, 2.0], 0, [4, 3], 1e-4, 0.04, [[0.1, -0.01], [0.01, 0.02]])
    thermal = replace(correlated([URANIUM], ladder), ranges=(replace(URANIUM, limits=(0, 3)),))
    assert "LRF = 3" in write_endf(tmp_path / "a.endf", thermal)
    assert max(njoy_differences(tmp_path / "a.endf", thermal, [0.01, 0.5, 3]).values()) < 0.1
    assert cross_section_difference(tmp_path / "a.endf", thermal) < 5e-3


def test_njoy_propagates_the_errors_of_distant_levels_once_bound_ones_carry_them(program, tmp_path):
    program("njoy")
    whole, path = fitted(replace(TANTALUM, limits=(150, 400)), AVERAGES), tmp_path / "a.endf"
    scale = np.tile(np.where(np.abs(whole.parameters.energy - 275) > 300, 1, 0.3), 3)
    distant, edges = replace(whole, covariance=whole.covariance * np.outer(scale, scale)), range(150, 401, 25)
    write_endf(path, distant, as_given=True)
    assert njoy_differences(path, distant, edges)["total"] > 0.2
    assert "bound levels carry" in write_endf(path, distant)
    assert max(njoy_differences(path, distant, edges).values()) < 0.1


def test_moving_errors_onto_bound_levels_keeps_those_of_the_range(tmp_path):
    ours, edges = fitted(replace(TANTALUM, limits=(150, 400)), AVERAGES), np.linspace(150, 400, 100)
    write_endf(tmp_path / "a.endf", ours)
    back = read_evaluation(tmp_path / "a.endf")
    np.testing.assert_allclose(uncertainties(back, edges), uncertainties(ours, edges), rtol=0.03)
    inside = np.tile(ours.parameters.sorted().inside(ours.limits), 3)
    np.testing.assert_allclose(
        by_energy(back)[inside][:, inside], by_energy(ours)[inside][:, inside], rtol=1e-5
    )


def test_njoy_processes_a_mixture_and_other_exit_channels(program, tmp_path):
    program("njoy")
    hafnium = [Nuclide(a / 1.0087, 0, 7.5, abundance=0.5, name=f"Hf-{a}") for a in (178, 180)]
    hafnium.append(Nuclide(15.86, 0, 5.5, abundance=2.0))
    inelastic = Channel("other", 0, 3, 7.0, pair=ExitPair(-150.0, 0.99446))
    alpha = Channel("other", 1, 3, 7.0, pair=ExitPair(7e6, 3.88, 142.0))
    groups = [ChannelGroup(3, (Channel("elastic", 0, 3, 7.86), inelastic, alpha))]
    mixture = correlated(hafnium, Ladder([205.0, 230.0, 250.0], 0, 0.5, 0.05, 0.06, nuclide=[0, 1, 0]))
    exits = correlated(
        [replace(TANTALUM, groups=groups)], Ladder([205.0, 230.0], 0, 3, 0.05, 0.06, [[0.02, 0.01]] * 2)
    )
    for evaluation in mixture, exits:
        write_endf(tmp_path / "a.endf", evaluation)
        assert max(njoy_differences(tmp_path / "a.endf", evaluation, [100, 220, 300]).values()) < 0.1
    assert cross_section_difference(tmp_path / "a.endf", exits) < 5e-3


def test_a_nuclide_without_a_name_or_errors_has_placeholders_and_no_covariance_files(tmp_path):
    line = write_endf(tmp_path / "a.endf", Evaluation((replace(TANTALUM, name=""),), LEVEL))
    tape = EndfParserFactory.create().parsefile(tmp_path / "a.endf")
    assert line.startswith("ZA = 181 (a placeholder), MAT = 9999 (a placeholder)")
    assert (list(tape), "placeholder" in tape[1][451]["DESCRIPTION"][1]) == ([0, 1, 2, 3], True)
    back = read_evaluation(tmp_path / "a.endf")
    assert (back.nuclide.name, back.covariance, back.limits) == ("", None, (150, 2550))


@pytest.mark.parametrize("lrf", [3, 7])
def test_a_fit_that_found_no_level_is_written(tmp_path, lrf):
    nothing = Evaluation((TANTALUM,), Ladder.empty(), covariance=np.zeros((0, 0)))
    write_endf(tmp_path / "a.endf", nothing, lrf)
    assert_same_curves(nothing, read_evaluation(tmp_path / "a.endf"))


def test_materials_have_the_libraries_numbers():
    numbers = {
        "H-1": 125,
        "Fe56": 2631,
        "Au-197": 7925,
        "Hf": 7200,
        "Th-232": 9040,
        "Pu-239": 9437,
        "mine": 0,
    }
    assert {name: material_number(isotope_number(name)) for name in numbers} == numbers


def listed(*channels, **more):
    return replace(TANTALUM, groups=[ChannelGroup(3, channels)], **more)


ELASTIC = Channel("elastic", 0, 3, 7.86)
EXTERNAL = replace(ELASTIC, external=ExternalR(0, 3000, 0.1))


@pytest.mark.parametrize(
    ("nuclide", "lrf", "message"),
    [
        (listed(replace(ELASTIC, radius_fm=RadiusTable((1, 9), (7, 8)))), None, "Ta-181.*depends on energy"),
        (listed(EXTERNAL, replace(EXTERNAL, l=2)), None, "external R-functions in several channels"),
        (listed(ELASTIC, formalism="mlbw"), None, "other than one for each channel spin and J"),
        (replace(TANTALUM, fission_channels=3), 3, "more than two fission channels"),
        (replace(TANTALUM, spin=0), None, "cannot have"),
        (TANTALUM, 2, "lrf must be 3, 7 or None"),
    ],
)
def test_what_the_format_cannot_hold_is_refused_by_name(tmp_path, nuclide, lrf, message):
    with pytest.raises(InputError, match=message):
        write_endf(tmp_path / "a.endf", Evaluation((nuclide,), LEVEL), lrf)
    assert not (tmp_path / "a.endf").exists()


def test_a_covariance_of_another_size_is_refused():
    with pytest.raises(InputError, match=r"covariance must have shape \(3, 3\)"):
        Evaluation((TANTALUM,), LEVEL, covariance=np.eye(2))
