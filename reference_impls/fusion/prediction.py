"""From a plain method's curve to a prediction of measured points.

barrier-bayes knows what cross sections are possible, and allows for scatter beyond the quoted errors. Neither
belongs to any one method, so the paper's fitters get both, and comparisons are of the curves alone.
"""

import numpy as np

from benchmark_suite.fusion import Floats, FusionData

LARGEST_AREA = 6000.0  # mb: πR² for 14 fm, the most by which Eσ can grow in an MeV
LEEWAY = 1.5  # by which σ may fall as the energy rises, beyond two errors of the nearest point
LEAST = 1e-30  # mb; stands for nothing


def as_measured(
    data: FusionData, log_draws: Floats, fitted: Floats | None, rng: np.random.Generator
) -> Floats:
    """Draws of σ (mb) at `data.predict_at`, from those of ln σ there and the `fitted` σ at the data."""
    energy, error = data.predict_at, data.relative_uncertainty
    excess = 0.0 if fitted is None else np.mean((np.log(data.cross_section / fitted) / error) ** 2) - 1
    scatter = np.sqrt(max(excess, 0)) * np.minimum(np.interp(energy, data.energy, error), 1)
    draws = log_draws + scatter * rng.standard_normal((len(log_draws), 1))
    return np.exp(draws.clip(*np.log(_bounds(data))))


def _bounds(data: FusionData) -> tuple[Floats, Floats]:
    """σ rises, though no faster than geometry allows. A ratio to Rutherford scattering falls."""
    energy, leeway = data.predict_at, LEEWAY * (1 + 2 * data.relative_uncertainty)
    least, most = data.cross_section / leeway, data.cross_section * leeway
    after = np.searchsorted(data.energy, energy)
    if data.quasi_elastic:
        return np.append(least, LEAST)[after], np.append(LEEWAY, most)[after]
    geometric = (data.energy[-1] * most[-1] + LARGEST_AREA * (energy - data.energy[-1])) / energy
    lower = np.append(LEAST, least)[after]
    upper = np.where(after < len(most), np.append(most, 0)[after], geometric)
    return np.minimum(lower, upper), np.maximum(lower, upper)
