"""An excitation function from a plain table, with columns and units taken from its header if it has one."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import MAX_POINTS, Array
from benchmark_suite.tables.table import NumberTable, read_table

from .reading import MEV, MILLIBARNS, Conventions, Measurement, Points, checked, to_centre_of_mass

# These match names in the form that `_words` gives.
ENERGY = re.compile(r"^(e|en|ebeam|beam|cm|lab|e[cl]m?|elab|ecom|ecms)\b|energ|\b[kmg]ev\b")
CROSS_SECTION = re.compile(r"sig|σ|cross|xs|fus|^(s|cs|y|data)\b|\b[munp]?b\b")
ERROR = re.compile(
    r"err|unc|delta|δ|±|%|\b(sd|std|stdev|dev|stat|sys|syst|pm)\b|^d ?(s|σ|x|c|y|e\b)|^u\b|^sig(ma)? (xs|y)"
)
ENERGY_ERROR = re.compile(r"^((d|δ|delta) ?|(err|unc|sig)\w* )(e|ecm|elab)\b")
LABORATORY = re.compile(r"\be?(lab|laboratory|beam)\b")
CENTRE_OF_MASS = re.compile(r"\be?(c ?m|cms|c ?o ?m)\b|cent(re|er) of mass")
SYSTEM = re.compile(r"(?<![\d.])(\d{1,3})[A-Z][a-z]? ?[+_] ?(\d{1,3})[A-Z][a-z]?(?![a-z])")


def read_excitation_table(path: Path, conventions: Conventions) -> Measurement:
    table, notes = read_table(path, MAX_POINTS), list[str]()
    names = [_words(name) for name in table.header] or [""] * table.width
    energy_column, value_column, error_columns = _columns(table, names)
    if not table.header:
        notes.append("no header: the columns are read as energy, cross section and error")
    energy = _energy(table, energy_column, names[energy_column], conventions, notes)

    unit = _unit(names[value_column], MILLIBARNS)
    if unit not in (None, MILLIBARNS["b"]) and conventions.barns:
        raise InputError(f"{path}: --barns contradicts the heading {table.header[value_column]!r}")
    if unit is None:
        if not conventions.barns and _unit(_remarks(table), MILLIBARNS, ambiguous="b") not in (None, 1):
            raise InputError(
                f"{path}: the text above the table names a unit; put it in the header, or give --barns"
            )
        unit = MILLIBARNS["b" if conventions.barns else "mb"]
        notes.append(f"cross sections are taken to be in {'barns' if conventions.barns else 'mb'}")
    cross_section = unit * table.column(value_column)

    errors = [_error(table, i, names[i], cross_section, unit, conventions) for i in error_columns]
    # Of a pair of errors, the lower is often written with a minus sign.
    uncertainty = np.abs(errors).mean(axis=0) if len(errors) == 2 else next(iter(errors), np.nan * energy)
    points = Points(table.lines, energy, cross_section, uncertainty)
    return Measurement(checked(path, points, conventions.error, notes), notes)


def _words(name: str) -> str:
    """Lower-case words between single spaces, with one spelling for each unit."""
    text = re.sub(
        r"(?<=[a-z])(?=[KMG]eV|CM|Lab|Err|Unc)", " ", unicodedata.normalize("NFKC", name)
    ).casefold()
    for pattern, replacement in (
        (r"\+/?-", "±"),
        (r"\s*/\s*(?=(u|a|amu|nucleon)\b)", " per "),
        (r"fm\^2", "fm2"),
        (r"[^\w%±+]+|_", " "),
        (r"\b(per ?cent|pct)\b", "%"),
        (r"\b(milli ?|m)barns?\b", "mb"),
        (r"\b(micro ?|mu ?|μ|u)b(arns?)?\b", "ub"),
        (r"\b(nano ?|n)barns?\b", "nb"),
        (r"\bbarns?\b", "barn b"),
    ):
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _unit(words: str, units: dict[str, float], ambiguous: str = "") -> float | None:
    """The first unit named. In running text, an `ambiguous` one counts only when spelt out."""
    named = [word for word in words.split() if word in units and (word != ambiguous or "barn" in words)]
    return units[named[0]] if named else None


def _remarks(table: NumberTable) -> str:
    """The lines above the table other than its header, which may hold units that no column states."""
    return _words(
        " ".join(line for line in table.preamble if not (table.header and table.header[-1] in line))
    )


def _columns(table: NumberTable, names: list[str]) -> tuple[int, int, list[int]]:
    """Those of the energy, the cross section, and its error: none, one, or an upper and a lower."""
    energies = [i for i, name in enumerate(names) if ENERGY.search(name) or ENERGY_ERROR.match(name)]
    errors = [i for i, name in enumerate(names) if ERROR.search(name) and i not in energies]
    values = [i for i, name in enumerate(names) if CROSS_SECTION.search(name) and i not in energies + errors]
    energies = [i for i in energies if not ERROR.search(names[i]) and not CROSS_SECTION.search(names[i])]
    energies = [i for i in energies if CENTRE_OF_MASS.search(names[i])] or energies
    errors = [i for i in errors if "sys" not in names[i]]
    errors = [i for i in errors if "stat" in names[i]] or errors
    sided = all(
        re.search(r"\+|-\W*$|^-|plus|minus|up|down|high|low", table.header[i].lower()) for i in errors
    )
    if len(energies) == len(values) == 1 and (len(errors) < 2 or (len(errors) == 2 and sided)):
        return energies[0], values[0], errors
    in_order = energies in ([], [0]) and values in ([], [1]) and errors in ([], [2])
    if in_order and table.width in (2, 3):
        return 0, 1, list(range(2, table.width))
    found = (
        f"the columns {', '.join(table.header)}"
        if table.header
        else f"{table.width} columns without a header"
    )
    raise table.error(
        0, f"cannot tell energy, cross section and error among {found}; name them E, sigma and error"
    )


def _energy(table: NumberTable, column: int, name: str, conventions: Conventions, notes: list[str]) -> Array:
    energy, masses = table.column(column) * (_unit(name, MEV) or 1), conventions.lab
    per_nucleon = re.search(r"\bper (u|a|amu|nucleon)\b|\bamev\b", name)
    if CENTRE_OF_MASS.search(name):
        if masses or per_nucleon:
            cause = "--lab contradicts" if masses else "centre-of-mass energies cannot be per nucleon in"
            raise InputError(f"{table.path}: {cause} the heading {table.header[column]!r}")
        return energy
    if LABORATORY.search(name) or per_nucleon:
        system = SYSTEM.search(unicodedata.normalize("NFKC", " ".join([*table.preamble, table.path.stem])))
        masses = masses or (system and (float(system[1]), float(system[2])))
        if not masses:
            raise InputError(
                f"{table.path}: the energies are in the laboratory; give --lab PROJECTILE TARGET (masses)"
            )
    if masses:
        return to_centre_of_mass(energy * (masses[0] if per_nucleon else 1), masses, notes)
    if LABORATORY.search(_remarks(table)) and not CENTRE_OF_MASS.search(_remarks(table)):
        raise InputError(
            f"{table.path}: the text above the table mentions the laboratory; give --lab, or head the column E_cm"
        )
    notes.append("energies are taken to be in the centre of mass")
    return energy


def _error(
    table: NumberTable, column: int, name: str, value: Array, unit: float, conventions: Conventions
) -> Array:
    """mb. Without a unit of its own, an error has the cross section's."""
    error, own_unit = table.column(column, blanks=True), _unit(name, MILLIBARNS)
    if own_unit and conventions.percent:
        raise InputError(f"{table.path}: --percent contradicts the heading {table.header[column]!r}")
    if conventions.percent or "%" in name:
        return error / 100 * value
    if not own_unit and re.search(r"\b(rel|frac)|^(d|δ) ?(\w+) \3$", name):
        return error * value
    if not table.header and re.search(r"(err\w*|unc\w*|d\w*) (in )?%", _remarks(table)):
        raise InputError(
            f"{table.path}: the text above the table mentions percent; give --percent, or add a header"
        )
    return error * (own_unit or unit)
