"""The tables that leave and enter fitgate: a case for an outside program, and a barrier distribution."""

from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import BarrierEstimate, Calibration, FusionData
from benchmark_suite.tables import Presence, Quantity, read_table

from .conventions import MEV, MILLIBARNS

# Each column of barrier.csv after the energy, and the share of the draws below it.
QUANTILES = {"median": 0.5, "lower_68": 0.16, "upper_68": 0.84, "lower_95": 0.025, "upper_95": 0.975}
DRAWS = 201  # every half percent, so that each of the QUANTILES is one of them
TO_PREDICT, CALIBRATIONS, PREDICTED = "predict.csv", "calibrations.csv", "cross_section.csv"
MAX_ESTIMATE_ROWS = 200_000
LARGEST = 1e37  # mb/MeV, so that the draws fit in single precision

PER_MEV = {"mb/MeV": 1.0, "b/MeV": 1e3, "fm2/MeV": 10.0}
ENERGY = Quantity("energy", (r"energ\w*|e|ecm",), MEV, unlike=r"e?lab|laboratory")


def write_columns(path: Path, columns: Mapping[str, ArrayLike], digits: int = 8) -> None:
    np.savetxt(
        path,
        np.column_stack(list(columns.values())),
        f"%.{digits}g",
        ",",
        header=",".join(columns),
        comments="",
    )


def data_columns(data: FusionData) -> dict[str, ArrayLike]:
    """The points, with their errors in energy and their data sets (from 1) where there are such."""
    names = ("E_eff_MeV", "ratio", "dratio") if data.quasi_elastic else ("E_cm_MeV", "sigma_mb", "dsigma_mb")
    columns: dict[str, ArrayLike] = dict(
        zip(names, (data.energy, data.cross_section, data.uncertainty), strict=True)
    )
    if data.energy_uncertainty.any():
        columns["dE_MeV"] = data.energy_uncertainty
    if len(data.calibrations) > 1:
        columns["data_set"] = data.data_set + 1
    return columns


def write_case(data: FusionData, folder: Path) -> Path:
    path = folder / f"{folder.name}.csv"
    write_columns(path, data_columns(data), digits=17)
    if data.predict_at.size:
        write_columns(folder / TO_PREDICT, {"energy_MeV": np.unique(data.predict_at)}, digits=17)
    if shared := [astuple(one) for one in data.calibrations if data.calibrations != (Calibration(),)]:
        normalisation, offset = np.transpose(shared)
        write_columns(
            folder / CALIBRATIONS, {"normalisation_error": normalisation, "energy_offset_error_MeV": offset}
        )
    return path


def write_bands(path: Path, energy: Floats, draws: NDArray[np.floating]) -> None:
    """As barrier.csv and cross_section.csv are."""
    values = np.quantile(draws.astype(float), list(QUANTILES.values()), axis=0)
    write_columns(path, {"energy_MeV": energy, **dict(zip(QUANTILES, values, strict=True))})


def read_estimate(path: Path, data: FusionData) -> BarrierEstimate:
    """A table like barrier.csv, and one like cross_section.csv if that lies beside it.

    Bands become draws that have these quantiles, and are normal piece by piece between and beyond them.
    """
    samples = _draws(_read_bands(path, PER_MEV, data.grid, data.grid_step))
    predicted = path.with_name(PREDICTED)
    if not data.predict_at.size or predicted == path or not predicted.exists():
        return BarrierEstimate(samples)
    logarithms = _read_bands(predicted, MILLIBARNS, data.predict_at, data.grid_step, logarithmic=True)
    return BarrierEstimate(samples, predictions=np.exp(_draws(logarithms)))


def _read_bands(
    path: Path, units: Mapping[str, float], wanted: Floats, leeway: float, logarithmic: bool = False
) -> Floats:
    """The median, with or without the four band edges, in ascending rows at the `wanted` energies (MeV)."""
    bands = {
        name: Quantity(name, (name.replace("_", " "),), units, presence=Presence.OPTIONAL)
        for name in QUANTILES
    }
    bands["median"] = Quantity("median", ("median", "^d$"), units, unlike=r"lower|upper")
    table = read_table(path, (ENERGY, *bands.values()), MAX_ESTIMATE_ROWS)
    table.refuse_failure()
    if not table.lines:
        raise InputError(f"{path}: no rows of numbers")
    names = [name for name in sorted(QUANTILES, key=QUANTILES.__getitem__) if bands[name] in table.columns]
    if len(names) < len(QUANTILES) and (len(names) > 1 or table.unread):
        raise table.error(0, f"the columns must be energy_MeV,{','.join(QUANTILES)}, or the first two alone")
    energy, quantiles = table[ENERGY].values, np.array([table[bands[name]].values for name in names])
    order = energy.argsort()
    if (repeated := np.diff(energy[order]) == 0).any():
        raise table.error(order[repeated.argmax() + 1], "the energy is repeated")
    if energy.min() > wanted.min() + leeway or energy.max() < wanted.max() - leeway:
        spans = f"{energy.min():g}-{energy.max():g} MeV, not the wanted {wanted.min():g}-{wanted.max():g} MeV"
        raise InputError(f"{path}: the energies span {spans}")
    for faulty, cause in (
        (np.diff(quantiles, axis=0) < 0, "the bands are not nested around the median"),
        (np.abs(quantiles) > LARGEST, "a value is too large"),
        ((quantiles <= 0) & logarithmic, "a cross section is not positive"),
    ):
        if faulty.any():
            raise table.error(int(faulty.any(axis=0).argmax()), cause)
    rows = np.log(quantiles) if logarithmic else quantiles
    return np.array([np.interp(wanted, energy[order], values[order]) for values in rows])


def _draws(quantiles: Floats) -> Floats:
    """From a row for each of the QUANTILES in ascending order, linear in the normal deviate z."""
    if (quantiles == quantiles[0]).all():
        return quantiles[:1]
    normal = np.vectorize(NormalDist().inv_cdf)
    given = normal(sorted(QUANTILES.values()))
    # The first and last draw stand for half a step of probability each, and lie in the middle of it.
    end = 1 / (4 * (DRAWS - 1))
    wanted = normal(np.linspace(0, 1, DRAWS).clip(end, 1 - end))
    piece = np.searchsorted(given[1:-1], wanted)  # the outer pieces go on into the tails
    share = (wanted - given[piece]) / np.diff(given)[piece]
    return quantiles[piece] + share[:, None] * np.diff(quantiles, axis=0)[piece]
