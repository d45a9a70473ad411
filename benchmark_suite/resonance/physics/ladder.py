"""Levels, and their average parameters."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.core.checks import Floats, assign, check_columns, check_numbers, checked
from benchmark_suite.core.errors import InputError

from .nuclide import Nuclide

MAX_LEVELS = 50_000  # ten times those of the largest evaluations
Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Ladder:
    """Levels, in any order. A single number stands for every level's.

    Args:
        energy: in the laboratory (eV), and negative if the level is bound.
        l, j: the orbital angular momentum of its group's first channel, and its spin.
        neutron_width: in that channel (eV), at |energy| and without g.
        capture_width: in eV.
        further_widths: a row for each level, with its width (eV) in each further channel of its group, such as
            fission's. A negative width has an amplitude opposite in sign to that of the first channel.
        nuclide: in a mixture, the place of the level's nuclide among the others.
        sequence: which group it is in, where its nuclide has several of one l and J, as two channel spins give.

    >>> ladder = Ladder([8.76, 6.39], 0, 4, [9.4e-4, 2.3e-4], 0.04, further_widths=[[0.03, -0.07], [0.01, 0]])
    >>> ladder.sorted().total_width.round(3).tolist()
    [0.05, 0.141]
    """

    energy: Floats
    l: Integers
    j: Floats
    neutron_width: Floats
    capture_width: Floats
    further_widths: Floats = ()  # type: ignore[assignment]
    nuclide: Integers = 0  # type: ignore[assignment]
    sequence: Integers = 0  # type: ignore[assignment]

    if TYPE_CHECKING:  # the fields become arrays, but need not be given as such

        def __init__(
            self,
            energy: ArrayLike,
            l: ArrayLike,
            j: ArrayLike,
            neutron_width: ArrayLike,
            capture_width: ArrayLike,
            further_widths: ArrayLike = (),
            nuclide: ArrayLike = 0,
            sequence: ArrayLike = 0,
        ) -> None: ...

    def __post_init__(self) -> None:
        check_columns(
            self,
            energy="finite",
            j="non-negative",
            neutron_width="non-negative",
            capture_width="non-negative",
        )
        size = len(self)
        if size > MAX_LEVELS:
            raise InputError(f"a ladder can hold {MAX_LEVELS:,} levels, not {size:,}")
        if not self.energy.all():
            raise InputError("a level's energy must not be 0, where a neutron width has no meaning")
        for name in "l", "nuclide", "sequence":
            assign(self, name, _whole_numbers(name, getattr(self, name), size))
        assign(self, "further_widths", _rows(self.further_widths, size))

    @classmethod
    def empty(cls) -> Ladder:
        """A ladder without levels."""
        return cls(*np.empty((5, 0)))

    @classmethod
    def joined(cls, *ladders: Ladder) -> Ladder:
        """The levels of all these, in their order."""
        if not ladders:
            return cls.empty()
        channels = max(ladder.further_widths.shape[1] for ladder in ladders)
        columns = [ladder.columns() | {"further_widths": ladder.widths_in(channels)} for ladder in ladders]
        return Ladder(**{name: np.concatenate([each[name] for each in columns]) for name in columns[0]})

    def columns(self) -> dict[str, Any]:
        """Its arrays, by their names."""
        return {name: getattr(self, name) for name in Ladder.__dataclass_fields__}

    def table(self) -> Floats:
        """Energy, l, J, neutron width and capture width, as five rows."""
        return np.array([self.energy, self.l, self.j, self.neutron_width, self.capture_width])

    def widths_in(self, channels: int) -> Floats:
        """`further_widths` with this many columns, cut or filled with zeros."""
        widths = np.zeros((len(self), channels))
        widths[:, : self.further_widths.shape[1]] = self.further_widths[:, :channels]
        return widths

    @property
    def further_amplitudes(self) -> Floats:
        """The signed square roots of `further_widths` (√eV), in which the cross sections are smooth at zero."""
        return np.sign(self.further_widths) * np.sqrt(np.abs(self.further_widths))

    @property
    def total_width(self) -> Floats:
        """The sum of each level's widths (eV)."""
        return self.neutron_width + self.capture_width + np.abs(self.further_widths).sum(axis=1)

    def labels(self) -> list[tuple[int, int, float, int]]:
        """The nuclide, l, J and sequence of each level, which are those of its spin group's `label`."""
        return list(
            zip(self.nuclide.tolist(), self.l.tolist(), self.j.tolist(), self.sequence.tolist(), strict=True)
        )

    def __len__(self) -> int:
        return len(self.energy)

    def __getitem__(self, levels: Any) -> Ladder:
        """The levels that an index, a slice, a mask or an array of indices selects."""
        chosen = np.atleast_1d(np.arange(len(self))[levels])
        return Ladder(**{name: column[chosen] for name, column in self.columns().items()})

    def of_nuclide(self, place: int) -> Ladder:
        """The same levels, as those of the nuclide at this place in a mixture."""
        return replace(self, nuclide=np.full(len(self), place))

    def sorted(self) -> Ladder:
        """The levels by ascending energy."""
        return self[np.argsort(self.energy, kind="stable")]

    def inside(self, window: tuple[float, float]) -> NDArray[np.bool_]:
        """Whether each level lies in a window (eV)."""
        return (self.energy >= window[0]) & (self.energy <= window[1])

    def within(self, window: tuple[float, float]) -> Ladder:
        """The levels in a window (eV)."""
        return self[self.inside(window)]


@dataclass(frozen=True, eq=False)
class TrueLadder(Ladder):
    """The levels of a nuclide whose hard spheres are 1 + `swell` times as large as the fitter is told."""

    swell: float = 0.0

    @classmethod
    def of(cls, ladder: Ladder, swell: float) -> TrueLadder:
        return cls(**ladder.columns(), swell=swell)


@dataclass(frozen=True)
class SpinGroup:
    """Average parameters of the levels of one spin group.

    Args:
        l, j: as its levels have them.
        spacing: the mean (eV) of Wigner's surmise.
        reduced_neutron_width: the mean γn² (eV) of the Porter-Thomas law.
        capture_width: the mean Γγ (eV) of a chi-squared law.
        capture_dof: that law's degrees of freedom.
        further_widths: the mean width (eV) in each further channel. Each follows the Porter-Thomas law.
        nuclide, sequence: as its levels have them.

    >>> group = SpinGroup(l=0, j=3, spacing=9.0, reduced_neutron_width=0.45, capture_width=0.064)
    >>> float(group.neutron_width(Nuclide(179.3936, 3.5, 8.127), 210.0).round(3))
    0.023
    """

    l: int
    j: float
    spacing: float
    reduced_neutron_width: float
    capture_width: float
    capture_dof: float = 1000.0
    further_widths: tuple[float, ...] = ()
    nuclide: int = 0
    sequence: int = 0

    def __post_init__(self) -> None:
        check_numbers(
            self,
            j="non-negative",
            spacing="positive",
            reduced_neutron_width="positive",
            capture_width="positive",
            capture_dof="positive",
        )
        widths = checked("further_widths", self.further_widths, "non-negative")
        assign(self, "further_widths", tuple(widths.ravel().tolist()))

    @property
    def label(self) -> tuple[int, int, float, int]:
        """Its nuclide, l, J and sequence."""
        return self.nuclide, self.l, self.j, self.sequence

    def neutron_width(self, nuclide: Nuclide, energy: ArrayLike) -> Floats:
        """The mean Γn (eV) at these energies (eV)."""
        return 2 * nuclide.penetrability(self.l, energy) * self.reduced_neutron_width

    def levels(
        self,
        energy: ArrayLike,
        neutron_width: ArrayLike,
        capture_width: ArrayLike | None = None,
        further_widths: ArrayLike | None = None,
    ) -> Ladder:
        """Levels of this group. Widths that are left out are the means."""
        capture = self.capture_width if capture_width is None else capture_width
        further = (
            np.tile(self.further_widths, (np.size(energy), 1)) if further_widths is None else further_widths
        )
        return Ladder(energy, self.l, self.j, neutron_width, capture, further, self.nuclide, self.sequence)


def _whole_numbers(name: str, values: Any, size: int) -> Integers:
    # Fitters make a ladder at every step, so what is plainly right is not checked again.
    if type(values) is int and values == 0:
        return np.zeros(size, np.int64)
    if isinstance(values, np.ndarray) and values.dtype == np.int64 and values.shape == (size,):  # noqa: SIM102
        if not size or values[values.argmin()] >= 0:
            return values.copy()
    numbers = checked(name, values, "non-negative", (size,))
    if (numbers % 1).any():
        raise InputError(f"{name} must be a whole number, not {numbers[numbers % 1 > 0][0]}")
    return numbers.astype(np.int64)


def _rows(values: Any, size: int) -> Floats:
    """The further widths with a row for each level. A single number, or a vector, is one channel's."""
    widths = (
        np.array(values)
        if type(values) is tuple and not values
        else checked("further_widths", values, "finite")
    )
    if widths.shape == (0,):
        return np.empty((size, 0))
    if widths.ndim < 2:
        return checked("further_widths", widths, "finite", (size,))[:, None]
    if widths.ndim > 2 or len(widths) != size:
        raise InputError(f"further_widths must have shape ({size}, channels), not {widths.shape}")
    return widths
