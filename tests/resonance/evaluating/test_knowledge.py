"""A description's [prior] table, through `fitgate fit`: an earlier evaluation, and integral data."""

import re
from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    Evaluation,
    match_levels,
    read_evaluation,
    resonance_integrals,
    thermal_cross_sections,
    write_endf,
)
from benchmark_suite.resonance.domain import DOMAIN
from benchmark_suite.resonance.evaluating.joint.integral_data import _integral_above
from benchmark_suite.resonance.synthetic.experiment import draw_ladder

pytestmark = pytest.mark.usefixtures("quick_fits")


def fit(data, folder, fit_windows, top="", prior=""):
    path = DOMAIN.write_case(data, folder)
    path.write_text(top + path.read_text() + f"\n[prior]\n{prior}\n" * bool(prior))
    text = "\n".join(DOMAIN.fit_file(path, folder / "out", {"fitter": fit_windows}, {}))
    return text, folder / "out" / folder.name / "evaluation.endf"


def errors(evaluation, window):
    inside = evaluation.parameters.inside(window)
    return evaluation.layout.by_level(np.sqrt(evaluation.covariance.diagonal()))[:, inside]


def test_fitting_the_same_data_again_from_an_evaluation_narrows_it_by_root_two(measured, proposing, tmp_path):
    data, truth = measured((400.0, 450.0))
    _, first = fit(data, tmp_path / "first", proposing(truth))
    text, second = fit(data, tmp_path / "second", None, f'evaluation = "{first}"\n', "from_evaluation = true")
    before, after = read_evaluation(first), read_evaluation(second)
    assert f"starts from {len(before.parameters)} evaluated levels" in text
    np.testing.assert_array_equal(*(each.ladder.within(data.window).j for each in (before, after)))
    ratio = errors(after, data.window)[0] / errors(before, data.window)[0]
    assert np.median(ratio) == pytest.approx(0.5**0.5, abs=0.05)


def test_windows_search_only_beyond_an_evaluation_and_the_file_covers_both(measured, proposing, tmp_path):
    data, truth = measured((400.0, 480.0))
    _, first = fit(replace(data, window=(400, 445)), tmp_path / "first", proposing(truth))
    asked = []

    def watched(windows):
        asked.extend(each.window for each in windows)
        return proposing(truth)(windows)

    text, second = fit(
        replace(data, window=(430, 480)),
        tmp_path / "second",
        watched,
        f'evaluation = "{first}"\n',
        "from_evaluation = true",
    )
    assert (np.min(asked), np.max(asked)) == (445, 480)
    assert read_evaluation(second).limits == (400, 480)
    assert float(re.search(r"^all .* (\S+)$", text, re.MULTILINE)[1]) < 1.2
    # The first fit's stand-ins for the levels above 445 eV must not be listed beside those levels.
    listed, true = (each.within((445, 480)) for each in (read_evaluation(second).ladder, truth))
    assert len(match_levels(data, true, listed)) == len(listed)

    later = replace(data, window=(460, 480))
    with pytest.raises(InputError, match=r"covers 400-445 eV and the data 460-4.* between them"):
        fit(later, tmp_path / "third", None, f'evaluation = "{first}"\n', "from_evaluation = true")


def test_the_errors_of_integrals_say_how_many_levels_were_held(measured, tmp_path):
    data, truth = measured((400.0, 420.0))
    write_endf(tmp_path / "old.endf", Evaluation((replace(data.nuclide, limits=(300, 500)),), truth))
    text, _ = fit(data, tmp_path / "case", None, 'evaluation = "../old.endf"\n', "from_evaluation = true")
    held = (truth.inside((300, 500)) & ~truth.inside(data.level_range)).sum()
    assert re.search(f"capture resonance integral .* the error leaves out {held} held levels", text)


def test_thermal_data_move_the_bound_levels(measured, proposing, tmp_path):
    data, truth = measured((3.0, 30.0), seed=2, noise=0.01, points=15)
    true = float(thermal_cross_sections(data.nuclide, truth).capture.value)
    for name, prior in (
        ("free", "spins = []"),
        ("told", f"integrals = {{ thermal_capture = [{true}, {true / 100}] }}"),
    ):
        text, path = fit(data, tmp_path / name, proposing(truth), prior=prior)
        evaluation = read_evaluation(path)
        thermal = thermal_cross_sections(evaluation.ranges, evaluation.parameters).capture
        error = thermal.uncertainty(evaluation.covariance) / true
        assert (error > 0.02) if name == "free" else (error < 0.011)
    assert thermal.value == pytest.approx(true, rel=0.02)
    assert "thermal_capture = " in text


def test_the_integral_above_the_range_is_that_of_a_long_ladder(measured):
    data, _ = measured((400.0, 410.0))
    ladder = draw_ladder(data.nuclide, data.averages, (2000, 20_000), np.random.default_rng(0))
    exact = resonance_integrals(data.nuclide, ladder, (2000, 20_000)).capture.value
    estimate = _integral_above(data, 2000, "capture") - _integral_above(data, 20_000, "capture")
    assert estimate == pytest.approx(exact, rel=0.07)


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ("integrals = { thermal_capture = [20.4, 0.3] }", "depends on the levels below 400 eV"),
        ("integrals = { thermal_captures = [20.4, 0.3] }", "thermal_captures"),
        ("from_evaluation = true", "needs an `evaluation`"),
        ("spins = [{ energy = 410, j = 5 }]", "at 410 eV a spin group that has no averages"),
    ],
)
def test_knowledge_that_cannot_be_used_is_refused(measured, tmp_path, prior, message):
    with pytest.raises(InputError, match=rf"case\.toml: .*{message}"):
        fit(measured((400.0, 410.0))[0], tmp_path / "case", None, prior=prior)
