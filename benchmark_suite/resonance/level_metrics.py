"""Level by level: which were found, and proper scores of all that an estimate states about them."""

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.scores import event_score, uncertainty_score

from .data import LevelUncertainty, ResonanceData, ResonanceEstimate
from .inference.matching import match_levels
from .inference.scales import instrument_width
from .physics.ladder import Ladder

SPIN_BINS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1.0)  # edges of the stated probability of a level's spin
UNLISTED = 0.05  # the probability that an estimate is taken to give a level which it does not list
FINEST = 1e-3  # of a parameter's scale: a smaller stated σ, such as the 0 of a fixed width, counts as this

SURE = 0.95

LEVEL_METRICS = (
    Metric("level_errors", "Levels missed and levels invented", floor=2),
    Metric("sure_levels", f"Levels whose existence is stated above {SURE}"),
    Metric("sure_levels_wrong", "Those of them that are invented"),
    Metric("sure_spins", f"Found levels whose spin group is stated above {SURE}, where there are several"),
    Metric("sure_spins_wrong", "Those of them whose group is wrong"),
    *(
        Metric(name, f"Log score of the stated {what} (nats a true level)", log_score=True)
        for name, what in (
            ("existence_score", "probabilities that the levels exist"),
            ("spin_score", "probabilities of their spins"),
            ("energy_score", "energies and their uncertainties"),
            ("neutron_width_score", "gΓn and their uncertainties"),
            ("capture_width_score", "capture widths and their uncertainties"),
            ("fission_width_score", "sums of fission and other further widths, and their uncertainties"),
        )
    ),
)


def level_scores(data: ResonanceData, truth: Ladder, estimate: ResonanceEstimate) -> dict[str, float]:
    """Counts of levels and the LEVEL_METRICS that apply.

    Where the estimate states spin probabilities, also `spin_count_<i>`, `spin_stated_<i>` and
    `spin_hits_<i>` for each occupied bin i of SPIN_BINS: the number of found levels, the sum of their stated
    probabilities, and how many are right.
    """
    fitted, stated = estimate.ladder, estimate.uncertainty
    true_inside, fitted_inside = truth.inside(data.window), fitted.inside(data.window)
    pairs = match_levels(data, truth, fitted)
    true, found = pairs[true_inside[pairs[:, 0]]].T
    right = np.array(
        [a == b for a, b in zip(truth[true].labels(), fitted[found].labels(), strict=True)], bool
    )
    invented = np.setdiff1d(np.flatnonzero(fitted_inside), pairs[:, 1])
    missed = true_inside.sum() - len(found)
    scores = {
        "n_resonances": fitted_inside.sum(),
        "levels_found": len(found),
        "levels_missed": missed,
        "levels_invented": len(invented),
        "level_errors": missed + len(invented),
        "spins_right": right.sum(),
    }
    if stated is None:
        return scores
    is_sure = stated.existence > SURE
    scores |= {"sure_levels": is_sure[fitted_inside].sum(), "sure_levels_wrong": is_sure[invented].sum()}
    if len(data.averages) > 1:
        is_sure = stated.spin_probability[found] > SURE
        scores |= {"sure_spins": is_sure.sum(), "sure_spins_wrong": (is_sure & ~right).sum()}
    # A level that was missed counts as one of which nothing was said.
    totals = {
        "existence_score": event_score(stated.existence[found], True).sum()
        + event_score(stated.existence[invented], False).sum()
        - missed * np.log(UNLISTED),
        "spin_score": event_score(stated.spin_probability[found], right).sum()
        + missed * np.log(len(data.averages)),
        **_parameter_scores(data, truth[true], fitted[found], stated, found),
    }
    scores |= {name: total / max(true_inside.sum(), 1) for name, total in totals.items()}
    return scores | (_spin_bins(stated.spin_probability[found], right) if len(data.averages) > 1 else {})


def _parameter_scores(
    data: ResonanceData, true: Ladder, fitted: Ladder, stated: LevelUncertainty, found: NDArray[np.intp]
) -> dict[str, float]:
    """Each parameter is in units of what was known without a fit, so that a missed level scores about 0."""

    def total(miss: Floats, sigma: Floats, scale: Floats) -> float:
        return uncertainty_score(miss / scale, np.maximum(sigma / scale, FINEST)).sum()

    g_true, g = (data.abundance(levels) * data.spin_weight(levels) for levels in (true, fitted))
    width = np.hypot(instrument_width(data, true.energy), true.total_width / 2)
    strength = g_true * true.neutron_width
    scores = {
        "energy_score": total(fitted.energy - true.energy, stated.energy[found], width),
        "neutron_width_score": total(
            g * fitted.neutron_width - strength, g * stated.neutron_width[found], strength
        ),
        "capture_width_score": total(
            fitted.capture_width - true.capture_width, stated.capture_width[found], true.capture_width
        ),
    }
    if stated.further_width is not None and any(group.further_widths for group in data.averages):
        actual, further = (np.abs(levels.further_widths).sum(axis=1) for levels in (true, fitted))
        scores["fission_width_score"] = total(further - actual, stated.further_width[found], true.total_width)
    return scores


def _spin_bins(stated: Floats, right: NDArray[np.bool_]) -> dict[str, float]:
    bins = np.digitize(stated, SPIN_BINS[1:-1])
    return {
        f"spin_{name}_{index}": values[bins == index].sum()
        for index in np.unique(bins)
        for name, values in (("count", np.ones(len(bins))), ("stated", stated), ("hits", right))
    }
