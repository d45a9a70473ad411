"""Finished fits on disk: one folder for each key, one file for each case."""

import errno
import fcntl
import json
import os
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Outcome

FORMAT = 1


@dataclass(frozen=True)
class Record:
    """An outcome, and all that is needed to tell whether it still holds."""

    outcome: Outcome
    run: str  # the run that fitted it
    data: str  # digest of what the fitter was given
    scorer: str  # digest of the code that generated and scored it
    dependencies: Mapping[str, str]


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """Readers see the old file or the new one, whatever befalls the writer or the disk."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(f"cannot write {path}: {error.strerror}") from None


class Shelf:
    """The cases of one key. A file is a line of JSON, then the estimate or a failed fit's output."""

    def __init__(self, store: Path, key: str) -> None:
        self._folder = store / key

    def record(self, index: int) -> Record | None:
        entry = self._read(index, whole=False)
        return entry and entry[0]

    def payload(self, index: int) -> bytes | None:
        entry = self._read(index, whole=True)
        return entry and entry[1]

    def put(self, index: int, record: Record, payload: bytes) -> None:
        header = {"format": FORMAT, "size": len(payload), "crc": zlib.crc32(payload)}
        header |= {"record": vars(record) | {"outcome": vars(record.outcome)}}  # type: ignore[dict-item]
        # Not durable: an entry cut short by a power failure is only refitted.
        write_atomically(self._path(index), json.dumps(header).encode() + b"\n" + payload, durable=False)

    def indices(self) -> list[int]:
        return [int(path.stem) for path in self._folder.glob("[0-9]*.fit")]

    def set_aside(self, index: int) -> None:
        """Stop serving a fit, but keep it: it may have taken hours."""
        with suppress(FileNotFoundError):
            self._path(index).replace(self._path(index).with_suffix(".stale"))

    @contextmanager
    def lock(self, index: int, wait: bool) -> Iterator[bool]:
        """Claim a case: true unless another process has it. The claim ends with its process."""
        if not self._folder.exists():
            write_atomically(self._folder / ".gitignore", b"*\n", durable=False)
        with (self._folder / "locks").open("ab") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, index)
                claimed = True
            except OSError as error:
                # Locks only save work, and some cluster file systems have none.
                claimed = error.errno not in (errno.EACCES, errno.EAGAIN)
            yield claimed

    def _path(self, index: int) -> Path:
        return self._folder / f"{index}.fit"

    def _read(self, index: int, whole: bool) -> tuple[Record, bytes] | None:
        """None for an entry that is missing or damaged."""
        try:
            with self._path(index).open("rb") as file:
                header = json.loads(file.readline())
                if (
                    header["format"] != FORMAT
                    or os.fstat(file.fileno()).st_size != file.tell() + header["size"]
                ):
                    return None
                payload = file.read() if whole else b""
            if whole and zlib.crc32(payload) != header["crc"]:
                return None
            fields = header["record"]
            return Record(**fields | {"outcome": Outcome(**fields["outcome"])}), payload
        except (OSError, ValueError, KeyError, TypeError):
            return None
