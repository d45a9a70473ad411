"""What a fit's ENDF-6 file holds of a sample, and of a covariance that is too large."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import (
    Ladder,
    Nuclide,
    ResonanceEstimate,
    SpinGroup,
    example_case,
    read_evaluation,
)
from benchmark_suite.resonance.files.par import numbered_groups
from benchmark_suite.resonance.real import products

pytestmark = pytest.mark.usefixtures("quick_fits")

OXYGEN = Nuclide(15.86, 0, 5.5, abundance=3, name="O-16")
HAFNIUM = (
    Nuclide(175.42, 3.5, 7.0, abundance=0.4, name="Hf-177"),
    Nuclide(177.41, 4.5, 7.8, abundance=0.2, name="Hf-179"),
    Nuclide(176.42, 0, 7.5, abundance=1.4, name="Hf-178"),
)


def written(folder, fitted, covariance=None):
    """Of an oxide of hafnium, with one level for each isotope. Those of the first few are fitted."""
    levels = Ladder([205.0, 210.0, 215.0], 0, [4, 4, 0.5], 0.02, 0.06, nuclide=[0, 1, 2])
    data = replace(
        example_case().data,
        nuclide=HAFNIUM[0],
        others=(*HAFNIUM[1:], OXYGEN),
        averages=[SpinGroup(0, 4, 8.0, 0.4, 0.06, nuclide=place) for place in range(fitted)],
        known=levels[fitted:],
    )
    estimate = ResonanceEstimate(levels[:fitted], covariance=covariance)
    text = "\n".join(products.write_products(data, estimate, numbered_groups(data), folder, ""))
    return text, read_evaluation(folder / "evaluation.endf")


def test_one_nuclide_of_a_compound_is_written_pure(tmp_path):
    _, evaluation = written(tmp_path, fitted=1)
    assert [(each.name, each.abundance) for each in evaluation.ranges] == [("Hf-177", 1)]


def test_an_element_is_written_with_all_its_isotopes_and_per_atom(tmp_path):
    text, evaluation = written(tmp_path, fitted=2)
    assert "ZA = 72000 (Hf)" in text
    shares = {each.name: each.abundance for each in evaluation.ranges}
    assert shares == pytest.approx({"Hf-177": 0.2, "Hf-179": 0.1, "Hf-178": 0.7})
    assert evaluation.ladder.energy.tolist() == [205, 210, 215]


def test_a_covariance_too_large_for_file_32_does_not_cost_the_levels(tmp_path, monkeypatch):
    monkeypatch.setattr(products, "MAX_PARAMETERS", 2)
    text, evaluation = written(tmp_path, fitted=1, covariance=1e-6 * np.eye(3))
    assert "has no File 32, which can hold 2 parameters and not 3" in text
    assert (len(evaluation.ladder), evaluation.covariance) == (1, None)
