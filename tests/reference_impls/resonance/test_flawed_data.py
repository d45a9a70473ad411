"""ladder-bayes and its rivals where the experiment is not as described."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.core.study import Case
from benchmark_suite.resonance import (
    Allowances,
    Corrections,
    ForwardModel,
    Ladder,
    ResonanceData,
    match_levels,
)
from benchmark_suite.resonance.files.description import restricted
from benchmark_suite.resonance.files.toml.reader import read_description
from benchmark_suite.resonance.level_metrics import level_scores
from benchmark_suite.resonance.metrics import score
from benchmark_suite.resonance.synthetic import chart, flaws
from benchmark_suite.resonance.synthetic.studies import SPIN_3, SPIN_4, STUDIES, TANTALUM, rpi_instruments
from reference_impls.resonance import aris, aris_reweighted, best_case, ladder_bayes

WINDOW = (205.0, 220.0)
TRUTH = Ladder([208.5, 215.1], 0, [4, 3], [0.03, 0.06], 0.064)
REAL = Allowances.usual(margin=3, highest=WINDOW[1])


def measured(actual=lambda setup: setup, allowances=REAL, beam=1):
    instruments, rng = rpi_instruments(WINDOW), np.random.default_rng(0)
    instruments = [
        *(replace(each, open_rate=beam * each.open_rate) for each in instruments[:3]),
        *instruments[3:],
    ]
    values = ForwardModel(TANTALUM, [actual(each.setup) for each in instruments]).predict(TRUTH)
    measurements = [each.measure(value, rng) for each, value in zip(instruments, values, strict=True)]
    return ResonanceData(TANTALUM, WINDOW, measurements, (SPIN_3, SPIN_4), allowances)


def fitted(data):
    return ladder_bayes.fit(data, np.random.default_rng(0), samples=20)


def test_a_right_description_draws_no_remark():
    assert fitted(measured()).remarks == ()


@pytest.mark.parametrize("allowances", [REAL, Allowances()], ids=["real", "claimed to be exact"])
def test_a_missing_tail_is_learnt_and_not_made_of_levels(allowances):
    def tailed(setup):
        late = replace(setup.resolution, tail=550.0, tail_share=0.2)
        return (
            replace(setup, resolution=late, corrections=Corrections(time_zero=110))
            if setup.kind == "transmission"
            else setup
        )

    data = measured(tailed, allowances, beam=10)
    estimate = fitted(data)
    assert len(estimate.ladder.within(WINDOW)) == 2
    assert estimate.nuisances["100.13 m: tail_share"] == pytest.approx(0.2, abs=0.06)
    assert any("100.13 m the resolution has a further tail" in remark for remark in estimate.remarks)


def test_outliers_are_set_aside_and_named():
    data = measured()
    thick = data.measurements[2]
    value = thick.value - 12 * thick.covariance.statistical * np.isin(np.arange(len(thick.value)), [5, 35])
    estimate = fitted(replace(data, measurements=[*data.measurements[:2], replace(thick, value=value)]))
    assert len(estimate.ladder.within(WINDOW)) == 2
    assert any(
        remark.startswith("transmission 6 mm: outliers were set aside, 2 in all")
        for remark in estimate.remarks
    )


@pytest.mark.parametrize(("factor", "kept"), [(0.1, slice(1, 4)), (10, slice(2, 4))])
def test_a_thickness_that_is_ten_times_off_is_refused(factor, kept):
    data = measured(lambda setup: replace(setup, thickness=factor * setup.thickness))
    with pytest.raises(ValueError, match=r"contradict their description: .*transmission 6 mm looks"):
        fitted(replace(data, measurements=data.measurements[kept]))


def test_the_capture_width_does_not_make_up_for_a_tenth_of_real_thicknesses(checkout, reference_data):
    data = read_description(checkout / "examples/ta181-uncorrected.toml", reference_data / "ta181").data
    data = restricted(data, (190, 220))
    thin = [replace(m, setup=replace(m.setup, thickness=m.setup.thickness / 10)) for m in data.measurements]
    with pytest.raises(ValueError, match="contradict their description"):
        fitted(replace(data, measurements=thin))


def test_a_strong_level_just_outside_is_not_made_of_weak_ones():
    case = flaws.STUDIES[0].case(1, 47)
    energy = fitted(case.data).ladder.within((195, 205)).energy
    assert energy == pytest.approx(case.truth.within((195, 205)).energy, abs=0.3)


@pytest.mark.parametrize(
    ("case", "window"), [((1, 23), (210, 212)), ((2, 4), (209, 210))], ids=["far levels", "all other spins"]
)
def test_a_spin_is_in_doubt_where_others_can_give_way_to_its_rival(case, window):
    estimate = fitted(flaws.STUDIES[0].case(*case).data)
    assert estimate.uncertainty.spin_probability[estimate.ladder.inside(window)].item() < 0.85


def test_the_averages_of_another_nuclide_are_remarked_on():
    case = next(study for study in chart.STUDIES if study.name.endswith("au197")).case(1, 2)
    data = replace(restricted(case.data, (250, 320)), nuclide=chart.TANTALUM, averages=chart.TANTALUM_GROUPS)
    assert "contradict the averages" in fitted(replace(data, allowances=REAL)).remarks[0]


def test_the_oracle_keeps_the_true_levels_and_covers_them_beside_an_invisible_one():
    data, truth = measured(), Ladder.joined(TRUTH, Ladder([218.5], 0, 3, 1e-6, 0.064))
    estimate = best_case.fit(data, np.random.default_rng(0), truth=truth)
    assert estimate.ladder.within(WINDOW).j.tolist() == truth.j.tolist()
    assert {len(sample) for sample in estimate.samples} == {len(estimate.ladder)}
    assert score(Case(data, truth), estimate)["coverage_95"] > 0.9


def test_reweighting_saves_aris_from_peelles_puzzle():
    case = STUDIES[-1].case(1, 1)
    plain, reweighted = (
        score(case, each.fit(case.data, None))["eps_sigma"] for each in (aris, aris_reweighted)
    )
    assert reweighted < plain / 2


def described(folder, reference_data, text, subentry):
    entry = reference_data / f"neutron-exfor/{subentry // 1000}.x4"
    path = folder / "real.toml"
    path.write_text(
        f'{text}\n[[measurement]]\nkind = "transmission"\nfile = "{entry}"\nsubentry = {subentry}\nresolution = "own"'
    )
    description = read_description(path)
    return restricted(description.data, description.data.window), description


def test_real_rhodium_has_one_level(tmp_path, reference_data):
    text = """window = [0.6, 4.5]
        nuclide = { name = "Rh-103", spin = 0.5, radius_fm = 6.56 }
        spin_group = [
            { l = 0, j = 0, spacing = 128, reduced_neutron_width = 2.1, capture_width = 0.16 },
            { l = 0, j = 1, spacing = 43, reduced_neutron_width = 0.71, capture_width = 0.16 },
        ]
        resolution.orr.own = { flight_path = 10.86, burst = 2 }"""
    data, _ = described(tmp_path, reference_data, text, 23452004)
    assert fitted(data).ladder.within(data.window).energy == pytest.approx([1.259], abs=0.003)


@pytest.mark.parametrize(
    "resolution",
    [
        "orr.own = { flight_path = 49.3445, burst = 2 }",
        "gaussian.own = { flight_path = 49.3445, path_spread = 0.03 }",
    ],
    ids=["moderator", "rough Gaussian"],
)
def test_real_gold_has_the_evaluations_levels(tmp_path, reference_data, resolution):
    """The hardest of the range that benchmarks/resonance_targets.py fits: 0.1.0 split one level and misspun another."""
    text = f"""window = [225, 340]
        evaluation = "{reference_data}/ladders/Au197-endfb8.1.csv"
        nuclide.name = "Au-197"
        resolution.{resolution}"""
    data, description = described(tmp_path, reference_data, text, 23222002)
    known = description.evaluations[0].levels_of(data.nuclide).within(data.window)
    estimate = fitted(data)
    scores, (theirs, ours) = level_scores(data, known, estimate), match_levels(data, known, estimate.ladder).T
    assert (len(known), scores["levels_missed"]) == (7, 0)
    assert max(scores["sure_levels_wrong"], scores["sure_spins_wrong"]) <= 1
    strengths = [
        data.spin_weight(each) * each.neutron_width for each in (estimate.ladder[ours], known[theirs])
    ]
    assert np.median(np.abs(np.divide(*strengths) - 1)) < 0.07
