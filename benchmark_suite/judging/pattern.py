"""What the worst cases of a failed gate have in common."""

from collections.abc import Sequence

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.domain import DescribesCases
from benchmark_suite.core.study import Cases

CHANCE = 0.01  # of naming a trait where the worst cases share none
MOST_CASES = 100  # on either side


def pattern(cases: Cases, worst: Sequence[int]) -> str:
    """A sentence on the traits in which the `worst` cases stand out by a rank-sum test, or nothing."""
    domain, others = registry.domain(cases.study.domain), sorted(set(range(len(cases))) - set(worst))
    if not isinstance(domain, DescribesCases) or min(len(worst), len(others)) < 2:
        return ""
    from scipy.stats import mannwhitneyu  # slow to import

    bad, good = ([domain.traits(cases[i]) for i in group[:MOST_CASES]] for group in (list(worst), others))
    found = []
    for name in bad[0]:
        inside, outside = ([traits[name] for traits in group] for group in (bad, good))
        # A trait that differs by rounding alone would still rank.
        if np.isclose(np.median(inside), np.median(outside), rtol=0.01, atol=0):
            continue
        if (chance := mannwhitneyu(inside, outside).pvalue) < CHANCE / len(bad[0]):
            side = "higher" if np.median(inside) > np.median(outside) else "lower"
            found.append(
                (chance, f"a {side} {name}, {np.median(inside):.3g} against {np.median(outside):.3g}")
            )
    if not found:
        return ""
    return f"the {len(worst)} worst cases have {'; '.join(text for _, text in sorted(found))} in the others (medians)"
