"""Real tables with some points withheld, for `fitgate validate`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Case
from benchmark_suite.fusion.data import MIN_ENERGIES, FusionData, WithheldPoints

from .loading import load

WITHHELD = 4  # neighbouring points
WithheldCase = Case[FusionData, WithheldPoints]


def withhold(path: Path, options: Mapping[str, Any]) -> dict[str, WithheldCase]:
    """The splits of all tables of a file that can be fitted, by label."""
    reading = load(path, options)
    cases = {
        f"{table.provenance.label} {place}".strip(): case
        for table in reading.measurements
        for place, case in splits(table.data)
    }
    if cases:
        return cases
    if reading.faults:
        raise InputError("\n".join(fault.message for fault in reading.faults))
    if reading.measurements:
        raise InputError(f"{path}: too few points to withhold {WITHHELD} and fit {MIN_ENERGIES}")
    raise InputError(f"{path}: {reading.why_empty(options.get('subentry'))}")


def splits(data: FusionData) -> Iterator[tuple[str, WithheldCase]]:
    """Without the middle, the lowest and the highest points, wherever the rest can be fitted."""
    count = len(data.energy)
    if count < MIN_ENERGIES + WITHHELD:
        return
    for place, first in (("middle", (count - WITHHELD) // 2), ("lowest", 0), ("highest", count - WITHHELD)):
        hidden = np.isin(np.arange(count), first + np.arange(WITHHELD))
        try:
            rest = replace(data.subset(~hidden), predict_at=data.energy[hidden])
        except ValueError:  # too few different energies, or too narrow a range
            continue
        yield place, Case(rest, WithheldPoints(data.cross_section[hidden], data.uncertainty[hidden]))
