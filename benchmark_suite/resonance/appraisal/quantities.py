"""An evaluation's average parameters and integral quantities, each with its uncertainty and what it covers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.special import gammainc
from tabulate import tabulate

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceData
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.channels import ReactionKind
from benchmark_suite.resonance.physics.integrals import (
    CADMIUM_CUTOFF,
    STELLAR_KT,
    THERMAL,
    Integrals,
    laboratory_kt,
    maxwellian_averages,
    resonance_integrals,
    thermal_cross_sections,
)
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, ParameterLayout

from .missed import MIN_LEVELS
from .plots import plot_statistics
from .waves import WaveStatistics, wave_statistics

_LOWEST = 1e-5  # eV


class Appraised(NamedTuple):
    """A value with its 1σ, which is None if the levels have none. `extent` says what it stands for."""

    value: float
    uncertainty: float | None
    unit: str
    extent: str


@dataclass(frozen=True, eq=False)
class Appraisal:
    """What `appraise` finds.

    Args:
        quantities: by name: "D0", "S0", "D1"..., "thermal capture", "capture resonance integral", "Maxwellian
            capture" and their like. In a mixture each starts with its nuclide's name, as "Hf-177 D0" does.
        waves: the levels that the statistics come from, by a name for each partial wave.
        window: in eV.
    """

    quantities: dict[str, Appraised]
    waves: dict[str, WaveStatistics]
    window: tuple[float, float]

    def lines(self) -> list[str]:
        """For a summary."""
        rows = [[name, _with_error(each), each.extent] for name, each in self.quantities.items()]
        lines = tabulate(rows, ["quantity", "value ± 1σ", "covers"], disable_numparse=True).splitlines()
        for name, wave in self.waves.items():
            if wave.count is None:
                lines.append(f"{name}: fewer than {MIN_LEVELS} levels, so no mean spacing or strength.")
                continue
            if wave.is_miscounted:
                lines.append(
                    f"{name}: the levels contradict the averages, which give {wave.stated_count:.0f} in this range "
                    f"and not {wave.count.value:.0f}. Check the nuclide, the thickness and the spin groups."
                )
            if wave.count.is_extrapolated:
                lines.append(
                    f"{name}: the levels do not follow the statistical model, so doubt their D and S."
                )
        if len({wave.place for wave in self.waves.values()}) > 1:
            lines.append("These errors leave out that a level may belong to another of the nuclides.")
        return lines

    def figure(self) -> Figure:
        """Staircases, and Wigner and Porter-Thomas plots, in a row for each partial wave."""
        return plot_statistics(self.window, self.waves)


def appraise(
    data: ResonanceData, evaluation: Evaluation, uncertainty: LevelUncertainty | None = None
) -> Appraisal:
    """The quantities that evaluators check, for each nuclide that was fitted.

    Args:
        data: what was fitted. The statistics are of the levels in its window.
        evaluation: with a range for each of `data.nuclides`. Integrals cover its `limits`, or else the window.
        uncertainty: of each of `evaluation.parameters`. Its errors are used only if the evaluation has no covariance.

    >>> from benchmark_suite.resonance import example_case
    >>> case = example_case()
    >>> list(appraise(case.data, Evaluation(case.data.nuclides, case.truth)).quantities)
    ['D0', 'S0', 'thermal capture', 'capture resonance integral', 'Maxwellian capture']
    """
    count = len(evaluation.parameters)
    if len(evaluation.ranges) != len(data.nuclides):
        raise InputError(
            f"the sample has {len(data.nuclides)} nuclides, but the evaluation {len(evaluation.ranges)}"
        )
    if uncertainty is not None and len(uncertainty.energy) != count:
        raise InputError(f"the evaluation has {count} levels, but its uncertainty {len(uncertainty.energy)}")
    covariance = _covariance(evaluation, uncertainty)
    existence = np.ones(count) if uncertainty is None else uncertainty.existence
    waves = list(wave_statistics(data, evaluation, existence, covariance))

    quantities, named = dict[str, Appraised](), dict[str, WaveStatistics]()
    for place in sorted({wave.place for wave in waves}):
        own = [wave for wave in waves if wave.place == place]
        found = [each for wave in own for each in _averages(wave, data.window)]
        found += _integrals(evaluation, place, data.window, covariance)
        quantities |= {data.prefix(place) + name: quantity for name, quantity in found}
        named |= {f"{data.prefix(place)}l = {wave.l}": wave for wave in own}
    return Appraisal(quantities, named, data.window)


def _covariance(evaluation: Evaluation, uncertainty: LevelUncertainty | None) -> Floats | None:
    """The evaluation's own, or else that of independent errors. A level's further widths share theirs evenly."""
    if evaluation.covariance is not None or uncertainty is None:
        return evaluation.covariance
    amplitude = np.linalg.norm(evaluation.parameters.further_amplitudes, axis=1, keepdims=True)
    further = np.reshape(0.0 if uncertainty.further_width is None else uncertainty.further_width, (-1, 1))
    sigma = vars(uncertainty) | {"further_amplitudes": further / np.where(amplitude, 2 * amplitude, np.inf)}
    return np.diag(evaluation.layout.pack(sigma, ()) ** 2)  # type: ignore[arg-type]


def _averages(wave: WaveStatistics, window: tuple[float, float]) -> Iterator[tuple[str, Appraised]]:
    if wave.count is None or wave.summed_strength is None:
        return
    width = window[1] - window[0]
    spacing, strength = width / wave.count.value, wave.summed_strength.value / width / (2 * wave.l + 1)
    listed, expected = len(wave.levels), wave.existence.sum()
    counted = f"{listed} levels listed"
    if round(expected) != listed:
        counted += f", {expected:.0f} by their probabilities"
    extent = f"{counted}, {wave.count.value:.0f} with those missed"
    yield f"D{wave.l}", Appraised(spacing, spacing * wave.count.relative_error, "eV", extent)
    yield f"S{wave.l}", Appraised(strength, strength * wave.summed_strength.relative_error, "", "the same")


def _integrals(
    evaluation: Evaluation, place: int, window: tuple[float, float], covariance: Floats | None
) -> Iterator[tuple[str, Appraised]]:
    """Those of the pure nuclide."""
    nuclide, ladder = replace(evaluation.ranges[place], abundance=1.0), evaluation.parameters
    low, high = nuclide.limits or window
    nuclide, low = replace(nuclide, limits=None), max(low, _LOWEST)
    absorption = ["capture", *["fission"] * (ReactionKind.FISSION in nuclide.reactions)]

    own = np.flatnonzero(ladder.nuclide == place)

    def stated(
        name: str, reactions: list[str], integral: Callable[..., Integrals], levels: Indices, extent: str
    ) -> Iterator[tuple[str, Appraised]]:
        integrals = integral(nuclide, ladder[levels].of_nuclide(0))
        columns = evaluation.layout.of_levels(levels)
        block = None if covariance is None else covariance[np.ix_(columns, columns)]
        if block is not None and (held := _held(ladder[levels], block, (low, high))):
            extent += f"; the error leaves out {held} held {'levels' if held > 1 else 'level'}"
        for reaction in reactions:
            each = getattr(integrals, reaction)
            sigma = None if block is None else float(each.uncertainty(block))
            yield name.format(reaction), Appraised(float(each.value), sigma, "b", extent)

    if low <= THERMAL < high:
        reactions, levels, extent = ["total", "elastic", *absorption], own, f"at {THERMAL} eV"
    else:
        reactions, levels = absorption, own[ladder[own].inside((low, high))]
        extent = f"only what the levels in {low:g}-{high:g} eV add at {THERMAL} eV"
    yield from stated("thermal {}", reactions, thermal_cross_sections, levels, extent)

    if (start := max(low, CADMIUM_CUTOFF)) < high:
        extent = f"only {start:g}-{high:g} eV, of all above {CADMIUM_CUTOFF} eV"
        integral = partial(resonance_integrals, window=(start, high))
        yield from stated("{} resonance integral", absorption, integral, own, extent)

    share = 100 * np.ptp(gammainc(2, np.array([low, high]) / laboratory_kt(nuclide, STELLAR_KT)))
    extent = f"only {low:g}-{high:g} eV, with {share:.3g}% of the flux at kT = {STELLAR_KT / 1000:g} keV"
    yield from stated(
        "Maxwellian {}", ["capture"], partial(maxwellian_averages, window=(low, high)), own, extent
    )


def _held(levels: Ladder, covariance: Floats, limits: tuple[float, float]) -> int:
    """How many of the levels within the limits (eV) have no variance at all."""
    varies = ParameterLayout.of(levels, ALL_PARAMETERS).has_variance(covariance)
    return int((levels.inside(limits) & ~varies).sum())


def _with_error(quantity: Appraised) -> str:
    """In the customary unit, to the second digit of the uncertainty or else to four of the value."""
    factor, unit = (1e4, "× 10⁻⁴") if not quantity.unit else (1.0, quantity.unit)
    if unit == "b" and quantity.value < 1:
        factor, unit = 1e3, "mb"
    value = factor * quantity.value
    if not quantity.uncertainty:
        return f"{value:.4g} {unit}"
    sigma = factor * quantity.uncertainty
    digits = max(0, 1 - math.floor(math.log10(sigma)))
    return f"{value:.{digits}f} ± {sigma:.{digits}f} {unit}"
