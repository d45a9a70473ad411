"""A whole domain as another package would add it: estimating a mean from noisy readings."""

from dataclasses import dataclass

import numpy as np

from benchmark_suite import Case, Domain, Metric, Study


@dataclass(frozen=True)
class Readings:
    values: np.ndarray


@dataclass(frozen=True)
class Mean:
    value: np.ndarray
    error: float


@dataclass(frozen=True)
class Noisy:
    name: str
    noise: float
    version: int = 1

    def generate(self, rng):
        truth = rng.normal(size=5)
        return Case(Readings(truth + self.noise * rng.normal(size=(16, 5))), truth)


class Toy(Domain):
    name = "toy"
    data_type = Readings
    estimate_type = Mean
    studies = (
        Study("toy/quiet", "Little noise", Noisy("quiet", 0.1)),
        Study("toy/loud", "Much noise", Noisy("loud", 4.0)),
        Study("toy/loud-b", "Much noise, other cases", Noisy("loud-b", 4.0)),
    )
    metrics = (
        Metric("miss", "RMS distance from the truth", floor=1e-4),
        Metric("coverage_68", "share within one stated error", nominal=0.68),
    )

    def score(self, case, estimate):
        if estimate.value.shape != case.truth.shape:
            raise ValueError(f"expected the shape {case.truth.shape}, got {estimate.value.shape}")
        miss = estimate.value - case.truth
        return {"miss": np.sqrt(np.mean(miss**2)), "coverage_68": np.mean(abs(miss) < estimate.error)}


DOMAIN = Toy()
