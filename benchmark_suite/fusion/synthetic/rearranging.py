"""The same measurement in two orders, for `fitgate hunt`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.study import Case
from benchmark_suite.fusion.files import Conventions, read
from benchmark_suite.fusion.files.exchange import write_case

from .curves import FusionCase

REPEATED = 4  # every so many energies are measured twice


def rearrangements(case: FusionCase) -> dict[str, tuple[FusionCase, FusionCase]]:
    one, other = _with_repeats(case, 1), _with_repeats(case, -1)
    from_files = _through_a_file(one, backwards=False), _through_a_file(one, backwards=True)
    return {"the order of repeated energies": (one, other), "the order of a file's rows": from_files}


def _with_repeats(case: FusionCase, first_above: int) -> FusionCase:
    """Some points become two, on either side of the one, with the same weight together."""
    data = case.data
    counts = 1 + (np.arange(len(data.energy)) % REPEATED == 1)
    points, twice = np.repeat(np.arange(len(counts)), counts), np.repeat(counts == 2, counts)
    side = first_above * twice * np.where(np.diff(points, prepend=-1), 1, -1)
    offset = np.minimum(data.uncertainty, data.cross_section / 2)[points]
    repeated = replace(
        data.subset(points),
        cross_section=data.cross_section[points] + side * offset,
        uncertainty=data.uncertainty[points] * np.sqrt(1 + twice),
    )
    return Case(repeated, replace(case.truth, cross_section=case.truth.cross_section[points]))


def _through_a_file(case: FusionCase, backwards: bool) -> FusionCase:
    with tempfile.TemporaryDirectory() as folder:
        path = write_case(case.data, Path(folder))
        header, *rows = path.read_text(encoding="utf-8").splitlines()
        path.write_text("\n".join([header, *(rows[::-1] if backwards else rows)]), encoding="utf-8")
        data = read(path, Conventions()).measurements[0].data
    # A table holds the points alone, so nothing else is asked of the fitter.
    return Case(data, replace(case.truth, further=None, parameters=None))
