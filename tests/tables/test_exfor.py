"""EXFOR's records, by position."""

import re
from pathlib import Path

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.tables.exfor import read_subentries

ENTRY = """\
ENTRY            Z0001   20260101
SUBENT        Z0001001   20260101
BIB                  1          1
STATUS     (TABLE) From the author
ENDBIB               1
COMMON               1          3
THICKNESS
ATOMS/B
 1.757-2
ENDCOMMON            3
ENDSUBENT            8
SUBENT        Z0001002   20260101
BIB                  2          4
REACTION  1(79-AU-197(N,TOT),,TRN) Free text (in brackets)
          2((79-AU-197(N,G)79-AU-198,,RYL)/
           (79-AU-197(N,TOT),,TRN))
STATUS    2(SPSDD,Z0002002)
ENDBIB               4
NOCOMMON             0          0
DATA                 7          2                                 Z000100200009
EN         DATA      1ERR-S     1DATA      2ERR-S     2TOF-MIN    Z000100200010
FLAG
EV         NO-DIM     NO-DIM     NO-DIM     PER-CENT   NSEC
NO-DIM
4.9000000001.234567890-1.00000-02            5.        1.5 E+3

 6.         .5
1.
ENDDATA              8
ENDSUBENT           17
ENDENTRY             2
"""


def subentries(text):
    return list(read_subentries(Path("entry.x4"), text))


def test_fields_are_cut_by_position_and_blank_records_count():
    _, table = subentries(ENTRY)
    assert (table.number, table.lines) == ("Z0001002", [25, 27])
    assert [field[:3] for field in table.fields[:3]] == [
        ("THICKNESS", "", "ATOMS/B"),
        ("EN", "", "EV"),
        ("DATA", "1", "NO-DIM"),
    ]
    nan = np.nan
    rows = [[0.01757, 4.9, 1.23456789, -0.01, nan, 5, 1500, nan], [0.01757, 6, 0.5, nan, nan, nan, nan, 1]]
    np.testing.assert_array_equal(np.transpose([field.values for field in table.fields]), rows)


def test_pointers_tie_information_and_fields_to_a_reaction():
    _, table = subentries(ENTRY)
    assert table.reactions == {
        "1": "(79-AU-197(N,TOT),,TRN)",
        "2": "((79-AU-197(N,G)79-AU-198,,RYL)/(79-AU-197(N,TOT),,TRN))",
    }
    assert table.text("STATUS", "1") == "(TABLE) FROM THE AUTHOR"
    assert table.text("STATUS", "2") == "(TABLE) FROM THE AUTHOR\n(SPSDD,Z0002002)"
    assert [field.unit for pointer in "12" for field in table.fields_of(pointer, "ERR-S")] == [
        "NO-DIM",
        "PER-CENT",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("E+3\n\n", "E+3\n", "line 20: DATA: its 7 records .* blank records count too"),
        (" 6.         .5\n1.\n", "", "line 20: DATA has 1 rows where it should have 2"),
        (" 1.757-2\n", " 1.757-2\n 2.\n", "line 6: COMMON has 2 rows"),
        ("THICKNESS\n", "THICKNESS  TEMP\n", "line 7: more headings than the 1"),
        ("\n1.\n", "\n1.x\n", "line 28: '1.x' is not a number"),
        ("ENDSUBENT            8\n", "", "line 2: subentry Z0001001 has no ENDSUBENT"),
        ("ENDDATA ", "END ", "line 20: DATA has no ENDDATA"),
        ("SUBENT        Z0001002", "SUBNET        Z0001002", "line 13: BIB outside a subentry"),
    ],
)
def test_a_table_that_is_not_whole_is_refused(old, new, message):
    with pytest.raises(InputError, match=f"entry.x4, {message}"):
        subentries(ENTRY.replace(old, new))


@pytest.mark.parametrize("folder", ["neutron-exfor", "fusion-atlas", "fusion/exfor"])
def test_every_real_entry_has_the_rows_that_it_announces(reference_data, folder):
    paths = sorted((reference_data / folder).glob("*.x4"))
    assert len(paths) >= 6
    for path in paths:
        text = path.read_text()
        announced = [int(rows) for rows in re.findall(r"^DATA {15,}\d+ +(\d+)", text, re.MULTILINE)]
        assert [len(table.lines) for table in read_subentries(path, text) if table.lines] == announced
