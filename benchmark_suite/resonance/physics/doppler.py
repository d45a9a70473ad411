"""Cross sections at any temperature, by the exact free-gas kernel.

That kernel is a plain Gaussian convolution of E σ in √E, if E σ is continued to negative √E as an odd
function. Applied to band-limited values, a sum over two or three nodes a Doppler width is exact.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from benchmark_suite.core.checks import Floats, checked
from benchmark_suite.core.errors import InputError

from .banded import Band
from .nuclide import Ladder, Nuclide
from .reich_moore import RMatrix

BOLTZMANN = 8.617333262e-5  # eV/K
MAX_ENERGIES = 1_000_000
_PIECE = 320  # nodes evaluated at once, which bounds memory and keeps far poles out of the sums
_PIECE_POINTS = 20_000
_COLD = 1e-9  # K; below this the lattice would be finer than floating-point numbers


@dataclass(frozen=True, eq=False)
class CrossSections:
    """In barns."""

    total: Floats
    elastic: Floats
    capture: Floats


def cross_sections(
    nuclide: Nuclide, ladder: Ladder, energy: ArrayLike, temperature: float = 300.0, tolerance: float = 1e-6
) -> CrossSections:
    """Cross sections at laboratory energies (eV) in any order, to a relative `tolerance`. Temperature in K."""
    energy = checked("energy", energy, "positive")
    temperature = float(checked("temperature", temperature, "non-negative", ()))
    if energy.size > MAX_ENERGIES:
        raise InputError(f"energy can hold {MAX_ENERGIES:,} points, not {energy.size:,}")
    r_matrix, flat = RMatrix(nuclide, ladder), energy.ravel()
    if temperature > _COLD and flat.size:
        inverse, doppler = _sorted_doppler(nuclide, flat.tobytes(), temperature, tolerance)
        values = doppler(r_matrix)[:, 0].take(inverse, axis=1)
    else:
        pieces = np.array_split(flat, 1 + flat.size // _PIECE)
        values = np.hstack([r_matrix.cold(piece)[:, 0] for piece in pieces]) / flat
    total, capture = values.reshape(2, *energy.shape)
    return CrossSections(total, total - capture, capture)


def doppler_width(nuclide: Nuclide, temperature: float) -> float:
    """The β of the kernel exp(-(Δ√E / β)²), in √eV."""
    return float(np.sqrt(BOLTZMANN * temperature / nuclide.awr))


class Doppler:
    """Broadens to a fixed grid of ascending energies."""

    def __init__(
        self,
        nuclide: Nuclide,
        energy: Floats,
        temperature: float,
        tolerance: float,
        precision: DTypeLike = float,
    ) -> None:
        if not 1e-12 <= tolerance <= 0.1:
            raise InputError(f"tolerance must be between 1e-12 and 0.1, not {tolerance}")
        # The kernel is cut alike in √E and in frequency. Peaks stand far above their wings, hence the 100.
        reach, width = np.sqrt(np.log(100 / tolerance)), doppler_width(nuclide, temperature)
        root = np.sqrt(energy) / width
        self._pieces = []
        # The odd continuation has a kink at zero, which takes closer nodes.
        slow = int(np.searchsorted(root, reach))
        for part, step in (root[:slow], 0.05), (root[slow:], np.pi / (2 * reach)):
            half = int(reach / step) + 1
            centre = np.rint(part / step).astype(np.intp)
            cost = np.diff(centre, prepend=centre[:1]).clip(max=2 * half + 1).cumsum() // _PIECE
            cost += np.arange(len(part)) // _PIECE_POINTS
            for start, stop in pairwise([*np.unique(cost, return_index=True)[1], len(part)]):
                stencil = centre[start:stop] + np.arange(-half, half + 1)[:, None]
                nodes, x = np.unique(stencil), part[start:stop]
                weights = np.sign(stencil) * np.exp(-((stencil * step - x) ** 2))
                weights *= step / np.sqrt(np.pi) / (x * width) ** 2
                self._pieces.append(
                    (
                        nodes,
                        step * width,
                        Band(np.searchsorted(nodes, stencil)).weighted(weights.astype(precision)),
                    )
                )

    def __call__(self, r_matrix: RMatrix) -> Floats:
        """Jets of the total and capture cross sections (b)."""
        pieces = [kernel(r_matrix.band_limited(nodes, step)) for nodes, step, kernel in self._pieces]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=-1)


@lru_cache(maxsize=4)
def _sorted_doppler(
    nuclide: Nuclide, energy: bytes, temperature: float, tolerance: float
) -> tuple[np.ndarray, Doppler]:
    ascending, inverse = np.unique(np.frombuffer(energy), return_inverse=True)
    return inverse, Doppler(nuclide, ascending, temperature, tolerance)
