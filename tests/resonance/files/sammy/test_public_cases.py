"""SAMMY's public test cases against SAMMY's own curves."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

from benchmark_suite import InputError
from benchmark_suite.resonance import ForwardModel, cross_sections
from benchmark_suite.resonance.files.description import with_evaluations
from benchmark_suite.resonance.files.sammy.case import read_case
from benchmark_suite.resonance.physics.theory.doppler import BOLTZMANN
from benchmark_suite.resonance.real.check import check_file

AGREE = """004 006 007 008 010 012 015 016 018 019 022 024 025 028 029 034 037 041 047 050 055 067 101 103 122 129
135 157"""
# SAMMY integrates on the data's own grid, with a few points added, and is off where that is coarser than its kernel.
COARSE = ["030", "040"]
REFUSED = {"005": "MULTI-STYLE", "009": "HIGH ENERGY", "098": "CLM"}
# Where the parameter file sets them: the thickness, and the normalisation and background that answers are cleared of.
OVERRIDDEN = {
    "tr015": (0.1724, 1, 0.02),
    "tr022": (0.0175, 1, 0),
    "tr025": (0.0175, 1, 0),
    "tr034": (0.01055, 0.42468, 0),
    "tr103": (0.1724, 1.0032655, 0.07239),
    "tr157": (0.0469314, 1, 1e-6),
}
BACKGROUND_DIGITS = 100  # a transmission this far above the background survives SAMMY's subtraction of it


class PublicCase:
    """Its data file is written from the answer, in the format and the quantity that the input file asks for."""

    def __init__(self, folder, scratch):
        self.inp = min(folder.glob("*.inp"))
        self.par = min([*folder.glob("*.par"), *folder.glob("*.end"), *folder.glob("t109_*")])
        self.dat, self.out = scratch / "case.dat", scratch / "out"
        text = self.inp.read_text().upper()
        answer = np.loadtxt(min((folder / "answers").glob("*.plt")), skiprows=1)
        energy, value, sigma, self.sammy = answer[:, :4].T
        if "RECONSTRUCT" in text:  # whatever its heading, the answer has the total, elastic and capture
            self.sammy, sigma = value, value / 100
        in_kev = float(text.splitlines()[1][30:40]) > 1000 and "RECONSTRUCT" not in text
        self.energy = 1e3 * energy if in_kev else energy
        transmission = re.search(r"^.{10}(.{1,10}).*\nTRANS", text, re.MULTILINE)
        plain = float(transmission[1]) if transmission else None, 1, 0
        self.thickness, self.scale, self.background = OVERRIDDEN.get(folder.name, plain)
        if self.thickness:
            value = self.scale * np.exp(-self.thickness * value)
            value, sigma = value + self.background, sigma * self.thickness * value
        rows = np.transpose([self.energy, value, sigma])
        if "TWENTY" in text:
            np.savetxt(self.dat, rows, "%20.10e", "")
        elif re.search("CSISRS|ONE POINT", text):
            self.dat.write_text("".join(f"{e:11.9f}"[:11] + f"{v:11.4e}{s:11.4e}\n" for e, v, s in rows))
        else:
            fields = [f"{e:15.8e}{v:15.8e}" + f"{abs(s / v):7.5f}"[:7] for e, v, s in rows]
            self.dat.write_text("".join("".join(fields[i : i + 3]) + "\n" for i in range(0, len(fields), 3)))

    def errors(self):
        """Of each point, relative to SAMMY's cross section."""
        # Some answers were made with another range than the file's.
        window = self.energy.min(), self.energy.max()
        list(check_file(self.inp, self.out, [], {"companions": (self.par, self.dat), "window": window}))
        model = pd.read_csv(self.out / self.inp.stem / "model.csv").sort_values("energy_eV")
        np.testing.assert_allclose(model.energy_eV, np.sort(self.energy), rtol=1e-7)
        ours, sammy = model.model.to_numpy(), self.sammy[np.argsort(self.energy)]
        if not self.thickness:
            return np.abs(ours / sammy - 1)
        kept = np.exp(-self.thickness * sammy) > min(BACKGROUND_DIGITS * self.background, 1e-4)
        return np.abs(-np.log((ours[kept] - self.background) / self.scale) / self.thickness / sammy[kept] - 1)


@pytest.mark.parametrize("number", [*AGREE.split(), *COARSE])
def test_the_curve_is_sammys(reference_data, tmp_path, number):
    errors = PublicCase(reference_data / f"sammy-cases/tr{number}", tmp_path).errors()
    assert np.quantile(errors, 0.99) < (0.02 if number in COARSE else 0.01)
    assert np.median(errors) < 0.003


@pytest.mark.parametrize("number", COARSE)
def test_where_sammys_grid_is_coarse_the_curve_is_that_of_a_fine_one(reference_data, tmp_path, number):
    case = PublicCase(reference_data / f"sammy-cases/tr{number}", tmp_path)
    described = read_case(case.inp, case.par, case.dat)
    assert "further apart than the broadening is wide" in described.notes[-1]
    data = with_evaluations(described.data, described.evaluations)
    setup = data.measurements[0].setup
    kernel, thermal = setup.resolution.kernel(setup.energy, step=0.01), BOLTZMANN * setup.temperature
    root = np.linspace(*np.sqrt([0.99 * kernel.energy.min(), 1.01 * kernel.energy.max()]), 40_000)
    cold = root**2 * cross_sections(data.nuclides, data.known, root**2, temperature=0).total
    warm = gaussian_filter1d(cold, np.sqrt(thermal / data.nuclide.awr / 2) / (root[1] - root[0])) / root**2
    sharp = np.interp(kernel.energy, root**2, np.exp(-setup.thickness * warm))
    (ours,) = ForwardModel(data.nuclides, [setup], 1e-5).predict(data.known)
    np.testing.assert_allclose(np.log(ours), np.log(np.sum(kernel.weight * sharp, axis=1)), rtol=1e-3)


@pytest.mark.parametrize("number", REFUSED)
def test_what_is_not_implemented_is_refused_by_name(reference_data, tmp_path, number):
    with pytest.raises(InputError, match=rf"line \d+: .*{REFUSED[number]}.* is not implemented"):
        PublicCase(reference_data / f"sammy-cases/tr{number}", tmp_path).errors()
