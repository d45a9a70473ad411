"""How far an experiment may differ from its description."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from benchmark_suite.core.checks import assign, checked
from benchmark_suite.core.errors import InputError

from .physics.ladder import SpinGroup
from .physics.layout import NuisanceKind
from .physics.resolution.flight import METRES_PER_MM, flight_time

MARGIN_SPACINGS = 1.5
_MARGIN_FLOOR = 100  # a margin ends this many times below the window at the lowest, to stay clear of 0 eV
_TAIL_LENGTH = 0.7  # 1σ of its logarithm: a factor of two
# Clocks differ by up to 50 ns, which at high energies would be far more than flight paths are ever wrong by.
_CLOCK, _PATH = 50.0, 25.0  # ns, mm

# 1σ of the flaws that descriptions of real experiments have shown.
FLAWS = {
    "resolution": 0.3,
    "tail": 0.1,
    "density": 0.02,
    "thickness": 0.01,
    "holes": 0.005,
    "radius": 0.04,
    "temperature": 0.05,
}
_FIELDS = {
    NuisanceKind.SCATTERING_TILT: "scattering",
    NuisanceKind.RESOLUTION_VARIANCE: "resolution",
    NuisanceKind.TAIL_SHARE: "tail",
}


@dataclass(frozen=True)
class Allowances:
    """What a fit must allow for beyond the levels in the window.

    Zero means that it need not. None leaves it to the fitter: `LeastSquares` takes that as zero, and `completed`
    fills it in.

    Args:
        margin: levels up to this far outside the window (eV) may affect the data.
        scattering: 1σ (b) of the level and of the tilt of a smooth elastic background, from yet farther levels.
        normalisation: relative 1σ of each measurement's scale.
        background: 1σ of a constant added to each measurement.
        time_offset: 1σ (ns) of each measurement's zero of time.
        reweight: re-evaluate the covariances at the model, which avoids Peelle's Pertinent Puzzle.
        resolution: relative 1σ of the resolution's width on each flight path, with a moderator's 10 mm added to it.
        tail: 1σ of the share of the neutrons on each flight path that form a further tail, of a fitted length.
        density, thickness: relative 1σ of all thicknesses together, and of each.
        holes: 1σ of the share of each sample's area that is empty.
        radius, temperature: relative 1σ of the scattering radii, and of the effective temperatures.
        calibration: what is known of single nuisances, by their names: a value and its 1σ, in the unit of their
            `NuisanceKind`. They take the place of zero and the allowance, and a σ of zero holds the value.
        flight_path: 1σ (mm) of the length of each, which only a wide range can tell from a time offset.

    >>> Allowances(margin=5, normalisation=0.04).widen((202, 227))
    (197.0, 232.0)
    >>> Allowances(calibration={"100.13 m: tail_share": (0.2, 0.0)}).centres
    {'100.13 m: tail_share': 0.2}
    """

    margin: float = 0.0
    scattering: float = 0.0
    normalisation: float = 0.0
    background: float = 0.0
    time_offset: float = 0.0
    reweight: bool = False
    resolution: float | None = None
    tail: float | None = None
    density: float | None = None
    thickness: float | None = None
    holes: float | None = None
    radius: float | None = None
    temperature: float | None = None
    calibration: Mapping[str, tuple[float, float]] = field(default_factory=dict, hash=False)
    flight_path: float | None = None

    def __post_init__(self) -> None:
        stated = [name for name in (*FLAWS, "flight_path") if getattr(self, name) is not None]
        for name in "margin", "scattering", "normalisation", "background", "time_offset", *stated:
            assign(self, name, float(checked(name, getattr(self, name), "non-negative", ())))
        pairs = {name: checked(name, pair, "finite", (2,)) for name, pair in self.calibration.items()}
        for name, (_, sigma) in pairs.items():
            checked(f"the σ of {name}", sigma, "non-negative")
        assign(self, "calibration", {name: tuple(pair.tolist()) for name, pair in pairs.items()})

    @classmethod
    def usual(cls, margin: float, highest: float) -> Allowances:
        """Those of a description that states none, with this margin (eV), for data up to `highest` eV."""
        clock = min(_CLOCK, float(flight_time(highest, _PATH * METRES_PER_MM)))
        return cls(
            margin, scattering=0.5, normalisation=0.04, background=0.005, time_offset=clock, reweight=True
        )

    def completed(self) -> Allowances:
        """The same, with the flaws of real experiments wherever it was left to the fitter."""
        unstated = {name: size for name, size in FLAWS.items() if getattr(self, name) is None}
        return replace(self, **unstated)  # type: ignore[arg-type]

    @property
    def is_exact(self) -> bool:
        """Whether the experiment is said to be just as described, as only a synthetic one is."""
        return not (self.normalisation or self.background or self.time_offset or self.scattering)

    @property
    def centres(self) -> dict[str, float]:
        """The value of each calibrated nuisance."""
        return {name: value for name, (value, _) in self.calibration.items()}

    def widen(self, window: tuple[float, float]) -> tuple[float, float]:
        """The window with its margins, above zero."""
        return max(window[0] - self.margin, window[0] / _MARGIN_FLOOR), window[1] + self.margin

    def prior(self, kind: NuisanceKind) -> float:
        """The allowance for a kind of nuisance: its 1σ, which for the resolution's variance is that of the width."""
        if kind is NuisanceKind.TAIL_LENGTH:
            return _TAIL_LENGTH if self.tail else 0.0
        return getattr(self, _FIELDS.get(kind, kind.value)) or 0.0


def mean_spacing(averages: Sequence[SpinGroup]) -> float:
    """Between levels of any spin group (eV)."""
    if not averages:
        raise InputError("no nuclide has levels to find: give one its spin groups, or an `evaluation`")
    return 1 / sum(1 / group.spacing for group in averages)


def default_margin(averages: Sequence[SpinGroup]) -> float:
    return MARGIN_SPACINGS * mean_spacing(averages) if averages else 0.0
