"""What a fitter is asked about a real table, and what its answer says in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmark_suite.core.document import plus_minus
from benchmark_suite.fusion.data import GRID_STEP, BarrierEstimate, FusionData
from benchmark_suite.fusion.inference.parameters import Uncertain, parameter_table
from benchmark_suite.fusion.inference.peaks import UncertainPeak, find_peaks
from benchmark_suite.fusion.metrics import CONVERGED, chi2
from benchmark_suite.fusion.physics.systematics import CollidingNuclei

BELOW, ABOVE = 3.0, 15.0  # MeV beyond the data that predictions reach
GRID_STEPS, LEAST_STEPS = (GRID_STEP, 0.1, 0.05, 0.02), 30  # MeV: the first of which a table spans so many
POOR_FIT = 5.0  # standard deviations of χ²
UNUSUAL = 0.15  # from the systematic height; five times the scatter of EXFOR's tables that span the barrier


def question(data: FusionData) -> FusionData:
    """With a grid fine enough for its range, and the energies of cross_section.csv."""
    step = next(step for step in GRID_STEPS if np.ptp(data.energy) >= LEAST_STEPS * step)
    grid = replace(data, grid_step=step).grid
    below = grid[0] - GRID_STEP * np.arange(round(BELOW / GRID_STEP), 0, -1)
    above = grid[-1] + GRID_STEP * np.arange(1, round(ABOVE / GRID_STEP) + 2)
    return replace(
        data,
        grid_step=step,
        predict_at=np.concatenate([below[below > GRID_STEP / 2], grid, above]),
        thorough=True,
    )


@dataclass(frozen=True)
class Findings:
    """One fitter's estimate of a table, with its peaks and its parameters. The `system` may be unknown."""

    data: FusionData
    estimate: BarrierEstimate
    peaks: list[UncertainPeak]
    parameters: dict[str, Uncertain]
    system: CollidingNuclei | None

    @classmethod
    def of(
        cls, data: FusionData, estimate: BarrierEstimate, system: CollidingNuclei | None = None
    ) -> "Findings":
        """ValueError for an estimate that does not answer these data."""
        estimate.check(data)
        return cls(data, estimate, find_peaks(data, estimate), parameter_table(data, estimate), system)

    @property
    def unit(self) -> str:
        """Of D."""
        return "per MeV" if self.data.quasi_elastic else "mb/MeV"

    def figures(self) -> str:
        """χ² and the fitter's diagnostics."""
        misfit, count = chi2(self.data, self.estimate), len(self.data.energy)
        fit = "fits no cross section, so has no χ²"
        if misfit is not None:
            fit = f"χ² = {misfit:.1f} for {count} points"
        return ", ".join([fit, *(f"{key} = {value:.3g}" for key, value in self.estimate.diagnostics.items())])

    def cautions(self) -> Iterator[str]:
        data, estimate, count = self.data, self.estimate, len(self.data.energy)
        if estimate.cross_section is not None:
            pulls = np.abs(data.cross_section - estimate.cross_section) / data.uncertainty
            worst = np.argsort(-pulls)
            strays, rest = np.split(worst, [min(int(estimate.diagnostics.get("outliers", 0)), count - 1)])
            if len(strays):
                places = (f"{data.energy[point]:.2f} MeV ({pulls[point]:.0f} errors off)" for point in strays)
                yield f"set aside as outliers: {', '.join(places)}"
            if np.sum(pulls[rest] ** 2) > count + POOR_FIT * np.sqrt(2 * count):
                place = f"{pulls[rest[0]]:.1f} errors at {data.energy[rest[0]]:.2f} MeV"
                yield f"the points scatter about this fit far more than their quoted errors, by up to {place}"
        if estimate.diagnostics.get("r_hat_90", 1) > CONVERGED:
            yield "the chains disagree (R-hat above 1.1), so this fit may change with the seed; run them longer"
        height = self.parameters["height_MeV"].value
        if np.isnan(height):
            yield "the data do not span a barrier distribution, so the barrier's parameters are left blank"
        elif not self.spans_barrier:
            side = "below" if height < data.energy[0] else "above"
            yield f"the barrier lies {side} all points, so its parameters rest on the fitter's model and prior"
        if self.system and abs(excess := height / self.system.barrier_height - 1) > UNUSUAL:
            yield (
                f"the height lies {abs(excess):.0%} {'above' if excess > 0 else 'below'} the systematic"
                f" {self.system.barrier_height:.1f} MeV, so do not take it for the barrier of {self.system}"
            )

    @property
    def spans_barrier(self) -> bool:
        return bool(self.data.energy[0] <= self.parameters["height_MeV"].value <= self.data.energy[-1])

    def results(self) -> Iterator[str]:
        known = {name: plus_minus(*one) for name, one in self.parameters.items() if np.isfinite(one.value)}
        if known:
            yield ", ".join(f"{name} = {text}" for name, text in known.items())
        for peak in self.peaks:
            place = plus_minus(peak.location, peak.location_error)
            height = plus_minus(peak.height, peak.height_error)
            yield f"peak at {place} MeV, {height} {self.unit} high, distinct in {peak.probability:.0%} of the draws"
        if not self.peaks:
            yield "no peak stands clear within the measured energies"
