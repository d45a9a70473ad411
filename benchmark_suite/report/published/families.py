"""Studies of one kind, and fitters compared across them. No figure is ever pooled over different kinds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key

import numpy as np

from benchmark_suite.core import registry
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.results import Results
from benchmark_suite.judging.paired import Change, Pairs, mean_change

from .editorial import FamilyTable

YARDSTICK = "no-data"


@dataclass(frozen=True)
class StudyFamily:
    name: str
    about: str
    headline: bool
    results: Sequence[Results]

    @property
    def domain(self) -> str:
        return self.results[0].domain

    @property
    def withheld(self) -> bool:
        return "/withheld-" in self.results[0].study

    @property
    def error(self) -> Metric:
        return registry.metrics_of(self.results[0])[0]

    @cached_property
    def runs(self) -> dict[str, list[Results]]:
        """By the fitter's label, the most accurate first."""
        runs: dict[str, list[Results]] = {}
        for one in self.results:
            if self.error.name in one.metrics:
                runs.setdefault(one.label, []).append(one)

        def compared(one: str, other: str) -> int:
            """On the cases that both have, so that neither gains from having missed the hard ones."""
            change = _change(runs[one], runs[other], self.error)
            return int(np.sign(change.effect)) if change else 0

        return {label: runs[label] for label in sorted(runs, key=cmp_to_key(compared))}

    @property
    def rivals(self) -> list[str]:
        """Those that answer from the data, and from nothing else."""
        return [label for label, runs in self.runs.items() if not runs[0].oracle and label != YARDSTICK]

    @property
    def best_oracle(self) -> str | None:
        return next((label for label, runs in self.runs.items() if runs[0].oracle), None)

    def change(self, fitter: str, against: str | None, metric: Metric | None = None) -> Change | None:
        """The logarithm of the ratio of their errors."""
        return (
            _change(self.runs[fitter], self.runs[against], metric or self.error)
            if against in self.runs
            else None
        )

    def leads(self, fitter: str, against: str) -> list[bool]:
        """For each study that both have fitted: whether the first has the lower error there."""
        changes = (_change([one], self.runs[against], self.error) for one in self.runs[fitter])
        return [change.effect < 0 for change in changes if change]


def families_of(results: Sequence[Results], tables: Sequence[FamilyTable]) -> list[StudyFamily]:
    """A study that no table names is a family of its own, and a headline if none is marked."""
    families, rest = [], [one for one in results if registry.metrics_of(one)[0].name in one.metrics]
    for table in tables:
        own = [one for one in rest if any(registry.matches_name(one.study, glob) for glob in table.studies)]
        rest = [one for one in rest if not any(one is taken for taken in own)]
        families += [StudyFamily(table.name, table.about, table.headline, own)] if own else []
    unmarked = not any(family.headline for family in families)
    for study in dict.fromkeys(one.study for one in rest):
        families.append(StudyFamily(study, "", unmarked, [one for one in rest if one.study == study]))
    return families


def _change(runs: Sequence[Results], others: Sequence[Results], metric: Metric) -> Change | None:
    """Studies may share their cases, so each case number is one observation, averaged over the studies."""
    against = {other.study: other for other in others}
    pairs = [Pairs.of(against[one.study], one, metric) for one in runs if one.study in against]
    if not (pairs := [each for each in pairs if len(each.cases)]):
        return None
    harms = np.concatenate([each.harm for each in pairs])
    if "/withheld-" in runs[0].study:  # whose cases have nothing in common
        return mean_change(harms)
    cases = np.concatenate([each.cases for each in pairs])
    counts = np.bincount(cases)
    return mean_change(np.bincount(cases, harms)[counts > 0] / counts[counts > 0])
