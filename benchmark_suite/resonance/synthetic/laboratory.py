"""Counting neutrons and reducing the counts, as a time-of-flight laboratory does.

Each measurement draws the true values of its reduction parameters, and is reduced with the nominal ones.
Its uncertainties come from the measured counts: from the true ones they would reveal the truth.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.covariance import Covariance
from benchmark_suite.resonance.data import Measurement
from benchmark_suite.resonance.physics.resolution.flight import channel_widths, flight_time
from benchmark_suite.resonance.physics.setup import Setup

_OF_OPEN_BEAM = [0, 1, 3, 5, 8, 9]  # among a transmission's reduction parameters: a, b, ko, b0o, m3 and m4


class Instrument(Protocol):
    """Turns the true transmission or yield at `setup.energy` into a measurement."""

    @property
    def setup(self) -> Setup: ...

    def measure(self, truth: Floats, rng: np.random.Generator) -> Measurement: ...


@dataclass(frozen=True)
class BeamRun:
    """The sample in the beam, or out: pulses, and the background's scale and constant (1/s), each ± 1σ."""

    triggers: float
    background_scale: tuple[float, float]
    constant_background: tuple[float, float]


@dataclass(frozen=True)
class TransmissionCounts:
    """T = (m1 c - m2 ks B - b0s) / (m3 C - m4 ko B - b0o), from the rates c with the sample in and C out.

    The background is B = a t^-b per second, with t in µs. The monitors m are 1 ± `monitor`. The net open
    rate is `open_rate` (E / 215 eV)^`flux_exponent` per second. Pairs are a value and its 1σ.
    """

    setup: Setup
    sample: BeamRun
    open_beam: BeamRun
    amplitude: tuple[float, float]
    exponent: tuple[float, float]
    correlation: float
    monitor: float
    open_rate: float
    flux_exponent: float

    def measure(
        self, truth: Floats, rng: np.random.Generator, open_beam: np.random.Generator | None = None
    ) -> Measurement:
        """Measurements that get equal generators for their `open_beam` share its run."""
        energy = self.setup.energy
        path = self.setup.resolution.flight_path
        runs = (self.sample, self.open_beam)
        nominal, sigma = np.array(
            [self.amplitude, self.exponent]
            + [run.background_scale for run in runs]
            + [run.constant_background for run in runs]
            + [(1.0, self.monitor)] * 4
        ).T
        correlation = np.eye(len(sigma))
        correlation[0, 1] = correlation[1, 0] = self.correlation
        time = flight_time(energy, path) / 1e3
        seconds = np.outer([run.triggers for run in runs], channel_widths(energy, path) / 1e9)

        pulls = rng.standard_normal(len(sigma))
        if open_beam:
            pulls[_OF_OPEN_BEAM] = open_beam.standard_normal(len(_OF_OPEN_BEAM))
        true = nominal + sigma * (np.linalg.cholesky(correlation) @ pulls)
        net = self.open_rate * (energy / 215) ** self.flux_exponent * np.array([truth, np.ones_like(truth)])
        background = np.outer(true[2:4] * true[7::2], true[0] * time ** -true[1]) + true[4:6, None]
        expected = np.maximum(net + background, 0) / true[6::2, None] * seconds
        counts = rng.poisson(expected)
        if open_beam:
            counts[1] = open_beam.poisson(expected[1])

        a, b, k_in, k_out, b0_in, b0_out = nominal[:6]
        (rate_in, rate_out), shape = counts / seconds, a * time**-b
        open_net = rate_out - k_out * shape - b0_out
        value = (rate_in - k_in * shape - b0_in) / open_net
        variance_in, variance_out = np.maximum(counts, 1) / seconds**2
        by_shape = (k_out * value - k_in) * shape
        derivatives = [
            *(by_shape / a, -by_shape * np.log(time)),
            *(-shape, value * shape, -np.ones_like(value), value),
            *(rate_in, -k_in * shape, -value * rate_out, value * k_out * shape),
        ]
        covariance = Covariance.propagated(
            np.sqrt(variance_in + value**2 * variance_out) / np.abs(open_net),
            np.transpose(derivatives / open_net),
            correlation * np.outer(sigma, sigma),
        )
        return Measurement(self.setup, value, covariance)


@dataclass(frozen=True)
class CaptureCounts:
    """A yield of capture or fission: (counts - background) / `unit_counts`, with the background measured apart.

    Counts are per channel. The relative `normalisation` error is common to all points, but only the
    diagonal of the covariance is reported.
    """

    setup: Setup
    unit_counts: float
    background_counts: float
    normalisation: float

    def measure(self, truth: Floats, rng: np.random.Generator) -> Measurement:
        scale = self.unit_counts * (1 + self.normalisation * rng.standard_normal())
        counts = rng.poisson(np.maximum(scale * truth, 0) + self.background_counts)
        background = rng.poisson(self.background_counts, len(truth))
        value = (counts - background) / self.unit_counts
        variance = (
            np.maximum(counts + background, 1) / self.unit_counts**2 + (self.normalisation * value) ** 2
        )
        return Measurement(self.setup, value, Covariance(np.sqrt(variance)))
