"""Names, masses, spins and natural abundances of isotopes, from the `periodictable` library."""

import re
from fractions import Fraction
from typing import Any

import periodictable

from benchmark_suite.core.errors import InputError

NEUTRON_MASS = 1.008664916  # in atomic mass units

# By Z, the mass number that has MAT = 100 Z + 25 in the libraries, for elements without a stable isotope.
_FIRST_MASS = {
    43: 99,
    61: 139,
    84: 206,
    88: 223,
    89: 225,
    90: 227,
    91: 229,
    92: 234,
    93: 230,
    94: 235,
    95: 235,
}
_FIRST_MASS |= {96: 240, 97: 240, 98: 240}

_NAME = re.compile(r"([a-z]{1,2})(?:[-_ ]?(\d{1,3})(m\d?)?)?|(\d{1,3})[-_ ]?([a-z]{1,2})", re.IGNORECASE)


def isotope_name(za: float) -> str:
    """ "Ta-181" for 73181, "Hf" for 72000, and "" for a number that is no nuclide's."""
    charge, mass = divmod(round(za), 1000) if 0 < za < 1e6 else (0, 0)
    symbol = next((element.symbol for element in periodictable.elements if element.number == charge > 0), "")
    return f"{symbol}-{mass}" if symbol and mass else symbol


def isotope_number(name: str) -> int:
    """The inverse of `isotope_name`, for a name in any form. It is 0 for one that is no nuclide's."""
    symbol, _, mass = standard_name(name).partition("-")
    return 1000 * periodictable.elements.symbol(symbol).number + int(mass or 0) if symbol else 0


def material_number(za: int) -> int:
    """ENDF-6's MAT, which counts in threes from 25 for an element's lightest stable isotope; or else 0."""
    charge, mass = divmod(za, 1000)
    if not 0 < charge < 99:
        return 0
    stable = (each.isotope for each in periodictable.elements[charge] if each.abundance)
    within = 25 + 3 * (mass - (_FIRST_MASS.get(charge) or min(stable, default=0)))
    return 100 * charge + within * bool(mass) if 0 < within < 100 or not mass else 0


def standard_name(name: str) -> str:
    """ "Hf-177" from that, "hf177" or "177Hf"; an element's symbol from its own; or "" if it is neither."""
    if not (match := _NAME.fullmatch(name.strip())):
        return ""
    symbol, mass = (match[1] or match[5]).capitalize(), match[2] or match[4]
    if symbol not in (element.symbol for element in periodictable.elements):
        return ""
    return f"{symbol}-{int(mass)}" if mass else symbol


def natural_isotopes(name: str) -> dict[str, float]:
    """The share of each isotope in the natural element of this standard name. An isotope is all itself."""
    if "-" in name:
        return {name: 1.0}
    shares = {f"{name}-{each.isotope}": each.abundance / 100 for each in _entry(name) if each.abundance}
    if not shares:
        raise InputError(f"{name} has no natural abundances: name its isotopes")
    return shares


def formula_atoms(formula: str) -> dict[str, float]:
    """The atoms in a chemical formula such as "HfO2" or "U[235]O2", or in one nuclide's name, by standard name."""
    if "-" in formula and (name := standard_name(formula)):
        return {name: 1.0}
    try:
        atoms = periodictable.formula(formula).atoms
    except Exception:  # its parser raises several kinds
        atoms = {}
    if not atoms:
        raise InputError(f"the composition {formula!r} is no chemical formula, such as HfO2")
    return {
        isotope_name(1000 * atom.number + getattr(atom, "isotope", 0)): count for atom, count in atoms.items()
    }


def mass_ratio(name: str) -> float:
    """The mass of an isotope, or the mean of an element's, in neutron masses."""
    return float(_entry(name).mass / NEUTRON_MASS)


def ground_state_spin(name: str) -> float | None:
    """Where it is tabulated. A whole element, which can only stand for a smooth scatterer, has 0."""
    entry = _entry(name)
    if "-" not in name or not (entry.number % 2 or entry.isotope % 2):
        return 0.0
    _ = entry.neutron  # which loads the spins
    spin = re.search(r"\d+(/2)?", getattr(entry, "nuclear_spin", None) or "")
    return float(Fraction(spin[0])) if spin else None


def _entry(name: str) -> Any:
    symbol, _, mass = name.partition("-")
    element = periodictable.elements.symbol(symbol)
    if mass and int(mass) not in element.isotopes:
        raise InputError(f"there is no isotope {name}")
    return element[int(mass)] if mass else element
