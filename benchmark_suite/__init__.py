"""fitgate: synthetic experiments with a known truth, and a regression gate for their fitters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.declaration import batched, declare
    from .core.domain import Domain
    from .core.errors import InputError
    from .core.metric import Metric
    from .core.study import Case, Cases, Study
    from .problems.definition import study
    from .running.selection import run
    from .testing.gate import Gate

__all__ = [
    "Case",
    "Cases",
    "Domain",
    "Gate",
    "InputError",
    "Metric",
    "Study",
    "batched",
    "declare",
    "run",
    "study",
]

_MODULES = {
    "Case": "core.study",
    "Cases": "core.study",
    "Domain": "core.domain",
    "Gate": "testing.gate",
    "InputError": "core.errors",
    "Metric": "core.metric",
    "Study": "core.study",
    "batched": "core.declaration",
    "declare": "core.declaration",
    "run": "running.selection",
    "study": "problems.definition",
}


def __getattr__(name: str) -> Any:
    # Every pytest run on the machine imports this package for its plugin, so it must load nothing.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
