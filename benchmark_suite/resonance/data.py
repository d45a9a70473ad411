"""What a resonance fitter is given, and what it returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.core.checks import Floats, assign, check_columns, checked
from benchmark_suite.core.errors import InputError

from .allowances import Allowances
from .covariance import Covariance
from .knowledge import Knowledge
from .physics.ladder import Ladder, SpinGroup
from .physics.layout import ALL_PARAMETERS, SCATTERING_KINDS, NuisanceKind, ParameterLayout
from .physics.model import scattering_shape
from .physics.nuclide import Nuclide, per_level
from .physics.setup import Setup
from .physics.theory.cross_sections import CrossSections, cross_sections

MAX_SAMPLES = 10_000
_WIDE, _PATH_ERROR = 2.0, 10.0  # over this factor in energy, two flight paths may disagree by so many mm
LOWEST = 1e-5  # eV, where evaluations begin


@dataclass(frozen=True, eq=False)
class Measurement:
    """What was measured, and how well.

    Args:
        setup: the sample and the instrument.
        value: one for each of `setup.energy`, in the quantity that `setup.kind` names.
        covariance: of those values.

    >>> from benchmark_suite.resonance import GaussianResolution
    >>> setup = Setup("foil", "transmission", [200, 201, 202], 0.005, GaussianResolution(100))
    >>> Measurement(setup, [0.9, 0.4, 0.9], Covariance([0.01] * 3)).within((200.5, 300)).value.tolist()
    [0.4, 0.9]
    """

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
        """The points in a window (eV)."""
        return self.subset((self.setup.energy >= window[0]) & (self.setup.energy <= window[1]))

    def subset(self, keep: NDArray[np.bool_]) -> Measurement:
        """The points that a mask keeps."""
        energy, covariance = self.setup.energy, self.covariance
        return Measurement(
            replace(self.setup, energy=energy[keep]),
            self.value[keep],
            Covariance(covariance.statistical[keep], covariance.systematic[keep]),
        )


@dataclass(frozen=True, eq=False)
class ResonanceData:
    """What a fitter is given.

    Args:
        nuclide: the target, or the first of a mixture.
        window: the lowest and highest energy (eV) at which levels are wanted.
        measurements: each with a name of its own.
        averages: of the spin groups that have levels.
        allowances: what else the fit must allow for.
        others: the further nuclides of a mixture. Levels and averages number them from 1.
        known: levels that are given, such as an impurity's or those beyond the window. They add to any ladder, and
            an estimate does not repeat them.
        knowledge: what else is known beforehand. Only `fit_range` and `ladder-bayes` take it into account.

    >>> from benchmark_suite.resonance import example_case
    >>> data = example_case().data
    >>> data.window, len(data.measurements), [group.j for group in data.averages]
    ((202.0, 227.0), 5, [3.0, 4.0])
    """

    nuclide: Nuclide
    window: tuple[float, float]
    measurements: tuple[Measurement, ...]
    averages: tuple[SpinGroup, ...]
    allowances: Allowances = field(default_factory=Allowances)
    others: tuple[Nuclide, ...] = ()
    known: Ladder | None = None
    knowledge: Knowledge | None = None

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
        assign(self, "others", tuple(self.others))
        labels = [group.label for group in self.averages]
        if not (labels or self.known is not None) or len(set(labels)) < len(labels):
            raise InputError("there must be average parameters, and only one set for each spin group")
        for group in self.averages:
            if group.nuclide not in range(len(self.nuclides)):
                raise InputError(f"averages are given for nuclide {group.nuclide}, which the sample lacks")
            further = len(self.nuclides[group.nuclide].group(group.l, group.j, group.sequence).channels) - 1
            if len(group.further_widths) != further:
                raise InputError(
                    f"(l, J) = ({group.l}, {group.j:g}) needs {further} further_widths, one for each channel "
                    f"beside the first, not {len(group.further_widths)}"
                )

    @property
    def nuclides(self) -> tuple[Nuclide, ...]:
        """All of the sample's."""
        return (self.nuclide, *self.others)

    def spin_weight(self, levels: Ladder) -> Floats:
        """The statistical factor g of each level."""
        return per_level(self.nuclides, levels.nuclide, lambda nuclide: nuclide.spin_weight(levels.j))

    def abundance(self, levels: Ladder) -> Floats:
        """That of each level's nuclide, in the sample that has the most of it."""
        samples = [measurement.setup.composition(self.nuclides) for measurement in self.measurements]
        return np.max(samples, axis=0)[levels.nuclide]

    def penetrability(self, levels: Ladder) -> Floats:
        """That of each level at its own energy, by which Γn = 2 P γn²."""
        return per_level(
            self.nuclides, levels.nuclide, lambda nuclide: nuclide.penetrability(levels.l, levels.energy)
        )

    def prefix(self, place: int) -> str:
        """What goes before a quantity of the nuclide at this place: in a mixture, its name and a space."""
        return f"{self.nuclides[place].name or f'nuclide {place}'} " if self.others else ""

    def with_known(self, ladder: Ladder) -> Ladder:
        """These levels, followed by the known ones."""
        return ladder if self.known is None else Ladder.joined(ladder, self.known)

    def cross_sections(
        self,
        ladder: Ladder,
        energy: ArrayLike,
        temperature: float,
        nuisances: Mapping[str, float] | None = None,
    ) -> CrossSections:
        """Those of the sample with these levels and the known ones, and with any radius and elastic background.

        Args:
            ladder: the levels.
            energy, temperature: in eV and K.
            nuisances: as an estimate holds them.
        """
        named = self.allowances.centres | dict(nuisances or {})
        swell = named.get(NuisanceKind.RADIUS, 0.0)
        sigma = cross_sections(self.nuclides, self.with_known(ladder), energy, temperature, swell=swell)
        if not any(map(named.get, SCATTERING_KINDS)):
            return sigma
        setups = [measurement.setup for measurement in self.measurements]
        background = sum(
            named.get(kind, 0.0) * scattering_shape(kind, np.asarray(energy, float), setups)
            for kind in SCATTERING_KINDS
        )
        return replace(sigma, total=sigma.total + background, elastic=sigma.elastic + background)

    def calibrated(
        self, nuisances: Mapping[str, float], errors: Mapping[str, float] | None = None
    ) -> ResonanceData:
        """The data with these nuisances known: to their 1σ `errors` or, where they have none, exactly."""
        known = {name: (value, (errors or {}).get(name, 0.0)) for name, value in nuisances.items()}
        calibration = {**self.allowances.calibration, **known}
        return replace(self, allowances=replace(self.allowances, calibration=calibration))

    def doubted(self) -> ResonanceData:
        """The data with every allowance that a real experiment needs, unless this one is said to be exact."""
        if self.allowances.is_exact:
            return self
        allowances, paths = self.allowances.completed(), {m.setup.path_name for m in self.measurements}
        if allowances.flight_path is None and len(paths) > 1 and self.window[1] > _WIDE * self.window[0]:
            allowances = replace(allowances, flight_path=_PATH_ERROR)
        return replace(self, allowances=allowances)

    @property
    def level_range(self) -> tuple[float, float]:
        """Where fitted levels may lie (eV): the window and its margins."""
        return self.allowances.widen(self.window)

    @property
    def resolved_range(self) -> tuple[float, float]:
        """Where a fit lists every level (eV): the window, an earlier evaluation's range, and a margin down to 0."""
        low, high = self.window
        if self.knowledge and self.knowledge.evaluation:
            low = min(low, self.knowledge.evaluation.limits[0])
            high = max(high, self.knowledge.evaluation.limits[1])
        return LOWEST if low <= max(self.allowances.margin, LOWEST) else low, high


@dataclass(frozen=True, eq=False)
class WithheldValues:
    """The truth of a case of real data: whole measurements, each with a mask of the points that the fitter lacks."""

    measurements: tuple[Measurement, ...]
    hidden: tuple[NDArray[np.bool_], ...]


@dataclass(frozen=True, eq=False)
class LevelUncertainty:
    """How well each level of a ladder is known. A single number stands for every level's.

    Args:
        energy, neutron_width, capture_width: their 1σ, in eV.
        existence: the probability that the level exists.
        spin_probability: the probability that its spin group is right, if it does.
        further_width: the 1σ (eV) of the sum of its further widths without their signs, such as its fission width.

    >>> LevelUncertainty([0.01, 0.2], 1e-3, 2e-3, [1, 0.6], 0.5).spin_probability.tolist()
    [0.5, 0.5]
    """

    energy: Floats
    neutron_width: Floats
    capture_width: Floats
    existence: Floats
    spin_probability: Floats
    further_width: Floats | None = None

    def __post_init__(self) -> None:
        check_columns(
            self,
            energy="non-negative",
            neutron_width="non-negative",
            capture_width="non-negative",
            existence="between 0 and 1",
            spin_probability="between 0 and 1",
        )
        if self.further_width is not None:
            check_columns(self, energy="non-negative", further_width="non-negative")

    def table(self) -> Floats:
        """The fields that are given, as rows."""
        return np.array([column for column in vars(self).values() if column is not None])


@dataclass(frozen=True, eq=False)
class ResonanceEstimate:
    """What a fitter returns: the best ladder and, if it knows them, its uncertainties.

    Args:
        ladder: the levels that were found.
        samples: ladders drawn from the posterior. Their mean cross section is then the one that is scored.
        weights: of the samples, which are otherwise equally likely.
        uncertainty: of each level of `ladder`.
        nuisances: fitted values by name, as `LeastSquares.named` gives them.
        nuisance_samples: by name, the value of a nuisance that goes with each of `samples`, where it has its own.
        remarks: what the fitter found wrong with the description of the data, in sentences for `summary.txt`.
        covariance: of the parameters of `ladder`, as an `Evaluation` has it, with the nuisances' uncertainty in it.

    >>> ladder = Ladder([210.0], 0, 3, 0.02, 0.064)
    >>> ResonanceEstimate(ladder, samples=[ladder, Ladder.empty()], weights=[3, 1]).probabilities.tolist()
    [0.75, 0.25]
    """

    ladder: Ladder
    samples: tuple[Ladder, ...] = ()
    weights: Floats | None = None
    uncertainty: LevelUncertainty | None = None
    nuisances: dict[str, float] = field(default_factory=dict)
    nuisance_samples: dict[str, Floats] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    covariance: Floats | None = None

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
        shape = (len(self.samples),)
        drawn = {name: checked(name, each, "finite", shape) for name, each in self.nuisance_samples.items()}
        assign(self, "nuisance_samples", drawn)
        assign(self, "remarks", tuple(self.remarks))
        if self.covariance is not None:
            size = ParameterLayout.of(self.ladder, ALL_PARAMETERS).size
            assign(self, "covariance", checked("covariance", self.covariance, "finite", (size, size)))
        if self.uncertainty is not None and len(self.uncertainty.energy) != len(self.ladder):
            raise InputError(
                f"the ladder has {len(self.ladder)} levels, but its uncertainty {len(self.uncertainty.energy)}"
            )

    @property
    def probabilities(self) -> Floats:
        """The samples' weights, summing to 1."""
        weights = np.ones(len(self.samples)) if self.weights is None else self.weights
        return weights / weights.sum()

    @property
    def swell(self) -> float:
        """By what share the scattering radii were found to exceed the stated ones."""
        return self.nuisances.get(NuisanceKind.RADIUS, 0.0)

    def without_stand_ins(self) -> ResonanceEstimate:
        """The best ladder less the levels of existence 0, which a fitter lists only in place of far ones."""
        if self.uncertainty is None:
            return self
        kept = self.uncertainty.existence > 0
        stated = LevelUncertainty(*self.uncertainty.table()[:, kept])
        return replace(self, ladder=self.ladder[kept], uncertainty=stated, covariance=None)

    def draws(self) -> Iterator[tuple[Ladder, dict[str, float]]]:
        """Each sample with its nuisances or, without any samples, the best ladder with its own."""
        for index, ladder in enumerate(self.samples or [self.ladder]):
            own = {name: float(each[index]) for name, each in self.nuisance_samples.items() if len(each)}
            yield ladder, self.nuisances | own

    def cross_sections(
        self, data: ResonanceData, energy: ArrayLike, temperature: float = 300.0
    ) -> CrossSections:
        """What the estimate says of the cross sections: all that was fitted and all that was known. They are scored.

        Args:
            data: what was fitted.
            energy, temperature: in eV and K.

        Each has a row for each of `samples` or, without any, one for `ladder`.

        >>> from benchmark_suite.resonance import example_case
        >>> case = example_case()
        >>> estimate = ResonanceEstimate(case.truth, samples=[case.truth] * 3)
        >>> estimate.cross_sections(case.data, [205.0, 210.0], temperature=300).capture.shape
        (3, 2)
        """
        rows = [data.cross_sections(ladder, energy, temperature, named) for ladder, named in self.draws()]
        return CrossSections(
            **{name: np.array([getattr(row, name) for row in rows]) for name in vars(rows[0])}
        )
