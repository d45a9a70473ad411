"""Plots as the coordinates of small SVG pictures. Matplotlib would take longer to draw them than the fits take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats

WIDTH, HEIGHT = 360, 260  # of a picture, in units that are pixels on a telephone
LEFT, RIGHT, TOP, BOTTOM = 58, 352, 8, 220  # of its frame
MOST_TICKS = 6
TOLERANCE = 0.3  # by which a line may miss a point, so that a picture takes a few kB
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Tick(NamedTuple):
    place: float
    label: str


@dataclass(frozen=True)
class Scale:
    """Takes values from `low` to `high` to places from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, values: ArrayLike) -> Floats:
        """What lies far outside is brought nearer, since it is clipped anyway."""
        value, low, high = (self._transformed(one) for one in (values, self.low, self.high))
        return np.round(
            self.start + np.clip((value - low) / (high - low), -1, 2) * (self.end - self.start), 1
        )

    def ticks(self) -> Iterator[Tick]:
        low, high = self._transformed([self.low, self.high])
        values: Sequence[float] | Floats
        if not self.logarithmic:
            values = MaxNLocator(MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(low, high)
        elif high - low > 2.5:
            values = 10.0 ** np.asarray(MaxNLocator(MOST_TICKS, integer=True).tick_values(low, high))
        else:
            values = np.outer(10 ** np.arange(np.floor(low), high), [1, 2, 5]).ravel()
        for value in values:
            if self.low <= value <= self.high:
                yield Tick(float(self(value)), _label(value))

    def _transformed(self, values: ArrayLike) -> Floats:
        return np.log10(np.maximum(values, 1e-300)) if self.logarithmic else np.asarray(values, float)


@dataclass(frozen=True)
class Canvas:
    x: Scale
    y: Scale

    @classmethod
    def of(cls, x: Sequence[float], y: Sequence[float], log_x: bool = False, log_y: bool = False) -> "Canvas":
        """For the limits of both axes."""
        return cls(Scale(x[0], x[1], LEFT, RIGHT, log_x), Scale(y[0], y[1], BOTTOM, TOP, log_y))

    def line(self, x: Floats, y: Floats) -> str:
        """The points of a polyline."""
        path = Path(np.column_stack([self.x(x), self.y(y)]))
        path.simplify_threshold, path.should_simplify = TOLERANCE, True
        return " ".join(f"{a:g},{b:g}" for a, b in np.asarray(path.cleaned(simplify=True).vertices)[:-1])

    def band(self, x: Floats, edges: Floats) -> str:
        """The points of a polygon."""
        return f"{self.line(x, edges[0])} {self.line(x[::-1], edges[1][::-1])}"

    def bars(self, x: Floats, y: Floats, error: Floats) -> str:
        """A path of error bars."""
        return "".join(
            f"M{a:g} {b:g}V{c:g}"
            for a, b, c in zip(self.x(x), self.y(y - error), self.y(y + error), strict=True)
        )

    def dots(self, x: Floats, y: Floats) -> str:
        """A path of dots, for a stroke with round caps."""
        return "".join(f"M{a:g} {b:g}h0" for a, b in zip(self.x(x), self.y(y), strict=True))


def _label(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:.6g}".replace("-", "−")
    digits, _, power = f"{value:.1e}".partition("e")
    factor = "" if float(digits) == 1 else f"{float(digits):g}·".replace("-", "−")
    return f"{factor}10{str(int(power)).translate(SUPERSCRIPTS)}"
