"""The figure of a fit, over few levels and over hundreds."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from benchmark_suite.resonance import Ladder, Nuclide, example_case
from benchmark_suite.resonance.inference.agreement import agreement
from benchmark_suite.resonance.report.figures import plot_fit

CASE = example_case()


@pytest.mark.parametrize("count", [0, 7, 200])
def test_no_label_of_a_level_touches_another_and_all_have_a_key(count):
    rng = np.random.default_rng(0)
    energy, waves = rng.uniform(*CASE.data.window, count), rng.integers(2, size=count)
    ladder = Ladder(energy, waves, 1.5 * waves + 2, rng.random(count), 0.06, nuclide=waves)
    nuclides = replace(CASE.data.nuclide, name="Ta-181"), Nuclide(180.4, 2, 8.0)
    figure = plot_fit(
        CASE.data.window, {"mine": agreement(CASE.data, CASE.truth)[:1]}, {"mine": ladder}, nuclides
    )
    figure.draw_without_rendering()
    rows = [
        sorted(text.get_window_extent().intervalx.tolist() for text in axes.texts) for axes in figure.axes
    ]
    assert all(left[1] < right[0] for row in rows for left, right in pairwise(row))
    assert {text.get_text() for axes in figure.axes for text in axes.texts} == (
        {"181:2", "#1:p7/2"} if count else set()
    )
    assert sum(map(len, rows)) >= count / 4
    key = " ".join(text.get_text() for text in figure.legends[0].get_texts())
    assert all(phrase in key for phrase in ("a level", "its J", "its nuclide", "within 2σ"))
