"""What a title or a comment says of the numbers is honoured or refused, and anything else is harmless."""

import pytest

from benchmark_suite import InputError

HEADERS = {"fusion": "E,sigma,error", "points": "E,T,dT"}


def texts(formats, name, remark, row):
    """With the remark as a title, a comment and a note, with and without a header."""
    header = HEADERS[name]
    for template in (f"{remark}\n{header}\n{row}", f"{header}\n# {remark}\n{row}", f"# {remark}\n{row}"):
        yield formats[name].text(template)
        yield formats[name].text(template.replace(header, header.replace(",", " ")).replace("},{", "} {"))
    yield formats[name].text(f"{header}\n{row}\n{remark}")


@pytest.mark.parametrize(
    ("name", "remark", "row"),
    [
        ("points", "energies in keV", "{kE},{V},{D}"),
        ("points", "Ta-181, 3 mm. Units: keV", "{kE},{V},{D}"),
        ("points", "Energy [keV]", "{kE},{V},{D}"),
        ("points", "neutron energy: keV", "{kE},{V},{D}"),
        ("points", "ALL ENERGIES ARE GIVEN IN KEV", "{kE},{V},{D}"),
        ("points", "energies in meV", "{Ek},{V},{D}"),
        ("points", "Transmission of Ta with energies in keV and errors in %", "{kE},{V},{P}"),
        ("points", "transmission in percent", "{E},{VP},{DP}"),
        ("points", "transmission errors in percent", "{E},{V},{P}"),
        ("points", "fractional uncertainties", "{E},{V},{R}"),
        ("fusion", "errors are relative, in percent", "{E},{V},{P}"),
        ("fusion", "percent errors", "{E},{V},{P}"),
        ("fusion", "relative errors", "{E},{V},{R}"),
        ("fusion", "cross sections in barns", "{E},{kV},{kD}"),
        ("fusion", "cross sections and errors in b", "{E},{kV},{kD}"),
        ("fusion", "cross sections in barns, energies in keV, errors in percent", "{Ek},{kV},{P}"),
        ("fusion", "Cross sections in barns: 16O+154Sm", "{E},{kV},{kD}"),
        ("points", "energies in keV, 120 points", "{kE},{V},{D}"),
        ("fusion", "Units: keV, b", "{Ek},{kV},{kD}"),
    ],
)
def test_a_statement_is_honoured(formats, name, remark, row):
    for text in texts(formats, name, remark, row):
        formats[name].assert_read_rightly(text)


@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize(
    "remark",
    [
        "Fusion of 16O+208Pb",
        "Fusion cross sections",
        "Cross section versus energy",
        "Transmission vs energy",
        "16O + 208Pb",
        "O on Pb, and Ca on Nb",
        "Ta-181, 1 mm, 293 K",
        "B. B. Back, MB Tsang, C. L. Jiang",
        "cross sections: B. Back, data in B. B. Back et al.",
        "Phys. Lett. B 679, 95 (2009), Fig. 3(b)",
        "Measured at Argonne National Laboratory (US)",
        "doi:10.1103/PhysRevC.60.044608",
        "keV neutron capture, in the keV region",
        "Time-of-flight transmission; flight path 35 m, burst 10 ns",
        "energy range 0.1-20 keV",
        "Resolution (keV): 0.5",
        "thickness 5.6 x 10^-3 atoms/b",
        "Q value [MeV] = -46.5",
        "target enriched to 99.8 percent",
        "abundances in percent",
        "a 5% systematic error is not included",
        "systematic errors in percent",
        "relative errors are below 5%",
        "normalised relative to Rutherford scattering",
        "errors are absolute, not relative",
        "errors are statistical (1 sigma)",
        "upper limits were removed",
        "Exported: 2024-01-05T12:30:00Z",
    ],
)
def test_any_other_remark_is_harmless(formats, name, remark):
    for text in texts(formats, name, remark, "{E},{V},{D}"):
        formats[name].assert_read_rightly(text)


@pytest.mark.parametrize(
    ("name", "remark", "cause"),
    [
        ("points", "Ta-181 transmission (keV)", "may mean that the energy is in keV"),
        ("points", "the last column holds the relative error", "may mean that the error .* is relative"),
        ("points", "transmission and errors in percent", "both in percent"),
        ("points", "values were multiplied by 1000", "puts a factor"),
        ("points", "errors are 2 sigma", "not 1σ"),
        ("points", "uncertainties at 95% confidence", "not 1σ"),
        ("fusion", "Cross sections of 16O+208Pb in barns", "may mean that the cross section is in b"),
        ("fusion", "sigma in b; sigma in mb", "contradicts"),
        ("fusion", "in percent", "may mean that the error .* is in percent"),
        ("fusion", "cross sections in mb/sr", "gives the unit mb/sr"),
        ("fusion", "cross sections in arbitrary units", "gives the unit arb"),
        ("fusion", "cross sections in units of 10^-3 b", "puts a factor"),
        ("fusion", "laboratory energies", "speaks of laboratory energies; give --lab"),
        ("fusion", "the first point is an upper limit", "some values are limits"),
    ],
)
def test_a_statement_that_cannot_be_honoured_is_refused(formats, name, remark, cause):
    for text in texts(formats, name, remark, "{E},{V},{D}"):
        with pytest.raises(InputError, match=rf"data.txt, line \d+: .*{cause}"):
            formats[name].read(text)


def test_a_heading_settles_a_doubt_but_not_a_contradiction(formats):
    table = formats["points"]
    table.assert_read_rightly(table.text("# converted from energies in keV\nE_eV,T,dT\n{E},{V},{D}"))
    with pytest.raises(
        InputError, match="line 1: the remark 'energies in keV' contradicts the heading 'E_eV'"
    ):
        table.read(table.text("# energies in keV\nE_eV,T,dT\n{E},{V},{D}"))


@pytest.mark.parametrize(
    "template",
    [
        "E,sigma_mb,error\n{E},{V},{D}\n# cross sections in barns\n60,1.5,0.1",
        "E,sigma_mb,error\n{E},{V},{D}\n60,1.5,0.1 # in barns",
        "E,sigma,error,unit\n{E},{V},{D},mb\n60,1.5,0.1,b",
        "E,sigma,error,note\n{E},{V},{D},\n60,1.5,0.1,*\n* in barns",
        "E sigma error\n{E} {V} {D}\n60 1.5 b 0.1",
    ],
)
def test_a_unit_for_some_rows_is_refused(formats, template):
    with pytest.raises(InputError, match=r"line [89]: .* the cross section is in b in some rows"):
        formats["fusion"].read(formats["fusion"].text(template))


@pytest.mark.parametrize("remark", ["time of flight in µs", "total cross section (barns)"])
def test_another_quantity_is_refused_where_no_heading_names_ours(formats, remark):
    table = formats["points"]
    table.assert_read_rightly(table.text(f"# {remark}\nE,T,dT\n{{E}},{{V}},{{D}}"))
    with pytest.raises(InputError, match=r"line 1: .* describes something other than"):
        table.read(table.text(f"# {remark}\n{{E}},{{V}},{{D}}"))
