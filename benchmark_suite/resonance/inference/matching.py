"""Which levels of two ladders are the same."""

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder

from .scales import instrument_width

_REACH = 2.0  # a pair lies within this many instrument widths (1σ), widened by the level's own half width
_SIZE_WEIGHT = 0.5  # in ranking pairs, a factor e in gΓn counts as this much of that distance
_LEAST_WIDTH = 1e-12  # eV, which keeps the logarithm finite


def match_levels(data: ResonanceData, known: Ladder, fitted: Ladder) -> NDArray[np.intp]:
    """Rows of indices (known, fitted) of the levels that are the same, whatever their spins and nuclides.

    A pair lies within the level's apparent width. Pairs that are closest in energy and in gΓn go first.

    Args:
        data: the measurements, which set the apparent widths.
        known, fitted: the two ladders.

    >>> from benchmark_suite.resonance import example_case
    >>> known, fitted = Ladder([205, 215], 0, 3, 0.02, 0.06), Ladder([215.1, 220], 0, 4, 0.02, 0.06)
    >>> match_levels(example_case().data, known, fitted).tolist()
    [[1, 0]]
    """
    reach = np.hypot(_REACH * instrument_width(data, np.abs(known.energy)), known.total_width / 2)
    distance = np.abs(known.energy[:, None] - fitted.energy) / reach[:, None]
    known_size, fitted_size = (
        np.log(data.abundance(ladder) * data.spin_weight(ladder) * ladder.neutron_width + _LEAST_WIDTH)
        for ladder in (known, fitted)
    )
    close = np.argwhere(distance <= 1)
    rows, columns = close.T
    cost = distance[rows, columns] + _SIZE_WEIGHT * np.abs(known_size[rows] - fitted_size[columns])
    pairs: dict[int, int] = {}
    for row, column in close[np.argsort(cost)].tolist():
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return np.array(sorted(pairs.items()), dtype=np.intp).reshape(-1, 2)
