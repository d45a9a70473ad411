"""Fusion: each fitter, generator, score and reader, on curves of 0.5 MeV steps and of ten times the points."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmark_suite.core.study import Dataset, stream
from benchmark_suite.fusion import BarrierEstimate, FusionData
from benchmark_suite.fusion.domain import DOMAIN
from benchmark_suite.fusion.files import Conventions, read
from benchmark_suite.fusion.synthetic.curves import (
    PRECISE,
    CcfullCurves,
    CoupledCurves,
    FusionCase,
    RealisticCurves,
    WongCurves,
)
from benchmark_suite.fusion.synthetic.truths import Coupling
from reference_impls.fusion import autobnn, barrier_bayes, gp, three_point

from .timing import Timing, cpu_seconds

SCANS = (PRECISE, replace(PRECISE, step=PRECISE.step / 10))
Fitter = Callable[[FusionData, np.random.Generator], BarrierEstimate]


def measure() -> Iterator[Timing]:
    yield from _generators()
    sizes = [
        [_generate(CoupledCurves("benchmark", Coupling.MIXED, scan), index) for index in range(4)]
        for scan in SCANS
    ]

    def both(work: Callable[[FusionCase], object]) -> tuple[float, float]:
        usual, tenfold = (cpu_seconds(partial(lambda cases, i: work(cases[i]), cases), 3) for cases in sizes)
        return usual, tenfold

    fitters: dict[str, Fitter] = {
        "three-point": three_point.fit,
        "gp": gp.fit,
        "barrier-bayes": barrier_bayes.fit,
    }
    for name, fit in fitters.items():
        yield Timing(f"{name}, a curve", *both(partial(_fit, fit)))
    yield _autobnn(sizes[0])

    estimates = {id(case): _fit(three_point.fit, case) for cases in sizes for case in cases}
    yield Timing(
        "fusion scores, a curve", *both(lambda case: DOMAIN.score(case, replace(estimates[id(case)])))
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, write in (("a table", DOMAIN.write_case), ("an EXFOR entry", _write_exfor)):
            paths = [(write(cases[0].data, Path(tempfile.mkdtemp(dir=folder)))) for cases in sizes]
            usual, tenfold = (
                cpu_seconds(partial(lambda p, _: read(p, Conventions()), path)) for path in paths
            )
            yield Timing(f"reading {name}", usual, tenfold)


def _generate(dataset: Dataset, index: int) -> FusionCase:
    return dataset.generate(stream("benchmark", index))


def _fit(fit: Fitter, case: FusionCase) -> BarrierEstimate:
    return fit(case.data, stream("benchmark"))


def _generators() -> Iterator[Timing]:
    kinds: dict[str, list[Dataset]] = {
        "Wong": [WongCurves("", scan) for scan in SCANS],
        "coupled": [CoupledCurves("", Coupling.MIXED, scan) for scan in SCANS],
        "CCFULL": [CcfullCurves("", scan) for scan in SCANS],
        "realistic": [RealisticCurves("")],
    }
    for kind, datasets in kinds.items():
        usual, *tenfold = (cpu_seconds(partial(_generate, dataset)) for dataset in datasets)
        yield Timing(f"generating a {kind} curve", usual, tenfold[0] if tenfold else None)


def _autobnn(cases: list[FusionCase]) -> Timing:
    seconds = []
    for case in cases[:2]:
        start = time.process_time()
        r_hat = _fit(autobnn.fit, case).diagnostics["r_hat_90"]
        seconds.append(time.process_time() - start)
    note = f"R-hat at most {r_hat:.2f} over 90% of the grid; {seconds[0] - seconds[1]:.0f} s more to compile"
    return Timing("autobnn, a curve", seconds[1], note=f"{note}; ten times the points is beyond its limit")


def _write_exfor(data: FusionData, folder: Path) -> Path:
    rows = [
        "".join(f"{x:11.4E}" for x in row)
        for row in zip(data.energy, data.cross_section, data.uncertainty, strict=True)
    ]
    head = [
        "SUBENT        Z0001002",
        "BIB",
        "REACTION   (82-PB-208(8-O-16,FUS),,SIG)",
        "ENDBIB",
        "DATA                 3",
    ]
    columns = ["EN-CM      DATA       ERR-S", "MEV        MB         MB"]
    path = folder / "entry.x4"
    path.write_text("\n".join([*head, *columns, *rows, "ENDDATA", "ENDSUBENT"]))
    return path
