"""The quantities that an experiment can report. Equation numbers are those of docs/methods/multiple-scattering.md."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.physics.jets import Jet, SampleJets, chain
from benchmark_suite.resonance.physics.theory.wave import Partial

_BLACK = 1e-30  # the least transmission that gives a cross section


class Scattering(Protocol):
    """A model of the neutrons that react after scattering, on a stretch of the lattice."""

    def reaction_yield(self, sample: SampleJets, counted: Partial, thickness: float) -> Jet:
        """The yield of a reaction at any collision, at the energies that the model was made for."""


class Observable(Protocol):
    """How a measured quantity follows from a sample's cross sections and its thickness (atoms/b)."""

    @property
    def label(self) -> str:
        """Its name on an axis."""

    def sharp(self, sample: SampleJets, thickness: float) -> Jet:
        """What the resolution function averages."""

    def reported(self, averaged: Jet, thickness: float) -> Jet:
        """What is reported, given that average."""


@dataclass(frozen=True)
class Transmission:
    label: str = "Transmission"

    def sharp(self, sample: SampleJets, thickness: float) -> Jet:
        total = sample[Partial.TOTAL]
        value = np.exp(-thickness * total[0])
        return chain(value, (-thickness * value, total))

    def reported(self, averaged: Jet, thickness: float) -> Jet:
        return averaged


@dataclass(frozen=True)
class EffectiveTotal:
    """-ln T / n, as a transmission is often reported. For no thickness it is the averaged cross section."""

    label: str = "Total cross section (b)"

    def sharp(self, sample: SampleJets, thickness: float) -> Jet:
        return Transmission().sharp(sample, thickness) if thickness else sample[Partial.TOTAL]

    def reported(self, averaged: Jet, thickness: float) -> Jet:
        if not thickness:
            return averaged
        value = np.maximum(averaged[0], _BLACK)
        return chain(-np.log(value) / thickness, (-1 / (thickness * value), averaged))


@dataclass(frozen=True)
class ReactionYield:
    """The share of the neutrons that cause a reaction. `sharp` is that at the first collision: Eq. 1."""

    label: str
    counted: Partial

    def sharp(self, sample: SampleJets, thickness: float) -> Jet:
        total, counted = sample[Partial.TOTAL], sample[self.counted]
        flux, slope = mean_flux(thickness * total[0])
        depth = thickness * counted[0]
        return chain(flux * depth, (thickness * slope * depth, total), (thickness * flux, counted))

    def reported(self, averaged: Jet, thickness: float) -> Jet:
        return averaged


@dataclass(frozen=True)
class ThinSample:
    """A cross section that the sample does not shield: the sum of some partial ones, each with a sign."""

    label: str
    signs: tuple[float, ...]  # of each `Partial`

    def sharp(self, sample: SampleJets, thickness: float) -> Jet:
        return np.tensordot(
            np.array(self.signs[: len(sample.partials)], sample.partials.dtype), sample.partials, 1
        )

    def reported(self, averaged: Jet, thickness: float) -> Jet:
        return averaged


def unhindered(observable: Observable, thickness: float) -> float:
    """What `sharp` gives for neutrons that meet no atom."""
    return float(isinstance(observable, Transmission | EffectiveTotal) and thickness > 0)


OBSERVABLES: dict[str, Observable] = {
    "transmission": Transmission(),
    "capture": ReactionYield("Capture yield", Partial.CAPTURE),
    "fission": ReactionYield("Fission yield", Partial.FISSION),
    "total": EffectiveTotal(),
    "elastic-cross-section": ThinSample("Elastic cross section (b)", (1, -1, -1, -1)),
    "capture-cross-section": ThinSample("Capture cross section (b)", (0, 1, 0, 0)),
    "fission-cross-section": ThinSample("Fission cross section (b)", (0, 0, 1, 0)),
    "absorption-cross-section": ThinSample("Absorption cross section (b)", (0, 1, 1, 1)),
}


def mean_flux(depth: Floats) -> tuple[Floats, Floats]:
    """(1 - exp(-depth)) / depth, and its derivative."""
    lost = -np.expm1(-depth)
    flux = lost / depth
    return flux, (1 - lost - flux) / depth
