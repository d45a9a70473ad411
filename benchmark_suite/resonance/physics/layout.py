"""Where each parameter of a fit stands in its vector, and so among the columns of its Jacobian."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from .banded import Indices
from .nuclide import Ladder

Parameter = Literal["energy", "neutron_width", "capture_width"]
PARAMETERS: tuple[Parameter, ...] = ("energy", "neutron_width", "capture_width")


class NuisanceKind(StrEnum):
    """What a fit allows for beside the levels.

    The level and the tilt of a smooth elastic background (b) belong to the nuclide. A time offset (ns), the
    departure of a scale from 1, and a constant added to the values belong to one measurement each.

    >>> NuisanceKind("time_offset") is NuisanceKind.TIME_OFFSET
    True
    """

    SCATTERING = "scattering"
    SCATTERING_TILT = "scattering tilt"
    TIME_OFFSET = "time_offset"
    NORMALISATION = "normalisation"
    BACKGROUND = "background"


class Nuisance(NamedTuple):
    """One nuisance parameter: its `kind`, and the name of its `measurement` unless all share it.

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
        levels: how many levels vary.
        vary: which of their parameters do, by the names of `Ladder`'s fields.
        nuisances: the further parameters.

    >>> layout = ParameterLayout(2, ("energy", "neutron_width"), (Nuisance(NuisanceKind.SCATTERING),))
    >>> layout.columns("neutron_width"), layout.size
    (slice(2, 4, None), 5)
    >>> layout.pack({"energy": [205, 210], "neutron_width": 0.5}, nuisance=0).tolist()
    [205.0, 210.0, 0.5, 0.5, 0.0]
    """

    levels: int
    vary: tuple[Parameter, ...] = ()
    nuisances: tuple[Nuisance, ...] = ()

    def __post_init__(self) -> None:
        if unknown := set(self.vary).difference(PARAMETERS):
            raise InputError(f"{min(unknown)!r} cannot be varied: a level has {', '.join(PARAMETERS)}")

    @cached_property
    def _columns(self) -> dict[Parameter, slice]:
        return {name: slice(i * self.levels, (i + 1) * self.levels) for i, name in enumerate(self.vary)}

    @cached_property
    def _nuisance_columns(self) -> dict[str | None, dict[NuisanceKind, int]]:
        columns: dict[str | None, dict[NuisanceKind, int]] = {}
        for column, (kind, measurement) in enumerate(self.nuisances, self.level_columns.stop):
            columns.setdefault(measurement, {})[kind] = column
        return columns

    @cached_property
    def level_columns(self) -> slice:
        """The columns of all the levels' parameters."""
        return slice(0, len(self.vary) * self.levels)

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

    def nuisances_of(self, measurement: str | None) -> Mapping[NuisanceKind, int]:
        """The column of each nuisance of a measurement or, for None, of each that all share."""
        return self._nuisance_columns.get(measurement, {})

    def by_level(self, vector: Floats) -> Floats:
        """The levels' part of a vector, with a row for each parameter and a column for each level."""
        return vector[self.level_columns].reshape(len(self.vary), self.levels)

    def of_levels(self, levels: ArrayLike) -> Indices:
        """The columns of these levels' parameters, in the order that a layout of them alone would have."""
        return np.add.outer(np.arange(len(self.vary)) * self.levels, levels).ravel()

    def reordered(self, order: Indices) -> Indices:
        """The permutation of the columns that goes with this permutation of the levels."""
        return np.concatenate([self.of_levels(order), np.arange(self.size)[self.nuisance_columns]])

    def pack(self, values: Mapping[Parameter, ArrayLike], nuisance: ArrayLike) -> Floats:
        """A vector from the values of each varied parameter. A single number stands for every level's."""
        vector = np.empty(self.size)
        for name, columns in self._columns.items():
            vector[columns] = values[name]
        vector[self.nuisance_columns] = nuisance
        return vector

    def vector(self, ladder: Ladder, nuisance: ArrayLike) -> Floats:
        """The vector of this ladder and these nuisances."""
        return self.pack({name: getattr(ladder, name) for name in self.vary}, nuisance)

    def unpack(self, vector: Floats, ladder: Ladder) -> tuple[Ladder, Floats]:
        """The inverse of `vector`. What does not vary comes from `ladder`."""
        varied: dict[str, Any] = {name: vector[columns] for name, columns in self._columns.items()}
        return replace(ladder, **varied), vector[self.nuisance_columns]
