"""Whole evaluations of real measurements beside ENDF/B-VIII.1: the figures of docs/evaluating.md.

    python -m benchmarks.whole_range OUT [PART...]

It needs $FITGATE_REFERENCE_DATA and `njoy`, and a quiet machine for the times. Fits that OUT holds are not repeated.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmark_suite.resonance import read_evaluation

from .evaluation_files import cross_section_difference, njoy_differences

FITGATE, EXAMPLES = Path(sys.executable).with_name("fitgate"), Path(__file__).parents[1] / "examples"
DATA = Path(os.environ["FITGATE_REFERENCE_DATA"])
TANTALUM = EXAMPLES / "ta181.toml", DATA / "ta181", DATA / "ladders/Ta181-endfb8.1.csv"
GOLD = EXAMPLES / "au197.toml", DATA, DATA / "ladders/Au197-endfb8.1.csv"
WITHHELD, SURE = "transmission-6mm", 0.95
MEASURED_SPINS = {166.5: 4, 175.0: 4, 194.9: 4, 200.1: 3}  # from γ rays: EXFOR 20473


def evaluation(out: Path, source: tuple[Path, Path, Path], window: tuple[float, float]) -> Iterator[str]:
    description, data, reference = source
    yield _fit(description, data, window, out, "--compare", reference)
    folder = out / description.stem
    summary = (folder / "summary.txt").read_text().splitlines()
    yield from (line for line in summary if re.match(r"all |D0 |S0 |\d+ of the |Their ", line))
    checked = _check(description, data, window, out, "all", folder / "evaluation.endf", reference)
    yield "χ² a point by `fitgate check`: ours {}, VIII.1's {}".format(*checked)

    ladder = pd.read_csv(folder / "ladder.csv")
    both = pd.merge_asof(
        pd.read_csv(folder / "comparison.csv").dropna(), ladder, on="energy_eV", direction="nearest"
    )
    sure = both[both.spin_probability > SURE]
    yield f"spins above {SURE}: {len(sure)} of {len(both)}, {(sure.J_x == sure.reference_J).sum()} as in VIII.1"
    for energy, spin in MEASURED_SPINS.items() if source is TANTALUM else ():
        level = ladder.loc[(ladder.energy_eV - energy).abs().idxmin()]
        yield f"  {energy} eV: J = {level.J:g} at {level.spin_probability:.2f}; measured {spin}"

    written = read_evaluation(path := folder / "evaluation.endf")
    differences = njoy_differences(path, written, np.geomspace(*window, 13).round().tolist())
    yield f"NJOY: cross sections within {cross_section_difference(path, written):.1e}, group uncertainties within"
    yield "  " + ", ".join(f"{share:.1%} ({name})" for name, share in differences.items())


def withheld(out: Path, window: tuple[float, float]) -> Iterator[str]:
    description, data, reference = TANTALUM
    head, *measurements = description.read_text().split("[what_if")[0].split("[[measurement]]")
    out.mkdir(parents=True, exist_ok=True)
    for name, wanted in ("seen", False), ("withheld", True):
        own = [each for each in measurements if (WITHHELD in each) == wanted]
        (out / f"{name}.toml").write_text("[[measurement]]".join([head, *own]))
    yield _fit(out / "seen.toml", data, window, out)
    checked = _check(
        out / "withheld.toml", data, window, out, WITHHELD, out / "seen/evaluation.endf", reference
    )
    yield "χ² a point of the withheld transmission: ours {}, VIII.1's {}".format(*checked)


def _fit(description: Path, data: Path, window: tuple[float, float], out: Path, *more: object) -> str:
    if (out / description.stem / "summary.txt").exists():
        return "fitted before"
    command = [
        FITGATE,
        "fit",
        description,
        "--data-dir",
        data,
        "--window",
        *window,
        "--out",
        out,
        "--resume",
        *more,
    ]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, sum(map(_memory, [process, *process.children(recursive=True)])))
        time.sleep(0.5)
    if process.returncode:
        raise RuntimeError(f"the fit of {description} failed")
    return f"{(time.perf_counter() - start) / 60:.1f} minutes, and {peak / 1e9:.2f} GB in all processes"


def _memory(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _check(
    description: Path, data: Path, window: tuple[float, float], out: Path, row: str, *ladders: Path
) -> list[str]:
    command = [
        FITGATE,
        "check",
        description,
        "--data-dir",
        data,
        "--window",
        *window,
        "--out",
        out / "checks",
    ]
    command += [word for ladder in ladders for word in ("--ladder", ladder)]
    printed = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout
    return re.findall(rf"^{row} +\d+ +\S+ +(\S+)", printed, re.MULTILINE)


PARTS = {
    "tantalum": lambda out: evaluation(out, TANTALUM, (150, 2550)),
    "tantalum-tenth": lambda out: evaluation(out, TANTALUM, (150, 390)),
    "withheld-low": lambda out: withheld(out, (150, 500)),
    "withheld-whole": lambda out: withheld(out, (150, 2550)),
    "gold": lambda out: evaluation(out, GOLD, (145, 2000)),
}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        print(f"\n## {part}", flush=True)
        for line in PARTS[part](Path(sys.argv[1], part)):
            print(line, flush=True)
