"""Finishing a study's cases in this process: from the store where that is sound, by fitting otherwise."""

import math
import random
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from threadpoolctl import threadpool_limits

from benchmark_suite.core import codec
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.results import Outcome, Results
from benchmark_suite.core.study import Case, Cases, Study, stream
from benchmark_suite.store.dependencies import current_digest
from benchmark_suite.store.records import Record, Shelf

from . import scoring
from .child import Failure
from .host import Description
from .provenance import provenance
from .sandbox import Limits, Sandbox

LIVE_SANDBOXES = 4
SPOT_CHECK_BUDGET_S = 2.0


@dataclass(frozen=True)
class Job:
    """A fitter on the cases of a study.

    `reseed` picks other random numbers for the fitter on the same cases. `path` holds values of the
    fitter's declared path hyperparameter, all of which one fit serves.
    """

    cases: Cases
    fitter: Fitter
    reseed: int = 0
    path: tuple[Any, ...] = ()

    def case(self, index: int) -> Case[Any, Any]:
        return self.cases.study.case(self.cases.seed, index)


@dataclass(frozen=True)
class Run:
    """What all the processes of one run share."""

    store: Path = Path(".fitgate")
    limits: Limits = field(default_factory=Limits)
    read_only: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Runner:
    def __init__(self, run: Run, on_fit: Callable[[Job, int], None] = lambda job, index: None) -> None:
        self.run, self._on_fit = run, on_fit
        self._sandboxes: dict[str, Sandbox] = {}
        self._current_digest = cache(current_digest)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        for sandbox in self._sandboxes.values():
            sandbox.close()

    def sandbox(self, fitter: Fitter) -> Sandbox:
        sandbox = self._sandboxes.pop(fitter.target, None) or Sandbox(fitter.target)
        self._sandboxes[fitter.target] = sandbox
        for idle in list(self._sandboxes.values())[:-LIVE_SANDBOXES]:
            idle.close()
        sandbox.check(fitter)
        return sandbox

    def describe(self, fitter: Fitter) -> Description:
        return self.sandbox(fitter).description

    def suited(self, fitter: Fitter, studies: Sequence[Study], required: bool) -> list[Study]:
        """Those of the studies that are in the fitter's domain. If `required`, there must be one."""
        domains = {study.domain for study in studies}
        if fitter.domain is None and len(domains) <= 1:
            return list(studies)
        domain = fitter.domain or self.sandbox(fitter).annotated_domain()
        if domain is None:
            raise InputError(
                f"{fitter} could be for {' or '.join(sorted(domains))}: select the studies of one domain,"
                " or annotate the fitter's first argument with its data type"
            )
        if required and domain not in domains:
            raise InputError(f"{fitter} is for another domain than {' or '.join(sorted(domains))}")
        return [study for study in studies if study.domain == domain]

    def shelves(self, job: Job) -> list[Shelf]:
        """Where the job's fits are kept: one shelf, or one for each value on its path."""
        description, study = self.describe(job.fitter), job.cases.study
        settings = {**description.defaults, **job.fitter.settings}
        variants = [settings | {str(description.declaration.path): value} for value in job.path] or [settings]
        identity = (description.code, study.name, study.dataset, study.tell, str(job.cases.seed), job.reseed)
        keys = [codec.digest(identity, sorted(map(_canonical, variant.items()))) for variant in variants]
        return [Shelf(self.run.store, key) for key in keys]

    def missing(self, job: Job, indices: Iterable[int]) -> list[int]:
        shelves = self.shelves(job)
        with threadpool_limits(1):
            return [index for index in indices if not self._done(job, shelves, index)]

    def work(self, job: Job, indices: Iterable[int], wait: bool) -> None:
        """Fit the cases that are missing; without `wait`, not those that another process is fitting.

        No process holds two locks, so any number can do this in any order.
        """
        shelves = self.shelves(job)
        with threadpool_limits(1):
            for index in indices:
                with shelves[0].lock(index, wait) as claimed:
                    if claimed and not self._done(job, shelves, index):
                        for shelf, entry in zip(shelves, self.fit(job, index), strict=True):
                            shelf.put(index, *entry)
                        self._on_fit(job, index)

    def fit(self, job: Job, index: int) -> list[tuple[Record, bytes]]:
        """Fit and score one case, for each of the job's shelves. Nothing is stored."""
        study, sandbox = job.cases.study, self.sandbox(job.fitter)
        case, declaration = job.case(index), sandbox.description.declaration
        settings = dict(job.fitter.settings)
        if job.path:
            settings[str(declaration.path)] = job.path
        if declaration.oracle:
            settings["truth"] = case.truth
        rng = stream("fit", study.dataset.name, job.cases.seed, index, job.reseed)
        blank = Outcome("ok", 0.0, codec.fingerprint(case))
        record = Record(
            blank, self.run.id, _given(case, declaration.oracle), scoring.scorer(study.domain), {}
        )
        count, start = len(job.path) or 1, time.monotonic()
        try:
            fit = sandbox.fit(case.data, rng, settings, self.run.limits, many=bool(job.path))
            if len(fit.estimates) != count:
                raise Failure("invalid", f"returned {len(fit.estimates)} estimates for {count} values")
        except Failure as failure:
            outcome = _failed(replace(blank, cpu_s=time.monotonic() - start), failure)
            return [(replace(record, outcome=outcome), failure.output)] * count
        record = replace(record, outcome=replace(blank, cpu_s=fit.cpu_s), dependencies=fit.dependencies)
        scored = {packed: _scored(record, study.domain, case, packed) for packed in set(fit.estimates)}
        return [(scored[packed], packed if scored[packed].outcome.ok else b"") for packed in fit.estimates]

    def results(self, job: Job) -> Results:
        """The outcome of every case, after finishing those that are missing."""
        records = self._records(job, range(len(job.cases)))
        description = self.describe(job.fitter)
        return Results(
            study=job.cases.study.name,
            fitter=str(job.fitter),
            seed=job.cases.seed,
            outcomes=[record.outcome for record in records],
            oracle=description.declaration.oracle,
            provenance={"fitter_code": description.code, **provenance(job.cases.study)},
        )

    def answer(self, job: Job, index: int) -> tuple[Outcome, Any]:
        """One case's outcome, with its estimate or, if it failed, what it printed. A failure is not retried."""
        (shelf,) = self.shelves(job)
        if shelf.payload(index) is None:
            shelf.set_aside(index)
        record = shelf.record(index)
        if record is None or record.outcome.ok or self.changed_dependency(record):
            (record,) = self._records(job, [index])
        outcome, payload = record.outcome, shelf.payload(index) or b""
        domain = job.cases.study.domain
        return outcome, scoring.unpack(domain, payload) if outcome.ok else payload.decode(errors="replace")

    def spot_check(self, job: Job) -> None:
        """Refit one case of an earlier run, to catch what no key can see. If it differs, all of them go."""
        if self.run.read_only or self.describe(job.fitter).declaration.version:
            return
        shelves = self.shelves(job)
        chance = random.Random()  # not the global generator, which a test suite may have seeded
        stored = shelves[0].indices()
        chance.shuffle(stored)
        stored.sort(key=lambda index: index >= len(job.cases))
        with threadpool_limits(1):
            for index in stored:
                record = self._sound(job, shelves[0], index)
                if record and record.run != self.run.id:
                    break
            else:
                return
            if chance.random() * record.outcome.cpu_s > SPOT_CHECK_BUDGET_S:
                return
            again, output = self.fit(job, index)[0]
        if _same(record.outcome, again.outcome):
            return
        if not again.outcome.ok:  # it may be a passing fault, which fails this run but condemns no other fit
            shelves[0].set_aside(index)
            shelves[0].put(index, again, output)
            return
        warnings.warn(
            f"{job.fitter} no longer gives its stored result on case {index} of {job.cases.study.name}, so all"
            " cases are refitted. It depends on something undeclared, or draws random numbers other than rng's.",
            stacklevel=2,
        )
        for shelf in shelves:
            for index in shelf.indices():
                if (record := shelf.record(index)) and record.run != self.run.id:
                    shelf.set_aside(index)

    def changed_dependency(self, record: Record) -> str | None:
        """The name of a file or library that is no longer what the record's fit used."""
        return next(
            (name for name, was in record.dependencies.items() if self._current_digest(name) != was), None
        )

    def _records(self, job: Job, indices: Sequence[int]) -> list[Record]:
        (shelf,) = self.shelves(job)
        with threadpool_limits(1):
            records = {index: self._sound(job, shelf, index) for index in indices}
        while missing := [index for index, record in records.items() if record is None]:
            if self.run.read_only:
                raise InputError(
                    f"{self.run.store} lacks {len(missing)} of {len(indices)} fits of {job.cases.study.name} by"
                    f" {job.fitter} as its code is now, first case {missing[0]}, and the gate is read-only"
                )
            self.work(job, missing, wait=False)
            records |= {index: self._sound(job, shelf, index) for index in missing}
            self.work(job, [index for index in missing if records[index] is None], wait=True)
        return [record for record in records.values() if record]

    def _done(self, job: Job, shelves: Sequence[Shelf], index: int) -> bool:
        return all(self._sound(job, shelf, index) for shelf in shelves)

    def _sound(self, job: Job, shelf: Shelf, index: int) -> Record | None:
        """The stored record if it still holds, scored afresh where the domain's code has changed."""
        record, domain = shelf.record(index), job.cases.study.domain
        if record is None or record.run == self.run.id:
            return record
        if self.changed_dependency(record):
            return None
        if not record.outcome.ok:  # a time-out or a crash may have been the machine's doing
            return record if self.run.read_only else None
        if record.scorer == scoring.scorer(domain):
            return record
        case, payload = job.case(index), shelf.payload(index)
        if payload is None or _given(case, self.describe(job.fitter).declaration.oracle) != record.data:
            return None
        outcome = replace(record.outcome, fingerprint=codec.fingerprint(case))
        record = _scored(
            replace(record, outcome=outcome, scorer=scoring.scorer(domain)), domain, case, payload
        )
        if self.run.read_only:
            return record
        if not record.outcome.ok:  # the estimate stays as it is stored until a refit replaces it
            return None
        shelf.put(index, record, payload)
        return record


def _canonical(setting: tuple[str, Any]) -> tuple[str, str]:
    name, value = setting
    return name, repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _given(case: Case[Any, Any], oracle: bool) -> str:
    return codec.digest(case if oracle else case.data)


def _failed(outcome: Outcome, failure: Failure) -> Outcome:
    return replace(outcome, status=failure.status, scores={}, message=failure.message)


def _scored(record: Record, domain: str, case: Case[Any, Any], packed: bytes) -> Record:
    try:
        return replace(record, outcome=replace(record.outcome, scores=scoring.score(domain, case, packed)))
    except Failure as failure:
        return replace(record, outcome=_failed(record.outcome, failure))


def _same(one: Outcome, other: Outcome) -> bool:
    return one.scores.keys() == other.scores.keys() and all(
        math.isclose(value, other.scores[name], rel_tol=1e-6, abs_tol=1e-15)
        for name, value in one.scores.items()
    )
