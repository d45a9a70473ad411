"""Separators, headers, notes and second tables: a layout that works for one format works for all."""

import pytest

from benchmark_suite import InputError

NAMES = {"fusion": ("sigma", "Cross section"), "points": ("T", "Transmission")}


@pytest.fixture(params=NAMES)
def measured(request, formats):
    """A format, and a function that writes a template with its own names for $S and $Name."""
    table, (symbol, name) = formats[request.param], NAMES[request.param]
    return table, lambda template: table.text(template.replace("$S", symbol).replace("$Name", name))


@pytest.mark.parametrize(
    "template",
    [
        "{E} {V} {D}",
        "  {E}\t{V}   {D} ",
        "{E}, {V}, {D},",
        ",{E},{V},{D}",
        "6\n{E} {V} {D}",
        "x,y,z\n{E},{V},{D}",
        "a,b,c\n{E},{V},{D}",
        "sep=;\nE;$S;error\n{E};{V};{D}\n;;\n;;",
        '"d$S","E","$S"\n"{D}","{E}","{V}"',
        ",d$S,E,$S\n{N},{D},{E},{V}",
        "E,$S,\n{E},{V},{D}",
        "$S\tE\td$S\n{V}\t\t{E}\t\t{D}",
        "| $S | E | Δ$S |\n|---|---|--:|\n| {V} | {E} | {D} |",
        "```csv\n$S,E,error\n{V},{E},{D}\n```",
        "# $S, E, error\n{V} {E} {D}",
        "#$S E error\n# 1 2 3\n{V},{E},{D}",
        "% columns: $S E error\n{V} {E} {D}",
        "# column 1: $Name\n# column 2: energy\n# column 3: relative error\n{V} {E} {R}",
        "! 1: $Name, 2: energy, 3: error (%)\n{V} {E} {P}",
        "$Name  Beam-on time  Energy  Relative error\n{V} {N} {E} {R}",
        "$Name Energy Relative error\n{V} {E} {R}",
        "Relative error (%) $Name Energy\n{P} {V} {E}",
        "Energy $Name $Name error\n{E} {V} {D}",
        "$Name  Energy  Error\n=====  ====  ====\n{V} {E} {D}",
        "Energy,$Name,Error\n,,%\n{E},{V},{P}",
        "Energy,$Name,Relative\n,,error\n{E},{V},{R}",
        ",,Relative\nEnergy,$Name,error\n{E},{V},{R}",
        "Details,Values,\nE,$S,error\n{E},{V},{D}",
        "E     error             $S\n      %\n{E:6}{P:18}{V}",
        "error,E,$S\n%,,\n{P},{E},{V}",
        "E $S error\n- - (%)\n{E} {V} {P}",
        "E,$S\n{E},{V} ± {D}",
        "E,$S,error\n{E},{V} +/- {D},",
        "E,$S,,error\n{E},{V},±,{D}",
        "E,$S,error\n{E},{V},±{D}",
        "{E} {V} +- {D}",
        "{E} ± 0.1  {V}±{D}",
        "$S E\n{V} +/- {D} {E}",
        "$S error E\n{V} ± {D} {E}",
        "E $S error (%)\n{E} {V} ± {P}",
        "$S ± error (%)  E\n{V} ± {P} {E}",
        "E,$S\n{E},{V} ± {P}%",
        "E $S error\n{E} {V} {P} %",
        "E,$S,d$S/$S\n{E},{V},{R}",
        "E,$S,%\n{E},{V},{P}",
        "E,$S,error (68%)\n{E},{V},{D}",
        "E,$S,1σ\n{E},{V},{D}",
        "E,$S,err+,err-\n{E},{V},{Up},-{Down}",
        "E,$S,syst,stat\n{E},{V},{Up},{D}",
        "E,$S,total error,systematic error\n{E},{V},{D},{Down}",
        "E,dE,$S,d$S\n{E},0.1,{V},{D}",
        "E,error,$S,error\n{E},0.1,{V},{D}",
        "E,$S,error,counts,counts error\n{E},{V},{D},100,10",
        "E,$S_fit,$S,error,ln($S)\n{E},1,{V},{D},2",
        "E,$S,error,Remarks\n{E},{V},{D},checked twice in 2019",
        "E $S error remark\n{E} {V} {D} thin target, run {N}",
        "E $S error remark\n{E} {V} {D}",
        "E $S error\n{E} {V} {D} ok",
        'E,$S,"error\n(%)",note\n{E},{V},{P},ok',
        'E,$S,error,note\n{E},{V},{D},"',
        "id,E,$S,error\nR1{N},{E},{V},{D}",
        "# $S E error\n" + "# a long log\n" * 200 + "{V} {E} {D}",
        "# 50,0.25,0.05\n{E},{V},{D}",
        "target,E,$S,error\n208Pb,{E},{V},{D}",
        "{E},{V},{D},good",
        "{E} {V} {D} # run {N}",
        "{E} {V} {D}\nStatistical errors only\nPhys. Rev. C 60, 044608 (1999)\n2024-01-05 12:30",
        "{E},{V},{D}\n\nSource: Morton, Berriman, Dasgupta",
        "1999 ANU data\nRun 12 2024\n$S E error\n{V} {E} {D}",
    ],
)
def test_a_layout_gives_the_numbers_of_the_clean_table(measured, template):
    table, text = measured
    table.assert_read_rightly(text(template))


@pytest.mark.parametrize(
    "between", ["", ",,", "# the target was changed", "# 52,0.1,0.01", "E,$S,error", "My run\nE,$S,error"]
)
def test_gaps_comments_and_page_headers_between_rows_are_harmless(measured, between):
    table, text = measured
    clean = text("My run\nE,$S,error\n{E},{V},{D}")
    table.assert_read_rightly(
        clean.replace("\n54.5", "\n" + text(between + "\n{E}").split("50\n")[0] + "54.5")
    )


def test_decimal_commas_and_windows_line_ends(measured):
    table, text = measured
    for template in "E;$S;error\n{E};{V};{D}", "{E} {V} {D}", "E\t$S\n{E}\t{V} ± {D}":
        table.assert_read_rightly("\ufeff" + text(template).replace(".", ",").replace("\n", "\r\n"))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{E} {N} {V} {D}", "line 1: 4 columns without a header"),
        ("E,$S,$S 2,error\n{E},{V},{V},{D}", r"line 1: cannot tell whether column 2 .* or column 3"),
        ("E,$S,error,error 2\n{E},{V},{D},{D}", "line 1: cannot tell .* the error of"),
        ("E,ln($S),error\n{E},{V},{D}", r"line 1: no column for .* 'ln\("),
        ("E,$S x 1000,error\n{E},{V},{D}", "line 1: .* puts a factor"),
        ("E,$S,error (10⁻³)\n{E},{V},{D}", "line 1: .* puts a factor"),
        ("E,$S (arb. units),error\n{E},{V},{D}", "line 1: .* gives the unit arb"),
        ("E (ns),$S,error\n{E},{V},{D}", "line 1: .* gives the unit ns"),
        ("E_MeV,$S,error\nkeV,,\n{E},{V},{D}", "line 1: .* contradicts"),
        ("E,$S,error (2σ)\n{E},{V},{D}", "line 1: .* not of a 1σ error"),
        ("E,$S,error (95% CL)\n{E},{V},{D}", "line 1: .* not of a 1σ error"),
        ("E,$S,variance\n{E},{V},{D}", "error"),
        ("E,$S,error\n{E},{V} ± {D},{D}", "line 2: .* has an error, and column 3 .* has another"),
        ("E,$S\n{E},{V} ± {D} ± {D}", "line 2: no rows of numbers, but '50,"),
        ("E,$S,error\n{E},{V},{D}\n60*,0.5,0.1", r"line 8: '60\*' .* footnote"),
        ("E,$S,error\n{E},{V},{D}\n60,0.5²,0.1", "line 8: .* footnote"),
        ("E,$S,error\n{E},{V},{D}\n60*,0.5(1)", "line 8: .* footnote"),
        ("E,$S,error\n49,<0.1,0.1\n{E},{V},{D}", "line 2: '<0.1' .* is a limit"),
        ("E,$S,error,note\n49,0.1,0.1,upper limit\n{E},{V},{D},", "line 2: 'upper limit' marks a limit"),
        ("49 0.1 0.1 # upper limit\n{E} {V} {D}", "line 1: 'upper limit' marks a limit"),
        ("E,$S,error,note\n49,0.1,0.1,*\n{E},{V},{D},\n* upper limit", "line 9: .* some values are limits"),
        ("E,$S,error,use\n49,0.1,0.1,0\n{E},{V},{D},1", r"line 2: column 4 \(use\) sets this row apart"),
        ("E,$S,error\n{E},{V},{D}\n60", "line 8: "),
        ("E $S error\n{E} {V} {D}\n60 0.5", "line 8: 2 values where the table has 3"),
        ("E,$S,error\n{E},{V},{D}\n60,0,5,0,1", "line 8: 5 values where the table has 3"),
        ("E,$S,error\n{E},{V},{D}\nTotal,1,2", "line 8: 'Total' in column 1"),
        ("E,$S,error\n{E},{V},{D}\na,b,c", "line 8: 'a' in column 1"),
        ("E,$S,error\nabc,def,ghi\n{E},{V},{D}", "line 2: 'abc' in column 1"),
        ("E,$S,error\n#N/A,0.1,0.1\n{E},{V},{D}", "line 2: no value in column 1"),
        ("E,$S\n,0.1 ± 0.1\n{E},{V} ± {D}", "line 2: no value in column 1"),
        ("E,$S\nabout 49,0.1 ± 0.1\n{E},{V} ± {D}", "line 2: 'about 49' in column 1"),
        ("E,$S,error\n{E},{V},{D}\n60 0.5 0.1", "line 8: "),
        ("about 49,0.1,0.1\n{E},{V},{D}", "line 1: 'about 49' in column 1"),
        ("49,,\n{E},{V},{D}", "line 1: no value in column 2"),
        ('E,$S,error\n{E},{V},{D}\n60,"1,400",1', "line 8: '1,400' .* is ambiguous"),
        ("E,$S,error\n{E},{V},{D}\nSecond run\n60,0.5,0.1", "line 8: 'Second run' stands between rows"),
        ("E,$S,error\n{E},{V},{D}\n# thick\nE,$S,error\n60,0.5,0.1", "line 8: a second table starts"),
        ("# E $S error\n{E} {V} {D}\n# $S E error\n0.5 60 0.1", "line 8: .* starts a second table"),
        ("# 16O+154Sm\n{E} {V} {D}\n# 16O+186W\n60 0.5 0.1", "line 8: '16O.186W' starts a second table"),
        ("Ta-181,{E},{V},{D}\nAu-197,60,0.5,0.1", "line 7: 'Au-197' starts a second table"),
        (
            "sample,E,$S,error\nthin,{E},{V},{D}\nthick,60,0.5,0.1",
            "line 8: .* changes from 'thin' to 'thick'",
        ),
        ("# $Name  Energy  Error  Remainder  Extra\n{V} {E} {D}", "line 1: the header .* cannot be matched"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_line(measured, template, message):
    table, text = measured
    with pytest.raises(InputError, match=f"data.txt.*{message}"):
        table.read(text(template))


@pytest.mark.parametrize(
    "template",
    [
        "{E} {L} {J} {N} {G}",
        "J;L;Gg (meV);Gn (meV);E (keV)\n{J};{L};{mG};{mN};{kE}",
        "E_r,l,Spin,Γγ [meV],Γn [meV],total width,2gΓn\n{E},{L},{J},{mG},{mN},1,2",
        "Neutron energy (eV) l J Capture width (meV) Neutron width (meV)\n{E} {L} {J} {mG} {mN}",
        "Energy l J Capture width Neutron width\n{E} {L} {J} {G} {N}",
        "E        l  J    Gamma_g  Gamma_n\n(keV)            (meV)    (meV)\n{kE:9}{L:3}{J:5}{mG:9}{mN}",
        "E    l J   Capture  Neutron\n           width    width\neV         meV      meV\n{E:5}{L:2}{J:4}{mG:9}{mN}",
        "ENERGY_KEV,L,J,NEUTRON_WIDTH_MEV,CAPTURE_WIDTH_MEV\n{kE},{L},{J},{mN},{mG}",
        "# widths in meV\nE,l,J,Gn,Gg\n{E},{L},{J},{mN},{mG}",
        "# energies in keV, neutron widths in meV, capture widths in eV\n{kE} {L} {J} {mN} {G}",
        "E,dE,l,J,Gn,dGn,Gg,dGg\n{E},0.1,{L},{J},{N},0.001,{G},0.002",
        "E l J Gn Gg\n{E} ± 0.1 {L} {J} {N} ± 0.001 {G} ± 0.002",
        "# Formalism : Reich-Moore\n# Emax (RRR) [keV]: 2.0\n# Scattering radius [fm]: 9.69\n{E},{L},{J},{N},{G}",
    ],
)
def test_a_ladder_is_read_by_its_names_and_units(formats, template):
    formats["ladder"].assert_read_rightly(formats["ladder"].text(template))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("E,l,Gn,Gg\n{E},{L},{N},{G}", "line 1: no column for J"),
        ("E,l,J,2gGn,Gg\n{E},{L},{J},{N},{G}", "line 1: no column for neutron width"),
        ("E,l,J,reduced neutron width,Gg\n{E},{L},{J},{N},{G}", "line 1: no column for neutron width"),
        ("E,l,J,Gamma,Gg\n{E},{L},{J},{N},{G}", "line 1: no column for neutron width"),
        ("# 2gΓn in meV\n{E},{L},{J},{N},{G}", "line 1: .* other than the neutron width"),
        ("# units: meV\n{E},{L},{J},{N},{G}", "line 1: .* may mean that the energy is in meV"),
        ("# Hf-177\n{E},{L},{J},{N},{G}\n# Hf-178\n7.8,0,0.5,0.05,0.05", "line 5: .* a second table"),
    ],
)
def test_a_ladder_that_may_hold_something_else_is_refused(formats, template, message):
    with pytest.raises(InputError, match=message):
        formats["ladder"].read(formats["ladder"].text(template))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("E,sigma,error\n", "no rows of numbers"),
        ("1,1,1\n" * 2001, "limit of 2,000 rows"),
        ("1,1,1\n" * 200_000, "limit of 2,000 rows"),
        ("1," * 300 + "\n", "limit of 250 columns"),
        ("1" * 30_000, "line 1: longer than the limit of 20,000 characters"),
        ("\n" * 1_000_000 + "1,1,1", "limit of 1,000,000 lines"),
    ],
    ids=lambda value: value[:30],
)
def test_a_table_without_rows_or_past_a_limit_is_refused(formats, text, message):
    with pytest.raises(InputError, match=message):
        formats["fusion"].read(text)


def test_a_huge_file_is_refused_unread(formats):
    table = formats["fusion"]
    with table.path.open("wb") as file:
        file.truncate(144_000_000)  # sparse, and no text if it were read
    with pytest.raises(InputError, match="larger than the limit of 20 MB for a table of up to 2,000 rows"):
        table.reader(table.path)
