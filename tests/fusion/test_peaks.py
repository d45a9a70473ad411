"""The search for prominent peaks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from benchmark_suite.fusion.inference.peaks import prominent


@given(st.integers(0, 10**6), st.floats(0.01, 5))
def test_prominent_peaks_are_scipys(seed, prominence):
    values = np.random.default_rng(seed).normal(size=200).cumsum()
    assert prominent(values, prominence) == find_peaks(values, prominence=prominence)[0].tolist()
