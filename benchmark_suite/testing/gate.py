"""The `gate` fixture."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from benchmark_suite.core.errors import InputError, MissingFitter
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Cases
from benchmark_suite.judging.accept import accept
from benchmark_suite.judging.advice import Command, show_step
from benchmark_suite.judging.baselines import Baselines
from benchmark_suite.judging.gate import Contender, Judge
from benchmark_suite.judging.renaming import succeeds
from benchmark_suite.judging.verdict import Judgement, State, Step
from benchmark_suite.running.job import Job

from .collection import GateSpec
from .options import DEFAULTS
from .session import GateSession

# Options that a command for the same gate must repeat, where they differ from their defaults.
REPEATED = (
    *("tier", "cases", "reseed", "budget", "strict", "failures", "time_limit", "memory_limit", "cost_factor"),
    *(
        "ref",
        "against",
        "against_ref",
        "build",
        "was",
        "baselines",
        "store",
        "data_dir",
        "read_only",
        "resume",
    ),
)


class Gate:
    """A test's fitter with its baseline: the type of the `gate` fixture.

    >>> @pytest.mark.gate("fusion/ccfull", fitter="my_package:fit")
    ... def test_accuracy(gate: Gate, dataset: Cases) -> None:
    ...     gate.assert_no_regression(dataset)
    """

    def __init__(self, session: GateSession, spec: GateSpec, item: pytest.Item) -> None:
        self._session, self._spec, self._item = session, spec, item
        self.judgements: list[tuple[Job, Judgement]] = []
        self.used = False
        session.started.add(item)

    def results(self, dataset: Cases) -> Results:
        """The fitter's scores on each case of the `dataset` fixture, for assertions of your own."""
        self.used = True
        return self._session.runner.results(self._job(dataset))

    def assert_no_regression(self, dataset: Cases) -> None:
        """Fit the cases of the `dataset` fixture, and fail if the scores are worse than the baseline's."""
        job, self.used = self._job(dataset), True
        try:
            judgement = self._judgement(job)
        except InputError as error:
            judgement = Judgement.none(dataset.study.name, str(job.fitter), str(error))
            if isinstance(error, MissingFitter) and self._session.options.gate_against_ref:
                step = Step("If it had another name there, add --gate-was with that name")
                judgement = judgement.adding(advice=[step])
        self._conclude(job, judgement)

    def close(self, requested: bool) -> None:
        """After the test's body. Its marker's limits hold even if it asked for no verdict."""
        job = self._job(self._spec.cases)
        if not self.judgements and self._spec.limits:
            judgement = self._judge(job).alone(self.results(job.cases))
            if judgement.verdict.state is State.FAIL:
                self._conclude(job, judgement)
        elif requested and not self.used:
            cause = "the test judged nothing: call gate.assert_no_regression(dataset)"
            self._conclude(job, Judgement.none(job.cases.study.name, str(job.fitter), cause))

    def _conclude(self, job: Job, judgement: Judgement) -> None:
        verdict, stored = judgement.verdict, self._session.options.gate_against_ref is None
        steps = show_step(verdict, self._session.runner.run, job, stored)
        judgement = replace(judgement, verdict=replace(verdict, advice=[*steps, *verdict.advice]))
        self.judgements.append((job, judgement))
        self._item.user_properties.append(("verdict", str(verdict.state)))
        if verdict.state is State.FAIL:
            pytest.fail(str(judgement.verdict), pytrace=False)

    def _judgement(self, job: Job) -> Judgement:
        session, options, judge = self._session, self._session.options, self._judge(job)
        new = Contender.fitting(session.runner, job)
        if rival := session.rival(job):
            judgement = judge.head_to_head(Contender.fitting(session.runner, rival), new)
            if options.gate_against_ref is None or judgement.verdict.state is State.PASS:
                return judgement
            note = f"compared with {rival.fitter} at {options.gate_against_ref}, on cases of seed {job.cases.seed}"
            return judgement.adding(notes=[note], advice=[Step("To replay", judge.command())])
        baselines = Baselines(
            session.places,
            session.places.baselines(options.gate_baselines),
            options.gate_ref,
            shipped=options.gate_baselines is None and not options.gate_accept,
            was=options.gate_was,
            succeeds=partial(succeeds, session.runner.fitting, job.fitter),
        )
        return accept(judge, baselines, new) if options.gate_accept else judge.gate(baselines, new)

    def _judge(self, job: Job) -> Judge:
        options = self._session.options
        return Judge(
            job.cases,
            self._command(),
            options.gate_failures,
            self._spec.limits,
            self._spec.usual_size,
            options.gate_cost_factor if options.gate_against_ref else None,
            options.gate_budget,
            options.gate_strict,
        )

    def _command(self) -> Command:
        """Runs this one gate again."""
        session, spec, path = self._session, self._spec, self._item.path
        options = {name: getattr(session.options, f"gate_{name}") for name in REPEATED}
        options = {name: value for name, value in options.items() if value != DEFAULTS.get(name)}
        built_in = path.is_relative_to(Path(__file__).parents[1])
        test = f"{session.places.shown(path)}::{self._item.nodeid.partition('::')[2]}"
        selection = {
            "fitter": (built_in or bool(session.options.gate_fitter))
            and spec.fitter.selector(session.places),
            "study": (built_in or bool(session.options.gate_study)) and spec.cases.study.selector,
            "seed": spec.cases.seed if spec.cases.seed or session.options.gate_against_ref else None,
        }
        words = ["pytest", *(["--pyargs", "benchmark_suite"] if built_in else [test])]
        return Command(words, selection | options, "--gate-")

    def _job(self, dataset: Cases) -> Job:
        if not isinstance(dataset, Cases):
            raise TypeError("a gate takes the whole `dataset` fixture; the marker's `tiers` sets its size")
        return self._session.job(replace(self._spec, cases=dataset))
