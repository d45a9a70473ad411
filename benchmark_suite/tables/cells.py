"""The number in a cell, with the error and the unit that may stand beside it."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from .units import SYMBOL, symbol

PLUS_MINUS = r"(?:±|\+/?[-−])"
UNIT = rf"(?:{SYMBOL}(?:/\w+)?|%)"

_DIGITS = r"(?:\d+(?:[.,]\d{3})*(?:\.\d*|,\d+)?|[.,]\d+)"
_EXPONENT = r"(?:[eEdD][-+]?\d{1,4}| ?[x×*·] ?10(?:\^[-+]?|[-+])\d{1,3})"
# Fortran may leave out the E. One digit before the point tells 1.50-2 from a range such as 56.5-57.
_NUMBER = rf"[-+]?(?:\d?[.,]\d+[-+]\d{{1,3}}|{_DIGITS}{_EXPONENT}?)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"±? ?(?P<value>{_NUMBER})(?: ?(?P<unit>{UNIT}))?"
        rf"(?: ?± ?(?P<error>{_NUMBER})(?: ?(?P<error_unit>{UNIT}))?)?",
        rf"\((?P<value>[-+]?{_DIGITS}) ?± ?(?P<error>{_DIGITS})\)(?P<power>{_EXPONENT})?(?: ?(?P<unit>{UNIT}))?",
        rf"(?P<value>[-+]?{_DIGITS}) ?\((?P<last>{_DIGITS})\)(?P<power>{_EXPONENT})?(?: ?(?P<unit>{UNIT}))?",
        rf"(?P<value>[-+]?{_DIGITS})(?P<power>{_EXPONENT}) ?\((?P<last>\d+)\)(?: ?(?P<unit>{UNIT}))?",
    )
]
_USUAL = re.compile(r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d{1,3})?")  # a shortcut past the forms above
_PARTS = re.compile(r"([-+]?[\d.,]+)(?:[eEdD]| ?[x×*·] ?10\^?)?([-+]?\d+)?")
_MISSING = re.compile(
    r"|[-–—]+|\.\.\.|…|\*{3,}|n/?a|null|none|masked|[-+]?(nan|inf|infinity)|#n/a|#[a-z/0]+[!?]", re.IGNORECASE
)
_MARKS = re.compile(r"^[<>≤≥~≈*†‡(\[]{1,2} ?|(?: ?[*†‡§?]{1,3}| ?\^\w\)?| ?[(\[]?[a-z][)\]]?|[)\]])$")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_PLAIN = str.maketrans("−–⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "---+0123456789")
_FORTRAN = re.compile(r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)) *(?:[eEdD] *([-+]?)|([-+])) *([0-9]{1,3})")


class Cell(NamedTuple):
    """A missing number is NaN. `concise` marks the notation 12.3(4), whose error is always absolute."""

    value: float
    unit: str = ""
    error: float = math.nan
    error_unit: str = ""
    concise: bool = False


def is_missing(text: str) -> bool:
    """Empty, or what people, spreadsheets and programs write for no value."""
    return bool(_MISSING.fullmatch(text))


def is_number(text: str) -> bool:
    return bool(_USUAL.fullmatch(text) or _match(text))


def is_meant_as_number(text: str) -> bool:
    """Also with a footnote or a "<", so that such a row cannot pass for a remark."""
    return is_number(text) or is_number(_MARKS.sub("", _plain(text)))


def has_error(text: str) -> bool:
    match = None if _USUAL.fullmatch(text) else _match(text)
    return match is not None and any(match.groupdict().get(part) for part in ("error", "last"))


def shows_decimal_comma(cells: Iterable[str]) -> bool:
    """Whether any number has a comma that cannot separate thousands."""
    return any(
        digits.rfind(",") > digits.rfind(".") and not _MAYBE_THOUSANDS.fullmatch(digits)
        for cell in cells
        if "," in cell and is_number(cell)
        for digits in re.findall(_DIGITS, _plain(cell))
    )


def read_cell(text: str, decimal_comma: bool = False) -> Cell:
    """A ValueError completes a sentence about the cell.

    >>> read_cell("1.23(4)e2")[::2]
    (123.0, 4.0, True)
    """
    if is_missing(text):
        return Cell(math.nan)
    if not (match := _match(text)):
        raise ValueError(_why_not_a_number(text))
    parts = match.groupdict("")
    power = _split("1" + parts.get("power", ""), decimal_comma)[1]
    digits, exponent = _split(parts["value"], decimal_comma)
    error = math.nan
    if written := parts.get("error") or parts.get("last"):
        error_digits, error_exponent = _split(written, decimal_comma)
        if parts.get("last") and "." not in error_digits:
            error_exponent = -len(digits.partition(".")[2])
        error = _finite(error_digits, error_exponent + power)
    unit, error_unit = symbol(parts["unit"]), symbol(parts.get("error_unit", ""))
    if not unit and error_unit != "%":  # in "12 ± 3 mb" it is the unit of both
        unit, error_unit = error_unit, ""
    return Cell(_finite(digits, exponent + power), unit, error, error_unit, "last" in parts)


def fortran_float(field: str) -> float:
    """A finite number in a fixed field, whose exponent may have a D or no letter, and blanks around its sign.

    >>> fortran_float(" 2.5 -1 ")
    0.25
    """
    try:
        value = float(field) if field.isascii() and "_" not in field else math.nan
    except ValueError:
        match = _FORTRAN.fullmatch(field.strip())
        value = float("{}e{}{}{}".format(*match.groups(""))) if match else math.nan
    if not math.isfinite(value):
        raise ValueError(f"{field.strip()[:40]!r} is not a number")
    return value


def _plain(text: str) -> str:
    if not text.isascii():
        text = re.sub(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3}(?!\d))", "", text)
        text = re.sub(r"[⁻⁺]?[⁰¹²³⁴-⁹]+", r"^\g<0>", text).translate(_PLAIN)
    return re.sub(PLUS_MINUS, "±", " ".join(text.split()))


def _match(text: str) -> re.Match[str] | None:
    if not re.search(r"\d", text):
        return None
    plain = _plain(text)
    return next((match for form in _FORMS if (match := form.fullmatch(plain))), None)


def _split(number: str, decimal_comma: bool) -> tuple[str, int]:
    """The digits, with a decimal point, and the power of ten."""
    match = _PARTS.fullmatch(number)
    assert match, "every form of a number has these parts"
    digits, (point, group) = match[1], ",." if decimal_comma else ".,"
    grouped = re.fullmatch(rf"[-+]?\d{{1,3}}(?:[{group}]\d{{3}})+[{point}]\d*", digits)
    if (group in digits and not grouped) or digits.count(point) > 1:
        raise ValueError("is ambiguous: write numbers with a decimal point and no thousands separator")
    return digits.replace(group, "").replace(point, "."), int(match[2] or 0)


def _finite(digits: str, exponent: int) -> float:
    if not math.isfinite(value := float(f"{digits}e{exponent}")):
        raise ValueError("is too large")
    return value


def _why_not_a_number(text: str) -> str:
    if not is_meant_as_number(text):
        return "is not a number"
    if text.startswith(tuple("<>≤≥")):
        return "is a limit, not a value; remove the row"
    return "carries a mark or a footnote, whose meaning is unknown; remove the mark, or the row"
