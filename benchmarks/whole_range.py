"""Whole evaluations of real measurements beside ENDF/B-VIII.1: the figures of docs/evaluating.md.

    python -m benchmarks.whole_range OUT [PART...]

It needs $FITGATE_REFERENCE_DATA and `njoy`, and a quiet machine for the times. Fits that OUT holds are not repeated.
For one core, run it under `taskset -c 0`.
"""

import os
import re
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import tomli_w

from benchmark_suite.resonance import read_evaluation

from .evaluation_files import cross_section_difference, njoy_differences

FITGATE, EXAMPLES = Path(sys.executable).with_name("fitgate"), Path(__file__).parents[1] / "examples"
DATA = Path(os.environ["FITGATE_REFERENCE_DATA"])
WITHHELD, SURE = "transmission-6mm", 0.95
# The resolution at 100 m as it comes with the data.
DELIVERED = {
    "moderator": [5.6822, -0.54425, 0.07733],
    "detector": {
        "duration": [166.87839, -28.7093, 1.26069],
        "decay": [0.257458, -0.06871, 0.004915],
        "height": 6,
    },
}

Window = tuple[float, float]


class Source(NamedTuple):
    """A description, the folder of its data, VIII.1's levels, and the J that γ rays show at some energies (eV)."""

    description: Path
    data: Path
    reference: Path
    spins: dict[float, int]


TANTALUM = Source(
    EXAMPLES / "ta181.toml",
    DATA / "ta181",
    DATA / "ladders/Ta181-endfb8.1.csv",
    {166.5: 4, 175.0: 4, 194.9: 4, 200.1: 3},  # EXFOR 20473
)
GOLD = Source(EXAMPLES / "au197.toml", DATA, DATA / "ladders/Au197-endfb8.1.csv", {})


def evaluation(out: Path, source: Source, window: Window) -> Iterator[str]:
    yield _fit(source, window, out)
    folder = out / source.description.stem
    summary = (folder / "summary.txt").read_text().splitlines()
    yield from (line for line in summary if re.match(r"all |D0 |S0 |\d+ of the |Their ", line))
    path = folder / "evaluation.endf"
    checked = _check(source, window, out, path, folder / "ladder.par", source.reference)
    yield "χ² a point by `fitgate check`: {} for our ENDF-6 file, {} for our .par, {} for VIII.1".format(
        *checked
    )

    ladder = pd.read_csv(folder / "ladder.csv")
    matched = pd.read_csv(folder / "comparison.csv").dropna()
    both = pd.merge_asof(matched, ladder.drop(columns="J"), on="energy_eV", direction="nearest")
    for least in SURE, 0.8:
        sure = both[both.spin_probability > least]
        yield f"spins above {least}: {len(sure)} of {len(both)}, {(sure.reference_J == sure.J).sum()} as in VIII.1"
    for energy, spin in source.spins.items():
        level = ladder.loc[(ladder.energy_eV - energy).abs().idxmin()]
        yield f"  {energy} eV: J = {level.J:g} at {level.spin_probability:.2f}; measured {spin}"

    written = read_evaluation(path)
    differences = njoy_differences(path, written, np.geomspace(*window, 13).round().tolist())
    yield f"NJOY: cross sections within {cross_section_difference(path, written):.1e}, group uncertainties within"
    yield "  " + ", ".join(f"{share:.1%} ({name})" for name, share in differences.items())


def withheld(out: Path, window: Window) -> Iterator[str]:
    """The example's resolution was fitted with our levels, so both are also checked with the measurers' own."""
    whole = tomllib.loads(TANTALUM.description.read_text())
    del whole["what_if"]
    (thick,) = (each for each in whole["measurement"] if each["name"] == WITHHELD)
    seen = _described(out / "seen.toml", whole, measurement=[m for m in whole["measurement"] if m != thick])
    yield _fit(seen, window, out)

    fitted = _described(out / "fitted.toml", whole, measurement=[thick])
    resolution = {"orr": {"100m": whole["resolution"]["orr"]["100m"] | DELIVERED}}
    plain = {key: value for key, value in thick.items() if key != "corrections"}
    delivered = _described(
        out / "delivered.toml", whole, measurement=[plain], resolution=resolution, allowances={}
    )
    for source, label in (
        (fitted, "the example's resolution"),
        (delivered, "the measurers', and all flaws free"),
    ):
        checked = _check(source, window, out, out / "seen/evaluation.endf", source.reference)
        yield "χ² a point of the withheld transmission, with {}: ours {}, VIII.1's {}".format(label, *checked)


def _described(path: Path, description: dict[str, object], **changes: object) -> Source:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomli_w.dumps(description | changes))
    return TANTALUM._replace(description=path)


def _command(name: str, source: Source, window: Window, out: Path) -> list[str]:
    words = FITGATE, name, source.description, "--data-dir", source.data, "--window", *window, "--out", out
    return list(map(str, words))


def _fit(source: Source, window: Window, out: Path) -> str:
    if (out / source.description.stem / "summary.txt").exists():
        return "fitted before"
    command = [*_command("fit", source, window, out), "--compare", str(source.reference)]
    start, peak, seconds = time.perf_counter(), 0, dict[int, float]()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        memory = 0
        with suppress(psutil.NoSuchProcess):
            for each in process, *process.children(recursive=True):
                memory += each.memory_info().rss
                seconds[each.pid] = sum(each.cpu_times()[:2])
        peak = max(peak, memory)
        time.sleep(0.5)
    if process.returncode:
        raise RuntimeError(f"the fit of {source.description} failed")
    minutes, cpu = (time.perf_counter() - start) / 60, sum(seconds.values()) / 60
    return f"{minutes:.1f} minutes, {cpu:.1f} CPU-minutes, and {peak / 1e9:.2f} GB in all processes"


def _check(source: Source, window: Window, out: Path, *ladders: Path) -> list[str]:
    """The χ² a point of each, over all measurements."""
    command = _command("check", source, window, out / "checks")
    command += [str(word) for ladder in ladders for word in ("--ladder", ladder)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    rows = re.findall(r"^all +(\d+) +(\S+)", printed, re.MULTILINE)
    return [f"{float(chi2) / int(points):.3f}" for points, chi2 in rows]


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
