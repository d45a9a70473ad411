"""The tables that leave and enter fitgate: a case for an outside program, and a barrier distribution."""

from collections.abc import Mapping
from pathlib import Path
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import GRID_STEP, Array, BarrierEstimate, FusionData
from benchmark_suite.tables.table import NumberTable, read_table

# Each column of barrier.csv after the energy, and the share of the draws below it.
QUANTILES = {"median": 0.5, "lower_68": 0.16, "upper_68": 0.84, "lower_95": 0.025, "upper_95": 0.975}
DRAWS = 201  # every half percent, so that each of the QUANTILES is one of them


def write_columns(path: Path, columns: Mapping[str, ArrayLike], digits: int = 8) -> None:
    np.savetxt(
        path,
        np.column_stack(list(columns.values())),
        f"%.{digits}g",
        ",",
        header=",".join(columns),
        comments="",
    )


def data_columns(data: FusionData) -> dict[str, Array]:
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

    Bands become draws that have these quantiles, and in between are normal piece by piece.
    """
    table, grid = read_table(path), data.grid
    energy, *quantiles = (table.column(column) for column in _columns(table))
    order = energy.argsort()
    if (repeated := np.diff(energy[order]) == 0).any():
        raise table.error(order[repeated.argmax() + 1], "the energy is repeated")
    if energy.min() > grid[0] + GRID_STEP or energy.max() < grid[-1] - GRID_STEP:
        spans = f"{energy.min():g}-{energy.max():g} MeV, not the data's {grid[0]:g}-{grid[-1]:g} MeV"
        raise InputError(f"{path}: the energies span {spans}")
    if (crossed := (np.diff(quantiles, axis=0) < 0).any(axis=0)).any():
        raise table.error(int(crossed.argmax()), "the bands are not nested around the median")
    on_grid = np.array([np.interp(grid, energy[order], values[order]) for values in quantiles])
    if (on_grid == on_grid[0]).all():
        return BarrierEstimate(on_grid[:1])
    normal = np.vectorize(NormalDist().inv_cdf)
    wanted, given = normal(np.linspace(0, 1, DRAWS).clip(0.025, 0.975)), normal(sorted(QUANTILES.values()))
    return BarrierEstimate(np.array([np.interp(wanted, given, values) for values in on_grid.T]).T)


def _columns(table: NumberTable) -> list[int]:
    """The energy's, and then the quantiles' in ascending order."""
    names = [name.lower().replace(" ", "_") for name in table.header] or ["energy_mev", *QUANTILES]
    ascending = sorted(QUANTILES, key=QUANTILES.__getitem__)
    energy = [i for i, name in enumerate(names) if name == "e" or name.startswith(("energy", "e_"))]
    if len(energy) == 1 and set(QUANTILES) <= set(names[: table.width]):
        return [*energy, *map(names.index, ascending)]
    if table.width == 2:
        return [1, 0] if names[0] == "median" else [0, 1]
    raise table.error(0, f"the columns must be energy_MeV,{','.join(QUANTILES)}, or the first two alone")
