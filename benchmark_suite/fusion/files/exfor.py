"""Which tables of an EXFOR entry are excitation functions, of what, and whose."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import MIN_ENERGIES
from benchmark_suite.fusion.physics.nuclei import Nucleus
from benchmark_suite.fusion.physics.systematics import CollidingNuclei
from benchmark_suite.tables.exfor import Subentry, read_subentries

from .conventions import Conventions
from .exfor_fields import ReactionFields
from .reading import Credit, Product, Provenance, Reading, Refusal, excitation_function

# (target(projectile,process)product,branch,parameter,particle,modifiers,type), or the first of two that are equal.
REACTION = re.compile(
    r"(?P<equated>\()?\((?P<target>[\w-]+)\((?P<projectile>[\w-]+),(?P<process>\w+)\)[\w-]*,(?P<branch>\w*),"
    r"(?P<parameter>\w+),?(?P<particle>[\w/]*),?(?P<modifiers>[\w/]*),?\w*\)(?(equated)=|$)"
)
NUCLIDE = re.compile(r"(?P<charge>\d+)-[A-Z]+-(?P<mass>\d+)")
LIGHT_IONS = {"P": (1, 1), "D": (1, 2), "T": (1, 3), "HE3": (2, 3), "A": (2, 4)}
OTHER_QUANTITIES = {"SFC", "FCT", "REL"}  # modifiers: an S factor, times a factor, and in arbitrary units
INCOMPLETE = re.compile(r"^\W*(INCOMPLETE|ICF)\b")
MAX_NAMED = 10  # tables of other quantities, in a note


def read_exfor(path: Path, text: str, conventions: Conventions) -> Reading:
    """Every excitation function, or those of the subentry that `conventions` name."""
    if conventions.percent or conventions.angle:
        raise InputError(
            f"{path}: an EXFOR entry states its errors and angles; leave out --percent and --angle"
        )
    reading = Reading([])
    tables = list(_tables(path, text, reading))
    for fields, provenance in tables:
        names = provenance.label, fields.subentry.number
        if conventions.subentry and conventions.subentry.upper() not in names:
            continue
        name = f"{path.stem}-{provenance.label}" if len(tables) > 1 else path.stem
        notes = [
            f"subentry {provenance.label}: {provenance.system or 'unknown nuclei'}, {provenance.product.value}"
        ]
        try:
            rows, stated = fields.read(provenance, conventions, notes)
            reading.measurements.append(excitation_function(name, rows, stated, conventions, notes))
        except InputError as fault:
            reading.faults.append(Refusal(provenance, f"{fault}, in subentry {provenance.label}"))
    return reading


def _tables(path: Path, text: str, reading: Reading) -> Iterator[tuple[ReactionFields, Provenance]]:
    """What is left out is noted in `reading`."""
    others = []
    for subentry in read_subentries(path, text):
        reading.credit = reading.credit or _credit(subentry)
        if not subentry.lines:
            continue
        for pointer, code in subentry.reactions.items():
            label = subentry.number + (f"-{pointer}" if pointer.isalnum() else "")
            fields, reaction = ReactionFields(path, subentry, pointer), REACTION.match(code)
            remark = subentry.text("REACTION", pointer).replace("\n", "").partition(code)[2]
            if not reaction or not (product := _product(reaction, remark, fields)):
                others.append(label)
                continue
            if "(SPSDD" in subentry.text("STATUS", pointer):
                reading.notes.append(f"{label} is superseded, and left out")
                continue
            provenance = Provenance(path, label, _system(reaction), True, product, credit=_credit(subentry))
            if (count := fields.count_values()) < MIN_ENERGIES:
                cause = f"{label} has too few points: {count}, where a fit needs {MIN_ENERGIES}"
                if subentry.fields_of(pointer, "DATA-MAX"):
                    cause += "; upper limits do not count"
                reading.too_short.append(Refusal(provenance, cause))
            else:
                yield fields, provenance
    if others:
        more = f" and {len(others) - MAX_NAMED} more" if len(others) > MAX_NAMED else ""
        reading.notes.append(
            f"not fusion cross sections, and left out: {', '.join(others[:MAX_NAMED])}{more}"
        )


def _product(reaction: re.Match[str], remark: str, fields: ReactionFields) -> Product | None:
    """None for any other quantity."""
    modifiers = set(reaction["modifiers"].split("/"))
    if (reaction["process"], reaction["parameter"]) == ("SCT", "DA") and "RTH" in modifiers:
        return Product.QUASI_ELASTIC if fields.scans_energy_backwards() else None
    if (reaction["process"], reaction["branch"], reaction["parameter"]) != ("FUS", "", "SIG"):
        return None
    if modifiers & OTHER_QUANTITIES or not fields.holds_areas():
        return None
    if INCOMPLETE.match(remark):
        return Product.INCOMPLETE
    return Product.RESIDUES if reaction["particle"] == "ER" else Product.FUSION


def _system(reaction: re.Match[str]) -> CollidingNuclei | None:
    """None for a natural element, a compound or a projectile that is no nucleus."""
    nuclei = []
    for code in (reaction["projectile"], reaction["target"]):
        nuclide = NUCLIDE.match(code)
        charge, mass = map(int, nuclide.groups()) if nuclide else LIGHT_IONS.get(code, (0, 0))
        if not Nucleus(charge, mass).may_exist:
            return None
        nuclei.append(Nucleus(charge, mass))
    return CollidingNuclei(*nuclei)


def _credit(subentry: Subentry) -> Credit:
    authors, title, references = (" ".join(subentry.written(key)) for key in ("AUTHOR", "TITLE", "REFERENCE"))
    names = [name.strip() for name in authors.strip("( ").partition(")")[0].split(",")]
    reference = references.lstrip("( ").partition(") ")[0].removesuffix(")")
    return Credit(", ".join(names), title, reference)
