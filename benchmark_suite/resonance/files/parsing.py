"""What the readers share: units, Fortran's numbers, and errors that name a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.tables.cells import fortran_float

# Spelt in another case, as in "MEV", the prefix is mega for an energy and milli for a width.
ENERGY_UNITS = {"eV": 1.0, "keV": 1e3, "MeV": 1e6, "meV": 1e-3}
WIDTH_UNITS = {"eV": 1.0, "keV": 1e3, "meV": 1e-3, "MeV": 1e6, "ueV": 1e-6}


def fortran_number(field: str, path: Path, line: int) -> float:
    """A finite number whose exponent may have a D, or no letter at all, in place of its E."""
    try:
        return fortran_float(field)
    except ValueError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the source in front of an error raised by a type that does not know where its values came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
