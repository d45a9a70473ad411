"""Where baselines are found, and whether one fits a run."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.codec import FINGERPRINT_TOLERANCE
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.fitter import Fitter
from benchmark_suite.core.results import Results
from benchmark_suite.running.provenance import git
from benchmark_suite.store import scorefile

DEFAULT_FOLDER = Path("baselines")


class NoBaseline(InputError):
    pass


@dataclass(frozen=True)
class Baselines:
    """A folder of baselines, as it is now or at a git `ref`.

    With `shipped`, a registered fitter without a baseline there gets the one in its own package.
    """

    folder: Path = DEFAULT_FOLDER
    ref: str | None = None
    shipped: bool = False

    def load(self, results: Results) -> Results:
        """The baseline of these results' study, fitter and seed."""
        name = scorefile.relative_path(results.study, results.fitter, results.seed)
        path = self.folder / name
        if self.ref is not None:
            place = f"{self.ref}:./{os.path.relpath(path)}"
            baseline = scorefile.loads(git("show", "--end-of-options", place), place)
        else:
            places = [path, *self._shipped(results.fitter, name)]
            if (found := next((place for place in places if place.exists()), None)) is None:
                raise NoBaseline(f"there is no baseline {path}")
            baseline = scorefile.load(found)
        if (baseline.study, baseline.fitter, baseline.seed) != (results.study, results.fitter, results.seed):
            raise InputError(f"{path} is for {baseline.fitter} on {baseline.study} with seed {baseline.seed}")
        return baseline

    def _shipped(self, fitter: str, name: Path) -> list[Path]:
        if not self.shipped or fitter not in registry.fitters():
            return []
        spec = find_spec(Fitter.of(fitter).target.partition(":")[0].partition(".")[0])
        return [
            Path(folder, DEFAULT_FOLDER, name) for folder in (spec and spec.submodule_search_locations) or ()
        ]


def check_same_cases(baseline: Results, results: Results) -> None:
    """Scores of different cases say nothing about the fitter."""
    if len(baseline.outcomes) < len(results.outcomes):
        raise InputError(
            f"the baseline has only {len(baseline.outcomes)} of the {len(results.outcomes)} cases"
        )
    versions = [scores.provenance.get("generator_version") for scores in (baseline, results)]
    if versions[0] != versions[1]:
        raise InputError(
            f"the generator changed, not the fitter: from version {versions[0]} to {versions[1]}"
        )
    for index, (old, new) in enumerate(zip(baseline.outcomes, results.outcomes, strict=False)):
        if abs(old.fingerprint - new.fingerprint) > FINGERPRINT_TOLERANCE:
            raise InputError(f"the generator changed, not the fitter: case {index} is not the baseline's")
