"""A folder of saved scores, from which a report is built without fitting.

Beside the scores and sweeps it keeps the few estimates that the report draws.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark_suite.core import codec, registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Case, Cases
from benchmark_suite.judging.tuning import SUFFIX, Curve, Grid, settings_of, sweep
from benchmark_suite.running import scoring
from benchmark_suite.running.parallel import Spread, collect
from benchmark_suite.running.runner import Job, Runner
from benchmark_suite.store import scorefile
from benchmark_suite.store.records import write_atomically


class Archive:
    def __init__(self, folder: Path, runner: Runner) -> None:
        self.folder, self._runner = folder, runner

    def run(self, jobs: Sequence[Job], spread: Spread, resume: bool) -> Iterator[Results]:
        """Save each job's scores as it finishes. With `resume`, whole scores that are here are not redone."""
        for job in jobs:
            path = self.folder / scorefile.relative_path(
                job.cases.study.name, str(job.fitter), job.cases.seed
            )
            saved = scorefile.load(path) if path.exists() else None
            if saved and resume and not saved.failed and len(saved.outcomes) >= len(job.cases):
                yield saved
                continue
            if saved and len(saved.outcomes) > len(job.cases):
                raise InputError(f"{path} holds more cases than this run; delete it to replace it")
            (results,) = collect(self._runner, [job], spread)
            if saved and len(results.failed) > len(saved.failed):
                yield results  # to be reported, but not in place of scores with fewer failures
                continue
            fitted = (i for i, outcome in enumerate(results.outcomes) if outcome.ok)
            fits = ((job.case(i), self._runner.answer(job, i)[1]) for i in fitted)
            overall = {} if results.failed else registry.domain(results.domain).summarise(fits)
            scorefile.save(replace(results, overall=overall), self.folder)
            for outdated in path.parent.glob(f"{path.stem}.case*.estimate"):
                outdated.unlink()
            yield results

    def sweep(self, job: Job, grid: Grid, spread: Spread, resume: bool) -> Curve:
        """Save a sweep's summaries, and the scores of the fitter as it is named."""
        path = Curve.path(self.folder, job.cases.study.name, str(job.fitter), job.cases.seed)
        if resume and path.exists():
            saved = Curve.load(path)
            if (
                saved.cases >= len(job.cases)
                and not any(saved.failed)
                and saved.settings == settings_of(grid)
            ):
                return saved
        curve = sweep(self._runner, job, grid, spread)
        list(self.run([job], spread, resume=False))
        curve.save(self.folder)
        return curve

    def results(self) -> list[Results]:
        found = [scorefile.load(path) for path in sorted(self.folder.glob("*/*/*.csv"))]
        if not found:
            raise InputError(f"{self.folder} holds no scores; `fitgate run --save {self.folder}` writes them")
        if len(seeds := {results.seed for results in found}) > 1:
            raise InputError(f"{self.folder} mixes the seeds {sorted(seeds)}, whose cases cannot be paired")
        return found

    def curves(self) -> list[Curve]:
        return [Curve.load(path) for path in sorted(self.folder.glob(f"*/*/*{SUFFIX}"))]

    def fit(self, results: Results, index: int) -> tuple[Case[Any, Any], Any] | None:
        """A case and its estimate, which is fitted and kept here the first time that it is asked for.

        None where the study or the fitter is not at hand, or no longer gives the saved score.
        """
        name = scorefile.relative_path(results.study, results.fitter, results.seed)
        path, ranking = (
            self.folder / name.with_suffix(f".case{index}.estimate"),
            registry.metrics(results.domain)[0],
        )
        try:
            (study,) = registry.studies([results.study])
            case = study.case(results.seed, index)
            if (
                abs(codec.fingerprint(case) - results.outcomes[index].fingerprint)
                > codec.FINGERPRINT_TOLERANCE
            ):
                return None
            if not path.exists():
                job = Job(Cases(study, results.seed, index + 1), Fitter.of(results.fitter))
                outcome, estimate = self._runner.answer(job, index)
                saved = results.outcomes[index].scores.get(ranking.name, 0.0)
                if not outcome.ok or abs(outcome.scores[ranking.name] - saved) > 0.01 * saved:
                    return None
                write_atomically(path, codec.encode(estimate))
        except InputError:
            return None
        return case, scoring.unpack(results.domain, path.read_bytes())
