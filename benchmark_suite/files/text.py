"""Where a user's bytes become text."""

from pathlib import Path

from benchmark_suite.core.errors import InputError

MAX_FILE_BYTES = 200_000_000

_WAY_OUT = "save it as UTF-8 text (in a spreadsheet, as 'CSV UTF-8')"


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES, limit: str = "") -> str:
    """A UTF-8 file, whatever its line ends. `limit` says what `max_bytes` is the limit for."""
    if "\0" in str(path):
        raise InputError(f"{path}: a file's name cannot hold a NUL character")
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes // 10**6} MB {limit}".rstrip())
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the encoding is not UTF-8; {_WAY_OUT}") from None
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(f"{path}, line {line}: a NUL character, so this is not UTF-8 text; {_WAY_OUT}")
    return text
