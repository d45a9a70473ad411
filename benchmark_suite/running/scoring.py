"""From a fitter's answer to the outcome of a case."""

import math
import re
from functools import cache
from pathlib import Path
from typing import Any

from benchmark_suite.core import codec, registry
from benchmark_suite.core.errors import Failure, Status
from benchmark_suite.core.study import Case, Study
from benchmark_suite.store.digests import content_digest, library_paths

SCORE_NAME = re.compile(r"[^\W\d][\w.-]*")


def unpack(domain: str, packed: bytes) -> Any:
    """The estimate in a fitter's answer. Raises Failure where there is no valid one."""
    kind = registry.domain(domain).estimate_type
    try:
        estimate = codec.decode(packed, kind)
    except (ValueError, TypeError) as error:
        raise Failure(Status.INVALID, f"returned no valid estimate: {error}") from None
    if kind is not object and not codec.is_finite(estimate):  # the others' domain knows which parts count
        raise Failure(Status.INVALID, "returned an estimate that holds NaN or infinity")
    return estimate


def score(study: Study, case: Case[Any, Any], packed: bytes) -> dict[str, float]:
    """Raises Failure for an answer that cannot be scored."""
    estimate, metrics = unpack(study.domain, packed), registry.metrics_of(study)
    try:
        scores = dict(registry.domain(study.domain).score(case, estimate))
        scores |= {m.name: m.compute(case, estimate) for m in metrics if m.compute}
    except ValueError as error:
        raise Failure(Status.INVALID, str(error)) from None
    errors = {metric.name for metric in metrics if metric.floor}
    for name, value in scores.items():
        if not SCORE_NAME.fullmatch(name):
            raise Failure(
                Status.INVALID, f"a score's name holds letters, digits, _, . and -, unlike {name!r}"
            )
        if not math.isfinite(value) or (name in errors and value < 0):
            raise Failure(Status.INVALID, f"{name} is {value}")
    return {name: float(value) for name, value in scores.items()}


def built_in_digest(study: Study, store: Path) -> str | None:
    """The digest of the code that generates and scores a study, if all of that is fitgate's own."""
    makers = [type(registry.domain(study.domain)), type(study.dataset)]
    if any(maker.__module__.partition(".")[0] != "benchmark_suite" for maker in makers):
        return None
    # Only a study of a user's function has metrics of its own, and cases that are drawn.
    if any(metric.compute for metric in registry.metrics_of(study)) or (
        study.own_metrics and not study.labels
    ):
        return None
    return _own_digest(store)


@cache
def _own_digest(store: Path) -> str:
    libraries = ("benchmark_suite", "numpy", "scipy")
    return codec.digest([content_digest(path, store) for name in libraries for path in library_paths(name)])
