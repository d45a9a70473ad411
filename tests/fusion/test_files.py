"""Tables and EXFOR entries as users have them, and outside programs' answers."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark_suite import InputError
from benchmark_suite.fusion import BarrierEstimate
from benchmark_suite.fusion.domain import DOMAIN
from benchmark_suite.fusion.files import Conventions, read
from benchmark_suite.fusion.files.exchange import write_estimate
from benchmark_suite.tables.table import read_table

E = np.array([50.0, 51.5, 53.0, 54.5, 56.0, 58.0])
S = np.array([0.25, 4.5, 30.0, 110.0, 250.0, 1400.5])
D = np.array([0.05, 0.5, 1.5, 4.0, 5.0, 8.0])
LAB = E * 224 / 208


def table(header, *columns, separator=","):
    rows = zip(*(columns or (E, S, D)), strict=True)
    return "\n".join([header, *(separator.join(f"{cell:.12g}" for cell in row) for row in rows), ""])


CLEAN = table("E_cm_MeV,sigma_mb,dsigma_mb")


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


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "data.txt"


def reading(path, text, **conventions):
    path.write_text(text, encoding="utf-8", newline="")
    return read(path, Conventions(**conventions))


SAME = {
    "no header": table("", separator="  "),
    "semicolons and decimal commas": table("E;sigma;error", separator=";").replace(".", ","),
    "tabs, a title and Windows": "\ufeffMy run, 2024\r\n\r\n"
    + CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "commented header": table("# E (MeV)  σ (b)  Δσ (%)", E, S / 1e3, 100 * D / S, separator=" "),
    "units on their own row": table("Energy,Cross section,Uncertainty\nkeV,µb,mb", 1e3 * E, 1e3 * S, D),
    "rows reversed": table("x,y,z", E[::-1], S[::-1], D[::-1]),
    "columns shuffled": table("dE,err,Elab,XS [barns],Ecm", 0 * E, D / 1e3, LAB, S / 1e3, E),
    "upper case": CLEAN.upper(),
    "laboratory, with the system in the title": table("16O + 208Pb\nE_lab,sigma,dsigma", LAB, S, D),
    "per nucleon": table("¹⁶O+²⁰⁸Pb\nE (MeV/u),sigma,rel. error", LAB / 16, S, D / S),
    "a fraction": table("E,sigma,dsigma/sigma", E, S, D / S),
    "two-sided errors": table("E,sigma,err+,err-", E, S, 1.5 * D, -0.5 * D),
    "statistical and systematic": table("E,sigma,syst,stat", E, S, 0.1 * S, D),
    "empty rows and a note": CLEAN.replace("\n53", "\n,,\n\n53") + "Source: logbook\n",
    "thousands": CLEAN.replace("1400.5", '"1,400.5"'),
    "Fortran exponents": CLEAN.replace("0.25,", "2.5D-01,"),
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
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_data(path, form):
    (measurement,) = reading(path, SAME[form]).measurements
    np.testing.assert_allclose(list(vars(measurement.data).values()), [E, S, D], rtol=1e-8)


def test_options_say_what_a_bare_table_does_not(path):
    text = table("", LAB, S / 1e3, 100 * D / S).replace(",20\n", ",\n")
    data = reading(path, text, lab=(16, 208), barns=True, percent=True, error=20).measurements[0].data
    np.testing.assert_allclose(list(vars(data).values()), [E, S, D])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace(",30,", ",0,"), {}, "line 4: the cross section is not positive"),
        (CLEAN.replace(",30,", ",3O,"), {}, "line 4: '3O' in column 2 .* is not a number"),
        (CLEAN.replace("\n50,", "\n#N/A,"), {}, "line 2: no value in column 1"),
        (CLEAN.replace(",1.5\n", ",\n"), {}, "line 4: the cross section has no error; give one with --error"),
        (CLEAN.replace(",1.5\n", ",-1\n"), {}, "line 4: the error is not positive"),
        (CLEAN.replace(",1.5\n", ",1,5\n"), {}, "line 4: 4 values where the table has 3"),
        (CLEAN + "a,b,c\n", {}, "line 8: 'a' in column 1"),
        (CLEAN.replace("1400.5", '"1,400"'), {}, "line 7: '1,400' .* is ambiguous"),
        (table("", E[:4], S[:4], D[:4]), {}, "lines 2-5: too few points"),
        (table("", E, 0 * E, S, D), {}, "4 columns without a header"),
        (table("E,sigma,D_mb_per_MeV"), {}, "has no error"),
        (table("E,sigma,delta_E"), {}, "has no error"),
        (table("E,sigma,counts"), {}, "has no error"),
        (table("Elab,sigma,error"), {}, "give --lab"),
        (table("# cross sections in barns"), {}, "give --barns"),
        (table("# beam energy, yield"), {}, "give --lab"),
        (CLEAN, {"lab": (16, 208)}, "--lab contradicts"),
        (CLEAN, {"barns": True}, "--barns contradicts"),
        ("1,1,1\n" * 2001, {}, "limit of 2,000 rows"),
        ("", {}, "no rows of numbers"),
        (ENTRY, {"barns": True}, "states its frame and units"),
        (ENTRY[: ENTRY.index("ENDDATA")], {}, "line 11: DATA has no ENDDATA"),
        (ENTRY.replace("4.5  ", "4.5.1"), {}, "line 15: '4.5.1' is not a number"),
        (ENTRY.replace(",SIG", ",DA"), {}, "not fusion cross sections, and left out: Z0001002"),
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
    assert "has no error" in reading(path, text.replace("ERR-T", "ERR-SYS")).faults[0]


@settings(max_examples=400)
@given(st.sampled_from(list(SAME.values())), st.data())
def test_damaged_files_are_read_or_refused_but_never_crash(path, text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(text)))
        damage = data.draw(st.text('019.,;-+eE#"() \t\r\nDAT²٣', max_size=6))
        text = text[:start] + damage + text[start + data.draw(st.integers(0, 30)) :]
    with suppress(InputError):
        found = reading(path, text)
        assert found.measurements or found.faults


@given(
    st.lists(st.tuples(*2 * [st.floats(allow_nan=False, allow_infinity=False)]), min_size=1, max_size=5),
    st.sampled_from([",", ", ", ";", "\t", "   ", "|"]),
)
def test_any_numbers_survive_any_separator(path, rows, separator):
    path.write_text("\n".join(separator.join(map(str, row)) for row in [("a", "b"), *rows]))
    found = read_table(path)
    assert found.header == ("a", "b")
    assert list(zip(found.column(0), found.column(1), strict=True)) == rows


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
    np.testing.assert_allclose(np.transpose(list(vars(data).values())), expected, rtol=1e-7)


def test_a_case_and_its_answer_survive_the_files(path):
    case = DOMAIN.studies[-1].case(1, 0)
    exported = read(DOMAIN.write_case(case.data, path.parent), Conventions()).measurements[0].data
    np.testing.assert_array_equal(list(vars(exported).values()), list(vars(case.data).values()))
    rng = np.random.default_rng(0)
    estimate = BarrierEstimate(
        case.truth.distribution + rng.normal(0, 30, exported.grid.shape) + rng.normal(0, 30, (999, 1))
    )
    write_estimate(path, exported, estimate)
    direct, returned = (DOMAIN.score(case, e) for e in (estimate, DOMAIN.read_estimate(path, exported)))
    for metric in ("barrier_error", "coverage_68", "coverage_95"):
        assert returned[metric] == pytest.approx(direct[metric], rel=1e-5)
    assert returned["coverage_50"] == pytest.approx(direct["coverage_50"], abs=0.05)


def test_an_answer_may_be_a_bare_median_but_must_span_the_data(path):
    data = reading(path, CLEAN).measurements[0].data
    path.write_text("58 16\n50 0\n")
    estimate = DOMAIN.read_estimate(path, data)
    assert not estimate.has_bands
    np.testing.assert_allclose(estimate.median, 2 * (data.grid - 50), atol=1e-5)
    for text, message in (
        ("50 0\n57 1", "span 50-57 MeV"),
        ("50 1 0 2 -1 3\n58 1 2 0 -1 3", "line 2: .* not nested"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            DOMAIN.read_estimate(path, data)
