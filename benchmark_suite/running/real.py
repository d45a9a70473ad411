"""Fitters on real measurements, where there is no truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmark_suite.core import codec, registry
from benchmark_suite.core.domain import FitAll, FitsFiles
from benchmark_suite.core.errors import Failure, InputError
from benchmark_suite.core.study import stream

from . import scoring
from .checkpoints import Checkpoints
from .fitter import Fitter
from .job import Reuse
from .process.host import Answer, Question
from .queue import WorkQueue, progress
from .runner import Runner


class _Order(NamedTuple):
    """Data for one call of a fitter, with the `places` of its items among all."""

    fitter: Fitter
    seed: int
    places: Sequence[int]
    items: Sequence[Any]


@dataclass(frozen=True)
class RealFits:
    """Fits files one after another. Without `fitters`, each gets its domain's default."""

    queue: WorkQueue
    fitters: Sequence[Fitter]
    seed: int

    def fit_file(self, path: Path, out: Path, options: Mapping[str, Any]) -> Iterator[str]:
        name = registry.domain_of_file(path).name
        domain = registry.able(name, FitsFiles)
        checkpoints = Checkpoints(out / path.stem, resume=self.queue.runner.run.reuse is Reuse.RESUME)
        fit_all = self.in_domain(name, path, checkpoints)
        yield from domain.fit_file(path, out, fit_all, {**options, "workers": self.queue.spread.cores})
        checkpoints.clear()

    def in_domain(self, name: str, path: Path, checkpoints: Checkpoints | None = None) -> dict[str, FitAll]:
        """Each fitter by name, ready for a domain's data from `path`."""
        default = getattr(registry.domain(name), "default_fitter", None)
        fitters = self.fitters or ([Fitter.of(default)] if default else [])
        for fitter in fitters:
            if fitter.domains and name not in fitter.domains:
                raise InputError(f"{path} holds {name} data, but {fitter} is a {fitter.domains[0]} fitter")
        return {
            str(each): partial(self._fit_all, name, each.in_domain(name), path, checkpoints)
            for each in fitters
        }

    def _fit_all(
        self, domain: str, fitter: Fitter, path: Path, checkpoints: Checkpoints | None, items: Sequence[Any]
    ) -> list[Any]:
        description = self.queue.runner.fitting.describe(fitter)
        if description.declaration.oracle:
            raise InputError(f"{fitter} is an oracle: it needs the truth, which real data do not have")
        keys = [
            codec.digest(description.code, str(fitter), self.seed, codec.exact_digest(each)) for each in items
        ]
        estimates = {}
        for index, key in enumerate(keys):
            if checkpoints and (packed := checkpoints.read(key)):
                estimates[index] = scoring.unpack(domain, packed)
        missing = [index for index in range(len(items)) if index not in estimates]
        size = description.batch_size
        batches = (missing[start : start + size] for start in range(0, len(missing), size))
        orders = [_Order(fitter, self.seed, batch, [items[index] for index in batch]) for batch in batches]
        with progress(str(fitter), len(missing)) as advance:
            for order, answers in self.queue.map(_fit, orders):
                for index, answer in zip(order.places, answers, strict=True):
                    try:
                        if isinstance(answer.estimates, Failure):
                            raise answer.estimates
                        estimates[index] = scoring.unpack(domain, answer.estimates[0])
                    except Failure as failure:
                        raise InputError(f"{path}: {fitter} failed ({failure.status}): {failure}") from None
                    if checkpoints and len(items) > 1:
                        checkpoints.write(keys[index], answer.estimates[0])
                advance(len(answers))
        return [estimates[index] for index in range(len(items))]


def _fit(runner: Runner, order: _Order) -> list[Answer]:
    questions = [Question(data, stream("real", order.seed)) for data in order.items]
    return runner.fitting.sandbox(order.fitter).fit(questions, order.fitter.settings, on_path=False)
