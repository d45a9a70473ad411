"""A fitted ladder beside an evaluation: level by level, and in its averages."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tabulate import tabulate

from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.files.evaluation import is_evaluation, read_evaluation
from benchmark_suite.resonance.files.ladders import read_ladder
from benchmark_suite.resonance.files.par import numbered_groups
from benchmark_suite.resonance.inference.matching import match_levels
from benchmark_suite.resonance.physics.nuclide import Ladder, Nuclide

MAX_LISTED = 30  # levels on the screen; the file has them all


def read_reference(path: Path, data: ResonanceData, notes: list[str]) -> Ladder:
    """The levels of an ENDF-6 file, a .par file or a ladder table, whose reading is added to `notes`."""
    if is_evaluation(path):
        return read_evaluation(path).ladder
    estimate, understood = read_ladder(path, numbered_groups(data))
    notes += [f"{path.name}, {note}" for note in understood]
    return estimate.ladder


def side_by_side(data: ResonanceData, fitted: Ladder, reference: Ladder) -> pd.DataFrame:
    """A row for each level of either ladder in the window, where those that match share one."""
    reference = reference.within(data.window)
    known, found = match_levels(data, reference, fitted).T
    rows = np.arange(len(reference)) + len(fitted)
    rows[known] = found
    ours = _frame(data.nuclide, fitted, np.arange(len(fitted)))
    table = ours.join(_frame(data.nuclide, reference, rows).add_prefix("reference_"), how="outer")
    table["g_neutron_width_ratio"] = table["g_neutron_width_eV"] / table["reference_g_neutron_width_eV"]
    return table.iloc[np.argsort(table["energy_eV"].fillna(table["reference_energy_eV"]).to_numpy())]


def describe(table: pd.DataFrame, name: str) -> Iterator[str]:
    """Lines on a table from `side_by_side`."""
    shift, ratio = (
        (table["energy_eV"] - table["reference_energy_eV"]).dropna(),
        table["g_neutron_width_ratio"],
    )
    known, fitted = table["reference_energy_eV"].count(), table["energy_eV"].count()
    yield f"{len(shift)} of the {known} levels of {name} were found, and {fitted - len(shift)} that it lacks."
    if len(shift):
        yield f"Their median energy shift is {shift.median():+.3f} eV, and their median gΓn ratio {ratio.median():.2f}."
    if 0 < len(table) <= MAX_LISTED:
        shown = table.drop(columns=["l", "reference_l"]) * [1, 1, 1e3, 1, 1, 1e3, 1]
        header = ["E (eV)", "J", "gΓn (meV)", "its E", "its J", "its gΓn", "ratio"]
        formats = (".3f", "g", ".3g", ".3f", "g", ".3g", ".2f")
        yield from tabulate(shown.replace(np.nan, None).to_numpy(), header, floatfmt=formats).splitlines()


def averages(data: ResonanceData, ladder: Ladder) -> str:
    """The observed mean spacing and the strength function Σ gΓn^l / ((2l + 1) ΔE) of each partial wave."""
    nuclide, inside, width = data.nuclide, ladder.within(data.window), np.ptp(data.window)
    # Γn^l = Γn / (√E v_l), with v_l = P_l / P_0.
    barrier = nuclide.penetrability(inside.l, inside.energy) / nuclide.penetrability(
        0 * inside.l, inside.energy
    )
    reduced = nuclide.spin_weight(inside.j) * inside.neutron_width / (np.sqrt(inside.energy) * barrier)
    waves = [
        f"l = {l}: mean spacing {width / np.sum(inside.l == l):.3g} eV, "
        f"strength function {1e4 * reduced[inside.l == l].sum() / ((2 * l + 1) * width):.3g}e-4"
        for l in np.unique(inside.l)
    ]
    return "; ".join([f"{len(inside)} levels", *waves])


def _frame(nuclide: Nuclide, ladder: Ladder, rows: NDArray[np.intp]) -> pd.DataFrame:
    strength = nuclide.spin_weight(ladder.j) * ladder.neutron_width
    return pd.DataFrame(
        {"energy_eV": ladder.energy, "l": ladder.l, "J": ladder.j, "g_neutron_width_eV": strength}, rows
    )
