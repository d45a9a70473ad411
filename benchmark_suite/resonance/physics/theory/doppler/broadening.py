"""From a nuclide's cross sections at 0 K to those of a free gas.

The kernel is a Gaussian convolution of E σ in √E. Applied to band-limited values, a sum over two or three nodes a
Doppler width is exact, however narrow the resonances. So each energy takes one of three ways:

- that sum (`nodes`), once the poles' `aliases` are taken from the values;
- on a long grid, where E σ is a polynomial across many widths, that polynomial's own convolution (`panels`);
- where E σ ends, plain quadrature (`edges`).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np
from numpy.typing import DTypeLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.nuclide import Nuclide
from benchmark_suite.resonance.physics.theory.cold import ColdCrossSections
from benchmark_suite.resonance.physics.theory.wave import Poles, WaveLevels

from .aliases import Aliases, aliases_and_values
from .edges import beside_edges
from .nodes import Nodes, Piece
from .panels import Panels, Summand

BOLTZMANN = 8.617333262e-5  # eV/K
LOWEST_ENERGY = 1e-5  # eV. Evaluations start here by convention, and are broadened as if they went on to zero
TOLERANCES = 1e-12, 0.1

_PEAK = 100.0  # the tolerance must hold in a wing this far below its peak
# Panels pay from so many nodes on, or from so many energies where they must beat a kept matrix.
_PANELS_FROM_NODES, _PANELS_FROM_ENERGIES = 3000, 15_000
_PANELS_SPAN = 1_000_000  # the most steps that they cover, which bounds their memory


def doppler_width(nuclide: Nuclide, temperature: float) -> float:
    """The β of the kernel exp(-(Δ√E / β)²), in √eV."""
    return float(np.sqrt(BOLTZMANN * temperature / nuclide.awr))


class Doppler:
    """Broadens a nuclide's cross sections to a fixed grid of ascending energies (eV).

    With a `precision` it keeps its kernel as a matrix, which pays over many calls.
    """

    def __init__(
        self,
        nuclide: Nuclide,
        energy: Floats,
        temperature: float,
        tolerance: float,
        precision: DTypeLike | None = None,
    ) -> None:
        if not TOLERANCES[0] <= tolerance <= TOLERANCES[1]:
            raise InputError(
                f"tolerance must be between {TOLERANCES[0]} and {TOLERANCES[1]}, not {tolerance}"
            )
        self._energy, self._precision = energy, precision
        self._lattice = lattice = Nodes(doppler_width(nuclide, temperature), tolerance / _PEAK)
        low, high = nuclide.limits or (0.0, np.inf)
        self._limits = np.array([low if low > LOWEST_ENERGY else 0.0, high])

        # The energies are, in order: too low to feel the range, at its lower edge, inner, at its upper edge, too high.
        position, reach = lattice.position(energy), lattice.half + 1
        bottom, top = lattice.position(self._limits)
        first, start, stop, last = position.searchsorted(
            [bottom - reach, bottom + reach, top - reach, top + reach]
        ).tolist()
        stop = max(start, stop)
        self._inner = slice(start, stop)
        self._edges = [edge for edge in (slice(first, start), slice(stop, last)) if edge.start < edge.stop]
        self._pole_range = lattice.pole_range(
            max(position[0] - reach, bottom), min(position[-1] + reach, top)
        )

        inner = position[self._inner]
        if precision is None:
            is_long = lattice.added(inner).sum() >= _PANELS_FROM_NODES
        else:
            is_long = len(inner) >= _PANELS_FROM_ENERGIES
        self._has_panels = is_long and inner[-1] - inner[0] <= _PANELS_SPAN
        # The hard spheres at the nodes of a single piece, which no ladder changes, for the last radius asked for.
        self._spheres: dict[tuple[float, bool], Floats] = {}

    def __call__(self, cold: ColdCrossSections, polish: bool = False) -> Floats:
        """The cross sections (b), with the axes that `cold` gives its results. `polish` is that of the aliases."""
        poles = [levels.poles(*self._pole_range) for levels in cold.waves]
        if self._inner == slice(0, len(self._energy)):
            return self._inside(cold, poles, polish)
        jets = np.zeros((*cold.shape, len(self._energy)), self._precision)
        if self._inner.start < self._inner.stop:
            jets[..., self._inner] = self._inside(cold, poles, polish)
        if self._edges:
            singular = np.concatenate([[], *(own.energy for own in poles)])
            energies = [self._energy[edge] for edge in self._edges]
            parts = beside_edges(cold, singular, self._lattice, self._limits, energies)
            for edge, part in zip(self._edges, parts, strict=True):
                jets[..., edge] = part
        return jets

    @cached_property
    def _pieces(self) -> list[Piece]:
        return list(self._lattice.pieces(self._energy[self._inner], self._precision))

    def _inside(self, cold: ColdCrossSections, poles: list[Poles], polish: bool) -> Floats:
        """At the inner energies."""
        if self._has_panels and cold.shape[1] == 1:
            return self._on_panels(cold, poles)
        if len(self._pieces) == 1:
            return self._one_piece(cold, poles, polish)
        return self._piece_by_piece(cold, poles, polish, self._pieces, lambda piece: cold(piece.node_energy))

    def _one_piece(self, cold: ColdCrossSections, poles: list[Poles], polish: bool) -> Floats:
        """Eqs. 4 and 5, with one pass over the levels. A fit's window takes this way."""
        (piece,), radius = self._pieces, (cold.swell, cold.layout.varies_radius)
        if radius not in self._spheres:
            self._spheres = {radius: cold.hard_spheres(piece.node_energy)}

        def band_limited(levels: WaveLevels, own: Poles) -> Floats:
            aliases, values = aliases_and_values(
                levels, own, self._lattice.step, cold.shape[0], polish, piece.node_energy
            )
            sums = aliases.at(piece.node_energy, piece.sign)
            return np.subtract(values, sums, out=sums)

        return piece(cold.total(self._spheres[radius], map(band_limited, cold.waves, poles)))

    def _piece_by_piece(
        self,
        cold: ColdCrossSections,
        poles: list[Poles],
        polish: bool,
        pieces: Iterable[Piece],
        at_nodes: Callable[[Piece], Floats],
    ) -> Floats:
        """The same, where each piece needs only the poles near it. `at_nodes` gives E σ at a piece's nodes."""
        aliases = [
            Aliases.of(levels, own, self._lattice.step, cold.shape[0], polish)
            for levels, own in zip(cold.waves, poles, strict=True)
        ]
        parts = []
        for piece in pieces:
            jets, window = at_nodes(piece), self._lattice.pole_range(piece.nodes[0], piece.nodes[-1])
            for levels, of_wave in zip(cold.waves, aliases, strict=True):
                if len((near := of_wave.near(*window)).pole):
                    jets[:, cold.rows(levels)] -= near.at(piece.node_energy, piece.sign)
            parts.append(piece(jets))
        return np.concatenate(parts, axis=-1)

    def _on_panels(self, cold: ColdCrossSections, poles: list[Poles]) -> Floats:
        """The same again, without derivatives, where each wave is evaluated only as finely as it changes."""
        energy, partials = self._energy[self._inner], cold.shape[0]

        def of_wave(levels: WaveLevels, energy: Floats) -> Floats:
            return levels.at(energy, partials)[:, 0]

        summands = [Summand(cold.hard_spheres, np.array(cold.kinks, complex))] + [
            Summand(partial(of_wave, levels), np.concatenate([own.energy, levels.wave.kinks]))
            for levels, own in zip(cold.waves, poles, strict=True)
        ]
        panels = Panels(self._lattice, self._lattice.position(energy), summands, partials)
        smooth, rough = np.flatnonzero(panels.is_smooth), np.flatnonzero(~panels.is_smooth)
        jets = np.empty((partials, 1, len(energy)))
        jets[:, 0, smooth] = panels.convolved() / energy[smooth]
        pieces = self._lattice.pieces(energy[rough], None)
        jets[..., rough] = self._piece_by_piece(
            cold, poles, False, pieces, lambda piece: panels.at(piece.nodes)[:, None]
        )
        return jets
