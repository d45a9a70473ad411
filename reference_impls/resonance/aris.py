"""ARIS, the paper's automated resonance identification: a feature bank, then backward elimination.

It minimises χ² alone. Capture widths stay at their averages, and no level changes its spin: a resonance
gets the spin of whichever level under it survives.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmark_suite import declare
from benchmark_suite.resonance import (
    Floats,
    Ladder,
    LadderFit,
    LeastSquares,
    ParameterLayout,
    ResonanceData,
    ResonanceEstimate,
    fit_ladder,
    instrument_width,
    mean_neutron_widths,
)

from .feature_bank import MIN_WIDTH, joined, pieces, solve_bank

# In χ², as the Jacobian predicts it.
CHEAP = 1.0  # removals below this share a refit,
BATCH = 3.0  # until they add up to this
NOISE = 7.0  # levels below this go before the spin of a resonance is settled, which they would blur
CANDIDATES = 3  # removals that are refitted to find the cheapest
STRONG = 0.2  # in mean widths: the shape of a weaker level says next to nothing of its spin
OVERLAP = 2.0  # levels within this many instrument widths lie under one resonance
PESSIMISM = 2.0  # a removal is refitted unless its predicted cost is this many times the best one's
BATCH_SHARE = 0.3  # of all levels, the most that one linear estimate removes
WIDTH_REACH = 20.0  # in mean widths: a prior so loose that it only keeps the inverse finite
# Steps, and the gain in χ² at which to stop.
ROUGH_STEPS, ROUGH_GAIN = 6, 0.2
FINAL_STEPS, FINAL_GAIN = 10, 0.05


class Removal(NamedTuple):
    """The rise in χ², and the fit that is left."""

    cost: float
    fit: LadderFit


@declare(sources=["feature_bank.py"], libraries=["numpy", "scipy"], path="delta_chi2")
def fit(
    data: ResonanceData,
    rng: np.random.Generator,
    *,
    n_ifb: int | None = None,
    delta_chi2: float | tuple[float, ...] = 13.0,
) -> ResonanceEstimate | list[ResonanceEstimate]:
    """Remove levels until the cheapest removal would raise χ² by more than `delta_chi2`.

    A tuple of thresholds gives an estimate for each, from one path of removals. `n_ifb` is the feature bank's.
    """
    thresholds = np.atleast_1d(delta_chi2).tolist()
    if n_ifb is None and (parts := pieces(data)):
        paths = [_path(part, None, thresholds) for part in parts]
        rough = [joined(data, parts, estimates) for estimates in zip(*paths, strict=True)]
        path = [_polished(data, each.ladder, LeastSquares(data).vector(each.nuisances)) for each in rough]
    else:
        path = _path(data, n_ifb, thresholds)
    return path if np.ndim(delta_chi2) else path[0]


def _path(data: ResonanceData, n_ifb: int | None, thresholds: list[float]) -> list[ResonanceEstimate]:
    problem, current = solve_bank(data, n_ifb)
    removal, estimate, estimates = _next_removal(problem, current), None, {}
    for threshold in sorted(thresholds):
        while len(current.ladder) and removal.cost <= threshold:
            current, estimate = removal.fit, None
            removal = _next_removal(problem, current)
        estimates[threshold] = estimate = estimate or _polished(data, current.ladder, current.nuisance)
    return [estimates[threshold] for threshold in thresholds]


def _polished(data: ResonanceData, rough: Ladder, nuisance: Floats) -> ResonanceEstimate:
    problem = LeastSquares(data).reweighted(rough, nuisance)
    final = fit_ladder(problem, rough, nuisance, iterations=FINAL_STEPS, tolerance=FINAL_GAIN)
    ladder = final.ladder[final.ladder.neutron_width >= MIN_WIDTH]
    return ResonanceEstimate(ladder.sorted(), nuisances=problem.named(final.nuisance))


def _next_removal(problem: LeastSquares, current: LadderFit) -> Removal:
    """The Jacobian ranks the removals, and only the likeliest are refitted."""

    def refit(ladder: Ladder, nuisance: Floats = current.nuisance) -> Removal:
        result = fit_ladder(problem, ladder, nuisance, iterations=ROUGH_STEPS, tolerance=ROUGH_GAIN)
        return Removal(result.chi2 - current.chi2, result)

    best = Removal(np.inf, current)
    if not len(current.ladder):
        return best
    linear, rivals = _Linearised.at(problem, current), _rivals(problem.data, current.ladder)
    costs = linear.costs(spared=list(rivals))
    if costs.min() < CHEAP:
        cost, linear = linear.without_cheapest(spared=list(rivals))
        return Removal(cost, refit(*linear.solution()).fit)

    def settle(weak: int, strong: int, cost: float) -> Removal:
        """Which of two levels under one resonance should go is beyond a linear estimate: refit both ways."""
        pairs = (weak, strong), (strong, weak)
        trials = [refit(_merged(problem.data, current.ladder, *pair)) for pair in pairs]
        if cost > CHEAP:
            trials.append(refit(*linear.without(weak).solution()))
        return min(trials, key=lambda trial: trial.cost)

    if costs.min() > NOISE:
        unspared = linear.costs()
        for weak, strong in rivals.items():
            if unspared[weak] <= costs.min():
                settled = settle(weak, strong, unspared[weak])
                if settled.cost <= costs.min():
                    return settled

    for level in np.argsort(costs)[:CANDIDATES]:
        if costs[level] < PESSIMISM * best.cost:
            best = min(best, refit(*linear.without(level).solution()), key=lambda trial: trial.cost)
    return best


def _rivals(data: ResonanceData, ladder: Ladder) -> dict[int, int]:
    """Under each strong level, the nearest weaker one of every other spin group, as {weak: strong}."""
    strength = data.abundance(ladder) * data.spin_weight(ladder) * ladder.neutron_width
    group = np.unique(ladder.labels(), axis=0, return_inverse=True)[1]
    reach = np.hypot(OVERLAP * instrument_width(data, ladder.energy), ladder.neutron_width / 2)
    is_strong = ladder.neutron_width > STRONG * mean_neutron_widths(data, ladder)
    rivals: dict[int, int] = {}
    for level in np.argsort(-strength).tolist():
        if is_strong[level] and level not in rivals:
            distance = np.abs(ladder.energy - ladder.energy[level])
            near = (distance < reach[level]) & (strength < strength[level]) & (group != group[level])
            for other in np.unique(group[near]):
                rivals.setdefault(int(np.where(near & (group == other), distance, np.inf).argmin()), level)
    return rivals


def _merged(data: ResonanceData, ladder: Ladder, removed: int, heir: int) -> Ladder:
    """The ladder without a level, whose gΓn goes to its heir."""
    pair, weight = [removed, heir], data.abundance(ladder) * data.spin_weight(ladder)
    strength = (weight * ladder.neutron_width)[pair]
    energy, width = ladder.energy.copy(), ladder.neutron_width.copy()
    energy[heir], width[heir] = np.average(energy[pair], weights=strength), strength.sum() / weight[heir]
    return replace(ladder, energy=energy, neutron_width=width)[np.arange(len(ladder)) != removed]


@dataclass(frozen=True, eq=False)
class _Linearised:
    """χ² as a quadratic around a fit, in the shifts of its energies, neutron widths and nuisances.

    Removing a level conditions this Gaussian on a width of zero, which updates the one inverse in place of a refit.
    """

    fit: LadderFit
    layout: ParameterLayout
    reach: Floats  # how far each parameter is trusted to move
    covariance: Floats
    shift: Floats
    kept: NDArray[np.bool_]

    @classmethod
    def at(cls, problem: LeastSquares, fit: LadderFit) -> _Linearised:
        data, ladder, jacobian = problem.data, fit.ladder, fit.jacobian.astype(float)
        layout = problem.layout(ladder, ("energy", "neutron_width"))
        reach = layout.pack(
            {
                "energy": instrument_width(data, ladder.energy),
                "neutron_width": WIDTH_REACH * mean_neutron_widths(data, ladder),
            },
            nuisance=1,
        )
        covariance = np.linalg.inv(jacobian.T @ jacobian + np.diag(reach**-2))
        return cls(fit, layout, reach, covariance, np.zeros(layout.size), np.ones(len(ladder), bool))

    def costs(self, spared: list[int] | None = None) -> Floats:
        """The rise in χ² from removing each level: infinite for those that are gone or spared."""
        covariance = self.covariance
        energy, width = self.layout.of_levels(np.flatnonzero(self.kept)).reshape(2, -1)
        variance = covariance[width, width] - covariance[energy, width] ** 2 / covariance[energy, energy]
        costs = np.full(len(self.kept), np.inf)
        costs[self.kept] = (
            np.maximum(self.fit.ladder.neutron_width[self.kept] + self.shift[width], 0) ** 2 / variance
        )
        costs[spared or []] = np.inf
        return costs

    def without(self, level: int) -> _Linearised:
        own = self.layout.of_levels(level)
        rows = self.covariance[own]
        gain = np.linalg.solve(rows[:, own], rows).T
        excess = self.shift[own] + [0, self.fit.ladder.neutron_width[level]]
        kept = self.kept & (np.arange(len(self.kept)) != level)
        return replace(
            self, covariance=self.covariance - gain @ rows, shift=self.shift - gain @ excess, kept=kept
        )

    def without_cheapest(self, spared: list[int]) -> tuple[float, _Linearised]:
        """Remove a batch of cheap levels, at most about a third of all. Also returns the highest cost."""
        linear, spent = self, [0.0]
        for _ in range(1 + int(BATCH_SHARE * len(self.kept))):
            costs = linear.costs(spared)
            if costs.min() > CHEAP or sum(spent) > BATCH:
                break
            spent.append(costs.min())
            linear = linear.without(int(costs.argmin()))
        return max(spent), linear

    def solution(self) -> tuple[Ladder, Floats]:
        """The remaining levels and the nuisances at the minimum, as the start of a refit."""
        ladder, layout = self.fit.ladder, self.layout
        energy_shift, width_shift = layout.by_level(self.shift)
        reach = self.reach[layout.columns("energy")]
        energy = ladder.energy + energy_shift.clip(-reach, reach)
        width = np.maximum(ladder.neutron_width + width_shift, 0)
        nuisance = self.fit.nuisance + self.shift[layout.nuisance_columns]
        return replace(ladder, energy=energy, neutron_width=width)[self.kept], nuisance
