"""What the readers share: names and units in a header, Fortran's numbers, and errors that name a file."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.tables.table import NumberTable

# In any letter case, "MeV" is mega for an energy and milli for a width.
ENERGY_UNITS = {"kev": 1e3, "mev": 1e6}
WIDTH_UNITS = {"kev": 1e3, "mev": 1e-3}

_FORTRAN = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:[eEdD]([-+]?[0-9]+)|([-+][0-9]+))?")


def find_column(table: NumberTable, pattern: str, exclude: Sequence[int | None] = ()) -> int | None:
    """The one column whose name, in lower case, contains the pattern."""
    found = [
        i for i, name in enumerate(table.header) if i not in exclude and re.search(pattern, name.lower())
    ]
    if len(found) > 1:
        first, second = (table.header[index] for index in found[:2])
        raise InputError(f"{table.path}: cannot tell which of the columns {first!r} and {second!r} to read")
    return found[0] if found else None


def unit_factor(table: NumberTable, column: int, units: Mapping[str, float]) -> float:
    """From the unit in a column's name to eV, which is also the unit where none is named."""
    name = table.header[column].lower() if table.header else ""
    return next((factor for unit, factor in units.items() if unit in name), 1.0)


def fortran_number(field: str, path: Path, line: int) -> float:
    """A finite number whose exponent may have a D, or no letter at all, in place of its E."""
    if match := _FORTRAN.fullmatch(field.strip()):
        value = float(f"{match[1]}e{match[2] or match[3] or 0}")
        if math.isfinite(value):
            return value
    raise InputError(f"{path}, line {line}: {field.strip()[:40]!r} is not a number")


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the source in front of an error raised by a type that does not know where its values came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
