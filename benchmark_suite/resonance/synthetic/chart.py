"""Studies across the chart of nuclides. Each experiment is as described, and is told with a real user's allowances.

The averages are those that `average_parameters` finds in ENDF/B-VIII.1's levels, but for U-235 (JENDL-3.3) and Fe-56.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmark_suite.core.study import Study
from benchmark_suite.resonance.allowances import Allowances, default_margin
from benchmark_suite.resonance.physics.ladder import SpinGroup
from benchmark_suite.resonance.physics.nuclide import Nuclide
from benchmark_suite.resonance.physics.resolution.flight import channel_widths, flight_time
from benchmark_suite.resonance.physics.resolution.pulse import IkedaCarpenter
from benchmark_suite.resonance.physics.setup import Setup

from .experiment import Experiment
from .laboratory import BeamRun, CaptureCounts, Instrument, TransmissionCounts

TIERS = {"smoke": 2, "ci": 30, "paper": 100}

# A water moderator at an electron linac. In a channel the open beam gives 5000 counts, and a yield of 1 gives 2000.
_FREE_PATH, _BURST = 7.0, 10.0  # mm, ns
_OPEN_COUNTS, _UNIT_COUNTS, _YIELD_BACKGROUND, _YIELD_ERROR = 5000.0, 2000.0, 20.0, 0.02
_BACKGROUND, _BACKGROUND_ERROR, _MONITOR = 0.05, 0.03, 0.005  # of the open beam; and two relative 1σ
_DOF = 400.0  # capture widths scatter by 7% in these evaluations


def _groups(*rows: tuple[int, float, float, float, float], nuclide: int = 0) -> tuple[SpinGroup, ...]:
    return tuple(SpinGroup(*row, capture_dof=_DOF, nuclide=nuclide) for row in rows)


TANTALUM = Nuclide(179.3936, 3.5, 7.86, name="Ta-181")
TANTALUM_GROUPS = _groups((0, 3, 9.93, 0.482, 0.068), (0, 4, 7.35, 0.322, 0.068))
GOLD = Nuclide(195.2745, 1.5, 9.69, name="Au-197")
GOLD_GROUPS = _groups((0, 1, 40.7, 1.86, 0.128), (0, 2, 23.5, 1.074, 0.126))
URANIUM = Nuclide(236.0058, 0, 9.48, l_max=1, name="U-238")
URANIUM_GROUPS = _groups(
    (0, 0.5, 21.3, 0.522, 0.0237), (1, 0.5, 21.9, 0.778, 0.0237), (1, 1.5, 11.0, 0.32, 0.0237)
)
FISSILE = Nuclide(233.025, 3.5, 9.602, fission_channels=2, name="U-235")
FISSILE_GROUPS = (
    SpinGroup(0, 3, 1.067, 0.0215, 0.0403, _DOF, further_widths=(0.090, 0.120)),
    SpinGroup(0, 4, 0.845, 0.0183, 0.0403, _DOF, further_widths=(0.082, 0.061)),
)
# RIPL's s-waves: D = 25.4 keV, S = 2.3e-4, Γγ = 0.92 ± 0.41 eV. The p-waves are 2J + 1 as dense, with S = 0.6e-4.
IRON = Nuclide(55.454, 0, 5.437, l_max=1, name="Fe-56")
IRON_GROUPS = (
    SpinGroup(0, 0.5, 25.4e3, 2490, 0.92, capture_dof=10),
    SpinGroup(1, 0.5, 25.4e3, 650, 0.5, capture_dof=10),
    SpinGroup(1, 1.5, 12.7e3, 325, 0.5, capture_dof=10),
)
HAFNIUM = (  # without its 0.16% of Hf-174
    Nuclide(175.4232, 3.5, 7.0, abundance=0.186, name="Hf-177"),
    Nuclide(177.4086, 4.5, 7.8, abundance=0.1362, name="Hf-179"),
    Nuclide(174.43, 0, 7.6, abundance=0.0526, name="Hf-176"),
    Nuclide(176.4151, 0, 7.5, abundance=0.2728, name="Hf-178"),
    Nuclide(178.4007, 0, 8.33, abundance=0.3508, name="Hf-180"),
)
HAFNIUM_GROUPS = (
    *_groups((0, 3, 5.38, 0.447, 0.057), (0, 4, 4.28, 0.311, 0.057)),
    *_groups((0, 4, 8.08, 0.467, 0.052), (0, 5, 7.18, 0.658, 0.052), nuclide=1),
    *_groups((0, 0.5, 30.0, 1.8, 0.06), nuclide=2),
    *_groups((0, 0.5, 57.7, 3.95, 0.051), nuclide=3),
    *_groups((0, 0.5, 107.6, 3.6, 0.05), nuclide=4),
)


def instrument(setup: Setup) -> Instrument:
    """One that counts alike in each channel, if their energies are even in √E."""
    if setup.kind != "transmission":
        return CaptureCounts(setup, _UNIT_COUNTS, _YIELD_BACKGROUND, _YIELD_ERROR)
    # Such channels last as 1/E, which a flux that grows as E makes up for.
    path, energy = setup.resolution.flight_path, setup.energy
    pulses = _OPEN_COUNTS / np.median(energy / 215 * channel_widths(energy, path) / 1e9)
    run = BeamRun(float(pulses), background_scale=(1.0, _BACKGROUND_ERROR), constant_background=(0.0, 0.0))
    amplitude = _BACKGROUND * float(flight_time(215.0, path) / 1e3) ** 2
    background = {"amplitude": (amplitude, _BACKGROUND_ERROR * amplitude), "exponent": (2.0, 0.0)}
    return TransmissionCounts(
        setup, run, run, **background, correlation=0.0, monitor=_MONITOR, open_rate=1.0, flux_exponent=1.0
    )


def _study(
    label: str,
    description: str,
    nuclides: Sequence[Nuclide],
    averages: tuple[SpinGroup, ...],
    window: tuple[float, float],
    beam: tuple[float, int],
    samples: Sequence[tuple[str, float]],
) -> Study:
    """`beam` is the flight path (m) and the number of channels, and each sample a kind and a thickness (atoms/b)."""
    resolution = IkedaCarpenter(beam[0], (_FREE_PATH,), burst=_BURST)
    energy = np.linspace(window[0] ** 0.5, window[1] ** 0.5, beam[1] + 2)[1:-1] ** 2
    instruments = tuple(
        instrument(Setup(f"{kind} {thickness:g}", kind, energy, thickness, resolution))
        for kind, thickness in samples
    )
    name, allowances = f"resonance/chart-{label}", Allowances.usual(default_margin(averages), window[1])
    experiment = Experiment(
        name, nuclides[0], window, averages, instruments, allowances, others=tuple(nuclides[1:])
    )
    return Study(name, description, experiment, tiers=TIERS)


def _usual(thin: float, thick: float, capture: float) -> list[tuple[str, float]]:
    return [("transmission", thin), ("transmission", thick), ("capture", capture)]


STUDIES = (
    _study(
        "ta181-low",
        "Ta-181 from 2 to 30 eV",
        [TANTALUM],
        TANTALUM_GROUPS,
        (2, 30),
        (25, 400),
        _usual(3e-4, 6e-3, 3e-4),
    ),
    _study(
        "ta181-2kev",
        "Ta-181 at 2 keV, where levels overlap",
        [TANTALUM],
        TANTALUM_GROUPS,
        (2000, 2030),
        (100, 120),
        _usual(0.017, 0.067, 0.0056),
    ),
    _study(
        "u238-strong",
        "U-238 from 30 to 170 eV, where levels are black",
        [replace(URANIUM, l_max=0)],
        URANIUM_GROUPS[:1],
        (30, 170),
        (50, 700),
        _usual(1e-3, 0.02, 1e-3),
    ),
    _study(
        "u238-p-waves",
        "U-238 at 2 keV, with p-waves",
        [URANIUM],
        URANIUM_GROUPS,
        (2000, 2040),
        (150, 160),
        _usual(0.012, 0.1, 0.012),
    ),
    _study(
        "au197",
        "Au-197 from 250 to 370 eV",
        [GOLD],
        GOLD_GROUPS,
        (250, 370),
        (50, 400),
        _usual(3e-3, 0.0176, 3e-3),
    ),
    _study(
        "fe56",
        "Fe-56 from 20 to 40 keV, with narrow p-waves on broad s-waves",
        [IRON],
        IRON_GROUPS,
        (20e3, 40e3),
        (100, 1000),
        [("transmission", 0.02), ("transmission", 0.2), ("capture", 0.004)],
    ),
    _study(
        "u235",
        "U-235 at 20 eV, with two fission channels",
        [FISSILE],
        FISSILE_GROUPS,
        (18, 21),
        (50, 150),
        [("transmission", 0.005), ("capture", 1e-3), ("fission", 1e-3)],
    ),
    _study(
        "hafnium",
        "Natural hafnium at 50 eV: five isotopes",
        HAFNIUM,
        HAFNIUM_GROUPS,
        (45, 53),
        (26, 130),
        _usual(2e-3, 0.02, 2e-3),
    ),
)
