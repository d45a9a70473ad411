"""A resolved range as Files 2 and 32 list it, in the nested dictionaries that endf-parserpy writes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from endf_parserpy import EndfFloat
from scipy.sparse import block_diag

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.files.parsing import fortran_field
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, PARAMETERS, ParameterLayout
from benchmark_suite.resonance.physics.nuclide import GroupLabel, Nuclide

Section = dict[Any, Any]  # by the manual's names; an array is a dictionary that counts from 1
_FIELD = 11  # columns


class OtherReaction(NamedTuple):
    """One beside scattering and capture, with its Q-value (eV)."""

    mt: int
    q_value: float = 0.0


class Listing(ABC):
    """A nuclide and its levels in one of the formats.

    Attributes:
        reactions: those that File 3 must have beside scattering and capture.
    """

    lrf: int
    naps: int
    reactions: Sequence[OtherReaction]

    def __init__(self, nuclide: Nuclide, levels: Ladder) -> None:
        self.nuclide, self.levels = nuclide, levels
        self.layout = ParameterLayout.of(levels, ALL_PARAMETERS)

    @abstractmethod
    def resonances(self) -> Section:
        """What follows the range's limits in File 2."""

    @abstractmethod
    def covariances(self, covariance: Floats) -> Section:
        """The same in File 32, from the levels' covariance.

        It has the general form (LCOMP = 1). NJOY reads five digits of a compact correlation at most, and the errors
        of distant levels can cancel to more than that.
        """

    def members(self, label: GroupLabel) -> Indices:
        """The levels of a spin group, by ascending energy."""
        levels = self.levels
        (own,) = np.nonzero(
            (levels.l == label.l) & (levels.j == label.j) & (levels.sequence == label.sequence)
        )
        return own[levels.energy[own].argsort(kind="stable")]

    def triangle(self, covariance: Floats, listed: Indices, sums: Sequence[Floats]) -> Section:
        """The upper triangle of the covariance of what is listed, level by level.

        Each of `sums` is the matrix that makes a level's listed numbers of its energy and its signed widths.
        """
        slopes = np.ones((len(listed), len(self.layout.per_level)))
        slopes[:, len(PARAMETERS) :] = 2 * np.abs(self.levels.further_amplitudes[listed])
        change = block_diag([matrix * slope for matrix, slope in zip(sums, slopes, strict=True)], "csr")
        order = self.layout.of_levels(listed).reshape(slopes.shape[::-1]).T.ravel()
        matrix = change @ (change @ covariance[np.ix_(order, order)]).T
        return numbered(numbered(values[row:].tolist(), row + 1) for row, values in enumerate(matrix))


def numbered(values: Iterable[Any], first: int = 1) -> Section:
    return dict(enumerate(values, first))


def energies(values: Floats) -> Section:
    """With the nine digits that fit without an exponent, as a narrow level needs."""
    return numbered(EndfFloat(value, fortran_field(value, _FIELD)) for value in values.tolist())


def columns(names: str, rows: Any) -> Section:
    """An array for each of the names, from the columns of a table."""
    table = np.reshape(rows, (-1, len(names.split()))).astype(float)
    return {name: numbered(column) for name, column in zip(names.split(), table.T.tolist(), strict=True)}
