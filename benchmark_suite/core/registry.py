"""Domains, metrics, studies and fitters by name, found through entry points."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any, TypeVar, cast

from .domain import ClaimsFiles, DefinesStudies, Domain, MakesTwins
from .errors import InputError
from .metric import Metric
from .results import Results
from .study import Study

AnyDomain = Domain[Any, Any, Any]
Ability = TypeVar("Ability")


@cache
def _entry_points() -> EntryPoints:
    found = entry_points()
    groups = [group for group in found.groups if group.startswith("fitgate.")]
    return EntryPoints(point for group in sorted(groups) for point in found.select(group=group))


def domain_names() -> list[str]:
    return sorted(_entry_points().select(group="fitgate.domains").names)


@cache
def domain(name: str) -> AnyDomain:
    if name not in domain_names():
        raise InputError(f"no domain {name!r}; there are {', '.join(domain_names())}")
    return _entry_points().select(group="fitgate.domains")[name].load()


def able(name: str, ability: Callable[..., Ability]) -> Ability:
    """A domain as one of the optional protocols, whose docstring completes the refusal."""
    found: Any = domain(name)
    if not isinstance(found, cast(type, ability)):
        raise InputError(f"the {name} domain cannot {ability.__doc__}")
    return cast(Ability, found)


@cache
def metrics(name: str) -> Sequence[Metric]:
    """A domain's own metrics, then those that other packages add to it."""
    added = _entry_points().select(group=f"fitgate.metrics.{name}")
    return [*domain(name).metrics, *(point.load() for point in added)]


def metrics_of(scored: Study | Results) -> Sequence[Metric]:
    """The first is the error that ranks fitters."""
    return scored.own_metrics or metrics(scored.domain)


@cache
def fitters() -> dict[str, dict[str, str]]:
    """For each registered name, its `module:function` in each domain that has a fitter of that name."""
    prefix, found = "fitgate.fitters.", defaultdict[str, dict[str, str]](dict)
    for point in _entry_points():
        if point.group.startswith(prefix):
            found[point.name][point.group.removeprefix(prefix)] = point.value
    return dict(found)


def domain_of_file(path: Path) -> AnyDomain:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    for candidate in map(domain, domain_names()):
        if isinstance(candidate, ClaimsFiles) and candidate.reads(path):
            return candidate
    raise InputError(f"{path}: none of the domains ({', '.join(domain_names())}) reads this kind of file")


def studies(patterns: Iterable[str], data_dir: Path | None = None) -> list[Study]:
    """The studies that patterns name.

    A pattern is a name or glob, `FILE.toml` (all of a file's twins), `FILE.toml:NAME` (one of them),
    `withheld:FILE` (real data), or `FILE.py:NAME` (a function under `@study`).
    """
    found: dict[str, Study] = {}
    for pattern in patterns:
        matches = _matching(pattern, data_dir)
        for study in matches:
            if found.setdefault(study.name, study).source != study.source:
                raise InputError(f"two different studies are named {study.name}; rename {pattern}")
    return list(found.values())


def matches_name(name: str, pattern: str) -> bool:
    """A name may hold brackets, which as a glob it would not match."""
    return name == pattern or fnmatchcase(name, pattern)


def hint(name: str, known: Iterable[str]) -> str:
    near = get_close_matches(name, list(known), n=1)
    return f" (did you mean {near[0]}?)" if near else ""


def _matching(pattern: str, data_dir: Path | None) -> Sequence[Study]:
    from .withheld import PREFIX, withheld_study  # which needs this module

    if pattern.startswith(PREFIX):
        return [
            withheld_study(Path(pattern.removeprefix(PREFIX)), {"data_dir": data_dir} if data_dir else {})
        ]
    file, python, call = pattern.partition(".py:")
    if python:
        return able("problem", DefinesStudies).studies_in(Path(f"{file}.py"), call)
    file, toml, name = pattern.partition(".toml")
    candidates = _from_file(Path(file + toml), data_dir) if toml else _registered(pattern)
    wanted = (name.removeprefix(":") or "*") if toml else pattern
    if matches := [study for study in candidates if matches_name(study.name, wanted)]:
        return matches
    near = hint(wanted, [study.name for study in candidates])
    raise InputError(f"no study matches {pattern!r}{near}; `fitgate list` shows all")


def _registered(pattern: str) -> list[Study]:
    prefix = pattern.partition("/")[0]
    names = [prefix] if prefix in domain_names() else domain_names()
    return [study for name in names for study in domain(name).studies]


def _from_file(path: Path, data_dir: Path | None) -> list[Study]:
    where = () if data_dir is None else (str(data_dir),)
    loaded = able(domain_of_file(path).name, MakesTwins).load_studies(path, data_dir)
    return [replace(study, source=(f"{path}:{study.name}", *where)) for study in loaded]
