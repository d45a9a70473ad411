"""A fitter as users name it: `gp`, `my_package:fit`, `my_program.toml`, `aris(delta_chi2=9)`."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError, MissingFitter
from benchmark_suite.files.naming import is_literal, module_of, parse_call, spell_call
from benchmark_suite.files.places import Places

from .process.loading import users_files
from .process.tree import CodeTree


@dataclass(frozen=True)
class Fitter:
    """A function or program with its hyperparameters.

    Args:
        name: what baselines and reports call it, wherever in the project a run starts.
        target: `module:function`, or a TOML file's path from the starting folder.
        domains: those in which the name is registered, if it is.
        tree: the copy of the project that its code comes from, where that matters.
        folder: where its module is found, if it was named by its file or given as a function.
    """

    name: str
    target: str
    domains: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    tree: CodeTree | None = None
    folder: Path | None = field(default=None, compare=False)

    @classmethod
    def of(cls, fitter: str | Callable[..., Any], places: Places | None = None) -> "Fitter":
        places = places or Places.find()
        if isinstance(fitter, partial):
            if fitter.args or not all(map(is_literal, fitter.keywords.values())):
                raise InputError("a fitter's hyperparameters are given by name, as plain numbers or text")
            return cls.of(fitter.func, places).using(fitter.keywords)
        if not isinstance(fitter, str):
            home, name = _home_of(fitter)
            file = Path(inspect.getfile(home))
            # What pytest calls a test's module depends on its import mode, and a command would not know.
            is_test = file.stem.startswith("test_") or file.stem.endswith("_test")
            return cls._in_file(file, name, None if is_test else home.__name__)
        name, settings = parse_call(fitter.strip())
        registered = registry.fitters()
        if name in registered:
            return cls(name, next(iter(registered[name].values())), tuple(registered[name]), settings)
        if name.endswith(".toml"):
            file = places.locate(name)
            name = name if Path(name).is_absolute() else os.path.relpath(file, places.home)
            return cls(name, os.path.relpath(file, places.start), (), settings)
        module, _, function = name.rpartition(":")
        if module.endswith(".py"):
            return cls._in_file(places.locate(module), function).using(settings)
        if not module:
            raise MissingFitter(
                f"no fitter {name!r}{registry.hint(name, registered)}: give module:function, FILE.py:function,"
                f" a program's TOML file, or one of {', '.join(registered)}"
            )
        return cls(name, name, (), settings)

    @classmethod
    def _in_file(cls, file: Path, function: str, module: str | None = None) -> "Fitter":
        folder, name = module_of(file, module)
        return cls(f"{name}:{function}", f"{name}:{function}", folder=folder)

    def in_domain(self, domain: str) -> "Fitter":
        """A registered name may stand for another function in each domain."""
        return replace(self, target=registry.fitters()[self.name][domain]) if domain in self.domains else self

    def using(self, settings: Mapping[str, Any]) -> "Fitter":
        return replace(self, settings={**self.settings, **settings})

    def selector(self, places: Places) -> str:
        """What names this fitter on a command line in the starting folder."""
        module, _, function = self.target.rpartition(":")
        if self.folder not in (None, places.start, places.home):
            file = Path(str(self.folder), *module.split("."))
            file = file / "__init__.py" if file.is_dir() else file.with_suffix(".py")
            return spell_call(f"{places.shown(file)}:{function}", self.settings)
        return spell_call(self.target if self.name.endswith(".toml") else self.name, self.settings)

    def __str__(self) -> str:
        return spell_call(self.name, self.settings)


def _home_of(function: Callable[..., Any]) -> tuple[ModuleType, str]:
    """A module, and a name in it that leads to this very object. A wrapper bears the name of what it wraps."""
    owner, suffix = (
        (function.__self__, f".{function.__name__}") if inspect.ismethod(function) else (function, "")
    )
    claimed = sys.modules.get(getattr(owner, "__module__", ""))
    with suppress(AttributeError):
        path = getattr(owner, "__qualname__", "")
        if claimed and claimed.__name__ != "__main__" and reduce(getattr, path.split("."), claimed) is owner:
            return claimed, path + suffix
    for name, module in sorted(sys.modules.items(), key=lambda item: item[1] is not claimed):
        if name != "__main__" and users_files([name]):
            for key, value in vars(module).items():
                if value is owner:
                    return module, key + suffix
    raise InputError(
        f"{getattr(function, '__qualname__', function)} runs in a child process, so it must have a name at the"
        " top level of a module that can be imported"
    )
