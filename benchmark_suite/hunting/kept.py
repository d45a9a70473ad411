"""Found cases that are kept beside a baseline, for every later gate to try again."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmark_suite.core import codec
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Study
from benchmark_suite.files.output import check_replaceable, write_files
from benchmark_suite.judging.advice import Command
from benchmark_suite.judging.baselines import Baselines
from benchmark_suite.judging.verdict import Check, Finding, Judgement, State, Step
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job, Reuse
from benchmark_suite.running.runner import Runner

from .faults import Examiner, Find, Norms
from .steering import Recipe, make_case

FORMAT, SUFFIX, MARK = 1, ".kept.json", b'"kept_cases"'


@dataclass(frozen=True)
class KeptCase:
    """`norms` and `rival` are those that it was found by, and `fault` is a note for the reader."""

    study: str
    recipe: str
    fingerprint: float
    fault: str
    norms: Norms
    rival: str | None = None

    @classmethod
    def of(cls, study: Study, find: Find, rival: str | None) -> "KeptCase":
        fingerprint = round(codec.fingerprint(make_case(study, find.recipe)[0]), 6)
        note = f"{find.fault.kind}: {find.fault.text}" if find.fault else "mended before it was kept"
        return cls(study.name, str(find.recipe), fingerprint, note, find.norms, rival)


def kept_path(baselines: Baselines, study: Study, fitter: str) -> Path:
    """Kept cases have no seed. A function's studies share a file: a command and a test may name them apart."""
    name = f"{study.domain}/{study.dataset.name}" if study.domain == "problem" else study.name
    return baselines.path(name, fitter, 0).with_suffix(SUFFIX)


def keep(path: Path, case: KeptCase) -> None:
    check_replaceable(path, MARK)
    earlier = _parse(path.read_text(encoding="utf-8"), path) if path.exists() else []
    cases = [*(one for one in earlier if (one.study, one.recipe) != (case.study, case.recipe)), case]
    text = json.dumps(
        {"format": FORMAT, "kept_cases": list(map(asdict, cases))}, indent=1, ensure_ascii=False
    )
    write_files({path: f"{text}\n".encode()}, MARK)


def with_kept_cases(judgement: Judgement, runner: Runner, job: Job, baselines: Baselines) -> Judgement:
    """Try them all again: those here, those at the baselines' ref, and those of the fitter's former name."""
    study, places = job.cases.study, runner.run.places
    names, baseline = {str(job.fitter)}, judgement.baseline
    names |= {baseline.fitter, *baseline.provenance.get("formerly", "").splitlines()} if baseline else set()
    paths = [kept_path(baselines, study, name) for name in sorted(names)]
    listed = [case for path in paths for text in baselines.texts(path) for case in _parse(text, path)]
    kept = {case.recipe: case for case in listed if case.study == study.name or _is_of(study, case)}
    if not kept:
        return judgement
    if runner.run.reuse is Reuse.READ_ONLY:
        text = f"{len(kept)} kept cases were not tried, since the gate is read-only"
        return judgement.adding([Finding(State.INCONCLUSIVE, Check.KEPT, text)])
    for case in kept.values():
        for text in _faults(runner, study, job.fitter, case):
            options = {"fitter": job.fitter.selector(places), "against": case.rival, "replay": case.recipe}
            options["data_dir"] = study.source[1] if study.source[1:] else None
            step = Step("To see the kept case", Command(["fitgate", "hunt", study.selector], options)())
            judgement = judgement.adding(
                [Finding(State.FAIL, Check.KEPT, text)], advice=[step] if study.selector else []
            )
    return judgement.adding(notes=[f"{len(kept)} kept cases were tried again"])


def _is_of(study: Study, kept: KeptCase) -> bool:
    fingerprint = codec.fingerprint(make_case(study, Recipe.parse(kept.recipe))[0])
    return abs(fingerprint - kept.fingerprint) <= codec.FINGERPRINT_TOLERANCE


def _faults(runner: Runner, study: Study, fitter: Fitter, kept: KeptCase) -> Iterator[str]:
    recipe = Recipe.parse(kept.recipe)
    case = make_case(study, recipe)[0]
    if not _is_of(study, kept):
        yield f"the generator changed, and a kept case ({kept.fault}) with it; delete that from its {SUFFIX} file"
        return
    rival = Fitter.of(kept.rival, runner.run.places) if kept.rival else None
    examiner = Examiner(runner.fitting, study, fitter, rival, kept.norms)
    if fault := examiner.examine(case, recipe.seed, thorough=True).fault:
        yield f"in a kept case it {fault.kind}: {fault.text}"


def _parse(text: str, source: Path) -> list[KeptCase]:
    try:
        content = json.loads(text)
        if content["format"] != FORMAT:
            raise ValueError(f"this fitgate reads format {FORMAT}")
        return [KeptCase(**fields | {"norms": Norms(**fields["norms"])}) for fields in content["kept_cases"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{source}: not a list of kept cases that can be read: {error}") from None
