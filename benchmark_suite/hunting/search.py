"""The hunt: hypothesis draws seeds and sets draws, climbs towards faults, and shrinks the first that it meets."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st

from benchmark_suite.core.declaration import Declaration
from benchmark_suite.core.study import Study, stream
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.queue import WorkQueue
from benchmark_suite.running.runner import Runner

from .faults import Examination, Examiner, Fault, Find, Kind, Norms
from .steering import MEDIAN_RANK, TOP_RANK, Call, Recipe, make_case

ORDINARY_CASES, FEWEST_ORDINARY = 30, 3
ORDINARY_SHARE, THOROUGH_SHARE, SHRINKING_SHARE = 0.15, 0.15, 0.1  # of the time
FIRST_FITS_S = 60.0  # the least time for a fit, until the usual one is known or one is declared
# The sum of z² over the set draws of unbounded distributions, as for one of 4σ. More would wrong an honest fitter.
MOST_LUCK = 16.0
ROUND_S = 5.0  # hypothesis spends the second half of a round climbing, which finds peaks but few new cases
ROUND_CASES = (20, 2000)  # the least and the most, however quick the fits are
MOST_SET = 4  # draws that the search sets in one case
MOST_CALMED = 16  # draws of one line of code; more are taken for noise


@dataclass(frozen=True)
class Quarry:
    """A fitter on a study, and maybe another fitter that it should not be far worse than."""

    study: Study
    fitter: Fitter
    rival: Fitter | None = None

    def examiner(self, runner: Runner, norms: Norms) -> Examiner:
        return Examiner(runner.fitting, self.study, self.fitter, self.rival, norms)


class Haul(NamedTuple):
    """What a hunt found, if anything, among how many cases, and how many the study itself could not make."""

    find: Find | None
    cases: int
    impossible: int = 0


class _Assignment(NamedTuple):
    """One worker's part. The file `signal` appears when any worker has found something."""

    quarry: Quarry
    norms: Norms
    seed: int
    deadline: float
    seconds: float
    signal: Path


class _Push(NamedTuple):
    """Which draw of which line of code is set to which rank. The first two wrap around."""

    line: int
    draw: int
    rank: int


class _Stop(BaseException):
    """Passes through hypothesis."""


def hunt(queue: WorkQueue, quarry: Quarry, seconds: float, seed: int) -> Haul:
    """Search on all of the queue's cores, for about `seconds`."""
    deadline = time.time() + seconds
    norms, find = ordinary_norms(queue.runner, quarry, seconds)
    if find:
        searcher = _Searcher(queue.runner, _Assignment(quarry, norms, seed, deadline, seconds, Path()))
        return Haul(searcher.calmed(find), 1)
    deadline = max(deadline, time.time() + seconds / 2)  # however slow the ordinary cases were
    with tempfile.TemporaryDirectory(prefix="fitgate-") as folder:
        seeds = stream("hunters", seed).integers(10**9, size=queue.spread.cores).tolist()
        orders = [_Assignment(quarry, norms, own, deadline, seconds, Path(folder, "found")) for own in seeds]
        hauls = [haul for _, haul in queue.map(_search, orders)]
    first = next((haul.find for haul in hauls if haul.find), None)
    return Haul(first, sum(haul.cases for haul in hauls), sum(haul.impossible for haul in hauls))


def examine_again(runner: Runner, quarry: Quarry, text: str, seconds: float) -> Find:
    """The case of a printed recipe."""
    recipe, norms = Recipe.parse(text), ordinary_norms(runner, quarry, seconds)[0]
    case = make_case(quarry.study, recipe)[0]
    return Find(recipe, quarry.examiner(runner, norms).examine(case, recipe.seed, thorough=True).fault, norms)


def ordinary_norms(runner: Runner, quarry: Quarry, seconds: float) -> tuple[Norms, Find | None]:
    """From the same few cases in every hunt, as far as time allows. One of them may already fail."""
    limit, declared = runner.run.limits.seconds, runner.fitting.describe(quarry.fitter).declaration.time_limit
    first_limit = max(seconds, FIRST_FITS_S) if declared == Declaration.time_limit else declared
    examiner, outcomes = quarry.examiner(runner, Norms(limit or first_limit)), []
    end = time.time() + ORDINARY_SHARE * seconds
    for seed in range(ORDINARY_CASES):
        case = make_case(quarry.study, Recipe(seed))[0]
        outcomes.append(examiner.fit(case, seed).record.outcome)
        if not outcomes[-1].ok:
            norms = Norms.of(outcomes[:-1]) if seed else examiner.norms
            return norms, Find(Recipe(seed), Fault.of_failure(outcomes[-1]), norms)
        if seed + 1 >= FEWEST_ORDINARY:
            examiner = replace(examiner, norms=Norms(limit or Norms.of(outcomes).seconds))
            if time.time() > end:
                break
    return replace(Norms.of(outcomes), seconds=examiner.norms.seconds), None


def _search(runner: Runner, order: _Assignment) -> Haul:
    return _Searcher(runner, order).search()


class _Searcher:
    def __init__(self, runner: Runner, order: _Assignment) -> None:
        self._order, self._examiner = order, order.quarry.examiner(runner, order.norms)
        self._seen: dict[str, Examination] = {}
        self._find: Find | None = None
        self._end, self._start, self._thorough_s, self._impossible = order.deadline, time.time(), 0.0, 0
        self._calls = lru_cache(100)(self._calls_of)

    def search(self) -> Haul:
        rank = st.one_of(st.integers(0, TOP_RANK), st.sampled_from([0, TOP_RANK]))
        pushes = st.lists(st.builds(_Push, st.integers(0, 63), st.integers(0, 255), rank), max_size=MOST_SET)
        rng = stream("rounds", self._order.seed)
        with suppress(_Stop):
            while not self._find:
                rate = len(self._seen) / (time.time() - self._start + 1e-3)
                size, base = int(np.clip(rate * ROUND_S, *ROUND_CASES)), int(rng.integers(10**9))
                # Fresh cases as the study draws them, since a fault may hide anywhere; then a guided round.
                for seed in range(base, base + size):
                    if self._try(Recipe(seed)).fault:
                        break
                else:
                    self._round(base, size, pushes)
        return Haul(self._find and self.calmed(self._find), len(self._seen), self._impossible)

    def calmed(self, find: Find) -> Find:
        """The find with as many of its draws at their medians as leave its fault. The others are to blame."""
        self._find, self._end = find, max(self._end, time.time() + SHRINKING_SHARE * self._order.seconds)
        place = 0
        with suppress(_Stop):
            # What a draw sets may change which draws follow, so they are listed anew each time.
            while place < len(groups := _calmable(make_case(self._order.quarry.study, self._find.recipe)[1])):
                recipe = self._find.recipe
                self._try(
                    replace(recipe, ranks={**recipe.ranks, **dict.fromkeys(groups[place], MEDIAN_RANK)})
                )
                place += 1
        return self._find

    @property
    def _kind(self) -> Kind | None:
        return self._find.fault.kind if self._find and self._find.fault else None

    def _round(self, base: int, size: int, pushes: st.SearchStrategy[list[_Push]]) -> None:
        @hypothesis.seed(base)
        @hypothesis.settings(
            max_examples=size,
            phases=[Phase.generate, Phase.target, Phase.shrink],
            database=None,
            deadline=None,
            derandomize=False,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(st.integers(0, size - 1), pushes)
        def holds(offset: int, chosen: list[_Push]) -> None:
            ranks = _ranks(self._calls(base + offset), chosen)
            fault, nearness = self._try(Recipe(base + offset, ranks))
            for name, value in nearness.items():
                hypothesis.target(float(value), label=name)
            if fault:
                raise AssertionError(fault)

        with suppress(AssertionError, hypothesis.errors.Flaky):  # `_try` has kept the simplest
            holds()

    def _try(self, recipe: Recipe) -> Examination:
        """Once there is a find, only a fault of its kind counts, and takes its place."""
        is_late = self._seen and time.time() > self._end  # a hunt that tried nothing would find nothing
        if is_late or (not self._find and self._order.signal.is_file()):
            raise _Stop
        if str(recipe) not in self._seen:
            self._seen[str(recipe)] = self._examine(recipe)
        examination = self._seen[str(recipe)]
        if not examination.fault or self._kind not in (None, examination.fault.kind):
            return examination._replace(fault=None)
        if not self._find:
            self._order.signal.touch()
            self._end = min(self._end, time.time() + SHRINKING_SHARE * self._order.seconds)
        self._find = Find(recipe, examination.fault, self._order.norms)
        return examination

    def _examine(self, recipe: Recipe) -> Examination:
        try:
            case = make_case(self._order.quarry.study, recipe)[0]
        except (ValueError, ArithmeticError):  # a corner in which the study itself gives up
            self._impossible += 1
            return Examination(None, {})
        start = time.time()
        if self._find:
            thorough = self._kind in (Kind.UNREPEATABLE, Kind.ORDER)
        else:
            thorough = self._thorough_s <= THOROUGH_SHARE * (start - self._start)
        examination = self._examiner.examine(case, recipe.seed, thorough)
        self._thorough_s += thorough * (time.time() - start)
        return examination

    def _calls_of(self, seed: int) -> list[Call]:
        try:
            return make_case(self._order.quarry.study, Recipe(seed))[1]
        except (ValueError, ArithmeticError):
            return []


def _ranks(calls: Sequence[Call], pushes: Sequence[_Push]) -> dict[int, int]:
    """Any corner may be combined with any other, but not any bad luck."""
    lines, ranks, luck = _by_line(calls), {}, 0.0
    if not lines:
        return {}
    for push in pushes:
        line = lines[push.line % len(lines)]
        draw = line[push.draw % len(line)]
        if not any(call.bounded and draw in call.draws for call in calls):
            luck += NormalDist().inv_cdf((push.rank + 1) / (TOP_RANK + 2)) ** 2
            if luck > MOST_LUCK:
                continue
        ranks[draw] = push.rank
    return ranks


def _by_line(calls: Sequence[Call]) -> list[list[int]]:
    """So that a loop's many draws are no likelier to be chosen than the one that sets a barrier's height."""
    lines: dict[tuple[str, int, int], list[int]] = defaultdict(list)
    for call in calls:
        lines[call.file, call.line, call.column] += call.draws
    return [draws for draws in lines.values() if draws]


def _calmable(calls: Sequence[Call]) -> list[list[int]]:
    """Single draws first, and then each line of noise as a whole."""
    lines = _by_line(calls)
    singles = [[draw] for line in lines if len(line) <= MOST_CALMED for draw in line]
    return [*singles, *(line for line in lines if MOST_CALMED < len(line) <= TOP_RANK)]
