"""From markers and options to one test for each study and fitter. The store plays no part."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pytest

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Cases, Study
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.runner import Runner

CHECKED = "problem/"  # the studies of `gate.check` are known only once their tests run


@dataclass(frozen=True)
class GateSpec:
    """One test. A `catch_all` comes from `gate("*")`, and yields to any other test of its study and fitter."""

    cases: Cases
    fitter: Fitter
    catch_all: bool
    usual_size: int
    limits: Mapping[str, tuple[float, float]]

    @property
    def id(self) -> str:
        return f"{self.cases.study.name}-{self.fitter}"


def spec_of(item: pytest.Item) -> GateSpec | None:
    return getattr(getattr(item, "callspec", None), "params", {}).get("gate_spec")


class Collector:
    """Makes the gates of markers and of `gate.check`, as far as --gate-fitter and --gate-study leave them."""

    def __init__(self, options: Any, runner: Runner, seed: int) -> None:
        self._options, self._runner, self._seed = options, runner, seed
        self._places = runner.run.places
        self.data_dir = options.gate_data_dir
        self.fitters = [Fitter.of(name, self._places) for name in options.gate_fitter or ()]
        self._patterns = options.gate_study or ()
        known = [pattern for pattern in self._patterns if not pattern.startswith(CHECKED)]
        self._studies = registry.studies(known, self.data_dir)
        for fitter in self.fitters:
            if not fitter.domains:
                self._runner.fitting.describe(fitter)
            if self._studies:
                self._runner.fitting.suited(fitter, self._studies, required=True)

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        markers = list(metafunc.definition.iter_markers("gate"))[::-1]
        if not markers:
            pytest.fail(
                f"{metafunc.definition.name} needs a marker: @pytest.mark.gate(STUDY, fitter=...)", False
            )
        try:
            specs = [spec for marker in markers for spec in self._expand(*marker.args, **marker.kwargs)]
        except InputError as error:
            raise pytest.Collector.CollectError(f"{metafunc.definition.name}: {error}") from None
        metafunc.parametrize("gate_spec", specs or [None], ids=lambda spec: spec.id if spec else "none")

    def prune(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        """Deselect tests that the options leave no study or fitter, and catch-alls that another test covers."""
        covered = {spec.id for item in items if (spec := spec_of(item)) and not spec.catch_all}

        def wanted(item: pytest.Item) -> bool:
            if spec := spec_of(item):
                return not (spec.catch_all and spec.id in covered)
            return "gate_spec" not in getattr(item, "fixturenames", ())

        config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
        items[:] = filter(wanted, items)

    def checked(
        self, study: Study, fitter: Fitter, limits: Mapping[str, tuple[float, float]]
    ) -> Iterator[GateSpec]:
        """The gate that `gate.check` asks for, unless the options select others."""
        if self.fitters and fitter not in self.fitters:
            return
        if not self._patterns or any(self.selects(pattern, study.name) for pattern in self._patterns):
            size = self._options.gate_cases or study.tiers[self._options.gate_tier]
            yield GateSpec(Cases(study, self._seed, size), fitter, False, study.tiers["ci"], limits)

    def selects(self, pattern: str, study: str) -> bool:
        """Whether a --gate-study names this study."""
        if pattern.startswith(CHECKED):
            return registry.matches_name(study, pattern)
        return study in {one.name for one in registry.studies([pattern], self.data_dir)}

    def _expand(
        self,
        *patterns: str,
        fitter: str | Callable[..., Any] | None = None,
        tiers: Mapping[str, int] | None = None,
        limits: Mapping[str, tuple[float, float]] | None = None,
        **unknown: Any,
    ) -> Iterator[GateSpec]:
        """The arguments are the marker's. `tiers` replaces the studies' case counts; 0 leaves a tier out."""
        if unknown or not patterns:
            raise InputError('the marker is written gate("STUDY", ..., fitter=..., tiers=..., limits=...)')
        fitters = self.fitters if fitter is None else [Fitter.of(fitter, self._places)]
        required = fitter is not None and not self._patterns
        catch_all = fitter is None and patterns == ("*",)
        tiers = tiers or {}
        for chosen in fitters:
            if self.fitters and chosen not in self.fitters:
                continue
            for study in self._runner.fitting.suited(chosen, self._matching(patterns), required):
                sizes = {**study.tiers, **tiers}
                if not sizes[self._options.gate_tier]:
                    continue
                size = self._options.gate_cases or sizes[self._options.gate_tier]
                if not self.fitters:  # a run of everything must not outgrow a slow fitter's baseline
                    size = min(size, tiers.get("paper") or size)
                yield GateSpec(Cases(study, self._seed, size), chosen, catch_all, sizes["ci"], limits or {})

    def _matching(self, patterns: tuple[str, ...]) -> list[Study]:
        patterns = tuple(map(self._located, patterns))
        if not self._patterns:
            return registry.studies(patterns, self.data_dir)
        files = registry.studies([p for p in patterns if ".toml" in p], self.data_dir)
        names = [*patterns, *(study.name for study in files)]
        return [
            study for study in self._studies if any(registry.matches_name(study.name, name) for name in names)
        ]

    def _located(self, pattern: str) -> str:
        """A marker's TOML file is found wherever in the project the run starts."""
        file, toml, name = pattern.partition(".toml")
        return self._places.shown(self._places.locate(file + toml)) + name if toml else pattern
