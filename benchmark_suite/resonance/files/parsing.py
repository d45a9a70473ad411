"""What the readers share: units, Fortran's numbers, and errors that name a file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.tables import UsersTable
from benchmark_suite.tables.cells import fortran_float
from benchmark_suite.tables.lines import fault, quoted

# Spelt in another case, as in "MEV", the prefix is mega for an energy and milli for a width.
ENERGY_UNITS = {"eV": 1.0, "keV": 1e3, "MeV": 1e6, "meV": 1e-3}
WIDTH_UNITS = {"eV": 1.0, "keV": 1e3, "meV": 1e-3, "MeV": 1e6, "ueV": 1e-6}

# A neutron's energy is that in the laboratory. This pattern fits a heading's words, and a remark as it is written.
CENTRE_OF_MASS = r"(?<!\d )(?:c[. ]?m\.?s?|cent(?:re|er)[ -]of[ -]mass)"
_IN_CENTRE_OF_MASS = re.compile(
    rf"(?<!from )(?<!from the )\b{CENTRE_OF_MASS} (?:energ|frame|system)"
    rf"|\b(?:energy|energies|frame)(?:[ :=(]|are|is|given|in|the)+{CENTRE_OF_MASS}(?!\w)",
    re.IGNORECASE,
)


def refuse_centre_of_mass(table: UsersTable) -> None:
    """For a table of neutron energies, whose remarks may say that they are not the laboratory's."""
    for remark in table.remarks:
        if _IN_CENTRE_OF_MASS.search(remark.text):
            cause = "puts the energies in the centre of mass; give them in the laboratory"
            raise fault(table.path, remark.line, f"{quoted(remark.text)} {cause}")


def fortran_number(field: str, path: Path, line: int) -> float:
    """A finite number whose exponent may have a D, or no letter at all, in place of its E."""
    try:
        return fortran_float(field)
    except ValueError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def fortran_field(value: float, columns: int) -> str:
    """As many digits as fit after a blank. There is always a point, or Fortran would imply one."""
    texts = (f"{value:#.{digits}G}" for digits in range(columns - 2, 0, -1))
    return next(text for text in texts if len(text) < columns).rjust(columns)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the source in front of an error raised by a type that does not know where its values came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
