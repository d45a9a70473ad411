from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import (
    Allowances,
    Covariance,
    ForwardModel,
    GaussianResolution,
    LevelUncertainty,
    Measurement,
    ResonanceData,
    ResonanceEstimate,
    Setup,
    draw_ladder,
)
from benchmark_suite.resonance.synthetic.studies import SPIN_3, SPIN_4, TANTALUM

REAL = Allowances(6.5, scattering=0.5, normalisation=0.01, resolution=0, tail=0, holes=0, temperature=0)


@pytest.fixture(scope="session")
def measured():
    """Makes data and truth: two transmissions and a thin yield, with levels far beyond the window."""

    def make(window, seed=0, noise=0.004, shared=0.0, points=6, allowances=REAL):
        rng = np.random.default_rng(seed)
        truth = draw_ladder(TANTALUM, (SPIN_3, SPIN_4), (-1000, 2000), rng)
        energy = np.linspace(window[0] ** 0.5, window[1] ** 0.5, int(points * np.ptp(window)))[1:-1] ** 2
        beam = GaussianResolution(100, burst=20)
        setups = [
            Setup("thin", "transmission", energy, 0.005, beam),
            Setup("thick", "transmission", energy, 0.04, beam),
            Setup("yield", "capture", energy, 0.003, beam, multiple_scattering=False),
        ]
        common, measurements = rng.standard_normal(len(energy)), []
        for setup, value in zip(setups, ForwardModel(TANTALUM, setups).predict(truth), strict=True):
            part = shared * (setup.kind == "transmission")
            pulls = np.sqrt(part) * common + np.sqrt(1 - part) * rng.standard_normal(len(energy))
            measurements.append(
                Measurement(setup, value + noise * pulls, Covariance(np.full(len(energy), noise)))
            )
        return ResonanceData(TANTALUM, window, measurements, (SPIN_3, SPIN_4), allowances), truth

    return make


@pytest.fixture(scope="session")
def proposing():
    """Makes a fitter of windows that knows the visible levels roughly, and mirrors every other window's spins."""

    def make(truth, mirrored=True):
        def fit_windows(windows):
            for number, data in enumerate(windows):
                levels = truth[truth.inside(data.level_range) & (truth.neutron_width > 5e-5)]
                j = 7 - levels.j if mirrored and number % 2 else levels.j
                widths = 1.1 * levels.neutron_width * (levels.j + 0.5) / (j + 0.5)
                levels = replace(levels, j=j, neutron_width=widths, energy=levels.energy + 0.02)
                stated = LevelUncertainty(np.zeros(len(levels)), 0, 0, 1, 1)
                yield ResonanceEstimate(levels, uncertainty=stated, nuisances={"radius": 0.0})

        return lambda windows: list(fit_windows(windows))

    return make
