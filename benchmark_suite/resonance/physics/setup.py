"""What the forward model needs to know about one measurement."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from benchmark_suite.core.checks import Floats, check_columns, check_numbers
from benchmark_suite.core.errors import InputError

from .resolution import Resolution

MAX_POINTS = 100_000


@dataclass(frozen=True, eq=False)
class Setup:
    """A sample in a beam: ascending energies (eV), thickness (atoms/b) and temperature (K).

    `multiple_scattering` affects capture only. Setups compare by value, so that they can key a cache.
    """

    name: str
    kind: Literal["transmission", "capture"]
    energy: Floats
    thickness: float
    resolution: Resolution
    temperature: float = 294.261
    multiple_scattering: bool = True

    def __post_init__(self) -> None:
        if self.kind not in ("transmission", "capture"):
            raise InputError(f"kind must be 'transmission' or 'capture', not {self.kind!r}")
        check_columns(self, energy="positive")
        check_numbers(self, thickness="positive", temperature="positive")
        if not 1 <= len(self.energy) <= MAX_POINTS:
            raise InputError(f"{self.name} must have 1 to {MAX_POINTS:,} points, not {len(self.energy):,}")
        if (np.diff(self.energy) < 0).any():
            raise InputError(f"the energies of {self.name} must ascend")

    @property
    def scatters(self) -> bool:
        """Whether scattered neutrons contribute."""
        return self.kind == "capture" and self.multiple_scattering

    def _key(self) -> tuple[Any, ...]:
        return tuple(v.tobytes() if isinstance(v, np.ndarray) else v for v in vars(self).values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setup) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())
