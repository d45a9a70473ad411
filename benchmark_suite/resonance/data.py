"""What a resonance fitter is given, and what it returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from benchmark_suite.core.checks import Floats, assign, check_columns, check_numbers, checked
from benchmark_suite.core.errors import InputError

from .inference.covariance import Covariance
from .physics.nuclide import Ladder, Nuclide, SpinGroup
from .physics.setup import Setup

MAX_SAMPLES = 10_000


@dataclass(frozen=True, eq=False)
class Measurement:
    """Transmission or capture yield at `setup.energy`."""

    setup: Setup
    value: Floats
    covariance: Covariance

    def __post_init__(self) -> None:
        shape = self.setup.energy.shape
        assign(self, "value", checked(f"the value of {self.setup.name}", self.value, "finite", shape))
        if self.covariance.statistical.shape != shape:
            raise InputError(
                f"{self.setup.name} has {shape[0]} points, but its covariance {len(self.covariance.statistical)}"
            )

    def within(self, window: tuple[float, float]) -> Measurement:
        energy, covariance = self.setup.energy, self.covariance
        keep = (energy >= window[0]) & (energy <= window[1])
        return Measurement(
            replace(self.setup, energy=energy[keep]),
            self.value[keep],
            Covariance(covariance.statistical[keep], covariance.systematic[keep]),
        )


@dataclass(frozen=True)
class Allowances:
    """What a fit must allow for beyond the levels in the window. Zero, the default, means that it need not.

    margin: levels up to this far outside the window (eV) may affect the data.
    scattering: 1σ (b) of the level and of the tilt of a smooth elastic background, from yet farther levels.
    normalisation: relative 1σ of each measurement's scale.
    background: 1σ of a constant added to each measurement.
    time_offset: 1σ (ns) of each measurement's zero of time.
    reweight: re-evaluate the covariances at the model, which avoids Peelle's Pertinent Puzzle.
    """

    margin: float = 0.0
    scattering: float = 0.0
    normalisation: float = 0.0
    background: float = 0.0
    time_offset: float = 0.0
    reweight: bool = False

    def __post_init__(self) -> None:
        check_numbers(
            self,
            margin="non-negative",
            scattering="non-negative",
            normalisation="non-negative",
            background="non-negative",
            time_offset="non-negative",
        )

    def widen(self, window: tuple[float, float]) -> tuple[float, float]:
        """The window with its margins, above zero."""
        return max(window[0] - self.margin, window[0] / 100), window[1] + self.margin


@dataclass(frozen=True, eq=False)
class ResonanceData:
    """Measurements of a nuclide in a window (eV), with the averages of the spin groups that have levels."""

    nuclide: Nuclide
    window: tuple[float, float]
    measurements: tuple[Measurement, ...]
    averages: tuple[SpinGroup, ...]
    allowances: Allowances = field(default_factory=Allowances)

    def __post_init__(self) -> None:
        low, high = checked("window", self.window, "positive", (2,)).tolist()
        if low >= high:
            raise InputError(f"the window must ascend, not run from {low:g} to {high:g} eV")
        assign(self, "window", (low, high))
        assign(self, "measurements", tuple(self.measurements))
        assign(self, "averages", tuple(self.averages))
        names = [measurement.setup.name for measurement in self.measurements]
        if not names or len(set(names)) < len(names):
            raise InputError(f"there must be measurements, each with a name of its own, not {names}")
        groups = self.nuclide.group_index([g.l for g in self.averages], [g.j for g in self.averages])
        if not groups or len(set(groups)) < len(groups):
            raise InputError("there must be average parameters, and only one set for each spin group")

    @property
    def level_range(self) -> tuple[float, float]:
        """Where fitted levels may lie (eV): the window and its margins."""
        return self.allowances.widen(self.window)


@dataclass(frozen=True, eq=False)
class LevelUncertainty:
    """For each level of a ladder: the 1σ of its parameters (eV), the probability that it exists, and the
    probability that its (l, J) is right if it does."""

    energy: Floats
    neutron_width: Floats
    capture_width: Floats
    existence: Floats
    spin_probability: Floats

    def __post_init__(self) -> None:
        check_columns(
            self,
            energy="non-negative",
            neutron_width="non-negative",
            capture_width="non-negative",
            existence="between 0 and 1",
            spin_probability="between 0 and 1",
        )


@dataclass(frozen=True, eq=False)
class ResonanceEstimate:
    """The best ladder and, if the fitter knows them, its uncertainties.

    `samples` are ladders drawn from the posterior, equally likely unless `weights` is given. Their mean
    cross section is then the one that is scored. `nuisances` are named as in `LeastSquares.nuisances`.
    """

    ladder: Ladder
    samples: tuple[Ladder, ...] = ()
    weights: Floats | None = None
    uncertainty: LevelUncertainty | None = None
    nuisances: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        assign(self, "samples", tuple(self.samples))
        for ladder in (self.ladder, *self.samples):
            if not isinstance(ladder, Ladder):
                raise InputError(f"an estimate holds Ladders, not a {type(ladder).__name__}")
        if len(self.samples) > MAX_SAMPLES:
            raise InputError(f"an estimate can hold {MAX_SAMPLES:,} samples, not {len(self.samples):,}")
        if self.weights is not None:
            assign(self, "weights", checked("weights", self.weights, "non-negative", (len(self.samples),)))
            if not np.any(self.weights):
                raise InputError("weights must not all be zero")
        if self.uncertainty is not None and len(self.uncertainty.energy) != len(self.ladder):
            raise InputError(
                f"the ladder has {len(self.ladder)} levels, but its uncertainty {len(self.uncertainty.energy)}"
            )

    @property
    def probabilities(self) -> Floats:
        """The samples' weights, summing to 1."""
        weights = np.ones(len(self.samples)) if self.weights is None else self.weights
        return weights / weights.sum()
