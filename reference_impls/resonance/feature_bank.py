"""The first stage of ARIS: far more levels than the data need, fitted by least squares.

With a level near every energy the problem is nearly convex, so no level has to be guessed.
"""

from collections.abc import Sequence

import numpy as np

from benchmark_suite import declare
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
    stitch,
    window_data,
)

N_IFB = 50  # the paper's
MAX_BANK = 2000  # levels of all spin groups
MAX_STEP = 2.1  # between levels by default, in instrument widths: just what the paper's bank has
LEAST_PIECE, PIECE_OVERLAP = 3.0, 0.2  # of a wide window: in mean spacings, and as a share of one piece
WIDE = 3.0  # pieces, beyond which a window is cut
MARGIN_SPARSITY = 3  # only the wings of levels outside the window are seen, so fewer will do
START_WIDTH = 50 * 1.571e-4  # in mean widths: 50 times the 1% quantile of the Porter-Thomas distribution
MIN_WIDTH = 1e-5  # eV; the paper drops weaker levels
MODEL_TOLERANCE = 1e-2  # in transmission: below the noise of a point, and the bank is only a start
ITERATIONS = 8  # between two rounds of dropping levels
SETTLED = 0.3  # the gain in χ² at which a round ends
MAX_LOG_STEP = 2.0  # in ln Γn
MAX_WIDTH, MAX_PULL = 50.0, 6.0  # bounds in mean widths and in a nuisance's σ, as those of `fit_ladder`


@declare(sources=[], libraries=["numpy", "scipy"])
def fit(data: ResonanceData, rng: np.random.Generator, *, n_ifb: int | None = None) -> ResonanceEstimate:
    """`n_ifb` is the number of levels of each spin group that the window starts with.

    The default is the paper's 50, or more where those would leave gaps that a resonance could hide in.
    """
    if n_ifb is None and (parts := pieces(data)):
        return joined(data, parts, [fit(part, rng) for part in parts])
    problem, solved = solve_bank(data, n_ifb)
    return ResonanceEstimate(solved.ladder.sorted(), nuisances=problem.named(solved.nuisance))


def pieces(data: ResonanceData) -> list[ResonanceData]:
    """A wide window as several like the paper's, since a bank costs as its cube. Empty for a narrow one."""
    density = sum(1 / group.spacing for group in data.averages)
    width = max(
        N_IFB * MAX_STEP * instrument_width(data, np.array(data.window[:1]))[0] * density, LEAST_PIECE
    )
    return (
        window_data(data, width, PIECE_OVERLAP * width)
        if np.ptp(data.window) * density > WIDE * width
        else []
    )


def joined(
    data: ResonanceData, parts: Sequence[ResonanceData], estimates: Sequence[ResonanceEstimate]
) -> ResonanceEstimate:
    """The pieces' levels, with the nuisances that suit them all."""
    problem, ladder = LeastSquares(data), stitch(parts, estimates, data.level_range).ladder
    nuisance = fit_ladder(problem, ladder, vary=()).nuisance if problem.nuisances else np.empty(0)
    return ResonanceEstimate(ladder, nuisances=problem.named(nuisance))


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
    if any(group.further_widths for group in data.averages):
        raise ValueError(
            "ARIS and its feature bank fit one channel a spin group, and no fission: use ladder-bayes"
        )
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
        width = START_WIDTH * group.neutron_width(data.nuclides[group.nuclide], energy)
        ladders.append(group.levels(energy, width))
    return Ladder.joined(*ladders)


def _fit_logarithms(
    problem: LeastSquares, ladder: Ladder, nuisance: Floats, energies: bool
) -> tuple[Ladder, Floats]:
    """Widths change by bounded factors, as under SAMMY's relative prior.

    Steps in the widths themselves would zero all but one spin group under each resonance at once, before
    the fit is good enough to tell which belongs there.
    """
    data, (lowest, highest) = problem.data, problem.data.level_range
    layout = problem.layout(ladder, ("neutron_width", "energy") if energies else ("neutron_width",))
    widths = layout.columns("neutron_width")

    def unpack(x: Floats) -> tuple[Ladder, Floats]:
        x = x.copy()
        x[widths] = np.exp(x[widths])
        return layout.unpack(x, ladder)

    def evaluate(x: Floats) -> tuple[Floats, Floats]:
        residuals, jacobian = problem.linearise(*unpack(x), layout.vary)
        jacobian[:, widths] *= np.exp(x[widths])
        return residuals, jacobian

    widest = MAX_WIDTH * mean_neutron_widths(data, ladder)
    solution = levenberg_marquardt(
        evaluate,
        layout.pack({"neutron_width": np.log(ladder.neutron_width), "energy": ladder.energy}, nuisance),
        layout.pack({"neutron_width": np.log(MIN_WIDTH / 2), "energy": lowest}, -MAX_PULL),
        layout.pack({"neutron_width": np.log(widest), "energy": highest}, MAX_PULL),
        layout.pack({"neutron_width": MAX_LOG_STEP, "energy": instrument_width(data, ladder.energy)}, 1),
        iterations=ITERATIONS,
        tolerance=SETTLED,
    )
    return unpack(solution.parameters)
