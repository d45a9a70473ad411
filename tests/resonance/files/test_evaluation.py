"""Resolved resonances from ENDF-6 files."""

from pathlib import Path

import numpy as np
import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance import Nuclide, read_evaluation
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.files.ladders import read_estimate

FILES = Path(__file__).parent / "evaluations"
GROUPS = [(0, 3.0), (0, 4.0)]


def endf(*records):
    """An MF 2, MT 151 section of a nuclide, from the records of its one resolved range."""
    records = [(26056.0, 55.45, 0, 0, 1, 0), (26056.0, 1.0, 0, 0, 1, 0), *records]
    return "".join("".join(f"{x!s:>11}" for x in record).ljust(66) + "2631 2151    1\n" for record in records)


REICH_MOORE = endf(
    (1e-5, 5e4, 1, 3, 0, 1),
    (0.0, 0.54, 0, 0, 1, 0),
    (55.45, 0.0, 0, 0, 6, 1),
    (27790.0, 0.5, 1409.0, 1.0, 0.0, 0.0),
)
R_MATRIX = endf(
    (1e-5, 5e4, 1, 7, 0, 1),
    (0.0, 0.0, 0, 3, 1, 0),
    (0.0, 0.0, 2, 0, 24, 4),
    (0.0, 56.45, 0.0, 0.0, 1.0, 0.0),
    (0.0, 0.0, 0.0, 102.0, 0.0, 0.0),
    (1.0, 55.45, 0.0, 26.0, 0.5, 0.0),
    (0.0, 1.0, 0.0, 2.0, 0.0, 1.0),
    (0.5, 0.0, 0, 0, 12, 2),
    (1.0, 0.0, 0.0, 0.0, 0.0, 0.0),
    (2.0, 0.0, 0.5, 0.0, 0.54, 0.54),
    (0.0, 0.0, 0, 1, 6, 1),
    (27790.0, 1.0, -1409.0, 0.0, 0.0, 0.0),
)


@pytest.mark.parametrize("text", [REICH_MOORE, R_MATRIX], ids=["Reich-Moore", "R-matrix limited"])
def test_each_endf_format_gives_the_same_level_and_nuclide(saved, text):
    evaluation = read_evaluation(saved("fe.endf", text))
    np.testing.assert_allclose(evaluation.ladder.table().ravel(), [27790, 0, 0.5, 1409, 1])
    assert (evaluation.nuclide.spin, evaluation.nuclide.radius_fm) == (0, pytest.approx(5.4))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (REICH_MOORE[:-81], "cut short"),
        (
            REICH_MOORE.replace("1          3", "1          4"),
            r"Adler-Adler format \(LRF = 4\) is not implemented",
        ),
        (R_MATRIX.replace("0          3", "0          4"), "KRM = 4 is not implemented"),
        (R_MATRIX.replace("0         12", "1         12"), "tabulated phase shifts"),
        (REICH_MOORE.replace("27790.0        0.5", "27790.0        1.5"), "cannot have J = 1.5"),
        ((FILES / "lrx.endf").read_text(), r"competitive widths \(LRX = 1\) are not implemented"),
        ("210 0.5 0.05\n", "no resonance parameters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_evaluations_are_refused(saved, text, message):
    with pytest.raises(InputError, match=f"fe.endf.*{message}"):
        read_evaluation(saved("fe.endf", text))


def test_jeff_agrees_with_its_table_and_the_papers_averages(reference_data):
    evaluation = read_evaluation(reference_data / "ta181/73-Ta-181g.jeff33")
    table = read_estimate(reference_data / "ta181/jeff33-resonances.csv", GROUPS).ladder
    np.testing.assert_allclose(evaluation.ladder.table(), table.sorted().table(), rtol=1e-5)
    averages = [
        (g.spacing, g.reduced_neutron_width, g.capture_width) for g in evaluation.averages(evaluation.nuclide)
    ]
    np.testing.assert_allclose(averages, [(9.003, 0.4526, 0.064), (8.303, 0.3322, 0.064)], rtol=0.1)


@pytest.mark.parametrize(
    ("name", "radius"),
    [("two-ranges", 8), ("p-first", 8), ("naps2", 9), ("ap-zero", 9), ("unassigned-spins", 8)],
)
def test_a_fit_gets_each_level_once_and_the_radius_of_s_waves(name, radius):
    evaluation = read_evaluation(FILES / f"{name}.endf")
    s_waves = [group for group in evaluation.averages(evaluation.nuclide) if group.l == 0]
    assert np.count_nonzero(evaluation.ladder.l == 0) == 20
    assert mean_spacing(s_waves) == pytest.approx(
        5.9, rel=0.02
    )  # 10 eV, and the weak levels that would be missed
    assert evaluation.nuclide.radius_fm == pytest.approx(radius)


def test_amplitudes_in_place_of_widths_give_the_same_levels(saved):
    penetrability = Nuclide(55.45, 0, 5.4).penetrability(0, 27790.0)
    amplitudes = f"{0.5**0.5:11.8f}{(1409 / 2 / penetrability) ** 0.5:11.6f}"
    text = R_MATRIX.replace("0          3", "1          3").replace("        1.0    -1409.0", amplitudes)
    np.testing.assert_allclose(
        read_evaluation(saved("ifg.endf", text)).ladder.table().ravel(), [27790, 0, 0.5, 1409, 1], rtol=1e-6
    )


def test_cross_sections_are_zero_beyond_the_resolved_range(saved):
    sigma = read_evaluation(saved("fe.endf", REICH_MOORE)).cross_sections([4.9e4, 5.1e4], temperature=293.6)
    assert (sigma.total[0] > 1, sigma.total[1], sigma.fission.tolist()) == (True, 0, [0, 0])
