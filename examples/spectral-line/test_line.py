"""Spectroscopy with SciPy: a Gaussian line on a flat background, from photon counts."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from benchmark_suite import study

PIXELS = np.arange(64.0)


def spectrum(pixels, area, centre, width, background):
    return background + area * np.exp(-0.5 * ((pixels - centre) / width) ** 2) / (width * np.sqrt(2 * np.pi))


def worst_pull(answer, truth):
    """The largest error of any parameter, in its stated σ."""
    return max(abs(answer[name][0] - true) / answer[name][1] for name, true in truth.items())


@study(cases=100, metrics=[worst_pull])
def line(rng, photons):
    truth = {
        "area": photons * rng.uniform(0.5, 2),
        "centre": rng.uniform(20, 44),
        "width": rng.uniform(1.5, 4),
    }
    return rng.poisson(spectrum(PIXELS, **truth, background=rng.uniform(2, 20))), truth


def fit(counts, rng, *, reweightings=2):
    """Weights from the counts themselves bias the area low, so later passes take them from the model."""
    background = np.median(counts)
    peak = np.convolve(counts, np.ones(5), "same").argmax()
    values, variance = [np.sum(counts - background), peak, 2.5, background], np.maximum(counts, 1)
    for _ in range(1 + reweightings):
        values, covariance = curve_fit(
            spectrum, PIXELS, counts, values, np.sqrt(variance), absolute_sigma=True
        )
        variance = np.maximum(spectrum(PIXELS, *values), 0.1)
    errors = np.sqrt(np.diag(covariance))
    return {name: (values[i], errors[i]) for i, name in enumerate(["area", "centre", "width"])}


@pytest.mark.parametrize("photons", [500, 20_000])
def test_line(gate, photons):
    gate.check(line, fit, limits={"area.pull": (-0.4, 0.4), "centre.coverage_95": (0.85, 1)})
