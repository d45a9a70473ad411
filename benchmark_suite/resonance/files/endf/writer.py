"""An evaluation as an ENDF-6 file, with just enough around its resonances for processing codes."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from endf_parserpy import EndfParserFactory, update_directory

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.files.isotopes import (
    NEUTRON_MASS,
    isotope_name,
    isotope_number,
    material_number,
)
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Formalism, Nuclide
from benchmark_suite.resonance.physics.theory.cross_sections import cross_sections

from .by_group import GroupListing
from .by_wave import WaveListing
from .codes import CAPTURE, ELASTIC, FISSION, LINEAR, R_MATRIX, RESOLVED
from .errorr import on_bound_levels
from .listing import Listing, Section, numbered

LOWEST, HIGHEST = 1e-5, 2e7  # eV: the span of every neutron evaluation
PLACEHOLDER_MAT = 9999
MAX_PARAMETERS = 5500  # of a covariance, which then fills the 200 MB that can be read
_FORMATS: dict[int, type[Listing]] = {3: WaveListing, 7: GroupListing}  # by LRF
_NU_BAR = 2.4  # BROADR wants one beside any fission
_TOTAL, _DESCRIPTION, _NEUTRONS_A_FISSION, _PARAMETERS = 1, 451, 452, 151  # MT
_INELASTIC, _INELASTIC_STATES = 4, range(51, 91)
_LINE = 66  # columns of text


@dataclass(frozen=True)
class _Material:
    za: float
    awr: float
    mat: int

    def head(self, mf: int, mt: int) -> Section:
        return {"MAT": self.mat, "MF": mf, "MT": mt, "ZA": self.za, "AWR": self.awr}


def write_evaluation(path: Path, evaluation: Evaluation, lrf: int | None, as_given: bool) -> str:
    """`write_endf`, which imports this module only when it is called."""
    if lrf not in (None, *_FORMATS):
        raise InputError(f"lrf must be 3, 7 or None, not {lrf!r}")
    listings = [_listing(*part, lrf) for part in evaluation.parts()]
    ranges = [_limits(each, evaluation) | each.resonances() for each in listings]
    material, blocks, is_moved = _material(evaluation), _blocks(evaluation), False
    for place, block in blocks.items():
        if not as_given and listings[place].lrf != R_MATRIX:
            limits = ranges[place]["EL"], ranges[place]["EH"]
            blocks[place] = on_bound_levels(listings[place].nuclide, listings[place].levels, block, limits)
            is_moved |= blocks[place] is not block
    q_values = {mt: q for each in listings for mt, q in each.reactions} | {ELASTIC: 0.0, CAPTURE: 0.0}
    summary = _summary(material, evaluation, listings, bool(blocks))
    summary += ", in which bound levels carry the errors of those above the range" * is_moved
    tape: Section = {
        0: {0: {"MAT": 1, "MF": 0, "MT": 0, "TAPEDESCR": "Resolved resonances from fitgate".ljust(_LINE)}},
        1: _general(material, summary, FISSION[0] in q_values),
        2: {_PARAMETERS: _isotopes(material.head(2, _PARAMETERS), evaluation, dict(enumerate(ranges)))},
        3: _backgrounds(material, q_values),
    }
    if blocks:
        listed = {
            place: _limits(listings[place], evaluation) | listings[place].covariances(block)
            for place, block in blocks.items()
        }
        tape[32] = {_PARAMETERS: _isotopes(material.head(32, _PARAMETERS), evaluation, listed)}
        tape[33] = _further_covariances(material, sorted(q_values))
    path.write_text("\n".join([*_lines(tape), ""]), encoding="ascii")
    return summary


def _lines(tape: Section) -> list[str]:
    """Lines are not numbered, as a covariance can have more than five digits count."""
    parser = EndfParserFactory.create(preserve_value_strings=True, include_linenum=False)
    lines = parser.write(tape)
    update_directory(tape, lines=lines)
    if 32 not in tape:
        return parser.write(tape)
    covariances = [line for line in lines if line[70:75] == f"32{_PARAMETERS}"]  # slow to format again
    first = tape[32][_PARAMETERS]["isotope"][1]["range"].get(1)
    # ERRORR counts the spin groups by a field that the library leaves 0.
    if first and first["LRF"] == R_MATRIX:
        line = covariances[3]
        covariances[3] = f"{line[:44]}{first['sr_subsec'][1]['NJSX']:11}{line[55:]}"
    return parser.write(tape | {32: {_PARAMETERS: covariances}})


def _listing(nuclide: Nuclide, levels: Ladder, lrf: int | None) -> Listing:
    """By default in the format that most codes read, if that can hold the nuclide."""
    # This refuses levels that the nuclide cannot have.
    cross_sections(replace(nuclide, limits=None), levels, [1.0], 0)
    formats = [_FORMATS[lrf]] if lrf else list(_FORMATS.values())
    if nuclide.formalism is not Formalism.REICH_MOORE:
        formats = [WaveListing]
    for listing in formats:
        try:
            return listing(nuclide, levels)
        except InputError as error:
            lacking = error
    raise InputError(f"ENDF-6 cannot be written for {nuclide.name or 'the nuclide'}, which has {lacking}")


def _material(evaluation: Evaluation) -> _Material:
    """Isotopes of one element make that element."""
    nuclides = [isotope.ranges[0] for isotope in evaluation.isotopes()]
    weights = [each.abundance for each in nuclides]
    awr = evaluation.awr or np.average(
        [each.awr for each in nuclides], weights=weights if any(weights) else None
    )
    numbers = [isotope_number(each.name) for each in nuclides]
    elements = {number // 1000 * 1000 for number in numbers}
    za = numbers[0] if len(numbers) == 1 else max(elements) * (len(elements) == 1)
    return _Material(float(za or _placeholder_za(awr)), float(awr), material_number(za) or PLACEHOLDER_MAT)


def _placeholder_za(awr: float) -> int:
    """The mass number, with Z = 0."""
    return round(awr * NEUTRON_MASS)


def _blocks(evaluation: Evaluation) -> dict[int, Floats]:
    """The covariance within each range that has one."""
    if evaluation.covariance is None:
        return {}
    layout, blocks = evaluation.layout, {}
    for place in range(len(evaluation.ranges)):
        (levels,) = np.nonzero(evaluation.parameters.nuclide == place)
        own = layout.of_levels(levels)
        if len(own) > MAX_PARAMETERS:
            raise InputError(f"File 32 can be written for {MAX_PARAMETERS:,} parameters, not {len(own):,}")
        if (block := evaluation.covariance[np.ix_(own, own)]).any():
            blocks[place] = block
    return blocks


def _limits(listing: Listing, evaluation: Evaluation) -> Section:
    low, high = listing.nuclide.limits or evaluation.limits
    if not LOWEST < high <= HIGHEST:
        raise InputError(
            f"a resolved range must end between {LOWEST:g} and {HIGHEST:g} eV: give the nuclide `limits`"
        )
    return {
        "EL": max(low, LOWEST),
        "EH": float(high),
        "LRU": RESOLVED,
        "LRF": listing.lrf,
        "NAPS": listing.naps,
    }


def _isotopes(head: Section, evaluation: Evaluation, ranges: dict[int, Section]) -> Section:
    """File 2 or 32, from the sections of the ranges at these places. Every isotope is listed, in one order."""
    isotopes = []
    for places in evaluation.places_of_isotopes():
        nuclide, own = evaluation.ranges[places[0]], [ranges[place] for place in places if place in ranges]
        za = isotope_number(nuclide.name) or _placeholder_za(nuclide.awr)
        isotopes.append(
            {"ZAI": float(za), "ABN": nuclide.abundance, "LFW": 0, "NER": len(own), "range": numbered(own)}
        )
    return head | {"NIS": len(isotopes), "isotope": numbered(isotopes)}


def _summary(
    material: _Material, evaluation: Evaluation, listings: Sequence[Listing], has_covariance: bool
) -> str:
    name = isotope_name(material.za)
    za = f"ZA = {material.za:.0f}" + (f" ({name})" if name else " (a placeholder)")
    mat = f"MAT = {material.mat}" + (" (a placeholder)" if material.mat == PLACEHOLDER_MAT else "")
    formats = ", ".join(sorted({str(listing.lrf) for listing in listings}))
    (low, high), count = evaluation.limits, len(evaluation.parameters)
    levels = "1 level" if count == 1 else f"{count} levels"
    return (
        f"{za}, {mat}; {levels} (LRF = {formats}) for {max(low, LOWEST):g}-{high:g} eV, "
        f"{'with' if has_covariance else 'without'} covariances"
    )


def _general(material: _Material, summary: str, is_fissile: bool) -> Section:
    """File 1."""
    text = (
        f"{summary}. Written by fitgate. The file holds resolved resonances alone: Files 3 and 33 are zero, "
        "and so is every cross section outside the resolved range."
    ) + f" Nu-bar = {_NU_BAR} is a placeholder." * is_fissile
    charge, mass = divmod(int(material.za), 1000)
    symbol = isotope_name(material.za).partition("-")[0]
    labels = {"ZSYMAM": f"{charge:3}-{symbol:2}-{mass or '':3} ", "ALAB": " " * 11, "EDATE": " " * 10}
    labels |= {"AUTH": " " * 33, "REF": " " * 21, "DDATE": " " * 10, "RDATE": " " * 10, "ENDATE": " " * 8}
    kind = [f"{'----':22}MATERIAL {material.mat}", "-----INCIDENT NEUTRON DATA", "------ENDF-6 FORMAT"]
    lines = textwrap.wrap(text, _LINE)
    description = {
        **material.head(1, _DESCRIPTION),
        **labels,
        **dict.fromkeys(["NLIB", "NMOD", "LIS", "LISO", "LREL", "NVER", "LDRV", "NXC"], 0),
        **{"LRP": 1, "LFI": int(is_fissile), "ELIS": 0.0, "STA": 0.0, "NFOR": 6, "TEMP": 0.0},
        **{"AWI": 1.0, "EMAX": HIGHEST, "NSUB": 10, "NWD": 5 + len(lines)},  # incident neutrons
        "HSUB": numbered(line.ljust(_LINE) for line in kind),
        "DESCRIPTION": numbered(line.ljust(_LINE) for line in lines),
    }
    nu_bar = material.head(1, _NEUTRONS_A_FISSION) | {"LNU": 1, "NC": 1, "C": {1: _NU_BAR}}
    return {_DESCRIPTION: description} | ({_NEUTRONS_A_FISSION: nu_bar} if is_fissile else {})


def _backgrounds(material: _Material, q_values: dict[int, float]) -> Section:
    """File 3: zeros from each reaction's threshold up, to which RECONR adds the resonances."""
    sums = {_TOTAL: 0.0}
    if states := [q for mt, q in q_values.items() if mt in _INELASTIC_STATES]:
        sums[_INELASTIC] = max(states)
    sections = {}
    for mt, q in sorted((q_values | sums).items()):
        start = min(max(LOWEST, -q * (material.awr + 1) / material.awr), HIGHEST / 2)
        zeros = {"NBT": [2], "INT": [LINEAR], "E": [start, HIGHEST], "xs": [0.0, 0.0]}
        sections[mt] = material.head(3, mt) | {"QM": q, "QI": q, "LR": 0, "xstable": zeros}
    return sections


def _further_covariances(material: _Material, reactions: Sequence[int]) -> Section:
    """File 33, without which ERRORR stops: nothing is added to File 32, and the total is the sum of the rest."""
    nothing = {"LS": 1, "LB": 5, "NE": 2, "E": numbered([LOWEST, HIGHEST]), "F": {1: {1: 0.0}}}
    total: Section = {"LTY": 0, "E1": LOWEST, "E2": HIGHEST, "NCI": len(reactions)}
    total |= {"C": numbered([1.0] * len(reactions)), "XMT": numbered(map(float, reactions))}
    parts = {_TOTAL: {"NC": 1, "NI": 0, "nc_subsection": {1: total}}}
    parts |= {mt: {"NC": 0, "NI": 1, "ni_subsection": {1: nothing}} for mt in reactions}
    return {
        mt: material.head(33, mt)
        | {"MTL": 0, "NL": 1, "subsection": {1: {"XMF1": 0.0, "XLFS1": 0.0, "MAT1": 0, "MT1": mt} | part}}
        for mt, part in parts.items()
    }
