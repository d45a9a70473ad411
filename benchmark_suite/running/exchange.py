"""Cases out and estimates in, as files, for fits that are done elsewhere."""

import json
from pathlib import Path
from typing import Any

from benchmark_suite.core import codec, registry
from benchmark_suite.core.domain import ReadsEstimates, WritesCases
from benchmark_suite.core.errors import Failure, InputError, Status
from benchmark_suite.core.results import Cost, Outcome, Results
from benchmark_suite.core.study import Case, Cases, Study
from benchmark_suite.files.output import OutputFolder
from benchmark_suite.files.text import read_text
from benchmark_suite.store.provenance import provenance

from . import scoring
from .queue import progress

CASES = "cases.json"


def export(cases: Cases, out: Path) -> None:
    """A folder a case. The list holds fingerprints alone: a study and a seed would give the truth away."""
    # Answers to other cases must not come to lie beside these.
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder")
    writer, fingerprints = registry.able(cases.study.domain, WritesCases), []
    with (
        OutputFolder(out, "set of cases", ["*"]).draft() as draft,
        progress("Exporting", len(cases)) as advance,
    ):
        for index, case in enumerate(cases):
            _folder(draft, index).mkdir()
            writer.write_case(case.data, _folder(draft, index))
            fingerprints.append(codec.fingerprint(case.data))
            advance(1)
        (draft / CASES).write_text(json.dumps({"format": 1, "fingerprints": fingerprints}))


def score(study: Study, seed: int, folder: Path, name: str, project: Path) -> Results:
    """Score the `estimate` file in each exported case's folder. A missing or bad one fails its case."""
    try:
        fingerprints = [float(value) for value in json.loads(read_text(folder / CASES))["fingerprints"]]
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{folder / CASES}: not what `fitgate export` wrote") from None
    outcomes = []
    with progress("Scoring", len(fingerprints)) as advance:
        for index, case in enumerate(Cases(study, seed, len(fingerprints))):
            if not abs(codec.fingerprint(case.data) - fingerprints[index]) <= codec.FINGERPRINT_TOLERANCE:
                raise InputError(f"{folder} was not exported from {study.name} with seed {seed}")
            outcomes.append(_outcome(study, case, _folder(folder, index)))
            advance(1)
    return Results(
        study.name, name, seed, outcomes, provenance=provenance(study, project), own_metrics=study.own_metrics
    )


def answer_names(study: Study) -> list[str]:
    return [f"estimate{suffix}" for suffix in getattr(registry.domain(study.domain), "estimate_suffixes", ())]


def _outcome(study: Study, case: Case[Any, Any], folder: Path) -> Outcome:
    reader, names = registry.able(study.domain, ReadsEstimates), answer_names(study)
    files = [path for path in folder.glob("*") if path.name.lower() in names]
    try:
        if len(files) != 1:
            raise Failure(
                Status.INVALID if files else Status.MISSING, f"{folder} must hold one {' or '.join(names)}"
            )
        scores = scoring.score(study, case, codec.encode(reader.read_estimate(files[0], case.data)))
    except (Failure, ValueError) as error:
        status = error.status if isinstance(error, Failure) else Status.INVALID
        return Outcome(status, Cost(), codec.fingerprint(case), {}, str(error))
    return Outcome(Status.OK, Cost(), codec.fingerprint(case), scores)


def _folder(out: Path, index: int) -> Path:
    return out / f"case-{index:04d}"
