"""Gates in the process that runs the tests."""

import shlex
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import MAX_CASES, Cases
from benchmark_suite.judging.baselines import DEFAULT_FOLDER, Baselines
from benchmark_suite.judging.gate import Judge, Judgement, option_words, refitter, with_show_command
from benchmark_suite.judging.verdict import Finding, Verdict
from benchmark_suite.running.runner import Job, Run, Runner
from benchmark_suite.running.sandbox import Limits
from benchmark_suite.store import scorefile

from .collection import Collector, GateSpec, spec_of
from .progress import Progress


class Gates:
    """What all the gates of one process share."""

    def __init__(self, config: pytest.Config, run_id: str) -> None:
        self.options, self._config = config.option, config
        self._entries: dict[pytest.Item, list[dict[str, Any]]] = defaultdict(list)
        self._started: set[pytest.Item] = set()
        options = config.option
        try:
            if options.gate_cases is not None and not 1 <= options.gate_cases <= MAX_CASES:
                raise InputError(f"--gate-cases must be between 1 and {MAX_CASES:,}")
            if options.gate_accept and (options.gate_ref or options.gate_against):
                raise InputError("--gate-accept goes with neither --gate-ref nor --gate-against")
            limits = Limits(options.gate_time_limit, options.gate_memory_limit)
            run = Run(options.gate_store.resolve(), limits, options.gate_read_only, run_id)
            self.runner = Runner(run, Progress(config))
            self.rival = Fitter.of(options.gate_against) if options.gate_against else None
            self.collector = Collector(options, self.runner)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None

    def gate(self, spec: GateSpec, item: pytest.Item) -> "Gate":
        self._started.add(item)
        return Gate(self, spec, item)

    def judge(self, spec: GateSpec, job: Job, item: pytest.Item) -> Judgement:
        options, study = self.options, job.cases.study
        shipped = options.gate_baselines is None and not options.gate_accept
        baselines = Baselines(options.gate_baselines or DEFAULT_FOLDER, options.gate_ref, shipped)
        judge = Judge(
            baselines, options.gate_failures, spec.limits, self._accept_command(item, job), spec.usual_size
        )
        results = self.results(job)
        if options.gate_accept:
            judgement = judge.accept(study, results)
        elif self.rival:
            rival = self.results(replace(job, fitter=self.rival))
            judgement = judge.head_to_head(study, rival, results, refitter(self.runner, job))
        else:
            judgement = judge.gate(study, results, refitter(self.runner, job))
        return with_show_command(judgement, self.runner, job)

    def results(self, job: Job) -> Results:
        self.runner.spot_check(job)
        return self.runner.results(job)

    def note(self, item: pytest.Item, cases: Cases, judgement: Judgement) -> None:
        self._entries[item].append(
            {
                "verdict": asdict(judgement.verdict),
                "scores": judgement.results and scorefile.dumps(judgement.results),
                "accept": judgement.accept,
                "study": list(cases.study.source or [cases.study.name]),
            }
        )

    def entries(self, item: pytest.Item, report: pytest.TestReport) -> list[dict[str, Any]]:
        """What the controller's ledger gets of a test. A gate that ended in an error is not left out."""
        if (spec := spec_of(item)) and report.failed and item not in self._entries:
            cause = report.longreprtext.strip().splitlines()[-1:] or ["the test failed"]
            self.note(item, spec.cases, failed(spec, cause[0]))
        return self._entries.pop(item, [])

    def help_others(self, session: pytest.Session) -> None:
        """An xdist worker with no test left fits cases for the gates of other workers.

        That is how one gate uses every worker, without test items that stand for mere work.
        """
        items = [item for item in session.items if not any(map(item.get_closest_marker, ["skip", "skipif"]))]
        specs = [spec for item in items if item not in self._started and (spec := spec_of(item))]
        # A worker is not told when another has hit --maxfail, and must not go on with gates that will never run.
        if self.options.gate_read_only or self.options.setuponly or (self.options.maxfail and len(items) > 1):
            return
        for spec in reversed(specs):
            for fitter in filter(None, [spec.fitter, self.rival]):
                job = Job(spec.cases, fitter, self.options.gate_reseed)
                with suppress(InputError):  # the gate itself reports it
                    self.runner.work(job, self.runner.missing(job, range(len(spec.cases))), wait=False)

    def _accept_command(self, item: pytest.Item, job: Job) -> str:
        options, here = self.options, self._config.invocation_params.dir
        if item.path.is_relative_to(Path(__file__).parent.parent):
            where = ["--pyargs", "benchmark_suite"]
        else:
            where = [str(item.path.relative_to(here) if item.path.is_relative_to(here) else item.path)]
        words = option_words(
            {
                "--gate-fitter": job.fitter,
                "--gate-study": job.cases.study.selector,
                "--gate-tier": options.gate_tier == "paper" and "paper",
                "--gate-cases": options.gate_cases,
                "--gate-seed": options.gate_seed,
                "--gate-baselines": options.gate_baselines,
                "--gate-data-dir": options.gate_data_dir,
            }
        )
        return shlex.join(["pytest", *where, *words, "--gate-accept"])


class Gate:
    """One test's fitter."""

    def __init__(self, gates: Gates, spec: GateSpec, item: pytest.Item) -> None:
        self._gates, self._spec, self._item = gates, spec, item

    def results(self, dataset: Cases) -> Results:
        """The fitter's scores on each case, for assertions of your own."""
        return self._gates.results(self._job(dataset))

    def assert_no_regression(self, dataset: Cases) -> None:
        """Fit what the store lacks, and fail if the scores are worse than the baseline's."""
        job = self._job(dataset)
        try:
            judgement = self._gates.judge(self._spec, job, self._item)
        except InputError as error:
            judgement = failed(self._spec, str(error))
        self._gates.note(self._item, dataset, judgement)
        self._item.user_properties.append(("verdict", judgement.verdict.state))
        if judgement.verdict.state == "fail":
            pytest.fail(str(judgement.verdict), pytrace=False)

    def _job(self, dataset: Cases) -> Job:
        if not isinstance(dataset, Cases):
            raise TypeError("a gate takes the whole `dataset` fixture; the marker's `tiers` sets its size")
        return Job(dataset, self._spec.fitter, self._gates.options.gate_reseed)


def failed(spec: GateSpec, cause: str) -> Judgement:
    return Judgement(Verdict(spec.cases.study.name, str(spec.fitter), [Finding("fail", cause)]))
