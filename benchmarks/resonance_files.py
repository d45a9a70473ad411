"""The resonance readers, the feature bank and ARIS."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.resonance import Allowances, Ladder, ResonanceEstimate
from benchmark_suite.resonance.files.evaluation import read_evaluation
from benchmark_suite.resonance.files.ladders import read_estimate, write_ladder
from benchmark_suite.resonance.files.par import write_par
from benchmark_suite.resonance.files.toml.export import write_case
from benchmark_suite.resonance.files.toml.reader import read_description
from benchmark_suite.resonance.synthetic.experiment import Experiment, draw_ladder
from benchmark_suite.resonance.synthetic.studies import SPIN_3, SPIN_4, TANTALUM, WINDOW, rpi_instruments
from reference_impls.resonance import aris, feature_bank

from .timing import Timing, cpu_seconds

SEED = 20_000
WIDE = (202.0, 452.0)
GROUPS = {"one spin group": (SPIN_3,), "two spin groups": (SPIN_3, SPIN_4)}


def measure() -> Iterator[Timing]:
    for label, averages in GROUPS.items():
        usual = Experiment("benchmark", TANTALUM, WINDOW, averages, rpi_instruments())
        wide = replace(usual, window=WIDE, instruments=rpi_instruments(WIDE), allowances=Allowances(margin=6))
        cases = [[usual.generate(np.random.default_rng(SEED + index)).data] for index in range(10)]
        whole = wide.generate(np.random.default_rng(SEED)).data
        for name, fitter in ("feature-bank", feature_bank.fit), ("aris", aris.fit):
            seconds = [_fitting(fitter, items) for items in (cases, [cases[0], [whole]])]
            yield Timing(f"{name}, {label}", seconds[0], seconds[1], note="25 and 250 eV")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = [write_case(data, folder / name) for data, name in ((cases[0][0], "usual"), (whole, "wide"))]
        points = [sum(len(m.value) for m in data.measurements) for data in (cases[0][0], whole)]
        seconds = [_reading(read_description, path) for path in paths]
        yield Timing(
            "Read a description with its twenty and .idc files",
            seconds[0],
            seconds[1],
            note="{} and {} points".format(*points),
        )

        ladders = [
            draw_ladder(TANTALUM, averages, (1, top), np.random.default_rng(SEED)) for top in (2160, 21600)
        ]
        groups = TANTALUM.spin_groups
        formats: dict[str, tuple[Callable[[Ladder, Path], None], Callable[[Path], object]]] = {
            "ladder.par": (
                lambda ladder, path: write_par(ladder, groups, path),
                partial(read_estimate, groups=groups),
            ),
            "ladder.csv": (
                lambda ladder, path: write_ladder(ResonanceEstimate(ladder), path),
                partial(read_estimate, groups=groups),
            ),
            "ladder.endf": (_write_endf, read_evaluation),
        }
        for name, (write, read) in formats.items():
            seconds = []
            for ladder in ladders:
                write(ladder, folder / name)
                seconds.append(_reading(read, folder / name))
            yield Timing(f"Read {name}", seconds[0], seconds[1], note="about 500 and 5,000 levels")


def _fitting(fitter: Callable[..., object], jobs: list[list[Any]]) -> float:
    """The median over the jobs after the first, which warms the caches."""
    return cpu_seconds(
        lambda job: [fitter(data, np.random.default_rng(0)) for data in jobs[job]], len(jobs) - 1
    )


def _reading(read: Callable[[Path], object], path: Path) -> float:
    return cpu_seconds(lambda _: read(path), 3)


def _write_endf(ladder: Ladder, path: Path) -> None:
    """The resonance section alone, in the Reich-Moore format."""
    records = [
        (73181, TANTALUM.awr, 0, 0, 1, 0),
        (73181, 1, 0, 0, 1, 0),
        (0, ladder.energy.max(), 1, 3, 0, 1),
        (TANTALUM.spin, TANTALUM.radius_fm / 10, 0, 0, 1, 0),
        (TANTALUM.awr, 0, 0, 0, 6 * len(ladder), len(ladder)),
        *((energy, j, neutron, capture, 0, 0) for energy, _, j, neutron, capture in ladder.table().T),
    ]
    path.write_text("".join("".join(f"{x:11.5g}" for x in record) + "7328 2151    1\n" for record in records))
