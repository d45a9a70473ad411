"""Cases out and estimates in, as files, for fits that are done elsewhere."""

import json
from pathlib import Path

from benchmark_suite.core import codec, registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Outcome, Results
from benchmark_suite.core.study import Cases, Study
from benchmark_suite.files.text import read_text
from benchmark_suite.store.records import write_atomically

from . import scoring
from .child import Failure
from .parallel import progress
from .provenance import provenance

MANIFEST = "cases.json"


def export(cases: Cases, out: Path) -> None:
    """A folder a case. The manifest holds fingerprints alone: a study and a seed would give the truth away."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder")
    domain, fingerprints = registry.domain(cases.study.domain), []
    with progress("Exporting", len(cases)) as advance:
        for index, case in enumerate(cases):
            _folder(out, index).mkdir(parents=True)
            domain.write_case(case.data, _folder(out, index))
            fingerprints.append(codec.fingerprint(case.data))
            advance(1)
    write_atomically(out / MANIFEST, json.dumps({"format": 1, "fingerprints": fingerprints}).encode())


def score(study: Study, seed: int, folder: Path, name: str) -> Results:
    """Score the `estimate` file in each exported case's folder. A missing or bad one fails its case."""
    try:
        fingerprints = [float(value) for value in json.loads(read_text(folder / MANIFEST))["fingerprints"]]
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST}: not what `fitgate export` wrote") from None
    domain, outcomes = registry.domain(study.domain), []
    names = _answer_files(study)
    with progress("Scoring", len(fingerprints)) as advance:
        for index, case in enumerate(Cases(study, seed, len(fingerprints))):
            if abs(codec.fingerprint(case.data) - fingerprints[index]) > codec.FINGERPRINT_TOLERANCE:
                raise InputError(f"{folder} was not exported from {study.name} with seed {seed}")
            files = [path for path in _folder(folder, index).glob("*") if path.name.lower() in names]
            try:
                if len(files) != 1:
                    cause = f"{_folder(folder, index)} must hold one {answer_names(study)}"
                    raise Failure("invalid" if files else "missing", cause)
                scores = scoring.score(
                    study.domain, case, codec.encode(domain.read_estimate(files[0], case.data))
                )
                outcomes.append(Outcome("ok", 0.0, codec.fingerprint(case), scores))
            except (Failure, ValueError) as error:
                outcomes.append(
                    Outcome(getattr(error, "status", "invalid"), 0.0, codec.fingerprint(case), {}, str(error))
                )
            advance(1)
    return Results(study.name, name, seed, outcomes, provenance=provenance(study))


def answer_names(study: Study) -> str:
    return " or ".join(_answer_files(study))


def _answer_files(study: Study) -> list[str]:
    return [f"estimate{suffix}" for suffix in registry.domain(study.domain).estimate_suffixes]


def _folder(out: Path, index: int) -> Path:
    return out / f"case-{index:04d}"
