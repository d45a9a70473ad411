"""SAMMY's commands: those that change the curve, those that do not, and a refusal for any other."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from benchmark_suite.resonance.physics.nuclide import Formalism

from .cards import Card
from .data import DataFormat

SIGNIFICANT = 20  # characters of a command that SAMMY reads


class Collisions(Enum):
    """Which collisions in the sample a capture or fission measurement counts."""

    THIN = auto()  # none shields another
    FIRST = auto()
    ALL = auto()


@dataclass
class Commands:
    """What a case's commands ask for. `notes` say where that is met otherwise than in SAMMY."""

    formalism: Formalism = Formalism.REICH_MOORE
    data_format: DataFormat = DataFormat.ORIGINAL
    broadening: bool = True
    low_energy_broadening: bool = True
    shift_tail: bool = True
    true_total: bool = False
    collisions: Collisions = Collisions.THIN
    infinite_slab: bool = False
    per_thickness: bool | None = None  # whether a yield is divided by it
    particle_pairs: bool = False
    endf_range: bool = False
    ten_percent: bool = False
    off_diagonal: bool = False
    # The commands that ask for the high-energy approximation to Doppler broadening, and for a reconstruction.
    gaussian_doppler: Card | None = None
    reconstruct: Card | None = None
    notes: list[str] = field(default_factory=list)


# Each command, with its synonyms after a bar. SAMMY reads the first twenty characters.
_SETTINGS: dict[str, dict[str, Any]] = {
    "REICH-MOORE FORMALISM|MORE ACCURATE REICH-MOORE|XCT|ORIGINAL REICH-MOORE|CRO": {
        "formalism": Formalism.REICH_MOORE
    },
    "MULTILEVEL BREIT-WIGNER|MLBW FORMALISM IS WANTED|MLBW": {"formalism": Formalism.MULTI_LEVEL},
    "SINGLE LEVEL BREIT-WIGNER|SLBW FORMALISM IS WANTED|SLBW": {"formalism": Formalism.SINGLE_LEVEL},
    "DATA ARE IN ORIGINAL": {"data_format": DataFormat.ORIGINAL},
    "DATA FORMAT IS ONE POINT|USE CSISRS FORMAT FOR DATA|CSISRS": {"data_format": DataFormat.CSISRS},
    "USE TWENTY SIGNIFICANT|TWENTY": {"data_format": DataFormat.TWENTY},
    "BROADENING IS WANTED": {"broadening": True},
    "BROADENING IS NOT WANTED": {"broadening": False},
    "NO LOW-ENERGY BROADENING": {"low_energy_broadening": False},
    "SHIFT ENERGY FOR EXPONENTIAL": {"shift_tail": True},
    "DO NOT SHIFT ENERGY FOR|DO NOT SHIFT ENERGY": {"shift_tail": False},
    "USE TRUE TOTAL CROSS SECTION": {"true_total": True},
    "DO NOT INCLUDE SELF-SHIELDING|NO SELF-SHIELDING AND": {"collisions": Collisions.THIN},
    "USE SELF SHIELDING ONLY|SELF SHIELD|INCLUDE ONLY SELF SHIELDING": {"collisions": Collisions.FIRST},
    "INCLUDE DOUBLE SCATTERING|USE MULTIPLE SCATTERING|DOUBLE|MULTIPLE": {"collisions": Collisions.ALL},
    "INFINITE SLAB|NO FINITE-SIZE CORRECTIONS": {"infinite_slab": True},
    "FINITE SLAB|FINITE SIZE CORRECTIONS": {"infinite_slab": False},
    "NORMALIZE AS CROSS SECTION|CROSS SECTION": {"per_thickness": True},
    "NORMALIZE AS YIELD RATHER|NORMALIZE AS YIELD|YIELD": {"per_thickness": False},
    "KEY-WORD PARTICLE-PAIR": {"particle_pairs": True},
    "USE ENERGY RANGE FROM ENDF": {"endf_range": True},
    "USE TEN PERCENT DATA|ADD TEN PERCENT DATA": {"ten_percent": True},
    "DATA HAS OFF-DIAGONAL": {"off_diagonal": True},
}
_GAUSSIAN_DOPPLER = "HIGH ENERGY GAUSSIAN|USE MULTI-STYLE DOPPLER|HEGA"
_RECONSTRUCT = "RECONSTRUCT CROSS SECTION"
_NOTES = {
    f"{_RECONSTRUCT}|ARTIFICIAL ENERGY GRID|UNIFORM ENERGY GRID|UNIFORM VELOCITY GRID|UNIFORM TIME GRID": (
        "SAMMY would choose energies of its own; here the curve is at those of the data"
    ),
    f"{_GAUSSIAN_DOPPLER}|USE LEAL-HWANG DOPPLER": "the exact free-gas kernel stands in for this approximation to it",
    "DATA COVARIANCE FILE|FREE FORMAT DATA COVARIANCE|USER SUPPLIED IMPLICIT|USER IDC|IMPLICIT DATA COVARIANCE|IDC"
    "|ADD CONSTANT TERM TO|ADD CONSTANT TO DATA|USE DEFAULT FOR CONSTANT|PUP COVARIANCE IS IN": (
        "not followed, so χ² has the data file's own uncertainties; the curve is the same"
    ),
}
_REMEMBERED = {_GAUSSIAN_DOPPLER: "gaussian_doppler", _RECONSTRUCT: "reconstruct"}
_HARMLESS = re.compile(
    "|".join(
        [
            # Printing, plots and output files
            r"(DO NOT )?(PRINT|GENERATE|CREATE|WRITE|PUT|PLOT|SUPPRESS|USE SHORT FORMAT|INCLUDE THEORETICAL)\b.*",
            r"(RPI )?DEBUG.*|[KM]?EV( ?=.*)?|CHI SQUARED IS .*|(ODF|PLOT) FILE IS WANTED.*|MAKE (PLOT|NEW) FILE.*",
            r"ENDF|ENDF/B-VI FILE 2 IS .*|AUTOMATIC NDF FILE.*|NDF FILE IS IN .*|FILE 33?\b.*|PREPARE LEGENDRE.*",
            r"PUBLISH|YW|SUMMED STRENGTH.*|CROSS SECTION COVARI.*|COMPARE EXPERIMENT.*|DROP SMALL VALUES.*",
            # The solver, and its priors
            r"(DO NOT )?(SOLVE BAYES|DIVIDE DATA)\b.*|NPV|IPQ|MPW|USE \(...\) INVERSION.*|LET SAMMY CHOOSE.*",
            r"TAKE BABY STEPS.*|(USE )?REMEMBER(ED)? ORIG.*|USE LEAST SQUARES .*|USE POLAR COORDINATE.*",
            r"FLAG ALL RESONANCE.*|RELEVANT PARAMETERS.*|NUMERICAL DERIVATIVE.*|DO NOT TEST FOR EIGE.*",
            r"IGNORE( INPUT BINARY.*)?|ENERGY UNCERTAINTIES.*|RETROACTIVE.*|(READ )?COMPACT CO.*",
            r"((MODIFY )?[PU]|PARAMETER|ENDF) COVARIANCE.*|INITIAL DIAGONAL .*|PERMIT (NON POSITIVE|ZERO UNCERT).*",
            r"(INITIAL|FINAL) UNCERTAINTY.*|E-DEPENDENT (INITIAL|UNCERT).*",
            # Defaults, and what the files show
            r"FGM|USE FREE GAS .*|DATA COVARIANCE IS D.*|DO NOT ADD CONSTANT.*|DO NOT USE S-WAVE CU.*",
            r"LAB COULOMB EXCITATI.*|USE NEW SPIN GROUP.*|QUANTUM NUMBERS ARE.*|INPUT IS ENDF.*",
            # How closely SAMMY computes
            r"USE NO CUTOFFS? FOR.*|USE (LINEAR|QUADRATIC) INTERP.*|USE ALTERNATIVE COUL.*",
            r"USE (ENDF VALUES|199[59] ENDF-102|OLDER VALUES|SAMMY-K1) .*",
        ]
    )
)


def read_commands(cards: Iterable[Card]) -> Commands:
    """A later command overrides an earlier one. Comments follow a # or stand between two lines of hyphens."""
    commands, in_comment = Commands(), False
    for card in cards:
        text = card.text.strip().upper()
        if text.startswith("-----"):
            in_comment = not in_comment
        elif in_comment or text.startswith("#"):
            continue
        elif settings := _look_up(_SETTINGS, text):
            vars(commands).update(settings)
        elif note := _look_up(_NOTES, text):
            commands.notes.append(f"{card.path.name}, {text}: {note}")
            if remembered := _look_up(_REMEMBERED, text):
                setattr(commands, remembered, card)
        elif not _HARMLESS.fullmatch(text):
            raise card.refusal(f"the command {text!r}")
    if commands.reconstruct and commands.broadening:
        raise commands.reconstruct.refusal("RECONSTRUCT without BROADENING IS NOT WANTED")
    return commands


def _look_up(table: dict[str, Any], text: str) -> Any:
    start = text[:SIGNIFICANT].rstrip()
    for synonyms, meaning in table.items():
        if any(start == command[:SIGNIFICANT].rstrip() for command in synonyms.split("|")):
            return meaning
    return None
