"""What is particular to tables of excitation functions: the frame, the options and one system a file."""

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion.files import Conventions, read

E = np.array([50.0, 51.5, 53.0, 54.5, 56.0, 58.0])
S = np.array([0.25, 4.5, 30.0, 110.0, 250.0, 1400.5])
D = np.array([0.05, 0.5, 1.5, 4.0, 5.0, 8.0])
LAB = E * 224 / 208


def table(header, *columns, separator=","):
    rows = zip(*(columns or (E, S, D)), strict=True)
    return "\n".join([header, *(separator.join(f"{cell:.12g}" for cell in row) for row in rows), ""])


CLEAN = table("E_cm_MeV,sigma_mb,dsigma_mb")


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
    "per nucleon in the name": table("# 16O + 208Pb\nE/A (MeV),sigma,error", LAB / 16, S, D),
    "named by their units": table("ER (mb),err,x (MeV)", S, D, E),
    "units in the cells": "".join(f"{e} MeV {s / 1e3} b ± {d} mb\n" for e, s, d in zip(E, S, D, strict=True)),
    "LaTeX": table(r"$E_{\rm c.m.}$ (MeV),$\sigma$ ($\mu$b),$\Delta\sigma$", E, 1e3 * S, 1e3 * D),
    "converted from the laboratory": table("# lab energies converted to c.m.\nE,sigma,error"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_data(path, form):
    (measurement,) = reading(path, SAME[form]).measurements
    np.testing.assert_allclose(
        [measurement.data.energy, measurement.data.cross_section, measurement.data.uncertainty],
        [E, S, D],
        rtol=1e-8,
    )


def test_options_say_what_a_bare_table_does_not(path):
    text = table("", LAB, S / 1e3, 100 * D / S).replace(",20\n", ",\n")
    data = reading(path, text, lab=(16, 208), barns=True, percent=True, error=20).measurements[0].data
    np.testing.assert_allclose([data.energy, data.cross_section, data.uncertainty], [E, S, D])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace(",30,", ",0,"), {}, "line 4: the cross section is not positive"),
        (CLEAN.replace(",30,", ",3O,"), {}, "line 4: '3O' in column 2 .* is not a number"),
        (CLEAN.replace("\n50,", "\n#N/A,"), {}, "line 2: no value in column 1"),
        (table("E,sigma", E, S), {}, "line 2: the cross section has no error; give one with --error"),
        (
            table("E,sigma_qel/sigma_R,error", E, D / 8, D / 80),
            {},
            "looks like quasi-elastic .* give --angle",
        ),
        (CLEAN, {"angle": 170}, ""),
        (table("E,ratio,error"), {"angle": 170}, "line 3: with --angle, values are ratios"),
        (table("E_eff,ratio,error", E, D / 8, D / 80), {"angle": 170}, "give --angle 180"),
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
        (table("# 16O+208Pb, unlike 16O+144Sm\nElab,sigma,error"), {}, "give --lab"),
        (table("E,sigma,error (b)"), {}, "the error is in b, but the cross section states no unit"),
        (table("E,dσ/dΩ (mb/sr),error"), {}, "no column for cross section"),
        (table("E,E*sigma,error"), {}, "no column for cross section"),
        (table("E*,sigma,error"), {}, "no column for energy"),
        (CLEAN + table("", E + 3, S, D)[1:], {}, "line 8: the rows from here on do not lie on the curve"),
        (CLEAN + table("", E + 30, S, D), {}, "line 9: the rows from here on do not lie on the curve"),
        (CLEAN + table("# other", E, 3 * S, D), {}, "line 9: the rows from here on do not lie on the curve"),
        (CLEAN, {"percent": True}, "--percent contradicts"),
        (table("# beam energy, yield"), {}, "give --lab"),
        (CLEAN, {"lab": (16, 208)}, "--lab contradicts"),
        (CLEAN, {"barns": True}, "--barns contradicts"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) and "\n" not in value else "",
)
def test_faults_name_the_file_the_line_and_the_cause(path, text, options, message):
    with pytest.raises(InputError, match=f"data.txt.*{message}"):
        reading(path, text, **options)


def test_two_passes_over_one_system_are_one_curve(path):
    second = table("# second pass", E[:-1] + 0.75, np.sqrt(S[:-1] * S[1:]), D[1:])
    assert len(reading(path, CLEAN + second).measurements[0].data.energy) == 11


def test_notes_say_how_each_column_was_understood(path):
    text = table("E_lab,run,sigma,error", LAB, 0 * E + 0.1, S / 1e3, D / 1e3) + "From the logbook"
    assert reading(path, text, lab=(16, 208), barns=True).measurements[0].notes == [
        "column 1 (E_lab): energy, taken to be in MeV",
        "column 2 (run): not used",
        "column 3 (sigma): cross section, in b, from --barns",
        "column 4 (error): error of the cross section, taken to be absolute",
        "line 8 is taken for a note: 'From the logbook'",
        "laboratory energies converted for a projectile of mass 16 on a target of 208",
    ]


def test_a_missing_error_comes_from_the_neighbours_or_the_option(path):
    text = CLEAN.replace(",1.5\n", ",\n")
    guessed, given = (reading(path, text, **options).measurements[0] for options in ({}, {"error": 10}))
    assert guessed.data.relative_uncertainty[2] == pytest.approx(np.sqrt(D[1] / S[1] * D[3] / S[3]))
    assert "1 points without an error were given the relative errors of their neighbours" in guessed.notes
    assert given.data.uncertainty[2] == pytest.approx(3)


def test_errors_of_the_energies_are_converted_with_them(path):
    data = (
        reading(path, table("E_lab,dE,sigma,error", LAB, LAB / 100, S, D), lab=(16, 208)).measurements[0].data
    )
    np.testing.assert_allclose(data.energy_uncertainty, E / 100)


def test_frame_and_units_can_be_overridden_against_the_header(path):
    text = table("E_cm_MeV,sigma_mb,dsigma_mb", LAB / 16, S / 1e3, D / 1e3)
    options = {
        "frame": "LAB",
        "unit": "B",
        "energy_unit": "mev/u",
        "system": "16o + 208PB",
        "normalisation": 7,
    }
    data = reading(path, text, **options).measurements[0].data
    np.testing.assert_allclose([data.energy, data.cross_section, data.uncertainty], [E, S, D])
    assert data.calibrations[0].normalisation == 0.07


@pytest.mark.parametrize(
    "header", ["", "E,ratio,error", "E_cm (MeV),σ_qel/σ_R,err", "E,dsigma_qel/dsigma_Ruth,unc"]
)
def test_quasi_elastic_ratios_stand_at_effective_energies(path, header):
    ratio = np.array([1, 0.95, 0.7, 0.3, 0.1, 0.02])
    data = reading(path, table(header, E, ratio, ratio / 50), angle=120).measurements[0].data
    assert data.quasi_elastic
    np.testing.assert_allclose([data.energy, data.cross_section], [E * 2 * 3**0.5 / (2 + 3**0.5), ratio])
    np.testing.assert_allclose(data.relative_uncertainty, 0.02)
