"""What a fitter depends on, found by watching it: modules, libraries, files read and programs started.

A dependency is a name and a digest. The name is `library:<top-level package>`, a path relative to the
module search path (so that a store can move between machines), or an absolute path.
"""

import hashlib
import os
import shutil
import sys
import sysconfig
import time
from collections import defaultdict
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from .child import search_path

LIBRARY = "library:"
FILE_CLOCK_LAG_NS = 10_000_000  # file times come from a clock that ticks at 100 Hz or faster
SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/")


def current_digest(name: str) -> str:
    """The digest that a dependency has now; empty if it is gone."""
    if name.startswith(LIBRARY):
        return _libraries().get(name.removeprefix(LIBRARY), ("", ""))[1]
    path = _locate(name)
    return file_digest(path) if path else ""


def file_digest(path: Path) -> str:
    """The digest of a file's contents, or of all the files in a folder."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file() and file.suffix != ".pyc")
        listing = [(str(file.relative_to(path)), file_digest(file)) for file in files]
        return hashlib.sha256(repr(listing).encode()).hexdigest()[:20]
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


class Watch:
    """Notes every dependency of this process from now on. Files of `package` count one by one, wherever it is."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._known: set[str] = set()
        self._fresh: set[str] = set()
        self.begin()
        self._found = {LIBRARY + "numpy": current_digest(LIBRARY + "numpy")}
        self._stdlib = sysconfig.get_path("stdlib") + os.sep
        sys.addaudithook(self._note)
        cached_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            # Cached bytecode is trusted on size and whole seconds, so it can outlive a quick edit.
            if self._library_of(loader.path) is not None:
                return cached_code(loader, fullname)
            self._depend(loader.path)
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def begin(self) -> None:
        """A file that changes after this moment is the fitter's output, not its input."""
        self._since = time.time_ns() - FILE_CLOCK_LAG_NS

    def dependencies(self) -> dict[str, str]:
        while self._fresh:
            path = self._fresh.pop()
            if path not in self._known and Path(path).is_file():
                if not self._since <= Path(path).stat().st_mtime_ns <= time.time_ns():
                    self._depend(path)
                self._known.add(path)
        return dict(self._found)

    def _depend(self, path: str) -> None:
        self._known.add(path)
        library = self._library_of(path)
        if library != "" and not path.startswith(SYSTEM):
            name = LIBRARY + library if library else _name(Path(path))
            self._found.setdefault(name, current_digest(name))

    def _library_of(self, path: str) -> str | None:
        """The installed package that holds a file: empty for the standard library, None for the user's own."""
        for folder in _library_folders():
            if path.startswith(folder):
                top = path.removeprefix(folder).removeprefix("__pycache__/").partition("/")[0]
                if top.endswith((".dist-info", ".egg-info")):
                    return ""
                top = top.partition(".")[0]
                return top if top != self._package and _libraries().get(top, ("",))[0] == folder else None
        return "" if path.startswith(self._stdlib) else None

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        paths: list[Any]
        if event == "open":
            paths = [arguments[0]]
        elif event == "import":
            paths = [arguments[1]]  # set for extension modules
        elif event == "ctypes.dlopen":
            paths = [arguments[0]]
        elif event in ("subprocess.Popen", "os.system"):
            paths = _command_files(
                *(arguments[1:3] if event == "subprocess.Popen" else ([arguments[0]], None))
            )
        else:
            return
        writing = event == "open" and arguments[2] & (os.O_TRUNC | os.O_WRONLY | os.O_EXCL)
        for path in paths:
            if isinstance(path, str | bytes | os.PathLike):
                (self._known if writing else self._fresh).add(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100


def _command_files(command: Any, folder: Any) -> list[str]:
    """Each word of a command line as a file and as a program, since either may be meant."""
    arguments = [os.fsdecode(argument) for argument in command]
    words = {*arguments, *(word.strip("'\"") for argument in arguments for word in argument.split())}
    programs = filter(None, map(shutil.which, words))
    return [*programs, *(os.path.join(os.fsdecode(folder or ""), word) for word in words)]  # noqa: PTH118


def _locate(name: str) -> Path | None:
    return next((path for folder in search_path() if (path := Path(folder, name)).is_file()), None)


def _name(path: Path) -> str:
    names = (str(path.relative_to(folder)) for folder in search_path() if path.is_relative_to(folder))
    return next((name for name in names if _locate(name) == path), str(path))


@cache
def _library_folders() -> list[str]:
    return [
        folder + os.sep for folder in search_path() if folder.endswith(("site-packages", "dist-packages"))
    ]


@cache
def _libraries() -> dict[str, tuple[str, str]]:
    """Folder and digest of each installed package, from the file hashes that its installer recorded.

    Unlike a version, this changes when a package is reinstalled with other code.
    """
    found: dict[str, tuple[str, str]] = {}
    for folder in reversed(_library_folders()):
        lines = defaultdict(list)
        for record in Path(folder).glob("*.dist-info/RECORD"):
            for line in record.read_text(encoding="utf-8").splitlines():
                if ",sha" in line and ".dist-info/" not in line and ".pyc," not in line:
                    lines[line.partition("/")[0].partition(".")[0]].append(line)
        for top, files in lines.items():
            found[top] = folder, hashlib.sha256("".join(sorted(files)).encode()).hexdigest()[:20]
    return found
