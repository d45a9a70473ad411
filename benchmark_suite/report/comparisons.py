"""Fitters side by side in one domain: rankings, paired ratios, cost, calibration and worst cases."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from benchmark_suite.core import registry
from benchmark_suite.core.document import Picture, Section, Table
from benchmark_suite.core.domain import PlotsCases
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.results import Evidence, Results, Summary, mean_text, pooled
from benchmark_suite.judging.checks import Rules
from benchmark_suite.judging.paired import Change, format_change, loss_change


class Comparison:
    def __init__(self, domain: str, evidence: Evidence) -> None:
        self._name, self._evidence = domain, evidence
        self._metrics = registry.metrics(domain)
        self._error = self._metrics[0]
        self._studies = list(dict.fromkeys(one.study for one in evidence.results))
        runs: dict[str, list[Results]] = {}
        for one in evidence.results:
            runs.setdefault(one.fitter, []).append(one)
        self._runs = dict(sorted(runs.items(), key=lambda item: self._typical_error(item[1])))

    def overview(self) -> Table:
        """One row a fitter, the most accurate first."""
        coverages = self._coverages()

        def row(runs: Sequence[Results]) -> list[str]:
            wins = (
                ""
                if runs[0].oracle
                else f"{sum(one is self._best(one.study) for one in runs)} of {len(runs)}"
            )
            cover = [_mean_and_error(runs, metric.name) for metric in coverages]
            cases = sorted({len(one.outcomes) for one in runs})
            cpu = [one.cpu_s_per_case for one in runs]
            return [
                runs[0].label,
                f"{self._typical_error(runs):.3g}",
                wins,
                *("–" if np.isnan(mean) else f"{mean:.2f}" for mean, _ in cover),
                f"{min(cpu):.2g} to {max(cpu):.2g}",
                " or ".join(map(str, cases)),
                str(sum(len(one.failed) for one in runs)),
            ]

        return Table(
            f"{self._name}-overview",
            f"{self._name.capitalize()}: the geometric mean over studies of the mean {self._error.name}, where less is"
            " better; the studies in which a fitter is the most accurate; and how often its bands hold the truth.",
            [
                "fitter",
                self._error.name,
                "best in",
                *(m.name for m in coverages),
                "CPU s a case",
                "cases",
                "failed",
            ],
            [row(runs) for runs in self._runs.values()],
        )

    def sections(self) -> Iterator[Section]:
        yield Section("Leaderboard", [self._matrix()])
        if len(self._runs) > 1:
            yield Section("Paired comparisons", [self._pairs()])
        yield Section("Cost and calibration", [self._cost_and_calibration()])

    def worst_cases(self) -> Section:
        """Each fitter's largest error, and a plot of that of the best fitter that is no oracle."""
        worst = {name: max(runs, key=self._largest_error) for name, runs in self._runs.items()}
        rows = []
        pictures: list[Picture] = []
        domain = registry.domain(self._name)
        for one in worst.values():
            index = int(np.nan_to_num(one.values(self._error.name), nan=-1).argmax())
            error, median = self._largest_error(one), one.summary(self._error.name).median
            command = (
                f"fitgate show {one.study} --fitter {one.fitter} --case {index}"
                + f" --seed {one.seed}" * bool(one.seed)
            )
            rows.append([one.label, f"{error:.4g}", f"{median:.3g}", command])
            if (
                isinstance(domain, PlotsCases)
                and not pictures
                and not one.oracle
                and (fit := self._evidence.fit(one, index))
            ):
                caption = f"The worst case of {one.fitter}: case {index} of {one.study}."
                pictures.append(Picture.of(f"{self._name}-worst", caption, domain.plot_case(*fit)))
        header = ["fitter", self._error.name, "the study's median", "to see it"]
        return Section(
            "Worst cases",
            [Table(f"{self._name}-worst", "Each fitter's largest error.", header, rows), *pictures],
        )

    def _matrix(self) -> Table:
        def cell(study: str, fitter: str) -> str:
            one = self._evidence.get(study, fitter)
            return mean_text([one], self._error.name) if one else "–"

        return Table(
            f"{self._name}-errors",
            f"Mean {self._error.name}, with its standard error.",
            ["study", *(runs[0].label for runs in self._runs.values())],
            [[study, *(cell(study, fitter) for fitter in self._runs)] for study in self._studies],
        )

    def _pairs(self) -> Table:
        alpha, rows = Rules(self._metrics, len(self._studies)).alpha, []
        for first, second in combinations(self._runs.values(), 2):
            pairs = [(self._evidence.get(one.study, second[0].fitter), one) for one in first]
            changes = [change for old, new in pairs if old and (change := loss_change(old, new, self._error))]
            if changes:
                sure = [change.effect for change in changes if change.significant(alpha)]
                cases = sum(change.cases for change in changes)
                # What-if studies share their cases, so the errors are added as if fully correlated.
                effect, error = np.mean([(c.effect, c.error) for c in changes], axis=0)
                pooled = Change(effect, error, cases)
                counts = [
                    sum(effect < 0 for effect in sure),
                    len(changes) - len(sure),
                    sum(effect > 0 for effect in sure),
                ]
                rows.append(
                    [
                        first[0].label,
                        second[0].label,
                        format_change(pooled, self._error),
                        str(cases),
                        *map(str, counts),
                    ]
                )
        return Table(
            f"{self._name}-pairs",
            f"The ratio of {self._error.name} on the same cases (geometric mean, with a conservative 95% interval), and"
            " the studies in which the gate's paired test finds the fitter better or worse than its rival.",
            ["fitter", "rival", "ratio", "cases", "better", "undecided", "worse"],
            rows,
        )

    def _cost_and_calibration(self) -> Picture:
        figure = Figure(figsize=(10, 4.2), layout="constrained")
        cost, calibration = figure.subplots(1, 2)
        coverages = self._coverages()
        nominal = [metric.nominal for metric in coverages]
        calibration.plot([0, 1], [0, 1], color="0.6", linewidth=0.8)
        for place, runs in enumerate(self._runs[name] for name in sorted(self._runs)):
            style = {"color": f"C{place}", "marker": "osD^vP"[place % 6], "markersize": 5}
            errors = [one.summary(self._error.name) for one in runs]
            cpu = [one.cpu_s_per_case for one in runs]
            cost.errorbar(
                cpu,
                [e.mean for e in errors],
                [e.sem for e in errors],
                linestyle="",
                alpha=0.8,
                label=runs[0].label,
                **style,
            )
            if coverages:
                calibration.errorbar(
                    nominal, *zip(*(_mean_and_error(runs, m.name) for m in coverages), strict=True), **style
                )
        cost.set(xscale="log", yscale="log", xlabel="CPU seconds a case", ylabel=f"mean {self._error.name}")
        calibration.set(
            xlabel="nominal coverage", ylabel="share of the truth inside the band", xlim=(0, 1), ylim=(0, 1)
        )
        for text in figure.legend(loc="outside upper center", ncols=4, frameon=False).get_texts():
            text.set_parse_math(False)
        caption = (
            "Left: error against CPU time, one point a study."
            " Right: coverage over all studies; honest bands lie on the diagonal."
        )
        return Picture.of(f"{self._name}-cost", caption, figure)

    def _coverages(self) -> list[Metric]:
        return sorted((m for m in self._metrics if m.nominal is not None), key=lambda m: m.nominal or 0)

    def _best(self, study: str) -> Results:
        rivals = [one for one in self._evidence.results if one.study == study and not one.oracle]
        return min(rivals, key=lambda one: (len(one.failed), one.summary(self._error.name).mean))

    def _typical_error(self, runs: Sequence[Results]) -> float:
        return float(np.exp(np.mean([np.log(one.summary(self._error.name).mean) for one in runs])))

    def _largest_error(self, one: Results) -> float:
        return float(np.nan_to_num(one.values(self._error.name)).max())


def _mean_and_error(runs: Sequence[Results], metric: str) -> tuple[float, float]:
    summary = Summary.of(pooled(runs, metric))
    return summary.mean, summary.sem
