"""Finished fits on disk: one folder for each key, one file for each case."""

import errno
import fcntl
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from benchmark_suite.core.errors import Status
from benchmark_suite.core.results import Cost, Outcome
from benchmark_suite.files.output import write_files

FORMAT = 2


@dataclass(frozen=True)
class Origin:
    """Who made a fit."""

    run: str
    machine: str
    date: str
    commit: str


@dataclass(frozen=True)
class Record:
    """An outcome, and all that is needed to tell whether it still holds."""

    outcome: Outcome
    origin: Origin
    data: str  # digest of what the fitter was given
    scorer: str  # digest of the code that generated and scored the case
    vouched: bool  # the fitter vouched for itself, and its sources stood still during the fit
    libraries: Mapping[str, str]  # the versions of those that the fitter had imported


class Entry(NamedTuple):
    """`payload` is the encoded estimate, or what a failed fit printed."""

    record: Record
    payload: bytes


class RecordFolder:
    """The cases of one key. A file is a line of JSON, then the payload."""

    def __init__(self, store: Path, key: str) -> None:
        self._folder = store / key

    def read(self, index: int, payload: bool = False) -> Entry | None:
        """None for an entry that is missing or damaged. Its payload is left empty unless asked for."""
        try:
            with self._path(index).open("rb") as file:
                header = json.loads(file.readline())
                size = os.fstat(file.fileno()).st_size - file.tell()
                content = file.read() if payload else b""
            if (header["format"], header["size"]) != (FORMAT, size):
                return None
            if payload and zlib.crc32(content) != header["crc"]:
                return None
            return Entry(_record(header["record"]), content)
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, index: int, entry: Entry) -> None:
        record, payload = entry
        header = {"format": FORMAT, "size": len(payload), "crc": zlib.crc32(payload), "record": record}
        content = json.dumps(header, default=vars).encode() + b"\n" + payload
        # Not durable: an entry cut short by a power failure is only refitted.
        write_files({self._path(index): content}, mark=None, durable=False)

    @contextmanager
    def claim(self, indices: Iterable[int], wait: bool) -> Iterator[list[int]]:
        """Those of the cases that no other process holds. A claim ends with its process."""
        if not self._folder.exists():
            write_files({self._folder / ".gitignore": b"*\n"}, mark=None, durable=False)
        claimed = []
        with (self._folder / "locks").open("ab") as file:
            for index in indices:
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, index)
                except OSError as error:
                    # Locks only save work, and some cluster file systems have none.
                    if error.errno in (errno.EACCES, errno.EAGAIN):
                        continue
                claimed.append(index)
            yield claimed

    def _path(self, index: int) -> Path:
        return self._folder / f"{index}.fit"


def _record(fields: dict[str, Any]) -> Record:
    outcome = fields["outcome"]
    outcome |= {"status": Status(outcome["status"]), "cost": Cost(**outcome["cost"])}
    fields |= {"outcome": Outcome(**outcome), "origin": Origin(**fields["origin"])}
    return Record(**fields)
