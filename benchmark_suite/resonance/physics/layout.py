"""Where each parameter of a fit stands in its vector, and so among the columns of its Jacobian."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from .banded import Indices
from .ladder import Ladder

Parameter = Literal["energy", "neutron_width", "capture_width", "further_amplitudes"]
PARAMETERS: tuple[Parameter, ...] = ("energy", "neutron_width", "capture_width")  # those that every level has
FURTHER: Parameter = "further_amplitudes"
ALL_PARAMETERS: tuple[Parameter, ...] = (*PARAMETERS, FURTHER)


class NuisanceKind(StrEnum):
    """What a fit allows for beside the levels. Zero leaves the experiment as described.

    | Kind | Belongs to | Unit |
    |---|---|---|
    | `RADIUS` | all | relative, of every hard sphere's phase |
    | `TEMPERATURE` | all | relative |
    | `DENSITY` | all | the logarithm of a factor on every thickness |
    | `SCATTERING`, `SCATTERING_TILT` | all | b of a smooth elastic background |
    | `RESOLUTION_VARIANCE` | a flight path | mm², added to the variance of its length |
    | `TAIL_SHARE` | a flight path | the share of the neutrons that fly an exponentially distributed detour |
    | `TAIL_LENGTH` | a flight path | ln(the mean detour / 100 mm) |
    | `FLIGHT_PATH` | a flight path | mm by which it is longer |
    | `TIME_OFFSET` | a measurement | ns |
    | `NORMALISATION` | a measurement | relative |
    | `BACKGROUND` | a measurement | that of its values |
    | `THICKNESS` | a measurement | the logarithm of a factor |
    | `HOLES` | a measurement | the share of the beam that misses the sample's atoms |

    >>> NuisanceKind("time_offset") is NuisanceKind.TIME_OFFSET
    True
    """

    RADIUS = "radius"
    TEMPERATURE = "temperature"
    DENSITY = "density"
    SCATTERING = "scattering"
    SCATTERING_TILT = "scattering tilt"
    RESOLUTION_VARIANCE = "resolution_variance"
    TAIL_SHARE = "tail_share"
    TAIL_LENGTH = "tail_length"
    FLIGHT_PATH = "flight_path"
    TIME_OFFSET = "time_offset"
    NORMALISATION = "normalisation"
    BACKGROUND = "background"
    THICKNESS = "thickness"
    HOLES = "holes"


SCATTERING_KINDS = NuisanceKind.SCATTERING, NuisanceKind.SCATTERING_TILT
SHARED_KINDS = NuisanceKind.RADIUS, NuisanceKind.TEMPERATURE, NuisanceKind.DENSITY, *SCATTERING_KINDS
SPREAD_KINDS = NuisanceKind.RESOLUTION_VARIANCE, NuisanceKind.TAIL_SHARE, NuisanceKind.TAIL_LENGTH
PATH_KINDS = *SPREAD_KINDS, NuisanceKind.FLIGHT_PATH
OWN_KINDS = tuple(kind for kind in NuisanceKind if kind not in (*SHARED_KINDS, *PATH_KINDS))


class Nuisance(NamedTuple):
    """One nuisance parameter: its `kind` and, unless all share it, the name of its `measurement` or flight path.

    >>> Nuisance(NuisanceKind.BACKGROUND, "capture 1 mm").name
    'capture 1 mm: background'
    """

    kind: NuisanceKind
    measurement: str | None = None

    @property
    def name(self) -> str:
        """Its key in `ResonanceEstimate.nuisances`."""
        return self.kind.value if self.measurement is None else f"{self.measurement}: {self.kind.value}"


@dataclass(frozen=True)
class ParameterLayout:
    """The order of a fit's parameters: `vary[0]` of each level, then `vary[1]`..., then the nuisances.

    Args:
        levels: how many levels vary. They are a ladder's first, and any others are held.
        vary: which of their parameters do, by their names in `Ladder`. "further_amplitudes" stands for one
            parameter in each further channel, channel by channel.
        nuisances: the parameters that belong to no level.
        channels: the number of further channels.

    >>> layout = ParameterLayout(2, ("energy", "neutron_width"), (Nuisance(NuisanceKind.SCATTERING),))
    >>> layout.columns("neutron_width"), layout.size
    (slice(2, 4, None), 5)
    >>> layout.pack({"energy": [205, 210], "neutron_width": 0.5}, nuisance=0).tolist()
    [205.0, 210.0, 0.5, 0.5, 0.0]
    """

    levels: int
    vary: tuple[Parameter, ...] = ()
    nuisances: tuple[Nuisance, ...] = ()
    channels: int = 0

    def __post_init__(self) -> None:
        if unknown := set(self.vary).difference(get_args(Parameter)):
            raise InputError(
                f"{min(unknown)!r} cannot be varied: a level has {', '.join(get_args(Parameter))}"
            )

    @staticmethod
    def of(
        ladder: Ladder, vary: Sequence[Parameter], nuisances: tuple[Nuisance, ...] = ()
    ) -> ParameterLayout:
        """The one in which all of a ladder's levels vary."""
        return _shared(len(ladder), tuple(vary), nuisances, ladder.further_widths.shape[1])

    @cached_property
    def per_level(self) -> tuple[tuple[Parameter, int], ...]:
        """The parameters of one level, each with its further channel, or 0."""
        return tuple((name, i) for name in self.vary for i in range(self.channels if name == FURTHER else 1))

    @cached_property
    def _columns(self) -> dict[Parameter, slice]:
        columns, start = {}, 0
        for name in self.vary:
            columns[name] = slice(start, start + self.levels * (self.channels if name == FURTHER else 1))
            start = columns[name].stop
        return columns

    @cached_property
    def column_of(self) -> Mapping[Nuisance, int]:
        """The column of each nuisance."""
        return {each: column for column, each in enumerate(self.nuisances, self.level_columns.stop)}

    @cached_property
    def varies_radius(self) -> bool:
        """Whether the radius has a column: the one nuisance that the R-matrix itself must differentiate."""
        return Nuisance(NuisanceKind.RADIUS) in self.nuisances

    @cached_property
    def level_columns(self) -> slice:
        """The columns of all the levels' parameters."""
        return slice(0, len(self.per_level) * self.levels)

    @cached_property
    def nuisance_columns(self) -> slice:
        """The columns of all the nuisances."""
        return slice(self.level_columns.stop, self.level_columns.stop + len(self.nuisances))

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.nuisance_columns.stop

    def columns(self, parameter: Parameter) -> slice:
        """The columns of one parameter of every level."""
        return self._columns[parameter]

    def by_level(self, vector: NDArray[Any]) -> NDArray[Any]:
        """The levels' part of a vector, with a row for each parameter and a column for each level."""
        return vector[self.level_columns].reshape(len(self.per_level), self.levels)

    def has_variance(self, covariance: Floats) -> NDArray[np.bool_]:
        """Whether each level has one, for any of its parameters."""
        return np.asarray(self.by_level(covariance.diagonal()).any(axis=0))

    def of_levels(self, levels: ArrayLike) -> Indices:
        """The columns of these levels' parameters, in the order that a layout of them alone would have."""
        return np.add.outer(np.arange(len(self.per_level)) * self.levels, levels).ravel()

    def reordered(self, order: Indices) -> Indices:
        """The permutation of the columns that goes with this permutation of the levels."""
        return np.concatenate([self.of_levels(order), np.arange(self.size)[self.nuisance_columns]])

    def pack(self, values: Mapping[Parameter, ArrayLike], nuisance: ArrayLike) -> Floats:
        """A vector from the values of each varied parameter, shaped as in a `Ladder`, or single numbers."""
        vector = np.empty(self.size)
        for name, columns in self._columns.items():
            if name == FURTHER:
                vector[columns] = np.broadcast_to(values[name], (self.levels, self.channels)).T.ravel()
            else:
                vector[columns] = values[name]
        vector[self.nuisance_columns] = nuisance
        return vector

    def vector(self, ladder: Ladder, nuisance: ArrayLike) -> Floats:
        """The vector of these nuisances and of a ladder whose levels all vary."""
        return self.pack({name: getattr(ladder, name) for name in self.vary}, nuisance)

    def unpack(self, vector: Floats, ladder: Ladder) -> tuple[Ladder, Floats]:
        """The inverse of `vector`. What does not vary comes from `ladder`."""
        varied: dict[str, Any] = {name: vector[columns] for name, columns in self._columns.items()}
        if FURTHER in varied:
            amplitudes = varied.pop(FURTHER).reshape(self.channels, self.levels).T
            varied["further_widths"] = amplitudes * np.abs(amplitudes)
        return replace(ladder, **varied), vector[self.nuisance_columns]


_shared = lru_cache(maxsize=256)(ParameterLayout)  # a fit asks for the same few at every step
