"""The three formats that share the reader, each with a few rows of known numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from benchmark_suite.fusion.files import Conventions, read
from benchmark_suite.resonance.files.ladders import read_estimate
from benchmark_suite.resonance.files.points import read_points


@dataclass
class Format:
    """`columns` are in the format's own units, and `variables` are further ones for the rows of a template."""

    path: Path
    reader: Callable
    columns: dict
    variables: dict

    def text(self, template):
        """The last line with braces is written once for each row: "{E},{S}"."""
        lines = template.split("\n")
        at = max(i for i, line in enumerate(lines) if "{" in line)
        named = self.columns | self.variables
        rows = [
            lines[at].format(**{name: f"{value:.12g}" for name, value in zip(named, row, strict=True)})
            for row in zip(*named.values(), strict=True)
        ]
        return "\n".join([*lines[:at], *rows, *lines[at + 1 :], ""])

    def read(self, text):
        self.path.write_text(text, encoding="utf-8", newline="")
        return np.array(self.reader(self.path))

    def assert_read_rightly(self, text):
        np.testing.assert_allclose(self.read(text), list(self.columns.values()), rtol=1e-9)


def _fusion(path):
    (measurement,) = read(path, Conventions()).measurements
    return [measurement.data.energy, measurement.data.cross_section, measurement.data.uncertainty]


def _points(path):
    points = read_points(path)
    return [points.energy, points.value, points.covariance.statistical]


@pytest.fixture(scope="session")
def formats(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.txt"
    energy = np.array([50.0, 51.5, 53.0, 54.5, 56.0, 58.0])

    def measured(reader, value, error):
        value, error = np.array(value), np.array(error)
        variables = {"kE": energy / 1e3, "Ek": energy * 1e3, "kV": value / 1e3, "kD": error / 1e3}
        variables |= {"R": error / value, "P": 100 * error / value, "N": np.arange(6), "VP": 100 * value}
        variables |= {"DP": 100 * error, "Up": 1.5 * error, "Down": 0.5 * error}
        return Format(path, reader, {"E": energy, "V": value, "D": error}, variables)

    neutron, capture = np.array([0.02, 0.008, 0.5]), np.array([0.06, 0.07, 0.055])
    levels = {"E": np.array([-4.5, 96, 104]), "L": [0, 1, 0], "J": [3, 4, 3.5], "N": neutron, "G": capture}
    return {
        "fusion": measured(_fusion, [0.25, 4.5, 30, 110, 250, 1400.5], [0.05, 0.5, 1.5, 4, 5, 8]),
        "points": measured(
            _points, [0.95, 0.8, 0.25, 0.5, 0.875, 0.9], [0.01, 0.02, 0.005, 0.01, 0.03, 0.04]
        ),
        "ladder": Format(
            path,
            lambda path: read_estimate(path, [(0, 3.0)]).ladder.table(),
            levels,
            {"kE": levels["E"] / 1e3, "mN": 1e3 * neutron, "mG": 1e3 * capture},
        ),
    }
