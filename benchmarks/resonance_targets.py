"""Resonance fitters on other nuclides, flawed experiments and real data: the tables of docs/resonance-chart.md.

    python -m benchmarks.resonance_targets [--cases N] [--earlier FITTER] [--real DESCRIPTION...]

Fits are stored, so a run can be interrupted, and `fitgate run` reuses them. CPU times need a quiet machine.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmark_suite.cli.options import work_queue
from benchmark_suite.core.results import Results
from benchmark_suite.core.study import Cases, Study
from benchmark_suite.core.withheld import withheld_study
from benchmark_suite.resonance.synthetic import chart, flaws
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.job import Job
from benchmark_suite.running.queue import WorkQueue
from benchmark_suite.running.selection import collect

OURS, ORACLE, RIVAL = "ladder-bayes", "best-case", "aris-reweighted"
RANKED = (OURS, RIVAL, f"{RIVAL}(delta_chi2=3)", f"{RIVAL}(delta_chi2=50)", "feature-bank", "no-data")
UNFLAWED = flaws.STUDIES[0]
EARLIER_CASES = 10  # of the other studies, on which an earlier fitter's sure statements are counted
Row = Mapping[str, object]


def run(queue: WorkQueue, study: Study, fitter: str, cases: int) -> Results:
    return collect(queue, [Job(Cases(study, 0, cases), Fitter.of(fitter))])[0]


def ratio(ours: Results, theirs: Results, geometric: bool = False) -> str:
    pairs = np.array([each.values("eps_sigma") for each in (ours, theirs)])
    above, below = pairs[:, np.isfinite(pairs).all(axis=0)]
    return f"{np.exp(np.log(above / below).mean()) if geometric else above.sum() / below.sum():.2f}"


def total(results: Results, metric: str) -> int:
    return int(np.nansum(results.values(metric)))


def studies(queue: WorkQueue, cases: int) -> Iterator[Row]:
    unflawed = run(queue, UNFLAWED, OURS, cases)
    for study in (*chart.STUDIES, *flaws.STUDIES):
        ours, averages = run(queue, study, OURS, cases), study.case(0, 0).data.averages
        has_rival = len(averages) > 1 and not averages[0].further_widths
        is_charted, seconds = study in chart.STUDIES, [outcome.cpu_s for outcome in ours.outcomes]
        yield {
            "`resonance/`": study.name.partition("/")[2],
            "`coverage_95`": f"{ours.summary('coverage_95').mean:.3f}",
            **{
                f"sure {what} wrong": f"{total(ours, f'sure_{what}_wrong')} of {total(ours, f'sure_{what}')}"
                for what in ("levels", "spins")
            },
            "over best-case": ratio(ours, run(queue, study, ORACLE, cases), True) if is_charted else "",
            "over ARIS": ratio(ours, run(queue, study, RIVAL, cases)) if has_rival else "",
            "over unflawed": "" if is_charted else ratio(ours, unflawed),
            "median, most CPU s": f"{np.median(seconds):.1f}, {max(seconds):.1f}",
            "failed": len(ours.failed) or "",
        }


def against_earlier(queue: WorkQueue, earlier: str, cases: int) -> Iterator[Row]:
    few = min(cases, EARLIER_CASES)
    for fitter in OURS, earlier:
        runs = [run(queue, study, fitter, few) for study in (*chart.STUDIES, *flaws.STUDIES)]
        yield {
            "fitter": fitter,
            "unflawed `eps_sigma`": f"{run(queue, UNFLAWED, fitter, cases).summary('eps_sigma').mean:.3g}",
            **{
                name: sum(total(each, name) for each in runs)
                for name in ("sure_levels", "sure_levels_wrong", "sure_spins", "sure_spins_wrong")
            },
        }


def rankings(queue: WorkQueue, real: Sequence[Study], cases: int) -> Iterator[Row]:
    """Each fitter's place by the error in synthetic studies, and by the CRPS of withheld real points."""
    synthetic = [(study, "eps_sigma") for study in (UNFLAWED, flaws.STUDIES[-1])]
    for study, metric in (*synthetic, *((study, "crps") for study in real)):
        means = np.array([run(queue, study, fitter, cases).summary(metric).mean for fitter in RANKED])
        places = 1 + means.argsort().argsort()
        cells = (f"{mean:.4g} ({place})" for mean, place in zip(means, places, strict=True))
        yield {"study": study.name, **dict(zip(RANKED, cells, strict=True))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=chart.TIERS["paper"])
    parser.add_argument("--earlier", help="a fitter to compare with, in place of the studies' table")
    parser.add_argument(
        "--real", nargs="+", type=Path, help="descriptions to rank fitters on, in place of that"
    )
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    with work_queue(workers=options.workers) as queue:
        if options.real:
            rows = rankings(queue, [withheld_study(path, {}) for path in options.real], options.cases)
        elif options.earlier:
            rows = against_earlier(queue, options.earlier, options.cases)
        else:
            rows = studies(queue, options.cases)
        print(tabulate(list(rows), "keys", "github", disable_numparse=True))


if __name__ == "__main__":
    main()
