"""Finishing a study's cases in this process: from the store where that is allowed, by fitting otherwise."""

import platform
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any, Self
from weakref import WeakKeyDictionary

from threadpoolctl import ThreadpoolController

from benchmark_suite.core import codec
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Outcome, Results
from benchmark_suite.store.provenance import provenance
from benchmark_suite.store.records import Entry, Record, RecordFolder

from . import scoring
from .fitting import Fitting, failed, scored
from .job import Job, Reuse, Run, Task

MAKERS_NAMED = 3

_thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds


class Runner:
    """Fits and the store together, for one process. `on_fit` hears of each case that it stores."""

    def __init__(self, run: Run, on_fit: Callable[[Task], None] = lambda task: None) -> None:
        self.run, self.fitting, self._on_fit = run, Fitting(run), on_fit
        self._folders = WeakKeyDictionary[Job, list[RecordFolder]]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.fitting.close()

    def begin(self, run_id: str, afresh: bool) -> None:
        """From here on, the fits so far count as an earlier run's. `afresh` ends the fit processes too."""
        self.run = self.fitting.run = replace(self.run, id=run_id)
        if afresh:
            self.fitting.close()
            self.fitting, self._folders = Fitting(self.run), WeakKeyDictionary()

    def results(self, job: Job) -> Results:
        """The outcome of every case, after finishing those that are missing."""
        records = [entry.record for entry in self._entries(job, range(len(job.cases)))]
        description = self.fitting.describe(job.fitter)
        return Results(
            study=job.cases.study.name,
            fitter=str(job.fitter),
            seed=job.cases.seed,
            outcomes=[record.outcome for record in records],
            oracle=description.declaration.oracle,
            provenance={
                "fitter_code": description.code,
                **provenance(job.cases.study, self.run.places.home),
                **{name: version for record in records for name, version in record.libraries.items()},
            },
            origin=self.origin(records),
            own_metrics=job.cases.study.own_metrics,
        )

    def outcome(self, job: Job, index: int) -> Outcome:
        return self._entries(job, [index])[0].record.outcome

    def answer(self, job: Job, index: int) -> tuple[Record, Any]:
        """One case's record, with its estimate or what its failed fit printed. Resuming does not retry a failure."""
        entry = self.folders(job)[0].read(index, payload=True)
        if entry is None or entry.record.outcome.ok or self.run.reuse is Reuse.VOUCHED:
            (entry,) = self._entries(job, [index], payload=True)
        if not entry.record.outcome.ok:
            return entry.record, entry.payload.decode(errors="replace")
        return entry.record, scoring.unpack(job.cases.study.domain, entry.payload)

    def missing(self, job: Job, indices: Iterable[int]) -> list[Task]:
        with _thread_pools().limit(limits=1):
            return [Task(job, index) for index in indices if not self._is_done(job, index)]

    def work(self, tasks: Sequence[Task]) -> None:
        """Fit those of the tasks that are missing, and that no other process is fitting."""
        for batch in self.batches(tasks):
            self._fit_batch(batch, wait=False)

    def batches(self, tasks: Sequence[Task]) -> Iterator[list[Task]]:
        """The tasks in order, as many together as their fitter takes in one call."""
        for (fitter, _), group in groupby(tasks, lambda task: (task.job.fitter, task.job.path)):
            size, same = self.fitting.describe(fitter).batch_size, list(group)
            yield from (same[start : start + size] for start in range(0, len(same), size))

    def keep(self, task: Task, entries: Sequence[Entry]) -> None:
        for folder, entry in zip(self.folders(task.job), entries, strict=True):
            folder.write(task.case, entry)
        self._on_fit(task)

    def folders(self, job: Job) -> list[RecordFolder]:
        """Where the job's fits are kept: one folder, or one for each value on its path."""
        if job not in self._folders:
            description, study, tree = self.fitting.describe(job.fitter), job.cases.study, job.fitter.tree
            settings = {**description.defaults, **job.fitter.settings}
            variants = [settings | {str(description.declaration.path): value} for value in job.path]
            cases = study.name, study.dataset, study.tell, str(job.cases.seed)
            identity = description.code, tree and tree.label, cases, job.reseed
            keys = [
                codec.digest(identity, sorted(map(_canonical, v.items()))) for v in variants or [settings]
            ]
            self._folders[job] = [RecordFolder(self.run.store, key) for key in keys]
        return self._folders[job]

    def origin(self, records: Sequence[Record]) -> str:
        """Whose fits these are, if the user asked for earlier ones or another machine made them."""
        earlier = [record for record in records if record.origin.run != self.run.id]
        if earlier and self.run.reuse is not Reuse.VOUCHED:
            others = [record.origin for record in earlier]
        else:
            others = [record.origin for record in records if record.origin.machine != platform.node()]
        if not others:
            return ""
        makers = Counter(f"{one.machine} on {one.date} at commit {one.commit}" for one in others)
        named = ", ".join(maker for maker, _ in makers.most_common(MAKERS_NAMED))
        if len(makers) > MAKERS_NAMED:
            named += " and others"
        text = f"{len(others)} of {len(records)} fits were stored by {named}"
        if not all(record.vouched for record in earlier):
            text += "; they are stale if anything that the fitter reads has changed since"
        return text

    def _entries(self, job: Job, indices: Sequence[int], payload: bool = False) -> list[Entry]:
        """First the cases that are free, then those that other processes hold, one at a time.

        No process waits while it holds a claim, so any number can do this in any order.
        """
        (folder,) = self.folders(job)
        with _thread_pools().limit(limits=1):
            entries = {index: self._usable(job, folder, index, payload) for index in indices}
        missing = [Task(job, index) for index, entry in entries.items() if entry is None]
        if missing and self.run.reuse is Reuse.READ_ONLY:
            raise InputError(
                f"{self.run.places.shown(self.run.store)} lacks {len(missing)} of {len(indices)} fits of"
                f" {job.cases.study.name} by {job.fitter} as its code is now, first case {missing[0].case},"
                " and the gate is read-only"
            )
        for batch in self.batches(missing):
            entries |= self._fit_batch(batch, wait=False, payload=payload)
        for task in missing:
            if entries[task.case] is None:
                entries |= self._fit_batch([task], wait=True, payload=payload)
        return [entry for entry in entries.values() if entry]

    def _fit_batch(self, tasks: Sequence[Task], wait: bool, payload: bool = False) -> dict[int, Entry | None]:
        """Returns the entries of the claimed cases, since another run may replace them in the store."""
        found: dict[int, Entry | None] = {}
        with ExitStack() as claims, _thread_pools().limit(limits=1):
            todo = []
            for job, group in groupby(tasks, lambda task: task.job):
                folders, indices = self.folders(job), [task.case for task in group]
                for index in claims.enter_context(folders[0].claim(indices, wait)):
                    usable = [self._usable(job, folder, index, payload) for folder in folders]
                    found[index] = usable[0]
                    if not all(usable):
                        todo.append(Task(job, index))
            for task, entries in zip(todo, self.fitting.fit(todo) if todo else [], strict=True):
                self.keep(task, entries)
                found[task.case] = entries[0] if payload else entries[0]._replace(payload=b"")
        return found

    def _is_done(self, job: Job, index: int) -> bool:
        return all(self._usable(job, folder, index) for folder in self.folders(job))

    def _usable(self, job: Job, folder: RecordFolder, index: int, payload: bool = False) -> Entry | None:
        """The stored entry, if this run may use it."""
        entry = folder.read(index, payload)
        if entry is None or entry.record.origin.run == self.run.id:
            return entry
        record, read_only = entry.record, self.run.reuse is Reuse.READ_ONLY
        if self.run.reuse is Reuse.VOUCHED and not record.vouched:
            return None
        if not record.outcome.ok:  # a time-out or a crash may have been the machine's doing
            return entry if read_only else None
        if failure := self.fitting.sandbox(job.fitter).excess(record.outcome.cost):
            return failed(record, failure) if read_only else None
        if record.scorer == self.fitting.scorer(job.cases.study):
            return entry
        rescored = self._rescored(job, folder, index)
        if read_only or rescored is None:
            return rescored
        if not rescored.record.outcome.ok:  # the estimate stays as it is stored until a refit replaces it
            return None
        folder.write(index, rescored)
        return rescored if payload else rescored._replace(payload=b"")

    def _rescored(self, job: Job, folder: RecordFolder, index: int) -> Entry | None:
        """A stored estimate under today's generator and metrics, if it answers today's data."""
        study, case, entry = job.cases.study, job.case(index), folder.read(index, payload=True)
        if entry is None or entry.record.data != self.fitting.given(job.fitter, case):
            return None
        outcome = replace(entry.record.outcome, fingerprint=codec.fingerprint(case))
        record = replace(entry.record, outcome=outcome, scorer=self.fitting.scorer(study))
        return scored(record, study, case, entry.payload)


def _canonical(setting: tuple[str, Any]) -> tuple[str, str]:
    name, value = setting
    return name, repr(int(value) if isinstance(value, float) and value.is_integer() else value)
