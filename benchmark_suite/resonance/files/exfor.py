"""Neutron transmissions, yields and cross sections in EXFOR entries."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.physics.theory.doppler import BOLTZMANN
from benchmark_suite.tables.exfor import Subentry, read_subentries

from .parsing import naming

MAX_LISTED = 12  # subentries in a message

# A reaction's process and its parameter, by the kind of measurement. Anything that modifies them is another quantity.
_QUANTITIES = {
    "transmission": ("TOT", "TRN"),
    "total": ("TOT", "SIG"),
    "capture": ("G", "RYL"),
    "fission": ("F", "RYL"),
    "elastic-cross-section": ("EL", "SIG"),
    "capture-cross-section": ("G", "SIG"),
    "fission-cross-section": ("F", "SIG"),
    "absorption-cross-section": ("ABS", "SIG"),
}
_PRODUCT = r"(\d+-[A-Z]+-\d+)?"  # with a suffix it would be one isomer, and so a part of the reaction
_ENERGY = {"EV": 1.0, "MILLI-EV": 1e-3, "KEV": 1e3, "MEV": 1e6}
_BARNS = {"B": 1.0, "MB": 1e-3, "MICRO-B": 1e-6, "KB": 1e3}
_KELVIN = {"K": 1.0, "DEG-K": 1.0} | {unit: size / BOLTZMANN for unit, size in _ENERGY.items()}
_ICE_POINT = 273.15  # K
_PLAIN = {"NO-DIM": 1.0}
_PERCENT = "PER-CENT"
_TOTALS = ["ERR-T", "DATA-ERR"]
# As in "(ERR-2,,,F)": a partial error that is uncorrelated, or fully correlated, from point to point.
_CORRELATION = re.compile(r"\((ERR-\d+),[^,()]*,[^,()]*,([UF])\)")


@dataclass(frozen=True)
class ExforPoints:
    """A reaction's rows in the file's order, with NaN for a blank.

    `systematic` has a column for each fully correlated error. The thickness is in atoms/b, and the temperature in K.
    """

    name: str
    lines: list[int]
    energy: Floats
    value: Floats
    statistical: Floats
    systematic: Floats
    thickness: float | None
    temperature: float | None
    notes: list[str]


def read_exfor_points(path: Path, text: str, kind: str, wanted: str | None) -> ExforPoints:
    """`wanted` is the end of a subentry's number, with any pointer after a dot. None takes the only one of the kind."""
    process, parameter = _QUANTITIES[kind]
    code = re.compile(rf"\([^()]+\(N,{process}\){_PRODUCT},,{parameter}(/TMP)?(,,(,EXP)?)?\)")
    reactions = {
        f"{subentry.number}.{pointer}".rstrip("."): _Reaction(subentry, pointer)
        for subentry in read_subentries(path, text)
        for pointer in subentry.reactions
        if subentry.lines
    }
    fitting = [name for name, each in reactions.items() if code.fullmatch(each.code)]
    ending = re.compile(rf"\w*{re.escape((wanted or '').upper().rjust(3 * bool(wanted), '0'))}(\.\w)?")
    named = [name for name in reactions if ending.fullmatch(name)]
    chosen = [name for name in named if name in fitting]
    listed = ", ".join(fitting[:MAX_LISTED]) or "none"
    if len(fitting) > MAX_LISTED:
        listed += ", ..."
    if wanted and named and not chosen:
        raise InputError(
            f"{path}: {named[0]} is {reactions[named[0]].code}, which is no {kind}; those that are: {listed}"
        )
    if len(chosen) != 1:
        problem = f"no subentry {wanted}" if wanted and not chosen else "`subentry` must choose one"
        raise InputError(
            f"{path}: {problem}; those that hold a {kind}, (N,{process}),,{parameter}, are: {listed}"
        )
    with naming(f"{path}, subentry {chosen[0]}"):
        return reactions[chosen[0]].points(chosen[0], _BARNS if parameter == "SIG" else _PLAIN)


@dataclass(frozen=True)
class _Reaction:
    subentry: Subentry
    pointer: str

    @property
    def code(self) -> str:
        return self.subentry.reactions[self.pointer]

    def points(self, name: str, units: Mapping[str, float]) -> ExforPoints:
        energy, value = self._energy(), self._column("DATA", units)
        if value is None:
            raise InputError("it has no column DATA")
        statistical, systematic, account = self._errors(value, units)
        thickness, temperature = self._constant("THICKNESS", {"ATOMS/B": 1.0}), self._temperature()
        notes = [f"subentry {name}: {self.code}, with {account}"]
        if "(SPSDD" in self.subentry.text("STATUS", self.pointer):
            notes.append(f"subentry {name}: its entry marks it as superseded")
        stated = [
            f"{number:g} {unit}" for number, unit in ((thickness, "atoms/b"), (temperature, "K")) if number
        ]
        if stated:
            notes.append(
                f"subentry {name}: its {' and '.join(stated)} hold unless the description says otherwise"
            )
        return ExforPoints(
            name, self.subentry.lines, energy, value, statistical, systematic, thickness, temperature, notes
        )

    def _temperature(self) -> float | None:
        celsius = self._constant("TEMP", {"DEG-C": 1.0})
        return self._constant("TEMP", _KELVIN) if celsius is None else celsius + _ICE_POINT

    def _energy(self) -> Floats:
        if (energy := self._column("EN", _ENERGY)) is not None:
            return energy
        low, high = self._column("EN-MIN", _ENERGY), self._column("EN-MAX", _ENERGY)
        if low is None or high is None:
            raise InputError("it has neither EN, nor EN-MIN and EN-MAX")
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(4 / (low**-0.5 + high**-0.5) ** 2)  # the middle of a channel of time of flight

    def _errors(self, value: Floats, units: Mapping[str, float]) -> tuple[Floats, Floats, str]:
        """Correlations are used only where the entry classes every part of the error."""
        headings = dict.fromkeys(
            each.heading for each in self.subentry.fields if each.pointer in ("", self.pointer)
        )
        classes = {"ERR-S": "U", "ERR-SYS": "F"} | dict(
            _CORRELATION.findall(self.subentry.text("ERR-ANALYS", self.pointer))
        )
        parts = [each for each in headings if re.fullmatch(r"ERR-(S|SYS|\d+)", each)]
        if "ERR-SYS" in parts and "ERR-S" in parts and not set(parts) <= set(classes):
            parts = ["ERR-S", "ERR-SYS"]  # of which the numbered ones are the details
        elif len(parts) > 2 and "ERR-SYS" in parts:
            parts.remove("ERR-SYS")

        def columns(names: list[str]) -> Floats:
            return np.reshape(
                [self._column(name, units, value) for name in names], (len(names), len(value))
            ).T

        independent, correlated = ([each for each in parts if classes.get(each) == code] for code in "UF")
        if independent and correlated and len(independent + correlated) == len(parts):
            account = f"{' and '.join(independent)} as independent errors, and {' and '.join(correlated)} as correlated"
            return np.linalg.norm(columns(independent), axis=1), np.nan_to_num(columns(correlated)), account
        total = [each for each in _TOTALS if each in headings][:1] or parts
        if not total:
            raise InputError("it has no uncertainties (ERR-T, DATA-ERR, ERR-S or ERR-1, ERR-2, ...)")
        return (
            np.linalg.norm(columns(total), axis=1),
            columns([]),
            f"{' and '.join(total)} as independent errors",
        )

    def _column(self, heading: str, units: Mapping[str, float], whole: Floats | None = None) -> Floats | None:
        """A row's first field under the heading that is not blank. A percentage is one of `whole`."""
        column = None
        for field in self.subentry.fields_of(self.pointer, heading):
            if field.unit == _PERCENT and whole is not None:
                values = field.values * whole / 100
            elif field.unit in units:
                values = field.values * units[field.unit]
            else:
                raise InputError(f"{heading} is in {field.unit}, where one of {', '.join(units)} is needed")
            column = values if column is None else np.where(np.isnan(column), values, column)
        return column

    def _constant(self, heading: str, units: Mapping[str, float]) -> float | None:
        """None also where its unit is another, since the description can give it."""
        for field in self.subentry.fields_of(self.pointer, heading):
            if field.unit in units and np.isfinite(field.values).all():
                if np.ptp(field.values):
                    raise InputError(f"its rows differ in {heading}, so they are not one measurement")
                return float(field.values[0] * units[field.unit])
        return None
