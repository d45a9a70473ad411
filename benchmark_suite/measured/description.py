"""What every TOML description of measurements has, and the options that go with a user's file."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import read_toml


def is_description(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def described_domain(path: Path) -> str | None:
    """The `domain` key of a description."""
    domain = read_toml(path).get("domain")
    return None if domain is None else str(domain).lower()


def check_options(path: Path, options: Mapping[str, Any], allowed: Collection[str], kind: str) -> None:
    """An option that would be ignored is refused. `workers` is always given."""
    if stray := sorted(options.keys() - {*allowed, "workers"}):
        raise InputError(f"{path}: --{stray[0].replace('_', '-')} does not apply to {kind}")
