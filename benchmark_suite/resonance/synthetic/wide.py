"""The study of a whole range. Its experiment departs from its description by what the allowances say."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from benchmark_suite.core.study import Case, Study
from benchmark_suite.resonance.allowances import Allowances, default_margin
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder, TrueLadder
from benchmark_suite.resonance.physics.layout import SCATTERING_KINDS, Nuisance, NuisanceKind
from benchmark_suite.resonance.physics.model import possible_nuisances, predicted
from benchmark_suite.resonance.physics.resolution.pulse import IkedaCarpenter
from benchmark_suite.resonance.physics.setup import Setup

from .chart import TANTALUM, TANTALUM_GROUPS, instrument
from .experiment import draw_ladder
from .laboratory import CaptureCounts, TransmissionCounts

_WINDOW, _CHANNELS = (300.0, 850.0), 2400  # 130 levels, with about two channels to a Doppler width
_LEVELS = (-2000.0, 3000.0)  # eV between which there are any
_SAMPLES = ("transmission", 0.006), ("transmission", 0.034), ("capture", 0.002)  # atoms/b
_RESOLUTION = IkedaCarpenter(100.0, (7.0,), burst=10.0)
_ALLOWANCES = Allowances(
    default_margin(TANTALUM_GROUPS),
    scattering=0.5,
    normalisation=0.03,
    background=0.002,
    time_offset=5.0,
    reweight=True,
    resolution=0.0,
    tail=0.0,
    density=0.01,
    thickness=0.005,
    holes=0.0,
    radius=0.02,
    temperature=0.0,
)


@dataclass(frozen=True)
class WideExperiment:
    """A dataset: two transmissions with one open beam, and a capture yield."""

    name: str = "resonance/range"
    version: int = 1

    def generate(self, rng: np.random.Generator) -> Case[ResonanceData, Ladder]:
        truth = draw_ladder(TANTALUM, TANTALUM_GROUPS, _LEVELS, rng)
        energy = np.linspace(_WINDOW[0] ** 0.5, _WINDOW[1] ** 0.5, _CHANNELS + 2)[1:-1] ** 2
        setups = [Setup(f"{kind} {n:g}", kind, energy, n, _RESOLUTION) for kind, n in _SAMPLES]
        flaws = {
            each.name: _ALLOWANCES.prior(each.kind) * rng.standard_normal()
            for each in possible_nuisances(setups)
            if _ALLOWANCES.prior(each.kind) and each.kind not in SCATTERING_KINDS
        }
        # A yield's counter draws a part of its scale itself.
        own = cast(CaptureCounts, instrument(setups[-1])).normalisation / _ALLOWANCES.normalisation
        flaws[Nuisance(NuisanceKind.NORMALISATION, setups[-1].name).name] *= np.sqrt(1 - own**2)
        # A background is wrongly subtracted after the counting, since no count can be negative.
        backgrounds = [flaws.pop(Nuisance(NuisanceKind.BACKGROUND, setup.name).name) for setup in setups]
        open_beam, measurements = int(rng.integers(2**32)), []
        values = predicted(TANTALUM, setups, truth, flaws)
        for setup, value, background, stream in zip(
            setups, values, backgrounds, rng.spawn(len(setups)), strict=True
        ):
            if isinstance(counter := instrument(setup), TransmissionCounts):
                counted = counter.measure(value, stream, np.random.default_rng(open_beam))
            else:
                counted = counter.measure(value, stream)
            measurements.append(replace(counted, value=counted.value + background))
        data = ResonanceData(TANTALUM, _WINDOW, tuple(measurements), TANTALUM_GROUPS, _ALLOWANCES)
        return Case(data, TrueLadder.of(truth, swell=flaws[NuisanceKind.RADIUS]))


STUDY = Study(
    "resonance/range",
    "Ta-181 from 300 to 850 eV: 130 levels in one fit, with its covariance",
    WideExperiment(),
    tiers={"smoke": 1, "ci": 2, "paper": 40},
)
