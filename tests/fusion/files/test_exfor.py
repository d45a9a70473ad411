"""Fusion tables of EXFOR entries."""

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion.files import Conventions, read

E = np.array([50.0, 51.5, 53.0, 54.5, 56.0, 58.0])
S = np.array([0.25, 4.5, 30.0, 110.0, 250.0, 1400.5])
D = np.array([0.05, 0.5, 1.5, 4.0, 5.0, 8.0])
LAB = E * 224 / 208


def entry(reaction, headings, units, *columns, common=""):
    """One subentry of EXFOR. Its rows start at line 14 when there is no COMMON section."""

    def record(cells):
        return "".join("".join(f"{c:<11}" for c in cells[i : i + 6]) + "\n" for i in range(0, len(cells), 6))

    rows = [["" if np.isnan(c) else f"{c:.9g}" for c in row] for row in zip(*columns, strict=True)]
    return (
        "ENTRY            Z0001\nSUBENT        Z0001001\nBIB                  1\nTITLE      A test\nENDBIB\n"
        f"{common}ENDSUBENT\nSUBENT        Z0001002\nBIB                  1\nREACTION  {reaction}\nENDBIB\n"
        f"DATA       {len(headings):11}{len(rows):11}\n{''.join(map(record, [headings, units, *rows]))}"
        "ENDDATA\nENDSUBENT\nENDENTRY\n"
    )


FUSION = " (82-PB-208(8-O-16,FUS),,SIG)"
ENTRY = entry(FUSION, ["EN-CM", "DATA", "ERR-S"], ["MEV", "MB", "MB"], E, S, D)


def reading(path, text, **conventions):
    path.write_text(text, encoding="utf-8", newline="")
    return read(path, Conventions(**conventions))


SAME = {
    "EXFOR": ENTRY,
    "EXFOR exponents": ENTRY.replace("0.25       ", "  2.5 -1   "),
    "EXFOR units": entry(
        FUSION, ["EN", "DATA", "DATA-ERR"], ["MEV/A", "B", "PER-CENT"], LAB / 16, S / 1e3, 100 * D / S
    ),
    "EXFOR pointers and seven fields": entry(
        "1(82-PB-208(8-O-16,F),,SIG)\n          2(82-PB-208(8-O-16,FUS),,SIG,ER)",
        ["EN-CM", "DATA      1", "ERR-S     1", "DATA      2", "ERR-T     2", "+ERR-S    2", "-ERR-S    2"],
        ["MEV", *6 * ["MB"]],
        *(E, 2 * S, 2 * D, S, 3 * D, 1.5 * D, 0.5 * D),
    ),
    "two reactions that are one": ENTRY.replace(
        FUSION, f" ({FUSION[1:]}=\n           (8-O-16(82-PB-208,FUS),,SIG))"
    ),
    "bins of energy": entry(
        FUSION, ["EN-MIN", "EN-MAX", "DATA", "ERR-S"], ["MEV", "MEV", "MB", "MB"], LAB - 0.5, LAB + 0.5, S, D
    ),
    "errors in two units": entry(
        FUSION,
        ["EN-CM", "DATA-CM", "DATA-ERR", "DATA-ERR"],
        ["MEV", "MB", "PER-CENT", "MB"],
        *(E, S, np.where(E < 54, 100 * D / S, np.nan), np.where(E < 54, np.nan, D)),
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_data(path, form):
    (measurement,) = reading(path, SAME[form]).measurements
    np.testing.assert_allclose(
        [measurement.data.energy, measurement.data.cross_section, measurement.data.uncertainty],
        [E, S, D],
        rtol=1e-8,
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ENTRY, {"percent": True}, "states its errors"),
        (ENTRY[: ENTRY.index("ENDDATA")], {}, "line 11: DATA has no ENDDATA"),
        (ENTRY.replace(" 4.5  ", " 4.5.1"), {}, "line 15: '4.5.1' is not a number"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) and "\n" not in value else "",
)
def test_faults_name_the_file_the_line_and_the_cause(path, text, options, message):
    with pytest.raises(InputError, match=f"data.txt.*{message}"):
        reading(path, text, **options)


def test_exfor_takes_a_common_error_but_not_a_systematic_one(path):
    common = "COMMON               1\nERR-T\nPER-CENT\n 10.\nENDCOMMON\n"
    text = entry(FUSION, ["EN-CM", "DATA"], ["MEV", "MB"], E, S, common=common)
    np.testing.assert_allclose(reading(path, text).measurements[0].data.uncertainty, S / 10)
    assert "has no error" in reading(path, text.replace("ERR-T", "ERR-SYS")).faults[0].message


@pytest.mark.parametrize(
    ("name", "index", "csv"),
    [
        ("D0758", 0, "40Ca_40Ca_Montagnoli2012"),
        ("D0759", 0, "40Ca_48Ca_Jiang2010"),
        ("D0760", 0, "48Ca_48Ca_Stefanini2009"),
        ("O1047", 0, "40Ca_90Zr_Timmers1998"),
        ("O1047", 1, "40Ca_96Zr_Timmers1998"),
        ("S0205", 0, "32S_94Zr_Jia2014"),
        ("O1608", 3, "16O_154Sm_Stokstad1980"),
        ("D8109", 0, "16O_48Ca_Stefanini2025"),
    ],
)
def test_real_entries_match_the_tables_made_from_them(reference_data, name, index, csv):
    data = read(reference_data / f"fusion/exfor/{name}.x4", Conventions()).measurements[index].data
    expected = sorted(np.loadtxt(reference_data / f"fusion/{csv}.csv", delimiter=",", skiprows=1).tolist())
    np.testing.assert_allclose(
        np.transpose([data.energy, data.cross_section, data.uncertainty]), expected, rtol=1e-7
    )


@pytest.mark.parametrize(
    ("name", "label"), [("C0821", "C0821003-1"), ("C1771", "C1771006"), ("C2521", "C2521002")]
)
def test_real_entries_with_blank_records_or_data_cm_are_read(reference_data, name, label):
    (measurement,) = read(
        reference_data / f"fusion-atlas/{name}.x4", Conventions(error=5, subentry=label)
    ).measurements
    assert measurement.notes[0].startswith(f"subentry {label}:")


def common(*fields):
    """Of (heading, unit, value)."""
    records = ("".join(f"{cell:<11}" for cell in cells) for cells in zip(*fields, strict=True))
    return "\n".join([f"COMMON     {len(fields):11}", *records, "ENDCOMMON\n"])


def with_common(*fields):
    return entry(
        FUSION, ["EN-CM", "DATA", "ERR-S"], ["MEV", "MB", "PER-CENT"], E, S, 0 * E + 3, common=common(*fields)
    )


@pytest.mark.parametrize(
    "fields",
    [
        [("ERR-SYS", "PER-CENT", 4), ("ERR-1", "PER-CENT", 2)],
        [("ERR-T", "PER-CENT", 5)],
        [("ERR-1", "PER-CENT", 2.4), ("ERR-2", "PER-CENT", 3.2)],
    ],
)
def test_systematic_errors_become_the_normalisation(path, fields):
    data = reading(path, with_common(*fields)).measurements[0].data
    assert data.calibrations[0].normalisation == pytest.approx(0.04)
    np.testing.assert_allclose(data.relative_uncertainty, 0.03)


def test_a_constant_energy_error_is_shared_but_a_digitising_error_is_not(path):
    data = reading(path, with_common(("EN-ERR", "KEV", 200), ("EN-ERR-DIG", "MEV", 0.1))).measurements[0].data
    assert data.calibrations[0].energy_offset == pytest.approx(0.2)
    np.testing.assert_allclose(data.energy_uncertainty, 0.1)


def test_excitation_energies_are_converted_with_the_q_value(path):
    text = entry(FUSION, ["E-EXC-CMP", "DATA", "ERR-S"], ["MEV", "MB", "MB"], E - 46.48, S, D)
    np.testing.assert_allclose(reading(path, text).measurements[0].data.energy, E, atol=0.02)


@pytest.mark.parametrize(("code", "unit"), [(",DA", "MB"), (",SIG,,SFC", "B*MEV"), (",SIG", "ARB-UNITS")])
def test_another_quantity_is_noted_and_no_fault(path, code, unit):
    text = entry(FUSION.replace(",SIG", code), ["EN-CM", "DATA", "ERR-S"], ["MEV", unit, unit], E, S, D)
    found = reading(path, text)
    assert (found.measurements, found.faults) == ([], [])
    assert found.notes == ["not fusion cross sections, and left out: Z0001002"]


@pytest.mark.parametrize("options", [{"frame": "lab", "unit": "b"}, {"lab": (16, 208), "barns": True}])
def test_options_override_what_an_entry_says(path, options):
    text = entry(FUSION, ["EN-CM", "DATA", "ERR-S"], ["MEV", "MB", "MB"], LAB, S / 1e3, D / 1e3)
    (table,) = reading(path, text, **options).measurements
    np.testing.assert_allclose(
        [table.data.energy, table.data.cross_section, table.data.uncertainty], [E, S, D]
    )
    assert "the frame is taken to be lab and not cm, as an option says" in table.notes
