"""The `gate` fixture."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from benchmark_suite.core.errors import InputError, MissingFitter
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Cases
from benchmark_suite.hunting.kept import with_kept_cases
from benchmark_suite.judging.accept import accept
from benchmark_suite.judging.advice import Command, show_step
from benchmark_suite.judging.baselines import Baselines
from benchmark_suite.judging.gate import Contender, Judge
from benchmark_suite.judging.renaming import succeeds
from benchmark_suite.judging.verdict import Judgement, State, Step
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job

from .collection import GateSpec, spec_of
from .ledger import LEFT_OUT
from .options import DEFAULTS
from .session import GateSession, is_built_in

if TYPE_CHECKING:
    from benchmark_suite.problems.definition import Problem

# Options that a command for the same gate must repeat, where they differ from their defaults.
REPEATED = (
    *DEFAULTS,
    *("cases", "strict", "time_limit", "baselines", "store", "data_dir", "read_only", "resume"),
    *("ref", "against", "against_ref", "build", "was"),
)
NEW_OR_RENAMED = (
    "If it had another name, give that with --gate-was. A new fitter's gate stays red until it is merged"
)


class Gate:
    """The type of the `gate` fixture, which judges a test's fitter.

    >>> @pytest.mark.gate("fusion/ccfull", fitter="my_package:fit")
    ... def test_accuracy(gate: Gate, dataset: Cases) -> None:
    ...     gate.assert_no_regression(dataset)
    """

    def __init__(self, session: GateSession, item: pytest.Item) -> None:
        self._session, self._item, self._marked = session, item, spec_of(item)
        self.request: pytest.FixtureRequest | None = None  # once a test has asked for the fixture
        self.judgements: list[Judgement] = []
        self._used = False
        session.started.add(item)

    def check(
        self,
        study: "Problem",
        fitter: str | Callable[..., Any],
        *,
        limits: Mapping[str, tuple[float, float]] | None = None,
        **arguments: Any,
    ) -> None:
        """Fit the cases of a function under `@study`, and fail if the scores are worse than the baseline's.

        Args:
            study: the function.
            fitter: a function `fit(data, rng)` at the top level of its module, or a fitter's name.
            limits: ranges that the means of metrics must stay in, such as `{"tau.pull": (-0.3, 0.3)}`.
            arguments: of the study's function. The test's parameters and fixtures need not be given.
        """
        from .problems import Problem, studies_of

        assert self.request is not None
        self._used, collector = True, self._session.collector
        try:
            if not isinstance(study, Problem):
                raise InputError(
                    f"gate.check takes a function under @study, not {study!r}; the marker takes names"
                )
            chosen = Fitter.of(fitter, self._session.places)
            studies = list(studies_of(study, arguments, self.request, self._session.places))
        except InputError as error:
            pytest.fail(str(error), pytrace=False)
        specs = [spec for one in studies for spec in collector.checked(one, chosen, limits or {})]
        self._conclude([self._judged(spec) for spec in specs])

    def assert_no_regression(self, dataset: Cases) -> None:
        """Fit the cases of the `dataset` fixture, and fail if the scores are worse than the baseline's."""
        self._conclude([self._judged(self._spec_for(dataset))])

    def results(self, dataset: Cases) -> Results:
        """The fitter's scores on each case of the `dataset` fixture, for assertions of your own."""
        self._session.begin(self._item)
        return self._session.runner.results(self._session.job(self._spec_for(dataset)))

    def close(self) -> None:
        """After the test's body. Its marker's limits hold even if it asked for no verdict."""
        if not self.judgements and self._marked and self._marked.limits:
            judgement = self._judge(self._marked).alone(self.results(self._marked.cases))
            if judgement.verdict.state is State.FAIL:
                self._conclude([judgement])
        elif self._used and not self._marked and not self.judgements:
            pytest.skip(LEFT_OUT)
        elif self.request and not self._used:
            pytest.fail(
                "the test judged nothing: call gate.check or gate.assert_no_regression", pytrace=False
            )

    def _spec_for(self, dataset: Cases) -> GateSpec:
        if self._marked is None or not isinstance(dataset, Cases):
            raise TypeError("a gate takes the whole `dataset` fixture; the marker's `tiers` sets its size")
        self._used = True
        return replace(self._marked, cases=dataset)

    def _conclude(self, judgements: list[Judgement]) -> None:
        self.judgements += judgements
        self._item.user_properties += [("verdict", str(one.verdict.state)) for one in judgements]
        if failed := [str(one.verdict) for one in judgements if one.verdict.state is State.FAIL]:
            pytest.fail("\n".join(failed), pytrace=False)

    def _judged(self, spec: GateSpec) -> Judgement:
        session, job = self._session, self._session.job(spec)
        session.begin(self._item)
        try:
            rival = session.rival(self._item, job)
            judgement = self._compared(spec, job, rival)
        except InputError as error:
            renamed = isinstance(error, MissingFitter) and session.options.gate_against_ref
            advice = [Step(NEW_OR_RENAMED)] if renamed else []
            return Judgement.none(job.cases.study.name, str(job.fitter), str(error)).adding(advice=advice)
        verdict = judgement.verdict
        steps = show_step(verdict, session.runner.run, job, stored=session.options.gate_against_ref is None)
        verdict = replace(verdict, advice=[*steps, *verdict.advice])
        return replace(judgement, verdict=verdict, pictures=session.worst_case(verdict, job, rival))

    def _compared(self, spec: GateSpec, job: Job, rival: Job | None) -> Judgement:
        session, options, judge = self._session, self._session.options, self._judge(spec)
        new = Contender.fitting(session.runner, job)
        baselines = Baselines(
            session.places,
            session.places.baselines(options.gate_baselines),
            options.gate_ref or options.gate_against_ref,
            shipped=options.gate_baselines is None and not options.gate_accept,
            was=options.gate_was,
            succeeds=partial(succeeds, session.runner.fitting, job.fitter),
        )
        if options.gate_accept:
            return accept(judge, baselines, new)
        if rival is None:
            return with_kept_cases(judge.gate(baselines, new), session.runner, job, baselines)
        judgement = judge.head_to_head(Contender.fitting(session.runner, rival), new)
        if options.gate_against_ref is None:
            return judgement
        judgement = with_kept_cases(judgement, session.runner, job, baselines)
        if judgement.verdict.state is State.PASS:
            return judgement
        note = (
            f"compared with {rival.fitter} at {options.gate_against_ref}, on cases of seed {job.cases.seed}"
        )
        return judgement.adding(notes=[note], advice=[Step("To replay", judge.command())])

    def _judge(self, spec: GateSpec) -> Judge:
        options = self._session.options
        return Judge(
            spec.cases,
            self._command(spec),
            options.gate_failures,
            spec.limits,
            spec.usual_size,
            options.gate_cost_factor if options.gate_against_ref else None,
            options.gate_budget,
            options.gate_strict,
        )

    def _command(self, spec: GateSpec) -> Command:
        """Runs this one gate again."""
        session, path = self._session, self._item.path
        options = {name: getattr(session.options, f"gate_{name}") for name in REPEATED}
        options = {name: value for name, value in options.items() if value != DEFAULTS.get(name)}
        built_in = is_built_in(self._item)
        if built_in or session.options.gate_fitter:
            options = {"fitter": spec.fitter.selector(session.places), **options}
        if built_in or session.options.gate_study:
            options = {"study": spec.cases.study.selector or None, **options}
        if spec.cases.seed or session.options.gate_against_ref:
            options["seed"] = spec.cases.seed
        test = f"{session.places.shown(path)}::{self._item.nodeid.partition('::')[2]}"
        return Command(
            ["pytest", *(["--pyargs", "benchmark_suite"] if built_in else [test])], options, "--gate-"
        )
