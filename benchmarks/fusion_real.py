"""Fusion fitters on real tables, and the reliability of peaks: the figures of docs/validation.md.

    python -m benchmarks.fusion_real FOLDER [--parts PART...] [--rivals FITTER...]

FOLDER holds EXFOR entries. Those with an even number were used for tuning, so the odd ones are reported.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmark_suite import InputError
from benchmark_suite.core import registry
from benchmark_suite.core.study import stream
from benchmark_suite.fusion import FusionData
from benchmark_suite.fusion.files.conventions import EnergyFrame
from benchmark_suite.fusion.files.reading import ExcitationFunction
from benchmark_suite.fusion.inference.peaks import UncertainPeak, find_peaks, prominent
from benchmark_suite.fusion.real.findings import question
from benchmark_suite.fusion.real.loading import load
from benchmark_suite.fusion.real.plausibility import checked_against_physics
from reference_impls.fusion import barrier_bayes

FITGATE = Path(sys.executable).with_name("fitgate")
OURS, PLACES, SEEDS, SURE = "barrier-bayes", ("middle", "lowest", "highest"), 5, 0.9
PARTS = ("withheld", "peaks", "mistakes", "reliability", "atlas")
FEWER_DRAWS = 1600  # a quarter of the most
NEAR = 0.7  # MeV, within which two runs' peaks are the same one
Row = Sequence[object]


def withheld(files: Sequence[Path], rivals: Sequence[str]) -> Iterator[Row]:
    """Coverage by split, and the share of tables on which ours has the lower CRPS over all splits."""
    scores = {fitter: _validate(files, fitter) for fitter in (OURS, *rivals)}
    shared = set.intersection(*(set(splits) for splits in scores.values()))
    totals = {fitter: defaultdict[str, float](float) for fitter in scores}
    for fitter, splits in scores.items():
        for label in shared:
            totals[fitter][label.split()[0]] += splits[label]["crps"]
        coverages = [
            " / ".join(
                f"{np.mean([s[name] for label, s in splits.items() if place in label]):.3f}"
                for place in PLACES
            )
            for name in ("coverage_95", "coverage_68")
        ]
        wins = sum(totals[OURS][table] < total for table, total in totals[fitter].items())
        yield fitter, len(splits), *coverages, "" if fitter == OURS else f"{wins} of {len(totals[fitter])}"


def _validate(files: Sequence[Path], fitter: str) -> dict[str, dict[str, float]]:
    resume = [] if fitter == OURS else ["--resume"]
    words: list[Any] = [FITGATE, "validate", *files, "--fitter", fitter, "--json", *resume]
    results = json.loads(subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout)
    return {split["label"]: split for result in results for split in result["splits"] if "crps" in split}


def stability(tables: Sequence[ExcitationFunction]) -> Iterator[Row]:
    """For each precise table that spans the barrier: the sure peaks of each run, and how far a probability moves."""
    for table in tqdm(list(filter(_is_precise, tables)), "peaks"):
        data = replace(question(table.data), predict_at=np.zeros(0))
        runs = [_peaks(data, seed) for seed in range(SEEDS)]
        counts = [sum(peak.probability > SURE for peak in run) for run in runs]
        fewer = sum(peak.probability > SURE for peak in _peaks(data, SEEDS, draws=FEWER_DRAWS))
        ranges = []
        for peak in runs[0]:
            same = [
                one.probability for run in runs for one in run if abs(one.location - peak.location) < NEAR
            ]
            ranges.append(f"{min(same):.2f}-{max(same):.2f}")
        yield table.provenance.label, table.provenance.system, counts, fewer, " ".join(ranges)


def _is_precise(table: ExcitationFunction) -> bool:
    data, system = table.data, table.provenance.system
    spans = system and not data.quasi_elastic and data.energy[0] < system.barrier_height < data.energy[-1]
    return bool(spans and len(data.energy) >= 15 and np.median(data.relative_uncertainty) < 0.05 - 1e-9)


def _peaks(data: FusionData, seed: int, **settings: int) -> list[UncertainPeak]:
    return find_peaks(data, barrier_bayes.fit(data, stream("real", seed), **settings))


def reliability() -> Iterator[Row]:
    """The stated probabilities of peaks against the truths of the coupled and realistic studies."""
    claims = []
    for study in registry.studies(["fusion/coupled-*", "fusion/realistic"]):
        for index in tqdm(range(study.tiers["paper"]), study.name):
            case = study.case(0, index)
            true = case.data.grid[prominent(case.truth.distribution[None])[0]]
            slack = case.data.grid_step / 2
            for peak in _peaks(case.data, index):
                claims.append(
                    (peak.probability, np.any((peak.low - slack <= true) & (true <= peak.high + slack)))
                )
    stated, found = np.array(claims, float).T
    for low, high in ((0.5, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)):
        within = (low <= stated) & ((stated < high) | (high == 1))
        yield f"{low}-{high}", within.sum(), f"{stated[within].mean():.3f}", f"{found[within].mean():.3f}"


def planted_mistakes(tables: Sequence[ExcitationFunction]) -> Iterator[Row]:
    """Each sound table, stated in a wrong frame or unit."""
    outcomes = Counter[tuple[str, bool]]()
    for table in tables:
        data, system = table.data, table.provenance.system
        if not system or data.quasi_elastic:
            continue
        to_centre = system.target.mass / system.compound.mass
        kind = "frames under 12% apart" if to_centre > 0.88 else "frames further apart"
        kind += ", wholly above the barrier" * bool(
            to_centre <= 0.88 and data.energy[0] > system.barrier_height
        )
        for mistake, advice, frame, stretch, scale in (
            (kind, "--frame lab", EnergyFrame.CENTRE_OF_MASS, 1 / to_centre, 1),
            (kind, "--frame cm", EnergyFrame.LABORATORY, to_centre, 1),
            ("barns as mb", "--unit b", EnergyFrame.CENTRE_OF_MASS, 1, 1e-3),
            ("µb as mb", "--unit ub", EnergyFrame.CENTRE_OF_MASS, 1, 1e3),
        ):
            wrong = FusionData(stretch * data.energy, scale * data.cross_section, scale * data.uncertainty)
            try:
                checked_against_physics(
                    replace(table, data=wrong, provenance=replace(table.provenance, frame=frame, unit="mb"))
                )
                outcomes[mistake, False] += 1
            except InputError as refusal:
                outcomes[mistake, advice in str(refusal)] += 1
    for mistake in sorted({mistake for mistake, _ in outcomes}):
        yield mistake, outcomes[mistake, True], outcomes[mistake, True] + outcomes[mistake, False]


def atlas(folder: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        subprocess.run([FITGATE, "atlas", folder, "--out", f"{out}/atlas", "--workers", "2"], check=True)
        yield [f"{time.monotonic() - start:.0f}"]


def main(folder: Path, parts: Sequence[str], rivals: Sequence[str]) -> None:
    def show(title: str, rows: Iterator[Row], *header: str) -> None:
        print(f"\n## {title}\n\n{tabulate(list(rows), header, 'github', disable_numparse=True)}", flush=True)

    for half, parity in (("reporting", 1), ("tuning", 0)):
        files = [path for path in sorted(folder.glob("*.x4")) if int(path.stem[1:]) % 2 == parity]
        tables = [table for path in files for table in load(path, {}).measurements]
        if "withheld" in parts:
            rows = withheld(files, rivals if parity else ["gp"])
            header = ["fitter", "splits", "95%", "68%", f"{OURS} is better on"]
            show(f"Withheld points, {half} half", rows, *header)
        if "peaks" in parts:
            header = ["table", "system", "by seed", f"with {FEWER_DRAWS} draws", "probabilities"]
            show(f"Peaks above {SURE}, {half} half", stability(tables), *header)
        if "mistakes" in parts:
            show(f"Planted mistakes, {half} half", planted_mistakes(tables), "mistake", "named", "of")
    if "reliability" in parts:
        show("Reliability of peaks", reliability(), "probability", "peaks", "stated", "true")
    if "atlas" in parts:
        show("The atlas on two cores", atlas(folder), "wall-clock seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rivals", nargs="+", default=["gp", "three-point"], help="autobnn takes an hour")
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
