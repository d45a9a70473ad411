"""What is known of a nuclide before its measurements are fitted."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats, assign, check_numbers, checked
from benchmark_suite.core.errors import InputError

from .physics.channels import one_of
from .physics.ladder import Ladder
from .physics.layout import ALL_PARAMETERS, ParameterLayout


class IntegralKind(StrEnum):
    """A cross section at 0.0253 eV, or a resonance integral from 0.5 eV up, at infinite dilution.

    >>> IntegralKind("capture_integral").reaction
    'capture'
    """

    THERMAL_TOTAL = "thermal_total"
    THERMAL_ELASTIC = "thermal_elastic"
    THERMAL_CAPTURE = "thermal_capture"
    THERMAL_FISSION = "thermal_fission"
    CAPTURE_INTEGRAL = "capture_integral"
    FISSION_INTEGRAL = "fission_integral"

    @property
    def is_thermal(self) -> bool:
        return self.startswith("thermal")

    @property
    def reaction(self) -> str:
        """Its field of `CrossSections`."""
        return self.removeprefix("thermal_").removesuffix("_integral")


@dataclass(frozen=True)
class IntegralDatum:
    """A measured `value` of some `kind`, with its 1σ `error`: in barns, of the whole sample.

    >>> IntegralDatum("thermal_capture", 20.4, 0.3).kind.is_thermal
    True
    """

    kind: IntegralKind
    value: float
    error: float

    def __post_init__(self) -> None:
        assign(self, "kind", one_of(IntegralKind, "kind", self.kind))
        check_numbers(self, value="non-negative", error="positive")


@dataclass(frozen=True)
class KnownSpin:
    """The strongest level at about this `energy` (eV) has this `j`, `l` and `nuclide`.

    >>> KnownSpin(200.1, j=3).l
    0
    """

    energy: float
    j: float
    l: int = 0
    nuclide: int = 0

    def __post_init__(self) -> None:
        check_numbers(self, energy="positive", j="non-negative")


@dataclass(frozen=True, eq=False)
class EarlierEvaluation:
    """Levels that a fit starts from, in place of a search.

    Args:
        levels: those that may be refitted.
        limits: the energies (eV) between which it is complete.
        covariance: of the levels, as an `Evaluation` has it. Parameters with a variance keep to it as their prior,
            and their levels keep their spins.

    >>> EarlierEvaluation(Ladder([215.1], 0, 3, 0.048, 0.064), (1e-5, 300)).covariance is None
    True
    """

    levels: Ladder
    limits: tuple[float, float]
    covariance: Floats | None = None

    def __post_init__(self) -> None:
        if self.covariance is not None:
            size = ParameterLayout.of(self.levels, ALL_PARAMETERS).size
            assign(self, "covariance", checked("covariance", self.covariance, "finite", (size, size)))

    def subset(self, kept: NDArray[np.bool_]) -> EarlierEvaluation:
        """With only the levels that a mask keeps."""
        columns = ParameterLayout.of(self.levels, ALL_PARAMETERS).of_levels(np.flatnonzero(kept))
        covariance = None if self.covariance is None else self.covariance[np.ix_(columns, columns)]
        return EarlierEvaluation(self.levels[kept], self.limits, covariance)

    def has_variance(self) -> NDArray[np.bool_]:
        """Whether each level has one, for any of its parameters."""
        if self.covariance is None:
            return np.zeros(len(self.levels), bool)
        return ParameterLayout.of(self.levels, ALL_PARAMETERS).has_variance(self.covariance)

    def extended_to(self, window: tuple[float, float]) -> EarlierEvaluation:
        """Without its levels beyond a limit that the window (eV) passes. They stood for those that a fit now finds."""
        (first, last), (low, high), energy = self.limits, window, self.levels.energy
        if low > last or high < first:
            raise InputError(
                f"the evaluation covers {first:g}-{last:g} eV and the data {low:g}-{high:g} eV, so the levels "
                "between them would be missing: widen the window, or do not start from the evaluation"
            )
        return self.subset(((energy >= first) | (low >= first)) & ((energy <= last) | (high <= last)))


@dataclass(frozen=True, eq=False)
class Knowledge:
    """What `fit_range` takes into account beside the measurements.

    Args:
        evaluation: one to start from.
        spins: those that are held.
        integrals: further data.

    >>> Knowledge(spins=(KnownSpin(200.1, j=3),)).integrals
    ()
    """

    evaluation: EarlierEvaluation | None = None
    spins: tuple[KnownSpin, ...] = ()
    integrals: tuple[IntegralDatum, ...] = ()
