"""Synthetic twins of real measurements."""

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion.domain import DOMAIN


@pytest.fixture
def exported(tmp_path):
    case = next(study for study in DOMAIN.studies if study.name == "fusion/realistic").case(1, 0)
    (tmp_path / "run").mkdir()
    return case, DOMAIN.write_case(case.data, tmp_path / "run")


def describe(exported, text=""):
    path = exported[1].with_name("mine.toml")
    path.write_text(f'domain = "fusion"\nfile = "run.csv"\n{text}')
    return path


def test_a_twin_resembles_its_table_and_variants_share_its_truths(exported):
    path = describe(exported, "[what_if.longer]\nbeam_time = 4\n[what_if.even]\nstep = 0.5\nscatter = 2")
    studies = DOMAIN.load_studies(path, None)
    assert DOMAIN.reads(path)
    assert [study.name for study in studies] == ["fusion/mine", "fusion/mine-longer", "fusion/mine-even"]
    real, (twin, longer, even) = exported[0].data, (study.case(0, 0) for study in studies)
    np.testing.assert_array_equal(twin.data.energy, real.energy)
    np.testing.assert_allclose(twin.data.relative_uncertainty, real.relative_uncertainty)
    assert np.median(np.abs(np.log(twin.truth.cross_section / real.cross_section))) < 0.3
    np.testing.assert_array_equal(longer.truth.distribution, twin.truth.distribution)
    np.testing.assert_allclose(longer.data.relative_uncertainty, real.relative_uncertainty / 2)
    np.testing.assert_allclose(np.diff(even.data.energy), 0.5)
    np.testing.assert_allclose(even.truth.distribution[:40], twin.truth.distribution[:40], rtol=1e-4)
    assert (
        1.3
        < np.std((even.data.cross_section / even.truth.cross_section - 1) / even.data.relative_uncertainty)
        < 2.8
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[what_if.a]\nbeamtime = 2", "what_if.a.beamtime: unknown key"),
        ("[what_if.a]\nstep = 100", "what_if.a: too few points"),
        ("[what_if.a]\nextra_energies = [300]", "what_if.a: a twin reaches"),
        ('subentry = "O1047002"', "no usable subentry"),
    ],
)
def test_a_faulty_description_is_refused(exported, text, message):
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        DOMAIN.load_studies(describe(exported, text), None)
