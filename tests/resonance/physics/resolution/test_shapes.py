"""Each resolution function against delays drawn from what its parameters mean."""

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import (
    ForwardModel,
    GaussianResolution,
    IkedaCarpenter,
    Ladder,
    OrrResolution,
    Setup,
    TabulatedResolution,
    cross_sections,
)
from benchmark_suite.resonance.physics.resolution.flight import flight_energy, flight_time
from benchmark_suite.resonance.synthetic.studies import TANTALUM

PATH, SIZE, ENERGY = 60.0, 300_000, np.linspace(212.8, 215.6, 8)
LADDER = Ladder([214.0], 0, 4, 0.02, 0.064)
PER_MM = flight_time(214.0, 1e-3)  # ns


def centred(delay):
    return delay - delay.mean()


def gaussian(rng):
    delay = rng.normal(0, 200 / 2.3548, SIZE) - rng.exponential(150, SIZE)
    return GaussianResolution(PATH, burst=200, tail=150, shift=False), -delay


def pulse(rng):
    stored = rng.exponential(400 + 20 * PER_MM, SIZE) * (rng.random(SIZE) < 0.2)
    delay = rng.gamma(3, 15 * PER_MM, SIZE) + stored + rng.normal(0, 100 / 2.3548, SIZE)
    return IkedaCarpenter(PATH, [15.0], 400, 20, 0.2, burst=100, channel=0), centred(delay)


def orr_with_a_tail(rng):
    delay = rng.gamma(3, 10 * PER_MM, SIZE) + rng.exponential(550, SIZE) * (rng.random(SIZE) < 0.2)
    return OrrResolution(PATH, 0, (10.0,), None, 0, moderator_power=2, tail=550, tail_share=0.2), centred(
        delay
    )


def table(rng):
    """Midway in ln E between two triangles, one of which is four times as wide."""
    energy, delay = np.repeat([21.4, 2140], 3), np.outer([2, 0.5], [-200, 0, 800]).ravel()
    drawn = centred(rng.triangular(-200, 0, 800, SIZE)) + 250
    return TabulatedResolution(PATH, energy, delay, [0, 1, 0] * 2, channel=0), drawn


@pytest.mark.parametrize("shape", [gaussian, pulse, orr_with_a_tail, table])
def test_a_point_is_the_mean_over_the_delays(shape):
    resolution, delay = shape(np.random.default_rng(0))
    setup, grid = Setup("foil", "transmission", ENERGY, 0.01, resolution), np.linspace(208, 230, 6000)
    sharp = np.exp(-setup.thickness * cross_sections(TANTALUM, LADDER, grid, setup.temperature).total)
    expected = np.interp(flight_energy(flight_time(ENERGY, PATH)[:, None] - delay, PATH), grid, sharp).mean(
        axis=1
    )
    np.testing.assert_allclose(
        ForwardModel(TANTALUM, [setup], 1e-5).predict(LADDER)[0], expected, atol=1.5e-3
    )


def test_a_shifted_tail_keeps_the_peak_at_the_point():
    kernel = GaussianResolution(PATH, burst=200, tail=150).kernel(np.array([214.0]), step=1e-5)
    assert kernel.energy[0, kernel.weight.argmax()] == pytest.approx(214, abs=1e-3)


def test_a_function_as_broad_as_the_flight_is_refused():
    setup = Setup("foil", "transmission", ENERGY, 0.01, IkedaCarpenter(PATH, [15.0], 1e6, 0, 0.5))
    with pytest.raises(InputError, match=r"foil: .*as broad as the time of flight"):
        ForwardModel(TANTALUM, [setup]).predict(LADDER)
