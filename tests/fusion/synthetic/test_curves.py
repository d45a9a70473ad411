"""Synthetic measurements."""

import numpy as np
import pytest

from benchmark_suite import Case
from benchmark_suite.fusion.domain import DOMAIN

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


def cases(name, count):
    return [STUDIES[name].case(1, index) for index in range(count)]


def pulls(some: list[Case]):
    return np.concatenate([(c.data.cross_section - c.truth.cross_section) / c.data.uncertainty for c in some])


def test_the_papers_sixteen_datasets_all_differ():
    wong = [study for name, study in STUDIES.items() if name.startswith("wong-")]
    assert len({study.case(0, 0).data.energy[0] for study in wong}) == len(wong) == 16


@pytest.mark.parametrize("name", ["wong-k0-de1-eta2", "coupled-mixed", "ccfull"])
def test_noise_is_as_quoted_and_errors_do_not_reveal_the_truth(name):
    some = cases(name, 30)
    assert pulls(some).std() == pytest.approx(1, abs=0.1)
    assert np.ptp(some[0].data.relative_uncertainty) < 1e-15


def test_steps_scatter_by_kappa_and_the_range_hides_the_barrier():
    some = cases("wong-k0.25-de0.5-eta1", 40)
    steps = np.concatenate([np.diff(case.data.energy) for case in some])
    assert (steps.mean(), steps.std()) == pytest.approx((0.5, 0.125), abs=0.01)
    below = [case.data.grid[case.truth.distribution.argmax()] - case.data.energy[0] for case in some]
    assert 8.8 < min(below) < 9.4
    assert 10.6 < max(below) < 11.2


def test_realistic_errors_are_understated_and_grow_below_the_barrier():
    some = cases("realistic", 40)
    assert 1.1 < 1.48 * np.median(np.abs(pulls(some))) < 1.45
    errors = np.median([case.data.relative_uncertainty[[0, -1]] for case in some], axis=0)
    assert errors[0] > 0.2 > 0.05 > errors[1]
