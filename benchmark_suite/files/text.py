"""Where a user's bytes become text."""

from pathlib import Path

from benchmark_suite.core.errors import InputError

MAX_FILE_BYTES = 200_000_000


def read_text(path: Path) -> str:
    """A user's text file. Bytes that are not UTF-8 can only matter in a number, where they are refused."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 CSV or plain text")
    return text
