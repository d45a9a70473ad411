"""File 32 as evaluations have it."""

import pickle

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import read_evaluation

HEAD = [(26056.0, 55.45, 0, 0, 1, 0), (26056.0, 1.0, 0, 0, 1, 0)]
LEVELS = [(1150.0, 0.5, 0.7, 0.1, 0.6, 0.0), (27790.0, 0.5, 1410.0, 1409.0, 1.0, 0.0)]
RANGE = (1e-5, 5e4, 1, 2, 0, 1)
RESONANCES = [RANGE, (0.0, 0.54, 0, 0, 1, 0), (55.45, 0.0, 0, 0, 12, 2), *LEVELS]
# The second level's energy, neutron width and capture width, in each form.
MATRIX = np.array([[4.0, 0, 0], [0, 9, -0.303], [0, -0.303, 0.04]])
FORMS = {
    0: [(55.45, 0.0, 0, 0, 18, 1), LEVELS[1], (4.0, 9.0, -0.303, 0.04, 0.0, 0.0), (0.0,) * 6],
    1: [(55.45, 0.0, 0, 0, 1, 0), (0.0, 0.0, 3, 0, 12, 1), LEVELS[1], MATRIX[np.triu_indices(3)]],
    2: [
        (55.45, 0.0, 0, 0, 12, 1),
        LEVELS[1],
        (2.0, 0.0, 0.0, 3.0, 0.2, 0.0),
        (0.0, 0.0, 2, 3, 1, 0),
        ["    3    1    -50"],
    ],
}


def tape(form, records, has_radius=False):
    radius = [(0.0, 0.01, 0, 0, 0, 0)] * has_radius
    covariances = [RANGE, (0.0, 0.54, 0, form, 1, int(has_radius)), *radius, *records]
    return "".join(
        "".join(f"{x!s:>11}" for x in record).ljust(66) + f"2631{mf:2}151\n"
        for mf, own in ((2, RESONANCES), (32, covariances))
        for record in HEAD + own
    )


@pytest.mark.parametrize("has_radius", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_matrix_and_zeros_for_a_level_that_it_leaves_out(saved, form, has_radius):
    evaluation = read_evaluation(saved("fe.endf", tape(form, FORMS[form], has_radius)))
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(evaluation)).covariance, np.kron(MATRIX, np.diag([0, 1]))
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tape(1, [(55.45, 0.0, 0, 0, 0, 1)]), r"long-range covariances \(NLRS > 0\) are not implemented"),
        (tape(3, FORMS[1]), "not implemented for LCOMP = 3"),
        (tape(1, FORMS[1][:-1]), "cut short"),
        (
            tape(1, [*FORMS[1][:2], (9e3, *LEVELS[1][1:]), FORMS[1][3]]),
            "a level at 9000 eV that File 2 lacks",
        ),
        (tape(1, [*FORMS[1][:2], (*LEVELS[1][:3], 37.5, 0.7, 0.0), FORMS[1][3]]), "other widths than File 2"),
        (tape(1, [*FORMS[1][:3], -FORMS[1][3]]), "negative"),
        (tape(2, [*FORMS[2][:-1], ["    9    1    -50"]]), "malformed"),
        (tape(2, [*FORMS[2][:-1], ["    3    1    abc"]]), "line 16: columns 1-66 must hold numbers"),
    ],
    ids=lambda value: value[:20] if len(value) < 100 else "",
)
def test_a_covariance_that_cannot_be_read_is_refused_only_when_it_is_used(saved, text, message):
    evaluation = read_evaluation(saved("fe.endf", text))
    assert evaluation.cross_sections([27790.0]).total > 80
    assert "Fe-56" in repr(evaluation)
    with pytest.raises(InputError, match=f"fe.endf.*{message}"):
        _ = evaluation.covariance


@pytest.mark.parametrize(
    ("name", "energy", "sigma"),
    [
        ("Cl35", 68236.16, [5.0382, 22.76, 0.2, 0.015 / 2 / 1e-5**0.5]),
        ("Mo95", 326.3446288, [1.922743e-2, 3.538367e-4, 8.318106e-3]),
        ("U238", 6.674, [0, 9.21014e-10**0.5]),
    ],
)
def test_a_real_file_gives_a_level_the_errors_that_it_lists(reference_data, name, energy, sigma):
    (path,) = (reference_data / "endf").glob(f"{name}-*.endf")
    evaluation = read_evaluation(path)
    level = np.flatnonzero(evaluation.parameters.energy == energy)[0]
    errors = np.sqrt(evaluation.layout.by_level(evaluation.covariance.diagonal()))
    np.testing.assert_allclose(errors[: len(sigma), level], sigma, rtol=1e-6)


def test_a_compact_correlation_joins_the_widths_that_it_is_listed_for(reference_data):
    chlorine = read_evaluation(reference_data / "endf/Cl35-endfb7.1.endf")
    own = chlorine.layout.of_levels(np.flatnonzero(chlorine.parameters.energy == 115098))
    assert chlorine.covariance[own[1], own[2]] == pytest.approx(-0.555 * 1.6786 * 0.13461)
