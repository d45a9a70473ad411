"""Inside a fit process: finding a fitter's function, and what its stored fits would rest on."""

import importlib.metadata
import os
import sys
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType
from typing import Any

from benchmark_suite.core.errors import InputError, MissingFitter

_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep


def function_of(target: str) -> Callable[..., Any]:
    """The function that `module:function` or a program's TOML file names."""
    if target.endswith(".toml"):
        from .program import load_program

        if not Path(target).exists():
            raise MissingFitter(f"cannot load the fitter {target}: there is no such file")
        return load_program(Path(target))
    module_name, _, name = target.rpartition(":")
    try:
        module = import_module(module_name)
    except ImportError as error:
        absent = isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}.")
        raise (MissingFitter if absent else InputError)(f"cannot load the fitter {target}: {error}") from None
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError as error:
        raise MissingFitter(f"cannot load the fitter {target}: {error}") from None
    if not callable(function):
        raise InputError(f"{target} is not a function")
    return function


def distrust_old_bytecode() -> None:
    """Python trusts bytecode on its source's size and whole seconds, so it can outlive a quick edit."""
    get_code = SourceFileLoader.get_code

    def get_fresh_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        with suppress(OSError):
            source, bytecode = Path(loader.path), Path(cache_from_source(loader.path))
            if _is_users(loader.path) and source.stat().st_ctime_ns >= bytecode.stat().st_mtime_ns:
                with suppress(OSError):
                    bytecode.unlink()
                return loader.source_to_code(source.read_bytes(), loader.path)
        return get_code(loader, fullname)

    SourceFileLoader.get_code = get_fresh_code  # type: ignore[method-assign, assignment]


def users_files(modules: Iterable[str]) -> list[Path]:
    """The files of those modules that are neither installed nor fitgate's."""
    files = (_file_of(name) for name in sorted(modules) if name.partition(".")[0] != "benchmark_suite")
    return [Path(file) for file in files if file and _is_users(file) and Path(file).is_file()]


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    """The version of each installed distribution that one of these modules belongs to."""
    return dict(filter(None, map(_distribution, sorted({name.partition(".")[0] for name in modules}))))


@cache
def _distribution(package: str) -> tuple[str, str] | None:
    file = _file_of(package)
    if package in sys.stdlib_module_names or package == "benchmark_suite" or package[0] == "_" or not file:
        return None
    with suppress(importlib.metadata.PackageNotFoundError):
        return package, importlib.metadata.version(package)
    # Such as sklearn, which is scikit-learn. The search is slow, so it keeps to the package's own folder.
    folder = Path(file).parents[Path(file).stem == "__init__"]
    for distribution in importlib.metadata.distributions(path=[str(folder)]):
        listing = f"\n{distribution.read_text('RECORD')}\n{distribution.read_text('top_level.txt')}"
        if any(f"\n{package}{end}" in listing for end in ("/", ".py", "\n")):
            return distribution.name, distribution.version
    return None


def _file_of(module: str) -> str | None:
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return file if isinstance(file, str) else None


def _is_users(file: str) -> bool:
    return not (file.startswith(_STANDARD_LIBRARY) or "/site-packages/" in file or "/dist-packages/" in file)
