"""The parts of a report, free of any output format. All strings are plain text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Table:
    """`name` is unique in a report, and names the exported files."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Picture:
    """`name` is unique in a report, and names the image file."""

    name: str
    caption: str
    png: bytes

    @classmethod
    def of(cls, name: str, caption: str, figure: Figure) -> Picture:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from PIL import Image

        pixels, size = FigureCanvasAgg(figure).print_to_buffer()
        image, buffer = Image.frombytes("RGBA", size, pixels).convert("RGB"), BytesIO()
        # A palette makes a plot a third of the size.
        image.quantize(method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(buffer, "png")
        return cls(name, caption, buffer.getvalue())


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, tables and pictures."""

    title: str
    blocks: Sequence[str | Table | Picture]


def plus_minus(value: float, error: float) -> str:
    """`5.89 ± 0.52`: two digits of the error, and the value to the same place."""
    if not math.isfinite(value):
        return "–"
    if not error > 1e-6 * abs(value):
        return f"{value:.3g}"
    power = math.floor(math.log10(max(abs(value), error)))
    if not -3 <= power <= 5:
        return f"({plus_minus(value / 10**power, error / 10**power)})e{power}"
    places = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:.{places}f} ± {error:.{places}f}"
