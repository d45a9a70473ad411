"""How often the ten-line example's gate and a hunt succeed: `python -m benchmarks.problem_power [gate] [hunt]`."""

import sys
import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from tqdm import trange

from benchmark_suite import Cases, study
from benchmark_suite.core import registry
from benchmark_suite.core.errors import Status
from benchmark_suite.core.results import Cost, Outcome, Results
from benchmark_suite.core.study import stream
from benchmark_suite.fusion import BarrierEstimate, FusionData
from benchmark_suite.hunting.faults import Kind
from benchmark_suite.hunting.search import Quarry, hunt
from benchmark_suite.judging.advice import Command
from benchmark_suite.judging.gate import Contender, Judge
from benchmark_suite.judging.verdict import State
from benchmark_suite.problems.metrics import score
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Run
from benchmark_suite.running.queue import Spread, WorkQueue
from reference_impls.fusion import gp

TIMES = np.arange(10.0)
SEEDS, HUNTS, RARITY = 400, 10, 500
HERE = "benchmarks.problem_power"


@study(cases=100)
def decay(rng: np.random.Generator) -> tuple[Any, Any]:
    tau = rng.uniform(5, 20)
    return rng.poisson(200 * np.exp(-TIMES / tau)), {"tau": tau}


def fit(counts: Any, rng: np.random.Generator, *, bias: float = 0, scale: float = 1, draws: int = 0) -> Any:
    (slope, _), covariance = np.polyfit(TIMES, np.log(counts), 1, w=np.sqrt(counts), cov="unscaled")
    sigma = np.sqrt(covariance[0, 0]) / slope**2
    tau = -1 / slope + bias * sigma
    return {"tau": rng.normal(tau, sigma, draws) if draws else (tau, scale * sigma)}


def _crash_if(unlucky: bool) -> None:
    if unlucky:
        raise ZeroDivisionError


def decay_with_a_hidden_crash(counts: Any, rng: np.random.Generator) -> Any:
    """No draw of the study leads towards it."""
    _crash_if(zlib.crc32(counts.tobytes()) % RARITY == 0)
    return fit(counts, rng)


def gp_with_a_hidden_crash(data: FusionData, rng: np.random.Generator) -> BarrierEstimate:
    _crash_if(zlib.crc32(data.cross_section.tobytes()) % RARITY == 0)
    return gp.fit(data, rng)


def gp_with_a_crash_in_a_corner(data: FusionData, rng: np.random.Generator) -> BarrierEstimate:
    """The first energy is uniform from 40 to 70 MeV, plus from -1 to 1: one case in 500 starts above this."""
    _crash_if(data.energy[0] > 71 - np.sqrt(2 * 30 * 2 / RARITY))
    return gp.fit(data, rng)


def gate_rates() -> None:
    """Each trial records a baseline on the cases of another seed."""
    chosen = decay.study({}, "", __file__)
    changes: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
        "errors understated by half": (fit, partial(fit, scale=0.5)),
        "a bias of +1σ": (fit, partial(fit, bias=1)),
        "a bias of -1σ": (fit, partial(fit, bias=-1)),
        "harmless: a change of 1% in σ": (fit, partial(fit, scale=1.01)),
        "harmless: 500 draws, with other random numbers": (partial(fit, draws=500), partial(fit, draws=500)),
    }
    failures = dict.fromkeys(changes, 0)
    for seed in trange(1, SEEDS + 1, leave=False):
        cases = Cases(chosen, seed, decay.cases)
        made = list(cases)

        def outcome(
            fitter: Callable[..., Any], index: int, reseed: int, made: Any = made, seed: int = seed
        ) -> Outcome:
            answer = fitter(made[index].data, stream(seed, index, reseed))
            return Outcome(Status.OK, Cost(), 0.0, score(answer, made[index].truth))

        for name, (before, after) in changes.items():
            old, new = (
                Contender.stored(
                    Results(chosen.name, "", seed, [outcome(one, i, reseed) for i in range(len(made))])
                )
                for one, reseed in ((before, -1), (after, 0))
            )
            verdict = (
                Judge(cases, Command([], {}))
                .head_to_head(old, replace(new, refit=partial(outcome, after)))
                .verdict
            )
            failures[name] += verdict.state is State.FAIL
    for name, count in failures.items():
        print(f"{name}: fails in {count} of {SEEDS}")


def hunt_rates() -> None:
    wong = registry.studies(["fusion/wong-k0-de1-eta1"])[0]
    for chosen, name in (
        (decay.study({}, "", __file__), "decay_with_a_hidden_crash"),
        (wong, "gp_with_a_hidden_crash"),
        (wong, "gp_with_a_crash_in_a_corner"),
    ):
        found, seconds = 0, []
        for seed in trange(HUNTS, leave=False):
            start = time.monotonic()
            with WorkQueue(Run.here(), Spread()) as queue:
                find = hunt(queue, Quarry(chosen, Fitter.of(f"{HERE}:{name}")), 60, seed).find
            found += bool(find and find.fault and find.fault.kind is Kind.CRASH)
            seconds.append(time.monotonic() - start)
        print(
            f"{name}: found in {found} of {HUNTS} hunts, which took {np.median(seconds):.0f} s in the median"
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["gate", "hunt"]:
        {"gate": gate_rates, "hunt": hunt_rates}[part]()
