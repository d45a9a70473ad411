"""The cards that describe the sample and the instrument, and the setups that result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from benchmark_suite.resonance.physics.resolution.flight import ChannelWidths
from benchmark_suite.resonance.physics.resolution.gaussian import GaussianResolution
from benchmark_suite.resonance.physics.resolution.kernel import NoResolution, Resolution
from benchmark_suite.resonance.physics.resolution.orr import LithiumGlass, OrrResolution
from benchmark_suite.resonance.physics.setup import Corrections

from .cards import Card, Deck

NS_PER_US = 1e3
_FROM_INPUT = -2  # a flag by which a broadening parameter keeps the value of the input file
_VARIED = (1, 3)  # flags of a parameter that is fitted, or whose uncertainty is propagated
_WATER = 3.614, -0.089, 0.037  # SAMMY's default moderator, in mm
_SHORT = 0.02  # of a tantalum target's decay length: parts this short change a cross section by about 1e-5
_ON_ONE_CARD = 4  # pairs of an energy and a channel width


@dataclass
class Conditions:
    """SAMMY's names are in the comments. Lengths are in m, and times in µs, but the radius is in fm."""

    radius: float = 0.0  # CRFN
    temperature: float = 0.0  # TEMP
    thickness: float = 0.0  # THICK
    path_spread: float = 0.0  # DELTAL
    burst: float = 0.0  # DELTAG
    tail: float = 0.0  # DELTAE
    flight_path: float = 0.0  # DIST
    unbroadened_below: float = 0.0  # ELOWBR, in eV
    channel: ChannelWidths = 0.0  # in ns
    orr: Sequence[Card] = ()
    corrections: Corrections = field(default_factory=Corrections)
    # The 1σ of the normalisation, and of the constant background, where they are varied. None stands for FUDGE.
    varied: dict[str, float | None] = field(default_factory=dict)

    def read_broadening(self, deck: Deck) -> None:
        """Card sets 5 and 6 of the input file."""
        card = deck.take("the temperature and the resolution")
        self.temperature, self.flight_path, self.path_spread, self.tail, self.burst = card.numbers(5)
        self.unbroadened_below = card.number(61, 70)
        if card.number(71, 80):
            raise card.refusal("the straight-line energy average (DDDEEE)")
        if self.burst < 0:  # the widths of the channels follow
            card = deck.take("the channel widths")
            unit, count, numbers = card.number(1, 10) * NS_PER_US, card.integer(11, 15), list[float]()
            while len(numbers) < 2 * count:
                numbers += deck.take("the channel widths").numbers(
                    min(2 * _ON_ONE_CARD, 2 * count - len(numbers))
                )
            self.channel = tuple(
                (top, unit * factor) for top, factor in zip(numbers[::2], numbers[1::2], strict=True)
            )

    def resolution(self, shift_tail: bool) -> Resolution:
        """The Oak Ridge function replaces the Gaussian."""
        if self.orr:
            return _orr(self.orr, self.flight_path)
        if not (self.path_spread or self.burst or self.tail or self.channel):
            return NoResolution(self.flight_path or NoResolution.flight_path)
        burst, tail = abs(self.burst) * NS_PER_US, self.tail * NS_PER_US
        return GaussianResolution(
            self.flight_path, self.path_spread, burst, tail, self.channel or 0.0, shift_tail
        )

    def _broadening(self, cards: Sequence[Card]) -> None:
        names = "radius", "temperature", "thickness", "path_spread", "burst", "tail"
        for card in cards[:1]:
            for place, (name, value) in enumerate(zip(names, card.numbers(len(names)), strict=True)):
                if value and card.integer(61 + 2 * place, 62 + 2 * place) != _FROM_INPUT:
                    setattr(self, name, value)
        for card in cards[2:3]:  # after the uncertainties
            if any(card.numbers(2)):
                raise card.refusal("a Gaussian whose width is constant or linear in energy (DELTC1, DELTC2)")

    def _normalisation(self, cards: Sequence[Card]) -> None:
        for card in cards[:1]:
            scale, *background = card.numbers(6)
            known = Corrections(scale or 1.0, *background)
            self.corrections = replace(
                known, time_zero=self.corrections.time_zero, path_scale=self.corrections.path_scale
            )
            sigmas = cards[1].numbers(2) if len(cards) > 1 else [0.0, 0.0]
            flags = card.integer(61, 62), card.integer(63, 64)
            for name, flag, sigma in zip(("scale", "constant"), flags, sigmas, strict=True):
                if flag in _VARIED:
                    self.varied[name] = sigma or None

    def _miscellaneous(self, cards: Sequence[Card]) -> None:
        for card in cards:
            if card.key != "TZERO":
                raise card.refusal(f"the miscellaneous parameter {card.key.strip()}")
            time_zero, path_scale = card.number(11, 20) * NS_PER_US, card.number(31, 40) or 1.0
            if own_path := card.number(51, 60):  # the zero of time is a share of the flight over this one
                self.flight_path = self.flight_path or own_path
                time_zero *= self.flight_path / own_path
            if time_zero and not self.flight_path:
                raise card.error("a zero of time needs a flight path")
            self.corrections = replace(self.corrections, time_zero=time_zero, path_scale=path_scale)

    def _oak_ridge(self, cards: Sequence[Card]) -> None:
        self.orr = cards


# By the first five letters of a title: what changes the conditions by the cards under it.
EXPERIMENT_CARDS: dict[str, Callable[[Conditions, Sequence[Card]], None]] = {
    "BROAD": Conditions._broadening,
    "NORMA": Conditions._normalisation,
    "MISCE": Conditions._miscellaneous,
    "ORRES": Conditions._oak_ridge,
}


def _orr(cards: Sequence[Card], flight_path: float) -> OrrResolution:
    """Of a component's cards the first has its values, and the second their uncertainties."""
    parts, key = defaultdict(list), ""
    for card in cards:
        key = card.word(1, 5) or key
        if key not in ("BURST", "WATER", "TANTA", "LITHI", "CHANN"):
            raise card.refusal(f"the Oak Ridge resolution function's part {key}")
        parts[key].append(card)
    if bool(parts["WATER"]) == bool(parts["TANTA"]):
        raise cards[0].error("the Oak Ridge resolution function needs one source, WATER or TANTA")
    moderator, power = _water(parts["WATER"][0]) if parts["WATER"] else _tantalum(parts["TANTA"])
    return OrrResolution(
        flight_path,
        burst=parts["BURST"][0].number(11, 20) if parts["BURST"] else 0.0,
        moderator=moderator,
        moderator_power=power,
        detector=_lithium_glass(parts["LITHI"]) if parts["LITHI"] else None,
        channel=tuple((card.number(11, 20), card.number(21, 30)) for card in parts["CHANN"]) or 0.0,
    )


def _water(card: Card) -> tuple[tuple[float, ...], float]:
    """The free path (mm) as a polynomial in ln E, and the power of the path in its density."""
    free_path = tuple(card.numbers(3, first=11))
    return free_path if any(free_path) else _WATER, card.integer(10, 10) or OrrResolution.moderator_power


def _tantalum(cards: Sequence[Card]) -> tuple[tuple[float, ...], float]:
    """The same of a bare target, whose density is α exp(-βx) beyond a core that reaches to x₁, x₂ and x₃ (mm).

    In ORELA's target that core is a hundredth of 1/β, so the exponential is all that counts.
    """
    if len(cards) < 4:
        raise cards[0].error("expected TANTA's lines for η, the four x, their uncertainties, and β and α")
    core, (decay, height) = max(cards[1].numbers(3, first=11)), cards[3].numbers(2, first=11)
    if decay <= 0 or core * decay > _SHORT * min(height, 1):
        raise cards[1].refusal("a tantalum target (TANTA) whose core counts beside its exponential tail")
    return (1 / decay,), 0


def _lithium_glass(cards: Sequence[Card]) -> LithiumGlass:
    """A negative d or f stands for a polynomial, on a card of its own after the uncertainties."""
    duration, decay, height = cards[0].numbers(3, first=11)
    polynomials = [tuple(card.numbers(3, first=11)) for card in cards[2:]]
    if len(polynomials) != (duration < 0) + (decay < 0):
        raise cards[0].error("expected a line of uncertainties, and one more for a negative d or f")
    durations, decays = (polynomials.pop(0) if each < 0 else (each,) for each in (duration, decay))
    return LithiumGlass(durations, decays, height)
