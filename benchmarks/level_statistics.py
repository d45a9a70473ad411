"""Whether the mean spacing and the strength function are corrected without bias, and their errors honest.

Ladders of Ta-181 are spoiled here by other rules than those that the correction simulates.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance import (
    Evaluation,
    Ladder,
    LevelUncertainty,
    ResonanceData,
    draw_ladder,
    example_case,
    instrument_width,
)
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.appraisal.quantities import appraise

from .timing import Timing

# A window (eV), and the gΓn (eV) that noise imitates at 1 keV.
CASES = {
    "7 levels": ((200, 230), 1e-3),
    "50 levels": ((150, 370), 1e-3),
    "550 levels, few missed": ((150, 2550), 1e-4),
    "550 levels, many missed": ((150, 2550), 1e-3),
}
LADDERS = 100


def spoiled(
    data: ResonanceData, noise: float, rng: np.random.Generator
) -> tuple[Evaluation, LevelUncertainty]:
    """What a fit might list: blends for close levels, noisy widths, and weak ones by their odds of existing."""
    ladder = draw_ladder(data.nuclide, data.averages, data.window, rng)
    is_new = np.diff(ladder.energy, prepend=-np.inf) > 1.5 * instrument_width(data, ladder.energy)
    starts, own = np.flatnonzero(is_new), data.spin_weight(ladder) * ladder.neutron_width
    area = np.add.reduceat(own, starts)
    energy = np.add.reduceat(own * ladder.energy, starts) / area

    chances = rng.uniform(*data.window, len(energy))  # places at which noise could make a level
    j = np.concatenate([ladder.j[is_new], np.full(len(chances), 3)])
    energy, area = np.concatenate([energy, chances]), np.concatenate([area, 0 * chances])
    sigma = noise * (energy / 1000) ** 1.6
    area = area + sigma * rng.normal(size=len(area))
    existence = expit((np.maximum(area / sigma, 0) ** 2 - 6) / 2)
    is_listed = existence > 0.4
    found = Ladder(energy, 0, j, np.abs(area) / data.nuclide.spin_weight(j), 0.06)[is_listed]
    nothing = np.zeros(len(found))
    uncertainty = LevelUncertainty(nothing, 2 * sigma[is_listed], nothing, existence[is_listed], nothing)
    return Evaluation(data.nuclides, found), uncertainty


def errors(window: tuple[float, float], noise: float, ladders: int) -> Floats:
    """For each ladder and each of D0 and S0: the logarithm of the estimate over the truth, and its stated 1σ."""
    data, rows = replace(example_case().data, window=window), []
    spacing = mean_spacing(data.averages)
    strength = sum(
        data.nuclide.spin_weight(group.j) * group.neutron_width(data.nuclide, 1.0) / group.spacing
        for group in data.averages
    )
    for seed in range(ladders):
        found = appraise(data, *spoiled(data, noise, np.random.default_rng(seed))).quantities
        if "D0" in found:
            pairs = (found["D0"], spacing), (found["S0"], strength)
            rows.append(
                [(np.log(each.value / true), (each.uncertainty or 0) / each.value) for each, true in pairs]
            )
    return np.array(rows)


def measure() -> Iterator[Timing]:
    for name, (window, noise) in CASES.items():
        start, notes = time.process_time(), []
        for symbol, (error, sigma) in zip(
            ["D0", "S0"], errors(window, noise, LADDERS).transpose(1, 2, 0), strict=True
        ):
            within = " and ".join(f"{np.mean(np.abs(error) < each * sigma):.2f}" for each in (1, 2))
            notes.append(
                f"{symbol}: bias {error.mean():+.1%}, 1σ {np.median(sigma):.1%}, 1σ and 2σ hold {within}"
            )
        yield Timing(name, (time.process_time() - start) / LADDERS, note="; ".join(notes))
