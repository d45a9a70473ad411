"""Fitting and scoring cases, with no thought of the store."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchmark_suite.core import codec, registry
from benchmark_suite.core.errors import Failure, InputError, Status
from benchmark_suite.core.results import Outcome
from benchmark_suite.core.study import Case, Study, stream
from benchmark_suite.store.provenance import environment
from benchmark_suite.store.records import Entry, Origin, Record

from . import scoring
from .fitter import Fitter
from .job import Run, Task
from .process.host import Answer, LoadedFitter, Question
from .process.sandbox import Sandbox

LIVE_SANDBOXES = 4


class Fitting:
    """The fit processes of one process. The truth stays here, where cases are generated and scored."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._sandboxes: dict[object, Sandbox] = {}

    def close(self) -> None:
        for sandbox in self._sandboxes.values():
            sandbox.close()

    def sandbox(self, fitter: Fitter) -> Sandbox:
        run, key = self.run, (fitter.target, fitter.tree, fitter.folder)
        sandbox = self._sandboxes.pop(key, None)
        sandbox = sandbox or Sandbox(
            fitter.target, run.places, run.store, run.limits, fitter.tree, fitter.folder
        )
        self._sandboxes[key] = sandbox
        for idle in list(self._sandboxes.values())[:-LIVE_SANDBOXES]:
            idle.close()
        known = sandbox.description.defaults
        if not sandbox.description.takes_any_setting and (unknown := fitter.settings.keys() - known.keys()):
            raise InputError(
                f"{fitter.name} has no hyperparameter {min(unknown)!r}; it has {', '.join(known) or 'none'}"
            )
        return sandbox

    def describe(self, fitter: Fitter) -> LoadedFitter:
        return self.sandbox(fitter).description

    def suited(self, fitter: Fitter, studies: Sequence[Study], required: bool) -> list[Study]:
        """Those of the studies that are in the fitter's domain. If `required`, there must be one."""
        domains = {study.domain for study in studies}
        if not fitter.domains and len(domains) <= 1:
            return list(studies)
        own = set(fitter.domains or self._annotated_domains(fitter))
        if not own:
            raise InputError(
                f"{fitter} could be for {' or '.join(sorted(domains))}: select the studies of one domain,"
                " or annotate the fitter's first argument with its data type"
            )
        if required and not own & domains:
            raise InputError(f"{fitter} is for another domain than {' or '.join(sorted(domains))}")
        return [study for study in studies if study.domain in own]

    def fit(self, tasks: Sequence[Task], each_s: float | None = None) -> list[list[Entry]]:
        """One call of a fitter, which all the tasks share. For each task, an entry for each value on its path."""
        fitter, path = tasks[0].job.fitter, tasks[0].job.path
        declaration = self.describe(fitter).declaration
        if declaration.oracle and tasks[0].job.cases.study.labels:
            raise InputError(f"{fitter} is an oracle: it needs the truth, which real data do not have")
        cases = [job.case(index) for job, index in tasks]
        questions = [
            Question(
                case.data,
                stream("fit", job.cases.study.dataset.name, job.cases.seed, index, job.reseed),
                case.truth if declaration.oracle else None,
            )
            for (job, index), case in zip(tasks, cases, strict=True)
        ]
        settings = {**fitter.settings, **({str(declaration.path): path} if path else {})}
        answers = self.sandbox(fitter).fit(questions, settings, bool(path), each_s)
        return [self._entries(*each) for each in zip(tasks, cases, answers, strict=True)]

    def given(self, fitter: Fitter, case: Case[Any, Any]) -> str:
        """The digest of what the fitter gets of a case."""
        return codec.exact_digest(case if self.describe(fitter).declaration.oracle else case.data)

    def scorer(self, study: Study) -> str:
        """The digest of the code that generates and scores a study. A user's holds for one run only."""
        return scoring.built_in_digest(study, self.run.store) or self.run.id

    def _entries(self, task: Task, case: Case[Any, Any], answer: Answer) -> list[Entry]:
        job, here = task.job, environment(self.run.places.home)
        count, estimates = len(job.path) or 1, answer.estimates
        record = Record(
            Outcome(Status.OK, answer.cost, codec.fingerprint(case)),
            Origin(self.run.id, platform.node(), here["date"], here["commit"]),
            self.given(job.fitter, case),
            self.scorer(job.cases.study),
            answer.vouched,
            answer.libraries,
        )
        if not isinstance(estimates, Failure) and len(estimates) != count:
            estimates = Failure(Status.INVALID, f"returned {len(estimates)} estimates for {count} values")
        if isinstance(estimates, Failure):
            return [failed(record, estimates)] * count
        entries = {packed: scored(record, job.cases.study, case, packed) for packed in set(estimates)}
        return [entries[packed] for packed in estimates]

    def _annotated_domains(self, fitter: Fitter) -> list[str]:
        words, names = self.describe(fitter).annotation, registry.domain_names()
        return [
            name for name in names if {registry.domain(name).data_type.__name__} & set(words) - {"object"}
        ]


def scored(record: Record, study: Study, case: Case[Any, Any], packed: bytes) -> Entry:
    try:
        scores = scoring.score(study, case, packed)
    except Failure as failure:
        return failed(record, failure)
    return Entry(replace(record, outcome=replace(record.outcome, scores=scores)), packed)


def failed(record: Record, failure: Failure) -> Entry:
    outcome = replace(record.outcome, status=failure.status, scores={}, message=failure.message)
    return Entry(replace(record, outcome=outcome), failure.output)
