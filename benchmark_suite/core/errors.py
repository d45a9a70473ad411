"""The one error that is the user's to fix."""


class InputError(ValueError):
    """Bad input. The message names the file or value and the cause, and is shown without a traceback."""
