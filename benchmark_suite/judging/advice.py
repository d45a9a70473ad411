"""The next step after a verdict, as a command that works when pasted."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmark_suite.running.job import Job, Run

from .verdict import Check, State, Step, Verdict


@dataclass(frozen=True)
class Command:
    """A command line. Its `options` go by Python names, which get the `prefix`; one without a value is left out."""

    words: Sequence[str]
    options: Mapping[str, object]
    prefix: str = "--"

    def __call__(self, **changes: object) -> str:
        words = list(self.words)
        for name, value in {**self.options, **changes}.items():
            flag = self.prefix + name.replace("_", "-")
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
        return shlex.join(words)


def show_step(verdict: Verdict, run: Run, job: Job, stored: bool = True) -> list[Step]:
    """Plots the worst case of a failed gate: the very fit that was judged, if that is still `stored`."""
    if verdict.worst_case is None or not job.cases.study.selector:
        return []
    study, places = job.cases.study, run.places
    options = {
        "fitter": job.fitter.selector(places),
        "case": verdict.worst_case,
        "seed": job.cases.seed or None,
        "reseed": job.reseed or None,
        "data_dir": study.source[1] if study.source[1:] else None,
        "time_limit": run.limits.seconds,
        "store": stored and run.store != places.store() and places.shown(run.store),
        "resume": stored,
    }
    return [Step("To see the worst case", Command(["fitgate", "show", study.selector], options)())]


def baseline_steps(verdict: Verdict, command: Command, ref: str | None, unchanged: bool) -> Iterator[Step]:
    """What a gate's user can do about its baseline. Nothing helps that would only be refused."""
    checks = {finding.check for finding in verdict.remarks}
    if verdict.state is State.PASS or checks & {Check.FAILURES, Check.LIMITS, Check.RUN}:
        return
    if verdict.state is State.INCONCLUSIVE and Check.WAITING not in checks:
        return
    if ref:
        yield Step(f"The baseline is read at {ref}, so a new one counts only once it is merged there")
    elif Check.BASELINE in checks:
        yield Step("To create the baseline", command(accept=True))
    elif checks == {Check.WAITING} or verdict.state is State.INCONCLUSIVE:
        moved = "" if unchanged else ". But the fitter has changed, so first return to the baseline's code"
        yield Step(f"The newer metrics wait for an accept{moved}", command(accept=True))
    elif verdict.state is State.IMPROVED:
        yield Step("To keep the gain", command(accept=True))
    else:
        yield Step("If the change is meant", command(accept=True))


def option_steps(verdict: Verdict, command: Command) -> Iterator[Step]:
    """What no baseline can mend."""
    checks = {finding.check for finding in verdict.remarks if finding.state is State.FAIL}
    if Check.LIMITS in checks:
        yield Step(
            "Limits hold whatever the baseline: mend the fitter, or change `limits` in the test's marker"
        )
    if Check.COST in checks:
        yield Step("If the cost is meant", command(cost_factor="inf"))
