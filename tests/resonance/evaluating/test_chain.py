"""The chain of flips against a sum over every configuration."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark_suite.resonance.evaluating.spins.chain import MEMORY, Chain


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), count=st.integers(1, MEMORY + 3))
def test_best_flips_and_probabilities_are_exact(seed, count):
    rng = np.random.default_rng(seed)
    costs = rng.normal(0, 3, (count, 2 ** (MEMORY + 1)))
    costs[rng.integers(count), 1::2] = np.inf  # a held level
    every = np.arange(2**count)
    flips = every[:, None] >> np.arange(count)[::-1] & 1
    total = sum(costs[i, (every >> (count - 1 - i)) % costs.shape[1]] for i in range(count))
    weight = np.exp((total.min() - total) / 2)

    best, gain = Chain(costs).best()
    np.testing.assert_array_equal(best, flips[total.argmin()])
    np.testing.assert_allclose(gain, total[0] - total.min(), atol=1e-9)
    np.testing.assert_allclose(Chain(costs).probabilities(), weight @ flips / weight.sum(), atol=1e-9)
