"""Fitters on real measurements, where there is no truth and nothing is stored."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.study import stream

from . import scoring
from .child import Failure
from .parallel import drain, progress
from .sandbox import Limits, Sandbox


class RealFits(ExitStack):
    """Fits files one after another, keeping each fitter's processes between them."""

    def __init__(self, fitters: Sequence[Fitter], limits: Limits, cores: int, seed: int) -> None:
        super().__init__()
        self._fitters, self._limits, self._cores, self._seed = fitters, limits, cores, seed
        self._sandboxes: dict[str, list[Sandbox]] = {}

    def fit_file(self, path: Path, out: Path, options: Mapping[str, Any]) -> Iterator[str]:
        domain = registry.domain_of_file(path)
        fitters = self._fitters or [Fitter.of(name) for name in filter(None, [domain.default_fitter])]
        for fitter in fitters:
            if fitter.domain not in (None, domain.name):
                raise InputError(f"{path} holds {domain.name} data, but {fitter} is a {fitter.domain} fitter")
        fit_all = {str(fitter): partial(self._fit_all, domain.name, fitter, path) for fitter in fitters}
        yield from domain.fit_file(path, out, fit_all, {**options, "workers": self._cores})

    def _fit_all(self, domain: str, fitter: Fitter, path: Path, items: Sequence[Any]) -> list[Any]:
        sandboxes = self._sandboxes.setdefault(fitter.target, [])
        while len(sandboxes) < max(1, min(self._cores, len(items))):
            sandboxes.append(self.enter_context(closing(Sandbox(fitter.target))))
        sandboxes[0].check(fitter)
        if sandboxes[0].description.declaration.oracle:
            raise InputError(f"{fitter} is an oracle: it needs the truth, which real data do not have")
        queue, estimates = deque(enumerate(items)), {}

        def work(sandbox: Sandbox) -> None:
            while True:
                try:
                    index, data = queue.popleft()
                except IndexError:
                    return
                fit = sandbox.fit(data, stream("real", self._seed), fitter.settings, self._limits)
                estimates[index] = scoring.unpack(domain, fit.estimates[0])
                advance(1)

        with progress(str(fitter), len(items)) as advance:
            try:
                drain(sandboxes, work, queue)
            except Failure as failure:
                self._sandboxes.pop(fitter.target)
                for sandbox in sandboxes:
                    sandbox.close()
                raise InputError(f"{path}: {fitter} failed ({failure.status}): {failure}") from None
        return [estimates[index] for index in range(len(items))]
