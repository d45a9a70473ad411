"""What a fusion fitter gets and returns, and the truth that it is scored against."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.core.checks import Floats, assign, check_numbers, checked

GRID_STEP = 0.2  # MeV, as in the paper
MIN_ENERGIES = 5  # two more than the parameters of one barrier
MAX_POINTS = 2000  # ten times the longest published tables
MIN_RANGE, MAX_RANGE = 1.0, 400.0  # MeV


def _nothing() -> Any:
    return np.zeros(0)


@dataclass(frozen=True)
class Calibration:
    """The standard errors that all points of one data set share.

    Args:
        normalisation: of a factor on its cross sections, relative.
        energy_offset: of a shift of its energies, MeV.

    >>> Calibration(normalisation=0.07)
    Calibration(normalisation=0.07, energy_offset=0.0)
    """

    normalisation: float = 0.0
    energy_offset: float = 0.0

    def __post_init__(self) -> None:
        check_numbers(self, normalisation="non-negative", energy_offset="non-negative")


@dataclass(frozen=True)
class FusionData:
    """An excitation function, which is all that a fitter gets. A simple fitter needs the first three fields.

    Args:
        energy: MeV, centre of mass, ascending. An energy may repeat.
        cross_section: mb.
        uncertainty: each point's quoted standard error, mb.
        predict_at: further energies (MeV), at which the estimate's `predictions` are wanted.
        energy_uncertainty: each point's own standard error in energy (MeV); zeros where none is quoted.
        calibrations: the shared errors of each data set. Usually there is one set.
        data_set: each point's index into `calibrations`.
        quasi_elastic: the values are ratios of quasi-elastic to Rutherford scattering, at effective energies.
            D is then minus their slope, per MeV.
        grid_step: MeV.
        partial: only a share of the fusion may have been counted, which falls with energy, as for residues.
        thorough: this is one fit whose figures will be quoted, and not one of a study's many, so it may take longer.

    >>> data = FusionData([50, 51, 52, 53, 54], [0.1, 2, 20, 70, 130], [0.02, 0.1, 0.4, 1.4, 2.6])
    >>> len(data.grid), float(data.relative_uncertainty[0].round(2))
    (21, 0.2)
    """

    energy: Floats
    cross_section: Floats
    uncertainty: Floats
    predict_at: Floats = field(default_factory=_nothing)
    energy_uncertainty: Floats = field(default_factory=_nothing)
    calibrations: tuple[Calibration, ...] = (Calibration(),)
    data_set: NDArray[np.intp] = field(default_factory=_nothing)
    quasi_elastic: bool = False
    grid_step: float = GRID_STEP
    partial: bool = False
    thorough: bool = False

    def __post_init__(self) -> None:
        for name in ("energy", "cross_section", "uncertainty"):
            values = np.asarray(getattr(self, name), float)
            assign(self, name, values)
            if values.ndim != 1 or values.shape != self.energy.shape:
                raise ValueError(f"{name} must have shape ({self.energy.size},), not {values.shape}")
            if not np.all(np.isfinite(values) & (values > 0)):
                raise ValueError(f"{name} must be positive and finite")
        self._check_energies()
        assign(self, "predict_at", checked("predict_at", self.predict_at, "positive").ravel())
        for name, kind in (("energy_uncertainty", float), ("data_set", np.intp)):
            given = getattr(self, name) if np.any(getattr(self, name)) else 0
            assign(self, name, checked(name, given, "non-negative", self.energy.shape).astype(kind))
        if self.data_set.max() >= len(self.calibrations):
            raise ValueError(f"data_set must index the {len(self.calibrations)} calibrations")
        check_numbers(self, grid_step="positive")

    def _check_energies(self) -> None:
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
        """Where D is wanted (MeV): even steps over the data's range."""
        steps = int(np.ptp(self.energy) / self.grid_step + 1e-6)
        return self.energy[0] + self.grid_step * np.arange(steps + 1)

    @property
    def relative_uncertainty(self) -> Floats:
        """To first order, the uncertainty of ln σ."""
        return self.uncertainty / self.cross_section

    def subset(self, kept: NDArray[Any]) -> "FusionData":
        """The points that a mask or ascending indices select."""
        columns = ("energy", "cross_section", "uncertainty", "energy_uncertainty", "data_set")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})


@dataclass(frozen=True)
class BarrierParameters:
    """The barrier in four numbers. An estimate has a vector of draws for each, and a truth one value.

    Args:
        height: the mean of the barrier distribution, MeV.
        radius: R (fm), where πR² is the distribution's area. Quasi-elastic data have none.
        curvature: ħω of the single barriers, MeV.
        width: the distribution's standard deviation, MeV. For one barrier it is ħω/√12.
        normalisation, energy_offset: with a column for each data set, the factor on its cross sections and the
            shift (MeV) of its energies from the true ones; for a fit of several sets.

    >>> BarrierParameters([74.4, 74.6], [11.0, 11.2], [4.5, 4.1], [2.3, 2.2]).height.mean()
    np.float64(74.5)
    """

    height: Floats
    radius: Floats | None
    curvature: Floats
    width: Floats
    normalisation: Floats | None = None
    energy_offset: Floats | None = None

    def __post_init__(self) -> None:
        for name, values in self.stated.items():
            assign(self, name, checked(name, values, "finite"))

    @property
    def stated(self) -> dict[str, Floats]:
        """The fields that are not None, by name."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class BarrierEstimate:
    """What a fitter returns. Only the first field is needed.

    Args:
        samples: draws of D (mb/MeV), shape (draws, len(data.grid)). One draw is an estimate without bands.
        cross_section: the fitted σ (mb) at `data.energy`, if the method has one; it gives χ².
        diagnostics: numbers about the fit itself, such as R-hat, which are reported among the scores.
        predictions: draws of σ (mb), shape (draws, len(data.predict_at)). They are of what the first data set's
            experiment would measure, less the point's quoted error: with its normalisation and any extra scatter.
        parameters: draws of the barrier's. Without them, `fitgate fit` takes the moments of D.
        quasi_elastic: the fitter has heeded `data.quasi_elastic`, which is true.

    >>> estimate = BarrierEstimate(np.array([[0, 10], [2, 30], [4, 50]]))
    >>> estimate.median, estimate.band(50)[0]
    (array([ 2., 30.]), array([ 1., 20.]))
    """

    samples: NDArray[np.floating]
    cross_section: Floats | None = None
    diagnostics: Mapping[str, float] = field(default_factory=dict)
    predictions: Floats | None = None
    parameters: BarrierParameters | None = None
    quasi_elastic: bool = False

    def __post_init__(self) -> None:
        samples = np.atleast_2d(np.asarray(self.samples, np.float32))
        if samples.ndim != 2 or not samples.size:
            raise ValueError(f"samples must have shape (draws, len(data.grid)), not {samples.shape}")
        if not np.isfinite(samples).all():
            raise ValueError("samples hold NaN or infinity")
        assign(self, "samples", samples)
        assign(self, "diagnostics", {name: float(value) for name, value in self.diagnostics.items()})
        if self.cross_section is not None:
            assign(self, "cross_section", np.asarray(self.cross_section, float))
        if self.predictions is not None:
            predictions = np.atleast_2d(checked("predictions", self.predictions, "finite"))
            assign(self, "predictions", predictions if predictions.size else None)

    def check(self, data: FusionData) -> None:
        """ValueError unless it is of the kind and the shapes that `data` asks for."""
        if self.quasi_elastic != data.quasi_elastic:
            kind = "quasi-elastic scattering" if data.quasi_elastic else "fusion"
            raise ValueError(
                f"the data are of {kind}, which the estimate's field quasi_elastic does not confirm"
            )
        if self.samples.shape[1] != len(data.grid):
            raise ValueError(f"samples must have shape (draws, {len(data.grid)}), not {self.samples.shape}")
        if self.cross_section is not None and self.cross_section.shape != data.energy.shape:
            raise ValueError(
                f"cross_section must have shape {data.energy.shape}, not {self.cross_section.shape}"
            )
        if self.predictions is not None and self.predictions.shape[1:] != data.predict_at.shape:
            raise ValueError(
                f"predictions must have shape (draws, {len(data.predict_at)}), not {self.predictions.shape}"
            )
        if self.parameters is None:
            return
        for name, draws in self.parameters.stated.items():
            columns = (len(data.calibrations),) if name in ("normalisation", "energy_offset") else ()
            if not draws.ndim or not draws.size or draws.shape[1:] != columns:
                raise ValueError(
                    f"parameters.{name} must have shape {('draws', *columns)}, not {draws.shape}"
                )

    @property
    def has_bands(self) -> bool:
        """Whether it has more than one draw."""
        return len(self.samples) > 1

    @property
    def median(self) -> Floats:
        """Of the draws of D (mb/MeV), on the grid."""
        return self._quantiles(0.5)

    def band(self, percent: float) -> Floats:
        """The lower and upper edge of the central band that holds `percent` of the draws at each energy."""
        return self._quantiles([0.5 - percent / 200, 0.5 + percent / 200])

    def _quantiles(self, shares: ArrayLike) -> Floats:
        # np.quantile would partition the draws again for each of a case's eleven quantiles.
        position = np.asarray(shares, float) * (len(self.samples) - 1)
        below = self._sorted[np.floor(position).astype(int)]
        above = self._sorted[np.ceil(position).astype(int)]
        return below + (position % 1)[..., None] * (above.astype(float) - below)

    @cached_property
    def _sorted(self) -> NDArray[np.floating]:
        return np.sort(self.samples, axis=0)


@dataclass(frozen=True)
class BarrierTruth:
    """What a synthetic case was made from.

    Args:
        distribution: D (mb/MeV) on `data.grid`.
        cross_section: σ (mb) at `data.energy`, as each point's experiment would find it without noise.
        further: the first experiment's points at `data.predict_at`, which the fitter does not get.
        parameters: the barrier's, where a study knows them.
    """

    distribution: Floats
    cross_section: Floats
    further: "WithheldPoints | None" = None
    parameters: BarrierParameters | None = None


@dataclass(frozen=True)
class WithheldPoints:
    """The measured `cross_section` at `data.predict_at`, with its quoted `uncertainty` (mb)."""

    cross_section: Floats
    uncertainty: Floats
