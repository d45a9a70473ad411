"""The end of a run, in the controller: baselines, the report and the table of all gates."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Cases
from benchmark_suite.judging.baselines import DEFAULT_FOLDER
from benchmark_suite.judging.gate import Judgement
from benchmark_suite.judging.verdict import Finding, Verdict
from benchmark_suite.report.latest import write_latest
from benchmark_suite.running.runner import Job, Run, Runner
from benchmark_suite.store import scorefile


def close_run(session: pytest.Session, ledger: Sequence[dict[str, Any]], run: Run) -> list[str]:
    """Returns the lines for the terminal."""
    options = session.config.option
    if not ledger:
        asked = options.gate_fitter or options.gate_study or options.gate_accept
        if asked and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
            return ["No gate ran. To run the built-in ones, add: --pyargs benchmark_suite"]
        return []
    judgements = [_judgement(entry) for entry in ledger]
    whole = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not (
        options.maxfail and session.testsfailed >= options.maxfail
    )
    judgements = [
        _accept(j, options.gate_baselines or DEFAULT_FOLDER, whole) if j.accept else j for j in judgements
    ]
    failures = sum(judgement.verdict.state == "fail" for judgement in judgements)
    if failures and session.exitstatus == pytest.ExitCode.OK and options.gate_accept:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
    sources = {entry["verdict"]["study"]: entry["study"] for entry in ledger}
    notes = [] if whole else ["The run was cut short: gates that did not finish are missing here."]
    if session.testsfailed > failures:
        notes.append(
            f"{session.testsfailed} tests failed in all; pytest's output names those that gave no verdict."
        )

    with Runner(replace(run, read_only=True)) as runner:

        def fit(results: Results, index: int) -> Any:
            source, *data_dir = sources[results.study]
            try:
                (study,) = registry.studies([source], *map(Path, data_dir))
                job = Job(
                    Cases(study, results.seed, index + 1), Fitter.of(results.fitter), options.gate_reseed
                )
                outcome, estimate = runner.answer(job, index)
            except InputError:
                return None
            return (job.case(index), estimate) if outcome.ok else None

        try:
            return write_latest(judgements, Path(options.gate_report), fit, notes)
        except InputError as error:
            session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR
            return [str(error)]


def _judgement(entry: dict[str, Any]) -> Judgement:
    results = entry["scores"] and scorefile.loads(entry["scores"], "a worker's scores")
    return Judgement(Verdict.from_json(entry["verdict"]), results, entry["accept"])


def _accept(judgement: Judgement, folder: Path, whole: bool) -> Judgement:
    assert judgement.results is not None
    try:
        if not whole:
            raise InputError("not accepted from a run that was cut short")
        scorefile.save(judgement.results, folder)
    except InputError as error:
        return replace(judgement, verdict=replace(judgement.verdict, findings=[Finding("fail", str(error))]))
    return judgement
