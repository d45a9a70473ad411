"""A folder of saved scores, from which a report is built without fitting.

Beside the scores and sweeps it keeps the few estimates that the report draws and, on request, all of a study's.
"""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgpack

from benchmark_suite.core import codec, registry
from benchmark_suite.core.domain import CompactsEstimates, SummarisesStudies
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Case, Cases
from benchmark_suite.files.output import check_replaceable, write_files
from benchmark_suite.judging import tuning
from benchmark_suite.judging.tuning import Curve, Grid
from benchmark_suite.running import scoring
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job, Reuse
from benchmark_suite.running.queue import WorkQueue
from benchmark_suite.running.selection import collect, finish
from benchmark_suite.store import scorefile
from benchmark_suite.store.provenance import environment

KEPT_SUFFIX, KEPT_MARK = ".estimates", b"fitgate estimates, format 1"


class Archive:
    def __init__(self, folder: Path, queue: WorkQueue) -> None:
        self.folder, self._queue, self._runner = folder, queue, queue.runner

    def run(self, jobs: Sequence[Job], keep_estimates: bool = False) -> Iterator[Results]:
        """Save each job's scores as it finishes. A resumed run does not redo whole scores that are here."""
        saved = {job: self._saved(job) for job in jobs}
        resumed = {job: results for job, results in saved.items() if results and self._serves(results, job)}
        for job, results in saved.items():
            if results and job not in resumed and len(results.outcomes) > len(job.cases):
                raise InputError(f"{self._path(job)} holds more cases than this run; delete it to replace it")
        # A batch may span studies.
        describe = self._runner.fitting.describe
        finish(
            self._queue, [job for job in jobs if job not in resumed and describe(job.fitter).batch_size > 1]
        )
        for job, old in saved.items():
            if job in resumed:
                yield replace(resumed[job], origin=self._origin(resumed[job], job))
                continue
            (results,) = collect(self._queue, [job])
            if old is None or len(results.failed) <= len(
                old.failed
            ):  # never in place of more complete scores
                self._save(job, results, keep_estimates)
            yield results

    def sweep(self, job: Job, grid: Grid) -> Curve:
        """Save a sweep's summaries, and the scores of the fitter as it is named."""
        path = Curve.path(self.folder, job.cases.study.name, str(job.fitter), job.cases.seed)
        check_replaceable(path, tuning.MARK)
        saved = self._saved(job)
        if path.exists() and saved and self._serves(saved, job):
            curve = Curve.load(path)
            if (
                curve.cases >= len(job.cases)
                and not any(curve.failed)
                and curve.settings == tuning.settings_of(grid)
            ):
                return replace(curve, origin=self._origin(saved, job))
        curve = tuning.sweep(self._queue, job, grid)
        if saved and len(saved.outcomes) > len(job.cases):
            raise InputError(f"{self._path(job)} holds more cases than this run; delete it to replace it")
        self._save(job, collect(self._queue, [job])[0], keep_estimates=False)
        curve.save(self.folder)
        return curve

    def rescore(self) -> Iterator[Results]:
        """Score each study whose estimates are kept again, with today's metrics."""
        for path in sorted(self.folder.glob(f"*/*/*{KEPT_SUFFIX}")):
            results = self._scored(scorefile.load(path.with_suffix(".csv")), path.read_bytes())
            commit = environment(self._runner.run.places.home)["commit"]
            results = replace(results, provenance={**results.provenance, "scored_at": commit})
            scorefile.save([results], self.folder)
            yield results

    def results(self) -> list[Results]:
        found = [scorefile.load(path) for path in sorted(self.folder.glob("*/*/*.csv"))]
        if not found:
            raise InputError(f"{self.folder} holds no scores; `fitgate run --save {self.folder}` writes them")
        if len(seeds := {results.seed for results in found}) > 1:
            raise InputError(f"{self.folder} mixes the seeds {sorted(seeds)}, whose cases cannot be paired")
        return found

    def curves(self) -> list[Curve]:
        return [Curve.load(path) for path in sorted(self.folder.glob(f"*/*/*{tuning.SUFFIX}"))]

    def fit(self, results: Results, index: int) -> tuple[Case[Any, Any], Any] | None:
        """A case and its estimate, which is fitted and kept here the first time that it is asked for.

        None where the study or the fitter is not at hand, or no longer gives the saved score.
        """
        scores = self.folder / scorefile.relative_path(results.study, results.fitter, results.seed)
        path, ranking = scores.with_suffix(f".case{index}.estimate"), registry.metrics_of(results)[0].name
        try:
            case = _case(results, index)
            if (kept := scores.with_suffix(KEPT_SUFFIX)).exists():
                return case, _estimates(results, kept.read_bytes(), [index])[0]
            if not path.exists():
                (study,) = registry.studies([results.study])
                job = Job(Cases(study, results.seed, index + 1), Fitter.of(results.fitter))
                record, estimate = self._runner.answer(job, index)
                saved = results.outcomes[index].scores.get(ranking, 0.0)
                if not record.outcome.ok or abs(record.outcome.scores[ranking] - saved) > 0.01 * saved:
                    return None
                write_files({path: codec.encode(estimate)}, codec.MARK)
        except InputError:
            return None
        return case, scoring.unpack(results.domain, path.read_bytes())

    def _path(self, job: Job) -> Path:
        return self.folder / scorefile.relative_path(job.cases.study.name, str(job.fitter), job.cases.seed)

    def _saved(self, job: Job) -> Results | None:
        check_replaceable(self._path(job), scorefile.MARK)
        check_replaceable(self._path(job).with_suffix(KEPT_SUFFIX), KEPT_MARK)
        return scorefile.load(self._path(job)) if self._path(job).exists() else None

    def _serves(self, saved: Results, job: Job) -> bool:
        resuming = self._runner.run.reuse is Reuse.RESUME
        return resuming and not saved.failed and len(saved.outcomes) >= len(job.cases)

    def _origin(self, saved: Results, job: Job) -> str:
        made, now = saved.provenance, self._runner.fitting.describe(job.fitter)
        text = f"these scores were saved on {made.get('date')} at commit {made.get('commit')}"
        if made.get("fitter_code") != now.code:
            return f"{text}, by other code than the fitter's now"
        return text + "; they are stale if anything that the fitter reads has changed since" * (
            not now.vouched
        )

    def _save(self, job: Job, results: Results, keep_estimates: bool) -> None:
        domain, path = registry.domain(results.domain), self._path(job)
        estimates = (self._runner.answer(job, index)[1] for index in range(len(job.cases)))
        files = {}
        if keep_estimates and not results.failed:
            pack = domain.compact if isinstance(domain, CompactsEstimates) else codec.encode
            files[path.with_suffix(KEPT_SUFFIX)] = kept = msgpack.packb([KEPT_MARK, *map(pack, estimates)])
            results = self._scored(results, kept)  # so that scoring them again moves nothing
        elif isinstance(domain, SummarisesStudies) and not (results.failed or results.own_metrics):
            results = replace(results, overall=domain.summarise(zip(job.cases, estimates, strict=True)))
        # The old estimates go first: they must never lie beside scores that are not theirs.
        for outdated in [
            *path.parent.glob(f"{glob.escape(path.stem)}.case*.estimate"),
            path.with_suffix(KEPT_SUFFIX),
        ]:
            outdated.unlink(missing_ok=True)
        write_files({path: scorefile.dumps(results).encode(), **files}, b"fitgate ")

    def _scored(self, results: Results, kept: bytes) -> Results:
        estimates = _estimates(results, kept, range(len(results.outcomes)))
        (study,) = registry.studies([results.study])
        outcomes = [
            replace(outcome, scores=scoring.score(study, _case(results, index), codec.encode(estimate)))
            for index, (outcome, estimate) in enumerate(zip(results.outcomes, estimates, strict=True))
        ]
        return replace(results, outcomes=outcomes)


def _case(results: Results, index: int) -> Case[Any, Any]:
    (study,) = registry.studies([results.study])
    case = study.case(results.seed, index)
    if abs(codec.fingerprint(case) - results.outcomes[index].fingerprint) > codec.FINGERPRINT_TOLERANCE:
        raise InputError(f"case {index} of {results.study} is no longer the one that was scored")
    return case


def _estimates(results: Results, kept: bytes, indices: Sequence[int]) -> list[Any]:
    domain, (_, *packed) = registry.domain(results.domain), msgpack.unpackb(kept)
    if isinstance(domain, CompactsEstimates):
        return [domain.expand(packed[index]) for index in indices]
    return [scoring.unpack(results.domain, packed[index]) for index in indices]
