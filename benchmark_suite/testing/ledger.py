"""What the workers tell the controller of each gate, as plain JSON on pytest's reports."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pytest

from benchmark_suite.core.document import Picture
from benchmark_suite.core.results import Results
from benchmark_suite.judging.verdict import Judgement, State, Verdict
from benchmark_suite.store import scorefile

from .collection import spec_of

LEFT_OUT = "left out by --gate-fitter or --gate-study"


def announcement(item: pytest.Item) -> dict[str, Any]:
    """Sent before the test's body, so that a gate which is skipped or killed is missed."""
    spec = spec_of(item)
    study, fitter = (spec.cases.study.name, str(spec.fitter)) if spec else (item.nodeid, "")
    return {"study": study, "fitter": fitter, "file": str(item.path)}


def entry(judgement: Judgement) -> str:
    return json.dumps(
        {
            "verdict": asdict(judgement.verdict),
            "results": judgement.results and scorefile.dumps(judgement.results),
            "baseline": judgement.baseline and scorefile.dumps(judgement.baseline),
            "pictures": [(one.name, one.caption, b64encode(one.png).decode()) for one in judgement.pictures],
        }
    )


class Ledger:
    def __init__(self) -> None:
        self.files: set[str] = set()  # of the tests
        self._entries: list[str] = []
        self._open: dict[str, dict[str, Any]] = {}  # by test: gates that have given no verdict yet

    def note(self, report: pytest.TestReport) -> None:
        if gate := getattr(report, "fitgate_gate", None):
            self.files.add(gate["file"])
            self._open[report.nodeid] = gate | {"state": State.FAIL, "cause": "the gate did not finish"}
        if entries := getattr(report, "fitgate_entries", None):
            self._entries += entries
            self._open.pop(report.nodeid, None)
        elif report.skipped and LEFT_OUT in str(report.longrepr):
            self._open.pop(report.nodeid, None)
        elif report.nodeid in self._open and (report.failed or report.skipped):
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
            cause = (reason.strip().splitlines() or ["the test failed"])[-1]
            state = State.FAIL if report.failed else State.SKIPPED
            self._open[report.nodeid] |= {"state": state, "cause": f"not judged: {cause}"}
        elif report.when == "call":  # it made assertions of its own
            self._open.pop(report.nodeid, None)

    def judgements(self) -> Iterator[Judgement]:
        for one in map(json.loads, self._entries):
            pictures = [Picture(name, caption, b64decode(png)) for name, caption, png in one["pictures"]]
            verdict = Verdict.from_json(one["verdict"])
            yield Judgement(verdict, _scores(one["results"]), _scores(one["baseline"]), pictures)
        for gate in self._open.values():
            yield Judgement.none(gate["study"], gate["fitter"], gate["cause"], gate["state"])


def _scores(text: str | None) -> Results | None:
    return scorefile.loads(text, "a worker's scores") if text else None
