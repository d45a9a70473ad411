"""What the forward model needs to know about one measurement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from benchmark_suite.core.checks import Floats, Rule, assign, check_columns, check_numbers, checked
from benchmark_suite.core.errors import InputError

from .nuclide import Nuclide
from .resolution.flight import flight_energy, flight_time
from .resolution.kernel import NoResolution, Resolution
from .sample.observables import OBSERVABLES, Observable, ReactionYield, Transmission

MAX_POINTS = 100_000
MultipleScattering = bool | Literal["series", "transport"]


@dataclass(frozen=True)
class Corrections:
    """What is known to be wrong with reported points, as SAMMY has it. With E in eV, a value becomes

    `scale` × value + `constant` + `over_root` / √E + `times_root` √E + `exponential` exp(-`decay` / √E).

    A point's true energy is that of a flight path `path_scale` times as long, in `time_zero` (ns) less time.

    >>> Corrections(scale=1.02, over_root=0.1).background(np.array([100.0])).tolist()
    [0.01]
    """

    scale: float = 1.0
    constant: float = 0.0
    over_root: float = 0.0
    times_root: float = 0.0
    exponential: float = 0.0
    decay: float = 0.0
    time_zero: float = 0.0
    path_scale: float = 1.0

    def __post_init__(self) -> None:
        rules: dict[str, Rule] = dict.fromkeys(vars(self), "finite")
        rules["path_scale"] = "positive"
        check_numbers(self, **rules)

    def background(self, energy: Floats) -> Floats:
        """What is added at these energies (eV)."""
        root = np.sqrt(energy)
        smooth = self.constant + self.over_root / root + self.times_root * root
        return smooth + self.exponential * np.exp(-self.decay / root)


@dataclass(frozen=True, eq=False)
class Setup:
    """A sample in a beam. Setups compare by value, so that they can key a cache.

    Args:
        name: any that tells it from the others.
        kind: what is reported. "transmission"; the yield of "capture" or "fission"; the "total" cross section
            (b), as -ln T / `thickness`; or that of a thin sample (b), as in "fission-cross-section", which may
            also be "elastic", "capture" or "absorption".
        energy: of the points, ascending, in eV.
        thickness: in atoms/b, or molecules/b. A cross section needs none.
        resolution: the instrument's.
        temperature: the sample's effective one, in K. It can be 0 with `NoResolution` and no multiple scattering.
        multiple_scattering: whether a yield includes it. "series" and "transport" name its two models.
        abundances: the atoms of each nuclide for one that `thickness` counts, where not the nuclides' own.
        corrections: a scale, a background and a calibration of the energies that are known.

    >>> from benchmark_suite.resonance import GaussianResolution
    >>> Setup("foil", "capture", [200, 201, 202], 0.0056, GaussianResolution(45.3, burst=9)).observable.label
    'Capture yield'
    """

    name: str
    kind: str
    energy: Floats
    thickness: float
    resolution: Resolution
    temperature: float = 294.261
    multiple_scattering: MultipleScattering = True
    abundances: tuple[float, ...] = ()
    corrections: Corrections | None = None

    def __post_init__(self) -> None:
        if self.kind not in OBSERVABLES:
            raise InputError(f"kind must be one of {', '.join(map(repr, OBSERVABLES))}, not {self.kind!r}")
        check_columns(self, energy="positive")
        needs_thickness = isinstance(self.observable, Transmission | ReactionYield)
        check_numbers(
            self, thickness="positive" if needs_thickness else "non-negative", temperature="non-negative"
        )
        if self.multiple_scattering not in (True, False, "series", "transport"):
            raise InputError(
                f"multiple_scattering must be true, false, 'series' or 'transport', not {self.multiple_scattering!r}"
            )
        if not isinstance(self.multiple_scattering, str):
            assign(self, "multiple_scattering", bool(self.multiple_scattering))
        assign(
            self, "abundances", tuple(checked("abundances", self.abundances, "non-negative").ravel().tolist())
        )
        if not 1 <= len(self.energy) <= MAX_POINTS:
            raise InputError(f"{self.name} must have 1 to {MAX_POINTS:,} points, not {len(self.energy):,}")
        if (np.diff(self.energy) < 0).any():
            raise InputError(f"the energies of {self.name} must ascend")

    @property
    def observable(self) -> Observable:
        """How its values follow from the cross sections."""
        return OBSERVABLES[self.kind]

    @property
    def path_name(self) -> str:
        """That of its flight path. Measurements on one path share the errors of their resolution."""
        return f"{self.resolution.flight_path:g} m"

    @property
    def averaged_thickness(self) -> float:
        """That at which the resolution averages. Without one, -ln T / n is the cross section, even where T is 0."""
        return 0.0 if self.kind == "total" and isinstance(self.resolution, NoResolution) else self.thickness

    @property
    def true_energy(self) -> Floats:
        """That of each point (eV), after any corrections."""
        known, path = self.corrections, self.resolution.flight_path
        if known is None or (not known.time_zero and known.path_scale == 1):
            return self.energy
        time = flight_time(self.energy, path) - known.time_zero
        if time.min() <= 0:
            raise InputError(f"the zero of time of {self.name} is later than some of its points")
        return flight_energy(time, path * known.path_scale)

    @property
    def scatters(self) -> bool:
        """Whether scattered neutrons contribute."""
        return isinstance(self.observable, ReactionYield) and bool(self.multiple_scattering)

    def composition(self, nuclides: Sequence[Nuclide]) -> tuple[float, ...]:
        """The atoms of each of these nuclides in the sample, for one that `thickness` counts."""
        abundances = self.abundances or tuple(nuclide.abundance for nuclide in nuclides)
        if len(abundances) != len(nuclides) or not any(abundances):
            raise InputError(
                f"{self.name} needs an abundance for each of {len(nuclides)} nuclides, not all zero"
            )
        return abundances

    def _key(self) -> tuple[Any, ...]:
        return tuple(v.tobytes() if isinstance(v, np.ndarray) else v for v in vars(self).values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setup) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())
