"""What a gate found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from benchmark_suite.core.document import Picture
from benchmark_suite.core.results import Results


class State(StrEnum):
    """From the worst to the best: a gate has the state of its worst finding."""

    FAIL = "fail"
    ACCEPTED = "accepted"
    SKIPPED = "skipped"
    INCONCLUSIVE = "inconclusive"
    IMPROVED = "improved"
    PASS = "pass"

    @property
    def rank(self) -> int:
        return list(State).index(self)


class Check(StrEnum):
    """What a finding is about, which decides the advice."""

    DAMAGE = "damage"  # a few cases are far worse
    SCORES = "scores"  # a loss has shifted, a coverage has moved, or a metric is lost
    WAITING = "waiting"  # metrics that the baseline does not hold
    FAILURES = "failures"
    KEPT = "kept"  # cases that a hunt found
    LIMITS = "limits"
    COST = "cost"
    BASELINE = "baseline"  # missing, damaged, too short or of other cases
    RUN = "run"  # nothing could be judged


@dataclass(frozen=True)
class Finding:
    """The result of one check, with the cases that are most to blame, the worst first."""

    state: State
    check: Check
    text: str
    worst: Sequence[int] = ()


@dataclass(frozen=True)
class Step:
    """Advice: what it is for, and the command that does it, if there is one."""

    purpose: str
    command: str = ""

    def __str__(self) -> str:
        return f"{self.purpose}: {self.command}" if self.command else self.purpose


@dataclass(frozen=True)
class Verdict:
    """`change` is the ranking metric's ratio to the baseline. `notes` bear on the verdict, but decide nothing."""

    study: str
    fitter: str
    findings: Sequence[Finding]
    change: str = ""
    notes: Sequence[str] = ()
    advice: Sequence[Step] = ()

    @property
    def state(self) -> State:
        return min((finding.state for finding in self.findings), key=lambda s: s.rank, default=State.PASS)

    @property
    def remarks(self) -> list[Finding]:
        """What did not simply pass, the worst first. Beside a failure, doubts and gains are only noise."""
        shown = {State.FAIL} if self.state is State.FAIL else set(State) - {State.PASS}
        remarks = [finding for finding in self.findings if finding.state in shown]
        return sorted(remarks, key=lambda finding: (finding.state.rank, list(Check).index(finding.check)))

    @property
    def worst_case(self) -> int | None:
        """The one that is most to blame for a failure."""
        return next((f.worst[0] for f in self.remarks if f.state is State.FAIL and f.worst), None)

    @property
    def lines(self) -> list[str]:
        return [*(finding.text for finding in self.remarks), *self.notes, *map(str, self.advice)]

    def __str__(self) -> str:
        return "\n  ".join([f"{self.fitter} on {self.study}: {self.state}", *self.lines])

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Verdict":
        findings = [
            Finding(State(f["state"]), Check(f["check"]), f["text"], f["worst"]) for f in fields["findings"]
        ]
        return replace(cls(**fields), findings=findings, advice=[Step(**step) for step in fields["advice"]])


@dataclass(frozen=True)
class Judgement:
    """A verdict with the results that it rests on, if there are any, and those that they were compared with."""

    verdict: Verdict
    results: Results | None = None
    baseline: Results | None = None
    pictures: Sequence[Picture] = ()  # of the worst case

    @classmethod
    def none(cls, study: str, fitter: str, cause: str, state: State = State.FAIL) -> "Judgement":
        """For a gate that could not judge."""
        return cls(Verdict(study, fitter, [Finding(state, Check.RUN, cause)]))

    def adding(
        self, findings: Sequence[Finding] = (), notes: Sequence[str] = (), advice: Sequence[Step] = ()
    ) -> "Judgement":
        old = self.verdict
        new = replace(old, findings=[*old.findings, *findings], advice=[*old.advice, *advice])
        return replace(self, verdict=replace(new, notes=[*old.notes, *filter(None, notes)]))
