"""How each baseline has moved across git commits."""

from collections import defaultdict
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.document import Section, Table
from benchmark_suite.core.errors import InputError
from benchmark_suite.store import scorefile
from benchmark_suite.store.provenance import git


def section(folder: Path) -> Section:
    try:
        log = git(
            "log",
            "--reverse",
            "--relative",
            "--name-only",
            "--diff-filter=d",
            "--no-renames",
            "--format=%x00%h %as %s",
            "--",
            "*.csv",
            folder=folder,
        )
    except InputError:
        return Section("", [f"{folder} is not in a git repository."])
    commits, steps = [], defaultdict(list)
    for entry in log.split("\0")[1:]:
        title, *files = filter(None, entry.splitlines())
        commit, date, subject = [*title.split(" ", 2), ""][:3]
        commits.append([commit, date, str(len(files)), subject])
        for file in files:
            try:
                results = scorefile.loads(git("show", f"{commit}:./{file}", folder=folder), file)
                mean = results.summary(registry.metrics_of(results)[0].name).mean
            except InputError:  # a damaged file, or a domain that is not installed, has no mean
                continue
            name = results.fitter + f" (seed {results.seed})" * bool(results.seed)
            steps[results.study, name].append(f"{mean:.4g} ({len(results.outcomes)} cases, {commit})")
    rows = [[*gate, " → ".join(means)] for gate, means in sorted(steps.items())]
    return Section(
        "",
        [
            Table(
                "baseline-commits",
                "Commits that changed a baseline.",
                ["commit", "date", "baselines", "subject"],
                commits,
            ),
            Table(
                "baseline-history",
                "Each baseline's mean error at each of its commits.",
                ["study", "fitter", "history"],
                rows,
            ),
        ],
    )
