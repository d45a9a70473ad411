"""The ways to write a number and its error."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.tables.cells import fortran_float, read_cell


@pytest.mark.parametrize(
    ("text", "value", "error"),
    [
        ("2.5D-01", 0.25, None),
        ("1.44000-2", 0.0144, None),
        ("-.5+101", -0.5e101, None),
        ("−1.5 × 10⁻²", -0.015, None),
        ("1.5x10^3", 1500, None),
        ("1,400.5", 1400.5, None),
        ("12.3 ± 0.4", 12.3, 0.4),
        ("12.3+/-0.4", 12.3, 0.4),
        ("12.3+-4", 12.3, 4),
        ("(1.23 ± 0.04)e-3", 1.23e-3, 4e-5),
        ("12.3(4)", 12.3, 0.4),
        ("0.0621 (10)", 0.0621, 0.001),
        ("562(10)", 562, 10),
        ("12.3(1.4)", 12.3, 1.4),
        ("1.23(4)E-3", 1.23e-3, 4e-5),
        ("1.23e-3(4)", 1.23e-3, 4e-5),
    ],
)
def test_a_cell_gives_its_value_and_error(text, value, error):
    cell = read_cell(text)
    assert (cell.value, None if math.isnan(cell.error) else cell.error) == (value, error)


@pytest.mark.parametrize(
    "text",
    ["56.5-57", "56-57", "1_000", "1.2.3", "3O", "12.3(4)(5)", "12.3+0.4-0.3", "(1.5)", "1.5-", "1e999"],
)
def test_what_only_resembles_a_number_is_refused(text):
    with pytest.raises(ValueError, match=r"not a number|mark|too large"):
        read_cell(text)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_reads_back_exactly(value):
    assert read_cell(repr(value)).value == fortran_float(f" {value!r} ") == value
    assert read_cell(repr(value).replace(".", ","), decimal_comma=True).value == value


@pytest.mark.parametrize("field", ["nan", "inf", "1_0", "1.0 2", "", "1e999", "٣"])
def test_a_fixed_field_holds_a_finite_fortran_number(field):
    with pytest.raises(ValueError, match="is not a number"):
        fortran_float(field)
