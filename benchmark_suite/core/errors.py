"""The error that is the user's to fix, and the ways in which one fit can fail."""

from enum import StrEnum


class InputError(ValueError):
    """Bad input. The message names the file or value and the cause, and is shown without a traceback.

    >>> str(InputError("data.csv, line 7: the error is not positive"))
    'data.csv, line 7: the error is not positive'
    """


class MissingFitter(InputError):
    """A fitter's name leads nowhere, as after a rename."""


class Status(StrEnum):
    """What became of a fit. docs/running.md explains each."""

    OK = "ok"
    RAISED = "raised"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    FLOODED = "flooded"
    MUTATED = "mutated"
    INVALID = "invalid"
    MISSING = "missing"


class Failure(Exception):
    """A fit that gave no estimate: the kind of failure, its cause, and the end of what it printed."""

    def __init__(self, status: Status, message: str, output: bytes = b"") -> None:
        super().__init__(status, message, output)
        self.status, self.message, self.output = status, message, output

    def __str__(self) -> str:
        return self.message
