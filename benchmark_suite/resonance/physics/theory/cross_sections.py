"""Cross sections of a nuclide or a mixture, at any temperature."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats, checked
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Nuclide, Nuclides, as_mixture

from .cold import ColdCrossSections, each_nuclide, partials
from .doppler import Doppler, doppler_width
from .wave import Partial

MAX_ENERGIES = 10_000_000
COLD = 1e-9  # K; below this the lattice of Doppler broadening would be finer than floating-point numbers
# A long grid goes in pieces, which bounds the memory that it takes.
# Doppler widths that a piece's kernels cover; and at 0 K, energies.
_PIECE_WIDTHS, _PIECE_POINTS = 40_000, 20_000
_KERNEL_WIDTHS = 10.0  # those of one energy's kernel
_SMALL_GRID = 4096  # energies. The kernel of such a grid is kept, as scores use one for ladder after ladder


@dataclass(frozen=True, eq=False)
class CrossSections:
    """In barns, each shaped like the energies. `total` also holds any inelastic and charged-particle channels.

    >>> sigma = cross_sections(Nuclide(179.3936, 3.5, 8.127), Ladder.empty(), [1.0], temperature=0)
    >>> sigma.elastic.round(2).tolist(), sigma.capture.tolist(), sigma.fission.tolist()
    ([8.3], [0.0], [0.0])
    """

    total: Floats
    elastic: Floats
    capture: Floats
    fission: Floats = 0.0  # type: ignore[assignment]

    @classmethod
    def of(cls, values: Floats) -> CrossSections:
        """From an array with each `Partial` along its first axis."""
        total, capture = values[Partial.TOTAL], values[Partial.CAPTURE]
        fission = values[Partial.FISSION] if len(values) > Partial.FISSION else np.zeros(total.shape)
        return cls(total, reduce(np.subtract, values), capture, fission)


def cross_sections(
    nuclide: Nuclides,
    ladder: Ladder,
    energy: ArrayLike,
    temperature: float = 300.0,
    tolerance: float = 1e-6,
    swell: float = 0.0,
) -> CrossSections:
    """The cross sections that levels make.

    Args:
        nuclide: the target, or the nuclides of a mixture. Each counts by its `abundance`.
        ladder: the levels.
        energy: in the laboratory (eV), in any order.
        temperature: of a free gas, in K.
        tolerance: the relative error of broadening.
        swell: the relative change of every hard sphere's radius, as a fit's nuisance "radius" gives it.

    >>> ladder = Ladder([215.1], l=0, j=3, neutron_width=0.048, capture_width=0.064)
    >>> cross_sections(Nuclide(179.3936, 3.5, 8.127), ladder, [215.1], temperature=300).capture.round().tolist()
    [312.0]
    """
    energy, nuclides = np.asarray(energy), as_mixture(nuclide)
    temperature = float(checked("temperature", temperature, "non-negative", ()))
    is_evaluation = nuclides[0].limits is not None  # whose one ladder would not repay a kept kernel
    if energy.dtype == float and energy.size <= _SMALL_GRID and not is_evaluation:
        grid = _kept_grid(nuclides, energy.tobytes(), temperature, tolerance)
    else:
        grid = _Grid(nuclides, energy, temperature, tolerance, None)
    return CrossSections.of(grid(ladder, swell).reshape(partials(nuclides), *energy.shape))


class _Grid:
    """Energies in any order, cut for each nuclide into pieces that bound the memory that broadening takes."""

    def __init__(
        self,
        nuclides: tuple[Nuclide, ...],
        energy: ArrayLike,
        temperature: float,
        tolerance: float,
        precision: type | None,
    ) -> None:
        flat = checked("energy", energy, "positive").ravel()
        if flat.size > MAX_ENERGIES:
            raise InputError(f"energy can hold {MAX_ENERGIES:,} points, not {flat.size:,}")
        self._order = np.argsort(flat) if (flat[1:] < flat[:-1]).any() else None
        self._energy = flat if self._order is None else flat[self._order]
        self._nuclides, self._conditions = nuclides, (temperature, tolerance, precision)
        self._kept = [list(self._broadeners(nuclide)) for nuclide in nuclides] if precision else None

    def __call__(self, ladder: Ladder, swell: float) -> Floats:
        """Each `Partial` at each energy."""
        values = np.zeros((partials(self._nuclides), len(self._energy)))
        for place, (cold, _) in enumerate(each_nuclide(self._nuclides, ladder, swell=swell)):
            abundance = cold.nuclide.abundance
            broadeners = self._kept[place] if self._kept else self._broadeners(cold.nuclide)
            for part, broaden in broadeners:
                values[:, part] += broaden(cold)[:, 0] if abundance == 1 else abundance * broaden(cold)[:, 0]
        if not np.isfinite(values.sum()):
            raise InputError(
                "the cross sections overflow: a level, a radius or an energy has an impossible size"
            )
        if self._order is not None:
            values[:, self._order] = values.copy()
        return values

    def _broadeners(self, nuclide: Nuclide) -> Iterator[tuple[slice, Callable[[ColdCrossSections], Floats]]]:
        temperature = self._conditions[0]
        for part in _pieces(nuclide, self._energy, temperature):
            energy = self._energy[part]
            is_cold = temperature <= COLD
            yield (
                part,
                partial(unbroadened, energy=energy)
                if is_cold
                else Doppler(nuclide, energy, *self._conditions),
            )


@lru_cache(maxsize=8)
def _kept_grid(nuclides: tuple[Nuclide, ...], energy: bytes, temperature: float, tolerance: float) -> _Grid:
    return _Grid(nuclides, np.frombuffer(energy), temperature, tolerance, float)


def unbroadened(cold: ColdCrossSections, energy: Floats) -> Floats:
    """The cross sections (b) at 0 K, with the axes that `cold` gives its results. A range excludes its top."""
    if cold.nuclide.limits is None:
        return cold(energy) / energy
    start, stop = energy.searchsorted(cold.nuclide.limits)
    jets = np.zeros((*cold.shape, len(energy)))
    if start < stop:
        jets[..., start:stop] = cold(energy[start:stop]) / energy[start:stop]
    return jets


def _pieces(nuclide: Nuclide, energy: Floats, temperature: float) -> list[slice]:
    """Stretches of the ascending energies, which leave out those that the nuclide's limits keep at zero."""
    width, start, stop = doppler_width(nuclide, temperature), 0, len(energy)
    if nuclide.limits:
        low, high = np.sqrt(nuclide.limits) + np.array([-1, 1]) * _KERNEL_WIDTHS * width
        start, stop = energy.searchsorted([max(low, 0) ** 2 / (1 + 1e-15), high**2 * (1 + 1e-15)]).tolist()
    if stop - start <= _SMALL_GRID:
        return [slice(start, stop)] if start < stop else []
    if temperature <= COLD:
        cuts = list(range(start, stop, _PIECE_POINTS))
    else:
        covered = np.minimum(np.diff(np.sqrt(energy[start:stop])) / width, _KERNEL_WIDTHS).cumsum()
        cuts = (start + covered.searchsorted(np.arange(0, covered[-1] + 1, _PIECE_WIDTHS))).tolist()
    return [slice(*ends) for ends in pairwise([*cuts, stop]) if ends[0] < ends[1]]
