"""Neutron measurements in EXFOR entries."""

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance.files.points import read_points


def subentry(number, reaction, headings, units, *rows, analysis=(), common=None):
    def records(*lines):
        return ["".join(f"{field!s:<11}" for field in line) for line in lines]

    bib = [
        f"REACTION   {reaction}",
        *(f"ERR-ANALYS {line}" if not n else f"{'':11}{line}" for n, line in enumerate(analysis)),
    ]
    constants = [f"COMMON{len(common[0]):16}{3:11}", *records(*common), "ENDCOMMON"] if common else []
    table = [
        f"DATA{len(headings.split()):18}{len(rows):11}",
        *records(headings.split(), units.split(), *rows),
        "ENDDATA",
    ]
    return "\n".join(
        [f"SUBENT        2999900{number}", "BIB", *bib, "ENDBIB", *constants, *table, "ENDSUBENT", ""]
    )


TRANSMISSION = "(72-HF-0(N,TOT),,TRN)"
ENTRY = "".join(
    [
        subentry(
            2, TRANSMISSION, "EN-MIN EN-MAX DATA DATA-ERR", "KEV KEV NO-DIM PER-CENT",
            (0.016, 0.025, 0.5, 2.0), (0.009, 0.016, 0.8, 1.0), (0.004, 0.009, 0.9, ""),
            common=(("THICKNESS", "TEMP"), ("ATOMS/B", "K"), (0.0094, 77.0)),
        ),
        subentry(
            3, TRANSMISSION, "EN DATA ERR-T ERR-1 ERR-2", "EV NO-DIM NO-DIM NO-DIM NO-DIM",
            (5.0, 0.5, 0.05, 0.03, -0.04), (6.0, 0.6, 0.05, 0.04, 0.03),
            analysis=["(ERR-1,,,U) Counting", "(ERR-2,,,F) Background"],
        ),
        subentry(4, "(72-HF-0(N,G),,SIG)", "EN DATA ERR-S ERR-1", "EV MB MB MB", (5.0, 2000.0, 30.0, 40.0)),
        subentry(5, "(72-HF-0(N,G),,RYL,,REL)", "EN DATA DATA-ERR", "EV ARB-UNITS ARB-UNITS", (5.0, 20.0, 3.0)),
        subentry(6, "(72-HF-179(N,G)72-HF-180-M,,SIG)", "EN DATA DATA-ERR", "EV B B", (5.0, 2.0, 0.3)),
    ]
)  # fmt: skip


def test_units_bins_and_blanks(saved):
    points = read_points(saved("a.x4", ENTRY), subentry="29999002")
    np.testing.assert_allclose(points.energy, [4 / (1 / 3 + 1 / 4) ** 2, 4 / (1 / 4 + 1 / 5) ** 2])
    np.testing.assert_allclose(points.covariance.uncertainty, [0.008, 0.01])
    assert (points.name, points.thickness, points.temperature) == ("29999002", 0.0094, 77)
    assert "1 rows without a value or an error left out" in points.notes[-1]


@pytest.mark.parametrize(("number", "unit"), [(-196.15, "DEG-C"), (6.635, "MILLI-EV")])
def test_a_temperature_is_read_in_any_of_its_units(saved, number, unit):
    common = ("TEMP",), (unit,), (number,)
    entry = subentry(2, TRANSMISSION, "EN DATA ERR-T", "EV NO-DIM NO-DIM", (5.0, 0.5, 0.1), common=common)
    assert read_points(saved("a.x4", entry)).temperature == pytest.approx(77, abs=0.01)


def test_errors_that_the_entry_calls_correlated_keep_their_signs(saved):
    covariance = read_points(saved("a.x4", ENTRY), subentry="3").covariance
    assert (covariance.statistical.tolist(), covariance.systematic.tolist()) == (
        [0.03, 0.04],
        [[-0.04], [0.03]],
    )


def test_the_only_subentry_of_a_kind_needs_no_number(saved):
    points = read_points(saved("a.x4", ENTRY), kind="capture-cross-section")
    assert (points.value[0], points.covariance.uncertainty[0]) == pytest.approx((2, 0.05))


@pytest.mark.parametrize(
    ("kind", "number", "message"),
    [
        ("transmission", None, "must choose one.*29999002, 29999003"),
        ("transmission", "9", "no subentry 9"),
        ("transmission", "4", r"29999004 is \(72-HF-0\(N,G\),,SIG\), which is no transmission"),
        ("capture", "5", "REL.* which is no capture"),
        ("capture-cross-section", "6", "180-M.* which is no capture-cross-section"),
    ],
)
def test_another_quantity_is_refused(saved, kind, number, message):
    with pytest.raises(InputError, match=message):
        read_points(saved("a.x4", ENTRY), kind=kind, subentry=number)


@pytest.mark.parametrize(
    ("number", "kind", "size", "sources"),
    [
        ("14709010", "capture", 1091, 0),
        ("14836002", "transmission", 7030, 0),
        ("22956004", "transmission", 13457, 0),
        ("23222002", "transmission", 28454, 2),
        ("23452002", "transmission", 7319, 2),
        ("23614002", "total", 6621, 1),
        ("23614008", "capture-cross-section", 3605, 0),
    ],
)
def test_real_entries_give_their_points_and_correlated_errors(reference_data, number, kind, size, sources):
    points = read_points(reference_data / f"neutron-exfor/{number[:5]}.x4", kind=kind, subentry=number)
    assert 0.95 * size < len(points.energy) <= size
    assert points.covariance.systematic.shape[1] == sources
