"""What a fitter depends on, found by watching it: modules, libraries, files read and programs started.

A dependency is a name and a digest. The name is `library:<top-level package>`, a path relative to the
module search path (so that a store can move between machines), or an absolute path.
"""

import hashlib
import os
import re
import shutil
import sys
import sysconfig
import threading
import time
from collections import defaultdict
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

LIBRARY = "library:"
FILE_CLOCK_LAG_NS = 10_000_000  # file times come from a clock that ticks at 100 Hz or faster
PROGRAMS, LISTINGS = {"subprocess.Popen", "os.system"}, {"os.listdir", "os.scandir"}
EVENTS = {"open", "import", "ctypes.dlopen", *PROGRAMS, *LISTINGS}
SYSTEM = ("/proc/", "/sys/", "/etc/")


def search_path() -> list[str]:
    """Where a child looks for modules: the working directory, then wherever this process does."""
    return list(dict.fromkeys(os.path.abspath(entry) for entry in ["", *sys.path]))  # noqa: PTH100


def current_digest(name: str) -> str:
    """The digest that a dependency has now: of a folder, its listing. Empty if it is gone."""
    if name.startswith(LIBRARY):
        return _libraries().get(name.removeprefix(LIBRARY), ("", ""))[1]
    path = _locate(name)
    if path and path.is_dir():
        return hashlib.sha256(
            repr(sorted({p.name for p in path.iterdir()} - {"__pycache__"})).encode()
        ).hexdigest()[:20]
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
    """Notes this process's dependencies from now on. Files of `package` count singly, wherever it is."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._found = {LIBRARY + "numpy": current_digest(LIBRARY + "numpy")}
        self._settled: set[str] = set()  # paths that need no second look
        self._inputs: dict[str, tuple[str, int]] = {}  # path: name, and time of change at first sight
        self._rewritten: set[str] = set()  # inputs that changed during the previous fit
        self._stdlib = sysconfig.get_path("stdlib") + os.sep
        self._looking = threading.local()
        self.begin()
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
        """A fit starts."""
        self._since, self._ran_program = time.time_ns() - FILE_CLOCK_LAG_NS, False

    def dependencies(self) -> dict[str, str]:
        """All so far. An input that has changed matches no digest, unless fit after fit rewrites it."""
        found, rewritten = dict(self._found), set()
        for path, (name, first) in list(self._inputs.items()):
            if (now := _changed_at(path)) != first:
                found[name] = self._found[name] = "changed while in use"
            if now >= self._since:
                rewritten.add(path)
            if not now and first >= self._since:  # a temporary file
                del found[name], self._found[name], self._inputs[path]
            elif now != first and path in rewritten & self._rewritten:
                del found[name]
        self._rewritten = rewritten
        return found

    def _depend(self, path: str) -> str | None:
        """Returns the dependency's name, if it is a file of the user's."""
        self._settled.add(path)
        library = self._library_of(path)
        if library == "" or path.startswith(SYSTEM):
            return None
        name = LIBRARY + library if library else _name(Path(path))
        if name not in self._found:
            self._found[name] = current_digest(name)
        return None if library else name

    def _read(self, path: str) -> None:
        changed = _changed_at(path)
        if self._ran_program and changed >= self._since:  # the program's output
            return
        if name := self._depend(path):
            self._inputs[path] = name, changed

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
        if event not in EVENTS or getattr(self._looking, "now", False):
            return
        self._looking.now = True  # taking a digest opens files too
        try:
            for path in _paths(event, arguments):
                if event == "open" and arguments[2] & (os.O_TRUNC | os.O_WRONLY | os.O_EXCL):
                    self._settled.add(path)
                elif path not in self._settled:
                    with suppress(OSError):
                        if Path(path).is_dir() if event in LISTINGS else Path(path).is_file():
                            self._read(path)
            self._ran_program |= event in PROGRAMS
        finally:
            self._looking.now = False


def _paths(event: str, arguments: tuple[Any, ...]) -> list[str]:
    """The absolute paths that an audit event names."""
    if event in PROGRAMS:
        named = _command_files(*(arguments[1:3] if event == "subprocess.Popen" else ([arguments[0]], None)))
    else:
        named = [arguments[1] if event == "import" else arguments[0]]  # an extension module has a file here
    paths = [os.path.abspath(os.fsdecode(p)) for p in named if isinstance(p, str | bytes | os.PathLike)]  # noqa: PTH100
    if event not in LISTINGS:
        return paths
    # Imports list every folder that they search, and the working directory fills with reports.
    importing = sys._getframe(2).f_code.co_filename.startswith("<frozen importlib")
    return [] if importing else [path for path in paths if path not in search_path()]


def _changed_at(path: str) -> int:
    """In ns; zero if the path is gone."""
    try:
        return Path(path).stat().st_ctime_ns
    except OSError:
        return 0


def _command_files(command: Any, folder: Any) -> list[str]:
    """Each word of a command line as a file and as a program, since either may be meant."""
    arguments = [os.fsdecode(argument) for argument in command]
    words = {
        *arguments,
        *(word for argument in arguments for word in re.findall(r"""[^\s'"=<>;|&]+""", argument)),
    }
    programs = filter(None, map(shutil.which, words))
    return [*programs, *(os.path.join(os.fsdecode(folder or ""), word) for word in words)]  # noqa: PTH118


def _locate(name: str) -> Path | None:
    return next((path for folder in search_path() if (path := Path(folder, name)).exists()), None)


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
