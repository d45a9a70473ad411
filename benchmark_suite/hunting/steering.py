"""Cases from the corners of a study's own range: its generator runs as ever, but some of its draws are set."""

import linecache
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Case, ListedCases, Study, stream

# A draw is set to the value of some rank among this many of its kind. That works for any distribution, and
# keeps one without bounds within what a large study would meet.
TOP_RANK = 2000
MEDIAN_RANK = TOP_RANK // 2

# The methods of NumPy's generator that give independent numbers, with their numbers of parameters.
STEERED = {
    **dict.fromkeys(["random", "standard_normal", "standard_exponential", "standard_cauchy"], 0),
    **dict.fromkeys(["chisquare", "exponential", "geometric", "pareto", "poisson", "power", "rayleigh"], 1),
    **dict.fromkeys(["standard_gamma", "standard_t", "weibull"], 1),
    **dict.fromkeys(
        ["beta", "binomial", "gamma", "gumbel", "integers", "laplace", "logistic", "lognormal"], 2
    ),
    **dict.fromkeys(["negative_binomial", "normal", "uniform", "vonmises"], 2),
    "triangular": 3,
}
# Those whose ends are corners of the study's range, and no strokes of bad luck.
BOUNDED = {"random", "uniform", "integers", "triangular"}


@dataclass(frozen=True)
class Recipe:
    """What makes a case: a seed, and the rank to which each of some draws is set, by its number."""

    seed: int
    ranks: Mapping[int, int] = field(default_factory=dict)

    def __str__(self) -> str:
        """As `seed,draw:rank,first-last:rank`."""
        runs: list[list[int]] = []
        for draw, rank in sorted(self.ranks.items()):
            if runs and runs[-1][1:] == [draw - 1, rank]:
                runs[-1][1] = draw
            else:
                runs.append([draw, draw, rank])
        parts = (
            f"{first}-{last}:{rank}" if last > first else f"{first}:{rank}" for first, last, rank in runs
        )
        return ",".join([str(self.seed), *parts])

    @classmethod
    def parse(cls, text: str) -> "Recipe":
        if not re.fullmatch(r"\d+(,\d{1,6}(-\d{1,6})?:\d{1,4})*", text):
            raise InputError(f"{text!r:.60} is not a case as `fitgate hunt` prints it")
        ranks: dict[int, int] = {}
        for first, last, rank in re.findall(r",(\d+)(?:-(\d+))?:(\d+)", text):
            ranks |= dict.fromkeys(range(int(first), int(last or first) + 1), min(int(rank), TOP_RANK))
        return cls(int(text.partition(",")[0]), ranks)


@dataclass(frozen=True)
class Call:
    """One call of the random generator: the line of code that made it, and its draws' numbers and values."""

    file: str
    line: int
    column: int
    draws: range
    values: Any
    bounded: bool

    @property
    def code(self) -> str:
        return linecache.getline(self.file, self.line).strip()


def make_case(study: Study, recipe: Recipe) -> tuple[Case[Any, Any], list[Call]]:
    if isinstance(study.dataset, ListedCases):
        raise InputError(f"{study.name} has only its measured cases, and no range to search")
    rng = _SteeredGenerator(stream("hunt", study.dataset.name, recipe.seed).bit_generator)
    rng.ranks, rng.calls = recipe.ranks, []
    return study.told(study.dataset.generate(rng)), rng.calls


class _SteeredGenerator(np.random.Generator):
    ranks: Mapping[int, int]
    calls: list[Call]

    def spawn(self, n_children: int) -> list[np.random.Generator]:
        """Streams of their own are left to chance."""
        return [np.random.Generator(bits) for bits in self.bit_generator.spawn(n_children)]


def _steered(name: str, parameters: int) -> Callable[..., Any]:
    method = getattr(np.random.Generator, name)

    def draw(self: _SteeredGenerator, *arguments: Any, **named: Any) -> Any:
        drawn = method(self, *arguments, **named)  # in any case, so that the later draws stay as they were
        first, values = self.calls[-1].draws.stop if self.calls else 0, np.array(drawn)
        numbers = range(first, first + values.size)
        for number in filter(numbers.__contains__, self.ranks):

            def own(parameter: Any, place: int = number - first) -> Any:
                return (
                    np.broadcast_to(parameter, values.shape).flat[place] if np.ndim(parameter) else parameter
                )

            options = {key: own(value) for key, value in named.items() if key not in ("size", "out")}
            alike = method(
                np.random.default_rng(0), *map(own, arguments[:parameters]), **options, size=TOP_RANK + 1
            )
            values.flat[number - first] = np.sort(alike)[self.ranks[number]]
        caller = sys._getframe(1)
        self.calls.append(
            Call(
                caller.f_code.co_filename,
                caller.f_lineno,
                caller.f_lasti,
                numbers,
                values.flatten(),
                name in BOUNDED,
            )
        )
        return values if isinstance(drawn, np.ndarray) else type(drawn)(values)

    return draw


for _name, _parameters in STEERED.items():
    setattr(_SteeredGenerator, _name, _steered(_name, _parameters))
