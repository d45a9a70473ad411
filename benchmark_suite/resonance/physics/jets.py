"""Values together with their derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from benchmark_suite.core.checks import Floats

from .theory.wave import Partial

# A function of energy along the last axis: row 0 is its value, and each further row a derivative.
Jet: TypeAlias = Floats


@dataclass(slots=True)
class SampleJets:
    """The cross sections of a sample, in barns for each atom or molecule that its thickness counts.

    Args:
        partials: the jet of each `Partial`.
        scatterers: where nuclides of unlike mass scatter, the elastic cross section of each mass.
    """

    partials: Floats
    scatterers: Sequence[Jet] = ()

    def __getitem__(self, partial: Partial) -> Jet:
        return self.partials[partial]

    def times(self, factor: float) -> SampleJets:
        """Those of a sample this many times as dense."""
        return SampleJets(self.partials * factor, [jet * factor for jet in self.scatterers])

    @property
    def absorption(self) -> Jet:
        """All that is not elastic."""
        if len(self.partials) == Partial.FISSION:
            return self.partials[Partial.CAPTURE]
        return self.partials[Partial.CAPTURE :].sum(axis=0)

    @property
    def elastic(self) -> Jet:
        return self.partials[Partial.TOTAL] - self.absorption


def chain(value: Floats, first: tuple[Floats, Jet], *others: tuple[Floats, Jet]) -> Jet:
    """The jet of a function, from its value and, for each argument, its slope and that argument's jet."""
    if len(first[1]) == 1:
        return value[None]
    terms = [first]
    for slope, argument in others:
        if argument is terms[-1][1]:  # one jet can be two arguments, and is then multiplied once
            slope = slope + terms.pop()[0]
        terms.append((slope, argument))
    jet = terms[0][0] * terms[0][1]
    for slope, argument in terms[1:]:
        jet += slope * argument
    jet[0] = value
    return jet
