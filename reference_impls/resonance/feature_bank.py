"""The first stage of ARIS: far more levels than the data need, fitted by least squares.

With a level near every energy the problem is nearly convex, so no level has to be guessed.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmark_suite.resonance import (
    Floats,
    Ladder,
    LadderFit,
    LeastSquares,
    ResonanceData,
    ResonanceEstimate,
    fit_ladder,
    instrument_width,
    levenberg_marquardt,
    mean_neutron_widths,
)

N_IFB = 50
MAX_BANK = 2000  # levels of all spin groups
MAX_STEP = 2.1  # between levels by default, in instrument widths
MARGIN_SPARSITY = 3  # only the wings of levels outside the window are seen, so fewer will do
START_WIDTH = 50 * 1.571e-4  # in mean widths: 50 times the 1% quantile of the Porter-Thomas distribution
MIN_WIDTH = 1e-5  # eV
MODEL_TOLERANCE = 1e-2
ITERATIONS = 8  # between two rounds of dropping levels


def fit(data: ResonanceData, rng: np.random.Generator, *, n_ifb: int | None = None) -> ResonanceEstimate:
    """`n_ifb` is the number of levels of each spin group that the window starts with.

    The default is the paper's 50, or more where those would leave gaps that a resonance could hide in.
    """
    problem, solved = solve_bank(data, n_ifb)
    return ResonanceEstimate(solved.ladder.sorted(), nuisances=problem.named(solved.nuisance))


def solve_bank(data: ResonanceData, n_ifb: int | None) -> tuple[LeastSquares, LadderFit]:
    """Fit the neutron widths, then the energies too, dropping levels that fall below MIN_WIDTH."""
    problem = LeastSquares(data, MODEL_TOLERANCE)
    ladder, nuisance = starting_bank(data, n_ifb), np.zeros(len(problem.nuisances))
    # Far from the data, correlated errors can excuse a very strong level fitted as a row of weak ones.
    uncorrelated = problem.weighted([covariance.diagonal() for covariance in problem.covariances])
    for stage, energies in (uncorrelated, False), (uncorrelated, True), (problem, True):
        ladder, nuisance = _fit_logarithms(stage, ladder, nuisance, energies)
        ladder = ladder[ladder.neutron_width >= MIN_WIDTH]
    problem = problem.reweighted(ladder, nuisance)
    return problem, fit_ladder(problem, ladder, nuisance, iterations=0)


def starting_bank(data: ResonanceData, n_ifb: int | None) -> Ladder:
    """Evenly spaced weak levels of every spin group."""
    (low, high), (lowest, highest) = data.window, data.level_range
    if n_ifb is None:
        sharpest = instrument_width(data, np.array([low]))[0]
        n_ifb = max(N_IFB, int((high - low) / (MAX_STEP * sharpest)))
    if not 1 <= n_ifb * len(data.averages) <= MAX_BANK:
        raise ValueError(
            f"the bank must hold 1 to {MAX_BANK} levels, not {n_ifb} for each of {len(data.averages)} spin "
            "groups: change n_ifb or the window"
        )
    step = (high - low) / n_ifb
    energy = np.concatenate(
        [
            np.arange(low - step / 2, lowest, -MARGIN_SPARSITY * step),
            low + step * (np.arange(n_ifb) + 0.5),
            np.arange(high + step / 2, highest, MARGIN_SPARSITY * step),
        ]
    )
    ladders = []
    for group in data.averages:
        width = START_WIDTH * group.neutron_width(data.nuclide, energy)
        ladders.append(Ladder(*np.broadcast_arrays(energy, group.l, group.j, width, group.capture_width)))
    return Ladder.joined(*ladders)


def _fit_logarithms(
    problem: LeastSquares, ladder: Ladder, nuisance: Floats, energies: bool
) -> tuple[Ladder, Floats]:
    """Widths change by bounded factors, as under SAMMY's relative prior.

    Steps in the widths themselves would zero all but one spin group under each resonance at once, before
    the fit is good enough to tell which belongs there.
    """
    data, size = problem.data, len(ladder)
    vary: Any = ("neutron_width", "energy") if energies else ("neutron_width",)
    end = len(vary) * size

    def unpack(x: Floats) -> tuple[Ladder, Floats]:
        energy = x[size:end] if energies else ladder.energy
        return replace(ladder, neutron_width=np.exp(x[:size]), energy=energy), x[end:]

    def evaluate(x: Floats) -> tuple[Floats, Floats]:
        residuals, jacobian = problem.linearise(*unpack(x), vary)
        jacobian[:, :size] *= np.exp(x[:size])
        return residuals, jacobian

    # The start, the two bounds and the largest step of each kind of parameter.
    limits: list[tuple[Floats | float, ...]] = [
        (
            np.log(ladder.neutron_width),
            np.log(MIN_WIDTH / 2),
            np.log(50 * mean_neutron_widths(data, ladder)),
            2,
        ),
        *[(ladder.energy, *data.level_range, instrument_width(data, ladder.energy))] * energies,
        (nuisance, -6, 6, 1),
    ]
    columns = np.hstack([np.broadcast_arrays(*limit) for limit in limits])
    return unpack(levenberg_marquardt(evaluate, *columns, iterations=ITERATIONS, tolerance=0.3).parameters)
