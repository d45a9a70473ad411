"""The penetrability of a Coulomb barrier: Eq. 5 of docs/methods/cross-sections.md."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats

_MAX_ETA = 50.0  # beyond it P < exp(-280), and it is held at that
_DEGREE = 16  # of ln P in each octave of energy, which holds it to 1e-9 below the top of the barrier
# The integral's variable is exp(s). It is below 1e-13 outside these ends, and the step resolves its phase η s.
_STEP = 0.06
_LOG_NODES = np.arange(-30, 4.8, _STEP)


def coulomb_penetrability(
    l: int, rho: float, eta: float, energy: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """P and d(ln P)/dE at these energies (eV) above the threshold, given ρ and η at 1 eV above it."""
    least = (eta / _MAX_ETA) ** 2
    energy = np.where(energy.real < least, least, energy)
    octaves = np.floor(np.log2(energy.real)).astype(int)
    log_value, log_slope = np.empty((2, *energy.shape), energy.dtype)
    for octave in set(octaves.ravel().tolist()):
        inside = octaves == octave
        series, derivative = _octave(l, rho, eta, octave)
        log_value[inside], log_slope[inside] = series(energy[inside]), derivative(energy[inside])
    return np.exp(log_value), log_slope


@lru_cache(maxsize=1024)
def _octave(l: int, rho: float, eta: float, octave: int) -> tuple[Chebyshev, Chebyshev]:
    """ln P as a polynomial, which continues it to complex energies, and its derivative."""

    def exact(energy: Floats) -> Floats:
        return log_penetrability(l, rho * np.sqrt(energy), eta / np.sqrt(energy))

    series = Chebyshev.interpolate(exact, _DEGREE, (2.0**octave, 2.0 ** (octave + 1)))
    return series, series.deriv()


def log_penetrability(l: int, rho: Floats, eta: Floats) -> Floats:
    """ln(ρ / (F² + G²)), from the integral that gives the outgoing wave G + iF."""
    charge, ratio = eta[:, None], np.exp(_LOG_NODES) / (2 * rho[:, None])
    power = (l + 1 + 1j * charge) * _LOG_NODES + (l - 1j * charge) * np.log(1 + 1j * ratio)
    integral = _STEP * np.exp(power - np.exp(_LOG_NODES)).sum(axis=1)
    squared_gamma = np.pi * eta / np.sinh(np.pi * eta) * np.prod(np.arange(1, l + 1) ** 2 + charge**2, axis=1)
    return np.log(rho * squared_gamma) - 2 * np.log(np.abs(integral))
