"""Where baselines, the store and reports are: one rule, applied once, for pytest, the command and Python."""

import os
from dataclasses import dataclass
from pathlib import Path

BASELINES = "baselines"
# A project's root is the nearest folder with one of these. The second kind may also stand in a subfolder.
ROOT_MARKS = ((".git", "pyproject.toml", "setup.py"), ("pytest.ini", "pytest.toml", "tox.ini", "setup.cfg"))


@dataclass(frozen=True)
class Places:
    """`start` is the working directory at start-up, and `home` the folder that holds the defaults."""

    start: Path
    home: Path

    @classmethod
    def find(cls, start: Path | None = None) -> "Places":
        """Home is the nearest folder within the project that holds `baselines/`, or else its root."""
        start = (start or Path.cwd()).resolve()
        root = _project_root(start)
        within = (folder for folder in (start, *start.parents) if folder.is_relative_to(root))
        return cls(start, next((folder for folder in within if (folder / BASELINES).is_dir()), root))

    def baselines(self, given: Path | None = None) -> Path:
        return self._chosen(given, BASELINES)

    def store(self, given: Path | None = None) -> Path:
        return self._chosen(given, ".fitgate")

    def published(self, given: Path | None = None) -> Path:
        return self._chosen(given, "reports")

    def latest(self, given: Path | None = None, part: str = "") -> Path:
        """The report of the latest run, or a `part` in its folder."""
        return self._chosen(given, f"reports/latest/{part}")

    def locate(self, file: Path | str) -> Path:
        """A file that a test or an option names: from the start if it is there, and otherwise from home."""
        from_home = self.home / file
        return from_home if from_home.exists() and not (self.start / file).exists() else self.start / file

    def shown(self, path: Path) -> str:
        """A path as the user would type it."""
        return os.path.relpath(path, self.start) if path.is_relative_to(self.home) else str(path)

    def _chosen(self, given: Path | None, default: str) -> Path:
        return self.home / default if given is None else (self.start / given).resolve()


def _project_root(start: Path) -> Path:
    upwards = (start, *start.parents)
    for marks in ROOT_MARKS:
        for folder in upwards:
            if any((folder / mark).exists() for mark in marks):
                return folder
    return start.parent if start.name in ("tests", "test") else start
