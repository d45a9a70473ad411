"""The reader of tables: its time in rows and in comment lines, and how soon it refuses a huge file."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmark_suite.fusion.files import Conventions, read
from benchmark_suite.resonance.files.points import read_points
from benchmark_suite.tables.exfor import read_subentries

from .timing import Timing, cpu_seconds

HUGE_BYTES = 144_000_000
ROWS, COMMENTS = 10_000, 8_000
CURVE = "".join(f"{50 + step},{2.0**step},{2.0**step / 20}\n" for step in range(10))
HEADER = "E_cm_MeV,sigma_mb,dsigma_mb\n"
DESCRIPTION = """\
window = [100, 200]
nuclide = { awr = 179.4, spin = 3.5, radius_fm = 8 }
spin_group = [{ l = 0, j = 3, spacing = 9, reduced_neutron_width = 0.4, capture_width = 0.06 }]
resolution.gaussian.r = { flight_path = 100 }
measurement = [{ kind = "transmission", file = "huge.csv", thickness = 0.005, resolution = "r" }]
"""


def measure() -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from _refusals(folder)
        path = folder / "table.txt"
        rows = {
            "a CSV": "{:.4f},0.9635,0.0123\n",
            "a twenty file": "{:20.10f}        0.9635000000        0.0123000000\n",
            "a table of 0.96 ± 0.01": "{:.4f}  0.9635 ± 0.0123\n",
        }
        for name, row in rows.items():
            seconds = _at_two_sizes(path, row, ROWS, lambda path: read_points(path))
            note = "10,000 and 100,000 rows"
            if name == "a CSV":
                note += f"; {seconds[1] / cpu_seconds(lambda _: np.loadtxt(path, delimiter=',')):.0f} times np.loadtxt"
            yield Timing(f"Read {name}", *seconds, note=note)
        comment = "# run {:.0f}: the energy is 80 MeV, and the errors are statistical\n"
        for name, before, after in ("above", "", HEADER + CURVE), ("among", HEADER + CURVE, "60,1024,50\n"):
            seconds = _at_two_sizes(
                path, comment, COMMENTS, lambda path: read(path, Conventions()), before, after
            )
            yield Timing(
                f"Read comments {name} the rows", *seconds, note="8,000 and 80,000 lines, all different"
            )
        seconds = _at_two_sizes(
            path,
            "{:<11.4f}9.6350E-01 1.2300E-02\n",
            ROWS,
            lambda path: list(read_subentries(path, path.read_text())),
            "SUBENT        Z0001002\nDATA                 3\n"
            "EN         DATA       ERR-S\nEV         NO-DIM     NO-DIM\n",
            "ENDDATA\nENDSUBENT\n",
        )
        yield Timing("Read an EXFOR table", *seconds, note="10,000 and 100,000 rows")


def _at_two_sizes(
    path: Path, line: str, count: int, reader: Callable[[Path], object], before: str = "", after: str = ""
) -> tuple[float, float]:
    """For a file with `count` and with ten times as many of the line, each with a number of its own."""
    seconds = []
    for size in count, 10 * count:
        path.write_text(before + "".join(map(line.format, range(1, size + 1))) + after, encoding="utf-8")
        seconds.append(cpu_seconds(lambda _: reader(path), 3))
    return seconds[0], seconds[1]


def _refusals(folder: Path) -> Iterator[Timing]:
    """Through the command, start-up included. A file just below the limit in bytes must be read to be refused."""
    (folder / "huge.toml").write_text(DESCRIPTION)
    row = "56.0,0.0144,0.003\n"
    for what, name, size in (
        ("fusion table", "huge.csv", HUGE_BYTES),
        ("table of points", "huge.toml", HUGE_BYTES),
        ("fusion table", "huge.csv", 20_000_000),
        ("table of points", "huge.toml", 59_000_000),
    ):
        with (folder / "huge.csv").open("w") as file:
            file.writelines(row * 1000 for _ in range(size // len(row) // 1000))
        seconds, usage = _refusing(folder / name)
        note = f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU time, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"
        yield Timing(
            f"`fitgate fit` refuses a {what} of {size // 10**6} MB",
            seconds,
            note=note,
        )


def _refusing(path: Path) -> tuple[float, resource.struct_rusage]:
    """Wall-clock seconds, and what the process used."""
    command = [
        str(Path(sys.executable).with_name("fitgate")),
        "fit",
        str(path),
        "--out",
        str(path.parent / "out"),
    ]
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read() if process.stderr else ""
        usage = os.wait4(process.pid, 0)[2]
    if "the limit of" not in message:
        raise RuntimeError(f"{path} was not refused for its size: {message}")
    return time.perf_counter() - start, usage
