"""From a fitter's answer to the outcome of a case."""

import inspect
import math
import re
from functools import cache
from pathlib import Path
from typing import Any

from benchmark_suite.core import codec, registry
from benchmark_suite.core.study import Case
from benchmark_suite.store.dependencies import LIBRARY, current_digest, file_digest

from .child import Failure

SCORE_NAME = re.compile(r"[A-Za-z_][\w.-]*")


def unpack(domain: str, packed: bytes) -> Any:
    """The estimate in a fitter's answer. Raises Failure where there is no valid one."""
    try:
        estimate = codec.decode(packed, registry.domain(domain).estimate_type)
    except (ValueError, TypeError) as error:
        raise Failure("invalid", f"returned no valid estimate: {error}") from None
    if not codec.is_finite(estimate):
        raise Failure("invalid", "returned an estimate that holds NaN or infinity")
    return estimate


def score(domain: str, case: Case[Any, Any], packed: bytes) -> dict[str, float]:
    """Raises Failure for an answer that cannot be scored."""
    estimate = unpack(domain, packed)
    try:
        scores = dict(registry.domain(domain).score(case, estimate))
        scores |= {m.name: m.compute(case, estimate) for m in registry.metrics(domain) if m.compute}
    except ValueError as error:
        raise Failure("invalid", str(error)) from None
    errors = {metric.name for metric in registry.metrics(domain) if metric.floor}
    for name, value in scores.items():
        if not SCORE_NAME.fullmatch(name):
            raise Failure("invalid", f"a score's name holds letters, digits, _, . and -, unlike {name!r}")
        if not math.isfinite(value) or (name in errors and value < 0):
            raise Failure("invalid", f"{name} is {value}")
    return {name: float(value) for name, value in scores.items()}


@cache
def scorer(domain: str) -> str:
    """The digest of the code that generates and scores a domain's cases: its package, and added metrics."""
    added = [metric for metric in registry.metrics(domain) if metric.compute]
    owners: list[Any] = [type(registry.domain(domain)), *(metric.compute for metric in added)]
    files = [Path(inspect.getfile(owner)) for owner in owners]
    sources = [file.parent if file.with_name("__init__.py").exists() else file for file in files]
    libraries = [current_digest(LIBRARY + name) for name in ("numpy", "scipy")]
    return codec.digest([file_digest(source) for source in sources], [m.name for m in added], libraries)
