"""A table that is understood only in part is refused, with its line and the cause."""

import pytest

from benchmark_suite import InputError

ROWS = {"fusion": "{E},{V},{D}", "points": "{E},{V},{D}", "ladder": "{E},{L},{J},{N},{G}"}
HEADERS = {"fusion": "E,sigma,error", "points": "E,T,dT", "ladder": "E,l,J,Gn,Gg"}


def cases(**texts):
    return [(name, text) for name in texts for text in texts[name]]


def assert_refused(table, template, message):
    with pytest.raises(InputError, match=f"data.txt, {message}"):
        table.read(table.text(template))


@pytest.mark.parametrize(
    ("name", "header", "word"),
    [
        ("fusion", "E,sigmaBarn,errBarn", "barn"),
        ("fusion", "E,sigmabarn,error", "sigmabarn"),
        ("fusion", "E,sigma (bn),error", "bn"),
        ("fusion", "E,logsigma,error", "logsigma"),
        ("fusion", "E,sigma_reduced,error", "reduced"),
        ("fusion", "E,sigma,perc_error", "perc"),
        ("fusion", "E,sigma,err(pc)", "pc"),
        ("fusion", "E,sigma,rerr", "r"),
        ("fusion", "E,sigma,ferr", "f"),
        ("fusion", "E,sigma,err2", "2"),
        ("fusion", "Ex,sigma,error", "ex"),
        ("fusion", "Ex (MeV),sigma,error", "ex"),
        ("fusion", "E_exc,sigma,error", "exc"),
        ("fusion", "E_inc,sigma,error", "inc"),
        ("fusion", "E_proj,sigma,error", "proj"),
        ("points", "E,absorption,err", "absorption"),
        ("points", "E,1-T,err", "1"),
        ("points", "E,T,errrel", "errrel"),
        ("points", "E,T,w", "w"),
        ("ladder", "E,l,J,gamma_n^2,Gg", "2"),
        ("ladder", "E,l,J,gn2,gg2", "2"),
        ("ladder", "E,l,J,Gn_red,Gg", "red"),
    ],
)
def test_a_word_left_over_in_a_heading_is_refused(formats, name, header, word):
    assert_refused(
        formats[name], f"{header}\n{ROWS[name]}", f"line 1: the heading .* has '{word}', which is not"
    )


@pytest.mark.parametrize(
    ("name", "header"),
    cases(
        points=["E_cm,T,dT", "Ecm (eV),T,dT", "# centre-of-mass energies\nE,T,dT", "# frame: CM\nE,T,dT"],
        ladder=["E_c.m.,l,J,Gn,Gg", "# energies are given in the center of mass\nE,l,J,Gn,Gg"],
    ),
)
def test_a_neutrons_energy_in_the_centre_of_mass_is_refused(formats, name, header):
    assert_refused(formats[name], f"{header}\n{ROWS[name]}", "line 1: .*(convert it|in the laboratory)")


@pytest.mark.parametrize(
    "template",
    [
        "E_lab,E_cm,T,dT\n{E},{kE},{V},{D}",
        "E,T (3 cm),err (3 cm)\n{E},{V},{D}",
        "# a 2 cm system, converted from cm energies\nE,T,dT\n{E},{V},{D}",
        "A,B,C\n{E},{V},{D}",
    ],
)
def test_other_frames_lengths_and_column_letters_are_harmless(formats, template):
    formats["points"].assert_read_rightly(formats["points"].text(template))


@pytest.mark.parametrize(("name", "header"), cases(points=["E,A,err"], fusion=["E,D,error"]))
def test_a_letter_beside_names_is_a_symbol_and_not_a_place(formats, name, header):
    assert_refused(formats[name], f"{header}\n{ROWS[name]}", "line 1: no column for")


@pytest.mark.parametrize("header", ["E,l,J,Gn,Gg\n", ""])
def test_widths_that_can_only_be_in_mev_need_their_unit(formats, header):
    assert_refused(formats["ladder"], header + "{E},{L},{J},{mN},{mG}", r"line \d: .*state their unit")


def test_a_large_capture_width_in_a_stated_unit_is_read(formats):
    ladder = formats["ladder"]
    assert ladder.read(ladder.text("E,l,J,Gn (eV),Gg (eV)\n{E},{L},{J},{mN},{mG}"))[4, 0] == 60


def test_the_energy_of_a_nuclide_is_not_that_of_the_centre_of_mass(formats):
    assert_refused(formats["fusion"], "E(16O),sigma,error\n{E},{V},{D}", "line 1: no column for energy")


@pytest.mark.parametrize(
    ("name", "header"),
    cases(
        fusion=[
            "E_c.m. [MeV],sigma_fus [mb],dsigma_fus [mb]",
            "Ecm,sigma_ER,sigma_ER_err",
            "Ecm,sigma_f,dsigma_f",
            "Ecm,sigfus,dsigfus",
            "Centre-of-mass energy (MeV),Measured fusion cross section (mb),Statistical uncertainty (mb)",
            "E,sigma (16O+208Pb),error (1σ)",
            "E,sigma 208Pb,error (68% CL)",
            "E,xsec,xsec_err",
            "energy,crosssection,stddev",
            "EN-CM,DATA,ERR-S",
            "Energie,sigma_exp,Fehler",
            "V1,V2,V3",
            "x,y,yerr",
        ],
        points=[
            "E,exp,exp_unc",
            "Neutron energy (eV),Transmission (3 mm),Standard deviation",
            "En,T_Ta181,Uncertainty (k=1)",
            "E,T1,dT1",
            "E,T run 2,stderr",
            "E,T,sigma_T",
            "E,T,u(T)",
        ],
        ladder=["E0,l,J,Gn,Gg", "E_res,L,Spin J,Gamma_n,Gamma_gamma", "E,l,J,Gn (eV),Gg"],
    ),
)
def test_harmless_words_and_labels_in_a_heading_pass(formats, name, header):
    formats[name].assert_read_rightly(formats[name].text(f"{header}\n{ROWS[name]}"))


@pytest.mark.parametrize(
    ("name", "remark", "cause"),
    [
        ("fusion", "sigma in bn", "gives the unit bn"),
        ("fusion", "16O+208Pb; cross sections [mkb]", "gives the unit mkb"),
        ("points", "errors in pc", "gives the unit pc"),
        ("fusion", "multiply sigma by 1000", "puts a factor"),
        ("fusion", "divide by 2.5 to get mb", "puts a factor"),
        ("fusion", "scale factor = 1000", "puts a factor"),
        ("points", "Ta-181, scale: 1e-3", "puts a factor"),
        ("fusion", "norm = 1e-3", "puts a factor"),
        ("fusion", "95% confidence", "not 1σ"),
        ("points", "errors are 90% confidence intervals", "not 1σ"),
        ("fusion", "expanded uncertainty, k=2", "not 1σ"),
        ("points", "uncertainties (k = 2)", "not 1σ"),
        ("points", "coverage factor 2", "not 1σ"),
        ("ladder", "neutron widths are 2g Gn", "other than the neutron width"),
        ("ladder", "Gn = gΓn in eV", "other than the neutron width"),
        ("ladder", "neutron widths are reduced", "other than the neutron width"),
        ("ladder", "neutron widths in meV", "the capture width is in meV too"),
    ],
)
def test_a_remark_that_changes_the_meaning_is_refused(formats, name, remark, cause):
    assert_refused(formats[name], f"# {remark}\n{HEADERS[name]}\n{ROWS[name]}", f"line 1: .*{cause}")


@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize(
    "remark",
    [
        "scale factor = 1.0",
        "normalisation uncertainty 0.03",
        "normalization: 3%",
        "Debye-Waller factor 0.8",
        "S factor = 12",
        "plotted on a log scale in Fig. 2",
        "spline order k=3",
        "errors added in quadrature",
        "transmission in air",
        "cross sections in Ref. 3",
        "limits on the dipole moment at 95% confidence",
        "dE/E = 0.1%",
        "energies are from time of flight",
        "neutron widths are not reduced",
        "a) 75 MeV was measured twice",
    ],
)
def test_a_remark_that_only_resembles_one_is_harmless(formats, name, remark):
    for template in "# {0}\n{1}\n{2}", "{1}\n{2}\n{0}":
        text = template.format(remark, HEADERS[name].replace(",", " "), ROWS[name].replace(",", " "))
        formats[name].assert_read_rightly(formats[name].text(text))


@pytest.mark.parametrize(
    ("name", "template"),
    cases(
        fusion=[
            "# error = dsigma/sigma\nE,sigma,error\n{E},{V},{R}",
            "# cross sections are not in mb but in b\nE,sigma,error\n{E},{kV},{kD}",
            "E,sigma,error,S factor,normalisation error\n{E},{V},{D},{N},0.1",
        ],
        points=["# errors: dT/T\nE,T,error\n{E},{V},{R}", "E,T (%),error\n{E},{VP},{DP}"],
    ),
)
def test_what_is_understood_in_full_is_honoured(formats, name, template):
    formats[name].assert_read_rightly(formats[name].text(template))


@pytest.mark.parametrize("heading", ["exponent", "scale factor", "multiplier", "power of 10"])
def test_a_column_of_factors_is_refused(formats, heading):
    template = f"E,sigma,error,{heading}\n{{E}},{{V}},{{D}},{{N}}"
    assert_refused(formats["fusion"], template, "line 1: column 4 .* puts a factor")


def test_transmissions_far_above_one_are_refused(formats):
    assert_refused(formats["points"], "E,T,err\n{E},{VP},{D}", "line 2: '95' .* too large for a transmission")


@pytest.mark.parametrize("header", ["E,l,J,Gn (meV),Gg", "E,l,J,Gn,Gg (meV)"])
def test_a_unit_on_one_width_alone_is_refused(formats, header):
    assert_refused(formats["ladder"], header + "\n{E},{L},{J},{mN},{mG}", "line 1: .* width is in meV too")


@pytest.mark.parametrize("mark", ["a)", "(a)", "*", "†", "b", "[new]"])
@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("E sigma err\n{E} {V} {D}\n$ 75 584 10", 8),
        ("E sigma err\n{E} {V} {D}\n$ 75 584 10 thin target", 8),
        ("E sigma err\n$ 45 0.1 0.01\n{E} {V} {D}", 2),
        ("$ 45 0.1 0.01\n{E} {V} {D}", 1),
    ],
)
def test_a_row_behind_a_footnote_mark_is_refused(formats, template, line, mark):
    assert_refused(formats["fusion"], template.replace("$", mark), f"line {line}: .* a mark or a footnote")
