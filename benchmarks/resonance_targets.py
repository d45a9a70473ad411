"""Resonance fitters on other nuclides, flawed experiments and real data: the tables of docs/resonance-chart.md.

    python -m benchmarks.resonance_targets studies          errors and honesty
    python -m benchmarks.resonance_targets times            CPU times, which need a quiet machine
    python -m benchmarks.resonance_targets earlier FITTER   against an earlier ladder-bayes
    python -m benchmarks.resonance_targets ranking DATA     the fitters' places, on synthetic and withheld real data
    python -m benchmarks.resonance_targets gold DATA        real gold against its evaluation

Scores that `fitgate run --save` has left in reports/scores are read, and the rest are fitted into the store.
"""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmark_suite.cli.options import work_queue
from benchmark_suite.core import registry
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Cases, Study
from benchmark_suite.core.withheld import withheld_study
from benchmark_suite.resonance import GaussianResolution, match_levels
from benchmark_suite.resonance.files.description import restricted
from benchmark_suite.resonance.files.ladders import read_ladder_table
from benchmark_suite.resonance.files.toml.reader import read_description
from benchmark_suite.resonance.level_metrics import level_scores
from benchmark_suite.resonance.synthetic import chart, flaws
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job
from benchmark_suite.running.queue import WorkQueue
from benchmark_suite.running.selection import collect
from benchmark_suite.store import scorefile
from reference_impls.resonance import ladder_bayes

CHECKOUT = Path(__file__).parents[1]
STUDIES, UNFLAWED = (*chart.STUDIES, *flaws.STUDIES), flaws.STUDIES[0]
OURS, ORACLE, RIVAL = "ladder-bayes", "best-case", "aris-reweighted"
RANKED = OURS, RIVAL, f"{RIVAL}(delta_chi2=3)", f"{RIVAL}(delta_chi2=50)", "feature-bank", "no-data"
# A synthetic study, the example that is its real counterpart, and the folder of that one's data.
COUNTERPARTS = (
    ("resonance/flawed-none", "ta181", "ta181"),
    ("resonance/flawed-several", "ta181-uncorrected", "ta181"),
    ("resonance/chart-hafnium", "hafnium", "."),
)
EARLIER_CASES, RANKED_CASES = 10, 30  # of each study, on which sure statements are counted and fitters ranked
COUNTS = "sure_levels", "sure_levels_wrong", "sure_spins", "sure_spins_wrong"
GOLD_WINDOW, ROUGH = (145.0, 450.0), GaussianResolution(49.3445, path_spread=0.03, burst=2)
Row = Mapping[str, object]


@dataclass(frozen=True)
class Scores:
    """Those of so many `cases` of a `seed`, from the `folder` of saved scores if it has them."""

    queue: WorkQueue
    folder: Path
    cases: int
    seed: int

    def of(self, study: Study, fitter: str, at_most: int | None = None) -> Results:
        cases = min(self.cases, at_most or self.cases, study.most_cases)
        path = self.folder / scorefile.relative_path(study.name, fitter, self.seed)
        if path.exists() and len((saved := scorefile.load(path)).outcomes) >= cases:
            return saved.first(cases)
        return self.fitted(study, fitter, cases)

    def fitted(self, study: Study, fitter: str, cases: int) -> Results:
        """From the store, which unlike saved scores has each case's time."""
        return collect(self.queue, [Job(Cases(study, self.seed, cases), Fitter.of(fitter))])[0]


def ratio(ours: Results, theirs: Results, geometric: bool = False) -> str:
    pairs = np.array([each.values("eps_sigma") for each in (ours, theirs)])
    above, below = pairs[:, np.isfinite(pairs).all(axis=0)]
    return f"{np.exp(np.log(above / below).mean()) if geometric else above.sum() / below.sum():.2f}"


def total(results: Results, metric: str) -> int:
    return int(np.nansum(results.values(metric)))


def label(study: Study) -> str:
    return f"`{study.name.partition('/')[2]}`"


def studies(scores: Scores) -> Iterator[Row]:
    for study in STUDIES:
        ours, averages = scores.of(study, OURS), study.case(0, 0).data.averages
        is_charted = study in chart.STUDIES
        has_rival = len(averages) > 1 and not scores.of(study, RIVAL, 1).failed  # it refuses U-235 and Fe-56
        yield {
            "Study": label(study),
            "`coverage_95`": f"{ours.summary('coverage_95').mean:.3f}",
            **{
                f"Sure {what} wrong": f"{total(ours, f'sure_{what}_wrong')} of {total(ours, f'sure_{what}')}"
                for what in ("levels", "spins")
            },
            "Over `best-case`": ratio(ours, scores.of(study, ORACLE), geometric=True) if is_charted else "",
            "Over ARIS": ratio(ours, scores.of(study, RIVAL)) if has_rival else "",
            "Over unflawed": "" if is_charted else ratio(ours, scores.of(UNFLAWED, OURS)),
            "Failed": len(ours.failed) or "",
        }


def times(scores: Scores) -> Iterator[Row]:
    seconds = {
        label(study): [outcome.cpu_s for outcome in scores.fitted(study, OURS, scores.cases).outcomes]
        for study in STUDIES
    }
    for name, each in {**seconds, "all": np.concatenate(list(seconds.values())).tolist()}.items():
        yield {"Study": name, "Median CPU s": f"{np.median(each):.1f}", "Most": f"{max(each):.1f}"}


def against_earlier(scores: Scores, earlier: str) -> Iterator[Row]:
    for fitter in OURS, earlier:
        runs = [scores.of(study, fitter, EARLIER_CASES) for study in STUDIES]
        yield {
            "Fitter": fitter,
            "Unflawed `eps_sigma`": f"{scores.of(UNFLAWED, fitter).summary('eps_sigma').mean:.3g}",
            **{f"`{name}`": sum(total(each, name) for each in runs) for name in COUNTS},
            "Failed": sum(len(each.failed) for each in runs),
        }


def rankings(scores: Scores, data: Path) -> Iterator[Row]:
    """Each fitter's place by its error in a synthetic study, and by the CRPS of withheld real points."""
    for name, example, folder in COUNTERPARTS:
        real = withheld_study(CHECKOUT / f"examples/{example}.toml", {"data_dir": data / folder})
        for study, metric in (registry.studies([name])[0], "eps_sigma"), (real, "crps"):
            means = np.array([scores.of(study, each, RANKED_CASES).summary(metric).mean for each in RANKED])
            places = 1 + means.argsort().argsort()
            cells = (f"{mean:.4g} ({place})" for mean, place in zip(means, places, strict=True))
            yield {"Study": label(study), **dict(zip(RANKED, cells, strict=True))}


def gold(scores: Scores, folder: Path) -> Iterator[Row]:
    data = restricted(read_description(CHECKOUT / "examples/au197.toml", folder).data, GOLD_WINDOW)
    known = read_ladder_table(folder / "ladders/Au197-endfb8.1.csv").ladder.within(GOLD_WINDOW)
    rough = tuple(replace(m, setup=replace(m.setup, resolution=ROUGH)) for m in data.measurements)
    for resolution, told in ("moderator", data), ("rough Gaussian", replace(data, measurements=rough)):
        estimate = ladder_bayes.fit(told, np.random.default_rng(scores.seed))
        counts, pairs = level_scores(told, known, estimate), match_levels(told, known, estimate.ladder).T
        theirs, ours = (
            (told.spin_weight(levels) * levels.neutron_width)[found]
            for levels, found in zip((known, estimate.ladder), pairs, strict=True)
        )
        yield {
            "Resolution": resolution,
            **{f"`{name}`": counts[name] for name in ("levels_found", "levels_missed", *COUNTS)},
            "Median gΓn off by": f"{np.median(np.abs(ours / theirs - 1)):.1%}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=chart.TIERS["paper"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scores", type=Path, default=CHECKOUT / "reports/scores")
    parser.add_argument("--store", type=Path, help="of the run that saved them, which has their times")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--time-limit", type=float, help="seconds for one fit")
    tables = parser.add_subparsers(required=True)
    tables.add_parser("studies").set_defaults(table=studies, given=[])
    tables.add_parser("times").set_defaults(table=times, given=[])
    for name, table, kind in (
        ("earlier", against_earlier, str),
        ("ranking", rankings, Path),
        ("gold", gold, Path),
    ):
        command = tables.add_parser(name)
        command.add_argument("given", nargs=1, type=kind)
        command.set_defaults(table=table)
    options = parser.parse_args()
    with work_queue(options.store, workers=options.workers, time_limit=options.time_limit) as queue:
        rows = options.table(Scores(queue, options.scores, options.cases, options.seed), *options.given)
        print(tabulate(list(rows), "keys", "github", disable_numparse=True))


if __name__ == "__main__":
    main()
