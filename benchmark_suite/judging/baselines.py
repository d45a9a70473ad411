"""Where baselines are found, and whether one fits a run."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.codec import FINGERPRINT_TOLERANCE
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results
from benchmark_suite.files.places import BASELINES, Places
from benchmark_suite.files.text import read_text
from benchmark_suite.store import scorefile
from benchmark_suite.store.provenance import git


class NoBaseline(InputError):
    """`candidates` are the names of other fitters with a baseline there, one of which may have been renamed."""

    def __init__(self, message: str, candidates: list[str]) -> None:
        super().__init__(message)
        self.candidates = candidates


class ForeignBaseline(InputError):
    """The file in a baseline's place holds another gate's scores."""


@dataclass(frozen=True)
class Baselines:
    """A folder of baselines, as it is now or at a git `ref`.

    Args:
        shipped: a registered fitter without a baseline there gets the one in its own package.
        was: the name under which to look for a fitter that has none under its own.
        succeeds: tells whether a name has given way to the present fitter's, so that a rename needs no `was`.
    """

    places: Places
    folder: Path
    ref: str | None = None
    shipped: bool = False
    was: str | None = None
    succeeds: Callable[[str], bool] = lambda name: False

    def path(self, study: str, fitter: str, seed: int) -> Path:
        return self.folder / scorefile.relative_path(study, fitter, seed)

    def load(self, study: str, fitter: str, seed: int) -> Results:
        """The baseline of a fitter. It bears another name if the fitter has been renamed."""
        path = self.path(study, fitter, seed)
        siblings = self._files(path.parent)
        for name in filter(None, [fitter, self.was]):
            own = self.path(study, name, seed)
            place = own if own in siblings else self._shipped(name, own.relative_to(self.folder))
            if place:
                baseline = self._read(place)
                if (baseline.study, baseline.fitter, baseline.seed) != (study, name, seed):
                    whose = f"{baseline.fitter} on {baseline.study} with seed {baseline.seed}"
                    raise ForeignBaseline(f"{self.places.shown(place)} is for {whose}")
                return baseline
        others = []
        for file in siblings:
            with suppress(InputError):
                others.append(self._read(file))
        others = [other for other in others if other.seed == seed and "fitter_code" in other.provenance]
        former = [other for other in others if self.succeeds(other.fitter)]
        if len(former) == 1:
            return former[0]
        where = self.places.shown(path) + (f" at {self.ref}" if self.ref else "")
        names = [other.fitter for other in former or others if other.fitter not in registry.fitters()]
        raise NoBaseline(f"there is no baseline {where}", names)

    def texts(self, path: Path) -> list[str]:
        """Of a file beside the baselines: as it is now, and as it is at the ref."""
        texts = [read_text(path)] if path.exists() else []
        if self.ref and path in self._files(path.parent, path.suffix):
            texts.append(self._at_ref(path))
        return texts

    def _at_ref(self, path: Path) -> str:
        place = f"{self.ref}:./{os.path.relpath(path, self.places.home)}"
        return git("show", "--end-of-options", place, folder=self.places.home)

    def _files(self, folder: Path, suffix: str = ".csv") -> list[Path]:
        if self.ref is None:
            return sorted(folder.glob(f"*{suffix}"))
        home = self.places.home
        listing = git(
            "ls-tree", "-z", "--name-only", self.ref, "--", f"{os.path.relpath(folder, home)}/", folder=home
        )
        return [folder / Path(name).name for name in listing.split("\0") if name.endswith(suffix)]

    def _read(self, path: Path) -> Results:
        if self.ref is None:
            return scorefile.load(path)
        return scorefile.loads(self._at_ref(path), f"{self.places.shown(path)} at {self.ref}")

    def _shipped(self, fitter: str, name: Path) -> Path | None:
        """The file of this `name` among the baselines in a registered fitter's own package, if there is one."""
        if not self.shipped or self.ref or fitter not in registry.fitters():
            return None
        domain = name.parts[0]
        module = registry.fitters()[fitter].get(domain, fitter).partition(":")[0]
        package = find_spec(module.partition(".")[0])
        folders = (package and package.submodule_search_locations) or ()
        return next(filter(Path.exists, (Path(folder, BASELINES, name) for folder in folders)), None)


def check_same_cases(baseline: Results, results: Results) -> None:
    """Scores of different cases say nothing about the fitter."""
    versions = [scores.provenance.get("generator_version") for scores in (baseline, results)]
    if versions[0] != versions[1]:
        raise InputError(
            f"the generator changed, not the fitter: from version {versions[0]} to {versions[1]}"
        )
    for index, (old, new) in enumerate(zip(baseline.outcomes, results.outcomes, strict=False)):
        if abs(old.fingerprint - new.fingerprint) > FINGERPRINT_TOLERANCE:
            raise InputError(
                f"the generator changed, not the fitter: case {index} is not the baseline's. A study's cases change"
                " with its code or its file, with random numbers other than rng's, and if its file was misread before"
            )


def check_same_knowledge(old: Results, new: Results) -> None:
    if new.oracle and not old.oracle:
        raise InputError(
            f"refused: {new.fitter} is an oracle, which is told the truth, and the old scores are not an"
            " oracle's. Remove `oracle=True`, or give the oracle a name and a baseline of its own"
        )
