"""A fitted ladder beside an evaluation: level by level, and in its averages."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tabulate import tabulate

from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.inference.matching import match_levels
from benchmark_suite.resonance.physics.ladder import Ladder

MAX_LISTED = 30  # levels on the screen; the file has them all


def side_by_side(data: ResonanceData, fitted: Ladder, reference: Ladder) -> pd.DataFrame:
    """A row for each level of either ladder in the window, where those that match share one."""
    reference = reference.within(data.window)
    known, found = match_levels(data, reference, fitted).T
    rows = np.arange(len(reference)) + len(fitted)
    rows[known] = found
    ours = _frame(data, fitted, np.arange(len(fitted)))
    table = ours.join(_frame(data, reference, rows).add_prefix("reference_"), how="outer")
    table["g_neutron_width_ratio"] = table["g_neutron_width_eV"] / table["reference_g_neutron_width_eV"]
    return table.iloc[np.argsort(table["energy_eV"].fillna(table["reference_energy_eV"]).to_numpy())]


def describe(table: pd.DataFrame, name: str) -> Iterator[str]:
    """Lines on a table from `side_by_side`."""
    shift = (table["energy_eV"] - table["reference_energy_eV"]).dropna()
    ratio = table["g_neutron_width_ratio"]
    known, fitted = table["reference_energy_eV"].count(), table["energy_eV"].count()
    yield f"{len(shift)} of the {known} levels of {name} were found, and {fitted - len(shift)} that it lacks."
    if len(shift):
        yield f"Their median energy shift is {shift.median():+.3f} eV, and their median gΓn ratio {ratio.median():.2f}."
    if "nuclide" in table:
        yield f"{(table['nuclide'] == table['reference_nuclide']).sum()} of them are given to the same nuclide."
    if 0 < len(table) <= MAX_LISTED:
        shown = table.drop(columns=["l", "reference_l", "nuclide", "reference_nuclide"], errors="ignore") * [
            1,
            1,
            1e3,
            1,
            1,
            1e3,
            1,
        ]
        header = ["E (eV)", "J", "gΓn (meV)", "its E", "its J", "its gΓn", "ratio"]
        formats = (".3f", "g", ".3g", ".3f", "g", ".3g", ".2f")
        yield from tabulate(shown.replace(np.nan, None).to_numpy(), header, floatfmt=formats).splitlines()


def averages(data: ResonanceData, ladder: Ladder) -> str:
    """The observed mean spacing and the strength function Σ gΓn^l / ((2l + 1) ΔE) of each nuclide's partial waves."""
    inside, width = ladder.within(data.window), np.ptp(data.window)
    # Γn^l = Γn / (√E v_l), with v_l = P_l / P_0.
    barrier = data.penetrability(inside) / data.penetrability(replace(inside, l=0 * inside.l))
    reduced = data.spin_weight(inside) * inside.neutron_width / (np.sqrt(inside.energy) * barrier)
    waves = []
    for place, l in sorted({label[:2] for label in inside.labels()}):
        own = (inside.nuclide == place) & (inside.l == l)
        strength = reduced[own].sum() / ((2 * l + 1) * width)
        waves.append(
            f"{data.prefix(place)}l = {l}: mean spacing {width / own.sum():.3g} eV,"
            f" strength function {1e4 * strength:.3g}e-4"
        )
    return ("\n  " if data.others else "; ").join([f"{len(inside)} levels", *waves])


def _frame(data: ResonanceData, ladder: Ladder, rows: NDArray[np.intp]) -> pd.DataFrame:
    strength = data.spin_weight(ladder) * ladder.neutron_width
    columns = {"energy_eV": ladder.energy, "l": ladder.l, "J": ladder.j, "g_neutron_width_eV": strength}
    return pd.DataFrame(columns | ({"nuclide": ladder.nuclide} if data.others else {}), rows)
