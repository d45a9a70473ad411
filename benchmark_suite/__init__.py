"""fitgate: synthetic experiments with a known truth, and a regression gate for their fitters."""

from typing import Any

__all__ = ["Case", "Domain", "InputError", "Metric", "Study", "declare", "run"]

_MODULES = {
    "Case": "core.study",
    "Domain": "core.domain",
    "InputError": "core.errors",
    "Metric": "core.domain",
    "Study": "core.study",
    "declare": "core.declaration",
    "run": "running.parallel",
}


def __getattr__(name: str) -> Any:
    # Every pytest run on the machine imports this package for its plugin, so it must load nothing.
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
