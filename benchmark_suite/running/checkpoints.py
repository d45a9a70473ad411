"""The estimates of a long fit of real data, kept until it ends so that it can be resumed."""

from contextlib import suppress
from pathlib import Path

from benchmark_suite.files.output import write_files

_SUFFIX = ".estimate"


class Checkpoints:
    """A hidden folder beside the fit's own. Its files are read only to `resume`."""

    def __init__(self, fit_folder: Path, resume: bool) -> None:
        self._folder, self._resume = fit_folder.with_name(f".{fit_folder.name}.unfinished"), resume

    def read(self, key: str) -> bytes | None:
        path = self._folder / (key + _SUFFIX)
        return path.read_bytes() if self._resume and path.is_file() else None

    def write(self, key: str, packed: bytes) -> None:
        write_files({self._folder / (key + _SUFFIX): packed}, mark=None)

    def clear(self) -> None:
        for path in self._folder.glob("*" + _SUFFIX):
            path.unlink()
        with suppress(OSError):  # there is none, or something else is in it
            self._folder.rmdir()
