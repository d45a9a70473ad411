"""The gate's false alarms and detections on real fitter output: `python -m benchmarks.gate_power FITTER...`.

The gates are the fitter's built-in ones at the default tier, with their budgets and with baselines of 100 cases.
Each case is fitted with several streams of random numbers. A trial shuffles the cases, and deals the streams,
case by case, to the baseline, the new run and its refits. So each trial is a run that could have happened.
"""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from tabulate import tabulate
from tqdm import trange

from benchmark_suite.core import registry
from benchmark_suite.core.results import Outcome, Results
from benchmark_suite.core.study import Case, Cases
from benchmark_suite.fusion import BarrierEstimate
from benchmark_suite.judging.advice import Command
from benchmark_suite.judging.damage import REFITS
from benchmark_suite.judging.gate import BUDGET, Contender, Judge
from benchmark_suite.judging.verdict import State
from benchmark_suite.resonance import ResonanceEstimate, metrics
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job, Run
from benchmark_suite.running.queue import Spread, WorkQueue
from benchmark_suite.running.runner import Runner
from benchmark_suite.running.selection import collect

BASELINE_CASES, STREAMS = 100, 2 + REFITS
HARMLESS = "other random numbers"
# The factor on the ranking error alone, and the share of the cases that get it. 0 stands for one case.
SCALED = {
    "all errors +20%": (1.2, 1.0),
    "one case ×100": (100.0, 0.0),
    "a tenth of the cases ×10": (10.0, 0.1),
    "a fifth of the cases ×3": (3.0, 0.2),
}
Scores = Mapping[str, float]


def _fusion_faults(case: Case[Any, Any], estimate: BarrierEstimate) -> dict[str, Scores]:
    def with_bands(factor: float) -> Scores:
        samples = estimate.median + factor * (estimate.samples - estimate.median)
        return registry.domain("fusion").score(case, replace(estimate, samples=samples))

    return {"bands halved": with_bands(0.5), "bands tripled": with_bands(3.0)}


def _resonance_faults(case: Case[Any, Any], estimate: ResonanceEstimate) -> dict[str, Scores]:
    """No ladders give just such bands, so the samples' cross sections are spread about their mean."""
    stated, grid = estimate.uncertainty, metrics.metric_grid(case.data)
    if stated is None:
        return {}
    truth = metrics.true_reactions(case, grid)
    samples = np.array(
        [metrics.reactions(case.data, ladder, grid, named) for ladder, named in estimate.draws()]
    )
    mean = np.tensordot(estimate.probabilities, samples, 1)
    sure = replace(
        stated, existence=np.ones(len(stated.energy)), spin_probability=np.ones(len(stated.energy))
    )
    return {
        "bands halved": metrics.band_scores(mean + (samples - mean) / 2, estimate.probabilities, truth)[1],
        "bands tripled": metrics.band_scores(mean + (samples - mean) * 3, estimate.probabilities, truth)[1],
        "every probability set to 1": metrics.level_scores(
            case.data, case.truth, replace(estimate, uncertainty=sure)
        ),
    }


def faulty_scores(runner: Runner, job: Job) -> list[dict[str, Scores]]:
    """For each case, the scores that each fault of its estimate changes."""
    faults: Callable[..., Any] = _fusion_faults if job.cases.study.domain == "fusion" else _resonance_faults
    return [faults(case, runner.answer(job, index)[1]) for index, case in enumerate(job.cases)]


class GateTrials:
    """One gate of `size` cases."""

    def __init__(self, queue: WorkQueue, job: Job, size: int) -> None:
        jobs = [replace(job, reseed=stream) for stream in range(STREAMS)]
        self.name, self._size, self._runs = job.cases.study.name, size, collect(queue, jobs)
        self._faulty = [faulty_scores(queue.runner, job) for job in jobs]
        self._judge = Judge(replace(job.cases, size=size), Command([], {}))
        self.faults = [*SCALED, *self._faulty[0][0]]

    def state(self, fault: str, rng: np.random.Generator) -> State:
        count = len(self._runs[0].outcomes)
        cases, deal = rng.permutation(count), rng.permuted(np.tile(np.arange(STREAMS), (count, 1)), axis=1)
        factor, share = SCALED.get(fault, (1.0, 0.0))
        # Evenly spread, so that every look has its share.
        hit = np.diff(np.ceil(np.arange(count + 1) * share)) > 0 if share else np.arange(count) == 0
        ranking = self._judge.rules.metrics[0].name

        @cache
        def outcome(place: int, attempt: int) -> Outcome:
            case, stream = cases[place], deal[place, 1 + attempt]
            sound = self._runs[stream].outcomes[case]
            scores = {**sound.scores, **self._faulty[stream][case].get(fault, {})}
            return replace(sound, scores=scores | {ranking: scores[ranking] * (factor if hit[place] else 1)})

        old = self._results([self._runs[deal[place, 0]].outcomes[case] for place, case in enumerate(cases)])
        new = Contender(
            "new", lambda size: self._results([outcome(i, 0) for i in range(size)]), count, outcome
        )
        return self._judge.head_to_head(Contender.stored(old), new).verdict.state

    def _results(self, outcomes: Sequence[Outcome]) -> Results:
        return replace(self._runs[0], outcomes=outcomes)


def built_in_gates(fitter: Fitter, seed: int) -> list[tuple[Job, int]]:
    """Each with all the cases that it could come to fit, and the number that it starts with."""
    tests = vars(import_module(f"benchmark_suite.studies.test_{fitter.domains[0]}")).values()
    markers = [mark for test in tests for mark in getattr(test, "pytestmark", ())]
    return [
        (Job(Cases(study, seed, min(BUDGET * size, BASELINE_CASES)), fitter), size)
        for marker in markers
        if marker.kwargs["fitter"] == fitter.name
        for study in registry.studies(marker.args)
        if (size := {**study.tiers, **marker.kwargs.get("tiers", {})}["ci"])
    ]


def measure(name: str, gates: Sequence[GateTrials], trials: int) -> None:
    rng, rows = np.random.default_rng(0), []
    for fault in [HARMLESS, *gates[0].faults]:
        count = trials if fault == HARMLESS else trials // 5
        with mock.patch("benchmark_suite.judging.gate.pattern", return_value=""):  # it only words the verdict
            states = np.array(
                [[gate.state(fault, rng) for gate in gates] for _ in trange(count, leave=False)]
            )
        failed = states == State.FAIL
        rates = failed.mean(axis=0)
        odd = rates.argmax() if fault == HARMLESS else rates.argmin()
        whole, unsure = f"{failed.any(axis=1).sum()} of {count}", np.mean(states == State.INCONCLUSIVE)
        rows.append(
            [fault, whole, f"{rates.mean():.1%}", f"{rates[odd]:.1%}, {gates[odd].name}", f"{unsure:.1%}"]
        )
    header = [
        "change",
        "whole runs that fail",
        "gates that fail",
        "in the weakest study",
        "gates left unsure",
    ]
    print(f"\n{name}, {len(gates)} gates\n{tabulate(rows, header, 'github')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fitters", nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--store", type=Path)
    options = parser.parse_args()
    with WorkQueue(Run.here(options.store), Spread(options.workers)) as queue:
        for name in options.fitters:
            gates = [GateTrials(queue, *gate) for gate in built_in_gates(Fitter.of(name), options.seed)]
            measure(name, gates, options.trials)


if __name__ == "__main__":
    main()
