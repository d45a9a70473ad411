"""A user's file as tables that are ready to fit: read, checked against physics, and cut to what barriers describe."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import validate
from benchmark_suite.fusion.data import MIN_ENERGIES
from benchmark_suite.fusion.files import read
from benchmark_suite.fusion.files.conventions import Conventions
from benchmark_suite.fusion.files.description import read_description
from benchmark_suite.fusion.files.reading import ExcitationFunction, Product, Reading, Refusal
from benchmark_suite.fusion.inference.stall import LEAST_AREA, end_of_rise
from benchmark_suite.measured.description import check_options, is_description

from .plausibility import checked_against_physics


def load(path: Path, options: Mapping[str, Any]) -> Reading:
    """Tables that physics refuses join the reading's faults. `options` are those of `fitgate fit`."""
    conventions: Conventions
    if is_description(path):
        check_options(path, options, ["data_dir"], "a fusion TOML file, which holds its own settings")
        conventions, reading = read_description(path, options.get("data_dir"))
        reading.measurements = [
            replace(table, name=path.stem + table.name.removeprefix(conventions.file.stem))
            for table in reading.measurements
        ]
    else:
        check_options(path, options, Conventions.model_fields, "an excitation function")
        given = {name: value for name, value in options.items() if name != "workers"}
        conventions = validate(Conventions, given, "options")
        reading = read(path, conventions)
    if conventions.as_given:
        return reading
    tables, reading.measurements = reading.measurements, []
    for table in tables:
        try:
            reading.measurements.append(_rising_part(checked_against_physics(table)))
        except InputError as fault:
            reading.faults.append(Refusal(table.provenance, str(fault)))
    return reading


def _rising_part(table: ExcitationFunction) -> ExcitationFunction:
    """The table up to where it stalls, with a note if it does. InputError if too little comes before that."""
    data = table.data
    if data.quasi_elastic or (top := end_of_rise(data)) is None:
        return table
    kept = data.energy <= data.energy[top]
    light = data.cross_section[top] > LEAST_AREA / 2 and table.provenance.product is Product.FUSION
    cause = (
        "angular momentum limits fusion" if light else "residues or incomplete fusion are only a part of it"
    )
    finding = f"σ stops rising at {data.energy[top]:.1f} MeV, as it does where {cause}"
    try:
        rising = replace(data.subset(kept), partial=True)
    except ValueError:
        hint = "; for quasi-elastic ratios give --angle" if data.cross_section.max() < 2 and not top else ""
        raise InputError(
            f"{table.provenance}: {finding}. Barriers describe only the rise, which has too few points:"
            f" {kept.sum()}, where a fit needs {MIN_ENERGIES}{hint}"
        ) from None
    note = f"{finding}. Barriers describe only the rise, so the {np.sum(~kept)} points above are left out"
    return replace(table, data=rising, cautions=[*table.cautions, note])
