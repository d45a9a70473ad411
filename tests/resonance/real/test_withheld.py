"""`fitgate validate` on resonance data."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import Allowances, Ladder, ResonanceEstimate, example_case
from benchmark_suite.resonance.domain import DOMAIN
from benchmark_suite.resonance.physics.model import predicted
from benchmark_suite.resonance.synthetic.experiment import Experiment
from benchmark_suite.resonance.synthetic.studies import SPIN_3, SPIN_4, TANTALUM, rpi_instruments

CASE = example_case()
DATA = replace(CASE.data, allowances=Allowances.usual(0, 227))
NAMES = [measurement.setup.name for measurement in DATA.measurements]


def splits(data, folder):
    return DOMAIN.withhold(DOMAIN.write_case(data, folder / "case"), {})


def test_no_withheld_point_reaches_the_fitter(tmp_path):
    cases = splits(DATA, tmp_path)
    assert list(cases) == [*NAMES, "every fourth point"]
    for case in cases.values():
        seen = {m.setup.name: m.setup.energy for m in case.data.measurements}
        for measurement, hidden in zip(case.truth.measurements, case.truth.hidden, strict=True):
            assert hidden.sum() > 20
            assert not np.isin(measurement.setup.energy[hidden], seen.get(measurement.setup.name, [])).any()


def test_the_truth_predicts_best_and_a_lost_level_shows(tmp_path):
    without = CASE.truth[CASE.truth.neutron_width < CASE.truth.neutron_width.max()]
    for case in splits(DATA, tmp_path).values():
        right, wrong = (DOMAIN.score(case, ResonanceEstimate(each)) for each in (CASE.truth, without))
        assert right["chi2_per_point"] == pytest.approx(1, abs=0.35)
        assert right["coverage_95"] == pytest.approx(0.95, abs=0.06)
        assert wrong["crps"] > 1.2 * right["crps"]
    assert DOMAIN.plot_case(case, ResonanceEstimate(CASE.truth)).axes


def test_what_a_fitter_learnt_of_a_flight_path_counts_for_the_withheld_measurement(tmp_path):
    tail, setups = {"100.13 m: tail_share": 0.4}, [m.setup for m in DATA.measurements]
    values = predicted(TANTALUM, setups, CASE.truth, tail)
    data = replace(
        DATA, measurements=[replace(m, value=v) for m, v in zip(DATA.measurements, values, strict=True)]
    )
    case = splits(data, tmp_path)["transmission 3 mm"]
    learnt, ignorant = (
        DOMAIN.score(case, ResonanceEstimate(CASE.truth, nuisances=each)) for each in (tail, {})
    )
    assert learnt["chi2_per_point"] < 0.01 < 0.3 < ignorant["chi2_per_point"]


def test_a_tilted_background_is_the_same_under_a_measurement_of_part_of_the_range(tmp_path):
    tilted, setups = {"scattering": 1.0, "scattering tilt": 3.0}, [m.setup for m in DATA.measurements]
    values = predicted(TANTALUM, setups, CASE.truth, tilted)
    measurements = [replace(m, value=v) for m, v in zip(DATA.measurements, values, strict=True)]
    measurements[2] = measurements[2].within((215, 227))
    case = splits(replace(DATA, measurements=measurements), tmp_path)["transmission 6 mm"]
    assert DOMAIN.score(case, ResonanceEstimate(CASE.truth, nuisances=tilted))["chi2_per_point"] < 1e-3


def test_a_wide_range_of_one_measurement_is_split_by_windows(tmp_path):
    window = (200.0, 320.0)
    experiment = Experiment("wide", TANTALUM, window, (SPIN_3, SPIN_4), rpi_instruments(window)[:1])
    data = experiment.generate(np.random.default_rng(0)).data
    cases = splits(data, tmp_path)
    assert len(cases) == 3
    assert all(label.startswith("every fourth point, ") for label in cases)
    assert sum(case.truth.hidden[0].sum() for case in cases.values()) == pytest.approx(
        len(data.measurements[0].value) / 4, abs=3
    )
    scores = [DOMAIN.score(case, ResonanceEstimate(Ladder.empty())) for case in cases.values()]
    assert max(each["chi2_per_point"] for each in scores) > 1.5


def test_an_option_of_another_domain_is_refused(tmp_path):
    with pytest.raises(InputError, match="--barns does not apply"):
        DOMAIN.withhold(DOMAIN.write_case(DATA, tmp_path / "case"), {"barns": True})


def test_the_command_ranks_a_fitter_above_no_data(project):
    path = DOMAIN.write_case(DATA, project.folder / "case")
    fitters = "--fitter", "aris", "--fitter", "no-data(samples=10)"
    project.command("fitgate", "validate", path, *fitters, "--withhold", "3 mm", "--json", "--workers", 1)
    fitted, blind = (each["splits"][0] for each in json.loads(project.stdout))
    assert fitted["crps"] < 0.7 < blind["crps"]
