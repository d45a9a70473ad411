"""The gate's false alarms and detections on real fitter output: `python -m benchmarks.gate_power FITTER STUDY...`.

Each of 100 cases is fitted with four streams of random numbers. A trial deals these, case by case, to the
baseline, the new run and two refits. Cases are independent, so each deal is a run that could have happened.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import trange

from benchmark_suite.core import registry
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.results import Outcome, Results
from benchmark_suite.core.study import Case
from benchmark_suite.fusion import BarrierEstimate
from benchmark_suite.judging.verdict import REFITS, Rules, compare
from benchmark_suite.resonance import ResonanceEstimate
from benchmark_suite.resonance.metrics import metric_grid, reactions
from benchmark_suite.running.parallel import Selection, Spread, collect
from benchmark_suite.running.runner import Job, Run, Runner

CASES, STREAMS, TRIALS, SEED = 100, 2 + REFITS, 1000, 4242

Fault = Callable[[int, int], Outcome]  # (stream, case)


def _fusion_with_half_bands(case: Case[Any, Any], estimate: BarrierEstimate) -> Mapping[str, float]:
    return registry.domain("fusion").score(case, BarrierEstimate((estimate.samples + estimate.median) / 2))


def _resonance_with_half_bands(case: Case[Any, Any], estimate: ResonanceEstimate) -> Mapping[str, float]:
    """Halving the bands about their mean is the same as doubling the truth's distance from it."""
    if len(estimate.samples) < 2:
        return {}
    grid = metric_grid(case.data)
    samples = np.array([reactions(case.data, ladder, grid) for ladder in estimate.samples])
    truth = 2 * reactions(case.data, case.truth, grid) - np.tensordot(estimate.probabilities, samples, 1)
    below = np.tensordot(estimate.probabilities, (1 + np.sign(truth - samples)) / 2, 1)
    return {f"coverage_{level}": float(np.mean(abs(below - 0.5) < level / 200)) for level in (68, 95)}


HALF_BANDS: dict[str, Callable[..., Mapping[str, float]]] = {
    "fusion": _fusion_with_half_bands,
    "resonance": _resonance_with_half_bands,
}


class Trials:
    """One gate."""

    def __init__(self, runner: Runner, job: Job) -> None:
        domain = job.cases.study.domain
        jobs = [replace(job, reseed=stream) for stream in range(STREAMS)]
        self._runs = collect(runner, jobs, Spread())
        self._rules = Rules(registry.metrics(domain), len(registry.domain(domain).studies))
        self._halved = [
            [
                replace(
                    outcome,
                    scores={**outcome.scores, **HALF_BANDS[domain](job.case(i), runner.answer(job, i)[1])},
                )
                for i, outcome in enumerate(run.outcomes)
            ]
            for job, run in zip(jobs, self._runs, strict=True)
        ]

    def faults(self, victim: int) -> dict[str, Fault]:
        return {
            "no fault": lambda stream, case: self._runs[stream].outcomes[case],
            "errors +20%": lambda stream, case: self._scaled(stream, case, 1.2),
            "one error ×100": lambda stream, case: self._scaled(stream, case, 100 if case == victim else 1),
            "bands halved": lambda stream, case: self._halved[stream][case],
        }

    def fails(self, fault: Fault, rng: np.random.Generator) -> bool:
        deal = rng.permuted(np.tile(np.arange(STREAMS), (CASES, 1)), axis=1)
        old = self._results([self._runs[stream].outcomes[case] for case, stream in enumerate(deal[:, 0])])
        new = self._results([fault(stream, case) for case, stream in enumerate(deal[:, 1])])
        findings = compare(old, new, self._rules, lambda case, attempt: fault(deal[case, 1 + attempt], case))
        return any(finding.state == "fail" for finding in findings)

    def _scaled(self, stream: int, case: int, factor: float) -> Outcome:
        outcome, error = self._runs[stream].outcomes[case], self._rules.metrics[0].name
        return replace(outcome, scores={**outcome.scores, error: factor * outcome.scores[error]})

    def _results(self, outcomes: Sequence[Outcome]) -> Results:
        return replace(self._runs[0], outcomes=outcomes)


def main(fitter: str, *patterns: str) -> None:
    with Runner(Run()) as runner:
        jobs = Selection(patterns, size=CASES, seed=SEED).jobs(runner, [Fitter.of(fitter)])
        gates = [Trials(runner, job) for job in jobs]
    rng = np.random.default_rng(0)
    alarms = [any(gate.fails(gate.faults(0)["no fault"], rng) for gate in gates) for _ in trange(TRIALS)]
    print(f"{fitter}: false alarms in {sum(alarms)} of {TRIALS} whole runs of {len(gates)} gates")
    each = max(TRIALS // len(gates), 200)
    for name in list(gates[0].faults(0))[1:]:
        rates = [
            np.mean([gate.fails(gate.faults(t % CASES)[name], rng) for t in range(each)]) for gate in gates
        ]
        print(
            f"{name}: detected by one gate {np.mean(rates):.1%} of the time, by the weakest {min(rates):.1%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
