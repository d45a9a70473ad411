"""A quantity's cells as values and absolute errors, in the one unit on which all that is said of it agrees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from .cells import Cell, read_cell, shows_decimal_comma
from .columns import Assignment
from .layout.grid import Grid
from .lines import fault, quoted
from .quantities import Heading, Presence, Quantity, Vocabulary, relations
from .remarks import NOT_ONE_SIGMA
from .statements import Statement
from .units import ABSOLUTE, PERCENT, RELATIVE, factor_in, normalised

LARGEST = 1e100  # so that no unit or relative error can overflow

_PLAIN_NUMBERS = re.compile(r"[-+.0-9eE]*")
_SPOKEN = {PERCENT: "in percent", RELATIVE: "relative", ABSOLUTE: "absolute"}


@dataclass(frozen=True)
class Column:
    """`values` and their absolute 1σ `errors` in the format's own unit, with NaN for what is missing.

    `unit` is the one in the file, and `heading` is empty if there is no header.

    >>> Column(np.array([2e3]), np.array([np.nan]), "keV", Heading.of("E_lab (keV)")).heading.words
    'e lab'
    """

    values: Floats
    errors: Floats
    unit: str
    heading: Heading


class _Numbers(NamedTuple):
    """A column as it is written. `dressed` has the rows whose cells hold more than a number."""

    values: Floats
    dressed: dict[int, Cell]


class _Unit(NamedTuple):
    """With the statement that gave it, unless it is assumed."""

    name: str
    statement: Statement | None = None

    def __str__(self) -> str:
        return _SPOKEN.get(self.name, f"in {self.name}" if self.name else "")


class Measures:
    """Reads the columns of an assignment, and keeps an account of each. `said` is what no heading says."""

    def __init__(
        self, grid: Grid, found: Assignment, vocabulary: Vocabulary, said: Sequence[Statement]
    ) -> None:
        self._grid, self._found, self._vocabulary, self._said = grid, found, vocabulary, said
        self._units: dict[Quantity, _Unit] = {}
        self.accounts: dict[int, str] = {}

    def column(self, quantity: Quantity) -> Column:
        index = self._found.values[quantity]
        heading, numbers = self._found.headings[index], self._numbers(index)
        own = self._in_heading(quantity, heading, False) + self._in_cells(quantity, index, numbers, False)
        unit = self._agreed(quantity, self._about(quantity, own, False), quantity.default_unit)
        self._units[quantity] = unit
        self._refuse_lone_unit(quantity)
        self._account(index, quantity.name, unit)
        values = numbers.values * quantity.units[unit.name]
        excess = values > quantity.ceiling
        is_confirmed = unit.statement and unit.name == quantity.default_unit
        if 2 * excess.sum() > np.isfinite(values).sum() and not is_confirmed:
            self._refuse(excess, index, f"is too large for a {quantity.name}, as most are; state their unit")
        errors = self._errors_in_cells(quantity, index, numbers, values, unit)
        if indices := self._found.errors.get(quantity):
            sides = [self._error_column(quantity, side, values, unit) for side in indices]
            # Of a pair of errors, the lower is often written with a minus sign.
            beside = np.abs(sides).mean(axis=0) if len(sides) == 2 else sides[0]
            cause = f"has an error, and {self._grid.name(indices[0])} has another; keep one"
            self._refuse(~np.isnan(errors) & ~np.isnan(beside), index, cause)
            errors = np.where(np.isnan(beside), errors, beside)
        elif quantity.errors is Presence.REQUIRED and self._grid.rows and np.isnan(errors).all():
            raise self._grid.header_fault(f"no column for the error of the {quantity.name}")
        return Column(values, errors, unit.name, heading)

    def _refuse_lone_unit(self, quantity: Quantity) -> None:
        """In "Gn (meV), Gg" the unit may be meant for both."""
        alike = {other: unit for other, unit in self._units.items() if other.units is quantity.units}
        silent = [other for other, unit in alike.items() if not unit.statement]
        for unit in alike.values():
            if silent and unit.statement and unit.name != quantity.default_unit:
                cause = f"may mean that the {silent[0].name} is {unit} too; give it a unit of its own"
                raise self._objection(unit.statement, cause)

    def _errors_in_cells(
        self, quantity: Quantity, index: int, numbers: _Numbers, values: Floats, unit: _Unit
    ) -> Floats:
        """Those of "12.3 ± 0.4" and "12.3(4)"."""
        cells = {row: cell for row, cell in numbers.dressed.items() if not np.isnan(cell.error)}
        written = _Numbers(np.full(len(values), np.nan), {})
        if cells and not quantity.errors:
            self.accounts[index] += "; the errors in its cells are not used"
        if not (cells and quantity.errors):
            return written.values
        for row, cell in cells.items():
            written.values[row] = cell.error
            if cell.error_unit:
                written.dressed[row] = Cell(cell.error, cell.error_unit)
        heading = self._found.headings[index].error or Heading()
        errors, error_unit = self._absolute(quantity, index, heading, written, values, unit)
        if error_unit.statement and error_unit.name not in (ABSOLUTE, unit.name):
            concise = [row for row, cell in cells.items() if cell.concise]
            if concise:
                raise self._fault(concise[0], index, f"contradicts {error_unit.statement.source}")
        self.accounts[index] += f", with its error ({error_unit})"
        return errors

    def _error_column(self, quantity: Quantity, index: int, values: Floats, unit: _Unit) -> Floats:
        numbers = self._numbers(index)
        for row, cell in numbers.dressed.items():
            if not np.isnan(cell.error):
                raise self._fault(row, index, "is an error with an error")
        errors, error_unit = self._absolute(
            quantity, index, self._found.headings[index], numbers, values, unit
        )
        what = "error" if len(self._found.errors[quantity]) == 1 else "one of two averaged errors"
        self._account(index, f"{what} of the {quantity.name}", error_unit)
        return errors

    def _absolute(
        self, quantity: Quantity, index: int, heading: Heading, numbers: _Numbers, values: Floats, unit: _Unit
    ) -> tuple[Floats, _Unit]:
        """Errors in the format's unit, and the unit that they were in. By default that is their values'."""
        own = self._in_heading(quantity, heading, True) + self._in_cells(quantity, index, numbers, True)
        said = self._about(quantity, own, True)
        if unit.name == PERCENT:
            said = self._points_or_percent(quantity, said)
        error_unit = self._agreed(quantity, said, ABSOLUTE, inherited=unit.name)
        if error_unit.name == PERCENT:
            errors = numbers.values / 100 * np.abs(values)
        elif error_unit.name == RELATIVE:
            errors = numbers.values * np.abs(values)
        elif error_unit.name in (ABSOLUTE, unit.name) or unit.statement:
            errors = numbers.values * quantity.units.get(error_unit.name, quantity.units[unit.name])
        else:
            raise self._grid.header_fault(
                f"the error is {error_unit}, but the {quantity.name} states no unit"
            )
        for row, cell in numbers.dressed.items():
            if cell.unit == PERCENT and unit.name != PERCENT:
                errors[row] = cell.value / 100 * abs(values[row])
        return errors, error_unit

    def _points_or_percent(self, quantity: Quantity, said: list[Statement]) -> list[Statement]:
        """A value of 50% with an error of 2% may be 50 ± 2 or 50 ± 1."""
        units = {statement.unit for statement in said}
        if PERCENT in units and not units & {RELATIVE, ABSOLUTE}:
            cause = f"the {quantity.name} and its error are both in percent"
            raise self._grid.header_fault(f"{cause}; head the error 'relative' or 'absolute'")
        return [statement for statement in said if statement.unit != PERCENT or ABSOLUTE not in units]

    def _about(self, quantity: Quantity, own: list[Statement], of_error: bool) -> list[Statement]:
        return own + [one for one in self._said if one.quantity is quantity and one.of_error == of_error]

    def _in_heading(self, quantity: Quantity, heading: Heading, of_error: bool) -> list[Statement]:
        text, source = normalised(heading.text), f"the heading {quoted(heading.text)}"
        if factor_in(text):
            raise self._grid.header_fault(f"{source} puts a factor on the numbers; give them without it")
        units = list(heading.units)
        if of_error:
            if NOT_ONE_SIGMA.search(text.replace("_", " ")) or re.search(r"(?<!m)\^2|\*\*2", text):
                raise self._grid.header_fault(f"{source} is not of a 1σ error; give standard deviations")
            units += [RELATIVE] if self._vocabulary.is_ratio(heading.words) else relations(heading.words)
        value = self._found.headings[self._found.values[quantity]]
        if unknown := self._vocabulary.left_over(heading.text, quantity, value if of_error else None):
            subject = f"error of the {quantity.name}" if of_error else quantity.name
            cause = f"has {quoted(' '.join(unknown))}, which is not understood"
            raise self._grid.header_fault(
                f"{source} {cause}; if the column is the {subject}, head it so, with its unit"
            )
        return [Statement(quantity, unit, source, of_error) for unit in units]

    def _in_cells(self, quantity: Quantity, index: int, numbers: _Numbers, of_error: bool) -> list[Statement]:
        """A unit that only some cells have may be a footnote, but an error of "3%" is plain anywhere."""
        rows = {cell.unit: row for row, cell in reversed(numbers.dressed.items()) if cell.unit}
        count = sum(bool(cell.unit) for cell in numbers.dressed.values())
        partial = len(rows) > 1 or count < np.isfinite(numbers.values).sum()
        return [
            Statement(
                quantity, unit, self._cell(row, index), of_error, partial=partial, line=self._grid.lines[row]
            )
            for unit, row in rows.items()
            if not (of_error and partial and unit == PERCENT)
        ]

    def _agreed(
        self, quantity: Quantity, said: Sequence[Statement], default: str, inherited: str = ""
    ) -> _Unit:
        """The unit that the statements leave no doubt about. `inherited` is what ABSOLUTE amounts to."""
        unit = self._followed([one for one in said if one.firm and not one.partial]) or _Unit(default)
        # The others decide nothing, but must not point to another unit. A stated one overrules those that are
        # not firm, unless it is RELATIVE, which leaves open whether in percent.
        is_settled = unit.statement and unit.name != RELATIVE
        for statement in said:
            is_in_doubt = statement.partial if statement.firm else not is_settled
            if not is_in_doubt:
                continue
            name = self._declared(statement)
            if not _implies(unit.name, name) and (unit.name, name) != (ABSOLUTE, inherited):
                subject = f"error of the {quantity.name}" if statement.of_error else quantity.name
                advice = " in some rows; use one unit" if statement.partial else "; give its unit in a header"
                raise self._objection(statement, f"may mean that the {subject} is {_Unit(name)}{advice}")
        return unit

    def _followed(self, firm: Sequence[Statement]) -> _Unit | None:
        """The most specific of the units that firm statements give. They must not contradict each other."""
        chosen: Statement | None = None
        unit = ""
        for statement in firm:
            name = self._declared(statement)
            if chosen and _implies(unit, name):
                continue
            if chosen and not _implies(name, unit):
                raise self._objection(statement, f"contradicts {chosen.source}")
            chosen, unit = statement, name
        return _Unit(unit, chosen) if chosen else None

    def _declared(self, statement: Statement) -> str:
        quantity = statement.quantity
        if statement.of_error and statement.unit in (PERCENT, RELATIVE, ABSOLUTE):
            return statement.unit
        if (name := quantity.unit(statement.unit)) is None:
            choice = ", ".join(unit or "no unit" for unit in quantity.units)
            cause = f"gives the unit {statement.unit}, where the {quantity.name} takes: {choice}"
            raise self._objection(statement, cause)
        return name

    def _numbers(self, index: int) -> _Numbers:
        cells = self._grid.cells(index)
        plain = None if self._decimal_comma else _plain_numbers(cells)
        numbers = self._cell_by_cell(index, cells) if plain is None else _Numbers(plain, {})
        self._refuse(np.abs(numbers.values) > LARGEST, index, "is too large")
        return numbers

    def _cell_by_cell(self, index: int, cells: Sequence[str]) -> _Numbers:
        numbers = _Numbers(np.empty(len(cells)), {})
        for row, text in enumerate(cells):
            try:
                cell = read_cell(text, self._decimal_comma)
            except ValueError as error:
                raise self._fault(row, index, str(error)) from None
            numbers.values[row] = cell.value
            if cell.unit or not np.isnan(cell.error):
                numbers.dressed[row] = cell
        return numbers

    @cached_property
    def _decimal_comma(self) -> bool:
        """Any column can settle what the commas in those that are read mean."""
        has_commas = any("," in "".join(self._grid.cells(index)) for index in self._found.used)
        return has_commas and shows_decimal_comma(cell for row in self._grid.rows for cell in row)

    def _account(self, index: int, what: str, unit: _Unit) -> None:
        parts = [f"{what} by its position" if index in self._found.by_position else what]
        if unit.name:
            parts.append(f"{unit}, from {unit.statement.source}" if unit.statement else f"taken to be {unit}")
        self.accounts[index] = ", ".join(parts).removesuffix(
            f", from the heading {quoted(self._grid.headings[index])}"
        )

    def _cell(self, row: int, index: int) -> str:
        return f"{quoted(self._grid.rows[row][index])} in {self._grid.name(index)}"

    def _refuse(self, rows: NDArray[np.bool_], index: int, cause: str) -> None:
        if rows.any():
            raise self._fault(int(rows.argmax()), index, cause)

    def _fault(self, row: int, index: int, cause: str) -> InputError:
        return fault(self._grid.path, self._grid.lines[row], f"{self._cell(row, index)} {cause}")

    def _objection(self, statement: Statement, cause: str) -> InputError:
        line = statement.line or self._grid.header_line or self._grid.lines[0]
        return fault(self._grid.path, line, f"{statement.source} {cause}")


def _implies(unit: str, other: str) -> bool:
    """An error in percent is relative, and one in any other unit is absolute."""
    return other in (unit, RELATIVE if unit in (PERCENT, RELATIVE) else ABSOLUTE)


def _plain_numbers(cells: Sequence[str]) -> Floats | None:
    """The usual column, twenty times as fast as cell by cell."""
    if not _PLAIN_NUMBERS.fullmatch("".join(cells)):
        return None
    try:
        return np.array([float(cell) for cell in cells])
    except ValueError:
        return None
