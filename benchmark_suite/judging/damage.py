"""A few cases that are far worse, which hardly move a mean or a rank.

A fitter's own random numbers also make a case far worse now and then, or the baseline's far better. So the
suspects are refitted, and what stays of their harm must outweigh the fitter's noise, as the other cases show it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from benchmark_suite.core.results import Outcome

from .paired import Pairs, format_harm
from .verdict import Check, Finding, State

Refit = Callable[[int, int], Outcome]  # (case, attempt)

# Harms are logarithms of factors. benchmarks/gate_power.py measures the error rates that these give.
FAR_WORSE = np.log(2)
TOLERATED = np.log(5)  # in all cases together
BLOW_UP = np.log(30)  # in one case, whatever the others do
NOISE_ALLOWED = 3.0  # standard deviations
REFITS = 3
MOST_REFITTED = 10
MOST_NAMED = 12


def damage(pairs: Pairs, refit: Refit | None, mostly_unchanged: bool) -> Iterator[Finding]:
    """If the cases are `mostly_unchanged`, the random numbers are the same, and there is no noise to allow for."""
    harm = pairs.harm
    suspects = np.argsort(-harm, kind="stable")[: np.sum(harm > FAR_WORSE)]
    noise = 0.0
    if not mostly_unchanged:
        gains = -harm[harm < -FAR_WORSE].sum()
        noise = gains + NOISE_ALLOWED * np.linalg.norm(harm.clip(max=FAR_WORSE))
    if not len(suspects) or (harm[suspects].sum() <= noise and harm.max() < BLOW_UP):
        return

    def lasting_harm(i: int) -> float:
        least = harm[i]
        for attempt in range(1, REFITS + 1):
            if refit is None or least <= FAR_WORSE:
                break
            value = refit(int(pairs.cases[i]), attempt).scores.get(pairs.metric.name)
            if value is not None:  # a refit that fails excuses nothing
                least = min(least, pairs.metric.harm(pairs.old[i], np.asarray(value)))
        return float(least)

    # One that does not last still counts a little: damage may strike at random, too.
    lasting = np.array([lasting_harm(i) for i in suspects[:MOST_REFITTED]])
    share = lasting.clip(FAR_WORSE).sum() / harm[suspects[:MOST_REFITTED]].sum()
    failed = share * harm[suspects].sum() > TOLERATED + noise or lasting.max() > BLOW_UP

    cases, name = pairs.cases[suspects].tolist(), pairs.metric.name
    text = f"{name} is far worse in {len(cases)} of {len(harm)} cases"
    text += f", by up to {format_harm(harm.max(), pairs.metric)}: {pairs.named(cases[:MOST_NAMED])}"
    if len(cases) > MOST_NAMED:
        text += " and more"
    if refit:
        text += f"; {np.sum(lasting > FAR_WORSE)} of the {len(lasting)} refitted stay so with other random numbers"
    yield Finding(State.FAIL if failed else State.INCONCLUSIVE, Check.DAMAGE, text, cases)
