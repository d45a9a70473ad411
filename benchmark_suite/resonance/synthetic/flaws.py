"""Studies of an experiment that is not as described. They share their true ladders, and all the noise that they can.

The experiment is the paper's, told with a real user's allowances. The sizes of the flaws are those of real data.
"""

from dataclasses import dataclass, replace

import numpy as np

from benchmark_suite.core.study import Case, Study
from benchmark_suite.resonance.allowances import Allowances, default_margin
from benchmark_suite.resonance.data import Measurement, ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder, TrueLadder
from benchmark_suite.resonance.physics.model import ForwardModel
from benchmark_suite.resonance.physics.resolution.orr import OrrResolution
from benchmark_suite.resonance.physics.setup import Corrections, Setup

from .chart import GOLD, GOLD_GROUPS, TIERS
from .experiment import draw_ladder
from .laboratory import TransmissionCounts
from .studies import SPIN_3, SPIN_4, TANTALUM, WINDOW, rpi_instruments

AVERAGES = SPIN_3, SPIN_4
ALLOWANCES = Allowances.usual(default_margin(AVERAGES), WINDOW[1])
_INSTRUMENTS = rpi_instruments()
_TAIL = 550.0  # ns, as RPI's transmissions show
_OUTLIER = 5.0, 20.0  # how far one is off, in its σ


@dataclass(frozen=True)
class FlawedExperiment:
    """A dataset. Each flaw says how the truth differs from what the fitter is told.

    Args:
        moderator: a factor on the moderator's free path, which widens the resolution.
        tail_share: of the neutrons on the transmissions' flight path, which come late.
        yield_scale: a factor on the capture yields.
        thickness, radius, capture_width: factors on every sample's, on the hard spheres', and on the mean.
        holes: the share of each sample's area that is empty.
        outliers: the share of the points that are wild.
        beyond: how far (eV) past the margins there are levels.
        one_open_beam: whether the transmissions were all reduced with the same run of it.
        impurity: its atoms for each of tantalum. It has tantalum's mass, and levels like gold's.
    """

    moderator: float = 1.0
    tail_share: float = 0.0
    yield_scale: float = 1.0
    thickness: float = 1.0
    radius: float = 1.0
    capture_width: float = 1.0
    holes: float = 0.0
    outliers: float = 0.0
    beyond: float = 0.0
    one_open_beam: bool = False
    impurity: float = 0.0
    name: str = "resonance/flawed"
    version: int = 1

    def generate(self, rng: np.random.Generator) -> Case[ResonanceData, Ladder]:
        low, high = near = ALLOWANCES.widen(WINDOW)
        truth = draw_ladder(TANTALUM, AVERAGES, near, rng)
        *streams, wild = rng.spawn(len(_INSTRUMENTS) + 1)
        open_beam = int(wild.integers(2**32))
        if self.beyond:
            ranges = (max(low - self.beyond, 1.0), low), (high, high + self.beyond)
            truth = Ladder.joined(
                truth, *(draw_ladder(TANTALUM, AVERAGES, each, rng) for each in ranges)
            ).sorted()
        nuclides, levels = [TANTALUM], truth
        if self.impurity:
            nuclides.append(replace(GOLD, awr=TANTALUM.awr, abundance=self.impurity))
            levels = Ladder.joined(truth, draw_ladder(GOLD, GOLD_GROUPS, near, rng).of_nuclide(1))

        values = ForwardModel(nuclides, [self._actual(each.setup) for each in _INSTRUMENTS]).predict(levels)
        measurements = []
        for instrument, value, stream in zip(_INSTRUMENTS, values, streams, strict=True):
            if isinstance(instrument, TransmissionCounts):
                shared = np.random.default_rng(open_beam) if self.one_open_beam else None
                measurement = instrument.measure(self.holes + (1 - self.holes) * value, stream, shared)
            else:
                measurement = instrument.measure(self.yield_scale * (1 - self.holes) * value, stream)
            measurements.append(self._told(measurement, wild))
        nuclide = replace(TANTALUM, radius_fm=TANTALUM.radius_fm / self.radius)
        averages = tuple(
            replace(group, capture_width=group.capture_width / self.capture_width) for group in AVERAGES
        )
        data = ResonanceData(nuclide, WINDOW, tuple(measurements), averages, ALLOWANCES)
        return Case(data, TrueLadder.of(truth, swell=self.radius - 1))

    def _actual(self, setup: Setup) -> Setup:
        resolution = setup.resolution
        assert isinstance(resolution, OrrResolution)
        resolution = replace(
            resolution, moderator=tuple(self.moderator * term for term in resolution.moderator)
        )
        setup = replace(setup, resolution=resolution, thickness=setup.thickness / (1 - self.holes))
        if not self.tail_share or setup.kind != "transmission":
            return setup
        # The function keeps its centroid, but the other neutrons are to come as described.
        tailed = replace(resolution, tail=_TAIL, tail_share=self.tail_share)
        return replace(setup, resolution=tailed, corrections=Corrections(time_zero=self.tail_share * _TAIL))

    def _told(self, measurement: Measurement, rng: np.random.Generator) -> Measurement:
        size = len(measurement.value)
        pulls = (rng.random(size) < self.outliers) * rng.uniform(*_OUTLIER, size) * rng.choice([-1, 1], size)
        setup = replace(measurement.setup, thickness=measurement.setup.thickness / self.thickness)
        return replace(
            measurement, setup=setup, value=measurement.value + pulls * measurement.covariance.statistical
        )


_RADIUS = 7.86 / 8.127  # the measurers' radius over the paper's

STUDIES = tuple(
    Study(f"resonance/flawed-{label}", description, experiment, tiers=TIERS)
    for label, description, experiment in [
        ("none", "Two spin groups, as described, with the allowances of real data", FlawedExperiment()),
        ("resolution", "The moderator blurs twice as much as stated", FlawedExperiment(moderator=2)),
        ("tail", "A fifth of the neutrons come 550 ns late", FlawedExperiment(tail_share=0.2)),
        ("normalisation", "The capture yields are 20% low", FlawedExperiment(yield_scale=0.8)),
        ("thickness", "The samples are 5% thicker than stated", FlawedExperiment(thickness=1.05)),
        ("radius", "The radius is 3.3% less than stated", FlawedExperiment(radius=_RADIUS)),
        (
            "capture-width",
            "The mean capture width is 30% less than stated",
            FlawedExperiment(capture_width=0.7),
        ),
        ("holes", "3% of each sample's area is holes", FlawedExperiment(holes=0.03)),
        ("outliers", "1% of the points are off by 5 to 20σ", FlawedExperiment(outliers=0.01)),
        ("outside", "Levels reach 300 eV beyond the margins", FlawedExperiment(beyond=300)),
        (
            "open-beam",
            "The transmissions share the noise of one open beam",
            FlawedExperiment(one_open_beam=True),
        ),
        ("impurity", "The samples hold 0.5% of another heavy nuclide", FlawedExperiment(impurity=0.005)),
        (
            "several",
            "Tail, normalisation, radius, outside levels and open beam, as in RPI's real data",
            FlawedExperiment(tail_share=0.2, yield_scale=0.8, radius=_RADIUS, beyond=300, one_open_beam=True),
        ),
    ]
)
