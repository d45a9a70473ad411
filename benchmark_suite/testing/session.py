"""What all the gates of one pytest process share, set up once from the options."""

import os
import secrets
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from benchmark_suite.core import codec, registry
from benchmark_suite.core.document import Picture
from benchmark_suite.core.domain import PlotsCases
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import MAX_CASES
from benchmark_suite.files.places import Places
from benchmark_suite.judging.renaming import former_self
from benchmark_suite.judging.verdict import Verdict
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job, Reuse, Run
from benchmark_suite.running.process.loading import users_files
from benchmark_suite.running.process.sandbox import Limits
from benchmark_suite.running.process.tree import CodeTree
from benchmark_suite.running.runner import Runner
from benchmark_suite.store.provenance import commit_of

from .collection import Collector, GateSpec, spec_of
from .progress import Progress
from .survey import fitter_at_ref

MOST_DRAWN = 3
EXCLUSIVE = (
    ("accept", "ref"),
    ("accept", "against"),
    ("accept", "against_ref"),
    ("ref", "against"),
    ("ref", "against_ref"),
    ("against_ref", "read_only"),
    ("against_ref", "resume"),
)


@dataclass(frozen=True)
class Agreed:
    """What the controller settles for its workers. `scratch` holds the code of --gate-against-ref."""

    start: str
    run: str
    seed: int
    scratch: str | None = None

    @classmethod
    def settle(cls, config: pytest.Config, run: str) -> "Agreed":
        options, start = config.option, config.invocation_params.dir
        _check(options, Places.find(start))
        if options.gate_against_ref is None:
            return cls(str(start), run, options.gate_seed or 0)
        scratch = tempfile.TemporaryDirectory(prefix="fitgate-", ignore_cleanup_errors=True)
        config.add_cleanup(scratch.cleanup)
        folder = Path(scratch.name).resolve()
        CodeTree.at(options.gate_against_ref, Places.find(start), folder).check_out(start, options.gate_build)
        seed = secrets.randbelow(10**9) if options.gate_seed is None else options.gate_seed
        return cls(str(start), run, seed, str(folder))


class GateSession:
    def __init__(self, config: pytest.Config, agreed: Agreed) -> None:
        self.config, self.options, self.seed = config, config.option, agreed.seed
        options, self.places = config.option, Places.find(Path(agreed.start))
        self.started: set[pytest.Item] = set()
        self._drawn, self._run, self._environment = 0, agreed.run, _environment()
        self._setting = codec.digest([], "")
        self._trees: tuple[CodeTree, CodeTree] | None = None
        store = self.places.store(options.gate_store)
        if agreed.scratch:
            # Both sides are timed, so nothing stored will do, and fresh cases would only fill the store.
            store, scratch = Path(agreed.scratch, ".store"), Path(agreed.scratch)
            self._trees = (
                CodeTree.at(options.gate_against_ref, self.places, scratch),
                CodeTree.working(self.places),
            )
        reuse = Reuse.RESUME if options.gate_resume else Reuse.VOUCHED
        reuse = Reuse.READ_ONLY if options.gate_read_only else reuse
        limits = Limits(options.gate_time_limit, options.gate_memory_limit)
        self.runner = Runner(Run(self.places, store, limits, reuse, agreed.run), Progress(config))
        config.add_cleanup(self.runner.close)
        self._rival = options.gate_against and Fitter.of(options.gate_against, self.places)
        self.collector = Collector(options, self.runner, agreed.seed)

    def job(self, spec: GateSpec) -> Job:
        fitter = replace(spec.fitter, tree=self._trees[1]) if self._trees else spec.fitter
        return Job(spec.cases, fitter, self.options.gate_reseed)

    def rival(self, item: pytest.Item, job: Job) -> Job | None:
        """What the job is compared with, unless that is a baseline."""
        if not self._trees:
            return replace(job, fitter=self._rival) if self._rival else None
        (old, new), options = self._trees, self.options
        if named := self._rival or (options.gate_was and Fitter.of(options.gate_was, self.places)):
            return replace(job, fitter=replace(named, tree=old, folder=named.folder or job.fitter.folder))
        fitter = job.fitter
        if not is_built_in(item):
            data = (
                (f"--gate-data-dir={self.places.start / options.gate_data_dir}",)
                if options.gate_data_dir
                else ()
            )
            fitter = fitter_at_ref(item, job, old, self.places, (f"--gate-tier={options.gate_tier}", *data))
        if fitter is not job.fitter:
            return replace(job, fitter=replace(fitter, tree=old))
        return replace(job, fitter=former_self(self.runner.fitting, replace(fitter, tree=new), old))

    def begin(self, item: pytest.Item) -> None:
        """Before a test's fits. Its fixtures or its body may have changed what a fitter sees.

        So no test uses another's fits, and fit processes start anew unless nothing can have changed.
        """
        changes = sorted(set(_environment().items()) ^ set(self._environment.items()))
        setting = codec.digest(changes, item.nodeid if _has_own_fixtures(item) else "")
        self.runner.begin(codec.digest(self._run, item.nodeid, setting), afresh=setting != self._setting)
        self._setting = setting

    def worst_case(self, verdict: Verdict, job: Job, rival: Job | None) -> list[Picture]:
        """For the first few failed gates of a process, since each takes a second: the fit, and its rival's."""
        domain, index = registry.domain(job.cases.study.domain), verdict.worst_case
        if index is None or not isinstance(domain, PlotsCases) or self._drawn >= MOST_DRAWN:
            return []
        self._drawn += 1
        pictures = []
        for side, each in (("new", job), ("old", rival)):
            record, estimate = self.runner.answer(each, index) if each else (None, None)
            if each and record and record.outcome.ok:
                where = f" at {each.fitter.tree.label}" if each.fitter.tree else ""
                caption = f"The worst case, {index}, as {each.fitter}{where} fits it."
                name = f"worst-{verdict.study}-{verdict.fitter}-{side}"
                pictures.append(Picture.of(name, caption, domain.plot_case(job.case(index), estimate)))
        return pictures

    def help_others(self, session: pytest.Session) -> None:
        """An xdist worker with no test left fits cases for the gates of other workers.

        That is how one gate uses every worker, without test items that stand for mere work.
        """
        items = [item for item in session.items if not any(map(item.get_closest_marker, ["skip", "skipif"]))]
        # A worker is not told when another has hit --maxfail, and must not go on with gates that will never run.
        if self.options.gate_read_only or self.options.setuponly or (self.options.maxfail and len(items) > 1):
            return
        for item in reversed(items):
            if item in self.started or not (spec := spec_of(item)) or _has_own_fixtures(item):
                continue
            self.begin(item)
            try:
                for job in filter(None, [self.job(spec), self.rival(item, self.job(spec))]):
                    self.runner.work(self.runner.missing(job, range(len(spec.cases))))
            except InputError:  # the gate itself reports it
                continue


def is_built_in(item: pytest.Item) -> bool:
    return item.path.is_relative_to(Path(__file__).parents[1])


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


def _has_own_fixtures(item: pytest.Item) -> bool:
    """Whether the user's code runs before the test's body, where a worker that helps with its fits would not."""
    definitions = item._fixtureinfo.name2fixturedefs.values() if isinstance(item, pytest.Function) else ()
    return bool(users_files(definition[-1].func.__module__ for definition in definitions))


def _check(options: Any, places: Places) -> None:
    for one, other in EXCLUSIVE:
        if all(getattr(options, f"gate_{name}") not in (None, False) for name in (one, other)):
            raise InputError(f"--gate-{one} does not go with --gate-{other}".replace("_", "-"))
    if options.gate_cases is not None and not 1 <= options.gate_cases <= MAX_CASES:
        raise InputError(f"--gate-cases must be between 1 and {MAX_CASES:,}")
    if options.gate_budget < 1 or not options.gate_cost_factor > 1:
        raise InputError("--gate-budget must be at least 1, and --gate-cost-factor above 1")
    if options.gate_against == "":
        raise InputError("--gate-against is empty, as from a variable that is not set; give a fitter")
    if options.gate_ref is not None:
        commit_of(options.gate_ref, places.home)
