"""The one writer. It replaces only what fitgate wrote, and a crash or a full disk leaves the old or the new.

A single file is known by a mark in its content, and a folder's files by the digests in its manifest.
"""

import ctypes
import errno
import fcntl
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from benchmark_suite.core.errors import InputError

MANIFEST = ".fitgate-files.json"
AT_WORKING_DIRECTORY, RENAME_EXCHANGE = -100, 2  # from Linux's fcntl.h and fs.h


def check_replaceable(path: Path, mark: bytes) -> None:
    """Refuse a file that lacks the `mark` which fitgate puts in files of its kind."""
    with _naming(path):
        if path.is_dir() or (path.exists() and mark not in path.read_bytes()):
            raise _not_ours(path)


def write_files(contents: Mapping[Path, bytes], mark: bytes | None, durable: bool = True) -> None:
    """No file is replaced until all are on the disk. `mark` is None only within the store, which is ours."""
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.draft") for path in contents}
    try:
        for path, draft in drafts.items():
            if mark is not None:
                check_replaceable(path, mark)
            with _naming(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(contents[path])
                if durable:
                    _flush(draft)
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(path)
    except BaseException:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        raise


class OutputFolder:
    """A folder whose files of one `kind`, such as a fit's, change all together. Other files in it stay.

    Make it before the work starts: it refuses a folder in which something else matches the `names` (globs)
    that may be written, or in which one of the work's `inputs` would be replaced. `listed` names files that
    are known to be fitgate's although no manifest says so.
    """

    def __init__(
        self,
        path: Path,
        kind: str,
        names: Collection[str],
        inputs: Collection[Path] = (),
        listed: Collection[str] = (),
    ) -> None:
        self.path, self._kind, self._names, self._listed = path, kind, names, listed
        self._folder = path.resolve()
        self._aside = self._folder.with_name(f".{self._folder.name}.previous")
        self._inputs = {file.resolve() for file in inputs}
        if Path.cwd().is_relative_to(self._folder) or self._folder.is_mount():
            raise InputError(
                f"{path} cannot be replaced as a whole, since it is a mount point or holds the working"
                " directory; name a folder inside it"
            )
        with _naming(path), self._locked():
            self._own_files()

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder to write into. If the block ends well, its files take the place of the old ones."""
        draft = self._folder.with_name(f".{self._folder.name}.{uuid.uuid4().hex}.draft")
        with _naming(self.path):
            try:
                draft.mkdir(parents=True)
                yield draft
                self._seal(draft)
                with self._locked():
                    self._publish(draft)
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def write(self, contents: Mapping[str, bytes]) -> None:
        with self.draft() as draft:
            for name, content in contents.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)

    def _seal(self, draft: Path) -> None:
        digests = {name: _digest(draft / name) for name in _files(draft)}
        (draft / MANIFEST).write_text(json.dumps({"kind": self._kind, "files": digests}, indent=0) + "\n")
        for name in (*digests, MANIFEST):
            _flush(draft / name)

    def _publish(self, draft: Path) -> None:
        """The user's own files are linked into the draft, which then changes places with the folder."""
        if not self._folder.exists():
            draft.rename(self._folder)
            return
        own = self._own_files()
        for name in _files(self._folder, empty_folders=True):
            if name not in own:
                if os.path.lexists(draft / name) and not (draft / name).is_dir():
                    raise _not_ours(self.path / name)
                _link(self._folder / name, draft / name)
        _copy_permissions(self._folder, draft)
        if not _exchange(draft, self._folder):
            # Network file systems cannot exchange. The next writer undoes a crash between these two steps.
            self._folder.rename(self._aside)
            try:
                draft.rename(self._folder)
            finally:
                self._aside.rename(draft if self._folder.exists() else self._folder)
        # `draft` is now the old folder. What others wrote to it in the meantime must not go with it.
        for name in set(_files(draft)) - own:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(self._folder / name)

    def _own_files(self) -> set[str]:
        """The files that a new draft replaces. Raises if anything else is in its way."""
        if self._aside.exists() and not self._folder.exists():
            self._aside.rename(self._folder)
        if self._folder.exists() and not self._folder.is_dir():
            raise _not_ours(self.path)
        written, own, in_the_way = self._manifest(), {MANIFEST}, []
        for name in _files(self._folder):
            file = self._folder / name
            if name in written and (file.is_symlink() or _digest(file) != written[name]):
                raise InputError(
                    f"{self.path / name} was changed after fitgate wrote it, and would be overwritten;"
                    " move or delete it, or choose another folder"
                )
            if name in written or (not written and name in self._listed):
                if file in self._inputs:
                    raise InputError(
                        f"{self.path / name} is an input, and would be replaced; choose another folder"
                    )
                own.add(name)
            elif name != MANIFEST and any(fnmatch(name.lower(), glob.lower()) for glob in self._names):
                in_the_way.append(name)
        if in_the_way:
            raise _not_ours(self.path / in_the_way[0], in_the_way[1:])
        return own

    def _manifest(self) -> dict[str, str]:
        try:
            manifest = json.loads((self._folder / MANIFEST).read_bytes())
            kind, digests = manifest["kind"], dict(manifest["files"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise _not_ours(self.path / MANIFEST) from None
        if kind != self._kind and any((self._folder / name).exists() for name in digests):
            raise InputError(
                f"{self.path} holds a {kind}, which a {self._kind} would replace; choose another folder"
            )
        return digests

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One writer at a time, on the nearest folder above that exists."""
        descriptor = os.open(next(folder for folder in self._folder.parents if folder.exists()), os.O_RDONLY)
        try:
            with suppress(OSError):  # some cluster file systems have no locks
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def _not_ours(path: Path, others: Sequence[str] = ()) -> InputError:
    also = f". The same goes for {', '.join(others[:12])}" if others else ""
    return InputError(
        f"{path} would be overwritten, and fitgate has no record of having written it;"
        f" move or delete it, or choose another place{also}"
    )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def _files(folder: Path, empty_folders: bool = False) -> list[str]:
    """The names of all that a folder holds at any depth. A link counts as a file."""

    def wanted(path: Path) -> bool:
        return path.is_symlink() or not path.is_dir() or (empty_folders and not any(path.iterdir()))

    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if wanted(path))


def _copy_permissions(old: Path, new: Path) -> None:
    """Give each folder in `new` the group and mode of its counterpart in `old`, the innermost first."""
    folders = [new, *(path for path in new.rglob("*") if path.is_dir() and not path.is_symlink())]
    for folder in reversed(folders):
        if (former := old / folder.relative_to(new)).is_dir():
            with suppress(OSError):  # only a member may give a folder to a group
                os.chown(folder, -1, former.stat().st_gid)
            shutil.copystat(former, folder)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        target.mkdir(exist_ok=True)
        return
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:  # a file system without hard links, or another user's file
        shutil.copy2(source, target, follow_symlinks=False)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step. False where the system cannot."""
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None:
        return False
    if not rename(AT_WORKING_DIRECTORY, bytes(one), AT_WORKING_DIRECTORY, bytes(other), RENAME_EXCHANGE):
        return True
    if (code := ctypes.get_errno()) in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EXDEV):
        return False
    raise OSError(code, os.strerror(code))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
