"""The end of a run, in the controller: the exit status, baselines, the report and the table of all gates."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.judging.verdict import Check, Finding, Judgement, State
from benchmark_suite.report.latest import write_latest
from benchmark_suite.store import scorefile

from .ledger import Ledger
from .options import asks_for_verdicts
from .session import GateSession


def close_run(session: pytest.Session, gates: GateSession, ledger: Ledger) -> list[str]:
    """Returns the lines for the terminal."""
    options, judgements = gates.options, list(ledger.judgements())
    ended = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    whole = ended and not (options.maxfail and session.testsfailed >= options.maxfail)
    notes = []
    if judgements and not whole:
        notes.append("The run was cut short: gates that did not start are missing here.")
    if session.testsfailed > sum(one.verdict.state is State.FAIL for one in judgements):
        notes.append(
            f"{session.testsfailed} tests failed in all; pytest's output names those that are no gates."
        )

    def end_with(status: pytest.ExitCode, *causes: str) -> None:
        session.exitstatus = session.exitstatus or status
        notes.extend(causes)

    if whole or session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        for cause in _unjudged(gates, judgements):
            end_with(pytest.ExitCode.NO_TESTS_COLLECTED, cause)
    if accepted := [one.results for one in judgements if one.verdict.state is State.ACCEPTED and one.results]:
        try:
            if not whole:
                raise InputError("not accepted from a run that was cut short")
            scorefile.save(accepted, gates.places.baselines(options.gate_baselines))
        except InputError as error:
            judgements = [_refused(one, str(error)) for one in judgements]
            end_with(pytest.ExitCode.TESTS_FAILED, str(error))
    if options.gate_against_ref:
        notes.append(f"The cases are of seed {gates.seed}. To replay them, add --gate-seed {gates.seed}")
    try:
        folder, passed = gates.places.latest(options.gate_report), not session.exitstatus
        tests = sorted(os.path.relpath(file, gates.places.home) for file in ledger.files)
        return write_latest(judgements, folder, gates.places, notes, passed, tests)
    except InputError as error:
        end_with(pytest.ExitCode.INTERNAL_ERROR, str(error))
        return notes


def _unjudged(gates: GateSession, judgements: Sequence[Judgement]) -> Iterator[str]:
    """What the user asked to have judged, and was not."""
    options = gates.options
    verdicts = [one.verdict for one in judgements if one.verdict.state is not State.SKIPPED]
    skipped = len(judgements) - len(verdicts)
    if skipped and (options.gate_strict or options.gate_ref or options.gate_against_ref):
        yield f"{skipped} gates were skipped, which is no pass here. To leave one out on purpose, use --deselect."
    elif not verdicts and asks_for_verdicts(gates.config):
        yield (
            "No gate ran: each was skipped, has no fitter or no cases in this tier, or was not selected."
            " To run the built-in ones, add: --pyargs benchmark_suite"
        )
    if not verdicts:
        return
    fitters, studies = {verdict.fitter for verdict in verdicts}, {verdict.study for verdict in verdicts}
    unused = [f"--gate-fitter {fitter}" for fitter in gates.collector.fitters if str(fitter) not in fitters]
    for pattern in options.gate_study or ():
        if not any(gates.collector.selects(pattern, study) for study in studies):
            unused.append(f"--gate-study {pattern}")
    for option in unused:
        yield f"No gate ran for {option}: no selected test has it. To gate it anyway, add: --pyargs benchmark_suite"


def _refused(judgement: Judgement, cause: str) -> Judgement:
    if judgement.verdict.state is not State.ACCEPTED:
        return judgement
    return replace(
        judgement, verdict=replace(judgement.verdict, findings=[Finding(State.FAIL, Check.RUN, cause)])
    )
