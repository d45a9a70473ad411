"""Digests of the files and libraries that a stored fit or score rests on."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from benchmark_suite.core import codec
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.output import write_files

# These change by themselves, and hold nobody's code.
SKIPPED = {"__pycache__", ".git", ".fitgate", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


def library_paths(name: str) -> list[Path]:
    """Where `import name` finds its files."""
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        raise InputError(f"there is no library {name!r}; give the name that `import` takes")
    places = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
    return [Path(place) for place in places]


def stamp(paths: Iterable[Path]) -> str:
    """Changes with any write to these files and folders, on this machine. Nothing is read."""
    stats = ((file, os.stat(file)) for path in paths for file in _files(str(path)))  # noqa: PTH116
    return codec.digest([(file, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats])


def content_digest(path: Path, store: Path | None = None) -> str:
    """Of a file, or of a folder's files and their names: the same on every machine.

    Libraries are large, so the `store` remembers their digests for as long as their stamp holds.
    """
    memo = store and store / "digests" / f"{stamp([path])}.json"
    if memo:
        with suppress(OSError, ValueError):
            return str(json.loads(memo.read_bytes()))
    digests = []
    for name in _files(str(path)):
        with Path(name).open("rb") as file:
            digests.append((name.removeprefix(str(path)), hashlib.file_digest(file, "sha256").digest()))
    digest = codec.digest(digests)
    if memo:
        with suppress(InputError):  # a store that is read-only
            contents = {memo: json.dumps(digest).encode(), memo.with_name(".gitignore"): b"*\n"}
            write_files(contents, mark=None, durable=False)
    return digest


def _files(path: str) -> Iterator[str]:
    """In order, through links. Plain strings, since a library has thousands."""
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except NotADirectoryError:
        yield path
        return
    for entry in entries:
        if entry.is_file():
            yield entry.path
        elif entry.is_dir() and entry.name not in SKIPPED:
            yield from _files(entry.path)
