"""Which levels of two ladders are the same."""

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.nuclide import Ladder

from .least_squares import instrument_width


def match_levels(data: ResonanceData, known: Ladder, fitted: Ladder) -> NDArray[np.intp]:
    """Rows of indices (known, fitted) of the levels that are the same, whatever their spins.

    A pair lies within the level's apparent width. Pairs that are closest in energy and in gΓn go first.
    """
    total = known.neutron_width + known.capture_width
    reach = np.hypot(2 * instrument_width(data, np.abs(known.energy)), total / 2)
    distance = np.abs(known.energy[:, None] - fitted.energy) / reach[:, None]
    known_size, fitted_size = (
        np.log(data.nuclide.spin_weight(ladder.j) * ladder.neutron_width + 1e-12)
        for ladder in (known, fitted)
    )
    close = np.argwhere(distance <= 1)
    rows, columns = close.T
    cost = distance[rows, columns] + np.abs(known_size[rows] - fitted_size[columns]) / 2
    pairs: dict[int, int] = {}
    for row, column in close[np.argsort(cost)].tolist():
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return np.array(sorted(pairs.items()), dtype=np.intp).reshape(-1, 2)
