"""What a fusion fitter gets and returns, and the truth that it is scored against."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.core.checks import Floats

GRID_STEP = 0.2  # MeV, as in the paper
MIN_ENERGIES = 5  # two more than the parameters of one barrier
MAX_POINTS = 2000  # ten times the longest published tables
MIN_RANGE, MAX_RANGE = 1.0, 400.0  # MeV


@dataclass(frozen=True)
class FusionData:
    """An excitation function, which is all that a fitter gets.

    energy: MeV, centre of mass, ascending. An energy may repeat.
    cross_section: mb.
    uncertainty: each point's quoted standard error, mb.

    >>> data = FusionData([50, 51, 52, 53, 54], [0.1, 2, 20, 70, 130], [0.02, 0.1, 0.4, 1.4, 2.6])
    >>> len(data.grid), float(data.relative_uncertainty[0].round(2))
    (21, 0.2)
    """

    energy: Floats
    cross_section: Floats
    uncertainty: Floats

    def __post_init__(self) -> None:
        for name in ("energy", "cross_section", "uncertainty"):
            values = np.asarray(getattr(self, name), float)
            object.__setattr__(self, name, values)
            if values.ndim != 1 or values.shape != self.energy.shape:
                raise ValueError(f"{name} must have shape ({self.energy.size},), not {values.shape}")
            if not np.all(np.isfinite(values) & (values > 0)):
                raise ValueError(f"{name} must be positive and finite")
        if np.any(np.diff(self.energy) < 0):
            raise ValueError("energy must be in ascending order")
        if len(self.energy) > MAX_POINTS:
            raise ValueError(f"{len(self.energy)} points are more than the limit of {MAX_POINTS}")
        if (distinct := len(np.unique(self.energy))) < MIN_ENERGIES:
            raise ValueError(
                f"too few points: {distinct} different energies, where a fit needs {MIN_ENERGIES}"
            )
        if not MIN_RANGE <= (span := np.ptp(self.energy)) <= MAX_RANGE:
            raise ValueError(
                f"the energies span {span:g} MeV; the limits are {MIN_RANGE:g} and {MAX_RANGE:g} MeV"
            )

    @property
    def grid(self) -> Floats:
        """Where D is wanted (MeV): steps of 0.2 MeV over the data's range."""
        return self.energy[0] + GRID_STEP * np.arange(int(np.ptp(self.energy) / GRID_STEP + 1e-6) + 1)

    @property
    def relative_uncertainty(self) -> Floats:
        """To first order, the uncertainty of ln σ."""
        return self.uncertainty / self.cross_section


@dataclass(frozen=True)
class BarrierEstimate:
    """What a fitter returns.

    samples: draws of D (mb/MeV), shape (draws, len(data.grid)). One draw is an estimate without bands.
    cross_section: the fitted σ (mb) at `data.energy`, if the method has one; it gives χ².
    diagnostics: numbers about the fit itself, such as R-hat, which are reported among the scores.

    >>> estimate = BarrierEstimate(np.array([[0, 10], [2, 30], [4, 50]]))
    >>> estimate.median, estimate.band(50)[0]
    (array([ 2., 30.]), array([ 1., 20.]))
    """

    samples: NDArray[np.floating]
    cross_section: Floats | None = None
    diagnostics: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        samples = np.atleast_2d(np.asarray(self.samples, np.float32))
        if samples.ndim != 2 or not samples.size:
            raise ValueError(f"samples must have shape (draws, len(data.grid)), not {samples.shape}")
        if not np.isfinite(samples).all():
            raise ValueError("samples hold NaN or infinity")
        object.__setattr__(self, "samples", samples)
        object.__setattr__(self, "diagnostics", {name: float(v) for name, v in self.diagnostics.items()})
        if self.cross_section is not None:
            object.__setattr__(self, "cross_section", np.asarray(self.cross_section, float))

    def check(self, data: FusionData) -> None:
        """ValueError unless the shapes are those that `data` asks for."""
        if self.samples.shape[1] != len(data.grid):
            raise ValueError(f"samples must have shape (draws, {len(data.grid)}), not {self.samples.shape}")
        if self.cross_section is not None and self.cross_section.shape != data.energy.shape:
            raise ValueError(
                f"cross_section must have shape {data.energy.shape}, not {self.cross_section.shape}"
            )

    @property
    def has_bands(self) -> bool:
        return len(self.samples) > 1

    @property
    def median(self) -> Floats:
        return self._quantiles(0.5)

    def band(self, percent: float) -> Floats:
        """The lower and upper edge of the central band that holds `percent` of the draws at each energy."""
        return self._quantiles([0.5 - percent / 200, 0.5 + percent / 200])

    def _quantiles(self, shares: ArrayLike) -> Floats:
        # np.quantile would partition the draws again for each of a case's eleven quantiles.
        position = np.asarray(shares, float) * (len(self.samples) - 1)
        below, above = (
            self._sorted[np.floor(position).astype(int)],
            self._sorted[np.ceil(position).astype(int)],
        )
        return below + (position % 1)[..., None] * (above.astype(float) - below)

    @cached_property
    def _sorted(self) -> NDArray[np.floating]:
        return np.sort(self.samples, axis=0)


@dataclass(frozen=True)
class BarrierTruth:
    """The true D (mb/MeV) on `data.grid`, and the true σ (mb) at `data.energy`."""

    distribution: Floats
    cross_section: Floats
