"""Times of flight, and the channels that they are counted in."""

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats, checked
from benchmark_suite.core.errors import InputError

NS_PER_METRE = 72298.3  # √(m_n / 2) at 1 eV, to SAMMY's digits
METRES_PER_MM = 1e-3

# A width in ns; or pairs of an energy (eV) and the width of the channels below it; or None, to read it from the points.
ChannelWidths = float | tuple[tuple[float, float], ...] | None


def flight_time(energy: ArrayLike, flight_path: float) -> Floats:
    """ns, from eV and m."""
    return NS_PER_METRE * flight_path / np.sqrt(energy)


def flight_energy(time: ArrayLike, flight_path: float) -> Floats:
    """eV, from ns and m."""
    return (NS_PER_METRE * flight_path / np.asarray(time)) ** 2


def channel_widths(energy: Floats, flight_path: float, stated: ChannelWidths = None) -> Floats:
    """The width in ns of each point's channel: as stated, or else read from the spacing of the points."""
    if isinstance(stated, tuple):
        tops, widths = np.transpose(stated)
        return widths[np.minimum(tops.searchsorted(energy), len(tops) - 1)]
    if stated is not None or len(energy) < 2:
        return np.full(len(energy), stated or 0.0)
    gaps = np.pad(np.abs(np.diff(flight_time(energy, flight_path))), 2, mode="reflect")
    # Where the width changes, or points are missing, one of a point's two gaps is unlike the next gap out.
    change = np.abs(np.diff(gaps))
    return np.where(change[:-2] <= change[2:], gaps[1:-2], gaps[2:-1])


def checked_channels(channel: ArrayLike | None) -> ChannelWidths:
    """A resolution function's `channel`, in a form that can be hashed."""
    if channel is None:
        return None
    widths = checked("channel", channel, "non-negative")
    if not widths.ndim:
        return float(widths)
    if widths.ndim != 2 or widths.shape[1] != 2 or (np.diff(widths[:, 0]) <= 0).any():
        raise InputError("channel must be a width, or pairs of an ascending energy and the width below it")
    return tuple((top, width) for top, width in widths.tolist())
