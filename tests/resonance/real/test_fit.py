"""From a TOML description to a ladder: exported cases, flawed measurements, wide ranges and real Ta-181."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    Allowances,
    Covariance,
    ForwardModel,
    GaussianResolution,
    Ladder,
    LeastSquares,
    LevelUncertainty,
    Measurement,
    ResonanceEstimate,
    read_evaluation,
)
from benchmark_suite.resonance.domain import DOMAIN
from benchmark_suite.resonance.evaluating.windows import stitch, window_data
from benchmark_suite.resonance.files.toml.reader import read_description
from benchmark_suite.resonance.physics.resolution.flight import flight_energy, flight_time
from benchmark_suite.resonance.real.check import check_file
from benchmark_suite.resonance.synthetic.experiment import Experiment, draw_ladder
from benchmark_suite.resonance.synthetic.studies import SPIN_3, SPIN_4, TANTALUM, rpi_instruments
from reference_impls.resonance import aris

STUDY = {study.name.partition("/")[2]: study for study in DOMAIN.studies}
EXAMPLE = Path(__file__).parents[3] / "examples/ta181.toml"


def fit_all(items):
    return [aris.fit(data, np.random.default_rng(0)) for data in items]


def fit(path, fitters=None, **options):
    """The lines printed, and the folder written."""
    lines = list(DOMAIN.fit_file(path, path.parent / "out", fitters or {"aris": fit_all}, options))
    return "\n".join(lines), path.parent / "out" / path.stem


def as_real(data, folder):
    """A description that leaves the allowances at their defaults, as a user's does."""
    path = DOMAIN.write_case(data, folder)
    path.write_text(re.sub(r"\[allowances\]\n(.+\n)+", "", path.read_text()))
    return path


def fitgate(*arguments, cwd):
    command = [Path(sys.executable).with_name("fitgate"), *arguments, "--workers", "1"]
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def case():
    return STUDY["2.1-C"].case(1000, 3)


@pytest.fixture
def exported(case, tmp_path):
    return DOMAIN.write_case(case.data, tmp_path / "case")


def test_an_exported_case_reads_back_whole(case, tmp_path):
    first, *others = case.data.measurements
    setup = replace(
        first.setup, name='a "thin" \\ foil', resolution=GaussianResolution(100, 0.02, 10), temperature=77
    )
    data = replace(
        case.data, measurements=[replace(first, setup=setup), *others], allowances=Allowances(margin=2)
    )
    path = DOMAIN.write_case(data, tmp_path / "case")
    assert DOMAIN.reads(path)
    read = read_description(path).data
    for field in "nuclide", "window", "averages", "allowances":
        assert getattr(read, field) == getattr(data, field)
    for new, old in zip(read.measurements, data.measurements, strict=True):
        assert replace(new.setup, energy=old.setup.energy) == old.setup
    np.testing.assert_allclose(*(LeastSquares(d).residuals(case.truth) for d in (read, data)), atol=1e-6)


@pytest.mark.usefixtures("few_ladders")
def test_a_fit_writes_ladders_that_score_alike(case, exported):
    nothing = {"=my:fit($\\x$)": lambda items: [ResonanceEstimate(Ladder.empty())]}
    text, folder = fit(exported, {"aris": fit_all} | nothing)
    direct = DOMAIN.score(case, fit_all([case.data])[0])
    for name in "ladder.csv", "ladder.par":
        score = DOMAIN.score(case, DOMAIN.read_estimate(folder / name, case.data))
        assert score["eps_sigma"] == pytest.approx(direct["eps_sigma"], rel=0.01)
    assert float(re.search(r"^all +\d+ +(\S+)", text, re.MULTILINE)[1]) == pytest.approx(
        direct["chi2"], abs=0.5
    )
    assert "poorly fitted" not in text.split("=my:fit")[0]
    assert "transmission 6 mm is poorly fitted" in text
    assert len(list(folder.glob("ladder-*.csv"))) == 1
    assert (folder / "fit.png").stat().st_size > 10_000
    assert text.startswith(summary := (folder / "summary.txt").read_text())
    assert "transmission-1.twenty, column 1: energy by its position, taken to be in eV" in summary


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("thickness =", "thicknes =", "measurement.0.thicknes: unknown key"),
        ("radius_fm", "radius", "nuclide.radius: unknown key"),
        ("transmission-1.twenty", "lost.twenty", "no such file: .*lost.twenty"),
        ("[202.0, 227.0]", "[300, 310]", "the window 300-310 eV is empty"),
        ("[202.0, 227.0]", "[227, 202]", "the window must ascend"),
        ("window =", "# window =", "no window"),
        ("j = 4.0", "j = 5", r"cannot have \(l, J\) = \(0, 5"),
        ('resolution = "capture-4"', 'resolution = "far"', r"\[resolution.orr.far\]"),
        ("thickness = 0.00566", "thickness = -1", "measurement.0.thickness: .* greater than 0"),
        ("spacing = 9.003", "spacing = 0.0001", "the limit is 1,000"),
        ("transmission-1.idc", "transmission-2.idc", "does not match .*transmission-1.twenty"),
    ],
)
def test_a_faulty_description_is_refused_with_file_and_cause(exported, old, new, message):
    exported.write_text(exported.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"(case\.toml|transmission-2\.idc): .*{message}"):
        fit(exported)


def test_another_domains_option_is_refused(exported):
    with pytest.raises(InputError, match="--barns does not apply"):
        fit(exported, barns=True)


@pytest.mark.usefixtures("quick_fits")
def test_the_default_is_safe_from_peelles_puzzle(tmp_path):
    case = STUDY["ppp"].case(1000, 3)
    _, folder = fit(as_real(case.data, tmp_path / "case"))
    safe, as_reported = DOMAIN.read_estimate(folder / "ladder.csv", case.data), fit_all([case.data])[0]
    assert DOMAIN.score(case, safe)["eps_sigma"] < DOMAIN.score(case, as_reported)["eps_sigma"] / 5


@pytest.mark.usefixtures("quick_fits")
def test_outside_levels_a_normalisation_and_a_time_offset_do_not_mislead(case, tmp_path):
    truth = Ladder([200.9, 208, 215, 222, 228.2], 0, [3, 4, 3, 4, 4], [0.06, 0.01, 0.03, 0.005, 0.05], 0.064)
    flaws, measurements = {"capture 2 mm": (1.08, 60.0)}, []
    for measurement in case.data.measurements:
        setup, (scale, offset) = measurement.setup, flaws.get(measurement.setup.name, (1, 0))
        path = setup.resolution.flight_path
        true = replace(setup, energy=flight_energy(flight_time(setup.energy, path) - offset, path))
        value = scale * ForwardModel(TANTALUM, [true]).predict(truth)[0]
        measurements.append(
            replace(measurement, value=value, covariance=Covariance(np.full(len(value), 0.01)))
        )
    text, folder = fit(as_real(replace(case.data, measurements=measurements), tmp_path / "case"))
    found = DOMAIN.read_estimate(folder / "ladder.csv", case.data).ladder
    np.testing.assert_allclose(found.energy, truth.energy[1:-1], atol=0.015)
    np.testing.assert_allclose((found.j + 0.5) * found.neutron_width, [0.045, 0.105, 0.0225], rtol=0.05)
    scale, offset = re.search(r"capture 2 mm .* (\S+)% .* (\S+) ns", text).groups()
    assert (float(scale), float(offset)) == (pytest.approx(8, abs=2), pytest.approx(60, abs=10))
    assert len(pd.read_csv(folder / "outside.csv")) >= 2


@given(seed=st.integers(0, 10**6), width=st.floats(5, 400))
def test_stitching_keeps_each_level_once_however_the_windows_disagree(seed, width):
    rng, window = np.random.default_rng(seed), (200, 200 + width)
    data = STUDY["2.1-C"].case(1000, 0).data
    setup = replace(data.measurements[0].setup, energy=np.linspace(*window, 500))
    points = Measurement(setup, np.ones(500), Covariance(np.ones(500)))
    data = replace(data, window=window, measurements=[points], allowances=Allowances())
    truth = draw_ladder(TANTALUM, data.averages, (window[0] + 0.5, window[1] - 0.5), rng)
    windows, estimates = window_data(data), []
    for low, high in (each.window for each in windows):
        seen = truth.within((low - 1, high + 1))
        seen = replace(seen, energy=seen.energy + rng.uniform(-0.3, 0.3, len(seen)))
        estimates.append(
            ResonanceEstimate(seen, uncertainty=LevelUncertainty(seen.neutron_width, 0, 0, 1, 1))
        )
    whole = stitch(windows, estimates, window)
    np.testing.assert_array_equal(np.sort(whole.ladder.neutron_width), np.sort(truth.neutron_width))
    np.testing.assert_array_equal(whole.uncertainty.energy, whole.ladder.neutron_width)


@pytest.mark.usefixtures("quick_fits")
def test_a_wide_range_loses_and_doubles_no_level_and_its_files_give_its_chi2(tmp_path):
    window = (200.0, 280.0)
    experiment = Experiment(
        "wide", TANTALUM, window, (SPIN_3, SPIN_4), rpi_instruments(window), Allowances(margin=6)
    )
    case = experiment.generate(np.random.default_rng(1000))
    text, folder = fit(DOMAIN.write_case(case.data, tmp_path / "wide"))
    path, written = tmp_path / "wide/wide.toml", [folder / "evaluation.endf", folder / "ladder.par"]
    checked = "\n".join(check_file(path, tmp_path / "checked", written, {}))
    chi2 = [float(each) for each in re.findall(r"^all +\d+ +(\S+)", text + "\n" + checked, re.MULTILINE)]
    assert chi2[1:] == pytest.approx([chi2[0]] * 2, abs=0.5)
    assert read_evaluation(written[0]).covariance is None  # aris states no uncertainties
    found, truth = DOMAIN.read_estimate(folder / "ladder.csv", case.data).ladder, case.truth.within(window)
    visible = truth.energy[truth.neutron_width > 1e-3]
    near = np.abs(visible[:, None] - np.concatenate([found.energy, truth.energy])) < 0.4
    fitted, true = np.split(
        near * np.concatenate([(x.j + 0.5) * x.neutron_width for x in (found, truth)]), [len(found)], 1
    )
    assert len(visible) > 10
    np.testing.assert_allclose(fitted.sum(axis=1), true.sum(axis=1), rtol=0.3)
    assert DOMAIN.score(case, ResonanceEstimate(found))["levels_invented"] <= 1


def test_aris_finds_jeffs_levels_in_the_real_data(reference_data, tmp_path):
    data = reference_data / "ta181"
    options = "--data-dir", data, "--window", 202, 227, "--compare", data / "73-Ta-181g.jeff33"
    text = fitgate("fit", EXAMPLE, *options, "--fitter", "aris", "--out", "fits", cwd=tmp_path)
    ladder, jeff = (
        pd.read_csv(tmp_path / "fits/ta181/ladder.csv"),
        pd.read_csv(data / "jeff33-resonances.csv"),
    )
    jeff = jeff[jeff.energy_eV.between(202, 227)]
    nearest = ladder.iloc[[(ladder.energy_eV - energy).abs().argmin() for energy in jeff.energy_eV]]
    np.testing.assert_allclose(nearest.energy_eV, jeff.energy_eV, atol=0.1)
    np.testing.assert_allclose(*((2 * x.J + 1) * x.neutron_width_eV for x in (nearest, jeff)), rtol=0.3)
    assert (ladder.drop(nearest.index).neutron_width_eV > 3e-4).sum() <= 2
    assert "7 of the 7 levels" in text
    assert "7 levels; l = 0: mean spacing 3.57 eV, strength function 1.69e-4" in text
    assert pd.read_csv(tmp_path / "fits/ta181/comparison.csv").g_neutron_width_ratio.count() == 7


def test_an_evaluation_can_stand_in_for_the_nuclide_and_its_averages(reference_data, exported):
    text = re.sub(r"(\[nuclide\]|\[\[spin_group\]\])\n(.+\n)+", "", exported.read_text())
    exported.write_text(f"evaluation = '{reference_data / 'ta181/73-Ta-181g.jeff33'}'\n{text}")
    data = read_description(exported).data
    assert (data.nuclide.spin, [group.j for group in data.averages]) == (3.5, [3, 4])


WHAT_IFS = """
[what_if.longer]
beam_time = 9

[what_if.thin]
thickness = { "transmission 6 mm" = 0.001 }
without = ["capture 1 mm"]
"""


@pytest.fixture
def twins(case, tmp_path):
    path = as_real(case.data, tmp_path / "mine")
    path.write_text(path.read_text() + WHAT_IFS)
    return path


def test_a_twin_has_the_noise_of_its_original(case, exported):
    """The original is synthetic here, so the laboratory that made it can say what another ladder would give."""
    (twin,) = DOMAIN.load_studies(exported, None)
    cases = [twin.case(1000, index) for index in range(20)]
    reweighted = [
        LeastSquares(replace(c.data, allowances=Allowances(reweight=True))).reweighted(c.truth) for c in cases
    ]
    chi2 = [np.mean(problem.residuals(c.truth) ** 2) for problem, c in zip(reweighted, cases, strict=True)]
    assert np.mean(chi2) == pytest.approx(1, abs=0.05)
    rng = np.random.default_rng(0)
    for instrument, replica, value in zip(
        rpi_instruments(), cases[0].data.measurements, reweighted[0].predict(cases[0].truth), strict=True
    ):
        ratio = replica.covariance.uncertainty / instrument.measure(value, rng).covariance.uncertainty
        assert np.median(ratio) == pytest.approx(1, abs=0.12)


def test_what_ifs_share_truths_and_change_what_they_say(twins):
    studies = DOMAIN.load_studies(twins, None)
    assert [study.name for study in studies] == [
        "resonance/mine",
        "resonance/mine-longer",
        "resonance/mine-thin",
    ]
    plain, longer, thin = (study.case(1000, 0) for study in studies)
    for variant in longer, thin:
        np.testing.assert_array_equal(variant.truth.table(), plain.truth.table())
    ratio = (
        plain.data.measurements[0].covariance.statistical / longer.data.measurements[0].covariance.statistical
    )
    assert np.median(ratio) == pytest.approx(3, rel=0.03)
    assert len(thin.data.measurements) == 4
    assert thin.data.measurements[2].value.mean() > plain.data.measurements[2].value.mean() + 0.15
    twins.write_text(twins.read_text().replace('["capture 1 mm"]', '["capture"]'))
    with pytest.raises(InputError, match=r"mine\.toml: what_if\.thin: no measurement .* 'capture'"):
        DOMAIN.load_studies(twins, None)


def test_twins_run_from_the_command_line(twins):
    output = fitgate("run", twins, "--fitter", "start-from-true", "--cases", 8, "--json", cwd=twins.parent)
    error = {run["study"]: run["metrics"]["eps_sigma"]["median"] for run in json.loads(output)}
    assert error["resonance/mine-longer"] < error["resonance/mine"]


def test_a_case_is_plotted_with_its_bands(case):
    samples = [replace(case.truth, neutron_width=scale * case.truth.neutron_width) for scale in (0.9, 1, 1.1)]
    figure = DOMAIN.plot_case(case, ResonanceEstimate(case.truth, samples))
    assert [band.get_label() for band in figure.axes[-1].collections] == ["68% band", "95% band"]


def test_a_sammy_case_is_fitted_with_its_outer_levels_held(reference_data, tmp_path):
    files = [reference_data / "sammy-cases/tr067" / name for name in ("t067a.inp", "t006a.par", "t067a.dat")]
    text = fitgate("fit", *files, "--compare", files[1], "--out", "fits", cwd=tmp_path)
    model, ladder = (pd.read_csv(tmp_path / "fits/t067a" / name) for name in ("model.csv", "ladder.csv"))
    assert (((model.value - model.model) / model.uncertainty) ** 2).mean() < 1
    assert ladder.energy_eV.between(134420, 137070).all()
    assert re.search(r"[1-9] of the \d levels of t006a.par were found", text)


def test_a_comparison_with_another_nuclide_is_refused(exported):
    with pytest.raises(InputError, match=r"hafnium\.endf: it is of Hf-177"):
        fit(exported, compare=Path(__file__).parents[1] / "files/evaluations/hafnium.endf")


FRAGILE = """
from pathlib import Path
from benchmark_suite.resonance import Ladder, ResonanceEstimate

def fit(data, rng):
    if data.window[0] > 240 and not Path({folder!r}, "mended").exists():
        raise RuntimeError("not yet")
    with Path({folder!r}, "calls").open("a") as calls:
        print(round(data.window[0]), file=calls)
    return ResonanceEstimate(Ladder.empty())
"""


def test_an_interrupted_range_is_resumed_and_leaves_nothing_behind(tmp_path):
    window = (200.0, 280.0)
    experiment = Experiment("wide", TANTALUM, window, (SPIN_3, SPIN_4), rpi_instruments(window)[:1])
    path = DOMAIN.write_case(experiment.generate(np.random.default_rng(0)).data, tmp_path / "wide")
    (tmp_path / "fragile.py").write_text(FRAGILE.format(folder=str(tmp_path)))
    command = "fit", path, "--fitter", "fragile:fit", "--out", "fits"
    with pytest.raises(AssertionError, match="not yet"):
        fitgate(*command, cwd=tmp_path)
    (tmp_path / "mended").touch()
    fitgate(*command, "--resume", cwd=tmp_path)
    assert (tmp_path / "calls").read_text().split() == ["200", "223", "246"]
    assert [each.name for each in (tmp_path / "fits").iterdir()] == ["wide"]
