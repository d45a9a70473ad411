"""Files that release 0.1.0 misread or refused. Each in `faults/` holds the numbers of its `*-clean.csv`."""

from pathlib import Path

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion.files import Conventions, read
from benchmark_suite.resonance.files.ladders import read_estimate
from benchmark_suite.resonance.files.toml.reader import read_description

FAULTS = Path(__file__).with_name("faults")
READ = [
    "fusion-barns.dat",
    "fusion-brackets.csv",
    "fusion-fortran.dat",
    "fusion-percent-in-title.csv",
    "fusion-plus-minus.csv",
    "fusion-relative-errors.dat",
    "ladder-mev.dat",
    "ladder-other-order.dat",
    "points-kev-in-title.csv",
    "points-kev-unit-row.csv",
    "points-kev.dat",
    "points-masked-channels.csv",
    "points-percent.dat",
]
REFUSED = {
    "fusion-footnote.csv": r"line 21: '75\*' .* footnote",
    "fusion-microbarns-windows.csv": "line 1: the encoding is not UTF-8; save it as",
    "fusion-two-systems.csv": "line 24: a second table starts here",
    "points-time-of-flight.dat": r"line 1: no column for energy among 'Time of flight \(us\)'",
}


def numbers(name, tmp_path):
    if name.startswith("fusion"):
        (measurement,) = read(FAULTS / name, Conventions()).measurements
        return [measurement.data.energy, measurement.data.cross_section, measurement.data.uncertainty]
    if name.startswith("ladder"):
        return read_estimate(FAULTS / name, []).ladder.table()
    path = tmp_path / "points.toml"
    path.write_text((FAULTS / "points.toml").read_text().replace("points-clean.csv", name))
    (measurement,) = read_description(path, FAULTS).data.measurements
    return [measurement.setup.energy, measurement.value, measurement.covariance.statistical]


@pytest.mark.parametrize("name", READ)
def test_a_file_gives_the_numbers_of_its_clean_twin(name, tmp_path):
    clean = np.loadtxt(FAULTS / f"{name.partition('-')[0]}-clean.csv", delimiter=",", skiprows=1).T
    np.testing.assert_allclose(numbers(name, tmp_path), clean, rtol=1e-7)


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_is_refused_with_its_line_and_cause(name, tmp_path):
    with pytest.raises(InputError, match=f"{name}, {REFUSED[name]}"):
        numbers(name, tmp_path)


@pytest.mark.parametrize("name", ["blank-continuation.x4", "data-cm.x4"])
def test_an_entry_keeps_all_its_points(name):
    (measurement,) = read(FAULTS / name, Conventions()).measurements
    np.testing.assert_array_equal(measurement.data.energy, np.arange(50, 62))
    assert measurement.data.cross_section[[0, -1]].tolist() == [0.060449, 292.01]
    assert measurement.data.uncertainty[[0, -1]].tolist() == [0.001209, 5.84]
