"""An excitation function from a plain table: its quantities, its frame, and that it is of one system."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import MAX_POINTS, MIN_ENERGIES
from benchmark_suite.fusion.physics.systematics import CollidingNuclei
from benchmark_suite.tables import Presence, Quantity, Statement, UsersTable, read_table
from benchmark_suite.tables.units import PERCENT, words

from .conventions import MEV, MILLIBARNS, PER_NUCLEON, Conventions, EnergyFrame, systems_in
from .reading import ExcitationFunction, MeasuredRows, Product, Provenance, excitation_function

# Two runs of one system agree better than this factor, beyond three times their errors.
DISAGREEMENT, PULL = 2.0, 3.0

CENTRE_OF_MASS = r"e?(c ?m|cms|c ?o ?m)|cent(re|er) of mass"
LABORATORY = r"e?(lab|laboratory|beam)|el|bombarding|incident|projectile"
ENERGY = Quantity(
    "energy",
    (
        rf"e ?({CENTRE_OF_MASS})|energ\w* ({CENTRE_OF_MASS})|({CENTRE_OF_MASS}) (e|energ\w*)|^cm$",
        r"energ\w*|e|en|ec|el|elab|ebeam|eeff|^(beam|lab)$",
    ),
    MEV | PER_NUCLEON,
    unlike=r"excitation energ\w*|e \d+ [a-z]{1,2}$|e (minus )?v ?b|e sig(ma)?|esigma",
    qualifiers=f"{CENTRE_OF_MASS}|{LABORATORY}|eff|effective",
    errors=Presence.NAMED,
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
RATIO = Quantity(
    "ratio",
    (r"ratio|r|q ?el?|quasi ?elastic|y|data", r"ruth\w*|sig\w*"),
    errors=Presence.OPTIONAL,
    qualifiers=r"d?sig\w*|d?omega|d|q ?el?|r|ruth\w*|per|to",
    is_ratio=True,
)

HEAD = 2000  # characters at the start of a file, in which a title or a header says what was measured
QUASI_ELASTIC = re.compile(r"(?i)quasi.?elastic|(?<![a-z])qel?(?![a-z])|ratio to ruth|/ ?d?(σ|sigma)_?r")
FUSION = re.compile(r"(?i)fus|\bmb\b|_mb")

_IN_CENTRE_OF_MASS = re.compile(rf"\b({CENTRE_OF_MASS})\b")
_EFFECTIVE = re.compile(r"\be? ?eff(ective)?\b")
_IN_LABORATORY = re.compile(rf"\b({LABORATORY})\b")
# In a remark, but not "Argonne National Laboratory" or "a beam from the tandem".
_SAYS_LABORATORY = re.compile(
    r"\be ?(lab|beam)\b|\b(lab|laboratory|beam|bombarding|incident|projectile) (energ|frame|system|e\b)"
    r"|\b(in|in the|are|is|energy|energies|frame|[kmg]ev) (lab|laboratory)\b|^(lab|laboratory)$"
)


def read_excitation_table(path: Path, text: str, conventions: Conventions) -> ExcitationFunction:
    quantity = RATIO if conventions.angle else CROSS_SECTION
    if not conventions.angle and QUASI_ELASTIC.search(text[:HEAD]) and not FUSION.search(text[:HEAD]):
        raise InputError(
            f"{path}: this looks like quasi-elastic scattering; give --angle DEGREES (centre of mass),"
            " which is 180 for effective energies"
        )
    table = read_table(
        path, (ENERGY, quantity), MAX_POINTS, text=text, options=[*_options(quantity, conventions)]
    )
    if not table.lines:
        raise InputError(f"{path}: no rows of numbers")
    notes, energy, value = list(table.notes), table[ENERGY], table[quantity]
    if conventions.angle not in (None, 180) and _EFFECTIVE.search(energy.heading.words):
        raise InputError(
            f"{path}: the energies under {energy.heading.text!r} are effective ones; give --angle 180"
        )
    rows = MeasuredRows(
        table.lines, energy.values, value.values, value.errors, energy.errors, angle=conventions.angle
    )
    stated = Provenance(
        path,
        system=_system(table),
        product=Product.QUASI_ELASTIC if conventions.angle else Product.FUSION,
        frame=_frame(table, conventions, notes),
        unit=value.unit or "mb",
        energy_unit=energy.unit,
    )
    measurement = excitation_function(path.stem, rows, stated, conventions, notes)
    if not conventions.angle:
        _refuse_second_curve(table, rows)
    return measurement


def _options(quantity: Quantity, conventions: Conventions) -> Iterator[Statement]:
    if conventions.barns:
        yield Statement(quantity, "b", "--barns")
    if conventions.percent:
        yield Statement(quantity, PERCENT, "--percent", of_error=True)


def _frame(table: UsersTable, conventions: Conventions, notes: list[str]) -> EnergyFrame:
    """The one that the table states or implies. Only `--frame` may contradict it."""
    heading, per_nucleon = table[ENERGY].heading, table[ENERGY].unit in PER_NUCLEON
    if _IN_CENTRE_OF_MASS.search(heading.words) or _EFFECTIVE.search(heading.words):
        if (conventions.lab or per_nucleon) and not conventions.frame:
            cause = (
                "--lab contradicts" if conventions.lab else "centre-of-mass energies cannot be per nucleon in"
            )
            raise InputError(f"{table.path}: {cause} the heading {heading.text!r}; --frame overrides it")
        return EnergyFrame.CENTRE_OF_MASS
    if conventions.lab or per_nucleon or _IN_LABORATORY.search(heading.words):
        return EnergyFrame.LABORATORY
    if conventions.frame:
        return conventions.frame
    for remark in table.remarks:
        if _says_laboratory(remark.text):
            raise InputError(
                f"{table.path}, line {remark.line}: {remark.text[:70]!r} speaks of laboratory energies; "
                "give --lab PROJECTILE TARGET (masses), or head the column E_cm"
            )
    notes.append("energies are taken to be in the centre of mass")
    return EnergyFrame.CENTRE_OF_MASS


def _says_laboratory(remark: str) -> bool:
    """Unless it first says that the energies are in the centre of mass, or that they were converted."""
    if not re.search(r"lab|beam|bomb|incid|proj", remark, re.IGNORECASE):
        return False
    text = words(remark)
    laboratory, centre = _SAYS_LABORATORY.search(text), _IN_CENTRE_OF_MASS.search(text)
    if laboratory and centre:
        return centre.start() > laboratory.start() and not re.search(r"converted|transformed", text)
    return bool(laboratory)


def _system(table: UsersTable) -> CollidingNuclei | None:
    """From a title or a heading such as "16O + 208Pb", or else the file's name, if that names only one."""
    texts = [remark.text for remark in table.remarks if "+" in remark.text or "_" in remark.text]
    texts += [column.heading.text for column in table.columns.values()]
    systems = set().union(*map(systems_in, texts)) or systems_in(table.path.stem)
    return systems.pop() if len(systems) == 1 else None


def _refuse_second_curve(table: UsersTable, points: MeasuredRows) -> None:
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


def _runs(table: UsersTable, energy: Floats) -> Iterator[np.ndarray]:
    """Enough rows for a fit, up to a gap in the file or the point where the energies start over."""
    direction = np.sign(np.median(np.diff(energy)))
    for block in table.blocks:
        restarts = np.flatnonzero(direction * np.diff(energy[block]) < 0) + 1
        yield from (rows for rows in np.split(block, restarts) if len(rows) >= MIN_ENERGIES)
