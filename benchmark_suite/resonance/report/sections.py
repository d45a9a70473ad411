"""Our counterparts of the resonance paper's tables and figures, and its numbers beside ours."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmark_suite.core.document import Picture, Section, Table, plus_minus
from benchmark_suite.core.results import Evidence, Results, mean_text
from benchmark_suite.resonance import metrics
from benchmark_suite.resonance.level_metrics import SPIN_BINS
from benchmark_suite.resonance.synthetic.studies import STUDIES

from . import published
from .figures import plot_case, plot_reliability, plot_spin_example
from .findings import one_wrong_spin, paired_ratio

ORACLE = "start-from-true"
TWO_GROUPS = "resonance/2.1-C"
EXAMPLE_FITTERS = ("aris", "ladder-bayes")
SPIN_CASES = 40  # for Table 1
LEVEL_METRICS = ("levels_found", "levels_missed", "levels_invented", "spins_right")

# What is compared with what in the paper's what-if studies, which share their measurements.
WHAT_IFS = {
    "Diagonal covariance, one spin group": ("resonance/1.2-A", "resonance/1.1-A"),
    "Capture width 10% too large": ("resonance/1.3-A", "resonance/1.1-A"),
    "Diagonal covariance, two spin groups": ("resonance/2.2-C", TWO_GROUPS),
}

DIFFERENCES = (
    "The paper's cases are not public, so ours are other draws from a rebuilt experiment, with its own "
    "resolution function and multiple scattering. The uncertainty of its background was chosen to give the paper's "
    "scale of errors, so their agreement is calibrated. They also have heavy tails: a few cases with one very strong "
    "level set the mean. Only the ratios to start-from-true on the same cases are a reproduction.",
    "eps_sf and eps_psf follow Eq. 5 as printed, with reduced widths γn² in eV. The paper's Table 1 has that scale, "
    "but its Tables 4-7 appear to use Γn = 2Pγn², which for these levels is 19 times smaller and makes the squared "
    "errors about 370 times smaller. Compare those rows as ratios to start-from-true.",
    "Every refit of our ARIS runs to convergence, so a level that only patches an unfinished fit does not survive "
    "the threshold, and a true level too weak to lower χ² by that much is lost. The authors' ARIS ends with more "
    "levels than the truth has.",
    "A feature bank's errors and size depend on how far its optimiser goes. With a covariance evaluated at noisy data, "
    "its spare levels can also follow Peelle's Pertinent Puzzle, which a diagonal covariance rules out. So the bank, "
    "unlike ARIS, need not do worse when told only the diagonal.",
)


def sections(evidence: Evidence) -> Iterator[Section]:
    results = [one for one in evidence.results if np.isfinite(one.values("eps_sigma")).any()]
    if not results:
        return
    if evidence.published and (examples := list(_examples(evidence))):
        yield Section("Example fits (the paper's Fig. 3)", examples)
    if ratios := [table for table in (_oracle_ratios(evidence, results), _what_ifs(evidence)) if table.rows]:
        yield Section("Errors as ratios", ratios)
    if tables := list(_beside_published(evidence)):
        yield Section("Beside the paper's Tables 4-7", [*tables, *DIFFERENCES])
    yield Section("Levels and spins", [_levels(results), *_reliability(results)])
    if evidence.published:
        yield Section("One wrong spin (the paper's Table 1 and Fig. 4)", list(_spin_example()))
    if summarised := [one for one in results if "error_2_norm" in one.overall]:
        yield Section("Norms of the error (the paper's section 3.2)", [_norms(summarised)])


def _label(study: str) -> str:
    return study.partition("/")[2]


def _examples(evidence: Evidence) -> Iterator[Picture]:
    for fitter in EXAMPLE_FITTERS:
        if (results := evidence.get(TWO_GROUPS, fitter)) and (fit := evidence.fit(results, 0)):
            caption = f"{fitter} on the first case of {TWO_GROUPS}. Ticks mark the levels, with their J."
            yield Picture.of(f"resonance-example-{fitter}", caption, plot_case(*fit))


def _published_ratio(
    metric: str, above: tuple[str, str], below: tuple[str, str], statistic: str = "mean"
) -> str:
    """The ratio of the paper's figures for two (study, fitter), where it has both."""
    if not all(
        study in published.STUDIES and fitter in published.FITTERS for study, fitter in (above, below)
    ):
        return "–"
    top, bottom = (
        published.STUDIES[study].value(statistic, metric, fitter)[0] for study, fitter in (above, below)
    )
    return f"{top / bottom:.2f}"


def _oracle_ratios(evidence: Evidence, results: Sequence[Results]) -> Table:
    rows = []
    for one in results:
        oracle = evidence.get(one.study, ORACLE)
        if oracle and one is not oracle and one.seed == oracle.seed:
            row = [_label(one.study), one.label]
            for metric in "eps_sigma", "eps_psf":
                paper = _published_ratio(metric, (one.study, one.fitter), (one.study, ORACLE))
                row += [plus_minus(*paired_ratio(one, oracle, metric)), paper]
            rows.append(row)
    caption = (
        f"Mean errors as multiples of those of the oracle {ORACLE} on the same cases, with standard errors."
    )
    header = ["Study", "Fitter", "eps_sigma", "eps_sigma, paper", "eps_psf", "eps_psf, paper"]
    return Table("resonance-ratios", caption, header, rows)


def _what_ifs(evidence: Evidence) -> Table:
    rows = []
    for change, (study, plain) in WHAT_IFS.items():
        for one in evidence.results:
            if one.study == study and (base := evidence.get(plain, one.fitter)) and base.seed == one.seed:
                pair = (study, one.fitter), (plain, one.fitter)
                mean, median = (
                    _published_ratio("eps_sigma", *pair, statistic) for statistic in ("mean", "median")
                )
                ours = np.divide(one.summary("eps_sigma").median, base.summary("eps_sigma").median)
                rows.append(
                    [change, one.label, plus_minus(*paired_ratio(one, base)), mean, f"{ours:.2f}", median]
                )
    caption = (
        "The factor by which eps_sigma grows when a fitter is misinformed about the same measurements. The full "
        "covariance guards against large systematic errors, but is evaluated at noisy data and so biases every fit "
        "a little: dropping it can raise the mean and not the median."
    )
    header = ["Told", "Fitter", "Mean", "Mean, paper", "Median", "Median, paper"]
    return Table("resonance-what-ifs", caption, header, rows)


def _beside_published(evidence: Evidence) -> Iterator[Table]:
    for study, paper in published.STUDIES.items():
        runs = [one for fitter in published.FITTERS if (one := evidence.get(study, fitter))]
        if not runs:
            continue
        rows = []
        for statistic, metric in paper.rows:
            row = [f"{statistic} {metric}"]
            for one in runs:
                ours = one.summary(metric)
                figures = (ours.mean, ours.sem) if statistic == "mean" else (ours.median, ours.median_error)
                row += [plus_minus(*figures), plus_minus(*paper.value(statistic, metric, one.fitter))]
            rows.append(row)
        header = ["", *(name for one in runs for name in (one.label, f"{one.fitter}, paper"))]
        counts = " or ".join(map(str, sorted({len(one.outcomes) for one in runs})))
        caption = (
            f"Study {_label(study)}: our {counts} cases, and the 500 of the paper's Table {paper.table}."
        )
        yield Table(f"resonance-table-{paper.table}-{_label(study)}", caption, header, rows)


def _levels(results: Sequence[Results]) -> Table:
    rows = [
        [_label(one.study), one.label, *(mean_text([one], metric) for metric in LEVEL_METRICS)]
        for one in results
    ]
    caption = "Levels a case. A true level is found if a fitted one lies within its apparent width."
    return Table(
        "resonance-levels", caption, ["Study", "Fitter", "Found", "Missed", "Invented", "Spins right"], rows
    )


def _reliability(results: Sequence[Results]) -> Iterator[Picture]:
    bins, curves = range(len(SPIN_BINS) - 1), {}
    for one in results:
        sums = np.array(
            [
                [np.nansum(one.values(f"spin_{what}_{index}")) for index in bins]
                for what in ("count", "stated", "hits")
            ]
        )
        if sums.any():
            curves[f"{one.label}, {_label(one.study)}"] = sums[:, sums[0] > 0]
    if curves:
        caption = (
            "How often a level's spin is right, against the probability that the fitter stated. "
            "Calibrated probabilities lie on the diagonal. Bars are binomial standard errors."
        )
        yield Picture.of("resonance-spin-reliability", caption, plot_reliability(curves))


def _spin_example() -> Iterator[Table | Picture]:
    study = next(study for study in STUDIES if study.name == TWO_GROUPS)
    cases = [study.case(0, index) for index in range(SPIN_CASES)]
    fits = [one_wrong_spin(case) for case in cases]
    scores = [
        [metrics.score(case, estimate) for estimate in pair] for case, pair in zip(cases, fits, strict=True)
    ]
    rows = []
    for metric, paper in published.SPIN_EXAMPLE.items():
        values = np.array([[score[metric] for score in pair] for pair in scores])
        columns = values[0], values.mean(axis=0), paper
        rows.append(
            [metric, *(f"{wrong:.3g} → {right:.3g} (÷{wrong / right:.3g})" for wrong, right in columns)]
        )
    caption = (
        f"Errors in {TWO_GROUPS} with the strongest level in the wrong spin group, and after it is reassigned and "
        "the ladder refitted. The paper shows one case of its own."
    )
    yield Table(
        "resonance-table-1", caption, ["", "First case", f"Mean of {SPIN_CASES} cases", "Paper"], rows
    )
    figure = plot_spin_example(cases[0], dict(zip(("One spin wrong", "Reassigned"), fits[0], strict=True)))
    caption = "The first case: each spin group's strength function, summed from the foot of the window."
    yield Picture.of("resonance-wrong-spin", caption, figure)


def _norms(results: Sequence[Results]) -> Table:
    names = "error_2_norm", "error_frobenius_norm"
    rows = [
        [
            _label(one.study),
            one.label,
            *(f"{one.overall[name]:.3g}" for name in names),
            mean_text([one], "eps_sigma"),
        ]
        for one in results
    ]
    caption = (
        "Norms (b²) of the second moment of the cross-section error over a study's cases, per point and reaction. "
        "The 2-norm bounds the error that any application can inherit; the trace is the mean eps_sigma."
    )
    return Table("resonance-norms", caption, ["Study", "Fitter", "2-norm", "Frobenius norm", "Trace"], rows)
