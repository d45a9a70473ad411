"""The generator and the fitters on a fissile nuclide and on a mixture."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import (
    GaussianResolution,
    Ladder,
    LeastSquares,
    Nuclide,
    ResonanceEstimate,
    Setup,
    SpinGroup,
    TabulatedResolution,
    draw_ladder,
)
from benchmark_suite.resonance.domain import DOMAIN
from benchmark_suite.resonance.files.toml.reader import read_description
from benchmark_suite.resonance.synthetic.experiment import Experiment
from benchmark_suite.resonance.synthetic.laboratory import CaptureCounts
from reference_impls.resonance import aris, ladder_bayes, start_from_true


def counted(window, *kinds):
    energy, resolution = np.linspace(*window, 200), GaussianResolution(40, 0.02, 20)
    return tuple(
        CaptureCounts(Setup(kind, kind, energy, thickness, resolution), 2e4, 200, 0.0)
        for kind, thickness in kinds
    )


FISSILE = Experiment(
    "fissile",
    Nuclide(237.0, 0.5, 9.4, fission_channels=2),
    (20.0, 36.0),
    (SpinGroup(0, 0, 9.0, 0.2, 0.04, 100, (0.5, 0.3)), SpinGroup(0, 1, 3.2, 0.08, 0.04, 100, (0.04, 0.0))),
    counted((20, 36), ("transmission", 0.005), ("capture", 0.001), ("fission", 0.001)),
)
MIXTURE = Experiment(
    "mixture",
    Nuclide(175.4, 3.5, 7.0, abundance=0.3, name="Hf-177"),
    (60.0, 75.0),
    (
        SpinGroup(0, 3, 9, 0.2, 0.06),
        SpinGroup(0, 4, 7, 0.2, 0.06),
        SpinGroup(0, 0.5, 15, 1.0, 0.055, nuclide=1),
    ),
    counted((60, 75), ("transmission", 0.01), ("capture", 0.002)),
    others=(Nuclide(176.4, 0, 7.5, abundance=0.6, name="Hf-178"), Nuclide(181.0, 0, 7.0, abundance=0.1)),
    known=Ladder([66.0], 0, 0.5, 0.01, 0.06, nuclide=2),
)


@pytest.fixture(params=[FISSILE, MIXTURE], ids=lambda experiment: experiment.name)
def case(request):
    return request.param.generate(np.random.default_rng(3))


def test_drawn_fission_widths_have_their_means_and_either_sign():
    widths = draw_ladder(
        FISSILE.nuclide, FISSILE.averages[:1], (1, 9e4), np.random.default_rng(0)
    ).further_widths
    np.testing.assert_allclose(np.abs(widths).mean(axis=0), [0.5, 0.3], rtol=0.05)
    np.testing.assert_allclose(np.sign(widths).mean(axis=0), 0, atol=0.03)


def test_the_truth_describes_its_data(case):
    assert np.mean(LeastSquares(case.data).residuals(case.truth) ** 2) == pytest.approx(1, abs=0.15)


def test_the_fitters_come_far_closer_than_a_tenth_off(case):
    rng = np.random.default_rng(0)
    oracle = start_from_true.fit(case.data, rng, truth=case.truth)
    blind = ladder_bayes.fit(case.data, rng, samples=20)
    off = ResonanceEstimate(replace(case.truth, neutron_width=1.1 * case.truth.neutron_width))
    errors = [DOMAIN.score(case, each)["eps_sigma"] for each in (oracle, blind, off)]
    assert max(errors[:2]) < errors[2] / 3
    problem = LeastSquares(case.data)
    assert np.median([np.mean(problem.residuals(each) ** 2) for each in blind.samples]) < 1.15
    draws = blind.cross_sections(case.data, [case.data.window[0]], temperature=300)
    assert draws.fission.shape == (len(blind.samples), 1)
    assert draws.fission.any() == bool(case.data.nuclide.fission_channels)
    assert len(DOMAIN.plot_case(case, blind).axes) == len(case.data.measurements) + 4 + draws.fission.any()


def test_aris_says_that_it_cannot_fit_fission():
    with pytest.raises(ValueError, match="fission"):
        aris.fit(FISSILE.generate(np.random.default_rng(1)).data, np.random.default_rng(0))


def test_an_exported_case_reads_back_whole(case, tmp_path):
    first, *others = case.data.measurements
    table = TabulatedResolution(40.0, [30.0] * 3, [-50.0, 0.0, 200.0], [0.0, 1.0, 0.0])
    setup = replace(first.setup, resolution=table, abundances=(0.5, 0.5, 0.0)[: 3 * bool(case.data.others)])
    nuclide = replace(
        case.data.nuclide, fission_channels=0, groups=tuple(case.data.nuclide.channel_groups.values())
    )
    data = replace(case.data, nuclide=nuclide, measurements=[replace(first, setup=setup), *others])
    read = read_description(DOMAIN.write_case(data, tmp_path / "case")).data
    assert (read.nuclides, read.averages) == (data.nuclides, data.averages)
    np.testing.assert_allclose(
        *(LeastSquares(each).residuals(case.truth) for each in (read, data)), atol=1e-6
    )
