"""EXFOR entries that 0.1.0 got wrong."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion.domain import DOMAIN
from benchmark_suite.fusion.real.findings import Findings, question
from benchmark_suite.fusion.real.loading import load
from benchmark_suite.fusion.real.together import joined
from benchmark_suite.fusion.real.withheld import splits
from reference_impls.fusion import barrier_bayes, three_point


@pytest.fixture
def entry(reference_data):
    return lambda label: reference_data / f"fusion-atlas/{label[:5]}.x4"


@pytest.fixture
def table(entry):
    return lambda label, **options: load(entry(label), {"subentry": label, **options}).measurements[0]


def findings(table, seed=0, searches=1, **settings):
    data = replace(question(table.data), predict_at=[])
    return Findings.of(
        data, barrier_bayes.fit(data, np.random.default_rng(seed), searches=searches, **settings)
    )


def sure_peaks(found):
    return [peak.location for peak in found.peaks if peak.probability > 0.9]


@pytest.mark.parametrize(
    ("label", "advice", "option", "height"),
    [
        ("D0848002", "--frame lab", {"frame": "lab"}, 96.5),
        ("C2208002", "--frame cm", {"frame": "cm"}, 28.5),
        ("C2812005", "--unit b", {"unit": "b"}, 8.0),
    ],
)
def test_a_wrong_frame_or_unit_is_refused_until_an_option_mends_it(
    fits, entry, table, label, advice, option, height
):
    with pytest.raises(InputError, match=f"{label}: the data do not fit .* give {advice}"):
        fits(entry(label))
    found = findings(table(label, **option))
    assert found.parameters["height_MeV"].value == pytest.approx(height, abs=1.5)
    assert len(found.data.grid) > 30


@pytest.mark.parametrize(
    ("label", "last", "caution"),
    [
        ("D6320003", 161.74, "stops rising"),
        ("D6139002", 94.5, "stops rising"),
        ("S0049003", 47.936, "incomplete fusion"),
    ],
)
def test_a_part_of_the_fusion_is_named_and_fitted_while_it_rises(table, label, last, caution):
    part = table(label)
    assert part.data.energy[-1] == last
    assert caution in " ".join(part.cautions)
    if label != "S0049003":  # whose points do scatter
        assert not list(findings(part).cautions())


@pytest.mark.parametrize("label", ["D0813007", "C1572002", "E1640007", "A0588003", "D0791002"])
def test_sure_peaks_depend_neither_on_the_seed_nor_on_the_number_of_draws(table, label):
    runs = [findings(table(label), 0), findings(table(label), 1), findings(table(label), 2, searches=3)]
    assert len({len(sure_peaks(run)) for run in runs}) == 1
    assert all((np.diff(sure_peaks(run)) > 1.5).all() for run in runs)


@pytest.mark.parametrize(
    ("label", "low", "high"),
    [("D0772002", 0, 31), ("A0520014", 0, 12), ("C3048013", 0, 9), ("D8065002", 13.63, 15.68)],
)
def test_no_peak_is_claimed_at_the_first_point_or_in_a_gap(table, label, low, high):
    assert [peak for peak in findings(table(label)).peaks if low < peak.location < high] == []


@pytest.mark.parametrize("label", ["D0639003", "D0791002", "O1047002"])
def test_the_highest_points_are_no_surprise(table, label):
    case = dict(splits(table(label).data))["highest"]
    predictions = barrier_bayes.fit(case.data, np.random.default_rng(0)).predictions
    low, high = np.quantile(predictions, [0.005, 0.995], axis=0) + np.outer([-1, 1], case.truth.uncertainty)
    assert ((low < case.truth.cross_section) & (case.truth.cross_section < high)).all()


def test_total_errors_are_not_taken_for_scatter(table):
    found = findings(table("O1638020"))
    assert found.estimate.diagnostics["error_scale"] < 0.5
    assert found.data.calibrations[0].normalisation == pytest.approx(np.hypot(0.05, 0.08))


def test_errors_in_energy_widen_the_bands(table):
    wide = table("C1572002")
    assert wide.data.energy_uncertainty.max() == 1.6
    exact = replace(wide, data=replace(wide.data, energy_uncertainty=[]))
    widths = [np.ptp(np.log(findings(one).estimate.band(68)[:, 5])) for one in (wide, exact)]
    assert widths[0] > 1.2 * widths[1]


def test_a_mistyped_point_is_set_aside_and_named(table):
    found = findings(table("D8019005"))
    assert found.estimate.diagnostics["outliers"] == 1
    assert [caution[:32] for caution in found.cautions()] == ["set aside as outliers: 49.91 MeV"]


@pytest.mark.parametrize(
    ("name", "count"), [("D0639", 1), ("C2240", 3), ("A0350", 6), ("O1042", 2), ("F1507", 2)]
)
def test_all_fusion_tables_of_an_entry_are_read_whatever_else_it_holds(entry, name, count):
    reading = load(entry(name), {})
    assert (len(reading.measurements), reading.faults) == (count, [])


def test_residues_of_a_fissile_system_are_not_joined_with_its_fusion(entry):
    tables = joined([*load(entry("D0813"), {}).measurements, *load(entry("C2240"), {}).measurements])
    sets = {table.name: len(table.data.calibrations) for table in tables}
    assert (sets["D0813-D0813003"], sets["D0813-D0813004"], sets["124Sn+46Ti"]) == (1, 1, 2)


def test_a_given_error_is_added_to_the_digitising_error(table):
    relative = table("O1042002", error=8).data.relative_uncertainty
    assert np.isclose(relative, np.hypot(0.08, 0.06)).sum() > 10
    assert relative.min() > 0.06


@pytest.mark.parametrize(("label", "peak"), [("D0658002", 30.8), ("D6241002", 29.0)])
def test_quasi_elastic_entries_give_a_distribution_of_unit_area(fits, entry, label, peak):
    fits(entry(label), subentry=label)
    barrier, peaks = fits.table("barrier.csv"), fits.table("peaks.csv")
    assert np.trapezoid(barrier["median"], barrier["energy_MeV"]) == pytest.approx(1, abs=0.08)
    assert peaks["energy_MeV"][peaks["height_per_MeV"].argmax()] == pytest.approx(peak, abs=1)


def test_withheld_points_reach_the_fitter_as_energies_alone(entry, table):
    cases, whole = DOMAIN.withhold(entry("D0760"), {}), table("D0760002").data
    assert list(cases) == ["D0760002 middle", "D0760002 lowest", "D0760002 highest"]
    for case, first in zip(cases.values(), (11, 0, 23), strict=True):
        hidden = np.arange(first, first + 4)
        np.testing.assert_array_equal(case.data.predict_at, whole.energy[hidden])
        np.testing.assert_array_equal(case.truth.cross_section, whole.cross_section[hidden])
        np.testing.assert_array_equal(case.data.cross_section, np.delete(whole.cross_section, hidden))
        estimate = three_point.fit(case.data, np.random.default_rng(0))
        assert DOMAIN.score(case, estimate)["points"] == 4
        with pytest.raises(ValueError, match="has no predictions"):
            DOMAIN.score(case, replace(estimate, predictions=None))
