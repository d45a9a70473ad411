"""What the workers tell the controller of each gate, as plain JSON on pytest's reports."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import pytest

from benchmark_suite.core.results import Results
from benchmark_suite.judging.verdict import Judgement, State, Verdict
from benchmark_suite.running.job import Job
from benchmark_suite.running.runner import Runner
from benchmark_suite.store import scorefile


def announcement(job: Job) -> dict[str, Any]:
    """Sent before the test's body, so that a gate which is skipped or killed is missed."""
    return {"study": job.cases.study.name, "fitter": str(job.fitter)}


def entry(runner: Runner, job: Job, judgement: Judgement) -> dict[str, Any]:
    """`key` leads to the stored fits, which the report draws."""
    study = job.cases.study
    return {
        "verdict": asdict(judgement.verdict)
        | {"findings": [_plain(asdict(f)) for f in judgement.verdict.findings]},
        "results": judgement.results and scorefile.dumps(judgement.results),
        "baseline": judgement.baseline and scorefile.dumps(judgement.baseline),
        "study": list(study.source or [study.name]),
        "key": judgement.results and runner.folders(job)[0].key,
    }


@dataclass(frozen=True)
class Judged:
    """A judgement, with what selects its study and the key of its stored fits."""

    judgement: Judgement
    study: list[str] = field(default_factory=list)
    key: str | None = None


class Ledger:
    def __init__(self) -> None:
        self._entries: list[dict[str, Any]] = []
        self._open: dict[str, dict[str, Any]] = {}  # by test: gates that have given no verdict yet

    def note(self, report: pytest.TestReport) -> None:
        if gate := getattr(report, "fitgate_gate", None):
            self._open[report.nodeid] = gate | {"state": State.FAIL, "cause": "the gate did not finish"}
        if entries := getattr(report, "fitgate_entries", None):
            self._entries += entries
            self._open.pop(report.nodeid, None)
        elif report.nodeid in self._open and (report.failed or report.skipped):
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
            cause = (reason.strip().splitlines() or ["the test failed"])[-1]
            state = State.FAIL if report.failed else State.SKIPPED
            self._open[report.nodeid] |= {"state": state, "cause": f"not judged: {cause}"}
        elif report.when == "call":  # it made assertions of its own
            self._open.pop(report.nodeid, None)

    def judged(self) -> Iterator[Judged]:
        for one in self._entries:
            judgement = Judgement(
                Verdict.from_json(one["verdict"]), _scores(one["results"]), _scores(one["baseline"])
            )
            yield Judged(judgement, one["study"], one["key"])
        for gate in self._open.values():
            yield Judged(Judgement.none(gate["study"], gate["fitter"], gate["cause"], gate["state"]))


def _plain(finding: dict[str, Any]) -> dict[str, Any]:
    """xdist carries no enums."""
    return finding | {"state": str(finding["state"]), "check": str(finding["check"])}


def _scores(text: str | None) -> Results | None:
    return scorefile.loads(text, "a worker's scores") if text else None
