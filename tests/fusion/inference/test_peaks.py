"""The peaks of a barrier distribution."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.fusion import BarrierEstimate, FusionData, WongBarrier
from benchmark_suite.fusion.inference.peaks import find_peaks, highest_peak, prominent


@given(st.integers(0, 10**6), st.floats(0.001, 0.5))
def test_prominent_peaks_are_scipys(seed, share):
    curves = np.random.default_rng(seed).normal(size=(3, 200)).cumsum(axis=1)
    for curve, marks in zip(curves, prominent(curves, share), strict=True):
        expected = scipy.signal.find_peaks(curve, prominence=share * abs(curve.max()))[0]
        assert np.flatnonzero(marks).tolist() == expected.tolist()


barriers = st.builds(WongBarrier, st.floats(50, 80), st.floats(8, 15), st.floats(2, 8))


@given(barriers)
def test_peak_of_a_wong_barrier(barrier):
    grid = np.arange(35, 100, 0.2)
    peak = highest_peak(grid, barrier.distribution(grid))
    assert peak.location == pytest.approx(barrier.height, abs=0.01)
    assert peak.height == pytest.approx(5 * np.pi**2 * barrier.radius**2 / barrier.curvature, rel=5e-3)
    assert peak.width == pytest.approx(0.5611 * barrier.curvature, rel=0.02)


def peaks_of(energy, *barriers):
    """Each barrier is a height and a radius for each draw."""
    data = FusionData(energy, np.ones(len(energy)), np.ones(len(energy)))
    draws = sum(
        WongBarrier(np.c_[height], np.c_[radius], 3.0).distribution(data.grid) for height, radius in barriers
    )
    return find_peaks(data, BarrierEstimate(draws))


def test_a_peaks_probability_is_the_share_of_draws_that_have_it():
    main, second = peaks_of(
        np.arange(50.0, 70), (np.linspace(54.7, 55.3, 100), 10), (62, 7.0 * (np.arange(100) < 88))
    )
    assert (main.probability, second.probability) == (1, 0.88)
    assert (main.location, main.location_error, second.location) == pytest.approx((55, 0.204, 62), abs=0.02)
    at_a_quarter = 2 * np.arccosh(2) / np.pi * 3  # the full width of 1/cosh²(π(E - B)/ħω)
    assert second.high - second.low == pytest.approx(at_a_quarter, rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_ripples_of_the_median_do_not_split_a_peak(seed):
    heights = np.random.default_rng(seed).normal(60, 0.5, (2, 40)) + np.array([[-0.7], [0.7]])
    assert (
        sum(peak.probability > 0.7 for peak in peaks_of(np.arange(50.0, 70), *((one, 7) for one in heights)))
        == 1
    )


@pytest.mark.parametrize(
    "energy", [np.arange(59.5, 70), np.arange(50, 61.0) + 0.5, np.r_[50:58, 63:70].astype(float)]
)
def test_no_peak_is_claimed_at_an_edge_or_in_a_gap(energy):
    assert peaks_of(energy, ([60, 60], 10)) == []
