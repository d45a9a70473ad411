"""The tables that leave and enter fitgate: a case for an outside program, and a barrier distribution."""

from collections.abc import Mapping
from pathlib import Path
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import GRID_STEP, BarrierEstimate, FusionData
from benchmark_suite.tables import Presence, Quantity, read_table

from .reading import MEV

# Each column of barrier.csv after the energy, and the share of the draws below it.
QUANTILES = {"median": 0.5, "lower_68": 0.16, "upper_68": 0.84, "lower_95": 0.025, "upper_95": 0.975}
DRAWS = 201  # every half percent, so that each of the QUANTILES is one of them
MAX_ESTIMATE_ROWS = 200_000
LARGEST = 1e37  # mb/MeV, so that the draws fit in single precision

_PER_MEV = {"mb/MeV": 1.0, "b/MeV": 1e3, "fm2/MeV": 10.0}
ENERGY = Quantity("energy", (r"energ\w*|e|ecm",), MEV, unlike=r"e?lab|laboratory")
_BANDS = {
    name: Quantity(name, (name.replace("_", " "),), _PER_MEV, presence=Presence.OPTIONAL)
    for name in QUANTILES
} | {"median": Quantity("median", ("median", "^d$"), _PER_MEV, unlike=r"lower|upper")}


def write_columns(path: Path, columns: Mapping[str, ArrayLike], digits: int = 8) -> None:
    np.savetxt(
        path,
        np.column_stack(list(columns.values())),
        f"%.{digits}g",
        ",",
        header=",".join(columns),
        comments="",
    )


def data_columns(data: FusionData) -> dict[str, Floats]:
    return {"E_cm_MeV": data.energy, "sigma_mb": data.cross_section, "dsigma_mb": data.uncertainty}


def write_case(data: FusionData, folder: Path) -> Path:
    path = folder / f"{folder.name}.csv"
    write_columns(path, data_columns(data), digits=17)
    return path


def write_estimate(path: Path, data: FusionData, estimate: BarrierEstimate) -> None:
    values = [estimate.median, *estimate.band(68), *estimate.band(95)]
    write_columns(path, {"energy_MeV": data.grid, **dict(zip(QUANTILES, values, strict=True))})


def read_estimate(path: Path, data: FusionData) -> BarrierEstimate:
    """Energy and median, with or without the four band edges, at any energies that span the grid.

    Bands become draws that have these quantiles, and are normal piece by piece between and beyond them.
    """
    table, grid = read_table(path, (ENERGY, *_BANDS.values()), MAX_ESTIMATE_ROWS), data.grid
    table.refuse_failure()
    if not table.lines:
        raise InputError(f"{path}: no rows of numbers")
    names = [name for name in sorted(QUANTILES, key=QUANTILES.__getitem__) if _BANDS[name] in table.columns]
    if len(names) < len(QUANTILES) and (len(names) > 1 or table.unread):
        raise table.error(0, f"the columns must be energy_MeV,{','.join(QUANTILES)}, or the first two alone")
    energy, quantiles = table[ENERGY].values, [table[_BANDS[name]].values for name in names]
    order = energy.argsort()
    if (repeated := np.diff(energy[order]) == 0).any():
        raise table.error(order[repeated.argmax() + 1], "the energy is repeated")
    if energy.min() > grid[0] + GRID_STEP or energy.max() < grid[-1] - GRID_STEP:
        spans = f"{energy.min():g}-{energy.max():g} MeV, not the data's {grid[0]:g}-{grid[-1]:g} MeV"
        raise InputError(f"{path}: the energies span {spans}")
    if (crossed := (np.diff(quantiles, axis=0) < 0).any(axis=0)).any():
        raise table.error(int(crossed.argmax()), "the bands are not nested around the median")
    if (huge := (np.abs(quantiles) > LARGEST).any(axis=0)).any():
        raise table.error(int(huge.argmax()), "a value is too large")
    on_grid = np.array([np.interp(grid, energy[order], values[order]) for values in quantiles])
    if (on_grid == on_grid[0]).all():
        return BarrierEstimate(on_grid[:1])
    return BarrierEstimate(_draws(on_grid))


def _draws(quantiles: Floats) -> Floats:
    """From a row for each of the QUANTILES in ascending order, linear in the normal deviate z."""
    normal = np.vectorize(NormalDist().inv_cdf)
    given = normal(sorted(QUANTILES.values()))
    # The first and last draw stand for half a step of probability each, and lie in the middle of it.
    end = 1 / (4 * (DRAWS - 1))
    wanted = normal(np.linspace(0, 1, DRAWS).clip(end, 1 - end))
    piece = np.searchsorted(given[1:-1], wanted)  # the outer pieces go on into the tails
    share = (wanted - given[piece]) / np.diff(given)[piece]
    return quantiles[piece] + share[:, None] * np.diff(quantiles, axis=0)[piece]
