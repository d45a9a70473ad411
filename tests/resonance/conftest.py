"""Targets that between them have every kind of channel, each with levels near 200 eV."""

from dataclasses import replace

import numpy as np
import pytest

from benchmark_suite.resonance import Channel, ChannelGroup, ExitPair, ExternalR, Ladder, Nuclide, RadiusTable
from benchmark_suite.resonance.appraisal import missed

ENERGY = [203.0, 205.0, 205.3, 209.0, 212.0, -20.0]
NEUTRON = [0.02, 0.05, 0.1, 0.003, 0.2, 0.05]
SIGNED = np.array([[0.1, -0.02], [-0.3, 0.05], [0.01, 0.2], [0.04, 0.04], [-0.02, -0.1], [0.2, 0.1]])
LARGE = 150.0  # fm, at which barriers matter at 200 eV


def listed(*channels):
    return Nuclide(100.0, 1.5, LARGE, groups=[ChannelGroup(2, channels)])


def targets():
    spins, fissile = [3, 4, 4, 3, 4, 3], {"awr": 233.0, "spin": 3.5, "radius_fm": 9.6}
    yield "fissile", [Nuclide(**fissile, fission_channels=2)], Ladder(ENERGY, 0, spins, NEUTRON, 0.04, SIGNED)
    waves = Ladder(ENERGY, [0, 1, 1, 2, 0, 1], spins, NEUTRON, 0.04, np.abs(SIGNED[:, 0]))
    for formalism in "slbw", "mlbw":
        yield formalism, [Nuclide(233.0, 3.5, LARGE, 2, fission_channels=1, formalism=formalism)], waves
    levels = Ladder(ENERGY, 1, 2, NEUTRON, 0.04, SIGNED)
    first = Channel(
        "elastic", 1, 1, LARGE, 120.0, boundary=-1.0, external=ExternalR(0, 400, 0.1, 1e-4, 0, 0.05)
    )
    second = Channel("elastic", 1, 2, RadiusTable((1.0, 400.0), (140.0, 160.0)))
    yield "entrances", [listed(first, second, Channel("fission"))], levels
    inelastic = Channel("other", 0, 2, LARGE, pair=ExitPair(-150.0, 0.99))
    proton = Channel("other", 1, 2, 5.0, pair=ExitPair(6e5, 0.97, 16.0))
    yield "exits", [listed(Channel("elastic", 1, 1, LARGE), inelastic, proton)], levels
    mixture = [Nuclide(**fissile, fission_channels=2, abundance=0.3), Nuclide(55.5, 0, 6.0, abundance=0.7)]
    oxygen = Nuclide(15.86, 0, 5.5, abundance=2.0)
    own = np.array([0, 1, 0, 0, 1, 0])
    levels = Ladder(ENERGY, 0, np.where(own, 0.5, spins), NEUTRON, 0.04, SIGNED * (1 - own[:, None]), own)
    yield "mixture", [*mixture, oxygen], levels


TARGETS = {name: (nuclides, ladder) for name, nuclides, ladder in targets()}


@pytest.fixture
def few_ladders(monkeypatch):
    """For tests that do not judge the mean spacing, whose simulation takes a second."""
    monkeypatch.setattr(missed, "_LADDERS", 100)
    monkeypatch.setattr(missed, "_NEAREST", 60)


@pytest.fixture
def quick_fits(few_ladders, monkeypatch):
    """For those that do not look at a fit's figures either."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda figure, path, **options: path.touch())


@pytest.fixture(params=TARGETS)
def target(request):
    """The nuclides of a sample, and their levels."""
    return TARGETS[request.param]


@pytest.fixture
def writable_target(target):
    """The same, but for the table of radii, which no format can hold beside listed channels."""
    nuclides, ladder = target
    if nuclides[0].groups:
        first, second, third = nuclides[0].groups[0].channels
        if isinstance(second.radius_fm, RadiusTable):
            return [listed(first, replace(first, spin=2, radius_fm=160.0, external=None), third)], ladder
    return target
