"""The parts of a report, free of any output format. All strings are plain text."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which most colour-blind readers can tell apart, and two more.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b")
NO_DATA_COLOUR = "#777777"
NOTHING = "–"


class Number(str):
    """A cell's text, which keeps its numbers for those who download them: `value`, and such as `error`."""

    numbers: dict[str, float]

    @classmethod
    def of(cls, text: str, value: float, **more: float) -> Number:
        cell = cls(text)
        cell.numbers = {"": value, **more}
        return cell


@dataclass(frozen=True)
class Table:
    """`name` is unique in a report, and names the exported files."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Picture:
    """`name` is unique in a report, and names the image file. The caption gives the key, and what to see."""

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
class Labelled:
    """A statement behind a short label, such as a verdict's state or the answer to a question."""

    label: str
    text: str


@dataclass(frozen=True)
class Code:
    """A command to copy, and what it is for."""

    purpose: str
    text: str


@dataclass(frozen=True)
class Link:
    """To another page, by its relative address."""

    title: str
    address: str
    text: str = ""


Block = str | Table | Picture | Labelled | Code | Link


@dataclass(frozen=True)
class Section:
    """A heading over blocks."""

    title: str
    blocks: Sequence[Block]


def plus_minus(value: float, error: float) -> Number:
    """`5.89 ± 0.52`: two digits of the error, and the value to the same place."""
    return Number.of(_spelt(value, error), value, error=error)


def colour_of(fitter: str, domain: str) -> str:
    """The same in every figure: by the order in which the domain's fitters are registered, and else by name."""
    from .registry import fitters  # which needs this module

    name = fitter.removesuffix(" (oracle)")
    if name == "no-data":
        return NO_DATA_COLOUR
    known = [other for other, domains in fitters().items() if domain in domains and other != "no-data"]
    if name in known:
        return PALETTE[known.index(name) % len(PALETTE)]
    spare = PALETTE[len(known) :] or PALETTE
    return spare[zlib.crc32(name.encode()) % len(spare)]


def _spelt(value: float, error: float) -> str:
    if not math.isfinite(value):
        return NOTHING
    if not 1e-6 * abs(value) < error < math.inf:
        return f"{value:.3g}"
    power = math.floor(math.log10(max(abs(value), error)))
    if not -3 <= power <= 5:
        return f"({_spelt(value / 10**power, error / 10**power)})e{power}"
    places = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:.{places}f} ± {error:.{places}f}"
