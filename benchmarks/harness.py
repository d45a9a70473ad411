"""The harness through pytest, the command line and Python: start-up, overhead, scaling, cold and warm."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import psutil

import benchmark_suite
from benchmark_suite.core import registry

from .timing import Timing

CHECKOUT = Path(__file__).resolve().parent.parent
GATE = "pytest --pyargs benchmark_suite -q --gate-seed 4242"
WONG = "fusion/wong-k0.25-de0.5-eta1"

FITTERS = """
import time
from benchmark_suite import declare
from toy_domain import Mean

@declare(version="1")
def cheap(data, rng):
    return Mean(data.values.mean(axis=0), 0.025)

def busy(data, rng):
    end = time.process_time() + 0.25
    while time.process_time() < end:
        pass
    return cheap(data, rng)
"""


def measure() -> Iterator[Timing]:
    """Wall-clock times, so the machine must be quiet."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("fitters.py").write_text(FITTERS)
        Path("test_other.py").write_text("def test_other():\n    assert True\n")
        yield from _start_up()
        yield from _overhead()
        yield from _gates()
        yield from _scale()


def _start_up() -> Iterator[Timing]:
    yield Timing("`fitgate --help`", _best("fitgate --help"))
    yield Timing("`fitgate list`", _best("fitgate list"))
    plugin, without = (_best(f"pytest -q test_other.py {more}", 9) for more in ("", "-p no:fitgate"))
    yield Timing("the plugin, added to an unrelated pytest run", plugin - without, note=f"of {plugin:.2f} s")
    yield Timing("`fitgate run`, one case", _best(f"fitgate run {WONG} --fitter three-point --cases 1"))
    yield Timing("`fitgate show`", _best(f"fitgate show {WONG} --fitter three-point"))
    tune = f"fitgate tune {WONG} --fitter three-point --sweep step=1,2,3 --seed 4242 --cases"
    small, large = (_run(f"{tune} {cases}", cold=True)[0] for cases in (20, 200))
    yield Timing("`fitgate tune`, three settings, 20 cases", small, large)
    small, large = (
        _run(f"fitgate export {WONG} --cases {cases} --out cases{cases}")[0] for cases in (20, 200)
    )
    yield Timing("`fitgate export`, 20 cases", small, large)
    yield Timing("`fitgate fit`, one table", _best("fitgate fit cases20/case-0000/case-0000.csv --out fits"))
    shutil.copytree(CHECKOUT / "reports", "published", ignore=shutil.ignore_patterns("latest"))
    report = _run(f"fitgate report published --baselines {shlex.quote(str(CHECKOUT / 'baselines'))}")[0]
    yield Timing("`fitgate report`, the published report", report)


def _overhead() -> Iterator[Timing]:
    from reference_impls.fusion import three_point

    (study,), domain = registry.studies([WONG]), registry.domain("fusion")

    def bare(cases: int) -> float:
        start = time.perf_counter()
        for index in range(cases):
            case = study.case(4242, index)
            domain.score(case, three_point.fit(case.data, np.random.default_rng(index)))
        return time.perf_counter() - start

    def python(cases: int) -> float:
        start = time.perf_counter()
        benchmark_suite.run(
            WONG, "three-point", cases=cases, seed=4242, workers=1, store=tempfile.mkdtemp(dir=".")
        )
        return time.perf_counter() - start

    def command(cases: int) -> float:
        return _run(f"fitgate run {WONG} --fitter three-point --cases {cases} --workers 1", cold=True)[0]

    def gate(cases: int) -> float:
        selection = f"--gate-study {WONG} --gate-fitter three-point --gate-cases {cases}"
        return _run(f"{GATE} {selection} --gate-accept", cold=True)[0]

    bare(10)
    work = bare(900) / 900
    for name, interface in {"Python": python, "`fitgate run`": command, "pytest": gate}.items():
        small, large = interface(100), interface(1000)
        note = f"the harness adds {1000 * ((large - small) / 900 - work):.1f} ms a case"
        yield Timing(f"100 three-point curves through {name}", small, large, note)


def _gates() -> Iterator[Timing]:
    busy = f"{GATE} --gate-study toy/quiet --gate-fitter fitters:busy --gate-cases 200 --gate-accept"
    one, two = (_run(f"{busy} -n{workers}", cold=True)[0] for workers in (1, 2))
    yield Timing(
        "one gate of 200 CPU-bound fits on two workers", two, note=f"{one / two:.2f} times as fast as one"
    )
    wong = f"{GATE} -n2 --gate-study 'fusion/wong-*' --gate-fitter gp --gate-fitter three-point --gate-tier paper"
    cold, memory = _run(f"{wong} --gate-accept", cold=True)
    yield Timing(
        "1600 curves through `gp` and `three-point`, cold", cold, note=f"largest process {memory:.2f} GB"
    )
    warm = _run(wong)[0]
    yield Timing("the same, warm", warm, note=f"{warm / cold:.2f} of the cold run")


def _scale() -> Iterator[Timing]:
    cheap = f"{GATE} -n2 --gate-study toy/quiet --gate-fitter fitters:cheap --gate-cases"
    runs = []
    for cases in (10_000, 100_000):
        _run(f"{cheap} {cases} --gate-accept", cold=True)
        runs.append((*_run(f"{cheap} {cases}", cold=True), _run(f"{cheap} {cases}")[0]))
    cold, memory, warm = zip(*runs, strict=True)
    yield Timing(
        "10,000 cheap cases run, gated and reported", cold[0], cold[1], f"largest process {memory[1]:.2f} GB"
    )
    yield Timing("the same, warm", warm[0], warm[1])


def _best(command: str, repeats: int = 3) -> float:
    return min(_run(command)[0] for _ in range(repeats))


def _run(command: str, cold: bool = False) -> tuple[float, float]:
    """Seconds, and the GB of the largest process."""
    if cold:
        shutil.rmtree(".fitgate", ignore_errors=True)
    env = os.environ | {"PYTHONPATH": str(CHECKOUT / "tests/toy")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    program, *arguments = shlex.split(command)
    ended = threading.Event()
    with Path("log").open("w") as log, ThreadPoolExecutor() as pool:
        start = time.perf_counter()
        process = subprocess.Popen(
            [Path(sys.executable).with_name(program), *arguments], env=env, stdout=log, stderr=log
        )
        peak = pool.submit(_peak_gb, psutil.Process(process.pid), ended)
        status, seconds = process.wait(), time.perf_counter() - start
        ended.set()
    if status:
        raise RuntimeError(f"{command} failed:\n{Path('log').read_text()}")
    return seconds, peak.result()


def _peak_gb(root: psutil.Process, ended: threading.Event) -> float:
    peak = 0
    while not ended.wait(0.3):
        with suppress(psutil.Error):
            peak = max(
                peak, *(process.memory_info().rss for process in [root, *root.children(recursive=True)])
            )
    return peak / 1e9
