"""The peaks of a barrier distribution."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from benchmark_suite.fusion import WongBarrier
from benchmark_suite.fusion.inference.peaks import highest_peak, prominent


@given(st.integers(0, 10**6), st.floats(0.01, 5))
def test_prominent_peaks_are_scipys(seed, prominence):
    values = np.random.default_rng(seed).normal(size=200).cumsum()
    assert prominent(values, prominence) == find_peaks(values, prominence=prominence)[0].tolist()


barriers = st.builds(WongBarrier, st.floats(50, 80), st.floats(8, 15), st.floats(2, 8))


@given(barriers)
def test_peak_of_a_wong_barrier(barrier):
    grid = np.arange(35, 100, 0.2)
    peak = highest_peak(grid, barrier.distribution(grid))
    assert peak.location == pytest.approx(barrier.height, abs=0.01)
    assert peak.height == pytest.approx(5 * np.pi**2 * barrier.radius**2 / barrier.curvature, rel=5e-3)
    assert peak.width == pytest.approx(0.5611 * barrier.curvature, rel=0.02)
