"""An excitation function from a plain table: its quantities, its frame, and that it is of one system."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import MAX_POINTS, MIN_ENERGIES
from benchmark_suite.tables import Presence, Quantity, Statement, Table, read_table
from benchmark_suite.tables.units import PERCENT, normalised, words

from .reading import (
    MEV,
    MILLIBARNS,
    Conventions,
    ExcitationFunction,
    MeasuredRows,
    checked,
    to_centre_of_mass,
)

# Two runs of one system agree better than this factor, beyond three times their errors.
DISAGREEMENT, PULL = 2.0, 3.0

CENTRE_OF_MASS = r"e?(c ?m|cms|c ?o ?m)|cent(re|er) of mass"
LABORATORY = r"e?(lab|laboratory|beam)|el|bombarding|incident|projectile"
ENERGY = Quantity(
    "energy",
    (
        rf"e ?({CENTRE_OF_MASS})|energ\w* ({CENTRE_OF_MASS})|({CENTRE_OF_MASS}) (e|energ\w*)|^cm$",
        r"energ\w*|e|en|ec|el|elab|ebeam|^(beam|lab)$",
    ),
    MEV | {f"{unit}/u": factor for unit, factor in MEV.items()},
    unlike=r"excitation energ\w*|e \d+ [a-z]{1,2}$|e (minus )?v ?b|e sig(ma)?|esigma",
    qualifiers=f"{CENTRE_OF_MASS}|{LABORATORY}|eff|effective",
)
CROSS_SECTION = Quantity(
    "cross section",
    (
        r"(sig(ma)?s?|xs(ec)?)(f|fus|er|exp|tot)?|(cross|x) ?sec(t|tions?)?|cross|xs",
        r"fus|fusion|sfus|^(s|cs|y|data)",
    ),
    MILLIBARNS,
    unlike=r"s factor|esigma|e sig(ma)?|barrier distribution",
    errors=Presence.OPTIONAL,
    qualifiers=r"f|cf|tf|complete|cap|capture|er|evr|evap\w*|residues?|ff|fiss?|fission",
)
SYSTEM = re.compile(r"(?<![\d.])(\d{1,3})[A-Z][a-z]? ?[+_] ?(\d{1,3})[A-Z][a-z]?(?![a-z])")

_IN_CENTRE_OF_MASS = re.compile(rf"\b({CENTRE_OF_MASS})\b")
_IN_LABORATORY = re.compile(rf"\b({LABORATORY})\b")
# In a remark, but not "Argonne National Laboratory" or "a beam from the tandem".
_SAYS_LABORATORY = re.compile(
    r"\be ?(lab|beam)\b|\b(lab|laboratory|beam|bombarding|incident|projectile) (energ|frame|system|e\b)"
    r"|\b(in|in the|are|is|energy|energies|frame|[kmg]ev) (lab|laboratory)\b|^(lab|laboratory)$"
)


def read_excitation_table(path: Path, text: str, conventions: Conventions) -> ExcitationFunction:
    table = read_table(path, (ENERGY, CROSS_SECTION), MAX_POINTS, text=text, options=[*_options(conventions)])
    if not table.lines:
        raise InputError(f"{path}: no rows of numbers")
    notes, cross_section = list(table.notes), table[CROSS_SECTION]
    points = MeasuredRows(
        table.lines, _energy(table, conventions, notes), cross_section.values, cross_section.errors
    )
    data = checked(path, points, conventions.error, notes)
    _refuse_second_curve(table, points)
    return ExcitationFunction(data, notes)


def _options(conventions: Conventions) -> Iterator[Statement]:
    if conventions.barns:
        yield Statement(CROSS_SECTION, "b", "--barns")
    if conventions.percent:
        yield Statement(CROSS_SECTION, PERCENT, "--percent", of_error=True)


def _energy(table: Table, conventions: Conventions, notes: list[str]) -> Floats:
    """MeV, in the centre of mass."""
    column, masses = table[ENERGY], conventions.lab
    heading, per_nucleon = column.heading, column.unit.endswith("/u")
    if _IN_CENTRE_OF_MASS.search(heading.words):
        if masses or per_nucleon:
            cause = "--lab contradicts" if masses else "centre-of-mass energies cannot be per nucleon in"
            raise InputError(f"{table.path}: {cause} the heading {heading.text!r}")
        return column.values
    if not masses and (per_nucleon or _IN_LABORATORY.search(heading.words)):
        masses = _masses(table)
    if masses:
        return to_centre_of_mass(column.values * (masses[0] if per_nucleon else 1), masses, notes)
    for remark in table.remarks:
        if _says_laboratory(remark.text):
            raise InputError(
                f"{table.path}, line {remark.line}: {remark.text[:70]!r} speaks of laboratory energies; "
                "give --lab PROJECTILE TARGET (masses), or head the column E_cm"
            )
    notes.append("energies are taken to be in the centre of mass")
    return column.values


def _says_laboratory(remark: str) -> bool:
    """Unless it first says that the energies are in the centre of mass, or that they were converted."""
    if not re.search(r"lab|beam|bomb|incid|proj", remark, re.IGNORECASE):
        return False
    text = words(remark)
    laboratory, centre = _SAYS_LABORATORY.search(text), _IN_CENTRE_OF_MASS.search(text)
    if laboratory and centre:
        return centre.start() > laboratory.start() and not re.search(r"converted|transformed", text)
    return bool(laboratory)


def _masses(table: Table) -> tuple[float, float]:
    """From a title or a heading such as "16O + 208Pb", or else the file's name."""
    texts = [remark.text for remark in table.remarks if "+" in remark.text or "_" in remark.text]
    texts += [column.heading.text for column in table.columns.values()]
    for place in (texts, [table.path.stem]):
        systems = {(float(a), float(b)) for text in place for a, b in SYSTEM.findall(normalised(text))}
        if len(systems) == 1 and all(masses := systems.pop()):
            return masses
        if systems:
            break
    raise InputError(
        f"{table.path}: the energies are in the laboratory; give --lab PROJECTILE TARGET (masses)"
    )


def _refuse_second_curve(table: Table, points: MeasuredRows) -> None:
    """Runs of rows may be passes over one system. Then σ rises from a point of one to the next of another."""
    run = np.full(len(points.energy), -1)
    for rows in _runs(table, points.energy):
        run[rows] = rows[0]
    order = points.energy.argsort(kind="stable")
    order = order[run[order] >= 0]
    margin = PULL * np.nan_to_num(points.uncertainty)
    least, most = points.cross_section - margin, points.cross_section + margin
    below, above = order[:-1], order[1:]
    falls = least[below] > DISAGREEMENT * most[above]
    jumps = (least[above] > DISAGREEMENT * most[below]) & (points.energy[above] == points.energy[below])
    for gap in np.flatnonzero((falls | jumps) & (run[below] != run[above])):
        cause = (
            "the rows from here on do not lie on the curve of those above; give each system a file of its own"
        )
        raise table.error(max(run[below[gap]], run[above[gap]]), cause)


def _runs(table: Table, energy: Floats) -> Iterator[np.ndarray]:
    """Enough rows for a fit, up to a gap in the file or the point where the energies start over."""
    direction = np.sign(np.median(np.diff(energy)))
    for block in table.blocks:
        restarts = np.flatnonzero(direction * np.diff(energy[block]) < 0) + 1
        yield from (rows for rows in np.split(block, restarts) if len(rows) >= MIN_ENERGIES)
