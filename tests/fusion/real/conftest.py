from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure

from benchmark_suite.fusion.domain import DOMAIN
from reference_impls.fusion import barrier_bayes

QUICK = partial(barrier_bayes.fit, searches=1)


class Fits:
    """`fitgate fit` without its processes."""

    def __init__(self, out):
        self.out = out

    def __call__(self, path, fitter=QUICK, seed=0, **options):
        fitters = {"fit": lambda items: [fitter(data, np.random.default_rng(seed)) for data in items]}
        return "\n".join(DOMAIN.fit_file(path, self.out, fitters, {"workers": 1, **options}))

    def table(self, name):
        (path,) = self.out.glob(f"*/{name}")
        return np.genfromtxt(path, delimiter=",", names=True, ndmin=1, dtype=None, encoding="utf-8")

    def parameters(self):
        return {name: (value, error) for name, value, error in self.table("parameters.csv").tolist()}


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """Figures are built but not rendered, which would take longer than the fits. test_fit.py renders each kind."""
    monkeypatch.setattr(Figure, "savefig", lambda *args, **options: None)
    return Fits(tmp_path / "fits")


@pytest.fixture
def write_table(tmp_path):
    """Measures a curve to 1%, and saves it under a name with its numbers changed by the given factors."""

    def write(name, curve, energy, scale=1.0, offset=0.0, stretch=1.0, seed=0):
        value = scale * curve(energy) * np.random.default_rng(seed).normal(1, 0.01, len(energy))
        rows = np.column_stack([stretch * energy + offset, value, 0.01 * value])
        np.savetxt(tmp_path / name, rows, delimiter=",", header="E,sigma,error", comments="")
        return tmp_path / name

    return write
